//! The pane under the editor.

use ide99_workbench::Purpose;

use super::message::{GRID_MENU, Message, Page, Part};
use super::outcome::{Note, Outcome};
use super::rows::Rows;
use super::state::Results;
use super::{plan, texts};
use crate::pane::looks::not_connected;
use crate::pane::{Intent, Model, Phase};
use crate::widgets::theme::{BAR, DATA, Font, L, M, ROW, S, Tone, XS};
use crate::widgets::{Button, Cut, Icon, Id, Node, Rect, Role, Scroll, Ui};

impl Results {
    pub(super) fn show(&mut self, ui: &mut Ui, mut rect: Rect, model: &Model) {
        ui.fill(rect.cut_top(1.0), ui.theme.border);
        let Some(outcome) = self.outcomes.get_mut(&model.tab).filter(|outcome| !outcome.is_blank()) else {
            return blank(ui, rect, model);
        };
        toolbar(ui, rect.cut_top(BAR - XS), outcome, self.is_inspecting, model);
        if model.session(model.tab).phase == Phase::Paused {
            paused(ui, rect.cut_bottom(BAR), model.settings.result_memory_mib);
        }
        let mut scroll = outcome.scroll;
        if let Some(rows) = outcome.rows_mut() {
            let side = self.is_inspecting.then(|| rect.cut_right((rect.width() * 0.36).round()));
            let node = Node::new(Role::Grid, rect).part(Part::Page).named(ui.tr("results-rows")).menu(GRID_MENU);
            rows.grid.show(ui, node, |column| Id::new(Message::Sort(Some(column))));
            if rows.grid.sheet.row_count() == 0 && rows.grid.sheet.is_complete() {
                ui.label_centered(rect, &ui.tr("results-no-rows"), Font::Body, ui.theme.muted);
            }
            side.into_iter().for_each(|side| inspector(ui, side, rows, &mut scroll));
        } else {
            ui.flowing(rect, ("results-messages", Part::Page), &mut scroll, |ui, column| {
                *column = column.padded(L, 0.0);
                column.cut_top(M);
                match (outcome.page, &outcome.plan) {
                    (Page::Plan, Some(found)) => plan::show(ui, column, found),
                    (Page::Sample, _) => texts::sample(ui, column, &model.agents.sample),
                    _ => texts::messages(ui, column, outcome),
                }
                column.cut_top(M);
            });
        }
        outcome.scroll = scroll;
    }

    /// Rows and time, such as `300 rows · 4 ms`.
    pub(super) fn summary(&self, ui: &mut Ui, row: &mut Rect, model: &Model) {
        let Some(outcome) = self.outcomes.get(&model.tab) else { return };
        let affected = if let (Some(Note::Done(_, done)), None) = (outcome.notes.last(), &outcome.failure) {
            done.rows
        } else {
            None
        };
        let rows = outcome.rows().map(|rows| rows.grid.sheet.row_count() as u64).or(affected);
        let phase = model.session(model.tab).phase;
        let elapsed = if let Phase::Running(since) = phase { Some(since.elapsed()) } else { outcome.elapsed };
        let parts =
            [rows.map(|rows| ui.strings.counted("count-rows", rows)), elapsed.map(|time| ui.strings.duration(time))];
        ui.label_right(
            row,
            &parts.into_iter().flatten().collect::<Vec<_>>().join(" · "),
            Font::Small,
            ui.theme.muted,
            L,
        );
    }
}

fn blank(ui: &mut Ui, rect: Rect, model: &Model) {
    ui.within(Node::new(Role::Document, rect).part(Part::Page).named(ui.tr("results-rows")), |ui| {
        if model.session(model.tab).is_running() {
            ui.placeholder(rect, Icon::CLOCK, &ui.tr("run-running"), "");
        } else if model.open_link().is_some() {
            ui.placeholder(rect, Icon::TABLE, &ui.tr("results-none"), &ui.tr("results-none-text"));
        } else {
            not_connected(ui, rect, model);
        }
    });
}

