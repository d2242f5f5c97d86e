//! Coloured text on the grid of cells.

use piet_common::Color;
use piet_common::kurbo::Rect;

use super::cut::Cut;
use super::editing::cells;
use super::listing::{Hue, Listing, Span};
use super::node::{Node, Role};
use super::theme::Font;
use super::ui::Ui;

pub(crate) fn line_height(font: Font) -> f64 {
    if let Font::Code(size) = font { (f64::from(size) * 1.55).round() } else { super::theme::ROW }
}

impl Ui<'_> {
    /// Draws `text`, which starts at byte `start` of what `spans` colour, with its first cell at the left of `row`.
    pub(crate) fn code_row(&mut self, row: Rect, text: (&str, usize), spans: &[Span], font: Font) {
        self.code_row_from((row, 0), text, spans, font);
    }

    /// The same for a text that starts at that column of its row.
    pub(crate) fn code_row_from(
        &mut self,
        (row, mut column): (Rect, usize),
        (text, start): (&str, usize),
        spans: &[Span],
        font: Font,
    ) {
        let cell = self.fonts.cell(font);
        let last_column = ((self.clip.x1 - row.x0) / cell).max(0.0) as usize + 1;
        let end = start + cells::offset_at(text.chars(), last_column.saturating_sub(column) + cells::TAB);
        let first = spans.partition_point(|span| span.range.end <= start);
        for span in spans[first..].iter().take_while(|span| span.range.start < end) {
            let part = &text[span.range.start.max(start) - start..span.range.end.min(end) - start];
            let color = self.ink(span.hue);
            column = cells::pieces(part, column, |column, piece| {
                let x = row.x0 + column as f64 * cell;
                if x + piece.len() as f64 * cell >= self.clip.x0
                    && let Some(layout) = self.fonts.layout(piece, font, color, None)
                {
                    self.line_of_text(Rect { x0: x, ..row }, layout, font);
                }
            });
        }
    }

    /// The listing's text on one line.
    pub(crate) fn code_line(&mut self, row: Rect, listing: &Listing, font: Font) {
        self.add(Node::new(Role::Label, row).named(listing.text.clone()));
        self.clipped(row, |ui| ui.code_row(row, (&listing.text, 0), &listing.spans, font));
    }

    /// Wrapped text that takes its height from `column`.
    pub(crate) fn listing(&mut self, column: &mut Rect, listing: &mut Listing, font: Font) {
        listing.wrap((column.width() / self.fonts.cell(font)) as usize);
        let height = line_height(font);
        let rect = column.cut_top(listing.rows.len() as f64 * height);
        let row_at = |y: f64| (((y - rect.y0) / height).max(0.0) as usize).min(listing.rows.len());
        for index in row_at(self.clip.y0)..row_at(self.clip.y1 + height) {
            let (range, y0) = (listing.rows[index].clone(), rect.y0 + index as f64 * height);
            let row = Rect { y0, y1: y0 + height, ..rect };
            self.add(Node::new(Role::Label, row).named(listing.text[range.clone()].to_owned()));
            self.code_row(row, (&listing.text[range.clone()], range.start), &listing.spans, font);
        }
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
