//! Where a key goes: to the approval dialog if it is up, else to the overlay on top, else to a shortcut or the focus.

use std::time::Instant;

use super::action::DENY_ALL;
use super::{Action, App, Area, Field, Overlay};
use crate::keys::{Chord, Clipboard, Key};
use crate::scroll::next_stop;

impl App {
    /// `order` holds the stops for the Tab key.
    pub(crate) fn key(&mut self, chord: &Chord, order: &[Action], clipboard: &mut dyn Clipboard) {
        let in_editor = self.focus() == Action::Focus(Area::Editor);
        if self.approvals.current.is_none() && (in_editor || matches!(self.focus(), Action::Focus(Area::Field(_)))) {
            self.approvals.note_key(chord, Instant::now());
        }
        if chord.key == Key::Tab && !chord.command && !chord.alt && !in_editor {
            return self.step_focus(order, !chord.shift);
        }
        if let Some(approval) = &self.approvals.current {
            match approval.answer_for(chord) {
                Some(answer) => self.act(answer),
                None if chord.is(DENY_ALL) => self.act(Action::DenyAll),
                None if Action::for_chord(chord) == Some(Action::ToggleApproval) => self.act(Action::ToggleApproval),
                // Enter never approves, whatever has the focus.
                None if chord.key == Key::Enter || chord.alt => {}
                None => self.key_to_focus(chord, clipboard),
            }
        } else if let Some(overlay) = self.overlay() {
            match (chord.key, overlay, self.focus) {
                (Key::Escape, ..) => self.act(Action::Dismiss),
                (Key::Up | Key::Down, Overlay::Menu(_), _) => self.step_focus(order, chord.key == Key::Down),
                (Key::Enter, _, Action::Focus(Area::Field(_))) => self.act(Action::Accept),
                (_, Overlay::Import(_), Action::Focus(area)) => self.list_key(area, chord),
                _ => self.key_to_focus(chord, clipboard),
            }
        } else if chord.key == Key::F(6) {
            let panes: Vec<_> = order.iter().copied().filter(|stop| is_pane(*stop) || *stop == self.focus).collect();
            self.step_focus(&panes, !chord.shift);
        } else if let Some(action) = Action::for_chord(chord) {
            // A held key must not run a statement, or close tabs, over and over.
            let runs = matches!(action, Action::Run(_) | Action::RunScript | Action::Resume { .. });
            if !(chord.repeat && (runs || matches!(action, Action::CloseTab(_)))) {
                self.act(action);
            }
        } else if chord.key == Key::Escape {
            self.escape();
        } else {
            self.key_to_focus(chord, clipboard);
        }
    }

    fn step_focus(&mut self, order: &[Action], forward: bool) {
        match next_stop(order, &self.focus(), forward) {
            Some(Action::Focus(Area::Field(field))) => self.select_field(field),
            Some(stop) => self.set_focus(stop),
            None => {}
        }
    }

    fn escape(&mut self) {
        if self.popup.take().is_none() && self.toast.take().is_none() {
            self.act(Action::CloseFind);
        }
    }

    fn key_to_focus(&mut self, chord: &Chord, clipboard: &mut dyn Clipboard) {
        let Action::Focus(area) = self.focus() else {
            if (chord.is("enter") || chord.is("space")) && !chord.repeat {
                self.act(self.focus());
            }
            return;
        };
        match area {
            Area::Editor => self.editor_key(chord, clipboard),
            Area::Field(field) => self.field_key(field, chord, clipboard),
            Area::Grid => self.grid_key(chord),
            Area::Inspector | Area::Messages | Area::Plan if chord.is("ctrl+c") => self.copy_result(false),
            Area::Tree if self.tree_key(chord) => {}
            Area::Connections if chord.key == Key::F(2) => {
                let index = self.list(area).cursor;
                self.act(Action::EditConnection(index));
            }
            Area::Connections | Area::Tree | Area::History | Area::Log => self.list_key(area, chord),
            Area::ApprovalSql | Area::ApprovalFacts => {
                if let Some(approval) = &mut self.approvals.current {
                    if area == Area::ApprovalSql { &mut approval.sql_scroll } else { &mut approval.facts_scroll }
                        .key(chord);
                }
            }
            _ => _ = self.list(area).scroll.key(chord),
        }
    }

    fn list_key(&mut self, area: Area, chord: &Chord) {
        let count = match area {
            Area::Connections => self.listed_connections().len(),
            Area::Tree => self.tree.rows.len(),
            Area::History => self.history_rows().len(),
            Area::Question => self.logins().len(),
            _ => self.log.len(),
        };
        if !self.list(area).key(chord, count) && chord.key == Key::Enter {
            let index = self.list(area).cursor;
            self.open_row(area, index);
        }
    }

    fn field_key(&mut self, field: Field, chord: &Chord, clipboard: &mut dyn Clipboard) {
        let filtered = match field {
            Field::TreeFilter => Some(Area::Tree),
            Field::HistoryFilter => Some(Area::History),
            Field::LogFilter => Some(Area::Log),
            _ => None,
        };
        match (chord.key, field, filtered) {
            (Key::Down, _, Some(area)) => self.set_focus(Action::Focus(area)),
            (Key::Enter, _, Some(area)) => self.list_key(area, chord),
            (Key::Enter, Field::Find, _) => self.act(Action::FindNext { forward: !chord.shift }),
            (Key::Enter, Field::Replace, _) => self.act(Action::Replace { all: chord.alt }),
            (Key::Char('c' | 'x') | Key::Insert, Field::Password, _) if chord.command => {}
            _ => {
                let buffer = self.field(field);
                let before = buffer.revision();
                buffer.field_key(chord, clipboard);
                if buffer.revision() != before {
                    filtered.into_iter().for_each(|area| self.list(area).go(0));
                    self.field_changed(
                        field,
                        chord.text.is_none() && !matches!(chord.key, Key::Backspace | Key::Delete),
                    );
                }
            }
        }
    }

    fn field_changed(&mut self, field: Field, pasted: bool) {
        let text = self.text_of(field);
        match field {
            Field::TreeFilter => self.change_tree(|tree| tree.filter = text.trim().to_lowercase()),
            Field::LogFilter => self.log.filter(&text),
            Field::Find => self.find_as_typed(),
            Field::Url => self.read_url(pasted),
            Field::Name | Field::Password | Field::Keyword(_) => self.change_form(|form| form.outcome = None),
            Field::HistoryFilter | Field::Replace | Field::TypedName | Field::RowLimit | Field::Note => {}
        }
    }

    fn grid_key(&mut self, chord: &Chord) {
        let Some(grid) = self.tab_mut().run.grid_mut() else { return };
        let column = grid.cursor.column;
        match chord.key {
            _ if grid.key(chord) => {}
            Key::Char('c') if chord.command => self.act(Action::CopyCells { header: false }),
            Key::Char('s') => self.act(Action::Sort(column)),
            Key::Enter | Key::Char(' ') => self.act(Action::ToggleInspector),
            _ => {}
        }
    }
}

fn is_pane(stop: Action) -> bool {
    matches!(stop, Action::Focus(area) if !matches!(area, Area::Field(_)))
}
