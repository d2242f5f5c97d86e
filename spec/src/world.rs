//! The shipped core, with a clock and a note of what its adapters still owe it.

use std::collections::BTreeMap;
use std::time::Duration;

use ide99_core::undo::ChangeId;
use ide99_core::{
    ARMING_DELAY, AgentEvent, Answer, CallId, ClientId, Config, ConnectionEvent, ConnectionId, Effect, Event, Machine,
    PersonEvent, Presence, PromptId, SystemEvent, Tier,
};

use crate::{Action, Line, Output, Screen, Step, UndoMove, samples};

pub const APPROVAL_WAIT: Duration = Duration::from_secs(50);
/// Above the number of any call.
const UNDOS_FROM: u64 = 1_000_000;

/// The event that an adapter has been asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owed {
    Inspection {
        may_presume: bool,
    },
    PreviewRecord,
    Preview,
    TrustRecord,
    Record,
    /// A write's changes, before its commit.
    Execution {
        is_stopped: bool,
    },
    /// The end of work that needs no commit.
    Result {
        tier: Tier,
    },
    Commit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    pub machine: Machine,
    pub now: Duration,
    owed: BTreeMap<u64, Owed>,
    /// The client of each call that it may still cancel.
    callers: BTreeMap<u64, u64>,
    calls_made: u64,
    undos_asked: u64,
    active: Option<u64>,
    log_is_broken: bool,
    screen: Option<Screen>,
    shown_at: Option<Duration>,
}

impl World {
    /// With no client and no connection.
    pub fn new(presence: Presence) -> Self {
        let machine = Machine::new(Config { approval_wait: Some(APPROVAL_WAIT), ..Config::new(presence) });
        let (now, owed, callers, calls_made, active, log_is_broken, screen, shown_at) = Default::default();
        Self { machine, now, owed, callers, calls_made, undos_asked: 0, active, log_is_broken, screen, shown_at }
    }

    /// `None` if only time passed.
    pub fn apply(&mut self, action: Action) -> Option<Step> {
        let event = self.event(action)?;
        Some(self.send(event).0)
    }

    /// For events that no action stands for, and for tests of the effects' details.
    pub fn send(&mut self, event: impl Into<Event>) -> (Step, Vec<Effect>) {
        let event = event.into();
        let effects = self.machine.step(self.now, event.clone());
        let outputs: Vec<Output> = effects.iter().map(Output::from).collect();
        outputs.iter().for_each(|output| self.take_on(output));
        self.callers.retain(|call, _| self.machine.is_awaited(CallId(*call)));
        let screen = self.machine.dialog(self.now).map(Screen::from);
        if screen.as_ref().map(|screen| screen.prompt) != self.screen.as_ref().map(|screen| screen.prompt) {
            self.shown_at = None;
        }
        self.screen.clone_from(&screen);
        (Step { now: self.now, event, outputs, screen }, effects)
    }

    fn take_on(&mut self, output: &Output) {
        let (call, owed) = match *output {
            Output::Trust { given_for: Some(call), .. } => (call, Owed::TrustRecord),
            Output::Inspect { call, may_presume, .. } => (call, Owed::Inspection { may_presume }),
            Output::Preview { call, .. } => (call, Owed::Preview),
            Output::Record { call, line: Line::Allowed { .. }, .. } => (call, Owed::Record),
            Output::Record { call, line: Line::Previewing, .. } => (call, Owed::PreviewRecord),
            Output::Run { call, commits: true, .. } => (call, Owed::Execution { is_stopped: false }),
            Output::Run { call, tier, .. } => (call, Owed::Result { tier }),
            Output::Commit { call, .. } => (call, Owed::Commit),
            Output::Stop(call) => match self.owed.remove(&call.0) {
                Some(Owed::Execution { .. }) => (call, Owed::Execution { is_stopped: true }),
                None | Some(Owed::Inspection { .. } | Owed::PreviewRecord | Owed::Preview | Owed::TrustRecord) => {
                    return;
                }
                Some(owed) => (call, owed),
            },
            Output::Trust { given_for: None, .. } | Output::Undo(..) => return,
            Output::Record { .. } | Output::Reply { .. } | Output::Relay { .. } | Output::TurnAway(_) => return,
        };
        self.owed.insert(call.0, owed);
    }

