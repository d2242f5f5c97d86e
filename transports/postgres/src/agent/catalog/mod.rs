//! Answers the guard's lookups. Every query returns `key, role, label, number, payload`, where `key` counts the
//! lookups that it was given from 1, and `role` says what the rest mean.
//!
//! They turn values into text with `concat`, because a cast may be a user's function.

mod rows;

use std::sync::{Arc, LazyLock};

use ide99_core::guard::{Fact, Facts, Kind, Lookup, Place, Role};
use ide99_core::{ErrorCode, Failure};
use tokio_postgres::SimpleQueryRow;

use super::fresh::STALE;
use crate::connect::{Query, Session};

const SAMPLED_SECRETS: &str = "SELECT 1, 'relation', NULL, concat(tablename::text::regclass::oid), NULL FROM pg_stats
    WHERE schemaname = 'pg_catalog' AND tablename IN ('pg_authid', 'pg_user_mapping', 'pg_subscription')
      AND attname IN ('rolpassword', 'umoptions', 'subconninfo') AND num_nonnulls(most_common_vals, histogram_bounds) > 0";
/// Appended to `policies.sql` for one role, where role 0 is the session's. If in doubt, a policy binds.
const BINDS_ROLE: &str = "AND (
    SELECT coalesce(
        NOT (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = reader.oid)
        AND (c.relforcerowsecurity OR NOT pg_has_role(reader.oid, c.relowner, 'USAGE'))
        AND (0 = ANY (polroles) OR (SELECT bool_or(pg_has_role(reader.oid, named, 'USAGE')) FROM unnest(polroles) named)),
        true)
    FROM (SELECT CASE k.role WHEN 0 THEN to_regrole(quote_ident(current_user))::oid ELSE k.role END OFFSET 0) reader(oid))";
const PARTS: &str = "SELECT key, 'relation', NULL, concat(relation), NULL
    FROM unnest($1::oid[], $2::text[], $3::name[]) WITH ORDINALITY k(relation, kind, name, key)
    WHERE CASE kind WHEN 'trigger' THEN EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND tgname = name)
        WHEN 'policy' THEN EXISTS (SELECT FROM pg_policy WHERE polrelid = relation AND polname = name)
        WHEN 'rule' THEN EXISTS (SELECT FROM pg_rewrite WHERE ev_class = relation AND rulename = name)
        WHEN 'constraint' THEN EXISTS (SELECT FROM pg_constraint WHERE conrelid = relation AND conname = name)
        WHEN 'extension' THEN EXISTS (SELECT FROM pg_extension WHERE extname = name) ELSE true END";
const INDEXED_TABLES: &str =
    "SELECT DISTINCT 1, 'child', NULL, NULL, concat(indrelid) FROM pg_index WHERE indexrelid >= 16384";
const EVENT_TRIGGERS: &str = "SELECT key, 'function', 'event_trigger ' || evtname, NULL, concat(evtfoid)
    FROM unnest($1::text[]) WITH ORDINALITY k(words, key), pg_event_trigger
    WHERE evtenabled <> 'D' AND (evttags IS NULL OR EXISTS (
        SELECT FROM unnest(evttags) tag WHERE string_to_array(lower(tag), ' ') <@ string_to_array(words, ' ')))";

/// Gives each row its hash. With a last parameter it gives no rows, and fails unless the hashes, each times its key,
/// add up to that. So the query that checks an answer is the very one that gave it.
fn checkable(sql: &str, parameters: usize) -> String {
    let expected = format!("${}::numeric", parameters + 1);
    format!(
        "WITH answer AS (
            SELECT *, hashtextextended(concat_ws(' ', role, label, number, payload) COLLATE \"C\", 0) AS hash
            FROM ({sql}\n) q(key, role, label, number, payload))
        SELECT * FROM answer WHERE {expected} IS NULL
        UNION ALL
        SELECT NULL, set_config('lock_timeout', '{STALE}', true), NULL, NULL, NULL, NULL
        WHERE {expected} <> (SELECT coalesce(sum(key * hash::numeric), 0) FROM answer)"
    )
}

