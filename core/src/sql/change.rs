//! Deriving, from a statement that changes rows, queries that only look at those rows.

use super::classify::explained;
use super::phrase::{Lexemes, Phrase};
use super::query::{Change, Dml, all_dml, main_part};
use super::{Name, quote_name};

/// A statement's change to one table, taken apart.
#[derive(Clone, Debug)]
pub struct RowChange {
    pub change: Change,
    pub table: Name,
    pub rows: AffectedRows,
    /// The statement without any EXPLAIN around it, for the planner's estimate.
    pub statement: String,
    /// ON CONFLICT may leave rows out.
    pub may_skip_rows: bool,
    /// Chance or the clock picks the rows, so counting them again gives another number.
    pub is_unrepeatable: bool,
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

    /// Gives a row if any row is left alone.
    pub fn spared_row(&self, table: &Name) -> String {
        let test = self.test();
        let spared = if self.joined.is_some() { format!("NOT {test}") } else { format!("{test} IS NOT TRUE") };
        format!("{} SELECT 1 FROM {} WHERE {spared} LIMIT 1", self.with, self.source(table))
    }
}

/// The changes that the statement makes to rows: its own first, then those of its common table expressions.
pub fn row_changes(sql: &str) -> Vec<RowChange> {
    const MAX_CHANGES: usize = 8;
    let lexemes = Lexemes::new(sql);
    let whole = lexemes.phrase().until(";");
    let statement = match explained(whole) {
        Some((_, false)) => return Vec::new(),
        Some((inner, true)) => inner,
        None => whole,
    };
    let main = main_part(statement);
    let has_own = Dml::parse(main).is_some();
    let changes: Vec<_> = all_dml(statement).take(MAX_CHANGES).collect();
    let is_alone = has_own && changes.len() == 1;
    let with = if is_alone { statement.before(statement.len() - main.len()).text() } else { "" };
    let describe = |dml: Dml<'_>| RowChange {
        change: dml.change,
        rows: match dml.change {
            _ if !is_alone => AffectedRows::Unknown("the statement changes rows inside a WITH"),
            Change::Merge => AffectedRows::Unknown("MERGE decides row by row"),
            Change::Insert => inserted(&dml, with),
            Change::Update | Change::Delete => selected(&dml, with),
        },
        may_skip_rows: conflict_clause(dml.body).is_some(),
        is_unrepeatable: picks_by_chance(&dml, with),
        statement: statement.text().to_owned(),
        table: dml.table,
    };
    changes.into_iter().map(describe).collect()
}

/// Chance in the new values alone does not change which rows are picked.
fn picks_by_chance(dml: &Dml<'_>, with: &str) -> bool {
    let body = dml.body.until("returning");
    let picking = own_from(body).or(body.find("using")).or(body.find("where")).map_or("", |at| body.after(at).text());
    [with, picking].into_iter().any(|text| {
        let lexemes = Lexemes::new(text);
        let mut names = lexemes.phrase().items.iter().filter_map(|item| item.name());
        names.any(|name| {
            matches!(name, "random" | "random_normal" | "gen_random_uuid" | "clock_timestamp" | "tablesample")
        })
    })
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
    let head = dml.body.until("returning").until("where");
    let mut rest = head.relation().map_or(head, |(_, rest)| rest);
    let mut alias = None;
    if !rest.is_empty() && !matches!(rest.word(0), "set" | "using") {
        rest = rest.skip(&["as"]);
        (alias, rest) = (rest.name(0).map(str::to_owned), rest.after(1));
    }
    let joined_at = if dml.change == Change::Update { own_from(rest) } else { rest.find("using") };
    let assignments = rest.before(joined_at.unwrap_or(usize::MAX)).strip("set");
    AffectedRows::Selected(Selection {
        with: with.to_owned(),
        only: head.starts_with("only"),
        alias,
        joined: joined_at.map(|at| rest.after(at + 1).text().to_owned()),
        condition: dml.condition().map_or("true", Phrase::text).to_owned(),
        assignments: assignments.into_iter().flat_map(|list| list.split(",")).flat_map(assigned).collect(),
    })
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
