//! The agents' connections.

mod lease;

use std::collections::HashMap;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use ide99_core::guard::Basis;
use ide99_core::{ClientId, ErrorCode, Failure};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::Instant;

pub(super) use self::lease::Lease;
use super::fresh;
use crate::Connector;
use crate::connect::Session;

const MAX_CONNECTIONS: usize = 8;
/// Reads leave connections over for the guard, for previews and for what the person has approved.
const MAX_READS: usize = 5;
/// One client's slow reads leave connections over for the others.
const MAX_READS_A_CLIENT: usize = 3;
/// Less than a call may take to be judged, so that the agent hears what it has waited for.
const MAX_WAIT: Duration = Duration::from_secs(20);
const TOO_MANY_CONNECTIONS: &str = "53300";

pub(super) struct Pool {
    connector: Connector,
    idle: Mutex<Idle>,
    /// A lease from before the last [`Pool::retire`] does not come back.
    generation: AtomicU64,
    connections: Arc<Semaphore>,
    reads: Arc<Semaphore>,
    reads_by_client: Mutex<HashMap<ClientId, Weak<Semaphore>>>,
    /// One health check at a time, beside the reads that it may have to explain.
    health: Arc<Semaphore>,
    /// The leases that have a connection.
    lent: AtomicUsize,
    /// Tells those whom the server has no room for that a lease has ended.
    returned: Notify,
    makes_room: Once,
}

/// Each with the time since which it has been idle.
#[derive(Default)]
struct Idle {
    used: Vec<(Session, Instant)>,
    /// Opened for a write while the person was asked about it.
    unused: Option<(Session, Instant)>,
}

impl Idle {
    fn clear(&mut self) {
        *self = Self::default();
    }

    fn take(&mut self) -> Option<(Session, Instant)> {
        self.used.pop().or_else(|| self.unused.take())
    }
}

