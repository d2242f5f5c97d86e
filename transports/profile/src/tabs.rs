use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Profile;
use crate::store::{Document, Error};

/// `tabs.json`: what the window reopens with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedTabs {
    pub tabs: Vec<SavedTab>,
    /// An index into `tabs`.
    pub active: usize,
    /// The name of the saved connection that was in use.
    pub connection: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedTab {
    pub title: String,
    /// Exactly as typed, so that nothing is lost.
    pub text: String,
    /// A byte offset, on a character boundary of `text`.
    pub caret: usize,
    pub file: Option<PathBuf>,
    /// The text differs from the file's.
    pub modified: bool,
    /// The file starts with a byte order mark.
    pub bom: bool,
    /// The file's lines end in CRLF.
    pub crlf: bool,
    /// The client that proposed the text, if an agent did.
    pub agent: Option<String>,
}

impl Document for SavedTabs {
    const FILE: &'static str = "tabs.json";
    const HAND_EDITED: bool = false;
}

impl Profile {
    pub fn tabs(&self) -> Result<SavedTabs, Error> {
        let mut saved: SavedTabs = self.load()?;
        saved.active = saved.active.min(saved.tabs.len().saturating_sub(1));
        for tab in &mut saved.tabs {
            tab.caret = tab.text.floor_char_boundary(tab.caret);
        }
        Ok(saved)
    }

    /// The name of the saved connection that the window last used.
    pub fn last_connection(&self) -> Option<String> {
        self.load::<SavedTabs>().ok()?.connection
    }

    pub fn save_tabs(&self, tabs: &SavedTabs) -> Result<(), Error> {
        self.save(tabs)
    }
}
