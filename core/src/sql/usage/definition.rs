//! The same for statements other than queries and DML, in which nothing can stand in for a relation.

use super::reader::{Reader, of_queries};
use super::{Extent, Item, Role, Usage, folded};
use crate::sql::commands::object_kind;
use crate::sql::phrase::{Lexemes, Phrase};
use crate::sql::references::layout::Layout;

pub(crate) fn of_definition(statement: Phrase<'_>) -> Vec<Usage> {
    let mut all = inner_queries(statement);
    all.iter_mut().flat_map(|usage| &mut usage.items).for_each(|item| item.is_replaceable = false);
    let mut reader = Reader::new(statement, false);
    for (start, role) in subjects(statement) {
        let Some((name, end)) = reader.relation(start) else { continue };
        let rows = ["old", "new"].into_iter().filter(|_| role == Role::Hooked).map(str::to_owned);
        let aliases = rows.chain([folded(&name.name)]).collect();
        let listed = statement.after(end).group().map_or(0, |(columns, _)| columns.len() + 1);
        let sight = match statement.word_before(start, 1) {
            "references" => (end, end + listed),
            _ => (0, statement.len()),
        };
        let copies =
            statement.word(0) == "cluster" || statement.word(0) == "copy" && statement.has("to") && listed == 0;
        let extent = if copies { Extent::Fixed } else { Extent::Named };
        reader.usage.items.push(Item {
            name,
            extent,
            role,
            aliases,
            tokens: (start, end),
            sight,
            is_replaceable: false,
        });
    }
    if !reader.usage.items.is_empty() {
        reader.explained.extend((0..statement.len()).filter(|at| is_added_or_dropped(statement, *at)));
        reader.note_names();
        // A trigger's arguments may be columns.
        for at in (0..statement.len()).filter(|_| statement.has("trigger")) {
            statement
                .string(at)
                .into_iter()
                .for_each(|text| reader.usage.bare.entry(folded(&text)).or_default().push(at));
        }
        reader.usage.bare.values_mut().for_each(|places| places.sort_unstable());
        reader.settle_extents();
        all.push(reader.usage);
    }
    all
}

/// All from the first query on is read as queries. It is lexed anew, as a word after AS passes for a name.
fn inner_queries(statement: Phrase<'_>) -> Vec<Usage> {
    let begins = |at: &usize| {
        matches!(
            statement.name(*at),
            Some("select" | "with" | "values" | "table" | "insert" | "update" | "delete" | "merge")
        ) && (matches!(statement.word(at - 1), "as" | "(" | "do" | "also" | "instead" | "atomic" | "for")
            && (statement.word(at - 1) != "for" || statement.word(0) == "declare"))
    };
    let Some(first) = (1..statement.len()).find(begins) else { return Vec::new() };
    let brackets = (1..=first).take_while(|back| statement.word_before(first, *back) == "(").count();
    let lexemes = Lexemes::new(statement.after(first - brackets).text());
    of_queries(lexemes.phrase(), &Layout::of(lexemes.phrase(), &[]), false)
}

/// Where the name of each relation starts whose columns the statement can use.
fn subjects(statement: Phrase<'_>) -> Vec<(usize, Role)> {
    let start_of = |rest: Phrase<'_>| statement.len() - rest.len();
    let after = |words: &str, role| statement.following(words).map(|rest| (start_of(rest), role));
    let kind = statement.after(1).skip(&["or replace", "constraint", "unique"]).word(0);
    let mut found = match (statement.word(0), kind) {
        ("alter", "policy") | ("create", "index" | "policy") => Vec::from_iter(after("on", Role::Subject)),
        ("create", "trigger") => Vec::from_iter(after("on", Role::Hooked)),
        ("create", "rule") => Vec::from_iter(after("to", Role::Hooked)),
        ("create", "statistics") => Vec::from_iter(after("from", Role::Subject)),
        ("create", _) => {
            let parents = statement.following("inherits").and_then(Phrase::group).map(|(list, rest)| {
                let end = start_of(rest) - 1;
                list.outer().filter(|at| *at == 0 || list.word(at - 1) == ",").map(|at| end - list.len() + at).collect()
            });
            let parents: Vec<usize> = parents.unwrap_or_default();
            parents.into_iter().map(|at| (at, Role::Parent)).chain(after("partition of", Role::Parent)).collect()
        }
        // These words rename a table too.
        ("alter", "table" | "view" | "materialized" | "foreign" | "index" | "type") => {
            let moves = ["rename to", "set schema", "inherit", "detach partition"].iter().any(|it| statement.has(it));
            let own = (start_of(object_kind(statement.after(1)).1), if moves { Role::Moved } else { Role::Subject });
            let others = [after("attach partition", Role::Moved), after("inherit", Role::Parent)];
            let attaches = after("attach partition", Role::Parent).map(|_| (own.0, Role::Parent));
            [own].into_iter().chain(others.into_iter().flatten()).chain(attaches).collect()
        }
        ("copy" | "cluster", _) => {
            let rest = statement.after(1).skip(&["binary", "verbose"]);
            let rest = rest.group().filter(|_| statement.word(0) == "cluster").map_or(rest, |(_, rest)| rest);
            [(start_of(rest), Role::Subject)].into_iter().chain(after("on", Role::Subject)).collect()
        }
        _ => Vec::new(),
    };
    found.extend(
        (0..statement.len()).filter(|at| statement.word(*at) == "references").map(|at| (at + 1, Role::Subject)),
    );
    found
}

fn is_added_or_dropped(statement: Phrase<'_>, at: usize) -> bool {
    let is_filler = |back: &usize| matches!(statement.word_before(at, *back), "column" | "if" | "not" | "exists");
    let verb = 1 + (1..=4).take_while(is_filler).count();
    statement.word(0) == "alter"
        && matches!(statement.word_before(at, verb), "add" | "drop")
        && statement.word(at + 1) != "("
}
