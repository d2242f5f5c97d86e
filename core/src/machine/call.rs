//! One call and one session, as the machine keeps them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::DecidedBy;
use super::connection::{Move, Opening};
use super::question::Question;
use crate::bound::Changes;
use crate::guard::{Terms, Trusted};
use crate::hidden::Rules;
use crate::tool::{Plan, Request};
use crate::{CallId, ClientId, ConnectionId, Failure, InspectPermit, PromptId, Target, Tier};

/// What one client may do unasked on one connection. No variant can express "writes run unasked".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grant {
    /// Reads run; a write asks, marked as an exception.
    ReadOnly,
    /// Reads run; every write asks.
    ConfirmEach,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Session {
    pub name: Arc<str>,
    /// On any other connection, everything asks.
    pub grants: BTreeMap<ConnectionId, Grant>,
    /// Where its last call went. Past the first, only a call that was allowed counts, or the repeat of a denied move
    /// would pass unasked.
    pub last_target: Option<Arc<Target>>,
    /// How long the client says that it waits for a reply.
    pub timeout: Option<Duration>,
    pub parked: Option<Box<Parked>>,
}

/// A dialog whose call timed out, kept for the identical call to resume.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Parked {
    pub call: Call,
    pub prompt: PromptId,
    /// When the person denied it meanwhile, and their note.
    pub denied: Option<(Duration, String)>,
}

/// Where an open call is. A settled call is forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Inspecting,
    Queued,
    Prompting {
        prompt: PromptId,
        shown_at: Option<Duration>,
    },
    /// The person has trusted its functions, which counts once it is in the log.
    Trusting,
    Recording,
    /// Approved and recorded; the objects are compared once more with those that were shown.
    Rechecking,
    Running,
    Committing,
}

impl Stage {
    pub(super) fn has_permit(self) -> bool {
        matches!(self, Self::Running | Self::Committing)
    }

    pub(super) fn is_undecided(self) -> bool {
        matches!(self, Self::Inspecting | Self::Queued | Self::Prompting { .. } | Self::Trusting)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub id: CallId,
    pub client: ClientId,
    pub client_name: Arc<str>,
    pub request: Arc<Request>,
    pub plan: Arc<Plan>,
    pub target: Arc<Target>,
    pub opening: Opening,
    pub hidden: Arc<Rules>,
    pub moved: Option<Move>,
    pub stage: Stage,
    /// When its inspection began, and from its decision on, when that was made.
    pub since: Duration,
    /// When the person's time to answer ends.
    pub answer_by: Duration,
    pub decided_by: DecidedBy,
    /// `None` once nobody waits for the reply.
    pub caller: Option<Caller>,
    /// Why the call must go no further, once that is known but its record or its work is still under way.
    pub ending: Option<Failure>,
    pub measured: Option<Arc<Changes>>,
    pub question: Question,
}

/// Who waits for a call's reply: the call itself, or an identical one that has joined it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Caller {
    pub call: CallId,
    pub client: ClientId,
    pub names_connection: bool,
    /// Just before the client gives up.
    pub reply_by: Option<Duration>,
}

impl Call {
    pub(super) fn needs_inspection(&self) -> bool {
        !self.plan.sql.is_empty()
    }

    pub(super) fn inspect_permit(&self, trusted: Option<&Trusted>) -> InspectPermit {
        InspectPermit {
            call: self.id,
            connection: self.target.id,
            plan: self.plan.clone(),
            terms: Terms {
                trusted: trusted.filter(|_| self.goes_by_trust()).cloned().unwrap_or_default(),
                hidden: Some(self.hidden.clone()),
            },
            may_presume: false,
            is_recheck: self.decided_by == DecidedBy::Person,
            is_asked_about: self.tier() > Tier::Read,
            findings: self.question.findings.clone(),
        }
    }

    /// As it is to run, with a stand-in for each table whose hidden columns it would take in.
    pub(super) fn screened_plan(&self) -> Arc<Plan> {
        self.question.findings.hiding.plan.clone().unwrap_or_else(|| self.plan.clone())
    }

    /// Whether this is a write with that fingerprint, for that connection.
    pub(super) fn is(&self, opening: Opening, fingerprint: u64) -> bool {
        self.plan.lasts() && (self.opening, self.plan.fingerprint) == (opening, fingerprint)
    }

    /// When the present stage has taken too long.
    pub(super) fn deadline(&self, silence_limit: Duration) -> Option<Duration> {
        let silent_by = self.since.saturating_add(silence_limit);
        let reply_by = self.caller.and_then(|caller| caller.reply_by);
        match self.stage {
            _ if self.ending.is_some() => None,
            Stage::Inspecting | Stage::Trusting => Some(self.answer_by.min(silent_by)),
            Stage::Queued | Stage::Prompting { .. } => Some(self.answer_by),
            Stage::Recording | Stage::Rechecking => Some(reply_by.map_or(silent_by, |by| by.min(silent_by))),
            Stage::Running | Stage::Committing => reply_by.filter(|_| self.plan.lasts()),
        }
    }
}
