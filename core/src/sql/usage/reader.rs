//! Finds the relations of queries and DML, and the names that may be their columns.

use std::collections::HashSet;

use super::{Extent, Item, Role, Usage, folded};
use crate::sql::phrase::Phrase;
use crate::sql::references::layout::{Layout, Position};
use crate::sql::{Name, TokenKind, is_keyword, query};

/// Reserved words and punctuation that may follow an item of FROM, and so are never its alias.
#[rustfmt::skip]
const AFTER_ITEM: &[&str] = &[
    ",", ")", ";", "cross", "except", "fetch", "for", "full", "group", "having", "inner", "intersect", "into", "join",
    "left", "limit", "natural", "offset", "on", "order", "returning", "right", "tablesample", "then", "union", "using",
    "when", "where", "window", "with",
];
pub(super) const SYSTEM_COLUMNS: [&str; 6] = ["ctid", "tableoid", "xmin", "xmax", "cmin", "cmax"];

/// One for each statement that names a relation.
pub(in crate::sql) fn of_queries(code: Phrase<'_>, layout: &Layout<'_>, is_plpgsql: bool) -> Vec<Usage> {
    let mut start = 0;
    let read = |statement: Phrase<'_>| {
        let offset = start;
        start += statement.len() + 1;
        Reader::new(statement, is_plpgsql).read(|at| layout.position(offset + at))
    };
    code.split(";").map(read).filter(|usage| !usage.items.is_empty()).collect()
}

/// A pair of brackets, or the whole statement.
#[derive(Clone, Copy)]
struct Level {
    /// The query that a star here belongs to, by its first token.
    query: usize,
    /// The tokens that can see that query's relations.
    sight: (usize, usize),
    inside: (usize, usize),
    /// The same as `sight`, should a query begin here.
    reach: (usize, usize),
    /// It is in a join that has an alias of its own.
    is_renamed: bool,
}