/// The query that answers a lookup, and its element in each of that query's array parameters.
fn question(lookup: &Lookup) -> (&'static str, Vec<Option<String>>) {
    macro_rules! ask {
        ($sql:expr $(, $element:expr)*) => {{
            static QUERY: LazyLock<String> = LazyLock::new(|| checkable($sql, <[&str]>::len(&[$(stringify!($element)),*])));
            (QUERY.as_str(), vec![$($element.map(|element| element.to_string())),*])
        }};
    }
    match lookup {
        Lookup::Named { kind, place, name } => {
            let kind = match kind {
                Kind::Relation => "relation",
                Kind::Type => "type",
                Kind::Function => "function",
                Kind::Field => "field",
                Kind::RowField => "row field",
                Kind::Operator => "operator",
                Kind::Schema => "schema",
            };
            let (place, schema) = match place {
                Place::Schema(schema) => ("schema", Some(schema)),
                Place::SessionPath => ("session path", None),
                Place::RoleSchemas => ("role schemas", None),
                Place::Anywhere => ("anywhere", None),
            };
            ask!(include_str!("names.sql"), Some(kind), Some(place), schema, Some(name))
        }
        Lookup::Relation(oid) => ask!(include_str!("relations.sql"), Some(oid)),
        Lookup::Columns(oid) => ask!(include_str!("columns.sql"), Some(oid)),
        Lookup::Part { relation, kind, name } => ask!(PARTS, Some(relation), Some(kind), Some(name)),
        Lookup::Suspects(sieve) => {
            ask!(include_str!("suspects.sql"), Some(&sieve.columns), Some(&sieve.tables), Some(&sieve.oids))
        }
        Lookup::SampledSecrets => ask!(SAMPLED_SECRETS),
        Lookup::Policies(oid, Role::Any) => ask!(include_str!("policies.sql"), Some(oid), None::<u32>),
        Lookup::Policies(oid, role) => {
            let role = if let Role::Oid(role) = role { *role } else { 0 };
            ask!(&[include_str!("policies.sql"), BINDS_ROLE].concat(), Some(oid), Some(role))
        }
        Lookup::Type(oid) => ask!(include_str!("types.sql"), Some(oid)),
        Lookup::Function(oid) => ask!(include_str!("functions.sql"), Some(oid)),
        Lookup::Operator(oid) => ask!(include_str!("operators.sql"), Some(oid)),
        Lookup::Family(oid) => ask!(include_str!("families.sql"), Some(oid)),
        Lookup::Ambient => ask!(include_str!("ambient.sql")),
        Lookup::AnyValue(oid) => ask!(include_str!("any_value.sql"), Some(oid)),
        Lookup::IndexedTables => ask!(INDEXED_TABLES),
        Lookup::EventTriggers(words) => ask!(EVENT_TRIGGERS, Some(words)),
    }
}

/// One query, for a run of lookups of one kind.
pub(super) struct Batch {
    sql: &'static str,
    lookups: usize,
    /// The arrays, and the sum to check.
    parameters: Vec<Option<String>>,
}

impl Batch {
    fn all<'a>(sorted: impl Iterator<Item = &'a Lookup>) -> Vec<Self> {
        let questions: Vec<_> = sorted.map(question).collect();
        let batch = |run: &[(&'static str, Vec<Option<String>>)]| {
            let column = |at: usize| Some(array(run.iter().map(|(_, elements)| elements[at].as_deref())));
            Self {
                sql: run[0].0,
                lookups: run.len(),
                parameters: (0..run[0].1.len()).map(column).chain([None]).collect(),
            }
        };
        questions.chunk_by(|one, next| std::ptr::eq(one.0, next.0)).map(batch).collect()
    }

    /// Queries that fail unless the server would still give these answers.
    pub(super) fn checks(answers: &[(Lookup, Arc<Facts>)]) -> Vec<Self> {
        let mut batches = Self::all(answers.iter().map(|(lookup, _)| lookup));
        let mut hashes = answers.iter().map(|(_, facts)| facts.hash());
        for batch in &mut batches {
            let sum: i128 = hashes.by_ref().take(batch.lookups).zip(1..).map(|(hash, key)| hash * key).sum();
            batch.parameters.pop();
            batch.parameters.push(Some(sum.to_string()));
        }
        batches
    }

    pub(super) fn borrow_parameters(batches: &[Self]) -> Vec<Vec<Option<&str>>> {
        batches.iter().map(|batch| batch.parameters.iter().map(Option::as_deref).collect()).collect()
    }

    pub(super) fn queries<'a>(batches: &[Self], parameters: &'a [Vec<Option<&'a str>>]) -> Vec<Query<'a>> {
        batches.iter().zip(parameters).map(|(batch, parameters)| (batch.sql, &parameters[..])).collect()
    }
}

type Answers = Vec<(Lookup, Arc<Facts>)>;

type ByOid = fn(u32) -> Lookup;

/// The lookups that `ahead.sql` prepares for, each with the place of its oids in that query's row.
const AHEAD: [(ByOid, usize); 4] =
    [(Lookup::Relation, 0), (Lookup::Columns, 0), (Lookup::Type, 1), (Lookup::Function, 2)];

/// The same queries, about the oids that an earlier one has left in a setting.
static AHEAD_QUERIES: LazyLock<[String; 4]> = LazyLock::new(|| {
    AHEAD.map(|(lookup, at)| {
        let setting = ["relations", "types", "functions"][at];
        question(&lookup(0)).0.replace("$1", &format!("current_setting('ide99.{setting}')")).replace("$2", "$1")
    })
});

/// Asks for the columns of the relations in `ide99.relations`. [`read`] takes its rows.
pub(super) fn columns_ahead() -> Query<'static> {
    (&AHEAD_QUERIES[1], &[None])
}

