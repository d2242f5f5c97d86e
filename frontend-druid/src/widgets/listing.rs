//! Coloured text that is only read.

use std::ops::Range;

use ide99_core::visible;

use super::editing::cells;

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

#[derive(Default)]
pub(crate) struct Listing {
    pub text: String,
    pub spans: Vec<Span>,
    pub rows: Vec<Range<usize>>,
    columns: Option<usize>,
}

impl Listing {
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

    pub(crate) fn push(&mut self, text: &str, hue: Hue) {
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
    fn json_is_indented_and_otherwise_untouched() {
        let text = Listing::json(r#"{"a":[1.10,12345678901234567890123], "a":{}, "s":"x\\\",{"}"#).text;
        let expected =
            "{\n  \"a\": [\n    1.10,\n    12345678901234567890123\n  ],\n  \"a\": {},\n  \"s\": \"x\\\\\\\",{\"\n}";
        assert_eq!(text, expected);
    }
}
