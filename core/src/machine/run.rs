//! From an allowing decision to the permit, and for a write to its commit.

use std::sync::Arc;

use super::call::Call;
use super::question::Attempt;
use super::settle::{Withdrawal, nothing_ran};
use super::{DecidedBy, Effect, Entry, Outcome, Presence, Stage, Step};
use crate::bound::{Bound, Changes};
use crate::guard::Findings;
use crate::sql::summary;
use crate::tool::{Output, SqlWork, Work};
use crate::{CallId, CommitPermit, ErrorCode, Failure, Permit, Report, Tier};

impl Step<'_> {
    pub(super) fn allow(&mut self, call: Call, decided_by: DecidedBy) {
        let call = Call { decided_by, since: self.now, ..call };
        if let Some(session) = self.machine.sessions.get_mut(&call.client) {
            session.last_target = Some(call.target.clone());
        }
        self.record(
            &call,
            Entry::Allowed { durable: call.tier() > Tier::Read, if_unchanged: call.question.findings.is_presumed },
        );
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
        let Some(mut call) = self.take(id, Stage::Rechecking) else { return };
        match findings {
            Ok(findings) if findings == call.question.findings => {
                call.question.findings = findings;
                self.run(call);
            }
            Ok(_) => {
                let message = "An object or backend that the call concerns was replaced after the person was asked";
                self.conclude(
                    &call,
                    Err(nothing_ran(ErrorCode::ImpactChanged, message).and("Look again before you repeat it.")),
                );
            }
            Err(failure) => self.conclude(&call, Err(failure.nothing_ran())),
        }
    }

    fn run(&mut self, call: Call) {
        if let Some(failure) = self.runs_already(&call) {
            return self.abandon(&call, failure);
        }
        let (config, tier) = (self.machine.config, call.tier());
        // A migration or an index build takes as long as it takes.
        let is_unhurried =
            call.plan.lasts() || matches!(call.plan.work, Work::Sql(SqlWork { output: Output::Script, .. }));
        if call.plan.lasts() {
            self.machine.recent_writes.note(&call, self.now, call.id);
        }
        let (mut target, mut open_connections) = (call.target.clone(), Vec::new());
        if call.plan.work == Work::Report(Report::Connection) {
            open_connections = self.machine.open_connections();
            // With nobody to ask, no write can run.
            let targets = open_connections.iter_mut().map(|open| &mut open.target).chain([&mut target]);
            targets
                .filter(|_| config.presence == Presence::Unattended)
                .for_each(|it| Arc::make_mut(it).read_only = true);
        }
        self.effects.push(Effect::Run(Permit {
            call: call.id,
            client: call.client,
            client_name: call.client_name.clone(),
            target,
            open_connections,
            tier,
            plan: call.screened_plan(),
            hidden: call.hidden.clone(),
            findings: call.question.findings.clone(),
            statement_timeout: (!is_unhurried).then(|| call.plan.timeout.unwrap_or(config.read_timeout)),
            lock_timeout: (tier > Tier::Read).then_some(config.lock_timeout),
            silence_limit: config.silence_limit,
            bound: call.question.bound.clone(),
        }));
        let job = call.plan.is_job().then(|| call.clone());
        self.put(call, Stage::Running);
        job.inspect(|job| self.join_waiting_copies(job));
    }

    pub(super) fn executed(&mut self, id: CallId, changes: Arc<Changes>) {
        let Some(mut call) = self.take(id, Stage::Running) else { return };
        if call.ending.is_some() || !call.commits() {
            return self.put(call, Stage::Running);
        }
        call.measured = Some(changes.clone());
        match call.question.bound.check(&changes) {
            Ok(()) => {
                self.machine.attempts.forget(&call);
                self.effects.push(Effect::Commit(CommitPermit { call: id, connection: call.target.id }));
                // Between its steps a script can still be stopped.
                let stage = if call.plan.steps().is_empty() { Stage::Committing } else { Stage::Running };
                self.put(call, stage);
            }
            Err(failure) => {
                self.machine.attempts.note(&call, self.now, Attempt { changes, bound: call.question.bound.clone() });
                call.ending = Some(failure);
                self.effects.push(Effect::Stop(id));
                self.put(call, Stage::Running);
            }
        }
    }

    pub(super) fn finished(&mut self, id: CallId, result: Result<Option<u64>, Failure>) {
        let Some(mut call) = self.take(id, Stage::Running).or_else(|| self.take(id, Stage::Committing)) else { return };
        let steps_committed = result.as_ref().err().and_then(|failure| failure.steps_committed);
        let result = result.map_err(|failure| call.screened_failure(failure));
        if let (Some(committed), Err(failure)) = (steps_committed, &result) {
            let ending = call.ending.take().filter(|_| failure.code != ErrorCode::OutcomeUnknown);
            return self.conclude(&call, Err(call.after_steps(committed, ending.unwrap_or_else(|| failure.clone()))));
        }
        let may_have_lasted = result.as_ref().err().is_none_or(|failure| failure.code == ErrorCode::OutcomeUnknown);
        if !may_have_lasted {
            self.machine.recent_writes.retain(|write| *write != id);
        }
        match (call.ending.take(), result) {
            // The truth about a write outranks the wish to stop it, or the agent would repeat it.
            (Some(_), result) if may_have_lasted && call.tier() > Tier::Read => self.conclude(&call, result),
            (Some(ending), _) if ending.code == ErrorCode::ImpactChanged => self.conclude(&call, Err(ending)),
            (Some(ending), result) => {
                let hint = result.err().and_then(|failure| failure.hint);
                self.abandon(&call, Failure { hint, ..ending });
            }
            (None, Err(stale)) if stale.code == ErrorCode::ImpactChanged && call.question.findings.is_presumed => {
                self.start_over(call);
            }
            (None, result) => self.conclude(&call, result),
        }
    }

    /// The server has found the remembered facts changed, and has not run the read.
    fn start_over(&mut self, call: Call) {
        let failure = nothing_ran(ErrorCode::ImpactChanged, "A definition had changed, so the call is judged anew");
        let (outcome, duration) = (Outcome::Cancelled, self.now.saturating_sub(call.since));
        self.record(
            &call,
            Entry::Ended { outcome, failure: Some(failure), rows_affected: None, rows_changed: None, duration },
        );
        match self.machine.audit_works {
            true => self.judge_anew(call),
            false => self.reply(&call, Err(Withdrawal::AuditFailed.failure())),
        }
    }
}

