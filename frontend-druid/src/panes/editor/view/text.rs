//! The SQL itself. Only what is in view is lexed and laid out.

use std::ops::Range;

use ide99_core::assist::Unknown;
use ide99_workbench::Purpose;

use crate::pane::{Intent, Model};
use crate::panes::editor::assisting::describe;
use crate::panes::editor::message::{Message, Part, TEXT_MENU};
use crate::panes::editor::state::Editor;
use crate::panes::editor::tab::Tab;
use crate::widgets::editing::Buffer;
use crate::widgets::theme::{Font, S, XS};
use crate::widgets::{Caret, Color, Cut, Drag, Node, Point, Rect, Role, Scroll, Ui, line_height};

/// Rows in view that span more bytes than this are lexed one by one, each only as far as it can be seen.
const LEXED_AT_ONCE: usize = 32 << 10;
const PADDING: f64 = S;
/// Left free at the right of wrapped text, for the scrollbar and the caret.
const SPARE_COLUMNS: usize = 3;

/// Where the text's cells are on screen.
#[derive(Clone, Copy)]
struct Cells {
    left: f64,
    top: f64,
    width: f64,
    height: f64,
    font: Font,
}

impl Cells {
    fn scrolled(self, scroll: &Scroll) -> Self {
        Self { left: self.left - scroll.x.offset, top: self.top - scroll.y.offset, ..self }
    }

    fn rect(self, row: usize, columns: Range<usize>) -> Rect {
        let (x, y) = (|column| self.left + column as f64 * self.width, self.top + row as f64 * self.height);
        Rect::new(x(columns.start), y, x(columns.end), y + self.height)
    }

    /// The cell that starts at `offset`.
    fn at(self, buffer: &Buffer, offset: usize) -> Rect {
        let row = buffer.row_of(offset);
        let column = buffer.column_in(row, offset);
        self.rect(row, column..column + 1)
    }

    /// The part of `range` that lies in the bytes `seen` of `row`, with one cell for a line break.
    fn part(self, buffer: &Buffer, (row, seen): (usize, &Range<usize>), range: &Range<usize>) -> Option<Rect> {
        (range.start <= seen.end && range.end > seen.start && !range.is_empty() && buffer.row_of(range.start) <= row)
            .then(|| {
                let end = buffer.column_in(row, range.end.min(seen.end)) + usize::from(range.end > seen.end);
                self.rect(row, buffer.column_in(row, range.start.max(seen.start))..end)
            })
    }

    /// The nearest boundary between characters.
    fn offset(self, buffer: &Buffer, at: Point) -> usize {
        let row = ((at.y - self.top) / self.height) as usize;
        if row < buffer.row_count() {
            buffer.offset_in(row, ((at.x - self.left) / self.width).round() as usize)
        } else {
            buffer.len()
        }
    }
}

