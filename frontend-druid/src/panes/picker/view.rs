//! A menu beside what opened it, or the palette at the top of the window.

use super::state::{Message, Picker, Query};
use crate::pane::Picking;
use crate::widgets::theme::{CONTROL, Font, ICON, L, M, ROW, S};
use crate::widgets::{Cut, Field, Icon, Item, Node, Rect, Role, Ui};

const GAP: f64 = 9.0;
const PALETTE_WIDTH: f64 = 560.0;
const PALETTE_ROWS: usize = 12;

#[derive(Debug, PartialEq)]
struct Items;

impl Picker {
    pub(super) fn show(&mut self, ui: &mut Ui, window: Rect) {
        ui.modal();
        ui.add(Node::new(Role::Decoration, window).sends(Message::Close));
        match &self.picking {
            Some(Picking::Menu(beside, _)) => self.menu(ui, window, *beside),
            Some(Picking::Search(hint, _)) => self.palette(ui, window, hint.clone()),
            None => {}
        }
    }

    fn menu(&self, ui: &mut Ui, window: Rect, beside: Rect) {
        let widths = self.shown.iter().map(|it| ui.width(&it.label, Font::Body) + ui.width(&it.detail, Font::Small));
        let width = widths.fold(140.0, f64::max) + 80.0;
        let rules = self.shown.iter().skip(1).filter(|item| item.starts_group).count();
        let height = self.shown.len() as f64 * ROW + rules as f64 * GAP + M;
        // Under a button it ends where the button does.
        let x = if beside.width() > 0.0 { beside.x1 - width } else { beside.x0 }.min(window.x1 - width - S);
        let y = (beside.y1 + 4.0).min(window.y1 - height - S);
        let rect = Rect::from_origin_size((x.max(0.0), y.max(0.0)), (width, height)).round();
        ui.within(Node::new(Role::Menu, rect).part(Items), |ui| {
            ui.popup(rect, S, ui.theme.raised);
            let mut column = rect.padded(6.0, 6.0);
            for (index, item) in self.shown.iter().enumerate() {
                if index > 0 && item.starts_group {
                    ui.fill(column.cut_top(GAP).middle(1.0), ui.theme.border);
                }
                let (row, is_cursor) = (column.cut_top(ROW), index == self.list.cursor);
                let node = Node::new(Role::MenuItem, row).named(item.label.clone()).disabled(!item.is_enabled);
                ui.within(node.sends(Message::Choose(index)).selected(is_cursor), |ui| {
                    let is_hovered = item.is_enabled && ui.is_hovered(Message::Choose(index));
                    ui.row_face(row, is_cursor && ui.input.is_keyboard, is_hovered);
                    line(ui, row.padded(6.0, 0.0), item);
                });
            }
        });
    }

    fn palette(&mut self, ui: &mut Ui, window: Rect, hint: String) {
        let rows = self.shown.len().clamp(1, PALETTE_ROWS) as f64 * CONTROL;
        let origin = ((window.width() - PALETTE_WIDTH) / 2.0, 64.0);
        let mut rect = Rect::from_origin_size(origin, (PALETTE_WIDTH, rows + CONTROL + 30.0)).round();
        ui.within(Node::new(Role::Dialog, rect).named(hint.clone()), |ui| {
            ui.popup(rect, M, ui.theme.raised);
            rect = rect.padded(4.0, 10.0);
            ui.field(rect.cut_top(CONTROL + 2.0).padded(6.0, 0.0), Field::new(hint, Query).search(), &mut self.query);
            rect.cut_top(S);
            if self.shown.is_empty() {
                ui.label(rect.padded(L, 0.0), &ui.tr("list-no-match"), Font::Body, ui.theme.muted);
            }
            let row = |node: Node, index: usize| {
                let item = &self.shown[index];
                node.named(item.label.clone()).sends(Message::Choose(index)).disabled(!item.is_enabled)
            };
            let draw = |ui: &mut Ui, rect, index: usize| line(ui, rect, &self.shown[index]);
            ui.list(Node::new(Role::List, rect).id(Items), &mut self.list, (self.shown.len(), CONTROL), row, draw);
        });
    }
}

fn line(ui: &mut Ui, mut row: Rect, item: &Item) {
    let (theme, mark) = (ui.theme, row.cut_left(ICON));
    if item.is_checked {
        ui.icon(mark, Icon::CHECK, theme.accent);
    } else if let Some(tone) = item.tone {
        ui.dot(mark, theme.ink(tone));
    }
    let dimmed = theme.faint.with_alpha(0.7);
    ui.label_right(&mut row, &item.detail, Font::Small, if item.is_enabled { theme.muted } else { dimmed }, 0.0);
    ui.label(row.padded(6.0, 0.0), &item.label, Font::Body, if item.is_enabled { theme.text } else { dimmed });
}
