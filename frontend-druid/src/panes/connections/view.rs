//! The list in the sidebar, and the three dialogs.

use ide99_core::{Environment, clip};

use super::form::{Form, Import};
use super::message::{FormAction, MENU, Message, NAME, PASSWORD, Part, URL};
use super::state::Connections;
use crate::pane::looks::{environment_name, side_section, tone_of};
use crate::pane::{Intent, Link, Model, Origin, Status};
use crate::widgets::theme::{CONTROL, Font, ICON, L, M, ROW, S, Tone, XS};
use crate::widgets::{Button, Cut, Field, Icon, Look, Node, Rect, Role, Trigger, Ui};

const MOST_IN_VIEW: f64 = 5.5;

impl Connections {
    pub(super) fn show_list(&mut self, ui: &mut Ui, rect: &mut Rect, model: &Model) {
        side_section(ui, rect, "sidebar-connections", Button::tool(Icon::PLUS, Intent::NewConnection));
        let links = model.connections.listed();
        if links.is_empty() {
            ui.label(rect.cut_top(ROW).padded(L, 0.0), &ui.tr("sidebar-no-connections"), Font::Small, ui.theme.muted);
            return;
        }
        let pane = rect.cut_top((links.len() as f64).min(MOST_IN_VIEW) * CONTROL);
        let node = Node::new(Role::List, pane).part(Part::List).named(ui.tr("sidebar-connections")).menu(MENU);
        let row =
            |node: Node, index: usize| node.named(links[index].name.clone()).sends(Intent::Visit(links[index].id));
        ui.list(node, &mut self.list, (links.len(), CONTROL), row, |ui, rect, index| {
            line(ui, rect, links[index], model)
        });
    }

    pub(super) fn show_dialog(&mut self, ui: &mut Ui, model: &Model) {
        match (&mut self.form, self.prompts.front_mut()) {
            (Some(Form { import: Some(import), .. }), _) => {
                ui.dialog(&ui.tr("form-import-title"), 580.0, |ui, column| logins(ui, column, import));
                ui.home(Part::Logins);
            }
            (Some(form), _) => {
                let title = ui.tr(if form.original.is_some() { "connection-edit" } else { "connection-new" });
                ui.dialog(&title, 580.0, |ui, column| {
                    fields(ui, column, form);
                    choices(ui, column, form);
                    buttons(ui, column, form);
                });
            }
            (None, Some((id, complaint, typed))) => {
                let name = model.connections.get(*id).map_or("", |link| &link.name);
                ui.dialog(&ui.strings.with("form-password-for", &[("name", name)]), 460.0, |ui, column| {
                    ui.paragraph(column, &clip(complaint, 400), Font::Small, ui.theme.muted);
                    column.cut_top(M);
                    let field = Field::new(ui.tr("form-password"), Part::Password(*id)).hint("").secret(true);
                    ui.field(column.cut_top(CONTROL), field, typed);
                    column.cut_top(20.0);
                    let connect = Button::new(ui.tr("button-connect"), Message::Accept);
                    ui.yes_or_cancel(&mut column.cut_top(CONTROL), connect, Look::Primary, Message::Dismiss);
                });
            }
            (None, None) => {}
        }
    }
}

fn line(ui: &mut Ui, mut row: Rect, link: &Link, model: &Model) {
    let (theme, id, is_active) = (ui.theme, Some(link.id), model.connection == Some(link.id));
    ui.row_face(row.inflate(6.0, 0.0), false, is_active);
    if ui.is_hovered(Intent::Visit(link.id))
        || ui.is_hovered(Message::Edit(id))
        || ui.is_hovered(Message::Disconnect(id))
    {
        if link.is_open() {
            ui.row_tool(&mut row, Button::tool(Icon::CLOSE, Message::Disconnect(id)).named(ui.tr("connection-close")));
        }
        if link.origin != Origin::Demo {
            ui.row_tool(&mut row, Button::tool(Icon::EDIT, Message::Edit(id)).named(ui.tr("connection-edit")));
        }
    } else {
        match link.status {
            Status::Closed => {}
            Status::Connecting => ui.dot(row.cut_right(22.0), theme.warning),
            Status::Connected(_) => ui.dot(row.cut_right(22.0), theme.good),
            Status::Down(_) => ui.icon(row.cut_right(22.0), Icon::WARNING, theme.danger),
        }
    }
    for (icon, is_so) in [(Icon::LOCK, link.saved.read_only), (Icon::SHIELD, link.saved.closed_to_agents)] {
        if is_so {
            ui.icon(row.cut_right(ICON + XS), icon, theme.faint);
        }
    }
    let tone = tone_of(link.saved.environment);
    row.cut_left(if link.database.is_some() { L } else { 2.0 });
    ui.icon_left(&mut row, Icon::DATABASE, theme.ink(tone));
    let ink = if tone == Tone::Danger { theme.danger } else { theme.text };
    ui.name(row, &link.name, if is_active { Font::Strong } else { Font::Body }, ink);
}