impl Editor {
    pub(super) fn text(&mut self, ui: &mut Ui, mut rect: Rect, model: &Model) {
        let (unknown, font, place) = (self.unknown().to_vec(), Font::Code(model.settings.font_size), self.place());
        let (tab, found) = (&mut self.tabs[self.active], &self.find.found);
        let node = Node::new(Role::Editor, rect).part(Part::Text).named(tab.title.clone()).menu(TEXT_MENU);
        let (width, digits) = (ui.fonts.cell(font), (tab.buffer.line_count().ilog10() + 1).max(2));
        let gutter = rect.cut_left((f64::from(digits) * width + 30.0).round());
        let cells = Cells { left: rect.x0 + XS, top: rect.y0 + PADDING, width, height: line_height(font), font };
        let columns = ((rect.width() / width) as usize).saturating_sub(SPARE_COLUMNS).max(8);
        tab.buffer.wrap(model.settings.word_wrap.then_some(columns));
        if let Some(drag) = ui.drag(Part::Text) {
            self.due = (ui.input.held.command && drag.clicks == 1 && !drag.is_for_menu).then_some(Message::Definition);
            tab.add_or_place(drag, cells.scrolled(&tab.scroll), ui.input.held.alt);
        }
        let view = tab.follow_caret(rect, cells, model.settings.word_wrap);
        ui.within(node, |ui| {
            let mut scroll = tab.scroll;
            ui.scrolled(rect, Part::Text, &mut scroll, |ui, _, scroll| {
                tab.rows(ui, cells.scrolled(scroll), scroll, (found, &unknown))
            });
            tab.scroll = scroll;
            ui.clipped(Rect { y1: view.y1, ..gutter }, |ui| tab.numbers(ui, gutter, cells.scrolled(&scroll)));
        });
        let cells = cells.scrolled(&tab.scroll);
        if let Some(popup) = &mut self.popup {
            popup.anchor = cells.at(&tab.buffer, popup.range.start).intersect(view);
        }
        let hint = self.hint.as_ref().filter(|hint| hint.place == place && ui.has_focus(Part::Text));
        self.tip = hint.map(|hint| (cells.at(&tab.buffer, tab.buffer.caret()).intersect(view), hint.text.clone()));
        if ui.input.is_resting && ui.is_hovered(Part::Text) && view.contains(ui.input.pointer) {
            let offset = cells.offset(&tab.buffer, ui.input.pointer);
            let cell = cells.at(&tab.buffer, offset);
            if cell.inflate(width, 0.0).contains(ui.input.pointer) {
                let looked = tab.look_up(offset, model);
                let fault = unknown.iter().find(|it| it.span.start <= offset && offset <= it.span.end);
                let fault = fault.map(|it| ui.tr(if it.is_table { "editor-no-table" } else { "editor-no-column" }));
                self.tip = fault.or_else(|| describe(ui.strings, &looked)).map(|text| (cell, text));
                self.wanted = looked.wanted;
            }
        }
    }
}

impl Tab {
    fn add_or_place(&mut self, drag: Drag, cells: Cells, adds: bool) {
        let (offset, selection) = (cells.offset(&self.buffer, drag.at), self.buffer.selection());
        match drag.clicks {
            1 if adds => self.buffer.add_caret(|buffer| buffer.place(offset, false)),
            _ if adds || drag.is_for_menu && (selection.start..=selection.end).contains(&offset) => {}
            _ => self.buffer.click(offset, drag.clicks, drag.extend),
        }
        self.scroll.follow = drag.clicks == 0;
    }

    /// Sizes the scroll, and returns what its bars leave of `rect`.
    fn follow_caret(&mut self, rect: Rect, Cells { width, height, .. }: Cells, is_wrapped: bool) -> Rect {
        let Self { buffer, scroll, .. } = self;
        let (row, follows) = (buffer.row_of(buffer.caret()), std::mem::take(&mut scroll.follow));
        let column = buffer.column_in(row, buffer.caret());
        scroll.y.content = buffer.row_count() as f64 * height + 2.0 * PADDING;
        scroll.fit(rect);
        if follows {
            scroll.y.reveal(row as f64 * height..(row + 1) as f64 * height + 2.0 * PADDING);
        }
        let longest =
            || scroll.y.rows(height, buffer.line_count()).map(|line| buffer.line_chars(line)).max().unwrap_or(0);
        scroll.x.content = if is_wrapped { 0.0 } else { (longest().max(column) + 4) as f64 * width };
        let view = scroll.fit(rect);
        if follows {
            scroll.x.reveal(column.saturating_sub(4) as f64 * width..(column + 4) as f64 * width);
        }
        self.page = scroll.y.page(height);
        view
    }

    fn rows_in_view(&self, scroll: &Scroll, cells: Cells) -> Range<usize> {
        let rows = scroll.y.rows(cells.height, self.buffer.row_count());
        rows.start.saturating_sub(1)..rows.end
    }

