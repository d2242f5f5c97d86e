//! What the person's statements have left in a session, so that a new one can be made the same or known to differ.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ide99_core::person::{Residue, residue};

use super::Transaction;
use super::command::Control;

const MOST_SETTINGS: usize = 200;

/// One tab's, for as long as it works on one database.
#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<State>>);

#[derive(Default)]
pub(super) struct State {
    /// Statements that set the session up again, in order.
    pub settings: Vec<String>,
    /// Those of the open transaction.
    pending: Vec<String>,
    /// The most that cannot be repeated.
    pub lost: Option<Residue>,
    /// What a lost session had and this one lacks, until a statement has been stopped for it.
    pub missing: Option<Residue>,
    /// It has something whose loss changes no statement's meaning, but would be missed.
    holds_more: bool,
    pub was_connected: bool,
    /// The server has refused to measure a write. Any setting may be another role, which it would not refuse.
    pub is_unmeasured: bool,
}

impl Memory {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// After a statement. `before` and `after` are the transaction around it.
    pub(super) fn note(
        &mut self,
        sql: &str,
        succeeded: bool,
        control: Option<Control>,
        before: Transaction,
        after: Transaction,
    ) {
        match residue(sql).filter(|_| succeeded) {
            Some(Residue::Setting) => {
                self.pending.push(sql.to_owned());
                self.is_unmeasured = false;
            }
            Some(Residue::Discard) => *self = Self { was_connected: true, ..Self::default() },
            Some(Residue::Held) => self.holds_more = true,
            other => self.lost = self.lost.max(other),
        }
        match control {
            Some(Control::RollbackToSavepoint) if !self.pending.is_empty() => {
                self.pending.clear();
                self.lost = Some(Residue::State);
            }
            Some(Control::Commit { .. }) if succeeded && before != Transaction::Failed => self.keep_pending(),
            Some(Control::Commit { .. } | Control::Rollback { .. }) => self.pending.clear(),
            _ if after == Transaction::Idle => self.keep_pending(),
            _ => {}
        }
    }

    /// Whether a name may mean something else here than on a new connection.
    pub(super) fn has_own_names(&self) -> bool {
        let resolves = |setting: &String| {
            ["search_path", "schema", "role", "authorization"].iter().any(|word| setting.to_lowercase().contains(word))
        };
        self.lost == Some(Residue::State) || self.settings.iter().chain(&self.pending).any(resolves)
    }

    pub(super) fn can_be_made_again(&self) -> bool {
        self.lost.is_none() && !self.holds_more
    }

    fn keep_pending(&mut self) {
        for setting in std::mem::take(&mut self.pending) {
            self.settings.retain(|earlier| *earlier != setting);
            self.settings.push(setting);
        }
        if self.settings.len() > MOST_SETTINGS {
            self.settings.clear();
            self.lost = Some(Residue::State);
        }
    }

    /// A transaction that was cut off at its COMMIT may or may not have kept its settings.
    pub(super) fn cut_off(&mut self, was_committing: bool) {
        if was_committing && !self.pending.is_empty() {
            self.lost = Some(Residue::State);
        }
        self.pending.clear();
    }
}
