//! One pass over a statement, which notes what is in scope where.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use crate::catalog::{Names, Object};
use crate::data::Definition;
use crate::sql::{Lexemes, Phrase, TokenKind, is_keyword, quote_name};

const DEEPEST: usize = 64;
/// As many as PostgreSQL lets a query return.
const MOST_COLUMNS: usize = 1664;
const VERBS: [&str; 8] = ["select", "with", "values", "table", "insert", "update", "delete", "merge"];

/// The last source that is visible. Each leads to the one before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    pub last: Option<usize>,
    /// How many queries lie around this one.
    pub level: usize,
}

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    /// Its source's alias. Empty for one that USING has merged.
    pub of: String,
    /// With its place in that table.
    pub origin: Option<(Arc<Definition>, usize)>,
}

#[derive(Clone, Default)]
pub(super) struct Columns {
    pub list: Vec<Column>,
    /// There certainly are no others.
    pub is_whole: bool,
}

#[derive(Default)]
pub(super) struct Source {
    pub alias: String,
    pub columns: Columns,
    pub table: Option<Arc<Object>>,
    /// Where the statement gives it its name.
    pub declared: Range<usize>,
    /// It can be named in FROM, and has no columns in scope by itself.
    pub is_cte: bool,
    pub before: Scope,
}

/// A name in an expression.
pub(super) struct Use {
    pub span: Range<usize>,
    pub qualifier: Option<String>,
    pub name: String,
    pub scope: Scope,
    /// Nothing but a column or a row can stand here.
    pub is_certain: bool,
}

pub(super) struct Survey<'a> {
    pub names: &'a Names,
    pub sources: Vec<Source>,
    pub regions: Vec<(Range<usize>, Scope)>,
    pub uses: Vec<Use>,
    /// Each name in FROM, with its source.
    pub mentions: Vec<(Range<usize>, usize)>,
    pub unknown_tables: Vec<Range<usize>>,
    /// Each `*` of which all is known, with what it stands for.
    pub stars: Vec<(Range<usize>, String)>,
    /// The names that select lists give, which ORDER BY may use.
    pub labels: BTreeSet<String>,
    /// The tables whose definitions are missing or old.
    pub wanted: BTreeSet<u32>,
    /// It has a form whose rules of scope are not followed here.
    pub is_unsure: bool,
}

impl Column {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), of: String::new(), origin: None }
    }
}

impl Columns {
    pub(super) fn none() -> Self {
        Self { list: Vec::new(), is_whole: true }
    }

    pub(super) fn append(&mut self, more: Self) {
        self.list.extend(more.list);
        self.is_whole &= more.is_whole && self.list.len() <= MOST_COLUMNS;
        self.list.truncate(MOST_COLUMNS);
    }

    pub(super) fn find(&self, name: &str) -> Option<&Column> {
        self.list.iter().find(|column| column.name == name)
    }

    /// By a list such as `(a, b)` or `(a int, b text)`.
    pub(super) fn rename(&mut self, list: Phrase<'_>) {
        for (at, name) in list.split(",").filter_map(|item| item.name(0)).enumerate() {
            match self.list.get_mut(at) {
                Some(column) => name.clone_into(&mut column.name),
                None => self.list.push(Column::named(name)),
            }
        }
    }
}

/// Also for a keyword after AS, which [`Phrase::word`] takes for a name.
pub(super) fn spelled<'a>(phrase: Phrase<'a>, at: usize) -> &'a str {
    phrase.items.get(at).filter(|item| item.kind == TokenKind::Word).map_or("", |item| &item.value)
}

/// For the inside of a bracket.
pub(super) fn is_query(phrase: Phrase<'_>) -> bool {
    match phrase.group() {
        Some((inside, rest)) => {
            let goes_on = ["union", "intersect", "except", "order", "limit", "offset"].contains(&rest.word(0));
            (rest.is_empty() || goes_on) && is_query(inside)
        }
        None => VERBS[..4].contains(&phrase.word(0)),
    }
}