pub(super) struct Reader<'a> {
    code: Phrase<'a>,
    is_plpgsql: bool,
    pub usage: Usage,
    /// Tokens that read no column.
    pub explained: HashSet<usize>,
    /// Each item's query.
    queries: Vec<usize>,
    starred: HashSet<usize>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(code: Phrase<'a>, is_plpgsql: bool) -> Self {
        let (usage, explained, queries, starred) = Default::default();
        Self { code, is_plpgsql, usage, explained, queries, starred }
    }

    pub(super) fn read(mut self, position: impl Fn(usize) -> Position) -> Usage {
        let (code, all) = (self.code, (0, self.code.len()));
        let (mut level, mut outer) =
            (Level { query: 0, sight: all, inside: all, reach: all, is_renamed: false }, vec![]);
        for at in 0..code.len() {
            let (target, before) = (target(code, at), code.word_before(at, 1));
            // Each of these words is also a legal label for a column, which begins nothing.
            let may_begin =
                level.query < level.inside.0 || matches!(before, "union" | "intersect" | "except" | "all" | "distinct");
            match code.word(at) {
                "(" => {
                    let inner = self.level_in(at, level);
                    outer.push(std::mem::replace(&mut level, inner));
                }
                ")" => level = outer.pop().unwrap_or(level),
                word if may_begin && (target.is_some() || matches!(word, "select" | "table")) => {
                    level = Level { query: at, sight: level.reach, is_renamed: false, ..level };
                }
                "*" if is_star(code, at) && !self.explained.contains(&at) => drop(self.starred.insert(level.query)),
                _ => {}
            }
            match (target, position(at)) {
                (Some(name), _) => self.target(at, name, level),
                _ if self.explained.contains(&at) => {}
                (_, Position::Relation) => self.source(at, level),
                (_, Position::Unknown) if matches!(before, "join" | "using" | "table" | "only") => {
                    self.source(at, level)
                }
                // It may as well be a column.
                (_, Position::Unknown) => {
                    let explained = std::mem::take(&mut self.explained);
                    self.source(at, level);
                    self.explained = explained;
                }
                _ => {}
            }
        }
        if !self.usage.items.is_empty() {
            self.note_names();
            self.settle_extents();
        }
        self.usage
    }

    fn level_in(&self, open: usize, outer: Level) -> Level {
        let code = self.code;
        let end = open + 1 + code.after(open).group().map_or(0, |(inside, _)| inside.len());
        let next = code.word(end + 1);
        // `(SELECT … FROM t) ORDER BY c` sorts by a column of t.
        let is_operand = open.checked_sub(1).is_some_and(|before| {
            code.items[before].kind == TokenKind::Operator
                || matches!(code.word(before), "exists" | "any" | "some" | "array" | "from" | "join" | "lateral" | ",")
                || code.word(before) == "in" && !self.is_plpgsql
        });
        let reach = if matches!(next, "order" | ")") && !is_operand { outer.reach } else { (open, end) };
        let is_renamed = outer.is_renamed || end + 1 < code.len() && !self.ends_item(next);
        Level { inside: (open + 1, end), reach, is_renamed, ..outer }
    }

    fn ends_item(&self, word: &str) -> bool {
        AFTER_ITEM.contains(&word) || self.is_plpgsql && word == "loop"
    }

    /// The relation whose name, or the ONLY before it, is at `start`: its name and where that ends.
    pub(super) fn relation(&mut self, start: usize) -> Option<(Name, usize)> {
        let (name, rest) = self.code.after(start).relation()?;
        let end = self.code.len() - rest.len();
        self.explained.extend(start..end);
        Some((name, end))
    }

    /// The names that may qualify its columns, whether the first is an alias, and the token after that.
    fn aliases(&mut self, name: &Name, end: usize, needs_as: bool) -> (Vec<String>, bool, usize) {
        let has_as = self.code.word(end) == "as";
        let at = end + usize::from(has_as);
        let word = self.code.word(at);
        match self.code.name(at).filter(|_| has_as || !needs_as && !self.ends_item(word)) {
            Some(alias) => {
                self.explained.insert(at);
                let own = is_keyword(word).then(|| folded(&name.name));
                (std::iter::once(folded(alias)).chain(own).collect(), true, at + 1)
            }
            None => (vec![folded(&name.name)], false, end),
        }
    }

    fn source(&mut self, at: usize, level: Level) {
        let code = self.code;
        let only = [("only", 1), ("(", 2)]
            .into_iter()
            .find(|(word, back)| code.word_before(at, 1) == *word && code.word_before(at, *back) == "only");
        let start = at - only.map_or(0, |(_, back)| back);
        let is_table = code.word_before(start, 1) == "table";
        let Some((name, end)) = self.relation(start) else { return };
        let (aliases, has_alias, after) = self.aliases(&name, end, is_table);
        let renames_columns = has_alias && code.word(after) == "(";
        let extent = if is_table || renames_columns || level.is_renamed { Extent::Whole } else { Extent::Named };
        let role = if is_table { Role::Table } else { Role::Source { has_alias } };
        self.queries.push(level.query);
        self.usage.items.push(Item {
            name,
            extent,
            role,
            aliases,
            tokens: (start, end),
            sight: level.sight,
            is_replaceable: true,
        });
    }

    fn target(&mut self, verb: usize, start: usize, level: Level) {
        let (code, is_insert) = (self.code.before(level.inside.1), self.code.word(verb) == "insert");
        let Some((name, end)) = self.relation(start) else { return };
        let (mut aliases, _, after) = self.aliases(&name, end, is_insert || code.word(end) == "set");
        let rest = code.after(after);
        self.explain_written(after, rest, is_insert);
        let returning = rest.find("returning").map(|at| after + at);
        let mut extent = if !is_insert && rest.word(0) == "(" { Extent::Fixed } else { Extent::Named };
        if let Some(returning) = returning {
            let list = code.after(returning + 1);
            let is_main = level.inside.0 == 0 && query::main_part(code).len() == code.len() - verb;
            let has_sources = !is_insert && (rest.until("returning").has("from") || rest.has("using"));
            let is_own_star = |item: Phrase<'_>| match item.len() {
                1 => item.word(0) == "*" && !has_sources,
                3 => item.word(2) == "*" && item.name(0).is_some_and(|it| aliases.contains(&folded(it))),
                _ => false,
            };
            let mut at = returning + 1;
            for item in list.split(",") {
                if is_main && is_own_star(item) {
                    self.explained.extend(at..at + item.len());
                    extent = extent.max(Extent::Whole);
                } else if item.word(0) == "*" || item.word(0) == "with" {
                    extent = Extent::Fixed;
                }
                at += item.len() + 1;
            }
            // From PostgreSQL 18 on, these are its rows too.
            let versions =
                ["old", "new"].into_iter().filter(|row| (0..list.len()).any(|at| list.name(at) == Some(row)));
            aliases.extend(versions.map(str::to_owned));
        }
        // What an INSERT inserts cannot see its table.
        let clause = rest.find("on conflict").map(|at| after + at).or(returning).unwrap_or(level.inside.1);
        let sight = if is_insert { (clause, level.inside.1) } else { level.sight };
        self.queries.push(if is_insert { usize::MAX } else { level.query });
        self.usage.items.push(Item {
            name,
            extent,
            role: Role::Target,
            aliases,
            tokens: (start, end),
            sight,
            is_replaceable: true,
        });
    }

    /// The columns that are given values.
    fn explain_written(&mut self, offset: usize, rest: Phrase<'_>, is_insert: bool) {
        let (rest, mut in_set) = (rest.until("returning"), false);
        for at in rest.outer() {
            let before = (rest.word_before(at, 2), rest.word_before(at, 1));
            let is_assigned = in_set && matches!(before.1, "set" | ",");
            match rest.after(at).group() {
                Some((list, after)) => {
                    let is_list = list.split(",").all(|column| column.len() == 1);
                    let is_inserted = at == 0 && is_insert || before == ("then", "insert");
                    if is_list && (is_inserted || is_assigned && after.word(0) == "=") {
                        self.explained.extend(offset + at..=offset + at + list.len());
                    }
                }
                None if is_assigned && rest.word(at + 1) == "=" => drop(self.explained.insert(offset + at)),
                None => match rest.word(at) {
                    "set" => in_set |= at == 0 || matches!(before, ("do" | "then", "update")),
                    "from" | "where" => in_set = false,
                    _ => {}
                },
            }
        }
    }

    pub(super) fn note_names(&mut self) {
        let (code, mut start) = (self.code, 0);
        for at in 0..code.len() {
            let is_field = code.word_before(at, 1) == ".";
            let qualifier = at.checked_sub(2).and_then(|at| code.name(at)).filter(|_| is_field);
            start = if qualifier.is_some() { start } else { at };
            let Some(name) = code.name(at).or((is_field && code.word(at) == "*").then_some("*")) else { continue };
            let is_type_or_label = matches!(code.word_before(start, 1), "::" | "as");
            // `name(row)` may be a column too, but then the whole row is used.
            let is_qualifier_or_call = code.word(at + 1) == "." || code.word(at + 1) == "(" && name != "*";
            if is_type_or_label || is_qualifier_or_call || self.explained.contains(&at) {
                continue;
            }
            match qualifier {
                Some(of) => drop(self.usage.fields.entry(folded(of)).or_default().insert(folded(name))),
                None => self.usage.bare.entry(folded(name)).or_default().push(at),
            }
        }
    }

    pub(super) fn settle_extents(&mut self) {
        let (code, mut items) = (self.code, std::mem::take(&mut self.usage.items));
        let usage = &self.usage;
        let has = |word: &str| code.items.iter().any(|item| item.word() == word);
        // A subquery has none of these, and NULL in a natural join would answer wrongly.
        let is_system =
            |name: &&str| usage.bare.contains_key(*name) || usage.fields.values().any(|it| it.contains(*name));
        let (needs_table, is_natural) = (has("tablesample") || SYSTEM_COLUMNS.iter().any(is_system), has("natural"));
        for (at, item) in items.iter_mut().enumerate() {
            let is_row = |alias: &String| {
                usage.is_bare_in(alias, item.sight.0..item.sight.1)
                    || usage.fields.get(alias).is_some_and(|fields| fields.contains("*"))
            };
            let is_starred = self.queries.get(at).is_some_and(|query| self.starred.contains(query));
            let is_whole = is_starred || item.aliases.iter().any(is_row);
            let is_source = matches!(item.role, Role::Source { .. } | Role::Table);
            if is_source && is_natural || is_whole && !is_source {
                item.extent = Extent::Fixed;
            } else if is_source && (is_whole || item.extent == Extent::Whole) {
                item.extent = item.extent.max(if needs_table { Extent::Fixed } else { Extent::Whole });
            }
        }
        self.usage.items = items;
    }
}

