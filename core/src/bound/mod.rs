//! What an approval allows, and the comparison of that with what a transaction really did.
//!
//! A forecast can be wrong or missing, and the server's own count cannot. So the preview informs the person, a
//! [`Bound`] is made from what they were shown, and only [`Changes`] within it are committed.

mod changes;
mod check;
mod shown;

use std::collections::{BTreeMap, BTreeSet};

pub use changes::{Blind, Changes, Destroyed, Destruction, Share, StatementChange, TableChange, Tally};
pub(crate) use shown::Shown;

use crate::reason::Reason;
use crate::sql::{Name, quote_literal, quote_name};
use crate::undo::Recovery;

/// What one approval lets its call commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bound {
    tables: BTreeMap<Name, Allowance>,
    /// The rows that may change where no count was shown.
    unknown_rows: u64,
    /// The shown rows that fire a trigger or a rule. Each may insert a row of its own, as an audit trigger does.
    echoes: u64,
    /// The person's own limit on all rows, which takes the place of the counts.
    chosen: Option<u64>,
    /// By the statement's place in the call.
    statements: BTreeMap<usize, StatementBound>,
    /// What makes the call dangerous, beyond its text.
    dangers: Vec<Danger>,
    /// The tables that the person knowingly lets be changed whole, emptied or dropped.
    given_up: BTreeSet<Name>,
    /// The small tables in which only columns that the call itself adds are set.
    backfilled: BTreeSet<Name>,
    /// The name is typed for code that may do anything, so only the number of rows is held against it.
    is_open_ended: bool,
    /// How far the person is told that the call can be taken back. `None` while that is not known.
    recovery: Option<Recovery>,
}

/// The rows that were shown for one table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Allowance {
    rows: Tally,
    /// Rows that are either inserted or updated.
    upserts: u64,
    /// For inserts, updates and deletes: whether a count was shown, and whether more was said to be possible.
    is_counted: [bool; 3],
    is_open: [bool; 3],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct StatementBound {
    /// The most that the server may report for the statement itself.
    rows: Option<u64>,
    listings: Vec<Listing>,
}

/// All the rows of one table that a statement was shown to update or delete.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Listing {
    pub table: Name,
    /// The columns that tell the rows apart.
    pub key: Vec<String>,
    /// Each row's key, as text.
    pub rows: Vec<Vec<String>>,
    /// The role may lock the rows, so that nobody else changes them while the statement runs.
    pub can_lock: bool,
    /// The statement changes nothing else, so the server's count for it is this table's.
    pub is_whole_statement: bool,
}

impl Listing {
    /// A query for the present version of each row. Not a row comparison, which `xmin` has no operators for.
    pub fn versions(&self) -> String {
        let is_row = |values: &Vec<String>| {
            let tests = self
                .key
                .iter()
                .zip(values)
                .map(|(column, value)| format!("{} = {}", quote_name(column), quote_literal(value)));
            tests.collect::<Vec<_>>().join(" AND ")
        };
        let rows: Vec<_> = self.rows.iter().map(is_row).collect();
        format!("SELECT tableoid, ctid FROM {} WHERE {}", self.table, rows.join(" OR "))
    }
}

/// Something that needs the typed name, and that the text alone does not show.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Danger {
    /// `is_direct`: the statement names the table, as opposed to reaching it.
    Sweep {
        table: Name,
        is_all: bool,
        is_direct: bool,
    },
    Destruction(Destruction),
    Blind(Blind),
}

impl Danger {
    pub(crate) fn reason(&self) -> Reason {
        match self.clone() {
            Self::Sweep { table, is_all: true, .. } => Reason::ChangesEveryRow { table },
            Self::Sweep { table, is_all: false, .. } => Reason::ChangesMostRows { table },
            Self::Destruction(Destruction { what, table, .. }) => match what {
                Destroyed::Table => Reason::LosesTable { table },
                Destroyed::Rows => Reason::LosesRows { table },
                Destroyed::Column(column) => Reason::LosesColumn { column: quote_name(&column).to_string(), table },
            },
            Self::Blind(Blind::CountsOff) => Reason::CountsAreOff,
            Self::Blind(Blind::Table(table)) => Reason::TableIsUncounted { table },
            Self::Blind(Blind::Function(name)) => Reason::FunctionIsUncounted { name },
        }
    }

    pub(crate) fn table(&self) -> Option<&Name> {
        match self {
            Self::Sweep { table, .. } => Some(table),
            Self::Destruction(destruction) => Some(&destruction.table),
            Self::Blind(Blind::Table(table)) => Some(table),
            Self::Blind(Blind::CountsOff | Blind::Function(_)) => None,
        }
    }
}

impl Bound {
    /// The most rows that may change, in all tables together.
    pub fn row_limit(&self) -> u64 {
        let shown = self.rows_shown();
        self.chosen.map_or(shown.saturating_add(self.rows_unseen()), |chosen| chosen.max(shown))
    }

    /// The part of the limit, unless the person changes it, for which no count was shown.
    pub fn rows_unseen(&self) -> u64 {
        self.unknown_rows.max(self.echoes)
    }

    pub fn dangers(&self) -> &[Danger] {
        &self.dangers
    }

    pub fn recovery(&self) -> Option<&Recovery> {
        self.recovery.as_ref()
    }

    /// The rows to which that statement is bound.
    pub fn listings(&self, statement: usize) -> &[Listing] {
        self.statements.get(&statement).map_or(&[], |bound| &bound.listings)
    }

    /// Whether the person was shown this table, so that the rows of its children count as its own.
    pub fn shows(&self, table: &Name) -> bool {
        self.tables.contains_key(table)
    }

    /// Whether someone who has read `earlier` may be taken to have approved this.
    pub(crate) fn is_within(&self, earlier: &Self) -> bool {
        let is_unchanged = (&self.tables, &self.statements) == (&earlier.tables, &earlier.statements);
        self.row_limit() <= earlier.row_limit()
            && (is_unchanged || earlier.rows_unseen() > 0)
            && Recovery::keeps(earlier.recovery(), self.recovery())
            && self.given_up.is_subset(&earlier.given_up)
            && self.dangers.iter().all(|danger| earlier.dangers.contains(danger))
    }

    /// The rows that were counted or measured, in all tables together.
    pub fn rows_shown(&self) -> u64 {
        self.tables.values().fold(0, |sum, shown| sum.saturating_add(shown.rows.total()).saturating_add(shown.upserts))
    }
}

/// Whether a name from SQL text, which may lack its schema, can mean this table.
pub(crate) fn may_mean(written: &Name, table: &Name) -> bool {
    written.name == table.name && (written.schema.is_none() || written.schema == table.schema)
}
