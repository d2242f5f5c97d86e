//! VACUUM, CREATE INDEX CONCURRENTLY and the like, which allow no transaction around them.
//!
//! With no transaction there is no `SET LOCAL`, and a session's settings would leak through a pooler. So a second
//! connection watches the statement: it reports progress, and ends a wait for a lock that has gone on too long.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::tool::SqlWork;
use ide99_core::{ErrorCode, Failure, Permit};
use serde_json::json;
use tokio::time::Instant;

use super::pool::Pool;
use super::read::Collector;
use super::run::watch;
use super::statement::{Accepted, begin, failure};
use super::write::unknown_if_lost;
use super::{Answer, Control, Progress};
use crate::connect::Query;

const POLL_INTERVAL: Duration = Duration::from_millis(400);

const INVALID_INDEXES: Query<'_> = (
    "SELECT indexrelid::regclass FROM pg_index WHERE NOT indisvalid AND NOT EXISTS (
       SELECT FROM pg_stat_progress_create_index WHERE index_relid = indexrelid AND datname = current_database())",
    &[],
);

/// The backend is found by its query, as a pooler hides its PID.
const PROGRESS: &str = "
    SELECT a.wait_event = 'relation',
           coalesce(i.phase, v.phase, n.phase, c.phase),
           100 * coalesce(i.blocks_done, v.heap_blks_scanned, n.sample_blks_scanned, c.heap_blks_scanned)
               / nullif(coalesce(i.blocks_total, v.heap_blks_total, n.sample_blks_total, c.heap_blks_total), 0)
    FROM pg_stat_activity a
    LEFT JOIN pg_stat_progress_create_index i USING (pid)
    LEFT JOIN pg_stat_progress_vacuum v USING (pid)
    LEFT JOIN pg_stat_progress_analyze n USING (pid)
    LEFT JOIN pg_stat_progress_cluster c USING (pid)
    WHERE a.state = 'active' AND a.backend_type = 'client backend' AND a.datname = current_database()
      AND a.usename = session_user AND starts_with($1, a.query)
    ORDER BY a.query_start DESC LIMIT 1";

pub(super) async fn run(
    pool: &Arc<Pool>,
    permit: &Permit,
    work: &SqlWork,
    mut control: Control,
) -> Result<Answer, Failure> {
    let sql = work.statements.first().map_or("", |span| &permit.sql()[span.clone()]);
    let prepare = async {
        let invalid_before = invalid_indexes(pool).await?;
        let mut lease = pool.lease().await?;
        let accepted = Accepted::on_new_connection(&mut lease, &begin(true, None, permit.lock_timeout()), sql).await?;
        lease.client().batch_execute("ROLLBACK").await.map_err(|error| failure(&error))?;
        Ok((lease, accepted, invalid_before))
    };
    let (lease, accepted, invalid_before) =
        watch(permit, &mut control, prepare).await.map_err(|failure| failure.and("Nothing ran."))?;

    let started = Instant::now();
    let mut rows = accepted.start(&lease).await?;
    let mut waited_too_long = false;
    let interrupt = async {
        waited_too_long = tokio::select! {
            _ = &mut control.ruling => false,
            () = follow(pool, sql, permit.lock_timeout(), &*control.report) => true,
        };
        lease.canceller().cancel().await;
        // The statement itself says whether the cancel came in time.
        std::future::pending().await
    };
    let ended = tokio::select! {
        ended = rows.next() => ended,
        never = interrupt => never,
    };
    if ended.as_ref().is_err_and(|failure| failure.sqlstate.is_some()) {
        // The server reports an error before it cleans up, and until then a failed index looks like one being built.
        let _ = lease.client().batch_execute("").await;
    }
    let fields = vec![
        ("committed", json!(true)),
        ("sql", json!(ide99_core::sql::summary(sql))),
        ("elapsed_ms", json!(started.elapsed().as_millis())),
    ];
    let json = Collector::Nothing.finish(&lease, fields);
    lease.close();
    let Err(mut failure) = ended.map_err(unknown_if_lost) else {
        return Ok(Answer { json: json?, rows_affected: None });
    };
    if waited_too_long && failure.code == ErrorCode::Timeout {
        failure.message = "The statement waited too long for a lock, and was cancelled. See activity_list".to_owned();
    }
    let mut left = invalid_indexes(pool).await.unwrap_or_default();
    left.retain(|index| !invalid_before.contains(index));
    if !left.is_empty() {
        let left = left.join(", ");
        failure = failure.and(&format!("It left the invalid index {left}."));
        failure.hint = Some(format!("Drop it before you try again: DROP INDEX CONCURRENTLY {left}"));
    }
    Err(failure)
}

async fn invalid_indexes(pool: &Arc<Pool>) -> Result<Vec<String>, Failure> {
    let lease = pool.lease().await?;
    let rows = lease.catalog(&[INVALID_INDEXES]).await;
    lease.release();
    Ok(rows?.iter().flatten().filter_map(|row| row.get(0)).map(str::to_owned).collect())
}

/// Reports progress, and returns when the statement has waited for a table's lock longer than allowed.
async fn follow(
    pool: &Arc<Pool>,
    sql: &str,
    lock_timeout: Option<Duration>,
    report: &(dyn Fn(Progress) + Send + Sync),
) {
    let (mut last_free, mut last_status) = (Instant::now(), String::new());
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let Ok(lease) = pool.lease().await else { continue };
        let rows = lease.catalog(&[(PROGRESS, &[Some(sql)])]).await.unwrap_or_default();
        lease.release();
        let row = rows.iter().flatten().next();
        let status = match [0, 1, 2].map(|at| row.and_then(|row| row.get(at))) {
            [Some("t"), ..] if lock_timeout.is_some_and(|limit| last_free.elapsed() > limit) => return,
            [Some("t"), ..] => "waiting for a lock".to_owned(),
            [_, phase, percent] => {
                last_free = Instant::now();
                format!(
                    "{}{}",
                    phase.unwrap_or("running"),
                    percent.map(|percent| format!(": {percent}%")).unwrap_or_default()
                )
            }
        };
        if status != last_status {
            report(Progress::Status(status.clone()));
            last_status = status;
        }
    }
}
