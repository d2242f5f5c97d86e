//! What the bridge and the window tell each other besides the client's messages. The client sees none of it.

use std::time::Duration;

use serde_json::{Value, json};

use crate::lines::Head;

/// The id of the bridge's first request on each connection.
pub(crate) const GREETING_ID: &str = "ide99-bridge-greeting";
const RUNNING: &str = "notifications/ide99/running";
const UNREAD: &str = "notifications/ide99/unread";
/// No client waits longer, and a deadline must not overflow.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 3600);

/// A ping, as that may come before any handshake.
pub(crate) fn greeting(call_timeout: Option<Duration>) -> Value {
    let params = json!({"callTimeoutSeconds": call_timeout.map(|timeout| timeout.as_secs())});
    json!({"jsonrpc": "2.0", "id": GREETING_ID, "method": "ping", "params": params})
}

pub(crate) fn call_timeout(greeting: &Head<'_>) -> Option<Duration> {
    let seconds = greeting.param("callTimeoutSeconds").as_u64().filter(|seconds| *seconds > 0)?;
    Some(Duration::from_secs(seconds).min(LONGEST_TIMEOUT))
}

/// The window's promise to send [`running`] before any call changes anything.
pub(crate) fn promise() -> Vec<u8> {
    format!("{}\n", json!({"jsonrpc": "2.0", "id": GREETING_ID, "result": {"announcesRuns": true}})).into_bytes()
}

pub(crate) fn is_promise(reply: &Value) -> bool {
    reply["result"]["announcesRuns"] == true
}

pub(crate) fn running(id: &Value) -> Vec<u8> {
    format!("{}\n", json!({"jsonrpc": "2.0", "method": RUNNING, "params": {"requestId": id}})).into_bytes()
}

/// The id of the call that this message announces.
pub(crate) fn announced(head: &Head<'_>) -> Option<Value> {
    (head.method.as_deref() == Some(RUNNING)).then(|| head.param("requestId"))
}

/// Stands for a line that was over the limit.
pub(crate) fn unread(tool: &str) -> Vec<u8> {
    format!("{}\n", json!({"jsonrpc": "2.0", "method": UNREAD, "params": {"name": tool}})).into_bytes()
}

pub(crate) fn is_unread(head: &Head<'_>) -> bool {
    head.method.as_deref() == Some(UNREAD) && !head.is_request()
}
