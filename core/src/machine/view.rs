//! What the window shows, derived from the state so that no message to show or hide it can be lost.

use std::sync::Arc;
use std::time::Duration;

use super::call::Call;
use super::{Grant, Machine, NameToType, Stage};
use crate::impact::Impact;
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
    pub tier: Tier,
    /// The guard's reasons for the tier.
    pub reasons: Vec<String>,
    pub name_to_type: Option<NameToType>,
    /// More than a read, in a session that was granted as read-only.
    pub is_exception: bool,
    /// The call runs and is then rolled back.
    pub rolls_back: bool,
    /// False after `approval_timeout`: the dialog can be read and denied, but not approved.
    pub caller_waits: bool,
    /// `None` for a read, and until the first facts arrive.
    pub impact: Option<Arc<Impact>>,
    /// A write that affects more rows is rolled back. `None`: there is no limit.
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
    pub grant: Grant,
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
        let tier = call.tier();
        Some(Dialog {
            prompt: call.prompt()?,
            question: call.question.origin,
            client: call.client,
            client_name: call.client_name.clone(),
            reason: call.plan.reason.clone(),
            request: call.request.clone(),
            target: call.target.clone(),
            tier,
            reasons: call.verdict().reasons(),
            name_to_type: call.name_to_type(),
            // A session with a grant is never asked about a read.
            is_exception: self.sessions.get(&call.client)?.grant == Grant::ReadOnly,
            rolls_back: tier > Tier::Read
                && matches!(call.plan.transaction(), Some(Transaction::ReadOnly | Transaction::RolledBack)),
            caller_waits: self.calls.contains_key(&call.id),
            impact: call.question.impact.clone(),
            row_limit: call.question.row_limit(),
            ran_seconds_ago: self.last_ran(call, now).map(|ago| ago.as_secs()),
            queued: self.calls.values().filter(|call| call.stage == Stage::Queued).count(),
        })
    }

    pub fn clients(&self) -> impl Iterator<Item = ClientView> {
        self.sessions.iter().map(|(id, session)| ClientView {
            id: *id,
            name: session.name.clone(),
            grant: session.grant,
        })
    }
}
