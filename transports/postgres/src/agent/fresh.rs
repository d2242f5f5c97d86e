//! Stops an approved call on the server if the definitions that it was judged by have changed.
//!
//! The call's transaction first takes the locks, which is where it may wait, and then checks. A failed check aborts
//! the transaction, so the call may follow in the same message.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::guard::{Basis, Lock};
use ide99_core::sql::quote_literal;
use ide99_core::{ErrorCode, Failure};

use super::catalog::Batch;
use super::situation::RESOLUTION;
use super::statement::begin;
use crate::connect::Session;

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

impl Locks {
    fn among(self, basis: &Basis) -> impl Iterator<Item = &Lock> {
        basis.locks.iter().filter(move |lock| match self {
            Self::WithoutChildren => !lock.is_child,
            Self::All => true,
            Self::None => false,
        })
    }

    fn list(self, basis: &Basis) -> Option<String> {
        let relations: Vec<_> = self.among(basis).map(|lock| ["ONLY ", &lock.relation].concat()).collect();
        (!relations.is_empty()).then(|| relations.join(", "))
    }
}

pub(super) struct Check {
    pub basis: Arc<Basis>,
    pub locks: Locks,
}

impl Check {
    pub(super) fn for_approved(basis: Arc<Basis>) -> Self {
        Self { basis, locks: Locks::WithoutChildren }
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

    /// The whole check for an open transaction.
    pub(super) fn once(&self, session: &Session) -> String {
        format!("{}; {}", self.locked_check(), self.lookups(session))
    }

    /// The same in a transaction of its own, for a call that will have none, or one that keeps its first snapshot.
    pub(super) fn apart(&self, session: &Session, lock_timeout: Option<Duration>) -> String {
        let begin = begin(true, None, lock_timeout);
        format!("{begin}; SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {}; ROLLBACK", self.once(session))
    }

    /// Fails unless every lookup still has its answer.
    pub(super) fn lookups(&self, session: &Session) -> String {
        let batches = Batch::checks(&self.basis.answers);
        session.inline(&Batch::queries(&batches, &Batch::borrow_parameters(&batches)))
    }

    fn locked_check(&self) -> String {
        let locks = lock_clause(&self.basis, self.locks).map(|locks| locks + ";").unwrap_or_default();
        let known = quote_literal(&self.basis.situation.resolution);
        format!(
            "{locks} SELECT pg_catalog.set_config('lock_timeout', '{STALE}', true) WHERE {RESOLUTION} OPERATOR(pg_catalog.<>) {known}"
        )
    }
}

/// Has a connection plan the check of these facts ahead of its call.
pub(super) async fn rehearse(session: &Session, basis: &Basis) -> Result<(), Failure> {
    let batches = Batch::checks(&basis.answers);
    session.catalog(&Batch::queries(&batches, &Batch::borrow_parameters(&batches))).await.map(drop)
}

/// A common table that nothing reads is parsed and never planned. So it runs no code and needs no privilege on the
/// tables, as LOCK would.
pub(super) fn lock_clause(basis: &Basis, locks: Locks) -> Option<String> {
    locks.list(basis).map(|relations| format!("WITH ide99_locked AS (SELECT FROM {relations}) SELECT"))
}

/// The same in a third of the time, but only for tables, and only if the role may read all their columns.
pub(super) fn lock_statement(basis: &Basis, locks: Locks) -> Option<String> {
    let tables = locks.list(basis).filter(|_| locks.among(basis).all(|lock| lock.is_table))?;
    Some(format!("LOCK /* ide99 */ {tables} IN ACCESS SHARE MODE"))
}
