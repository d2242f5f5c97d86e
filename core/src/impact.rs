//! What a call would do, as found without doing it. Shown in the dialog; never sent to the agent.

use crate::bound::{Listing, Share};
use crate::sql::{LockAdvice, Name, Verb};
use crate::undo::Recovery;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Impact {
    /// The statements that there is something to say about. One with several changes comes once for each.
    pub statements: Vec<StatementImpact>,
    /// The backend that the call would end.
    pub backend: Option<Backend>,
    /// Some statement may change rows that cannot be derived from its text.
    pub has_unseen_changes: bool,
    /// The server does not count changes, so no limit can be kept.
    pub counts_are_off: bool,
    /// How far the call could be taken back, if that is known.
    pub recovery: Option<Recovery>,
    /// False while more facts may arrive.
    pub complete: bool,
}

impl Impact {
    /// Once no more facts will come. A statement with nothing to be said about it is left out.
    #[must_use]
    pub fn completed(mut self) -> Self {
        self.statements.retain(|found| {
            *found
                != StatementImpact { index: found.index, summary: found.summary.clone(), ..StatementImpact::default() }
        });
        Self { complete: true, ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StatementImpact {
    /// The statement's place in the call, from 0.
    pub index: usize,
    /// The start of the statement, on one line.
    pub summary: String,
    pub rows: Option<RowImpact>,
    pub locks: Vec<LockImpact>,
    /// What a DROP or TRUNCATE takes: the named objects first, then what depends on them.
    pub losses: Vec<Loss>,
    pub replaced: Option<Replacement>,
    /// Why some of this could not be found out.
    pub gap: Option<String>,
}

/// A number of rows, with how far it can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Count {
    Exact(u64),
    /// A trigger, a policy or ON CONFLICT may skip rows.
    AtMost(u64),
    AtLeast(u64),
    /// Exact, but earlier statements of the script may change it.
    ForNow(u64),
    /// Only ever the size of a large table, never a number of changed rows.
    Estimate(u64),
    /// With the reason.
    Unknown(String),
}

impl Count {
    pub fn number(&self) -> Option<u64> {
        match self {
            Self::AtLeast(rows) | Self::ForNow(rows) | Self::Estimate(rows) => Some(*rows),
            _ => self.limit(),
        }
    }

    /// The number, if there can be no more than that.
    pub fn limit(&self) -> Option<u64> {
        match self {
            Self::Exact(rows) | Self::AtMost(rows) => Some(*rows),
            Self::AtLeast(_) | Self::ForNow(_) | Self::Estimate(_) | Self::Unknown(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowImpact {
    pub verb: Verb,
    pub table: Name,
    /// For a partition, the table that it is part of; otherwise `table`.
    pub counted_as: Name,
    /// The view that the statement names, if `table` lies behind one.
    pub through: Option<Name>,
    pub count: Count,
    /// The whole table, for the share.
    pub table_rows: Option<Count>,
    /// No row of the table escapes the condition.
    pub every_row: bool,
    pub sample: Sample,
    /// The sample's rows, if they are all of them.
    pub listing: Option<Listing>,
    /// Those that reach no row now are here too, since the commit is bound to that.
    pub cascades: Vec<Cascade>,
    /// Names of the triggers that fire.
    pub triggers: Vec<String>,
    pub rules: Vec<String>,
    /// The tables that those triggers and rules visibly change.
    pub also_written: Vec<Name>,
    /// Its triggers, rules and cascades have all been looked up.
    pub is_followed: bool,
    /// The statement makes no other change, so the server's count for it is this one.
    pub is_whole_statement: bool,
    /// It sets only columns that the script has just added, so nothing is overwritten.
    pub is_backfill: bool,
}

impl RowImpact {
    /// Before anything has been looked up.
    pub fn uncounted(verb: Verb, table: Name) -> Self {
        Self {
            verb,
            counted_as: table.clone(),
            table,
            through: None,
            count: Count::Unknown("not counted yet".to_owned()),
            table_rows: None,
            every_row: false,
            sample: Sample::default(),
            listing: None,
            cascades: Vec::new(),
            triggers: Vec::new(),
            rules: Vec::new(),
            also_written: Vec::new(),
            is_followed: false,
            is_whole_statement: false,
            is_backfill: false,
        }
    }

    /// The part of the table that is updated or deleted, as far as it is known.
    pub fn share(&self) -> Option<Share> {
        let (taken, of) = (self.count.number(), self.table_rows.as_ref().and_then(Count::number));
        match self.verb {
            Verb::Insert | Verb::Upsert => None,
            _ if self.every_row => Some(taken.or(of).unwrap_or(u64::MAX)).map(|rows| Share { taken: rows, of: rows }),
            _ => Some(Share { taken: taken?, of: of?.max(taken?.saturating_add(1)) }),
        }
    }

    /// The same for each table that a cascade reaches, by all keys together and with the statement's own rows.
    pub fn cascade_shares(&self) -> impl Iterator<Item = (&Name, Share)> {
        let cascades = || self.cascades.iter().filter(|cascade| cascade.action != CascadeAction::Blocks);
        cascades().filter_map(move |cascade| {
            let own = (self.table == cascade.table).then_some((&self.count, &self.table_rows));
            let alike = cascades().filter(|other| other.table == cascade.table);
            let parts = || alike.clone().map(|other| (&other.count, &other.table_rows)).chain(own);
            let size = parts().find_map(|(_, size)| size.as_ref().filter(|size| !matches!(size, Count::AtLeast(_))))?;
            let taken = parts().filter_map(|(count, _)| count.number()).fold(0, u64::saturating_add);
            Some((&cascade.counted_as, Share { taken, of: size.number()? }))
        })
    }
}

/// A few of the affected rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sample {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<SampleCell>>,
}

/// Values are text, with `None` for NULL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SampleCell {
    /// A column that tells the rows apart.
    Kept(Option<String>),
    Changed {
        old: Option<String>,
        new: Option<String>,
    },
    /// The new value cannot be known without running the statement.
    Replaced {
        old: Option<String>,
    },
}

/// Rows of another table that a foreign key ties to the affected ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cascade {
    pub table: Name,
    /// As in [`RowImpact`].
    pub counted_as: Name,
    pub action: CascadeAction,
    pub count: Count,
    /// More than `count` where a row is written twice: through two keys, or before it is deleted.
    pub writes: u64,
    pub table_rows: Option<Count>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CascadeAction {
    Deleted,
    Updated,
    SetToNull,
    SetToDefault,
    /// The rows refer to the affected ones, so the statement will fail.
    Blocks,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LockImpact {
    pub advice: LockAdvice,
    pub size_bytes: Option<u64>,
    /// Who holds a conflicting lock now.
    pub holders: Vec<Backend>,
}

impl From<LockAdvice> for LockImpact {
    /// As far as it is known without looking further.
    fn from(advice: LockAdvice) -> Self {
        Self { advice, size_bytes: None, holders: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loss {
    /// As PostgreSQL describes it: `table shop.orders`.
    pub object: String,
    /// The table, if rows or a column of one are lost.
    pub table: Option<Name>,
    /// Not named by the statement. CASCADE takes it; without CASCADE it makes the statement fail.
    pub dependent: bool,
    pub rows: Option<Count>,
    pub size_bytes: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Backend {
    pub pid: i32,
    pub user: String,
    pub application: String,
    pub state: String,
    pub query: String,
    pub transaction_seconds: Option<u64>,
    /// The backends that wait for this one.
    pub blocks: Vec<i32>,
}

/// A function or view that `CREATE OR REPLACE` overwrites.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Replacement {
    /// As PostgreSQL describes it: `view shop.totals`.
    pub object: String,
    /// Empty if nothing changes.
    pub lines: Vec<DiffLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DiffLine {
    Kept(String),
    Removed(String),
    Added(String),
    /// Lines that stay as they are and are not shown.
    Skipped,
}
