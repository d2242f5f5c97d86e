//! Keys in the editor, completion, and find and replace.

use std::ops::Range;

use ide99_workbench::TabId;

use super::{Action, App, Area, Field, Screen};
use crate::editor::buffer::{Buffer, is_word};
use crate::editor::complete::{self, Suggestion};
use crate::editor::find;
use crate::keys::{Chord, Clipboard, Key};

pub(crate) struct Popup {
    /// What a suggestion would replace.
    pub range: Range<usize>,
    pub suggestions: Vec<Suggestion>,
    /// The person asked for the list or moved in it. Until then Enter starts a new line, as they expect.
    engaged: bool,
}

#[derive(Default)]
pub(crate) struct Find {
    pub replacing: bool,
    pub found: Vec<Range<usize>>,
    /// The tab, revision and needle that `found` is for.
    key: (TabId, u64, String),
}

impl App {
    pub(super) fn editor_key(&mut self, chord: &Chord, clipboard: &mut dyn Clipboard) {
        let list = self.lists.entry(Area::Completions).or_default();
        if let Some(popup) = self.popup.as_mut().filter(|_| !chord.shift && !chord.command) {
            if chord.key == Key::Tab || chord.key == Key::Enter && popup.engaged {
                let index = list.cursor;
                return self.accept_completion(index);
            }
            if matches!(chord.key, Key::Up | Key::Down | Key::PageUp | Key::PageDown) {
                popup.engaged = list.key(chord, popup.suggestions.len());
                return;
            }
        }
        let tab = self.tab_mut();
        tab.scroll.follow |= tab.buffer.editor_key(chord, tab.page as isize, clipboard);
        let continues = chord.text.as_ref().is_some_and(|text| text.ends_with(|c| is_word(c) || c == '.'));
        match self.popup.take() {
            Some(popup) if continues || chord.key == Key::Backspace => self.complete(popup.engaged),
            None if continues => self.complete(false),
            _ => {}
        }
    }

    pub(super) fn complete(&mut self, asked: bool) {
        if self.focus() != Action::Focus(Area::Editor) {
            return;
        }
        let buffer = &mut self.tabs[self.active].buffer;
        let (text, start) = buffer.near_caret();
        let (range, suggestions) = complete::suggest(&text, buffer.caret() - start, &self.completions, asked);
        let range = start + range.start..start + range.end;
        self.popup = (!suggestions.is_empty()).then_some(Popup { range, suggestions, engaged: asked });
        self.list(Area::Completions).go(0);
    }

    pub(super) fn accept_completion(&mut self, index: usize) {
        if let Some(Popup { range, suggestions, .. }) = self.popup.take()
            && let Some(suggestion) = suggestions.get(index)
        {
            self.tab_mut().buffer.replace(range, &suggestion.text);
        }
    }

    pub(super) fn open_find(&mut self, replacing: bool) {
        self.show(Screen::Editor);
        let buffer = &self.tab().buffer;
        let selected = buffer.slice(buffer.selection()).into_owned();
        if !selected.is_empty() && !selected.contains('\n') {
            *self.field(Field::Find) = Buffer::new(&selected);
        }
        self.find.get_or_insert_default().replacing = replacing;
        self.select_field(Field::Find);
    }

    /// The matches in the active tab, searched for anew only if something changed.
    pub(crate) fn found(&mut self) -> &[Range<usize>] {
        let (needle, tab) = (self.text_of(Field::Find), &self.tabs[self.active]);
        let Some(find) = &mut self.find else { return &[] };
        let key = (tab.id, tab.buffer.revision(), needle);
        if find.key != key {
            (find.found, find.key) = (find::matches(&tab.buffer.text(), &key.2), key);
        }
        &find.found
    }

    pub(super) fn find_as_typed(&mut self) {
        self.select_match(self.tab().buffer.selection().start, true);
    }

    pub(super) fn find_next(&mut self, forward: bool) {
        self.find.get_or_insert_default();
        let selection = self.tab().buffer.selection();
        self.select_match(if forward { selection.end } else { selection.start }, forward);
    }

    fn select_match(&mut self, from: usize, forward: bool) {
        if let Some(range) = find::nearest(self.found(), from, forward) {
            self.tab_mut().buffer.select(range);
            self.tab_mut().scroll.follow = true;
        }
    }

    pub(super) fn replace(&mut self, all: bool) {
        let (needle, replacement) = (self.text_of(Field::Find), self.text_of(Field::Replace));
        let selection = self.tab().buffer.selection();
        if all {
            let count = find::replace_all(&mut self.tab_mut().buffer, &needle, &replacement);
            return self.say(self.strings.counted("find-replaced", count as u64));
        }
        if self.found().contains(&selection) {
            self.tab_mut().buffer.insert(&replacement);
        }
        self.find_next(true);
    }
}
