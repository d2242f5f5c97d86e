//! Editor tabs, their files, and keeping them in the profile.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::PathBuf;

use ide99_core::clip;
use ide99_profile::{SavedTab, SavedTabs};
use ide99_workbench::{Job, SqlFile, StoreJob, TabId, Transaction};

use super::run::{Phase, Run};
use super::{App, Area, Choosing, Effect, Pending, Screen};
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

    fn attach(&mut self, file: SqlFile, revision: u64) {
        self.title = file.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        (self.file, self.safe_revision) = (Some(file), Some(revision));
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
            for SavedTab { title, text, caret, file, modified, bom, crlf, agent } in saved.tabs {
                let tab = self.add_tab(Some(title), &text);
                tab.buffer.place(caret, false);
                (tab.file, tab.agent) = (file.map(|path| SqlFile { path, bom, crlf }), agent);
                (tab.safe_revision, tab.scroll.follow) = ((!modified).then_some(0), true);
            }
            self.select_tab(if typed_meanwhile > 0 { 0 } else { saved.active.min(self.tabs.len() - 1) });
        }
        self.kept_tabs = Some(self.tabs_signature());
    }

    /// The saved connection in use, if it is one.
    fn connection_to_keep(&self) -> Option<&str> {
        self.link.as_ref().filter(|link| self.connections.contains(&link.saved)).map(|link| &*link.saved.name)
    }

    fn tabs_signature(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.active, self.connection_to_keep()).hash(&mut hasher);
        self.tabs
            .iter()
            .for_each(|tab| (tab.id, &tab.title, tab.buffer.revision(), tab.safe_revision).hash(&mut hasher));
        hasher.finish()
    }

    pub(super) fn has_unkept_tabs(&self) -> bool {
        self.kept_tabs.is_some_and(|kept| kept != self.tabs_signature())
    }

    pub(super) fn keep_tabs(&mut self) {
        if !self.has_unkept_tabs() {
            return;
        }
        self.kept_tabs = Some(self.tabs_signature());
        let saved = |tab: &Tab| {
            let SqlFile { bom, crlf, .. } = tab.file.clone().unwrap_or_default();
            SavedTab {
                title: tab.title.clone(),
                text: tab.buffer.text(),
                caret: tab.buffer.caret(),
                file: tab.file.as_ref().map(|file| file.path.clone()),
                modified: tab.is_modified(),
                bom,
                crlf,
                agent: tab.agent.clone(),
            }
        };
        let (tabs, connection) = (self.tabs.iter().map(saved).collect(), self.connection_to_keep().map(str::to_owned));
        self.store(StoreJob::KeepTabs(SavedTabs { tabs, active: self.active, connection }));
    }

    pub(super) fn choose_to_open(&mut self) {
        self.choosing = Some(Choosing::Open);
        self.effects.push(Effect::ChooseToOpen);
    }

    pub(super) fn choose_to_save(&mut self) {
        let tab = self.tab();
        let name = if tab.file.is_some() { tab.title.clone() } else { "query.sql".to_owned() };
        self.choosing = Some(Choosing::Save(tab.id));
        self.effects.push(Effect::ChooseToSave(name));
    }

    pub(super) fn save(&mut self) {
        match self.tab().file.clone() {
            Some(file) => self.save_to(self.active, file),
            None => self.choose_to_save(),
        }
    }

    fn save_to(&mut self, index: usize, file: SqlFile) {
        let Tab { id, buffer, .. } = &self.tabs[index];
        self.store(StoreJob::Save { tab: *id, file, text: buffer.text(), revision: buffer.revision() });
    }

    pub(crate) fn file_chosen(&mut self, path: PathBuf) {
        match self.choosing.take() {
            Some(Choosing::Open) => self.store(StoreJob::Open(path)),
            Some(Choosing::Save(id)) => {
                if let Some(index) = self.tab_index(id) {
                    self.save_to(index, SqlFile { path, ..self.tabs[index].file.clone().unwrap_or_default() });
                }
            }
            Some(Choosing::Export(table, format)) => self.job(Job::Export { table, format, path }),
            None => {}
        }
    }

    pub(super) fn opened(&mut self, file: SqlFile, text: &str) {
        let has_it = |tab: &Tab| tab.file.as_ref() == Some(&file) && *tab.buffer.rope() == text;
        match self.tabs.iter().position(has_it) {
            Some(index) => self.select_tab(index),
            None => self.open_tab(None, text).attach(file, 0),
        }
    }

    pub(super) fn saved(&mut self, id: TabId, file: SqlFile, revision: u64) {
        if let Some(index) = self.tab_index(id) {
            self.tabs[index].attach(file, revision);
        }
    }
}
