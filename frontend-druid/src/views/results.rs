//! The pane under the editor: rows with their inspector, messages, the plan, or the sample agent's exchange.

use druid::Rect;
use ide99_core::{ErrorCode, clip};
use ide99_host::SampleLine;
use ide99_workbench::Transaction;

use crate::app::run::{Message, Outcome, Pane, Phase, describe};
use crate::app::tabs::Tab;
use crate::app::{Action, App, Area, Menu};
use crate::grid::Grid;
use crate::paint::theme::{BAR, CONTROL, DATA, Font, L, M, ROW, S, Tone, XS};
use crate::paint::{Button, Cut, Icon, Ui, tone_icon};
use crate::scroll::Scroll;

pub(super) fn show(ui: &mut Ui, mut rect: Rect, app: &mut App) {
    ui.fill(rect.cut_top(1.0), ui.theme.border);
    let run = &app.tab().run;
    let outcome = &run.outcome;
    if run.pane == Pane::Messages
        && outcome.messages.is_empty()
        && outcome.failure.is_none()
        && outcome.elapsed.is_none()
    {
        match run.phase {
            Phase::Running(_) => _ = ui.placeholder(rect, Icon::CLOCK, &ui.tr("run-running"), ""),
            _ if app.link.is_none() => super::not_connected(ui, rect, app),
            _ => _ = ui.placeholder(rect, Icon::TABLE, &ui.tr("results-none"), &ui.tr("results-none-text")),
        }
        return;
    }
    toolbar(ui, rect.cut_top(BAR - XS), app);
    if run.phase == Phase::Paused {
        paused(ui, rect.cut_bottom(BAR), app.settings.result_memory_mib);
    }
    stopped_script(ui, &mut rect, app.tab());
    let run = &mut app.tabs[app.active].run;
    let area = match run.pane {
        Pane::Rows(_) => Area::Inspector,
        Pane::Messages => Area::Messages,
        Pane::Plan => Area::Plan,
        Pane::Sample => Area::Sample,
    };
    let scroll = &mut app.lists.entry(area).or_default().scroll;
    if let Some(grid) = run.grid_mut() {
        let side = app.inspecting.then(|| rect.cut_right((rect.width() * 0.36).round()));
        super::grid::show(ui, rect, grid);
        return side.into_iter().for_each(|side| inspector(ui, side, grid, scroll));
    }
    ui.flowing(rect, area, scroll, |ui, column| {
        *column = column.padded(L, 0.0);
        column.cut_top(M);
        match (run.pane, &run.outcome.plan) {
            (Pane::Plan, Some(plan)) => super::plan::show(ui, column, plan),
            (Pane::Sample, _) => sample(ui, column, &app.agents.sample),
            _ => messages(ui, column, &run.outcome),
        }
        column.cut_top(M);
    });
}

