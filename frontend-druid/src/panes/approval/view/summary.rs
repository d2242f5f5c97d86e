//! What must be seen without scrolling: all that a script destroys and blocks, and what a call did when it last ran.

use ide99_core::bound::{Changes, Destroyed, Tally};
use ide99_core::preview::Summary;
use ide99_core::sql::Name;
use ide99_core::{Dialog, clip};

use super::rows::counted;
use crate::pane::fact::fact;
use crate::strings::Strings;
use crate::widgets::theme::{S, Tone};
use crate::widgets::{Cut, Icon, Rect, Ui};

/// What fits two lines. The rest is counted here, and listed below with its statement.
const LIST_CHARS: usize = 170;
const ITEM_CHARS: usize = 80;

/// Whether the dialog opens with a summary, which then takes the place of the gravest reason.
fn is_shown(dialog: &Dialog) -> bool {
    let parts = dialog.impact.as_ref().map_or(&[][..], |impact| &impact.statements);
    parts.len() > 1 || dialog.request.statement_count() > 1 && !parts.is_empty()
}

pub(in crate::panes::approval) fn show(ui: &mut Ui, column: &mut Rect, dialog: &Dialog) {
    let mut lines = dialog.measured.iter().flat_map(|changes| measured(ui.strings, changes)).collect::<Vec<_>>();
    if let Some(impact) = dialog.impact.as_ref().filter(|_| is_shown(dialog)) {
        lines.extend(script(ui.strings, &Summary::of(impact)));
    }
    lines.retain(|(.., items)| !items.is_empty());
    for (id, icon, tone, items) in &lines {
        fact(ui, column, *icon, *tone, &ui.strings.with(id, &[("list", &listed(ui.strings, items))]));
    }
    column.cut_top(if lines.is_empty() { 0.0 } else { S });
}

type Line = (&'static str, Icon, Tone, Vec<String>);

fn script(strings: &Strings, summary: &Summary<'_>) -> [Line; 7] {
    let with_rows = |what: String, rows: Option<String>| rows.map_or(what.clone(), |rows| format!("{what} ({rows})"));
    let lost = summary.lost.iter().map(|loss| {
        let rows = loss.rows.as_ref().filter(|rows| rows.number().is_some());
        with_rows(loss.object.clone(), rows.map(|rows| counted(strings, rows)))
    });
    let taken = |tables: &[(&Name, Option<u64>)]| {
        let rows =
            |rows: Option<u64>| rows.map_or(strings.get("count-not-known"), |rows| strings.counted("count-rows", rows));
        tables.iter().map(|(table, count)| with_rows(table.to_string(), Some(rows(*count)))).collect()
    };
    let names = |tables: &[&Name]| tables.iter().map(ToString::to_string).collect();
    [
        ("summary-loses", Icon::CLOSE, Tone::Danger, lost.collect()),
        ("summary-deletes", Icon::CLOSE, Tone::Danger, taken(&summary.deleted)),
        ("summary-updates", Icon::EDIT, Tone::Warning, taken(&summary.updated)),
        ("summary-replaces", Icon::CODE, Tone::Warning, summary.replaced.iter().map(|it| (*it).to_owned()).collect()),
        ("summary-rewrites", Icon::TABLE, Tone::Danger, names(&summary.rewritten)),
        ("summary-blocks-all", Icon::LOCK, Tone::Danger, names(&summary.closed_to_all)),
        ("summary-blocks-writes", Icon::LOCK, Tone::Warning, names(&summary.closed_to_writes)),
    ]
}

fn measured(strings: &Strings, changes: &Changes) -> [Line; 1] {
    let destroyed = changes.destroyed.iter().map(|destruction| {
        let (id, column) = match &destruction.what {
            Destroyed::Table => ("measured-dropped", ""),
            Destroyed::Rows => ("measured-truncated", ""),
            Destroyed::Column(column) => ("measured-column", column.as_str()),
        };
        strings.with(id, &[("table", &destruction.table.to_string()), ("column", column)])
    });
    let of_kind = |id, pick: fn(Tally) -> u64| {
        changes.tables.iter().filter(move |change| pick(change.rows) > 0).map(move |change| {
            strings.with(
                id,
                &[("table", &change.table.to_string()), ("rows", &strings.counted("count-rows", pick(change.rows)))],
            )
        })
    };
    let rows = of_kind("measured-deleted", |rows| rows.deleted)
        .chain(of_kind("measured-updated", |rows| rows.updated))
        .chain(of_kind("measured-inserted", |rows| rows.inserted));
    [("measured-title", Icon::WARNING, Tone::Danger, destroyed.chain(rows).collect())]
}

/// Every table of the last run, for when the summary's two lines do not hold them.
pub(super) fn all_measured(ui: &mut Ui, column: &mut Rect, changes: &Changes) {
    let [(.., items)] = measured(ui.strings, changes);
    if fitting(&items) < items.len() {
        ui.heading(column, "measured-all");
        items.iter().for_each(|item| fact(ui, column, Icon::TABLE, Tone::Warning, item));
    }
}

fn fitting(items: &[String]) -> usize {
    let mut room = LIST_CHARS;
    let fits =
        |item: &&String| room.checked_sub(item.chars().count().min(ITEM_CHARS) + 2).map(|left| room = left).is_some();
    items.iter().take_while(fits).count()
}

fn listed(strings: &Strings, items: &[String]) -> String {
    let (shown, rest) = items.split_at(fitting(items));
    let more = (!rest.is_empty()).then(|| strings.counted("summary-more", rest.len() as u64).into());
    shown.iter().map(|item| clip(item, ITEM_CHARS)).chain(more).collect::<Vec<_>>().join("; ")
}
