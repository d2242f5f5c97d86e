//! Telling the person of a write that has just committed, and of one whose end was not heard.

use std::sync::Arc;
use std::time::SystemTime;

use ide99_core::{sql, visible};
use ide99_undo::{Author, Change, Fate, History};

use super::message::Message;
use super::state::Changes;
use super::words;
use crate::pane::{Context, Event};
use crate::widgets::theme::Tone;
use crate::widgets::{Button, Id, Rect, Ui};

/// An older one is another window's, or an earlier run's.
const NEW_FOR_SECONDS: u64 = 60;

impl Changes {
    pub(super) fn take_history(&mut self, history: Arc<History>, cx: &mut Context) {
        let cursor = self.selected(cx.model).filter(|_| self.list.cursor > 0).map(|change| change.id);
        let earlier = std::mem::replace(&mut self.history, history);
        // The cursor stays on its write, unless it was on the newest.
        if let Some(place) = cursor.and_then(|id| self.listed(cx.model).position(|change| change.id == id)) {
            self.list.cursor = place;
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let is_new = |change: &&Arc<Change>| {
            let is_ours = self.addresses.values().any(|address| *address == change.address);
            is_ours
                && earlier.get(change.id).is_none()
                && change.fate == Fate::Committed
                && change.time + NEW_FOR_SECONDS > now
        };
        self.history.changes.iter().find(is_new).inspect(|change| announce(change, cx));
    }

    pub(super) fn banner(&self, ui: &mut Ui, rest: &mut Rect) {
        let is_untold = |change: &&Arc<Change>| {
            change.was_in_doubt || change.fate == Fate::InDoubt && !self.seen.contains(&change.id)
        };
        let Some(change) = self.history.changes.iter().find(is_untold) else { return };
        let id = match change.fate {
            Fate::InDoubt => "changes-doubt-open",
            Fate::Committed => "changes-doubt-committed",
            Fate::RolledBack => "changes-doubt-rolled-back",
            Fate::Unknown => "changes-doubt-unknown",
        };
        let summary = sql::summary(&change.sql);
        let text = ui.strings.with(id, &[("name", &visible(&change.connection)), ("sql", &visible(&summary))]);
        ui.banner(rest, &text, Tone::Warning, Some(Button::new(ui.tr("changes-reveal"), Message::Reveal(change.id))));
    }
}

fn announce(change: &Change, cx: &mut Context) {
    let count = words::rows(change);
    let id = match (&change.author, count) {
        (Author::Agent(_), 0) => "ended-committed",
        (Author::Agent(_), _) => "ended-committed-rows",
        (Author::Person, 0) if change.sections.is_empty() => return,
        (Author::Person, 0) => "changes-copy-kept",
        (Author::Person, _) if change.recovery.can_run() => "changes-committed",
        (Author::Person, _) => "changes-committed-for-good",
        (Author::Undo { differs, .. }, _) if differs.is_empty() => "undo-done",
        (Author::Undo { .. }, _) => "undo-restored",
    };
    let text = cx.with(id, &[("rows", &cx.model.strings.counted("count-rows", count))]);
    let action = match change.recovery.can_run() && count > 0 {
        true => ("undo-offer", Id::new(Message::Undo(Some(change.id)))),
        false => ("changes-reveal", Id::new(Message::Reveal(change.id))),
    };
    cx.tell(Event::Offer { text, action });
}
