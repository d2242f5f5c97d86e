//! An undo, from the person's asking to its end. No agent's event leads here.
//!
//! It is tried and rolled back, the person confirms what that showed, and the real run commits only within it.

use std::sync::Arc;
use std::time::Duration;

use super::settle::{Withdrawal, nothing_ran};
use super::{DecidedBy, Effect, Entry, Machine, Outcome, Presence, Record, Step};
use crate::tool::Request;
use crate::undo::{ChangeId, Effects, Refusal};
use crate::{CallId, ClientId, CommitPermit, ConnectionId, ErrorCode, Failure, Target, Tier, UndoPermit};

/// Agents are numbered from 1.
const PERSON: ClientId = ClientId(0);

/// The undo's dialog. There is at most one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Undo {
    pub call: CallId,
    pub target: Arc<Target>,
    /// Newest first, which is the order in which they are taken back.
    pub changes: Arc<[ChangeId]>,
    pub stage: UndoStage,
    /// What the trial did.
    pub shown: Option<Arc<Effects>>,
    since: Duration,
    /// Why it must go no further, while its record or its work is still under way.
    ending: Option<Failure>,
    rows_changed: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum UndoStage {
    /// A trial fires triggers, so it too follows a line in the log.
    Announcing,
    Trying,
    Asking,
    Recording,
    Running,
    Committing,
    /// Over, and on screen until the person has read why.
    Refused(Arc<Refusal>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum UndoEvent {
    /// Its last line is in the log, and on disk if the record asked for that.
    Recorded,
    RecordFailed,
    Tried(Result<Arc<Effects>, Arc<Refusal>>),
    /// It has run and waits, uncommitted.
    Executed(Arc<Effects>),
    Finished(Result<(), Arc<Refusal>>),
}

#[derive(Debug)]
pub enum UndoEffect {
    /// Answer a preview's line and an allowing one with `Recorded` or `RecordFailed`.
    Record(Record),
    /// Answer with `Tried`.
    Try(UndoPermit),
    /// Answer with `Executed`, unless it fails first, and then `Finished`.
    Run(UndoPermit),
    Commit(CommitPermit),
    /// A trial is dropped. A run is rolled back, and still reports `Finished`.
    Stop(CallId),
}

impl Undo {
    fn is_over(&self) -> bool {
        matches!(self.stage, UndoStage::Refused(_))
    }

    fn permit(&self, machine: &Machine) -> UndoPermit {
        let (call, connection, changes) = (self.call, self.target.id, self.changes.clone());
        let (lock_timeout, silence_limit) = (machine.config.lock_timeout, machine.config.silence_limit);
        UndoPermit { call, connection, changes, lock_timeout, silence_limit, may_commit: self.shown.is_some() }
    }
}

impl Machine {
    pub fn undo(&self) -> Option<&Undo> {
        self.undo.as_deref()
    }

    pub(super) fn is_undoing(&self) -> bool {
        self.undo.as_ref().is_some_and(|undo| !undo.is_over())
    }
}

impl Step<'_> {
    pub(super) fn ask_undo(&mut self, call: CallId, target: Target, mut changes: Vec<ChangeId>) {
        if self.machine.is_undoing() || changes.is_empty() || self.machine.config.presence != Presence::Window {
            return;
        }
        changes.sort_by(|one, other| other.cmp(one));
        changes.dedup();
        let (stage, since, (shown, ending, rows_changed)) = (UndoStage::Announcing, self.now, Default::default());
        let undo =
            Undo { call, target: target.into(), changes: changes.into(), stage, shown, since, ending, rows_changed };
        if !self.machine.audit_works {
            self.refuse_undo(undo, DecidedBy::Policy, no_log().into());
        } else if undo.target.read_only {
            let failure = nothing_ran(ErrorCode::Refused, "This connection is read-only");
            self.refuse_undo(undo, DecidedBy::Policy, failure.into());
        } else {
            self.record_undo(&undo, DecidedBy::Policy, Entry::Previewing);
            self.put_undo(undo, UndoStage::Announcing);
        }
    }

    pub(super) fn confirm_undo(&mut self, call: CallId, chose_restore: bool) {
        let is_answered = |undo: &mut Box<Undo>| {
            let is_known = undo.shown.as_ref().is_some_and(|shown| chose_restore || !shown.is_restore);
            undo.call == call && undo.stage == UndoStage::Asking && is_known
        };
        if let Some(undo) = self.machine.undo.take_if(is_answered) {
            self.record_undo(&undo, DecidedBy::Person, Entry::Allowed { durable: true, if_unchanged: false });
            self.put_undo(Undo { since: self.now, ..*undo }, UndoStage::Recording);
        }
    }

    pub(super) fn cancel_undo(&mut self, applies: impl Fn(CallId, ConnectionId) -> bool) {
        let Some(undo) = self.machine.undo.take_if(|undo| applies(undo.call, undo.target.id)) else { return };
        self.withdraw_undo(
            *undo,
            DecidedBy::Person,
            nothing_ran(ErrorCode::Cancelled, "The person cancelled the undo"),
        );
        self.machine.undo.take_if(|undo| undo.is_over());
    }

    pub(super) fn end_undo_for_lack_of_log(&mut self) {
        if let Some(undo) = self.machine.undo.take_if(|undo| !matches!(undo.stage, UndoStage::Running)) {
            self.withdraw_undo(*undo, DecidedBy::Policy, no_log());
        }
    }

    fn withdraw_undo(&mut self, mut undo: Undo, by: DecidedBy, failure: Failure) {
        match undo.stage {
            UndoStage::Announcing | UndoStage::Trying | UndoStage::Asking => {
                self.effects.push(Effect::Undo(UndoEffect::Stop(undo.call)));
                return self.refuse_undo(undo, by, failure.into());
            }
            UndoStage::Recording => undo.ending = undo.ending.or(Some(failure)),
            UndoStage::Running if undo.ending.is_none() => {
                undo.ending = Some(failure);
                self.effects.push(Effect::Undo(UndoEffect::Stop(undo.call)));
            }
            UndoStage::Running | UndoStage::Committing | UndoStage::Refused(_) => {}
        }
        self.machine.undo = Some(undo.into());
    }

    pub(super) fn undo_event(&mut self, call: CallId, event: UndoEvent) {
        let Some(mut undo) = self.machine.undo.take_if(|undo| undo.call == call).map(|undo| *undo) else { return };
        match (&undo.stage, event) {
            (UndoStage::Announcing, UndoEvent::Recorded) => {
                self.effects.push(Effect::Undo(UndoEffect::Try(undo.permit(self.machine))));
                self.put_undo(undo, UndoStage::Trying);
            }
            (UndoStage::Announcing | UndoStage::Recording, UndoEvent::RecordFailed) => {
                self.put_undo(undo, UndoStage::Refused(Arc::new(no_log().into())));
                self.audit_failed();
            }
            (UndoStage::Trying, UndoEvent::Tried(Ok(effects))) => {
                self.put_undo(Undo { shown: Some(effects), ..undo }, UndoStage::Asking);
            }
            (UndoStage::Trying, UndoEvent::Tried(Err(refusal))) => {
                self.refuse_undo(undo, DecidedBy::Policy, Arc::unwrap_or_clone(refusal));
            }
            (UndoStage::Recording, UndoEvent::Recorded) => match undo.ending.take() {
                Some(failure) => self.end_undo(undo, Err(failure.into())),
                None => {
                    self.effects.push(Effect::Undo(UndoEffect::Run(undo.permit(self.machine))));
                    self.put_undo(undo, UndoStage::Running);
                }
            },
            (UndoStage::Running, UndoEvent::Executed(effects)) if undo.ending.is_none() => {
                undo.rows_changed = Some(effects.rows_changed());
                if undo.shown.as_ref().is_some_and(|shown| effects.is_within(shown)) {
                    self.effects
                        .push(Effect::Undo(UndoEffect::Commit(CommitPermit { call, connection: undo.target.id })));
                    self.put_undo(undo, UndoStage::Committing);
                } else {
                    let message = "The undo did more than its trial showed, so it was rolled back. Start it again.";
                    self.withdraw_undo(undo, DecidedBy::Policy, Failure::new(ErrorCode::ImpactChanged, message));
                }
            }
            (UndoStage::Running | UndoStage::Committing, UndoEvent::Finished(result)) => {
                let result =
                    result.map_err(|refusal| undo.ending.take().map_or(Arc::unwrap_or_clone(refusal), Refusal::from));
                self.end_undo(undo, result);
            }
            _ => self.machine.undo = Some(undo.into()),
        }
    }

    /// Ends one that was never confirmed.
    fn refuse_undo(&mut self, undo: Undo, by: DecidedBy, refusal: Refusal) {
        self.record_undo(&undo, by, Entry::Denied(refusal.failure.clone()));
        self.put_undo(undo, UndoStage::Refused(refusal.into()));
    }

    fn end_undo(&mut self, undo: Undo, result: Result<(), Refusal>) {
        let failure = result.as_ref().err().map(|refusal| refusal.failure.clone());
        let outcome = match failure.as_ref().map(|failure| failure.code) {
            None => Outcome::Succeeded,
            Some(ErrorCode::Cancelled) => Outcome::Cancelled,
            Some(ErrorCode::OutcomeUnknown) => Outcome::Unknown,
            Some(_) => Outcome::Failed,
        };
        let (rows_changed, duration) = (undo.rows_changed, self.now.saturating_sub(undo.since));
        let entry = Entry::Ended { outcome, failure, rows_affected: None, rows_changed, duration };
        self.record_undo(&undo, DecidedBy::Person, entry);
        if let (Err(refusal), Outcome::Failed | Outcome::Unknown) = (result, outcome) {
            self.put_undo(undo, UndoStage::Refused(refusal.into()));
        }
    }

    fn put_undo(&mut self, undo: Undo, stage: UndoStage) {
        self.machine.undo = Some(Box::new(Undo { stage, ..undo }));
    }

    fn record_undo(&mut self, undo: &Undo, decided_by: DecidedBy, entry: Entry) {
        let row_limit = undo.shown.as_ref().map(|shown| shown.rows_changed());
        self.effects.push(Effect::Undo(UndoEffect::Record(Record {
            call: undo.call,
            client: PERSON,
            client_name: "ide99".into(),
            request: Request::of_undo(&undo.changes).into(),
            target: Some(undo.target.clone()),
            tier: Some(Tier::Write),
            decided_by,
            rows_previewed: row_limit,
            row_limit,
            entry,
        })));
    }
}

fn no_log() -> Failure {
    Failure { message: "The audit log cannot be written. Nothing ran.".to_owned(), ..Withdrawal::AuditFailed.failure() }
}
