//! What an undo will do, as its trial showed, or why it does nothing.

use ide99_core::undo::{Conflict, Difference, Effects, Refusal};
use ide99_core::{Undo, UndoStage, clip, visible};
use ide99_undo::{Author, Change};

use super::message::{Message, Part};
use super::state::Changes;
use super::words;
use crate::colouring::sql_line;
use crate::pane::Model;
use crate::pane::fact::fact;
use crate::pane::looks::{environment_badge, recovery_sentence};
use crate::widgets::theme::{CONTROL, DATA, Font, L, M, ROW, S, Tone, XL, XS};
use crate::widgets::{Button, Cut, Icon, Look, Rect, Scroll, Ui, clip_middle};

const WIDTH: f64 = 720.0;
const TALLEST_BODY: f64 = 380.0;
const MOST_WRITES_SHOWN: usize = 50;

impl Changes {
    pub(super) fn show_dialog(&mut self, ui: &mut Ui, model: &Model) {
        match (&model.agents.undo, self.beyond_undo.clone()) {
            (Some(undo), _) => self.undo(ui, undo),
            (None, Some(change)) => self.refusal(ui, &change),
            (None, None) => {}
        }
        ui.home(Message::Dismiss);
    }

    fn refusal(&self, ui: &mut Ui, change: &Change) {
        ui.dialog(&ui.tr("undo-title-impossible"), WIDTH, |ui, column| {
            write(ui, column, change);
            column.cut_top(M);
            let (text, tone) = recovery_sentence(ui.strings, &change.recovery, true);
            ui.notice(column, &visible(&clip(&text, 400)), tone);
            column.cut_top(M);
            let mut row = column.cut_top(CONTROL);
            script_button(ui, &mut row, change);
            ui.button_right(&mut row, Button::new(ui.tr("button-close"), Message::Dismiss));
        });
    }

    fn undo(&mut self, ui: &mut Ui, undo: &Undo) {
        let changes: Vec<_> = undo.changes.iter().filter_map(|id| self.history.get(*id)).collect();
        let is_restore = changes.iter().any(|change| change.recovery.obstacle().is_some());
        let title = match &undo.stage {
            UndoStage::Refused(_) => ui.tr("undo-title-refused"),
            _ => ui
                .strings
                .counted(if is_restore { "undo-title-restore" } else { "undo-title" }, undo.changes.len() as u64),
        };
        let is_chosen = self.restore_chosen_for == Some(undo.call);
        let body = |ui: &mut Ui, column: &mut Rect| {
            match (&undo.stage, &undo.shown) {
                (UndoStage::Refused(refusal), _) => refused(ui, column, refusal),
                (_, Some(effects)) => outcome(ui, column, effects, changes.iter().copied().map(|change| &**change)),
                (_, None) => fact(ui, column, Icon::CLOCK, Tone::Neutral, &ui.tr("undo-trying")),
            }
            ui.heading(column, "undo-writes");
            changes.iter().take(MOST_WRITES_SHOWN).for_each(|change| write(ui, column, change));
            if let Some(more @ 1..) = changes.len().checked_sub(MOST_WRITES_SHOWN) {
                ui.label(
                    column.cut_top(ROW),
                    &ui.strings.counted("summary-more", more as u64),
                    Font::Small,
                    ui.theme.muted,
                );
            }
        };
        let scroll = &mut self.outcome_scroll;
        ui.dialog(&title, WIDTH, |ui, column| {
            let mut head = column.cut_top(XL);
            ui.icon_left(&mut head, Icon::DATABASE, ui.theme.muted);
            ui.label_left(&mut head, &clip_middle(&undo.target.name, 48), Font::Strong, ui.theme.text, S);
            environment_badge(ui, &mut head, undo.target.environment);
            column.cut_top(S);
            scrolling(ui, column, scroll, body);
            column.cut_top(L);
            let mut row = column.cut_top(CONTROL);
            if let UndoStage::Refused(_) = undo.stage {
                changes.first().filter(|_| changes.len() == 1).inspect(|change| script_button(ui, &mut row, change));
                return ui.button_right(&mut row, Button::new(ui.tr("button-close"), Message::Dismiss));
            }
            let is_asking = undo.stage == UndoStage::Asking;
            if is_asking && is_restore {
                ui.switch(&mut row, &ui.tr("undo-choose-restore"), is_chosen, Message::ToggleRestore(undo.call));
            } else if !is_asking && undo.shown.is_some() {
                ui.label_left(&mut row, &ui.tr("run-running"), Font::Body, ui.theme.muted, S);
            }
            let label = format!("{} · Ctrl+Enter", ui.tr(if is_restore { "undo-run-restore" } else { "undo-run" }));
            let yes = Button::new(label, Message::Confirm(undo.call)).enabled(is_asking && (is_chosen || !is_restore));
            ui.yes_or_cancel(&mut row, yes, if is_restore { Look::Danger } else { Look::Primary }, Message::Dismiss);
        });
    }
}

/// As tall as `body` is, up to a limit.
fn scrolling(ui: &mut Ui, column: &mut Rect, scroll: &mut Scroll, body: impl Fn(&mut Ui, &mut Rect)) {
    let inner = |ui: &mut Ui, column: &mut Rect| {
        *column = column.cut_left(WIDTH - 2.0 * XL - M);
        body(ui, column);
    };
    let height = ui.measure(*column, inner).ceil().min(TALLEST_BODY.min(ui.clip.height() - 220.0));
    ui.flowing(column.cut_top(height), ("name-facts", Part::Outcome), scroll, inner);
}

