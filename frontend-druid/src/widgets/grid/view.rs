//! A grid's nodes.

use std::ops::Range;

use piet_common::kurbo::Rect;

use super::state::{Grid, Sheet};
use crate::widgets::cut::Cut;
use crate::widgets::icons::Icon;
use crate::widgets::id::Id;
use crate::widgets::node::{Node, Role, Trigger};
use crate::widgets::theme::{DATA, Font, ICON, ROW, S, XL};
use crate::widgets::ui::{Drag, Ui};

const HEADER: f64 = 30.0;
const CELL_PADDING: f64 = 10.0;

/// The right edge of a column.
#[derive(Debug, PartialEq)]
struct Edge(usize);

impl<T: Sheet> Grid<T> {
    /// `node` needs an id. A click on a column's header sends what `sort` makes of its number.
    pub(crate) fn show(&mut self, ui: &mut Ui, node: Node, sort: impl Fn(usize) -> Id) {
        let (mut rect, id) = (node.rect, node.id.clone().unwrap_or_else(|| Id::new(node.role)));
        if self.is_form {
            return self.show_form(ui, node, id);
        }
        let (rows, columns) = self.sheet.size();
        if self.widths.is_empty() {
            self.widths = (0..columns).map(|column| self.natural_width(ui, column)).collect();
        }
        let mut header = rect.cut_top(HEADER);
        let digits = f64::from(rows.max(10).ilog10() + 1);
        let numbers = rect.cut_left((digits * ui.fonts.cell(DATA) + XL).round());
        self.take_drag(ui, &id, rect);
        let mut scroll = self.scroll;
        (scroll.x.content, scroll.y.content) = (self.column_span(self.shown.len()).end + S, rows as f64 * ROW + S);
        let view = scroll.fit(rect);
        if std::mem::take(&mut scroll.follow) {
            scroll.y.reveal(self.cursor.row as f64 * ROW..(self.cursor.row + 1) as f64 * ROW + S);
            let (span, frozen) = (self.column_span(self.cursor.column), self.frozen_width());
            if span.end > frozen {
                scroll.x.reveal(span.start - frozen..span.end);
            }
        }
        self.page = scroll.y.page(ROW);
        let focused = self.shows_cursor || ui.has_focus(id.clone());
        ui.within(node, |ui| {
            ui.scrolled(rect, id, &mut scroll, |ui, moved, scroll| {
                self.scroll = *scroll;
                self.cursor_rect = self.cells(ui, moved, scroll.y.rows(ROW, rows), focused);
            });
            ui.clipped(Rect { y1: view.y1, ..numbers }, |ui| self.numbers(ui, numbers, focused));
            ui.rule_below(header, ui.theme.border);
            header.cut_left(numbers.width());
            let node = Node { menu: self.header_menu, ..Node::new(Role::GridRow, header) };
            ui.clipped(header, |ui| ui.within(node, |ui| self.headers(ui, header, sort)));
            if self.frozen_width() > 0.0 {
                ui.rule_right(Rect { x1: header.x0 + self.frozen_width(), y1: view.y1, ..header }, ui.theme.faint);
            }
        });
    }

    /// Nothing is frozen while that would leave no room for the rest.
    fn frozen_width(&self) -> f64 {
        Some(self.column_span(self.frozen).start).filter(|width| *width < self.scroll.x.view - 80.0).unwrap_or(0.0)
    }

    /// `x` is from the first column's left edge in view.
    fn place_at(&self, x: f64) -> usize {
        self.column_at(if x < self.frozen_width() { x } else { x + self.scroll.x.offset })
    }

    /// The cursor's cell has an id of its own, and is the grid's all the same.
    pub(super) fn drag(&self, ui: &Ui, id: &Id) -> Option<Drag> {
        ui.drag(id.clone()).or_else(|| ui.drag(self.open.clone()?))
    }

    fn take_drag(&mut self, ui: &Ui, id: &Id, rect: Rect) {
        let Some(drag) = self.drag(ui, id).filter(|drag| drag.from.y >= rect.y0) else { return };
        let row = ((drag.at.y - rect.y0 + self.scroll.y.offset) / ROW) as usize;
        let (column, (rows, columns)) = (self.place_at(drag.at.x - rect.x0), self.selection());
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
        let title = title + self.sheet.column_icon(column).map_or(0.0, |_| ICON + 2.0);
        (self.natural_cells(column) as f64 * ui.fonts.cell(DATA) + 2.0).max(title).ceil() + 2.0 * CELL_PADDING
    }

    /// Each place that can be seen in `clip`, with its left and right edge, and where the frozen columns cut it off.
    fn columns_in_view(&self, clip: Rect) -> Vec<(usize, Rect, Rect)> {
        let (frozen, mut left) = (self.frozen_width(), clip.x0);
        let place = |(place, column): (usize, &usize)| {
            let scrolls = left >= clip.x0 + frozen;
            let x0 = left - if scrolls { self.scroll.x.offset } else { 0.0 };
            left += self.widths[*column];
            let room = Rect { x0: clip.x0 + if scrolls { frozen } else { 0.0 }, ..clip };
            (place, Rect { x0, x1: x0 + self.widths[*column], ..clip }, room)
        };
        self.shown.iter().enumerate().map(place).filter(|(_, it, room)| it.x1 > room.x0 && it.x0 < room.x1).collect()
    }

