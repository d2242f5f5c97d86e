//! What ide99 found out about a call: rows, locks, losses, or the backend that it would end.

use std::time::Duration;

use ide99_core::guard::Escape;
use ide99_core::impact::{Backend, LockImpact, Loss, StatementImpact};
use ide99_core::sql::TableWork;
use ide99_core::tool::{Setting, Step};
use ide99_core::{Dialog, Tier, visible};

use super::{diff, rows, summary};
use crate::colouring::sql_line;
use crate::pane::fact::{fact, lock_sentence, safer_sentence, visible_sentence, work_sentence};
use crate::pane::looks::recovery_sentence;
use crate::phrases;
use crate::widgets::theme::{DATA, Font, ROW, S, Tone, XS};
use crate::widgets::{Cut, Icon, Rect, Ui};

/// `is_loosened`: the person has typed a limit above what is shown, which then no longer binds.
pub(in crate::panes::approval) fn show(ui: &mut Ui, column: &mut Rect, dialog: &Dialog, is_loosened: bool) {
    // The gravest reasons come first, where a long preview cannot push them out of view.
    let (dangerous, others) = dialog.reasons.split_at(dialog.dangerous_reasons);
    if !dangerous.is_empty() {
        fact(
            ui,
            column,
            Icon::WARNING,
            Tone::Danger,
            &ui.strings.with("fact-dangerous", &[("reason", &phrases::reasons(ui.strings, dangerous, "; "))]),
        );
    }
    for escape in &dialog.lasting {
        let (id, name) = match escape {
            Escape::Sequence(function) => ("fact-lasts-sequence", function),
            Escape::ForeignTable(table) => ("fact-lasts-foreign", table),
            Escape::Outside(function) => ("fact-lasts-outside", function),
        };
        fact(ui, column, Icon::WARNING, Tone::Warning, &ui.strings.with(id, &[("name", name)]));
    }
    steps(ui, column, dialog.request.steps());
    for Setting { name, value, .. } in dialog.request.settings() {
        let text = ui.strings.with("fact-setting", &[("name", name), ("value", &visible(value))]);
        fact(ui, column, Icon::CODE, Tone::Neutral, &text);
    }
    if dialog.request.commits() {
        recovery(ui, column, dialog);
    }
    dialog.measured.iter().for_each(|changes| summary::all_measured(ui, column, changes));
    if let Some(impact) = &dialog.impact {
        for (at, statement) in impact.statements.iter().enumerate() {
            let is_first_part = at == 0 || impact.statements[at - 1].index != statement.index;
            if is_first_part && dialog.request.statement_count() > 1 {
                ui.fill(column.cut_top(S).middle(1.0), ui.theme.hairline);
                sql_line(ui, column.cut_top(ROW), &statement.summary);
            }
            let listings =
                if is_loosened || dialog.row_limit.is_none() { &[] } else { dialog.bound.listings(statement.index) };
            if let Some(changed) = &statement.rows {
                rows::show(ui, column, changed, listings.iter().any(|listing| listing.table == changed.table));
            }
            statement_facts(ui, column, statement);
        }
        if let Some(backend) = &impact.backend {
            ended_backend(ui, column, backend);
        }
    }
    if !dialog.nulled.is_empty() {
        let names = dialog.nulled.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let text = ui.strings.with("fact-nulled", &[("names", &visible(&ide99_core::clip(&names, 300)))]);
        fact(ui, column, Icon::HIDDEN, if dialog.tier == Tier::Read { Tone::Good } else { Tone::Warning }, &text);
    }
    if dialog.tier == Tier::Read {
        fact(ui, column, Icon::SHIELD, Tone::Good, &ui.tr("fact-read"));
    } else if dialog.impact.as_ref().is_none_or(|impact| !impact.complete) {
        fact(ui, column, Icon::CLOCK, Tone::Neutral, &ui.tr("fact-looking"));
    }
    if dialog.row_limit.is_some() && dialog.bound.rows_unseen() > 0 && !is_loosened {
        let id = if dialog.bound.rows_shown() > 0 { "fact-unseen-more" } else { "fact-unseen" };
        let rows = ui.strings.counted("count-rows", dialog.bound.rows_unseen());
        fact(ui, column, Icon::SHIELD, Tone::Good, &ui.strings.with(id, &[("rows", &rows)]));
    }
    if !others.is_empty() {
        ui.heading(column, "fact-why");
        for reason in others {
            ui.paragraph(column, &visible_sentence(&phrases::reason(ui.strings, reason)), Font::Small, ui.theme.muted);
            column.cut_top(2.0);
        }
    }
    if !dialog.trustable.is_empty() {
        column.cut_top(S);
        ui.paragraph(column, &ui.tr("approval-trust-what"), Font::Small, ui.theme.muted);
        for function in &dialog.trustable {
            ui.paragraph(column, &visible(&function.signature), DATA, ui.theme.text);
        }
    }
    column.cut_top(XS);
}

