//! What the core asks its adapters to do, in the order given.

use std::sync::Arc;
use std::time::Duration;

use super::UndoEffect;
use crate::guard::Trustable;
use crate::tool::Request;
use crate::{CallId, ClientId, CommitPermit, Failure, InspectPermit, Permit, Target, Tier};

#[derive(Debug)]
pub enum Effect {
    /// Answer with `Inspected`.
    Inspect(InspectPermit),
    /// Answer with `Previewed`.
    Preview(InspectPermit),
    /// Answer an allowing decision with `Recorded` or `RecordFailed`, a preview's line with `PreviewRecorded`, and
    /// any other failure with `AuditFailed`.
    Record(Record),
    /// Answer trust that is given with `TrustRecorded`, and any failure with `AuditFailed`.
    RecordTrust(TrustRecord),
    /// Answer with `Finished`; a write to be committed first reports `Executed`.
    Run(Permit),
    Commit(CommitPermit),
    /// Give up what is under way for the call. One that runs is rolled back, and still reports `Finished`.
    Stop(CallId),
    /// `Ok` releases the result that the adapter holds, if that came from the origin's connection.
    Reply {
        call: CallId,
        /// `None` for a call that was turned down before it went anywhere.
        origin: Option<Origin>,
        result: Result<(), Failure>,
    },
    /// The same for a call that joined an identical one, `of`, which ended `ago`. The result is that one's.
    Relay {
        call: CallId,
        of: CallId,
        ago: Duration,
        origin: Origin,
        result: Result<(), Failure>,
    },
    Undo(UndoEffect),
    /// The client is one too many.
    TurnAway {
        client: ClientId,
        failure: Failure,
    },
}

/// The connection that a reply is from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub target: Arc<Target>,
    /// The agent named no connection and might think of another, so the reply says which it was.
    pub is_told: bool,
}

/// A line for each function, for the audit log.
#[derive(Clone, Debug)]
pub struct TrustRecord {
    pub target: Arc<Target>,
    pub functions: Vec<Trustable>,
    /// The call in whose dialog they are trusted. `None` when that is revoked.
    pub given_for: Option<CallId>,
}

/// One line for the audit log.
#[derive(Clone, Debug)]
pub struct Record {
    pub call: CallId,
    pub client: ClientId,
    pub client_name: Arc<str>,
    pub request: Arc<Request>,
    pub target: Option<Arc<Target>>,
    /// `None` for a tool that does not exist.
    pub tier: Option<Tier>,
    pub decided_by: DecidedBy,
    pub rows_previewed: Option<u64>,
    pub row_limit: Option<u64>,
    pub entry: Entry,
}

impl Record {
    pub fn is_approved_write(&self) -> bool {
        self.decided_by == DecidedBy::Person && self.tier > Some(Tier::Read)
    }
}

#[derive(Clone, Debug)]
pub enum Entry {
    /// The agent's conditions are about to run in read-only queries.
    Previewing,
    /// `durable`: it must be on disk before `Recorded` is reported.
    /// `if_unchanged`: it runs only if the server finds the facts that it was judged by unchanged.
    Allowed { durable: bool, if_unchanged: bool },
    /// The call's last line.
    Denied(Failure),
    /// The last line of a call that does not run, because an identical one does or did.
    Joined { call: CallId },
    /// The last line of an allowed call, unless it was allowed on facts that had changed.
    Ended {
        outcome: Outcome,
        failure: Option<Failure>,
        rows_affected: Option<u64>,
        /// In all tables, as measured.
        rows_changed: Option<u64>,
        duration: Duration,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DecidedBy {
    /// An answer to this very call.
    Person,
    /// The client's read grant on that connection.
    Grant,
    /// `serve --read-only`.
    Flag,
    Policy,
    Timeout,
    /// The client cancelled or left.
    Client,
}

impl DecidedBy {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Grant => "grant",
            Self::Flag => "flag",
            Self::Policy => "policy",
            Self::Timeout => "timeout",
            Self::Client => "client",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Succeeded,
    Failed,
    Cancelled,
    Unknown,
}
