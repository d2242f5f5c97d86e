//! The catalog's part in what the dialog promises.

use std::collections::BTreeSet;

use ide99_core::guard::Escape;
use ide99_core::impact::Impact;
use ide99_core::sql::{self, Classification, Events};
use ide99_core::tool::{Transaction, Work};
use ide99_core::undo::{Obstacle, Recovery, TableFacts, foresee};
use ide99_core::{Failure, InspectPermit};

use super::facts::{self, FACTS};
use crate::agent::Database;
use crate::agent::catalog::array;
use crate::agent::write::number;
use crate::connect::Session;

/// Each table that holds rows of those named, with the name's position.
const LEAVES: &str = "
    WITH RECURSIVE family(n, oid) AS (
        SELECT n, to_regclass(name)::oid FROM unnest($1::text[]) WITH ORDINALITY named(name, n)
        UNION SELECT n, unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = family.oid)) FROM family)
    SELECT n - 1, oid FROM family WHERE oid IS NOT NULL";
const HAS_ONE_CONNECTION: &str = "
    SELECT FROM pg_roles, pg_database WHERE rolname = session_user AND datname = current_database()
    AND NOT rolsuper AND 1 IN (rolconnlimit, datconnlimit)";

/// `None` for a call that commits nothing, and where it cannot be found out.
pub(in crate::agent) async fn forecast(
    database: &Database,
    session: &Session,
    permit: &InspectPermit,
    impact: &Impact,
) -> Option<Recovery> {
    let Work::Sql(work) = permit.work() else { return None };
    let keeper = match (work.transaction, database.keeper.as_ref().filter(|keeper| keeper.is_on)) {
        (Transaction::ReadOnly | Transaction::RolledBack, _) => return None,
        (_, None) => return Some(Recovery::Lost(Obstacle::TurnedOff)),
        (Transaction::None | Transaction::Steps, _) => return Some(Recovery::Lost(Obstacle::NoTransaction)),
        _ if session.is_recoded() => return Some(Recovery::Lost(Obstacle::NoEncoding)),
        (Transaction::Committed, Some(keeper)) => keeper,
    };
    let statements: Vec<_> = work.statements.iter().map(|span| &permit.sql()[span.clone()]).collect();
    let forecast = foresee(&statements, impact, permit.findings(), keeper.vault.limits().quota);
    if matches!(forecast.ceiling, Recovery::Lost(_)) {
        return Some(forecast.ceiling);
    }
    let limited =
        session.catalog(&[(HAS_ONE_CONNECTION, &[])]).await.is_ok_and(|rows| rows.iter().any(|it| !it.is_empty()));
    if limited && forecast.ceiling.can_run() {
        return Some(Recovery::Lost(Obstacle::OneConnection));
    }
    let names = array(forecast.tables.iter().map(|expected| Some(&*expected.table)));
    let leaves = session.catalog(&[(LEAVES, &[Some(&names)])]).await.ok()?.pop()?;
    let leaves: Vec<(usize, u32)> = leaves.iter().filter_map(|row| number(row, 0).zip(number(row, 1))).collect();
    let oids = facts::oids(leaves.iter().map(|(_, oid)| *oid).collect::<BTreeSet<_>>());
    let facts = facts::parse(&session.catalog(&[(FACTS, &[Some(&oids)])]).await.ok()?.pop()?).ok()?;
    let pair = |(at, oid): &(usize, u32)| {
        Some((forecast.tables.get(*at)?, &facts[facts.binary_search_by_key(oid, |it| it.shape.oid).ok()?]))
    };
    let tables: Vec<_> = leaves.iter().filter_map(pair).collect();
    let recovery = forecast.conclude(&tables);
    let done = tables.iter().map(|(expected, table)| (*table, expected.done));
    if matches!(recovery, Recovery::Restore(_)) && escapes(database, session, done).await.ok()? {
        return Some(Recovery::Script(Obstacle::TriggerReachesOutside));
    }
    Some(recovery)
}

/// Whether a restore could do what no rollback takes back, so that it cannot be tried first.
pub(super) async fn reaches_outside<'a>(
    database: &Database,
    tables: impl Iterator<Item = (&'a TableFacts, Events)>,
) -> Result<bool, Failure> {
    let lease = database.pool.lease_spare().await?;
    let found = escapes(database, &lease, tables).await;
    lease.release();
    found
}

pub(super) async fn escapes<'a>(
    database: &Database,
    session: &Session,
    tables: impl Iterator<Item = (&'a TableFacts, Events)>,
) -> Result<bool, Failure> {
    let mut opposite = Classification::default();
    let with_triggers = tables.filter(|(table, _)| !table.triggers.is_empty());
    with_triggers
        .flat_map(|(table, done)| table.opposite_statements(done))
        .for_each(|it| opposite.absorb(&sql::classify(&it)));
    let findings = database.guard.judge_afresh(session, &opposite).await?;
    Ok(findings.escapes.iter().any(|escape| !matches!(escape, Escape::Sequence(_))))
}
