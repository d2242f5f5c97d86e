//! What can be seen of the core from outside, as plain data. Unlike permits, a test can forge it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use ide99_core::guard::{Findings, Trustable, Trusted};
use ide99_core::tool::{Transaction, Work};
use ide99_core::undo::{ChangeId, Recovery};
use ide99_core::{
    CallId, ClientId, ConnectionId, DecidedBy, Dialog, Effect, Entry, ErrorCode, Event, Outcome, PromptId, Target,
    Tier, UndoEffect,
};

/// One event, the effects that it had, and the dialog afterwards.
#[derive(Clone, Debug)]
pub struct Step {
    pub now: Duration,
    pub event: Event,
    pub outputs: Vec<Output>,
    pub screen: Option<Screen>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    Inspect { call: CallId, on: ConnectionId, trusted: Trusted, may_presume: bool },
    Trust { given_for: Option<CallId>, on: ConnectionId, functions: Vec<Trustable> },
    Preview { call: CallId, on: ConnectionId },
    Record { call: CallId, on: Option<ConnectionId>, by: DecidedBy, line: Line },
    Run { call: CallId, sql: String, target: Target, tier: Tier, findings: Box<Findings>, commits: bool },
    Commit { call: CallId, on: ConnectionId },
    Stop(CallId),
    Reply { call: CallId, on: Option<ConnectionId>, error: Option<ErrorCode> },
    Relay { call: CallId, of: CallId, on: ConnectionId, error: Option<ErrorCode> },
    TurnAway(ClientId),
    Undo(CallId, UndoOutput),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UndoOutput {
    Record(Line),
    Run { on: ConnectionId, changes: Vec<ChangeId>, may_commit: bool },
    Commit(ConnectionId),
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Previewing,
    Allowed { durable: bool },
    Denied,
    Joined(CallId),
    Ended(Outcome),
}

/// The part of the dialog that an approval is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Screen {
    pub prompt: PromptId,
    pub client: ClientId,
    pub sql: Arc<str>,
    pub target: Arc<Target>,
    pub moved_from: Option<ConnectionId>,
    pub tier: Tier,
    pub name_to_type: Option<Arc<str>>,
    pub trustable: Vec<Trustable>,
    pub row_limit: Option<u64>,
    /// By table: the rows that the preview counted, and those that an earlier run was measured to change.
    pub counted: BTreeMap<String, u64>,
    pub measured: BTreeMap<String, u64>,
    pub lists_rows: bool,
    pub says_every_row: bool,
    pub recovery: Option<Recovery>,
    pub rolls_back: bool,
    pub caller_waits: bool,
}

impl From<&Effect> for Output {
    fn from(effect: &Effect) -> Self {
        match effect {
            Effect::Inspect(permit) => Self::Inspect {
                call: permit.call(),
                on: permit.connection(),
                trusted: permit.trusted().clone(),
                may_presume: permit.may_presume(),
            },
            Effect::RecordTrust(record) => {
                Self::Trust { given_for: record.given_for, on: record.target.id, functions: record.functions.clone() }
            }
            Effect::Preview(permit) => Self::Preview { call: permit.call(), on: permit.connection() },
            Effect::Record(record) => {
                let on = record.target.as_ref().map(|target| target.id);
                Self::Record { call: record.call, on, by: record.decided_by, line: Line::from(&record.entry) }
            }
            Effect::Run(permit) => Self::Run {
                call: permit.call(),
                sql: permit.sql().to_owned(),
                target: permit.target().clone(),
                tier: permit.tier(),
                findings: Box::new(permit.findings().clone()),
                commits: matches!(permit.work(), Work::Sql(work) if work.transaction == Transaction::Committed),
            },
            Effect::Commit(permit) => Self::Commit { call: permit.call(), on: permit.connection() },
            Effect::Stop(call) => Self::Stop(*call),
            Effect::Reply { call, origin, result } => {
                let on = origin.as_ref().map(|origin| origin.target.id);
                Self::Reply { call: *call, on, error: result.as_ref().err().map(|failure| failure.code) }
            }
            Effect::Relay { call, of, origin, result, .. } => Self::Relay {
                call: *call,
                of: *of,
                on: origin.target.id,
                error: result.as_ref().err().map(|failure| failure.code),
            },
            Effect::TurnAway { client, .. } => Self::TurnAway(*client),
            Effect::Undo(UndoEffect::Record(record)) => {
                Self::Undo(record.call, UndoOutput::Record(Line::from(&record.entry)))
            }
            Effect::Undo(UndoEffect::Try(permit) | UndoEffect::Run(permit)) => {
                let (on, changes, may_commit) = (permit.connection(), permit.changes().to_vec(), permit.may_commit());
                Self::Undo(permit.call(), UndoOutput::Run { on, changes, may_commit })
            }
            Effect::Undo(UndoEffect::Commit(permit)) => {
                Self::Undo(permit.call(), UndoOutput::Commit(permit.connection()))
            }
            Effect::Undo(UndoEffect::Stop(call)) => Self::Undo(*call, UndoOutput::Stop),
        }
    }
}

impl From<&Entry> for Line {
    fn from(entry: &Entry) -> Self {
        match *entry {
            Entry::Allowed { durable, .. } => Self::Allowed { durable },
            Entry::Previewing => Self::Previewing,
            Entry::Denied(_) => Self::Denied,
            Entry::Joined { call } => Self::Joined(call),
            Entry::Ended { outcome, .. } => Self::Ended(outcome),
        }
    }
}

impl From<Dialog> for Screen {
    fn from(dialog: Dialog) -> Self {
        let changes =
            || dialog.impact.iter().flat_map(|impact| &impact.statements).filter_map(|found| found.rows.as_ref());
        let cascades = changes().flat_map(|rows| &rows.cascades).map(|cascade| (&cascade.table, &cascade.count));
        let counts = changes().map(|rows| (&rows.table, &rows.count)).chain(cascades);
        let measured = dialog.measured.iter().flat_map(|changes| &changes.tables);
        Self {
            counted: counts.filter_map(|(table, count)| Some((table.name.clone(), count.limit()?))).collect(),
            measured: measured.map(|change| (change.table.name.clone(), change.rows.total())).collect(),
            lists_rows: changes().any(|rows| rows.listing.is_some()),
            says_every_row: changes().any(|rows| rows.every_row),
            recovery: dialog.bound.recovery().cloned(),
            rolls_back: dialog.rolls_back,
            prompt: dialog.prompt,
            client: dialog.client,
            sql: dialog.request.sql().unwrap_or_default().into(),
            target: dialog.target,
            moved_from: dialog.moved_from.map(|target| target.id),
            tier: dialog.tier,
            name_to_type: dialog.name_to_type.map(|name| name.label().into()),
            trustable: dialog.trustable,
            row_limit: dialog.row_limit,
            caller_waits: dialog.caller_waits,
        }
    }
}
