//! What keys do to a buffer.

use std::ops::RangeInclusive;

use super::buffer::{Buffer, Motion};
use super::cells::TAB;
use crate::keys::{Chord, Clipboard, Key};

impl Buffer {
    /// Applies a key of any text field, and says whether it changed the text.
    pub(crate) fn field_key(&mut self, chord: &Chord, clipboard: &mut dyn Clipboard) -> bool {
        let before = self.revision();
        self.key(chord, clipboard, |pasted| pasted.trim_matches(['\r', '\n']).replace(['\r', '\n'], " "));
        self.revision() != before
    }

    /// Applies a key of the SQL editor, which shows `page` lines, and says whether it was one.
    pub(crate) fn editor_key(&mut self, chord: &Chord, page: isize, clipboard: &mut dyn Clipboard) -> bool {
        match (chord.key, chord.command) {
            _ if !self.has_several_carets() => return self.caret_key(chord, page, clipboard),
            (Key::Escape, _) => self.place(self.caret(), false),
            (Key::Char('a' | 'z' | 'y'), true) => return self.caret_key(chord, page, clipboard),
            (Key::Char('c' | 'x') | Key::Insert, true) => {
                let mut selections: Vec<_> = self.carets().map(|(selection, _)| selection).collect();
                selections.sort_by_key(|selection| selection.start);
                clipboard.put(&selections.into_iter().map(|it| self.slice(it)).collect::<Vec<_>>().join("\n"));
                if chord.key == Key::Char('x') {
                    self.at_each_caret(|buffer| buffer.insert(""));
                }
            }
            (key, command) => {
                if command && matches!(key, Key::Char('/' | 'd')) || key == Key::Tab && chord.shift {
                    self.keep_one_caret_a_line();
                }
                let (mut is_used, mut copied) =
                    (false, matches!(key, Key::Char('v') | Key::Insert).then(|| clipboard.get()).flatten());
                self.at_each_caret(|buffer| is_used |= buffer.caret_key(chord, page, &mut copied));
                return is_used;
            }
        }
        true
    }

    fn caret_key(&mut self, chord: &Chord, page: isize, clipboard: &mut dyn Clipboard) -> bool {
        match (chord.key, chord.command, chord.shift) {
            _ if chord.alt => return self.key(chord, clipboard, str::to_owned),
            (Key::Up, false, shift) => self.go(Motion::Lines(-1), shift),
            (Key::Down, false, shift) => self.go(Motion::Lines(1), shift),
            (Key::PageUp, false, shift) => self.go(Motion::Lines(-page), shift),
            (Key::PageDown, false, shift) => self.go(Motion::Lines(page), shift),
            (Key::Enter, false, _) => self.break_line(),
            (Key::Tab, false, false) if self.selection().is_empty() => {
                self.insert(&" ".repeat(TAB - self.column_of(self.caret()) % TAB));
            }
            (Key::Tab, false, shift) => self.shift_lines(!shift),
            (Key::Char('/'), true, _) => self.toggle_comment(),
            (Key::Char('d'), true, false) => self.duplicate_lines(),
            _ => return self.key(chord, clipboard, |pasted| pasted.replace("\r\n", "\n").replace('\r', "\n")),
        }
        true
    }

    fn key(&mut self, chord: &Chord, clipboard: &mut dyn Clipboard, clean: fn(&str) -> String) -> bool {
        if let Some(text) = &chord.text {
            self.type_text(text);
            return true;
        }
        let by_word = chord.command || chord.alt;
        let (left, right) = if by_word { (Motion::WordLeft, Motion::WordRight) } else { (Motion::Left, Motion::Right) };
        match (chord.key, chord.command, chord.shift) {
            (Key::Left, _, shift) => self.go(left, shift),
            (Key::Right, _, shift) => self.go(right, shift),
            (Key::Home, command, shift) => self.go(if command { Motion::Start } else { Motion::LineStart }, shift),
            (Key::End, command, shift) => self.go(if command { Motion::End } else { Motion::LineEnd }, shift),
            (Key::Backspace, ..) => self.delete(left),
            (Key::Delete, ..) => self.delete(right),
            (Key::Char('a'), true, false) => self.select(0..self.len()),
            (Key::Char('z'), true, false) => self.undo(),
            (Key::Char('z'), true, true) | (Key::Char('y'), true, false) => self.redo(),
            (Key::Char('c' | 'x'), true, false) | (Key::Insert, true, false) if !self.selection().is_empty() => {
                clipboard.put(&self.slice(self.selection()));
                if chord.key == Key::Char('x') {
                    self.insert("");
                }
            }
            (Key::Char('v'), true, _) | (Key::Insert, false, true) => {
                if let Some(text) = clipboard.get() {
                    self.insert(&clean(&text));
                }
            }
            _ => return false,
        }
        true
    }

