//! The screens. Each draws the app's state into a rectangle and notes what can be clicked.

mod agents;
mod approval;
mod bars;
mod editor;
mod grid;
mod health;
mod history;
mod menu;
mod overlay;
mod plan;
mod results;
mod sidebar;
mod tabs;
#[cfg(test)]
mod tests;

use druid::{Rect, Size, Vec2};
use ide99_core::Environment;

use crate::app::{Action, App, Demo, Handle, Screen};
use crate::paint::theme::{BAR, CONTROL, Font, L, M, RADIUS, S, Tone, XL};
use crate::paint::{Button, Cut, Icon, Ui, tone_icon};

pub(crate) fn show(ui: &mut Ui, app: &mut App) {
    let window = ui.clip;
    let mut rest = window;
    ui.fill(window, ui.theme.surface);
    bars::top(ui, rest.cut_top(44.0), app);
    let status = rest.cut_bottom(CONTROL);
    let sidebar = rest.cut_left(app.sidebar_width);
    sidebar::show(ui, sidebar, app);
    banners(ui, &mut rest, app);
    match app.screen {
        Screen::Editor => workspace(ui, rest, app),
        Screen::History => history::show(ui, rest, app),
        Screen::Health => health::show(ui, rest, app),
        Screen::Agents => agents::show(ui, rest, app),
    }
    bars::status(ui, status, app);
    let edge = Rect { x0: sidebar.x1 - 1.0, x1: sidebar.x1 + 4.0, ..sidebar };
    if let Some(drag) = ui.draggable(edge, Action::Drag(Handle::Sidebar)) {
        app.sidebar_width = drag.at.x.clamp(200.0, (window.width() - 760.0).max(200.0)).round();
    }
    toast(ui, rest, app);
    overlay::show(ui, window, app);
    if let Some(approval) = &mut app.approvals.current {
        approval::show(ui, window, approval);
    }
}

fn workspace(ui: &mut Ui, mut rect: Rect, app: &mut App) {
    tabs::strip(ui, rect.cut_top(BAR), app);
    tabs::agent_mark(ui, &mut rect, app);
    tabs::find_bar(ui, &mut rect, app);
    let whole = rect;
    let editor = rect.cut_top((whole.height() * app.editor_share).round());
    let caret = editor::show(ui, editor, app);
    results::show(ui, rect, app);
    let edge = Rect { y0: rect.y0 - 2.0, y1: rect.y0 + 4.0, ..rect };
    if let Some(drag) = ui.draggable(edge, Action::Drag(Handle::Results)) {
        app.editor_share = ((drag.at.y - whole.y0) / whole.height()).clamp(0.1, 0.8);
    }
    editor::completions(ui, caret, whole, app);
}

/// Troubles that last, said on every screen for as long as they do.
fn banners(ui: &mut Ui, rest: &mut Rect, app: &App) {
    let strings = ui.strings;
    let because = |id: &str, reason: &str| strings.with(id, &[("reason", reason)]);
    let down = app.link.as_ref().and_then(|link| link.problem());
    let demo = if let Some(Demo::Failed(reason)) = &app.demo { Some(reason) } else { None };
    let listening = app.listen_problem.as_ref().filter(|_| !app.is_second_window);
    let banners = [
        app.agents.audit_problem.as_ref().map(|reason| (because("window-audit-problem", reason), Tone::Danger, false)),
        app.keeping.problem().map(|reason| (because("window-tabs-problem", reason), Tone::Danger, false)),
        app.is_second_window.then(|| (strings.get("window-second-text"), Tone::Warning, false)),
        listening.map(|reason| (because("window-not-listening", reason), Tone::Warning, false)),
        demo.map(|reason| (because("window-demo-failed", reason), Tone::Danger, false)),
        down.map(|reason| (reason.to_owned(), Tone::Danger, true)),
    ];
    for (text, tone, retry) in banners.into_iter().flatten() {
        let width = rest.width() - if retry { 200.0 } else { 64.0 };
        let height = ui.paragraph_size(&text, Font::Body, width).height.min(100.0);
        let mut row = rest.cut_top(height + XL);
        ui.fill(row, ui.theme.wash(tone));
        ui.rule_below(row, ui.theme.border);
        row = row.padded(L, 0.0);
        ui.icon_left(&mut row, tone_icon(tone), ui.theme.ink(tone));
        if retry {
            ui.button_right(&mut row, Button::new(ui.tr("button-reconnect"), Action::Reconnect));
        }
        ui.clipped(row, |ui| ui.paragraph(&mut row.cut_left(width).padded(0.0, M), &text, Font::Body, ui.theme.text));
    }
}

