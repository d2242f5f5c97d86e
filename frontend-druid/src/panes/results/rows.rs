//! One statement's rows in a grid.

use std::sync::Arc;

use ide99_core::data::{Definition, Edits, Fault, Source};
use ide99_core::{Tier, sql};
use ide99_workbench::Table;

use super::inspected::Inspected;
use super::message::{COLUMN_MENU, Edit, Message, Page};
use super::rowset::{Rowset, Tracing};
use crate::widgets::Id;
use crate::widgets::grid::{Cell, Grid, Sheet};

pub(super) struct Rows {
    pub page: Page,
    /// The script, and the statement's number in it. `None` in a data tab.
    origin: Option<(Arc<str>, usize)>,
    pub grid: Grid<Rowset>,
    /// Grows whenever a cell may have changed.
    pub version: u64,
    inspected: Option<((u64, Cell), Inspected)>,
}

impl Rows {
    pub(super) fn new(number: usize, script: Option<Arc<str>>) -> Self {
        let mut grid = Grid::of(Rowset::default());
        (grid.open, grid.header_menu) = (Some(Id::new(Message::Edit(Edit::Cell))), Some(COLUMN_MENU));
        Self {
            page: Page::Rows(number),
            origin: script.map(|script| (script, number)),
            grid,
            version: 0,
            inspected: None,
        }
    }

    pub(super) fn table(&self) -> &Table {
        &self.grid.sheet.table
    }

    pub(super) fn change(&mut self, change: impl FnOnce(&mut Rowset)) {
        self.version += 1;
        self.grid.change(change);
    }

    pub(super) fn statement(&self) -> Option<&str> {
        let (script, number) = self.origin.as_ref()?;
        Some(&script[sql::parts(script).nth(*number)?.span])
    }

    /// The statement, if running it again changes nothing.
    pub(super) fn query(&self) -> Option<&str> {
        self.statement().filter(|statement| sql::classify(statement).verdict().tier() == Tier::Read)
    }

    /// A row that has staged changes and has changed on the server is marked.
    pub(super) fn trace(&mut self, table: Arc<Definition>, edits: &mut Edits) {
        let source = Source::new(table, self.table().origins(), self.statement());
        let (fetched, known) = (self.table(), edits.clone());
        for row in (0..fetched.row_count()).take_while(|_| !known.is_empty()) {
            let cell = |column| fetched.cell(row, column);
            let Some(edit) = source.identify(cell).and_then(|id| known.get(&id)) else { continue };
            let now = edit.differences(source.loaded(cell));
            if !now.is_empty() {
                edits.mark(&edit.id, Fault::Changed(now));
            }
        }
        if self.grid.sheet.source().is_none() {
            // The headers have room for their icons now.
            self.grid.widths.clear();
        }
        self.change(|sheet| sheet.tracing = Tracing::Found(source));
    }

    /// The value under the cursor.
    pub(super) fn value(&self) -> Option<&str> {
        self.grid.sheet.cell(self.grid.cursor.row, self.grid.column())
    }

    pub(super) fn type_name(&self) -> &str {
        self.grid.sheet.heading(self.grid.column()).1
    }

    /// `None` for NULL.
    pub(super) fn inspect(&mut self) -> Option<&mut Inspected> {
        let key = (self.version, Cell { column: self.grid.column(), ..self.grid.cursor });
        if self.inspected.as_ref().is_none_or(|(known, _)| *known != key) {
            self.inspected = self.value().map(|value| (key, Inspected::of(value, self.type_name())));
        }
        self.inspected.as_mut().map(|(_, inspected)| inspected)
    }
}
