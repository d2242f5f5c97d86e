//! The connection form, the password prompt, and questions to the person.

use std::collections::HashMap;

use druid::{Rect, Size};
use ide99_core::{Environment, clip};

use crate::app::connections::{Form, Logins};
use crate::app::{Action, App, Area, Field, Overlay, Question};
use crate::editor::buffer::Buffer;
use crate::paint::theme::{CONTROL, DATA, Font, L, M, ROW, S, Tone, XL};
use crate::paint::{Button, Cut, Look, Ui, line_height};
use crate::scroll::{List, Scroll};

type Fields = HashMap<Field, Buffer>;

pub(super) fn show(ui: &mut Ui, window: Rect, app: &mut App) {
    if let Some(&Overlay::Menu(menu)) = app.overlay() {
        return super::menu::show(ui, window, menu, &app.settings);
    }
    let name = app.link.as_ref().map(|link| link.saved.name.clone()).unwrap_or_default();
    let Some((overlay, fields, list)) = app.overlay_parts() else { return };
    let width = match overlay {
        Overlay::Question(question) if question.sql.is_none() && question.alternative().is_none() => 460.0,
        Overlay::Password(_) => 460.0,
        _ => 580.0,
    };
    let mut draw = |ui: &mut Ui, column: &mut Rect| match overlay {
        Overlay::Form(form) => connection_form(ui, column, form, fields),
        Overlay::Password(complaint) => password(ui, column, &name, complaint, fields),
        Overlay::Question(question) => self::question(ui, column, question, &mut list.scroll),
        Overlay::Import(logins) => import(ui, column, logins.as_ref(), list),
        Overlay::Menu(_) => {}
    };
    ui.modal(Action::Nothing);
    ui.fill(window, ui.theme.scrim);
    let height = ui.measure(Rect::from_origin_size((0.0, 0.0), (width - 2.0 * XL, 0.0)), &mut draw) + 40.0;
    let card =
        Rect::from_origin_size(((window.width() - width) / 2.0, window.height() * 0.12), Size::new(width, height))
            .round();
    ui.popup(card, M, ui.theme.surface);
    draw(ui, &mut card.padded(XL, 20.0).endless());
}

fn title(ui: &mut Ui, column: &mut Rect, text: &str) {
    ui.paragraph(column, text, Font::Title, ui.theme.text);
    column.cut_top(M);
}

/// Yes and Cancel at the right of `row`.
fn yes_or_cancel(ui: &mut Ui, row: &mut Rect, yes: &str, look: Look) {
    ui.button_right(row, Button::new(ui.tr(yes), Action::Accept).look(look));
    ui.button_right(row, Button::new(ui.tr("button-cancel"), Action::Dismiss));
}

fn question(ui: &mut Ui, column: &mut Rect, question: &mut Question, scroll: &mut Scroll) {
    title(ui, column, &question.title);
    ui.paragraph(column, &question.text, Font::Body, ui.theme.muted);
    if let Some(listing) = &mut question.sql {
        column.cut_top(M);
        listing.wrap(((column.width() - XL) / ui.fonts.cell(DATA)) as usize);
        let rect = column.cut_top(listing.rows.len().min(12) as f64 * line_height(DATA) + L);
        ui.panel(rect, ui.theme.chrome);
        ui.flowing(rect, Area::Question, scroll, |ui, column| {
            *column = column.padded(M, 0.0);
            column.cut_top(S);
            ui.listing(column, listing, DATA);
            column.cut_top(S);
        });
    }
    column.cut_top(20.0);
    let mut row = column.cut_top(CONTROL);
    if let Some(alternative) = question.alternative() {
        ui.button_left(&mut row, Button::new(ui.tr(alternative), Action::Alternative));
    }
    yes_or_cancel(ui, &mut row, question.yes, Look::Danger);
}

fn import(ui: &mut Ui, column: &mut Rect, logins: Option<&Logins>, list: &mut List) {
    title(ui, column, &ui.tr("form-import-title"));
    let (found, problems) = logins.map(|it| (&it.found[..], &it.problems[..])).unwrap_or_default();
    let text = match logins {
        None => "list-loading",
        Some(_) if found.is_empty() => "form-import-none",
        Some(_) => "form-import-text",
    };
    ui.paragraph(column, &ui.tr(text), Font::Body, ui.theme.muted);
    column.cut_top(M);
    problems.iter().for_each(|problem| ui.notice(column, &clip(problem, 240), Tone::Warning));
    let (rect, cursor) = (column.cut_top((found.len() as f64).min(8.5) * ROW), list.cursor);
    ui.list(rect, Area::Question, list, (found.len(), ROW), |ui, mut row, index| {
        let (name, spec) = &found[index];
        ui.row_face(row.inflate(6.0, 0.0), index == cursor, false);
        let source = if spec.get("service").is_some() { "pg_service.conf" } else { ".pgpass" };
        ui.label_right(&mut row, source, Font::Small, ui.theme.muted, L);
        ui.label(row, name, Font::Body, ui.theme.text);
    });
    column.cut_top(20.0);
    let mut row = column.cut_top(CONTROL);
    let choose = Button::new(ui.tr("form-import-choose"), Action::Accept).look(Look::Primary);
    ui.button_right(&mut row, choose.enabled(!found.is_empty()));
    ui.button_right(&mut row, Button::new(ui.tr("button-cancel"), Action::Dismiss));
}

