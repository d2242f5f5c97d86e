//! Deriving, from a statement that changes rows, queries that only look at those rows.

mod merge;
mod with;

use self::with::With;
use super::classify::explained;
use super::phrase::{Lexemes, Phrase};
use super::query::{Change, Dml, all_dml, main_part};
use super::{Name, quote_name};

/// What is done to the rows. A MERGE is taken apart into these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    Insert,
    /// `INSERT … ON CONFLICT DO UPDATE`.
    Upsert,
    Update,
    Delete,
}

/// A statement's change to one table, taken apart.
#[derive(Clone, Debug)]
pub struct RowChange {
    pub verb: Verb,
    pub table: Name,
    pub rows: AffectedRows,
    /// ON CONFLICT may leave rows out.
    pub may_skip_rows: bool,
    /// The statement makes no other change, so the server's count for it is this one.
    pub is_whole_statement: bool,
}

impl RowChange {
    fn new(verb: Verb, table: &Name, rows: AffectedRows) -> Self {
        Self { verb, table: table.clone(), rows, may_skip_rows: false, is_whole_statement: false }
    }
}

#[derive(Clone, Debug)]
pub enum AffectedRows {
    /// The statement lists them.
    Listed(u64),
    /// An INSERT's query, as a query for their number.
    Counted(String),
    Selected(Selection),
    /// With the reason.
    Unknown(&'static str),
}

/// The rows that an UPDATE or DELETE picks. Each method takes the table's resolved name, because a common table
/// expression may shadow the bare one in a query, though it does not in the statement.
#[derive(Clone, Debug)]
pub struct Selection {
    with: String,
    pub only: bool,
    alias: Option<String>,
    joined: Option<String>,
    condition: String,
    /// Each assigned column, and its new value unless that is not an expression of its own.
    pub assignments: Vec<(String, Option<String>)>,
}

impl Selection {
    /// What the statement's own expressions call the table.
    pub fn qualifier(&self, table: &Name) -> String {
        quote_name(self.alias.as_ref().unwrap_or(&table.name)).into_owned()
    }

    fn source(&self, table: &Name) -> String {
        let alias = self.alias.as_ref().map(|alias| format!(" AS {}", quote_name(alias))).unwrap_or_default();
        format!("{}{table}{alias}", if self.only { "ONLY " } else { "" })
    }

    /// EXISTS, because a row that joins many times is still changed once.
    fn test(&self) -> String {
        let condition = &self.condition;
        self.joined.as_ref().map_or_else(
            || format!("({condition})"),
            |joined| format!("EXISTS (SELECT FROM {joined} WHERE {condition})"),
        )
    }

    /// Selects `columns` from each affected row, once.
    pub fn select(&self, table: &Name, columns: &str) -> String {
        format!("{} SELECT {columns} FROM {} WHERE {}", self.with, self.source(table), self.test())
    }

    /// The same with the joined tables in scope, so a row may come more than once.
    pub fn select_joined(&self, table: &Name, columns: &str) -> String {
        let joined = self.joined.as_ref().map(|joined| format!(", {joined}")).unwrap_or_default();
        format!("{} SELECT {columns} FROM {}{joined} WHERE {}", self.with, self.source(table), self.condition)
    }

    /// The same rows of the table behind a view. `key` pairs each of that table's key columns with the view's.
    #[must_use]
    pub fn behind(&self, view: &Name, key: &[(String, String)]) -> Self {
        let columns = |qualifier: &str, pick: fn(&(String, String)) -> &String| {
            key.iter().map(|pair| format!("{qualifier}.{}", quote_name(pick(pair)))).collect::<Vec<_>>().join(", ")
        };
        let picked = self.select(view, &columns(&self.qualifier(view), |(_, shown)| shown));
        let condition = format!("({}) IN ({picked})", columns("ide99_base", |(stored, _)| stored));
        let alias = Some("ide99_base".to_owned());
        Self { with: String::new(), only: false, alias, joined: None, condition, assignments: Vec::new() }
    }

