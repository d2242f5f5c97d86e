use std::fmt;

use serde::{Deserialize, Serialize};

use super::literal::name_value;
use super::{TokenKind, lex, quote_name};

/// An object's name as the catalog stores it. It displays as SQL, quoted where needed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name {
    pub schema: Option<String>,
    pub name: String,
}

impl Name {
    /// Reads `name` or `schema.name` from a tool's argument, keeping the letter case.
    ///
    /// Each part may be in double quotes, and must be if it holds a dot. Any other text is one name.
    pub fn as_spelled(text: &str) -> Self {
        let text = text.trim();
        let dots: Vec<usize> = outside_quotes(text).filter(|at| text[*at..].starts_with('.')).take(2).collect();
        match dots[..] {
            [dot] => Self { schema: Some(Self::part(&text[..dot])), name: Self::part(&text[dot + 1..]) },
            _ => Self { schema: None, name: Self::part(text) },
        }
    }

    /// One part of a name, without the double quotes that it may have.
    pub fn part(text: &str) -> String {
        let text = text.trim();
        match lex(text).next() {
            Some(token) if token.kind == TokenKind::QuotedName && token.end == text.len() => name_value(text, '\\'),
            _ => text.to_owned(),
        }
    }
}

fn outside_quotes(text: &str) -> impl Iterator<Item = usize> + '_ {
    let mut quoted = false;
    text.char_indices().filter_map(move |(at, character)| {
        quoted ^= character == '"';
        (!quoted).then_some(at)
    })
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(schema) = &self.schema {
            write!(formatter, "{}.", quote_name(schema))?;
        }
        formatter.write_str(&quote_name(&self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_stays_a_name() {
        let cases = [
            (" shop.Orders ", r#"shop."Orders""#),
            (r#""a.b"."c""d""#, r#""a.b"."c""d""#),
            ("order items", r#""order items""#),
            ("t; DROP TABLE x", r#""t; DROP TABLE x""#),
            (r#""t" CASCADE"#, r#""""t"" CASCADE""#),
        ];
        for (argument, sql) in cases {
            assert_eq!(Name::as_spelled(argument).to_string(), sql);
        }
    }
}