impl Call {
    /// Puts first what stays of a script, as all that the failure says is of one step.
    fn after_steps(&self, committed: u16, failure: Failure) -> Failure {
        let (Work::Sql(work), steps) = (&self.plan.work, self.plan.steps()) else { return failure };
        let Some(step) = steps.get(usize::from(committed)) else { return failure };
        let text = |place: &usize| summary(&self.plan.sql[work.statements[*place].clone()]);
        let settings: Vec<_> = step.statements.iter().filter(|place| **place < step.first).take(20).map(text).collect();
        let settings = if settings.is_empty() {
            String::new()
        } else {
            format!(", after these settings: {}", settings.join("; "))
        };
        let message = format!(
            "Steps committed: {committed} of {}. All before `{}` on line {} stays. Send only the rest again{settings}. Step {} ended so: {}",
            steps.len(),
            text(&step.first),
            step.lines.start,
            committed + 1,
            failure.message.replace(Bound::SEND_AGAIN, "").trim_end()
        );
        Failure { message, steps_committed: Some(committed), ..failure }
    }

    fn screened_failure(&self, mut failure: Failure) -> Failure {
        let hiding = &self.question.findings.hiding;
        // It would point into text that the agent has not written.
        failure.position.take_if(|_| hiding.plan.is_some());
        // A plain read has not read the values, so its errors cannot have them.
        if hiding.is_near && self.tier() > Tier::Read { failure.without_values() } else { failure }
    }
}