    /// Starts a line indented like this one, or deeper after an opening bracket.
    pub(super) fn break_line(&mut self) {
        let at = self.selection().start;
        let indent = self.indent(self.line_of(at));
        let deeper = if self.chars_before(at).next() == Some('(') { TAB } else { 0 };
        self.insert(&format!("\n{}{}", self.slice(indent.start..indent.end.min(at)), " ".repeat(deeper)));
    }

    pub(super) fn shift_lines(&mut self, deeper: bool) {
        self.rewrite_lines(|line| match line.strip_prefix('\t') {
            _ if deeper && line.is_empty() => String::new(),
            _ if deeper => " ".repeat(TAB) + line,
            Some(rest) => rest.to_owned(),
            None => line[line.bytes().take(TAB).take_while(|&b| b == b' ').count()..].to_owned(),
        });
    }

    pub(super) fn toggle_comment(&mut self) {
        let filled = self.selected_lines().map(|n| (self.indent(n), self.line(n).end)).filter(|(i, end)| i.end < *end);
        let indents: Vec<_> = filled.map(|(indent, _)| indent).collect();
        let commented = indents.iter().all(|indent| self.chars_after(indent.end).take(2).eq(['-', '-']));
        let depth = indents.iter().map(ExactSizeIterator::len).min().unwrap_or(0);
        self.rewrite_lines(|line| match line.split_once("--") {
            _ if line.trim().is_empty() => line.to_owned(),
            Some((indent, rest)) if commented => indent.to_owned() + rest.strip_prefix(' ').unwrap_or(rest),
            _ => format!("{}-- {}", &line[..depth], &line[depth..]),
        });
    }

    fn duplicate_lines(&mut self) {
        let (lines, selection) = (self.selected_lines(), self.selection());
        let range = self.line(*lines.start()).start..self.line(*lines.end()).end;
        let copy = format!("\n{}", self.slice(range.clone()));
        self.replace(range.end..range.end, &copy);
        self.select(selection.start + copy.len()..selection.end + copy.len());
    }

    /// A selection that ends at the start of a line does not take that line.
    fn selected_lines(&self) -> RangeInclusive<usize> {
        let selection = self.selection();
        self.line_of(selection.start)..=self.line_of(selection.end.saturating_sub(1).max(selection.start))
    }

    fn rewrite_lines(&mut self, rewrite: impl Fn(&str) -> String) {
        let (lines, selection) = (self.selected_lines(), self.selection());
        let range = self.line(*lines.start()).start..self.line(*lines.end()).end;
        let old = self.slice(range.clone()).into_owned();
        let new = old.split('\n').map(rewrite).collect::<Vec<_>>().join("\n");
        if new == old {
            return;
        }
        self.replace(range.clone(), &new);
        if selection.is_empty() {
            self.place((selection.start + new.len()).saturating_sub(old.len()).max(range.start), false);
        } else {
            self.select(range.start..range.start + new.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(text: &str, keys: &[&str]) -> String {
        let mut buffer = Buffer::at_end(text);
        let mut clipboard = Some("x\r\ny".to_owned());
        for key in keys {
            assert!(buffer.editor_key(&Chord::parse(key), 10, &mut clipboard), "{key}");
        }
        buffer.text()
    }

    #[test]
    fn line_commands() {
        assert_eq!(after("  a\n\n    b", &["ctrl+a", "ctrl+/"]), "  -- a\n\n  --   b");
        assert_eq!(after("  a\n\n    b", &["ctrl+a", "ctrl+/", "ctrl+/"]), "  a\n\n    b");
        assert_eq!(after("a\n\n\tb", &["ctrl+a", "tab"]), "    a\n\n    \tb");
        assert_eq!(after("  a\n\tb", &["ctrl+a", "shift+tab"]), "a\nb");
        assert_eq!(after("  in (", &["enter", "1"]), "  in (\n      1");
        assert_eq!(after("a\nb", &["ctrl+d", "!"]), "a\nb\nb!");
    }

    #[test]
    fn clipboard_keys() {
        assert_eq!(after("", &["ctrl+v"]), "x\ny");
        assert_eq!(after("one two", &["ctrl+shift+left", "ctrl+x", "home", "ctrl+v"]), "twoone ");
        let mut field = Buffer::default();
        field.field_key(&Chord::parse("ctrl+v"), &mut Some("postgres://h/db\r\n".to_owned()));
        assert_eq!(field.text(), "postgres://h/db");
    }
}
