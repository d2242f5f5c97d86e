//! The statements that the person ran.

use std::time::{Duration, SystemTime};

use druid::Rect;

use crate::app::{App, Area, Field};
use crate::paint::theme::{CONTROL, Font, L, M, S};
use crate::paint::{Cut, Icon, Ui};

pub(super) fn show(ui: &mut Ui, mut rect: Rect, app: &mut App) {
    let mut head = super::screen_header(ui, &mut rect, "screen-history");
    let field = head.cut_right(300.0).middle(CONTROL);
    ui.field(field, Field::HistoryFilter, app.field(Field::HistoryFilter), &ui.tr("history-search"));
    ui.label(head, &ui.tr("list-open-hint"), Font::Small, ui.theme.faint);
    let mut list = *app.list(Area::History);
    let entries = app.history_rows();
    if entries.is_empty() {
        let title = if app.text_of(Field::HistoryFilter).is_empty() { "history-empty" } else { "list-no-match" };
        ui.placeholder(rect, Icon::CLOCK, &ui.tr(title), &ui.tr("history-empty-text"));
        return;
    }
    ui.list(rect.padded(M, S), Area::History, &mut list, (entries.len(), 48.0), |ui, row, index| {
        let (entry, theme, strings) = (entries[index], ui.theme, ui.strings);
        let mut row = row.padded(0.0, 5.0);
        let (icon, color) = if entry.failed { (Icon::WARNING, theme.danger) } else { (Icon::CHECK, theme.good) };
        ui.icon(row.cut_left(L).cut_top(20.0), icon, color);
        row.cut_left(S);
        ui.sql_line(row.cut_top(20.0), &entry.sql);
        let facts = [
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(entry.time)).map(|time| strings.time(time)),
            Some(entry.connection.clone()),
            entry.rows.map(|rows| strings.counted("count-rows", rows)),
            Some(strings.duration(Duration::from_millis(entry.duration_ms.max(1)))),
        ];
        ui.label(row, &facts.into_iter().flatten().collect::<Vec<_>>().join(" · "), Font::Small, theme.faint);
    });
    *app.list(Area::History) = list;
}
