//! The queue, the prompt and the person's answer.

use std::sync::Arc;
use std::time::Duration;

use super::call::{Call, Parked};
use super::settle::{Withdrawal, nothing_ran};
use super::{ARMING_DELAY, Answer, DecidedBy, Effect, Entry, Grant, Stage, Step};
use crate::impact::Impact;
use crate::{CallId, ClientId, ErrorCode, Failure, InspectPermit, PromptId, Target, Tier};

/// How long the denial of a timed-out dialog waits for the agent to call again.
const DENIAL_KEPT: Duration = Duration::from_secs(120);
const MAX_NOTE_CHARS: usize = 2_000;

impl Step<'_> {
    /// Queues the call. One that is identical to a timed-out call takes over its dialog, or its denial.
    pub(super) fn enqueue(&mut self, mut call: Call) {
        let session = self.machine.sessions.get_mut(&call.client);
        let is_identical = |parked: &mut Box<Parked>| {
            let earlier = &parked.call;
            (earlier.request.tool(), earlier.opening, &earlier.plan) == (call.request.tool(), call.opening, &call.plan)
        };
        match session.and_then(|session| session.parked.take_if(is_identical)).map(|parked| *parked) {
            Some(Parked { denied: Some((at, note)), .. }) if self.now < at + DENIAL_KEPT => {
                return self.decline(call, &note);
            }
            Some(Parked { denied: None, call: earlier, .. }) if earlier.question.findings == call.question.findings => {
                call.question = earlier.question;
            }
            _ => {}
        }
        if call.tier() > Tier::Read {
            call.question.attempt = self.machine.attempts.recall(&call, self.now).map(|(attempt, _)| attempt.clone());
            call.rebind(self.machine.config.row_limit);
        }
        self.put(call, Stage::Queued);
    }

    /// Puts the longest-waiting question on screen, if none is there.
    pub(super) fn prompt_next(&mut self) {
        if self.machine.prompting().is_some() {
            return;
        }
        let queued = self.machine.calls.values().filter(|call| call.stage == Stage::Queued);
        let next = queued.min_by_key(|call| call.question.origin).map(|call| call.id);
        let Some(call) = next.and_then(|id| self.take(id, Stage::Queued)) else { return };
        if call.tier() > Tier::Read {
            self.record(&call, Entry::Previewing);
        }
        self.arm(call);
    }

    pub(super) fn preview_recorded(&mut self, id: CallId) {
        let prompting = self.machine.prompting().filter(|call| call.id == id && call.tier() > Tier::Read);
        let permit = |call: &Call| InspectPermit {
            plan: call.screened_plan(),
            ..call.inspect_permit(self.machine.trusted_for(call))
        };
        self.effects.extend(prompting.map(permit).map(Effect::Preview));
    }

    /// Starts a new prompt, so that an answer meant for anything shown before counts for nothing.
    fn arm(&mut self, call: Call) {
        self.machine.prompts_issued += 1;
        self.put(call, Stage::Prompting { prompt: PromptId(self.machine.prompts_issued), shown_at: None });
    }

    fn prompted(&mut self, prompt: PromptId) -> Option<&mut Call> {
        self.machine.calls.values_mut().find(|call| call.prompt() == Some(prompt))
    }

    pub(super) fn shown(&mut self, prompt: PromptId) {
        let now = self.now;
        if let Some(Call { stage: Stage::Prompting { shown_at, .. }, .. }) = self.prompted(prompt) {
            shown_at.get_or_insert(now);
        }
    }

    pub(super) fn set_aside(&mut self, prompt: PromptId) {
        if let Some(call) = self.take_all(|call| call.prompt() == Some(prompt)).pop() {
            self.arm(call);
        }
    }

    pub(super) fn choose_limit(&mut self, prompt: PromptId, rows: Option<u64>) {
        let default_limit = self.machine.config.row_limit;
        if let Some(call) = self.prompted(prompt).filter(|call| call.commits()) {
            call.question.chosen_limit = rows;
            call.rebind(default_limit);
        }
    }

    pub(super) fn previewed(&mut self, id: CallId, impact: Arc<Impact>) {
        let prompting = self.machine.stage(id).filter(|stage| matches!(stage, Stage::Prompting { .. }));
        let Some(mut call) = prompting.and_then(|stage| self.take(id, stage)) else { return };
        let earlier = call.question.bound.clone();
        // A resumed dialog keeps its facts until the new ones are as whole.
        if impact.complete || call.question.impact.as_ref().is_none_or(|shown| !shown.complete) {
            call.question.impact = Some(impact);
            call.rebind(self.machine.config.row_limit);
        }
        // The person must get to see a question that has grown before they can approve it.
        if call.question.bound.is_within(&earlier) {
            let stage = call.stage;
            self.put(call, stage);
        } else {
            self.arm(call);
        }
    }

    pub(super) fn answered(&mut self, prompt: PromptId, answer: Answer, typed_name: &str, note: &str) {
        if answer == Answer::Deny {
            self.deny_parked(|parked| parked == prompt, note);
        }
        let now = self.now;
        let Some(call) = self.prompted(prompt) else { return };
        let (runs, grant) = match answer {
            Answer::AllowOnce => (true, None),
            Answer::AllowReadOnlySession => (call.tier() == Tier::Read, Some(Grant::ReadOnly)),
            Answer::AllowConfirmEach => (true, Some(Grant::ConfirmEach)),
            Answer::Deny => (false, None),
        };
        let too_early = answer != Answer::Deny && !call.is_armed(now);
        let wrong_name = runs && call.name_to_type().is_some_and(|name| !name.accepts(typed_name));
        let (id, client, stage) = (call.id, call.client, call.stage);
        let Some(call) = (!too_early && !wrong_name).then(|| self.take(id, stage)).flatten() else { return };
        let (target, is_move) = (call.target.clone(), call.moved.is_some());
        match (runs, grant) {
            (true, _) => self.allow(call, DecidedBy::Person),
            (false, None) => self.decline(call, note),
            (false, Some(_)) => self.decline(call, "This session may read, and this call is more than a read."),
        }
        if answer != Answer::Deny {
            self.let_in(client, target, grant, is_move);
        }
    }

    /// The person has let the client work on that connection, which may answer for its other reads there too.
    fn let_in(&mut self, client: ClientId, target: Arc<Target>, grant: Option<Grant>, is_move: bool) {
        let Some(session) = self.machine.sessions.get_mut(&client) else { return };
        let connection = target.id;
        session.last_target = Some(target);
        session.grants.extend(grant.map(|grant| (connection, grant)));
        let is_here = |call: &Call| call.client == client && call.target.id == connection;
        if is_move {
            let calls = self.machine.calls.values_mut().chain(session.parked.as_mut().map(|parked| &mut parked.call));
            calls.filter(|call| is_here(call)).flat_map(|call| &mut call.moved).for_each(|it| it.is_allowed = true);
        }
        if session.grants.contains_key(&connection) {
            let is_covered = |call: &Call| is_here(call) && call.tier() == Tier::Read && !call.must_ask_to_move();
            session.parked.take_if(|parked| is_covered(&parked.call));
            for read in self.take_all(|call| call.stage == Stage::Queued && is_covered(call)) {
                self.allow(read, DecidedBy::Grant);
            }
        }
    }

    pub(super) fn deny_all(&mut self) {
        self.deny_parked(|_| true, "");
        for call in self.take_all(|call| matches!(call.stage, Stage::Queued | Stage::Prompting { .. })) {
            self.decline(call, "");
        }
    }

    fn deny_parked(&mut self, applies: impl Fn(PromptId) -> bool, note: &str) {
        let parked = self.machine.sessions.values_mut().filter_map(|session| session.parked.as_mut());
        for parked in parked.filter(|parked| applies(parked.prompt)) {
            parked.denied.get_or_insert_with(|| (self.now, note.to_owned()));
        }
    }

    fn decline(&mut self, call: Call, note: &str) {
        let mut failure =
            nothing_ran(ErrorCode::Denied, "The person denied this call").and("Do not repeat it unchanged.");
        if !note.trim().is_empty() {
            failure = failure.and(&format!("Note: {}", crate::clip(note.trim(), MAX_NOTE_CHARS)));
        }
        let failure = Failure { reasons: call.reasons_for_agent(), ..failure };
        self.deny(call, DecidedBy::Person, failure);
    }

    pub(super) fn expire(&mut self) {
        let (now, silence_limit) = (self.now, self.machine.config.silence_limit);
        for call in self.take_all(|call| call.deadline(silence_limit).is_some_and(|deadline| now >= deadline)) {
            if let Some((prompt, session)) = call.prompt().zip(self.machine.sessions.get_mut(&call.client)) {
                // A dialog that only flashed by must not replace one that the person may be reading.
                if call.is_armed(now) || session.parked.is_none() {
                    session.parked = Some(Box::new(Parked { call: call.clone(), prompt, denied: None }));
                }
            }
            match call.stage {
                Stage::Queued | Stage::Prompting { .. } => self.withdraw(call, Withdrawal::Expired),
                Stage::Inspecting | Stage::Trusting | Stage::Recording | Stage::Rechecking => {
                    self.withdraw(call, Withdrawal::Stalled)
                }
                Stage::Running if !call.plan.is_job() => self.withdraw(call, Withdrawal::OutOfTime),
                Stage::Running | Stage::Committing => self.detach(call),
            }
        }
    }
}

impl Call {
    pub(super) fn prompt(&self) -> Option<PromptId> {
        match self.stage {
            Stage::Prompting { prompt, .. } => Some(prompt),
            _ => None,
        }
    }

    pub(super) fn is_armed(&self, now: Duration) -> bool {
        matches!(self.stage, Stage::Prompting { shown_at: Some(shown_at), .. } if now >= shown_at + ARMING_DELAY)
    }
}
