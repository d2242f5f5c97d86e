//! The large editor, the picker for a foreign key, and the SQL of a submit.

use ide99_core::Environment;
use ide99_workbench::Transaction;

use crate::pane::Model;
use crate::pane::looks::{connection_line, sql_box};
use crate::panes::results::editing::{Editing, Editor};
use crate::panes::results::message::{Edit, Message, Part, Stage};
use crate::panes::results::state::Results;
use crate::panes::results::submitting::Submitting;
use crate::panes::results::tab::Tab;
use crate::widgets::theme::{CONTROL, Font, L, M, S, Tone};
use crate::widgets::{Button, Cut, Field, Id, Look, Node, Role, Ui};

const WIDTH: f64 = 760.0;

/// A header of the picker, which does not sort.
#[derive(Debug, PartialEq)]
struct Heading(usize);

impl Results {
    pub(super) fn dialog(&mut self, ui: &mut Ui, model: &Model) {
        if let Some(submitting) = &mut self.submitting {
            submit(ui, submitting, model);
        } else if let Some(editing) = &mut self.editing {
            value(ui, editing, self.tabs.get(&model.tab));
        }
    }
}

fn value(ui: &mut Ui, Editing { targets, editor, .. }: &mut Editing, tab: Option<&Tab>) {
    let names: Vec<_> = targets.columns.iter().map(|column| &*column.name).collect();
    let title = ui.strings.with("edit-title", &[("column", &ide99_core::clip(&names.join(", "), 60))]);
    let height = (ui.clip.height() - 320.0).clamp(120.0, 380.0);
    ui.dialog(&title, WIDTH, |ui, column| {
        let hint = match editor {
            Editor::Large { area, is_list, problem } => {
                problem.iter().for_each(|problem| ui.notice(column, problem, Tone::Danger));
                let rect = column.cut_top(height);
                if !ui.frame.is_trial {
                    ui.area(rect, (title.clone(), Part::Value), area);
                }
                ui.tr(if *is_list { "edit-list-hint" } else { "edit-lines-hint" })
            }
            Editor::Key { reference, needle, grid } => {
                let search = ui.strings.with("edit-search", &[("table", &reference.table.name)]);
                let (field, _) = (column.cut_top(CONTROL), column.cut_top(S));
                tab.iter().flat_map(|tab| &tab.problem).for_each(|problem| ui.notice(column, problem, Tone::Danger));
                let rect = column.cut_top(height - CONTROL);
                if !ui.frame.is_trial {
                    ui.field(field, Field::new(search, Part::Value).search(), needle);
                    ui.panel(rect, ui.theme.surface);
                    let node = Node::new(Role::Grid, rect.padded(1.0, 1.0))
                        .part(Part::Choices)
                        .named(reference.table.to_string());
                    grid.shows_cursor = true;
                    grid.show(ui, node, |column| Id::new(Heading(column)));
                }
                match (tab.is_some_and(|tab| tab.running.is_some()), grid.sheet.table.row_count()) {
                    (true, _) => ui.tr("list-loading"),
                    (false, 0) => ui.tr("list-no-match"),
                    (false, _) => ui.tr("edit-search-hint"),
                }
            }
            _ => String::new(),
        };
        column.cut_top(L);
        let mut row = column.cut_top(CONTROL);
        ui.yes_or_cancel(
            &mut row,
            Button::new(ui.tr("edit-stage"), Message::Edit(Edit::Finish)),
            Look::Primary,
            Message::Edit(Edit::Leave),
        );
        ui.label(row, &hint, Font::Small, ui.theme.muted);
    });
    ui.home(Part::Value);
}

fn submit(ui: &mut Ui, submitting: &mut Submitting, model: &Model) {
    let (title, overwritten) =
        (ui.strings.counted("submit-title", submitting.rows.len() as u64), submitting.overwritten());
    let is_nested = model.session(submitting.tab).transaction != Transaction::Idle;
    let is_production = model.link().is_some_and(|link| link.saved.environment == Environment::Prod);
    let note = match model.link().is_some_and(|link| link.saved.no_undo) {
        _ if is_nested => "submit-in-transaction",
        true => "submit-without-undo",
        false => "submit-with-undo",
    };
    ui.dialog(&title, WIDTH, |ui, column| {
        model.link().inspect(|link| connection_line(ui, column, link));
        if overwritten > 0 {
            ui.notice(column, &ui.strings.counted("submit-overwrites", overwritten), Tone::Warning);
        }
        sql_box(ui, column, &mut submitting.listing, (Part::Statements, &mut submitting.scroll), 16);
        column.cut_top(M);
        ui.paragraph(column, &ui.tr(note), Font::Small, ui.theme.muted);
        column.cut_top(L);
        let label = match submitting.is_sent {
            true => "run-running",
            false if is_production => "submit-run-production",
            false => "submit-run",
        };
        let run = Button::new(ui.tr(label), Message::Stage(Stage::Confirm)).enabled(!submitting.is_sent);
        let look = if is_production { Look::Danger } else { Look::Primary };
        ui.yes_or_cancel(&mut column.cut_top(CONTROL), run, look, Message::Stage(Stage::Dismiss));
    });
    ui.home(Message::Stage(Stage::Dismiss));
}