    /// Gives a row if any row is left alone.
    pub fn spared_row(&self, table: &Name) -> String {
        let test = self.test();
        let spared = if self.joined.is_some() { format!("NOT {test}") } else { format!("{test} IS NOT TRUE") };
        format!("{} SELECT 1 FROM {} WHERE {spared} LIMIT 1", self.with, self.source(table))
    }
}

/// The changes that the statement makes to rows: its own first, then those of its common table expressions.
pub fn row_changes(sql: &str) -> Vec<RowChange> {
    const MAX_CHANGES: usize = 16;
    let lexemes = Lexemes::new(sql);
    let whole = lexemes.phrase().until(";");
    let statement = match explained(whole) {
        Some((_, false)) => return Vec::new(),
        Some((inner, true)) => inner,
        None => whole,
    };
    match statement.word(0) {
        "create" => return filled_table(statement).into_iter().collect(),
        "with" | "insert" | "update" | "delete" | "merge" | "copy" | "(" => {}
        _ => return Vec::new(),
    }
    let changes: Vec<_> = all_dml(statement).take(MAX_CHANGES).collect();
    let is_alone = changes.len() == 1 && Dml::parse(main_part(statement)).is_some() && statement.len() == whole.len();
    let with = With::of(statement);
    let describe = |dml: Dml<'_>| {
        let with = with.seen_by(dml.body);
        let text = with.as_deref().unwrap_or_default();
        let mut changes = match dml.change {
            Change::Merge => merge::actions(&dml, text),
            Change::Insert => vec![insert(&dml, text)],
            Change::Update => vec![RowChange::new(Verb::Update, &dml.table, selected(&dml, text))],
            Change::Delete => vec![RowChange::new(Verb::Delete, &dml.table, selected(&dml, text))],
        };
        for change in &mut changes {
            change.is_whole_statement = is_alone && dml.change != Change::Merge;
            match (&with, &change.rows) {
                (_, AffectedRows::Listed(_)) => {}
                (Err(reason), _) => change.rows = AffectedRows::Unknown(reason),
                (_, rows) if picks_by_chance(rows) => change.rows = AffectedRows::Unknown("chance picks the rows"),
                _ => {}
            }
        }
        changes
    };
    changes.into_iter().flat_map(describe).collect()
}

/// The tables that code visibly inserts into, updates or deletes from.
pub fn tables_written(code: &str) -> Vec<Name> {
    let lexemes = Lexemes::new(code);
    let code = lexemes.phrase();
    let written = |at: usize| {
        let verb = ["insert into", "merge into", "delete from", "update"].into_iter();
        let (table, _) = verb.into_iter().find_map(|verb| code.after(at).strip(verb))?.relation()?;
        let is_clause = matches!(code.word_before(at, 1), "on" | "for" | "key") || table.name == "set";
        (!is_clause).then_some(table)
    };
    let tables: std::collections::BTreeSet<_> = (0..code.len()).filter_map(written).collect();
    tables.into_iter().collect()
}

/// Chance in the new values alone does not change which rows are picked.
fn picks_by_chance(rows: &AffectedRows) -> bool {
    let picking = match rows {
        AffectedRows::Selected(selection) => format!("{} {}", selection.with, selection.test()),
        AffectedRows::Counted(query) => query.clone(),
        AffectedRows::Listed(_) | AffectedRows::Unknown(_) => return false,
    };
    let lexemes = Lexemes::new(&picking);
    let names = lexemes.phrase().names();
    let has_values = matches!(rows, AffectedRows::Counted(_));
    let mut names =
        names.skip_while(|name| has_values && !matches!(*name, "where" | "tablesample" | "join" | "having"));
    names.any(|name| matches!(name, "random" | "random_normal" | "gen_random_uuid" | "clock_timestamp" | "tablesample"))
}

/// `CREATE TABLE … AS`. A temporary table's rows do not last, and are not counted.
fn filled_table(statement: Phrase<'_>) -> Option<RowChange> {
    let (table, rest) = statement.after(1).skip(&["unlogged"]).strip("table")?.skip(&["if not exists"]).relation()?;
    let query = rest.following("as").filter(|query| !query.has("with no data"))?;
    let query = query
        .before(query.outer().find(|at| *at > 0 && query.after(*at).starts_with("with data")).unwrap_or(usize::MAX));
    let rows = AffectedRows::Counted(format!("SELECT pg_catalog.count(*) FROM ({}) AS inserted", query.text()));
    let rows = if picks_by_chance(&rows) { AffectedRows::Unknown("chance picks the rows") } else { rows };
    Some(RowChange::new(Verb::Insert, &table, rows))
}