fn steps(ui: &mut Ui, column: &mut Rect, steps: &[Step]) {
    if !steps.is_empty() {
        fact(
            ui,
            column,
            Icon::WARNING,
            Tone::Warning,
            &ui.strings.with("fact-steps", &[("count", &steps.len().to_string())]),
        );
    }
    for (step, number) in steps.iter().zip(1..) {
        let (first, last) = (step.lines.start, step.lines.end - 1);
        let (id, lines) = if first == last {
            ("fact-step-line", first.to_string())
        } else {
            ("fact-step-lines", format!("{first}–{last}"))
        };
        let how = ui.tr(if step.is_transaction { "fact-step-transaction" } else { "fact-step-alone" });
        let text = ui.strings.with(id, &[("number", &format!("{number}")), ("lines", &lines), ("how", &how)]);
        fact(ui, column, Icon::CODE, Tone::Neutral, &text);
    }
}

/// It is part of what is approved, so it stands above anything that could push it out of view.
fn recovery(ui: &mut Ui, column: &mut Rect, dialog: &Dialog) {
    let (text, tone) = match dialog.bound.recovery() {
        Some(recovery) => recovery_sentence(ui.strings, recovery, false),
        None if dialog.impact.as_ref().is_some_and(|impact| impact.complete) => {
            (ui.tr("recovery-unknown"), Tone::Warning)
        }
        None => (ui.tr("recovery-looking"), Tone::Neutral),
    };
    fact(ui, column, Icon::UNDO, tone, &text);
}

fn statement_facts(ui: &mut Ui, column: &mut Rect, statement: &StatementImpact) {
    if let Some(replaced) = &statement.replaced {
        diff::show(ui, column, replaced);
    }
    for (id, dependent) in [("fact-loses", false), ("fact-dependents", true)] {
        let mut losses = statement.losses.iter().filter(|loss| loss.dependent == dependent).peekable();
        if losses.peek().is_some() {
            ui.heading(column, id);
            losses.for_each(|lost| loss(ui, column, lost));
            column.cut_top(XS);
        }
    }
    statement.locks.iter().for_each(|taken| lock(ui, column, taken, !statement.losses.is_empty()));
    if let Some(gap) = &statement.gap {
        fact(ui, column, Icon::WARNING, Tone::Warning, &ui.strings.with("fact-gap", &[("reason", gap)]));
    }
    column.cut_top(XS);
}

fn loss(ui: &mut Ui, column: &mut Rect, loss: &Loss) {
    let mut row = column.cut_top(ROW);
    ui.rule_below(row, ui.theme.hairline);
    let size = loss.size_bytes.map(|bytes| ui.strings.bytes(bytes));
    let amounts: Vec<_> = loss.rows.iter().map(|count| rows::counted(ui.strings, count)).chain(size).collect();
    ui.label_right(&mut row, &ide99_core::clip(&amounts.join(" · "), 70), Font::Strong, ui.theme.text, S);
    ui.icon_left(&mut row, Icon::CLOSE, ui.theme.danger);
    ui.label(row, &visible(&loss.object), DATA, ui.theme.text);
}

fn lock(ui: &mut Ui, column: &mut Rect, lock: &LockImpact, removes: bool) {
    let (advice, strings) = (&lock.advice, ui.strings);
    let size = lock.size_bytes.map(|bytes| format!(" ({})", strings.bytes(bytes))).unwrap_or_default();
    let table = format!("{}{size}", advice.tables(4));
    let (blocks, tone) = lock_sentence(strings, advice.lock, &table);
    fact(ui, column, Icon::LOCK, tone, &blocks);
    let (work, tone) = work_sentence(strings, advice.work);
    if !removes || advice.work != TableWork::None {
        fact(ui, column, Icon::TABLE, tone, &work);
    }
    for holder in &lock.holders {
        let values = [("backend", &*describe(ui, holder)), ("query", &ide99_core::clip(&holder.query, 120))];
        fact(ui, column, Icon::CLOCK, Tone::Warning, &strings.with("lock-holder", &values));
    }
    if let Some(safer) = advice.safer {
        fact(ui, column, Icon::SHIELD, Tone::Good, &safer_sentence(strings, safer));
    }
}

fn describe(ui: &Ui, backend: &Backend) -> String {
    let age = backend.transaction_seconds.map(|seconds| {
        ui.strings.with("backend-transaction", &[("age", &ui.strings.duration(Duration::from_secs(seconds.max(1))))])
    });
    let parts = [&backend.user, &backend.application, &backend.state].into_iter().chain(&age);
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).map(String::as_str).collect();
    format!("PID {} ({})", backend.pid, parts.join(", "))
}

fn ended_backend(ui: &mut Ui, column: &mut Rect, backend: &Backend) {
    ui.heading(column, "backend-ends");
    fact(ui, column, Icon::STOP, Tone::Danger, &describe(ui, backend));
    fact(ui, column, Icon::CODE, Tone::Neutral, &backend.query);
    let pids: Vec<_> = backend.blocks.iter().map(i32::to_string).collect();
    let id = if pids.is_empty() { "backend-blocks-nobody" } else { "backend-blocks" };
    fact(ui, column, Icon::LOCK, Tone::Neutral, &ui.strings.with(id, &[("pids", &pids.join(", "))]));
}
