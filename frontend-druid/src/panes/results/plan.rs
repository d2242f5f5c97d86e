//! A query plan as a tree, with each node's share of the time or cost.

use std::time::Duration;

use ide99_workbench::plan::{Finding, FindingKind, Node, Plan};

use super::message::{Message, Planning};
use crate::widgets::theme::{Font, L, ROW, S, Tone, XS};
use crate::widgets::{Button, Cut, Icon, Rect, Ui};

const DEEPEST_INDENT: usize = 14;
/// A scan with this much of the plan's time or cost offers index advice.
const COSTLY_SHARE: f64 = 0.2;

pub(super) fn show(ui: &mut Ui, column: &mut Rect, plan: &Plan) {
    let (costliest, problems): (Vec<_>, Vec<_>) =
        plan.findings.iter().partition(|it| it.kind == FindingKind::Costliest);
    let strings = ui.strings;
    let sentence = |finding: &Finding| crate::phrases::finding(strings, finding);
    problems.into_iter().for_each(|finding| ui.notice(column, &sentence(finding), Tone::Warning));
    if !costliest.is_empty() {
        ui.paragraph(
            column,
            &costliest.into_iter().map(sentence).collect::<Vec<_>>().join("  "),
            Font::Small,
            ui.theme.text,
        );
        column.cut_top(XS);
    }
    let mut head = column.cut_top(ROW);
    ui.rule_below(head, ui.theme.border);
    let titles =
        if plan.execution_ms.is_some() { ["plan-time", "plan-rows-actual"] } else { ["plan-cost", "plan-rows"] };
    for (id, width) in titles.into_iter().zip([190.0, 170.0]) {
        ui.label_right(&mut head.cut_right(width), &ui.tr(id).to_uppercase(), Font::Caption, ui.theme.faint, 0.0);
    }
    let summary = match plan.execution_ms.zip(plan.planning_ms) {
        Some((run, planned)) => {
            ui.strings.with("plan-measured", &[("run", &time(ui, run)), ("planned", &time(ui, planned))])
        }
        None => ui.tr("plan-estimated"),
    };
    ui.label(head, &summary, Font::Small, ui.theme.muted);
    node(ui, column, &plan.root, 0);
}

fn time(ui: &Ui, ms: f64) -> String {
    ui.strings.duration(Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default())
}

fn node(ui: &mut Ui, column: &mut Rect, node: &Node, depth: usize) {
    let (theme, strings) = (ui.theme, ui.strings);
    let top = column.y0;
    let mut block = Rect { x0: column.x0 + depth.min(DEEPEST_INDENT) as f64 * L, ..*column };
    let mut row = block.cut_top(ROW + 2.0);
    let mut cost = row.cut_right(190.0);
    let amount = node.own_ms.map_or_else(|| strings.number(node.own_cost.round() as u64), |ms| time(ui, ms));
    ui.label_right(&mut cost.cut_right(72.0), &amount, Font::Small, theme.text, 0.0);
    ui.meter(cost.cut_right(96.0), node.share, if node.share > 0.5 { Tone::Warning } else { Tone::Accent });
    let counts =
        node.actual_rows.into_iter().chain([node.estimated_rows]).map(|rows| strings.number(rows.round() as u64));
    ui.label_right(&mut row, &counts.collect::<Vec<_>>().join(" / "), Font::Small, theme.muted, L);
    ui.icon_left(&mut row, if depth == 0 { Icon::PLAN } else { Icon::ELBOW }, theme.faint);
    if let Some(table) = node.table().filter(|_| node.share >= COSTLY_SHARE) {
        let advise = Button::new(ui.tr("plan-advice"), Message::Plan(Planning::Advise(Some(table.to_owned()))));
        let mut place = row.cut_right(180.0).padded(0.0, 2.0);
        ui.button_right(&mut place, advise.icon(Icon::INDEX).chosen(true));
    }
    ui.label(row, &node.title, Font::Strong, theme.text);
    block.cut_left(L + S - 2.0);
    if !node.details.is_empty() {
        block.y0 -= XS;
        block.cut_right(190.0);
        ui.paragraph(&mut block, &node.details.join("  ·  "), Font::Small, theme.muted);
        block.cut_top(6.0);
    }
    ui.rule_below(column.cut_top(block.y0 - top), theme.hairline);
    node.children.iter().for_each(|child| self::node(ui, column, child, depth + 1));
}
