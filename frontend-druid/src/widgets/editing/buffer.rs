//! A rope with a selection and an undo history. Positions are byte offsets, as the lexer's are.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use ropey::Rope;
use unicode_segmentation::UnicodeSegmentation;

use super::cells;
use super::layout::{Columns, Wrap};

const UNDO_STEPS: usize = 1000;
/// How far to either side of a place its grapheme is looked for.
const GRAPHEME_REACH: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Motion {
    Left,
    Right,
    WordLeft,
    WordRight,
    Lines(isize),
    LineStart,
    LineEnd,
    Start,
    End,
}

struct Edit {
    at: usize,
    removed: String,
    inserted: String,
    /// Anchor and caret before the edit.
    selection: (usize, usize),
    /// It is undone together with the one before it.
    is_joined: bool,
}

#[derive(Default)]
pub(crate) struct Buffer {
    rope: Rope,
    pub(super) anchor: usize,
    pub(super) caret: usize,
    /// More anchors and carets. Placing the main one alone drops them.
    pub(super) others: Vec<(usize, usize)>,
    /// The same while each has its turn, and the revision at which that began.
    pub(super) waiting: VecDeque<(usize, usize)>,
    pub(super) step_began: Option<u64>,
    columns: Columns,
    pub(super) wrap: Option<Wrap>,
    /// The column that vertical motion returns to after passing shorter lines.
    goal_column: Option<usize>,
    undo: Vec<Edit>,
    redo: Vec<Edit>,
    /// Whether the next typed character may join the last undo step.
    typing: bool,
    revision: u64,
    /// How many bytes at the start no edit has touched since this was last asked.
    unchanged: usize,
    /// Follows the text through edits, and is dropped by one that reaches into it from before.
    pub mark: Option<Range<usize>>,
}

impl Buffer {
    pub(crate) fn new(text: &str) -> Self {
        Self::of(Rope::from_str(text))
    }

    pub(crate) fn of(rope: Rope) -> Self {
        Self { rope, ..Self::default() }
    }

    /// Takes another text. Undo brings the present one back and goes no further, as each step may be huge.
    pub(crate) fn reload(&mut self, text: &str) {
        let caret = self.caret;
        self.undo.clear();
        self.replace(0..self.len(), text);
        self.mark = None;
        self.place(caret, false);
    }

    /// A buffer whose caret is after `text`.
    pub(crate) fn at_end(text: &str) -> Self {
        Self { anchor: text.len(), caret: text.len(), ..Self::new(text) }
    }

    pub(crate) fn rope(&self) -> &Rope {
        &self.rope
    }

    pub(crate) fn text(&self) -> String {
        String::from(&self.rope)
    }

    pub(crate) fn len(&self) -> usize {
        self.rope.len_bytes()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Cow<'_, str> {
        self.rope.byte_slice(self.boundary(range.start)..self.boundary(range.end)).into()
    }

    /// Rises with every change of the text.
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// For one reader that keeps something derived from the text.
    pub(crate) fn take_unchanged(&mut self) -> usize {
        std::mem::replace(&mut self.unchanged, usize::MAX)
    }

    pub(crate) fn caret(&self) -> usize {
        self.caret
    }

    pub(crate) fn selection(&self) -> Range<usize> {
        self.anchor.min(self.caret)..self.anchor.max(self.caret)
    }

    pub(crate) fn line_count(&self) -> usize {
        self.rope.len_lines()
    }

    pub(crate) fn line_of(&self, offset: usize) -> usize {
        self.rope.byte_to_line(offset.min(self.len()))
    }

    /// The line without its line break.
    pub(crate) fn line(&self, line: usize) -> Range<usize> {
        let line = line.min(self.line_count() - 1);
        let start = self.rope.line_to_byte(line);
        if line + 1 == self.line_count() {
            return start..self.len();
        }
        let newline = self.rope.line_to_byte(line + 1) - 1;
        start..if newline > start && self.rope.byte(newline - 1) == b'\r' { newline - 1 } else { newline }
    }

    /// The line's length in characters, which unlike its width costs nothing to know.
    pub(crate) fn line_chars(&self, line: usize) -> usize {
        self.rope.line(line).len_chars()
    }

