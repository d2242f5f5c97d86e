//! Keeping the tabs in the profile, and not quitting while their text is nowhere else.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use ide99_profile::SavedTabs;
use ide99_workbench::{StoreJob, TabId};

use super::tabs::Tab;
use super::{App, Effect, Pending};

/// How long a failed save waits to be tried again, and quitting waits for a save.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Keeping {
    /// What the profile holds; `None` until the tabs have been read from it.
    kept: Option<Contents>,
    /// One save at a time, so that a slow disk builds no queue.
    sent: Option<Contents>,
    failed: Option<(String, Instant)>,
    quitting_since: Option<Instant>,
}

struct Contents {
    signature: u64,
    revisions: Vec<(TabId, u64)>,
}

impl Keeping {
    pub(crate) fn problem(&self) -> Option<&str> {
        self.failed.as_ref().map(|(problem, _)| &**problem)
    }
}

impl App {
    /// The saved connection in use, if it is one.
    fn connection_to_keep(&self) -> Option<&str> {
        self.link.as_ref().filter(|link| self.connections.contains(&link.saved)).map(|link| &*link.saved.name)
    }

    fn signature(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.active, self.connection_to_keep()).hash(&mut hasher);
        for tab in &self.tabs {
            let file = tab.file.as_ref().map(|file| (&file.path, &file.digest));
            (tab.id, &tab.title, tab.buffer.revision(), tab.is_modified(), file).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn contents(&self) -> Contents {
        let revisions = self.tabs.iter().map(|tab| (tab.id, tab.buffer.revision())).collect();
        Contents { signature: self.signature(), revisions }
    }

    /// The tabs have been restored. Whatever was typed before that is still to be kept.
    pub(super) fn start_keeping(&mut self) {
        let mut contents = self.contents();
        if contents.revisions.iter().any(|(_, revision)| *revision > 0) {
            contents.revisions.retain(|(_, revision)| *revision == 0);
            contents.signature = !contents.signature;
        }
        self.keeping.kept = Some(contents);
    }

    fn has_unkept_tabs(&self) -> bool {
        self.keeping
            .kept
            .as_ref()
            .is_some_and(|kept| kept.signature != self.signature() || self.keeping.failed.is_some())
    }

    pub(super) fn keeping_wants_tick(&self) -> bool {
        self.keeping.quitting_since.is_some() || self.has_unkept_tabs()
    }

    /// True if the screen changes.
    pub(super) fn keep_tabs(&mut self) -> bool {
        let Keeping { sent, failed, quitting_since, .. } = &self.keeping;
        let is_due = quitting_since.is_some() || failed.as_ref().is_none_or(|(_, at)| at.elapsed() > PATIENCE);
        if sent.is_none() && is_due {
            self.send_tabs();
        }
        let is_late = self.keeping.quitting_since.take_if(|since| since.elapsed() > PATIENCE).is_some();
        if is_late {
            self.ask_to_lose_text(&self.strings.get("question-lose-slow"));
        }
        is_late
    }

    fn send_tabs(&mut self) {
        if self.has_unkept_tabs() {
            self.keeping.sent = Some(self.contents());
            let (tabs, connection) = (self.tabs.iter().map(Tab::to_saved).collect(), self.connection_to_keep());
            let connection = connection.map(str::to_owned);
            self.store(StoreJob::KeepTabs(SavedTabs { tabs, active: self.active, connection }));
        }
    }

    /// True if the screen changes.
    pub(crate) fn tabs_kept(&mut self, result: Result<(), String>) -> bool {
        let (sent, was_quitting) = (self.keeping.sent.take(), self.keeping.quitting_since.take().is_some());
        let had_failed = self.keeping.failed.take().is_some();
        match result {
            Ok(()) => {
                self.keeping.kept = sent.or(self.keeping.kept.take());
                if was_quitting {
                    self.quit();
                }
                had_failed
            }
            Err(problem) => {
                self.keeping.failed = Some((problem.clone(), Instant::now()));
                if was_quitting {
                    self.ask_to_lose_text(&problem);
                }
                true
            }
        }
    }

    /// A tab whose text is neither in a file nor in the profile.
    fn tab_at_risk(&self) -> Option<&Tab> {
        let kept = self.keeping.kept.as_ref().map_or(&[][..], |kept| &kept.revisions);
        self.tabs.iter().find(|tab| tab.is_modified() && !kept.contains(&(tab.id, tab.buffer.revision())))
    }

    pub(super) fn quit(&mut self) {
        if self.tab_at_risk().is_none() {
            return self.leave();
        }
        self.keeping.quitting_since.get_or_insert_with(Instant::now);
        self.keep_tabs();
    }

    fn ask_to_lose_text(&mut self, reason: &str) {
        let Some(tab) = self.tab_at_risk() else { return self.leave() };
        let text = self.strings.with("question-lose-text", &[("tab", &tab.title), ("reason", reason)]);
        if !self.is_asking(|then| matches!(then, Pending::Leave)) {
            self.ask(self.strings.get("question-quit"), text, "button-quit-anyway", Pending::Leave);
        }
    }

    /// Quits after one more try at keeping the tabs.
    pub(super) fn leave(&mut self) {
        self.send_tabs();
        self.effects.push(Effect::Quit);
    }
}
