//! The ways in which a call ends. Each writes the call's last record and its only reply.

use std::time::Duration;

use super::call::{Call, Caller};
use super::job::Unheard;
use super::{DecidedBy, Effect, Entry, Machine, Origin, Outcome, Record, Stage, Step};
use crate::{ErrorCode, Failure};

/// What can end a call from outside, at any stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Withdrawal {
    CallerLeft,
    /// The person has not answered in time.
    Expired,
    /// The database or the disk has not answered in time.
    Stalled,
    /// The client is about to give up on a write that still runs.
    OutOfTime,
    Stopped,
    Revoked,
    Distrusted,
    HiddenChanged,
    /// The connection was closed, or opened anew.
    Closed,
    Quit,
    AuditFailed,
}

impl Withdrawal {
    fn cause(self) -> (DecidedBy, ErrorCode, &'static str) {
        match self {
            Self::CallerLeft => (DecidedBy::Client, ErrorCode::Cancelled, "The client cancelled the call or left"),
            Self::Expired => (
                DecidedBy::Timeout,
                ErrorCode::ApprovalTimeout,
                "The person has not answered yet. To keep waiting, call again with the same arguments",
            ),
            Self::Stalled => (
                DecidedBy::Timeout,
                ErrorCode::Timeout,
                "The checks before the run did not end in time: the database may be overloaded or unreachable",
            ),
            Self::OutOfTime => (
                DecidedBy::Timeout,
                ErrorCode::Timeout,
                "The write was approved, but did not end before your client would give up on it. Call again, change \
                 fewer rows at a time, or send it to db_ddl, whose calls go on in the background",
            ),
            Self::Stopped => (DecidedBy::Person, ErrorCode::Denied, "The person stopped this call"),
            Self::Revoked => (DecidedBy::Person, ErrorCode::Denied, "The person revoked this session's access"),
            Self::Distrusted => {
                (DecidedBy::Person, ErrorCode::Denied, "The person revoked their trust in a function. Call again")
            }
            Self::HiddenChanged => {
                (DecidedBy::Person, ErrorCode::Denied, "The person changed which columns are hidden. Call again")
            }
            Self::Closed => (
                DecidedBy::Person,
                ErrorCode::Denied,
                "The person closed or reopened the connection. Check connection_current before you call again",
            ),
            Self::Quit => (DecidedBy::Person, ErrorCode::IdeNotRunning, "The person closed ide99"),
            Self::AuditFailed => (
                DecidedBy::Policy,
                ErrorCode::AuditUnavailable,
                "The audit log cannot be written, so agents are refused until it can. Tell the person",
            ),
        }
    }

    pub(super) fn failure(self) -> Failure {
        let (_, code, message) = self.cause();
        nothing_ran(code, message)
    }
}

pub(super) fn nothing_ran(code: ErrorCode, message: impl Into<String>) -> Failure {
    Failure::new(code, message).nothing_ran()
}

