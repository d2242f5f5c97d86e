//! What the window reopens with: an index of its tabs, and a journal for each long text.

mod journal;
mod keeper;
mod shelf;

use std::path::PathBuf;

pub use keeper::TabKeeper;
use ropey::Rope;
use serde::{Deserialize, Serialize};

use crate::Profile;
use crate::store::Document;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    /// Tells the tab from one save to the next. A restored tab's is over `u32::MAX`.
    #[serde(skip)]
    pub id: u64,
    pub title: String,
    /// Exactly as typed, so that nothing is lost.
    #[serde(skip)]
    pub text: Rope,
    /// A byte offset, on a character boundary of `text`.
    pub caret: usize,
    pub file: Option<PathBuf>,
    /// The text differs from the file's.
    pub modified: bool,
    /// The file starts with a byte order mark.
    pub bom: bool,
    /// The file's lines end in CRLF.
    pub crlf: bool,
    /// The file's lines end in CR.
    pub cr: bool,
    /// Of the file as it was last read or written.
    pub digest: Option<String>,
    /// The client that proposed the text, if an agent did.
    pub agent: Option<String>,
}

/// `tabs.json`. Format 1 is the same with every text in its entry, and no digests.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Index {
    tabs: Vec<Entry>,
    active: usize,
    connection: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    tab: SavedTab,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    journal: Option<journal::Journal>,
}

impl Document for Index {
    const FILE: &'static str = "tabs.json";
    const VERSION: u64 = 2;
    const HAND_EDITED: bool = false;
}

impl Profile {
    /// The name of the saved connection that the window last used.
    pub fn last_connection(&self) -> Option<String> {
        self.load::<Index>().ok()?.connection
    }
}
