//! The SQL editor. Only the lines in view are lexed and laid out.

use std::ops::Range;

use druid::{Color, Rect};
use ide99_core::sql;

use crate::app::tabs::Tab;
use crate::app::{Action, App, Area};
use crate::editor::buffer::Buffer;
use crate::editor::complete::Kind;
use crate::paint::theme::{DATA, Font, L, M, ROW, S, XS};
use crate::paint::{Cut, Icon, Ui, line_height};

/// Lines in view that span more bytes than this are lexed one by one, each only as far as it can be seen.
const LEXED_AT_ONCE: usize = 32 << 10;
const PADDING: f64 = S;

/// Where the text's cells are on screen.
#[derive(Clone, Copy)]
struct Cells {
    left: f64,
    top: f64,
    width: f64,
    height: f64,
}

impl Cells {
    fn rect(self, line: usize, columns: Range<usize>) -> Rect {
        let (x, y) = (|column| self.left + column as f64 * self.width, self.top + line as f64 * self.height);
        Rect::new(x(columns.start), y, x(columns.end), y + self.height)
    }

    /// The part of `range` that lies on `line`, with one cell for a line break.
    fn part(self, buffer: &Buffer, line: usize, range: &Range<usize>) -> Option<Rect> {
        let bounds = buffer.line(line);
        (range.start <= bounds.end && range.end > bounds.start && !range.is_empty()).then(|| {
            let end = buffer.column_of(range.end.min(bounds.end)) + usize::from(range.end > bounds.end);
            self.rect(line, buffer.column_of(range.start.max(bounds.start))..end)
        })
    }
}

/// Returns the cell where the word being completed starts.
pub(super) fn show(ui: &mut Ui, mut rect: Rect, app: &mut App) -> Rect {
    let font = Font::Code(app.settings.font_size);
    let (width, height) = (ui.fonts.cell(font), line_height(font));
    app.found();
    let found = app.find.as_ref().map_or(&[][..], |find| &find.found);
    let tab = &mut app.tabs[app.active];
    let statement = statement_lines(tab);
    let Tab { buffer, scroll, page, run, .. } = tab;
    let underline = run.outcome.underline.clone().filter(|(revision, _)| *revision == buffer.revision());

    let focused = ui.focusable(Action::Focus(Area::Editor));
    let drag = ui.draggable(rect, Action::Focus(Area::Editor));
    let digits = (buffer.line_count().ilog10() + 1).max(2);
    let gutter = rect.cut_left((f64::from(digits) * width + 30.0).round());
    let cells_at = |x: f64, y: f64| Cells { left: rect.x0 + XS - x, top: rect.y0 + PADDING - y, width, height };
    if let Some(drag) = drag {
        let cells = cells_at(scroll.x.offset, scroll.y.offset);
        let (line, column) =
            (((drag.at.y - cells.top) / height) as usize, ((drag.at.x - cells.left) / width).round() as usize);
        buffer.click(
            if line < buffer.line_count() { buffer.offset_at(line, column) } else { buffer.len() },
            drag.clicks,
            drag.extend,
        );
        scroll.follow = drag.clicks == 0;
    }
    let (caret_line, caret_column) = (buffer.line_of(buffer.caret()), buffer.column_of(buffer.caret()));
    (scroll.x.view, scroll.y.view) = (rect.width(), rect.height());
    scroll.y.content = buffer.line_count() as f64 * height + 2.0 * PADDING;
    let follow = std::mem::take(&mut scroll.follow);
    if follow {
        scroll.y.reveal(caret_line as f64 * height..(caret_line + 1) as f64 * height + 2.0 * PADDING);
    }
    let longest = scroll.y.rows(height, buffer.line_count()).map(|line| buffer.line_chars(line)).max().unwrap_or(0);
    scroll.x.content = (longest.max(caret_column) + 4) as f64 * width;
    if follow {
        scroll.x.reveal(caret_column.saturating_sub(4) as f64 * width..(caret_column + 4) as f64 * width);
    }
    *page = scroll.y.page(height);

    ui.scrolled(rect, Area::Editor, scroll, |ui, _, scroll| {
        let (cells, theme) = (cells_at(scroll.x.offset, scroll.y.offset), ui.theme);
        let lines = scroll.y.rows(height, buffer.line_count());
        let lines = lines.start.saturating_sub(1)..lines.end;
        if ui.canvas.is_none() || lines.is_empty() {
            return;
        }
        let bytes = buffer.line(lines.start).start..buffer.line(lines.end - 1).end;
        let all_spans = (bytes.len() <= LEXED_AT_ONCE).then(|| buffer.spans(bytes));
        let last_column = ((scroll.x.offset + rect.width()) / width) as usize + 1;
        for line in lines {
            let seen = buffer.line(line).start..buffer.offset_at(line, last_column);
            let mut mark =
                |range: &Range<usize>, color: Color| cells.part(buffer, line, range).map(|part| ui.fill(part, color));
            let matches = &found[found.partition_point(|range| range.end <= seen.start)..];
            for range in matches.iter().take_while(|range| range.start < seen.end).take(200) {
                mark(range, theme.warning.with_alpha(0.22));
            }
            mark(&buffer.selection(), theme.selection);
            if let Some(part) = underline.as_ref().and_then(|(_, range)| cells.part(buffer, line, range)) {
                ui.squiggle(part, theme.danger);
            }
            let own_spans = all_spans.is_none().then(|| buffer.spans(seen.clone()));
            let spans = all_spans.as_deref().or(own_spans.as_deref()).unwrap_or_default();
            ui.code_row(cells.rect(line, 0..1), (&buffer.slice(seen.clone()), seen.start), spans, font);
        }
        if buffer.is_empty() {
            let hint = ui.strings.with(
                "editor-hint",
                &[("keys", &Action::Run(ide99_workbench::Purpose::Execute).shortcut().unwrap_or_default())],
            );
            ui.label(Rect { x1: rect.x1, ..cells.rect(0, 0..1) }.padded(XS, 0.0), &hint, font, theme.faint);
        }
        if focused {
            let caret = cells.rect(caret_line, caret_column..caret_column);
            ui.fill(Rect { x0: caret.x0 - 1.0, x1: caret.x0 + 1.0, ..caret }, theme.accent);
        }
    });

    let cells = cells_at(scroll.x.offset, scroll.y.offset);
    ui.clipped(gutter, |ui| {
        let lines = scroll.y.rows(height, buffer.line_count());
        for line in lines.start.saturating_sub(1)..lines.end {
            let mut row = Rect { x0: gutter.x0, x1: gutter.x1 - 6.0, ..cells.rect(line, 0..1) };
            let bar = row.cut_right(2.0);
            if statement.contains(&line) {
                ui.fill(bar, ui.theme.accent.with_alpha(0.4));
            }
            row.cut_right(S);
            let color = if line == caret_line { ui.theme.text } else { ui.theme.faint };
            ui.label_right(&mut row, &(line + 1).to_string(), font, color, 0.0);
        }
    });
    let column = app.popup.as_ref().map_or(caret_column, |popup| buffer.column_of(popup.range.start));
    cells.rect(caret_line, column..column + 1)
}

