//! `--mcp-stdio`: passes lines between a client and the window, and stands in while the window is closed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ide99_core::tool::ToolSpec;
use ide99_core::{ErrorCode, Failure, Tier};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::task::JoinHandle;

use crate::lines::{Head, Line, Lines, failure_line};
use crate::outbox::Outbox;
use crate::{AtEnd, Gateway, endpoint, pact, serve};

/// The id under which the client's handshake is repeated to a server that has not seen it.
const REPLAY_ID: &str = "ide99-bridge-handshake";

/// Runs until the client's input ends. `stand_in` answers whenever nothing listens at `address`.
///
/// `call_timeout` is how long the client is set to wait for a reply.
pub async fn bridge(
    address: &Path,
    call_timeout: Option<Duration>,
    stand_in: Gateway,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Send + Unpin + 'static,
) {
    let (outbox, mut lines) = (Outbox::new(output), Lines::new(input));
    let mut bridge = Bridge { address, call_timeout, stand_in, outbox, window: None, local: None, handshake: None };
    while let Some(line) = lines.next().await {
        let (messages, reply) = match line {
            Line::Message(line) => bridge.outbox.ledger.unpack(line),
            Line::TooLong { note, reply } => (vec![note], Some(reply)),
        };
        write(&bridge.outbox, reply).await;
        for message in messages {
            match Head::parse(&message) {
                Ok(head) => bridge.pass(&head, &message).await,
                Err(reply) => write(&bridge.outbox, Some(reply)).await,
            }
        }
    }
    for mut link in [bridge.window, bridge.local].into_iter().flatten() {
        let _ = link.writer.shutdown().await;
        link.state().open.clear();
        let _ = tokio::time::timeout(Duration::from_secs(1), link.relay).await;
    }
}

struct Bridge<'a> {
    address: &'a Path,
    call_timeout: Option<Duration>,
    stand_in: Gateway,
    outbox: Arc<Outbox>,
    window: Option<Link>,
    local: Option<Link>,
    handshake: Option<Value>,
}

impl Bridge<'_> {
    async fn pass(&mut self, head: &Head<'_>, line: &[u8]) {
        write(&self.outbox, self.outbox.ledger.read(head)).await;
        let is_handshake = head.method.as_deref() == Some("initialize");
        if !deliver(&mut self.window, head, line).await
            && (head.is_request() || pact::is_unread(head))
            && let Ok((reader, writer)) = endpoint::connect(self.address).await
        {
            self.window = Some(Link::open(reader, writer, &self.outbox, &self.opening(is_handshake)).await);
            deliver(&mut self.window, head, line).await;
        }
        if self.window.is_none() {
            if self.local.is_none() {
                let (near, far) = tokio::io::duplex(64 << 10);
                let ((reader, writer), (far_reader, far_writer)) = (tokio::io::split(near), tokio::io::split(far));
                tokio::spawn(serve(self.stand_in.clone(), far_reader, far_writer, AtEnd::Answer));
                self.local = Some(Link::open(reader, writer, &self.outbox, &self.opening(is_handshake)).await);
            }
            deliver(&mut self.local, head, line).await;
        }
        if is_handshake {
            self.handshake =
                Some(json!({"jsonrpc": "2.0", "id": REPLAY_ID, "method": "initialize", "params": head.params}));
        }
    }

    /// What a server must hear before the client's next line.
    fn opening(&self, is_handshake_next: bool) -> String {
        let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        let earlier = self.handshake.as_ref().filter(|_| !is_handshake_next);
        let replay = earlier.map(|handshake| format!("{handshake}\n{initialized}\n")).unwrap_or_default();
        format!("{}\n{replay}", pact::greeting(self.call_timeout))
    }
}

/// Forwards the line. A link that turns out to be closed is given up, and the line is left for another.
async fn deliver(link: &mut Option<Link>, head: &Head<'_>, line: &[u8]) -> bool {
    if let Some(open) = link
        && !open.forward(head, line).await
    {
        *link = None;
    }
    link.is_some()
}

async fn write(outbox: &Arc<Outbox>, line: Option<Vec<u8>>) {
    if let Some(line) = line {
        let _ = outbox.send(line).await;
    }
}

