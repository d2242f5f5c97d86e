//! Where updates go.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ide99_core::ConnectionId;

use crate::{LinkUpdate, Update};

#[derive(Clone)]
pub(crate) struct Outbox(Arc<dyn Fn(Update) + Send + Sync>);

impl Outbox {
    pub(crate) fn new(deliver: impl Fn(Update) + Send + Sync + 'static) -> Self {
        Self(Arc::new(deliver))
    }

    pub(crate) fn send(&self, update: Update) {
        (self.0)(update);
    }

    pub(crate) fn of(&self, connection: ConnectionId) -> LinkOutbox {
        LinkOutbox { outbox: self.clone(), connection, muted: Arc::default() }
    }
}

/// Marks each update with its connection. Muting it mutes its copies.
#[derive(Clone)]
pub(crate) struct LinkOutbox {
    outbox: Outbox,
    connection: ConnectionId,
    muted: Arc<AtomicBool>,
}

impl LinkOutbox {
    pub(crate) fn send(&self, update: LinkUpdate) {
        if !self.muted.load(Ordering::Relaxed) {
            self.outbox.send(Update::On(self.connection, update));
        }
    }

    pub(crate) fn mute(&self) {
        self.muted.store(true, Ordering::Relaxed);
    }
}
