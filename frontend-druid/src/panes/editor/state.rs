//! What the editor holds.

use std::ops::Range;
use std::time::Instant;

use ide99_workbench::TabId;

use super::tab::Tab;
use crate::pane::Model;
use crate::pane::completion::Popup;
use crate::widgets::Scroll;
use crate::widgets::editing::Buffer;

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
