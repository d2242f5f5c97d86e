//! What the editor holds.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::time::Instant;

use ide99_core::ConnectionId;
use ide99_core::assist::{Snippet, Unknown};
use ide99_workbench::TabId;

use super::message::Message;
use super::tab::Tab;
use crate::pane::Model;
use crate::pane::completion::Popup;
use crate::widgets::editing::Buffer;
use crate::widgets::{Rect, Scroll};

#[derive(Default)]
pub(super) struct Find {
    pub is_open: bool,
    pub is_replacing: bool,
    pub needle: Buffer,
    pub replacement: Buffer,
    pub found: Vec<Range<usize>>,
    /// The tab, revision and needle that `found` is for.
    pub found_for: (TabId, u64, String),
}

/// The tabs as they were sent to the profile.
pub(super) struct Contents {
    pub signature: u64,
    pub revisions: Vec<(TabId, u64)>,
}

#[derive(Default)]
pub(super) struct Keeping {
    /// What the profile holds; `None` until the tabs have been read from it.
    pub kept: Option<Contents>,
    /// One save at a time, so that a slow disk builds no queue.
    pub sent: Option<Contents>,
    pub failed: Option<(String, Instant)>,
    pub quitting_since: Option<Instant>,
}

/// A tab, with its text's revision and its caret.
pub(super) type Place = (TabId, u64, usize);

/// Shown beside the caret for as long as that stays.
pub(super) struct Hint {
    pub place: Place,
    pub text: String,
}

/// Each key is a tab with its text's revision.
#[derive(Default)]
pub(super) struct Checking {
    pub changed: Option<((TabId, u64), Instant)>,
    pub checked: Option<(TabId, u64)>,
    pub found: ((TabId, u64), Vec<Unknown>),
    /// The unknown names, each with whether the catalog has been read since it was first seen.
    pub doubted: HashMap<(ConnectionId, String), bool>,
}

#[derive(Default)]
pub(crate) struct Editor {
    /// Never empty.
    pub(super) tabs: Vec<Tab>,
    pub(super) active: usize,
    /// Gives tabs their ids and their times of use.
    pub(super) counter: u64,
    pub(super) strip: Scroll,
    pub(super) find: Find,
    pub(super) popup: Option<Popup>,
    pub(super) keeping: Keeping,
    /// The last closed last.
    pub(super) closed: Vec<Tab>,
    pub(super) snippets: Vec<Snippet>,
    pub(super) checking: Checking,
    pub(super) hint: Option<Hint>,
    /// What waits for a table's definition.
    pub(super) awaited: Option<(Place, Message)>,
    /// What the last frame found: words to float beside a cell, tables to ask about, and a message of the mouse's.
    pub(super) tip: Option<(Rect, String)>,
    pub(super) wanted: BTreeSet<u32>,
    pub(super) due: Option<Message>,
}

impl Editor {
    pub(crate) fn new(model: &Model) -> Self {
        let title = model.strings.with("tab-query", &[("n", "1")]);
        let first = Tab { id: model.tab, title, used: 1, safe_revision: Some(0), ..Tab::default() };
        Self { tabs: vec![first], counter: 1, ..Self::default() }
    }

    pub(super) fn tab(&self) -> &Tab {
        &self.tabs[self.active]
    }

    pub(super) fn place(&self) -> Place {
        (self.tab().id, self.tab().buffer.revision(), self.tab().buffer.caret())
    }

    pub(super) fn tab_mut(&mut self) -> &mut Tab {
        &mut self.tabs[self.active]
    }

    pub(super) fn index_of(&self, id: TabId) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.id == id)
    }

    pub(super) fn with_id(&mut self, id: TabId) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }
}
