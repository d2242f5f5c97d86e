//! What can happen, typed by who can make it happen.

use std::sync::Arc;
use std::time::Duration;

use super::UndoEvent;
use crate::bound::Changes;
use crate::guard::{Findings, Trustable, Trusted};
use crate::hidden::Rules;
use crate::impact::Impact;
use crate::tool::Request;
use crate::undo::ChangeId;
use crate::{CallId, ClientId, ConnectionId, Failure, PromptId, Target};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    Agent(AgentEvent),
    Person(PersonEvent),
    Connection(ConnectionEvent),
    System(SystemEvent),
}

/// All that a transport can say. None of it can answer a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AgentEvent {
    Opened {
        client: ClientId,
    },
    /// The client's own, unverified name.
    Named {
        client: ClientId,
        name: Arc<str>,
    },
    /// How long the client is set to wait for a reply.
    Waits {
        client: ClientId,
        timeout: Duration,
    },
    Called {
        client: ClientId,
        call: CallId,
        request: Arc<Request>,
    },
    Cancelled {
        client: ClientId,
        call: CallId,
    },
    Closed {
        client: ClientId,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PersonEvent {
    /// The prompt is on screen. Approval is armed [`ARMING_DELAY`](super::ARMING_DELAY) after the first of these.
    Shown {
        prompt: PromptId,
    },
    /// `note` goes to the agent with a denial.
    Answered {
        prompt: PromptId,
        answer: Answer,
        typed_name: String,
        note: String,
    },
    /// Allows up to this many rows in all, and no fewer than were shown. `None` goes back to what was shown.
    LimitChosen {
        prompt: PromptId,
        rows: Option<u64>,
    },
    /// The prompt has left the screen unanswered, and must be armed anew when it is back.
    SetAside {
        prompt: PromptId,
    },
    /// Stops one call, and leaves its client's grants.
    Stopped {
        call: CallId,
    },
    /// Trusts the functions that the prompt offers, and has its call judged anew. It approves nothing.
    Trusted {
        prompt: PromptId,
    },
    /// Also stops the reads that are under way on that connection.
    Distrusted {
        connection: ConnectionId,
        function: Trustable,
    },
    /// What the person trusted on this connection in earlier runs.
    TrustRestored {
        connection: ConnectionId,
        functions: Trusted,
    },
    /// Denies every call that waits for an answer.
    DeniedAll,
    /// Ends all of the client's grants and stops its calls.
    Revoked {
        client: ClientId,
    },
    RevokedAll,
    /// Tries taking those writes back, and shows what that would do. `call` is an id that no call has. The connection
    /// may be one that is closed to agents.
    UndoAsked {
        call: CallId,
        target: Target,
        changes: Vec<ChangeId>,
    },
    /// Counts for a restore only if the person has chosen that.
    UndoConfirmed {
        call: CallId,
        chose_restore: bool,
    },
    /// Also closes the dialog of one that was refused.
    UndoCancelled {
        call: CallId,
    },
    /// The window is closing.
    Quit,
}

/// What the person does with connections. One that is closed to agents is never opened here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConnectionEvent {
    /// One that is open under the same id is replaced, as if it had been closed, but stays active if it was.
    Opened(Target),
    /// Ends its grants and its calls.
    Closed(ConnectionId),
    /// Where calls go that name no connection. It ends no grant and stops no call.
    Activated(Option<ConnectionId>),
    /// Says which columns are hidden, and stops the calls under way if that is news. With `None`, agents get nothing.
    Hides(ConnectionId, Option<Arc<Rules>>),
}

/// The dialog's four buttons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    AllowOnce,
    AllowReadOnlySession,
    AllowConfirmEach,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SystemEvent {
    Inspected {
        call: CallId,
        findings: Result<Arc<Findings>, Failure>,
    },
    /// The log says that the call is about to be previewed.
    PreviewRecorded {
        call: CallId,
    },
    /// May come several times, each with more facts.
    Previewed {
        call: CallId,
        impact: Arc<Impact>,
    },
    /// The log says that the person trusts what this call's dialog offered.
    TrustRecorded {
        call: CallId,
    },
    /// The call's decision is in the log, and on disk if the record asked for that.
    Recorded {
        call: CallId,
    },
    /// The call's decision could not be recorded.
    RecordFailed {
        call: CallId,
    },
    /// The log cannot be written.
    AuditFailed,
    AuditRestored,
    /// A write has run and waits, uncommitted, for a [`CommitPermit`](crate::CommitPermit) or a stop.
    Executed {
        call: CallId,
        changes: Arc<Changes>,
    },
    /// The rows that a write affected, or why the call failed. The result itself never enters the core.
    Finished {
        call: CallId,
        result: Result<Option<u64>, Failure>,
    },
    Undo {
        call: CallId,
        event: UndoEvent,
    },
    Tick,
}

impl From<AgentEvent> for Event {
    fn from(event: AgentEvent) -> Self {
        Self::Agent(event)
    }
}

impl From<PersonEvent> for Event {
    fn from(event: PersonEvent) -> Self {
        Self::Person(event)
    }
}

impl From<ConnectionEvent> for Event {
    fn from(event: ConnectionEvent) -> Self {
        Self::Connection(event)
    }
}

impl From<SystemEvent> for Event {
    fn from(event: SystemEvent) -> Self {
        Self::System(event)
    }
}
