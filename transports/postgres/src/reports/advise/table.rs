//! What the catalog says of the tables that a plan scans.

use std::collections::BTreeSet;

use ide99_core::sql::Lexemes;
use ide99_core::{ErrorCode, Failure};
use serde::Deserialize;
use serde_json::json;

use crate::connect::Session;
use crate::reports::plan::{Node, Plan};
use crate::reports::row::rows;

const TABLES: &str = include_str!("tables.sql");
/// For a server that withholds them.
const NO_STATISTICS: &str =
    "(SELECT ''::name schemaname, ''::name tablename, ''::name attname, 0 avg_width, 0 n_distinct)";
const MOST_SCANS: usize = 12;
/// A column with at most this many values is a state or a kind.
const FEW_VALUES: f64 = 20.0;

#[derive(Debug, Deserialize)]
pub(super) struct Table {
    /// As SQL.
    pub name: String,
    pub is_partitioned: bool,
    /// Of the table or partition that is scanned. Zero if it has never been analyzed.
    pub rows: f64,
    pub pages: f64,
    pub all_rows: f64,
    columns: Vec<Column>,
    pub indexes: Vec<Existing>,
    /// Those of the plan's functions that an index may call.
    pub immutable: Vec<String>,
    /// What to put before pg_trgm's operator class, if that is installed.
    pub trigram_schema: Option<String>,
    scanned: [String; 2],
}

#[derive(Debug, Deserialize)]
pub(super) struct Column {
    name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub category: char,
    pub width: f64,
    /// As `pg_stats` has it: below zero, a share of the rows.
    distinct: Option<f64>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Existing {
    pub method: String,
    pub is_unique: bool,
    pub predicate: Option<String>,
    /// Each with its operator class, and whether it descends.
    pub keys: Vec<(String, String, bool)>,
}

impl Table {
    pub(super) fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }
}

impl Column {
    pub(super) fn has_few_values(&self) -> bool {
        self.category == 'B' || self.distinct.is_some_and(|distinct| distinct > 0.0 && distinct <= FEW_VALUES)
    }

    pub(super) fn is_timestamp(&self) -> bool {
        self.type_name.starts_with("timestamp") && self.category == 'D'
    }
}

/// A plan's costliest scans, and their tables.
pub(super) struct Scans<'a> {
    nodes: Vec<&'a Node>,
    tables: Vec<Table>,
}

impl<'a> Scans<'a> {
    pub(super) async fn of(session: &Session, plan: &'a Plan) -> Result<Self, Failure> {
        let all = plan.root.all();
        let mut nodes: Vec<_> = all.iter().copied().filter(|node| node.table().is_some()).collect();
        nodes.sort_by(|a, b| b.own_cost.total_cmp(&a.own_cost));
        nodes.truncate(MOST_SCANS);
        let names: BTreeSet<_> = nodes.iter().map(|node| (node.word("Schema"), node.table())).collect();
        let names: Vec<_> = names.iter().map(|(schema, name)| json!({"schema": schema, "name": name})).collect();
        let texts = all.iter().flat_map(|node| node.word("Filter").into_iter().chain(node.words("Sort Key")));
        let functions: BTreeSet<_> = texts.flat_map(calls).collect();
        let parameters = [json!(names).to_string(), json!(functions).to_string()];
        let parameters = parameters.each_ref().map(|it| Some(&**it));
        let found = match rows(session, TABLES, &parameters).await {
            Err(failure) if failure.code == ErrorCode::SqlError => {
                rows(session, &TABLES.replace("pg_stats", NO_STATISTICS), &parameters).await?
            }
            found => found?,
        };
        Ok(Self { nodes, tables: found.iter().filter_map(|row| serde_json::from_str(row.get(0)?).ok()).collect() })
    }

    pub(super) fn each(&self) -> impl Iterator<Item = (&'a Node, &Table)> {
        self.nodes.iter().filter_map(|node| {
            let is_scanned =
                |table: &&Table| [node.word("Schema"), node.table()] == table.scanned.each_ref().map(|it| Some(&**it));
            Some((*node, self.tables.iter().find(is_scanned)?))
        })
    }
}

fn calls(text: &str) -> Vec<String> {
    let lexemes = Lexemes::new(text);
    let phrase = lexemes.phrase();
    (0..phrase.len())
        .filter(|at| phrase.word(at + 1) == "(")
        .filter_map(|at| phrase.name(at))
        .map(str::to_owned)
        .collect()
}
