//! Small views that several panes share.

use ide99_core::Environment;
use ide99_core::undo::Recovery;

use super::event::Intent;
use super::model::{Model, Screen};
use crate::strings::Strings;
use crate::widgets::theme::{CONTROL, Font, L, S, Tone, XL};
use crate::widgets::{Button, Cut, Icon, Look, Rect, Ui};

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
