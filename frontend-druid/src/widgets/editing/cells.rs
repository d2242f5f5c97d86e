//! Code is set on a grid of equal cells, as in a terminal. Geometry is then arithmetic, a long line costs only its
//! visible part, and no character can reorder its neighbours.

use std::borrow::Cow;
use std::ops::Range;

use unicode_width::UnicodeWidthChar;

pub(crate) const TAB: usize = 4;

/// A character that would otherwise be invisible, or would change how others are shown.
fn is_hidden(c: char) -> bool {
    // The core also spells out unusual spaces. Here they take a cell like any other, and numbers are grouped by one.
    let is_space = c.is_whitespace() && !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}');
    !is_space && (c.is_control() || matches!(ide99_core::visible(c.encode_utf8(&mut [0; 4])), Cow::Owned(_)))
}

/// What is drawn for `c`.
pub(crate) fn glyph(c: char) -> char {
    match c {
        '\n' => '↵',
        '\t' => ' ',
        '\0'..='\u{1f}' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ if is_hidden(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

/// A character that joins the one before it.
pub(crate) fn is_mark(c: char) -> bool {
    advance(c, 0) == 0
}

/// How many cells `c` takes when it starts at `column`.
pub(crate) fn advance(c: char, column: usize) -> usize {
    match c {
        ' '..='~' => 1,
        '\t' => TAB - column % TAB,
        _ if is_hidden(c) => 1,
        _ => c.width().unwrap_or(1),
    }
}

pub(crate) fn width(chars: impl Iterator<Item = char>) -> usize {
    chars.fold(0, |column, c| column + advance(c, column))
}

/// The byte offset of the last boundary at or before `column`.
pub(crate) fn offset_at(chars: impl Iterator<Item = char>, column: usize) -> usize {
    let mut reached = 0;
    let fits = |&c: &char| {
        reached += advance(c, reached);
        reached <= column
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}

/// Cuts `text`, which starts at `column`, into pieces that each can be drawn at its own column. Only alphabets that
/// monospaced fonts cover stay joined, and signs stand alone so that no font turns `<>` into a ligature.
pub(crate) fn pieces(text: &str, mut column: usize, mut draw: impl FnMut(usize, &str)) -> usize {
    let (mut piece, mut start, mut joinable) = (String::new(), column, false);
    for c in text.chars() {
        let cells = advance(c, column);
        let joins = c.is_ascii_alphanumeric() || matches!(c, '_' | 'À'..='ſ' | 'Ё'..='џ');
        if cells > 0 && !(joins && joinable) {
            if !piece.is_empty() {
                draw(start, &piece);
                piece.clear();
            }
            start = column;
        }
        if glyph(c) != ' ' {
            piece.push(glyph(c));
        }
        joinable = joins;
        column += cells;
    }
    if !piece.is_empty() {
        draw(start, &piece);
    }
    column
}

/// Breaks `text` into rows of at most `columns` cells, after a blank where there is one. No character is dropped but
/// the line breaks themselves.
pub(crate) fn wrap(text: &str, columns: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let mut start = 0;
    for line in text.split('\n') {
        let end = start + line.strip_suffix('\r').unwrap_or(line).len();
        let next = start + line.len() + 1;
        loop {
            let rest = &text[start..end];
            let fits = offset_at(rest.chars(), columns.max(TAB));
            if fits == rest.len() {
                break;
            }
            let cut = rest[..fits].rfind(' ').map(|blank| blank + 1).filter(|&cut| cut > fits / 2).unwrap_or(fits);
            rows.push(start..start + cut);
            start += cut;
        }
        rows.push(start..end);
        start = next;
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_land_on_their_columns_and_hide_nothing() {
        let mut drawn = Vec::new();
        let end = pieces("ab<>\tя日\0\u{202e}", 0, |column, piece| drawn.push(format!("{column}:{piece}")));
        assert_eq!(drawn, ["0:ab", "2:<", "3:>", "8:я", "9:日", "11:␀", "12:\u{fffd}"]);
        assert_eq!(end, 13);
    }

    #[test]
    fn wrapping_keeps_every_character() {
        let text = "select one, two\r\n\nabcdefghijkl";
        let rows: Vec<_> = wrap(text, 8).into_iter().map(|row| &text[row]).collect();
        assert_eq!(rows, ["select ", "one, two", "", "abcdefgh", "ijkl"]);
    }
}
