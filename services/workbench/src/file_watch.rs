//! Notices when the file of a tab changes on disk.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use ide99_profile::SavedTabs;

use crate::{SqlFile, sql_file};

const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct FileWatch {
    /// Each tab's file, with the digest that the tab knows it by.
    files: Vec<(PathBuf, Option<String>)>,
    stamps: HashMap<PathBuf, (Option<SystemTime>, u64)>,
    looked: Option<Instant>,
}

impl FileWatch {
    pub(crate) fn follow(&mut self, saved: &SavedTabs) {
        self.files = saved.tabs.iter().filter_map(|tab| Some((tab.file.clone()?, tab.digest.clone()))).collect();
        self.stamps.retain(|path, _| self.files.iter().any(|(followed, _)| followed == path));
    }

    /// How long until the next look.
    pub(crate) fn pause(&self) -> Duration {
        let due = self.looked.map_or(Duration::ZERO, |looked| INTERVAL.saturating_sub(looked.elapsed()));
        if self.files.is_empty() { Duration::MAX } else { due }
    }

    /// Reports each file that is no longer what some tab knows, with its text.
    pub(crate) fn look(&mut self, report: impl Fn(SqlFile, String)) {
        for (path, _) in &self.files {
            let Ok(stamp) = path.metadata().map(|file| (file.modified().ok(), file.len())) else { continue };
            if self.stamps.insert(path.clone(), stamp) != Some(stamp)
                && let Ok((file, text)) = sql_file::read(path.clone())
                && self.files.iter().any(|(known, digest)| known == path && *digest != file.digest)
            {
                report(file, text);
            }
        }
        self.looked = Some(Instant::now());
    }
}
