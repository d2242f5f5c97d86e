//! A card over the window.

use piet_common::kurbo::Rect;

use super::controls::{Button, Look};
use super::cut::Cut;
use super::id::Identity;
use super::node::{Node, Role};
use super::theme::{Font, M, XL};
use super::ui::Ui;

impl Ui<'_> {
    /// As tall as what `draw` cuts from its column.
    pub(crate) fn dialog(&mut self, title: &str, width: f64, mut draw: impl FnMut(&mut Self, &mut Rect)) {
        let mut all = |ui: &mut Self, column: &mut Rect| {
            ui.paragraph(column, title, Font::Title, ui.theme.text);
            column.cut_top(M);
            draw(ui, column);
        };
        let window = self.clip;
        self.modal();
        self.fill(window, self.theme.scrim);
        let height = self.measure(Rect::new(0.0, 0.0, width - 2.0 * XL, 0.0), &mut all) + 40.0;
        let top = (window.height() * 0.12).min(window.height() - height - M).max(0.0);
        let card = Rect::from_origin_size(((window.width() - width) / 2.0, top), (width, height)).round();
        self.within(Node::new(Role::Dialog, card).named(title.to_owned()), |ui| {
            ui.popup(card, M, ui.theme.surface);
            all(ui, &mut card.padded(XL, 20.0).endless());
        });
    }

    /// At the right of `row`.
    pub(crate) fn yes_or_cancel(&mut self, row: &mut Rect, yes: Button, look: Look, cancel: impl Identity) {
        self.button_right(row, yes.look(look));
        self.button_right(row, Button::new(self.tr("button-cancel"), cancel));
    }
}
