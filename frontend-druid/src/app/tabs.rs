//! Editor tabs.

use std::ops::Range;

use ide99_core::clip;
use ide99_profile::{SavedTab, SavedTabs};
use ide99_workbench::{Job, SqlFile, TabId, Transaction};

use super::run::{Phase, Run};
use super::{App, Area, Pending, Screen};
use crate::editor::buffer::Buffer;
use crate::scroll::Scroll;

#[derive(Default)]
pub(crate) struct Tab {
    pub id: TabId,
    pub title: String,
    pub buffer: Buffer,
    pub scroll: Scroll,
    /// How many lines the editor shows.
    pub page: usize,
    /// The statement that Run would take, with the revision and caret for which that was worked out.
    pub statement: Option<((u64, usize), Range<usize>)>,
    pub file: Option<SqlFile>,
    /// The revision at which closing the tab loses nothing that the person wrote.
    safe_revision: Option<u64>,
    /// The client whose text this is.
    pub agent: Option<String>,
    pub run: Run,
    pub transaction: Transaction,
}

impl Tab {
    pub(crate) fn is_modified(&self) -> bool {
        self.safe_revision != Some(self.buffer.revision()) && (self.file.is_some() || !self.buffer.is_empty())
    }

    pub(super) fn has_live_work(&self) -> bool {
        self.transaction != Transaction::Idle || self.run.phase != Phase::Idle
    }

    pub(super) fn attach(&mut self, file: SqlFile, revision: u64) {
        self.title = file.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        (self.file, self.safe_revision) = (Some(file), Some(revision));
    }

    fn restored(saved: SavedTab) -> Self {
        let SavedTab { id, title, text, caret, file, modified, bom, crlf, cr, digest, agent } = saved;
        let (file, safe_revision) =
            (file.map(|path| SqlFile { path, bom, crlf, cr, digest }), (!modified).then_some(0));
        let mut tab =
            Self { id: TabId(id), title, buffer: Buffer::of(text), file, safe_revision, agent, ..Self::default() };
        tab.buffer.place(caret, false);
        tab.scroll.follow = true;
        tab
    }

    /// Costs the same for any length of text.
    pub(super) fn to_saved(&self) -> SavedTab {
        let SqlFile { path, bom, crlf, cr, digest } = self.file.clone().unwrap_or_default();
        SavedTab {
            id: self.id.0,
            title: self.title.clone(),
            text: self.buffer.rope().clone(),
            caret: self.buffer.caret(),
            file: self.file.is_some().then_some(path),
            modified: self.is_modified(),
            bom,
            crlf,
            cr,
            digest,
            agent: self.agent.clone(),
        }
    }
}

impl App {
    pub(crate) fn tab(&self) -> &Tab {
        &self.tabs[self.active]
    }

    pub(crate) fn tab_mut(&mut self) -> &mut Tab {
        &mut self.tabs[self.active]
    }

    pub(super) fn tab_index(&self, id: TabId) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.id == id)
    }

    fn add_tab(&mut self, title: Option<String>, text: &str) -> &mut Tab {
        let numbered = |n: u32| self.strings.with("tab-query", &[("n", &n.to_string())]);
        let free = || (1..).map(numbered).find(|title| self.tabs.iter().all(|tab| tab.title != *title));
        let title = title.or_else(free).unwrap_or_default();
        self.tabs_made += 1;
        let (id, buffer) = (TabId(self.tabs_made), Buffer::new(text));
        self.tabs.push_mut(Tab { id, title, buffer, safe_revision: Some(0), ..Tab::default() })
    }

    pub(super) fn open_tab(&mut self, title: Option<String>, text: &str) -> &mut Tab {
        self.add_tab(title, text);
        self.select_tab(self.tabs.len() - 1);
        self.tab_mut()
    }

    /// In the background: what the person is typing must not land in an agent's text.
    pub(crate) fn propose(&mut self, client: String, title: Option<String>, sql: &str) {
        let title = title.map_or_else(|| self.strings.get("tab-proposal"), |title| clip(&title, 60).into_owned());
        self.say(self.strings.with("tab-proposed", &[("client", &clip(&client, 40))]));
        self.add_tab(Some(title), sql).agent = Some(client);
    }

    pub(super) fn select_tab(&mut self, index: usize) {
        self.active = index;
        self.list(Area::Tabs).scroll.follow = true;
        self.show(Screen::Editor);
    }

    pub(super) fn ask_to_close(&mut self, id: TabId) {
        let Some(tab) = self.tab_index(id).map(|index| &self.tabs[index]) else { return };
        let text = match tab {
            _ if tab.has_live_work() => "question-live-work",
            _ if tab.is_modified() => "question-unsaved",
            _ => return self.close_tab(id),
        };
        let text = self.strings.with(text, &[("tab", &tab.title)]);
        self.ask(self.strings.get("question-close-tab"), text, "button-close-tab", Pending::CloseTab(id));
    }

    pub(super) fn close_tab(&mut self, id: TabId) {
        let Some(index) = self.tab_index(id) else { return };
        self.tabs.remove(index);
        self.job(Job::CloseSession(id));
        if self.tabs.is_empty() {
            self.add_tab(None, "");
        }
        self.select_tab((self.active - usize::from(index < self.active)).min(self.tabs.len() - 1));
    }

    pub(super) fn restore_tabs(&mut self, saved: SavedTabs) {
        if !saved.tabs.is_empty() {
            self.tabs.retain(|tab| !tab.buffer.is_empty());
            let typed_meanwhile = self.tabs.len();
            self.tabs.extend(saved.tabs.into_iter().map(Tab::restored));
            self.select_tab(if typed_meanwhile > 0 { 0 } else { saved.active.min(self.tabs.len() - 1) });
        }
        self.start_keeping();
    }
}