/// What precedes the first clause, under the empty name, and then each clause without its keyword.
fn clauses<'a>(phrase: Phrase<'a>) -> Vec<(&'a str, Phrase<'a>)> {
    let (mut found, mut name, mut start, mut has_from) = (Vec::new(), "", 0, false);
    for at in phrase.outer() {
        let starts = match phrase.word(at) {
            "from" => phrase.word_before(at, 1) != "distinct" && !std::mem::replace(&mut has_from, true),
            "group" | "order" => phrase.word(at + 1) == "by",
            "for" => phrase.word_before(at, 1) != "collation",
            "into" | "where" | "having" | "window" | "limit" | "offset" | "fetch" | "returning" | "select" => true,
            _ => false,
        };
        if starts {
            found.push((name, phrase.before(at).after(start)));
            (name, start) = (phrase.word(at), at + 1);
        }
    }
    found.push((name, phrase.after(start)));
    found
}

impl<'a> Survey<'a> {
    pub(super) fn of(text: &str, names: &'a Names) -> Self {
        let mut survey = Self {
            names,
            sources: Vec::new(),
            regions: Vec::new(),
            uses: Vec::new(),
            mentions: Vec::new(),
            unknown_tables: Vec::new(),
            stars: Vec::new(),
            labels: BTreeSet::new(),
            wanted: BTreeSet::new(),
            is_unsure: false,
        };
        let lexemes = Lexemes::new(text);
        let (phrase, scope) = (lexemes.phrase(), Scope::default());
        let introduces = |at: &usize| phrase.word(0) == "explain" || matches!(phrase.word_before(*at, 1), "as" | "for");
        let inner = phrase.outer().filter(introduces).find(|at| VERBS.contains(&spelled(phrase, *at)));
        if lexemes.depth > DEEPEST {
            survey.is_unsure = true;
        } else if VERBS.contains(&phrase.word(0)) || phrase.word(0) == "(" {
            survey.statement(phrase, scope);
        } else if let Some(start) = inner.map(|at| phrase.items[at].span.start) {
            let alone = " ".repeat(start) + &text[start..];
            survey.statement(Lexemes::new(&alone).phrase(), scope);
            survey.is_unsure |= phrase.word(0) != "explain";
        } else {
            let table = ["table", "on", "copy"].into_iter().find_map(|word| phrase.following(word));
            let named = table.and_then(|table| Some(table.before(table.len() - table.relation()?.1.len())));
            let scope = named.map_or(scope, |named| survey.target(named, scope));
            survey.regions.push((phrase.span(), scope));
            survey.expression(phrase, scope, false);
            survey.is_unsure = true;
        }
        survey
    }

    /// The nearest first.
    pub(super) fn visible(&self, scope: Scope) -> impl Iterator<Item = &Source> {
        let source = |scope: Scope| scope.last.map(|at| &self.sources[at]);
        std::iter::successors(source(scope), move |last| source(last.before))
    }

    pub(super) fn tables(&self, scope: Scope) -> impl Iterator<Item = &Source> {
        self.visible(scope).filter(|source| !source.is_cte)
    }

    pub(super) fn scope_at(&self, offset: usize) -> Scope {
        let around = self.regions.iter().filter(|(span, _)| span.contains(&offset));
        around
            .min_by_key(|(span, scope)| (span.len(), std::cmp::Reverse(scope.level)))
            .map(|it| it.1)
            .unwrap_or_default()
    }

    pub(super) fn column(&self, scope: Scope, qualifier: Option<&str>, name: &str) -> Option<&Column> {
        match qualifier {
            Some(alias) => self.tables(scope).find(|source| source.alias == alias)?.columns.find(name),
            None => self.tables(scope).find_map(|source| source.columns.find(name)),
        }
    }

    pub(super) fn add(&mut self, mut source: Source, scope: Scope) -> Scope {
        source.columns.list.iter_mut().for_each(|column| column.of.clone_from(&source.alias));
        self.sources.push(Source { before: scope, ..source });
        Scope { last: Some(self.sources.len() - 1), ..scope }
    }

    /// Returns its result's columns.
    pub(super) fn statement(&mut self, phrase: Phrase<'_>, outer: Scope) -> Columns {
        let (scope, mut rest) = self.with(phrase, Scope { level: outer.level + 1, ..outer });
        if VERBS[4..].contains(&rest.word(0)) {
            return self.change(rest, scope);
        }
        let mut first = None;
        loop {
            let end = rest.outer().find(|at| matches!(rest.word(*at), "union" | "intersect" | "except"));
            let columns = self.arm(rest.before(end.unwrap_or(rest.len())), scope);
            let first = first.get_or_insert(columns);
            let Some(end) = end else { return std::mem::take(first) };
            self.labels.extend(first.list.iter().map(|column| column.name.clone()));
            self.is_unsure |= !first.is_whole && rest.has("order by");
            rest = rest.after(end + 1).skip(&["all", "distinct"]);
        }
    }

