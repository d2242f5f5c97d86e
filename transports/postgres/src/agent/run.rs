//! Carrying out a permit.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::guard::{Findings, Subject};
use ide99_core::sql::Name;
use ide99_core::tool::{Transaction, Work};
use ide99_core::{ErrorCode, Failure, Permit};
use serde_json::json;

use super::pool::Pool;
use super::pulse::silent;
use super::steps::{self, Part};
use super::{Answer, Control, Database, read, report, standalone, write};
use crate::connect::Session;
use crate::reports;

/// How long after its own timeout a silent server is given up.
const GRACE: Duration = Duration::from_secs(2);

/// Each kind of work is boxed, as a task is copied whole several times when it starts.
pub(super) async fn run(database: &Database, permit: &Permit, mut control: Control) -> Result<Answer, Failure> {
    let pool = &database.pool;
    let answer = match permit.work() {
        Work::Sql(work) if work.statements.is_empty() => {
            let commits = work.transaction == Transaction::Committed;
            let json = json!({"committed": commits, "rows_affected": 0, "statement_count": 0, "statements": []});
            Ok(Answer { json: json.to_string(), rows_affected: Some(0) })
        }
        Work::Sql(work) => match work.transaction {
            Transaction::ReadOnly if !permit.taints_session() => {
                watch(permit, &mut control, Box::pin(read::run(database, permit, work))).await
            }
            Transaction::ReadOnly | Transaction::RolledBack | Transaction::Committed => {
                Box::pin(write::run(database, Part::whole(permit, work), &mut control)).await.map(|(answer, _)| answer)
            }
            Transaction::None => Box::pin(standalone::run(database, Part::whole(permit, work), &mut control)).await,
            Transaction::Steps => Box::pin(steps::run(database, permit, work, &mut control)).await,
        },
        Work::Report(report) => watch(permit, &mut control, Box::pin(report::run(database, permit, report))).await,
        Work::Terminate { pid } => {
            let ended = tokio::time::timeout(permit.silence_limit(), Box::pin(terminate(pool, permit, *pid))).await;
            ended.unwrap_or_else(|_| Err(write::unknown_if_lost(silent(permit.silence_limit()))))
        }
        Work::Editor(_) => Err(Failure::new(ErrorCode::IdeNotRunning, "The editor is not part of the database.")),
    };
    let answer = match answer {
        Err(failure) if reports::is_unknown_name(&failure) && failure.hint.is_none() => {
            Err(Box::pin(with_near_names(pool, permit, failure)).await)
        }
        answer => answer,
    };
    answer.map_err(|failure| match permit.work() {
        Work::Sql(work) => {
            Failure { position: failure.position.and_then(|at| at.checked_sub(work.prefix_chars)), ..failure }
        }
        _ => failure,
    })
}

async fn with_near_names(pool: &Arc<Pool>, permit: &Permit, mut failure: Failure) -> Failure {
    let looking = async {
        let (lease, subjects) = (pool.lease().await.ok()?, &permit.findings().subjects);
        let sql = if let Work::Report(report) = permit.work() { report.sql()? } else { permit.sql() };
        let names = reports::near_names(&lease, &failure, sql, subjects).await;
        lease.release();
        names
    };
    if let Ok(Some(names)) = tokio::time::timeout(GRACE, looking).await {
        failure.hint = Some(names);
    }
    failure
}

/// Drops the work, and so cancels it on the server, when the core stops the call or its time is long past.
pub(super) async fn watch<T>(
    permit: &Permit,
    control: &mut Control,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let limit = permit.statement_timeout();
    tokio::select! {
        biased;
        _ = control.ruling.recv() => Err(stopped()),
        result = work => result,
        () = tokio::time::sleep(limit.unwrap_or_default() + GRACE), if limit.is_some() => {
            Err(Failure::new(ErrorCode::Timeout, "The database did not answer in time, so the call was cancelled."))
        }
    }
}

pub(super) fn stopped() -> Failure {
    Failure::new(ErrorCode::Cancelled, "The call was stopped.")
}

/// A PID is reused, so a backend is known by its start time as well.
const BACKEND: &str = "FROM pg_stat_activity, LATERAL concat(extract(epoch FROM backend_start), ' ', usesysid) identity WHERE pid = $1::int";

pub(super) async fn identify_backend(session: &Session, pid: i32) -> Result<Findings, Failure> {
    let pid = pid.to_string();
    let rows = session.catalog(&[(&format!("SELECT identity {BACKEND}"), &[Some(&pid)])]).await?;
    let subject =
        |identity: &str| Subject { name: Name { schema: None, name: pid.clone() }, identity: identity.to_owned() };
    Ok(Findings {
        subjects: rows.iter().flatten().filter_map(|row| row.get(0)).map(subject).collect(),
        ..Findings::default()
    })
}

async fn terminate(pool: &Arc<Pool>, permit: &Permit, pid: i32) -> Result<Answer, Failure> {
    let Some(shown) = permit.findings().subjects.first() else {
        return Err(Failure::new(
            ErrorCode::InvalidArguments,
            format!("No backend has PID {pid}. Nothing ran. See activity_list."),
        ));
    };
    let lease = pool.lease().await?;
    let sql = format!("SELECT pg_terminate_backend(pid) {BACKEND} AND identity = $2");
    let rows = lease.catalog(&[(&sql, &[Some(&shown.name.name), Some(&shown.identity)])]).await;
    lease.close();
    if rows.map_err(write::unknown_if_lost)?.iter().flatten().any(|row| row.get(0) == Some("t")) {
        Ok(Answer { json: json!({"terminated": true, "pid": pid}).to_string(), rows_affected: None })
    } else {
        Err(Failure::new(
            ErrorCode::ImpactChanged,
            format!("The backend {pid} that the person was shown is gone. Nothing ran."),
        ))
    }
}
