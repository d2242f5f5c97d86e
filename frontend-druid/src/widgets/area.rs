//! A field of many lines, which wrap.

use std::ops::Range;

use piet_common::kurbo::Rect;

use super::code::line_height;
use super::cut::Cut;
use super::editing::{Buffer, cells};
use super::id::{Id, Identity};
use super::listing::{Hue, Span};
use super::node::{Caret, Node, Role};
use super::scroll::Scroll;
use super::theme::{DATA, RADIUS, S};
use super::ui::Ui;
use crate::keys::{Chord, Clipboard, Key};

#[derive(Default)]
pub(crate) struct Area {
    pub buffer: Buffer,
    scroll: Scroll,
    text: String,
    rows: Vec<Range<usize>>,
    /// The revision and the width that `text` and `rows` are for.
    wrapped: Option<(u64, usize)>,
}

impl Area {
    pub(crate) fn new(text: &str) -> Self {
        Self { buffer: Buffer::new(text), ..Self::default() }
    }

    pub(crate) fn at_end(text: &str) -> Self {
        Self { buffer: Buffer::at_end(text), ..Self::default() }
    }

    /// Says whether the key was one for text.
    pub(crate) fn key(&mut self, chord: &Chord, clipboard: &mut dyn Clipboard) -> bool {
        let page = self.scroll.y.page(line_height(DATA)) as isize;
        self.scroll.follow = true;
        let by = match chord.key {
            Key::Up => -1,
            Key::Down => 1,
            Key::PageUp => -page,
            Key::PageDown => page,
            Key::Char('/' | 'd') if chord.command => return false,
            _ => return self.buffer.editor_key(chord, page, clipboard),
        };
        self.wrap(self.wrapped.map_or(80, |(_, columns)| columns));
        let (row, column) = self.place_of(self.buffer.caret());
        self.buffer.place(self.offset_at(row.saturating_add_signed(by), column), chord.shift);
        true
    }

    fn wrap(&mut self, columns: usize) {
        let wanted = (self.buffer.revision(), columns);
        if self.wrapped.replace(wanted) != Some(wanted) {
            self.text = self.buffer.text();
            self.rows = cells::wrap(&self.text, columns);
        }
    }

    /// The row and the column.
    fn place_of(&self, offset: usize) -> (usize, usize) {
        let row = self.rows.partition_point(|row| row.start <= offset).saturating_sub(1);
        (row, cells::width(self.text[self.rows[row].start..offset.max(self.rows[row].start)].chars()))
    }

    fn offset_at(&self, row: usize, column: usize) -> usize {
        self.rows
            .get(row)
            .map_or(self.text.len(), |row| row.start + cells::offset_at(self.text[row.clone()].chars(), column))
    }
}

impl Ui<'_> {
    pub(crate) fn area(&mut self, rect: Rect, (name, part): (String, impl Identity), area: &mut Area) {
        let (id, width, height) = (Id::new(part), self.fonts.cell(DATA), line_height(DATA));
        let (inner, focused) = (rect.padded(S, S), self.has_focus(id.clone()));
        area.wrap(((inner.width() - 14.0) / width).max(1.0) as usize);
        if let Some(drag) = self.drag(id.clone()) {
            let row = ((drag.at.y - inner.y0 + area.scroll.y.offset) / height) as usize;
            let offset = area.offset_at(row, ((drag.at.x - inner.x0) / width).round() as usize);
            area.buffer.click(offset, drag.clicks, drag.extend);
        }
        let (mut scroll, caret, selection) = (area.scroll, area.place_of(area.buffer.caret()), area.buffer.selection());
        scroll.y.content = area.rows.len() as f64 * height;
        scroll.fit(inner);
        if std::mem::take(&mut scroll.follow) {
            scroll.y.reveal(caret.0 as f64 * height..(caret.0 + 1) as f64 * height);
        }
        self.within(Node::new(Role::Field, rect).part(id.clone()).named(name), |ui| {
            ui.panel(rect, ui.theme.surface);
            if focused {
                ui.outline(rect, RADIUS, ui.theme.accent, 1.5);
            }
            let mut seen = 0..0;
            ui.scrolled(inner.inflate(1.0, 0.0), id, &mut scroll, |ui, moved, scroll| {
                let cells = |row: usize, columns: Range<usize>| {
                    let (x, y0) = (|column| inner.x0 + column as f64 * width, moved.y0 + row as f64 * height);
                    Rect::new(x(columns.start), y0, x(columns.end), y0 + height)
                };
                for row in scroll.y.rows(height, area.rows.len()) {
                    let range = area.rows[row].clone();
                    seen = if seen.is_empty() { range.start } else { seen.start }..range.end;
                    let column =
                        |at: usize| cells::width(area.text[range.start..at.clamp(range.start, range.end)].chars());
                    ui.fill(cells(row, column(selection.start)..column(selection.end)), ui.theme.selection);
                    let spans = [Span { range: range.clone(), hue: Hue::Plain }];
                    ui.code_row(cells(row, 0..1), (&area.text[range.clone()], range.start), &spans, DATA);
                }
                if focused {
                    let rect = cells(caret.0, caret.1..caret.1).inflate(0.5, 0.0);
                    ui.frame.caret = Some(Caret { rect, font: DATA, is_secret: false });
                    ui.fill(rect, ui.theme.text);
                }
            });
            let [start, end] = [selection.start, selection.end].map(|at| at.clamp(seen.start, seen.end) - seen.start);
            ui.describe(|node| (node.value, node.selection) = (Some(area.text[seen].to_owned()), start..end));
        });
        area.scroll = scroll;
    }
}
