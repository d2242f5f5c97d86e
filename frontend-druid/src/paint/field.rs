//! A one-line text field.

use druid::piet::TextLayout;
use druid::{Point, Rect, RenderContext};

use super::theme::{Font, RADIUS, S};
use super::{Cut, Icon, Ui};
use crate::app::{Action, Area, Field};
use crate::editor::buffer::Buffer;
use crate::editor::cells::glyph;

impl Ui<'_, '_> {
    pub(crate) fn field(&mut self, rect: Rect, field: Field, buffer: &mut Buffer, hint: &str) {
        let (theme, action) = (self.theme, Action::Focus(Area::Field(field)));
        let focused = self.focusable(action);
        let drag = self.draggable(rect, action);
        self.panel(rect, theme.surface);
        if focused {
            self.outline(rect, RADIUS, theme.accent, 1.5);
        }
        let mut inner = rect.padded(S, 0.0);
        if field.searches() {
            self.icon_left(&mut inner, Icon::SEARCH, theme.faint);
        }
        if buffer.is_empty() {
            self.label(
                inner,
                hint,
                Font::Body,
                if field == Field::RowLimit && !focused { theme.text } else { theme.faint },
            );
        }
        let text = buffer.text();
        let shown: String = text.chars().map(|c| if field == Field::Password { '•' } else { glyph(c) }).collect();
        let Some(layout) = self.fonts.layout(&shown, Font::Body, theme.text, None) else { return };
        let x_of = |offset: usize| {
            let index = layout.text().chars().take(text[..offset].chars().count()).map(char::len_utf8).sum();
            layout.hit_test_text_position(index).point.x
        };
        let left = inner.x0 - if focused { (x_of(buffer.caret()) - inner.width() + 2.0).max(0.0) } else { 0.0 };
        if let Some(drag) = drag {
            let index = layout.hit_test_point(Point::new(drag.at.x - left, 1.0)).idx;
            let chars = layout.text().get(..index).map_or(0, |before| before.chars().count());
            buffer.click(text.chars().take(chars).map(char::len_utf8).sum(), drag.clicks, drag.extend);
        }
        self.clipped(inner.inflate(1.0, 0.0), |ui| {
            let (line, selection) = (inner.middle(18.0), buffer.selection());
            if focused {
                let (x0, x1) = (left + x_of(selection.start), left + x_of(selection.end));
                ui.fill(Rect { x0, x1, ..line }, theme.selection);
                let caret = (left + x_of(buffer.caret())).round();
                ui.fill(Rect { x0: caret, x1: caret + 1.0, ..line }, theme.text);
            }
            if let Some(canvas) = &mut ui.canvas {
                canvas.draw_text(&layout, (left, (inner.center().y - layout.size().height / 2.0).round()));
            }
        });
    }
}