/// A connection to the window or to the stand-in.
struct Link {
    writer: Box<dyn AsyncWrite + Send + Unpin>,
    state: Arc<Mutex<State>>,
    relay: JoinHandle<()>,
}

#[derive(Default)]
struct State {
    /// Requests without a reply.
    open: HashMap<Value, Open>,
    is_closed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Request,
    Read,
    Write { is_announced: bool },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params {
    name: String,
    #[serde(rename = "requestId")]
    request_id: Value,
}

impl Link {
    async fn open(
        reader: impl AsyncRead + Send + Unpin + 'static,
        mut writer: impl AsyncWrite + Send + Unpin + 'static,
        outbox: &Arc<Outbox>,
        opening: &str,
    ) -> Self {
        let _ = writer.write_all(opening.as_bytes()).await;
        let state = Arc::default();
        let relay = tokio::spawn(relay(reader, outbox.clone(), Arc::clone(&state)));
        Self { writer: Box::new(writer), state, relay }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// False if the line did not arrive and has not been answered.
    async fn forward(&mut self, head: &Head<'_>, line: &[u8]) -> bool {
        if self.state().is_closed {
            return false;
        }
        let params: Params = head.params.and_then(|params| serde_json::from_str(params.get()).ok()).unwrap_or_default();
        if head.is_request() {
            let open = match ToolSpec::named(&params.name) {
                _ if !head.is_call() => Open::Request,
                Some(tool) if tool.tier > Tier::Read => Open::Write { is_announced: false },
                _ => Open::Read,
            };
            self.state().open.entry(head.id.clone()).or_insert(open);
        } else if head.method.as_deref() == Some("notifications/cancelled") {
            self.state().open.remove(&params.request_id);
        }
        // The relay may have seen the end first, and then it answers the request.
        self.writer.write_all(line).await.is_ok() || self.state().open.remove(&head.id).is_none()
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Passes the server's lines on, and when it goes away answers what it left open.
async fn relay(reader: impl AsyncRead + Unpin, outbox: Arc<Outbox>, state: Arc<Mutex<State>>) {
    let mut reader = BufReader::with_capacity(64 << 10, reader);
    // A window answers the greeting before it reads anything else, so until then nothing has run.
    let (mut refusal, mut announces_runs) = (None, true);
    let mut line = Vec::new();
    // A line without its end is what a dying window leaves.
    while reader.read_until(b'\n', &mut line).await.is_ok() && line.ends_with(b"\n") {
        let line = std::mem::take(&mut line);
        let head = Head::parse(&line).unwrap_or_default();
        let (announced, id) = (pact::announced(&head), head.id);
        if let Some(call) = announced {
            lock(&state).open.insert(call, Open::Write { is_announced: true });
        } else if id == pact::GREETING_ID || id == REPLAY_ID {
            let reply = serde_json::from_slice::<Value>(&line).unwrap_or_default();
            announces_runs &= id == REPLAY_ID || pact::is_promise(&reply);
            refusal = reply["error"]["message"].as_str().map(|message| Failure::new(ErrorCode::Busy, message));
        } else {
            lock(&state).open.remove(&id);
            write(&outbox, outbox.ledger.answer(&id, line)).await;
        }
    }
    let open = std::mem::replace(&mut *lock(&state), State { is_closed: true, ..State::default() }).open;
    for (id, open) in open {
        let failure = refusal.clone().unwrap_or_else(|| match open {
            Open::Write { is_announced } if is_announced || !announces_runs => Failure::new(
                ErrorCode::OutcomeUnknown,
                "ide99 stopped before it answered, so the write may or may not have run. Check before you repeat it.",
            ),
            Open::Write { .. } => Failure::new(
                ErrorCode::IdeNotRunning,
                "ide99 stopped before the call was approved. Nothing ran. Ask the person to start it.",
            ),
            Open::Read | Open::Request => {
                Failure::new(ErrorCode::IdeNotRunning, "ide99 stopped before it answered. Ask the person to start it.")
            }
        });
        write(&outbox, outbox.ledger.answer(&id, failure_line(&id, open != Open::Request, &failure))).await;
    }
}
