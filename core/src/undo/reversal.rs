//! What an undo does, as its trial shows and its real run must repeat.

use crate::Failure;
use crate::bound::Tally;
use crate::sql::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects {
    /// Some of it is a restore, which the person must choose knowingly.
    pub is_restore: bool,
    pub tables: Vec<TableEffect>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TableEffect {
    pub table: Name,
    /// What the undo itself does.
    pub rows: Tally,
    pub by_triggers: Tally,
    /// What the write's own triggers did, which is not taken back.
    pub stays: Tally,
    /// The columns that do not get their old values.
    pub differs: Vec<String>,
}

impl Effects {
    pub fn of(&mut self, table: &Name) -> &mut TableEffect {
        let at = self.tables.iter().position(|known| known.table == *table).unwrap_or_else(|| {
            let (rows, by_triggers, stays, differs) = Default::default();
            self.tables.push(TableEffect { table: table.clone(), rows, by_triggers, stays, differs });
            self.tables.len() - 1
        });
        &mut self.tables[at]
    }

    /// In all tables together.
    pub fn rows_changed(&self) -> u64 {
        self.tables.iter().map(|effect| effect.rows.total() + effect.by_triggers.total()).sum()
    }

    pub(crate) fn is_within(&self, shown: &Self) -> bool {
        let fits = |done: Tally, shown: Tally| done.with(shown, u64::saturating_sub).total() == 0;
        let was_shown = |done: &TableEffect| {
            shown.tables.iter().any(|shown| {
                (&shown.table, shown.rows) == (&done.table, done.rows)
                    && fits(done.by_triggers, shown.by_triggers)
                    && done.differs.iter().all(|column| shown.differs.contains(column))
            })
        };
        self.is_restore == shown.is_restore && self.tables.iter().all(was_shown)
    }
}

/// Why nothing was written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Refusal {
    /// It goes into the audit log, so its own message quotes no row.
    pub failure: Failure,
    /// The first few.
    pub conflicts: Vec<Conflict>,
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self { failure, conflicts: Vec::new() }
    }
}

/// A `row` is its key, or all its values where it has none, as `id = 7`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Conflict {
    Changed {
        table: Name,
        row: String,
        columns: Vec<Difference>,
    },
    Gone {
        table: Name,
        row: String,
    },
    /// Another row has the key of one that would come back.
    Taken {
        table: Name,
        row: String,
        columns: Vec<Difference>,
    },
    /// Rows that were not kept refer to one that would go.
    Dependents {
        table: Name,
        rows: u64,
    },
    /// The table is gone, or its columns, triggers or rules are no longer those that the rows were kept with.
    Shape {
        table: Name,
    },
    /// A trigger or another session kept rows from being put back.
    Skipped {
        table: Name,
        rows: u64,
    },
}

impl Conflict {
    pub fn table(&self) -> &Name {
        let (Self::Changed { table, .. }
        | Self::Gone { table, .. }
        | Self::Taken { table, .. }
        | Self::Dependents { table, .. }
        | Self::Shape { table }
        | Self::Skipped { table, .. }) = self;
        table
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Difference {
    pub column: String,
    pub kept: Option<String>,
    pub now: Option<String>,
}