fn insert(dml: &Dml<'_>, with: &str) -> RowChange {
    let conflict = conflict_clause(dml.body).map(|at| dml.body.after(at));
    let update = conflict.and_then(|conflict| conflict.following("do update"));
    RowChange {
        may_skip_rows: conflict.is_some() && update.is_none_or(|update| update.has("where")),
        ..RowChange::new(if update.is_some() { Verb::Upsert } else { Verb::Insert }, &dml.table, inserted(dml, with))
    }
}

fn conflict_clause(body: Phrase<'_>) -> Option<usize> {
    body.outer()
        .find(|at| body.after(*at).strip("on conflict").is_some_and(|rest| matches!(rest.word(0), "(" | "do" | "on")))
}

/// The FROM of an UPDATE, as opposed to that of `IS DISTINCT FROM`.
fn own_from(body: Phrase<'_>) -> Option<usize> {
    body.outer().find(|at| body.word(*at) == "from" && body.word_before(*at, 1) != "distinct")
}

fn inserted(dml: &Dml<'_>, with: &str) -> AffectedRows {
    let body = dml.body.before(conflict_clause(dml.body).unwrap_or(usize::MAX)).until("returning");
    let mut source = body.relation().map_or(body, |(_, rest)| rest);
    source = source.strip("as").map_or(source, |aliased| aliased.after(1));
    let is_query = |inside: Phrase<'_>| {
        matches!(inside.word(0), "select" | "with" | "table" | "(") || inside.starts_with("values (")
    };
    source = source.group().filter(|(inside, _)| !is_query(*inside)).map_or(source, |(_, rest)| rest);
    source = source.skip(&["overriding system value", "overriding user value"]);
    let is_row = |row: Phrase<'_>| row.group().is_some_and(|(_, rest)| rest.is_empty());
    match source.strip("values") {
        _ if source.starts_with("default values") => AffectedRows::Listed(1),
        Some(rows) if rows.split(",").all(is_row) => AffectedRows::Listed(rows.split(",").map(|_| 1).sum()),
        _ => AffectedRows::Counted(format!("{with} SELECT pg_catalog.count(*) FROM ({}) AS inserted", source.text())),
    }
}

fn selected(dml: &Dml<'_>, with: &str) -> AffectedRows {
    AffectedRows::Selected(selection(dml, with))
}

fn selection(dml: &Dml<'_>, with: &str) -> Selection {
    let head = dml.body.until("returning").until("where");
    let mut rest = head.relation().map_or(head, |(_, rest)| rest);
    let mut alias = None;
    if !rest.is_empty() && !matches!(rest.word(0), "set" | "using") {
        rest = rest.skip(&["as"]);
        (alias, rest) = (rest.name(0).map(str::to_owned), rest.after(1));
    }
    let joined_at = if dml.change == Change::Update { own_from(rest) } else { rest.find("using") };
    let assignments = rest.before(joined_at.unwrap_or(usize::MAX)).strip("set");
    Selection {
        with: with.to_owned(),
        only: head.starts_with("only"),
        alias,
        joined: joined_at.map(|at| rest.after(at + 1).text().to_owned()),
        condition: dml.condition().map_or("true", Phrase::text).to_owned(),
        assignments: assignments.into_iter().flat_map(|list| list.split(",")).flat_map(assigned).collect(),
    }
}

fn assigned(assignment: Phrase<'_>) -> Vec<(String, Option<String>)> {
    let (target, value) = (assignment.until("="), assignment.following("="));
    let pair = |column: Phrase<'_>, value: Option<Phrase<'_>>| {
        // `tags[1] = …` sets a part of the column only.
        let value = value.filter(|value| column.len() == 1 && !value.starts_with("default"));
        (column.name(0).unwrap_or_default().to_owned(), value.map(|value| value.text().to_owned()))
    };
    let Some((columns, _)) = target.group() else { return vec![pair(target, value)] };
    let row = value.and_then(|value| value.skip(&["row"]).group()).map(|(inside, _)| inside);
    let row = row.filter(|row| !matches!(row.word(0), "select" | "with" | "values" | "table"));
    let mut values = row.into_iter().flat_map(|row| row.split(","));
    columns.split(",").map(|column| pair(column, values.next())).collect()
}
