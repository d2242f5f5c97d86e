//! Stops a call on the server if the definitions that it was judged by have changed.
//!
//! The call's transaction first takes the locks, which is where it may wait, and then checks. A failed check aborts
//! the transaction, so the call may follow in the same message.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::guard::Basis;
use ide99_core::sql::quote_literal;
use ide99_core::{ErrorCode, Failure};

use super::catalog::Batch;
use super::guard::Guard;
use super::situation::{RESOLUTION, SNAPSHOT};
use super::statement::begin;
use crate::connect::{Session, unprepared};

/// SQL has no way to raise an error, but a setting can be given this as a value.
pub(super) const STALE: &str = "ide99 stopped the call, as a definition may have changed";

pub(super) fn is_stale(failure: &Failure) -> bool {
    failure.sqlstate.as_deref() == Some("22023") && failure.message.contains(STALE)
}

pub(super) fn changed() -> Failure {
    let message =
        "A definition that the call depends on changed before it could run. Call again to have it judged anew.";
    Failure::new(ErrorCode::ImpactChanged, message)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Locks {
    /// A partition that the planner prunes is never locked, and should not be waited for.
    WithoutChildren,
    All,
    None,
}

pub(super) struct Check {
    pub basis: Arc<Basis>,
    /// Every lookup is asked again. Otherwise it is enough, and it is required, that nothing at all has committed.
    pub is_thorough: bool,
    pub locks: Locks,
}

/// What to send before the call.
pub(super) struct Prelude {
    pub sql: String,
    /// How many of its statements describe rows.
    pub results: usize,
}

impl Check {
    pub(super) fn new(guard: &Guard, basis: Arc<Basis>) -> Self {
        let is_thorough = !(basis.situation.is_quiet && guard.watch.is_latest(&basis.situation));
        let locks = if basis.hides_lock_waits { Locks::All } else { Locks::WithoutChildren };
        Self { basis, is_thorough, locks }
    }

    pub(super) fn for_approved(basis: Arc<Basis>) -> Self {
        Self { basis, is_thorough: true, locks: Locks::WithoutChildren }
    }

    /// Passes on a failed check of an approved call, unless the check is to be sent again.
    pub(super) fn retry_after(&mut self, failure: Failure) -> Result<(), Failure> {
        match failure.code {
            _ if is_stale(&failure) => Err(changed()),
            // The role may be unable to name a table that only its functions reach.
            ErrorCode::SqlError if self.locks != Locks::None => {
                self.locks = Locks::None;
                Ok(())
            }
            _ => Err(failure),
        }
    }

    /// `begin` must start a transaction that takes a new snapshot for each statement. `lock_timeout` is the one to
    /// have from the check on.
    pub(super) async fn prelude(
        &self,
        session: &Session,
        begin: &str,
        lock_timeout: &str,
    ) -> Result<Prelude, tokio_postgres::Error> {
        let check = self.locked_check(lock_timeout);
        if !self.is_thorough {
            return Ok(Prelude { sql: format!("{begin}; {check}"), results: 1 });
        }
        let batches = Batch::checks(&self.basis.answers);
        let parameters = Batch::borrow_parameters(&batches);
        let sql = session.embed(begin, &check, &Batch::queries(&batches, &parameters)).await?;
        Ok(Prelude { sql, results: 2 + batches.len() })
    }

    /// The whole check for an open transaction on a connection that serves one call, and so has nothing prepared.
    pub(super) fn once(&self) -> String {
        format!("{}; {}", self.locked_check("pg_catalog.current_setting('lock_timeout')"), self.lookups())
    }

    /// The same in a transaction of its own, for a call that will have none, or one that keeps its first snapshot.
    pub(super) fn apart(&self, lock_timeout: Option<Duration>) -> String {
        let begin = begin(true, None, lock_timeout);
        format!("{begin}; SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {}; ROLLBACK", self.once())
    }

    /// Fails unless every lookup still has its answer.
    pub(super) fn lookups(&self) -> String {
        let batches = Batch::checks(&self.basis.answers);
        unprepared(&Batch::queries(&batches, &Batch::borrow_parameters(&batches)))
    }

    fn locked_check(&self, lock_timeout: &str) -> String {
        let situation = &self.basis.situation;
        let mut holds = format!("{RESOLUTION} OPERATOR(pg_catalog.=) {}", quote_literal(&situation.resolution));
        if !self.is_thorough {
            let version = quote_literal(situation.version.as_deref().unwrap_or_default());
            holds += &format!(" AND pg_catalog.starts_with({version}, {SNAPSHOT})");
        }
        // The server locks while it parses, and takes the snapshot to run with afterwards.
        format!(
            "SELECT pg_catalog.set_config('lock_timeout', CASE WHEN {holds} THEN {lock_timeout} ELSE '{STALE}' END, true){}",
            self.lock_clause()
        )
    }

    /// A common table that nothing reads is parsed and never planned. So it runs no code and needs no privilege on
    /// the tables, as LOCK would.
    pub(super) fn lock_clause(&self) -> String {
        let wanted = self.basis.locks.iter().filter(|lock| match self.locks {
            Locks::WithoutChildren => !lock.is_child,
            Locks::All => true,
            Locks::None => false,
        });
        let relations: Vec<_> = wanted.map(|lock| format!("ONLY {}", lock.relation)).collect();
        if relations.is_empty() {
            return String::new();
        }
        format!(" FROM (WITH locked AS (SELECT FROM {}) SELECT) locks", relations.join(", "))
    }
}
