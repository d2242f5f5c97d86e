//! Functions that the guard cannot read, and that the person vouches for on one connection.

use std::sync::Arc;

use super::call::Call;
use super::question::Question;
use super::settle::Withdrawal;
use super::{Effect, Machine, Stage, Step, TrustRecord};
use crate::guard::{Trustable, Trusted};
use crate::{CallId, ConnectionId, PromptId, Tier};

impl Machine {
    pub fn trusted(&self) -> Option<(ConnectionId, Trusted)> {
        Some((self.target.as_ref()?.id, self.trusted.clone()))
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
        let trusted = Arc::make_mut(&mut self.machine.trusted);
        trusted.retain(|earlier| call.trustable().iter().all(|function| function.signature != earlier.signature));
        trusted.extend(call.trustable().iter().cloned());
        // Those that wait behind it would otherwise ask about the same functions.
        let others = self.take_all(|other| {
            matches!(other.stage, Stage::Queued | Stage::Prompting { .. })
                && other.trustable().iter().any(|function| call.trustable().contains(function))
        });
        for call in [call].into_iter().chain(others) {
            let question = Question::new(call.question.origin);
            self.inspect(Call { since: self.now, question, ..call }, Stage::Inspecting);
        }
    }

    pub(super) fn distrust(&mut self, function: Trustable) {
        let Some(target) = self.machine.target.clone() else { return };
        if Arc::make_mut(&mut self.machine.trusted).remove(&function) {
            self.effects.push(Effect::RecordTrust(TrustRecord { target, functions: vec![function], given_for: None }));
            self.withdraw_all(Withdrawal::Distrusted, Call::goes_by_trust);
        }
    }

    pub(super) fn restore_trust(&mut self, connection: ConnectionId, functions: &Trusted) {
        if self.machine.target.as_ref().is_some_and(|target| target.id == connection) {
            Arc::make_mut(&mut self.machine.trusted).extend(functions.iter().cloned());
        }
    }
}