    fn rows(&mut self, ui: &mut Ui, cells: Cells, scroll: &Scroll, (found, unknown): (&[Range<usize>], &[Unknown])) {
        let (theme, rows, brackets) = (ui.theme, self.rows_in_view(scroll, cells), self.surroundings().brackets);
        let Self { buffer, restarts, run, .. } = self;
        let fault = run.underline.as_ref().filter(|(revision, _)| *revision == buffer.revision());
        let bytes = buffer.row(rows.start).start..buffer.row(rows.end.max(rows.start + 1) - 1).end;
        let all_spans = (bytes.len() <= LEXED_AT_ONCE).then(|| restarts.spans(buffer, bytes.clone()));
        let first_column = (scroll.x.offset / cells.width) as usize;
        let last_column = ((scroll.x.offset + scroll.x.view) / cells.width) as usize + 1;
        let carets: Vec<_> = buffer
            .carets()
            .filter(|(selection, _)| selection.start <= bytes.end && selection.end >= bytes.start)
            .collect();
        for row in rows {
            let whole = buffer.row(row);
            let seen = if scroll.x.content > 0.0 {
                buffer.offset_at(row, first_column)..buffer.offset_at(row, last_column)
            } else {
                whole
            };
            let part = |range: &Range<usize>| cells.part(buffer, (row, &seen), range);
            let mut mark = |range: &Range<usize>, color: Color| part(range).map(|part| ui.fill(part, color));
            let matches = &found[found.partition_point(|range| range.end <= seen.start)..];
            matches
                .iter()
                .take_while(|range| range.start < seen.end)
                .for_each(|range| _ = mark(range, theme.warning.with_alpha(0.22)));
            brackets.iter().flatten().for_each(|at| _ = mark(&(*at..at + 1), theme.accent.with_alpha(0.22)));
            carets.iter().for_each(|(selection, _)| _ = mark(selection, theme.selection));
            unknown.iter().filter_map(|it| part(&it.span)).for_each(|part| ui.squiggle(part, theme.warning));
            fault.and_then(|(_, range)| part(range)).into_iter().for_each(|part| ui.squiggle(part, theme.danger));
            let own_spans = all_spans.is_none().then(|| restarts.spans(buffer, seen.clone()));
            let spans = all_spans.as_deref().or(own_spans.as_deref()).unwrap_or_default();
            let start = (cells.rect(row, 0..1), buffer.column_in(row, seen.start));
            ui.code_row_from(start, (&buffer.slice(seen.clone()), seen.start), spans, cells.font);
        }
        if buffer.is_empty() {
            let hint = ui.strings.with("editor-hint", &[("keys", &ui.shortcut(Intent::Run(Purpose::Execute)))]);
            ui.label(Rect { x1: ui.clip.x1, ..cells.rect(0, 0..1) }.padded(XS, 0.0), &hint, cells.font, theme.faint);
        }
        if ui.has_focus(Part::Text) {
            let bar = |offset| {
                Some(cells.at(buffer, offset)).map(|cell| Rect { x0: cell.x0 - 1.0, x1: cell.x0 + 1.0, ..cell })
            };
            ui.frame.caret = bar(buffer.caret()).map(|rect| Caret { rect, font: cells.font, is_secret: false });
            carets.iter().filter_map(|(_, caret)| bar(*caret)).for_each(|rect| ui.fill(rect, theme.accent));
        }
        let value = buffer.slice(bytes.start..bytes.end.min(bytes.start + LEXED_AT_ONCE)).into_owned();
        let [start, end] = [buffer.selection().start, buffer.selection().end]
            .map(|at| at.saturating_sub(bytes.start).min(value.len()));
        ui.describe(|node| (node.value, node.selection) = (Some(value), start..end));
    }

    /// With a bar beside the statement that Run would take.
    fn numbers(&mut self, ui: &mut Ui, gutter: Rect, cells: Cells) {
        let (statement, buffer) = (self.surroundings().statement, &self.buffer);
        let is_marked = buffer.selection().is_empty() && !statement.is_empty();
        let marked = buffer.row_of(statement.start)..=buffer.row_of(statement.end);
        for row in self.rows_in_view(&self.scroll, cells) {
            let mut rect = Rect { x0: gutter.x0, x1: gutter.x1 - 6.0, ..cells.rect(row, 0..1) };
            let (bar, start) = (rect.cut_right(2.0), buffer.row(row).start);
            if is_marked && marked.contains(&row) {
                ui.fill(bar, ui.theme.accent.with_alpha(0.4));
            }
            rect.cut_right(S);
            let line = buffer.line_of(start);
            if buffer.line(line).start == start {
                let color = if line == buffer.line_of(buffer.caret()) { ui.theme.text } else { ui.theme.faint };
                ui.label_right(&mut rect, &(line + 1).to_string(), cells.font, color, 0.0);
            }
        }
    }
}
