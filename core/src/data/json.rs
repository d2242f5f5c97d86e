//! JSON taken apart without reading its values, so that long numbers, repeated keys and their order stay as they are.

use std::fmt;
use std::ops::Range;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::sql::quote_literal;

/// Anything deeper stays on one line.
const DEEPEST: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl Step {
    /// What follows a value in SQL to take this step.
    pub fn sql(&self) -> String {
        match self {
            Self::Key(key) => format!(" -> {}", quote_literal(key)),
            Self::Index(index) => format!(" -> {index}"),
        }
    }
}

/// The error says what is wrong, and where.
pub fn check(text: &str) -> Result<(), String> {
    serde_json::from_str::<&RawValue>(text).map(drop).map_err(|error| error.to_string())
}

/// What an object or an array holds, each with its bytes in `text`.
pub fn members(text: &str) -> Vec<(Step, Range<usize>)> {
    let span = |value: &RawValue| {
        let start = value.get().as_ptr().addr() - text.as_ptr().addr();
        start..start + value.get().len()
    };
    if let Ok(elements) = serde_json::from_str::<Vec<&RawValue>>(text) {
        return elements.into_iter().enumerate().map(|(index, value)| (Step::Index(index), span(value))).collect();
    }
    let entries = serde_json::Deserializer::from_str(text).deserialize_map(Entries).unwrap_or_default();
    entries.into_iter().map(|(key, value)| (Step::Key(key), span(value))).collect()
}

pub fn indented(text: &str) -> String {
    let mut out = String::new();
    indent(text.trim(), 0, &mut out);
    out
}

fn indent(text: &str, depth: usize, out: &mut String) {
    let members = if depth < DEEPEST { members(text) } else { Vec::new() };
    if members.is_empty() {
        return out.push_str(text);
    }
    out.push_str(&text[..1]);
    for (at, (step, span)) in members.into_iter().enumerate() {
        out.extend([if at == 0 { "\n" } else { ",\n" }, &"  ".repeat(depth + 1)]);
        if let Step::Key(key) = step {
            out.extend([&*serde_json::Value::from(key).to_string(), ": "]);
        }
        indent(&text[span], depth + 1, out);
    }
    out.extend(["\n", &"  ".repeat(depth), &text[text.len() - 1..]]);
}

struct Entries;

impl<'a> Visitor<'a> for Entries {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indenting_changes_no_number_key_or_order() {
        let text = r#"{"b":[1.10,12345678901234567890123e999], "a":{}, "b":"x\\\",{"}"#;
        let expected = "{\n  \"b\": [\n    1.10,\n    12345678901234567890123e999\n  ],\n  \"a\": {},\n  \"b\": \"x\\\\\\\",{\"\n}";
        assert_eq!((check(text), indented(text)), (Ok(()), expected.to_owned()));
    }

    #[test]
    fn a_mistake_is_located_and_depth_is_none() {
        assert!(check("{\n\"a\": 1,}").unwrap_err().contains("line 2"));
        let deep = "[".repeat(5_000) + &"]".repeat(5_000);
        assert_eq!((check(&deep), indented(&deep).replace([' ', '\n'], "")), (Ok(()), deep));
    }
}
