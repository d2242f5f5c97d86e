//! Finds how a condition of `EXPLAIN VERBOSE` uses columns. The server writes each as `alias.column`.

use ide99_core::sql::{Name, TokenKind, lex};

/// One key of an index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Key {
    pub(super) column: String,
    /// `lower` or `upper`, the only functions that we propose an index on.
    pub(super) function: Option<&'static str>,
    /// Such as ` DESC` or ` text_pattern_ops`.
    pub(super) suffix: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Equal,
    Range,
    /// Containment or text search, which takes a GIN index.
    Contains,
    /// Stands alone, as in a sort key.
    Alone,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Use {
    pub(super) alias: String,
    pub(super) key: Key,
    pub(super) role: Role,
}

pub(super) fn uses(condition: &str) -> Vec<Use> {
    let tokens = without_casts(condition);
    let is_name = |at: usize| matches!(tokens[at].0, TokenKind::Word | TokenKind::QuotedName);
    let text = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map_or("", |(_, text)| *text);
    let references =
        (0..tokens.len().saturating_sub(2)).filter(|at| is_name(*at) && tokens[at + 1].1 == "." && is_name(at + 2));
    let read = |at: usize| {
        let (mut start, mut end, mut function) = (at, at + 3, None);
        while text(start.checked_sub(1)) == "(" && text(Some(end)) == ")" {
            (start, end) = (start - 1, end + 1);
            if start > 0 && is_name(start - 1) && !["AND", "OR", "NOT"].contains(&tokens[start - 1].1) {
                let called =
                    ["lower", "upper"].into_iter().find(|name| *name == tokens[start - 1].1 && function.is_none());
                (start, function) = (start - 1, Some(called?));
            }
        }
        let (before, after, operand) = (text(start.checked_sub(1)), text(Some(end)), text(Some(end + 1)));
        let (role, suffix) = match (before, after) {
            ("", "") => (Role::Alone, ""),
            ("", "DESC") if operand.is_empty() => (Role::Alone, " DESC"),
            ("(", "=") | ("=", ")") => (Role::Equal, ""),
            ("(", "IS") if operand == "NULL" => (Role::Equal, ""),
            ("(", "<" | "<=" | ">" | ">=") | ("<" | "<=" | ">" | ">=", ")") => (Role::Range, ""),
            ("(", "~~") if operand.starts_with('\'') && !operand[1..].starts_with(['%', '_']) => {
                (Role::Range, " text_pattern_ops")
            }
            ("(", "@>" | "&&" | "?" | "?|" | "?&" | "@@") => (Role::Contains, ""),
            _ => return None,
        };
        Some(Use {
            alias: Name::part(tokens[at].1),
            key: Key { column: Name::part(tokens[at + 2].1), function, suffix },
            role,
        })
    };
    references.filter_map(read).collect()
}

pub(super) fn has_alternatives(condition: &str) -> bool {
    without_casts(condition).iter().any(|(_, text)| *text == "OR")
}

/// Drops spaces, and the cast to text that every use of a `varchar` shows and that an index needs no part of.
fn without_casts(condition: &str) -> Vec<(TokenKind, &str)> {
    let mut tokens: Vec<(TokenKind, &str)> = Vec::new();
    for token in lex(condition).filter(|token| token.kind != TokenKind::Whitespace) {
        let text = &condition[token.start..token.end];
        if text == "text" && condition[..token.start].ends_with("::") {
            while tokens.pop_if(|(_, text)| text.starts_with(':')).is_some() {}
        } else {
            tokens.push((token.kind, text));
        }
    }
    tokens
}
