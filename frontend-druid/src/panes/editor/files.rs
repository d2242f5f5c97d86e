//! Opening and saving a tab's file, which something else may change meanwhile.

use std::path::PathBuf;

use ide99_workbench::{SqlFile, StoreJob, TabId};

use super::message::Message;
use super::state::Editor;
use super::tab::Tab;
use crate::pane::{Context, Event, NewTab, Question, Request};
use crate::widgets::Id;

pub(super) fn choose_to_open(cx: &mut Context) {
    cx.ask(Request::ChooseFile(None, Box::new(|path| Id::new(Message::Open(path)))));
}

impl Editor {
    pub(super) fn choose_to_save(&self, cx: &mut Context) {
        let (tab, id) = (self.tab(), self.tab().id);
        let name = if tab.file.is_some() { tab.title.clone() } else { "query.sql".to_owned() };
        cx.ask(Request::ChooseFile(Some(name), Box::new(move |path| Id::new(Message::SaveTo(id, path)))));
    }

    /// To `path`, or else to the tab's own file.
    pub(super) fn save(&mut self, id: TabId, path: Option<PathBuf>, overwrite: bool, cx: &mut Context) {
        let Some(Tab { buffer, file, on_disk, .. }) = self.with_id(id) else { return };
        let (file, _) = (file.clone().unwrap_or_default(), on_disk.take());
        let file = SqlFile { path: path.unwrap_or(file.path), ..file };
        cx.store(StoreJob::Save { tab: id, file, text: buffer.text(), revision: buffer.revision(), overwrite });
    }

    /// A file opens on the active connection, even if a tab of another has it.
    pub(super) fn opened(&mut self, file: &SqlFile, text: &str, cx: &mut Context) {
        self.file_changed(file, text, cx);
        let new = NewTab { sql: text.to_owned(), ..Self::blank(cx) };
        let has_it = |tab: &Tab| {
            tab.connection == new.connection && tab.file.as_ref() == Some(file) && *tab.buffer.rope() == text
        };
        let index = self.tabs.iter().position(has_it).unwrap_or_else(|| {
            let index = self.add(&new, cx);
            self.tabs[index].attach(file.clone(), 0);
            index
        });
        self.select(index, cx);
    }

    pub(super) fn saved(&mut self, id: TabId, file: &SqlFile, revision: u64) {
        self.with_id(id).into_iter().for_each(|tab| tab.attach(file.clone(), revision));
    }

    /// A tab with changes of its own is left alone until it is saved.
    pub(super) fn file_changed(&mut self, file: &SqlFile, text: &str, cx: &mut Context) {
        let follows = |tab: &&Tab| !tab.is_modified() && tab.file.as_ref().is_some_and(|own| own.path == file.path);
        for id in self.tabs.iter().filter(follows).map(|tab| tab.id).collect::<Vec<_>>() {
            self.reload(id, file.clone(), text, cx);
        }
    }

    pub(super) fn take_file_on_disk(&mut self, id: TabId, cx: &mut Context) {
        if let Some((file, text)) = self.with_id(id).and_then(|tab| tab.on_disk.take()) {
            self.reload(id, file, &text, cx);
        }
    }

    fn reload(&mut self, id: TabId, file: SqlFile, text: &str, cx: &mut Context) {
        self.popup = None;
        let Some(tab) = self.with_id(id) else { return };
        if *tab.buffer.rope() != text {
            tab.buffer.reload(text);
            cx.say(cx.with("tab-reloaded", &[("tab", &tab.title)]));
        }
        tab.attach(file, tab.buffer.revision());
    }

    pub(super) fn not_saved(&mut self, id: TabId, on_disk: Option<(SqlFile, String)>, cx: &mut Context) {
        let Some(tab) = self.with_id(id) else { return };
        match on_disk {
            // The change was an earlier save of ours, which had not been answered yet.
            Some((file, _)) if tab.file.as_ref() == Some(&file) => self.save(id, None, false, cx),
            Some((file, text)) if !tab.is_modified() => self.reload(id, file, &text, cx),
            on_disk => {
                let (title, text) =
                    (cx.with("question-changed", &[("tab", &tab.title)]), cx.tr("question-changed-text"));
                let question = Question::new(title, text, ("button-overwrite", Id::new(Message::Overwrite(id))));
                let other = on_disk.is_some().then(|| ("button-reload", Id::new(Message::Reload(id))));
                tab.on_disk = on_disk;
                cx.tell(Event::Ask(Question { other, ..question }));
            }
        }
    }
}
