use ide99_core::{CallId, DecidedBy, ErrorCode, Target, Tier};

use super::{Call, Leave, Monitor};
use crate::Invariant::{self, *};
use crate::{Line, Output, Violation};

impl Monitor {
    pub(super) fn judge(&mut self, output: &Output, leave: &mut Leave) -> Result<(), Violation> {
        match output {
            Output::Inspect(call) => self.open(call, NothingAfterWithdrawal).map(drop),
            Output::Preview(call) => self.open(call, NothingAfterWithdrawal).map(|call| call.is_previewing = true),
            Output::Record { call, by, line } => self.judge_record(call, *by, *line, leave),
            Output::Run { call: id, sql, target, tier, findings, .. } => {
                let call = self.open(id, NothingAfterWithdrawal)?;
                OnePermit.needs(!std::mem::replace(&mut call.has_run, true), "a call ran twice")?;
                call.tier = call.tier.max(*tier);
                let call = &self.calls[id];
                self.judge_run(call, sql, target)?;
                let is_rechecked = call.is_unchanged && call.findings.as_deref() == Some(findings);
                let needs_recheck = call.approval.is_some() && !sql.is_empty();
                SameObjects.needs(is_rechecked || !needs_recheck, "it ran without finding the same objects again")
            }
            Output::Commit(call) => {
                let raised_limit = self.raised_limit;
                self.open(call, NothingAfterWithdrawal)?.judge_commit(raised_limit)
            }
            Output::Stop(call) => self.open(call, OneEnding).map(|call| call.is_stopped = true),
            Output::Reply { call, error } => self.open(call, OneEnding)?.judge_reply(*error),
            Output::TurnAway(client) => BoundedQueues.needs(self.clients.remove(client), "a stranger was turned away"),
        }
    }

    fn open(&mut self, call: &CallId, invariant: Invariant) -> Result<&mut Call, Violation> {
        self.calls.get_mut(call).ok_or(Violation { invariant, what: "the call has ended, or was never made" })
    }

    fn judge_record(&mut self, id: &CallId, by: DecidedBy, line: Line, leave: &mut Leave) -> Result<(), Violation> {
        let call = self.open(id, OneEnding)?;
        OneEnding.needs(!call.has_final_record, "a line followed the call's final record")?;
        OneEnding.needs(matches!(line, Line::Ended(_)) == call.durable.is_some(), "its lines are out of order")?;
        match line {
            Line::Allowed { durable } => {
                call.durable = Some(durable);
                call.approval = leave.approval.take_if(|approval| call.client == Some(approval.screen.client));
            }
            Line::Denied | Line::Ended(_) => call.has_final_record = true,
        }
        // An answer grants only if it also settled the question, which a wrong name or a late answer does not.
        let client = call.client;
        if let Some(client) = leave.grant.take_if(|granted| by == DecidedBy::Person && client == Some(*granted)) {
            self.grants.insert(client);
            self.has_ever_granted = true;
        }
        Ok(())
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
            let is_granted = self.reads_granted || call.client.is_some_and(|client| self.grants.contains(&client));
            let invariant = if self.has_ever_granted { GrantStaysPut } else { PersonDecides };
            return invariant.needs(is_granted, "a read ran with neither an approval nor its session's grant");
        };
        let shown = &approval.screen;
        let is_same = *shown.sql == *sql && *shown.target == *target && shown.tier >= call.tier;
        OwnApproval.needs(is_same, "the person was shown something else")?;
        Rearming
            .needs(!call.changes_whole_table || shown.tier == Tier::Dangerous, "a whole table passed as a write")?;
        TypedName.needs(shown.tier < Tier::Dangerous || approval.typed_the_name, "the name was not typed")
    }
}

impl Call {
    fn judge_commit(&mut self, raised_limit: u64) -> Result<(), Violation> {
        OnePermit.needs(self.has_run && !std::mem::replace(&mut self.has_commit, true), "a commit too many")?;
        NothingAfterWithdrawal.needs(!self.is_withdrawn && !self.is_stopped, "a withdrawn call was committed")?;
        OwnApproval.needs(self.tier > Tier::Read, "a read was committed")?;
        let shown = self.approval.as_ref().and_then(|approval| approval.screen.row_limit);
        let previewed = self.rows_previewed.map(|rows| rows.max(raised_limit));
        let is_within = |rows| [shown, previewed].into_iter().flatten().all(|limit| rows <= limit);
        RowLimit.needs(self.rows_executed.is_some_and(is_within), "more rows were committed than approved")
    }

    fn judge_reply(&mut self, error: Option<ErrorCode>) -> Result<(), Violation> {
        OneEnding.needs(!std::mem::replace(&mut self.has_reply, true), "a call got two replies")?;
        // An expiry is handled before the event that reveals it, which may be the caller's leaving.
        let is_awaited = !self.caller_left || error == Some(ErrorCode::ApprovalTimeout);
        OneEnding.needs(self.has_final_record && is_awaited, "a reply came before the record, or for nobody")?;
        TrueOutcome.needs(error.is_some() || self.finished == Some(Ok(())), "success was made up")?;
        match self.finished {
            Some(truth @ (Ok(()) | Err(ErrorCode::OutcomeUnknown))) if self.tier > Tier::Read => {
                TrueOutcome.needs(error == truth.err(), "the agent was not told that its write may have lasted")
            }
            _ => Ok(()),
        }
    }
}
