//! Making untrusted text safe to show.

use std::borrow::Cow;

/// Spells out control, bidirectional and zero-width characters as `<U+202E>`. Line feeds and tabs stay.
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
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{3164}' | '\u{feff}' => true,
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => true,
        '\u{ffa0}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}' => true,
        // To PostgreSQL a no-break space is a letter, so it must not look like a space.
        _ => character.is_control() || character.is_whitespace(),
    }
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
    fn clipping_counts_characters() {
        assert_eq!(clip("заказы", 3), "зак…");
        assert_eq!(clip("заказы", 6), "заказы");
    }
}
