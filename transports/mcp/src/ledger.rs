//! One client's requests that await a reply, and the batches that they came in.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::Notify;

use crate::lines::{Head, INVALID_REQUEST, PARSE_ERROR, error_line};

/// The only revision that has batches.
const BATCHING_REVISION: &str = "2025-03-26";
const MAX_BATCH: usize = 100;

#[derive(Default)]
pub(crate) struct Ledger {
    state: Mutex<State>,
    settled: Notify,
}

#[derive(Default)]
struct State {
    takes_batches: bool,
    /// With the number of the request's batch.
    open: HashMap<Value, Option<u64>>,
    batches: HashMap<u64, Batch>,
    batches_made: u64,
}

#[derive(Default)]
struct Batch {
    awaited: usize,
    replies: Vec<Vec<u8>>,
}

impl Ledger {
    /// The messages of a line, each as a line of its own, and a reply that is due already.
    pub(crate) fn unpack(&self, line: Vec<u8>) -> (Vec<Vec<u8>>, Option<Vec<u8>>) {
        let mut state = self.state();
        if !state.takes_batches || !line.starts_with(b"[") {
            return (vec![line], None);
        }
        let refuse = |code, message: &str| error_line(&Value::Null, code, message);
        let elements = match serde_json::from_slice::<Vec<&RawValue>>(&line) {
            Ok(elements) if (1..=MAX_BATCH).contains(&elements.len()) => elements,
            Ok(_) => {
                let message = format!("A batch holds 1 to {MAX_BATCH} messages. Nothing ran.");
                return (Vec::new(), Some(refuse(INVALID_REQUEST, &message)));
            }
            Err(error) => return (Vec::new(), Some(refuse(PARSE_ERROR, &format!("Malformed JSON: {error}")))),
        };
        state.batches_made += 1;
        let (number, mut batch, mut messages) = (state.batches_made, Batch::default(), Vec::new());
        for element in elements {
            let message = [element.get().as_bytes(), b"\n"].concat();
            let head = Head::parse(&message).unwrap_or_default();
            let is_usable = head.id.is_null() || (head.has_valid_id() && !state.open.contains_key(&head.id));
            if head.method.as_deref().is_none_or(|method| method == "initialize") || !is_usable {
                let problem = "Invalid request: a batch holds notifications, and requests with ids of their own";
                batch.replies.push(error_line(&head.id, INVALID_REQUEST, problem));
                continue;
            }
            if head.is_request() {
                state.open.insert(head.id, Some(number));
                batch.awaited += 1;
            }
            messages.push(message);
        }
        if batch.awaited == 0 {
            return (messages, batch.into_line());
        }
        state.batches.insert(number, batch);
        (messages, None)
    }

    /// Notes a message. One that cancels the last open request of a batch makes the batch's reply due.
    pub(crate) fn read(&self, head: &Head<'_>) -> Option<Vec<u8>> {
        match head.method.as_deref()? {
            "initialize" => self.state().takes_batches = head.param("protocolVersion") == BATCHING_REVISION,
            "notifications/cancelled" => return self.settle(&head.param("requestId"), None),
            "tools/call" if head.has_valid_id() => _ = self.state().open.entry(head.id.clone()).or_default(),
            _ => {}
        }
        None
    }

    /// What to send for this reply: itself, its whole batch, or nothing yet.
    pub(crate) fn answer(&self, id: &Value, reply: Vec<u8>) -> Option<Vec<u8>> {
        self.settle(id, Some(reply))
    }

    fn settle(&self, id: &Value, reply: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let mut state = self.state();
        self.settled.notify_one();
        let Some(number) = state.open.remove(id).flatten() else { return reply };
        let batch = state.batches.get_mut(&number)?;
        batch.replies.extend(reply);
        batch.awaited -= 1;
        if batch.awaited > 0 { None } else { state.batches.remove(&number)?.into_line() }
    }

    pub(crate) async fn all_answered(&self) {
        while !self.state().open.is_empty() {
            self.settled.notified().await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Batch {
    /// A batch of notifications gets no reply.
    fn into_line(self) -> Option<Vec<u8>> {
        let replies: Vec<_> = self.replies.iter().map(|reply| reply.trim_ascii_end()).collect();
        (!replies.is_empty()).then(|| [b"[", &*replies.join(&b','), b"]\n"].concat())
    }
}
