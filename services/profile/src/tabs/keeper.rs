//! Restores a window's tabs, and then writes what changes in them.

use std::collections::HashMap;
use std::{fs, io};

use ropey::Rope;

use super::journal::Journal;
use super::shelf::Shelf;
use super::{Entry, Index, SavedTab, SavedTabs};
use crate::{Error, Profile};

/// A text of up to this many bytes costs less to write again with the index than to sync a journal for.
const MOST_IN_INDEX: usize = 4 << 10;
const FIRST_RESTORED_ID: u64 = 1 << 32;

/// By tab. A copy of a rope shares its memory.
type Journals = HashMap<u64, (Journal, Rope)>;

pub struct TabKeeper {
    shelf: Shelf,
    journals: Journals,
    /// Closed windows' shelves, which are cleared once their tabs are on ours.
    adopted: Vec<Shelf>,
}

impl TabKeeper {
    /// Takes the first shelf that no open window has. The first window also gets the tabs that other windows left.
    pub fn open(profile: &Profile) -> (Self, SavedTabs, Vec<Error>) {
        // If this fails so does keeping the tabs, which says why.
        let _ = profile.ensure_dir();
        let mut number = 1;
        let shelf = loop {
            match Shelf::take(profile, number) {
                Some(shelf) => break shelf,
                None => number += 1,
            }
        };
        let mut keeper = Self { shelf, journals: Journals::new(), adopted: Vec::new() };
        let (mut saved, mut problems) = (SavedTabs::default(), Vec::new());
        match keeper.shelf.load() {
            Ok(index) => saved = keeper.restore(index, &mut problems),
            Err(error) => problems.push(error),
        }
        if number == 1 {
            Shelf::abandoned(profile).into_iter().for_each(|left| keeper.adopt(left, &mut saved.tabs, &mut problems));
        }
        (keeper, saved, problems)
    }

    /// Whether another window had the profile first.
    pub fn is_second(&self) -> bool {
        self.shelf.number > 1
    }

    fn restore(&mut self, Index { tabs, active, open, .. }: Index, problems: &mut Vec<Error>) -> SavedTabs {
        self.shelf.sweep(&tabs.iter().filter_map(|entry| entry.journal).collect::<Vec<_>>());
        let read = |(id, entry)| {
            let (tab, journal) = self.shelf.read(entry, problems);
            self.journals.extend(journal.map(|journal| (id, (journal, tab.text.clone()))));
            SavedTab { id, ..tab }
        };
        let tabs: Vec<_> = (FIRST_RESTORED_ID..).zip(tabs).map(read).collect();
        SavedTabs { active: active.min(tabs.len().saturating_sub(1)), tabs, open }
    }

    fn adopt(&mut self, left: Shelf, tabs: &mut Vec<SavedTab>, problems: &mut Vec<Error>) {
        let index = match left.load() {
            Ok(index) => index,
            Err(error) => {
                // Saving sets a damaged index aside, so that it is reported once.
                let _ = left.save(&Index::default());
                return problems.push(error);
            }
        };
        for entry in index.tabs {
            let (tab, _) = left.read(entry, problems);
            if tab.text.len_bytes() > 0 {
                tabs.push(SavedTab { id: FIRST_RESTORED_ID + tabs.len() as u64, ..tab });
            }
        }
        self.adopted.push(left);
    }

    /// After an error the tabs on disk are those of the last call that succeeded.
    pub fn keep(&mut self, saved: &SavedTabs) -> Result<(), Error> {
        let mut next = Journals::new();
        let result = self.write(saved, &mut next);
        if result.is_ok() {
            std::mem::swap(&mut self.journals, &mut next);
            self.adopted.drain(..).for_each(Shelf::clear);
        }
        for (unused, _) in next.into_values() {
            if self.journals.values().all(|(journal, _)| journal.number != unused.number) {
                let _ = fs::remove_file(unused.path(&self.shelf.dir()));
            }
        }
        result
    }

    fn write(&self, saved: &SavedTabs, next: &mut Journals) -> Result<(), Error> {
        let mut index = Index { active: saved.active, open: saved.open.clone(), ..Index::default() };
        for tab in &saved.tabs {
            let text = (tab.text.len_bytes() <= MOST_IN_INDEX).then(|| String::from(&tab.text));
            let journal = text.is_none().then(|| self.journal(tab, next)).transpose();
            let journal = journal.map_err(|cause| Error::Io { path: self.shelf.dir(), cause })?;
            index.tabs.push(Entry { tab: tab.clone(), text, journal });
        }
        self.shelf.save(&index)
    }

    fn journal(&self, tab: &SavedTab, next: &mut Journals) -> io::Result<Journal> {
        let dir = self.shelf.dir();
        let known = self.journals.get(&tab.id).filter(|(it, _)| it.is_whole(&dir) && !it.has_outgrown(&tab.text));
        let start = match known {
            Some(known) => known.clone(),
            None => (Profile::at(&dir).ensure_dir().and_then(|()| Journal::create(&dir))?, Rope::new()),
        };
        // Listed before it is written to, so that a new one is removed if that fails.
        let (journal, text) = next.entry(tab.id).or_insert(start);
        if !text.is_instance(&tab.text) {
            (*journal, *text) = (journal.append(&dir, text, &tab.text)?, tab.text.clone());
        }
        Ok(*journal)
    }
}
