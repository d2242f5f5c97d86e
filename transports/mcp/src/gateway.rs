//! The way from transports to the core.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ide99_core::tool::Request;
use ide99_core::{AgentEvent, CallId, ClientId, Failure};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

/// An agent's event, and for `Opened` and `Called` the way back.
pub struct Envelope {
    pub event: AgentEvent,
    pub updates: Option<UnboundedSender<Update>>,
}

pub enum Update {
    Progress(String),
    /// See [`Update::announce_run`]. Dropping the sender acknowledges it.
    Running(oneshot::Sender<()>),
    /// A call's result. For `Opened`, whether the client is admitted; dropping that sender later disconnects it.
    Done(Result<String, Failure>),
}

impl Update {
    /// Await this before a call changes anything. If the window dies, a bridge tells its client that nothing ran
    /// unless it has heard this.
    pub fn announce_run(updates: &UnboundedSender<Self>) -> impl Future<Output = ()> + Send + use<> {
        let (heard, announced) = oneshot::channel();
        let _ = updates.send(Self::Running(heard));
        async { drop(announced.await) }
    }
}

/// What every transport holds. Ids come from here, so a client that reuses its own cannot confuse two calls.
#[derive(Clone)]
pub struct Gateway {
    events: UnboundedSender<Envelope>,
    clients: Arc<AtomicU64>,
    calls: Arc<AtomicU64>,
}

impl Gateway {
    /// The channel has no bound of its own: a connection stops reading while its replies pile up.
    pub fn new() -> (Self, UnboundedReceiver<Envelope>) {
        let (events, receiver) = unbounded_channel();
        (Self { events, clients: Arc::default(), calls: Arc::default() }, receiver)
    }

    pub(crate) fn open(&self) -> (ClientId, UnboundedReceiver<Update>) {
        let client = ClientId(self.clients.fetch_add(1, Ordering::Relaxed) + 1);
        (client, self.ask(AgentEvent::Opened { client }))
    }

    pub(crate) fn call(&self, client: ClientId, request: Request) -> (CallId, UnboundedReceiver<Update>) {
        let call = self.next_call();
        (call, self.ask(AgentEvent::Called { client, call, request: Arc::new(request) }))
    }

    /// An id that no other call has, or will have.
    pub fn next_call(&self) -> CallId {
        CallId(self.calls.fetch_add(1, Ordering::Relaxed) + 1)
    }

    pub(crate) fn tell(&self, event: AgentEvent) {
        let _ = self.events.send(Envelope { event, updates: None });
    }

    fn ask(&self, event: AgentEvent) -> UnboundedReceiver<Update> {
        let (updates, receiver) = unbounded_channel();
        let _ = self.events.send(Envelope { event, updates: Some(updates) });
        receiver
    }
}
