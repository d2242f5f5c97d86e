//! Coloured text on the grid of cells.

use std::ops::Range;

use druid::piet::TextLayout;
use druid::{Color, Rect, RenderContext};

use super::text::baseline_drop;
use super::theme::{DATA, Font};
use super::{Cut, Ui};
use crate::editor::cells;
use crate::editor::syntax::{self, Hue, Listing, Span};

pub(crate) fn line_height(font: Font) -> f64 {
    if let Font::Code(size) = font { (f64::from(size) * 1.55).round() } else { super::theme::ROW }
}

impl Ui<'_, '_> {
    /// Draws `text`, which starts at byte `start` of what `spans` colour, with its first cell at the left of `row`.
    pub(crate) fn code_row(&mut self, row: Rect, (text, start): (&str, usize), spans: &[Span], font: Font) {
        if self.canvas.is_none() {
            return;
        }
        let cell = self.fonts.cell(font);
        let baseline = (row.center().y + baseline_drop(font)).round();
        let last_column = ((self.clip.x1 - row.x0) / cell).max(0.0) as usize + 1;
        let end = start + cells::offset_at(text.chars(), last_column);
        let first = spans.partition_point(|span| span.range.end <= start);
        let mut column = 0;
        for span in spans[first..].iter().take_while(|span| span.range.start < end) {
            let part = &text[span.range.start.max(start) - start..span.range.end.min(end) - start];
            let color = self.ink(span.hue);
            column = cells::pieces(part, column, |column, piece| {
                let x = row.x0 + column as f64 * cell;
                if x + piece.len() as f64 * cell >= self.clip.x0
                    && let Some(layout) = self.fonts.layout(piece, font, color, None)
                    && let Some(canvas) = &mut self.canvas
                {
                    canvas.draw_text(&layout, (x, baseline - layout.line_metric(0).map_or(0.0, |line| line.baseline)));
                }
            });
        }
    }

    /// The start of some SQL, on one line.
    pub(crate) fn sql_line(&mut self, row: Rect, sql: &str) {
        let columns = (row.width() / self.fonts.cell(DATA)) as usize;
        let line = syntax::one_line(sql, columns.saturating_sub(1));
        self.clipped(row, |ui| ui.code_row(row, (&line, 0), &syntax::sql_spans(&line, 0), DATA));
    }

    /// Wrapped text that takes its height from `column`. Returns the rows that are in view.
    pub(crate) fn listing(&mut self, column: &mut Rect, listing: &mut Listing, font: Font) -> Range<usize> {
        listing.wrap((column.width() / self.fonts.cell(font)) as usize);
        let height = line_height(font);
        let rect = column.cut_top(listing.rows.len() as f64 * height);
        let row_at = |y: f64| (((y - rect.y0) / height).max(0.0) as usize).min(listing.rows.len());
        let shown = row_at(self.clip.y0)..row_at(self.clip.y1 + height);
        for index in shown.clone() {
            let (range, y0) = (listing.rows[index].clone(), rect.y0 + index as f64 * height);
            let row = Rect { y0, y1: y0 + height, ..rect };
            self.code_row(row, (&listing.text[range.clone()], range.start), &listing.spans, font);
        }
        shown
    }

    fn ink(&self, hue: Hue) -> Color {
        match hue {
            Hue::Plain => self.theme.text,
            Hue::Keyword => self.theme.keyword,
            Hue::Name => self.theme.accent,
            Hue::String => self.theme.string,
            Hue::Number => self.theme.number,
            Hue::Sign => self.theme.muted,
            Hue::Comment => self.theme.faint,
            Hue::Hidden => self.theme.danger,
        }
    }
}
