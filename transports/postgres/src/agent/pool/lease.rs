//! A connection while a call has it.

use std::ops::Deref;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use ide99_core::{ErrorCode, Failure};
use tokio::time::{Instant, timeout};

use super::{Loan, MAX_WAIT, Pool};
use crate::connect::Session;

/// A firewall may have dropped an idle connection without a word. One that does not answer this soon is replaced.
const IDLE_PATIENCE: Duration = Duration::from_secs(3);
const MOMENT: Duration = Duration::from_millis(20);

/// One connection, for one piece of work.
///
/// Unless it is released or closed, dropping it cancels what it runs and closes it. A connection that was sent a
/// cancel never serves again, so the cancel cannot hit another call.
pub(in crate::agent) struct Lease {
    /// `None` only while the lease is being given up.
    pub(super) session: Option<Session>,
    /// `None` if it was opened for this lease.
    pub(super) idle_since: Option<Instant>,
    pub(super) generation: u64,
    pub(super) pool: Arc<Pool>,
    pub(super) loan: Option<Loan>,
    /// How long a drop lets its reads go on, to keep the connection if they end.
    pub(in crate::agent) grace: Option<Duration>,
}

impl Lease {
    /// Returns the connection, which must be idle or about to roll back, to the pool.
    pub(in crate::agent) fn release(mut self) {
        self.session.take().into_iter().for_each(|session| self.pool.take_back(session, self.generation));
    }

    /// Whether the connection was opened for this lease.
    pub(in crate::agent) fn is_fresh(&self) -> bool {
        self.idle_since.is_none()
    }

    /// False for one that has answered a moment ago, and so is as likely to be alive as in the middle of a query.
    pub(in crate::agent) fn has_rested(&self) -> bool {
        self.idle_since.is_some_and(|since| since.elapsed() > MOMENT)
    }

    /// Closes the connection, which runs nothing.
    pub(in crate::agent) fn close(mut self) {
        self.session = None;
    }

    /// Makes sure of a connection that has served nobody. False if this one was such already.
    pub(in crate::agent) async fn renew(&mut self) -> Result<bool, Failure> {
        if !self.is_fresh() {
            self.hang_up();
            let pool = &self.pool;
            self.session = Some(pool.when_there_is_room(Instant::now() + MAX_WAIT, 1, || pool.connect()).await?);
        }
        Ok(self.idle_since.take().is_some())
    }

    /// Takes a new connection in place of this one, however new that is.
    pub(in crate::agent) async fn replace(&mut self) -> Result<(), Failure> {
        self.idle_since = Some(Instant::now());
        self.renew().await.map(drop)
    }

    /// Gives up on a connection that has been idle, unless `sign` of life comes soon. `sign` must change nothing.
    pub(in crate::agent) async fn expect_soon<T>(
        &self,
        sign: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        if self.is_fresh() {
            return sign.await;
        }
        timeout(IDLE_PATIENCE, sign).await.unwrap_or_else(|_| Err(self.pool.give_up_on_idle()))
    }

    /// The same for work that has no quick first step: sends a ping ahead of it, and ends only if that goes unanswered.
    pub(in crate::agent) fn silence(&self) -> impl Future<Output = Failure> + use<> {
        let ping = (!self.is_fresh()).then(|| self.client().simple_query_raw("").now_or_never());
        let (ping, pool) = (ping.flatten().and_then(Result::ok), self.pool.clone());
        async move {
            if let Some(ping) = ping
                && timeout(IDLE_PATIENCE, pin!(ping).next()).await.is_err()
            {
                return pool.give_up_on_idle();
            }
            std::future::pending().await
        }
    }

    /// Reconnects if the result shows that the connection died while it was idle, as after a server restart.
    pub(in crate::agent) async fn replace_if_dead<T: Sync>(
        &mut self,
        result: &Result<T, Failure>,
    ) -> Result<bool, Failure> {
        match result {
            Err(failure) if failure.code == ErrorCode::NoConnection => self.renew().await,
            _ => Ok(false),
        }
    }
}

impl Deref for Lease {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.session.as_ref().expect("a lease has its session until it is consumed")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some((session, runtime)) = self.session.take().zip(tokio::runtime::Handle::try_current().ok()) else {
            return;
        };
        let (loan, pool, generation, grace) = (self.loan.take(), self.pool.clone(), self.generation, self.grace);
        // The session stays open until then, because a pooler forgets a closed client's cancel key.
        runtime.spawn(async move {
            if let Some(grace) = grace
                && let Ok(Ok(())) = timeout(grace, session.client().batch_execute(Session::END_OF_READ)).await
            {
                return pool.take_back(session, generation);
            }
            session.canceller().cancel().await;
            drop((session, loan));
        });
    }
}
