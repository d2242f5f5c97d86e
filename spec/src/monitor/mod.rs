//! Follows a trace and names the first invariant that it breaks.
//!
//! `events` notes what the agents, the person and the adapters did. `outputs` judges what the core did about it,
//! `commit` whether a commit keeps to what was shown, `connections` whether a call keeps to its connection, and
//! `undo` whether an undo is the person's.

mod commit;
mod connections;
mod events;
mod outputs;
mod undo;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ide99_core::bound::Changes;
use ide99_core::guard::{Findings, Trustable};
use ide99_core::{CallId, ClientId, ConnectionEvent, ConnectionId, ErrorCode, Event, PersonEvent, Target, Tier};

use crate::Invariant::{
    BoundedQueues, FreshAnswer, InTime, NothingAfterWithdrawal, OwnConnection, Rearming, UndoAsPromised,
};
use crate::{Screen, Step, Violation};

// The contract's numbers, stated again so that a change to the core's is noticed.
const ARMING_DELAY: Duration = Duration::from_millis(600);
const MAX_CLIENTS: usize = 64;
const MAX_OPEN_CALLS: usize = 32;
const RUN_TIME: Duration = Duration::from_secs(7);
const SILENCE_LIMIT: Duration = Duration::from_secs(30);

/// A client on a connection.
type Seat = (ClientId, ConnectionId);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Monitor {
    approval_wait: Duration,
    /// `serve --read-only` was the person's decision about reads.
    reads_granted: bool,
    /// Each with the number of its opening.
    connections: BTreeMap<ConnectionId, (Arc<Target>, u64)>,
    openings: u64,
    active: Option<ConnectionId>,
    log_is_broken: bool,
    clients: BTreeSet<ClientId>,
    grants: BTreeSet<Seat>,
    /// Where the person or a grant last let each client work.
    places: BTreeMap<ClientId, ConnectionId>,
    trusted: BTreeSet<(ConnectionId, Trustable)>,
    has_ever_granted: bool,
    undo: Option<Box<undo::Undo>>,
    screen: Option<Screen>,
    shown_at: Option<Duration>,
    /// The most rows that the person has allowed by hand.
    raised_limit: u64,
    /// Writes that ended with nobody waiting, until an identical call hears of them.
    unheard: BTreeMap<CallId, Box<Call>>,
    /// A call is forgotten once it has ended, after which nothing more may happen for it.
    /// Boxed, as the model checker copies the monitor at every step, and a map's node has room for eleven.
    calls: BTreeMap<CallId, Box<Call>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Call {
    client: Option<ClientId>,
    sql: Arc<str>,
    target: Option<Arc<Target>>,
    opening: u64,
    /// It named no connection, and the active one was not its client's place.
    has_moved: bool,
    may_move: bool,
    tool_tier: Tier,
    /// What the tool and the findings make it at least.
    tier: Tier,
    /// It may go on after its caller's time is up.
    is_job: bool,
    lasts: bool,
    called_at: Duration,
    /// When it was last left to the checks before the question.
    inspected_at: Duration,
    /// What the person has trusted in its dialog, until that is in the log.
    trusting: Vec<Trustable>,
    allowed_at: Option<Duration>,
    findings: Option<Arc<Findings>>,
    has_preview_line: bool,
    may_preview: bool,
    /// The identical call whose result it waits for.
    joined: Option<CallId>,
    is_withdrawn: bool,
    /// Its caller's time is up, and it need not stop for that.
    goes_on: bool,
    caller_left: bool,
    approval: Option<Arc<Approval>>,
    /// Once it is allowed: whether its record was to be synced.
    durable: Option<bool>,
    is_recorded: bool,
    is_unchanged: bool,
    has_run: bool,
    is_stopped: bool,
    changes: Option<Arc<Changes>>,
    has_commit: bool,
    /// How the adapter said that it ended.
    finished: Option<Result<(), ErrorCode>>,
    has_final_record: bool,
    has_reply: bool,
}

/// A timely answer that lets the call on screen run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Approval {
    screen: Screen,
    typed_the_name: bool,
}

/// What the event of the current step gives the core leave to do.
#[derive(Default)]
struct Leave {
    approval: Option<Approval>,
    /// The seat that a timely answer allows, if it also settles the question.
    seat: Option<Seat>,
    grants: bool,
    moves: bool,
    trust: Vec<Trustable>,
    /// The event is an answer that must be ignored.
    is_void: bool,
}

impl Monitor {
    pub fn new(approval_wait: Duration, reads_granted: bool) -> Self {
        Self { approval_wait, reads_granted, ..Self::default() }
    }

