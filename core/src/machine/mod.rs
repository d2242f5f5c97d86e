//! The state machine: which calls run, and after whose decision.
//!
//! Feed [`Machine::step`] every event with the current time, carry out the effects in order, and send a `Tick`
//! at [`Machine::next_deadline`]. What the window shows is derived from the state.

mod admit;
mod call;
mod config;
mod connection;
mod effect;
mod event;
mod job;
mod memory;
mod name_to_type;
mod prompt;
mod question;
mod run;
mod settle;
mod trust;
mod undo;
mod view;

use std::collections::BTreeMap;
use std::time::Duration;

use call::{Call, Session};
pub use call::{Grant, Stage};
pub use config::{ARMING_DELAY, Config, MAX_CLIENTS, MAX_OPEN_CALLS, Presence};
use connection::Connection;
pub use effect::{DecidedBy, Effect, Entry, Origin, Outcome, Record, TrustRecord};
pub use event::{AgentEvent, Answer, ConnectionEvent, Event, PersonEvent, SystemEvent};
use memory::Memory;
pub use name_to_type::NameToType;
use settle::Withdrawal;
pub use undo::{Undo, UndoEffect, UndoEvent, UndoStage};
pub use view::{ClientView, Dialog, RunningWrite};

use crate::{CallId, ClientId, ConnectionId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    config: Config,
    /// Only those that are open to agents.
    connections: BTreeMap<ConnectionId, Connection>,
    active: Option<ConnectionId>,
    openings: u64,
    sessions: BTreeMap<ClientId, Session>,
    calls: BTreeMap<CallId, Call>,
    audit_works: bool,
    prompts_issued: u64,
    /// Writes that ran or are running.
    recent_writes: Memory<CallId, 600>,
    attempts: Memory<question::Attempt, 3_600>,
    unheard: Memory<job::Unheard, 3_600>,
    undo: Option<Box<Undo>>,
}

/// One step in progress: the machine, the time, and the effects so far.
struct Step<'a> {
    machine: &'a mut Machine,
    now: Duration,
    effects: Vec<Effect>,
}

impl Machine {
    pub fn new(config: Config) -> Self {
        let (sessions, calls, recent_writes, attempts, unheard) = Default::default();
        let (connections, active, openings, prompts_issued) = Default::default();
        Self {
            config,
            connections,
            active,
            openings,
            sessions,
            calls,
            audit_works: true,
            prompts_issued,
            recent_writes,
            attempts,
            unheard,
            undo: None,
        }
    }

    /// `now` is the time since any fixed moment, and never goes back.
    pub fn step(&mut self, now: Duration, event: impl Into<Event>) -> Vec<Effect> {
        let mut step = Step { machine: self, now, effects: Vec::new() };
        // Before the event, so that a late tick cannot let a late answer through.
        step.expire();
        match event.into() {
            Event::Agent(event) => step.agent(event),
            Event::Person(event) => step.person(event),
            Event::Connection(event) => step.connection(event),
            Event::System(event) => step.system(event),
        }
        step.prompt_next();
        step.effects
    }

    /// When the next call expires.
    pub fn next_deadline(&self) -> Option<Duration> {
        self.calls.values().filter_map(|call| call.deadline(self.config.silence_limit)).min()
    }

    /// Where the call is, or `None` once it has settled.
    pub fn stage(&self, call: CallId) -> Option<Stage> {
        self.calls.get(&call).map(|call| call.stage)
    }

    /// The call that waits for this one's reply: itself, or one that has joined it.
    pub fn caller(&self, call: CallId) -> Option<CallId> {
        Some(self.calls.get(&call)?.caller?.call)
    }

    /// Whether this call still waits for its reply.
    pub fn is_awaited(&self, call: CallId) -> bool {
        self.calls.values().any(|work| work.caller.is_some_and(|caller| caller.call == call))
    }

    /// Whether a reply may yet go to this call, or release its result.
    pub fn holds(&self, call: CallId) -> bool {
        self.calls.contains_key(&call)
            || self.is_awaited(call)
            || self.unheard.values().any(|unheard| unheard.call == call)
    }

