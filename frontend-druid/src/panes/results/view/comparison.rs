//! Two plans side by side, with what has changed marked on the later one.

use std::time::Duration;

use ide99_workbench::plan::{Node, Placed, compare};

use crate::panes::results::tab::KeptPlan;
use crate::strings::Strings;
use crate::widgets::theme::{Font, M, ROW, S, Tone};
use crate::widgets::{Cut, Rect, Ui};

const DEEPEST_INDENT: usize = 10;
/// A smaller change is noise.
const LEAST_FACTOR: f64 = 1.25;

struct Figure {
    text: String,
    value: f64,
    /// The least difference that counts.
    least: f64,
    /// Fewer rows are neither better nor worse.
    is_less_better: bool,
}

/// Time or cost, rows, and buffers. Only two measured plans can be compared by time.
fn figures(strings: &Strings, node: &Node, is_measured: bool) -> Vec<Figure> {
    let counted = |id, value: f64, is_less_better| Figure {
        text: strings.counted(id, value.round() as u64),
        value,
        least: 2.0,
        is_less_better,
    };
    let Some(ms) = node.own_ms.filter(|_| is_measured) else {
        return vec![counted("plan-cost-of", node.own_cost, true), counted("count-rows", node.estimated_rows, false)];
    };
    let text = strings.duration(Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default());
    let time = Figure { text, value: ms, least: 0.2, is_less_better: true };
    vec![
        time,
        counted("count-rows", node.actual_rows.unwrap_or(0.0), false),
        counted("plan-buffers", node.buffers().unwrap_or(0.0), true),
    ]
}

pub(super) fn show(ui: &mut Ui, column: &mut Rect, earlier: &KeptPlan, later: &KeptPlan) {
    let is_measured = earlier.plan.execution_ms.is_some() && later.plan.execution_ms.is_some();
    let halves = |mut row: Rect| [row.cut_left(row.width() / 2.0).padded(S, 0.0), row.padded(S, 0.0)];
    let head = column.cut_top(ROW);
    ui.rule_below(head, ui.theme.border);
    for (mut half, (id, kept)) in halves(head).into_iter().zip([("plan-earlier", earlier), ("plan-later", later)]) {
        ui.label_left(&mut half, &ui.tr(id).to_uppercase(), Font::Caption, ui.theme.faint, S);
        ui.label(half, &kept.describe(ui.strings), Font::Small, ui.theme.text);
    }
    for (old, new) in compare(&earlier.plan, &later.plan) {
        let row = column.cut_top(2.0 * ROW - S);
        if row.y1 >= ui.clip.y0 && row.y0 <= ui.clip.y1 {
            let [left, right] = halves(row);
            ui.rule_below(row, ui.theme.hairline);
            old.into_iter()
                .for_each(|old| side(ui, left, old, (None, new.is_none().then_some("plan-gone")), is_measured));
            new.into_iter()
                .for_each(|new| side(ui, right, new, (old, old.is_none().then_some("plan-new")), is_measured));
        }
    }
}

fn side(
    ui: &mut Ui,
    mut rect: Rect,
    (depth, node): Placed<'_>,
    (old, alone): (Option<Placed<'_>>, Option<&str>),
    is_measured: bool,
) {
    rect.cut_left(depth.min(DEEPEST_INDENT) as f64 * M);
    let (mut title, mut row) = (rect.cut_top(ROW - 2.0), rect.cut_top(18.0));
    let mark = alone.or(old.filter(|(_, old)| old.title != node.title).map(|_| "plan-changed"));
    mark.into_iter().for_each(|id| ui.badge_right(&mut title, &ui.tr(id), Tone::Accent));
    ui.label(title, &node.title, Font::Strong, ui.theme.text);
    let before = old.map(|(_, old)| figures(ui.strings, old, is_measured)).unwrap_or_default();
    for (at, Figure { text, value, least, is_less_better }) in
        figures(ui.strings, node, is_measured).into_iter().enumerate()
    {
        let has_changed = |old: &f64| (old - value).abs() >= least && old.max(value) >= old.min(value) * LEAST_FACTOR;
        let Some(old) = before.get(at).map(|old| old.value).filter(has_changed) else {
            ui.label_left(&mut row, &text, Font::Small, ui.theme.muted, M);
            continue;
        };
        let (arrow, tone) = if value < old { ("↓", Tone::Good) } else { ("↑", Tone::Warning) };
        ui.badge_left(&mut row, &format!("{arrow} {text}"), if is_less_better { tone } else { Tone::Accent });
    }
}
