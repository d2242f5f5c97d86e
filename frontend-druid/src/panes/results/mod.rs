//! What each tab's last run gave: rows with their inspector, messages, the plan, or the sample agent's exchange.

mod message;
mod outcome;
mod plan;
mod rows;
mod state;
mod texts;
mod view;

use ide99_workbench::{LinkUpdate, Update};

use self::message::{Message, Page, Part};
pub(super) use self::state::Results;
use crate::desk::OnShow;
use crate::keys::Chord;
use crate::pane::{Context, Event, Model, Pane, Phase, Slot};
use crate::widgets::{Command, Id, Rect, Ui};

impl Pane for Results {
    fn commands(&self) -> Vec<Command> {
        message::commands()
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        let outcome = self.outcomes.get(&model.tab).filter(|_| model.shows_editor());
        match message.get() {
            Some(Message::FetchMore) => model.session(model.tab).phase == Phase::Paused,
            Some(Message::Copy { .. }) => outcome.is_some_and(|outcome| outcome.can_copy()),
            Some(
                Message::Sort(_) | Message::SelectAll | Message::Inspect | Message::ExportMenu | Message::Export(_),
            ) => outcome.is_some_and(|outcome| outcome.rows().is_some()),
            _ => true,
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        matches!(message.get(), Some(Message::Focus | Message::Turn(_) | Message::Sort(_) | Message::Inspect))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        message.get().into_iter().for_each(|message| self.update(message, cx));
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Started { tab, connection, sql, purpose } => {
                self.outcomes.entry(*tab).or_default().start(*connection, sql.clone(), *purpose);
            }
            Event::Update(Update::On(_, LinkUpdate::Run(tab, event))) => self.take(*tab, event),
            Event::Update(Update::Sorted { tab, statement, table, column, descending }) => {
                self.outcomes.entry(*tab).or_default().sorted(*statement, table, (*column, *descending));
            }
            Event::Update(Update::Exported(path, table)) => state::tell_export(path, table, cx),
            Event::TabCleared(tab) => _ = self.outcomes.remove(tab),
            Event::Reset(connection) => _ = self.last.remove(connection),
            Event::SampleStarted => self.outcomes.entry(cx.model.tab).or_default().turn_to(Page::Sample),
            Event::Agents
                if std::mem::replace(&mut self.sample_lines, cx.model.agents.sample.len()) != self.sample_lines =>
            {
                let watching = self.outcomes.values_mut().filter(|outcome| outcome.page == Page::Sample);
                watching.for_each(|outcome| outcome.scroll.follow = true);
            }
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let (Some(part), Some(outcome)) = (focus.get(), self.outcomes.get_mut(&cx.model.tab)) else { return false };
        match (part, outcome.rows_mut()) {
            (Part::Page, Some(rows)) if chord.is("enter") || chord.is("space") => {
                rows.grid.scroll.follow = true;
                self.is_inspecting ^= true;
            }
            (Part::Page, Some(rows)) => return rows.grid.key(chord),
            (Part::Inspector, _) if chord.is("ctrl+c") => cx.send(Message::Copy { header: false }),
            _ => return outcome.scroll.key(chord),
        }
        true
    }

    fn share(&self, on_show: &mut OnShow) {
        on_show.results.clone_from(&self.last);
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        match slot {
            Slot::Below => self.show(ui, *rect, model),
            Slot::Status if model.shows_editor() => self.summary(ui, rect, model),
            _ => {}
        }
    }
}
