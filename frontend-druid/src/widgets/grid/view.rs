//! A grid's nodes.

use std::ops::Range;

use piet_common::kurbo::Rect;

use super::state::{Grid, Sheet};
use crate::widgets::cut::Cut;
use crate::widgets::icons::Icon;
use crate::widgets::id::Id;
use crate::widgets::node::{Node, Role};
use crate::widgets::theme::{DATA, Font, ICON, ROW, S, XL};
use crate::widgets::ui::Ui;

const HEADER: f64 = 30.0;
const CELL_PADDING: f64 = 10.0;

/// The right edge of a column.
#[derive(Debug, PartialEq)]
struct Edge(usize);

impl<T: Sheet> Grid<T> {
    /// `node` needs an id. A click on a column's header sends what `sort` makes of its number.
    pub(crate) fn show(&mut self, ui: &mut Ui, node: Node, sort: impl Fn(usize) -> Id) {
        let (mut rect, id) = (node.rect, node.id.clone().unwrap_or_else(|| Id::new(node.role)));
        let (rows, columns) = self.sheet.size();
        if self.widths.is_empty() {
            self.widths = (0..columns).map(|column| self.natural_width(ui, column)).collect();
        }
        let mut header = rect.cut_top(HEADER);
        let digits = f64::from(rows.max(10).ilog10() + 1);
        let numbers = rect.cut_left((digits * ui.fonts.cell(DATA) + XL).round());
        self.take_drag(ui, id.clone(), rect);
        let mut scroll = self.scroll;
        (scroll.x.content, scroll.y.content) = (self.widths.iter().sum::<f64>() + S, rows as f64 * ROW + S);
        let view = scroll.fit(rect);
        if std::mem::take(&mut scroll.follow) {
            scroll.y.reveal(self.cursor.row as f64 * ROW..(self.cursor.row + 1) as f64 * ROW + S);
            scroll.x.reveal(self.column_span(self.cursor.column));
        }
        self.page = scroll.y.page(ROW);
        let focused = ui.has_focus(id.clone());
        ui.within(node, |ui| {
            ui.scrolled(rect, id, &mut scroll, |ui, moved, scroll| {
                self.cells(ui, moved, scroll.y.rows(ROW, rows), focused)
            });
            self.scroll = scroll;
            ui.clipped(Rect { y1: view.y1, ..numbers }, |ui| self.numbers(ui, numbers, focused));
            ui.rule_below(header, ui.theme.border);
            header.cut_left(numbers.width());
            ui.clipped(header, |ui| ui.within(Node::new(Role::GridRow, header), |ui| self.headers(ui, header, sort)));
        });
    }

    fn take_drag(&mut self, ui: &Ui, id: Id, rect: Rect) {
        let Some(drag) = ui.drag(id).filter(|drag| drag.from.y >= rect.y0) else { return };
        let row = ((drag.at.y - rect.y0 + self.scroll.y.offset) / ROW) as usize;
        let (column, (rows, columns)) = (self.column_at(drag.at.x - rect.x0 + self.scroll.x.offset), self.selection());
        if drag.is_for_menu && rows.contains(&row) && columns.contains(&column) {
            return;
        }
        if drag.from.x < rect.x0 {
            self.select_rows(row, drag.extend);
        } else {
            self.select(row, column, drag.extend);
        }
        self.scroll.follow = drag.clicks == 0;
    }

    fn natural_width(&self, ui: &mut Ui, column: usize) -> f64 {
        let (name, detail) = self.sheet.heading(column);
        let title = ui.width(name, Font::Strong).min(240.0) + ui.width(detail, Font::Tiny) + ICON + S;
        (self.natural_cells(column) as f64 * ui.fonts.cell(DATA) + 2.0).max(title).ceil() + 2.0 * CELL_PADDING
    }

    /// The columns that can be seen in `clip`, each with its left and right edge, when the first starts at `left`.
    fn columns_in_view(&self, mut left: f64, clip: Rect) -> Vec<(usize, f64, f64)> {
        let place = |(column, width): (usize, &f64)| {
            left += width;
            (column, left - width, left)
        };
        self.widths.iter().enumerate().map(place).filter(|(_, x0, x1)| *x1 > clip.x0 && *x0 < clip.x1).collect()
    }

