//! A one-line text field.

use piet_common::TextLayout;
use piet_common::kurbo::{Point, Rect};

use super::cut::Cut;
use super::editing::Buffer;
use super::editing::cells::glyph;
use super::icons::Icon;
use super::id::{Id, Identity};
use super::node::{Caret, Node, Role, Shape};
use super::theme::{Font, RADIUS, S};
use super::ui::Ui;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Search,
    Secret,
    /// Its hint is the value that holds while it is empty.
    Preset,
}

pub(crate) struct Field {
    id: Id,
    label: String,
    hint: String,
    kind: Kind,
    takes_tab: bool,
}

impl Field {
    /// `label` names it for a screen reader, and is its hint unless it is given another.
    pub(crate) fn new(label: String, part: impl Identity) -> Self {
        Self { id: Id::new(part), hint: label.clone(), label, kind: Kind::Plain, takes_tab: false }
    }

    pub(crate) fn hint(self, hint: &str) -> Self {
        Self { hint: hint.to_owned(), ..self }
    }

    pub(crate) fn taking_tab(self, takes_tab: bool) -> Self {
        Self { takes_tab, ..self }
    }

    pub(crate) fn search(self) -> Self {
        Self { kind: Kind::Search, ..self }
    }

    pub(crate) fn secret(self, is_secret: bool) -> Self {
        Self { kind: if is_secret { Kind::Secret } else { self.kind }, ..self }
    }

    pub(crate) fn preset(self, value: &str) -> Self {
        Self { kind: Kind::Preset, ..self.hint(value) }
    }
}

impl Ui<'_> {
    pub(crate) fn field(&mut self, rect: Rect, field: Field, buffer: &mut Buffer) {
        let role = if field.kind == Kind::Secret { Role::Password } else { Role::Field };
        let node = Node { takes_tab: field.takes_tab, ..Node::new(role, rect) };
        self.within(node.part(field.id.clone()).named(field.label.clone()), |ui| {
            ui.field_contents(rect, &field, buffer);
            if role == Role::Field {
                ui.describe(|node| (node.value, node.selection) = (Some(buffer.text()), buffer.selection()));
            }
        });
    }

    fn field_contents(&mut self, rect: Rect, Field { id, hint, kind, .. }: &Field, buffer: &mut Buffer) {
        let (theme, focused) = (self.theme, self.has_focus(id.clone()));
        self.panel(rect, theme.surface);
        if focused {
            self.outline(rect, RADIUS, theme.accent, 1.5);
        }
        if focused && self.input.has_arrived {
            buffer.select(0..usize::MAX);
        }
        let mut inner = rect.padded(S, 0.0);
        if *kind == Kind::Search {
            self.icon_left(&mut inner, Icon::SEARCH, theme.faint);
        }
        if buffer.is_empty() {
            self.label(
                inner,
                hint,
                Font::Body,
                if *kind == Kind::Preset && !focused { theme.text } else { theme.faint },
            );
        }
        let text = buffer.text();
        let shown: String = text.chars().map(|c| if *kind == Kind::Secret { '•' } else { glyph(c) }).collect();
        let Some(layout) = self.fonts.layout(&shown, Font::Body, theme.text, None) else { return };
        let x_of = |offset: usize| {
            let index = layout.text().chars().take(text[..offset].chars().count()).map(char::len_utf8).sum();
            layout.hit_test_text_position(index).point.x
        };
        let left = inner.x0 - if focused { (x_of(buffer.caret()) - inner.width() + 2.0).max(0.0) } else { 0.0 };
        if let Some(drag) = self.drag(id.clone()) {
            let index = layout.hit_test_point(Point::new(drag.at.x - left, 1.0)).idx;
            let chars = layout.text().get(..index).map_or(0, |before| before.chars().count());
            buffer.click(text.chars().take(chars).map(char::len_utf8).sum(), drag.clicks, drag.extend);
        }
        self.clipped(inner.inflate(1.0, 0.0), |ui| {
            let (line, selection) = (inner.middle(18.0), buffer.selection());
            if focused {
                let (x0, x1) = (left + x_of(selection.start), left + x_of(selection.end));
                ui.fill(Rect { x0, x1, ..line }, theme.selection);
                let x0 = (left + x_of(buffer.caret())).round();
                let rect = Rect { x0, x1: x0 + 1.0, ..line };
                ui.frame.caret = Some(Caret { rect, font: Font::Body, is_secret: *kind == Kind::Secret });
                ui.fill(rect, theme.text);
            }
            let origin = (left, (inner.center().y - layout.size().height / 2.0).round());
            ui.shape(Rect::from_origin_size(origin, layout.size()), Shape::Text(layout.clone()));
        });
    }
}