fn toolbar(ui: &mut Ui, rect: Rect, app: &App) {
    ui.fill(rect, ui.theme.chrome);
    ui.rule_below(rect, ui.theme.border);
    let (mut row, run) = (Rect { y1: rect.y1 - 1.0, ..rect }.padded(S, 5.0), &app.tab().run);
    let results = &run.outcome.results;
    let numbered = |(number, _): &(usize, Grid)| {
        let suffix = if results.len() > 1 { format!(" {}", number + 1) } else { String::new() };
        (Pane::Rows(*number), ui.tr("results-rows") + &suffix)
    };
    let mut panes: Vec<_> = results.iter().map(numbered).collect();
    panes.extend(run.outcome.plan.as_ref().map(|_| (Pane::Plan, ui.tr("plan-title"))));
    panes.push((Pane::Messages, ui.tr("results-messages")));
    panes.extend(
        (run.pane == Pane::Sample || !app.agents.sample.is_empty()).then(|| (Pane::Sample, ui.tr("sample-title"))),
    );
    for (pane, title) in panes {
        ui.button_left(&mut row, Button::new(title, Action::Pane(pane)).chosen(run.pane == pane));
    }
    if run.grid().is_some() {
        ui.button_right(
            &mut row,
            Button::tool(Icon::PANEL, ui.tr("results-inspector"), Action::ToggleInspector).chosen(app.inspecting),
        );
        ui.button_right(&mut row, Button::tool(Icon::EXPORT, ui.tr("export-title"), Action::Menu(Menu::Export)));
        ui.button_right(&mut row, Button::tool(Icon::COPY, ui.tr("results-copy"), Action::CopyCells { header: true }));
    } else if run.pane == Pane::Plan || run.pane == Pane::Messages && run.outcome.failure.is_some() {
        ui.button_right(&mut row, Button::tool(Icon::COPY, ui.tr("button-copy"), Action::CopyCells { header: true }));
    }
    if run.pane == Pane::Plan && run.outcome.plan.as_ref().is_some_and(|plan| plan.execution_ms.is_none()) {
        let analyze = Action::Run(ide99_workbench::Purpose::Analyze);
        ui.button_right(&mut row, Button::new(ui.tr("run-analyze"), analyze).icon(Icon::CLOCK).chosen(false));
    }
    let count = |message: &Message| match message {
        Message::Notice(_) => 1,
        Message::LeftOut(count) => *count,
        Message::Done(..) => 0,
    };
    let notices: u64 = run.outcome.messages.iter().map(count).sum();
    row.cut_right(XS);
    if run.is_running() {
        ui.badge_right(&mut row, &ui.tr("run-running"), Tone::Accent);
    } else if run.phase == Phase::Idle && run.grid().is_some_and(|grid| !grid.table.is_complete()) {
        ui.badge_right(&mut row, &ui.tr("results-partial"), Tone::Warning);
    } else if notices > 0 && run.pane != Pane::Messages {
        ui.badge_right(&mut row, &ui.strings.counted("results-notices", notices), Tone::Warning);
    }
}

fn paused(ui: &mut Ui, rect: Rect, mib: u64) {
    ui.fill(rect, ui.theme.wash(Tone::Warning));
    let mut row = rect.padded(M, 0.0);
    ui.button_right(&mut row, Button::new(ui.tr("results-stop"), Action::Cancel));
    ui.button_right(&mut row, Button::new(ui.tr("results-fetch-more"), Action::FetchMore));
    ui.icon_left(&mut row, Icon::WARNING, ui.theme.warning);
    ui.label(
        row,
        &ui.strings.with("results-paused", &[("size", &ui.strings.bytes(mib << 20))]),
        Font::Body,
        ui.theme.text,
    );
}

/// What a script has left behind, and the ways to go on.
fn stopped_script(ui: &mut Ui, rest: &mut Rect, tab: &Tab) {
    let Some(stopped) = tab.run.outcome.stopped.as_ref().filter(|_| tab.run.phase == Phase::Idle) else { return };
    let (text, line) = (stopped.describe(ui.strings, tab), tab.resume_line());
    let height = ui.paragraph_size(&text, Font::Body, rest.width() - 2.0 * L).height;
    let bar = rest.cut_top(height + L + if line.is_some() { CONTROL + S } else { 0.0 });
    ui.fill(bar, ui.theme.wash(Tone::Warning));
    let mut column = bar.padded(L, S).endless();
    ui.paragraph(&mut column, &text, Font::Body, ui.theme.text);
    let Some(line) = line else { return };
    column.cut_top(S);
    let mut row = column.cut_top(CONTROL);
    let id = if tab.transaction == Transaction::Failed { "script-redo" } else { "script-continue" };
    let label = ui.strings.with(id, &[("line", &line.to_string())]);
    ui.button_left(&mut row, Button::new(label, Action::Resume { skip: false }).icon(Icon::PLAY));
    if tab.can_skip() {
        ui.button_left(&mut row, Button::new(ui.tr("script-skip"), Action::Resume { skip: true }));
    }
}

