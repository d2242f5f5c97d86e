//! The dialog of an import, a dump or a restore, and its banner while that is hidden.

use ide99_core::{Environment, clip, visible};
use ide99_workbench::{Restore, Transferring};

use super::form::Form;
use super::message::{Choice, Message, Part, Setting};
use super::state::{Dialog, Task};
use crate::pane::Model;
use crate::pane::looks::connection_line;
use crate::strings::Strings;
use crate::widgets::editing::Buffer;
use crate::widgets::theme::{CONTROL, Font, L, M, ROW, S, Tone, XS};
use crate::widgets::{Button, Cut, Field, Icon, Id, Look, Node, Rect, Role, Ui};

/// A header of the preview, which does not sort.
#[derive(Debug, PartialEq)]
struct Heading(usize);

impl Dialog {
    fn title(&self, strings: &Strings) -> String {
        let id = match self.task {
            Task::Import(_) => "import-title",
            Task::Dump(_) => "dump-title",
            Task::Restore(_) => "restore-title",
        };
        strings
            .with(id, &[("file", &visible(&clip(&self.file().file_name().unwrap_or_default().to_string_lossy(), 60)))])
    }

    fn progress(&self, strings: &Strings) -> String {
        match self.running.as_ref().and_then(|(_, latest)| latest.as_ref()) {
            Some(Transferring::Rows(rows, share)) => {
                format!("{} · {}", strings.counted("count-rows", *rows), strings.percent(*share))
            }
            Some(Transferring::Step(step)) => visible(step).into_owned(),
            _ => strings.get("run-running"),
        }
    }

    pub(super) fn banner(&self, ui: &mut Ui, rest: &mut Rect) {
        let (state, tone) = match &self.failure {
            Some(_) => (ui.tr("transfer-failed"), Tone::Danger),
            None => (clip(&self.progress(ui.strings), 70).into_owned(), Tone::Accent),
        };
        let reveal = Button::new(ui.tr("changes-reveal"), Message::Reveal);
        ui.banner(rest, &format!("{} · {state}", self.title(ui.strings)), tone, Some(reveal));
    }

    pub(super) fn show(&mut self, ui: &mut Ui, model: &Model) {
        let (link, title, progress) =
            (model.connections.get(self.connection), self.title(ui.strings), self.progress(ui.strings));
        let is_production = link.is_some_and(|link| link.saved.environment == Environment::Prod);
        let is_wide = matches!(self.task, Task::Import(_)) && self.running.is_none();
        let room = ui.clip.height();
        ui.dialog(&title, if is_wide { (ui.clip.width() - 2.0 * L).min(940.0) } else { 560.0 }, |ui, column| {
            link.inspect(|link| connection_line(ui, column, link));
            let (mut obstacle, label) = match &mut self.task {
                _ if self.running.is_some() => return running(ui, column, &progress, &self.running),
                Task::Import(form) => {
                    import(ui, column, form, room);
                    (form.import(model).err(), "import-run")
                }
                Task::Restore(restore) => {
                    options(ui, column, restore);
                    (None, "restore-run")
                }
                Task::Dump(_) => (None, "button-reconnect"),
            };
            let (can_start, is_reading) =
                (obstacle.is_none(), matches!(&self.task, Task::Import(form) if form.survey.is_none()));
            if let Some(failure) = &self.failure {
                let id = if matches!(self.task, Task::Dump(_)) { "dump-failed" } else { "transfer-not-loaded" };
                ui.notice(column, &ui.strings.with(id, &[("reason", &clip(&visible(failure), 700))]), Tone::Danger);
            } else if let Some(obstacle) = obstacle.take_if(|_| !is_reading) {
                ui.notice(column, &visible(&obstacle), Tone::Warning);
            }
            column.cut_top(S);
            let (mut row, look) = (column.cut_top(CONTROL), if is_production { Look::Danger } else { Look::Primary });
            ui.yes_or_cancel(
                &mut row,
                Button::new(ui.tr(label), Message::Start).enabled(can_start),
                look,
                Message::Cancel,
            );
            let rows =
                if let Task::Import(form) = &self.task { form.surveyed().and_then(|survey| survey.rows) } else { None };
            let note = obstacle.filter(|_| is_reading).or(rows.map(|rows| ui.strings.counted("import-rows", rows)));
            ui.label(row, &note.unwrap_or_default(), Font::Small, ui.theme.muted);
        });
        ui.home(if self.running.is_some() { Message::Hide } else { Message::Cancel });
    }
}

fn running<T>(ui: &mut Ui, column: &mut Rect, progress: &str, running: &Option<(T, Option<Transferring>)>) {
    if let Some((_, Some(Transferring::Rows(_, share)))) = running {
        ui.meter(column.cut_top(L), *share, Tone::Accent);
    }
    ui.label(column.cut_top(ROW), progress, Font::Body, ui.theme.muted);
    column.cut_top(L);
    ui.yes_or_cancel(
        &mut column.cut_top(CONTROL),
        Button::new(ui.tr("transfer-hide"), Message::Hide),
        Look::Plain,
        Message::Cancel,
    );
}

