//! The pane under the editor, or a data tab's whole screen.

mod bars;
mod comparison;
mod dialogs;
mod inspector;

use ide99_core::data::Kind;

use super::editing::{Editor, reference_of};
use super::message::{Browsing, Edit, GRID_MENU, Look, Message, Page, Part};
use super::outcome::Note;
use super::rows::Rows;
use super::state::Results;
use super::tab::{Loading, Tab};
use super::{plan, texts};
use crate::pane::looks::not_connected;
use crate::pane::{Model, Phase, Slot};
use crate::widgets::grid::Sheet;
use crate::widgets::theme::{BAR, Font, L, M, ROW, XS};
use crate::widgets::{Button, Cut, Field, Icon, Id, Node, Rect, Role, Ui};

impl Results {
    pub(super) fn show(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        match slot {
            Slot::Banner => {
                self.popup.take_if(|_| !ui.has_focus(Part::Filter));
                if let Some(Editor::InCell { was_left, .. }) = self.editing.as_mut().map(|it| &mut it.editor) {
                    *was_left = !ui.has_focus(Part::Value);
                }
            }
            Slot::Below => self.below(ui, *rect, model),
            Slot::Status if model.shows_editor() => self.summary(ui, rect, model),
            Slot::Float => {
                let accept = |at| Id::new(Message::Browse(Browsing::Accept(at)));
                self.popup.iter_mut().for_each(|popup| popup.show(ui, *rect, accept));
            }
            Slot::Modal => self.dialog(ui, model),
            _ => {}
        }
    }

    fn below(&mut self, ui: &mut Ui, mut rect: Rect, model: &Model) {
        if !model.is_data_tab {
            ui.fill(rect.cut_top(1.0), ui.theme.border);
        }
        let Some(tab) = self.tabs.get_mut(&model.tab).filter(|tab| tab.data.is_some() || !tab.outcome.is_blank())
        else {
            return blank(ui, rect, model, model.session(model.tab).is_running());
        };
        if tab.data.is_some() {
            bars::data(ui, rect.cut_top(BAR), tab, (self.is_inspecting, &mut self.popup), model);
            ui.home(Part::Page);
        } else {
            bars::pages(ui, rect.cut_top(BAR - XS), tab, self.is_inspecting, model);
        }
        bars::troubles(ui, &mut rect, tab);
        bars::work(ui, &mut rect, tab, model);
        if self.find.is_open && tab.outcome.rows().is_some() {
            bars::find(ui, rect.cut_top(BAR), &mut self.find);
        }
        let (mut scroll, is_loading) = (tab.outcome.scroll, is_loading(tab));
        if let Some(rows) = tab.outcome.rows_mut() {
            let side = self.is_inspecting.then(|| rect.cut_right((rect.width() * 0.36).round()));
            if rows.grid.is_form {
                bars::steps(ui, rect.cut_top(BAR - XS), rows);
            }
            let node = Node::new(Role::Grid, rect).part(Part::Page).named(ui.tr("results-rows")).menu(GRID_MENU);
            rows.grid.show(ui, node, |column| Id::new(Message::Look(Look::Sort(Some(column)))));
            if rows.grid.sheet.size().0 == 0 && (is_loading || rows.table().is_complete()) {
                let words = ui.tr(if is_loading { "list-loading" } else { "results-no-rows" });
                ui.label_centered(rect, &words, Font::Body, ui.theme.muted);
            }
            match self.editing.as_mut().filter(|editing| editing.tab == model.tab).map(|editing| &mut editing.editor) {
                Some(Editor::InCell { buffer, .. }) => {
                    let mut field = in_cell(ui, rows, rect);
                    if let Some(button) = beside_field(ui, rows) {
                        ui.panel(field, ui.theme.raised);
                        ui.row_tool(&mut field, button);
                    }
                    ui.field(field, Field::new(ui.tr("edit-cell"), Part::Value).hint("").taking_tab(true), buffer);
                }
                _ => follow_button(ui, rows),
            }
            side.into_iter().for_each(|side| inspector::show(ui, side, rows, (&mut scroll, self.shows_json_as_text)));
        } else if tab.data.is_some() {
            blank(ui, rect, model, is_loading);
        } else {
            let outcome = &tab.outcome;
            ui.flowing(rect, ("results-messages", Part::Page), &mut scroll, |ui, column| {
                *column = column.padded(L, 0.0);
                column.cut_top(M);
                match (outcome.page, &outcome.plan) {
                    (Page::Plan, Some(found)) => {
                        match tab.compared.and_then(|at| tab.plans.get(at)).zip(tab.plans.last()) {
                            Some((earlier, later)) => comparison::show(ui, column, earlier, later),
                            None => plan::show(ui, column, found),
                        }
                    }
                    (Page::Sample, _) => texts::sample(ui, column, &model.agents.sample),
                    _ => texts::messages(ui, column, outcome),
                }
                column.cut_top(M);
            });
        }
        tab.outcome.scroll = scroll;
    }

