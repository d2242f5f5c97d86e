//! From a row of an answer to the core's terms.

use ide99_core::guard::{Argument, Candidate, Fact, Lookup, Occasion, Role, Routine, Stored, Subject, Trustable};
use ide99_core::reason::Step;
use ide99_core::sql::{Events, Name};
use serde::Deserialize;
use tokio_postgres::SimpleQueryRow;

/// `None` for a row that makes no sense.
pub(super) fn facts(row: &SimpleQueryRow) -> Option<[Fact; 2]> {
    let [role, label, number, payload, hash] = [1, 2, 3, 4, 5].map(|at| row.try_get(at).ok().flatten());
    Some([Row { label, number, payload }.fact(role?)?, Fact::Hash(hash?.parse().ok()?)])
}

struct Row<'a> {
    label: Option<&'a str>,
    /// One or several, parted by spaces.
    number: Option<&'a str>,
    payload: Option<&'a str>,
}

impl Row<'_> {
    fn fact(&self, role: &str) -> Option<Fact> {
        let (label, payload) = (self.label.map(str::to_owned), || self.payload.map(str::to_owned));
        Some(match role {
            "named relation" => self.candidate(Some(Lookup::Relation), true)?,
            "named type" => self.candidate(Some(Lookup::Type), true)?,
            "row type" => self.candidate(Some(Lookup::Type), false)?,
            "named function" => self.candidate(Some(Lookup::Function), true)?,
            "named schema" => self.candidate(None, true)?,
            "named operator" | "comparison" => {
                let operands = Occasion::Operands([self.number(1)?, self.number(2)?]);
                let occasion = if role == "comparison" { operands } else { Occasion::Use };
                Fact::Uses { stored: Stored::Object(Lookup::Operator(self.number(0)?)), occasion, via: None }
            }
            "label" => Fact::Label(step(self.label?)?),
            "lockable" | "lockable table" => Fact::Lockable { name: payload()?, is_table: role != "lockable" },
            "foreign" => Fact::Foreign(label?),
            "system catalog" => Fact::SystemCatalog,
            "row security" => Fact::RowSecurity,
            "table" => Fact::Table(serde_json::from_str(self.payload?).ok()?),
            "relation" => Fact::Relation(self.number(0)?),
            "type name" => Fact::TypeName { oid: self.number(0)?, name: label?, relation: self.number(1)? },
            "kin" => Fact::Kin(self.number(0)?),
            "routine" => Fact::Routine(Box::new(serde_json::from_str::<RoutineRow>(self.payload?).ok()?.into())),
            _ => {
                let (stored, occasion) = self.used(role)?;
                let via = match self.label {
                    Some(label) => Some(step(label)?),
                    None => None,
                };
                Fact::Uses { stored, occasion, via }
            }
        })
    }

    fn used(&self, role: &str) -> Option<(Stored, Occasion)> {
        let events = || Some(Events::from_bits(self.number?.parse().ok()?));
        let tree = || Some(Stored::Tree(self.payload?.to_owned()));
        let object = |lookup: fn(u32) -> Lookup| Some(Stored::Object(lookup(self.payload?.parse().ok()?)));
        let cascade = |does| Some((object(Lookup::Relation)?, Occasion::Cascade { on: events()?, does }));
        let needs_default = Occasion::Change(Events::INSERT.with(Events::DEFAULTS));
        Some(match role {
            "function" => (object(Lookup::Function)?, Occasion::Use),
            "operator" => (object(Lookup::Operator)?, Occasion::Use),
            "family" => (object(Lookup::Family)?, Occasion::Use),
            "type" => (object(Lookup::Type)?, Occasion::Parse),
            "any value" => (object(Lookup::AnyValue)?, Occasion::Untyped),
            "domain check" => (tree()?, Occasion::Parse),
            "tree" => (tree()?, Occasion::Use),
            "body" => (tree()?, Occasion::Body),
            "expression" => (tree()?, Occasion::Plan),
            "view" => {
                let owner = self.number(0).map_or(Some(Role::Any), |oid| (oid != 0).then_some(Role::Oid(oid)));
                (tree()?, Occasion::View(owner))
            }
            "child" => (object(Lookup::Relation)?, Occasion::Child),
            "materialized view" => (tree()?, Occasion::Fire(Events::REBUILD)),
            "on change" => (tree()?, Occasion::Change(events()?)),
            "default" => (tree()?, needs_default),
            "identity" => (object(Lookup::Function)?, needs_default),
            "rule" => (Stored::Actions(self.payload?.to_owned()), Occasion::Change(events()?)),
            "trigger" => (object(Lookup::Function)?, Occasion::Fire(events()?)),
            "trigger condition" => (tree()?, Occasion::Fire(events()?)),
            "deletes" => cascade(Events::DELETE)?,
            "updates" => cascade(Events::UPDATE)?,
            "sets defaults" => cascade(Events::UPDATE.with(Events::DEFAULTS))?,
            _ => return None,
        })
    }

    fn candidate(&self, lookup: Option<fn(u32) -> Lookup>, is_subject: bool) -> Option<Fact> {
        let (oid, (version, schema)) = (self.number(0)?, self.payload?.split_once(' ')?);
        let name = Name { schema: lookup.map(|_| schema.to_owned()), name: self.label?.to_owned() };
        Some(Fact::Candidate(Candidate {
            subject: is_subject.then(|| Subject { name, identity: format!("{oid} {version}") }),
            object: lookup.map(|lookup| lookup(oid)),
            arguments: self.number(1).unwrap_or_default() as usize..=self.number(2).unwrap_or_default() as usize,
        }))
    }

    fn number(&self, at: usize) -> Option<u32> {
        self.number?.split(' ').nth(at)?.parse().ok()
    }
}