    fn with<'p>(&mut self, phrase: Phrase<'p>, mut scope: Scope) -> (Scope, Phrase<'p>) {
        let Some(mut rest) = phrase.strip("with") else { return (scope, phrase) };
        let is_recursive = rest.starts_with("recursive");
        let mut bodies = Vec::new();
        rest = rest.skip(&["recursive"]);
        while let Some(name) = rest.name(0) {
            let list = rest.after(1).group();
            let head = list.map_or(rest.after(1), |(_, after)| after);
            let opening = (1..=3).find(|at| head.word(*at) == "(").filter(|_| head.word(0) == "as");
            let Some((body, after)) = opening.and_then(|at| head.after(at).group()) else { break };
            let (alias, declared, earlier) = (name.to_owned(), rest.before(1).span(), scope);
            scope = self.add(Source { alias, declared, is_cte: true, ..Source::default() }, scope);
            bodies.push((self.sources.len() - 1, earlier, body, list.map(|(list, _)| list)));
            rest = after;
            let Some(next) = rest.strip(",") else { break };
            rest = next;
        }
        for (at, earlier, body, list) in bodies {
            // A recursive query's first arm names the columns that its second may use.
            let first = if is_recursive && !body.starts_with("with") { body.until("union") } else { body };
            let mut columns = self.statement(first, if is_recursive { scope } else { earlier });
            list.into_iter().for_each(|list| columns.rename(list));
            self.sources[at].columns = columns;
            self.statement(body.after(first.len() + 1).skip(&["all", "distinct"]), scope);
        }
        // SEARCH and CYCLE add columns.
        let main = rest.outer().find(|at| VERBS.contains(&rest.word(*at)) || rest.word(*at) == "(");
        self.is_unsure |= main != Some(0);
        (scope, rest.after(main.unwrap_or(0)))
    }

    fn arm(&mut self, phrase: Phrase<'_>, scope: Scope) -> Columns {
        if let Some((inside, _)) = phrase.group() {
            return self.statement(inside, scope);
        }
        let rest = phrase.after(1);
        match phrase.word(0) {
            "select" => self.select(rest.skip(&["all"]), phrase.span(), scope),
            "table" => self.from(clauses(rest)[0].1, scope, scope).1,
            "values" => {
                self.regions.push((phrase.span(), scope));
                self.expression(rest, scope, false);
                let count = rest.group().map_or(0, |(row, _)| row.split(",").count());
                Columns { list: (1..=count).map(|n| Column::named(&format!("column{n}"))).collect(), is_whole: true }
            }
            _ => Columns::default(),
        }
    }

    fn select(&mut self, body: Phrase<'_>, span: Range<usize>, outer: Scope) -> Columns {
        let distinct = body.strip("distinct on").and_then(Phrase::group);
        let clauses = clauses(distinct.map_or(body.skip(&["distinct"]), |(_, rest)| rest));
        let from = clauses.iter().find(|(name, _)| *name == "from");
        let (scope, all) = from.map_or((outer, Columns::default()), |(_, list)| self.from(*list, outer, outer));
        self.regions.push((span, scope));
        let columns = self.outputs(clauses[0].1, &all, scope);
        for (name, clause) in clauses.into_iter().skip(1).chain(distinct.map(|(on, _)| ("order", on))) {
            match name {
                "where" | "having" => self.expression(clause, scope, true),
                "group" | "order" => self.expression(clause, scope, columns.is_whole),
                "window" | "limit" | "offset" => self.expression(clause, scope, false),
                // A second statement, with no semicolon before it.
                "select" => self.is_unsure = true,
                _ => {}
            }
        }
        columns
    }

    /// A select list. `all` is what `*` stands for.
    fn outputs(&mut self, list: Phrase<'_>, all: &Columns, scope: Scope) -> Columns {
        let mut columns = Columns::none();
        for item in list.split(",").filter(|item| !item.is_empty()) {
            self.expression(item, scope, true);
            let last = item.len() - 1;
            if item.word(last) != "*" {
                let (column, is_whole) = self.output(item, scope);
                columns.append(Columns { list: column.into_iter().collect(), is_whole });
                continue;
            }
            let source = self.tables(scope).find(|source| last == 2 && Some(&*source.alias) == item.name(0));
            let own = if last == 0 { all.clone() } else { source.map(|it| it.columns.clone()).unwrap_or_default() };
            let is_qualified = last > 0 || own.list.iter().any(|column| column.of != own.list[0].of);
            let spell = |column: &Column| match is_qualified && !column.of.is_empty() {
                true => format!("{}.{}", quote_name(&column.of), quote_name(&column.name)),
                false => quote_name(&column.name).into_owned(),
            };
            if !own.list.is_empty() && own.is_whole {
                self.stars.push((item.span(), own.list.iter().map(spell).collect::<Vec<_>>().join(", ")));
            }
            columns.append(own);
        }
        columns
    }

    /// The column that an item gives, and whether that certainly is its name.
    fn output(&mut self, item: Phrase<'_>, scope: Scope) -> (Option<Column>, bool) {
        let plain = |phrase: Phrase<'_>| {
            let (name, _) = phrase.qualified_name().filter(|(_, rest)| rest.is_empty())?;
            let found = self.column(scope, name.schema.as_deref(), &name.name);
            Some(found.cloned().unwrap_or_else(|| Column::named(&name.name)))
        };
        if let Some(column) = plain(item) {
            return (Some(column), !is_keyword(item.word(0)));
        }
        let last = item.len() - 1;
        let is_named = item.word_before(last, 1) == "as";
        let is_label = is_named || !matches!(item.word_before(last, 1), "::" | ".") && !is_keyword(item.word(last));
        let is_operand = last > 0 && item.items[last - 1].kind == TokenKind::Operator;
        let call = item.qualified_name().and_then(|(name, rest)| Some((name.name, rest.group()?.1.is_empty())));
        let (column, is_certain) = match (item.name(last).filter(|_| is_label && !is_operand), call) {
            (Some(name), _) => {
                let origin = plain(item.before(last - usize::from(is_named))).and_then(|column| column.origin);
                (Some(Column { origin, ..Column::named(name) }), is_named)
            }
            (None, Some((name, is_all))) => (Some(Column::named(&name)), is_all && !is_keyword(&name)),
            (None, None) => (plain(item.until("::")).map(|column| Column { origin: None, ..column }), false),
        };
        self.labels.extend(column.iter().map(|column| column.name.clone()));
        (column, is_certain)
    }

    /// INSERT, UPDATE, DELETE or MERGE.
    fn change(&mut self, phrase: Phrase<'_>, outer: Scope) -> Columns {
        let (verb, whole) = (phrase.word(0), phrase.after(1).skip(&["into", "from"]));
        let body = whole.until("returning");
        let Some((_, after)) = body.relation() else { return Columns::default() };
        let alias = match (verb, after.word(0)) {
            (_, "as") => 2,
            ("insert", _) | (_, "set" | "using" | "where") => 0,
            _ => usize::from(after.name(0).is_some()),
        };
        let rest = after.after(alias);
        let mut scope = self.target(body.before(body.len() - rest.len()), outer);
        let mut all = self.visible(scope).next().map(|target| target.columns.clone()).unwrap_or_default();
        if verb == "insert" {
            let list = rest.group().filter(|(inside, _)| !is_query(*inside));
            list.iter().for_each(|(list, _)| self.expression(*list, scope, true));
            let rest =
                list.map_or(rest, |(_, after)| after).skip(&["overriding system value", "overriding user value"]);
            self.statement(rest.until("on conflict"), outer);
            if let Some(action) = rest.following("on conflict") {
                let excluded = Source { alias: "excluded".to_owned(), columns: all.clone(), ..Source::default() };
                let scope = self.add(excluded, scope);
                self.regions.push((action.span(), scope));
                self.expression(action, scope, true);
            }
        } else {
            let (head, tail) = match verb {
                "merge" => (rest.until("on"), rest.following("on")),
                _ => (rest.until("where"), rest.following("where")),
            };
            let parts = clauses(head);
            let from = parts.iter().find(|(name, _)| *name == "from").map(|(_, list)| *list);
            if let Some(list) = head.strip("using").or(from) {
                let more;
                (scope, more) = self.from(list, outer, scope);
                all.append(Columns { is_whole: more.is_whole && verb != "merge", ..more });
            }
            parts[0].1.strip("set").into_iter().chain(tail).for_each(|it| self.expression(it, scope, verb != "merge"));
        }
        self.regions.push((phrase.span(), scope));
        let returning = whole.following("returning");
        self.is_unsure |= returning.is_some_and(|list| list.starts_with("with"));
        returning.map_or_else(Columns::none, |list| self.outputs(list, &all, scope))
    }
}
