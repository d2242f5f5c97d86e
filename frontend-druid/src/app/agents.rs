//! Following what agents do: when their questions come up, and how their approved writes end.

use ide99_core::guard::Trustable;
use ide99_core::{ErrorCode, Outcome, PersonEvent, clip, visible};
use ide99_host::{Ended, Snapshot};
use ide99_workbench::Job;

use super::{App, Area, Effect};

impl App {
    pub(super) fn follow_agents(&mut self, mut snapshot: Snapshot) {
        let was_asking = self.approvals.is_asking();
        let is_new = self.approvals.follow(snapshot.dialog.take());
        // A queue of prompts calls for attention once.
        if is_new && !was_asking {
            self.effects.push(Effect::Raise(true));
            self.job(Job::Notify {
                title: self.strings.get("approval-needed"),
                body: self.strings.get("approval-notification"),
            });
        } else if was_asking && !self.approvals.is_asking() {
            self.effects.push(Effect::Raise(false));
        }
        self.popup.take_if(|_| self.approvals.current.is_some());
        if snapshot.sample.len() != self.agents.sample.len() {
            self.list(Area::Sample).scroll.follow = true;
        }
        let earlier = std::mem::replace(&mut self.agents, snapshot).ended;
        for ended in self.agents.ended.clone() {
            if earlier.iter().all(|known| known.call != ended.call) {
                self.tell_ending(&ended);
            }
        }
    }

    pub(super) fn toggle_approval(&mut self) {
        self.popup = None;
        if let Some(prompt) = self.approvals.toggle() {
            self.effects.push(Effect::Person(PersonEvent::SetAside { prompt }));
        }
    }

    pub(crate) fn trusted_functions(&self) -> impl Iterator<Item = &Trustable> {
        self.agents.trusted.iter().flat_map(|(_, functions)| functions.iter())
    }

    pub(super) fn distrust(&mut self, index: usize) {
        let function = self.trusted_functions().nth(index).cloned();
        if let Some((function, &(connection, _))) = function.zip(self.agents.trusted.first()) {
            self.effects.push(Effect::Person(PersonEvent::Distrusted { connection, function }));
        }
    }

    fn tell_ending(&mut self, ended: &Ended) {
        let Some(failure) = &ended.failure else {
            let text = match ended.rows_changed.filter(|rows| *rows > 0) {
                _ if !ended.request.commits() => return self.say(self.strings.get("ended-rolled-back")),
                Some(rows) => {
                    self.strings.with("ended-committed-rows", &[("rows", &self.strings.counted("count-rows", rows))])
                }
                None => self.strings.get("ended-committed"),
            };
            self.job(Job::Catalog);
            return self.say(text);
        };
        let id = match (ended.outcome, failure.code) {
            (Outcome::Unknown, _) => "ended-unknown",
            (_, ErrorCode::ImpactChanged) => "ended-impact-changed",
            (_, ErrorCode::Timeout) => "ended-timeout",
            (Outcome::Cancelled, _) => return self.say(self.strings.get("ended-stopped")),
            _ => "ended-failed",
        };
        self.complain(self.strings.with(id, &[("reason", &visible(&clip(&failure.message, 200)))]));
    }
}
