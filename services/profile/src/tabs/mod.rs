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
    /// The connections that were open.
    pub open: Vec<Home>,
}

/// The connection that a tab belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Home {
    pub name: String,
    /// Another database of the same server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database: Option<String>,
    /// For one that is not saved, its connection string without passwords. A name alone may mean two servers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
}

/// Where a tab's text came from, other than a file or an agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TabKind {
    #[default]
    Query,
    /// A query that began as a table's first rows.
    Rows,
    /// A table that is browsed. Its text is the query behind it.
    Data,
    Ddl,
    Fix,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedTab {
    /// Tells the tab from one save to the next. A restored tab's is over `u32::MAX`.
    #[serde(skip)]
    pub id: u64,
    pub title: String,
    pub home: Option<Home>,
    pub kind: TabKind,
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

/// `tabs.json`. Format 1 has every text in its entry, and one `connection` for all tabs.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Index {
    tabs: Vec<Entry>,
    active: usize,
    open: Vec<Home>,
    #[serde(skip_serializing)]
    connection: Option<String>,
}

impl Index {
    fn upgraded(mut self) -> Self {
        if let Some(name) = self.connection.take() {
            let home = Home { name, ..Home::default() };
            self.tabs.iter_mut().for_each(|entry| entry.tab.home = Some(home.clone()));
            self.open = vec![home];
        }
        self
    }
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
        let Index { mut tabs, active, open, .. } = self.load::<Index>().ok()?.upgraded();
        let homes = tabs.get_mut(active).and_then(|entry| entry.tab.home.take()).into_iter().chain(open);
        homes.map(|home| home.name).find(|name| self.connection(name).is_ok_and(|saved| saved.is_some()))
    }
}
