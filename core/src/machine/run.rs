//! From an allowing decision to the permit, and for a write to its commit.

use std::sync::Arc;
use std::time::Duration;

use super::call::Call;
use super::settle::{Withdrawal, nothing_ran};
use super::{DecidedBy, Effect, Entry, Machine, Stage, Step};
use crate::guard::Findings;
use crate::tool::{Output, SqlWork, Transaction, Work};
use crate::{CallId, CommitPermit, ConnectionId, ErrorCode, Failure, Permit, Tier};

const REPEAT_WINDOW: Duration = Duration::from_secs(10 * 60);
const MAX_RECENT_WRITES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct RecentWrite {
    call: CallId,
    connection: ConnectionId,
    fingerprint: u64,
    at: Duration,
}

impl Machine {
    /// How long ago the same write ran on the same connection, if that was in the last few minutes.
    pub(super) fn last_ran(&self, call: &Call, now: Duration) -> Option<Duration> {
        let same =
            |write: &&RecentWrite| write.connection == call.target.id && write.fingerprint == call.plan.fingerprint;
        let ago = now.saturating_sub(self.recent_writes.iter().rfind(same)?.at);
        (ago <= REPEAT_WINDOW).then_some(ago)
    }
}

impl Step<'_> {
    pub(super) fn allow(&mut self, call: Call, decided_by: DecidedBy) {
        let call = Call { decided_by, since: self.now, ..call };
        self.record(&call, Entry::Allowed { durable: call.tier() > Tier::Read });
        self.put(call, Stage::Recording);
    }

    pub(super) fn recorded(&mut self, id: CallId) {
        let Some(mut call) = self.take(id, Stage::Recording) else { return };
        if let Some(failure) = call.ending.take() {
            self.abandon(&call, failure);
        } else if call.decided_by == DecidedBy::Person && call.needs_inspection() {
            self.inspect(call, Stage::Rechecking);
        } else {
            self.run(call);
        }
    }

    pub(super) fn record_failed(&mut self, id: CallId) {
        if let Some(call) = self.take(id, Stage::Recording) {
            self.reply(&call, Err(Withdrawal::AuditFailed.failure()));
        }
    }

    pub(super) fn rechecked(&mut self, id: CallId, findings: Result<Arc<Findings>, Failure>) {
        let Some(call) = self.take(id, Stage::Rechecking) else { return };
        match findings {
            Ok(findings) if findings == call.question.findings => self.run(call),
            Ok(_) => {
                let message = "An object or backend that the call concerns was replaced after the person was asked";
                self.conclude(
                    &call,
                    Err(nothing_ran(ErrorCode::ImpactChanged, message).and("Look again before you repeat it.")),
                );
            }
            Err(failure) => self.conclude(&call, Err(failure.and("Nothing ran."))),
        }
    }

    fn run(&mut self, call: Call) {
        let (config, tier) = (self.machine.config, call.tier());
        // A migration or an index build takes as long as it takes.
        let is_unhurried =
            call.plan.lasts() || matches!(call.plan.work, Work::Sql(SqlWork { output: Output::Script, .. }));
        if call.plan.lasts() {
            let recent = &mut self.machine.recent_writes;
            recent.push_back(RecentWrite {
                call: call.id,
                connection: call.target.id,
                fingerprint: call.plan.fingerprint,
                at: self.now,
            });
            if recent.len() > MAX_RECENT_WRITES {
                recent.pop_front();
            }
        }
        self.effects.push(Effect::Run(Permit {
            call: call.id,
            client: call.client,
            target: call.target.clone(),
            tier,
            plan: call.plan.clone(),
            findings: call.question.findings.clone(),
            statement_timeout: (!is_unhurried).then(|| call.plan.timeout.unwrap_or(config.read_timeout)),
            lock_timeout: (tier > Tier::Read).then_some(config.lock_timeout),
        }));
        self.put(call, Stage::Running);
    }

    pub(super) fn executed(&mut self, id: CallId, rows: u64) {
        let Some(mut call) = self.take(id, Stage::Running) else { return };
        if call.ending.is_some() || call.plan.transaction() != Some(Transaction::Committed) {
            return self.put(call, Stage::Running);
        }
        call.rows_executed = Some(rows);
        if let Some(limit) = call.question.row_limit().filter(|limit| rows > *limit) {
            let message = format!(
                "The statement affected {rows} rows, but the person approved at most {limit}. It was rolled back. \
                 Call again to show them the new count."
            );
            call.ending = Some(Failure::new(ErrorCode::ImpactChanged, message));
            self.effects.push(Effect::Stop(id));
            self.put(call, Stage::Running);
        } else {
            self.effects.push(Effect::Commit(CommitPermit { call: id }));
            self.put(call, Stage::Committing);
        }
    }

    pub(super) fn finished(&mut self, id: CallId, result: Result<Option<u64>, Failure>) {
        let Some(mut call) = self.take(id, Stage::Running).or_else(|| self.take(id, Stage::Committing)) else { return };
        let may_have_lasted = result.as_ref().err().is_none_or(|failure| failure.code == ErrorCode::OutcomeUnknown);
        if !may_have_lasted {
            self.machine.recent_writes.retain(|write| write.call != id);
        }
        match (call.ending.take(), result) {
            // The truth about a write outranks the wish to stop it, or the agent would repeat it.
            (Some(_), result) if may_have_lasted && call.tier() > Tier::Read => self.conclude(&call, result),
            (Some(ending), _) if ending.code == ErrorCode::ImpactChanged => self.conclude(&call, Err(ending)),
            (Some(ending), result) => {
                let hint = result.err().and_then(|failure| failure.hint);
                self.abandon(&call, Failure { hint, ..ending });
            }
            (None, result) => self.conclude(&call, result),
        }
    }
}