impl Pool {
    pub(super) fn new(connector: Connector) -> Self {
        let (connections, reads) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), Arc::new(Semaphore::new(MAX_READS)));
        let (idle, generation, reads_by_client, lent, returned) = Default::default();
        let health = Arc::new(Semaphore::new(1));
        Self {
            connector,
            idle,
            generation,
            connections,
            reads,
            reads_by_client,
            health,
            lent,
            returned,
            makes_room: Once::new(),
        }
    }

    /// Closes the idle connections, and the others as they come free.
    pub(super) fn retire(&self) {
        self.generation.fetch_add(1, Ordering::Relaxed);
        self.idle().clear();
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.connections.available_permits() == 0
    }

    /// Does not wait its turn under a connection limit, as the caller may hold the very connection that it would wait for.
    pub(super) async fn lease_spare(self: &Arc<Self>) -> Result<Lease, Failure> {
        let slots = self.slots(Vec::new(), Instant::now() + MAX_WAIT).await?;
        self.open().await.map(|opened| self.lend(opened, slots))
    }

    pub(super) async fn lease(self: &Arc<Self>) -> Result<Lease, Failure> {
        self.lease_within(Vec::new(), None).await
    }

    /// A connection that has served nobody. The idle ones stay, unless the server has no room for this one.
    pub(super) async fn lease_new(self: &Arc<Self>) -> Result<Lease, Failure> {
        let deadline = Instant::now() + MAX_WAIT;
        let (slots, generation) = (self.slots(Vec::new(), deadline).await?, self.generation.load(Ordering::Relaxed));
        self.watch_crowding();
        let session = self.when_there_is_room(deadline, 0, || self.connect()).await?;
        Ok(self.lend(Opened { session, idle_since: None, generation }, slots))
    }

    /// The same, but it may have been opened by [`Self::open_ahead`], and so may have died or become outdated.
    pub(super) async fn lease_unused(self: &Arc<Self>) -> Result<Lease, Failure> {
        let Some((session, since)) = self.idle().unused.take() else { return self.lease_new().await };
        let generation = self.generation.load(Ordering::Relaxed);
        let slots = self.slots(Vec::new(), Instant::now() + MAX_WAIT).await?;
        Ok(self.lend(Opened { session, idle_since: Some(since), generation }, slots))
    }

    /// Opens a write's connection if there is room, and prepares it to check these facts.
    pub(super) async fn open_ahead(self: Arc<Self>, basis: Arc<Basis>) -> Option<()> {
        let (generation, _slot) = (self.generation.load(Ordering::Relaxed), self.connections.try_acquire().ok()?);
        let has_room = || {
            let idle = self.idle();
            idle.unused.is_none() && idle.used.len() + self.lent.load(Ordering::Relaxed) < MAX_CONNECTIONS
        };
        (has_room() && !*self.connector.crowded().borrow()).then_some(())?;
        let session = self.connect().await.ok()?;
        tokio::time::timeout(MAX_WAIT, fresh::rehearse(&session, &basis)).await.ok()?.ok()?;
        let is_wanted = has_room() && generation == self.generation.load(Ordering::Relaxed);
        is_wanted.then(|| self.idle().unused = Some((session, Instant::now())))
    }

    pub(super) async fn lease_for_health(self: &Arc<Self>, patience: Option<Duration>) -> Result<Lease, Failure> {
        self.lease_within(vec![self.health.clone()], patience).await
    }

    pub(super) async fn lease_for_read(
        self: &Arc<Self>,
        client: ClientId,
        patience: Option<Duration>,
    ) -> Result<Lease, Failure> {
        let share = {
            let mut shares = self.reads_by_client.lock().unwrap_or_else(PoisonError::into_inner);
            shares.retain(|_, share| share.strong_count() > 0);
            let share = shares.get(&client).and_then(Weak::upgrade);
            let share = share.unwrap_or_else(|| Arc::new(Semaphore::new(MAX_READS_A_CLIENT)));
            shares.insert(client, Arc::downgrade(&share));
            share
        };
        self.lease_within(vec![share, self.reads.clone()], patience).await
    }

    async fn lease_within(
        self: &Arc<Self>,
        limits: Vec<Arc<Semaphore>>,
        patience: Option<Duration>,
    ) -> Result<Lease, Failure> {
        let deadline = Instant::now() + patience.map_or(MAX_WAIT, |patience| patience.min(MAX_WAIT));
        let slots = self.slots(limits, deadline).await?;
        let opened = self.when_there_is_room(deadline, 0, || self.open()).await?;
        Ok(self.lend(opened, slots))
    }

    async fn slots(
        &self,
        limits: Vec<Arc<Semaphore>>,
        deadline: Instant,
    ) -> Result<Vec<OwnedSemaphorePermit>, Failure> {
        let mut slots = Vec::new();
        for limit in limits.into_iter().chain([self.connections.clone()]) {
            let slot = match limit.clone().try_acquire_owned() {
                Ok(free) => Some(free),
                Err(_) => tokio::time::timeout_at(deadline, limit.acquire_owned()).await.ok().and_then(Result::ok),
            };
            slots.push(slot.ok_or_else(|| busy("Other calls are using all of the agents' database connections"))?);
        }
        Ok(slots)
    }

    async fn open(&self) -> Result<Opened, Failure> {
        let idle = std::iter::from_fn(|| self.idle().take()).find(|(session, _)| !session.is_closed());
        let generation = self.generation.load(Ordering::Relaxed);
        Ok(match idle {
            Some((session, since)) => Opened { session, idle_since: Some(since), generation },
            None => Opened { session: Box::pin(self.connect()).await?, idle_since: None, generation },
        })
    }

    async fn connect(&self) -> Result<Session, Failure> {
        let session = self.connector.connect().await?;
        session.serve_agents();
        Ok(session)
    }

    fn lend(self: &Arc<Self>, opened: Opened, slots: Vec<OwnedSemaphorePermit>) -> Lease {
        let Opened { session, idle_since, generation } = opened;
        self.watch_crowding();
        self.lent.fetch_add(1, Ordering::Relaxed);
        let loan = Loan { pool: self.clone(), _slots: slots };
        Lease { session: Some(session), idle_since, generation, pool: self.clone(), loan: Some(loan), grace: None }
    }

    fn take_back(&self, session: Session, generation: u64) {
        let is_current = generation == self.generation.load(Ordering::Relaxed);
        self.idle().used.extend(is_current.then(|| (session, Instant::now())));
    }

    fn watch_crowding(self: &Arc<Self>) {
        self.makes_room.call_once(|| drop(tokio::spawn(make_room(Arc::downgrade(self), self.connector.crowded()))));
    }

    /// Under a connection limit, calls take turns. `own` is how many of the leases are the caller's.
    async fn when_there_is_room<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        deadline: Instant,
        own: usize,
        attempt: impl Fn() -> F,
    ) -> Result<T, Failure> {
        loop {
            let (mut crowded, mut returned) = (self.connector.crowded(), pin!(self.returned.notified()));
            let turn = async {
                let _ = crowded.changed().await;
                returned.as_mut().await;
            };
            let refusal = tokio::select! {
                biased;
                opened = attempt() => match opened {
                    Err(failure) if failure.sqlstate.as_deref() == Some(TOO_MANY_CONNECTIONS) => failure,
                    opened => return opened,
                },
                () = turn, if Instant::now() < deadline => continue,
            };
            if self.lent.load(Ordering::Relaxed) <= own && returned.as_mut().now_or_never().is_none() {
                return Err(refusal);
            }
            if Instant::now() >= deadline || tokio::time::timeout_at(deadline, returned).await.is_err() {
                let message = "Other calls are using all the connections that the server allows this role";
                return Err(Failure { sqlstate: refusal.sqlstate, ..busy(message) });
            }
        }
    }

    /// What has silenced one connection has most likely silenced the others.
    fn give_up_on_idle(&self) -> Failure {
        self.idle().clear();
        Failure::new(ErrorCode::NoConnection, "The connection to the database has gone silent.")
    }

    fn idle(&self) -> MutexGuard<'_, Idle> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Closes the idle connections whenever a connection limit turns away one of ours, the editor's included.
async fn make_room(pool: Weak<Pool>, mut crowded: watch::Receiver<bool>) {
    while let Some(pool) = crowded.changed().await.ok().and_then(|()| pool.upgrade()) {
        pool.idle().clear();
    }
}

fn busy(why: &str) -> Failure {
    Failure::new(ErrorCode::Busy, why).nothing_ran().and("Try again shortly.")
}

struct Opened {
    session: Session,
    /// `None` for a new connection.
    idle_since: Option<Instant>,
    generation: u64,
}

/// A lease's place in the pool, which it keeps until its connection is idle or closed.
struct Loan {
    pool: Arc<Pool>,
    _slots: Vec<OwnedSemaphorePermit>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.pool.lent.fetch_sub(1, Ordering::Relaxed);
        self.pool.returned.notify_waiters();
    }
}
