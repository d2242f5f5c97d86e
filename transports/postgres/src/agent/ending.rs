//! The end of a read's transaction: a rollback, and giving up the one thing that a rollback leaves with the session.

use std::sync::{Arc, LazyLock};

use futures_util::FutureExt;
use tokio_postgres::Client;

use crate::connect::{Frequent, Session};

/// It has no columns and no rows, so it adds nothing to the read's result.
pub(super) static UNLOCK: LazyLock<Frequent> =
    LazyLock::new(|| Frequent::new("SELECT WHERE pg_catalog.pg_advisory_unlock_all() IS NULL".to_owned()));

/// Follows a read in its message, which saves both sides a message. The server skips it after an error.
pub(super) fn push_inline(message: &mut String, may_call_functions: bool) {
    message.push_str("\n;");
    if may_call_functions {
        UNLOCK.push_execution(message, &[]);
    }
    message.push_str("ROLLBACK");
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
