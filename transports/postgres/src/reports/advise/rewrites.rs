//! Where the way that a query is written keeps it from using an index, the same condition written otherwise.

use std::ops::Range;

use ide99_core::sql::{Lexemes, Phrase, TokenKind};
use serde_json::{Value, json};

use super::table::{Column, Scans};

const WRAPS_TIME: &str = "An index on the column cannot serve a function of it, but it can serve a range.";
const CONVERTS: &str = "The comparison converts the column in every row, so its index cannot be used.";
const MEMBER: &str = "A GIN index on the array serves containment, but not ANY.";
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
    // For each open bracket, whether its clause picks rows. After grouping, the column itself may be out of reach.
    let mut picks_rows = vec![false];
    while at < whole.len() {
        let (rest, last) = (whole.after(at), whole.word_before(at, 1));
        match last {
            "(" => picks_rows.push(picks_rows.last() == Some(&true)),
            ")" if found.last().is_none_or(|it: &Rewrite| it.span.end != whole.items[at - 1].span.end) => {
                _ = picks_rows.pop()
            }
            "where" | "on" | "select" | "having" | "by" | "returning" | "set" => {
                picks_rows.last_mut().into_iter().for_each(|picks| *picks = matches!(last, "where" | "on"));
            }
            _ => {}
        }
        let starts_condition = picks_rows.last() == Some(&true) && matches!(last, "where" | "and" | "or" | "on" | "(");
        let rewritten = starts_condition.then(|| {
            by_time(rest, &column)
                .or_else(|| converted(rest, &column))
                .or_else(|| member(rest, &column))
                .or_else(|| not_in(rest))
        });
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
    column(reference).filter(|column| column.is_timestamp())?;
    // A truncated time is compared right only with the start of its unit.
    let bounds = |value: Phrase<'a>| {
        if unit == "number of year" {
            let (year, after) = constant(value)
                .filter(|(year, _)| year.starts_with('$') || year.parse::<u16>().is_ok_and(|it| it > 0))?;
            return Some((format!("make_date({year}, 1, 1)"), format!("make_date({year} + 1, 1, 1)"), after));
        }
        let (day, after) = day(value)?;
        let is_written = day.starts_with('\'') && day.len() == "'2000-01-01'::date".len();
        let step = match &*unit {
            "date" => "1",
            "day" if is_written || day.contains("current_date") => "1",
            "month" if is_written && day.ends_with("-01'::date") => "interval '1 month'",
            "year" if is_written && day.ends_with("-01-01'::date") => "interval '1 year'",
            _ => return None,
        };
        Some((day.clone(), format!("{day} + {step}"), after))
    };
    let (name, (from, until, mut after)) = (reference.text(), bounds(rest.after(1))?);
    let text = match rest.word(0) {
        "=" => format!("({name} >= {from} AND {name} < {until})"),
        ">=" => format!("{name} >= {from}"),
        ">" => format!("{name} >= {until}"),
        "<" => format!("{name} < {from}"),
        "<=" => format!("{name} < {until}"),
        "between" => {
            let last;
            (_, last, after) = bounds(after.strip("and")?)?;
            format!("({name} >= {from} AND {name} < {last})")
        }
        _ => return None,
    };
    Some((text, WRAPS_TIME, after))
}

/// A date that is the same for every row, as SQL, and what follows it.
fn day(start: Phrase<'_>) -> Option<(String, Phrase<'_>)> {
    let value = start.skip(&["date"]);
    let (day, after) = match (value.strip("current_date").or(value.strip("now ( ) :: date")), value.items.first()?.kind)
    {
        (Some(after), _) => ("current_date".to_owned(), after),
        (None, TokenKind::String | TokenKind::Parameter) => {
            (format!("{}::date", value.before(1).text()), value.after(1).skip(&[":: date"]))
        }
        _ => return None,
    };
    let days = after.after(1).before(1).text();
    Some(match after.word(0) {
        sign @ ("+" | "-") if days.parse::<u16>().is_ok() => (format!("{day} {sign} {days}"), after.after(2)),
        _ => (day, after),
    })
}

/// `'a' = ANY (tags)`.
fn member<'a, 'c>(start: Phrase<'a>, column: &impl Fn(Phrase<'_>) -> Option<&'c Column>) -> Found<'a> {
    let (value, rest) = constant(start).filter(|(_, rest)| rest.len() + 1 == start.len())?;
    let (array, after) = rest.strip("= any")?.group().filter(|_| !value.contains('.') || value.starts_with('\''))?;
    let type_name = &column(array).filter(|column| column.type_name.ends_with("[]"))?.type_name;
    Some((format!("{} @> ARRAY[{value}]::{type_name}", array.text()), MEMBER, after))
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
        // Any other spelling equals no value's text.
        let spelled = value.string(0).unwrap_or_default();
        let is_uuid = |(at, byte): (usize, u8)| {
            if [8, 13, 18, 23].contains(&at) { byte == b'-' } else { matches!(byte, b'0'..=b'9' | b'a'..=b'f') }
        };
        let is_own_text = match is_whole {
            true => {
                spelled.parse::<i16>().is_ok_and(|it| it.to_string() == spelled)
                    || type_name != "smallint" && spelled.parse::<i32>().is_ok_and(|it| it.to_string() == spelled)
            }
            false => spelled.len() == 36 && spelled.bytes().enumerate().all(is_uuid),
        };
        return (is_own_text || text.starts_with('$'))
            .then(|| (format!("{} = {text}", reference.text()), CONVERTS, after));
    }
    let (operator, value) = (rest.word(0), rest.after(1));
    let (values, after) = match operator {
        _ if !is_whole => return None,
        "in" => value.group()?,
        "=" | "<" | "<=" | ">" | ">=" => {
            constant(value).map(|(_, after)| (value.before(value.len() - after.len()), after))?
        }
        _ => return None,
    };
    let whole_number = |value: Phrase<'_>| {
        let text = constant(value).filter(|(_, rest)| rest.is_empty())?.0;
        let (digits, fraction) = text.split_once('.').unwrap_or((text, ""));
        digits
            .parse::<i64>()
            .ok()
            .filter(|_| fraction.bytes().all(|digit| digit == b'0'))
            .map(|number| number.to_string())
    };
    let numbers = values.split(",").map(whole_number).collect::<Option<Vec<_>>>()?.join(", ");
    let is_inexact = values
        .items
        .iter()
        .any(|it| it.value.contains('.') || matches!(it.word(), "numeric" | "decimal" | "float" | "float8"));
    let numbers = if operator == "in" { format!("IN ({numbers})") } else { format!("{operator} {numbers}") };
    is_inexact.then(|| (format!("{} {numbers}", reference.text()), CONVERTS, after))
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

/// A constant or a parameter, without its cast.
fn constant(value: Phrase<'_>) -> Option<(&str, Phrase<'_>)> {
    let is_constant = matches!(value.items.first()?.kind, TokenKind::String | TokenKind::Number | TokenKind::Parameter);
    is_constant.then(|| (value.before(1).text(), value.after(if value.word(1) == "::" { 3 } else { 1 })))
}

fn continues_value(after: Phrase<'_>) -> bool {
    after.items.first().is_some_and(|item| item.kind == TokenKind::Operator)
        || matches!(after.word(0), "(" | "[" | "::" | "at" | "with" | "without" | "collate")
}
