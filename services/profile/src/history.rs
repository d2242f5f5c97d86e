use ide99_core::sql::mask_passwords;
use serde::{Deserialize, Serialize};

use crate::Profile;
use crate::store::{Document, Error};

const MAX_ENTRIES: usize = 1_000;
const MAX_TOTAL_BYTES: usize = 2 << 20;
/// A longer statement is left out rather than cut: the start of a DELETE is a different statement.
const MAX_STATEMENT_BYTES: usize = 64 << 10;

/// One statement that the person ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HistoryEntry {
    pub sql: String,
    pub connection: String,
    /// Seconds since 1970, UTC.
    pub time: u64,
    pub duration_ms: u64,
    pub rows: Option<u64>,
    pub failed: bool,
}

/// `history.json`, newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    entries: Vec<HistoryEntry>,
}

impl History {
    /// Masks passwords, replaces an earlier run of the same text on the same connection, and drops the oldest.
    pub fn push(&mut self, mut entry: HistoryEntry) {
        if entry.sql.len() > MAX_STATEMENT_BYTES || entry.sql.trim().is_empty() {
            return;
        }
        entry.sql = mask_passwords(entry.sql.trim()).into_owned();
        self.entries.retain(|old| old.sql != entry.sql || old.connection != entry.connection);
        self.entries.insert(0, entry);
        self.entries.truncate(MAX_ENTRIES);
        let mut bytes = 0;
        self.entries.retain(|entry| {
            bytes += entry.sql.len();
            bytes <= MAX_TOTAL_BYTES
        });
    }

    /// The entries whose SQL or connection holds every word of `query`, in any letter case.
    pub fn search<'a>(&'a self, query: &str) -> impl Iterator<Item = &'a HistoryEntry> + use<'a> {
        let words: Vec<String> = query.split_whitespace().map(str::to_lowercase).collect();
        self.entries.iter().filter(move |entry| {
            let text = format!("{} {}", entry.sql, entry.connection).to_lowercase();
            words.iter().all(|word| text.contains(word))
        })
    }
}

impl Document for History {
    const FILE: &'static str = "history.json";
    const HAND_EDITED: bool = false;
}

impl Profile {
    pub fn history(&self) -> Result<History, Error> {
        self.load()
    }

    pub fn save_history(&self, history: &History) -> Result<(), Error> {
        self.save(history)
    }
}