/// Where the name of the table starts, if a statement that changes rows starts here.
fn target(code: Phrase<'_>, at: usize) -> Option<usize> {
    match (code.word(at), code.word(at + 1)) {
        ("insert" | "merge", "into") => Some(at + 2),
        ("delete", "from") if starts_statement(code, at) => Some(at + 2),
        // Its table has no position of its own, so it counts wherever it has the shape.
        ("update", next) if next != "set" || starts_statement(code, at) => {
            let (_, rest) = code.after(at + 1).relation()?;
            let is_named = !AFTER_ITEM.contains(&next) && next != "from";
            (is_named && (0..3).any(|at| rest.word(at) == "set")).then_some(at + 1)
        }
        _ => None,
    }
}

/// `delete` is a legal name for a column, as in `SELECT delete FROM t`.
fn starts_statement(code: Phrase<'_>, at: usize) -> bool {
    const BEFORE: &[&str] = &[
        "(", ")", ">>", "analyse", "analyze", "atomic", "begin", "else", "explain", "for", "in", "loop", "query",
        "then", "verbose",
    ];
    at == 0 || BEFORE.contains(&code.word_before(at, 1))
}

/// As opposed to a product, or that of `count(*)`.
fn is_star(code: Phrase<'_>, at: usize) -> bool {
    let is_last = at + 1 == code.len() || matches!(code.word(at + 1), "," | ")" | "from" | "into" | "loop");
    is_last && !matches!(code.word_before(at, 1), "(" | ".")
}
