use std::time::Duration;

/// How long a prompt must have been on screen before it can be approved.
pub const ARMING_DELAY: Duration = Duration::from_millis(600);
pub const MAX_CLIENTS: usize = 64;
pub const MAX_OPEN_CALLS: usize = 32;

/// Who is there to ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Presence {
    /// A person, at the window.
    Window,
    /// Nobody, but `serve --read-only` has granted reads.
    Unattended,
    /// Nobody: the bridge, while the window is closed.
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    pub presence: Presence,
    pub read_timeout: Duration,
    /// How long a write waits for a lock.
    pub lock_timeout: Duration,
    /// How long a call waits for an answer. `None` goes by how long its client is known to wait.
    pub approval_wait: Option<Duration>,
}

impl Config {
    pub fn new(presence: Presence) -> Self {
        Self {
            presence,
            read_timeout: Duration::from_secs(30),
            lock_timeout: Duration::from_secs(5),
            approval_wait: None,
        }
    }

    /// Just under the client's own timeout. Only clients that cancel a call when they give it up get longer.
    pub(super) fn wait_for(&self, client_name: &str) -> Duration {
        self.approval_wait.unwrap_or(Duration::from_secs(match client_name {
            "claude-code" | "Visual Studio Code" => 600,
            _ => 50,
        }))
    }
}
