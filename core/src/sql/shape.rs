//! Recognising a query that differs from an earlier one only in the values that it compares with.

use std::collections::HashMap;

use super::{Classification, TokenKind, classify, lex};
use crate::Tier;

const MAX_KNOWN_READS: usize = 64;
const MAX_BYTES: usize = 4 << 10;
/// More digits may make a constant `bigint` rather than `integer`.
const INTEGER_DIGITS: usize = 9;

/// The text, if it is one statement however it is lexed: it has no inner semicolon, and no backslash, whose meaning
/// is a setting.
pub fn sole_statement(sql: &str) -> Option<&str> {
    Some(sql.trim_end_matches([';', ' ', '\t', '\r', '\n'])).filter(|statement| !statement.contains([';', '\\', '\0']))
}

/// Equal for short statements that differ only in the values that they compare with.
fn shape(sql: &str) -> Option<String> {
    let statement = sole_statement(sql).filter(|_| sql.len() <= MAX_BYTES)?;
    let (mut key, mut is_compared) = (String::with_capacity(statement.len()), false);
    for token in lex(statement) {
        let text = &statement[token.start..token.end];
        let is_integer = || text.len() <= INTEGER_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit());
        key += match token.kind {
            TokenKind::Number if is_compared && is_integer() => "0",
            TokenKind::String if is_compared && text.starts_with('\'') => "''",
            TokenKind::Unterminated => return None,
            _ => text,
        };
        if !token.is_trivia() {
            is_compared = token.kind == TokenKind::Operator && matches!(text, "=" | "<>" | "<" | "<=" | ">" | ">=");
        }
    }
    Some(key)
}

/// The text's verdicts on recent reads, by shape. A compared value never decides whether a statement is a read.
#[derive(Debug, Default)]
pub struct KnownReads(HashMap<String, Classification>);

impl KnownReads {
    /// Always equal to [`classify`].
    pub fn classify(&mut self, sql: &str) -> Classification {
        self.recall_or(sql, classify)
    }

    pub(crate) fn recall_or(&mut self, sql: &str, classify: impl FnOnce(&str) -> Classification) -> Classification {
        let Some(key) = shape(sql) else { return classify(sql) };
        if let Some(known) = self.0.get(&key) {
            return known.clone();
        }
        let found = classify(sql);
        if found.verdict.tier() == Tier::Read {
            if self.0.len() >= MAX_KNOWN_READS {
                self.0.clear();
            }
            self.0.insert(key, found.clone());
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_compared_values_are_left_out() {
        assert_eq!(shape("TABLE t WHERE a = 17 AND b >= 'x';\n").unwrap(), "TABLE t WHERE a = 0 AND b >= ''");
        for kept in ["SELECT 1, 'a', 1::float(24)", "SELECT a = 3000000000, a = 1.5, a = B'1', f(a => 1)"] {
            assert_eq!(shape(kept).unwrap(), kept);
        }
    }

    #[test]
    fn text_that_a_lexer_could_split_has_no_shape() {
        for sql in ["SELECT ';'", "SELECT 1 -- ;\n + 1", r"SELECT 'a\'", "SELECT 1; SELECT 2"] {
            assert_eq!(shape(sql), None, "{sql}");
        }
    }
}
