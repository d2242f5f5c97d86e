use std::time::Duration;

/// How long a prompt must have been on screen before it can be approved.
pub const ARMING_DELAY: Duration = Duration::from_millis(600);
pub const MAX_CLIENTS: usize = 64;
pub const MAX_OPEN_CALLS: usize = 32;

/// What most clients wait for a reply.
const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
/// The least that a write has for its run, if it is approved at the last moment.
const LEAST_RUN_TIME: Duration = Duration::from_secs(7);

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
    /// The rows that a write may change where no count was shown.
    pub row_limit: u64,
    /// How long a database that gives no sign of life is waited for.
    pub silence_limit: Duration,
}

/// A client's one time-out, shared between the person and the run. Both count from the call's arrival.
pub(super) struct Budget {
    pub answer: Duration,
    /// `None` for a client that waits until it cancels.
    pub reply: Option<Duration>,
}

impl Config {
    pub fn new(presence: Presence) -> Self {
        Self {
            presence,
            read_timeout: Duration::from_secs(30),
            lock_timeout: Duration::from_secs(5),
            approval_wait: None,
            row_limit: 1_000,
            silence_limit: Duration::from_secs(30),
        }
    }

    /// `timeout` is the client's own, if it has said so.
    pub(super) fn budget(&self, client_name: &str, timeout: Option<Duration>) -> Budget {
        let shares = |timeout: Duration| (timeout / 6 * 5, timeout / 20 * 19);
        match timeout.map(shares) {
            Some((answer, reply)) => {
                Budget { answer: self.approval_wait.map_or(answer, |wait| wait.min(answer)), reply: Some(reply) }
            }
            None if matches!(client_name, "claude-code" | "Visual Studio Code") => {
                Budget { answer: self.approval_wait.unwrap_or(10 * USUAL_TIMEOUT), reply: None }
            }
            None => {
                let (answer, reply) = shares(USUAL_TIMEOUT);
                let answer = self.approval_wait.unwrap_or(answer);
                Budget { answer, reply: Some(reply.max(answer.saturating_add(LEAST_RUN_TIME))) }
            }
        }
    }
}
