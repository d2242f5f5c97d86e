//! Work that outlasts its caller's time-out. It goes on under its one approval, and the identical call joins it.

use super::call::{Call, Caller};
use super::{DecidedBy, Effect, Entry, Stage, Step};
use crate::{CallId, ClientId, ConnectionId, ErrorCode, Failure};

/// The ending of a write that nobody has heard yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Unheard {
    pub call: CallId,
    pub client: ClientId,
    pub result: Result<(), Failure>,
}

fn still_running() -> Failure {
    let message = "The approved call is still running, and goes on. \
        Call again with the same arguments to wait for its result; it will not run twice.";
    Failure::new(ErrorCode::StillRunning, message)
}

impl Step<'_> {
    /// The caller's time is up, but the work goes on.
    pub(super) fn detach(&mut self, mut call: Call) {
        let failure = match call.stage {
            Stage::Committing if !call.plan.is_job() => Failure::new(
                ErrorCode::OutcomeUnknown,
                "COMMIT was sent, and the server has not answered yet. \
                 Call again with the same arguments to hear how it ended; it will not run twice.",
            ),
            _ => still_running(),
        };
        if let Some(caller) = call.caller.take() {
            self.send_off(&call, caller, failure);
        }
        let stage = call.stage;
        self.put(call, stage);
    }

    /// Gives the call back, unless identical work is under way or has ended unheard.
    ///
    /// A job's result holds no rows, so any client may have it: one that was restarted comes back as another.
    pub(super) fn join(&mut self, call: Call) -> Option<Call> {
        let may_hear = |client: ClientId| call.plan.is_job() || client == call.client;
        let is_joinable = |work: &&Call| {
            call.is(work.opening, work.plan.fingerprint)
                && work.stage.has_permit()
                && work.ending.is_none()
                // Two identical inserts may both be meant, so a plain write is joined only once its caller is gone.
                && (work.plan.is_job() || work.caller.is_none())
                && may_hear(work.client)
        };
        if let Some(work) = self.machine.calls.values().find(is_joinable).map(|work| work.id) {
            self.record_joining(&call, work);
            let replaced =
                self.machine.calls.get_mut(&work).and_then(|work| std::mem::replace(&mut work.caller, call.caller));
            if let Some(replaced) = replaced {
                self.send_off(&call, replaced, still_running());
            }
            return None;
        }
        let unheard = self.machine.unheard.recall(&call, self.now).filter(|(unheard, _)| may_hear(unheard.client));
        let Some((unheard, ago)) = unheard.map(|(unheard, ago)| (unheard.clone(), ago)) else { return Some(call) };
        self.machine.unheard.forget(&call);
        self.record_joining(&call, unheard.call);
        let (origin, result) = self.machine.address(&call, call.caller?, unheard.result);
        self.effects.push(Effect::Relay { call: call.id, of: unheard.call, ago, origin, result });
        None
    }

    fn record_joining(&mut self, call: &Call, work: CallId) {
        self.effects.push(Effect::Stop(call.id));
        self.record(&Call { decided_by: DecidedBy::Policy, ..call.clone() }, Entry::Joined { call: work });
    }

    /// A client that never cancels may have sent the job again while the person was still being asked.
    pub(super) fn join_waiting_copies(&mut self, job: &Call) {
        let is_copy = |call: &Call| call.is(job.opening, job.plan.fingerprint) && call.stage.is_undecided();
        for copy in self.take_all(is_copy) {
            if let Some(copy) = self.join(copy) {
                let stage = copy.stage;
                self.put(copy, stage);
            }
        }
    }

    /// Two identical jobs may both have been approved before either began.
    pub(super) fn runs_already(&self, call: &Call) -> Option<Failure> {
        let is_twin =
            |job: &Call| call.is(job.opening, job.plan.fingerprint) && job.stage.has_permit() && job.ending.is_none();
        let has_twin =
            || self.machine.calls.values().any(is_twin) || self.machine.unheard.recall(call, self.now).is_some();
        (call.plan.is_job() && has_twin()).then(still_running)
    }

    /// Callers that only joined may leave without ending work that they did not start.
    pub(super) fn release_joiners(
        &mut self,
        failure: Option<&Failure>,
        applies: impl Fn(&Caller, ConnectionId) -> bool,
    ) {
        let has_left = |work: &Call| work.caller.is_some_and(|it| it.call != work.id && applies(&it, work.target.id));
        for mut work in self.take_all(has_left) {
            if let Some((caller, failure)) = work.caller.take().zip(failure) {
                self.send_off(&work, caller, failure.clone());
            }
            let stage = work.stage;
            self.put(work, stage);
        }
    }
}
