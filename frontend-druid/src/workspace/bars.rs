//! The bars above and below everything else, which say what the active tab is connected to.

use ide99_core::Environment;
use ide99_workbench::Transaction;

use super::message::Message;
use crate::pane::looks::{environment_badge, environment_name};
use crate::pane::{Intent, Link, Model, Origin, Status};
use crate::widgets::theme::{Font, L, M, S, Tone, XS};
use crate::widgets::{Button, Color, Cut, Icon, Look, Rect, Ui, clip_middle};

/// Returns the room that is left.
pub(super) fn top(ui: &mut Ui, rect: Rect, side_width: f64, model: &Model) -> Rect {
    let is_prod = model.link().is_some_and(|link| link.saved.environment == Environment::Prod);
    let (ink, quiet, chosen) = if is_prod {
        (Color::WHITE, Look::Inverse, Look::InverseSelected)
    } else {
        (ui.theme.text, Look::Quiet, Look::Selected)
    };
    ui.fill(rect, if is_prod { ui.theme.danger_fill } else { ui.theme.chrome });
    ui.rule_below(rect, if is_prod { ui.theme.danger_fill } else { ui.theme.border });

    let mut row = rect.padded(S, 0.0);
    let mut left = row.cut_left(side_width);
    left.cut_left(S);
    ui.icon_left(&mut left, Icon::DATABASE, ink);
    match model.link() {
        Some(link) => connection_name(ui, left, link, ink),
        None => _ = ui.label(left, "ide99", Font::Strong, ink),
    }
    for command in ui.commands {
        if let Some(Intent::Show(screen)) = command.message.get() {
            let button = Button::new(ui.tr(screen.title), command.message.clone()).icon(screen.icon);
            ui.button_left(&mut row, button.look(if model.screen == *screen { chosen } else { quiet }));
        }
    }
    ui.button_right(&mut row, Button::tool(Icon::MENU, Message::MainMenu).look(quiet));
    ui.button_right(&mut row, Button::tool(Icon::SEARCH, Message::Palette).look(quiet));
    row.cut_right(XS);
    row
}

fn connection_name(ui: &mut Ui, mut row: Rect, link: &Link, ink: Color) {
    let (saved, is_known) = (&link.saved, link.origin != Origin::Missing);
    let environment = environment_name(ui.strings, saved.environment).to_uppercase();
    let after = ui.width(&environment, Font::Caption) + if saved.read_only { 52.0 } else { 32.0 };
    let width = ui.name(Rect { x1: row.x1 - after, ..row }, &link.name, Font::Strong, ink);
    row.cut_left(width + S);
    if saved.environment == Environment::Prod {
        let badge = row.cut_left(ui.width(&environment, Font::Caption) + M).middle(18.0);
        ui.rounded(badge, XS, Color::WHITE);
        ui.label_centered(badge, &environment, Font::Caption, ui.theme.danger_fill);
        row.cut_left(S);
    } else if is_known {
        environment_badge(ui, &mut row, saved.environment);
    }
    if saved.read_only {
        ui.icon_left(&mut row, Icon::LOCK, ink);
    }
}

/// Why the active tab cannot run anything, and what to do.
pub(super) fn connection_banner(ui: &mut Ui, rest: &mut Rect, model: &Model) {
    let Some(link) = model.link().filter(|_| !model.is_demo_starting) else { return };
    let about = |id| ui.strings.with(id, &[("name", &link.name)]);
    let (text, tone, button, intent) = match (&link.status, link.origin) {
        (Status::Down(why), _) => (why.clone(), Tone::Danger, "button-reconnect", Intent::Connect(link.id)),
        (Status::Closed, Origin::Missing) => (about("connection-missing"), Tone::Warning, "tab-move", Intent::MoveTab),
        (Status::Closed, _) => (about("connection-closed"), Tone::Neutral, "button-connect", Intent::Connect(link.id)),
        _ => return,
    };
    ui.banner(rest, &text, tone, Some(Button::new(ui.tr(button), intent)));
}

/// `panes` takes its part from the right, and returns the rest.
pub(super) fn status(ui: &mut Ui, rect: Rect, model: &Model, panes: impl FnOnce(&mut Ui, Rect) -> Rect) {
    let (theme, strings) = (ui.theme, ui.strings);
    ui.fill(rect, theme.chrome);
    ui.fill(Rect { y1: rect.y0 + 1.0, ..rect }, theme.border);
    let mut row = Rect { y0: rect.y0 + 1.0, ..rect }.padded(M, 0.0);

    let (agents, tone) = match (&model.agents.listening, model.agents.clients.len()) {
        (None, _) => (strings.get("status-agents-off"), Tone::Neutral),
        _ if model.link().is_some_and(|link| link.saved.closed_to_agents) => {
            (strings.get("status-closed-to-agents"), Tone::Neutral)
        }
        (Some(_), 0) => (strings.get("status-no-agents"), Tone::Neutral),
        (Some(_), count) => (strings.counted("status-agents", count as u64), Tone::Accent),
    };
    ui.label_right(&mut row, &agents, Font::Small, theme.ink(tone), 6.0);
    ui.icon(row.cut_right(L), Icon::AGENT, theme.ink(tone));
    row.cut_right(L);
    row = panes(ui, row);

    let Some(link) = model.link() else {
        ui.dot(row.cut_left(L), theme.faint);
        ui.label(row.padded(XS, 0.0), &ui.tr("connection-none"), Font::Small, theme.muted);
        return;
    };
    let (state, color) = match &link.status {
        Status::Connecting => (strings.get("status-connecting"), theme.warning),
        Status::Connected(version) => {
            (format!("PostgreSQL {}", version.split(' ').next().unwrap_or_default()), theme.good)
        }
        Status::Down(_) => (strings.get("status-unreachable"), theme.danger),
        Status::Closed => (strings.get("status-unreachable"), theme.faint),
    };
    ui.dot(row.cut_left(L), color);
    row.cut_left(XS);
    ui.label_left(&mut row, &format!("{} · {state}", clip_middle(&link.name, 24)), Font::Small, theme.muted, L);
    if link.saved.read_only {
        ui.label_left(&mut row, &ui.tr("form-read-only"), Font::Small, theme.muted, L);
    }
    match model.session(model.tab).transaction {
        Transaction::Idle => ui.label_left(&mut row, &ui.tr("transaction-idle"), Font::Small, theme.muted, L),
        Transaction::Open => ui.badge_left(&mut row, &ui.tr("transaction-open"), Tone::Warning),
        Transaction::Failed => ui.badge_left(&mut row, &ui.tr("transaction-failed"), Tone::Danger),
    }
    if model.sessions.iter().any(|(tab, session)| *tab != model.tab && session.transaction != Transaction::Idle) {
        ui.badge_left(&mut row, &ui.tr("transaction-elsewhere"), Tone::Warning);
    }
}
