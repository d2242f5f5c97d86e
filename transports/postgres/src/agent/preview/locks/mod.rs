//! Completing the core's advice about DDL: the catalog's facts, who holds a lock now, and how big the table is.

mod facts;

use ide99_core::impact::{Backend, LockImpact};
use ide99_core::sql::lock_facts::LockFacts;
use ide99_core::sql::{self, LockAdvice, mask_passwords};
use ide99_core::{Failure, clip};

use super::table::Table;
use super::{Probe, is_true, number, text};
use crate::agent::catalog::array;

const MAX_HOLDERS: usize = 10;

const HOLDERS: &str = "
    SELECT pid, mode FROM pg_locks
    WHERE locktype = 'relation' AND granted AND relation = ANY ($1::oid[]) AND pid <> pg_backend_pid()
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    ORDER BY pid";

const BACKENDS: &str = "
    SELECT a.pid, a.usename, a.application_name, a.state, a.query, greatest(extract(epoch FROM now() - a.xact_start), 0)::bigint,
           a.xact_start IS NOT NULL,
           (SELECT string_agg(w.pid::text, ' ' ORDER BY w.pid) FROM pg_stat_activity w
            WHERE w.wait_event_type = 'Lock' AND a.pid = ANY (pg_blocking_pids(w.pid)))
    FROM pg_stat_activity a WHERE a.pid = ANY ($1::int[]) ORDER BY a.xact_start";

/// The advice for each table, with the table if it exists.
pub(super) async fn with_holders(
    probe: &mut Probe<'_>,
    statement: &str,
) -> Result<Vec<(LockImpact, Option<Table>)>, Failure> {
    let mut locks = Vec::new();
    for advice in advice(probe, statement).await? {
        let Some(oid) = advice.oids.first() else {
            locks.push((LockImpact::from(advice), None));
            continue;
        };
        let table = probe.table(&oid.to_string()).await?;
        let held = probe.catalog(HOLDERS, &[Some(&oid_array(&advice.oids))]).await?;
        let conflicting = held.iter().filter(|lock| advice.lock.conflicts_with(&text(lock, 1)));
        let mut pids: Vec<i32> = conflicting.filter_map(|lock| number(lock, 0)).collect();
        pids.dedup();
        let mut holders = if pids.is_empty() { Vec::new() } else { backends(probe, &pids).await? };
        holders.truncate(MAX_HOLDERS);
        locks.push((LockImpact { holders, ..LockImpact::from(advice) }, table));
    }
    Ok(locks)
}

async fn advice(probe: &mut Probe<'_>, statement: &str) -> Result<Vec<LockAdvice>, Failure> {
    let mut known = LockFacts::new(probe.lease.major_version());
    loop {
        let (advice, questions) = sql::lock_advice_with(statement, &known);
        if questions.is_empty() {
            return Ok(advice);
        }
        let answers = facts::answers(probe, &questions).await?;
        questions.into_iter().zip(answers).for_each(|(question, answer)| known.learn(question, answer));
    }
}

fn oid_array(oids: &[u32]) -> String {
    format!("{{{}}}", oids.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
}

pub(super) async fn add_sizes(probe: &Probe<'_>, locks: &mut [(LockImpact, Option<Table>)]) -> Result<(), Failure> {
    for (lock, table) in locks {
        if let Some(table) = table.as_ref().filter(|table| table.holds_rows()) {
            let listed = (!lock.advice.also.is_empty()).then(|| oid_array(&lock.advice.oids));
            lock.size_bytes = probe.size(listed.as_ref().unwrap_or(&table.family)).await?;
        }
    }
    Ok(())
}

pub(super) async fn backends(probe: &Probe<'_>, pids: &[i32]) -> Result<Vec<Backend>, Failure> {
    let pids: Vec<String> = pids.iter().map(i32::to_string).collect();
    let rows = probe.catalog(BACKENDS, &[Some(&array(pids.iter().map(|pid| Some(&**pid))))]).await?;
    let backend = |row| Backend {
        pid: number(row, 0).unwrap_or_default(),
        user: text(row, 1),
        application: text(row, 2),
        state: text(row, 3),
        query: clip(&mask_passwords(&text(row, 4)), 1_000).into_owned(),
        transaction_seconds: number(row, 5).filter(|_| is_true(row, 6)),
        blocks: text(row, 7).split(' ').filter_map(|pid| pid.parse().ok()).collect(),
    };
    Ok(rows.iter().map(backend).collect())
}
