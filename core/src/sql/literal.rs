//! Quoting and unquoting of names and strings.

use std::borrow::Cow;

use super::keywords::needs_quotes;
use super::lex::{continuation, dollar_tag, quoted_end};

/// A name as SQL must spell it, with quotes only where they are needed.
pub fn quote_name(name: &str) -> Cow<'_, str> {
    let plain = name.starts_with(|first: char| first.is_ascii_lowercase() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_');
    if plain && !needs_quotes(name) { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")).into() }
}

/// A string constant that means `text` whatever `standard_conforming_strings` is.
pub fn quote_literal(text: &str) -> String {
    let quoted = text.replace('\'', "''");
    if quoted.contains('\\') { format!("E'{}'", quoted.replace('\\', "\\\\")) } else { format!("'{quoted}'") }
}

/// The bytes between the tags of a dollar-quoted token, which may lack its end.
pub fn dollar_quoted(token: &str) -> Option<std::ops::Range<usize>> {
    let (tag, rest) = token.split_at(dollar_tag(token.strip_prefix('$').map(|_| token.as_bytes())?)?.len());
    Some(tag.len()..tag.len() + rest.strip_suffix(tag).unwrap_or(rest).len())
}

/// The name that a `QuotedName` token stands for. `escape` matters for the `U&` form only.
pub(super) fn name_value(token: &str, escape: char) -> String {
    let (prefix, inner) = token[..token.len() - 1].split_once('"').unwrap_or_default();
    let name = inner.replace("\"\"", "\"");
    if prefix.is_empty() { name } else { decode_unicode(&name, escape) }
}

/// The text that a `String` token stands for.
pub(super) fn string_value(token: &str) -> String {
    let bytes = token.as_bytes();
    if let Some(tag) = dollar_tag(bytes).filter(|_| token.starts_with('$')) {
        return token[tag.len()..token.len() - tag.len()].to_owned();
    }
    let backslashes = token.starts_with(['e', 'E']);
    let mut value = String::new();
    let mut next = token.find('\'').map(|quote| quote + 1);
    while let Some((start, end)) = next.and_then(|at| Some((at, quoted_end(bytes, at, b'\'', backslashes)?))) {
        let part = &token[start..end - 1];
        value += &if backslashes { decode_backslashes(part) } else { part.replace("''", "'") };
        next = continuation(bytes, end);
    }
    if token.starts_with(['u', 'U']) { decode_unicode(&value, '\\') } else { value }
}

fn decode_unicode(text: &str, escape: char) -> String {
    let mut units: Vec<u16> = Vec::new();
    let mut rest = text.chars();
    while let Some(mut character) = rest.next() {
        if character == escape {
            let after = rest.as_str();
            let (digits, length) = after.strip_prefix('+').map_or((after, 4), |digits| (digits, 6));
            match digits.get(..length).and_then(|hex| u32::from_str_radix(hex, 16).ok()) {
                Some(code) => {
                    rest = digits[length..].chars();
                    // Half of a surrogate pair is no character by itself.
                    let Some(decoded) = char::from_u32(code) else {
                        units.extend(u16::try_from(code));
                        continue;
                    };
                    character = decoded;
                }
                None => character = rest.next().unwrap_or(escape),
            }
        }
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16_lossy(&units)
}

fn decode_backslashes(text: &str) -> String {
    let mut value = String::new();
    let mut rest = text.chars();
    while let Some(character) = rest.next() {
        let after = rest.as_str();
        let (skip, radix, most) = match (character, after.as_bytes().first()) {
            ('\\', Some(b'x')) => (1, 16, 2),
            ('\\', Some(b'u')) => (1, 16, 4),
            ('\\', Some(b'U')) => (1, 16, 8),
            _ => (0, 8, if character == '\\' { 3 } else { 0 }),
        };
        let length = after[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&after[skip..skip + length], radix) {
            value.extend(char::from_u32(code));
            rest = after[skip + length..].chars();
        } else if character == '\\' || character == '\'' {
            let controls = [('n', '\n'), ('r', '\r'), ('t', '\t'), ('b', '\x08'), ('f', '\x0c')];
            let unescape = |next| controls.iter().find(|(letter, _)| *letter == next).map_or(next, |pair| pair.1);
            value.extend(rest.next().map(unescape));
        } else {
            value.push(character);
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting_is_added_where_needed() {
        let quoted = ["orders", "Orders", "user", "a\"b", "1st", "заказы", ""].map(quote_name);
        assert_eq!(quoted, ["orders", "\"Orders\"", "\"user\"", "\"a\"\"b\"", "\"1st\"", "\"заказы\"", "\"\""]);
        assert_eq!(["it's", "a\\'"].map(quote_literal), ["'it''s'", "E'a\\\\'''"]);
    }

    #[test]
    fn every_form_is_decoded() {
        assert_eq!(name_value(r#"U&"r\0065s\+000065t\\\D83D\DE00""#, '\\'), "reset\\😀");
        assert_eq!(name_value(r#"u&"!0061""b""#, '!'), "a\"b");
        assert_eq!(string_value("E'\\x41\\101\\u0041\\n''\\''\n'\\\\'"), "AAA\n''\\");
        assert_eq!(string_value("$x$ $$ ' $x$"), " $$ ' ");
        assert_eq!(string_value("U&'d\\0061''ta'"), "da'ta");
    }
}
