//! Asking the server what came of a COMMIT whose answer was never heard.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use ide99_core::Failure;
use ide99_undo::{Change, Fate};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::Keeper;
use super::find::first;
use super::locate::Locator;
use super::replay::is_idle;
use super::rows::PINNED;
use crate::agent::Database;
use crate::agent::write::query;
use crate::connect::{Rollback, Session, TIME_LIMITS};

const RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(30);
/// The server's answer for an id that it never got as far as storing.
const ID_IN_THE_FUTURE: &str = "22023";

impl Database {
    /// Settles this connection's writes that are in doubt, now and whenever another is.
    pub async fn settle_doubts(self) -> Infallible {
        let Some(keeper) = &self.keeper else { return std::future::pending().await };
        let (mut changed, mut pause) = (keeper.vault.watch(), RETRY);
        loop {
            let vault = keeper.vault.clone();
            let history = spawn_blocking(move || vault.history()).await.unwrap_or_default();
            let doubts: Vec<_> = history.on(&keeper.address).filter(|it| it.fate == Fate::InDoubt).cloned().collect();
            let mut is_open = false;
            for change in doubts {
                is_open |= timeout(PATIENCE, self.settle(keeper, change)).await != Ok(Ok(true));
            }
            tokio::select! {
                Ok(()) = changed.changed() => pause = RETRY,
                () = tokio::time::sleep(pause), if is_open => pause = (pause * 2).min(LONGEST_RETRY),
                else => return std::future::pending().await,
            }
        }
    }

    /// False while its transaction is still open.
    async fn settle(&self, keeper: &Keeper, change: Arc<Change>) -> Result<bool, Failure> {
        let lease = self.pool.lease().await?;
        let id = change.transaction.map(|id| id.to_string());
        let fate = match lease.catalog(&[("SELECT pg_xact_status($1::xid8)", &[id.as_deref()])]).await {
            Err(failure) if failure.sqlstate.as_deref() == Some(ID_IN_THE_FUTURE) => Some(Fate::RolledBack),
            status => match first::<String>(&status?).as_deref() {
                Some("in progress") => None,
                Some("aborted") => Some(Fate::RolledBack),
                Some(_) if !has_left_no_trace(&lease, keeper, &change).await.unwrap_or(false) => Some(Fate::Committed),
                _ => Some(Fate::Unknown),
            },
        };
        lease.release();
        let (Some(fate), vault) = (fate, keeper.vault.clone()) else { return Ok(false) };
        let settled =
            spawn_blocking(move || vault.update(change.id, |it| (it.fate, it.was_in_doubt) = (fate, true))).await;
        Ok(matches!(settled, Ok(Ok(()))))
    }
}

/// A server that crashed may have given the id to another transaction. Then the first row is as it was before.
async fn has_left_no_trace(session: &Session, keeper: &Keeper, change: &Change) -> Option<bool> {
    let section = change.sections.iter().find(|section| !section.shape.key.is_empty() && change.recovery.can_run())?;
    let row = keeper.vault.rows(change.id, section).ok()?.map_while(Result::ok).find(|row| !is_idle(row))?;
    let _ending = Rollback::on_drop(session.client());
    query(session, &format!("BEGIN READ ONLY; {PINNED}; {TIME_LIMITS}")).await.ok()?;
    let sought = [(row.before.as_ref().or(row.after.as_ref())?, None)];
    let present = Locator::new(session, &section.shape, Vec::new()).find(&sought).await.ok()?.pop()?;
    Some(present.map(|(_, cells)| cells) == row.before)
}