    fn numbers(&self, ui: &mut Ui, rect: Rect, focused: bool) {
        for row in self.scroll.y.rows(ROW, self.sheet.size().0) {
            let top = rect.y0 + row as f64 * ROW - self.scroll.y.offset;
            let mut line = Rect { y0: top, y1: top + ROW, ..rect };
            stripe(ui, line, row);
            line.cut_right(CELL_PADDING);
            let color = if self.selection().0.contains(&row) && focused { ui.theme.text } else { ui.theme.faint };
            ui.label_right(&mut line, &self.sheet.row_label(row), DATA, color, 0.0);
        }
    }

    /// Returns where the cursor's cell is.
    fn cells(&self, ui: &mut Ui, moved: Rect, rows: Range<usize>, focused: bool) -> Rect {
        let (columns, mut cursor) = (self.columns_in_view(ui.clip), Rect::ZERO);
        for row in rows {
            let y0 = moved.y0 + row as f64 * ROW;
            let line = Rect { y0, y1: y0 + ROW, ..ui.clip };
            ui.within(Node::new(Role::GridRow, line), |ui| {
                stripe(ui, line, row);
                for &(place, Rect { x0, x1, .. }, room) in &columns {
                    let cell = |ui: &mut Ui| self.cell(ui, Rect { x0, x1, ..line }, (row, place), focused);
                    cursor = ui.clipped(room, cell).unwrap_or(cursor);
                }
            });
        }
        cursor
    }

    /// Returns what can be seen of it, if it is the cursor's.
    pub(super) fn cell(&self, ui: &mut Ui, rect: Rect, (row, place): (usize, usize), focused: bool) -> Option<Rect> {
        let (theme, (rows, places), column) = (ui.theme, self.selection(), self.shown[place]);
        let is_cursor = (row, place) == (self.cursor.row, self.cursor.column);
        let mut node = Node::new(Role::Cell, rect).selected(is_cursor);
        if let Some(open) = self.open.clone().filter(|_| is_cursor) {
            node = node.id(open).on(Trigger::DoubleClick);
        }
        ui.within(node, |ui| {
            let (tone, is_selected) = (self.sheet.tone(row, column), rows.contains(&row) && places.contains(&place));
            // The outline alone marks the cursor on a colour, which two washes would muddy.
            if is_selected && !(tone.is_some() && is_cursor && focused) {
                ui.fill(rect, if focused || rows.len() * places.len() > 1 { theme.selection } else { theme.hover });
            }
            tone.inspect(|tone| ui.fill(rect, theme.wash(*tone)));
            if focused && is_cursor {
                ui.outline(rect, 2.0, theme.accent, 1.0);
            }
            let (text, font, color) = match self.sheet.cell(row, column) {
                Some(text) => (text, DATA, theme.text),
                None => (self.sheet.blank(row, column), Font::Null, theme.faint),
            };
            let mut inner = rect.padded(CELL_PADDING, 0.0);
            if self.sheet.is_numeric(column) && !self.is_form {
                inner = inner.cut_right(text.len() as f64 * ui.fonts.cell(DATA));
            }
            ui.label(inner, text, font, color);
        });
        is_cursor.then(|| rect.intersect(ui.clip))
    }

    fn headers(&mut self, ui: &mut Ui, header: Rect, sort: impl Fn(usize) -> Id) {
        let mut columns = self.columns_in_view(header);
        let dragged = columns.iter().find_map(|(place, ..)| Some((*place, ui.drag(sort(self.shown[*place]))?)));
        if let Some((place, drag)) = dragged {
            self.drag_header(place, drag, header.x0);
            columns = self.columns_in_view(header);
        }
        for &(place, cell, room) in &columns {
            let (column, cell) = (self.shown[place], Rect { y1: header.y1 - 1.0, ..cell });
            ui.clipped(room, |ui| {
                ui.within(Node::new(Role::ColumnHeader, cell).sends(sort(column)), |ui| {
                    if ui.is_hovered(sort(column)) {
                        ui.fill(cell, ui.theme.hover);
                    }
                    self.header(ui, cell, column);
                });
            });
        }
        for (place, Rect { x0, x1, .. }, _) in columns {
            let column = self.shown[place];
            ui.add(Node::new(Role::ColumnEdge, Rect { x0: x1 - 4.0, x1: x1 + 4.0, ..header }).id(Edge(column)));
            match ui.drag(Edge(column)) {
                Some(drag) if drag.clicks == 2 => self.resize(column, self.natural_width(ui, column)),
                Some(drag) if drag.clicks == 0 => self.resize(column, drag.at.x - x0),
                _ => {}
            }
        }
        ui.frame.unsettled |= dragged.is_some();
    }

    fn drag_header(&mut self, place: usize, drag: Drag, left: f64) {
        self.was_dragged &= drag.clicks == 0;
        if drag.is_for_menu {
            return self.select(self.cursor.row, place, false);
        }
        let to = self.place_at(drag.at.x - left);
        if drag.clicks == 0 && to != place && to < self.shown.len() {
            self.move_column(place, to);
            // A narrow column that passes a wide one would be passed by it again at once.
            let is_under_mouse = self.place_at(drag.at.x - left) == to;
            self.move_column(to, if is_under_mouse { to } else { place });
            self.was_dragged = true;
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
        let icon = self.sheet.column_icon(column);
        if numeric {
            let words = ui.width(name, Font::Strong) + ui.width(detail, Font::Tiny) + 7.0;
            inner = inner.cut_right(words + icon.map_or(0.0, |_| ICON + 2.0));
        }
        if let Some(icon) = icon {
            ui.icon(inner.cut_left(ICON), icon, theme.faint);
            inner.cut_left(2.0);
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
