//! SQL in colour, from the core's lexer.

use ide99_core::sql::{self, TokenKind};
use ide99_core::{clip, visible};

use crate::widgets::theme::DATA;
use crate::widgets::{Hue, Listing, Rect, Span, Ui};

const PLPGSQL: [&str; 10] =
    ["continue", "elsif", "exception", "exit", "foreach", "loop", "notice", "perform", "raise", "while"];

/// Spans that cover `text`, which starts at byte `base`.
pub(crate) fn sql_spans(text: &str, base: usize) -> Vec<Span> {
    let mut spans = Vec::new();
    add_spans(text, base, 2, &mut spans);
    spans
}

/// The body of a function or a DO block is coloured as code, so many `levels` deep.
fn add_spans(text: &str, base: usize, levels: u8, spans: &mut Vec<Span>) {
    let mut last = "";
    for token in sql::lex(text) {
        let (word, range) = (&text[token.start..token.end], base + token.start..base + token.end);
        let is_code = || levels > 0 && ["as", "do", "plpgsql"].iter().any(|it| last.eq_ignore_ascii_case(it));
        if let Some(body) = sql::dollar_quoted(word).filter(|_| is_code()) {
            spans.push(Span { range: range.start..range.start + body.start, hue: Hue::String });
            add_spans(&word[body.clone()], range.start + body.start, levels - 1, spans);
            spans.push(Span { range: range.start + body.end..range.end, hue: Hue::String });
            continue;
        }
        last = if token.is_trivia() { last } else { word };
        let hue = match token.kind {
            TokenKind::Word if sql::is_keyword(word) => Hue::Keyword,
            TokenKind::Word if levels < 2 && PLPGSQL.iter().any(|it| word.eq_ignore_ascii_case(it)) => Hue::Keyword,
            TokenKind::Word if text[token.end..].starts_with('(') => Hue::Name,
            TokenKind::Unterminated if word.starts_with("/*") => Hue::Comment,
            TokenKind::Word | TokenKind::QuotedName | TokenKind::Whitespace => Hue::Plain,
            TokenKind::String | TokenKind::Unterminated => Hue::String,
            TokenKind::Number | TokenKind::Parameter => Hue::Number,
            TokenKind::Operator | TokenKind::Punctuation => Hue::Sign,
            TokenKind::Comment => Hue::Comment,
        };
        spans.push(Span { range, hue });
    }
}

/// At most `most` characters of SQL, with each run of blanks as one space. Comments are left out, since on one line
/// a `--` would seem to swallow the rest.
fn one_line(text: &str, most: usize) -> String {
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

/// The start of some SQL, on one line.
pub(crate) fn sql_line(ui: &mut Ui, row: Rect, sql: &str) {
    let columns = (row.width() / ui.fonts.cell(DATA)) as usize;
    ui.code_line(row, &sql_listing(&one_line(sql, columns.saturating_sub(1))), DATA);
}

/// The colours come from the text as the server will read it; hidden characters are then spelled out.
pub(crate) fn sql_listing(text: &str) -> Listing {
    let mut listing = Listing::default();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_in_sql_are_spelled_out_and_marked() {
        let listing = sql_listing("select 1 -- x\rdrop\u{202e} t -- y\r\n");
        assert_eq!(listing.text, "select 1 -- x<U+000D>drop<U+202E> t -- y\n");
        let hidden = listing.spans.iter().filter(|span| span.hue == Hue::Hidden);
        assert_eq!(hidden.map(|span| &listing.text[span.range.clone()]).collect::<Vec<_>>(), ["<U+000D>", "<U+202E>"]);
    }

    #[test]
    fn a_body_is_code_and_any_other_dollar_quote_a_string() {
        let text = "DO $b$ LOOP RAISE 'x' -- $b$; SELECT $$ loop $$; do $$ exit";
        let of = |hue| {
            sql_spans(text, 0)
                .into_iter()
                .filter(|it| it.hue == hue)
                .map(|it| &text[it.range])
                .collect::<Vec<_>>()
                .join("|")
        };
        assert_eq!([Hue::Keyword, Hue::String].map(of), ["DO|LOOP|RAISE|SELECT|do|exit", "$b$|'x'|$b$|$$ loop $$|$$|"]);
    }

    #[test]
    fn a_comment_cannot_hide_code_on_a_single_line() {
        assert_eq!(one_line("-- a\nDELETE  FROM t -- b\rWHERE '--'\n", 40), "DELETE FROM t WHERE '--'");
        assert_eq!(one_line("SELECT 1", 3), "SEL…");
    }
}
