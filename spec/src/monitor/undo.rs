//! "Only the person undoes", from their events and the adapters' answers.

use std::sync::Arc;

use ide99_core::undo::{ChangeId, Effects, Recovery};
use ide99_core::{CallId, ConnectionEvent, Event, PersonEvent, SystemEvent, Target, UndoEvent};

use super::Monitor;
use crate::Invariant::PersonUndoes;
use crate::{Line, Output, Step, UndoOutput, Violation};

/// The one that the person has asked for, until its last line in the log.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Undo {
    call: CallId,
    target: Target,
    changes: Vec<ChangeId>,
    /// Whether its last line allows it, or only announces its trial.
    last_line: Option<bool>,
    is_recorded: bool,
    shown: Option<Arc<Effects>>,
    is_confirmed: bool,
    is_withdrawn: bool,
    has_run: bool,
    executed: Option<Arc<Effects>>,
}

pub(super) fn level(recovery: Option<&Recovery>) -> u8 {
    match recovery {
        Some(Recovery::Undo) => 3,
        Some(Recovery::Restore(_)) => 2,
        Some(Recovery::Script(_)) => 1,
        Some(Recovery::Lost(_)) | None => 0,
    }
}

impl Monitor {
    pub(super) fn judge_undo(&mut self, step: &Step) -> Result<(), Violation> {
        self.note_for_undo(&step.event);
        for output in &step.outputs {
            let Output::Undo(call, output) = output else { continue };
            PersonUndoes.needs(!matches!(step.event, Event::Agent(_)), "an agent's event moved an undo")?;
            let undo = self.undo.as_mut().filter(|undo| undo.call == *call);
            let undo =
                undo.ok_or(Violation { invariant: PersonUndoes, what: "the person has asked for no such undo" })?;
            undo.judge(output, self.log_is_broken)?;
            self.undo.take_if(|_| matches!(output, UndoOutput::Record(Line::Denied | Line::Ended(_))));
        }
        Ok(())
    }

    fn note_for_undo(&mut self, event: &Event) {
        let Some(undo) = &mut self.undo else {
            if let Event::Person(PersonEvent::UndoAsked { call, target, changes }) = event {
                let (last_line, is_recorded, shown, is_confirmed, is_withdrawn, has_run, executed) = Default::default();
                let (call, target, changes) = (*call, target.clone(), changes.clone());
                let undo = Undo {
                    call,
                    target,
                    changes,
                    last_line,
                    is_recorded,
                    shown,
                    is_confirmed,
                    is_withdrawn,
                    has_run,
                    executed,
                };
                self.undo = Some(undo.into());
            }
            return;
        };
        match event {
            Event::Person(PersonEvent::UndoConfirmed { call, chose_restore }) if *call == undo.call => {
                undo.is_confirmed |= undo.shown.as_ref().is_some_and(|shown| *chose_restore || !shown.is_restore);
            }
            Event::Person(PersonEvent::UndoCancelled { call }) => undo.is_withdrawn |= *call == undo.call,
            Event::Person(PersonEvent::Quit) => undo.is_withdrawn = true,
            Event::Connection(ConnectionEvent::Opened(Target { id, .. }) | ConnectionEvent::Closed(id)) => {
                undo.is_withdrawn |= *id == undo.target.id;
            }
            Event::System(SystemEvent::Undo { call, event }) if *call == undo.call => match event {
                UndoEvent::Recorded => undo.is_recorded = true,
                UndoEvent::RecordFailed => self.undo = None,
                UndoEvent::Tried(effects) => undo.shown = effects.clone().ok(),
                UndoEvent::Executed(effects) => undo.executed = Some(effects.clone()),
                UndoEvent::Finished(_) => {}
            },
            _ => {}
        }
    }
}

impl Undo {
    fn judge(&mut self, output: &UndoOutput, log_is_broken: bool) -> Result<(), Violation> {
        let needs = |holds, what| PersonUndoes.needs(holds, what);
        match output {
            UndoOutput::Record(Line::Previewing) => (self.last_line, self.is_recorded) = (Some(false), false),
            UndoOutput::Record(Line::Allowed { durable }) => {
                needs(self.is_confirmed && *durable, "it was allowed unconfirmed, or not on disk")?;
                (self.last_line, self.is_recorded) = (Some(true), false);
            }
            UndoOutput::Record(_) | UndoOutput::Stop => {}
            UndoOutput::Run { on, changes, may_commit } => {
                needs(
                    self.is_recorded && self.last_line == Some(*may_commit) && !log_is_broken,
                    "it ran before its record",
                )?;
                needs(
                    !self.is_withdrawn && !self.target.read_only,
                    "it ran though withdrawn, or on a read-only connection",
                )?;
                let is_as_asked =
                    changes.len() == self.changes.len() && changes.iter().all(|it| self.changes.contains(it));
                needs(*on == self.target.id && is_as_asked, "it is not what was asked for")?;
                needs(changes.is_sorted_by(|newer, older| newer > older), "it does not go newest first")?;
                needs(!std::mem::replace(&mut self.has_run, *may_commit), "it ran twice")?;
            }
            UndoOutput::Commit(on) => {
                let rows =
                    |effects: &Option<Arc<Effects>>| effects.as_ref().map(|it| (it.is_restore, it.rows_changed()));
                let is_within = self.executed.is_some() && rows(&self.executed.take()) <= rows(&self.shown);
                needs(
                    self.has_run && !self.is_withdrawn && *on == self.target.id,
                    "it was committed though withdrawn",
                )?;
                needs(is_within, "it was committed beyond its trial")?;
            }
        }
        Ok(())
    }
}
