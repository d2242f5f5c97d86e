//! The bars above and below the rows.

use ide99_workbench::Purpose;

use crate::pane::completion::Popup;
use crate::pane::{Intent, Model, Phase};
use crate::panes::results::looking::Find;
use crate::panes::results::message::{Browsing, Copying, EXPORT_MENU, Look, Message, Page, Part, Planning, Stage};
use crate::panes::results::outcome::Note;
use crate::panes::results::rows::Rows;
use crate::panes::results::rowset::Tracing;
use crate::panes::results::staging::editable;
use crate::panes::results::submitting::describe_fault;
use crate::panes::results::tab::{Tab, Why};
use crate::widgets::grid::Sheet;
use crate::widgets::theme::{BAR, CONTROL, Font, L, M, S, Tone, XS};
use crate::widgets::{Button, Cut, Field, Icon, Look as Face, Rect, Ui};

fn toolbar(ui: &mut Ui, rect: Rect, has_ground: bool) -> Rect {
    if has_ground {
        ui.fill(rect, ui.theme.chrome);
    }
    ui.rule_below(rect, ui.theme.border);
    Rect { y1: rect.y1 - 1.0, ..rect }.padded(S, 5.0)
}

/// From the right.
fn row_tools(ui: &mut Ui, row: &mut Rect, rows: &Rows, is_inspecting: bool, model: &Model) {
    ui.button_right(row, Button::tool(Icon::PANEL, Message::Look(Look::Inspect)).chosen(is_inspecting));
    ui.button_right(row, Button::tool(Icon::EXPORT, Message::Open(EXPORT_MENU)));
    let third = match model.is_data_tab {
        true => Button::tool(Icon::IMPORT, Message::Browse(Browsing::Import)),
        false => Button::tool(Icon::COPY, Message::Copy(Copying::Cells { header: true })),
    };
    ui.button_right(row, third);
    ui.button_right(row, Button::tool(Icon::FORM, Message::Look(Look::Form)).chosen(rows.grid.is_form));
    ui.button_right(row, Button::tool(Icon::SEARCH, Message::Look(Look::Find)));
    if editable(rows, model).is_ok() {
        ui.button_right(row, Button::tool(Icon::PLUS, Message::Stage(Stage::Add)));
    }
    let hidden = (rows.grid.sheet.size().1 - rows.grid.shown.len()) as u64;
    if hidden > 0 {
        let words = ui.strings.counted("column-hidden", hidden);
        ui.button_right(row, Button::new(words, Message::Look(Look::PickColumns)).chosen(true));
    }
}

/// Why the rows cannot be edited, once that is known.
fn read_only(rows: &Rows, model: &Model) -> Option<String> {
    editable(rows, model).err().filter(|_| !matches!(rows.grid.sheet.tracing, Tracing::Waiting | Tracing::Asked(_)))
}

