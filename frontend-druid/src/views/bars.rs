//! The bars above and below everything else.

use druid::{Color, Rect};
use ide99_core::{Environment, clip};
use ide99_workbench::{LinkState, Transaction};

use crate::app::run::{Message, Phase};
use crate::app::{Action, App, Demo, Menu, Screen};
use crate::paint::theme::{Font, L, M, S, Tone, XS};
use crate::paint::{Button, Cut, Icon, Look, Ui};

pub(super) fn top(ui: &mut Ui, rect: Rect, app: &App) {
    let saved = app.link.as_ref().map(|link| &link.saved);
    let is_prod = saved.is_some_and(|saved| saved.environment == Environment::Prod);
    let (ink, quiet, chosen) = if is_prod {
        (Color::WHITE, Look::Inverse, Look::InverseSelected)
    } else {
        (ui.theme.text, Look::Quiet, Look::Selected)
    };
    ui.fill(rect, if is_prod { ui.theme.danger_fill } else { ui.theme.chrome });
    ui.rule_below(rect, if is_prod { ui.theme.danger_fill } else { ui.theme.border });

    let mut row = rect.padded(S, 0.0);
    let mut left = row.cut_left(app.sidebar_width);
    left.cut_left(S);
    ui.icon_left(&mut left, Icon::DATABASE, ink);
    if let Some(saved) = saved {
        let name = super::environment_name(ui, saved.environment).to_uppercase();
        let after = ui.width(&name, Font::Caption) + if saved.read_only { 52.0 } else { 32.0 };
        let width = ui.label(Rect { x1: left.x1 - after, ..left }, &saved.name, Font::Strong, ink);
        left.cut_left(width + S);
        if is_prod {
            let badge = left.cut_left(ui.width(&name, Font::Caption) + M).middle(18.0);
            ui.rounded(badge, XS, Color::WHITE);
            ui.label_centered(badge, &name, Font::Caption, ui.theme.danger_fill);
            left.cut_left(S);
        } else {
            super::environment_badge(ui, &mut left, saved.environment);
        }
        if saved.read_only {
            ui.icon_left(&mut left, Icon::LOCK, ink);
        }
    } else {
        ui.label(left, "ide99", Font::Strong, ink);
    }

    for (screen, icon, id) in [
        (Screen::Editor, Icon::CODE, "screen-editor"),
        (Screen::History, Icon::CLOCK, "screen-history"),
        (Screen::Health, Icon::PULSE, "screen-health"),
        (Screen::Agents, Icon::AGENT, "screen-agents"),
    ] {
        let look = if app.screen == screen { chosen } else { quiet };
        ui.button_left(&mut row, Button::new(ui.tr(id), Action::Show(screen)).icon(icon).look(look));
    }
    ui.button_right(&mut row, Button::tool(Icon::MENU, ui.tr("menu-title"), Action::Menu(Menu::Main)).look(quiet));
    if matches!(&app.demo, Some(Demo::Running(demo)) if Some(demo) == saved) {
        let ready = app.agents.listening.is_some() && !app.agents.sample_running;
        row.cut_right(XS);
        ui.button_right(
            &mut row,
            Button::new(ui.tr("sample-try"), Action::PlaySample).icon(Icon::AGENT).enabled(ready),
        );
    }
}

