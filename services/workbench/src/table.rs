//! Fetched rows.

use std::cmp::Ordering;
use std::sync::Arc;

use ide99_core::Column;
use ide99_core::data::Origin;
use ide99_postgres::console::{Batch, Output};

/// The rows fetched so far. Copies share their rows and never change, so painting takes no lock.
#[derive(Clone, Debug, Default)]
pub struct Table {
    columns: Arc<[Column]>,
    origins: Arc<[Origin]>,
    /// Each with the number of its first row.
    batches: Vec<(usize, Arc<Batch>)>,
    rows: usize,
    complete: bool,
    /// Which fetched row stands at each place, once sorted.
    order: Option<Arc<[usize]>>,
}

impl Table {
    pub fn new(columns: Vec<Column>) -> Self {
        Self { columns: columns.into(), ..Self::default() }
    }

    /// The result of a statement that returns no rows.
    pub fn nothing() -> Self {
        Self { complete: true, ..Self::default() }
    }

    /// Whether both are the same fetch at the same length, in whatever order.
    pub fn has_rows_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.columns, &other.columns) && self.rows == other.rows
    }

    pub fn push(&mut self, batch: Batch) {
        let first = self.rows;
        self.rows += batch.len();
        self.batches.push((first, Arc::new(batch)));
    }

    /// Takes what a statement sends, other than notices.
    pub fn take(&mut self, output: Output) {
        match output {
            Output::Columns(columns) => *self = Self::new(columns),
            Output::Origins(origins) => self.origins = origins.into(),
            Output::Types(columns) => self.columns = columns.into(),
            Output::Rows(batch) => self.push(batch),
            Output::Notice(_) | Output::NoticesLeftOut(_) => {}
        }
    }

    /// Adds the next page of the same query.
    pub fn append(&mut self, page: &Self) {
        self.batches.extend(page.batches.iter().map(|(first, batch)| (self.rows + first, batch.clone())));
        self.rows += page.rows;
    }

    pub fn set_complete(&mut self, is_complete: bool) {
        self.complete = is_complete;
    }

    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn row_count(&self) -> usize {
        self.rows
    }

    /// False while rows still arrive, or if fetching stopped early.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// `None` is NULL.
    pub fn cell(&self, row: usize, column: usize) -> Option<&str> {
        let row = self.order.as_ref().map_or(Some(row), |order| order.get(row).copied())?;
        let (first, batch) = &self.batches[self.batches.partition_point(|(first, _)| *first <= row).checked_sub(1)?];
        batch.cell(row - first, column)
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        is_numeric(&self.columns[column])
    }

    /// Whether [`Self::sorted`] gives the order of the column's type, text's collation aside.
    pub fn sorts_here(&self, column: usize) -> bool {
        const PLAIN: [&str; 8] = ["text", "varchar", "bpchar", "name", "bool", "uuid", "bytea", "json"];
        self.is_numeric(column) || PLAIN.contains(&&*self.columns[column].type_name)
    }

    /// `None` unless there is a place for each row.
    pub(crate) fn in_order(&self, order: Vec<usize>) -> Option<Self> {
        (order.len() == self.rows).then(|| Self { order: Some(order.into()), ..self.clone() })
    }

    pub fn unsorted(&self) -> Self {
        Self { order: None, ..self.clone() }
    }

    /// Numbers by value, anything else by code point, and NULL above every value as PostgreSQL has it.
    pub(crate) fn sorted(&self, column: usize, descending: bool) -> Self {
        let (plain, numeric) = (self.unsorted(), self.is_numeric(column));
        let key = |row| {
            let text = plain.cell(row, column);
            (text.filter(|_| numeric).and_then(|text| text.parse().ok()).unwrap_or(0.0), text, row)
        };
        let mut keys: Vec<(f64, Option<&str>, usize)> = (0..self.rows).map(key).collect();
        keys.sort_by(|a, b| {
            let order = match (a.1, b.1) {
                (Some(x), Some(y)) if numeric => a.0.total_cmp(&b.0).then_with(|| compare_digits(x, y)),
                (Some(x), Some(y)) => x.cmp(y),
                (x, y) => x.is_none().cmp(&y.is_none()),
            };
            if descending { order.reverse() } else { order }
        });
        Self { order: Some(keys.iter().map(|key| key.2).collect()), ..self.clone() }
    }
}

pub(crate) fn is_numeric(column: &Column) -> bool {
    matches!(&*column.type_name, "int2" | "int4" | "int8" | "float4" | "float8" | "numeric" | "oid")
}

pub(crate) fn is_json(column: &Column) -> bool {
    matches!(&*column.type_name, "json" | "jsonb")
}

/// Orders two numbers of one sign that are too close for a float to tell apart.
fn compare_digits(a: &str, b: &str) -> Ordering {
    let whole = |text: &str| text.find('.').unwrap_or(text.len());
    let order = whole(a).cmp(&whole(b)).then_with(|| a.cmp(b));
    if a.starts_with('-') { order.reverse() } else { order }
}

impl ide99_core::desk::Rows for Table {
    fn columns(&self) -> Vec<Column> {
        self.columns.to_vec()
    }

    fn origins(&self) -> Vec<Option<(u32, i16)>> {
        self.origins.iter().map(|origin| (origin.table != 0).then_some((origin.table, origin.column))).collect()
    }

    fn row_count(&self) -> usize {
        self.rows
    }

    fn cell(&self, row: usize, column: usize) -> Option<String> {
        Table::cell(self, row, column).map(str::to_owned)
    }

    fn is_complete(&self) -> bool {
        self.complete
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(table: &Table) -> Vec<Option<&str>> {
        (0..table.row_count()).map(|row| table.cell(row, 0)).collect()
    }

    #[test]
    fn a_snapshot_keeps_its_rows_while_more_arrive() {
        let batch = |cells: &[Option<&str>]| {
            let mut batch = Batch::default();
            cells.iter().for_each(|cell| batch.push([*cell]));
            batch
        };
        let mut table = Table::new(vec![Column::new("a", "text")]);
        table.push(batch(&[None, Some("")]));
        let early = table.clone();
        table.push(batch(&[]));
        table.push(batch(&[Some("x")]));
        assert_eq!(column(&early), [None, Some("")]);
        assert_eq!(column(&table), [None, Some(""), Some("x")]);
    }

    #[test]
    fn numbers_sort_by_value_however_long_and_null_comes_last() {
        let ascending = [
            "-9007199254740993",
            "-9007199254740992",
            "-2",
            "9",
            "10.5",
            "9007199254740992",
            "9007199254740993",
            "NaN",
        ];
        let (mut table, mut batch) = (Table::new(vec![Column::new("n", "numeric")]), Batch::default());
        batch.push([None]);
        ascending.iter().rev().for_each(|text| batch.push([Some(*text)]));
        table.push(batch);
        let mut expected: Vec<_> = ascending.into_iter().map(Some).chain([None]).collect();
        assert_eq!(column(&table.sorted(0, false)), expected);
        expected.reverse();
        assert_eq!(column(&table.sorted(0, false).sorted(0, true)), expected);
    }
}
