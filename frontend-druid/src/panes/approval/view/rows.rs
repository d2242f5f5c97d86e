//! The rows that a write would change: how many, a few of them, and what follows from it.

use ide99_core::impact::{CascadeAction, Count, RowImpact, Sample, SampleCell};
use ide99_core::sql::Verb;
use ide99_core::visible;

use crate::pane::fact::fact;
use crate::strings::Strings;
use crate::widgets::editing::cells;
use crate::widgets::theme::{DATA, Font, L, M, RADIUS, S, Tone, XL, XS};
use crate::widgets::{Color, Cut, Icon, Rect, Ui};

const SAMPLE_ROW: f64 = 24.0;

/// A number of rows in words that say how far it can be trusted.
pub(super) fn counted(strings: &Strings, count: &Count) -> String {
    match count {
        Count::Exact(rows) => strings.counted("count-rows", *rows),
        Count::AtMost(rows) => strings.counted("count-at-most", *rows),
        Count::AtLeast(rows) => strings.counted("count-at-least", *rows),
        Count::ForNow(rows) => strings.counted("count-for-now", *rows),
        Count::Estimate(rows) => strings.counted("count-estimate", *rows),
        Count::Unknown(reason) => strings.with("count-unknown", &[("reason", reason)]),
    }
}

/// `is_bound`: a change to any other row than those of the sample is rolled back.
pub(super) fn show(ui: &mut Ui, column: &mut Rect, rows: &RowImpact, is_bound: bool) {
    headline(ui, column, rows);
    let mut cascades: Vec<_> = rows.cascades.iter().filter(|cascade| cascade.count.limit() != Some(0)).collect();
    cascades.retain(|cascade| cascade.count != Count::ForNow(0));
    cascades.sort_by_key(|cascade| {
        (cascade.action != CascadeAction::Deleted, std::cmp::Reverse(cascade.count.limit().unwrap_or(u64::MAX)))
    });
    for cascade in cascades {
        let (id, tone) = match cascade.action {
            CascadeAction::Deleted => ("cascade-deleted", Tone::Danger),
            CascadeAction::Updated => ("cascade-updated", Tone::Warning),
            CascadeAction::SetToNull => ("cascade-null", Tone::Warning),
            CascadeAction::SetToDefault => ("cascade-default", Tone::Warning),
            CascadeAction::Blocks => ("cascade-blocks", Tone::Warning),
        };
        let amount = if cascade.count.number().is_some() {
            counted(ui.strings, &cascade.count)
        } else {
            ui.tr("count-not-known")
        };
        fact(
            ui,
            column,
            Icon::PLAN,
            tone,
            &ui.strings.with(id, &[("table", &cascade.table.to_string()), ("rows", &amount)]),
        );
    }
    if !rows.sample.rows.is_empty() {
        sample(ui, column, &rows.sample);
        if is_bound {
            ui.paragraph(column, &ui.tr("change-bound-to-rows"), Font::Small, ui.theme.muted);
        }
    }
    for (id, names) in [("fact-triggers", &rows.triggers), ("fact-rules", &rows.rules)] {
        if !names.is_empty() {
            fact(ui, column, Icon::INDEX, Tone::Warning, &ui.strings.with(id, &[("names", &names.join(", "))]));
        }
    }
    if !rows.also_written.is_empty() {
        let names: Vec<_> = rows.also_written.iter().map(ToString::to_string).collect();
        fact(
            ui,
            column,
            Icon::EDIT,
            Tone::Warning,
            &ui.strings.with("fact-also-written", &[("names", &names.join(", "))]),
        );
    }
}

fn headline(ui: &mut Ui, column: &mut Rect, rows: &RowImpact) {
    let strings = ui.strings;
    let id = match rows.verb {
        Verb::Insert => "change-insert",
        Verb::Upsert => "change-upsert",
        Verb::Update => "change-update",
        Verb::Delete => "change-delete",
    };
    let amount =
        if rows.count.number().is_some() { counted(strings, &rows.count) } else { strings.get("count-not-known") };
    let text = strings.with(id, &[("table", &visible(&rows.table.to_string())), ("rows", &amount)]);
    let mut line = column.cut_top(36.0);
    let tone = if rows.share().is_some_and(|share| share.sweeps()) { Tone::Danger } else { Tone::Accent };
    let whole = rows.table_rows.as_ref();
    if let Some((count, total)) = rows.count.number().zip(whole.and_then(Count::number)).filter(|(_, total)| *total > 0)
    {
        let share = if rows.every_row { 1.0 } else { (count as f64 / total as f64).min(1.0) };
        let exact = matches!((&rows.count, whole), (Count::Exact(_), Some(Count::Exact(_))));
        let id = if rows.every_row {
            "change-every-row"
        } else if exact {
            "change-share"
        } else {
            "change-share-about"
        };
        ui.meter(line.cut_right(96.0), share, tone);
        line.cut_right(S);
        let share = strings.with(id, &[("share", &strings.percent(share)), ("total", &strings.number(total))]);
        ui.label_right(&mut line, &share, Font::Body, if rows.every_row { ui.theme.danger } else { ui.theme.muted }, L);
    }
    ui.label(line, &text, Font::Title, ui.theme.text);
    if let Some(view) = &rows.through {
        fact(ui, column, Icon::VIEW, Tone::Neutral, &strings.with("change-through", &[("view", &view.to_string())]));
    }
    if let Count::Unknown(reason) = &rows.count {
        fact(ui, column, Icon::WARNING, Tone::Warning, &strings.with("fact-gap", &[("reason", reason)]));
    }
}

