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
                let after_blank = text[..token.start].ends_with([' ', '\n', '\t']);
                if token.start >= last + STRIDE
                    && after_blank
                    && matches!(token.kind, TokenKind::Word | TokenKind::Number)
                {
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

    /// The text around the caret, and where it starts.
    pub(super) fn near_caret(&mut self, buffer: &mut Buffer) -> (String, usize) {
        let start = self.before(buffer, buffer.caret().saturating_sub(NEARBY));
        (buffer.slice(start..buffer.caret() + NEARBY).into_owned(), start)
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
