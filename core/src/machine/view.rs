//! What the window shows, derived from the state so that no message to show or hide it can be lost.

use std::sync::Arc;
use std::time::Duration;

use super::call::Call;
use super::{Grant, Machine, NameToType, Stage};
use crate::bound::{Bound, Changes};
use crate::guard::{Escape, Trustable};
use crate::hidden::ColumnName;
use crate::impact::Impact;
use crate::reason::Reason;
use crate::tool::{Request, Transaction};
use crate::{CallId, ClientId, PromptId, Target, Tier};

/// The approval dialog. All text in it comes from an agent or a database: pass it through [`crate::visible`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialog {
    /// Answers name this. It changes whenever approval must be armed anew.
    pub prompt: PromptId,
    /// Stays the same while the question does, also across `approval_timeout`: keep scroll and typed text by it.
    pub question: CallId,
    pub client: ClientId,
    /// The agent's claim.
    pub client_name: Arc<str>,
    /// The agent's claim.
    pub reason: Option<String>,
    /// Gives the tool and the whole SQL, or the arguments of a tool that takes no SQL.
    pub request: Arc<Request>,
    pub target: Arc<Target>,
    /// Where this client's last call went, if this one names no connection and another has become active since.
    pub moved_from: Option<Arc<Target>>,
    pub tier: Tier,
    /// The reasons for the tier, gravest first.
    pub reasons: Vec<Reason>,
    /// How many of them make it dangerous.
    pub dangerous_reasons: usize,
    pub name_to_type: Option<NameToType>,
    /// The functions that the person may trust, which would make this a plain read.
    pub trustable: Vec<Trustable>,
    /// The hidden columns that the statement will read as NULL.
    pub nulled: Vec<ColumnName>,
    /// More than a read, on a connection that this client was granted as read-only.
    pub is_exception: bool,
    /// The call runs and is then rolled back.
    pub rolls_back: bool,
    /// What a rollback would leave all the same.
    pub lasting: Vec<Escape>,
    /// False after `approval_timeout`: the dialog can be read and denied, but not approved.
    pub caller_waits: bool,
    /// `None` for a read, and until the first facts arrive.
    pub impact: Option<Arc<Impact>>,
    /// What the identical call did before it was rolled back.
    pub measured: Option<Arc<Changes>>,
    pub bound: Arc<Bound>,
    /// A write that changes more rows, in all tables together, is rolled back. `None` for a call with no COMMIT.
    pub row_limit: Option<u64>,
    /// How many whole seconds ago the same write ran.
    pub ran_seconds_ago: Option<u64>,
    /// The other calls that wait for an answer.
    pub queued: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClientView {
    pub id: ClientId,
    pub name: Arc<str>,
    /// On any other connection, everything asks.
    pub grants: Vec<(Arc<Target>, Grant)>,
}

/// An approved write that has not ended yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunningWrite {
    pub call: CallId,
    pub request: Arc<Request>,
    pub target: Arc<Target>,
    /// False once COMMIT is on its way, or it is being stopped already.
    pub can_stop: bool,
}

impl Machine {
    pub(super) fn prompting(&self) -> Option<&Call> {
        self.calls.values().find(|call| call.prompt().is_some())
    }

    pub fn dialog(&self, now: Duration) -> Option<Dialog> {
        let parked = || {
            let parked = self.sessions.values().filter_map(|session| session.parked.as_ref());
            parked
                .filter(|parked| parked.denied.is_none())
                .min_by_key(|parked| parked.prompt)
                .map(|parked| &parked.call)
        };
        let call = self.prompting().or_else(parked)?;
        let (tier, verdict) = (call.tier(), call.verdict());
        let rolls_back = tier > Tier::Read
            && matches!(call.plan.transaction(), Some(Transaction::ReadOnly | Transaction::RolledBack));
        // READ ONLY keeps a sequence from moving, but not another system from acting.
        let lasts = |escape: &&Escape| match escape {
            Escape::Sequence(_) => call.plan.transaction() == Some(Transaction::RolledBack),
            Escape::ForeignTable(_) | Escape::Outside(_) => rolls_back,
        };
        Some(Dialog {
            prompt: call.prompt()?,
            question: call.question.origin,
            client: call.client,
            client_name: call.client_name.clone(),
            reason: call.plan.reason.clone(),
            request: call.request.clone(),
            target: call.target.clone(),
            moved_from: call.moved.as_ref().map(|moved| moved.from.clone()),
            tier,
            reasons: verdict.entries().map(|(_, reason)| reason.clone()).collect(),
            dangerous_reasons: verdict.entries().filter(|(tier, _)| *tier > Tier::Write).count(),
            name_to_type: call.name_to_type(),
            trustable: call.trustable().to_vec(),
            nulled: call.question.findings.hiding.nulled.iter().cloned().collect(),
            is_exception: tier > Tier::Read && self.grant_for(call) == Some(Grant::ReadOnly),
            rolls_back,
            lasting: call.question.findings.escapes.iter().filter(lasts).cloned().collect(),
            caller_waits: self.calls.contains_key(&call.id),
            impact: call.question.impact.clone(),
            measured: call.question.attempt.as_ref().map(|attempt| attempt.changes.clone()),
            bound: call.question.bound.clone(),
            row_limit: call.row_limit(),
            ran_seconds_ago: self.recent_writes.recall(call, now).map(|(_, ago)| ago.as_secs()),
            queued: self.calls.values().filter(|call| call.stage == Stage::Queued).count(),
        })
    }

    pub fn running_writes(&self) -> impl Iterator<Item = RunningWrite> {
        self.calls.values().filter(|call| call.stage.has_permit() && call.tier() > Tier::Read).map(|call| {
            RunningWrite {
                call: call.id,
                request: call.request.clone(),
                target: call.target.clone(),
                can_stop: call.stage == Stage::Running && call.ending.is_none(),
            }
        })
    }

    pub fn clients(&self) -> impl Iterator<Item = ClientView> {
        self.sessions.iter().map(|(id, session)| ClientView {
            id: *id,
            name: session.name.clone(),
            grants: (session.grants.iter())
                .filter_map(|(connection, grant)| Some((self.connections.get(connection)?.target.clone(), *grant)))
                .collect(),
        })
    }
}
