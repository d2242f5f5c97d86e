//! Formatting, and moving about in the text.

use std::rc::Rc;

use ide99_core::sql::{self, TokenKind};

use super::message::Message;
use super::tab::{Surroundings, Tab};
use crate::pane::{Context, Event, Prompt};
use crate::widgets::Id;

const MOST_FORMATTED_BYTES: usize = 8 << 20;

impl Tab {
    /// The selection, or else the statement at the caret. The caret stays by its token.
    pub(super) fn format(&mut self, cx: &mut Context) {
        let (text, selection, caret) = (self.buffer.text(), self.buffer.selection(), self.buffer.caret());
        let Some(range) = self.selection_or_statement() else { return };
        if range.len() > MOST_FORMATTED_BYTES {
            return cx.complain(
                cx.with("editor-format-limit", &[("size", &cx.model.strings.bytes(MOST_FORMATTED_BYTES as u64))]),
            );
        }
        let Some((range, new)) = sql::format(&text, range).filter(|(range, new)| text[range.clone()] != *new) else {
            return;
        };
        self.buffer.replace(range.clone(), &new);
        let marks = |text: &str| text.bytes().filter(|byte| !byte.is_ascii_whitespace()).count();
        let passed = marks(&text[range.start..caret.clamp(range.start, range.end)]);
        let ends = new.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace()).map(|(at, _)| at + 1);
        if selection.is_empty() {
            self.buffer.place(range.start + ends.take(passed).last().unwrap_or(0), false);
        } else {
            self.buffer.select(range.start..range.start + new.len());
        }
        self.scroll.follow = true;
    }

    pub(super) fn ask_for_line(&self, cx: &mut Context) {
        let label = cx.with("editor-line", &[("count", &cx.model.strings.number(self.buffer.line_count() as u64))]);
        let now = (self.buffer.line_of(self.buffer.caret()) + 1).to_string();
        let then = Rc::new(|mut values: Vec<Option<String>>| Id::new(Message::GoToLine(values.pop().flatten())));
        cx.tell(Event::Prompt(Prompt::one(cx.tr("editor-go-to-line"), (label, now), "button-go", then)));
    }

    /// `line` or `line:column`, from 1.
    pub(super) fn go_to_line(&mut self, typed: &str, cx: &mut Context) {
        let number =
            |text: &str| text.replace([',', ' ', '\u{a0}'], "").parse::<usize>().ok().map(|it| it.saturating_sub(1));
        let (line, column) = typed.split_once(':').unwrap_or((typed, "1"));
        let Some((line, column)) = number(line).zip(number(column)) else {
            return cx.complain(cx.tr("editor-no-line"));
        };
        self.buffer.place(self.buffer.offset_at(line, column), false);
        self.scroll.follow = true;
    }

    pub(super) fn go_to_bracket(&mut self) {
        if let Some([_, other]) = self.surroundings().brackets {
            self.buffer.place(other, false);
            self.scroll.follow = true;
        }
    }

    /// Worked out anew only after the text or the caret has changed.
    pub(super) fn surroundings(&mut self) -> Surroundings {
        let Self { buffer, restarts, surroundings, .. } = self;
        let (key, caret) = ((buffer.revision(), buffer.caret()), buffer.caret());
        surroundings.take_if(|(known, _)| *known != key);
        let find = || {
            let (text, start) = restarts.near(buffer, caret);
            let statement =
                sql::statement_at(&text, caret - start).map_or(0..0, |bytes| start + bytes.start..start + bytes.end);
            let brackets = brackets(&text, caret - start, true).map(|pair| pair.map(|at| start + at));
            (key, Surroundings { statement, brackets })
        };
        surroundings.get_or_insert_with(find).1.clone()
    }
}

/// The bracket beside the caret, and its partner. Those in strings and comments do not count, but a body's do.
fn brackets(text: &str, caret: usize, enters_body: bool) -> Option<[usize; 2]> {
    let (mut open, mut found) = (Vec::new(), None);
    for token in sql::lex(text) {
        let word = &text[token.start..token.end];
        match (token.kind, word) {
            (TokenKind::Punctuation, "(" | "[") => open.push(token.start),
            (TokenKind::Punctuation, ")" | "]") => {
                let Some(start) = open.pop() else { continue };
                for pair in [[start, token.start], [token.start, start]] {
                    if pair[0] == caret {
                        return Some(pair);
                    }
                    found = found.or((pair[0] + 1 == caret).then_some(pair));
                }
            }
            (TokenKind::String | TokenKind::Unterminated, _)
                if enters_body && token.start < caret && caret < token.end =>
            {
                let body = sql::dollar_quoted(word)?;
                let start = token.start + body.start;
                return brackets(&word[body], caret.checked_sub(start)?, false).map(|pair| pair.map(|at| start + at));
            }
            _ => {}
        }
    }
    found
}
