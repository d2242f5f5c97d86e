//! Keeping the window's snapshot up to date.

use ide99_core::{ClientView, Entry, Record};

use super::{Connected, Driver};
use crate::{Client, Ended};

const ENDINGS_KEPT: usize = 16;

impl Driver {
    pub(super) fn note_for_window(&self, record: &Record) {
        if let (Entry::Ended { outcome, failure, rows_changed, .. }, Some(target)) = (&record.entry, &record.target)
            && record.is_approved_write()
        {
            let (call, request, target) = (record.call, record.request.clone(), target.clone());
            let ended = Ended {
                call,
                request,
                target,
                outcome: *outcome,
                failure: failure.clone(),
                rows_changed: *rows_changed,
            };
            self.publisher.send_modify(|snapshot| {
                snapshot.ended.drain(..snapshot.ended.len().saturating_sub(ENDINGS_KEPT - 1));
                snapshot.ended.push(ended);
            });
        }
    }

    pub(super) fn publish(&self) {
        let client = |view: ClientView| {
            let Connected { first_seen, last_active, .. } = self.clients.get(&view.id)?;
            Some(Client { view, first_seen: *first_seen, last_active: *last_active })
        };
        self.publisher.send_if_modified(|shown| {
            update(&mut shown.dialog, self.machine.dialog(self.started.elapsed()))
                | update(&mut shown.undo, self.machine.undo().cloned())
                | update(&mut shown.clients, self.machine.clients().filter_map(client).collect())
                | update(&mut shown.running, self.machine.running_writes().collect())
                | update(&mut shown.trusted, self.machine.trusted().collect())
                | update(&mut shown.audit_problem, self.audit_problem.clone())
                | update(&mut shown.listening, self.listening.as_ref().map(|(path, _)| path.clone()))
        });
    }
}

/// True if that changes it.
fn update<T: PartialEq>(shown: &mut T, now: T) -> bool {
    std::mem::replace(shown, now) != *shown
}
