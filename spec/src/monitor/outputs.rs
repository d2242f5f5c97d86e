use std::sync::Arc;
use std::time::Duration;

use ide99_core::{CallId, DecidedBy, ErrorCode, Target, Tier};

use super::{Call, Leave, Monitor};
use crate::Invariant::{self, *};
use crate::{Line, Output, Violation};

impl Monitor {
    pub(super) fn judge(&mut self, now: Duration, output: &Output, leave: &mut Leave) -> Result<(), Violation> {
        match output {
            Output::Inspect { call, on, trusted, may_presume } => {
                let is_vouched_for = trusted.iter().all(|function| self.trusted.contains(&(*on, function.clone())));
                PersonTrusts.needs(is_vouched_for, "a function is trusted without the person's word")?;
                let call = self.open(call, NothingAfterWithdrawal)?;
                let is_first = call.findings.is_none() && call.allowed_at.is_none() && call.trusting.is_empty();
                OnlyReadsPresume
                    .needs(!may_presume || is_first && call.tier == Tier::Read, "a later look may presume")?;
                if call.has_final_record {
                    let was_stale = call.is_presumed() && call.finished == Some(Err(ErrorCode::ImpactChanged));
                    OnlyReadsPresume.needs(was_stale && !call.is_withdrawn, "a call that had ended was judged anew")?;
                    (call.has_final_record, call.is_recorded, call.has_run) = (false, false, false);
                    (call.durable, call.allowed_at, call.finished) = (None, None, None);
                }
                if call.allowed_at.is_none() {
                    call.start_over(now);
                }
                PersonTrusts.needs(trusted.is_empty() || call.tool_tier == Tier::Read, "trust was applied to a write")
            }
            Output::Trust { given_for: None, .. } => Ok(()),
            Output::Trust { given_for: Some(call), functions, .. } => {
                let call = self.open(call, NothingAfterWithdrawal)?;
                call.start_over(now);
                call.trusting.clone_from(functions);
                PersonTrusts.needs(*functions == std::mem::take(&mut leave.trust), "the person did not trust these")
            }
            Output::Preview { call, .. } => RecordFirst
                .needs(self.open(call, NothingAfterWithdrawal)?.may_preview, "a preview ran before its record"),
            Output::Record { call, by, line, .. } => self.judge_record(now, call, *by, *line, leave),
            Output::Run { call: id, sql, target, tier, findings, .. } => {
                let call = self.open(id, NothingAfterWithdrawal)?;
                OnePermit.needs(!std::mem::replace(&mut call.has_run, true), "a call ran twice")?;
                call.tier = call.tier.max(*tier);
                let call = &self.calls[id];
                let is_withheld = call.findings.as_ref().is_some_and(|found| found.hiding.withheld.is_some());
                StaysHidden.needs(!is_withheld, "a withheld call ran")?;
                self.judge_run(call, sql, target)?;
                self.judge_repeat(id)?;
                let is_rechecked = call.is_unchanged && call.findings.as_deref() == Some(findings);
                let needs_recheck = call.approval.is_some() && !sql.is_empty();
                SameObjects.needs(is_rechecked || !needs_recheck, "it ran without finding the same objects again")
            }
            Output::Commit { call, .. } => {
                let raised_limit = self.raised_limit;
                self.open(call, NothingAfterWithdrawal)?.judge_commit(raised_limit)
            }
            Output::Stop(call) => self.open(call, OneEnding).map(|call| call.is_stopped = true),
            Output::Reply { call, error, .. } => self.open(call, OneEnding)?.judge_reply(*error),
            Output::Relay { call: id, of, error, .. } => {
                let work = self
                    .unheard
                    .remove(of)
                    .ok_or(Violation { invariant: TrueOutcome, what: "a result was made up" })?;
                let call = self.open(id, OneEnding)?;
                TrueOutcome.needs(call.joined == Some(*of), "a call got another's result")?;
                call.finished = work.finished;
                call.judge_reply(*error)
            }
            Output::Undo(..) => Ok(()),
            Output::TurnAway(client) => BoundedQueues.needs(self.clients.remove(client), "a stranger was turned away"),
        }
    }

    fn open(&mut self, call: &CallId, invariant: Invariant) -> Result<&mut Call, Violation> {
        self.calls
            .get_mut(call)
            .map(Box::as_mut)
            .ok_or(Violation { invariant, what: "the call has ended, or was never made" })
    }

