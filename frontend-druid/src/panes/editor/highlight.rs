//! Colouring a long text without lexing all of it.

use std::ops::Range;

use ide99_core::sql::{self, TokenKind};

use crate::colouring::sql_spans;
use crate::widgets::Span;
use crate::widgets::editing::Buffer;

/// How far apart the places are from which the lexer can restart.
const STRIDE: usize = 2048;
/// How far from the caret its statement is looked for while typing.
const NEARBY: usize = 16 * 1024;

/// Offsets of words at which lexing can start afresh, so that a key press never costs a pass over the whole file.
#[derive(Default)]
pub(super) struct Restarts(Vec<usize>);

impl Restarts {
    /// A token boundary at or shortly before `offset`.
    fn before(&mut self, buffer: &mut Buffer, offset: usize) -> usize {
        let unchanged = buffer.take_unchanged();
        self.0.truncate(self.0.partition_point(|&restart| restart < unchanged));
        let known = self.0.last().copied().unwrap_or(0);
        if known + STRIDE < offset {
            let text = buffer.slice(known..offset).into_owned();
            let mut last = 0;
            for token in sql::lex(&text) {
                let before = &text[..token.start];
                // A string after a blank may be a body, which only the word before it shows.
                let is_fresh = match token.kind {
                    TokenKind::Word | TokenKind::Number => before.ends_with([' ', '\n', '\t', ',', '(']),
                    TokenKind::String => before.ends_with([',', '(']) || before.ends_with(", "),
                    _ => false,
                };
                if token.start >= last + STRIDE && is_fresh {
                    last = token.start;
                    self.0.push(known + last);
                }
            }
        }
        self.0[..self.0.partition_point(|&restart| restart <= offset)].last().copied().unwrap_or(0)
    }

    /// Spans that cover at least `range`.
    pub(super) fn spans(&mut self, buffer: &mut Buffer, range: Range<usize>) -> Vec<Span> {
        let start = self.before(buffer, range.start);
        sql_spans(&buffer.slice(start..range.end), start)
    }

    /// The text around `offset`, and where it starts.
    pub(super) fn near(&mut self, buffer: &mut Buffer, offset: usize) -> (String, usize) {
        let start = self.before(buffer, offset.saturating_sub(NEARBY));
        (buffer.slice(start..offset + NEARBY).into_owned(), start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restarting_gives_the_colours_of_a_whole_pass_even_after_an_edit_far_above() {
        let mut buffer = Buffer::new(&"select 'a b', 1 /* c\n d */ from t;\n".repeat(600));
        let mut restarts = Restarts::default();
        for edit in ["", "'", "/*", "$q$ "] {
            buffer.replace(5000..5000, edit);
            let whole = sql_spans(&buffer.text(), 0);
            let end = buffer.len();
            let part = restarts.spans(&mut buffer, end - 100..end);
            assert!(whole.ends_with(&part), "after {edit:?}");
            assert!(!edit.is_empty() || part.len() < whole.len() / 4);
        }
    }
}
