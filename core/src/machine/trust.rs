//! Functions that the guard cannot read, and that the person vouches for on one connection.

use std::sync::Arc;

use super::call::Call;
use super::settle::Withdrawal;
use super::{Effect, Machine, Stage, Step, TrustRecord};
use crate::guard::{Trustable, Trusted};
use crate::{CallId, ConnectionId, PromptId, Tier};

impl Machine {
    /// For each open connection.
    pub fn trusted(&self) -> impl Iterator<Item = (ConnectionId, Trusted)> {
        self.connections.iter().map(|(id, connection)| (*id, connection.trusted.clone()))
    }

    pub(super) fn trusted_for(&self, call: &Call) -> Option<&Trusted> {
        self.connections.get(&call.target.id).map(|connection| &connection.trusted)
    }
}

impl Call {
    /// Trust is for reads: it never makes a write look better known than it is.
    pub(super) fn goes_by_trust(&self) -> bool {
        self.request.tier == Some(Tier::Read) && self.needs_inspection()
    }

    pub(super) fn trustable(&self) -> &[Trustable] {
        if self.goes_by_trust() { &self.question.findings.trustable } else { &[] }
    }
}

impl Step<'_> {
    pub(super) fn trust(&mut self, prompt: PromptId) {
        let now = self.now;
        let offers = |call: &Call| call.prompt() == Some(prompt) && call.is_armed(now) && !call.trustable().is_empty();
        let Some(call) = self.take_all(offers).pop() else { return };
        let (target, functions) = (call.target.clone(), call.trustable().to_vec());
        self.effects.push(Effect::RecordTrust(TrustRecord { target, functions, given_for: Some(call.id) }));
        self.put(Call { since: now, ..call }, Stage::Trusting);
    }

    pub(super) fn trust_recorded(&mut self, id: CallId) {
        let Some(call) = self.take(id, Stage::Trusting) else { return };
        if let Some(connection) = self.machine.connections.get_mut(&call.target.id) {
            let trusted = Arc::make_mut(&mut connection.trusted);
            trusted.retain(|earlier| call.trustable().iter().all(|function| function.signature != earlier.signature));
            trusted.extend(call.trustable().iter().cloned());
        }
        // Those that wait behind it would otherwise ask about the same functions.
        let others = self.take_all(|other| {
            matches!(other.stage, Stage::Queued | Stage::Prompting { .. })
                && other.target.id == call.target.id
                && other.trustable().iter().any(|function| call.trustable().contains(function))
        });
        [call].into_iter().chain(others).for_each(|call| self.judge_anew(call));
    }

    pub(super) fn distrust(&mut self, id: ConnectionId, function: Trustable) {
        let Some(connection) = self.machine.connections.get_mut(&id) else { return };
        if Arc::make_mut(&mut connection.trusted).remove(&function) {
            let target = connection.target.clone();
            self.effects.push(Effect::RecordTrust(TrustRecord { target, functions: vec![function], given_for: None }));
            self.withdraw_all(Withdrawal::Distrusted, |call| call.target.id == id && call.goes_by_trust());
        }
    }

    pub(super) fn restore_trust(&mut self, id: ConnectionId, functions: &Trusted) {
        if let Some(connection) = self.machine.connections.get_mut(&id) {
            Arc::make_mut(&mut connection.trusted).extend(functions.iter().cloned());
        }
    }
}
