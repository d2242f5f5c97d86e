//! The statement that a staged change becomes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::browse::constant;
use super::{Attribute, RowEdit, RowId, Value};
use crate::clip;
use crate::sql::{quote_literal, quote_name};

const SHOWN_CHARS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statement {
    /// With `$1` and so on.
    pub sql: String,
    pub values: Vec<String>,
    /// The same with the start of each value in its place, for the person to read.
    pub shown: String,
}

impl Statement {
    fn push(&mut self, sql: &str) {
        self.sql += sql;
        self.shown += sql;
    }

    fn bind(&mut self, column: Option<&Attribute>, value: &str) {
        self.values.push(value.to_owned());
        self.sql += &format!("${}", self.values.len());
        let start = clip(value, SHOWN_CHARS);
        self.shown += &column.map_or_else(|| quote_literal(&start), |column| constant(column, &start));
    }

    fn value(&mut self, column: Option<&Attribute>, value: &Value) {
        match value {
            Value::Text(text) => self.bind(column, text),
            Value::Null => self.push("NULL"),
            Value::Default => self.push("DEFAULT"),
        }
    }
}

impl RowEdit {
    pub fn statement(&self) -> Statement {
        let (mut out, table) = (Statement::default(), &self.table.name);
        match &self.id {
            RowId::New(_) if self.values.is_empty() => out.push(&format!("INSERT INTO {table} DEFAULT VALUES")),
            RowId::New(_) => {
                let names: Vec<_> = self.assigned().map(|(column, _)| quote_name(column)).collect();
                out.push(&format!("INSERT INTO {table} ({})\nVALUES (", names.join(", ")));
                for (at, (column, value)) in self.assigned().enumerate() {
                    out.push(if at == 0 { "" } else { ", " });
                    out.value(self.table.column(column), value);
                }
                out.push(")");
            }
            RowId::Stored(..) if self.is_deleted => {
                out.push(&format!("DELETE FROM {table}"));
                self.condition(&mut out);
            }
            RowId::Stored(..) => {
                out.push(&format!("UPDATE {table} SET "));
                for (at, (column, value)) in self.assigned().enumerate() {
                    out.push(&format!("{}{} = ", if at == 0 { "" } else { ", " }, quote_name(column)));
                    out.value(self.table.column(column), value);
                }
                self.condition(&mut out);
            }
        }
        out
    }

    /// In the table's order.
    pub fn assigned(&self) -> impl Iterator<Item = (&String, &Value)> {
        let mut values: Vec<_> = self.values.iter().collect();
        values.sort_by_cached_key(|(column, _)| self.table.column(column).map(|column| column.number));
        values.into_iter()
    }

    /// The key finds the row, and every loaded value must be as it was. `concat` gives a type's own text, and none for NULL.
    fn condition(&self, out: &mut Statement) {
        let mut joint = "\nWHERE";
        let mut test = |out: &mut Statement, sql: String| {
            out.push(&format!("{} {sql}", std::mem::replace(&mut joint, " AND")));
        };
        for (column, value) in &self.loaded {
            let (name, known) = (quote_name(column), self.table.column(column));
            let is_comparable = known.is_some_and(|known| known.is_comparable);
            let Some(value) = value else {
                test(out, if is_comparable { format!("{name} IS NULL") } else { format!("num_nulls({name}) = 1") });
                continue;
            };
            if is_comparable || self.key().any(|(key, _)| key == column) {
                test(out, format!("{name} = "));
                out.bind(known, value);
            }
            if !is_comparable {
                if value.is_empty() {
                    test(out, format!("num_nulls({name}) = 0"));
                }
                test(out, format!("concat({name}) COLLATE \"C\" = "));
                out.bind(None, value);
            }
        }
        if self.loaded.is_empty() {
            test(out, "true".to_owned());
        }
    }

    /// Empty for a new row, and for one that only all its values identify.
    fn key(&self) -> impl Iterator<Item = (&String, &String)> {
        let cells = match &self.id {
            RowId::Stored(_, cells) if !self.table.keys.is_empty() => &cells[..],
            _ => &[],
        };
        cells.iter().filter_map(|(column, value)| Some((column, value.as_ref()?)))
    }

    /// A query for the loaded columns of the row that has its key now.
    pub fn rereading(&self) -> Option<String> {
        let names: Vec<_> = self.loaded.iter().map(|(column, _)| quote_name(column)).collect();
        let (key, value) = self.key_rows()?;
        Some(format!("SELECT {} FROM {} WHERE {key} = {value}", names.join(", "), self.table.name))
    }

    fn key_rows(&self) -> Option<(String, String)> {
        let (names, values): (Vec<_>, Vec<_>) =
            self.key().map(|(column, value)| (quote_name(column), quote_literal(value))).unzip();
        (!names.is_empty()).then(|| (format!("({})", names.join(", ")), format!("({})", values.join(", "))))
    }
}

/// A few statements that change the same rows in the same way, from which an undo learns where to look. They never run.
pub fn leads(rows: &[Arc<RowEdit>]) -> Vec<String> {
    let mut groups: BTreeMap<(String, Option<String>), Vec<String>> = BTreeMap::new();
    let mut assigned: BTreeMap<u32, BTreeSet<&String>> = BTreeMap::new();
    rows.iter().for_each(|row| assigned.entry(row.table.oid).or_default().extend(row.values.keys()));
    for row in rows {
        let table = &row.table.name;
        let head = match row.id {
            RowId::New(_) => format!("INSERT INTO {table} DEFAULT VALUES"),
            _ if row.is_deleted => format!("DELETE FROM {table}"),
            _ => {
                let columns = assigned.get(&row.table.oid).into_iter().flatten();
                let columns: Vec<_> = columns.map(|column| format!("{} = DEFAULT", quote_name(column))).collect();
                format!("UPDATE {table} SET {}", columns.join(", "))
            }
        };
        let (key, value) = row.key_rows().unzip();
        groups.entry((head, key)).or_default().extend(value);
    }
    let statement = |((head, key), values): ((String, Option<String>), Vec<String>)| match key {
        Some(key) => format!("{head} WHERE {key} IN ({})", values.join(", ")),
        None => head,
    };
    groups.into_iter().map(statement).collect()
}
