//! The invalid index that a failed or cancelled concurrent build leaves behind.
//!
//! It slows every write, a unique one still rejects rows, and a retry would build a second index beside it.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::guard::Findings;
use ide99_core::sql::IndexBuild;
use ide99_core::{ErrorCode, Failure};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::pool::Pool;
use super::statement::failure;

/// A drop waits for the transactions that may use the index. The reply does not wait longer for it than this.
const REPLY_PATIENCE: Duration = Duration::from_secs(2);
const DROP_PATIENCE: Duration = Duration::from_secs(600);

/// The last column says that somebody is at work on the table, so that the index may be theirs and still growing.
const INVALID: &str = "
    SELECT i.indexrelid, i.indexrelid::regclass, c.relname ~ '_cc(new|old)[0-9]*$', t.relname,
           EXISTS (SELECT FROM pg_locks l JOIN pg_stat_activity a USING (pid)
                   WHERE l.relation = i.indrelid AND l.mode = 'ShareUpdateExclusiveLock' AND l.granted
                     AND a.datname = current_database() AND a.usesysid IS NOT NULL)
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_class t ON t.oid = i.indrelid
    WHERE NOT i.indisvalid AND c.relkind = 'i'";

#[derive(Clone)]
pub(super) struct Invalid {
    oid: String,
    name: String,
    is_from_reindex: bool,
    table: String,
    is_table_busy: bool,
}

/// The oids of our own invalid indexes that are not dropped yet.
#[derive(Default)]
pub(super) struct Leftovers(Mutex<Vec<String>>);

pub(super) async fn invalid_indexes(pool: &Arc<Pool>) -> Result<Vec<Invalid>, Failure> {
    let lease = pool.lease().await?;
    let rows = lease.catalog(&[(INVALID, &[])]).await;
    lease.release();
    let index = |row: &tokio_postgres::SimpleQueryRow| {
        let [oid, name, table] = [0, 1, 3].map(|at| row.get(at).unwrap_or_default().to_owned());
        Invalid { oid, name, is_from_reindex: row.get(2) == Some("t"), table, is_table_busy: row.get(4) == Some("t") }
    };
    Ok(rows?.iter().flatten().map(index).collect())
}

/// What is known of a statement that failed.
pub(super) struct Failed<'a> {
    pub build: Option<IndexBuild>,
    pub findings: &'a Findings,
    pub invalid_before: &'a [Invalid],
    /// The index that it was seen to be building.
    pub seen_building: Option<String>,
}

impl Leftovers {
    /// Drops what the statement left, and says so in its failure.
    pub(super) async fn clear_after(
        self: &Arc<Self>,
        pool: &Arc<Pool>,
        failed: Failed<'_>,
        mut failure: Failure,
    ) -> Failure {
        let mut left = invalid_indexes(pool).await.unwrap_or_default();
        left.retain(|index| {
            let is_named = || failed.findings.subjects.iter().any(|it| it.name.name == index.table);
            failed.invalid_before.iter().all(|old| old.oid != index.oid)
                && failed
                    .build
                    .is_none_or(|build| if build == IndexBuild::Rebuild { index.is_from_reindex } else { is_named() })
        });
        let is_ours = |index: &Invalid| {
            failed.build.is_some() && (!index.is_table_busy || failed.seen_building.as_ref() == Some(&index.oid))
        };
        let (ours, doubtful): (Vec<_>, Vec<_>) = left.into_iter().partition(is_ours);
        let names = |indexes: &[Invalid]| indexes.iter().map(|index| &*index.name).collect::<Vec<_>>().join(", ");
        if !doubtful.is_empty() {
            failure = failure.and(&format!("It left the invalid index {}.", names(&doubtful)));
            failure.hint = Some(format!("Drop it before you try again: DROP INDEX CONCURRENTLY {}", names(&doubtful)));
        }
        if ours.is_empty() {
            return failure;
        }
        let (leftovers, pool, oids) =
            (self.clone(), pool.clone(), ours.iter().map(|index| index.oid.clone()).collect::<Vec<_>>());
        let dropping = tokio::spawn(async move {
            leftovers.0.lock().await.extend(oids);
            leftovers.clear(&pool).await
        });
        let fate = match timeout(REPLY_PATIENCE, dropping).await {
            Ok(Ok(Ok(()))) => "was dropped",
            Ok(_) => "could not be dropped; that is tried again before the next build",
            Err(_) => "is dropped as soon as the open transactions on its table end",
        };
        failure.and(&format!("The invalid index {} that it left {fate}.", names(&ours)))
    }

    /// Returns once none is left.
    pub(super) async fn clear(&self, pool: &Arc<Pool>) -> Result<(), Failure> {
        let mut oids = self.0.lock().await;
        while let Some(oid) = oids.last() {
            let dropping = async {
                // One that was dropped or mended meanwhile is no longer listed.
                let Some(index) = invalid_indexes(pool).await?.into_iter().find(|index| index.oid == *oid) else {
                    return Ok(());
                };
                let lease = pool.lease().await?;
                let dropped =
                    lease.client().batch_execute(&format!("DROP INDEX CONCURRENTLY IF EXISTS {}", index.name)).await;
                lease.close();
                dropped.map_err(|error| failure(&error))
            };
            let too_slow = || {
                Failure::new(ErrorCode::Timeout, "An earlier build's invalid index is still in use. See activity_list")
            };
            let dropped = timeout(DROP_PATIENCE, dropping).await.unwrap_or_else(|_| Err(too_slow()));
            // What the server refuses once it will refuse again, and that must not bar every later build.
            if dropped.as_ref().err().is_none_or(|failure| failure.code == ErrorCode::SqlError) {
                oids.pop();
            }
            dropped?;
        }
        Ok(())
    }
}
