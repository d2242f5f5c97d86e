//! Keys in the text, and find and replace.

use std::ops::Range;

use super::message::Part;
use super::state::Editor;
use crate::keys::{Chord, Key};
use crate::pane::completion::Popup;
use crate::pane::{Context, EDITOR, Intent};
use crate::widgets::editing::{Buffer, find};

impl Editor {
    pub(super) fn text_key(&mut self, chord: &Chord, cx: &mut Context) -> bool {
        (self.awaited, self.hint) = (None, None);
        let tab = &mut self.tabs[self.active];
        if Popup::key(&mut self.popup, chord, &mut tab.buffer) {
            return true;
        }
        let is_used = tab.buffer.editor_key(chord, tab.page as isize, cx.clipboard);
        tab.scroll.follow |= is_used;
        let is_single = !tab.buffer.has_several_carets();
        Popup::renewal(&mut self.popup, chord)
            .filter(|_| is_single)
            .into_iter()
            .for_each(|asked| self.complete(asked, cx));
        is_used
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
