//! Telling a slow statement from a connection that has gone silent, by asking about it on another.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::{ErrorCode, Failure};
use tokio::time::{Instant, sleep, timeout};
use tokio_postgres::SimpleQueryRow;

use super::pool::Pool;

pub(super) struct Pulse<'a> {
    pool: &'a Arc<Pool>,
    limit: Duration,
    last_sign: Instant,
}

impl<'a> Pulse<'a> {
    pub(super) fn new(pool: &'a Arc<Pool>, limit: Duration) -> Self {
        Self { pool, limit, last_sign: Instant::now() }
    }

    /// Waits for `pause`, then asks one of our own queries. `None` if there was no answer.
    pub(super) async fn ask(
        &mut self,
        pause: Duration,
        sql: &str,
        parameter: Option<&str>,
    ) -> Option<Vec<SimpleQueryRow>> {
        sleep(pause).await;
        let patience = self.limit / 6;
        match timeout(patience, self.pool.lease_spare()).await {
            Ok(Ok(lease)) => match timeout(patience, lease.catalog(&[(sql, &[parameter])])).await {
                Ok(Ok(mut results)) => {
                    lease.release();
                    return results.pop();
                }
                // A pooler that lets us in and has no backend to spare says nothing against the statement.
                _ if lease.is_fresh() => self.note_life(),
                _ => lease.close(),
            },
            // Nor does a server that turns a second connection away.
            Ok(Err(failure)) if failure.sqlstate.is_some() => self.note_life(),
            Err(_) if self.pool.is_exhausted() => self.note_life(),
            Ok(Err(_)) | Err(_) => {}
        }
        None
    }

    pub(super) fn note_life(&mut self) {
        self.last_sign = Instant::now();
    }

    pub(super) fn is_silent(&self) -> bool {
        self.last_sign.elapsed() >= self.limit
    }
}

pub(super) fn silent(limit: Duration) -> Failure {
    Failure::new(ErrorCode::OutcomeUnknown, format!("The database has given no sign of life for {} s", limit.as_secs()))
}