    pub fn observe(&mut self, step: &Step) -> Result<(), Violation> {
        let mut overdue = Vec::new();
        for (id, call) in &mut self.calls {
            if call.deadline(self.approval_wait).is_some_and(|deadline| step.now >= deadline) {
                let goes_on = call.joined.is_some() || call.has_run && (call.is_job || call.has_commit);
                (call.is_withdrawn, call.goes_on) = (call.is_withdrawn || !goes_on, goes_on);
                overdue.push((*id, goes_on));
            }
        }
        let has_expired = !overdue.is_empty();
        self.judge_undo(step)?;
        let mut leave = self.note(step.now, &step.event);
        if leave.is_void && !has_expired {
            FreshAnswer.needs(step.outputs.is_empty() && step.screen == self.screen, "a void answer had an effect")?;
        }
        if matches!(step.event, Event::Connection(ConnectionEvent::Activated(_))) && !has_expired {
            OwnConnection.needs(step.outputs.is_empty() && step.screen == self.screen, "activating touched a call")?;
        }
        for output in &step.outputs {
            self.judge_connection(output)?;
            self.judge(step.now, output, &mut leave)?;
        }
        let is_answered = |id| self.calls.get(id).is_none_or(|call| call.has_reply);
        InTime
            .needs(overdue.iter().all(|(id, goes_on)| !goes_on || is_answered(id)), "a caller was left to give up")?;
        self.calls.retain(|_, call| !(call.has_final_record && (call.has_reply || call.caller_left)));
        self.check_open_calls()?;
        self.check_screen(step)
    }

    /// Whether every call has had its ending.
    pub fn is_at_rest(&self) -> bool {
        self.calls.is_empty()
    }

    fn check_open_calls(&self) -> Result<(), Violation> {
        BoundedQueues.needs(self.clients.len() <= MAX_CLIENTS, "a client too many was let in")?;
        self.calls.values().try_for_each(|call| {
            let siblings =
                self.calls.values().filter(|other| other.client == call.client && other.joined.is_none()).count();
            BoundedQueues.needs(siblings <= MAX_OPEN_CALLS, "a call too many was let in")?;
            let runs_on = call.is_withdrawn && call.has_run && !call.has_commit && !call.is_stopped;
            NothingAfterWithdrawal.needs(!runs_on, "a withdrawn call was left running")
        })
    }

    fn check_screen(&mut self, step: &Step) -> Result<(), Violation> {
        match (&self.screen, &step.screen) {
            (Some(old), Some(new)) if old.prompt == new.prompt => {
                let is_same = (old.client, &old.sql, &old.target) == (new.client, &new.sql, &new.target);
                Rearming.needs(is_same && new.tier <= old.tier, "the question changed under the same prompt")?;
                let by_hand = matches!(step.event, Event::Person(PersonEvent::LimitChosen { .. }));
                let grew = old.row_limit.is_some_and(|old| new.row_limit.is_none_or(|new| new > old));
                let is_set_aside = step.event == PersonEvent::SetAside { prompt: old.prompt }.into();
                Rearming.needs(!is_set_aside || !new.caller_waits, "a prompt came back from aside still armed")?;
                Rearming.needs(by_hand || !grew, "the row limit grew under the same prompt")?;
                let says_less = undo::level(new.recovery.as_ref()) < undo::level(old.recovery.as_ref());
                UndoAsPromised.needs(!says_less, "the promise shrank under the same prompt")?;
            }
            _ => self.shown_at = None,
        }
        self.screen.clone_from(&step.screen);
        Ok(())
    }
}

impl Call {
    fn deadline(&self, approval_wait: Duration) -> Option<Duration> {
        let (answer_by, reply_by) = (self.called_at + approval_wait, self.called_at + approval_wait + RUN_TIME);
        match self.allowed_at {
            _ if self.has_reply || self.caller_left => None,
            _ if self.joined.is_some() || self.has_commit => Some(reply_by),
            _ if self.is_withdrawn || self.is_stopped => None,
            _ if self.has_run => self.lasts.then_some(reply_by),
            Some(allowed_at) => Some(reply_by.min(allowed_at + SILENCE_LIMIT)),
            None if self.findings.is_none() && !self.sql.is_empty() => {
                Some(answer_by.min(self.inspected_at + SILENCE_LIMIT))
            }
            None => Some(answer_by),
        }
    }

    fn start_over(&mut self, now: Duration) {
        (self.inspected_at, self.findings, self.tier) = (now, None, self.tool_tier);
    }

    fn is_identical(&self, other: &Self) -> bool {
        self.lasts && other.lasts && (&self.sql, self.opening) == (&other.sql, other.opening)
    }

    /// The agent has left, which ends the call unless it has been told that the call goes on.
    fn lose_caller(&mut self) {
        self.is_withdrawn |= !self.has_reply && !self.goes_on;
        self.caller_left = true;
    }
}