pub(super) fn pages(ui: &mut Ui, rect: Rect, tab: &Tab, is_inspecting: bool, model: &Model) {
    let (mut row, outcome, session) = (toolbar(ui, rect, true), &tab.outcome, model.session(model.tab));
    let title = |rows: &Rows| match rows.page {
        Page::Pinned(number) => ui.strings.with("results-pinned", &[("n", &number.to_string())]),
        Page::Rows(number) if outcome.results.len() > 1 => format!("{} {}", ui.tr("results-rows"), number + 1),
        _ => ui.tr("results-rows"),
    };
    let mut pages: Vec<_> =
        outcome.pinned.iter().chain(&outcome.results).map(|rows| (rows.page, title(rows))).collect();
    pages.extend(outcome.plan.as_ref().map(|_| (Page::Plan, ui.tr("plan-title"))));
    pages.push((Page::Messages, ui.tr("results-messages")));
    let has_sample = outcome.page == Page::Sample || !model.agents.sample.is_empty();
    pages.extend(has_sample.then(|| (Page::Sample, ui.tr("sample-title"))));
    for (page, title) in pages {
        ui.button_left(&mut row, Button::new(title, Message::Turn(page)).chosen(outcome.page == page));
    }
    if let Some(rows) = outcome.rows() {
        row_tools(ui, &mut row, rows, is_inspecting, model);
        let pin = Button::tool(Icon::PIN, Message::Pin).chosen(matches!(rows.page, Page::Pinned(_)));
        ui.button_right(&mut row, pin.enabled(session.phase == Phase::Idle));
    } else if outcome.can_copy() {
        let copy = Button::tool(Icon::COPY, Message::Copy(Copying::Cells { header: true }));
        ui.button_right(&mut row, copy.named(ui.tr("button-copy")));
    }
    if outcome.page == Page::Plan && outcome.plan.as_ref().is_some_and(|plan| plan.execution_ms.is_none()) {
        let analyze = Button::new(ui.tr("run-analyze"), Intent::Run(Purpose::Analyze));
        ui.button_right(&mut row, analyze.icon(Icon::CLOCK).chosen(false));
    }
    if outcome.page == Page::Plan && tab.plans.len() > 1 {
        let message = if tab.compared.is_some() { Planning::Compare(None) } else { Planning::Pick };
        let compare = Button::new(ui.tr("plan-compare-short"), Message::Plan(message)).icon(Icon::PANEL);
        ui.button_right(&mut row, compare.chosen(tab.compared.is_some()));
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
    } else if session.phase == Phase::Idle && outcome.rows().is_some_and(|rows| !rows.table().is_complete()) {
        ui.badge_right(&mut row, &ui.tr("results-partial"), Tone::Warning);
    } else if notices > 0 && outcome.page != Page::Messages {
        ui.badge_right(&mut row, &ui.strings.counted("results-notices", notices), Tone::Warning);
    }
    if let Some(reason) = outcome.rows().and_then(|rows| read_only(rows, model)) {
        let place = row.cut_right(ui.width(&reason, Font::Small) + S);
        ui.label(place, &reason, Font::Small, ui.theme.faint);
    }
}

pub(super) fn data(
    ui: &mut Ui,
    rect: Rect,
    tab: &mut Tab,
    (is_inspecting, popup): (bool, &mut Option<Popup>),
    model: &Model,
) {
    let (mut row, rows) = (toolbar(ui, rect, false), tab.outcome.rows());
    let Some(data) = &mut tab.data else { return };
    let tool = |icon, message| Button::tool(icon, Message::Browse(message));
    ui.button_left(&mut row, tool(Icon::BACK, Browsing::Back).enabled(!data.back.is_empty()));
    ui.button_left(&mut row, tool(Icon::FORWARD, Browsing::Forward).enabled(!data.forward.is_empty()));
    let refresh = match tab.running {
        Some(_) => Button::tool(Icon::STOP, Message::StopFetching).named(ui.tr("results-stop")),
        None => tool(Icon::REFRESH, Browsing::Refresh),
    };
    ui.button_left(&mut row, refresh);
    rows.inspect(|rows| row_tools(ui, &mut row, rows, is_inspecting, model));
    let all = rows.map(Rows::table).filter(|table| table.is_complete()).map(|table| table.row_count() as u64);
    let estimate = data.definition.as_ref().map(|table| table.estimated_rows);
    let count = match (data.count.or(all), estimate.filter(|rows| *rows > 0 && data.browse.filter().is_empty())) {
        _ if tab.running == Some(Why::Count) => ui.tr("data-counting"),
        (Some(count), _) => ui.strings.counted("count-rows", count),
        (None, Some(estimate)) => ui.strings.with("data-about", &[("count", &ui.strings.rounded(estimate))]),
        (None, None) => ui.tr("data-count"),
    };
    ui.button_right(
        &mut row,
        Button::new(count, Message::Browse(Browsing::Count)).chosen(false).named(ui.tr("data-count")),
    );
    if !data.browse.filter().is_empty() {
        ui.button_right(&mut row, tool(Icon::CLOSE, Browsing::ClearFilter));
    }
    row.cut_left(XS);
    ui.label_left(&mut row, "WHERE", Font::Caption, ui.theme.muted, S);
    let (field, hint) = (row.padded(XS, 0.0).middle(CONTROL), ui.tr("filter-hint"));
    ui.field(
        field,
        Field::new(ui.tr("filter-focus"), Part::Filter).hint(&hint).taking_tab(popup.is_some()),
        &mut data.filter,
    );
    if let Some((popup, caret)) = popup.as_mut().zip(ui.frame.caret) {
        popup.anchor = Rect { y1: field.y1, ..caret.rect };
    }
}