impl Step<'_> {
    pub(super) fn withdraw_all(&mut self, cause: Withdrawal, applies: impl Fn(&Call) -> bool) {
        for call in self.take_all(applies) {
            self.withdraw(call, cause);
        }
    }

    pub(super) fn withdraw(&mut self, mut call: Call, cause: Withdrawal) {
        call.caller.take_if(|_| cause == Withdrawal::CallerLeft);
        let ((decided_by, code, message), stage) = (cause.cause(), call.stage);
        match stage {
            Stage::Inspecting | Stage::Queued | Stage::Prompting { .. } | Stage::Trusting => {
                let failure = Failure { reasons: call.reasons_for_agent(), ..cause.failure() };
                return self.deny(call, decided_by, failure);
            }
            Stage::Rechecking => {
                self.effects.push(Effect::Stop(call.id));
                return self.abandon(&call, cause.failure());
            }
            // Its outcome may be written only once its decision is.
            Stage::Recording => call.ending = call.ending.or_else(|| Some(cause.failure())),
            Stage::Running if call.ending.is_none() => {
                call.ending = Some(Failure::new(code, message).and("The call was stopped, and nothing was committed."));
                self.effects.push(Effect::Stop(call.id));
            }
            Stage::Running | Stage::Committing => {}
        }
        self.put(call, stage);
    }

    /// Ends a call that was never allowed.
    pub(super) fn deny(&mut self, call: Call, decided_by: DecidedBy, failure: Failure) {
        let call = Call { decided_by, ..call };
        self.effects.push(Effect::Stop(call.id));
        self.record(&call, Entry::Denied(failure.clone()));
        self.reply(&call, Err(failure));
    }

    /// Ends an allowed call that was withdrawn.
    pub(super) fn abandon(&mut self, call: &Call, failure: Failure) {
        self.end(call, Outcome::Cancelled, Err(failure));
    }

    /// Ends an allowed call that came to its own end.
    pub(super) fn conclude(&mut self, call: &Call, result: Result<Option<u64>, Failure>) {
        let outcome = match &result {
            Ok(_) => Outcome::Succeeded,
            Err(failure) if failure.code == ErrorCode::OutcomeUnknown => Outcome::Unknown,
            Err(_) => Outcome::Failed,
        };
        self.end(call, outcome, result);
    }

    fn end(&mut self, call: &Call, outcome: Outcome, result: Result<Option<u64>, Failure>) {
        let measured = call.measured.as_deref();
        let rows_affected = result.as_ref().map_or(measured.map(|changes| changes.rows_reported()), |rows| *rows);
        let (rows_changed, duration) = (measured.map(|changes| changes.total()), self.now.saturating_sub(call.since));
        let result = result.map(|_| ());
        self.record(
            call,
            Entry::Ended { outcome, failure: result.clone().err(), rows_affected, rows_changed, duration },
        );
        if call.caller.is_none() && call.plan.lasts() && outcome != Outcome::Cancelled {
            let unheard = Unheard { call: call.id, client: call.client, result: result.clone() };
            self.machine.unheard.note(call, self.now, unheard);
        }
        self.reply(call, result);
    }

    pub(super) fn record(&mut self, call: &Call, entry: Entry) {
        self.effects.push(Effect::Record(Record {
            call: call.id,
            client: call.client,
            client_name: call.client_name.clone(),
            request: call.request.clone(),
            target: Some(call.target.clone()),
            tier: Some(call.tier()),
            decided_by: call.decided_by,
            rows_previewed: call.question.rows_previewed(),
            row_limit: call.row_limit().filter(|_| matches!(entry, Entry::Allowed { .. } | Entry::Ended { .. })),
            entry,
        }));
    }

    pub(super) fn reply(&mut self, call: &Call, result: Result<(), Failure>) {
        let Some(caller) = call.caller else { return };
        let (origin, result) = self.machine.address(call, caller, result);
        self.effects.push(match caller.call == call.id {
            true => Effect::Reply { call: call.id, origin: Some(origin), result },
            false => Effect::Relay { call: caller.call, of: call.id, ago: Duration::ZERO, origin, result },
        });
    }

    /// Answers a caller whose work has not ended.
    pub(super) fn send_off(&mut self, work: &Call, caller: Caller, failure: Failure) {
        let (origin, result) = self.machine.address(work, caller, Err(failure));
        self.effects.push(Effect::Reply { call: caller.call, origin: Some(origin), result });
    }
}

impl Machine {
    /// Where a reply is from. A failure says so itself, if the agent cannot be sure.
    pub(super) fn address(
        &self,
        call: &Call,
        caller: Caller,
        result: Result<(), Failure>,
    ) -> (Origin, Result<(), Failure>) {
        let has_others = self.connections.keys().any(|other| *other != call.target.id);
        let is_told = !caller.names_connection && (has_others || call.moved.is_some());
        let name = &call.target.name;
        let told = |failure: Failure| {
            let failure = Failure { message: format!("On connection \"{name}\": {}", failure.message), ..failure };
            match failure.code {
                // These ask for the same call again, by when another connection may be active.
                ErrorCode::ApprovalTimeout | ErrorCode::StillRunning | ErrorCode::OutcomeUnknown => {
                    failure.and(&format!("If you call again, add connection=\"{name}\"."))
                }
                _ => failure,
            }
        };
        (Origin { target: call.target.clone(), is_told }, if is_told { result.map_err(told) } else { result })
    }
}