/// Answers all the lookups, which are sorted, in one round trip, and with `looks_ahead` those that are likely to follow.
pub(super) async fn fetch(session: &Session, lookups: Vec<Lookup>, looks_ahead: bool) -> Result<Answers, Failure> {
    let batches = Batch::all(lookups.iter());
    let parameters = Batch::borrow_parameters(&batches);
    let mut queries = Batch::queries(&batches, &parameters);
    let names = names_to_follow(&lookups).filter(|_| looks_ahead);
    let names = names.as_ref().map(|names| names.each_ref().map(|list| Some(list.as_str())));
    if let Some(names) = &names {
        queries.push((include_str!("ahead.sql"), names));
        queries.extend(AHEAD_QUERIES.iter().map(|sql| (sql.as_str(), &[None][..])));
    }
    let (mut results, mut lookups, mut answers) =
        (session.catalog(&queries).await?.into_iter(), lookups.into_iter(), Vec::new());
    for (batch, rows) in batches.iter().zip(results.by_ref()) {
        answers.extend(read(lookups.by_ref().take(batch.lookups).collect(), &rows)?);
    }
    if let Some(oids) = results.next().and_then(|mut rows| rows.pop()) {
        for ((lookup, at), rows) in AHEAD.into_iter().zip(results) {
            let oids = oids.get(at).unwrap_or_default().split(['{', ',', '}']).filter_map(|oid| oid.parse().ok());
            answers.extend(read(oids.map(lookup).collect(), &rows)?);
        }
    }
    Ok(answers)
}

/// Of relations, of functions, and of the schemas that they are looked for in.
fn names_to_follow(lookups: &[Lookup]) -> Option<[String; 3]> {
    let mut names: [Vec<&str>; 3] = Default::default();
    for lookup in lookups {
        if let Lookup::Named { kind: kind @ (Kind::Relation | Kind::Function), place, name } = lookup {
            names[usize::from(*kind == Kind::Function)].push(name);
            names[2].extend(if let Place::Schema(schema) = place { Some(&**schema) } else { None });
        }
    }
    names[..2].iter().any(|list| !list.is_empty()).then(|| names.map(|list| array(list.into_iter().map(Some))))
}

/// The rows of one query, as the answers to the lookups that it was given.
pub(super) fn read(lookups: Vec<Lookup>, rows: &[SimpleQueryRow]) -> Result<Answers, Failure> {
    let mut answers: Vec<Vec<Fact>> = vec![Vec::new(); lookups.len()];
    for row in rows {
        let key = row.get(0).and_then(|key| key.parse::<usize>().ok()?.checked_sub(1));
        // Leaving a fact out could hide code.
        let (answer, facts) = key
            .and_then(|key| answers.get_mut(key))
            .zip(rows::facts(row))
            .ok_or_else(|| Failure::new(ErrorCode::SqlError, "The guard cannot read this server's catalog."))?;
        answer.extend(facts);
    }
    Ok(lookups.into_iter().zip(answers.into_iter().map(|facts| Arc::new(Facts::from_iter(facts)))).collect())
}

/// An array as a text parameter.
pub(super) fn array<'a>(elements: impl Iterator<Item = Option<&'a str>>) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    format!(
        "{{{}}}",
        elements.map(|element| element.map_or_else(|| "NULL".to_owned(), quoted)).collect::<Vec<_>>().join(",")
    )
}
