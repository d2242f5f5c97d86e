//! Answers plain calls without rmcp, whose tasks and channels cost a quarter of a fast read.
//!
//! rmcp still decides what a session is and which calls it takes. Once it has taken a plain call, those like it come
//! here. Anything unusual goes to rmcp.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ide99_core::Failure;
use ide99_core::tool::ToolSpec;
use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use crate::calls::{Call, Calls};
use crate::lines::Head;

/// More go to rmcp, whose queue slows a client that sends faster than it is answered.
const MAX_OPEN: usize = 16;
/// Such keys of `_meta` may name another revision or client.
const PROTOCOL_KEYS: &str = "io.modelcontextprotocol/";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainParams {
    name: String,
    arguments: Option<JsonObject>,
    #[serde(rename = "_meta", default)]
    meta: JsonObject,
}

struct Open {
    id: Value,
    cancelled: Arc<Notify>,
    answering: JoinHandle<()>,
}

pub(crate) struct Shortcut {
    calls: Arc<Calls>,
    /// Set by the handler.
    takes_plain_calls: Arc<AtomicBool>,
    handshakes: usize,
    open: Vec<Open>,
}

impl Shortcut {
    pub(crate) fn new(calls: Arc<Calls>, takes_plain_calls: Arc<AtomicBool>) -> Self {
        Self { calls, takes_plain_calls, handshakes: 0, open: Vec::new() }
    }

    /// Heeds a message that goes to rmcp.
    pub(crate) fn overhear(&mut self, head: &Head<'_>) {
        match head.method.as_deref() {
            Some("initialize") => self.handshakes += 1,
            Some("notifications/cancelled") => {
                let id = head.param("requestId");
                self.open.iter().filter(|open| open.id == id).for_each(|open| open.cancelled.notify_one());
            }
            _ => {}
        }
    }

    /// False if the message is left for rmcp.
    pub(crate) fn take(&mut self, head: &Head<'_>) -> bool {
        self.open.retain(|open| !open.answering.is_finished());
        // A second handshake may have changed the revision.
        let is_settled = self.handshakes == 1 && self.takes_plain_calls.load(Ordering::Relaxed);
        let Some(call) = (is_settled && self.open.len() < MAX_OPEN).then(|| plain_call(head)).flatten() else {
            return false;
        };
        let (calls, id, cancelled) = (self.calls.clone(), head.id.clone(), Arc::new(Notify::new()));
        let cancel = cancelled.clone();
        let answering = tokio::spawn(async move {
            if let Some(result) = calls.make(call, cancel.notified()).await
                && let Some(line) = reply_line(&id, result).ok().and_then(|line| calls.outbox.ledger.answer(&id, line))
            {
                let _ = calls.outbox.send(line).await;
            }
        });
        self.open.push(Open { id: head.id.clone(), cancelled, answering });
        true
    }

    pub(crate) async fn all_answered(self) {
        for open in self.open {
            let _ = open.answering.await;
        }
    }
}

fn plain_call(head: &Head<'_>) -> Option<Call> {
    let params = head.params.filter(|params| head.is_call() && head.has_valid_id() && params.get().starts_with('{'))?;
    let PlainParams { name, arguments, mut meta } = serde_json::from_str(params.get()).ok()?;
    ToolSpec::named(&name).filter(|_| !meta.keys().any(|key| key.starts_with(PROTOCOL_KEYS)))?;
    let progress_token = meta.remove("progressToken").map(serde_json::from_value).transpose().ok()?;
    Some(Call {
        id: head.id.clone(),
        tool: name,
        arguments: arguments.map_or(Value::Null, Value::Object),
        progress_token,
    })
}

fn reply_line(id: &Value, result: Result<String, Failure>) -> serde_json::Result<Vec<u8>> {
    let end = if result.is_ok() { "}],\"isError\":false}}\n" } else { "}],\"isError\":true}}\n" };
    let text = result.unwrap_or_else(|failure| failure.to_json());
    // With room for the quotes that get a backslash.
    let mut line = Vec::with_capacity(text.len() * 3 / 2 + 128);
    line.extend(br#"{"jsonrpc":"2.0","id":"#);
    serde_json::to_writer(&mut line, id)?;
    line.extend(br#","result":{"content":[{"type":"text","text":"#);
    serde_json::to_writer(&mut line, &text)?;
    line.extend(end.as_bytes());
    Ok(line)
}
