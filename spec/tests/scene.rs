//! The core with all the effects that it has had, for tests of their details.

use std::sync::Arc;

use ide99_core::tool::Request;
use ide99_core::{
    AgentEvent, Answer, CallId, ClientId, Dialog, Effect, Event, Failure, Grant, Permit, PersonEvent, Presence, Stage,
};
use ide99_spec::Action::{self, *};
use ide99_spec::{Found, Kind, World};
use serde_json::Value;

use crate::{ARM, ONCE, START};

pub(crate) const REPEAT: [Action; 2] = [Call(1, Kind::Write), Inspected(2, Found::Plain)];
pub(crate) const TIME_OUT: [Action; 2] = [Expire, Tick];

pub(crate) struct Scene {
    pub world: World,
    pub effects: Vec<Effect>,
}

pub(crate) fn scene(actions: &[Action]) -> Scene {
    Scene::with(Presence::Window).play(actions)
}

impl Scene {
    pub(crate) fn with(presence: Presence) -> Self {
        Self { world: World::new(presence), effects: Vec::new() }.play(&START)
    }

    pub(crate) fn play(mut self, actions: &[Action]) -> Self {
        for action in actions {
            if let Some(event) = self.world.event(*action) {
                self = self.send(event);
            }
        }
        self
    }

    pub(crate) fn send(mut self, event: impl Into<Event>) -> Self {
        self.effects.extend(self.world.send(event).1);
        self
    }

    /// A call from client 1, inspected.
    pub(crate) fn call(self, call: u64, tool: &str, arguments: Value) -> Self {
        let request = Arc::new(Request::parse(tool, arguments));
        self.send(AgentEvent::Called { client: ClientId(1), call: CallId(call), request })
            .play(&[Inspected(call, Found::Plain)])
    }

    pub(crate) fn approve(self, call: u64) -> Self {
        let writes = self.dialog().reasons.iter().any(|reason| reason.to_string().contains("nextval"));
        let found = if writes { Found::Writes } else { Found::Plain };
        self.play(&ARM).play(&[ONCE, Recorded(call), Inspected(call, found)])
    }

    pub(crate) fn dialog(&self) -> Dialog {
        self.world.machine.dialog(self.world.now).unwrap()
    }

    /// Each with its client and its connection.
    pub(crate) fn grants(&self) -> Vec<(u64, u64, Grant)> {
        let clients = self.world.machine.clients();
        clients.flat_map(|it| it.grants.into_iter().map(move |(target, grant)| (it.id.0, target.id.0, grant))).collect()
    }

    pub(crate) fn stage(&self, call: u64) -> Option<Stage> {
        self.world.machine.stage(CallId(call))
    }

    pub(crate) fn reply(&self, number: u64) -> Option<&Result<(), Failure>> {
        self.effects.iter().find_map(|effect| match effect {
            Effect::Reply { call, result, .. } | Effect::Relay { call, result, .. } if call.0 == number => Some(result),
            _ => None,
        })
    }

    pub(crate) fn failure(&self, number: u64) -> &Failure {
        self.reply(number).unwrap().as_ref().unwrap_err()
    }

    pub(crate) fn permit(&self) -> &Permit {
        self.effects.iter().rev().find_map(|it| if let Effect::Run(permit) = it { Some(permit) } else { None }).unwrap()
    }

    pub(crate) fn deny(self, note: &str) -> Self {
        let prompt = self.dialog().prompt;
        self.send(PersonEvent::Answered { prompt, answer: Answer::Deny, typed_name: String::new(), note: note.into() })
    }
}
