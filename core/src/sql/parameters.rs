//! The places in a script that stand for values: `$1` and `:name`.

use std::ops::Range;

use super::phrase::{Lexemes, Phrase};
use super::{TokenKind, is_keyword, parts, quote_literal};

/// In the order of the text, each with its sign.
pub fn parameters(script: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for part in parts(script).filter(|part| script[part.span.clone()].contains([':', '$'])) {
        let (lexemes, start) = (Lexemes::new(&script[part.span.clone()]), part.span.start);
        found.extend(of_statement(lexemes.phrase()).into_iter().map(|span| start + span.start..start + span.end));
    }
    found
}

/// A constant whose type the server infers, as it would a bound value's. The blanks keep it apart from any neighbour.
pub fn parameter_value(value: Option<&str>) -> String {
    format!(" {} ", value.map_or_else(|| "NULL".to_owned(), quote_literal))
}

/// The highest `$n`.
pub fn parameter_count(statement: &str) -> usize {
    let numbers = super::lex(statement).filter(|token| token.kind == TokenKind::Parameter);
    numbers.filter_map(|token| statement[token.start + 1..token.end].parse().ok()).max().unwrap_or(0)
}

fn of_statement(phrase: Phrase<'_>) -> Vec<Range<usize>> {
    let created = phrase.strip("create").map_or("", |rest| rest.skip(&["or replace"]).word(0));
    let options = phrase.strip("explain").and_then(Phrase::group);
    let is_generic = options.is_some_and(|(options, _)| options.has("generic_plan"));
    if phrase.word(0) == "prepare" || matches!(created, "function" | "procedure") || is_generic {
        return Vec::new();
    }
    // For each open bracket, whether it is a subscript, in which a colon makes a slice.
    let (mut found, mut open) = (Vec::new(), Vec::new());
    for (at, item) in phrase.items.iter().enumerate() {
        let last = phrase.word_before(at, 1);
        match item.word() {
            "(" => open.push(false),
            "[" => open.push(!matches!(last, "array" | "[" | ",")),
            ")" | "]" => _ = open.pop(),
            ":" if open.last() != Some(&true) && !ends_value(phrase, at) => {
                let name =
                    phrase.items.get(at + 1).filter(|it| it.kind == TokenKind::Word && it.span.start == item.span.end);
                found.extend(name.map(|name| item.span.start..name.span.end));
            }
            _ if item.kind == TokenKind::Parameter => found.push(item.span.clone()),
            _ => {}
        }
    }
    found
}

/// As before the colon of `json_object(key:value)`.
fn ends_value(phrase: Phrase<'_>, colon: usize) -> bool {
    let Some(last) = colon.checked_sub(1).map(|at| &phrase.items[at]) else { return false };
    match last.kind {
        TokenKind::Word => !is_keyword(last.word()) || last.span.end == phrase.items[colon].span.start,
        TokenKind::Operator | TokenKind::Punctuation => matches!(last.word(), ")" | "]"),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sql::lex;

    #[test]
    fn only_a_place_for_a_value_is_a_parameter() {
        for (script, expected) in [
            (
                "select $1, a=:id, :Name::int, array[:a, :b], x[(:i)], x[$2] limit :limit",
                "$1 :id :Name :a :b :i $2 :limit",
            ),
            ("select a::text, b[1:n], b[:n], b[m : n][:k], ':x', \":y\", $$ $1 :z $$ -- :c\n /* $3 */", ""),
            ("select f(a := 1), json_object('k':v, key:w), a$1", ""),
            ("prepare p as select $1; execute p(:v)", ":v"),
            ("create or replace function f(int) returns int begin atomic select $1; end; do $$ $1 $$", ""),
            ("explain (generic_plan) select $1; copy t from stdin;\n:a\t$1\n\\.\n", ""),
        ] {
            let found: Vec<_> = parameters(script).into_iter().map(|span| &script[span]).collect();
            assert_eq!(found.join(" "), expected);
        }
    }

    #[test]
    fn a_value_stays_one_constant() {
        for value in ["'; DROP TABLE t; --", "\\'", "", "a'\n'b", "$$"] {
            let sql = format!("u&{}x", parameter_value(Some(value)));
            assert_eq!(lex(&sql).filter(|token| !token.is_trivia()).count(), 4);
            assert_eq!(Lexemes::new(&sql).phrase().string(2).as_deref(), Some(value));
        }
    }
}