    pub(crate) fn column_of(&self, offset: usize) -> usize {
        let start = self.line(self.line_of(offset)).start;
        self.columns.walk(&self.rope, start..self.boundary(offset), usize::MAX).1
    }

    pub(crate) fn offset_at(&self, line: usize, column: usize) -> usize {
        self.grapheme_at(self.columns.walk(&self.rope, self.line(line), column).0).start
    }

    /// What a reader takes for one character, around the byte at `offset`. Empty at the end of the text.
    pub(super) fn grapheme_at(&self, offset: usize) -> Range<usize> {
        let start = self.boundary(offset.saturating_sub(GRAPHEME_REACH)).max(self.line(self.line_of(offset)).start);
        let nearby = self.slice(start..offset + GRAPHEME_REACH);
        let mut graphemes = nearby.grapheme_indices(true).map(|(at, text)| start + at..start + at + text.len());
        graphemes.find(|grapheme| grapheme.end > offset).unwrap_or(offset..offset)
    }

    /// The start of the character that holds `offset`.
    pub(super) fn boundary(&self, offset: usize) -> usize {
        self.rope.char_to_byte(self.rope.byte_to_char(offset.min(self.len())))
    }

    pub(crate) fn chars_after(&self, offset: usize) -> impl Iterator<Item = char> {
        self.rope.chars_at(self.rope.byte_to_char(offset))
    }

    pub(crate) fn chars_before(&self, offset: usize) -> impl Iterator<Item = char> {
        self.rope.chars_at(self.rope.byte_to_char(offset)).reversed()
    }

    pub(crate) fn select(&mut self, range: Range<usize>) {
        self.place(range.start, false);
        self.place(range.end, true);
    }

    pub(crate) fn place(&mut self, offset: usize, extend: bool) {
        self.caret = self.boundary(offset);
        if !extend {
            self.anchor = self.caret;
        }
        self.others.clear();
        self.goal_column = None;
        self.typing = false;
    }

    /// A press of the mouse: one click places the caret, two take the word, three the line.
    pub(crate) fn click(&mut self, offset: usize, clicks: u8, extend: bool) {
        let offset = self.boundary(offset);
        match clicks {
            0 | 1 => self.place(offset, extend),
            2 => self.select(self.word_at(offset)),
            _ => {
                let line = self.line_of(offset);
                self.select(self.line(line).start..self.rope.line_to_byte(line + 1));
            }
        }
    }

    pub(crate) fn word_at(&self, offset: usize) -> Range<usize> {
        offset - run(self.chars_before(offset), is_word)..offset + run(self.chars_after(offset), is_word)
    }

    pub(crate) fn go(&mut self, motion: Motion, extend: bool) {
        let selection = self.selection();
        let goal = matches!(motion, Motion::Lines(_)).then(|| self.goal());
        let target = match motion {
            Motion::Left if !extend && !selection.is_empty() => selection.start,
            Motion::Right if !extend && !selection.is_empty() => selection.end,
            _ => self.target(motion),
        };
        self.place(target, extend);
        self.goal_column = goal;
    }

    fn goal(&self) -> usize {
        self.goal_column.unwrap_or_else(|| self.column_in(self.row_of(self.caret), self.caret))
    }

    fn target(&self, motion: Motion) -> usize {
        let caret = self.caret;
        let number = self.line_of(caret);
        let line = self.line(number);
        match motion {
            Motion::Left => self.grapheme_at(caret.saturating_sub(1)).start,
            Motion::Right => self.grapheme_at(caret).end,
            Motion::WordLeft => caret - word_step(self.chars_before(caret)),
            Motion::WordRight => caret + word_step(self.chars_after(caret)),
            Motion::Lines(by) => match self.row_of(caret).checked_add_signed(by) {
                None => 0,
                Some(row) if row >= self.row_count() => self.len(),
                Some(row) => self.offset_in(row, self.goal()),
            },
            Motion::LineStart => Some(self.indent(number).end).filter(|&text| text != caret).unwrap_or(line.start),
            Motion::LineEnd => line.end,
            Motion::Start => 0,
            Motion::End => self.len(),
        }
    }

