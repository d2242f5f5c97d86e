//! Labels and paragraphs.

use std::borrow::Cow;

use ide99_core::clip;
use piet_common::kurbo::{Rect, Size, Vec2};
use piet_common::{Color, TextLayout};

use super::cut::Cut;
use super::fonts::Layout;
use super::node::{Node, Role, Shape};
use super::theme::{Font, ICON, L, M, RADIUS, S};
use super::ui::Ui;

/// How many characters a screen reader gets of a label that is cut.
const MOST_SPOKEN: usize = 500;

/// For names that may differ only at their end, as two databases of one server do.
pub(crate) fn clip_middle(text: &str, most: usize) -> Cow<'_, str> {
    let count = text.chars().count();
    if count <= most {
        return text.into();
    }
    let (start, end) = (text.chars().take(most / 2), text.chars().skip(count - most.div_ceil(2)));
    start.chain(['…']).chain(end).collect()
}

impl Ui<'_> {
    pub(crate) fn width(&mut self, text: &str, font: Font) -> f64 {
        self.fonts.layout(text, font, self.theme.text, None).map_or(0.0, |layout| layout.size().width.ceil())
    }

    /// One line at the left of `rect`, cut with an ellipsis if it does not fit. Returns its width.
    pub(crate) fn label(&mut self, rect: Rect, text: &str, font: Font, color: Color) -> f64 {
        self.fitted(rect, text, (font, color), clip)
    }

    /// As a label, but cut in the middle.
    pub(crate) fn name(&mut self, rect: Rect, text: &str, font: Font, color: Color) -> f64 {
        self.fitted(rect, text, (font, color), clip_middle)
    }

    fn fitted(
        &mut self,
        rect: Rect,
        text: &str,
        (font, color): (Font, Color),
        cut: fn(&str, usize) -> Cow<str>,
    ) -> f64 {
        // No glyph is narrower than this, so the rest could not be seen.
        let mut kept = text.chars().take((rect.width() / 2.5).max(0.0) as usize + 2).count();
        let mut shown = cut(text, kept);
        let Some(mut layout) = self.fonts.layout(&shown, font, color, None) else { return 0.0 };
        while layout.size().width > rect.width() + 1.0 && kept > 0 {
            kept = ((kept as f64 * rect.width() / layout.size().width) as usize).saturating_sub(1);
            shown = cut(text, kept);
            layout = self.fonts.layout(&shown, font, color, None).unwrap_or(layout);
        }
        let width = layout.size().width.ceil();
        let node = self.line_of_text(Rect { x0: rect.x0.round(), ..rect }, layout, font);
        node.role = Role::Label;
        if shown != text {
            node.label = clip(text, MOST_SPOKEN).into_owned();
        }
        width
    }

    /// Placed by baseline: a fallback font would change the height, and with it the middle.
    pub(super) fn line_of_text(&mut self, row: Rect, layout: Layout, font: Font) -> &mut Node {
        let baseline = layout.line_metric(0).map_or(0.0, |line| line.baseline);
        let origin = (row.x0, (row.center().y + baseline_drop(font)).round() - baseline);
        self.shape(Rect::from_origin_size(origin, layout.size()), Shape::Text(layout))
    }

    /// A label that takes its width, and `gap`, from the left of `row`.
    pub(crate) fn label_left(&mut self, row: &mut Rect, text: &str, font: Font, color: Color, gap: f64) {
        if row.width() > ICON {
            let width = self.label(*row, text, font, color);
            row.cut_left(width + gap);
        }
    }

    /// A label that takes its width, and `gap`, from the right of `row`.
    pub(crate) fn label_right(&mut self, row: &mut Rect, text: &str, font: Font, color: Color, gap: f64) {
        let width = self.width(text, font);
        self.label(row.cut_right(width), text, font, color);
        row.cut_right(gap);
    }

    pub(crate) fn label_centered(&mut self, rect: Rect, text: &str, font: Font, color: Color) {
        let spare = (rect.width() - self.width(text, font)).max(0.0);
        self.label(Rect { x0: rect.x0 + spare / 2.0, ..rect }, text, font, color);
    }

    pub(crate) fn paragraph_size(&mut self, text: &str, font: Font, width: f64) -> Size {
        let layout = self.fonts.layout(text, font, self.theme.text, Some(width.max(ICON)));
        layout.map_or(Size::ZERO, |layout| layout.size().ceil())
    }

    /// Below `anchor` or above it, wherever it fits.
    pub(crate) fn tip(&mut self, anchor: Rect, text: &str, prefers_above: bool) {
        const WIDEST: f64 = 520.0;
        let size = self.paragraph_size(text, Font::Small, WIDEST) + Size::new(L, M);
        let (x, above) = (anchor.x0.min(self.clip.x1 - size.width - S), anchor.y0 - size.height - 6.0);
        let is_above = prefers_above && above > 0.0 || anchor.y1 + size.height + L > self.clip.y1;
        let rect = Rect::from_origin_size((x, if is_above { above.max(0.0) } else { anchor.y1 + 6.0 }), size);
        self.rounded(rect, RADIUS, self.theme.text);
        let mut inner = rect.with_size((WIDEST, size.height)) + Vec2::new(S, 6.0);
        self.paragraph(&mut inner, text, Font::Small, self.theme.surface);
    }

    /// Wrapped text that takes its height from the top of `column`.
    pub(crate) fn paragraph(&mut self, column: &mut Rect, text: &str, font: Font, color: Color) {
        let Some(layout) = self.fonts.layout(text, font, color, Some(column.width().max(ICON))) else { return };
        let rect = column.cut_top(layout.size().height.ceil());
        self.shape(rect.with_origin(rect.origin().round()), Shape::Text(layout)).role = Role::Label;
    }
}

/// How far below the middle of a line its baseline is.
fn baseline_drop(font: Font) -> f64 {
    match font {
        Font::Null | Font::Tiny | Font::Small | Font::Caption => 4.0,
        Font::Body | Font::Strong => 4.6,
        Font::Title => 6.0,
        Font::Code(size) => f64::from(size) * 0.35,
    }
}