fn inspector(ui: &mut Ui, mut rect: Rect, grid: &mut Grid, scroll: &mut Scroll) {
    ui.fill(rect.cut_left(1.0), ui.theme.border);
    let mut head = rect.cut_top(30.0);
    ui.rule_below(head, ui.theme.border);
    let Some(column) = grid.table.columns().get(grid.cursor.column).filter(|_| grid.table.row_count() > 0) else {
        return;
    };
    head = head.padded(M, 0.0);
    if let Some(value) = grid.table.cell(grid.cursor.row, grid.cursor.column) {
        let length = value.len() as u64;
        let size = if length < 1024 { ui.strings.counted("count-bytes", length) } else { ui.strings.bytes(length) };
        ui.label_right(&mut head, &size, Font::Tiny, ui.theme.faint, S);
    }
    ui.label_left(&mut head, &column.name, Font::Strong, ui.theme.text, 6.0);
    ui.label(head, &column.type_name, Font::Tiny, ui.theme.faint);
    ui.flowing(rect, Area::Inspector, scroll, |ui, column| {
        *column = column.padded(M, 0.0);
        column.cut_top(S);
        match grid.inspect() {
            Some(listing) => _ = ui.listing(column, listing, DATA),
            None => _ = ui.label(column.cut_top(ROW), "NULL", Font::Null, ui.theme.faint),
        }
        column.cut_top(S);
    });
}

fn messages(ui: &mut Ui, column: &mut Rect, outcome: &Outcome) {
    if let Some(failure) = &outcome.failure {
        let tone = if failure.code == ErrorCode::Cancelled { Tone::Neutral } else { Tone::Danger };
        ui.notice(column, &describe(ui.strings, failure), tone);
    }
    let gap = |ui: &mut Ui, column: &mut Rect, id, count| {
        ui.label(column.cut_top(ROW), &ui.strings.counted(id, count), Font::Small, ui.theme.muted);
    };
    if outcome.earlier > 0 {
        gap(ui, column, "results-earlier", outcome.earlier);
    }
    for message in &outcome.messages {
        match message {
            Message::LeftOut(count) => gap(ui, column, "results-left-out", *count),
            Message::Notice(text) => {
                let mut beside = *column;
                ui.icon_left(&mut column.cut_top(ROW), Icon::INFO, ui.theme.warning);
                beside.cut_left(22.0);
                beside.cut_top(5.0);
                ui.paragraph(&mut beside, text, Font::Body, ui.theme.text);
                column.y0 = beside.y0 + 5.0;
            }
            Message::Done(summary, done) => {
                let mut row = column.cut_top(ROW);
                if row.y1 > ui.clip.y0 && row.y0 < ui.clip.y1 {
                    ui.icon_left(&mut row, Icon::CHECK, ui.theme.good);
                    ui.label_right(&mut row, &ui.strings.duration(done.elapsed), Font::Small, ui.theme.muted, L);
                    ui.label(row.cut_left(170.0), &done.tag, Font::Strong, ui.theme.text);
                    ui.sql_line(row, summary);
                }
            }
        }
    }
    if let Some(stopped) = &outcome.stopped {
        let mut row = column.cut_top(ROW);
        ui.icon_left(&mut row, Icon::WARNING, ui.theme.danger);
        ui.label(row.cut_left(170.0), &ui.tr("script-here"), Font::Strong, ui.theme.danger);
        ui.sql_line(row, &stopped.summary);
    }
}

fn sample(ui: &mut Ui, column: &mut Rect, lines: &[SampleLine]) {
    ui.paragraph(column, &ui.tr("sample-text"), Font::Small, ui.theme.muted);
    for line in lines {
        match line {
            SampleLine::Call { tool, arguments } => {
                column.cut_top(S);
                let mut row = column.cut_top(22.0);
                ui.icon_left(&mut row, Icon::AGENT, ui.theme.keyword);
                ui.label_left(&mut row, tool, Font::Strong, ui.theme.text, S);
                ui.label(row, arguments, DATA, ui.theme.muted);
            }
            SampleLine::Answer { failed, text } => {
                let (mut row, tone) = (column.cut_top(22.0), if *failed { Tone::Danger } else { Tone::Good });
                ui.icon_left(&mut row, tone_icon(tone), ui.theme.ink(tone));
                ui.label(row, &clip(text, 400), DATA, ui.theme.text);
            }
        }
    }
}
