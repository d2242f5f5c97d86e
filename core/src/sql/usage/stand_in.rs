//! Puts a subquery in a table's place that has NULL for each hidden column.
//!
//! The planner flattens it, so indexes still serve. The hidden columns stay in it, or their names would bind to an outer query's.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::reader::of_queries;
use super::{Extent, Item, Role, folded};
use crate::sql::classify::{explained, is_query_or_dml};
use crate::sql::phrase::{Lexemes, Phrase};
use crate::sql::references::layout::Layout;
use crate::sql::{Name, quote_name};

/// The table's columns in order, each hidden one with its type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StandIn(pub Vec<(String, Option<String>)>);

impl StandIn {
    fn list(&self, qualifier: &str) -> String {
        let column = |(name, hidden): &(String, Option<String>)| match hidden {
            Some(base_type) => format!("NULL::{base_type} AS {}", quote_name(name)),
            None => format!("{qualifier}{}", quote_name(name)),
        };
        self.0.iter().map(column).collect::<Vec<_>>().join(", ")
    }
}

type Edits = Vec<(Range<usize>, String)>;

/// What comes of it must pass the guard again.
pub(crate) fn with_stand_ins(sql: &str, stand_ins: &BTreeMap<Name, StandIn>) -> String {
    let (lexemes, mut edits) = (Lexemes::new(sql), Edits::new());
    for statement in lexemes.phrase().split(";") {
        let statement = explained(statement).map_or(statement, |(inner, _)| inner);
        if !is_query_or_dml(statement) {
            continue;
        }
        for usage in of_queries(statement, &Layout::of(statement, &[]), false) {
            let mut replaced = BTreeSet::new();
            for (item, stand_in) in usage.items.iter().filter_map(|item| Some((item, stand_ins.get(&item.name)?))) {
                let columns = stand_in.0.iter().map(|(name, _)| name.as_str()).chain(super::reader::SYSTEM_COLUMNS);
                if usage.extent(item, columns) == Extent::Whole {
                    replace(statement, item, stand_in, usage.items.len() == 1, &mut edits);
                    replaced.extend((item.role == Role::Source { has_alias: false }).then_some(&*item.name.name));
                }
            }
            drop_schemas(statement, |table| replaced.contains(table), &mut edits);
        }
    }
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut edited, mut from) = (String::with_capacity(2 * sql.len()), 0);
    for (span, text) in edits {
        if span.start >= from {
            edited.extend([&sql[from..span.start], &text]);
            from = span.end;
        }
    }
    edited + &sql[from..]
}

fn replace(statement: Phrase<'_>, item: &Item, stand_in: &StandIn, is_alone: bool, edits: &mut Edits) {
    let tokens = |range: Range<usize>| statement.before(range.end).after(range.start);
    let (own, name) = (tokens(item.tokens.0..item.tokens.1), quote_name(&item.name.name));
    let subquery = || format!(" (SELECT {} FROM {} AS ide99) ", stand_in.list(""), own.text());
    match item.role {
        // Without a subquery the server plans sooner.
        Role::Source { .. } if is_alone && item.tokens.0 == 3 && is_plain_select(statement, item) => {
            edits.push((tokens(1..2).span(), format!(" {} ", stand_in.list(""))));
        }
        // A subquery would lose the table's key, which lets its other columns stand beside GROUP BY.
        Role::Source { .. }
            if statement.has("group by") && expand_stars(statement, item, stand_in, is_alone, edits) => {}
        Role::Source { has_alias: true } => edits.push((own.span(), subquery())),
        Role::Source { has_alias: false } => edits.push((own.span(), format!("{}AS {name} ", subquery()))),
        Role::Table => {
            edits.push((
                tokens(item.tokens.0 - 1..item.tokens.1).span(),
                format!("SELECT * FROM{}AS {name} ", subquery()),
            ));
        }
        _ => {
            let is_own = |column: &Phrase<'_>| {
                column.word(column.len().saturating_sub(1)) == "*"
                    && column.name(0).is_none_or(|qualifier| item.aliases.contains(&folded(qualifier)))
            };
            for star in statement.following("returning").into_iter().flat_map(|list| list.split(",")).filter(is_own) {
                let qualifier = star.name(0).map(|alias| format!("{}.", quote_name(alias))).unwrap_or_default();
                edits.push((star.span(), format!(" {} ", stand_in.list(&qualifier))));
            }
        }
    }
}

/// In a query with no other inside it. False if its list has no star of this item's.
fn expand_stars(statement: Phrase<'_>, item: &Item, stand_in: &StandIn, is_alone: bool, edits: &mut Edits) -> bool {
    let is_flat = (1..statement.len()).all(|at| !matches!(statement.word(at), "select" | "values" | "table"));
    let has_column_aliases = statement.after(item.tokens.1).skip(&["as"]).word(1) == "(";
    let list = statement
        .strip("select")
        .filter(|_| is_flat && !has_column_aliases)
        .map(|rest| rest.skip(&["distinct"]).until("from"));
    let before = edits.len();
    for star in list.into_iter().flat_map(|list| list.split(",")) {
        let qualifier = match star.name(0) {
            None if is_alone && star.len() == 1 && star.word(0) == "*" => String::new(),
            Some(alias) if star.len() == 3 && star.word(2) == "*" && item.aliases.contains(&folded(alias)) => {
                format!("{}.", quote_name(alias))
            }
            _ => continue,
        };
        edits.push((star.span(), format!(" {} ", stand_in.list(&qualifier))));
    }
    edits.len() > before
}

/// `SELECT * FROM t`, and then no other use of its row.
fn is_plain_select(statement: Phrase<'_>, item: &Item) -> bool {
    let has_alias = item.role == Role::Source { has_alias: true };
    let alias = usize::from(has_alias) + usize::from(statement.word(item.tokens.1) == "as");
    let rest = statement.after(item.tokens.1 + alias);
    let is_row = |at: usize| rest.name(at).is_some_and(|name| item.aliases.contains(&folded(name)));
    statement.starts_with("select * from")
        && matches!(rest.word(0), "" | "where" | "order" | "limit")
        && !(0..rest.len()).any(is_row)
}

/// A subquery's columns cannot be named as `schema.table.column`.
fn drop_schemas(statement: Phrase<'_>, is_replaced: impl Fn(&str) -> bool, edits: &mut Edits) {
    for at in (2..statement.len()).filter(|at| statement.word(at - 1) == "." && statement.word(at + 1) == ".") {
        if statement.name(at).is_some_and(&is_replaced) && statement.name(at - 2).is_some() {
            edits.push((statement.before(at).after(at - 2).span(), String::new()));
        }
    }
}