fn password(ui: &mut Ui, column: &mut Rect, name: &str, complaint: &str, fields: &mut Fields) {
    title(ui, column, &ui.strings.with("form-password-for", &[("name", name)]));
    ui.paragraph(column, &clip(complaint, 400), Font::Small, ui.theme.muted);
    column.cut_top(M);
    ui.field(column.cut_top(CONTROL), Field::Password, fields.entry(Field::Password).or_default(), "");
    column.cut_top(20.0);
    yes_or_cancel(ui, &mut column.cut_top(CONTROL), "button-connect", Look::Primary);
}

fn connection_form(ui: &mut Ui, column: &mut Rect, form: &Form, fields: &mut Fields) {
    title(ui, column, &ui.tr(if form.original.is_some() { "connection-edit" } else { "connection-new" }));
    let stored = ui.tr(if form.original.is_some() { "form-password-kept" } else { "form-password-hint" });
    let rows: [&[(Field, &str, &str, f64)]; 5] = [
        &[(Field::Url, "form-url", "postgres://user:password@host:5432/database", 1.0)],
        &[(Field::Name, "form-name", "", 0.5), (Field::Keyword("dbname"), "form-database", "", 0.5)],
        &[
            (Field::Keyword("host"), "form-host", "localhost", 0.75),
            (Field::Keyword("port"), "form-port", "5432", 0.25),
        ],
        &[(Field::Keyword("user"), "form-user", "", 0.5), (Field::Password, "form-password", &stored, 0.5)],
        &[
            (Field::Keyword("sslmode"), "form-tls", "prefer, require, verify-full", 0.5),
            (Field::Keyword("ssh"), "form-ssh", "user@bastion:22", 0.5),
        ],
    ];
    for row in rows {
        let mut strip = column.cut_top(58.0).inflate(6.0, 0.0);
        let whole = strip.width();
        for &(field, label, hint, share) in row {
            let mut cell = strip.cut_left(whole * share).padded(6.0, 0.0);
            ui.label(cell.cut_top(20.0), &ui.tr(label), Font::Small, ui.theme.muted);
            ui.field(cell.cut_top(CONTROL), field, fields.entry(field).or_default(), hint);
        }
    }
    let others = form.other_options();
    if !others.is_empty() {
        let text = ui.strings.with("form-other-options", &[("options", &others)]);
        ui.label(column.cut_top(ROW), &text, Font::Small, ui.theme.muted);
    }
    ui.label(column.cut_top(20.0), &ui.tr("form-environment"), Font::Small, ui.theme.muted);
    let mut row = column.cut_top(CONTROL);
    let mut choices = row.cut_left(row.width() / 2.0 + 30.0);
    for environment in Environment::ALL {
        let look = match environment {
            _ if environment != form.environment => Look::Quiet,
            Environment::Prod => Look::Danger,
            _ => Look::Selected,
        };
        ui.button_left(
            &mut choices,
            Button::new(super::environment_name(ui, environment), Action::Environment(environment)).look(look),
        );
    }
    let label = ui.tr("form-read-only");
    let mut place = row.cut_right(ui.width(&label, Font::Body) + 48.0);
    ui.switch(&mut place, &label, form.read_only, Action::ToggleReadOnly);
    column.cut_top(XL);
    let mut row = column.cut_top(CONTROL);
    ui.button_left(&mut row, Button::new(ui.tr("form-test"), Action::TestConnection));
    if form.original.is_some() {
        ui.button_left(&mut row, Button::new(ui.tr("button-delete"), Action::DeleteConnection).look(Look::Quiet));
    } else {
        ui.button_left(&mut row, Button::new(ui.tr("form-import"), Action::Import));
    }
    yes_or_cancel(ui, &mut row, if form.original.is_some() { "menu-save" } else { "form-save" }, Look::Primary);
    let (text, tone) = match &form.outcome {
        _ if form.busy => (ui.tr("status-connecting"), Tone::Neutral),
        Some(Ok(version)) => (ui.strings.with("form-works", &[("version", version)]), Tone::Good),
        Some(Err(problem)) => (clip(problem, 360).into_owned(), Tone::Danger),
        None => return,
    };
    column.cut_top(L);
    ui.notice(column, &text, tone);
    column.y0 -= S;
}
