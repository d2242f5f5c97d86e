//! One client on one byte stream: the seam that every transport shares.
//!
//! rmcp's own stream transport skips malformed JSON in silence, reports a disconnect five seconds late, and
//! reads on however many replies are waiting. So the framing is done here and rmcp gets whole messages.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ide99_core::tool::Request;
use ide99_core::{AgentEvent, Failure};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, CustomRequest, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;

use crate::calls::Calls;
use crate::handler::Handler;
use crate::lines::{Head, INVALID_REQUEST, Line, Lines, error_line, failure_line};
use crate::outbox::Outbox;
use crate::shortcut::Shortcut;
use crate::unseen::UnseenCalls;
use crate::{Gateway, Update, pact};

/// How long a client that is being closed gets to take its last replies.
const PARTING: Duration = Duration::from_secs(2);

/// What the end of a client's input means for its open calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtEnd {
    /// The client is gone: nothing more runs for it.
    Cancel,
    /// Requests may have been piped in, so they are answered first. Only for where nothing can be approved.
    Answer,
}

/// Serves one client until it leaves or the host disconnects it.
pub async fn serve(
    gateway: Gateway,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
    at_end: AtEnd,
) {
    let mut lines = Lines::new(input);
    let outbox = Outbox::new(output);
    let (client, mut admission) = gateway.open();
    match admission.recv().await {
        Some(Update::Done(Ok(_))) => {}
        Some(Update::Done(Err(failure))) => {
            let _ = tokio::time::timeout(PARTING, turn_away(lines, outbox, &failure)).await;
            return;
        }
        _ => return,
    }
    let (messages, inbox) = mpsc::channel(1);
    let unseen = UnseenCalls::new(gateway.clone(), client);
    let calls = Calls::new(gateway.clone(), client, outbox.clone());
    let handler = Handler::new(calls.clone(), unseen.clone());
    let mut shortcut = Shortcut::new(calls.clone(), handler.takes_plain_calls.clone());
    let wire = Wire { inbox, outbox: outbox.clone(), unseen: unseen.clone() };
    let mut service = tokio::spawn(async move {
        if let Ok(running) = handler.serve(wire).await {
            let _ = running.waiting().await;
        }
    });
    let reader = Reader { calls: &calls, messages, unseen, shortcut: &mut shortcut };
    let input_ended = tokio::select! {
        () = reader.read(&mut lines, at_end) => true,
        () = outbox.broken.notified() => false,
        _ = admission.recv() => false,
    };
    if !input_ended || at_end == AtEnd::Cancel {
        gateway.tell(AgentEvent::Closed { client });
    }
    let patience = if at_end == AtEnd::Answer { PARTING * 3 } else { PARTING };
    if tokio::time::timeout(patience, async { tokio::join!(&mut service, shortcut.all_answered()) }).await.is_err() {
        service.abort();
    }
    gateway.tell(AgentEvent::Closed { client });
    outbox.broken.notify_waiters();
}

async fn turn_away(mut lines: Lines<impl AsyncRead + Unpin>, outbox: Arc<Outbox>, failure: &Failure) {
    while let Some(Line::Message(line)) = lines.next().await {
        if let Some(head) = Head::parse(&line).ok().filter(Head::is_request) {
            let _ = outbox.send(failure_line(&head.id, head.is_call(), failure)).await;
            return;
        }
    }
}

struct Reader<'a> {
    calls: &'a Calls,
    messages: mpsc::Sender<ClientJsonRpcMessage>,
    unseen: UnseenCalls,
    shortcut: &'a mut Shortcut,
}