fn toast(ui: &mut Ui, area: Rect, app: &App) {
    let Some(toast) = &app.toast else { return };
    let size = ui.paragraph_size(&toast.text, Font::Body, 420.0) + Size::new(80.0, XL);
    let mut rect = Rect::from_origin_size((area.x1 - size.width - L, area.y1 - size.height - L), size);
    ui.popup(rect, S, ui.theme.raised);
    let tone = if toast.is_problem { Tone::Danger } else { Tone::Good };
    rect.cut_left(M);
    ui.icon_left(&mut rect, tone_icon(tone), ui.theme.ink(tone));
    let mut text = Rect { x1: rect.x0 + 420.0, ..rect.padded(0.0, M) };
    ui.paragraph(&mut text, &toast.text, Font::Body, ui.theme.text);
    rect.cut_right(6.0);
    ui.button_right(&mut rect, Button::tool(Icon::CLOSE, ui.tr("button-close"), Action::DismissToast));
}

pub(crate) fn tooltip(ui: &mut Ui) {
    const WIDEST: f64 = 520.0;
    let hit = ui.frame.hits.iter().rev().find(|hit| Some(hit.action) == ui.pointer.hovered);
    let Some((anchor, text)) = hit.and_then(|hit| Some((hit.rect, hit.tip.clone()?))) else { return };
    let size = ui.paragraph_size(&text, Font::Small, WIDEST) + Size::new(L, M);
    let x = anchor.x0.min(ui.clip.x1 - size.width - S);
    let y = if anchor.y1 + size.height + L > ui.clip.y1 { anchor.y0 - size.height - 6.0 } else { anchor.y1 + 6.0 };
    let rect = Rect::from_origin_size((x, y.max(0.0)), size);
    ui.rounded(rect, RADIUS, ui.theme.text);
    let mut inner = rect.with_size((WIDEST, size.height)) + Vec2::new(S, 6.0);
    ui.paragraph(&mut inner, &text, Font::Small, ui.theme.surface);
}

fn environment_name(ui: &Ui, environment: Environment) -> String {
    ui.tr(match environment {
        Environment::Local => "environment-local",
        Environment::Dev => "environment-dev",
        Environment::Stage => "environment-stage",
        Environment::Prod => "environment-prod",
    })
}

fn environment_badge(ui: &mut Ui, row: &mut Rect, environment: Environment) {
    ui.badge_left(row, &environment_name(ui, environment).to_uppercase(), environment.into());
}

/// A screen's title. Returns the rest of its line.
fn screen_header(ui: &mut Ui, rect: &mut Rect, id: &str) -> Rect {
    let mut row = rect.cut_top(56.0);
    ui.rule_below(row, ui.theme.hairline);
    row = row.padded(XL, 0.0);
    ui.label_left(&mut row, &ui.tr(id), Font::Title, ui.theme.text, L);
    row
}

/// What a pane that needs a database shows without one.
fn not_connected(ui: &mut Ui, rect: Rect, app: &App) {
    if app.demo == Some(Demo::Starting) {
        ui.placeholder(rect, Icon::CLOCK, &ui.tr("connection-demo-starting"), &ui.tr("connection-demo-text"));
        return;
    }
    let row = ui.placeholder(rect, Icon::DATABASE, &ui.tr("connection-none"), &ui.tr("connection-none-text"));
    ui.button_centered(
        row,
        Button::new(ui.tr("connection-new"), Action::NewConnection).look(crate::paint::Look::Primary),
    );
}
