//! `pg_stat_statements` puts `$n` for every constant: where the grammar wants a constant, and where only that told the type.

use super::TokenKind;
use super::phrase::{Lexemes, Phrase};

/// They take arguments of any type.
const TAKE_ANYTHING: [&str; 12] = [
    "concat",
    "concat_ws",
    "format",
    "count",
    "to_json",
    "to_jsonb",
    "json_build_object",
    "jsonb_build_object",
    "json_build_array",
    "jsonb_build_array",
    "json_object_agg",
    "jsonb_object_agg",
];
/// Mending is quadratic in the worst case, so longer text is left as it is.
const MAX_TOKENS: usize = 5_000;

/// The statement as the server can plan it.
pub fn plannable(statement: &str) -> String {
    let lexemes = Lexemes::new(statement);
    let (phrase, mut mended, mut copied_to) = (lexemes.phrase(), String::new(), 0);
    let (mut calls, mut filled) = (Vec::new(), Vec::new());
    for (at, item) in phrase.items.iter().enumerate().filter(|_| phrase.len() <= MAX_TOKENS) {
        match item.word() {
            "(" | "[" => calls.push(at.checked_sub(1).and_then(|name| phrase.name(name))),
            ")" | "]" => _ = calls.pop(),
            _ => {}
        }
        if item.kind != TokenKind::Parameter {
            continue;
        }
        let (before, after, typed) =
            (phrase.word_before(at, 1), phrase.word(at + 1), |name: &str| format!("{}::{name}", item.value));
        let is_argument = matches!(before, "(" | ",") && matches!(after, ")" | ",");
        let constant = (before == "(" && matches!(after, "," | "from")).then(|| twin(phrase, at)).flatten();
        filled.extend(constant.and_then(|_| item.value[1..].parse::<usize>().ok()));
        let (first, last, text) = match (before, after) {
            _ if constant.is_some() => (at, at, constant.unwrap_or_default().to_owned()),
            ("interval" | "date" | "time" | "timestamp" | "timestamptz" | "uuid" | "json" | "jsonb", _) => {
                (at - 1, at, typed(before))
            }
            ("(", "from") if phrase.word_before(at, 2) == "extract" => {
                (at - 2, at + 1, format!("date_part({},", item.value))
            }
            _ if is_argument && calls.last().copied().flatten().is_some_and(|name| TAKE_ANYTHING.contains(&name)) => {
                (at, at, typed("text"))
            }
            (_, "+" | "-" | "*" | "/")
                if phrase.items.get(at + 2).is_some_and(|it| it.kind == TokenKind::Parameter) =>
            {
                (at, at, typed("int"))
            }
            _ => continue,
        };
        mended.extend([&statement[copied_to..phrase.items[first].span.start], &text]);
        copied_to = phrase.items[last].span.end;
    }
    renumbered(&(mended + &statement[copied_to..]), &filled)
}

/// The first argument of an otherwise equal call under GROUP BY, where constants are left as they were.
fn twin(phrase: Phrase<'_>, parameter: usize) -> Option<&str> {
    let call = phrase.after(parameter.checked_sub(2)?);
    let (own, _) = call.after(1).group()?;
    let grouping = (0..phrase.len()).find(|at| phrase.after(*at).starts_with("group by"))?;
    (grouping..phrase.len()).filter(|at| phrase.name(*at).is_some() && phrase.name(*at) == call.name(0)).find_map(
        |at| {
            let (other, _) = phrase.after(at + 1).group()?;
            let is_equal =
                other.after(1).items.iter().map(|it| &it.value).eq(own.after(1).items.iter().map(|it| &it.value));
            (is_equal && other.items.first()?.kind != TokenKind::Parameter).then(|| other.before(1).text())
        },
    )
}

/// Closes the gaps that the `filled` parameters have left, as the server wants a type for every number.
fn renumbered(statement: &str, filled: &[usize]) -> String {
    let mut text = String::with_capacity(statement.len());
    for token in super::lex(statement) {
        let own = &statement[token.start..token.end];
        match own
            .strip_prefix('$')
            .and_then(|it| it.parse::<usize>().ok())
            .filter(|_| token.kind == TokenKind::Parameter)
        {
            Some(number) => {
                text += &format!(
                    "${}",
                    number - filled.iter().filter(|gone| (1..number).contains(gone)).count().min(number)
                )
            }
            None => text += own,
        }
    }
    text
}
