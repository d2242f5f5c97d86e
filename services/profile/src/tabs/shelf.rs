//! The files of one window's tabs. A profile's first window has `tabs.json` and `tabs/`, its second `tabs-2.json` and
//! `tabs-2/`, and so on.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use ropey::Rope;

use super::journal::Journal;
use super::{Entry, Index, SavedTab};
use crate::{Error, Profile};

pub(super) struct Shelf {
    profile: Profile,
    pub number: u32,
    /// `None` where the file system has no locks, or nothing can be written.
    _lock: Option<File>,
}

fn numbered(name: &str, number: u32) -> String {
    if number == 1 { name.to_owned() } else { format!("{name}-{number}") }
}

impl Shelf {
    /// `None` while another window has it.
    pub(super) fn take(profile: &Profile, number: u32) -> Option<Self> {
        let lock = File::create(profile.dir.join(numbered("window", number) + ".lock")).ok();
        let is_taken = lock.as_ref().is_some_and(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)));
        (!is_taken).then(|| Self { profile: profile.clone(), number, _lock: lock })
    }

    /// Those that later windows have left behind.
    pub(super) fn abandoned(profile: &Profile) -> Vec<Self> {
        let number = |name: &str| name.strip_prefix("tabs-")?.strip_suffix(".json")?.parse().ok().filter(|it| *it > 1);
        let files = profile.dir.read_dir().into_iter().flatten().flatten();
        let mut numbers: Vec<u32> = files.filter_map(|file| number(file.file_name().to_str()?)).collect();
        numbers.sort_unstable();
        numbers.into_iter().filter_map(|number| Self::take(profile, number)).collect()
    }

    fn index_name(&self) -> String {
        numbered("tabs", self.number) + ".json"
    }

    pub(super) fn dir(&self) -> PathBuf {
        self.profile.dir.join(numbered("tabs", self.number))
    }

    pub(super) fn load(&self) -> Result<Index, Error> {
        self.profile.load_from(&self.index_name()).map(Index::upgraded)
    }

    pub(super) fn save(&self, index: &Index) -> Result<(), Error> {
        self.profile.save_as(&self.index_name(), index)
    }

    /// The tab with its text, and its journal if that is sound. A damaged one is set aside.
    pub(super) fn read(&self, entry: Entry, problems: &mut Vec<Error>) -> (SavedTab, Option<Journal>) {
        let Entry { mut tab, text, mut journal } = entry;
        tab.text = text.map(Rope::from).unwrap_or_default();
        if let Some(found) = journal
            && let Err(cause) = found.replay(&self.dir(), &mut tab.text)
        {
            let path = found.path(&self.dir());
            let aside = (1..=u32::MAX).map(|n| path.with_extension(format!("damaged-{n}"))).find(|it| !it.exists());
            let path = aside.filter(|aside| fs::rename(&path, aside).is_ok()).unwrap_or(path);
            problems.push(Error::Damaged { path, cause: format!("{cause}. The tab \"{}\" may lack text", tab.title) });
            // What is left must not pass for an edit of the tab's file.
            (journal, tab.digest) = (None, None);
        }
        tab.caret = tab.text.char_to_byte(tab.text.byte_to_char(tab.caret.min(tab.text.len_bytes())));
        (tab, journal)
    }

    /// Removes the journals that a crash has left unlisted, unless an index that was set aside may list them.
    pub(super) fn sweep(&self, listed: &[Journal]) {
        if self.profile.dir.join(self.index_name() + ".damaged-1").exists() {
            return;
        }
        let dir = self.dir();
        for path in dir.read_dir().into_iter().flatten().flatten().map(|file| file.path()) {
            if path.extension().is_some_and(|it| it == "jsonl") && listed.iter().all(|it| it.path(&dir) != path) {
                let _ = fs::remove_file(path);
            }
        }
    }

    pub(super) fn clear(self) {
        if fs::remove_file(self.profile.dir.join(self.index_name())).is_ok() {
            self.sweep(&[]);
            let _ = fs::remove_dir(self.dir());
        }
    }
}
