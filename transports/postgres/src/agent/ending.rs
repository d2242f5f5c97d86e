//! The end of a read's transaction: a rollback, and giving up the one thing that a rollback leaves with the session.

use std::sync::{Arc, LazyLock};

use futures_util::FutureExt;
use tokio_postgres::Client;

use crate::connect::{Frequent, Session};

/// It has no columns and no rows, so it adds nothing to the read's result.
pub(super) static UNLOCK: LazyLock<Frequent> =
    LazyLock::new(|| Frequent::new("SELECT WHERE pg_catalog.pg_advisory_unlock_all() IS NULL".to_owned()));

/// An end in the read's own message. The reply waits for it, but both sides are saved a message. The server skips it after
/// an error.
#[derive(Clone, Copy)]
pub(super) enum Inline {
    /// For a read that can call no function.
    Rollback,
    /// For a backend that has [`UNLOCK`].
    UnlockAndRollback,
}

impl Inline {
    pub(super) fn push(self, message: &mut String) {
        message.push_str("\n;");
        if let Self::UnlockAndRollback = self {
            UNLOCK.push_execution(message, &[]);
        }
        message.push_str("ROLLBACK");
    }
}

/// Dropping it ends the transaction in a message of its own, without waiting for the answer.
pub(super) struct Ending(Option<Arc<Client>>);

impl Ending {
    pub(super) fn of(session: &Session) -> Self {
        Self(Some(session.client().clone()))
    }

    /// For when the transaction has ended, or is someone else's to end.
    pub(super) fn waive(mut self) {
        self.0 = None;
    }
}

impl Drop for Ending {
    fn drop(&mut self) {
        if let Some(client) = &self.0 {
            let _ = client.batch_execute(Session::END_OF_READ).now_or_never();
        }
    }
}
