//! Colouring, from the core's lexer.

use std::ops::Range;

use ide99_core::sql::{self, TokenKind};
use ide99_core::{clip, visible};

use super::buffer::Buffer;
use super::cells;

/// How far apart the places are from which the lexer can restart.
const STRIDE: usize = 2048;
/// How far from the caret its statement is looked for while typing.
const NEARBY: usize = 16 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hue {
    Plain,
    Keyword,
    Name,
    String,
    Number,
    Sign,
    Comment,
    /// A character that had to be spelled out.
    Hidden,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub range: Range<usize>,
    pub hue: Hue,
}

/// Spans that cover `text`, which starts at byte `base`.
pub(crate) fn sql_spans(text: &str, base: usize) -> Vec<Span> {
    let span = |token: sql::Token| {
        let word = &text[token.start..token.end];
        let hue = match token.kind {
            TokenKind::Word if sql::is_keyword(word) => Hue::Keyword,
            TokenKind::Word if text[token.end..].starts_with('(') => Hue::Name,
            TokenKind::Unterminated if word.starts_with("/*") => Hue::Comment,
            TokenKind::Word | TokenKind::QuotedName | TokenKind::Whitespace => Hue::Plain,
            TokenKind::String | TokenKind::Unterminated => Hue::String,
            TokenKind::Number | TokenKind::Parameter => Hue::Number,
            TokenKind::Operator | TokenKind::Punctuation => Hue::Sign,
            TokenKind::Comment => Hue::Comment,
        };
        Span { range: base + token.start..base + token.end, hue }
    };
    sql::lex(text).map(span).collect()
}

/// At most `most` characters of SQL, with each run of blanks as one space. Comments are left out, since on one line
/// a `--` would seem to swallow the rest.
pub(crate) fn one_line(text: &str, most: usize) -> String {
    let mut line = String::new();
    for token in sql::lex(text) {
        if !token.is_trivia() {
            line.push_str(&clip(&text[token.start..token.end], most + 1));
        } else if !line.is_empty() && !line.ends_with(' ') {
            line.push(' ');
        }
        if line.len() > 4 * most {
            break;
        }
    }
    clip(line.trim_end(), most).into_owned()
}

/// Offsets of words at which lexing can start afresh, so that a key press never costs a pass over the whole file.
#[derive(Default)]
pub(super) struct Restarts(Vec<usize>);

impl Restarts {
    pub(super) fn forget_from(&mut self, offset: usize) {
        self.0.truncate(self.0.partition_point(|&restart| restart < offset));
    }
}

impl Buffer {
    /// A token boundary at or shortly before `offset`.
    fn restart_before(&mut self, offset: usize) -> usize {
        let known = self.restarts.0.last().copied().unwrap_or(0);
        if known + STRIDE < offset {
            let text = self.slice(known..offset).into_owned();
            let mut last = 0;
            for token in sql::lex(&text) {
                let after_blank = text[..token.start].ends_with([' ', '\n', '\t']);
                if token.start >= last + STRIDE
                    && after_blank
                    && matches!(token.kind, TokenKind::Word | TokenKind::Number)
                {
                    last = token.start;
                    self.restarts.0.push(known + last);
                }
            }
        }
        self.restarts.0[..self.restarts.0.partition_point(|&restart| restart <= offset)].last().copied().unwrap_or(0)
    }

    /// Spans that cover at least `range`.
    pub(crate) fn spans(&mut self, range: Range<usize>) -> Vec<Span> {
        let start = self.restart_before(range.start);
        sql_spans(&self.slice(start..range.end), start)
    }

    /// The text around the caret, and where it starts.
    pub(crate) fn near_caret(&mut self) -> (String, usize) {
        let start = self.restart_before(self.caret().saturating_sub(NEARBY));
        (self.slice(start..self.caret() + NEARBY).into_owned(), start)
    }
}

/// Coloured text that is only read.
#[derive(Default)]
pub(crate) struct Listing {
    pub text: String,
    pub spans: Vec<Span>,
    pub rows: Vec<Range<usize>>,
    columns: Option<usize>,
}

impl Listing {
    /// The colours come from the text as the server will read it; hidden characters are then spelled out.
    pub(crate) fn sql(text: &str) -> Self {
        let mut listing = Self::default();
        for span in sql_spans(text, 0) {
            let token = &text[span.range.clone()];
            // A line comment ends before the CR of a Windows line end, so that pair is never split here.
            if visible(token) == token {
                listing.push(token, span.hue);
                continue;
            }
            for c in token.replace("\r\n", "\n").chars() {
                let plain = c.to_string();
                let shown = visible(&plain);
                listing.push(&shown, if shown == plain { span.hue } else { Hue::Hidden });
            }
        }
        listing
    }