    /// The blanks that open a line.
    pub(super) fn indent(&self, line: usize) -> Range<usize> {
        let start = self.line(line).start;
        start..start + run(self.chars_after(start), |c| c == ' ' || c == '\t')
    }

    /// Replaces the selection.
    pub(crate) fn insert(&mut self, text: &str) {
        self.replace(self.selection(), text);
    }

    /// Like `insert`, but a word typed in one go is undone in one step.
    pub(crate) fn type_text(&mut self, text: &str) {
        let joins = self.typing && self.step_began.is_none() && !text.starts_with(char::is_whitespace);
        self.insert(text);
        if joins && self.undo.len() > 1 {
            self.undo.pop();
            if let Some(earlier) = self.undo.last_mut() {
                earlier.inserted.push_str(text);
            }
        }
        self.typing = true;
    }

    /// Deletes the selection or, without one, as far as `motion` goes.
    pub(crate) fn delete(&mut self, motion: Motion) {
        let mut range = self.selection();
        if range.is_empty() {
            let target = self.target(motion);
            range = target.min(self.caret)..target.max(self.caret);
        }
        self.replace(range, "");
    }

    pub(crate) fn replace(&mut self, range: Range<usize>, text: &str) {
        if range.is_empty() && text.is_empty() {
            return;
        }
        let removed = self.slice(range.clone()).into_owned();
        let (selection, is_joined) = ((self.anchor, self.caret), self.step_began.is_some_and(|it| it != self.revision));
        let edit = Edit { at: range.start, removed, inserted: text.to_owned(), selection, is_joined };
        if !is_joined && self.undo.iter().filter(|edit| !edit.is_joined).count() == UNDO_STEPS {
            self.undo.drain(..1 + self.undo[1..].iter().take_while(|edit| edit.is_joined).count());
        }
        self.undo.push(edit);
        self.redo.clear();
        self.splice(range, text);
    }

    pub(crate) fn undo(&mut self) {
        while let Some(edit) = self.undo.pop() {
            self.splice(edit.at..edit.at + edit.inserted.len(), &edit.removed);
            (self.anchor, self.caret) = edit.selection;
            if !self.redo.push_mut(edit).is_joined {
                break;
            }
        }
    }

    pub(crate) fn redo(&mut self) {
        let mut next = self.redo.pop();
        while let Some(edit) = next {
            self.splice(edit.at..edit.at + edit.removed.len(), &edit.inserted);
            self.undo.push(edit);
            next = self.redo.pop_if(|edit| edit.is_joined);
        }
    }

    fn splice(&mut self, range: Range<usize>, text: &str) {
        let start = self.rope.byte_to_char(range.start);
        self.rope.remove(start..self.rope.byte_to_char(range.end));
        self.rope.insert(start, text);
        self.unchanged = self.unchanged.min(range.start);
        let moved = |offset: usize| offset.max(range.end) - range.len() + text.len();
        self.columns.forget_after(range.start);
        self.wrap.iter_mut().for_each(|wrap| wrap.mend(&self.rope, range.clone(), text.len()));
        let offsets = self.waiting.iter_mut().flat_map(|(anchor, caret)| [anchor, caret]);
        offsets.filter(|offset| **offset > range.start).for_each(|offset| *offset = moved(*offset));
        self.mark = self.mark.take().and_then(|mark| match range.start {
            at if at > mark.end => Some(mark),
            at if at >= mark.start => Some(mark.start..moved(mark.end)),
            _ => (range.end <= mark.start).then(|| moved(mark.start)..moved(mark.end)),
        });
        self.revision += 1;
        self.place(range.start + text.len(), false);
    }
}

pub(crate) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || cells::is_mark(c)
}

/// The length in bytes of the leading characters that pass `test`.
fn run(chars: impl Iterator<Item = char>, test: impl Fn(char) -> bool) -> usize {
    chars.take_while(|&c| test(c)).map(char::len_utf8).sum()
}

