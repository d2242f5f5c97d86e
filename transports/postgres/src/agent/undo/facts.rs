//! Reading what the catalog says of the tables that a write changes.

use ide99_core::Failure;
use ide99_core::undo::TableFacts;
use tokio_postgres::SimpleQueryRow;

use super::rows::unreadable;
use crate::agent::write::query;
use crate::connect::{Session, unprepared};

pub(super) const FACTS: &str = include_str!("facts.sql");

pub(super) fn oids(oids: impl IntoIterator<Item = u32>) -> String {
    format!("{{{}}}", oids.into_iter().map(|oid| oid.to_string()).collect::<Vec<_>>().join(","))
}

/// A table that is gone is left out.
pub(super) fn parse(rows: &[SimpleQueryRow]) -> Result<Vec<TableFacts>, Failure> {
    rows.iter().map(|row| serde_json::from_str(row.get(0)?).ok()).collect::<Option<_>>().ok_or_else(unreadable)
}

pub(super) async fn in_transaction(
    session: &Session,
    tables: impl IntoIterator<Item = u32>,
) -> Result<Vec<TableFacts>, Failure> {
    let sql = unprepared(&[(FACTS, &[Some(&oids(tables))])]);
    parse(&query(session, &sql).await?.pop().unwrap_or_default())
}
