//! The state machine: which calls run, and after whose decision.
//!
//! Feed [`Machine::step`] every event with the current time, carry out the effects in order, and send a `Tick`
//! at [`Machine::next_deadline`]. What the window shows is derived from the state.

mod admit;
mod call;
mod config;
mod effect;
mod event;
mod prompt;
mod run;
mod settle;
mod view;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use call::{Call, Session};
pub use call::{Grant, NameToType, Stage};
pub use config::{ARMING_DELAY, Config, MAX_CLIENTS, MAX_OPEN_CALLS, Presence};
pub use effect::{DecidedBy, Effect, Entry, Outcome, Record};
pub use event::{AgentEvent, Answer, Event, PersonEvent, SystemEvent};
use settle::Withdrawal;
pub use view::{ClientView, Dialog};

use crate::{CallId, ClientId, Target};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    config: Config,
    target: Option<Arc<Target>>,
    sessions: BTreeMap<ClientId, Session>,
    calls: BTreeMap<CallId, Call>,
    audit_works: bool,
    prompts_issued: u64,
    /// Writes that ran or are running, oldest first.
    recent_writes: VecDeque<run::RecentWrite>,
}

/// One step in progress: the machine, the time, and the effects so far.
struct Step<'a> {
    machine: &'a mut Machine,
    now: Duration,
    effects: Vec<Effect>,
}

impl Machine {
    pub fn new(config: Config) -> Self {
        let (sessions, calls, recent_writes) = Default::default();
        Self { config, target: None, sessions, calls, audit_works: true, prompts_issued: 0, recent_writes }
    }

    /// `now` is the time since any fixed moment, and never goes back.
    pub fn step(&mut self, now: Duration, event: impl Into<Event>) -> Vec<Effect> {
        let mut step = Step { machine: self, now, effects: Vec::new() };
        // Before the event, so that a late tick cannot let a late answer through.
        step.expire();
        match event.into() {
            Event::Agent(event) => step.agent(event),
            Event::Person(event) => step.person(event),
            Event::System(event) => step.system(event),
        }
        step.prompt_next();
        step.effects
    }

    /// When the next call expires.
    pub fn next_deadline(&self) -> Option<Duration> {
        self.calls.values().filter(|call| call.can_expire()).map(|call| call.deadline).min()
    }

    /// Where the call is, or `None` once it has settled.
    pub fn stage(&self, call: CallId) -> Option<Stage> {
        self.calls.get(&call).map(|call| call.stage)
    }

    /// Applies to calls from now on. Who is present cannot change.
    pub fn set_timeouts(&mut self, config: Config) {
        self.config = Config { presence: self.config.presence, ..config };
    }
}

impl Step<'_> {
    fn agent(&mut self, event: AgentEvent) {
        match event {
            AgentEvent::Opened { client } => self.open(client),
            AgentEvent::Named { client, name } => {
                if let Some(session) = self.machine.sessions.get_mut(&client) {
                    session.name = crate::clip(&name, 100).into();
                }
            }
            AgentEvent::Waits { client, timeout } => {
                if let Some(session) = self.machine.sessions.get_mut(&client) {
                    session.timeout = Some(timeout);
                }
            }
            AgentEvent::Called { client, call, request } => self.admit(client, call, request),
            AgentEvent::Cancelled { client, call } => {
                self.withdraw_all(Withdrawal::CallerLeft, |open| open.id == call && open.client == client);
            }
            AgentEvent::Closed { client } => {
                self.machine.sessions.remove(&client);
                self.withdraw_all(Withdrawal::CallerLeft, |call| call.client == client);
            }
        }
    }

    fn person(&mut self, event: PersonEvent) {
        match event {
            PersonEvent::Shown { prompt } => self.shown(prompt),
            PersonEvent::Answered { prompt, answer, typed_name, note } => {
                self.answered(prompt, answer, &typed_name, &note)
            }
            PersonEvent::LimitRaised { prompt, rows } => self.raise_limit(prompt, rows),
            PersonEvent::DeniedAll => self.deny_all(),
            PersonEvent::Revoked { client } => self.end_grants(Withdrawal::Revoked, |other| other == client),
            PersonEvent::RevokedAll => self.end_grants(Withdrawal::Revoked, |_| true),
            PersonEvent::Quit => {
                self.machine.config.presence = Presence::Absent;
                self.end_grants(Withdrawal::Quit, |_| true);
            }
            PersonEvent::Switched(target) => {
                self.end_grants(Withdrawal::Switched, |_| true);
                self.machine.target = target.map(Arc::new);
            }
        }
    }

    fn system(&mut self, event: SystemEvent) {
        match event {
            SystemEvent::Inspected { call, findings } => match self.machine.stage(call) {
                Some(Stage::Inspecting) => self.inspected(call, findings),
                Some(Stage::Rechecking) => self.rechecked(call, findings),
                _ => {}
            },
            SystemEvent::Previewed { call, impact } => self.previewed(call, impact),
            SystemEvent::Recorded { call } => self.recorded(call),
            SystemEvent::RecordFailed { call } => {
                self.record_failed(call);
                self.audit_failed();
            }
            SystemEvent::AuditFailed => self.audit_failed(),
            SystemEvent::AuditRestored => self.machine.audit_works = true,
            SystemEvent::Executed { call, rows } => self.executed(call, rows),
            SystemEvent::Finished { call, result } => self.finished(call, result),
            SystemEvent::Tick => {}
        }
    }

    fn end_grants(&mut self, cause: Withdrawal, applies: impl Fn(ClientId) -> bool) {
        for (_, session) in self.machine.sessions.iter_mut().filter(|(client, _)| applies(**client)) {
            (session.grant, session.parked) = (Grant::Ask, None);
        }
        self.withdraw_all(cause, |call| applies(call.client));
    }

    fn audit_failed(&mut self) {
        self.machine.audit_works = false;
        self.withdraw_all(Withdrawal::AuditFailed, |call| !call.stage.has_permit());
    }

    /// Takes the call out of the machine if it is at `stage`. The taker settles it or puts it back.
    fn take(&mut self, id: CallId, stage: Stage) -> Option<Call> {
        self.machine.calls.get(&id).filter(|call| call.stage == stage)?;
        self.machine.calls.remove(&id)
    }

    fn put(&mut self, call: Call, stage: Stage) {
        self.machine.calls.insert(call.id, Call { stage, ..call });
    }

    fn take_all(&mut self, applies: impl Fn(&Call) -> bool) -> Vec<Call> {
        self.machine.calls.extract_if(.., |_, call| applies(call)).map(|(_, call)| call).collect()
    }
}