pub(super) fn status(ui: &mut Ui, rect: Rect, app: &App) {
    let (theme, strings) = (ui.theme, ui.strings);
    ui.fill(rect, theme.chrome);
    ui.fill(Rect { y1: rect.y0 + 1.0, ..rect }, theme.border);
    let mut row = Rect { y0: rect.y0 + 1.0, ..rect }.padded(M, 0.0);

    let (agents, tone) = match (&app.agents.listening, app.agents.clients.len()) {
        (None, _) => (strings.get("status-agents-off"), Tone::Neutral),
        (Some(_), 0) => (strings.get("status-no-agents"), Tone::Neutral),
        (Some(_), count) => (strings.counted("status-agents", count as u64), Tone::Accent),
    };
    ui.label_right(&mut row, &agents, Font::Small, theme.ink(tone), 6.0);
    ui.icon(row.cut_right(L), Icon::AGENT, theme.ink(tone));
    row.cut_right(L);
    agent_calls(ui, &mut row, app);
    if app.screen == Screen::Editor {
        let buffer = &app.tab().buffer;
        let place = format!("{}:{}", buffer.line_of(buffer.caret()) + 1, buffer.column_of(buffer.caret()) + 1);
        ui.label_right(&mut row, &place, Font::Small, theme.muted, L);
        ui.label_right(&mut row, &outcome(ui, app), Font::Small, theme.muted, L);
    }

    let Some(link) = &app.link else {
        ui.dot(row.cut_left(L), theme.faint);
        ui.label(row.padded(XS, 0.0), &ui.tr("connection-none"), Font::Small, theme.muted);
        return;
    };
    let (state, color) = match &link.state {
        None => (strings.get("status-connecting"), theme.warning),
        Some(LinkState::Connected(version)) => {
            (format!("PostgreSQL {}", version.split(' ').next().unwrap_or_default()), theme.good)
        }
        Some(_) => (strings.get("status-unreachable"), theme.danger),
    };
    ui.dot(row.cut_left(L), color);
    row.cut_left(XS);
    ui.label_left(&mut row, &format!("{} · {state}", clip(&link.saved.name, 24)), Font::Small, theme.muted, L);
    if link.saved.read_only {
        ui.label_left(&mut row, &ui.tr("form-read-only"), Font::Small, theme.muted, L);
    }
    match app.tab().transaction {
        Transaction::Idle => ui.label_left(&mut row, &ui.tr("transaction-idle"), Font::Small, theme.muted, L),
        Transaction::Open => ui.badge_left(&mut row, &ui.tr("transaction-open"), Tone::Warning),
        Transaction::Failed => ui.badge_left(&mut row, &ui.tr("transaction-failed"), Tone::Danger),
    }
    if app.tabs.iter().any(|tab| tab.id != app.tab().id && tab.transaction != Transaction::Idle) {
        ui.badge_left(&mut row, &ui.tr("transaction-elsewhere"), Tone::Warning);
    }
}

/// A question that is not on screen, and the oldest approved write that still runs. Neither moves the editor.
fn agent_calls(ui: &mut Ui, row: &mut Rect, app: &App) {
    if app.approvals.is_asking() && app.approvals.current.is_none() {
        let label =
            format!("{} · {}", ui.tr("approval-waiting"), Action::ToggleApproval.shortcut().unwrap_or_default());
        ui.button_right(row, Button::new(label, Action::ToggleApproval).look(Look::Primary));
        row.cut_right(S);
    }
    if let Some(write) = app.agents.running.first() {
        let stop = Button::new(ui.tr("agents-stop-write"), Action::StopCall(write.call)).icon(Icon::STOP);
        ui.button_right(row, stop.look(Look::Quiet).enabled(write.can_stop));
        let sql = ide99_core::sql::summary(write.request.sql().unwrap_or_default());
        let text = ui.strings.with("agents-running", &[("sql", &ide99_core::visible(&clip(&sql, 32)))]);
        ui.label_right(row, &text, Font::Small, ui.theme.warning, L);
    }
}

/// Rows and time, such as `300 rows · 4 ms`.
fn outcome(ui: &Ui, app: &App) -> String {
    let run = &app.tab().run;
    let affected =
        run.outcome.messages.last().and_then(|last| if let Message::Done(_, done) = last { done.rows } else { None });
    let rows =
        run.grid().map(|grid| grid.table.row_count() as u64).or(affected.filter(|_| run.outcome.failure.is_none()));
    let elapsed = if let Phase::Running(since) = run.phase { Some(since.elapsed()) } else { run.outcome.elapsed };
    let parts =
        [rows.map(|rows| ui.strings.counted("count-rows", rows)), elapsed.map(|time| ui.strings.duration(time))];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