fn script_button(ui: &mut Ui, row: &mut Rect, change: &Change) {
    if change.has_script() {
        ui.button_left(
            row,
            Button::new(ui.tr("changes-copy-script"), Message::CopyScript(Some(change.id))).icon(Icon::COPY),
        );
    }
}

fn write(ui: &mut Ui, column: &mut Rect, change: &Change) {
    let mut line = column.cut_top(22.0);
    if matches!(change.author, Author::Undo { .. }) {
        ui.badge_left(&mut line, &ui.tr("changes-took-back"), Tone::Accent);
    }
    sql_line(ui, line, &change.sql);
    ui.label(column.cut_top(20.0), &words::facts(ui.strings, change), Font::Small, ui.theme.muted);
    column.cut_top(XS);
}

fn outcome<'a>(ui: &mut Ui, column: &mut Rect, effects: &Effects, mut changes: impl Iterator<Item = &'a Change>) {
    const WILL: [&str; 3] = ["undo-will-delete", "undo-will-update", "undo-will-insert"];
    const DID: [&str; 3] = ["changes-did-delete", "changes-did-update", "changes-did-insert"];
    let strings = ui.strings;
    if let Some(obstacle) = changes.find_map(|change| change.recovery.obstacle()) {
        let text = strings.with("undo-not-exact", &[("reason", &crate::phrases::obstacle(strings, obstacle))]);
        ui.notice(column, &visible(&text), Tone::Warning);
    }
    let lines = |pick: &dyn Fn(&ide99_core::undo::TableEffect) -> String, id: &str| {
        let said = effects.tables.iter().map(|effect| (effect, pick(effect))).filter(|(_, what)| !what.is_empty());
        said.map(|(effect, what)| strings.with(id, &[("table", &effect.table.to_string()), ("what", &what)]))
            .collect::<Vec<_>>()
    };
    let own = lines(&|effect| words::tally(strings, effect.rows, WILL), "undo-in-table");
    if own.is_empty() {
        fact(ui, column, Icon::INFO, Tone::Neutral, &ui.tr("undo-no-rows"));
    }
    own.iter().for_each(|line| fact(ui, column, Icon::UNDO, Tone::Accent, line));
    let differences = [
        lines(&|effect| effect.differs.join(", "), "undo-differs"),
        lines(&|effect| words::tally(strings, effect.by_triggers, DID), "undo-by-triggers"),
        lines(&|effect| words::tally(strings, effect.stays, DID), "undo-stays"),
    ]
    .concat();
    if effects.is_restore {
        ui.heading(column, "undo-what-differs");
        if differences.is_empty() {
            fact(ui, column, Icon::CHECK, Tone::Good, &ui.tr("undo-no-difference"));
        }
    }
    differences.iter().for_each(|line| fact(ui, column, Icon::WARNING, Tone::Warning, line));
    column.cut_top(XS);
    ui.paragraph(column, &ui.tr("undo-what-stays"), Font::Small, ui.theme.muted);
    column.cut_top(XS);
}

fn refused(ui: &mut Ui, column: &mut Rect, refusal: &Refusal) {
    let failure = &refusal.failure;
    let text = match refusal.conflicts.is_empty() {
        true => [Some(&failure.message), failure.detail.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .join("\n"),
        false => ui.tr("undo-conflicts"),
    };
    ui.notice(column, &visible(&clip(&text, 600)), Tone::Danger);
    for conflict in &refusal.conflicts {
        let count = |rows: &u64| ui.strings.counted("count-rows", *rows);
        let (id, what, columns) = match conflict {
            Conflict::Changed { row, columns, .. } => ("undo-conflict-changed", row.clone(), &columns[..]),
            Conflict::Taken { row, columns, .. } => ("undo-conflict-taken", row.clone(), &columns[..]),
            Conflict::Gone { row, .. } => ("undo-conflict-gone", row.clone(), &[][..]),
            Conflict::Dependents { rows, .. } => ("undo-conflict-dependents", count(rows), &[][..]),
            Conflict::Skipped { rows, .. } => ("undo-conflict-skipped", count(rows), &[][..]),
            Conflict::Shape { .. } => ("undo-conflict-shape", String::new(), &[][..]),
        };
        let text = ui.strings.with(id, &[("table", &conflict.table().to_string()), ("what", &what)]);
        fact(ui, column, Icon::WARNING, Tone::Danger, &text);
        columns.iter().for_each(|difference| values(ui, column, difference));
    }
}

fn values(ui: &mut Ui, column: &mut Rect, difference: &Difference) {
    for (at, (id, value)) in
        [("undo-value-kept", &difference.kept), ("undo-value-now", &difference.now)].into_iter().enumerate()
    {
        let mut row = column.cut_top(20.0);
        row.cut_left(XL);
        ui.label(
            row.cut_left(150.0),
            &visible(if at == 0 { &difference.column } else { "" }),
            Font::Strong,
            ui.theme.text,
        );
        ui.label(row.cut_left(110.0), &ui.tr(id), Font::Small, ui.theme.muted);
        match value {
            Some(text) => ui.label(row, &visible(text), DATA, if at == 0 { ui.theme.text } else { ui.theme.danger }),
            None => ui.label(row, "NULL", Font::Null, ui.theme.faint),
        };
    }
}
