//! The cursor's row alone, with a line for each column.

use piet_common::kurbo::Rect;

use super::state::{Grid, Sheet};
use crate::widgets::cut::Cut;
use crate::widgets::id::Id;
use crate::widgets::node::{Node, Role};
use crate::widgets::theme::{Font, M, ROW, S};
use crate::widgets::ui::Ui;

impl<T: Sheet> Grid<T> {
    pub(super) fn show_form(&mut self, ui: &mut Ui, node: Node, id: Id) {
        let (rect, count) = (node.rect, if self.sheet.size().0 == 0 { 0 } else { self.shown.len() });
        if let Some(drag) = self.drag(ui, &id) {
            self.select(self.cursor.row, ((drag.at.y - rect.y0 + self.form_scroll.y.offset) / ROW) as usize, false);
        }
        let mut scroll = self.form_scroll;
        scroll.y.content = count as f64 * ROW + S;
        scroll.fit(rect);
        if std::mem::take(&mut self.scroll.follow) {
            scroll.y.reveal(self.cursor.column as f64 * ROW..(self.cursor.column + 1) as f64 * ROW + S);
        }
        let (focused, mut cursor_rect) = (ui.has_focus(id.clone()), Rect::ZERO);
        ui.within(node, |ui| {
            ui.scrolled(rect, id, &mut scroll, |ui, moved, scroll| {
                for place in scroll.y.rows(ROW, count) {
                    let y0 = moved.y0 + place as f64 * ROW;
                    let mut line = Rect { y0, y1: y0 + ROW, ..moved };
                    ui.within(Node::new(Role::GridRow, line), |ui| {
                        ui.rule_below(line, ui.theme.hairline);
                        let mut title = line.cut_left((rect.width() * 0.3).min(300.0).round()).padded(M, 0.0);
                        let (name, detail) = self.sheet.heading(self.shown[place]);
                        ui.label_left(&mut title, name, Font::Strong, ui.theme.text, 6.0);
                        ui.label(title, detail, Font::Tiny, ui.theme.faint);
                        cursor_rect = self.cell(ui, line, (self.cursor.row, place), focused).unwrap_or(cursor_rect);
                    });
                }
            });
        });
        (self.form_scroll, self.cursor_rect) = (scroll, cursor_rect);
    }
}