    fn numbers(&self, ui: &mut Ui, rect: Rect, focused: bool) {
        for row in self.scroll.y.rows(ROW, self.sheet.size().0) {
            let top = rect.y0 + row as f64 * ROW - self.scroll.y.offset;
            let mut line = Rect { y0: top, y1: top + ROW, ..rect };
            stripe(ui, line, row);
            line.cut_right(CELL_PADDING);
            let color = if self.selection().0.contains(&row) && focused { ui.theme.text } else { ui.theme.faint };
            ui.label_right(&mut line, &(row + 1).to_string(), DATA, color, 0.0);
        }
    }

    fn cells(&self, ui: &mut Ui, moved: Rect, rows: Range<usize>, focused: bool) {
        let columns = self.columns_in_view(moved.x0, ui.clip);
        for row in rows {
            let y0 = moved.y0 + row as f64 * ROW;
            let line = Rect { y0, y1: y0 + ROW, ..ui.clip };
            ui.within(Node::new(Role::GridRow, line), |ui| {
                stripe(ui, line, row);
                for &(column, x0, x1) in &columns {
                    self.cell(ui, Rect { x0, x1, ..line }, (row, column), focused);
                }
            });
        }
    }

    fn cell(&self, ui: &mut Ui, rect: Rect, (row, column): (usize, usize), focused: bool) {
        let (theme, (rows, columns)) = (ui.theme, self.selection());
        let is_cursor = (row, column) == (self.cursor.row, self.cursor.column);
        ui.within(Node::new(Role::Cell, rect).selected(is_cursor), |ui| {
            self.sheet.tone(row, column).inspect(|tone| ui.fill(rect, theme.wash(*tone)));
            if rows.contains(&row) && columns.contains(&column) {
                ui.fill(rect, if focused || rows.len() * columns.len() > 1 { theme.selection } else { theme.hover });
            }
            if focused && is_cursor {
                ui.outline(rect, 2.0, theme.accent, 1.0);
            }
            let value = self.sheet.cell(row, column);
            let (text, font, color) = value.map_or(("NULL", Font::Null, theme.faint), |text| (text, DATA, theme.text));
            let mut inner = rect.padded(CELL_PADDING, 0.0);
            if self.sheet.is_numeric(column) {
                inner = inner.cut_right(text.len() as f64 * ui.fonts.cell(DATA));
            }
            ui.label(inner, text, font, color);
        });
    }

    fn headers(&mut self, ui: &mut Ui, header: Rect, sort: impl Fn(usize) -> Id) {
        let columns = self.columns_in_view(header.x0 - self.scroll.x.offset, header);
        for &(column, x0, x1) in &columns {
            let cell = Rect { x0, x1, y1: header.y1 - 1.0, ..header };
            ui.within(Node::new(Role::ColumnHeader, cell).sends(sort(column)), |ui| {
                if ui.is_hovered(sort(column)) {
                    ui.fill(cell, ui.theme.hover);
                }
                self.header(ui, cell, column);
            });
        }
        for (column, x0, x1) in columns {
            ui.add(Node::new(Role::ColumnEdge, Rect { x0: x1 - 4.0, x1: x1 + 4.0, ..header }).id(Edge(column)));
            match ui.drag(Edge(column)) {
                Some(drag) if drag.clicks == 2 => self.resize(column, self.natural_width(ui, column)),
                Some(drag) if drag.clicks == 0 => self.resize(column, drag.at.x - x0),
                _ => {}
            }
        }
    }

    fn header(&self, ui: &mut Ui, cell: Rect, column: usize) {
        let (theme, (name, detail), numeric) = (ui.theme, self.sheet.heading(column), self.sheet.is_numeric(column));
        ui.rule_right(cell.padded(0.0, 7.0), theme.border);
        let mut inner = cell.padded(CELL_PADDING, 0.0);
        if let Some((_, descending)) = self.sort.filter(|(sorted, _)| *sorted == column) {
            let place = if numeric { inner.cut_left(ICON) } else { inner.cut_right(ICON) };
            ui.icon(place, if descending { Icon::DOWN } else { Icon::UP }, theme.accent);
        }
        if numeric {
            inner = inner.cut_right(ui.width(name, Font::Strong) + ui.width(detail, Font::Tiny) + 7.0);
        }
        ui.label_left(&mut inner, name, Font::Strong, theme.text, 6.0);
        ui.label(inner, detail, Font::Tiny, theme.faint);
    }
}

fn stripe(ui: &mut Ui, line: Rect, row: usize) {
    if row % 2 == 1 {
        ui.fill(line, ui.theme.stripe);
    }
}
