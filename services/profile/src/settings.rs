use serde::{Deserialize, Deserializer, Serialize};

use crate::Profile;
use crate::store::{Document, Error, choice};

/// `settings.json`. An unknown key is an error, since a misspelt limit would otherwise be silently ignored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How long an agent's read may run.
    pub read_timeout_ms: u64,
    /// How long an agent's write waits for a lock.
    pub lock_timeout_ms: u64,
    /// How long a call waits for the person; without it the core chooses by client.
    pub approval_wait_ms: Option<u64>,
    /// The rows that an agent's write may change where the dialog shows no count.
    pub row_limit: u64,
    /// The most that is kept to take one write back.
    pub undo_rows: u64,
    pub undo_mib: u64,
    /// How long writes are kept, and the most that all of them take.
    pub undo_days: u64,
    pub undo_total_mib: u64,
    /// Whether the window accepts agents.
    pub listen: bool,
    /// Fetching pauses each time a result has grown by this much.
    pub result_memory_mib: u64,
    pub font_size: u8,
    pub word_wrap: bool,
    pub sidebar_width: u16,
    /// The editor's part of the height that it shares with the results.
    pub editor_percent: u8,
    pub theme: Theme,
    pub language: Language,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            read_timeout_ms: 30_000,
            lock_timeout_ms: 5_000,
            approval_wait_ms: None,
            row_limit: 1_000,
            undo_rows: 100_000,
            undo_mib: 256,
            undo_days: 7,
            undo_total_mib: 2_048,
            listen: true,
            result_memory_mib: 256,
            font_size: 13,
            word_wrap: false,
            sidebar_width: 248,
            editor_percent: 42,
            theme: Theme::Light,
            language: Language::System,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    Light,
    Dark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    System,
    En,
    Ru,
}

impl<'de> Deserialize<'de> for Theme {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        choice(input, &[("light", Self::Light), ("dark", Self::Dark)])
    }
}

impl<'de> Deserialize<'de> for Language {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        choice(input, &[("system", Self::System), ("en", Self::En), ("ru", Self::Ru)])
    }
}

impl Settings {
    /// Each number's key, value and bounds.
    fn ranges(&self) -> Vec<(&'static str, u64, (u64, u64))> {
        // PostgreSQL takes timeouts as 32-bit milliseconds and reads 0 as "never".
        const TIMEOUT: (u64, u64) = (1, i32::MAX as u64);
        vec![
            ("read_timeout_ms", self.read_timeout_ms, TIMEOUT),
            ("lock_timeout_ms", self.lock_timeout_ms, TIMEOUT),
            ("approval_wait_ms", self.approval_wait_ms.unwrap_or(1), TIMEOUT),
            ("row_limit", self.row_limit, (0, 1_000_000_000_000)),
            ("undo_rows", self.undo_rows, (1, 10_000_000)),
            ("undo_mib", self.undo_mib, (1, 65_536)),
            ("undo_days", self.undo_days, (1, 3_650)),
            ("undo_total_mib", self.undo_total_mib, (1, 1_048_576)),
            ("result_memory_mib", self.result_memory_mib, (1, 65_536)),
            ("font_size", self.font_size.into(), (9, 28)),
            ("sidebar_width", self.sidebar_width.into(), (200, 4_000)),
            ("editor_percent", self.editor_percent.into(), (10, 80)),
        ]
    }
}

impl Document for Settings {
    const FILE: &'static str = "settings.json";
    const HAND_EDITED: bool = true;

    fn allowed(key: &str) -> Option<String> {
        let range = Self::default().ranges().into_iter().find(|(name, ..)| *name == key);
        let number =
            range.map(|(_, _, (least, most))| format!("a whole number from {least} to {most}, without quotes"));
        number.or_else(|| matches!(key, "listen" | "word_wrap").then(|| "true or false".to_owned()))
    }

    fn check(&self) -> Result<(), String> {
        match self.ranges().iter().find(|(_, value, (least, most))| !(least..=most).contains(&value)) {
            Some((name, value, (least, most))) => Err(format!("{name} is {value}; it must be {least} to {most}")),
            None => Ok(()),
        }
    }
}

impl Profile {
    /// Reads `settings.json` and nothing else.
    pub fn settings(&self) -> Result<Settings, Error> {
        self.load()
    }

    /// Applies `change` to the settings as they are on disk now, so that edits made by hand meanwhile survive.
    pub fn change_settings(&self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        let mut settings = self.settings()?;
        change(&mut settings);
        self.save(&settings)
    }
}
