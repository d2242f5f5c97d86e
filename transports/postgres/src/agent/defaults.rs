//! Keeping the pool's connections as a new one would be.
//!
//! `ALTER DATABASE … SET search_path`, or `SET role`, reaches new connections only. An approved call runs on a new one,
//! so an older one would check and preview other tables than those that the call then changes.

use std::sync::{Arc, Mutex, PoisonError};

use ide99_core::Failure;

use super::pool::{Lease, Pool};
use super::write::query;
use crate::connect::unprepared;

const STORED: &str = "
    SELECT ARRAY(SELECT (setdatabase, setrole, setconfig)::text FROM pg_db_role_setting
                 WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
                   AND setrole IN (0, to_regrole(quote_ident(session_user))::oid) ORDER BY 1)";

/// The stored settings as they were last seen.
#[derive(Default)]
pub(super) struct Defaults(Mutex<Option<String>>);

impl Defaults {
    /// Whether a connection that was opened ahead is still alive, and as a new one would be.
    pub(super) async fn still_hold(&self, lease: &Lease) -> bool {
        let sql = format!("BEGIN READ ONLY; {}; ROLLBACK", unprepared(&[(STORED, &[])]));
        let stored = lease.expect_soon(query(lease, &sql)).await.ok();
        let stored = stored.and_then(|mut results| Some(results.pop()?.pop()?.get(0)?.to_owned()));
        stored.is_some() && stored == *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Retires the pool's connections if they may predate the settings that the server has now.
    pub(super) async fn refresh(&self, pool: &Arc<Pool>) -> Result<(), Failure> {
        let mut lease = pool.lease().await?;
        let mut stored = lease.expect_soon(lease.catalog(&[(STORED, &[])])).await;
        if lease.replace_if_dead(&stored).await? {
            stored = lease.catalog(&[(STORED, &[])]).await;
        }
        lease.release();
        let stored = stored?.iter().flatten().filter_map(|row| row.get(0)).collect::<String>();
        if self.0.lock().unwrap_or_else(PoisonError::into_inner).replace(stored.clone()) != Some(stored) {
            pool.retire();
        }
        Ok(())
    }
}
