//! An approved call that runs in a transaction. It gets a connection of its own, which no later call sees.

mod closing;
mod execute;
mod listed;
pub(super) mod measure;
pub(super) mod own;
mod sweeps;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ide99_core::bound::{Changes, StatementChange};
use ide99_core::sql::{counts_returned_rows, summary};
use ide99_core::tool::{Output, SqlWork, Transaction};
use ide99_core::{ErrorCode, Failure, Permit};
use ide99_undo::Pending;
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_postgres::{SimpleQueryMessage, SimpleQueryRow};

use self::execute::{Executed, Execution};
use super::pool::{Lease, Pool};
use super::pulse::{Pulse, silent};
use super::run::{stopped, watch};
use super::statement::failure;
use super::steps::Part;
use super::{Answer, Control, Database, Progress, undo};
use crate::connect::Session;

/// Behind a pooler the backend lives on, so closing our connection is not enough to leave nothing behind.
const TIDY_UP: &str = "RESET ALL; RESET ROLE; DISCARD TEMP; SELECT pg_catalog.pg_advisory_unlock_all()";
const MAX_STATEMENTS_LISTED: usize = 40;

/// A backend that is at work, or has been since it was last asked about, shows that its connection is alive.
const BACKEND: &str = "SELECT state LIKE 'idle%', state_change FROM pg_stat_activity WHERE pid = $1::int";

/// With all that the call has changed so far.
pub(super) async fn run(
    database: &Database,
    part: Part<'_>,
    control: &mut Control,
) -> Result<(Answer, Changes), Failure> {
    let (permit, work, limit) = (part.permit, part.work, part.permit.silence_limit());
    let mut lease = watch(permit, control, database.pool.lease_unused()).await.map_err(Failure::nothing_ran)?;
    let executed = loop {
        let pid = OnceLock::new();
        let execution = Execution::new(database, &lease, &part).run(&pid);
        // Its answer comes before that to BEGIN, which the statement waits for.
        let is_unfit = async { !lease.is_fresh() && !database.defaults.still_hold(&lease).await };
        let executed = tokio::select! {
            biased;
            true = is_unfit => None,
            executed = watch(permit, control, async { unless_silent(&database.pool, limit, &pid, execution).await? }) => Some(executed),
        };
        match executed {
            Some(executed) => break executed,
            None => {
                let renewing = async {
                    timeout(limit, lease.renew())
                        .await
                        .unwrap_or_else(|_| Err(Failure { code: ErrorCode::Timeout, ..silent(limit) }))
                };
                watch(permit, control, renewing).await.map_err(Failure::nothing_ran)?;
            }
        }
    };
    let Executed { collector, changes, pending } = match executed {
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
    // What a lone query has changed, through a function or a common table, only the measurement shows.
    let is_lone_query = work.statements.len() == 1 && counts_returned_rows(part.text(0));
    let rows = if is_lone_query { changes.total() } else { changes.rows_reported() };
    let commits = matches!(work.transaction, Transaction::Committed | Transaction::Steps);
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
    let json = collector.finish(&lease, permit, fields)?;
    if !commits {
        roll_back(lease, limit).await;
        return Ok((Answer { json, rows_affected: None }, changes));
    }
    (control.report)(Progress::Executed(changes.clone()));
    let leave = control.ruling.recv().await.map(|leave| (leave.call(), leave.connection()));
    if leave != Some((permit.call(), permit.target().id)) {
        roll_back(lease, limit).await;
        return Err(stopped());
    }
    // Nothing can write after the measurement: not a trigger that defers itself again, nor a cursor that is still to run.
    let sealed = format!("ROLLBACK TO {0}; RELEASE {0}; SET TRANSACTION READ ONLY; COMMIT", measure::MEASURED);
    let committed = commit(&lease, &sealed, limit, pending.into_iter().collect()).await;
    lease.close();
    committed.map(|()| (Answer { json, rows_affected: Some(rows) }, changes))
}

/// Sends `sql`, which ends with COMMIT, and notes what came of it in what was kept.
pub(super) async fn commit(
    session: &Session,
    sql: &str,
    limit: Duration,
    mut kept: Vec<Pending>,
) -> Result<(), Failure> {
    kept.iter_mut().for_each(Pending::commit_is_sent);
    let answer = timeout(limit, session.client().batch_execute(sql)).await;
    match answer.map_or_else(|_| Err(silent(limit)), |it| it.map_err(|error| failure(&error))).map_err(unknown_if_lost)
    {
        Ok(()) => {
            undo::committed(kept).await;
            Ok(())
        }
        Err(failure) if failure.code == ErrorCode::OutcomeUnknown => Err(failure),
        Err(failure) => {
            kept.into_iter().for_each(Pending::rolled_back);
            Err(failure.and("The transaction was rolled back."))
        }
    }
}

/// Gives up on work whose backend, once `pid` has it, shows no sign of life.
pub(super) async fn unless_silent<T>(
    pool: &Arc<Pool>,
    limit: Duration,
    pid: &OnceLock<i32>,
    work: impl Future<Output = T>,
) -> Result<T, Failure> {
    tokio::select! {
        done = work => Ok(done),
        () = until_silent(pool, limit, pid) => Err(silent(limit)),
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
pub(crate) type Results = Vec<Vec<SimpleQueryRow>>;

/// For our own SQL, inside the call's transaction.
pub(crate) async fn query(session: &Session, sql: &str) -> Result<Results, Failure> {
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

pub(super) fn number<T: std::str::FromStr>(row: &SimpleQueryRow, at: usize) -> Option<T> {
    row.try_get(at).ok()??.parse().ok()
}

fn list_statements(permit: &Permit, work: &SqlWork, changes: &[StatementChange]) -> Value {
    let listed = work.statements.iter().zip(changes).take(MAX_STATEMENTS_LISTED);
    listed.map(|(span, change)| json!({"sql": summary(&permit.sql()[span.clone()]), "rows": change.rows})).collect()
}

pub(super) async fn roll_back(lease: Lease, patience: Duration) {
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
