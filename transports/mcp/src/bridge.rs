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
use crate::{AtEnd, Gateway, endpoint, serve};

/// The id under which the client's handshake is repeated to a server that has not seen it.
const REPLAY_ID: &str = "ide99-bridge-handshake";

type Output = Arc<tokio::sync::Mutex<dyn AsyncWrite + Send + Unpin>>;

/// Runs until the client's input ends. `stand_in` answers whenever nothing listens at `address`.
pub async fn bridge(
    address: &Path,
    stand_in: Gateway,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Send + Unpin + 'static,
) {
    let output: Output = Arc::new(tokio::sync::Mutex::new(output));
    let mut lines = Lines::new(input);
    let (mut window, mut local): (Option<Link>, Option<Link>) = (None, None);
    let mut handshake = None;
    while let Some(line) = lines.next().await {
        let parsed = match &line {
            Line::Message(line) => Head::parse(line).map(|head| (line, head)),
            Line::TooLong(reply) => Err(reply.clone()),
        };
        let (line, head) = match parsed {
            Ok(message) => message,
            Err(reply) => {
                write(&output, &reply).await;
                continue;
            }
        };
        let is_handshake = head.method.as_deref() == Some("initialize");
        let earlier_handshake = handshake.as_ref().filter(|_| !is_handshake);
        if !deliver(&mut window, &head, line).await
            && head.is_request()
            && let Ok((reader, writer)) = endpoint::connect(address).await
        {
            window = Some(Link::open(reader, writer, &output, earlier_handshake).await);
            deliver(&mut window, &head, line).await;
        }
        if window.is_none() {
            if local.is_none() {
                let (near, far) = tokio::io::duplex(64 << 10);
                let ((reader, writer), (far_reader, far_writer)) = (tokio::io::split(near), tokio::io::split(far));
                tokio::spawn(serve(stand_in.clone(), far_reader, far_writer, AtEnd::Answer));
                local = Some(Link::open(reader, writer, &output, earlier_handshake).await);
            }
            deliver(&mut local, &head, line).await;
        }
        if is_handshake {
            handshake = Some(json!({"jsonrpc": "2.0", "id": REPLAY_ID, "method": "initialize", "params": head.params}));
        }
    }
    for mut link in [window, local].into_iter().flatten() {
        let _ = link.writer.shutdown().await;
        link.state().open.clear();
        let _ = tokio::time::timeout(Duration::from_secs(1), link.relay).await;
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

async fn write(output: &Output, line: &[u8]) {
    let mut output = output.lock().await;
    if output.write_all(line).await.is_ok() {
        let _ = output.flush().await;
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
    /// Requests without a reply, and for a call whether it may write.
    open: HashMap<Value, Option<bool>>,
    is_closed: bool,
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
        output: &Output,
        handshake: Option<&Value>,
    ) -> Self {
        if let Some(handshake) = handshake {
            let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
            let _ = writer.write_all(format!("{handshake}\n{initialized}\n").as_bytes()).await;
        }
        let state = Arc::default();
        let relay = tokio::spawn(relay(reader, output.clone(), Arc::clone(&state)));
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
            let may_write = ToolSpec::named(&params.name).is_some_and(|tool| tool.tier > Tier::Read);
            self.state().open.insert(head.id.clone(), head.is_call().then_some(may_write));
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
async fn relay(reader: impl AsyncRead + Unpin, output: Output, state: Arc<Mutex<State>>) {
    let mut reader = BufReader::with_capacity(64 << 10, reader);
    let mut refusal = None;
    let mut line = Vec::new();
    // A line without its end is what a dying window leaves.
    while reader.read_until(b'\n', &mut line).await.is_ok() && line.ends_with(b"\n") {
        let id = Head::parse(&line).map(|head| head.id).unwrap_or_default();
        if id == REPLAY_ID {
            let reply = serde_json::from_slice::<Value>(&line).unwrap_or_default();
            refusal = reply["error"]["message"].as_str().map(|message| Failure::new(ErrorCode::Busy, message));
        } else {
            lock(&state).open.remove(&id);
            write(&output, &line).await;
        }
        line.clear();
    }
    let open = std::mem::replace(&mut *lock(&state), State { is_closed: true, ..State::default() }).open;
    for (id, may_write) in open {
        let failure = refusal.clone().unwrap_or_else(|| match may_write {
            Some(true) => Failure::new(
                ErrorCode::OutcomeUnknown,
                "ide99 stopped before it answered, so the write may or may not have run. Check before you repeat it.",
            ),
            _ => {
                Failure::new(ErrorCode::IdeNotRunning, "ide99 stopped before it answered. Ask the person to start it.")
            }
        });
        write(&output, &failure_line(&id, may_write.is_some(), &failure)).await;
    }
}
