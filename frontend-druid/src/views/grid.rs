//! The result grid. Only the cells in view are drawn.

use druid::Rect;

use crate::app::{Action, Area, Handle};
use crate::grid::Grid;
use crate::paint::theme::{DATA, Font, ICON, ROW, S, XL};
use crate::paint::{Cut, Icon, Ui};

const HEADER: f64 = 30.0;
const CELL_PADDING: f64 = 10.0;

pub(super) fn show(ui: &mut Ui, mut rect: Rect, grid: &mut Grid) {
    let (theme, count) = (ui.theme, grid.table.row_count());
    if grid.widths.is_empty() {
        grid.widths = (0..grid.table.columns().len()).map(|column| natural_width(ui, grid, column)).collect();
    }
    let mut header = rect.cut_top(HEADER);
    let whole = rect;
    let digits = f64::from(count.max(10).ilog10() + 1);
    let numbers = rect.cut_left((digits * ui.fonts.cell(DATA) + XL).round());
    header.cut_left(numbers.width());

    let focused = ui.focusable(Action::Focus(Area::Grid));
    if let Some(drag) = ui.draggable(whole, Action::Focus(Area::Grid)) {
        let row = ((drag.at.y - rect.y0 + grid.scroll.y.offset) / ROW) as usize;
        if drag.from.x < rect.x0 {
            grid.select_rows(row, drag.extend);
        } else {
            grid.select(row, grid.column_at(drag.at.x - rect.x0 + grid.scroll.x.offset), drag.extend);
        }
        grid.scroll.follow = drag.clicks == 0;
    }
    let mut scroll = grid.scroll;
    (scroll.x.view, scroll.y.view) = (rect.width(), rect.height());
    (scroll.x.content, scroll.y.content) = (grid.widths.iter().sum::<f64>() + S, count as f64 * ROW + S);
    if std::mem::take(&mut scroll.follow) {
        scroll.y.reveal(grid.cursor.row as f64 * ROW..(grid.cursor.row + 1) as f64 * ROW + S);
        scroll.x.reveal(grid.column_span(grid.cursor.column));
    }
    grid.page = scroll.y.page(ROW);
    ui.scrolled(rect, Area::Grid, &mut scroll, |ui, moved, scroll| {
        cells(ui, moved, scroll.y.rows(ROW, count), grid, focused);
    });
    grid.scroll = scroll;

    ui.clipped(numbers, |ui| {
        for row in scroll.y.rows(ROW, count) {
            let top = numbers.y0 + row as f64 * ROW - scroll.y.offset;
            let mut line = Rect { y0: top, y1: top + ROW, ..numbers };
            stripe(ui, line, row);
            line.cut_right(CELL_PADDING);
            let color = if grid.selection().0.contains(&row) && focused { theme.text } else { theme.faint };
            ui.label_right(&mut line, &(row + 1).to_string(), DATA, color, 0.0);
        }
    });
    ui.rule_below(Rect { x0: whole.x0, ..header }, theme.border);
    ui.clipped(header, |ui| headers(ui, header, grid));
    if count == 0 && grid.table.is_complete() {
        ui.label_centered(whole, &ui.tr("results-no-rows"), Font::Body, theme.muted);
    }
}

fn natural_width(ui: &mut Ui, grid: &Grid, column: usize) -> f64 {
    let described = &grid.table.columns()[column];
    let title =
        ui.width(&described.name, Font::Strong).min(240.0) + ui.width(&described.type_name, Font::Tiny) + ICON + S;
    (grid.natural_cells(column) as f64 * ui.fonts.cell(DATA) + 2.0).max(title).ceil() + 2.0 * CELL_PADDING
}

/// The columns that can be seen in `clip`, each with its left and right edge, when the first starts at `left`.
fn columns_in_view(grid: &Grid, mut left: f64, clip: Rect) -> Vec<(usize, f64, f64)> {
    let place = |(column, width): (usize, &f64)| {
        left += width;
        (column, left - width, left)
    };
    grid.widths.iter().enumerate().map(place).filter(|(_, x0, x1)| *x1 > clip.x0 && *x0 < clip.x1).collect()
}

fn stripe(ui: &mut Ui, line: Rect, row: usize) {
    if row % 2 == 1 {
        ui.fill(line, ui.theme.stripe);
    }
}

fn cells(ui: &mut Ui, moved: Rect, rows: std::ops::Range<usize>, grid: &Grid, focused: bool) {
    let (theme, (selected_rows, selected_columns)) = (ui.theme, grid.selection());
    let columns = columns_in_view(grid, moved.x0, ui.clip);
    let is_range = selected_rows.len() * selected_columns.len() > 1;
    for row in rows.filter(|_| ui.canvas.is_some()).collect::<Vec<_>>() {
        let y0 = moved.y0 + row as f64 * ROW;
        stripe(ui, Rect { y0, y1: y0 + ROW, ..ui.clip }, row);
        for &(column, x0, x1) in &columns {
            let cell = Rect::new(x0, y0, x1, y0 + ROW);
            if selected_rows.contains(&row) && selected_columns.contains(&column) {
                ui.fill(cell, if focused || is_range { theme.selection } else { theme.hover });
            }
            if focused && (row, column) == (grid.cursor.row, grid.cursor.column) {
                ui.outline(cell, 2.0, theme.accent, 1.0);
            }
            let (text, color) = grid.table.cell(row, column).map_or(("NULL", theme.faint), |text| (text, theme.text));
            let mut inner = cell.padded(CELL_PADDING, 0.0);
            if grid.table.is_numeric(column) {
                inner = inner.cut_right(text.len() as f64 * ui.fonts.cell(DATA));
            }
            let font = if grid.table.cell(row, column).is_none() { Font::Null } else { DATA };
            ui.label(inner, text, font, color);
        }
    }
}

fn headers(ui: &mut Ui, header: Rect, grid: &mut Grid) {
    let theme = ui.theme;
    let columns = columns_in_view(grid, header.x0 - grid.scroll.x.offset, header);
    for &(column, x0, x1) in &columns {
        let cell = Rect { x0, x1, y1: header.y1 - 1.0, ..header };
        if ui.hit(cell, Action::Sort(column)) {
            ui.fill(cell, theme.hover);
        }
        ui.rule_right(cell.padded(0.0, 7.0), theme.border);
        let (described, mut inner) = (&grid.table.columns()[column], cell.padded(CELL_PADDING, 0.0));
        let arrow =
            grid.sort.filter(|(sorted, _)| *sorted == column).map(|(_, down)| if down { Icon::DOWN } else { Icon::UP });
        let used = ui.width(&described.name, Font::Strong) + ui.width(&described.type_name, Font::Tiny) + 6.0;
        let numeric = grid.table.is_numeric(column);
        if let Some(arrow) = arrow {
            ui.icon(if numeric { inner.cut_left(ICON) } else { inner.cut_right(ICON) }, arrow, theme.accent);
        }
        if numeric {
            inner = inner.cut_right(used + 1.0);
        }
        ui.label_left(&mut inner, &described.name, Font::Strong, theme.text, 6.0);
        ui.label(inner, &described.type_name, Font::Tiny, theme.faint);
    }
    for (column, x0, x1) in columns {
        match ui.draggable(Rect { x0: x1 - 4.0, x1: x1 + 4.0, ..header }, Action::Drag(Handle::Column(column))) {
            Some(drag) if drag.clicks == 2 => grid.resize(column, natural_width(ui, grid, column)),
            Some(drag) if drag.clicks == 0 => grid.resize(column, drag.at.x - x0),
            _ => {}
        }
    }
}
