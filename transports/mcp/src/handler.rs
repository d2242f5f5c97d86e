//! rmcp's view of ide99: lists the tools and hands each call to the core.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ide99_core::sql::KnownReads;
use ide99_core::tool::{Request, ToolSpec};
use ide99_core::{AgentEvent, ClientId, ErrorCode, Failure};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use crate::outbox::Outbox;
use crate::unseen::UnseenCalls;
use crate::{Gateway, Update, listing};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// Longer SQL is judged on another thread, so that other clients are not kept waiting.
const INLINE_SQL_BYTES: usize = 8 << 10;

pub(crate) struct Handler {
    gateway: Gateway,
    client: ClientId,
    name: Mutex<String>,
    known_reads: Mutex<KnownReads>,
    unseen: UnseenCalls,
    outbox: Arc<Outbox>,
}

impl Handler {
    pub(crate) fn new(gateway: Gateway, client: ClientId, unseen: UnseenCalls, outbox: Arc<Outbox>) -> Self {
        Self { gateway, client, name: Mutex::default(), known_reads: Mutex::default(), unseen, outbox }
    }

    fn introduce(&self, info: Option<Implementation>) {
        let mut known = self.name.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Implementation { name, .. }) = info.filter(|info| info.name != *known) {
            self.gateway.tell(AgentEvent::Named { client: self.client, name: name.as_str().into() });
            *known = name;
        }
    }

    async fn call(
        &self,
        tool: String,
        arguments: Value,
        context: &RequestContext<RoleServer>,
    ) -> Result<String, Failure> {
        let lost = || {
            Failure::new(
                ErrorCode::OutcomeUnknown,
                "ide99 stopped before it answered. Check before you repeat the call.",
            )
        };
        self.introduce(context.client_info());
        let request = if arguments["sql"].as_str().is_some_and(|sql| sql.len() > INLINE_SQL_BYTES) {
            tokio::task::spawn_blocking(move || Request::parse(&tool, arguments)).await.map_err(|_| lost())?
        } else {
            Request::parse_with(&mut self.known_reads.lock().unwrap_or_else(PoisonError::into_inner), &tool, arguments)
        };
        let (call, mut updates) = self.gateway.call(self.client, request);
        let token = context.meta.get_progress_token();
        let (mut status, mut notices) = ("Working".to_owned(), 0.0);
        loop {
            tokio::select! {
                biased;
                update = updates.recv() => match update {
                    Some(Update::Progress(text)) => status = text,
                    Some(Update::Running(heard)) => {
                        let id = context.id.clone().into_json_value();
                        if context.ct.run_until_cancelled(self.outbox.announce(&id)).await.is_none() {
                            self.gateway.tell(AgentEvent::Cancelled { client: self.client, call });
                        }
                        drop(heard);
                        continue;
                    }
                    Some(Update::Done(result)) => return result,
                    None => return Err(lost()),
                },
                () = context.ct.cancelled() => {
                    self.gateway.tell(AgentEvent::Cancelled { client: self.client, call });
                    return Err(Failure::new(ErrorCode::Cancelled, "The call was cancelled."));
                }
                () = tokio::time::sleep(PROGRESS_INTERVAL), if token.is_some() => {}
            }
            if let Some(token) = token.clone() {
                notices += 1.0;
                let notice = ProgressNotificationParam::new(token, notices).with_message(status.clone());
                // A client that does not read must still be heard when it cancels.
                let _ = context.ct.run_until_cancelled(context.peer.notify_progress(notice)).await;
            }
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ide99", env!("CARGO_PKG_VERSION")))
            .with_instructions(listing::INSTRUCTIONS)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.introduce(context.peer.peer_info().map(|peer| peer.client_info.clone()));
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.introduce(context.client_info());
        Ok(ListToolsResult::with_all_items(listing::tools()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.unseen.handled(&context.id);
        let exists = ToolSpec::named(&params.name).is_some();
        let arguments = params.arguments.map_or(Value::Null, Value::Object);
        match self.call(params.name.into_owned(), arguments, &context).await {
            Ok(text) => Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into()),
            Err(failure) if exists => Ok(CallToolResult::error(vec![ContentBlock::text(failure.to_json())]).into()),
            Err(failure) => Err(ErrorData::invalid_params(failure.message, None)),
        }
    }
}
