//! One statement's rows in a grid.

use ide99_core::clip;
use ide99_workbench::Table;

use crate::widgets::Listing;
use crate::widgets::grid::{Grid, Sheet};

const INSPECTED_CHARS: usize = 200_000;

impl Sheet for Table {
    fn size(&self) -> (usize, usize) {
        (self.row_count(), self.columns().len())
    }

    fn heading(&self, column: usize) -> (&str, &str) {
        self.columns().get(column).map(|column| (&*column.name, &*column.type_name)).unwrap_or_default()
    }

    fn is_numeric(&self, column: usize) -> bool {
        self.is_numeric(column)
    }

    fn cell(&self, row: usize, column: usize) -> Option<&str> {
        self.cell(row, column)
    }
}

#[derive(Default)]
pub(super) struct Rows {
    /// The statement's number in its script.
    pub number: usize,
    pub grid: Grid<Table>,
    /// The inspector's text, with the address and length of the value that it was made from.
    inspected: Option<((usize, usize), Listing)>,
}

impl Rows {
    pub(super) fn new(number: usize) -> Self {
        Self { number, ..Self::default() }
    }

    /// The start of the value under the cursor, formatted if it is JSON. `None` for NULL.
    pub(super) fn inspect(&mut self) -> Option<&mut Listing> {
        let Grid { sheet, cursor, .. } = &self.grid;
        let value = sheet.cell(cursor.row, cursor.column)?;
        let address = (value.as_ptr().addr(), value.len());
        self.inspected.take_if(|(known, _)| *known != address);
        let format = if sheet.is_json(cursor.column) { Listing::json } else { Listing::plain };
        Some(&mut self.inspected.get_or_insert_with(|| (address, format(&clip(value, INSPECTED_CHARS)))).1)
    }
}
