//! The open connections, and which of them agents may know of.

use std::collections::HashMap;
use std::time::Duration;

use ide99_core::{ConnectionId, ErrorCode, Failure};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;

use crate::link::{Link, Surroundings};
use crate::{Answer, LinkJob, LinkState, LinkUpdate, Opening, RunEvent, SessionJob, Transaction, Transferring};

/// A connection that wants the password which the keyring has given.
const NOT_OPEN: &str = "The connection is not open. Nothing ran.";

type Retry = (ConnectionId, Opening);

pub(crate) struct Links {
    around: Surroundings,
    open: HashMap<ConnectionId, Link>,
    active: Option<ConnectionId>,
    /// They outlive their link for as long as it takes to cancel what they run.
    sessions: JoinSet<()>,
    retries: (UnboundedSender<Retry>, UnboundedReceiver<Retry>),
}

impl Links {
    pub(crate) fn new(around: Surroundings) -> Self {
        Self { around, open: HashMap::new(), active: None, sessions: JoinSet::new(), retries: unbounded_channel() }
    }

    pub(crate) fn open(&mut self, id: ConnectionId, mut opening: Opening) {
        // Another database of a server takes the password that the server was opened with.
        let same_server = |link: &&Link| link.opening.saved.connection == opening.saved.connection;
        let known = self.open.values().filter(same_server).find_map(Link::proven_password);
        opening.password = opening.password.or(known);
        let old = self.open.remove(&id);
        old.iter().for_each(|old| old.outbox.mute());
        self.replace(id, opening, old);
    }

    /// Waits for a password from the keyring, and tries it.
    pub(crate) async fn take_stored_password(&mut self) {
        if let Some((id, opening)) = self.retries.1.recv().await
            && self.open.get(&id).is_some_and(|link| link.leads_to(&opening))
        {
            // The window knows nothing of this, so a statement that it has sent meanwhile must still be answered.
            let old = self.open.remove(&id);
            self.replace(id, opening, old);
        }
    }

    fn replace(&mut self, id: ConnectionId, opening: Opening, old: Option<Link>) {
        let retries = self.retries.0.clone();
        match Link::open(id, opening, old, &self.around, move |opening| drop(retries.send((id, opening)))) {
            Ok(link) => drop(self.open.insert(id, link)),
            Err(problem) => {
                self.around.host.close(id);
                self.around.outbox.of(id).send(LinkUpdate::State(LinkState::Failed(problem)));
            }
        }
        self.activate(self.active);
    }

    pub(crate) fn close(&mut self, id: ConnectionId) {
        self.open.remove(&id).inspect(|link| link.outbox.mute());
        self.around.host.close(id);
        self.activate(self.active);
    }

    pub(crate) fn activate(&mut self, id: Option<ConnectionId>) {
        self.active = id;
        let is_offered = |id: &ConnectionId| self.open.get(id).is_some_and(|link| !link.opening.saved.closed_to_agents);
        self.around.host.activate(id.filter(is_offered));
    }

    pub(crate) fn pass(&mut self, id: ConnectionId, job: LinkJob) {
        while self.sessions.try_join_next().is_some() {}
        match (self.open.get_mut(&id), job) {
            (Some(link), job) => link.handle(job, &self.around, &mut self.sessions),
            (None, LinkJob::Transfer(_)) => {
                self.around.outbox.of(id).send(LinkUpdate::Transfer(Transferring::Ended(Err(NOT_OPEN.to_owned()))));
            }
            (None, LinkJob::Session(tab, job @ (SessionJob::Run(..) | SessionJob::Aside(_)))) => {
                let failure = Failure::new(ErrorCode::NoConnection, NOT_OPEN);
                let failed = match job {
                    SessionJob::Aside(_) => RunEvent::Aside(Answer::Failed(failure)),
                    _ => RunEvent::Failed(0..0, failure),
                };
                let ended = RunEvent::Ended { transaction: Transaction::Idle, elapsed: Duration::ZERO };
                for event in [failed, ended] {
                    self.around.outbox.of(id).send(LinkUpdate::Run(tab, event));
                }
            }
            (None, _) => {}
        }
    }

    /// Cancels what the tabs run.
    pub(crate) async fn shut_down(self) {
        drop(self.open);
        self.sessions.join_all().await;
    }
}
