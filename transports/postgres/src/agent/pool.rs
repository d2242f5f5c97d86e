//! The agents' connections.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use ide99_core::{ClientId, ErrorCode, Failure};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Connector;
use crate::connect::Session;

const MAX_CONNECTIONS: usize = 8;
/// Reads leave connections over for the guard, for previews and for what the person has approved.
const MAX_READS: usize = 5;
/// One client's slow reads leave connections over for the others.
const MAX_READS_A_CLIENT: usize = 3;
const MAX_WAIT: Duration = Duration::from_secs(30);

pub(super) struct Pool {
    connector: Connector,
    idle: Mutex<Vec<Session>>,
    /// A lease from before the last [`Pool::retire`] does not come back.
    generation: AtomicU64,
    connections: Arc<Semaphore>,
    reads: Arc<Semaphore>,
    reads_by_client: Mutex<HashMap<ClientId, Weak<Semaphore>>>,
}

impl Pool {
    pub(super) fn new(connector: Connector) -> Self {
        let (connections, reads) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), Arc::new(Semaphore::new(MAX_READS)));
        let (idle, generation, reads_by_client) = Default::default();
        Self { connector, idle, generation, connections, reads, reads_by_client }
    }

    /// Closes the idle connections, and the others as they come free.
    pub(super) fn retire(&self) {
        self.generation.fetch_add(1, Ordering::Relaxed);
        self.idle().clear();
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.connections.available_permits() == 0
    }

    pub(super) async fn lease(self: &Arc<Self>) -> Result<Lease, Failure> {
        self.lease_within(Vec::new()).await
    }

    pub(super) async fn lease_for_read(self: &Arc<Self>, client: ClientId) -> Result<Lease, Failure> {
        let share = {
            let mut shares = self.reads_by_client.lock().unwrap_or_else(PoisonError::into_inner);
            shares.retain(|_, share| share.strong_count() > 0);
            let share = shares.get(&client).and_then(Weak::upgrade);
            let share = share.unwrap_or_else(|| Arc::new(Semaphore::new(MAX_READS_A_CLIENT)));
            shares.insert(client, Arc::downgrade(&share));
            share
        };
        self.lease_within(vec![share, self.reads.clone()]).await
    }

    async fn lease_within(self: &Arc<Self>, limits: Vec<Arc<Semaphore>>) -> Result<Lease, Failure> {
        let mut slots = Vec::new();
        for limit in limits.into_iter().chain([self.connections.clone()]) {
            let slot = match limit.clone().try_acquire_owned() {
                Ok(free) => Some(free),
                Err(_) => tokio::time::timeout(MAX_WAIT, limit.acquire_owned()).await.ok().and_then(Result::ok),
            };
            let busy =
                || Failure::new(ErrorCode::Busy, "The agents' database connections are all in use. Try again shortly.");
            slots.push(slot.ok_or_else(busy)?);
        }
        let idle = std::iter::from_fn(|| self.idle().pop()).find(|session| !session.is_closed());
        let (is_fresh, generation) = (idle.is_none(), self.generation.load(Ordering::Relaxed));
        let session = match idle {
            Some(session) => session,
            None => self.connector.connect().await?,
        };
        Ok(Lease { session: Some(session), is_fresh, generation, pool: self.clone(), slots })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Session>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One connection, for one piece of work.
///
/// Unless it is released or closed, dropping it cancels what it runs and closes it. A connection that was sent a
/// cancel never serves again, so the cancel cannot hit another call.
pub(super) struct Lease {
    /// `None` only while the lease is being given up.
    session: Option<Session>,
    is_fresh: bool,
    generation: u64,
    pool: Arc<Pool>,
    slots: Vec<OwnedSemaphorePermit>,
}

impl Lease {
    /// Returns the connection, which must be idle or about to roll back, to the pool.
    pub(super) fn release(mut self) {
        let is_current = self.generation == self.pool.generation.load(Ordering::Relaxed);
        self.pool.idle().extend(self.session.take().filter(|_| is_current));
    }

    /// Whether the connection was opened for this lease.
    pub(super) fn is_fresh(&self) -> bool {
        self.is_fresh
    }

    /// Closes the connection, which runs nothing.
    pub(super) fn close(mut self) {
        self.session = None;
    }

    /// Makes sure of a connection that has served nobody. False if this one was such already.
    pub(super) async fn renew(&mut self) -> Result<bool, Failure> {
        if !self.is_fresh {
            self.session = Some(self.pool.connector.connect().await?);
        }
        Ok(!std::mem::replace(&mut self.is_fresh, true))
    }

    /// Takes a new connection in place of this one, however new that is.
    pub(super) async fn replace(&mut self) -> Result<(), Failure> {
        self.is_fresh = false;
        self.renew().await.map(drop)
    }

    /// Reconnects if the result shows that the connection died while it was idle, as after a server restart.
    pub(super) async fn replace_if_dead<T: Sync>(&mut self, result: &Result<T, Failure>) -> Result<bool, Failure> {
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
        let slots = std::mem::take(&mut self.slots);
        // The session stays open until then, because a pooler forgets a closed client's cancel key.
        runtime.spawn(async move {
            session.canceller().cancel().await;
            drop((session, slots));
        });
    }
}
