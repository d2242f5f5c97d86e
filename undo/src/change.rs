//! `ID.json`: all about one write but its rows.

use std::ops::Range;
use std::time::SystemTime;

use ide99_core::bound::Tally;
use ide99_core::sql::Name;
use ide99_core::undo::{ChangeId, Recovery, Shape};
use serde::{Deserialize, Serialize};

/// It covers `ID.rows` too.
pub(crate) const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub id: ChangeId,
    /// Seconds since 1970.
    pub time: u64,
    /// The connection's string without its password, which outlasts a change of its name.
    pub address: String,
    pub connection: String,
    pub author: Author,
    /// With passwords masked. For an undo, that of the write which it took back.
    pub sql: String,
    pub recovery: Recovery,
    pub fate: Fate,
    /// Its fate was not heard, but had to be asked for afterwards, and the person has yet to be told.
    pub was_in_doubt: bool,
    /// Its id on the server, by which to ask later whether it committed.
    pub transaction: Option<u64>,
    /// All that was measured, whether or not it was kept.
    pub measured: Vec<(Name, Tally)>,
    pub sections: Vec<Section>,
    pub definitions: Definitions,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// With the name that it gave itself.
    Agent(String),
    Person,
    /// The person, taking `of` back. `differs` has the oid and column of each value that a restore left otherwise.
    Undo {
        of: ChangeId,
        differs: Vec<(u32, String)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// COMMIT may have been sent, and the server has yet to say what came of it.
    InDoubt,
    Committed,
    RolledBack,
    /// The server can no longer say.
    Unknown,
}

/// One table's rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    pub shape: Shape,
    pub rows: Tally,
    /// The places of the columns that any update changed.
    pub changed: Vec<usize>,
    /// The statement or its cascades changed these rows, and not a trigger.
    pub is_own: bool,
    /// The rows were written in the opposite order to the file's.
    pub is_backwards: bool,
    /// Where they are in `ID.rows`.
    pub bytes: Range<u64>,
}

/// The SQL to run before and after the rows of dropped tables and columns go back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definitions {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl Change {
    /// Before anything is known to have been kept.
    pub fn new(
        id: ChangeId,
        (address, connection): (&str, &str),
        author: Author,
        sql: &str,
        recovery: Recovery,
    ) -> Self {
        const MAX_SQL_CHARS: usize = 16_000;
        Self {
            id,
            time: now().as_secs(),
            address: address.to_owned(),
            connection: connection.to_owned(),
            author,
            sql: ide99_core::clip(&ide99_core::sql::mask_passwords(sql), MAX_SQL_CHARS).into_owned(),
            recovery,
            fate: Fate::InDoubt,
            was_in_doubt: false,
            transaction: None,
            measured: Vec::new(),
            sections: Vec::new(),
            definitions: Definitions::default(),
        }
    }

    /// The rows that an undo, a restore or a script puts back.
    pub fn to_put_back(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| section.is_own || self.recovery == Recovery::Undo)
    }

    pub fn may_have_committed(&self) -> bool {
        matches!(self.fate, Fate::Committed | Fate::Unknown)
    }

    pub fn has_script(&self) -> bool {
        !matches!(self.recovery, Recovery::Lost(_)) && self.may_have_committed()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.sections.iter().map(|section| section.bytes.end).max().unwrap_or(0)
    }
}

impl Section {
    /// The columns that an insert gives values to.
    pub fn stored(&self) -> impl Iterator<Item = usize> {
        (0..self.shape.columns.len()).filter(|at| !self.shape.columns[*at].is_generated)
    }

    /// The columns that taking its updates back must set.
    pub fn assigned(&self) -> impl Iterator<Item = usize> {
        self.changed.iter().copied().filter(|at| !self.shape.columns[*at].is_generated)
    }
}

pub(crate) fn now() -> std::time::Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