    /// Rows and time, such as `300 rows · 4 ms`, and the selection's totals.
    fn summary(&self, ui: &mut Ui, row: &mut Rect, model: &Model) {
        let (Some(tab), strings) = (self.tabs.get(&model.tab), ui.strings) else { return };
        let affected = match (tab.outcome.notes.last(), &tab.outcome.failure) {
            (Some(Note::Done(_, done)), None) => done.rows,
            _ => None,
        };
        let table = tab.outcome.rows().map(Rows::table);
        let is_part = tab.data.is_some() && table.is_some_and(|table| !table.is_complete());
        let rows = table.map(|table| table.row_count() as u64).or(affected);
        let rows = rows.map(|rows| strings.counted(if is_part { "data-first-rows" } else { "count-rows" }, rows));
        let elapsed = match model.session(model.tab).phase {
            Phase::Running(since) if tab.running.is_none() => Some(since.elapsed()),
            _ => tab.outcome.elapsed,
        };
        let parts: Vec<_> = rows.into_iter().chain(elapsed.map(|time| strings.duration(time))).collect();
        ui.label_right(row, &parts.join(" · "), Font::Small, ui.theme.muted, L);
        if let Some(totals) = self.adding.totals(tab) {
            let numbers = totals.numbers.iter().map(|(sum, average)| {
                let [sum, average] = [sum, average].map(|number| ide99_core::clip(number, 30));
                strings.with("results-sum", &[("sum", &sum), ("average", &average)])
            });
            let parts: Vec<_> = [strings.counted("results-count", totals.count)].into_iter().chain(numbers).collect();
            ui.label_right(row, &parts.join(" · "), Font::Small, ui.theme.text, L);
        }
    }
}

fn is_loading(tab: &Tab) -> bool {
    tab.data.as_ref().is_some_and(|data| data.state == Loading::Describing || tab.running.is_some())
}

fn blank(ui: &mut Ui, rect: Rect, model: &Model, is_running: bool) {
    ui.within(Node::new(Role::Document, rect).part(Part::Page).named(ui.tr("results-rows")), |ui| {
        if is_running {
            ui.placeholder(rect, Icon::CLOCK, &ui.tr("run-running"), "");
        } else if model.open_link().is_none() {
            not_connected(ui, rect, model);
        } else if !model.is_data_tab {
            ui.placeholder(rect, Icon::TABLE, &ui.tr("results-none"), &ui.tr("results-none-text"));
        }
    });
}

/// Wide enough to type in. It stays in the grid when its cell scrolls away.
fn in_cell(ui: &Ui, rows: &Rows, grid: Rect) -> Rect {
    let cell = Some(rows.grid.cursor_rect).filter(|cell| cell.area() > 0.0).unwrap_or(grid.with_size((0.0, 0.0)));
    let width = cell.width().max(220.0).min(grid.width());
    let x = cell.x0.min(grid.x1.min(ui.clip.x1) - width);
    Rect::from_origin_size((x, cell.y0), (width, ROW))
}

fn beside_field(ui: &Ui, rows: &Rows) -> Option<Button> {
    let is_long = |kind| matches!(kind, Kind::Text | Kind::Json | Kind::Array | Kind::Bytes);
    match (reference_of(rows), rows.grid.sheet.attribute(rows.grid.column())?.kind) {
        (Some(_), _) => Some(Button::tool(Icon::SEARCH, Message::Edit(Edit::Choose))),
        (None, kind) => {
            is_long(kind).then(|| Button::tool(Icon::PANEL, Message::Edit(Edit::Large)).named(ui.tr("edit-large")))
        }
    }
}

fn follow_button(ui: &mut Ui, rows: &Rows) {
    let mut cell = rows.grid.cursor_rect;
    if cell.width() > 60.0 && cell.height() > 20.0 && rows.value().is_some() && reference_of(rows).is_some() {
        if rows.grid.sheet.is_numeric(rows.grid.column()) && !rows.grid.is_form {
            cell = cell.cut_left(24.0);
        }
        ui.row_tool(&mut cell, Button::tool(Icon::FORWARD, Message::Browse(Browsing::Referenced)));
    }
}
