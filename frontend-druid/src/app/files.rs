//! Opening and saving a tab's file, which something else may change meanwhile.

use std::path::PathBuf;

use ide99_workbench::{Job, SqlFile, StoreJob, TabId};

use super::tabs::Tab;
use super::{App, Choosing, Effect, Pending};

impl Tab {
    fn reload(&mut self, file: SqlFile, text: &str) -> bool {
        let differs = *self.buffer.rope() != text;
        if differs {
            self.buffer.reload(text);
        }
        self.attach(file, self.buffer.revision());
        differs
    }
}

impl App {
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
        match self.tab().file {
            Some(_) => self.save_tab(self.tab().id, None, false),
            None => self.choose_to_save(),
        }
    }

    /// To `path`, or else to the tab's own file.
    pub(super) fn save_tab(&mut self, id: TabId, path: Option<PathBuf>, overwrite: bool) {
        let Some(Tab { buffer, file, .. }) = self.tab_index(id).map(|index| &self.tabs[index]) else { return };
        let file = file.clone().unwrap_or_default();
        let file = SqlFile { path: path.unwrap_or(file.path), ..file };
        self.store(StoreJob::Save { tab: id, file, text: buffer.text(), revision: buffer.revision(), overwrite });
    }

    pub(crate) fn file_chosen(&mut self, path: PathBuf) {
        match self.choosing.take() {
            Some(Choosing::Open) => self.store(StoreJob::Open(path)),
            // The system's dialog has asked about replacing the file.
            Some(Choosing::Save(id)) => self.save_tab(id, Some(path), true),
            Some(Choosing::Export(table, format)) => self.job(Job::Export { table, format, path }),
            None => {}
        }
    }

    pub(super) fn opened(&mut self, file: SqlFile, text: &str) {
        self.file_changed(&file, text);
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

    /// A tab with changes of its own is left alone until it is saved.
    pub(super) fn file_changed(&mut self, file: &SqlFile, text: &str) {
        let follows = |tab: &&Tab| !tab.is_modified() && tab.file.as_ref().is_some_and(|own| own.path == file.path);
        for id in self.tabs.iter().filter(follows).map(|tab| tab.id).collect::<Vec<_>>() {
            self.reload_tab(id, file.clone(), text);
        }
    }

    pub(super) fn reload_tab(&mut self, id: TabId, file: SqlFile, text: &str) {
        if let Some(index) = self.tab_index(id)
            && self.tabs[index].reload(file, text)
        {
            self.popup = None;
            self.say(self.strings.with("tab-reloaded", &[("tab", &self.tabs[index].title)]));
        }
    }

    pub(super) fn not_saved(&mut self, id: TabId, on_disk: Option<(SqlFile, String)>) {
        let Some(tab) = self.tab_index(id).map(|index| &self.tabs[index]) else { return };
        match on_disk {
            // The change was an earlier save of ours, which had not been answered yet.
            Some((file, _)) if tab.file.as_ref() == Some(&file) => self.save_tab(id, None, false),
            Some((file, text)) if !tab.is_modified() => self.reload_tab(id, file, &text),
            _ if self.is_asking(|then| matches!(then, Pending::Overwrite(asked, _) if *asked == id)) => {}
            on_disk => {
                let title = self.strings.with("question-changed", &[("tab", &tab.title)]);
                let text = self.strings.get("question-changed-text");
                self.ask(title, text, "button-overwrite", Pending::Overwrite(id, on_disk));
            }
        }
    }
}
