//! Keys in the text, completion, and find and replace.

use std::ops::Range;

use super::complete;
use super::message::Part;
use super::state::{Editor, Popup};
use crate::keys::{Chord, Key};
use crate::pane::{Context, EDITOR, Intent};
use crate::widgets::editing::{Buffer, find, is_word};
use crate::widgets::{List, Rect};

impl Editor {
    pub(super) fn text_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        if let Some(popup) = self.popup.as_mut().filter(|_| !chord.shift && !chord.command) {
            let cursor = popup.list.cursor;
            match chord.key {
                Key::Escape => self.popup = None,
                Key::Tab => self.accept_completion(cursor),
                Key::Enter if popup.is_engaged => self.accept_completion(cursor),
                Key::Up | Key::Down | Key::PageUp | Key::PageDown => {
                    popup.is_engaged = popup.list.key(chord, popup.suggestions.len());
                }
                _ => return self.edit(chord, cx),
            }
            return true;
        }
        self.edit(chord, cx)
    }

    fn edit(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        let tab = self.tab_mut();
        let is_used = tab.buffer.editor_key(chord, tab.page as isize, cx.clipboard);
        tab.scroll.follow |= is_used;
        let continues = chord.text.as_ref().is_some_and(|text| text.ends_with(|c| is_word(c) || c == '.'));
        match self.popup.take() {
            Some(popup) if continues || chord.key == Key::Backspace => self.complete(popup.is_engaged),
            None if continues => self.complete(false),
            _ => {}
        }
        is_used
    }

    pub(super) fn complete(&mut self, asked: bool) {
        let tab = &mut self.tabs[self.active];
        let names = tab.connection.and_then(|id| self.completions.get(&id)).cloned().unwrap_or_default();
        let (text, start) = tab.restarts.near_caret(&mut tab.buffer);
        let (range, suggestions) = complete::suggest(&text, tab.buffer.caret() - start, &names, asked);
        let (range, list, anchor) = (start + range.start..start + range.end, List::default(), Rect::ZERO);
        self.popup = (!suggestions.is_empty()).then_some(Popup { range, suggestions, list, is_engaged: asked, anchor });
    }

    pub(super) fn accept_completion(&mut self, index: usize) {
        if let Some(Popup { range, suggestions, .. }) = self.popup.take()
            && let Some(suggestion) = suggestions.get(index)
        {
            self.tab_mut().buffer.replace(range, &suggestion.text);
        }
    }

    pub(super) fn open_find(&mut self, is_replacing: bool, cx: &mut Context) {
        let buffer = &self.tabs[self.active].buffer;
        let selected = buffer.slice(buffer.selection());
        if !selected.is_empty() && !selected.contains('\n') {
            self.find.needle = Buffer::new(&selected);
        }
        (self.find.is_open, self.find.is_replacing) = (true, is_replacing);
        cx.send(Intent::Show(EDITOR));
        cx.focus(Part::Needle);
    }

    pub(super) fn find_key(&mut self, field: &Part, chord: &Chord, cx: &mut Context) -> bool {
        match (field, chord.key) {
            (Part::Needle, Key::Enter) => self.find_next(!chord.shift),
            (Part::Needle, _) if self.find.needle.field_key(chord, cx.clipboard) => {
                self.select_match(self.tab().buffer.selection().start, true);
            }
            (Part::Replacement, Key::Enter) => self.replace(false, cx),
            (Part::Replacement, _) => return self.find.replacement.field_key(chord, cx.clipboard),
            _ => return false,
        }
        true
    }

    /// The matches in the active tab, searched for anew only if something changed.
    pub(super) fn found(&mut self) -> &[Range<usize>] {
        let (tab, find) = (&self.tabs[self.active], &mut self.find);
        let wanted = (tab.id, tab.buffer.revision(), if find.is_open { find.needle.text() } else { String::new() });
        if find.found_for != wanted {
            find.found = if wanted.2.is_empty() { Vec::new() } else { find::matches(&tab.buffer.text(), &wanted.2) };
            find.found_for = wanted;
        }
        &find.found
    }

    pub(super) fn find_next(&mut self, forward: bool) {
        self.find.is_open = true;
        let selection = self.tab().buffer.selection();
        self.select_match(if forward { selection.end } else { selection.start }, forward);
    }

    fn select_match(&mut self, from: usize, forward: bool) {
        if let Some(range) = find::nearest(self.found(), from, forward) {
            self.tab_mut().buffer.select(range);
            self.tab_mut().scroll.follow = true;
        }
    }

    pub(super) fn replace(&mut self, all: bool, cx: &mut Context) {
        if !self.find.is_open || !self.find.is_replacing {
            return self.open_find(true, cx);
        }
        let (needle, replacement) = (self.find.needle.text(), self.find.replacement.text());
        let selection = self.tab().buffer.selection();
        if all {
            let count = find::replace_all(&mut self.tab_mut().buffer, &needle, &replacement);
            return cx.say(cx.model.strings.counted("find-replaced", count as u64));
        }
        if self.found().contains(&selection) {
            self.tab_mut().buffer.insert(&replacement);
        }
        self.find_next(true);
    }
}
