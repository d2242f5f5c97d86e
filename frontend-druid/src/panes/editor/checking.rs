//! Underlining unknown names once the typing pauses.
//!
//! Someone else may have made the table a moment ago, so a name is underlined only after a fresh look at the catalog.

use std::time::{Duration, Instant};

use ide99_core::ConnectionId;
use ide99_core::assist::{self, Unknown};
use ide99_workbench::{LinkJob, Transaction};

use super::state::Editor;
use crate::pane::{Context, Model, Request};

const PAUSE: Duration = Duration::from_millis(400);
/// A longer script is a load or a migration.
const MOST_BYTES: usize = 64 << 10;

impl Editor {
    pub(super) fn has_text_to_check(&self, model: &Model) -> bool {
        let tab = self.tab();
        self.checking.checked != Some((tab.id, tab.buffer.revision()))
            && self.popup.is_none()
            && tab.buffer.len() <= MOST_BYTES
            && !model.is_data_tab
            && !model.names(tab.connection).catalog.all().is_empty()
    }

    /// Those of the text as it stands.
    pub(super) fn unknown(&self) -> &[Unknown] {
        let (tab, (key, unknown)) = (self.tab(), &self.checking.found);
        if *key == (tab.id, tab.buffer.revision()) { unknown } else { &[] }
    }

    pub(super) fn check_after_pause(&mut self, now: Instant, cx: &mut Context) {
        let tab = &self.tabs[self.active];
        let (key, Some(connection)) = ((tab.id, tab.buffer.revision()), tab.connection) else { return };
        let since = self.checking.changed.filter(|(known, _)| *known == key).map_or(now, |(_, since)| since);
        self.checking.changed = Some((key, since));
        if now < since + PAUSE || !self.has_text_to_check(cx.model) {
            return;
        }
        let (text, checking) = (tab.buffer.text(), &mut self.checking);
        let mut checked = assist::check(&text, cx.model.names(Some(connection)));
        cx.want(Some(connection), checked.wanted);
        // What an open transaction has made is in no catalog yet.
        checked.unknown.retain(|_| cx.model.session(tab.id).transaction == Transaction::Idle);
        let (before, name) = (checking.doubted.len(), |it: &Unknown| (connection, text[it.span.clone()].to_owned()));
        checked.unknown.retain(|it| *checking.doubted.entry(name(it)).or_default());
        if checking.doubted.len() > before {
            cx.on(connection, LinkJob::Catalog);
        }
        if !checked.unknown.is_empty() || !checking.found.1.is_empty() {
            cx.ask(Request::Repaint);
        }
        (checking.checked, checking.found) = (Some(key), (key, checked.unknown));
    }

    pub(super) fn take_catalog(&mut self, connection: ConnectionId) {
        self.checking
            .doubted
            .iter_mut()
            .filter(|((of, _), _)| *of == connection)
            .for_each(|(_, is_verified)| *is_verified = true);
        self.checking.checked = None;
    }

    /// A statement has run, which may have used one of them.
    pub(super) fn doubt_again(&mut self) {
        self.checking.doubted.clear();
        self.checking.checked = None;
    }
}
