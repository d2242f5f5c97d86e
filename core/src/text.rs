//! Making untrusted text safe to show.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicodeRange, HirKind};

/// Spells out control characters, odd spaces and all that a font may leave undrawn, as `<U+202E>`. Line feeds and tabs stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    // A CR before an LF is only a Windows line end; a lone one ends a comment without starting a line.
    for character in text.replace("\r\n", "\n").chars() {
        if is_hidden(character) {
            shown.push_str(&format!("<U+{:04X}>", u32::from(character)));
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

fn is_hidden(character: char) -> bool {
    match character {
        '\n' | '\t' | ' ' => false,
        '!'..='~' => false,
        // Marks that set a part of the text aside, which Unicode leaves out of the property only so that fonts show them.
        '\u{fff9}'..='\u{fffb}' => true,
        // To PostgreSQL a no-break space is a letter, so it must not look like a space.
        _ => character.is_control() || character.is_whitespace() || is_default_ignorable(character),
    }
}

fn is_default_ignorable(character: char) -> bool {
    static RANGES: LazyLock<Vec<ClassUnicodeRange>> = LazyLock::new(|| {
        match regex_syntax::parse(r"\p{Default_Ignorable_Code_Point}").map(|class| class.into_kind()) {
            Ok(HirKind::Class(Class::Unicode(class))) => class.ranges().to_vec(),
            other => unreachable!("a Unicode property is a class, not {other:?}"),
        }
    });
    RANGES.get(RANGES.partition_point(|range| range.end() < character)).is_some_and(|range| range.start() <= character)
}

/// The first `max_chars` characters, with an ellipsis if there were more.
pub fn clip(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(visible("a\u{202e}b\0\r--\u{a0}\r\nя\t"), "a<U+202E>b<U+0000><U+000D>--<U+00A0>\nя\t");
    }

    #[test]
    fn every_kind_of_undrawn_character_is_spelled_out() {
        let undrawn =
            [0xAD, 0x34F, 0x115F, 0x17B4, 0x180B, 0x200B, 0x2065, 0x3164, 0xFE00, 0xFE0F, 0xFEFF, 0xFFA0, 0xFFF9];
        for code in undrawn.into_iter().chain([0x1BCA0, 0x1D173, 0xE0001, 0xE0100, 0xE0FFF]) {
            assert_eq!(visible(&char::from_u32(code).unwrap().to_string()), format!("<U+{code:04X}>"));
        }
        assert_eq!(visible("e\u{301} 日本 ❤ שלום"), "e\u{301} 日本 ❤ שלום");
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("заказы", 3), "зак…");
        assert_eq!(clip("заказы", 6), "заказы");
    }
}
