//! Keys that are no command's.

use ide99_core::assist::{Suggestions, suggest};

use super::editing::Editor;
use super::message::{Copying, Look, Message, Part, Stage};
use super::state::{Results, tab_of};
use super::tab::Data;
use crate::keys::{Chord, Key};
use crate::pane::Context;
use crate::pane::completion::Popup;

impl Results {
    pub(super) fn take_key(&mut self, part: &Part, chord: &Chord, cx: &mut Context) -> bool {
        let tab = tab_of(&mut self.tabs, self.editing.as_ref().map_or(cx.model.tab, |editing| editing.tab));
        match (part, &mut self.editing) {
            (Part::Choices, Some(editing)) if !matches!(chord.key, Key::Enter | Key::Escape) => {
                return if let Editor::Key { grid, .. } = &mut editing.editor { grid.key(chord) } else { false };
            }
            (Part::Value | Part::Choices, Some(editing)) => return editing.key(chord, tab, cx),
            _ => {}
        }
        let tab = tab_of(&mut self.tabs, cx.model.tab);
        match (part, chord.key, tab.outcome.rows_mut()) {
            (Part::Filter, ..) => return self.filter_key(chord, cx),
            (Part::Needle, Key::Escape, _) => cx.send(Message::Look(Look::CloseFind)),
            (Part::Page, Key::Escape, _) if self.find.is_open => cx.send(Message::Look(Look::CloseFind)),
            (Part::Needle, Key::Enter, _) => self.find.search(tab, (!chord.shift, true), cx),
            (Part::Needle, ..) if self.find.needle.field_key(chord, cx.clipboard) => {
                self.find.search(tab, (true, false), cx)
            }
            (Part::Page, _, Some(_)) if chord.is("enter") || chord.is("space") => cx.send(Message::Look(Look::Inspect)),
            (Part::Page, _, Some(rows)) => return rows.grid.key(chord),
            (Part::Inspector, _, Some(rows)) => {
                match rows.inspect().and_then(|it| it.tree.as_mut()).filter(|_| !self.shows_json_as_text) {
                    Some(tree) if chord.is("ctrl+c") => cx.clipboard.put(tree.value(tree.list.cursor)),
                    Some(tree) => return tree.key(chord),
                    None if chord.is("ctrl+c") => cx.send(Message::Copy(Copying::Cells { header: false })),
                    None => return tab.outcome.scroll.key(chord),
                }
            }
            (Part::Page, ..) => return tab.outcome.scroll.key(chord),
            _ => return false,
        }
        true
    }

    pub(super) fn take_modal_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        match &mut self.submitting {
            Some(_) if chord.key == Key::Escape => cx.send(Message::Stage(Stage::Dismiss)),
            Some(_) if chord.is("ctrl+enter") && !chord.repeat => cx.send(Message::Stage(Stage::Confirm)),
            Some(submitting) => return submitting.scroll.key(chord),
            None => {
                return (chord.key == Key::Escape || chord.is("ctrl+enter")) && self.take_key(&Part::Value, chord, cx);
            }
        }
        true
    }

    fn filter_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        let tab = tab_of(&mut self.tabs, cx.model.tab);
        let Some(data) = &mut tab.data else { return false };
        match chord.key {
            _ if Popup::key(&mut self.popup, chord, &mut data.filter) => {}
            Key::Enter => {
                self.popup = None;
                tab.apply_filter(cx);
            }
            Key::Escape | Key::Down => cx.focus(Part::Page),
            _ if chord.is("ctrl+space") => self.popup = complete(data, true, cx),
            _ => {
                data.filter.field_key(chord, cx.clipboard);
                self.popup = Popup::renewal(&mut self.popup, chord).and_then(|asked| complete(data, asked, cx));
            }
        }
        true
    }
}

/// As for the statement that the filter is the end of.
fn complete(data: &Data, asked: bool, cx: &mut Context) -> Option<Popup> {
    let start = format!("SELECT * FROM {} WHERE ", data.browse.table);
    let (text, caret) = (start.clone() + &data.filter.text(), start.len() + data.filter.caret());
    let Suggestions { range, items, wanted, .. } =
        suggest(&text, caret, (cx.model.names(cx.model.connection), &[]), asked);
    cx.want(cx.model.connection, wanted);
    Popup::of(range.start.checked_sub(start.len())?..range.end - start.len(), items, asked)
}
