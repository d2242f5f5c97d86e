//! Fetched rows as the grid shows them: with the staged edits over them, and new rows above.

use std::ops::Range;
use std::sync::Arc;

use ide99_core::data::{Attribute, Cells, Edits, Fault, ReadOnly, RowEdit, RowId, Source, Value};
use ide99_workbench::{Batch, Block, Table};

use crate::widgets::Icon;
use crate::widgets::grid::Sheet;
use crate::widgets::theme::Tone;

/// What is known of the table that the rows come from.
#[derive(Default)]
pub(super) enum Tracing {
    #[default]
    Waiting,
    /// Its definition has been asked for, by its oid.
    Asked(u32),
    Found(Source),
    None(ReadOnly),
    Failed(String),
}

#[derive(Default)]
pub(super) struct Rowset {
    pub table: Table,
    pub tracing: Tracing,
    /// Empty unless some are this table's.
    edits: Edits,
    added: Vec<Arc<RowEdit>>,
}

impl Rowset {
    pub(super) fn source(&self) -> Option<&Source> {
        if let Tracing::Found(source) = &self.tracing { Some(source) } else { None }
    }

    pub(super) fn attribute(&self, column: usize) -> Option<&Attribute> {
        self.source()?.column(column)
    }

    pub(super) fn overlay(&mut self, edits: &Edits) {
        let oid = self.source().filter(|source| source.read_only().is_none()).map(|source| source.table.oid);
        let mut own = edits.in_order();
        own.retain(|row| Some(row.table.oid) == oid);
        self.edits = if own.is_empty() { Edits::default() } else { edits.clone() };
        own.retain(|row| matches!(row.id, RowId::New(_)));
        self.added = own;
    }

    /// How many new rows stand above the fetched ones.
    pub(super) fn added(&self) -> usize {
        self.added.len()
    }

    pub(super) fn id(&self, row: usize) -> Option<RowId> {
        match row.checked_sub(self.added.len()) {
            Some(fetched) => self.source()?.identify(|column| self.table.cell(fetched, column)),
            None => Some(self.added[row].id.clone()),
        }
    }

    pub(super) fn loaded(&self, row: usize) -> Cells {
        let fetched = self.source().zip(row.checked_sub(self.added.len()));
        fetched.map(|(source, row)| source.loaded(|column| self.table.cell(row, column))).unwrap_or_default()
    }

    pub(super) fn edit(&self, row: usize) -> Option<&RowEdit> {
        if self.edits.is_empty() { None } else { self.edits.get(&self.id(row)?) }
    }

    /// `None` if the cell is as it was loaded.
    pub(super) fn staged(&self, row: usize, column: usize) -> Option<&Value> {
        let (edit, name) = (self.edit(row)?, &self.attribute(column)?.name);
        edit.values.get(name).or((row < self.added.len()).then_some(&Value::Default))
    }

    /// As it is shown.
    pub(super) fn block(&self, rows: Range<usize>, columns: Vec<usize>) -> Block {
        if self.edits.is_empty() {
            return Block { table: self.table.clone(), rows, columns };
        }
        let mut table = Table::new(columns.iter().map(|column| self.table.columns()[*column].clone()).collect());
        for row in rows.clone() {
            let mut batch = Batch::default();
            batch.push(columns.iter().map(|column| self.cell(row, *column)));
            table.push(batch);
        }
        Block { table, rows: 0..rows.len(), columns: (0..columns.len()).collect() }
    }

    /// Without the staged edits.
    pub(super) fn fetched(&self, columns: Vec<usize>) -> Block {
        Block { table: self.table.clone(), rows: 0..self.table.row_count(), columns }
    }
}

impl Sheet for Rowset {
    fn size(&self) -> (usize, usize) {
        (self.added.len() + self.table.row_count(), self.table.columns().len())
    }

    fn heading(&self, column: usize) -> (&str, &str) {
        self.table.columns().get(column).map(|column| (&*column.name, &*column.type_name)).unwrap_or_default()
    }

    fn is_numeric(&self, column: usize) -> bool {
        self.table.is_numeric(column)
    }

    fn cell(&self, row: usize, column: usize) -> Option<&str> {
        if let Some((edit, attribute)) = self.edit(row).zip(self.attribute(column)) {
            // What is loaded follows another session's change, once that is known.
            match (edit.values.get(&attribute.name), edit.loaded.iter().find(|(name, _)| *name == attribute.name)) {
                (Some(Value::Text(text)), _) => return Some(text),
                (Some(_), _) => return None,
                (None, Some((_, loaded))) => return loaded.as_deref(),
                (None, None) => {}
            }
        }
        self.table.cell(row.checked_sub(self.added.len())?, column)
    }

    fn tone(&self, row: usize, column: usize) -> Option<Tone> {
        let (edit, name) = (self.edit(row)?, self.attribute(column).map(|attribute| &attribute.name));
        let is_at_fault = edit.fault.as_ref().is_some_and(|fault| match fault {
            Fault::Changed(now) => now.iter().any(|(column, _)| Some(column) == name),
            Fault::Rejected(_, columns) if !columns.is_empty() => columns.iter().any(|column| Some(column) == name),
            _ => true,
        });
        match name {
            _ if is_at_fault || edit.is_deleted => Some(Tone::Danger),
            _ if row < self.added.len() => Some(Tone::Good),
            name => edit.values.contains_key(name?).then_some(Tone::Warning),
        }
    }

    fn blank(&self, row: usize, column: usize) -> &'static str {
        let has_default = self.attribute(column).is_some_and(|attribute| attribute.has_default);
        if has_default && self.staged(row, column) == Some(&Value::Default) { "DEFAULT" } else { "NULL" }
    }

    /// So that colour is not the only sign.
    fn row_label(&self, row: usize) -> String {
        match self.edit(row) {
            Some(edit) if edit.fault.is_some() => "!".to_owned(),
            Some(edit) if edit.is_deleted => "−".to_owned(),
            Some(_) => if row < self.added.len() { "+" } else { "*" }.to_owned(),
            None => (row + 1 - self.added.len()).to_string(),
        }
    }

    fn column_icon(&self, column: usize) -> Option<Icon> {
        let (table, attribute) = (&self.source()?.table, self.attribute(column)?);
        let refers = table.references.iter().flat_map(|key| &key.columns).any(|(own, _)| *own == attribute.name);
        match table.keys.first() {
            Some(key) if key.contains(&attribute.name) => Some(Icon::KEY),
            _ if attribute.is_locked() => Some(Icon::LOCK),
            _ => refers.then_some(Icon::FORWARD),
        }
    }
}