/// A cell as runs of coloured text.
fn runs(ui: &Ui, cell: &SampleCell) -> Vec<(String, Color)> {
    let value = |text: &Option<String>, color| match text {
        Some(text) if text.is_empty() => ("''".to_owned(), color),
        Some(text) => (visible(text).into_owned(), color),
        None => ("NULL".to_owned(), ui.theme.faint),
    };
    let arrow = (" → ".to_owned(), ui.theme.faint);
    match cell {
        SampleCell::Kept(text) => vec![value(text, ui.theme.text)],
        SampleCell::Changed { old, new } => vec![value(old, ui.theme.danger), arrow, value(new, ui.theme.good)],
        SampleCell::Replaced { old } => {
            vec![value(old, ui.theme.danger), arrow, (ui.tr("change-computed"), ui.theme.faint)]
        }
    }
}

fn sample(ui: &mut Ui, column: &mut Rect, sample: &Sample) {
    let mut table = column.cut_top((sample.rows.len() + 1) as f64 * SAMPLE_ROW + 2.0);
    column.cut_top(XS);
    ui.outline(table, RADIUS, ui.theme.border, 1.0);
    table = table.padded(1.0, 1.0);
    let cell = ui.fonts.cell(DATA);
    let width_of = |text: &str| cells::width(text.chars()) as f64 * cell;
    let texts: Vec<Vec<_>> = sample.rows.iter().map(|row| row.iter().map(|cell| runs(ui, cell)).collect()).collect();
    let wanted = |(index, name): (usize, &String)| {
        let cells = texts.iter().filter_map(|row| row.get(index));
        cells.map(|runs| runs.iter().map(|(text, _)| width_of(text)).sum()).fold(width_of(name), f64::max) + XL
    };
    let widths = share_out(&sample.columns.iter().enumerate().map(wanted).collect::<Vec<_>>(), table.width());
    let mut head = table.cut_top(SAMPLE_ROW);
    ui.rounded(head, RADIUS - 1.0, ui.theme.chrome);
    for (name, width) in sample.columns.iter().zip(&widths) {
        ui.label(head.cut_left(*width).padded(M, 0.0), name, Font::Caption, ui.theme.muted);
    }
    for row in &texts {
        let mut line = table.cut_top(SAMPLE_ROW);
        ui.fill(Rect { y1: line.y0 + 1.0, ..line }, ui.theme.hairline);
        for (runs, width) in row.iter().zip(&widths) {
            let mut rect = line.cut_left(*width).padded(M, 0.0);
            let parts = share_out(&runs.iter().map(|(text, _)| width_of(text)).collect::<Vec<_>>(), rect.width());
            for ((text, color), width) in runs.iter().zip(parts) {
                ui.label(rect.cut_left(width.min(width_of(text))), text, DATA, *color);
            }
        }
    }
}

/// Widths that fill `total`. Where it is too little, the widest give way first.
fn share_out(wanted: &[f64], total: f64) -> Vec<f64> {
    let mut sorted = wanted.to_vec();
    sorted.sort_by(f64::total_cmp);
    let mut left = total;
    for (index, width) in sorted.iter().enumerate() {
        let fair = left / (sorted.len() - index) as f64;
        if *width > fair {
            return wanted.iter().map(|width| width.min(fair)).collect();
        }
        left -= width;
    }
    wanted.iter().map(|width| width + left / wanted.len() as f64).collect()
}

#[cfg(test)]
mod tests {
    use ide99_profile::Language;

    use super::*;

    #[test]
    fn a_long_old_value_cannot_push_the_new_one_out_of_view() {
        assert_eq!(share_out(&[900.0, 20.0, 60.0], 200.0), [120.0, 20.0, 60.0]);
        assert_eq!(share_out(&[40.0, 60.0], 200.0), [90.0, 110.0]);
    }

    #[test]
    fn a_guess_never_reads_like_a_fact() {
        let strings = Strings::new(Language::En, "");
        let counts =
            [Count::Exact(2), Count::AtMost(2), Count::AtLeast(2), Count::Estimate(2), Count::Unknown("slow".into())];
        let expected = ["2 rows", "at most 2 rows", "at least 2 rows", "about 2 rows (estimate)", "rows unknown: slow"];
        assert_eq!(counts.map(|count| counted(&strings, &count)), expected);
    }
}
