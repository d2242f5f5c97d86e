//! Answers the guard's lookups. Every query returns `key, role, label, number, payload`, where `key` counts the
//! lookups that it was given from 1, and `role` says what the rest mean.

use std::sync::Arc;

use ide99_core::Failure;
use ide99_core::guard::{Fact, Facts, Lookup, Occasion, Routine, Stored, Subject};
use ide99_core::sql::{Events, Name};
use serde::Deserialize;
use tokio_postgres::SimpleQueryRow;

use crate::connect::Session;

const OBJECT_NAMES: &str = include_str!("object_names.sql");
const FUNCTION_NAMES: &str = include_str!("function_names.sql");
const OPERATOR_NAMES: &str = include_str!("operator_names.sql");
const RELATIONS: &str = include_str!("relations.sql");
const TYPES: &str = include_str!("types.sql");
const FUNCTIONS: &str = include_str!("functions.sql");
const OPERATORS: &str = include_str!("operators.sql");
const AMBIENT: &str = include_str!("ambient.sql");
const SCHEMA_NAMES: &str = "SELECT key, 'schema', nspname, n.oid, NULL
    FROM unnest($1::name[]) WITH ORDINALITY k(name, key) JOIN pg_namespace n ON nspname = name";
const EVENT_TRIGGERS: &str = "SELECT 1, 'function', 'event trigger ' || evtname, NULL, evtfoid
    FROM pg_event_trigger WHERE evtenabled <> 'D' AND evttags IS NULL";

/// The query that answers a lookup, and its element in each of that query's array parameters.
fn question(lookup: &Lookup) -> (&'static str, Vec<Option<String>>) {
    let named = |name: &Name| vec![name.schema.clone(), Some(name.name.clone())];
    let function = |name: &Name, form: &str| [named(name), vec![Some(form.to_owned())]].concat();
    match lookup {
        Lookup::ObjectsNamed(name) => (OBJECT_NAMES, named(name)),
        Lookup::FunctionsNamed(name) => (FUNCTION_NAMES, function(name, "call")),
        Lookup::FieldsNamed { name, scalar } => (
            FUNCTION_NAMES,
            function(&Name { schema: None, name: name.clone() }, if *scalar { "field" } else { "row" }),
        ),
        Lookup::OperatorsNamed(name) => (OPERATOR_NAMES, named(name)),
        Lookup::SchemaNamed(name) => (SCHEMA_NAMES, vec![Some(name.clone())]),
        Lookup::Relation(oid) => (RELATIONS, vec![Some(oid.to_string())]),
        Lookup::Type(oid) => (TYPES, vec![Some(oid.to_string())]),
        Lookup::Function(oid) => (FUNCTIONS, vec![Some(oid.to_string())]),
        Lookup::Operator(oid) => (OPERATORS, vec![Some(oid.to_string())]),
        Lookup::Ambient => (AMBIENT, Vec::new()),
        Lookup::EventTriggers => (EVENT_TRIGGERS, Vec::new()),
    }
}

/// Answers all the lookups, which are sorted, in one round trip.
pub(super) async fn fetch(session: &Session, lookups: Vec<Lookup>) -> Result<Vec<(Lookup, Arc<Facts>)>, Failure> {
    let questions: Vec<_> = lookups.iter().map(question).collect();
    let batches: Vec<_> = questions.chunk_by(|one, next| one.0 == next.0).collect();
    let arrays: Vec<Vec<String>> = batches
        .iter()
        .map(|batch| {
            (0..batch[0].1.len()).map(|at| array(batch.iter().map(|(_, elements)| elements[at].as_deref()))).collect()
        })
        .collect();
    let parameters: Vec<Vec<Option<&str>>> =
        arrays.iter().map(|arrays| arrays.iter().map(|array| Some(&**array)).collect()).collect();
    let queries: Vec<_> =
        batches.iter().zip(&parameters).map(|(batch, parameters)| (batch[0].0, &parameters[..])).collect();

    let mut answers: Vec<Vec<Fact>> = vec![Vec::new(); lookups.len()];
    let mut first = 0;
    for (batch, rows) in batches.iter().zip(session.catalog(&queries).await?) {
        for row in rows {
            let key = row.get(0).and_then(|key| key.parse::<usize>().ok());
            match key.and_then(|key| answers.get_mut(first + key - 1)).zip(facts(&row)) {
                Some((answer, facts)) => answer.extend(facts),
                // Leaving a fact out could hide code.
                None => {
                    return Err(Failure::new(
                        ide99_core::ErrorCode::SqlError,
                        "The guard cannot read this server's catalog.",
                    ));
                }
            }
        }
        first += batch.len();
    }
    Ok(lookups
        .into_iter()
        .zip(answers)
        .map(|(lookup, facts)| (lookup, Arc::new(facts.into_iter().collect())))
        .collect())
}

