//! A grid's columns, selection and keys.

use std::ops::Range;

use piet_common::kurbo::Rect;

use crate::keys::{Chord, Key};
use crate::widgets::command::Menu;
use crate::widgets::editing::cells;
use crate::widgets::icons::Icon;
use crate::widgets::id::Id;
use crate::widgets::scroll::Scroll;
use crate::widgets::theme::{ROW, Tone};

/// Columns are sized by this many rows.
const SAMPLED_ROWS: usize = 100;
const WIDEST_CELLS: usize = 44;
const NARROWEST: f64 = 44.0;

/// What a grid shows.
pub(crate) trait Sheet {
    /// Rows, then columns.
    fn size(&self) -> (usize, usize);
    /// A name, and a detail to put after it.
    fn heading(&self, column: usize) -> (&str, &str);
    fn is_numeric(&self, column: usize) -> bool;
    /// `None` is NULL.
    fn cell(&self, row: usize, column: usize) -> Option<&str>;

    /// The colour that marks a cell.
    fn tone(&self, _row: usize, _column: usize) -> Option<Tone> {
        None
    }

    /// What stands in a cell that has no value.
    fn blank(&self, _row: usize, _column: usize) -> &'static str {
        "NULL"
    }

    fn row_label(&self, row: usize) -> String {
        (row + 1).to_string()
    }

    fn column_icon(&self, _column: usize) -> Option<Icon> {
        None
    }
}

/// `column` is a place among those that are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cell {
    pub row: usize,
    pub column: usize,
}

#[derive(Default)]
pub(crate) struct Grid<S> {
    pub sheet: S,
    /// In display points; empty until the first frame.
    pub widths: Vec<f64>,
    pub scroll: Scroll,
    pub cursor: Cell,
    anchor: Cell,
    /// The column, and whether it is descending.
    pub sort: Option<(usize, bool)>,
    pub page: usize,
    /// The sheet's columns that are not hidden, from left to right.
    pub shown: Vec<usize>,
    /// So many of them do not scroll.
    pub frozen: usize,
    /// Only the cursor's row is shown, from top to bottom.
    pub is_form: bool,
    pub(super) form_scroll: Scroll,
    /// What a double click on the cursor's cell sends.
    pub open: Option<Id>,
    /// Even without the focus, as it is steered from a text.
    pub shows_cursor: bool,
    pub header_menu: Option<Menu>,
    /// As of the last frame; empty if it is out of view.
    pub cursor_rect: Rect,
    /// The header under the mouse has been dragged, so letting go of it is no click.
    pub was_dragged: bool,
}

impl<S: Sheet> Grid<S> {
    pub(crate) fn of(sheet: S) -> Self {
        let (widths, scroll, cursor, anchor, sort, page, frozen) = Default::default();
        let (is_form, form_scroll, open, shows_cursor, header_menu, cursor_rect, was_dragged) = Default::default();
        let shown = (0..sheet.size().1).collect();
        Self {
            sheet,
            widths,
            scroll,
            cursor,
            anchor,
            sort,
            page,
            shown,
            frozen,
            is_form,
            form_scroll,
            open,
            shows_cursor,
            header_menu,
            cursor_rect,
            was_dragged,
        }
    }

    /// Changes the sheet. The columns stay as they are arranged unless their names change.
    pub(crate) fn change(&mut self, change: impl FnOnce(&mut S)) {
        let names = |sheet: &S| (0..sheet.size().1).map(|at| sheet.heading(at).0.to_owned()).collect::<Vec<_>>();
        let (before, was_empty) = (names(&self.sheet), self.sheet.size().0 == 0);
        change(&mut self.sheet);
        let is_other = before != names(&self.sheet);
        if is_other {
            self.show_all_columns();
        }
        if is_other || was_empty {
            self.widths.clear();
        }
        let (cursor, anchor) = (self.cursor, self.anchor);
        self.select(anchor.row, anchor.column, false);
        self.select(cursor.row, cursor.column, true);
    }

    /// The sheet's column under the cursor.
    pub(crate) fn column(&self) -> usize {
        self.shown.get(self.cursor.column).copied().unwrap_or_default()
    }

    pub(crate) fn selected_columns(&self) -> Vec<usize> {
        self.shown[self.selection().1].to_vec()
    }

    pub(crate) fn show_all_columns(&mut self) {
        (self.shown, self.frozen) = ((0..self.sheet.size().1).collect(), 0);
    }

    /// One column always stays.
    pub(crate) fn toggle_column(&mut self, column: usize) {
        match self.shown.iter().position(|shown| *shown == column) {
            Some(_) if self.shown.len() == 1 => {}
            Some(place) => {
                self.shown.remove(place);
                self.frozen -= usize::from(place < self.frozen);
            }
            None => {
                let after = self.shown.iter().rposition(|shown| *shown < column).map_or(0, |place| place + 1);
                self.shown.insert(after.max(self.frozen), column);
            }
        }
        self.select(self.cursor.row, self.cursor.column, false);
    }

    /// The cursor goes with it.
    pub(crate) fn move_column(&mut self, from: usize, to: usize) {
        if from.max(to) < self.shown.len() {
            let column = self.shown.remove(from);
            self.shown.insert(to, column);
            self.select(self.cursor.row, to, false);
        }
    }

    /// The last row in view, or the cursor's if that is further.
    pub(crate) fn furthest_row(&self) -> usize {
        self.scroll.y.rows(ROW, self.sheet.size().0).end.max(self.cursor.row)
    }

    /// How many character cells the column's first values need.
    pub(crate) fn natural_cells(&self, column: usize) -> usize {
        let width = |row| self.sheet.cell(row, column).map_or(4, |text| cells::width(text.chars().take(WIDEST_CELLS)));
        (0..self.sheet.size().0.min(SAMPLED_ROWS)).map(width).max().unwrap_or(0)
    }