    pub(crate) fn plain(text: &str) -> Self {
        let mut listing = Self::default();
        listing.push(&visible(text), Hue::Plain);
        listing
    }

    /// Indents JSON without parsing it, so that long numbers, repeated keys and their order stay as they are.
    pub(crate) fn json(mut text: &str) -> Self {
        const DEEPEST: usize = 24;
        let (mut listing, mut depth) = (Self::default(), 0_usize);
        let new_line = |depth: usize| format!("\n{}", "  ".repeat(depth.min(DEEPEST)));
        loop {
            text = text.trim_start();
            let Some(first) = text.chars().next() else { return listing };
            let mut escaped = false;
            let length = match first {
                '"' => text[1..]
                    .find(|c| {
                        !std::mem::replace(&mut escaped, false) && {
                            escaped = c == '\\';
                            c == '"'
                        }
                    })
                    .map(|at| at + 2),
                '{' | '[' if text[1..].starts_with(['}', ']']) => Some(2),
                '{' | '[' | '}' | ']' | ',' | ':' => Some(1),
                _ => text.find([',', ':', '}', ']', ' ', '\n']),
            };
            let (token, rest) = text.split_at(length.unwrap_or(text.len()));
            text = rest;
            match token {
                "{" | "[" => {
                    depth += 1;
                    listing.push(&(token.to_owned() + &new_line(depth)), Hue::Sign);
                }
                "}" | "]" => {
                    depth = depth.saturating_sub(1);
                    listing.push(&(new_line(depth) + token), Hue::Sign);
                }
                "," => listing.push(&(token.to_owned() + &new_line(depth)), Hue::Sign),
                ":" => listing.push(": ", Hue::Sign),
                "{}" | "[]" => listing.push(token, Hue::Sign),
                "true" | "false" | "null" => listing.push(token, Hue::Keyword),
                _ if first != '"' => listing.push(token, Hue::Number),
                _ => listing
                    .push(&visible(token), if rest.trim_start().starts_with(':') { Hue::Name } else { Hue::String }),
            }
        }
    }

    fn push(&mut self, text: &str, hue: Hue) {
        let start = self.text.len();
        self.text.push_str(text);
        match self.spans.last_mut() {
            Some(last) if last.hue == hue => last.range.end = self.text.len(),
            _ => self.spans.push(Span { range: start..self.text.len(), hue }),
        }
    }

    pub(crate) fn wrap(&mut self, columns: usize) {
        if self.columns.replace(columns) != Some(columns) {
            self.rows = cells::wrap(&self.text, columns);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restarting_gives_the_colours_of_a_whole_pass_even_after_an_edit_far_above() {
        let mut buffer = Buffer::new(&"select 'a b', 1 /* c\n d */ from t;\n".repeat(600));
        for edit in ["", "'", "/*", "$q$ "] {
            buffer.replace(5000..5000, edit);
            let whole = sql_spans(&buffer.text(), 0);
            let part = buffer.spans(buffer.len() - 100..buffer.len());
            assert!(whole.ends_with(&part), "after {edit:?}");
            assert!(!edit.is_empty() || part.len() < whole.len() / 4);
        }
    }

    #[test]
    fn hidden_characters_in_sql_are_spelled_out_and_marked() {
        let listing = Listing::sql("select 1 -- x\rdrop\u{202e} t -- y\r\n");
        assert_eq!(listing.text, "select 1 -- x<U+000D>drop<U+202E> t -- y\n");
        let hidden = listing.spans.iter().filter(|span| span.hue == Hue::Hidden);
        assert_eq!(hidden.map(|span| &listing.text[span.range.clone()]).collect::<Vec<_>>(), ["<U+000D>", "<U+202E>"]);
    }

    #[test]
    fn a_comment_cannot_hide_code_on_a_single_line() {
        assert_eq!(one_line("-- a\nDELETE  FROM t -- b\rWHERE '--'\n", 40), "DELETE FROM t WHERE '--'");
        assert_eq!(one_line("SELECT 1", 3), "SEL…");
    }

    #[test]
    fn json_is_indented_and_otherwise_untouched() {
        let text = Listing::json(r#"{"a":[1.10,12345678901234567890123], "a":{}, "s":"x\\\",{"}"#).text;
        let expected =
            "{\n  \"a\": [\n    1.10,\n    12345678901234567890123\n  ],\n  \"a\": {},\n  \"s\": \"x\\\\\\\",{\"\n}";
        assert_eq!(text, expected);
    }
}
