//! Several carets, at which each key acts alike.

use std::ops::Range;

use super::buffer::{Buffer, Motion};

const MOST_CARETS: usize = 1000;

impl Buffer {
    pub(crate) fn has_several_carets(&self) -> bool {
        !self.others.is_empty()
    }

    /// Each selection with its caret, the main one first.
    pub(crate) fn carets(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let all = [(self.anchor, self.caret)].into_iter().chain(self.others.iter().copied());
        all.map(|(anchor, caret)| (anchor.min(caret)..anchor.max(caret), caret))
    }

    /// Keeps the carets that there are, and lets `place` make the main one.
    pub(crate) fn add_caret(&mut self, place: impl FnOnce(&mut Self)) {
        if self.others.len() + 1 < MOST_CARETS {
            let mut others = std::mem::take(&mut self.others);
            others.push((self.anchor, self.caret));
            place(self);
            self.keep_apart(others);
        }
    }

    pub(crate) fn add_caret_in_row(&mut self, by: isize) {
        if self.row_of(self.caret).checked_add_signed(by).is_some_and(|row| row < self.row_count()) {
            self.add_caret(|buffer| buffer.go(Motion::Lines(by), false));
        }
    }

    /// Selects the word at the caret, and from then on its next occurrence too.
    pub(crate) fn add_next_occurrence(&mut self) {
        let selection = self.selection();
        if selection.is_empty() {
            return self.select(self.word_at(self.caret));
        }
        let text = self.text();
        let found = || text.match_indices(&text[selection.clone()]).map(|(at, found)| at..at + found.len());
        let is_free =
            |found: &Range<usize>| self.carets().all(|(taken, _)| taken.end <= found.start || found.end <= taken.start);
        if let Some(next) = found().filter(|it| it.start >= selection.end).chain(found()).find(is_free) {
            self.add_caret(|buffer| buffer.select(next));
        }
    }

    /// All of it is one step to undo.
    pub(super) fn at_each_caret(&mut self, mut act: impl FnMut(&mut Self)) {
        (self.waiting, self.step_began) = (std::mem::take(&mut self.others).into(), Some(self.revision()));
        for _ in 0..=self.waiting.len() {
            act(self);
            self.waiting.push_back((self.anchor, self.caret));
            let (anchor, caret) = self.waiting.pop_front().unwrap_or_default();
            self.place(anchor, false);
            self.place(caret, true);
        }
        let others = std::mem::take(&mut self.waiting).into();
        self.step_began = None;
        self.keep_apart(others);
    }

    /// For a key that acts on whole lines.
    pub(super) fn keep_one_caret_a_line(&mut self) {
        let (mut others, mut lines) = (std::mem::take(&mut self.others), vec![self.line_of(self.caret)]);
        others.retain(|(_, caret)| {
            let line = self.line_of(*caret);
            !lines.contains(&line) && *lines.push_mut(line) == line
        });
        self.others = others;
    }

    /// Of carets that have met, one stays.
    fn keep_apart(&mut self, mut others: Vec<(usize, usize)>) {
        let span = |(anchor, caret): (usize, usize)| anchor.min(caret)..anchor.max(caret);
        let meets = |a: &Range<usize>, b: &Range<usize>| a.start == b.start || a.start < b.end && b.start < a.end;
        others.sort_by_key(|other| span(*other).start);
        others.dedup_by(|a, b| meets(&span(*a), &span(*b)));
        others.retain(|other| !meets(&span(*other), &self.selection()));
        self.others = others;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::Chord;

    #[test]
    fn each_key_acts_at_every_caret_and_is_undone_in_one_step() {
        let (mut buffer, mut clipboard) = (Buffer::new("id, я\nid id\nx"), None);
        let mut press = |buffer: &mut Buffer, keys: &str| {
            keys.split(' ').for_each(|key| assert!(buffer.editor_key(&Chord::parse(key), 9, &mut clipboard)));
            buffer.text()
        };
        (0..5).for_each(|_| buffer.add_next_occurrence());
        assert_eq!(press(&mut buffer, "ctrl+c n o"), "no, я\nno no\nx");
        assert_eq!(press(&mut buffer, "ctrl+/"), "-- no, я\n-- no no\nx");
        assert_eq!(press(&mut buffer, "ctrl+z ctrl+z"), "n, я\nn n\nx");
        assert_eq!(press(&mut buffer, "ctrl+z ctrl+y ctrl+home"), "n, я\nn n\nx");
        (0..4).for_each(|_| buffer.add_caret_in_row(1));
        assert_eq!(press(&mut buffer, "end backspace ;"), "n, ;\nn ;\n;");
        assert_eq!(press(&mut buffer, "esc ctrl+a ctrl+v"), "id\nid\nid");
    }
}
