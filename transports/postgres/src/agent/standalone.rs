//! VACUUM, CREATE INDEX CONCURRENTLY and the like, which allow no transaction around them.
//!
//! With no transaction there is no `SET LOCAL`, and a session's settings would leak through a pooler. So a second
//! connection watches the statement: it reports progress, and ends a wait for a lock that has gone on too long.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::sql::{index_build, summary};
use ide99_core::tool::SqlWork;
use ide99_core::undo::Obstacle;
use ide99_core::{ErrorCode, Failure, Permit};
use ide99_undo::Author;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::fresh::Check;
use super::leftovers::{Failed, invalid_indexes};
use super::pool::Pool;
use super::pulse::{Pulse, silent};
use super::read::Collector;
use super::run::watch;
use super::statement::{Accepted, begin, failure};
use super::write::unknown_if_lost;
use super::{Answer, Control, Database, Progress};
use crate::connect::Rollback;

const POLL_INTERVAL: Duration = Duration::from_millis(400);

/// The backend is found by its query, as a pooler hides its PID.
const PROGRESS: &str = "
    SELECT a.wait_event = 'relation',
           coalesce(i.phase, v.phase, n.phase, c.phase),
           100 * coalesce(i.blocks_done, v.heap_blks_scanned, n.sample_blks_scanned, c.heap_blks_scanned)
               / nullif(coalesce(i.blocks_total, v.heap_blks_total, n.sample_blks_total, c.heap_blks_total), 0),
           nullif(i.index_relid, 0)
    FROM pg_stat_activity a
    LEFT JOIN pg_stat_progress_create_index i USING (pid)
    LEFT JOIN pg_stat_progress_vacuum v USING (pid)
    LEFT JOIN pg_stat_progress_analyze n USING (pid)
    LEFT JOIN pg_stat_progress_cluster c USING (pid)
    WHERE a.backend_type = 'client backend' AND a.datname = current_database() AND a.usename = session_user
      AND (a.state = 'active' AND starts_with($1, a.query) OR a.state = 'disabled')
    ORDER BY a.query_start DESC LIMIT 1";

/// Why the statement is not left to run.
#[derive(PartialEq)]
enum Interruption {
    Stopped,
    LockWait,
    Silence,
}

pub(super) async fn run(
    database: &Database,
    permit: &Permit,
    work: &SqlWork,
    mut control: Control,
) -> Result<Answer, Failure> {
    let (pool, limit) = (&database.pool, permit.silence_limit());
    let sql = work.statements.first().map_or("", |span| &permit.sql()[span.clone()]);
    let build = index_build(sql);
    let prepare = async {
        if build.is_some() {
            database.leftovers.clear(pool).await?;
        }
        let checks = async {
            let invalid_before = invalid_indexes(pool).await?;
            let mut lease = pool.lease().await?;
            let accepted =
                Accepted::on_new_connection(&mut lease, &begin(true, None, permit.lock_timeout()), sql).await?;
            lease.client().batch_execute("ROLLBACK").await.map_err(|error| failure(&error))?;
            let mut check = Check::for_approved(permit.findings().basis.clone());
            while let Err(error) = lease.client().batch_execute(&check.apart(permit.lock_timeout())).await {
                drop(Rollback::on_drop(lease.client()));
                check.retry_after(failure(&error))?;
            }
            Ok((lease, accepted, invalid_before))
        };
        timeout(limit, checks).await.unwrap_or_else(|_| Err(Failure { code: ErrorCode::Timeout, ..silent(limit) }))
    };
    let (lease, accepted, invalid_before) = watch(permit, &mut control, prepare).await.map_err(Failure::nothing_ran)?;

    let started = Instant::now();
    let (mut interruption, mut seen_building) = (None, None);
    let interrupt = async {
        let cause = tokio::select! {
            _ = &mut control.ruling => Interruption::Stopped,
            cause = follow(pool, sql, permit, &*control.report, &mut seen_building) => cause,
        };
        if *interruption.insert(cause) != Interruption::Silence {
            // The statement itself says whether the cancel came in time.
            let canceller = lease.canceller();
            tokio::join!(canceller.cancel(), sleep(limit));
        }
        Err(silent(limit))
    };
    let ended = tokio::select! {
        ended = async { accepted.start(&lease).await?.next().await } => ended,
        silence = interrupt => silence,
    };
    let was_answered = ended.as_ref().is_err_and(|failure| failure.sqlstate.is_some());
    if was_answered {
        // The server reports an error before it cleans up, and until then a failed index looks like one being built.
        let _ = timeout(limit, lease.client().batch_execute("")).await;
    }
    let fields = vec![
        ("committed", json!(true)),
        ("sql", json!(summary(sql))),
        ("elapsed_ms", json!(started.elapsed().as_millis())),
    ];
    let json = Collector::Nothing.finish(&lease, permit, fields);
    lease.close();
    let Err(mut failure) = ended.map_err(unknown_if_lost) else {
        if let Some(keeper) = database.keeper() {
            keeper.list(Author::Agent(permit.client_name().to_owned()), sql, Obstacle::NoTransaction).await;
        }
        return Ok(Answer { json: json?, rows_affected: None });
    };
    if interruption == Some(Interruption::LockWait) && failure.code == ErrorCode::Timeout {
        failure.message = "The statement waited too long for a lock, and was cancelled. See activity_list".to_owned();
    }
    if !was_answered {
        return Err(failure);
    }
    let failed = Failed { build, findings: permit.findings(), invalid_before: &invalid_before, seen_building };
    Err(timeout(limit, database.leftovers.clear_after(pool, failed, failure.clone())).await.unwrap_or(failure))
}

/// Reports progress, until the statement has waited for a table's lock longer than allowed or is not to be found.
async fn follow(
    pool: &Arc<Pool>,
    sql: &str,
    permit: &Permit,
    report: &(dyn Fn(Progress) + Send + Sync),
    seen_building: &mut Option<String>,
) -> Interruption {
    let (mut pulse, mut last_free, mut last_status) =
        (Pulse::new(pool, permit.silence_limit()), Instant::now(), String::new());
    while !pulse.is_silent() {
        let rows = pulse.ask(POLL_INTERVAL, PROGRESS, Some(sql)).await.unwrap_or_default();
        let Some(row) = rows.first() else { continue };
        pulse.note_life();
        *seen_building = row.get(3).map(str::to_owned).or(seen_building.take());
        let status = match [0, 1, 2].map(|at| row.get(at)) {
            [Some("t"), ..] if permit.lock_timeout().is_some_and(|limit| last_free.elapsed() > limit) => {
                return Interruption::LockWait;
            }
            [Some("t"), ..] => "waiting for a lock".to_owned(),
            [_, phase, percent] => {
                last_free = Instant::now();
                let percent = percent.map(|percent| format!(": {percent}%")).unwrap_or_default();
                format!("{}{percent}", phase.unwrap_or("running"))
            }
        };
        if status != last_status {
            report(Progress::Status(status.clone()));
            last_status = status;
        }
    }
    Interruption::Silence
}