pub(super) fn troubles(ui: &mut Ui, rest: &mut Rect, tab: &Tab) {
    if let Some(problem) = &tab.problem {
        ui.banner(rest, problem, Tone::Danger, None);
    } else if let Some((row, text)) = tab.faulty.as_ref().and_then(|row| Some((row, describe_fault(ui.strings, row)?)))
    {
        let revert = Button::new(ui.tr("fault-revert"), Message::Stage(Stage::Revert(Some(row.id.clone()))));
        ui.banner(rest, &text, Tone::Danger, Some(revert));
    }
}

/// What waits for the person, or is on its way.
pub(super) fn work(ui: &mut Ui, rest: &mut Rect, tab: &Tab, model: &Model) {
    let mut bar = |ui: &mut Ui, (icon, tone), text: String, buttons: Vec<Button>| {
        let rect = rest.cut_bottom(if buttons.is_empty() { CONTROL } else { BAR });
        ui.fill(rect, ui.theme.wash(tone));
        let mut row = rect.padded(M, 0.0);
        buttons.into_iter().for_each(|button| ui.button_right(&mut row, button));
        ui.icon_left(&mut row, icon, ui.theme.ink(tone));
        ui.label(row, &text, Font::Body, ui.theme.text);
    };
    let (strings, stop) = (ui.strings, Button::new(ui.tr("results-stop"), Message::StopFetching));
    if let Some(Why::Export(rows)) = tab.running {
        bar(ui, (Icon::EXPORT, Tone::Accent), strings.counted("export-running", rows), vec![stop]);
    } else if model.session(model.tab).phase == Phase::Paused {
        let text = strings.with("results-paused", &[("size", &strings.bytes(model.settings.result_memory_mib << 20))]);
        bar(
            ui,
            (Icon::WARNING, Tone::Warning),
            text,
            vec![stop, Button::new(strings.get("results-fetch-more"), Message::FetchMore)],
        );
    }
    if !tab.edits.is_empty() {
        let submit = Button::new(strings.get("edit-submit"), Message::Stage(Stage::Submit)).look(Face::Primary);
        let discard = Button::new(strings.get("edit-discard"), Message::Stage(Stage::Discard));
        bar(
            ui,
            (Icon::EDIT, Tone::Warning),
            strings.counted("edit-staged", tab.edits.len() as u64),
            vec![submit, discard],
        );
    } else if let Some(reason) =
        tab.outcome.rows().filter(|_| tab.data.is_some()).and_then(|rows| read_only(rows, model))
    {
        bar(ui, (Icon::LOCK, Tone::Neutral), reason, Vec::new());
    }
}

pub(super) fn find(ui: &mut Ui, rect: Rect, find: &mut Find) {
    let mut row = toolbar(ui, rect, false);
    ui.field(
        row.cut_left(280.0).middle(CONTROL),
        Field::new(ui.tr("results-find"), Part::Needle).search(),
        &mut find.needle,
    );
    row.cut_left(S);
    ui.button_left(&mut row, Button::tool(Icon::UP, Message::Look(Look::FindNext { forward: false })));
    ui.button_left(&mut row, Button::tool(Icon::DOWN, Message::Look(Look::FindNext { forward: true })));
    ui.button_right(&mut row, Button::tool(Icon::CLOSE, Message::Look(Look::CloseFind)).named(ui.tr("button-close")));
    if let Some(count) = find.count {
        let ink = ui.theme.ink(if count == 0 { Tone::Danger } else { Tone::Neutral });
        ui.label_left(&mut row, &ui.strings.counted("find-matches", count), Font::Small, ink, L);
    }
}

/// From row to row, in the form.
pub(super) fn steps(ui: &mut Ui, rect: Rect, rows: &Rows) {
    let (mut row, at, count) = (toolbar(ui, rect, false), rows.grid.cursor.row, rows.grid.sheet.size().0);
    let step = |icon, forward, id| Button::tool(icon, Message::Look(Look::Step { forward })).named(ui.tr(id));
    let steps = [
        step(Icon::UP, false, "results-previous-row").enabled(at > 0),
        step(Icon::DOWN, true, "results-next-row").enabled(at + 1 < count),
    ];
    steps.into_iter().for_each(|step| ui.button_left(&mut row, step));
    let [at, count] = [(at + 1).min(count), count].map(|number| ui.strings.number(number as u64));
    ui.label(row, &ui.strings.with("results-row-of", &[("row", &at), ("count", &count)]), Font::Small, ui.theme.muted);
}