/// An array as a text parameter.
pub(super) fn array<'a>(elements: impl Iterator<Item = Option<&'a str>>) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    format!(
        "{{{}}}",
        elements.map(|element| element.map_or_else(|| "NULL".to_owned(), quoted)).collect::<Vec<_>>().join(",")
    )
}

#[derive(Deserialize)]
struct RoutineRow(String, bool, bool, String, String, String, Vec<String>, String);

fn facts(row: &SimpleQueryRow) -> Option<Vec<Fact>> {
    let [role, label, number, payload] = [1, 2, 3, 4].map(|at| row.get(at));
    let (role, via) = (role?, label.map(str::to_owned));
    let oid = |text: Option<&str>| text?.parse::<u32>().ok();
    let events = || Some(Events::from_bits(number?.parse().ok()?));
    let tree = || Some(Stored::Tree(payload?.to_owned()));
    let object = |lookup: fn(u32) -> Lookup| Some(Stored::Object(lookup(oid(payload)?)));
    let resolves = |lookup: Option<fn(u32) -> Lookup>| {
        // The payload is the schema and, for a definition that can be replaced in place, its version.
        let (version, schema) = payload.and_then(|payload| payload.split_once(' ')).unzip();
        let name = Name { schema: schema.map(str::to_owned), name: label?.to_owned() };
        let subject =
            Fact::Resolves(Subject { name, identity: format!("{} {}", number?, version.unwrap_or_default()) });
        let target = lookup.zip(oid(number)).map(|(lookup, oid)| Stored::Object(lookup(oid)));
        Some(
            [subject]
                .into_iter()
                .chain(target.map(|stored| Fact::Uses { stored, occasion: Occasion::Shared, via: None }))
                .collect(),
        )
    };
    let (stored, occasion) = match role {
        "named relation" => return resolves(Some(Lookup::Relation)),
        "named type" => return resolves(Some(Lookup::Type)),
        "named function" => return resolves(Some(Lookup::Function)),
        "schema" => return resolves(None),
        "label" => return Some(vec![Fact::Label(via?)]),
        "foreign" => return Some(vec![Fact::Foreign(via?)]),
        "system catalog" => return Some(vec![Fact::SystemCatalog]),
        "routine" => {
            let RoutineRow(name, built_in, volatile, language, source, library, settings, owner) =
                serde_json::from_str(payload?).ok()?;
            let label = Fact::Label(format!("{name}()"));
            return Some(vec![
                label,
                Fact::Routine(Routine { name, built_in, volatile, language, source, library, settings, owner }),
            ]);
        }
        "function" => (object(Lookup::Function)?, Occasion::Use),
        "operator" => (object(Lookup::Operator)?, Occasion::Use),
        "comparison" => {
            let (left, right) = number?.split_once(' ').unzip();
            (object(Lookup::Operator)?, Occasion::Operands([oid(left)?, oid(right)?]))
        }
        "type" => (object(Lookup::Type)?, Occasion::Parse),
        "domain check" => (tree()?, Occasion::Parse),
        "tree" => (tree()?, Occasion::Use),
        "expression" => (tree()?, Occasion::Plan),
        "view" => (tree()?, Occasion::Shared),
        "child" => (object(Lookup::Relation)?, Occasion::Shared),
        "materialized view" => (tree()?, Occasion::Fire(Events::REBUILD)),
        "on change" => (tree()?, Occasion::Change(events()?)),
        "default" => (tree()?, Occasion::Change(Events::INSERT.with(Events::DEFAULTS))),
        "identity" => (object(Lookup::Function)?, Occasion::Fire(Events::INSERT.with(Events::DEFAULTS))),
        "rule" => (Stored::Actions(payload?.to_owned()), Occasion::Change(events()?)),
        "trigger" => (object(Lookup::Function)?, Occasion::Fire(events()?)),
        "trigger condition" => (tree()?, Occasion::Fire(events()?)),
        "deletes" => (object(Lookup::Relation)?, Occasion::Cascade { on: events()?, does: Events::DELETE }),
        "updates" => (object(Lookup::Relation)?, Occasion::Cascade { on: events()?, does: Events::UPDATE }),
        "sets defaults" => {
            let does = Events::UPDATE.with(Events::DEFAULTS);
            (object(Lookup::Relation)?, Occasion::Cascade { on: events()?, does })
        }
        _ => return None,
    };
    Some(vec![Fact::Uses { stored, occasion, via }])
}