    /// Whether every call has settled.
    pub fn is_idle(&self) -> bool {
        self.calls.is_empty() && !self.is_undoing()
    }

    /// Applies to calls from now on. Who is present cannot change.
    pub fn set_timeouts(&mut self, config: Config) {
        self.config = Config { presence: self.config.presence, ..config };
    }

    fn grant_for(&self, call: &Call) -> Option<Grant> {
        self.sessions.get(&call.client)?.grants.get(&call.target.id).copied()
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
                self.caller_left(|caller| caller.call == call && caller.client == client);
            }
            AgentEvent::Closed { client } => {
                self.machine.sessions.remove(&client);
                self.caller_left(|caller| caller.client == client);
            }
        }
    }

    fn person(&mut self, event: PersonEvent) {
        match event {
            PersonEvent::Shown { prompt } => self.shown(prompt),
            PersonEvent::Answered { prompt, answer, typed_name, note } => {
                self.answered(prompt, answer, &typed_name, &note)
            }
            PersonEvent::LimitChosen { prompt, rows } => self.choose_limit(prompt, rows),
            PersonEvent::SetAside { prompt } => self.set_aside(prompt),
            PersonEvent::Stopped { call } => self.withdraw_all(Withdrawal::Stopped, |open| open.id == call),
            PersonEvent::Trusted { prompt } => self.trust(prompt),
            PersonEvent::Distrusted { connection, function } => self.distrust(connection, function),
            PersonEvent::TrustRestored { connection, functions } => self.restore_trust(connection, &functions),
            PersonEvent::DeniedAll => self.deny_all(),
            PersonEvent::Revoked { client } => self.end_grants(Withdrawal::Revoked, |other, _| other == client),
            PersonEvent::RevokedAll => self.end_grants(Withdrawal::Revoked, |_, _| true),
            PersonEvent::UndoAsked { call, target, changes } => self.ask_undo(call, target, changes),
            PersonEvent::UndoConfirmed { call, chose_restore } => self.confirm_undo(call, chose_restore),
            PersonEvent::UndoCancelled { call } => self.cancel_undo(|undo, _| undo == call),
            PersonEvent::Quit => {
                self.cancel_undo(|_, _| true);
                self.machine.config.presence = Presence::Absent;
                self.end_grants(Withdrawal::Quit, |_, _| true);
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
            SystemEvent::PreviewRecorded { call } => self.preview_recorded(call),
            SystemEvent::Previewed { call, impact } => self.previewed(call, impact),
            SystemEvent::TrustRecorded { call } => self.trust_recorded(call),
            SystemEvent::Recorded { call } => self.recorded(call),
            SystemEvent::RecordFailed { call } => {
                self.record_failed(call);
                self.audit_failed();
            }
            SystemEvent::AuditFailed => self.audit_failed(),
            SystemEvent::AuditRestored => self.machine.audit_works = true,
            SystemEvent::Executed { call, changes } => self.executed(call, changes),
            SystemEvent::Finished { call, result } => self.finished(call, result),
            SystemEvent::Undo { call, event } => self.undo_event(call, event),
            SystemEvent::Tick => {}
        }
    }

    fn caller_left(&mut self, is_gone: impl Fn(&call::Caller) -> bool) {
        self.release_joiners(None, |caller, _| is_gone(caller));
        self.withdraw_all(Withdrawal::CallerLeft, |call| call.caller.as_ref().is_some_and(&is_gone));
    }

    fn end_grants(&mut self, cause: Withdrawal, applies: impl Fn(ClientId, ConnectionId) -> bool) {
        for (client, session) in &mut self.machine.sessions {
            session.grants.retain(|connection, _| !applies(*client, *connection));
            session.parked.take_if(|parked| applies(*client, parked.call.target.id));
        }
        self.withdraw_all(cause, |call| applies(call.client, call.target.id));
        self.release_joiners(Some(&cause.failure()), |caller, connection| applies(caller.client, connection));
    }

    fn audit_failed(&mut self) {
        self.machine.audit_works = false;
        self.end_undo_for_lack_of_log();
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
