//! Running a tab's SQL on its own connection, and what the answers mean for its text.

use std::ops::Range;

use ide99_core::reason::Reason;
use ide99_core::{ErrorCode, Failure, sql};
use ide99_workbench::{LinkJob, Purpose, RunEvent, SessionJob, TabId};

use super::message::Message;
use super::state::Editor;
use super::tab::{Run, Script, Tab};
use crate::pane::{Context, Event, Intent, Phase, Question};
use crate::phrases;
use crate::widgets::Id;

impl Tab {
    pub(super) fn start(&mut self, script: Script, cx: &mut Context) {
        let connection = match self.connection.and_then(|id| cx.model.connections.get(id)) {
            Some(link) if link.is_open() => link.id,
            Some(link) => return cx.complain(cx.with("run-closed", &[("name", &link.name)])),
            None if cx.model.is_demo_starting => return,
            None => return cx.send(Intent::MoveTab),
        };
        match cx.model.session(self.id).phase {
            Phase::Running(_) | Phase::Asking => cx.say(cx.tr("run-busy")),
            Phase::Paused => {
                self.run.next = Some(script);
                self.tell_session(SessionJob::Cancel, cx);
            }
            Phase::Idle => {
                let is_proposal = script.purpose == Purpose::Execute && self.agent.is_some();
                let purpose = if is_proposal { Purpose::Proposal } else { script.purpose };
                self.tell_session(SessionJob::Run(script.sql.to_string(), purpose), cx);
                cx.tell(Event::Started { tab: self.id, connection, sql: script.sql.clone(), purpose: script.purpose });
                self.run = Run { script: Some(script), ..Run::default() };
            }
        }
    }

    fn tell_session(&self, job: SessionJob, cx: &mut Context) {
        if let Some(connection) = self.connection {
            cx.on(connection, LinkJob::Session(self.id, job));
        }
    }

    /// Where the running SQL starts in the editor, unless the text has changed since.
    pub(super) fn run_start(&self) -> Option<usize> {
        let (revision, start) = self.run.script.as_ref()?.origin?;
        (revision == self.buffer.revision()).then_some(start)
    }

    /// Underlines the fault. In a script the caret goes there too.
    fn mark_fault(&mut self, fault: &Range<usize>, failure: &Failure) {
        self.run.is_unsure = failure.code == ErrorCode::OutcomeUnknown;
        let Some(start) = self.run_start().filter(|_| failure.code != ErrorCode::Cancelled) else { return };
        let fault = self.run.script.as_ref().map_or(0..0, |it| it.as_written(fault.start)..it.as_written(fault.end));
        self.run.underline = Some((self.buffer.revision(), start + fault.start..start + fault.end));
        if self.run.script.as_ref().is_some_and(|script| sql::parts(&script.sql).nth(1).is_some()) {
            self.buffer.place(start + fault.start, false);
            self.scroll.follow = true;
        }
    }

    fn ask_about_production(&self, sql: &str, reasons: &[Reason], cx: &mut Context) {
        let name = self.connection.and_then(|id| cx.model.connections.get(id)).map_or("", |link| &link.name);
        let title = cx.with("question-production", &[("name", name)]);
        let text = phrases::reasons(&cx.model.strings, &reasons[..reasons.len().min(4)], "\n");
        let question = Question::new(title, text, ("button-run-anyway", Id::new(Message::Confirm(self.id))));
        cx.tell(Event::Ask(Question {
            sql: Some(sql.to_owned()),
            no: Some(Id::new(Message::Decline(self.id))),
            ..question
        }));
    }
}

impl Editor {
    /// The selection, or else the statement at the caret.
    pub(super) fn run_at_caret(&mut self, purpose: Purpose, cx: &mut Context) {
        if let Some(range) = self.tab().selection_or_statement() {
            self.run_range(range, purpose, cx);
        }
    }

    pub(super) fn run_script(&mut self, cx: &mut Context) {
        self.run_range(0..self.tab().buffer.len(), Purpose::Execute, cx);
    }

    fn run_range(&mut self, range: Range<usize>, purpose: Purpose, cx: &mut Context) {
        self.popup = None;
        if !range.is_empty() {
            let script = Script::of(&self.tab().buffer, range, purpose);
            self.tab_mut().start_with_values(script, cx);
        }
    }

    /// Runs a statement that is not in the editor.
    pub(super) fn run_aside(&mut self, sql: &str, cx: &mut Context) {
        self.tab_mut().start(
            Script { sql: sql.into(), purpose: Purpose::Execute, origin: None, lines_before: 0, shifts: Vec::new() },
            cx,
        );
    }

    pub(super) fn confirm(&mut self, id: TabId, cx: &mut Context) {
        if let Some(tab) = self.with_id(id).filter(|_| cx.model.session(id).phase == Phase::Asking) {
            tab.tell_session(SessionJob::Confirm, cx);
        }
    }

    pub(super) fn cancel(&mut self, id: TabId, cx: &mut Context) {
        if let Some(tab) = self.with_id(id) {
            tab.run.next = None;
            tab.tell_session(SessionJob::Cancel, cx);
        }
    }

    pub(super) fn take_run_event(&mut self, id: TabId, event: &RunEvent, cx: &mut Context) {
        let Some(tab) = self.with_id(id) else { return };
        match event {
            RunEvent::Confirm { sql, reasons } => tab.ask_about_production(sql, reasons, cx),
            RunEvent::Stopped(stop) => tab.stop_script(stop),
            RunEvent::Failed(fault, failure) => tab.mark_fault(fault, failure),
            RunEvent::Ended { .. } => tab.run.next.take().into_iter().for_each(|next| tab.start(next, cx)),
            _ => {}
        }
    }
}
