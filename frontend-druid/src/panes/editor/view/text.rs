//! The SQL itself. Only the lines in view are lexed and laid out.

use std::ops::Range;

use ide99_core::sql;
use ide99_workbench::Purpose;

use crate::pane::Intent;
use crate::panes::editor::message::{Part, TEXT_MENU};
use crate::panes::editor::state::Editor;
use crate::panes::editor::tab::Tab;
use crate::widgets::editing::Buffer;
use crate::widgets::theme::{Font, S, XS};
use crate::widgets::{Caret, Color, Cut, Drag, Node, Rect, Role, Scroll, Ui, line_height};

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
    font: Font,
}

impl Cells {
    fn scrolled(self, scroll: &Scroll) -> Self {
        Self { left: self.left - scroll.x.offset, top: self.top - scroll.y.offset, ..self }
    }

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

impl Editor {
    pub(super) fn text(&mut self, ui: &mut Ui, mut rect: Rect, font: Font) {
        let (tab, found) = (&mut self.tabs[self.active], &self.find.found);
        let node = Node::new(Role::Editor, rect).part(Part::Text).named(tab.title.clone()).menu(TEXT_MENU);
        let (width, digits) = (ui.fonts.cell(font), (tab.buffer.line_count().ilog10() + 1).max(2));
        let gutter = rect.cut_left((f64::from(digits) * width + 30.0).round());
        let cells = Cells { left: rect.x0 + XS, top: rect.y0 + PADDING, width, height: line_height(font), font };
        ui.drag(Part::Text).into_iter().for_each(|drag| tab.take_drag(drag, cells.scrolled(&tab.scroll)));
        let view = tab.follow_caret(rect, cells);
        ui.within(node, |ui| {
            let mut scroll = tab.scroll;
            ui.scrolled(rect, Part::Text, &mut scroll, |ui, _, scroll| {
                tab.lines(ui, cells.scrolled(scroll), scroll, found)
            });
            tab.scroll = scroll;
            ui.clipped(Rect { y1: view.y1, ..gutter }, |ui| tab.numbers(ui, gutter, cells.scrolled(&scroll)));
        });
        if let Some(popup) = &mut self.popup {
            let (line, column) = (tab.buffer.line_of(popup.range.start), tab.buffer.column_of(popup.range.start));
            popup.anchor = cells.scrolled(&tab.scroll).rect(line, column..column + 1).intersect(view);
        }
    }
}

impl Tab {
    fn take_drag(&mut self, drag: Drag, cells: Cells) {
        let line = ((drag.at.y - cells.top) / cells.height) as usize;
        let column = ((drag.at.x - cells.left) / cells.width).round() as usize;
        let offset =
            if line < self.buffer.line_count() { self.buffer.offset_at(line, column) } else { self.buffer.len() };
        let selection = self.buffer.selection();
        if !drag.is_for_menu || !(selection.start..=selection.end).contains(&offset) {
            self.buffer.click(offset, drag.clicks, drag.extend);
        }
        self.scroll.follow = drag.clicks == 0;
    }

    /// Sizes the scroll, and returns what its bars leave of `rect`.
    fn follow_caret(&mut self, rect: Rect, Cells { width, height, .. }: Cells) -> Rect {
        let Self { buffer, scroll, .. } = self;
        let (line, column) = (buffer.line_of(buffer.caret()), buffer.column_of(buffer.caret()));
        let follows = std::mem::take(&mut scroll.follow);
        scroll.y.content = buffer.line_count() as f64 * height + 2.0 * PADDING;
        scroll.fit(rect);
        if follows {
            scroll.y.reveal(line as f64 * height..(line + 1) as f64 * height + 2.0 * PADDING);
        }
        let longest = scroll.y.rows(height, buffer.line_count()).map(|line| buffer.line_chars(line)).max().unwrap_or(0);
        scroll.x.content = (longest.max(column) + 4) as f64 * width;
        let view = scroll.fit(rect);
        if follows {
            scroll.x.reveal(column.saturating_sub(4) as f64 * width..(column + 4) as f64 * width);
        }
        self.page = scroll.y.page(height);
        view
    }

    fn lines_in_view(&self, scroll: &Scroll, cells: Cells) -> Range<usize> {
        let lines = scroll.y.rows(cells.height, self.buffer.line_count());
        lines.start.saturating_sub(1)..lines.end
    }

