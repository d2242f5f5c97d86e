//! Small views that several panes share.

use ide99_core::Environment;
use ide99_core::undo::Recovery;

use super::connections::Link;
use super::event::Intent;
use super::model::{Model, Screen};
use crate::strings::Strings;
use crate::widgets::theme::{CONTROL, DATA, Font, L, M, S, Tone, XL};
use crate::widgets::{Button, Cut, Icon, Identity, Listing, Look, Rect, Scroll, Ui, line_height};

pub(crate) fn tone_of(environment: Environment) -> Tone {
    match environment {
        Environment::Local => Tone::Neutral,
        Environment::Dev => Tone::Good,
        Environment::Stage => Tone::Warning,
        Environment::Prod => Tone::Danger,
    }
}

pub(crate) fn environment_name(strings: &Strings, environment: Environment) -> String {
    strings.get(match environment {
        Environment::Local => "environment-local",
        Environment::Dev => "environment-dev",
        Environment::Stage => "environment-stage",
        Environment::Prod => "environment-prod",
    })
}

pub(crate) fn environment_badge(ui: &mut Ui, row: &mut Rect, environment: Environment) {
    ui.badge_left(row, &environment_name(ui.strings, environment).to_uppercase(), tone_of(environment));
}

/// Whether a write can be taken back, and why not.
pub(crate) fn recovery_sentence(strings: &Strings, recovery: &Recovery, has_run: bool) -> (String, Tone) {
    let (id, tone) = match recovery {
        Recovery::Undo => ("recovery-undo", Tone::Good),
        Recovery::Restore(_) => ("recovery-restore", Tone::Warning),
        Recovery::Script(_) => (if has_run { "recovery-script-kept" } else { "recovery-script" }, Tone::Warning),
        Recovery::Lost(_) => ("recovery-lost", Tone::Warning),
    };
    let reason = recovery.obstacle().map(|obstacle| crate::phrases::obstacle(strings, obstacle)).unwrap_or_default();
    (strings.with(id, &[("reason", &reason)]), tone)
}

/// A screen's title. Returns the rest of its line.
pub(crate) fn screen_header(ui: &mut Ui, rect: &mut Rect, screen: Screen) -> Rect {
    let mut row = rect.cut_top(56.0);
    ui.rule_below(row, ui.theme.hairline);
    row = row.padded(XL, 0.0);
    ui.label_left(&mut row, &ui.tr(screen.title), Font::Title, ui.theme.text, L);
    row
}

/// A heading of the sidebar, with one button.
pub(crate) fn side_section(ui: &mut Ui, rect: &mut Rect, title: &str, button: Button) {
    rect.cut_top(6.0);
    let mut strip = Rect { x0: rect.x0 + L, x1: rect.x1 - S, ..rect.cut_top(CONTROL + 2.0) };
    let mut row = ui.heading(&mut strip, title);
    ui.button_right(&mut row, button);
}

/// What a pane that needs a database shows without one.
pub(crate) fn not_connected(ui: &mut Ui, rect: Rect, model: &Model) {
    if model.is_demo_starting {
        ui.placeholder(rect, Icon::CLOCK, &ui.tr("connection-demo-starting"), &ui.tr("connection-demo-text"));
    } else if model.link().is_some() {
        ui.placeholder(rect, Icon::DATABASE, &ui.tr("status-unreachable"), "");
    } else {
        let row = ui.placeholder(rect, Icon::DATABASE, &ui.tr("connection-none"), &ui.tr("connection-none-text"));
        ui.button_centered(row, Button::new(ui.tr("connection-new"), Intent::NewConnection).look(Look::Primary));
    }
}

/// Where a dialog's work will run.
pub(crate) fn connection_line(ui: &mut Ui, column: &mut Rect, link: &Link) {
    let mut row = column.cut_top(22.0);
    ui.icon_left(&mut row, Icon::DATABASE, ui.theme.ink(tone_of(link.saved.environment)));
    ui.label_left(&mut row, &link.name, Font::Strong, ui.theme.text, S);
    environment_badge(ui, &mut row, link.saved.environment);
    column.cut_top(M);
}

/// It scrolls past so many lines.
pub(crate) fn sql_box(
    ui: &mut Ui,
    column: &mut Rect,
    listing: &mut Listing,
    (part, scroll): (impl Identity, &mut Scroll),
    most_lines: usize,
) {
    let width = column.width() - XL - M;
    listing.wrap((width / ui.fonts.cell(DATA)) as usize);
    let rect = column.cut_top(listing.rows.len().min(most_lines) as f64 * line_height(DATA) + L);
    if ui.frame.is_trial {
        return;
    }
    ui.panel(rect, ui.theme.chrome);
    ui.flowing(rect, ("name-sql", part), scroll, |ui, column| {
        column.cut_left(M);
        *column = column.cut_left(width);
        column.cut_top(S);
        ui.listing(column, listing, DATA);
        column.cut_top(S);
    });
}
