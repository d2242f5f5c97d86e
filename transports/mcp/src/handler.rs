//! rmcp's view of ide99: lists the tools and passes calls on.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use ide99_core::AgentEvent;
use ide99_core::tool::ToolSpec;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use crate::calls::{Call, Calls};
use crate::listing;
use crate::unseen::UnseenCalls;

pub(crate) struct Handler {
    calls: Arc<Calls>,
    name: Mutex<String>,
    unseen: UnseenCalls,
    /// The session has a revision of its own, from before each request named one.
    pub takes_plain_calls: Arc<AtomicBool>,
}

impl Handler {
    pub(crate) fn new(calls: Arc<Calls>, unseen: UnseenCalls) -> Self {
        Self { calls, name: Mutex::default(), unseen, takes_plain_calls: Arc::default() }
    }

    fn introduce(&self, info: Option<Implementation>) {
        let mut known = self.name.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Implementation { name, .. }) = info.filter(|info| info.name != *known) {
            self.calls.gateway.tell(AgentEvent::Named { client: self.calls.client, name: name.as_str().into() });
            *known = name;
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
        self.introduce(context.client_info());
        let is_older = |revision: ProtocolVersion| revision.as_str() < ProtocolVersion::V_2026_07_28.as_str();
        let is_plain = context.meta.protocol_version().is_none() && context.meta.client_info().is_none();
        self.takes_plain_calls.store(is_plain && context.protocol_version().is_some_and(is_older), Ordering::Relaxed);
        let exists = ToolSpec::named(&params.name).is_some();
        let call = Call {
            id: context.id.into_json_value(),
            tool: params.name.into_owned(),
            arguments: params.arguments.map_or(Value::Null, Value::Object),
            progress_token: context.meta.get_progress_token(),
        };
        match self.calls.make(call, context.ct.cancelled()).await {
            Some(Ok(text)) => Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into()),
            Some(Err(failure)) if exists => {
                Ok(CallToolResult::error(vec![ContentBlock::text(failure.to_json())]).into())
            }
            Some(Err(failure)) => Err(ErrorData::invalid_params(failure.message, None)),
            // rmcp sends no reply to a cancelled call.
            None => Err(ErrorData::internal_error("The call was cancelled.", None)),
        }
    }
}