/// The label of a step is its kind, then a space and its name if it has one.
fn step(label: &str) -> Option<Step> {
    let (kind, name) = label.split_once(' ').unwrap_or((label, ""));
    let name = name.to_owned();
    Some(match kind {
        "table" => Step::Table { name },
        "view" => Step::View { name },
        "materialized_view" => Step::MaterializedView { name },
        "foreign_table" => Step::ForeignTable { name },
        "index" => Step::Index { name },
        "rule" => Step::Rule { name },
        "trigger" => Step::Trigger { name },
        "event_trigger" => Step::EventTrigger { name },
        "policy" => Step::Policy { name },
        "constraint" => Step::Constraint { name },
        "statistics" => Step::Statistics { name },
        "domain" => Step::Domain { name },
        "operator" => Step::Operator { name },
        "operator_family" => Step::OperatorFamily { name },
        "cast" => serde_json::from_str(&name).map(|(from, to)| Step::Cast { from, to }).ok()?,
        "partition_key" => Step::PartitionKey,
        "column_default" => Step::ColumnDefault,
        "identity_column" => Step::IdentityColumn,
        _ => return None,
    })
}

#[derive(Deserialize)]
struct RoutineRow {
    name: String,
    built_in: bool,
    volatile: bool,
    language: String,
    source: String,
    library: String,
    extension: Option<String>,
    parameters: Vec<String>,
    takes_object: bool,
    takes_function: bool,
    settings: Vec<String>,
    runs_as: Option<u32>,
    signature: String,
    digest: String,
}

impl From<RoutineRow> for Routine {
    fn from(row: RoutineRow) -> Self {
        let RoutineRow { name, built_in, volatile, language, source, library, extension, parameters, .. } = row;
        let RoutineRow { settings, runs_as, signature, digest, .. } = row;
        let takes = match (row.takes_function, row.takes_object) {
            (true, _) => Argument::Function,
            (_, true) => Argument::Object,
            _ => Argument::Value,
        };
        let definition = Trustable { signature, digest };
        Self {
            name,
            built_in,
            volatile,
            language,
            source,
            library,
            extension,
            parameters,
            takes,
            settings,
            runs_as,
            definition,
        }
    }
}
