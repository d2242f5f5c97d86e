//! VACUUM, CREATE INDEX CONCURRENTLY and the like, which allow no transaction around them.
//!
//! With no transaction there is no `SET LOCAL`, and a session's settings would leak through a pooler. So a second
//! connection watches the statement: it reports progress, and ends a wait for a lock that has gone on too long.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use ide99_core::sql::{changes_names, for_session, index_build, summary};
use ide99_core::undo::Obstacle;
use ide99_core::{ErrorCode, Failure};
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
use super::steps::Part;
use super::write::{number, query, unknown_if_lost};
use super::{Answer, Control, Database, Progress};
use crate::connect::{Rollback, Session, unprepared};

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

const LIMITS: &str = "SELECT (extract(epoch FROM current_setting(name)::interval) * 1000)::bigint
    FROM unnest('{lock_timeout, statement_timeout}'::text[]) name";

/// Why the statement is not left to run.
#[derive(PartialEq)]
enum Interruption {
    Stopped,
    LockWait,
    Silence,
}

/// The limits that a script has set for it.
#[derive(Default)]
struct Limits {
    lock: Option<Duration>,
    statement: Option<Duration>,
}

pub(super) async fn run(database: &Database, part: Part<'_>, control: &mut Control) -> Result<Answer, Failure> {
    let (permit, mut settings) = (part.permit, part.texts());
    let (pool, limit, sql) = (&database.pool, permit.silence_limit(), settings.pop().unwrap_or_default());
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
            let mut check = Check::for_approved(part.basis.clone());
            while let Err(error) = lease.client().batch_execute(&check.apart(&lease, permit.lock_timeout())).await {
                drop(Rollback::on_drop(lease.client()));
                check.retry_after(failure(&error))?;
            }
            let limits = apply(&lease, &settings).await?;
            Ok((lease, accepted, invalid_before, limits))
        };
        timeout(limit, checks).await.unwrap_or_else(|_| Err(Failure { code: ErrorCode::Timeout, ..silent(limit) }))
    };
    let (lease, accepted, invalid_before, limits) =
        watch(permit, control, prepare).await.map_err(Failure::nothing_ran)?;

    let started = Instant::now();
    let (mut interruption, mut seen_building) = (None, None);
    let interrupt = async {
        let cause = tokio::select! {
            _ = control.ruling.recv() => Interruption::Stopped,
            Some(()) = OptionFuture::from(limits.statement.map(sleep)) => Interruption::Stopped,
            cause = follow(pool, sql, (limit, limits.lock.or(permit.lock_timeout())), &*control.report, &mut seen_building) => cause,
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

/// Makes a script's settings the session's. Behind a pooler they would reach other clients, so there the watcher keeps
/// the limits, and the rest are left out if they only bear on speed.
async fn apply(session: &Session, settings: &[&str]) -> Result<Limits, Failure> {
    if settings.is_empty() {
        return Ok(Limits::default());
    }
    let setting: String = settings.iter().map(|setting| for_session(setting) + "\n;").collect();
    let trial = format!("BEGIN; {setting} {}; SELECT {}; ROLLBACK", unprepared(&[(LIMITS, &[])]), session.is_direct());
    let mut results = query(session, &trial).await?;
    if results.pop().is_some_and(|rows| rows.iter().any(|row| row.get(0) == Some("t"))) {
        query(session, &setting).await?;
    } else if settings.iter().any(|setting| changes_names(setting)) {
        let message = "Behind a pooler, a statement that allows no transaction cannot follow SET search_path or SET ROLE. \
            Send it without them, with its names qualified";
        return Err(Failure::new(ErrorCode::Refused, message));
    }
    let limits = results.pop().unwrap_or_default();
    let limit = |at: usize| number(limits.get(at)?, 0).filter(|ms| *ms > 0).map(Duration::from_millis);
    Ok(Limits { lock: limit(0), statement: limit(1) })
}

/// Reports progress, until the statement has waited for a table's lock longer than allowed or is not to be found.
async fn follow(
    pool: &Arc<Pool>,
    sql: &str,
    (silence_limit, lock_limit): (Duration, Option<Duration>),
    report: &(dyn Fn(Progress) + Send + Sync),
    seen_building: &mut Option<String>,
) -> Interruption {
    let (mut pulse, mut last_free, mut last_status) = (Pulse::new(pool, silence_limit), Instant::now(), String::new());
    while !pulse.is_silent() {
        let rows = pulse.ask(POLL_INTERVAL, PROGRESS, Some(sql)).await.unwrap_or_default();
        let Some(row) = rows.first() else { continue };
        pulse.note_life();
        *seen_building = row.get(3).map(str::to_owned).or(seen_building.take());
        let status = match [0, 1, 2].map(|at| row.get(at)) {
            [Some("t"), ..] if lock_limit.is_some_and(|limit| last_free.elapsed() > limit) => {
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