/// Passes blanks, then one run of letters or of signs.
fn word_step(chars: impl Iterator<Item = char>) -> usize {
    let mut chars = chars.peekable();
    let blanks: usize = std::iter::from_fn(|| chars.next_if(|c| c.is_whitespace())).map(char::len_utf8).sum();
    let letters = chars.peek().copied().is_some_and(is_word);
    blanks + run(chars, |c| !c.is_whitespace() && is_word(c) == letters)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_typed_word_is_one_undo_step() {
        let mut buffer = Buffer::default();
        "select имя".chars().for_each(|c| buffer.type_text(&c.to_string()));
        buffer.undo();
        assert_eq!(buffer.text(), "select");
        buffer.undo();
        assert_eq!(buffer.text(), "");
        buffer.redo();
        buffer.redo();
        assert_eq!(buffer.text(), "select имя");
    }

    #[test]
    fn vertical_motion_keeps_its_column_across_a_short_line() {
        let mut buffer = Buffer::new("abcdef\nx\n日本語です");
        buffer.place(4, false);
        buffer.go(Motion::Lines(1), false);
        assert_eq!(buffer.caret(), 8);
        buffer.go(Motion::Lines(1), false);
        assert_eq!(buffer.slice(9..buffer.caret()), "日本");
    }

    #[test]
    fn the_caret_never_splits_an_accent_or_a_line_break() {
        let mut buffer = Buffer::new("e\u{301}\r\nx");
        buffer.go(Motion::Right, false);
        assert_eq!(buffer.caret(), 3);
        buffer.go(Motion::Right, false);
        assert_eq!(buffer.caret(), 5);
        buffer.delete(Motion::Left);
        buffer.delete(Motion::Left);
        assert_eq!(buffer.text(), "x");
    }

    #[test]
    fn an_emoji_a_flag_and_a_syllable_are_each_one_step() {
        let graphemes = ["👩\u{200d}👩\u{200d}👧", "🇩🇪", "🇫🇷", "👍🏽", "\u{1112}\u{1161}\u{11ab}", "कि", "❤\u{fe0f}"];
        let mut buffer = Buffer::new(&graphemes.concat());
        for grapheme in graphemes {
            buffer.place(buffer.caret(), false);
            buffer.go(Motion::Right, true);
            assert_eq!(buffer.slice(buffer.selection()), grapheme);
        }
        buffer.go(Motion::End, false);
        for left in (0..graphemes.len()).rev() {
            buffer.delete(Motion::Left);
            assert_eq!(buffer.text(), graphemes[..left].concat());
        }
    }

    #[test]
    fn clicks_take_a_word_then_a_line() {
        let mut buffer = Buffer::new("select order_id\nfrom t");
        buffer.click(9, 2, false);
        assert_eq!(buffer.slice(buffer.selection()), "order_id");
        buffer.click(9, 3, false);
        assert_eq!(buffer.slice(buffer.selection()), "select order_id\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(99), ..ProptestConfig::default() })]

        #[test]
        fn undoing_everything_restores_the_text_and_redoing_restores_the_edits(
            steps in prop::collection::vec((0..9u8, 0..10usize, any::<bool>()), 0..60),
        ) {
            use Motion::*;
            let motions = [Left, Right, WordLeft, WordRight, Lines(1), Lines(-1), LineStart, LineEnd, Start, End];
            let pieces = ["a", " ", "\n", "я", "\r\n", "\t", "😀", "\u{301}", "--", "\0"];
            let start = "select 'é'\n\t-- from\r\n  t;";
            let mut buffer = Buffer::new(start);
            for (kind, n, flag) in steps {
                match kind {
                    0 | 1 => buffer.go(motions[n], flag),
                    2 => buffer.delete(motions[n]),
                    3 | 4 => buffer.type_text(pieces[n]),
                    5 => buffer.click(n * 3, n as u8 % 4, flag),
                    6 => buffer.toggle_comment(),
                    7 => buffer.shift_lines(flag),
                    _ => buffer.break_line(),
                }
            }
            let (end, depth) = (buffer.text(), buffer.undo.len());
            (0..depth).for_each(|_| buffer.undo());
            prop_assert_eq!(buffer.text(), start);
            (0..depth).for_each(|_| buffer.redo());
            prop_assert_eq!(buffer.text(), end);
        }
    }
}
