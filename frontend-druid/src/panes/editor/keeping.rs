//! Keeping the tabs in the profile, and not quitting while their text is nowhere else.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use ide99_profile::{Home, SavedTabs};
use ide99_workbench::StoreJob;

use super::message::Message;
use super::state::{Contents, Editor, Keeping};
use super::tab::Tab;
use crate::pane::{Context, Effect, Event, Model, Question, Request};
use crate::widgets::Id;

/// How long a failed save waits to be tried again, and quitting waits for a save.
const PATIENCE: Duration = Duration::from_secs(5);

fn open_homes(model: &Model) -> impl Iterator<Item = &Home> {
    model.connections.open().map(|link| &link.home)
}

impl Editor {
    fn signature(&self, model: &Model) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.active, open_homes(model).collect::<Vec<_>>()).hash(&mut hasher);
        for tab in &self.tabs {
            let file = tab.file.as_ref().map(|file| (&file.path, &file.digest));
            let home = tab.connection.and_then(|id| model.connections.get(id)).map(|link| &link.home);
            (tab.id, &tab.title, home, tab.buffer.revision(), tab.is_modified(), file).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn contents(&self, model: &Model) -> Contents {
        let revisions = self.tabs.iter().map(|tab| (tab.id, tab.buffer.revision())).collect();
        Contents { signature: self.signature(model), revisions }
    }

    /// The tabs have been restored. Whatever was typed before that is still to be kept.
    pub(super) fn start_keeping(&mut self, model: &Model) {
        let mut contents = self.contents(model);
        if contents.revisions.iter().any(|(_, revision)| *revision > 0) {
            contents.revisions.retain(|(_, revision)| *revision == 0);
            contents.signature = !contents.signature;
        }
        self.keeping.kept = Some(contents);
    }

    fn has_unkept_tabs(&self, model: &Model) -> bool {
        let Keeping { kept, failed, .. } = &self.keeping;
        kept.as_ref().is_some_and(|kept| failed.is_some() || kept.signature != self.signature(model))
    }

    pub(super) fn has_tabs_to_keep(&self, model: &Model) -> bool {
        self.keeping.quitting_since.is_some() || self.has_unkept_tabs(model)
    }

    pub(super) fn keep_tabs(&mut self, now: Instant, cx: &mut Context) {
        let Keeping { sent, failed, quitting_since, .. } = &self.keeping;
        let is_due = quitting_since.is_some() || failed.as_ref().is_none_or(|(_, at)| now > *at + PATIENCE);
        if sent.is_none() && is_due {
            self.send_tabs(cx);
        }
        if self.keeping.quitting_since.take_if(|since| now > *since + PATIENCE).is_some() {
            self.ask_to_lose_text(&cx.tr("question-lose-slow"), cx);
        }
    }

    fn send_tabs(&mut self, cx: &mut Context) {
        if self.has_unkept_tabs(cx.model) {
            self.keeping.sent = Some(self.contents(cx.model));
            let tabs = self.tabs.iter().map(|tab| tab.to_saved(&cx.model.connections)).collect();
            let open = open_homes(cx.model).cloned().collect();
            cx.store(StoreJob::KeepTabs(SavedTabs { tabs, active: self.active, open }));
        }
    }

    pub(super) fn tabs_kept(&mut self, result: &Result<(), String>, cx: &mut Context) {
        let (sent, was_quitting) = (self.keeping.sent.take(), self.keeping.quitting_since.take().is_some());
        if self.keeping.failed.take().is_some() {
            cx.ask(Request::Repaint);
        }
        match result {
            Ok(()) => {
                self.keeping.kept = sent.or(self.keeping.kept.take());
                if was_quitting {
                    self.quit(cx);
                }
            }
            Err(problem) => {
                self.keeping.failed = Some((problem.clone(), Instant::now()));
                if was_quitting {
                    self.ask_to_lose_text(problem, cx);
                }
            }
        }
    }

    /// A tab whose text is neither in a file nor in the profile.
    fn tab_at_risk(&self) -> Option<&Tab> {
        let kept = self.keeping.kept.as_ref().map_or(&[][..], |kept| &kept.revisions);
        self.tabs.iter().find(|tab| tab.is_modified() && !kept.contains(&(tab.id, tab.buffer.revision())))
    }

    pub(super) fn quit(&mut self, cx: &mut Context) {
        if self.tab_at_risk().is_none() {
            return self.leave(cx);
        }
        self.keeping.quitting_since.get_or_insert_with(Instant::now);
        self.keep_tabs(Instant::now(), cx);
    }

    fn ask_to_lose_text(&mut self, reason: &str, cx: &mut Context) {
        let Some(tab) = self.tab_at_risk() else { return self.leave(cx) };
        let text = cx.with("question-lose-text", &[("tab", &tab.title), ("reason", reason)]);
        let yes = ("button-quit-anyway", Id::new(Message::QuitAnyway));
        cx.tell(Event::Ask(Question::new(cx.tr("question-quit"), text, yes)));
    }

    /// Quits after one more try at keeping the tabs.
    pub(super) fn leave(&mut self, cx: &mut Context) {
        self.send_tabs(cx);
        cx.effect(Effect::Quit);
    }
}
