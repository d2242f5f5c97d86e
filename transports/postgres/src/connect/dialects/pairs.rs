//! libpq's `key=value` pairs.

use super::keys::Collected;
use super::{Options, SpecError};

pub(super) fn parse(mut text: &str) -> Result<Options, SpecError> {
    let mut collected = Collected::default();
    while !text.is_empty() {
        let Some((word, rest)) = text.split_once('=').filter(|(word, _)| !word.contains("://")) else {
            return Err(SpecError::new(
                "expected a URL (postgresql://user@host/database) or key=value pairs (host=… dbname=…); \
                 put a value with spaces in single quotes",
            ));
        };
        let (value, rest) =
            take_value(rest.trim_start()).ok_or_else(|| SpecError::new("the quote around a value is not closed"))?;
        collected.add(word.trim_end(), value)?;
        text = rest.trim_start();
    }
    collected.finish()
}

pub(super) fn take_value(text: &str) -> Option<(String, &str)> {
    let quoted = text.starts_with('\'');
    let mut chars = text[usize::from(quoted)..].chars();
    let mut value = String::new();
    loop {
        match chars.next() {
            None if quoted => return None,
            None => break,
            Some('\\') => value.extend(chars.next()),
            Some('\'') if quoted => break,
            Some(c) if c.is_ascii_whitespace() && !quoted => break,
            Some(c) => value.push(c),
        }
    }
    Some((value, chars.as_str()))
}
