use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Update;

/// Where updates go.
#[derive(Clone)]
pub(crate) struct Outbox {
    deliver: Arc<dyn Fn(Update) + Send + Sync>,
    muted: Arc<AtomicBool>,
}

impl Outbox {
    pub(crate) fn new(deliver: impl Fn(Update) + Send + Sync + 'static) -> Self {
        Self { deliver: Arc::new(deliver), muted: Arc::default() }
    }

    pub(crate) fn send(&self, update: Update) {
        if !self.muted.load(Ordering::Relaxed) {
            (self.deliver)(update);
        }
    }

    /// An outbox that can be muted, with its copies, apart from this one.
    pub(crate) fn branch(&self) -> Self {
        Self { deliver: self.deliver.clone(), muted: Arc::default() }
    }

    pub(crate) fn mute(&self) {
        self.muted.store(true, Ordering::Relaxed);
    }
}
