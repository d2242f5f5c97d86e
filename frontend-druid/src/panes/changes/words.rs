//! A kept write in words.

use std::time::{Duration, SystemTime};

use ide99_core::bound::Tally;
use ide99_core::undo::Recovery;
use ide99_core::{clip, visible};
use ide99_undo::{Author, Change, Fate, History};

use crate::strings::Strings;
use crate::widgets::theme::Tone;

pub(super) fn author(strings: &Strings, change: &Change) -> String {
    match &change.author {
        Author::Agent(name) => visible(&clip(name, 40)).into_owned(),
        Author::Person => strings.get("changes-by-person"),
        Author::Undo { .. } => strings.get("changes-by-undo"),
    }
}

pub(super) fn rows(change: &Change) -> u64 {
    change.measured.iter().map(|(_, rows)| rows.total()).sum()
}

/// When, by whom, how many rows, and where.
pub(super) fn facts(strings: &Strings, change: &Change) -> String {
    let time = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(change.time)).map(|time| strings.time(time));
    let count = (rows(change) > 0 || change.recovery.can_run()).then(|| strings.counted("count-rows", rows(change)));
    let facts = [time, Some(author(strings, change)), count, Some(visible(&change.connection).into_owned())];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub(super) fn state(history: &History, change: &Change) -> (&'static str, Tone) {
    match (change.fate, &change.recovery) {
        (Fate::InDoubt, _) => ("changes-in-doubt", Tone::Warning),
        (Fate::RolledBack, _) => ("changes-rolled-back", Tone::Neutral),
        _ if history.is_undone(change.id) => ("changes-undone", Tone::Neutral),
        (Fate::Unknown, _) => ("changes-unknown", Tone::Warning),
        (_, Recovery::Undo) => ("changes-can-undo", Tone::Good),
        (_, Recovery::Restore(_)) => ("changes-can-restore", Tone::Warning),
        (_, Recovery::Script(_)) => ("changes-has-script", Tone::Accent),
        (_, Recovery::Lost(_)) => ("changes-no-undo", Tone::Neutral),
    }
}

/// Such as `deletes 2 rows, inserts 1 row`, by the messages for a delete, an update and an insert.
pub(super) fn tally(strings: &Strings, rows: Tally, ids: [&str; 3]) -> String {
    let kinds = ids.into_iter().zip([rows.deleted, rows.updated, rows.inserted]).filter(|(_, rows)| *rows > 0);
    kinds
        .map(|(id, rows)| strings.with(id, &[("rows", &strings.counted("count-rows", rows))]))
        .collect::<Vec<_>>()
        .join(", ")
}