    fn lines(&mut self, ui: &mut Ui, cells: Cells, scroll: &Scroll, found: &[Range<usize>]) {
        let (theme, lines) = (ui.theme, self.lines_in_view(scroll, cells));
        let Self { buffer, restarts, run, .. } = self;
        let underline = run.underline.as_ref().filter(|(revision, _)| *revision == buffer.revision());
        let bytes = buffer.line(lines.start).start..buffer.line(lines.end.max(lines.start + 1) - 1).end;
        let all_spans = (bytes.len() <= LEXED_AT_ONCE).then(|| restarts.spans(buffer, bytes.clone()));
        let last_column = ((scroll.x.offset + scroll.x.view) / cells.width) as usize + 1;
        for line in lines {
            let seen = buffer.line(line).start..buffer.offset_at(line, last_column);
            let mut mark =
                |range: &Range<usize>, color: Color| cells.part(buffer, line, range).map(|part| ui.fill(part, color));
            let matches = &found[found.partition_point(|range| range.end <= seen.start)..];
            for range in matches.iter().take_while(|range| range.start < seen.end).take(200) {
                mark(range, theme.warning.with_alpha(0.22));
            }
            mark(&buffer.selection(), theme.selection);
            if let Some(part) = underline.and_then(|(_, range)| cells.part(buffer, line, range)) {
                ui.squiggle(part, theme.danger);
            }
            let own_spans = all_spans.is_none().then(|| restarts.spans(buffer, seen.clone()));
            let spans = all_spans.as_deref().or(own_spans.as_deref()).unwrap_or_default();
            ui.code_row(cells.rect(line, 0..1), (&buffer.slice(seen.clone()), seen.start), spans, cells.font);
        }
        if buffer.is_empty() {
            let hint = ui.strings.with("editor-hint", &[("keys", &ui.shortcut(Intent::Run(Purpose::Execute)))]);
            ui.label(Rect { x1: ui.clip.x1, ..cells.rect(0, 0..1) }.padded(XS, 0.0), &hint, cells.font, theme.faint);
        }
        if ui.has_focus(Part::Text) {
            let column = buffer.column_of(buffer.caret());
            let rect = cells.rect(buffer.line_of(buffer.caret()), column..column).inflate(1.0, 0.0);
            ui.frame.caret = Some(Caret { rect, font: cells.font, is_secret: false });
            ui.fill(rect, theme.accent);
        }
        let value = buffer.slice(bytes.start..bytes.end.min(bytes.start + LEXED_AT_ONCE)).into_owned();
        let [start, end] = [buffer.selection().start, buffer.selection().end]
            .map(|at| at.saturating_sub(bytes.start).min(value.len()));
        ui.describe(|node| (node.value, node.selection) = (Some(value), start..end));
    }

    fn numbers(&mut self, ui: &mut Ui, gutter: Rect, cells: Cells) {
        let (statement, caret_line) = (self.statement_lines(), self.buffer.line_of(self.buffer.caret()));
        for line in self.lines_in_view(&self.scroll, cells) {
            let mut row = Rect { x0: gutter.x0, x1: gutter.x1 - 6.0, ..cells.rect(line, 0..1) };
            let bar = row.cut_right(2.0);
            if statement.contains(&line) {
                ui.fill(bar, ui.theme.accent.with_alpha(0.4));
            }
            row.cut_right(S);
            let color = if line == caret_line { ui.theme.text } else { ui.theme.faint };
            ui.label_right(&mut row, &(line + 1).to_string(), cells.font, color, 0.0);
        }
    }

    /// The lines that Run would take.
    fn statement_lines(&mut self) -> Range<usize> {
        let Self { buffer, restarts, statement, .. } = self;
        if !buffer.selection().is_empty() {
            return 0..0;
        }
        let key = (buffer.revision(), buffer.caret());
        statement.take_if(|(known, _)| *known != key);
        let find = || {
            let (text, start) = restarts.near_caret(buffer);
            let bytes = sql::statement_at(&text, buffer.caret() - start);
            (
                key,
                bytes.map_or(0..0, |bytes| buffer.line_of(start + bytes.start)..buffer.line_of(start + bytes.end) + 1),
            )
        };
        statement.get_or_insert_with(find).1.clone()
    }
}
