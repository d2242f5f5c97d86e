//! The editor's parts of the window.

mod bars;
mod strip;
mod text;

use super::message::{Message, Part};
use super::state::Editor;
use crate::pane::{Model, Slot};
use crate::widgets::theme::{BAR, Font, L, Tone};
use crate::widgets::{Cut, Id, Rect, Ui};

impl Editor {
    pub(super) fn show(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        match slot {
            Slot::Banner => {
                self.popup.take_if(|_| !ui.has_focus(Part::Text) || ui.drag(Part::Text).is_some());
                if let Some((reason, _)) = &self.keeping.failed {
                    ui.banner(rect, &ui.strings.with("window-tabs-problem", &[("reason", reason)]), Tone::Danger, None);
                }
            }
            Slot::Above if model.is_data_tab => self.strip(ui, *rect, model),
            Slot::Above => {
                self.strip(ui, rect.cut_top(BAR), model);
                bars::agent_mark(ui, rect, self.tab());
                self.find_bar(ui, rect);
                let (session, mut below) = (model.session(self.tab().id), *rect);
                bars::transaction(ui, &mut below, session);
                bars::stopped_script(ui, &mut below, self.tab(), session);
                self.text(ui, below, model);
                ui.home(Part::Text);
            }
            Slot::Float => {
                self.tip
                    .take()
                    .filter(|(cell, _)| cell.area() > 0.0)
                    .into_iter()
                    .for_each(|(cell, text)| ui.tip(cell, &text, true));
                self.popup.iter_mut().for_each(|it| it.show(ui, *rect, |at| Id::new(Message::Accept(at))));
            }
            Slot::Status if model.shows_editor() && !model.is_data_tab => {
                let buffer = &self.tab().buffer;
                let place = format!("{}:{}", buffer.line_of(buffer.caret()) + 1, buffer.column_of(buffer.caret()) + 1);
                ui.label_right(rect, &place, Font::Small, ui.theme.muted, L);
            }
            _ => {}
        }
    }
}
