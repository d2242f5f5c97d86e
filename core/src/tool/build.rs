//! SQL for the tools that take parts instead of a statement. Every part is quoted or checked.

use std::ops::Range;

use super::arguments::Arguments;
use crate::sql::phrase::{Lexemes, Phrase};
use crate::sql::{Name, TokenKind, quote_name};

/// What a name can mean. Where it has several meanings, the first wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Relation,
    Sequence,
    Index,
    Function,
    Type,
    Schema,
}

/// The object of a built statement, as the agent spelled it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named {
    pub class: Class,
    pub name: Name,
    /// Its place in the statement.
    pub(super) span: Range<usize>,
}

pub(super) struct Built {
    pub sql: String,
    pub named: Option<Named>,
}

fn around(before: &str, class: Class, name: Name, after: &str) -> Built {
    let sql = format!("{before} {name}{after}");
    Built { named: Some(Named { class, name, span: before.len() + 1..sql.len() - after.len() }), sql }
}

fn table(arguments: &Arguments) -> Result<Name, String> {
    arguments.filled("table").map(Name::as_spelled).ok_or_else(|| "table must not be empty".to_owned())
}

fn option(arguments: &Arguments, flag: &str, sql: &'static str) -> &'static str {
    if arguments.flag(flag) { sql } else { "" }
}

fn quoted_part(text: &str) -> String {
    quote_name(&Name::part(text)).into_owned()
}

pub(super) fn create_index(arguments: &Arguments) -> Result<Built, String> {
    let columns: Vec<_> = arguments.list("columns").map(index_column).collect();
    if columns.is_empty() {
        return Err("columns must name at least one column".to_owned());
    }
    let unique = option(arguments, "unique", "UNIQUE ");
    let name = arguments.filled("name").map(|name| quoted_part(name) + " ").unwrap_or_default();
    let (table, mut sql) = (table(arguments)?, String::new());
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
    Ok(around(&format!("CREATE {unique}INDEX CONCURRENTLY {name}ON"), Class::Relation, table, &sql))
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

pub(super) fn vacuum(arguments: &Arguments) -> Result<Built, String> {
    Ok(around("VACUUM (ANALYZE)", Class::Relation, table(arguments)?, ""))
}

pub(super) fn truncate(arguments: &Arguments) -> Result<Built, String> {
    let restart = option(arguments, "restart_identity", " RESTART IDENTITY");
    Ok(around(
        "TRUNCATE",
        Class::Relation,
        table(arguments)?,
        &[restart, option(arguments, "cascade", " CASCADE")].concat(),
    ))
}

pub(super) fn drop(arguments: &Arguments) -> Result<Built, String> {
    let kind = arguments.text("kind").unwrap_or_default();
    let name = arguments.filled("name").ok_or("name must not be empty")?.trim();
    let signature = name.strip_suffix(')').and_then(|open| open.split_once('('));
    let (verb, cascade) =
        (format!("DROP {}", kind.replace('_', " ").to_uppercase()), option(arguments, "cascade", " CASCADE"));
    let class = match (kind, signature) {
        ("function" | "procedure", Some((name, types))) => {
            let lexemes = Lexemes::new(types);
            if !stays_in_brackets(lexemes.phrase()) {
                return Err("name must be one function, with its argument types in brackets".to_owned());
            }
            return Ok(around(
                &verb,
                Class::Function,
                Name::as_spelled(name),
                &format!("({}){cascade}", lexemes.phrase().text()),
            ));
        }
        ("extension", _) => return Ok(Built { sql: format!("{verb} {}{cascade}", quoted_part(name)), named: None }),
        ("schema", _) => {
            return Ok(around(&verb, Class::Schema, Name { schema: None, name: Name::part(name) }, cascade));
        }
        ("function" | "procedure", _) => Class::Function,
        ("type" | "domain", _) => Class::Type,
        ("sequence", _) => Class::Sequence,
        ("index", _) => Class::Index,
        _ => Class::Relation,
    };
    Ok(around(&verb, class, Name::as_spelled(name), cascade))
}
