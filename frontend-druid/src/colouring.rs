//! SQL in colour, from the core's lexer.

use ide99_core::sql::{self, TokenKind};
use ide99_core::{clip, visible};

use crate::widgets::theme::DATA;
use crate::widgets::{Hue, Listing, Rect, Span, Ui};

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
    fn a_comment_cannot_hide_code_on_a_single_line() {
        assert_eq!(one_line("-- a\nDELETE  FROM t -- b\rWHERE '--'\n", 40), "DELETE FROM t WHERE '--'");
        assert_eq!(one_line("SELECT 1", 3), "SEL…");
    }
}
