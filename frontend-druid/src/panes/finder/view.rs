//! The field and its matches, at the top of the window.

use super::state::{Finder, Message, Part};
use crate::pane::looks::tone_of;
use crate::pane::{Model, objects};
use crate::widgets::theme::{CONTROL, Font, L, M, ROW, S};
use crate::widgets::{Cut, Field, Node, Rect, Role, Ui};

const WIDTH: f64 = 680.0;
const MOST_ROWS: usize = 12;

impl Finder {
    pub(super) fn show(&mut self, ui: &mut Ui, window: Rect, model: &Model) {
        ui.modal();
        ui.add(Node::new(Role::Decoration, window).sends(Message::Close));
        let height = self.shown.len().clamp(1, MOST_ROWS) as f64 * CONTROL + CONTROL + ROW + 30.0;
        let mut rect = Rect::from_origin_size(((window.width() - WIDTH) / 2.0, 64.0), (WIDTH, height)).round();
        ui.within(Node::new(Role::Dialog, rect).named(ui.tr("finder-open")), |ui| {
            ui.popup(rect, M, ui.theme.raised);
            rect = rect.padded(4.0, 10.0);
            let field = Field::new(ui.tr("finder-hint"), Part::Query).search();
            ui.field(rect.cut_top(CONTROL + 2.0).padded(6.0, 0.0), field, &mut self.typed);
            rect.cut_top(S);
            let (note, color) =
                self.problem.clone().map_or((ui.tr("finder-keys"), ui.theme.faint), |why| (why, ui.theme.danger));
            ui.label(rect.cut_bottom(ROW).padded(M, 0.0), &note, Font::Small, color);
            if self.shown.is_empty() {
                let id = if self.is_asking || self.entered.is_some() { "list-loading" } else { "list-no-match" };
                ui.label(rect.padded(L, 0.0), &ui.tr(id), Font::Body, ui.theme.muted);
            }
            let (shown, is_mixed) = (&self.shown, model.connections.open().nth(1).is_some());
            let (node, row) =
                (Node::new(Role::List, rect).id(Part::Matches), |node: Node, at| node.sends(Message::Choose(at)));
            ui.list(node, &mut self.list, (shown.len(), CONTROL), row, |ui, mut row, at| {
                let ((connection, object), theme) = (&shown[at], ui.theme);
                let (icon, color) = objects::icon(object, theme);
                ui.icon_left(&mut row, icon, color);
                if let Some(link) = model.connections.get(*connection).filter(|_| is_mixed) {
                    ui.label_right(&mut row, &link.name, Font::Caption, theme.ink(tone_of(link.saved.environment)), S);
                }
                let place: Vec<_> = [&object.schema].into_iter().chain(&object.table).map(String::as_str).collect();
                ui.label_right(&mut row, &objects::kind_name(ui.strings, object.kind), Font::Small, theme.faint, S);
                ui.label_left(&mut row, &object.name, Font::Body, theme.text, S);
                ui.label_left(&mut row, &place.join("."), Font::Small, theme.muted, S);
                ui.label_left(&mut row, &object.detail, Font::Small, theme.faint, 0.0);
            });
        });
    }
}
