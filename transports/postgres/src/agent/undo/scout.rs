//! Looks for the rows that a small write will take while that write begins, so that finding them costs no round trip.
//!
//! What it finds are only leads: if they miss, the rows are looked for afterwards as usual.

use std::time::Duration;

use ide99_core::sql::{self, AffectedRows};
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use super::find::{Candidates, candidates};
use crate::agent::Database;
use crate::agent::preview::Probe;

pub(super) const MOST_ROWS: u64 = 1_000;
const LONGEST_SEARCH: Duration = Duration::from_secs(30);
/// It has had as long as the write took. More means that it waits, as behind a pooler that has no second backend.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Scout(JoinHandle<Candidates>);

impl Scout {
    pub(super) fn send(database: &Database, statement: &str) -> Option<Self> {
        let [change] = <[_; 1]>::try_from(sql::row_changes(statement)).ok()?;
        let (database, AffectedRows::Selected(selection)) = (database.clone(), change.rows) else { return None };
        Some(Self(tokio::spawn(async move {
            let Ok(lease) = database.pool.lease_spare().await else { return Candidates::new() };
            let mut probe = Probe::on(&database, lease, Instant::now() + LONGEST_SEARCH);
            let rows = probe.versions(&change.table, &selection, MOST_ROWS).await;
            probe.lease.release();
            candidates(&rows)
        })))
    }

    pub(super) async fn report(mut self) -> Candidates {
        timeout(PATIENCE, &mut self.0).await.ok().and_then(Result::ok).unwrap_or_default()
    }
}

impl Drop for Scout {
    fn drop(&mut self) {
        self.0.abort();
    }
}
