//! Rows on the screen. Each is a line, or with wrapping a part of one.

use std::ops::Range;

use super::buffer::Buffer;
use super::cells;
use super::layout::Wrap;

impl Buffer {
    pub(crate) fn wrap(&mut self, columns: Option<usize>) {
        if self.wrap.as_ref().map(|wrap| wrap.columns) != columns {
            self.wrap = columns.map(|columns| Wrap::new(self.rope(), columns));
        }
    }

    pub(crate) fn row_count(&self) -> usize {
        self.wrap.as_ref().map_or(self.line_count(), |wrap| wrap.starts.len())
    }

    /// Without its line break.
    pub(crate) fn row(&self, row: usize) -> Range<usize> {
        let Some(Wrap { starts, .. }) = &self.wrap else { return self.line(row) };
        let start = starts[row.min(starts.len() - 1)];
        start..self.line(self.line_of(start)).end.min(starts.get(row + 1).copied().unwrap_or(usize::MAX))
    }

    pub(crate) fn row_of(&self, offset: usize) -> usize {
        self.wrap
            .as_ref()
            .map_or_else(|| self.line_of(offset), |wrap| wrap.starts.partition_point(|at| *at <= offset) - 1)
    }

    /// For an offset in that row, or at its end.
    pub(crate) fn column_in(&self, row: usize, offset: usize) -> usize {
        match self.wrap {
            Some(_) => cells::width(self.slice(self.row(row).start..offset).chars()),
            None => self.column_of(offset),
        }
    }

    pub(crate) fn offset_in(&self, row: usize, column: usize) -> usize {
        if self.wrap.is_none() {
            return self.offset_at(row, column);
        }
        let bytes = self.row(row);
        let offset = bytes.start + cells::offset_at(self.slice(bytes).chars(), column);
        // The end of a row that wraps is the start of the next.
        self.grapheme_at(offset - usize::from(self.row_of(offset) > row)).start
    }
}
