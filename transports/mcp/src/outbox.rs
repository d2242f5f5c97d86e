//! The way out to one client.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::Value;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, Notify};

use crate::ledger::Ledger;
use crate::pact;

/// Reading pauses while more than this waits to be written.
const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// What a waiting reply is taken to cost besides its text.
const REPLY_OVERHEAD_BYTES: usize = 2048;

pub(crate) struct Outbox {
    output: Mutex<Box<dyn AsyncWrite + Send + Unpin>>,
    backlog: AtomicUsize,
    /// The client no longer reads, or is no longer served.
    pub broken: Notify,
    pub ledger: Ledger,
    pub is_bridge: AtomicBool,
}

impl Outbox {
    pub(crate) fn new(output: impl AsyncWrite + Send + Unpin + 'static) -> Arc<Self> {
        Arc::new(Self {
            output: Mutex::new(Box::new(output)),
            backlog: AtomicUsize::new(0),
            broken: Notify::new(),
            ledger: Ledger::default(),
            is_bridge: AtomicBool::new(false),
        })
    }

    pub(crate) fn send(self: &Arc<Self>, line: Vec<u8>) -> impl Future<Output = io::Result<()>> + Send + use<> {
        let (outbox, cost) = (self.clone(), line.len() + REPLY_OVERHEAD_BYTES);
        outbox.backlog.fetch_add(cost, Ordering::Relaxed);
        async move {
            let write = async {
                let mut output = outbox.output.lock().await;
                output.write_all(&line).await?;
                output.flush().await
            };
            let written = tokio::select! {
                biased;
                written = write => written,
                () = outbox.broken.notified() => Err(io::ErrorKind::BrokenPipe.into()),
            };
            outbox.backlog.fetch_sub(cost, Ordering::Relaxed);
            written.inspect_err(|_| outbox.broken.notify_waiters())
        }
    }

    /// Tells a bridge that the call is about to run.
    pub(crate) async fn announce(self: &Arc<Self>, id: &Value) {
        if self.is_bridge.load(Ordering::Relaxed) {
            self.notify(pact::running(id)).await;
        }
    }

    /// Goes on if the caller gives up, as half a line would spoil the next.
    pub(crate) async fn notify(self: &Arc<Self>, line: Vec<u8>) {
        let _ = tokio::spawn(self.send(line)).await;
    }

    pub(crate) async fn room(&self) {
        if self.backlog.load(Ordering::Relaxed) > MAX_BACKLOG_BYTES {
            // The lock is fair, so this waits for every write queued before it.
            drop(self.output.lock().await);
        }
    }
}