    pub(crate) fn resize(&mut self, column: usize, width: f64) {
        self.widths[column] = width.max(NARROWEST).round();
    }

    fn shown_widths(&self) -> impl Iterator<Item = f64> {
        self.shown.iter().map(|column| self.widths.get(*column).copied().unwrap_or_default())
    }

    pub(crate) fn column_span(&self, place: usize) -> Range<f64> {
        self.shown_widths().take(place).sum()..self.shown_widths().take(place + 1).sum()
    }

    pub(crate) fn column_at(&self, mut x: f64) -> usize {
        let passed = |width: &f64| {
            x -= *width;
            x >= 0.0
        };
        self.shown_widths().take_while(passed).count()
    }

    /// Ascending, then descending, then as fetched.
    pub(crate) fn cycle_sort(&mut self, column: usize) {
        self.sort = match self.sort {
            Some((sorted, descending)) if sorted == column => (!descending).then_some((column, true)),
            _ => Some((column, false)),
        };
    }

    pub(crate) fn select(&mut self, row: usize, column: usize, extend: bool) {
        self.cursor = Cell {
            row: row.min(self.sheet.size().0.saturating_sub(1)),
            column: column.min(self.shown.len().saturating_sub(1)),
        };
        if !extend {
            self.anchor = self.cursor;
        }
    }

    /// Whole rows, from `row` or, extending, from where the selection began.
    pub(crate) fn select_rows(&mut self, row: usize, extend: bool) {
        self.select(row, 0, extend);
        self.anchor.column = self.shown.len().saturating_sub(1);
    }

    /// Rows, then columns.
    pub(crate) fn selection(&self) -> (Range<usize>, Range<usize>) {
        let span = |a: usize, b: usize, count: usize| a.min(b)..(a.max(b) + 1).min(count);
        (
            span(self.anchor.row, self.cursor.row, self.sheet.size().0),
            span(self.anchor.column, self.cursor.column, self.shown.len()),
        )
    }

    /// Moves or grows the selection, and says whether the key was for that.
    pub(crate) fn key(&mut self, chord: &Chord) -> bool {
        let Cell { row, column } = self.cursor;
        let key = match chord.key {
            key if !self.is_form => key,
            Key::Up => Key::Left,
            Key::Down => Key::Right,
            Key::Left | Key::PageUp => Key::Up,
            Key::Right | Key::PageDown => Key::Down,
            key => key,
        };
        let (row, column) = match (key, chord.command) {
            _ if chord.alt => return false,
            (Key::Up, false) => (row.saturating_sub(1), column),
            (Key::Down, false) => (row + 1, column),
            (Key::Left, false) => (row, column.saturating_sub(1)),
            (Key::Right, false) => (row, column + 1),
            (Key::PageUp, false) => (row.saturating_sub(self.page), column),
            (Key::PageDown, false) => (row + self.page, column),
            (Key::Home, false) | (Key::Left, true) => (row, 0),
            (Key::End, false) | (Key::Right, true) => (row, usize::MAX),
            (Key::Home | Key::Up, true) => (0, column),
            (Key::End | Key::Down, true) => (usize::MAX, column),
            (Key::Char('a'), true) if !self.is_form => {
                self.select(usize::MAX, usize::MAX, false);
                self.select(0, 0, true);
                return true;
            }
            _ => return false,
        };
        self.select(row, column, chord.shift && !self.is_form);
        self.scroll.follow = true;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Rows(usize);

    impl Sheet for Rows {
        fn size(&self) -> (usize, usize) {
            (self.0, 3)
        }

        fn heading(&self, _: usize) -> (&str, &str) {
            ("a", "text")
        }

        fn is_numeric(&self, _: usize) -> bool {
            false
        }

        fn cell(&self, _: usize, column: usize) -> Option<&str> {
            [Some("日本"), None, Some("")][column]
        }
    }

    fn grid(rows: usize) -> Grid<Rows> {
        Grid { widths: vec![50.0, 100.0, 50.0], ..Grid::of(Rows(rows)) }
    }

    fn selected(rows: usize, keys: &[&str]) -> (Range<usize>, Range<usize>) {
        let mut grid = grid(rows);
        keys.iter().for_each(|key| assert!(grid.key(&Chord::parse(key))));
        grid.selection()
    }

    #[test]
    fn the_selection_grows_with_shift_and_stays_inside_the_rows() {
        assert_eq!(selected(5, &["down", "right", "shift+down", "shift+end"]), (1..3, 1..3));
        assert_eq!(selected(5, &["ctrl+end", "down", "shift+up"]), (3..5, 0..1));
        assert_eq!(selected(5, &["ctrl+a"]), (0..5, 0..3));
        assert_eq!(selected(0, &["down", "ctrl+a"]).0, 0..0);
    }

    #[test]
    fn columns_are_measured_and_found() {
        let grid = grid(1);
        assert_eq!([0, 1, 2].map(|column| grid.natural_cells(column)), [4, 4, 0]);
        assert_eq!([-5.0, 49.0, 50.0, 160.0].map(|x| grid.column_at(x)), [0, 0, 1, 2]);
        assert_eq!(grid.column_span(1), 50.0..150.0);
    }

    #[test]
    fn the_third_click_on_a_header_restores_the_fetched_order() {
        let mut grid = grid(1);
        let sorts = [1, 1, 1, 2].map(|column| (grid.cycle_sort(column), grid.sort).1);
        assert_eq!(sorts, [Some((1, false)), Some((1, true)), None, Some((2, false))]);
    }
}
