//! The form's dialog.

use ide99_core::catalog::Kind;
use ide99_core::design::Added;

use super::form::{Form, Message, Part};
use crate::pane::objects;
use crate::widgets::theme::{CONTROL, DATA, Font, L, M, S, Tone, XS};
use crate::widgets::{Button, Cut, Field, Icon, Look, Rect, Ui};

const LINE: f64 = CONTROL + XS;
const COLUMN_FIELDS: [(&str, f64); 4] =
    [("design-name", 170.0), ("design-type", 190.0), ("design-default", 190.0), ("design-comment", 190.0)];
const KINDS: [Added; 5] = [Added::PrimaryKey, Added::Unique, Added::ForeignKey, Added::Check, Added::Index];

/// The messages for its name and its fields.
fn words(kind: Added) -> (&'static str, &'static [&'static str]) {
    match kind {
        Added::PrimaryKey => ("design-primary-key", &["design-key-columns"]),
        Added::Unique => ("design-unique", &["design-key-columns"]),
        Added::ForeignKey => ("design-foreign-key", &["design-key-columns", "design-references"]),
        Added::Check => ("design-check", &["design-condition"]),
        Added::Index => ("design-index", &["design-index-columns", "design-index-filter"]),
    }
}

fn line(column: &mut Rect) -> Rect {
    column.cut_top(LINE).cut_top(CONTROL)
}

fn drop_button(ui: &mut Ui, row: &mut Rect, name: &str, is_dropped: bool, message: Message) {
    let (icon, id) = if is_dropped { (Icon::UNDO, "design-keep") } else { (Icon::CLOSE, "design-drop") };
    ui.button_right(row, Button::tool(icon, message).named(ui.strings.with(id, &[("name", name)])));
    if is_dropped {
        ui.badge_right(row, &ui.tr("design-dropped"), Tone::Danger);
    }
}

impl Form {
    fn keys(&self) -> Vec<usize> {
        (0..self.table.parts.len())
            .filter(|at| matches!(self.table.parts[*at].kind, Kind::Constraint | Kind::Index))
            .collect()
    }

    pub(super) fn show(&mut self, ui: &mut Ui, window: Rect) {
        let title = ui.strings.with("design-title", &[("table", &self.table.name.to_string())]);
        let lines = 4 + self.columns.len() + self.keys().len() + self.added.len();
        let (heights, mut scroll) = ((lines as f64 * LINE, window.height() - 250.0), self.scroll);
        ui.dialog(&title, 980.0, |ui, column| {
            let mut row = line(column);
            ui.field(row.cut_left(260.0), Field::new(ui.tr("design-table-name"), Part::Table(0)), &mut self.head[0]);
            row.cut_left(XS);
            ui.field(row, Field::new(ui.tr("design-table-comment"), Part::Table(1)), &mut self.head[1]);
            ui.form(column, heights, (Part::All, &mut scroll), |ui, column| {
                self.show_columns(ui, column);
                self.show_keys(ui, column);
            });
            column.cut_top(M);
            self.problem.iter().for_each(|problem| ui.notice(column, problem, Tone::Warning));
            let mut row = column.cut_top(CONTROL);
            ui.switch(&mut row, &ui.tr("design-safer"), self.is_safer, Message::Safer);
            ui.yes_or_cancel(
                &mut row,
                Button::new(ui.tr("design-write"), Message::Write),
                Look::Primary,
                Message::Cancel,
            );
        });
        self.scroll = scroll;
        ui.home(Part::Table(0));
    }

    fn show_columns(&mut self, ui: &mut Ui, column: &mut Rect) {
        let mut heads = column.cut_top(LINE);
        for (id, width) in COLUMN_FIELDS {
            ui.label(heads.cut_left(width + XS), &ui.tr(id).to_uppercase(), Font::Caption, ui.theme.faint);
        }
        for (at, own) in self.columns.iter_mut().enumerate() {
            let (mut row, old) = (line(column), self.table.columns.get(at));
            let name = old.map_or_else(|| own.fields[0].text(), |old| old.name.clone());
            if own.is_dropped {
                ui.label_left(&mut row, &name, Font::Body, ui.theme.faint, L);
            }
            for (field, ((id, width), buffer)) in
                COLUMN_FIELDS.iter().zip(&mut own.fields).enumerate().filter(|_| !own.is_dropped)
            {
                let rect = row.cut_left(*width);
                if field == 2 && old.is_some_and(|old| old.is_locked()) {
                    ui.label(rect.padded(S, 0.0), &ui.tr("design-generated"), Font::Body, ui.theme.faint);
                } else {
                    ui.field(
                        rect,
                        Field::new(format!("{name}: {}", ui.tr(id)), Part::Column(at, field)).hint(""),
                        buffer,
                    );
                }
                row.cut_left(XS);
            }
            if !own.is_dropped {
                row.cut_left(XS);
                ui.switch(&mut row, "NOT NULL", own.not_null, Message::NotNull(at));
            }
            drop_button(ui, &mut row, &name, own.is_dropped, Message::DropColumn(at));
        }
        ui.button_left(
            &mut line(column),
            Button::new(ui.tr("design-add-column"), Message::AddColumn).icon(Icon::PLUS).look(Look::Quiet),
        );
    }

    fn show_keys(&mut self, ui: &mut Ui, column: &mut Rect) {
        ui.label(column.cut_top(LINE), &ui.tr("design-keys").to_uppercase(), Font::Caption, ui.theme.faint);
        for at in self.keys() {
            let (mut row, part, is_dropped) = (line(column), &self.table.parts[at], self.dropped.contains(&at));
            drop_button(ui, &mut row, &part.name, is_dropped, Message::DropPart(at));
            let (icon, color) = objects::icon(part, ui.theme);
            ui.icon_left(&mut row, icon, color);
            ui.label_left(&mut row, &part.name, Font::Body, if is_dropped { ui.theme.faint } else { ui.theme.text }, M);
            ui.label(row, &part.detail, DATA, ui.theme.muted);
        }
        for (at, (kind, buffers)) in self.added.iter_mut().enumerate() {
            let (mut row, (title, fields)) = (line(column), words(*kind));
            ui.label(row.cut_left(174.0), &ui.tr(title), Font::Strong, ui.theme.text);
            let width = (row.width() - CONTROL) / fields.len() as f64 - XS;
            for (field, (id, buffer)) in fields.iter().zip(buffers).enumerate() {
                ui.field(row.cut_left(width), Field::new(ui.tr(id), Part::Key(at, field)), buffer);
                row.cut_left(XS);
            }
            drop_button(ui, &mut row, &ui.tr(title), false, Message::Remove(at));
        }
        let mut row = line(column);
        for kind in KINDS {
            ui.button_left(
                &mut row,
                Button::new(ui.tr(words(kind).0), Message::Add(kind)).icon(Icon::PLUS).look(Look::Quiet),
            );
        }
    }
}