fn toolbar(ui: &mut Ui, rect: Rect, outcome: &Outcome, is_inspecting: bool, model: &Model) {
    ui.fill(rect, ui.theme.chrome);
    ui.rule_below(rect, ui.theme.border);
    let (mut row, session) = (Rect { y1: rect.y1 - 1.0, ..rect }.padded(S, 5.0), model.session(model.tab));
    let numbered = |rows: &Rows| {
        let suffix = if outcome.results.len() > 1 { format!(" {}", rows.number + 1) } else { String::new() };
        (Page::Rows(rows.number), ui.tr("results-rows") + &suffix)
    };
    let mut pages: Vec<_> = outcome.results.iter().map(numbered).collect();
    pages.extend(outcome.plan.as_ref().map(|_| (Page::Plan, ui.tr("plan-title"))));
    pages.push((Page::Messages, ui.tr("results-messages")));
    let has_sample = outcome.page == Page::Sample || !model.agents.sample.is_empty();
    pages.extend(has_sample.then(|| (Page::Sample, ui.tr("sample-title"))));
    for (page, title) in pages {
        ui.button_left(&mut row, Button::new(title, Message::Turn(page)).chosen(outcome.page == page));
    }
    let copy = Button::tool(Icon::COPY, Message::Copy { header: true });
    if outcome.rows().is_some() {
        ui.button_right(&mut row, Button::tool(Icon::PANEL, Message::Inspect).chosen(is_inspecting));
        ui.button_right(&mut row, Button::tool(Icon::EXPORT, Message::ExportMenu));
        ui.button_right(&mut row, copy);
    } else if outcome.can_copy() {
        ui.button_right(&mut row, copy.named(ui.tr("button-copy")));
    }
    if outcome.page == Page::Plan && outcome.plan.as_ref().is_some_and(|plan| plan.execution_ms.is_none()) {
        let analyze = Button::new(ui.tr("run-analyze"), Intent::Run(Purpose::Analyze));
        ui.button_right(&mut row, analyze.icon(Icon::CLOCK).chosen(false));
    }
    let count = |note: &Note| match note {
        Note::Notice(_) => 1,
        Note::LeftOut(count) => *count,
        Note::Done(..) => 0,
    };
    let notices: u64 = outcome.notes.iter().map(count).sum();
    row.cut_right(XS);
    if session.is_running() {
        ui.badge_right(&mut row, &ui.tr("run-running"), Tone::Accent);
    } else if session.phase == Phase::Idle && outcome.rows().is_some_and(|rows| !rows.grid.sheet.is_complete()) {
        ui.badge_right(&mut row, &ui.tr("results-partial"), Tone::Warning);
    } else if notices > 0 && outcome.page != Page::Messages {
        ui.badge_right(&mut row, &ui.strings.counted("results-notices", notices), Tone::Warning);
    }
}

fn paused(ui: &mut Ui, rect: Rect, mib: u64) {
    ui.fill(rect, ui.theme.wash(Tone::Warning));
    let mut row = rect.padded(M, 0.0);
    ui.button_right(&mut row, Button::new(ui.tr("results-stop"), Message::StopFetching));
    ui.button_right(&mut row, Button::new(ui.tr("results-fetch-more"), Message::FetchMore));
    ui.icon_left(&mut row, Icon::WARNING, ui.theme.warning);
    ui.label(
        row,
        &ui.strings.with("results-paused", &[("size", &ui.strings.bytes(mib << 20))]),
        Font::Body,
        ui.theme.text,
    );
}

fn inspector(ui: &mut Ui, mut rect: Rect, rows: &mut Rows, scroll: &mut Scroll) {
    ui.fill(rect.cut_left(1.0), ui.theme.border);
    let (mut head, table, cursor) = (rect.cut_top(30.0), &rows.grid.sheet, rows.grid.cursor);
    ui.rule_below(head, ui.theme.border);
    let Some(column) = table.columns().get(cursor.column).filter(|_| table.row_count() > 0) else { return };
    head = head.padded(M, 0.0);
    if let Some(value) = table.cell(cursor.row, cursor.column) {
        let length = value.len() as u64;
        let size = if length < 1024 { ui.strings.counted("count-bytes", length) } else { ui.strings.bytes(length) };
        ui.label_right(&mut head, &size, Font::Tiny, ui.theme.faint, S);
    }
    ui.label_left(&mut head, &column.name, Font::Strong, ui.theme.text, 6.0);
    ui.label(head, &column.type_name, Font::Tiny, ui.theme.faint);
    ui.flowing(rect, ("results-inspector", Part::Inspector), scroll, |ui, column| {
        // The same with a scrollbar and without, so that a long value is wrapped once.
        (column.x0, column.x1) = (rect.x0 + M, rect.x1 - M);
        column.cut_top(S);
        match rows.inspect() {
            Some(listing) => ui.listing(column, listing, DATA),
            None => _ = ui.label(column.cut_top(ROW), "NULL", Font::Null, ui.theme.faint),
        }
        column.cut_top(S);
    });
}
