//! The query before a call is judged: how the session resolves names, and whether anything has committed.
//!
//! It runs under the session's own search path, so every name in it is qualified.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use ide99_core::guard::Situation;
use ide99_core::{ErrorCode, Failure};

use super::statement::cells;
use crate::connect::Session;

pub(super) const RESOLUTION: &str = "pg_catalog.concat(current_user, ' ', pg_catalog.current_setting('search_path'))";

/// A backend's schemas may change without a commit: behind a pooler it may have another client's temporary one, and it
/// may be late to notice a role's new membership.
pub(super) const SNAPSHOT: &str =
    "pg_catalog.pg_current_snapshot(), pg_catalog.current_schemas(true), pg_catalog.pg_postmaster_start_time()";

/// Those that a read goes by, apart from the search path.
pub(super) const LIMITS: &str = "pg_catalog.concat(pg_catalog.current_setting('statement_timeout'), ' ', pg_catalog.current_setting('lock_timeout'))";

const SEES_ROLES: &str =
    "pg_catalog.has_table_privilege('pg_catalog.pg_roles'::pg_catalog.regclass::pg_catalog.oid, 'select')";

/// From the best to the one that needs no function that a server may withhold. A standby's snapshot does not list
/// open transactions, so there only the replay position shows a commit.
static PROBES: LazyLock<[String; 3]> = LazyLock::new(|| {
    let standby = "pg_catalog.pg_is_in_recovery()";
    let version = |more: &str| format!("pg_catalog.concat({SNAPSHOT}, {RESOLUTION}{more})");
    let settings = [
        "search_path",
        "statement_timeout",
        "lock_timeout",
        "default_transaction_isolation",
        "default_transaction_read_only",
    ]
    .map(|name| format!("pg_catalog.current_setting('{name}')"))
    .join(", ");
    [
        format!("{}, {standby}", version(", pg_catalog.pg_last_wal_replay_lsn()")),
        format!("CASE WHEN NOT {standby} THEN {} END, {standby}", version("")),
        // PostgreSQL 13 has no such setting.
        "NULL, pg_catalog.current_setting('in_hot_standby', true)".to_owned(),
    ]
    .map(|version| format!("SELECT pg_catalog.current_database(), {RESOLUTION}, {settings}, {SEES_ROLES}, {version}"))
});

#[derive(Default)]
pub(super) struct Watch {
    /// The first of [`PROBES`] that the server has not turned down.
    probe: AtomicUsize,
    latest: Mutex<Option<Arc<Situation>>>,
}

impl Watch {
    pub(super) async fn look(&self, session: &Session) -> Result<Arc<Situation>, Failure> {
        let rows = loop {
            let probe = self.probe.load(Ordering::Relaxed);
            match session.probe(&PROBES[probe]).await {
                Err(failure) if failure.code == ErrorCode::SqlError && probe + 1 < PROBES.len() => {
                    self.probe.fetch_max(probe + 1, Ordering::Relaxed);
                }
                rows => break rows?,
            }
        };
        let mut values = rows.iter().flat_map(cells).map(|value| value.map(str::to_owned));
        let mut text = || values.next().flatten();
        let [database, resolution, search_path, timeout, lock_timeout, isolation, read_only, sees_roles] =
            [(); 8].map(|()| text().unwrap_or_default());
        let (version, is_standby) = (text(), text().is_some_and(|standby| matches!(&*standby, "t" | "on")));
        let situation = Arc::new(Situation {
            limits: format!("{timeout} {lock_timeout}"),
            statement_timeout: milliseconds(&timeout),
            lock_timeout: milliseconds(&lock_timeout),
            keeps_snapshot: !isolation.starts_with("read "),
            is_read_only: read_only == "on",
            hides_roles: sees_roles != "t",
            is_standby,
            database,
            search_path,
            resolution,
            version,
        });
        *self.latest() = Some(situation.clone());
        Ok(situation)
    }

    /// As the last look found it.
    pub(super) fn remembered(&self) -> Option<Arc<Situation>> {
        self.latest().clone()
    }

    fn latest(&self) -> MutexGuard<'_, Option<Arc<Situation>>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A setting as the server shows it, such as `90s`. `None` for zero, which is no limit.
fn milliseconds(setting: &str) -> Option<u64> {
    let (number, unit) = setting.split_at(setting.find(|it: char| !it.is_ascii_digit())?);
    let units = [("ms", 1), ("s", 1_000), ("min", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
    Some(number.parse::<u64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1)
}