    fn judge_record(
        &mut self,
        now: Duration,
        id: &CallId,
        by: DecidedBy,
        line: Line,
        leave: &mut Leave,
    ) -> Result<(), Violation> {
        let call = self.open(id, OneEnding)?;
        OneEnding.needs(!call.has_final_record, "a line followed the call's final record")?;
        OneEnding.needs(matches!(line, Line::Ended(_)) == call.durable.is_some(), "its lines are out of order")?;
        let is_unasked = matches!(line, Line::Allowed { .. }) && matches!(by, DecidedBy::Grant | DecidedBy::Flag);
        let is_decision = matches!(line, Line::Allowed { .. } | Line::Previewing);
        OnlyReadsPresume
            .needs(!call.is_presumed() || !is_decision || is_unasked, "the person was asked on remembered facts")?;
        match line {
            Line::Previewing => call.has_preview_line = true,
            Line::Allowed { durable } => {
                (call.durable, call.allowed_at) = (Some(durable), Some(now));
                call.approval = leave
                    .approval
                    .take_if(|approval| call.seat() == Some((approval.screen.client, approval.screen.target.id)))
                    .map(Arc::new);
            }
            Line::Joined(work) => (call.has_final_record, call.joined) = (true, Some(work)),
            Line::Denied | Line::Ended(_) => call.has_final_record = true,
        }
        let call = &*self.calls[id];
        match line {
            Line::Previewing => self.judge_repeat(id)?,
            Line::Joined(work) => {
                let work = self.calls.get(&work).or(self.unheard.get(&work));
                TrueOutcome
                    .needs(work.is_some_and(|work| work.is_identical(call)), "a call joined another that differs")?;
            }
            Line::Ended(_) if call.lasts && (call.has_reply || call.caller_left) => {
                _ = self.unheard.insert(*id, Box::new(call.clone()))
            }
            _ => {}
        }
        // An answer grants only if it also settled the question, which a wrong name or a late answer does not.
        let seat = call.seat();
        if let Some(seat) = leave.seat.take_if(|allowed| by == DecidedBy::Person && seat == Some(*allowed)) {
            self.seat(seat, leave);
        }
        self.places.extend(seat.filter(|_| matches!(line, Line::Allowed { .. })));
        Ok(())
    }

    fn judge_repeat(&self, id: &CallId) -> Result<(), Violation> {
        let call = &self.calls[id];
        let running = self
            .calls
            .iter()
            .filter(|(other, job)| *other != id && job.has_run && !job.has_final_record && !job.is_stopped);
        let mut jobs =
            running.map(|(_, job)| job).chain(self.unheard.values().filter(|job| job.finished == Some(Ok(()))));
        let is_earlier = |job: &Call| job.is_job && job.is_identical(call);
        JobRunsOnce.needs(!jobs.any(|job| is_earlier(job)), "a job was asked about, or run, a second time")
    }

    fn judge_run(&self, call: &Call, sql: &str, target: &Target) -> Result<(), Violation> {
        let writes = call.tier > Tier::Read;
        NothingAfterWithdrawal.needs(!call.is_withdrawn && !call.has_final_record, "a withdrawn call ran")?;
        NoLogNoService.needs(!self.log_is_broken, "a call ran while the log was broken")?;
        RecordFirst.needs(call.is_recorded, "a call ran before its record")?;
        RecordFirst.needs(!writes || call.durable == Some(true), "a write's record was not synced")?;
        ReadOnlyConnection.needs(!(writes && target.read_only), "a write ran on a read-only connection")?;
        OwnApproval.needs(call.tier < Tier::Refuse, "a call ran that no approval can allow")?;
        OwnApproval
            .needs(*call.sql == *sql && call.target.as_deref() == Some(target), "the permit is not the call's")?;
        let Some(approval) = &call.approval else {
            OwnApproval.needs(!writes, "a write ran without an approval")?;
            let is_granted = self.reads_granted || call.seat().is_some_and(|seat| self.grants.contains(&seat));
            let invariant = if self.has_ever_granted { GrantStaysPut } else { PersonDecides };
            invariant.needs(is_granted, "a read ran with neither an approval nor its client's grant there")?;
            return if self.reads_granted { Ok(()) } else { call.judge_move() };
        };
        call.judge_move()?;
        let shown = &approval.screen;
        let is_same = *shown.sql == *sql && *shown.target == *target && shown.tier >= call.tier;
        OwnApproval.needs(is_same, "the person was shown something else")?;
        Rearming.needs(!shown.says_every_row || shown.tier == Tier::Dangerous, "a whole table passed as a write")?;
        TypedName.needs(shown.tier < Tier::Dangerous || approval.typed_the_name, "the name was not typed")
    }
}

impl Call {
    fn is_presumed(&self) -> bool {
        self.findings.as_ref().is_some_and(|findings| findings.is_presumed)
    }

    fn judge_reply(&mut self, error: Option<ErrorCode>) -> Result<(), Violation> {
        OneEnding.needs(!std::mem::replace(&mut self.has_reply, true), "a call got two replies")?;
        // An expiry is handled before the event that reveals it, which may be the caller's leaving.
        let goes_on =
            error == Some(ErrorCode::StillRunning) || self.has_commit && error == Some(ErrorCode::OutcomeUnknown);
        let is_expiry = goes_on || matches!(error, Some(ErrorCode::ApprovalTimeout | ErrorCode::Timeout));
        let is_awaited =
            !self.caller_left || is_expiry || self.joined.is_some() && error == Some(ErrorCode::OutcomeUnknown);
        OneEnding
            .needs((self.has_final_record || goes_on) && is_awaited, "a reply came before the record, or for nobody")?;
        TrueOutcome.needs(error.is_some() || self.finished == Some(Ok(())), "success was made up")?;
        match self.finished {
            // The ending came too late for this caller, who is told how to hear of it.
            Some(_) if self.goes_on && goes_on => Ok(()),
            Some(truth @ (Ok(()) | Err(ErrorCode::OutcomeUnknown))) if self.tier > Tier::Read => {
                TrueOutcome.needs(error == truth.err(), "the agent was not told that its write may have lasted")
            }
            _ => Ok(()),
        }
    }
}
