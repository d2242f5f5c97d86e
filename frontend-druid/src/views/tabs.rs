//! The strip of tabs with the buttons that run, and the bars under it.

use druid::Rect;
use ide99_workbench::{Purpose, Transaction};

use crate::app::run::Phase;
use crate::app::tabs::Tab;
use crate::app::{Action, App, Area, Field};
use crate::paint::theme::{BAR, CONTROL, Font, ICON, L, M, S, Tone, XS};
use crate::paint::{Button, Cut, Icon, Look, Ui};

pub(super) fn strip(ui: &mut Ui, rect: Rect, app: &mut App) {
    ui.fill(rect, ui.theme.chrome);
    ui.rule_below(rect, ui.theme.border);
    let mut row = rect;
    row.cut_right(S);
    run_buttons(ui, &mut row, app);

    let widths: Vec<f64> =
        app.tabs.iter().map(|tab| ui.width(&tab.title, Font::Body).clamp(40.0, 170.0) + 66.0).collect();
    let total: f64 = widths.iter().sum();
    let pane = row.cut_left(total.min(row.width() - BAR));
    let scroll = &mut app.lists.entry(Area::Tabs).or_default().scroll;
    (scroll.x.content, scroll.x.view) = (total, pane.width());
    if std::mem::take(&mut scroll.follow) {
        let start: f64 = widths[..app.active].iter().sum();
        scroll.x.reveal(start..start + widths[app.active]);
    }
    ui.scrolled(pane, Area::Tabs, scroll, |ui, moved, _| {
        let mut rest = Rect { x1: moved.x0 + total, ..moved };
        for (index, tab) in app.tabs.iter().enumerate() {
            one_tab(ui, rest.cut_left(widths[index]), tab, index == app.active);
        }
    });
    row.cut_left(XS);
    ui.button_left(&mut row, Button::tool(Icon::PLUS, ui.tr("tab-new"), Action::NewTab));
}

fn run_buttons(ui: &mut Ui, row: &mut Rect, app: &App) {
    let (tab, connected) = (app.tab(), app.link.is_some());
    let run = match tab.run.phase {
        Phase::Running(_) => Button::new(ui.tr("run-cancel"), Action::Cancel).icon(Icon::STOP),
        _ => Button::new(ui.tr("run-statement"), Action::Run(Purpose::Execute)).icon(Icon::PLAY).look(Look::Primary),
    };
    ui.button_right(row, run.enabled(connected));
    let ready = connected && !tab.run.is_running();
    ui.button_right(row, Button::tool(Icon::PLAN, ui.tr("run-explain"), Action::Run(Purpose::Explain)).enabled(ready));
    ui.button_right(row, Button::tool(Icon::SCRIPT, ui.tr("run-script"), Action::RunScript).enabled(ready));
    if tab.transaction != Transaction::Idle {
        row.cut_right(XS);
        ui.button_right(row, Button::new(ui.tr("transaction-rollback"), Action::Rollback).enabled(ready));
        let can_commit = ready && tab.transaction == Transaction::Open;
        ui.button_right(row, Button::new(ui.tr("transaction-commit"), Action::Commit).enabled(can_commit));
    }
}

fn one_tab(ui: &mut Ui, rect: Rect, tab: &Tab, active: bool) {
    let (theme, close) = (ui.theme, Action::CloseTab(Some(tab.id)));
    let hovered = ui.hit(rect, Action::SelectTab(tab.id)) || ui.pointer.hovered == Some(close);
    if let Some(file) = &tab.file {
        ui.tip(file.path.display().to_string());
    }
    if active {
        ui.fill(rect, theme.surface);
    } else if hovered {
        ui.fill(rect, theme.hover);
    }
    ui.rule_right(rect, theme.border);
    let mut inner = Rect { x0: rect.x0 + M, x1: rect.x1 - 6.0, ..rect };
    let (icon, color) = match tab.transaction {
        Transaction::Open => (Icon::LOCK, theme.warning),
        Transaction::Failed => (Icon::WARNING, theme.danger),
        _ if tab.run.is_running() => (Icon::CLOCK, theme.accent),
        _ if tab.agent.is_some() => (Icon::AGENT, theme.keyword),
        _ => (Icon::FILE, if active { theme.muted } else { theme.faint }),
    };
    ui.icon_left(&mut inner, icon, color);
    if tab.file.is_some() && tab.is_modified() && !hovered {
        ui.dot(inner.cut_right(ICON + 6.0), theme.muted);
    } else if active || hovered {
        ui.row_tool(&mut inner, Icon::CLOSE, "button-close-tab", close);
    }
    ui.label(inner, &tab.title, Font::Body, if active { theme.text } else { theme.muted });
}

pub(super) fn agent_mark(ui: &mut Ui, rect: &mut Rect, app: &App) {
    if let Some(client) = &app.tab().agent {
        let mut row = rect.cut_top(CONTROL + XS);
        ui.fill(row, ui.theme.keyword.with_alpha(0.1));
        row = row.padded(M, 0.0);
        ui.icon_left(&mut row, Icon::AGENT, ui.theme.keyword);
        let text = ui.strings.with("tab-from-agent", &[("client", &ide99_core::clip(client, 30))]);
        ui.label(row, &text, Font::Small, ui.theme.text);
    }
}

pub(super) fn find_bar(ui: &mut Ui, rect: &mut Rect, app: &mut App) {
    let Some(replacing) = app.find.as_ref().map(|find| find.replacing) else { return };
    let bar = rect.cut_top(if replacing { BAR + CONTROL + 6.0 } else { BAR });
    ui.rule_below(bar, ui.theme.hairline);
    let mut rows = bar.padded(M, 6.0);
    let mut row = rows.cut_top(CONTROL);
    ui.field(row.cut_left(280.0), Field::Find, app.field(Field::Find), &ui.tr("find-title"));
    if replacing {
        let mut row = rows.cut_bottom(CONTROL);
        ui.field(row.cut_left(280.0), Field::Replace, app.field(Field::Replace), &ui.tr("find-replacement"));
        row.cut_left(S);
        ui.button_left(&mut row, Button::new(ui.tr("find-replace"), Action::Replace { all: false }));
        ui.button_left(&mut row, Button::new(ui.tr("find-replace-all"), Action::Replace { all: true }));
    }
    row.cut_left(S);
    ui.button_left(&mut row, Button::tool(Icon::UP, ui.tr("find-previous"), Action::FindNext { forward: false }));
    ui.button_left(&mut row, Button::tool(Icon::DOWN, ui.tr("find-next"), Action::FindNext { forward: true }));
    ui.button_right(&mut row, Button::tool(Icon::CLOSE, ui.tr("button-close"), Action::CloseFind));
    let count = app.found().len() as u64;
    if !app.field(Field::Find).is_empty() {
        let tone = if count == 0 { Tone::Danger } else { Tone::Neutral };
        ui.label_left(&mut row, &ui.strings.counted("find-matches", count), Font::Small, ui.theme.ink(tone), L);
    }
}
