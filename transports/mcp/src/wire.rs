//! One client on one byte stream: the seam that every transport shares.
//!
//! rmcp's own stream transport skips malformed JSON in silence, reports a disconnect five seconds late, and
//! reads on however many replies are waiting. So the framing is done here and rmcp gets whole messages.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use ide99_core::{AgentEvent, Failure};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, CustomRequest, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, Notify, mpsc};

use crate::handler::Handler;
use crate::lines::{Head, INVALID_REQUEST, Line, Lines, error_line, failure_line};
use crate::unseen::UnseenCalls;
use crate::{Gateway, Update};

/// Reading pauses while more than this waits to be written.
const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// What a waiting reply is taken to cost besides its text.
const REPLY_OVERHEAD_BYTES: usize = 2048;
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
    let outbox =
        Arc::new(Outbox { output: Mutex::new(Box::new(output)), backlog: AtomicUsize::new(0), broken: Notify::new() });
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
    let handler = Handler::new(gateway.clone(), client, unseen.clone());
    let wire = Wire { inbox, outbox: outbox.clone(), unseen: unseen.clone() };
    let mut service = tokio::spawn(async move {
        if let Ok(running) = handler.serve(wire).await {
            let _ = running.waiting().await;
        }
    });
    let input_ended = tokio::select! {
        () = read(&mut lines, messages, &outbox, &unseen) => true,
        () = outbox.broken.notified() => false,
        _ = admission.recv() => false,
    };
    if !input_ended || at_end == AtEnd::Cancel {
        gateway.tell(AgentEvent::Closed { client });
    }
    let patience = if at_end == AtEnd::Answer { PARTING * 3 } else { PARTING };
    if tokio::time::timeout(patience, &mut service).await.is_err() {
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

async fn read(
    lines: &mut Lines<impl AsyncRead + Unpin>,
    messages: mpsc::Sender<ClientJsonRpcMessage>,
    outbox: &Arc<Outbox>,
    unseen: &UnseenCalls,
) {
    while let Some(line) = lines.next().await {
        let decoded = match line {
            Line::Message(line) => decode(line, unseen),
            Line::TooLong(reply) => Err(reply),
        };
        let delivered = match decoded {
            Ok(Some(message)) => messages.send(message).await.is_ok(),
            Ok(None) => true,
            Err(reply) => outbox.send(reply).await.is_ok(),
        };
        if !delivered {
            return;
        }
        if outbox.backlog.load(Ordering::Relaxed) > MAX_BACKLOG_BYTES {
            // The lock is fair, so this waits for every write queued before it.
            drop(outbox.output.lock().await);
        }
    }
}

/// `None` for what needs no answer and means nothing here. The error is the reply that the line gets.
fn decode(line: Vec<u8>, unseen: &UnseenCalls) -> Result<Option<ClientJsonRpcMessage>, Vec<u8>> {
    let head = Head::parse(&line)?;
    let invalid = |problem: &str| error_line(&head.id, INVALID_REQUEST, &format!("Invalid request: {problem}"));
    if head.is_call() {
        // Decoded directly, as rmcp would first try a dozen other kinds.
        let request = serde_json::from_slice(&line).map_or_else(|_| odd_call(&line), ClientRequest::CallToolRequest);
        let id: RequestId =
            serde_json::from_value(head.id.clone()).map_err(|_| invalid("the id must be a string or an integer"))?;
        unseen.read(id.clone(), line);
        return Ok(Some(ClientJsonRpcMessage::request(request, id)));
    }
    match serde_json::from_slice(&line) {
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

struct Outbox {
    output: Mutex<Box<dyn AsyncWrite + Send + Unpin>>,
    backlog: AtomicUsize,
    /// The client no longer reads, or is no longer served.
    broken: Notify,
}

impl Outbox {
    fn send(self: &Arc<Self>, line: Vec<u8>) -> impl Future<Output = io::Result<()>> + Send + 'static {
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
}

struct Wire {
    inbox: mpsc::Receiver<ClientJsonRpcMessage>,
    outbox: Arc<Outbox>,
    unseen: UnseenCalls,
}

impl Transport<RoleServer> for Wire {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let sending = serde_json::to_vec(&message).map(|mut line| {
            line.push(b'\n');
            self.outbox.send(line)
        });
        let logging = match &message {
            ServerJsonRpcMessage::Error(error) => error.id.as_ref().map(|id| self.unseen.rejected(id)),
            _ => None,
        };
        async {
            if let Some(logging) = logging {
                logging.await;
            }
            sending?.await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
