use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use ide99_core::guard::Trusted;
use ide99_core::tool::Request;
use ide99_core::{CallId, ClientView, ConnectionId, Dialog, Failure, Outcome, RunningWrite, Target, Undo};
use ide99_mcp::SampleLine;

/// Everything about agents that the window shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    pub dialog: Option<Dialog>,
    pub undo: Option<Undo>,
    pub clients: Vec<Client>,
    pub running: Vec<RunningWrite>,
    /// For each connection that is open to agents.
    pub trusted: Vec<(ConnectionId, Trusted)>,
    /// The last few approved writes to have ended, oldest first.
    pub ended: Vec<Ended>,
    /// Why the log cannot be written. Agents are refused meanwhile.
    pub audit_problem: Option<String>,
    pub listening: Option<PathBuf>,
    /// The sample agent's exchange so far.
    pub sample: Vec<SampleLine>,
    pub sample_running: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Client {
    pub view: ClientView,
    pub first_seen: SystemTime,
    /// To about a second, so that a busy client does not keep the window repainting.
    pub last_active: SystemTime,
}

/// How a call that the person approved has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ended {
    pub call: CallId,
    pub request: Arc<Request>,
    pub target: Arc<Target>,
    pub outcome: Outcome,
    pub failure: Option<Failure>,
    pub rows_changed: Option<u64>,
}
