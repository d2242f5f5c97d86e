//! An approved call that runs in a transaction. It gets a connection of its own, which no later call sees.

mod execute;
mod listed;
mod measure;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ide99_core::bound::StatementChange;
use ide99_core::sql::summary;
use ide99_core::tool::{Output, SqlWork, Transaction};
use ide99_core::{ErrorCode, Failure, Permit};
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_postgres::{SimpleQueryMessage, SimpleQueryRow};

use self::execute::{Executed, Execution};
use super::pool::{Lease, Pool};
use super::pulse::{Pulse, silent};
use super::run::{stopped, watch};
use super::statement::failure;
use super::{Answer, Control, Progress};
use crate::connect::Session;

/// Behind a pooler the backend lives on, so closing our connection is not enough to leave nothing behind.
const TIDY_UP: &str = "RESET ALL; RESET ROLE; DISCARD TEMP; SELECT pg_catalog.pg_advisory_unlock_all()";
const MAX_STATEMENTS_LISTED: usize = 40;

/// A backend that is at work, or has been since it was last asked about, shows that its connection is alive.
const BACKEND: &str = "SELECT state LIKE 'idle%', state_change FROM pg_stat_activity WHERE pid = $1::int";

pub(super) async fn run(
    pool: &Arc<Pool>,
    permit: &Permit,
    work: &SqlWork,
    mut control: Control,
) -> Result<Answer, Failure> {
    let (opened, pid, limit) = (Instant::now(), OnceLock::new(), permit.silence_limit());
    let connecting = async {
        let mut lease = pool.lease().await?;
        lease.renew().await.map(|_| lease)
    };
    let lease = watch(permit, &mut control, connecting).await.map_err(Failure::nothing_ran)?;
    let executing = async {
        tokio::select! {
            executed = Execution::new(&lease, permit, work).run(opened, &pid) => executed,
            () = until_silent(pool, limit, &pid) => Err(silent(limit)),
        }
    };
    let Executed { collector, changes } = match watch(permit, &mut control, executing).await {
        Ok(executed) => executed,
        Err(failure) if failure.code == ErrorCode::OutcomeUnknown => {
            return Err(failure.and(
                "COMMIT was not sent, but the call may still run and hold its locks. Check before you repeat it.",
            ));
        }
        Err(failure) => {
            // Anything else still runs, and dropping the lease cancels it.
            if failure.sqlstate.is_some() {
                roll_back(lease, limit).await;
            }
            return Err(failure.and("The transaction was rolled back."));
        }
    };
    let rows: u64 = changes.statements.iter().map(|statement| statement.rows).sum();
    let commits = work.transaction == Transaction::Committed;
    let mut fields = match (work.transaction, work.output) {
        (Transaction::ReadOnly, _) => Vec::new(),
        (_, Output::Plan { .. }) => vec![("committed", json!(commits))],
        (_, Output::Rows(_) | Output::Script) => vec![("committed", json!(commits)), ("rows_affected", json!(rows))],
    };
    if work.output == Output::Script {
        let statements = &changes.statements;
        fields.extend([
            ("statement_count", json!(statements.len())),
            ("statements", list_statements(permit, work, statements)),
        ]);
    }
    let json = collector.finish(&lease, fields)?;
    if !commits {
        roll_back(lease, limit).await;
        return Ok(Answer { json, rows_affected: None });
    }
    (control.report)(Progress::Executed(changes));
    if !control
        .ruling
        .await
        .is_ok_and(|leave| (leave.call(), leave.connection()) == (permit.call(), permit.target().id))
    {
        roll_back(lease, limit).await;
        return Err(stopped());
    }
    let committed = timeout(limit, lease.client().batch_execute("COMMIT")).await;
    lease.close();
    match committed
        .map_or_else(|_| Err(silent(limit)), |committed| committed.map_err(|error| failure(&error)))
        .map_err(unknown_if_lost)
    {
        Ok(()) => Ok(Answer { json, rows_affected: Some(rows) }),
        Err(failure) if failure.code == ErrorCode::OutcomeUnknown => Err(failure),
        Err(failure) => Err(failure.and("The transaction was rolled back.")),
    }
}

async fn until_silent(pool: &Arc<Pool>, limit: Duration, pid: &OnceLock<i32>) {
    let (mut pulse, mut last_change) = (Pulse::new(pool, limit), None);
    while !pulse.is_silent() {
        let Some(pid) = pid.get().map(i32::to_string) else {
            tokio::time::sleep(limit / 6).await;
            continue;
        };
        let rows = pulse.ask(limit / 6, BACKEND, Some(&pid)).await.unwrap_or_default();
        let Some(backend) = rows.first() else { continue };
        let change = backend.get(1).map(str::to_owned);
        if backend.get(0) != Some("t") || change != last_change {
            pulse.note_life();
        }
        last_change = change;
    }
}

/// The rows of each statement that returns any.
type Results = Vec<Vec<SimpleQueryRow>>;

/// For our own SQL, inside the call's transaction.
async fn query(session: &Session, sql: &str) -> Result<Results, Failure> {
    let mut results = Results::new();
    if sql.is_empty() {
        return Ok(results);
    }
    for message in session.client().simple_query(sql).await.map_err(|error| failure(&error))? {
        match (message, results.last_mut()) {
            (SimpleQueryMessage::RowDescription(_), _) => results.push(Vec::new()),
            (SimpleQueryMessage::Row(row), Some(rows)) => rows.push(row),
            _ => {}
        }
    }
    Ok(results)
}

fn number<T: std::str::FromStr>(row: &SimpleQueryRow, at: usize) -> Option<T> {
    row.get(at)?.parse().ok()
}

fn list_statements(permit: &Permit, work: &SqlWork, changes: &[StatementChange]) -> Value {
    let listed = work.statements.iter().zip(changes).take(MAX_STATEMENTS_LISTED);
    listed.map(|(span, change)| json!({"sql": summary(&permit.sql()[span.clone()]), "rows": change.rows})).collect()
}

async fn roll_back(lease: Lease, patience: Duration) {
    // One message, so that a pooler keeps us on the same backend.
    let _ = timeout(patience, lease.client().batch_execute(&format!("ROLLBACK; {TIDY_UP}"))).await;
    lease.close();
}

/// For a failure at the point of no return: only an error that the server reported shows that nothing happened.
pub(super) fn unknown_if_lost(failure: Failure) -> Failure {
    if failure.code != ErrorCode::NoConnection && failure.sqlstate.is_some() {
        return failure;
    }
    let failure = Failure { code: ErrorCode::OutcomeUnknown, ..failure };
    failure.and("The change may or may not have been made, and was not retried. Check before you repeat it.")
}