fn logins(ui: &mut Ui, column: &mut Rect, Import { logins, list }: &mut Import) {
    let (found, problems) = logins.as_ref().map(|it| (&it.found[..], &it.problems[..])).unwrap_or_default();
    let text = match logins {
        None => "list-loading",
        Some(_) if found.is_empty() => "form-import-none",
        Some(_) => "form-import-text",
    };
    ui.paragraph(column, &ui.tr(text), Font::Body, ui.theme.muted);
    column.cut_top(M);
    problems.iter().for_each(|problem| ui.notice(column, &clip(problem, 240), Tone::Warning));
    let rect = column.cut_top((found.len() as f64).min(8.5) * ROW);
    let node = Node::new(Role::List, rect).part(Part::Logins).named(ui.tr("form-import-title"));
    let row = |node: Node, index| node.id(Message::Form(FormAction::TakeLogin(index))).on(Trigger::DoubleClick);
    ui.list(node, list, (found.len(), ROW), row, |ui, mut row, index| {
        let (name, spec) = &found[index];
        let source = if spec.get("service").is_some() { "pg_service.conf" } else { ".pgpass" };
        ui.label_right(&mut row, source, Font::Small, ui.theme.muted, L);
        ui.label(row, name, Font::Body, ui.theme.text);
    });
    column.cut_top(20.0);
    let choose = Button::new(ui.tr("form-import-choose"), Message::Accept).enabled(!found.is_empty());
    ui.yes_or_cancel(&mut column.cut_top(CONTROL), choose, Look::Primary, Message::Dismiss);
}

fn fields(ui: &mut Ui, column: &mut Rect, form: &mut Form) {
    let stored = ui.tr(if form.original.is_some() { "form-password-kept" } else { "form-password-hint" });
    let rows: [&[(&str, &str, &str, f64)]; 5] = [
        &[(URL, "form-url", "postgres://user:password@host:5432/database", 1.0)],
        &[(NAME, "form-name", "", 0.5), ("dbname", "form-database", "", 0.5)],
        &[("host", "form-host", "localhost", 0.75), ("port", "form-port", "5432", 0.25)],
        &[("user", "form-user", "", 0.5), (PASSWORD, "form-password", &stored, 0.5)],
        &[("sslmode", "form-tls", "prefer, require, verify-full", 0.5), ("ssh", "form-ssh", "user@bastion:22", 0.5)],
    ];
    for row in rows {
        let mut strip = column.cut_top(58.0).inflate(6.0, 0.0);
        let whole = strip.width();
        for &(name, label, hint, share) in row {
            let mut cell = strip.cut_left(whole * share).padded(6.0, 0.0);
            ui.label(cell.cut_top(20.0), &ui.tr(label), Font::Small, ui.theme.muted);
            let field = Field::new(ui.tr(label), Part::Field(name)).hint(hint).secret(name == PASSWORD);
            ui.field(cell.cut_top(CONTROL), field, form.fields.entry(name).or_default());
        }
    }
    let others = form.other_options();
    if !others.is_empty() {
        let text = ui.strings.with("form-other-options", &[("options", &others)]);
        ui.label(column.cut_top(ROW), &text, Font::Small, ui.theme.muted);
    }
}

fn choices(ui: &mut Ui, column: &mut Rect, form: &Form) {
    ui.label(column.cut_top(20.0), &ui.tr("form-environment"), Font::Small, ui.theme.muted);
    let mut row = column.cut_top(CONTROL);
    for environment in Environment::ALL {
        let look = match environment {
            _ if environment != form.choices.environment => Look::Quiet,
            Environment::Prod => Look::Danger,
            _ => Look::Selected,
        };
        let button =
            Button::new(environment_name(ui.strings, environment), Message::Form(FormAction::Environment(environment)));
        ui.button_left(&mut row, button.look(look));
    }
    column.cut_top(M);
    let mut row = column.cut_top(CONTROL);
    let mut left = row.cut_left(row.width() / 2.0 + 6.0);
    ui.switch(&mut left, &ui.tr("form-read-only"), form.choices.read_only, Message::Form(FormAction::ToggleReadOnly));
    ui.switch(&mut row, &ui.tr("form-agents"), !form.choices.closed_to_agents, Message::Form(FormAction::ToggleAgents));
    ui.switch(
        &mut column.cut_top(CONTROL),
        &ui.tr("form-undo"),
        !form.choices.no_undo,
        Message::Form(FormAction::ToggleUndo),
    );
    column.cut_top(L);
}

fn buttons(ui: &mut Ui, column: &mut Rect, form: &Form) {
    let (mut row, button) =
        (column.cut_top(CONTROL), |ui: &Ui, id, action| Button::new(ui.tr(id), Message::Form(action)));
    ui.button_left(&mut row, button(ui, "form-test", FormAction::Test));
    if form.original.is_some() {
        ui.button_left(&mut row, button(ui, "button-delete", FormAction::AskToDelete).look(Look::Quiet));
    } else {
        ui.button_left(&mut row, button(ui, "form-import", FormAction::Import));
    }
    let save = Button::new(ui.tr(if form.original.is_some() { "menu-save" } else { "form-save" }), Message::Accept);
    ui.yes_or_cancel(&mut row, save, Look::Primary, Message::Dismiss);
    let (text, tone) = match &form.outcome {
        _ if form.is_busy => (ui.tr("status-connecting"), Tone::Neutral),
        Some(Ok(version)) => (ui.strings.with("form-works", &[("version", version)]), Tone::Good),
        Some(Err(problem)) => (clip(problem, 360).into_owned(), Tone::Danger),
        None => return,
    };
    column.cut_top(L);
    ui.notice(column, &text, tone);
    column.y0 -= S;
}
