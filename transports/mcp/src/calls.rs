//! Hands one client's calls to the core, and tells the client how they get on.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ide99_core::sql::KnownReads;
use ide99_core::tool::Request;
use ide99_core::{AgentEvent, ClientId, ErrorCode, Failure};
use rmcp::model::ProgressToken;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::outbox::Outbox;
use crate::{Gateway, Update};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// Longer SQL is judged on another thread, so that other clients are not kept waiting.
const INLINE_SQL_BYTES: usize = 8 << 10;

pub(crate) struct Call {
    /// The client's own.
    pub id: Value,
    pub tool: String,
    pub arguments: Value,
    pub progress_token: Option<ProgressToken>,
}

pub(crate) struct Calls {
    pub gateway: Gateway,
    pub client: ClientId,
    pub outbox: Arc<Outbox>,
    known_reads: Mutex<KnownReads>,
}

impl Calls {
    pub(crate) fn new(gateway: Gateway, client: ClientId, outbox: Arc<Outbox>) -> Arc<Self> {
        Arc::new(Self { gateway, client, outbox, known_reads: Mutex::default() })
    }

    /// `None` if it was cancelled first.
    pub(crate) async fn make(
        &self,
        Call { id, tool, arguments, progress_token }: Call,
        cancelled: impl Future<Output = ()>,
    ) -> Option<Result<String, Failure>> {
        let request = if arguments["sql"].as_str().is_some_and(|sql| sql.len() > INLINE_SQL_BYTES) {
            match tokio::task::spawn_blocking(move || Request::parse(&tool, arguments)).await {
                Ok(request) => request,
                Err(_) => return Some(Err(lost())),
            }
        } else {
            Request::parse_with(&mut self.known_reads.lock().unwrap_or_else(PoisonError::into_inner), &tool, arguments)
        };
        let (call, updates) = self.gateway.call(self.client, request);
        // The core hears of it before `follow` is dropped, which lets an announced run begin.
        let withdrawn = async {
            cancelled.await;
            self.gateway.tell(AgentEvent::Cancelled { client: self.client, call });
        };
        tokio::select! {
            biased;
            () = withdrawn => None,
            result = self.follow(&id, progress_token, updates) => Some(result),
        }
    }

    async fn follow(
        &self,
        id: &Value,
        token: Option<ProgressToken>,
        mut updates: UnboundedReceiver<Update>,
    ) -> Result<String, Failure> {
        let (mut status, mut notices) = (None, 0_u64);
        loop {
            let pause = async { tokio::time::sleep(PROGRESS_INTERVAL).await };
            tokio::select! {
                biased;
                update = updates.recv() => match update {
                    Some(Update::Progress(text)) => status = Some(text),
                    Some(Update::Running(heard)) => {
                        self.outbox.announce(id).await;
                        drop(heard);
                        continue;
                    }
                    Some(Update::Done(result)) => return result,
                    None => return Err(lost()),
                },
                () = pause, if token.is_some() => {}
            }
            if let Some(token) = &token {
                notices += 1;
                let message = status.as_deref().unwrap_or("Working");
                let params = json!({"progressToken": token, "progress": notices, "message": message});
                let notice = json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params});
                self.outbox.notify(format!("{notice}\n").into_bytes()).await;
            }
        }
    }
}

fn lost() -> Failure {
    Failure::new(ErrorCode::OutcomeUnknown, "ide99 stopped before it answered. Check before you repeat the call.")
}
