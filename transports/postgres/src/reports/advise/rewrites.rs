//! Where the way that a query is written keeps it from using an index, the same condition written otherwise.

use std::ops::Range;

use ide99_core::sql::{Lexemes, Phrase, TokenKind};
use serde_json::{Value, json};

use super::table::{Column, Scans};

const WRAPS_TIME: &str = "An index on the column cannot serve a function of it, but it can serve a range.";
const CONVERTS: &str = "The comparison converts the column in every row, so its index cannot be used.";
const NOT_IN: &str =
    "NOT IN cannot become an anti-join or use an index. The two differ only where either side has NULL.";

pub(super) struct Rewrite {
    span: Range<usize>,
    text: String,
    why: &'static str,
}

impl Rewrite {
    pub(super) fn json(&self, sql: &str) -> Value {
        json!({"instead_of": sql[self.span.clone()], "write": self.text, "why": self.why})
    }
}

pub(super) fn apply(sql: &str, rewrites: &[Rewrite]) -> String {
    let mut rewritten = sql.to_owned();
    rewrites.iter().rev().for_each(|rewrite| rewritten.replace_range(rewrite.span.clone(), &rewrite.text));
    rewritten
}

/// In the order of the text.
pub(super) fn find(sql: &str, scans: &Scans<'_>) -> Vec<Rewrite> {
    let lexemes = Lexemes::new(sql);
    let (whole, mut found, mut at) = (lexemes.phrase(), Vec::new(), 0);
    // Only a column that some scan filters by is worth it.
    let column = |reference: Phrase<'_>| {
        let name = reference.qualified_name().filter(|(_, rest)| rest.is_empty())?.0.name;
        let mut filtered =
            scans.each().filter(|(node, _)| node.word("Filter").is_some_and(|filter| filter.contains(&name)));
        filtered.find_map(|(_, table)| table.column(&name))
    };
    while at < whole.len() {
        let rest = whole.after(at);
        let starts_condition = matches!(whole.word_before(at, 1), "where" | "and" | "or" | "on" | "(");
        let rewritten = starts_condition
            .then(|| by_time(rest, &column).or_else(|| converted(rest, &column)).or_else(|| not_in(rest)));
        match rewritten.flatten().filter(|(_, _, after)| !continues_value(*after)) {
            Some((text, why, after)) => {
                at += rest.len() - after.len();
                found.push(Rewrite { span: rest.before(rest.len() - after.len()).span(), text, why });
            }
            None => at += 1,
        }
    }
    found
}

/// The new text, why, and what follows the old.
type Found<'a> = Option<(String, &'static str, Phrase<'a>)>;

fn by_time<'a, 'c>(start: Phrase<'a>, column: &impl Fn(Phrase<'_>) -> Option<&'c Column>) -> Found<'a> {
    let (reference, unit, rest) = match (start.word(0), start.after(1).group()) {
        ("date", Some((inside, rest))) => (inside, "date".to_owned(), rest),
        ("cast", Some((inside, rest))) if inside.following("as")?.name(0) == Some("date") => {
            (inside.until("as"), "date".to_owned(), rest)
        }
        ("date_trunc", Some((inside, rest))) => (inside.following(",")?, inside.string(0)?.to_lowercase(), rest),
        ("extract", Some((inside, rest))) => (inside.strip("year from")?, "number of year".to_owned(), rest),
        _ => {
            let (reference, rest) = reference(start)?;
            (reference, "date".to_owned(), rest.strip(":: date")?)
        }
    };
    let type_name = &column(reference).filter(|column| column.is_timestamp())?.type_name;
    let bounds = |value: &str| match &*unit {
        "date" => Some((format!("{value}::date"), format!("{value}::date + 1"))),
        "number of year" => Some((format!("make_date({value}, 1, 1)"), format!("make_date({value} + 1, 1, 1)"))),
        "hour" | "day" | "week" | "month" | "year" => {
            Some((format!("{value}::{type_name}"), format!("{value}::{type_name} + interval '1 {unit}'")))
        }
        _ => None,
    };
    let (name, (value, mut after)) = (reference.text(), constant(rest.after(1))?);
    let (from, until) = bounds(value)?;
    let text = match rest.word(0) {
        "=" => format!("({name} >= {from} AND {name} < {until})"),
        ">=" => format!("{name} >= {from}"),
        ">" => format!("{name} >= {until}"),
        "<" => format!("{name} < {from}"),
        "<=" => format!("{name} < {until}"),
        "between" => {
            let last;
            (last, after) = constant(after.strip("and")?)?;
            format!("({name} >= {from} AND {name} < {})", bounds(last)?.1)
        }
        _ => return None,
    };
    Some((text, WRAPS_TIME, after))
}

/// `id = 77.0`, `id = 77::numeric` and `id::text = '77'`.
fn converted<'a, 'c>(start: Phrase<'a>, column: &impl Fn(Phrase<'_>) -> Option<&'c Column>) -> Found<'a> {
    let (reference, rest) = reference(start)?;
    let type_name = &*column(reference)?.type_name;
    let is_whole = matches!(type_name, "smallint" | "integer" | "bigint");
    if let Some(value) =
        rest.strip(":: text =").or(rest.strip(":: varchar =")).filter(|_| is_whole || type_name == "uuid")
    {
        let (text, after) = constant(value)?;
        return Some((format!("{} = {text}", reference.text()), CONVERTS, after));
    }
    let (operator, value) = (rest.word(0), rest.after(1));
    let (text, after) = constant(value).filter(|_| is_whole && matches!(operator, "=" | "<" | "<=" | ">" | ">="))?;
    let (digits, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_inexact = text.contains('.')
        || value.word(1) == "::" && matches!(value.word(2), "numeric" | "decimal" | "float" | "float8");
    let number = digits.parse::<i64>().ok().filter(|_| is_inexact && fraction.bytes().all(|digit| digit == b'0'))?;
    Some((format!("{} {operator} {number}", reference.text()), CONVERTS, after))
}

fn not_in(start: Phrase<'_>) -> Found<'_> {
    let (reference, rest) = reference(start)?;
    let (query, after) =
        rest.strip("not in")?.group().filter(|(inside, _)| matches!(inside.word(0), "select" | "with"))?;
    let text = format!(
        "NOT EXISTS (SELECT FROM ({}) listed(listed_value) WHERE listed_value = {})",
        query.text(),
        reference.text()
    );
    Some((text, NOT_IN, after))
}

fn reference(start: Phrase<'_>) -> Option<(Phrase<'_>, Phrase<'_>)> {
    let (_, rest) = start.qualified_name()?;
    Some((start.before(start.len() - rest.len()), rest))
}

/// A constant or a parameter, without the type that stands before or after it.
fn constant(start: Phrase<'_>) -> Option<(&str, Phrase<'_>)> {
    let value = start.skip(&["date", "timestamp", "timestamptz"]);
    let kind = value.items.first()?.kind;
    let is_constant =
        matches!(kind, TokenKind::String | TokenKind::Number | TokenKind::Parameter) || value.word(0) == "current_date";
    is_constant.then(|| (value.before(1).text(), value.after(if value.word(1) == "::" { 3 } else { 1 })))
}

fn continues_value(after: Phrase<'_>) -> bool {
    after.items.first().is_some_and(|item| item.kind == TokenKind::Operator)
        || matches!(after.word(0), "(" | "[" | "::" | "at" | "with" | "without")
}