/// The lines that Run would take.
fn statement_lines(tab: &mut Tab) -> Range<usize> {
    let buffer = &mut tab.buffer;
    if !buffer.selection().is_empty() {
        return 0..0;
    }
    let key = (buffer.revision(), buffer.caret());
    tab.statement.take_if(|(known, _)| *known != key);
    let find = || {
        let (text, start) = buffer.near_caret();
        let bytes = sql::statement_at(&text, buffer.caret() - start);
        (key, bytes.map_or(0..0, |bytes| buffer.line_of(start + bytes.start)..buffer.line_of(start + bytes.end) + 1))
    };
    tab.statement.get_or_insert_with(find).1.clone()
}

pub(super) fn completions(ui: &mut Ui, anchor: Rect, bounds: Rect, app: &mut App) {
    const WIDTH: f64 = 360.0;
    let Some(popup) = app.popup.as_ref().filter(|_| bounds.contains(anchor.center())) else { return };
    let height = popup.suggestions.len().min(8) as f64 * ROW + M;
    let x = (anchor.x0 - 34.0).min(bounds.x1 - WIDTH - S);
    let y = if anchor.y1 + height < bounds.y1 { anchor.y1 + 2.0 } else { anchor.y0 - height - 2.0 };
    let rect = Rect::from_origin_size((x, y), (WIDTH, height)).round();
    ui.popup(rect, S, ui.theme.raised);
    let list = app.lists.entry(Area::Completions).or_default();
    let cursor = list.cursor;
    ui.list(rect.padded(0.0, 6.0), Area::Completions, list, (popup.suggestions.len(), ROW), |ui, mut row, index| {
        let (suggestion, theme) = (&popup.suggestions[index], ui.theme);
        ui.row_face(row.inflate(6.0, 0.0), index == cursor, false);
        let (icon, color) = match suggestion.kind {
            Kind::Column => (Icon::COLUMN, theme.muted),
            Kind::Table => (Icon::TABLE, theme.accent),
            Kind::Schema => (Icon::FOLDER, theme.muted),
            Kind::Function => (Icon::FUNCTION, theme.accent),
            Kind::Keyword => (Icon::CODE, theme.keyword),
        };
        ui.icon_left(&mut row, icon, color);
        ui.label_left(&mut row, &suggestion.text, DATA, theme.text, L);
        ui.label_right(&mut row, &suggestion.detail, Font::Tiny, theme.muted, 0.0);
    });
}
