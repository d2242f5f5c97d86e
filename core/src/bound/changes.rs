//! What a transaction did, as the server counted it before COMMIT.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::sql::Name;
use crate::undo::Recovery;

/// A table of up to this many rows may be changed whole without the call becoming dangerous.
const FEW_ROWS: u64 = 5;
/// From this size on, nine tenths of a table are as good as all of it.
const MANY_ROWS: u64 = 100;
/// From this size on, more than half are.
pub(super) const LARGE_TABLE: u64 = 1_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Changes {
    pub tables: Vec<TableChange>,
    /// One for each statement of the call.
    pub statements: Vec<StatementChange>,
    pub destroyed: Vec<Destruction>,
    pub unmeasured: Vec<Blind>,
    /// What is on disk for taking it back. `None` if that was not tried.
    pub recovery: Option<Recovery>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tally {
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
}

/// The changes to one table, those to its partitions included.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TableChange {
    pub table: Name,
    pub rows: Tally,
    /// A row that moves between partitions is counted as deleted and inserted.
    pub is_partitioned: bool,
    /// Asked for only where [`Tally::may_sweep`]. If it is missing there, the table counts as changed whole.
    pub share: Option<Share>,
}

/// How many of a table's earlier rows were updated or deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Share {
    pub taken: u64,
    /// Counting may stop once this is over twice `taken`.
    pub of: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StatementChange {
    /// What the server reported for it.
    pub rows: u64,
    /// The rows that it changed although its [`Listing`](super::Listing) lacks them.
    pub unlisted: u64,
}

/// A loss of data that no row count shows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Destruction {
    pub what: Destroyed,
    pub table: Name,
    /// The tables that it is a partition or a child of.
    pub ancestors: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Destroyed {
    Table,
    Rows,
    /// Dropped, or given another type.
    Column(String),
}

/// Why changes cannot be counted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Blind {
    /// The server runs with `track_counts` off.
    CountsOff,
    /// A foreign table, or one in a storage of its own.
    Table(Name),
    /// A function that acts outside the transaction.
    Function(String),
}

impl Tally {
    pub fn total(self) -> u64 {
        self.inserted.saturating_add(self.taken())
    }

    pub fn taken(self) -> u64 {
        self.updated.saturating_add(self.deleted)
    }

    /// Whether the table's size must be known to judge these changes.
    pub fn may_sweep(self) -> bool {
        self.taken() > FEW_ROWS
    }

    #[must_use]
    pub fn with(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            inserted: combine(self.inserted, other.inserted),
            updated: combine(self.updated, other.updated),
            deleted: combine(self.deleted, other.deleted),
        }
    }
}

impl Share {
    /// Whether this is all of a table, or most of a large one.
    pub fn sweeps(self) -> bool {
        let spared = self.of.saturating_sub(self.taken);
        match self.of {
            0..=FEW_ROWS => false,
            LARGE_TABLE.. => spared < self.taken,
            MANY_ROWS.. => spared <= self.of / 10,
            _ => spared == 0,
        }
    }
}

impl TableChange {
    /// The share, if it is one that needs the typed name.
    pub fn sweep(&self) -> Option<Share> {
        let taken = self.rows.taken();
        Some(self.share.unwrap_or(Share { taken, of: taken })).filter(|share| share.sweeps())
    }
}

impl Changes {
    pub fn total(&self) -> u64 {
        self.tables.iter().fold(0, |sum, change| sum.saturating_add(change.rows.total()))
    }

    /// Adds what the earlier steps of a script have committed, so that together they stay within one bound.
    #[must_use]
    pub fn after(mut self, earlier: &Self) -> Self {
        for (own, before) in self.statements.iter_mut().zip(&earlier.statements) {
            *own = StatementChange { rows: own.rows + before.rows, unlisted: own.unlisted + before.unlisted };
        }
        for before in &earlier.tables {
            let Some(own) = self.tables.iter_mut().find(|own| own.table == before.table) else {
                self.tables.push(before.clone());
                continue;
            };
            own.rows = own.rows.with(before.rows, u64::saturating_add);
            let shares = own.share.into_iter().chain(before.share);
            own.share =
                shares.reduce(|own, before| Share { taken: own.taken + before.taken, of: own.of.max(before.of) });
        }
        self
    }

    pub fn rows_reported(&self) -> u64 {
        self.statements.iter().fold(0, |sum, statement| sum.saturating_add(statement.rows))
    }
}

impl fmt::Display for TableChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { inserted, updated, deleted } = self.rows;
        let counts = [(deleted, "deleted"), (updated, "updated"), (inserted, "inserted")].into_iter();
        let counts: Vec<_> =
            counts.filter(|(rows, _)| *rows > 0).map(|(rows, verb)| format!("{rows} {verb}")).collect();
        write!(formatter, "{} in {}", counts.join(", "), self.table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_of_a_table_or_most_of_a_large_one_is_a_sweep() {
        let sweeps = |(taken, of)| Share { taken, of }.sweeps();
        assert!(
            [(6, 6), (99, 99), (90, 100), (900, 999), (501, 1_000), (4_000_001, 8_000_000)].into_iter().all(sweeps)
        );
        assert!(![(0, 0), (1, 1), (5, 5), (98, 99), (89, 100), (899, 999), (500, 1_000)].into_iter().any(sweeps));
    }
}