fn options(ui: &mut Ui, column: &mut Rect, restore: &Restore) {
    ui.paragraph(column, &ui.tr("restore-text"), Font::Body, ui.theme.muted);
    column.cut_top(S);
    ui.switch(&mut column.cut_top(CONTROL), &ui.tr("restore-owners"), restore.keeps_owners, Message::ToggleOwners);
    ui.switch(&mut column.cut_top(CONTROL), &ui.tr("restore-replace"), restore.replaces, Message::ToggleReplacing);
    column.cut_top(S);
    if restore.replaces {
        ui.notice(column, &ui.tr("restore-replace-text"), Tone::Danger);
    }
}

fn import(ui: &mut Ui, column: &mut Rect, form: &mut Form, room: f64) {
    let mut row = column.cut_top(CONTROL);
    setting(ui, &mut row, form, Setting::Table);
    if form.table.is_none() {
        let field = row.cut_left(260.0);
        if !ui.frame.is_trial {
            ui.field(field, Field::new(ui.tr("import-table-name"), Part::TableName), &mut form.name);
        }
    }
    column.cut_top(S);
    let mut row = column.cut_top(CONTROL);
    [Setting::Encoding, Setting::Separator, Setting::Title].into_iter().for_each(|it| setting(ui, &mut row, form, it));
    let has_header = form.surveyed().map(|survey| survey.file.has_header).or(form.choices.has_header).unwrap_or(true);
    ui.switch(&mut row, &ui.tr("import-header"), has_header, Message::Choose(Choice::Header(!has_header)));
    column.cut_top(S);
    let mut row = column.cut_top(CONTROL);
    [Setting::Mark, Setting::Order].into_iter().for_each(|it| setting(ui, &mut row, form, it));
    column.cut_top(M);
    let mut rect = column.cut_top((room - 440.0).clamp(110.0, 280.0));
    column.cut_top(M);
    if !ui.frame.is_trial {
        columns(ui, rect.cut_left(360.0), form);
        rect.cut_left(M);
        ui.panel(rect, ui.theme.surface);
        let node = Node::new(Role::Grid, rect.padded(1.0, 1.0)).part(Part::Preview).named(ui.tr("import-preview"));
        form.preview.show(ui, node, |column| Id::new(Heading(column)));
    }
}

fn setting(ui: &mut Ui, row: &mut Rect, form: &Form, setting: Setting) {
    let (title, chosen) = (ui.tr(setting.title()), form.chosen(setting).map(|choice| choice.words(ui.strings)));
    let chosen = chosen.map_or_else(|| ui.tr("import-unset"), |words| clip(&words, 40).into_owned());
    ui.label_left(row, &title, Font::Small, ui.theme.muted, S);
    ui.button_left(
        row,
        Button::new(chosen.clone(), Message::Offer(setting)).icon(Icon::DOWN).named(format!("{title}: {chosen}")),
    );
    row.cut_left(S);
}

fn columns(ui: &mut Ui, mut rect: Rect, form: &mut Form) {
    let (at, is_new) = (form.list.cursor, form.table.is_none());
    let field = is_new.then(|| rect.cut_bottom(CONTROL + S).cut_bottom(CONTROL));
    ui.panel(rect, ui.theme.surface);
    let Form { survey: Some(Ok(survey)), columns, list, renaming, .. } = form else { return };
    let node = Node::new(Role::List, rect.padded(0.0, XS)).part(Part::Columns).named(ui.tr("import-columns"));
    let row = |node: Node, at| node.sends(Message::Offer(Setting::Column(at)));
    ui.list(node, list, (columns.len(), ROW), row, |ui, mut line, at| {
        let theme = ui.theme;
        ui.label(line.cut_left(120.0), &survey.columns[at].name, Font::Body, theme.text);
        ui.icon_left(&mut line, Icon::FORWARD, theme.faint);
        let Some(to) = &columns[at] else {
            return ui.label_left(&mut line, &ui.tr("import-left-out"), Font::Body, theme.warning, 0.0);
        };
        ui.label_right(&mut line, &clip(&to.type_name, 16), Font::Small, theme.accent, S);
        ui.label(line, &to.name, Font::Body, theme.text);
    });
    renaming.take_if(|(known, _)| *known != at);
    if let Some((mut field, to)) = field.zip(columns.get(at).and_then(Option::as_ref)) {
        let (_, name) = renaming.get_or_insert_with(|| (at, Buffer::at_end(&to.name)));
        ui.label_left(&mut field, &ui.tr("form-name"), Font::Small, ui.theme.muted, S);
        ui.field(field, Field::new(ui.tr("import-column-name"), Part::ColumnName), name);
    }
}
