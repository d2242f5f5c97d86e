//! The names that an agent may have meant, where the server knows no such column or table.

use ide99_core::Failure;
use ide99_core::guard::Subject;
use ide99_core::sql::{Lexemes, quote_name};
use serde_json::json;

use super::describe::nearest;
use super::row::{Cells, rows};
use crate::connect::Session;

const UNKNOWN_COLUMN: &str = "42703";
const UNKNOWN_TABLE: &str = "42P01";

const COLUMNS: &str = "
SELECT attname AS name, c.relname AS owner
FROM json_to_recordset($1::json) k(schema name, name name),
     LATERAL (SELECT oid, relname FROM pg_class WHERE relname = k.name AND relkind NOT IN ('i', 'I')
              AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = k.schema) OFFSET 0) c,
     LATERAL (SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped OFFSET 0) a";
const TABLES: &str = "
SELECT relname AS name, (SELECT nspname FROM pg_namespace WHERE oid = relnamespace) AS owner FROM pg_class
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't' AND (oid >= 16384 OR $1::bool)";

pub(crate) fn is_unknown_name(failure: &Failure) -> bool {
    matches!(failure.sqlstate.as_deref(), Some(UNKNOWN_COLUMN | UNKNOWN_TABLE))
}

/// A sentence that offers them. The failure's position counts in `sql`, whose tables are among the `subjects`.
pub(crate) async fn near_names(
    session: &Session,
    failure: &Failure,
    sql: &str,
    subjects: &[Subject],
) -> Option<String> {
    let wanted = unknown_name(failure, sql)?;
    let (query, parameter) = match failure.sqlstate.as_deref()? {
        UNKNOWN_COLUMN => (COLUMNS, json!(subjects.iter().map(|subject| &subject.name).collect::<Vec<_>>())),
        _ => (TABLES, json!(wanted.starts_with("pg_"))),
    };
    let found = rows(session, query, &[Some(&parameter.to_string())]).await.ok()?;
    let names = found.iter().filter_map(|row| {
        let (owner, name) = (row.cell("owner")?, row.cell("name")?);
        Some((name, format!("{}.{}", quote_name(owner), quote_name(name))))
    });
    Some(nearest(&wanted, names))
}

/// The message may be in any language, so it only confirms the name, unless the error has no position.
fn unknown_name(failure: &Failure, sql: &str) -> Option<String> {
    let Some(position) = failure.position else { return failure.message.split(['"', '.']).nth(1).map(str::to_owned) };
    let lexemes = Lexemes::new(&sql[sql.char_indices().nth(position.checked_sub(1)? as usize)?.0..]);
    let (name, _) = lexemes.phrase().qualified_name()?;
    failure.message.contains(&name.name).then_some(name.name)
}
