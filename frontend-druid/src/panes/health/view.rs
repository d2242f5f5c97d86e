//! A card for each check, under the tree of who blocks whom.

use std::time::Duration;

use ide99_workbench::{Backend, Indicator, Status};

use super::blocking;
use super::state::{Checks, Health, Message, SCREEN};
use crate::colouring::sql_line;
use crate::pane::Model;
use crate::pane::looks::{not_connected, screen_header};
use crate::widgets::theme::{CONTROL, DATA, Font, L, M, ROW, S, Tone, XL, XS};
use crate::widgets::{Button, Cut, Icon, Node, Rect, Role, Scroll, Ui, Vec2, tone_icon};

impl Health {
    pub(super) fn show(&mut self, ui: &mut Ui, mut rect: Rect, model: &Model) {
        let mut head = screen_header(ui, &mut rect, SCREEN);
        if model.open_link().is_none() {
            return not_connected(ui, rect, model);
        }
        ui.button_right(&mut head, Button::new(ui.tr("button-refresh"), Message::Refresh).icon(Icon::REFRESH));
        ui.home(Checks);
        let waiting = Node::new(Role::Document, rect).part(Checks).named(ui.tr(SCREEN.title));
        match &self.report {
            Some(Ok(health)) => checks(ui, head, rect, health, &mut self.scroll),
            Some(Err(failure)) => {
                ui.within(waiting, |ui| ui.placeholder(rect, Icon::WARNING, &ui.tr("health-failed"), &failure.message));
            }
            None => ui.within(waiting, |ui| {
                let row = ui.placeholder(rect, Icon::PULSE, &ui.tr("health-checking"), "");
                ui.button_centered(row, Button::new(ui.tr("run-cancel"), Message::Cancel).icon(Icon::STOP));
            }),
        }
    }
}

fn checks(ui: &mut Ui, mut head: Rect, rect: Rect, health: &ide99_workbench::Health, scroll: &mut Scroll) {
    let unwell = health.indicators.iter().filter(|indicator| indicator.status > Status::Unavailable).count();
    let worst = health.indicators.iter().map(|indicator| indicator.status).max().unwrap_or(Status::Ok);
    ui.badge_left(&mut head, &ui.strings.counted("health-summary", unwell as u64), tone(worst));
    ui.flowing(rect, (SCREEN.title, Checks), scroll, |ui, column| {
        *column = column.padded(XL, 0.0);
        column.cut_top(L);
        let blocked = blocking::tree(&health.backends);
        if !blocked.is_empty() {
            ui.heading(column, "health-blocking-tree");
            blocked.into_iter().for_each(|(depth, backend)| blocked_row(ui, column.cut_top(46.0), depth, backend));
            column.cut_top(L);
        }
        let (well, rest): (Vec<_>, Vec<_>) =
            health.indicators.iter().enumerate().partition(|(_, it)| it.status == Status::Ok);
        for row in rest.chunks(1).chain(well.chunks(2)) {
            let width = if row[0].1.status == Status::Ok { (column.width() - M) / 2.0 } else { column.width() };
            let inner = Rect { x1: column.x0 + width - 2.0 * L, ..*column };
            let heights = row.iter().map(|(index, it)| ui.measure(inner, |ui, column| card(ui, column, *index, it)));
            let mut strip = column.cut_top(heights.fold(0.0, f64::max) + XL - XS);
            for (index, indicator) in row {
                let rect = strip.cut_left(width).round();
                ui.panel(rect, ui.theme.surface);
                card(ui, &mut rect.padded(L, S).endless(), *index, indicator);
                strip.cut_left(M);
            }
            column.cut_top(M);
        }
    });
}

fn tone(status: Status) -> Tone {
    match status {
        Status::Ok => Tone::Good,
        Status::Unavailable => Tone::Neutral,
        Status::Warning => Tone::Warning,
        Status::Critical => Tone::Danger,
    }
}

fn card(ui: &mut Ui, column: &mut Rect, index: usize, indicator: &Indicator) {
    let (theme, tone) = (ui.theme, tone(indicator.status));
    let mut head = column.cut_top(CONTROL);
    if !indicator.fix_sql.is_empty() {
        let mut corner = head + Vec2::new(0.0, XS);
        ui.button_right(&mut corner, Button::new(ui.tr("health-open-fix"), Message::OpenFix(index)).icon(Icon::CODE));
    }
    ui.icon_left(&mut head, tone_icon(tone), theme.ink(tone));
    // The indicator's own words are for agents: they are English and name tools.
    let worded = |part: &str| ui.strings.optional(&format!("check-{}{part}", indicator.name.replace('_', "-")));
    let (title, fix) = (worded(""), worded("-fix"));
    let summary = match indicator.status {
        Status::Ok => worded("-well"),
        Status::Unavailable => indicator.unchecked.as_ref().map(|why| crate::phrases::unchecked(ui.strings, why)),
        Status::Warning | Status::Critical => worded("-unwell"),
    };
    ui.label(head, title.as_deref().unwrap_or(indicator.name), Font::Strong, theme.text);
    column.cut_left(22.0);
    ui.paragraph(column, summary.as_ref().unwrap_or(&indicator.summary), Font::Small, theme.muted);
    for evidence in &indicator.evidence {
        column.cut_top(XS);
        let evidence = crate::phrases::evidence(ui.strings, evidence);
        ui.paragraph(column, &evidence, DATA, if tone == Tone::Good { theme.muted } else { theme.text });
    }
    if let Some(fix) = indicator.fix.as_ref().map(|own| fix.as_ref().unwrap_or(own)) {
        column.cut_top(S);
        ui.paragraph(column, fix, Font::Body, theme.text);
    }
}

fn blocked_row(ui: &mut Ui, mut rect: Rect, depth: usize, backend: &Backend) {
    let theme = ui.theme;
    ui.rule_below(rect, theme.hairline);
    rect.cut_left(depth.min(12) as f64 * XL);
    let mut row = rect.cut_top(ROW);
    let (icon, color) =
        if backend.blocked_by.is_empty() { (Icon::LOCK, theme.danger) } else { (Icon::CLOCK, theme.warning) };
    ui.icon_left(&mut row, icon, color);
    if let Some(age) = backend.transaction_seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
        let age = ui.strings.with("backend-transaction", &[("age", &ui.strings.duration(age))]);
        ui.label_right(&mut row, &age, Font::Small, theme.muted, L);
    }
    ui.label_left(&mut row, &format!("PID {}", backend.pid), Font::Strong, theme.text, S);
    let facts = [&backend.user, &backend.application, backend.wait.as_ref().unwrap_or(&backend.state)];
    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).map(String::as_str).collect();
    ui.label(row, &facts.join(" · "), Font::Small, theme.muted);
    rect.cut_left(22.0);
    sql_line(ui, rect.cut_top(L), &backend.query);
}
