//! An approved call that runs in a transaction. It gets a connection of its own, which no later call sees.

use std::sync::Arc;

use ide99_core::sql::summary;
use ide99_core::tool::{Output, SqlWork, Transaction};
use ide99_core::{ErrorCode, Failure, Permit};
use serde_json::{Value, json};

use super::pool::{Lease, Pool};
use super::read::Collector;
use super::run::{stopped, watch};
use super::statement::{Accepted, PIN_LEXING, begin, failure};
use super::{Answer, Control, Progress};

/// Behind a pooler the backend lives on, so closing our connection is not enough to leave nothing behind.
const TIDY_UP: &str = "RESET ALL; RESET ROLE; DISCARD TEMP; SELECT pg_catalog.pg_advisory_unlock_all()";
const MAX_STATEMENTS_LISTED: usize = 40;

struct Executed {
    collector: Collector,
    /// What each statement affected.
    counts: Vec<u64>,
}

pub(super) async fn run(
    pool: &Arc<Pool>,
    permit: &Permit,
    work: &SqlWork,
    mut control: Control,
) -> Result<Answer, Failure> {
    let mut lease = watch(permit, &mut control, pool.lease()).await.map_err(|failure| failure.and("Nothing ran."))?;
    let Executed { collector, counts } = match watch(permit, &mut control, execute(&mut lease, permit, work)).await {
        Ok(executed) => executed,
        Err(failure) => {
            // Anything else still runs, and dropping the lease cancels it.
            if failure.sqlstate.is_some() {
                roll_back(lease).await;
            }
            return Err(failure.and("The transaction was rolled back."));
        }
    };
    let rows: u64 = counts.iter().sum();
    let commits = work.transaction == Transaction::Committed;
    let mut fields = match (work.transaction, work.output) {
        (Transaction::ReadOnly, _) => Vec::new(),
        (_, Output::Plan { .. }) => vec![("committed", json!(commits))],
        (_, Output::Rows(_) | Output::Script) => vec![("committed", json!(commits)), ("rows_affected", json!(rows))],
    };
    if work.output == Output::Script {
        fields
            .extend([("statement_count", json!(counts.len())), ("statements", list_statements(permit, work, &counts))]);
    }
    let json = collector.finish(&lease, fields)?;
    if !commits {
        roll_back(lease).await;
        return Ok(Answer { json, rows_affected: None });
    }
    (control.report)(Progress::Executed { rows });
    if !control.ruling.await.is_ok_and(|leave| leave.call() == permit.call()) {
        roll_back(lease).await;
        return Err(stopped());
    }
    let committed = lease.client().batch_execute("COMMIT").await;
    lease.close();
    match committed.map_err(|error| unknown_if_lost(failure(&error))) {
        Ok(()) => Ok(Answer { json, rows_affected: Some(rows) }),
        Err(failure) if failure.code == ErrorCode::OutcomeUnknown => Err(failure),
        Err(failure) => Err(failure.and("The transaction was rolled back.")),
    }
}

async fn execute(lease: &mut Lease, permit: &Permit, work: &SqlWork) -> Result<Executed, Failure> {
    let begin = begin(work.transaction == Transaction::ReadOnly, permit.statement_timeout(), permit.lock_timeout());
    let mut executed = Executed { collector: Collector::Nothing, counts: Vec::new() };
    for (index, span) in work.statements.iter().enumerate() {
        let sql = &permit.sql()[span.clone()];
        let one = async {
            let accepted = match index {
                0 => Accepted::on_new_connection(lease, &begin, sql).await?,
                _ => Accepted::after(lease, PIN_LEXING, sql).await.map_err(|error| failure(&error))?,
            };
            let mut collector = Collector::new(work.output, &accepted.columns);
            if work.transaction != Transaction::ReadOnly {
                collector = collector.unrepeatable();
            }
            let mut rows = accepted.start(lease).await?;
            while let Some(row) = rows.next().await? {
                collector.push(&row);
            }
            Ok((collector, rows.count))
        };
        let (collector, count) = one.await.map_err(|failure| locate(failure, permit, work, index))?;
        executed.collector = collector;
        executed.counts.push(count);
    }
    // Deferred constraints are checked now, under the call's own settings, and in a dry run too.
    let finish = format!(
        "SET CONSTRAINTS ALL IMMEDIATE{}",
        if work.transaction == Transaction::Committed { format!("; {TIDY_UP}") } else { String::new() }
    );
    lease.client().batch_execute(&finish).await.map_err(|error| failure(&error))?;
    Ok(executed)
}

/// Says which statement of a script failed, and counts its position from the script's start.
fn locate(mut failure: Failure, permit: &Permit, work: &SqlWork, index: usize) -> Failure {
    let before = &permit.sql()[..work.statements[index].start];
    failure.position = failure.position.map(|at| at + u32::try_from(before.chars().count()).unwrap_or_default());
    if work.statements.len() > 1 {
        let (count, line) = (work.statements.len(), before.matches('\n').count() + 1);
        failure.message = format!("Statement {} of {count}, on line {line}: {}", index + 1, failure.message);
    }
    failure
}

fn list_statements(permit: &Permit, work: &SqlWork, counts: &[u64]) -> Value {
    let listed = work.statements.iter().zip(counts).take(MAX_STATEMENTS_LISTED);
    listed.map(|(span, rows)| json!({"sql": summary(&permit.sql()[span.clone()]), "rows": rows})).collect()
}

async fn roll_back(lease: Lease) {
    // One message, so that a pooler keeps us on the same backend.
    let _ = lease.client().batch_execute(&format!("ROLLBACK; {TIDY_UP}")).await;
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
