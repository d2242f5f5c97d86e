//! The kept writes in order, and which of them are still in effect.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use ide99_core::undo::ChangeId;

use crate::{Author, Change};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// Newest first.
    pub changes: Vec<Arc<Change>>,
    /// The files that could not be read.
    pub problems: Vec<String>,
    undone: BTreeSet<ChangeId>,
}

impl History {
    pub fn new(changes: Vec<Arc<Change>>, problems: Vec<String>) -> Self {
        // A write, its undo, the undo of that and so on are one line of descent. Its newest says which are in effect.
        let mut lines: HashMap<ChangeId, (ChangeId, bool)> = HashMap::new();
        let mut is_applied = HashMap::new();
        for change in changes.iter().rev().filter(|change| change.may_have_committed()) {
            let (first, applies) = match change.author {
                Author::Undo { of, .. } => lines.get(&of).map_or((of, false), |(first, applies)| (*first, !applies)),
                Author::Agent(_) | Author::Person => (change.id, true),
            };
            lines.insert(change.id, (first, applies));
            is_applied.insert(first, applies);
        }
        let undone = lines.iter().filter(|(_, (first, applies))| is_applied[first] != *applies).map(|(id, _)| *id);
        Self { undone: undone.collect(), changes, problems }
    }

    pub fn is_undone(&self, id: ChangeId) -> bool {
        self.undone.contains(&id)
    }

    pub fn get(&self, id: ChangeId) -> Option<&Arc<Change>> {
        self.changes.binary_search_by(|change| id.cmp(&change.id)).ok().map(|at| &self.changes[at])
    }

    pub fn on<'a>(&'a self, address: &'a str) -> impl Iterator<Item = &'a Arc<Change>> {
        self.changes.iter().filter(move |change| change.address == address)
    }

    /// What the same author did on that connection from `first` on, and is still in effect or may be.
    pub fn since<'a>(&'a self, first: &'a Change) -> impl Iterator<Item = &'a Arc<Change>> {
        let counts = |change: &&Arc<Change>| change.author == first.author && change.fate != crate::Fate::RolledBack;
        let later = self.on(&first.address).take_while(|change| change.id >= first.id);
        later.filter(counts).filter(|change| !self.is_undone(change.id))
    }
}