impl Reader<'_> {
    async fn read(mut self, lines: &mut Lines<impl AsyncRead + Unpin>, at_end: AtEnd) {
        while let Some(line) = lines.next().await {
            let (messages, reply) = match line {
                Line::Message(line) => self.calls.outbox.ledger.unpack(line),
                Line::TooLong { note, reply } => {
                    self.pass(note).await;
                    (Vec::new(), Some(reply))
                }
            };
            let mut is_open = self.reply(reply).await;
            for message in messages {
                is_open = is_open && self.pass(message).await;
            }
            if !is_open {
                return;
            }
            self.calls.outbox.room().await;
        }
        // Once rmcp hears of the end it gives open calls five seconds. Each has a deadline of its own.
        if at_end == AtEnd::Answer {
            tokio::select! {
                () = self.calls.outbox.ledger.all_answered() => {}
                () = self.messages.closed() => {}
            }
        }
    }

    /// False once the client or rmcp is gone.
    async fn pass(&mut self, line: Vec<u8>) -> bool {
        let Calls { gateway, client, outbox, .. } = self.calls;
        let head = match Head::parse(&line) {
            Ok(head) => head,
            Err(reply) => return self.reply(Some(reply)).await,
        };
        if head.id == pact::GREETING_ID {
            if let Some(timeout) = pact::call_timeout(&head) {
                gateway.tell(AgentEvent::Waits { client: *client, timeout });
            }
            outbox.is_bridge.store(true, Ordering::Relaxed);
            return self.reply(outbox.ledger.answer(&head.id, pact::promise())).await;
        }
        if pact::is_unread(&head) {
            let request = Request::unread(head.param("name").as_str().unwrap_or_default());
            return gateway.call(*client, request).1.recv().await.is_some();
        }
        let due = outbox.ledger.read(&head);
        // It must not overtake a call that rmcp has yet to pass on.
        if self.unseen.is_empty() && self.shortcut.take(&head) {
            return true;
        }
        self.shortcut.overhear(&head);
        let is_open = match decode(&head, &line, &self.unseen) {
            Ok(Some(message)) => self.messages.send(message).await.is_ok(),
            Ok(None) => true,
            Err(reply) => self.reply(outbox.ledger.answer(&head.id, reply)).await,
        };
        is_open && self.reply(due).await
    }

    async fn reply(&self, line: Option<Vec<u8>>) -> bool {
        match line {
            Some(line) => self.calls.outbox.send(line).await.is_ok(),
            None => true,
        }
    }
}

/// `None` for what needs no answer and means nothing here. The error is the reply that the line gets.
fn decode(head: &Head<'_>, line: &[u8], unseen: &UnseenCalls) -> Result<Option<ClientJsonRpcMessage>, Vec<u8>> {
    let invalid = |problem: &str| error_line(&head.id, INVALID_REQUEST, &format!("Invalid request: {problem}"));
    if head.is_call() {
        // Decoded directly, as rmcp would first try a dozen other kinds.
        let request = serde_json::from_slice(line).map_or_else(|_| odd_call(line), ClientRequest::CallToolRequest);
        let id: RequestId =
            serde_json::from_value(head.id.clone()).map_err(|_| invalid("the id must be a string or an integer"))?;
        unseen.read(id.clone(), line.to_vec());
        return Ok(Some(ClientJsonRpcMessage::request(request, id)));
    }
    match serde_json::from_slice(line) {
        Ok(message @ (ClientJsonRpcMessage::Request(_) | ClientJsonRpcMessage::Notification(_))) => Ok(Some(message)),
        // ide99 sends no requests, so no response is expected.
        Ok(_) => Ok(None),
        Err(_) if head.method.is_some() && !head.is_request() => Ok(None),
        Err(_) => Err(invalid("it needs \"jsonrpc\":\"2.0\", a method, and the parameters of that method")),
    }
}

/// Some clients send `"arguments": null` for none. Whatever else is wrong, rmcp names in its reply.
fn odd_call(line: &[u8]) -> ClientRequest {
    let mut message: Value = serde_json::from_slice(line).unwrap_or_default();
    let mut params = message.get_mut("params");
    params.iter_mut().filter_map(|params| params.as_object_mut()).for_each(|params| {
        params.retain(|_, value| !value.is_null());
    });
    let params = params.cloned();
    serde_json::from_value(message).map_or_else(
        |_| ClientRequest::CustomRequest(CustomRequest::new("tools/call", params)),
        ClientRequest::CallToolRequest,
    )
}

struct Wire {
    inbox: mpsc::Receiver<ClientJsonRpcMessage>,
    outbox: Arc<Outbox>,
    unseen: UnseenCalls,
}

impl Transport<RoleServer> for Wire {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            ServerJsonRpcMessage::Response(response) => Some(response.id.clone()),
            ServerJsonRpcMessage::Error(error) => error.id.clone(),
            _ => None,
        };
        let sending = serde_json::to_vec(&message).map(|mut line| {
            line.push(b'\n');
            let due = self.outbox.ledger.answer(&id.map_or(Value::Null, RequestId::into_json_value), line);
            due.map(|line| self.outbox.send(line))
        });
        let logging = match &message {
            ServerJsonRpcMessage::Error(error) => error.id.as_ref().map(|id| self.unseen.rejected(id)),
            _ => None,
        };
        async {
            if let Some(logging) = logging {
                logging.await;
            }
            match sending? {
                Some(sending) => sending.await,
                None => Ok(()),
            }
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
