//! SQL for the tools that take parts instead of a statement. Every part is quoted or checked.

use super::arguments::Arguments;
use crate::sql::phrase::{Lexemes, Phrase};
use crate::sql::{Name, TokenKind, quote_name};

type Built = Result<String, String>;

fn table(arguments: &Arguments) -> Result<Name, String> {
    arguments.filled("table").map(Name::as_spelled).ok_or_else(|| "table must not be empty".to_owned())
}

fn option(arguments: &Arguments, flag: &str, sql: &'static str) -> &'static str {
    if arguments.flag(flag) { sql } else { "" }
}

fn quoted_part(text: &str) -> String {
    quote_name(&Name::part(text)).into_owned()
}

pub(super) fn create_index(arguments: &Arguments) -> Built {
    let columns: Vec<_> = arguments.list("columns").map(index_column).collect();
    if columns.is_empty() {
        return Err("columns must name at least one column".to_owned());
    }
    let unique = option(arguments, "unique", "UNIQUE ");
    let name = arguments.filled("name").map(|name| quoted_part(name) + " ").unwrap_or_default();
    let mut sql = format!("CREATE {unique}INDEX CONCURRENTLY {name}ON {}", table(arguments)?);
    if let Some(method) = arguments.filled("method") {
        sql += &format!(" USING {}", quoted_part(&method.to_lowercase()));
    }
    sql += &format!(" ({})", columns.join(", "));
    let included: Vec<_> = arguments.list("include").map(quoted_part).collect();
    if !included.is_empty() {
        sql += &format!(" INCLUDE ({})", included.join(", "));
    }
    if let Some(condition) = arguments.filled("where") {
        let lexemes = Lexemes::new(condition);
        let condition = lexemes.phrase().skip(&["where"]);
        if !stays_in_brackets(condition) {
            return Err("where must be one condition, with its brackets and quotes closed".to_owned());
        }
        sql += &format!(" WHERE ({})", condition.text());
    }
    Ok(sql)
}

fn index_column(column: &str) -> String {
    let mut name = column.trim();
    let mut order = String::new();
    for suffix in [" NULLS FIRST", " NULLS LAST", " ASC", " DESC"] {
        let start = name.len().saturating_sub(suffix.len());
        if name.get(start..).is_some_and(|end| end.eq_ignore_ascii_case(suffix)) {
            name = &name[..start];
            order.insert_str(0, suffix);
        }
    }
    quoted_part(name) + &order
}

/// Whether the text, put between brackets, cannot reach outside them.
fn stays_in_brackets(text: Phrase<'_>) -> bool {
    let depth = text.items.iter().try_fold(0_usize, |depth, item| match item.word() {
        "(" => Some(depth + 1),
        ")" => depth.checked_sub(1),
        ";" => None,
        _ => (item.kind != TokenKind::Unterminated).then_some(depth),
    });
    depth == Some(0)
}

pub(super) fn vacuum(arguments: &Arguments) -> Built {
    Ok(format!("VACUUM (ANALYZE) {}", table(arguments)?))
}

pub(super) fn truncate(arguments: &Arguments) -> Built {
    let restart = option(arguments, "restart_identity", " RESTART IDENTITY");
    Ok(format!("TRUNCATE {}{restart}{}", table(arguments)?, option(arguments, "cascade", " CASCADE")))
}

pub(super) fn drop(arguments: &Arguments) -> Built {
    let kind = arguments.text("kind").unwrap_or_default();
    let name = arguments.filled("name").ok_or("name must not be empty")?.trim();
    let signature = name.strip_suffix(')').and_then(|open| open.split_once('('));
    let object = match (kind, signature) {
        ("function" | "procedure", Some((name, types))) => {
            let lexemes = Lexemes::new(types);
            if !stays_in_brackets(lexemes.phrase()) {
                return Err("name must be one function, with its argument types in brackets".to_owned());
            }
            format!("{}({})", Name::as_spelled(name), lexemes.phrase().text())
        }
        ("schema" | "extension", _) => quoted_part(name),
        _ => Name::as_spelled(name).to_string(),
    };
    Ok(format!("DROP {} {object}{}", kind.replace('_', " ").to_uppercase(), option(arguments, "cascade", " CASCADE")))
}
