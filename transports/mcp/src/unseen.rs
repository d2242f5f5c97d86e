//! rmcp turns some calls down by itself: malformed ones, and those outside a session. The log must show them too.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ide99_core::ClientId;
use ide99_core::tool::Request;
use rmcp::model::RequestId;
use serde_json::Value;

use crate::Gateway;

/// One client's calls that have been read but have not reached the handler.
#[derive(Clone)]
pub(crate) struct UnseenCalls {
    gateway: Gateway,
    client: ClientId,
    lines: Arc<Mutex<HashMap<RequestId, Vec<u8>>>>,
}

impl UnseenCalls {
    pub(crate) fn new(gateway: Gateway, client: ClientId) -> Self {
        Self { gateway, client, lines: Arc::default() }
    }

    pub(crate) fn read(&self, id: RequestId, line: Vec<u8>) {
        self.lines().insert(id, line);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines().is_empty()
    }

    pub(crate) fn handled(&self, id: &RequestId) {
        self.lines().remove(id);
    }

    /// The id got an error. If it is one of these calls, returns once the core has logged it.
    pub(crate) fn rejected(&self, id: &RequestId) -> impl Future<Output = ()> + Send + use<> {
        let updates = self.lines().remove(id).map(|line| {
            let params = serde_json::from_slice::<Value>(&line).unwrap_or_default()["params"].take();
            let tool = params["name"].as_str().unwrap_or_default().to_owned();
            // No tool accepts an array, so the call is logged whole and nothing runs.
            self.gateway.call(self.client, Request::parse(&tool, Value::Array(vec![params]))).1
        });
        async move {
            if let Some(mut updates) = updates {
                updates.recv().await;
            }
        }
    }

    fn lines(&self) -> MutexGuard<'_, HashMap<RequestId, Vec<u8>>> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