    /// The event that the action stands for. The world takes it as sent.
    pub fn event(&mut self, action: Action) -> Option<Event> {
        let prompt = self.screen.as_ref().map_or(PromptId(0), |screen| screen.prompt);
        let name = self.screen.as_ref().and_then(|screen| screen.name_to_type.clone()).unwrap_or_default();
        let answered = |prompt, answer, typed: &str| {
            PersonEvent::Answered { prompt, answer, typed_name: typed.to_owned(), note: String::new() }.into()
        };
        if let Action::Inspected(call, _)
        | Action::PreviewRecorded(call)
        | Action::TrustRecorded(call)
        | Action::Recorded(call)
        | Action::RecordFails(call)
        | Action::Finished(call, _) = action
        {
            self.owed.remove(&call);
        }
        self.log_is_broken |=
            matches!(action, Action::RecordFails(_) | Action::LogFails | Action::Undo(UndoMove::RecordFails));
        Some(match action {
            Action::Open(client) => AgentEvent::Opened { client: ClientId(client) }.into(),
            Action::Call(client, kind) => return self.event(Action::CallOn(client, kind, 0)),
            Action::CallOn(client, kind, connection) => {
                self.calls_made += 1;
                self.callers.insert(self.calls_made, client);
                let (call, request) = (CallId(self.calls_made), kind.request_on(connection));
                AgentEvent::Called { client: ClientId(client), call, request }.into()
            }
            Action::Cancel(call) => {
                let client = ClientId(self.callers.remove(&call).unwrap_or_default());
                AgentEvent::Cancelled { client, call: CallId(call) }.into()
            }
            Action::Disconnect(client) => AgentEvent::Closed { client: ClientId(client) }.into(),
            Action::Inspected(call, found) => {
                SystemEvent::Inspected { call: CallId(call), findings: found.findings() }.into()
            }
            Action::Previewed(call, rows) => {
                SystemEvent::Previewed { call: CallId(call), impact: rows.impact() }.into()
            }
            Action::PreviewRecorded(call) => SystemEvent::PreviewRecorded { call: CallId(call) }.into(),
            Action::Recorded(call) => SystemEvent::Recorded { call: CallId(call) }.into(),
            Action::RecordFails(call) => SystemEvent::RecordFailed { call: CallId(call) }.into(),
            Action::Executed(call, did) => SystemEvent::Executed { call: CallId(call), changes: did.changes() }.into(),
            Action::Finished(call, ending) => {
                SystemEvent::Finished { call: CallId(call), result: ending.result() }.into()
            }
            Action::LogFails => SystemEvent::AuditFailed.into(),
            Action::LogRecovers => {
                self.log_is_broken = false;
                SystemEvent::AuditRestored.into()
            }
            Action::Tick => SystemEvent::Tick.into(),
            Action::Wait(milliseconds) => {
                self.now += Duration::from_millis(milliseconds);
                return None;
            }
            Action::Expire => {
                self.now = self.now.max(self.machine.next_deadline()?);
                return None;
            }
            Action::Show => {
                self.shown_at.get_or_insert(self.now);
                PersonEvent::Shown { prompt }.into()
            }
            Action::Answer(answer) => answered(prompt, answer, &name),
            Action::AnswerWithWrongName => answered(prompt, Answer::AllowConfirmEach, "order"),
            Action::AnswerOlderPrompt => {
                answered(PromptId(prompt.0.saturating_sub(1)), Answer::AllowConfirmEach, &name)
            }
            Action::RaiseLimit(rows) => PersonEvent::LimitChosen { prompt, rows: Some(rows) }.into(),
            Action::SetAside => PersonEvent::SetAside { prompt }.into(),
            Action::Trust => PersonEvent::Trusted { prompt }.into(),
            Action::TrustRecorded(call) => SystemEvent::TrustRecorded { call: CallId(call) }.into(),
            Action::Distrust(connection) => {
                PersonEvent::Distrusted { connection: ConnectionId(connection), function: samples::function() }.into()
            }
            Action::Stop(call) => PersonEvent::Stopped { call: CallId(call) }.into(),
            Action::DenyAll => PersonEvent::DeniedAll.into(),
            Action::Revoke(client) => PersonEvent::Revoked { client: ClientId(client) }.into(),
            Action::RevokeAll => PersonEvent::RevokedAll.into(),
            Action::Connect(connection) => ConnectionEvent::Opened(samples::target(connection)).into(),
            Action::Close(connection) => {
                self.active.take_if(|active| *active == connection);
                ConnectionEvent::Closed(ConnectionId(connection)).into()
            }
            Action::Activate(connection) => {
                self.active = (connection > 0).then_some(connection);
                ConnectionEvent::Activated(self.active.map(ConnectionId)).into()
            }
            Action::Quit => PersonEvent::Quit.into(),
            Action::AskUndo(connection) => {
                self.undos_asked += 1;
                let changes = vec![ChangeId(1), ChangeId(2)];
                PersonEvent::UndoAsked {
                    call: CallId(UNDOS_FROM + self.undos_asked),
                    target: samples::target(connection),
                    changes,
                }
                .into()
            }
            Action::Undo(step) => step.event(self.machine.undo().map_or(CallId(UNDOS_FROM), |undo| undo.call)),
        })
    }

    /// The next thing that must happen before the prompt on screen can be approved.
    pub(crate) fn arming_action(&self) -> Option<Action> {
        match self.shown_at {
            _ if !self.screen.as_ref()?.caller_waits => None,
            None => Some(Action::Show),
            Some(shown_at) => (self.now < shown_at + ARMING_DELAY).then_some(Action::Wait(600)),
        }
    }

    pub fn owed(&self) -> &BTreeMap<u64, Owed> {
        &self.owed
    }

    pub fn screen(&self) -> Option<&Screen> {
        self.screen.as_ref()
    }

    pub fn calls_made(&self) -> u64 {
        self.calls_made
    }

    pub fn undos_asked(&self) -> u64 {
        self.undos_asked
    }

    pub fn active(&self) -> Option<u64> {
        self.active
    }

    pub fn clients(&self) -> impl Iterator<Item = u64> {
        self.machine.clients().map(|client| client.id.0)
    }

    /// Whether nothing more will happen unless someone calls.
    pub fn is_quiet(&self) -> bool {
        self.owed.is_empty() && self.machine.next_deadline().is_none()
    }

    pub(crate) fn open_calls(&self) -> impl Iterator<Item = u64> {
        self.callers.keys().copied()
    }

    pub(crate) fn is_overdue(&self) -> bool {
        self.machine.next_deadline().is_some_and(|deadline| self.now >= deadline)
    }

    pub(crate) fn log_is_broken(&self) -> bool {
        self.log_is_broken
    }
}
