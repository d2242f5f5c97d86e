//! The writes that were committed, with their rows, and taking them back.

mod dialog;
mod message;
mod notices;
mod state;
#[cfg(test)]
mod tests;
mod versions;
mod view;
mod words;

use ide99_workbench::{ChangesJob, ChangesUpdate, Job, LinkUpdate, Update};

use self::message::{Message, Part, SCREEN};
pub(super) use self::state::Changes;
use self::versions::Versions;
use crate::keys::{Chord, Key};
use crate::pane::{Context, Event, Model, Pane, Slot};
use crate::widgets::grid::{Grid, Sheet};
use crate::widgets::{Command, Id, Rect, Ui};

impl Pane for Changes {
    fn commands(&self) -> Vec<Command> {
        message::commands()
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        message.get().is_none_or(|message| self.permits(message, model))
    }

    fn is_harmless(&self, message: &Id) -> bool {
        use Message::{Dismiss, Reveal, Section, ToggleAllConnections, Turn};
        matches!(message.get(), Some(Dismiss | Reveal(_) | Section(_) | ToggleAllConnections | Turn { .. }))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        message.get().into_iter().for_each(|message| self.update(message, cx));
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Agents => self.is_undoing = cx.model.agents.undo.is_some(),
            Event::Shown if cx.model.screen == SCREEN => cx.job(Job::Changes(ChangesJob::List)),
            Event::Update(Update::On(id, LinkUpdate::Address(address))) => {
                _ = self.addresses.insert(*id, address.clone())
            }
            Event::Update(Update::Changes(update)) => match update {
                ChangesUpdate::History(history) => self.take_history(history.clone(), cx),
                ChangesUpdate::Rows(page, rows) => {
                    let section = self.history.get(page.change).and_then(|change| change.sections.get(page.section));
                    if let Some((detail, section)) =
                        self.detail.as_mut().filter(|detail| detail.page == *page).zip(section)
                    {
                        let sheet =
                            |rows: &Vec<_>| Versions::new(section.shape.columns.clone(), rows, &cx.model.strings);
                        detail.rows = Some(rows.as_ref().map(|rows| Grid::of(sheet(rows))).map_err(String::clone));
                    }
                }
                ChangesUpdate::Script(Some(script)) => {
                    cx.clipboard.put(script);
                    cx.say(cx.tr("changes-script-copied"));
                }
                ChangesUpdate::Script(None) => cx.complain(cx.tr("changes-script-too-long")),
                ChangesUpdate::Saved(path) => {
                    cx.say(cx.with("changes-script-saved", &[("path", &path.to_string_lossy())]))
                }
            },
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        let count = self.listed(cx.model).count();
        match (focus.get(), &mut self.detail) {
            (Some(Part::List), _) if chord.is("enter") => cx.send(Message::Undo(None)),
            (Some(Part::List), _) => return self.list.key(chord, count),
            (Some(Part::Sql), Some(detail)) => return detail.sql_scroll.key(chord),
            (Some(Part::Tables), Some(detail)) => return detail.tables_scroll.key(chord),
            (Some(Part::Rows), Some(state::Detail { rows: Some(Ok(grid)), .. })) if chord.is("ctrl+c") => {
                cx.clipboard.put(grid.sheet.cell(grid.cursor.row, grid.cursor.column).unwrap_or_default());
            }
            (Some(Part::Rows), Some(state::Detail { rows: Some(Ok(grid)), .. })) => return grid.key(chord),
            _ => return false,
        }
        true
    }

    fn is_modal(&self) -> bool {
        self.is_undoing || self.beyond_undo.is_some()
    }

    fn modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        match &cx.model.agents.undo {
            _ if chord.key == Key::Escape => cx.send(Message::Dismiss),
            // The key that ran a statement may still be held.
            Some(undo) if chord.is("ctrl+enter") && !chord.repeat => cx.send(Message::Confirm(undo.call)),
            _ => return self.outcome_scroll.key(chord),
        }
        true
    }

    fn painted(&mut self, cx: &mut Context) {
        self.follow_cursor(cx);
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        match slot {
            Slot::Banner => self.banner(ui, rect),
            Slot::Screen if model.screen == SCREEN => self.show(ui, *rect, model),
            Slot::Modal => self.show_dialog(ui, model),
            _ => {}
        }
    }
}
