use std::path::PathBuf;
use std::time::SystemTime;

use ide99_core::{ClientView, Dialog};
use ide99_mcp::SampleLine;

/// Everything about agents that the window shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    pub dialog: Option<Dialog>,
    pub clients: Vec<Client>,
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
