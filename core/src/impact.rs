//! What a call would do, as found without doing it. Shown in the dialog; never sent to the agent.

use crate::sql::{Change, LockAdvice, Name};

/// A table of up to this many rows may be changed whole without the call becoming dangerous.
const FEW_ROWS: u64 = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Impact {
    /// The statements that there is something to say about.
    pub statements: Vec<StatementImpact>,
    /// The backend that the call would end.
    pub backend: Option<Backend>,
    /// False while more facts may arrive.
    pub complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StatementImpact {
    /// The start of the statement, on one line.
    pub summary: String,
    pub rows: Option<RowImpact>,
    pub locks: Vec<LockImpact>,
    /// What a DROP or TRUNCATE takes: the named objects first, then what depends on them.
    pub losses: Vec<Loss>,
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
    Estimate(u64),
    /// With the reason.
    Unknown(String),
}

impl Count {
    pub fn number(&self) -> Option<u64> {
        match self {
            Self::Exact(rows) | Self::AtMost(rows) | Self::AtLeast(rows) | Self::Estimate(rows) => Some(*rows),
            Self::Unknown(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowImpact {
    pub change: Change,
    pub table: Name,
    pub count: Count,
    /// The whole table, for the share.
    pub table_rows: Option<Count>,
    /// No row of the table escapes the condition.
    pub every_row: bool,
    pub sample: Sample,
    pub cascades: Vec<Cascade>,
    /// Names of the triggers that fire.
    pub triggers: Vec<String>,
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
    pub table: String,
    pub action: CascadeAction,
    pub count: Count,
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

impl Impact {
    /// The most rows that the first statement was shown to affect, if that is a fact and not a guess.
    pub(crate) fn row_bound(&self) -> Option<u64> {
        match self.statements.first()?.rows.as_ref()?.count {
            Count::Exact(rows) | Count::AtMost(rows) => Some(rows),
            Count::AtLeast(_) | Count::Estimate(_) | Count::Unknown(_) => None,
        }
    }

    /// The changes that reach every row of a table of more than a few.
    pub(crate) fn whole_table_changes(&self) -> impl Iterator<Item = &RowImpact> {
        let rows = self.statements.iter().filter_map(|statement| statement.rows.as_ref());
        rows.filter(|rows| rows.every_row && rows.count.number().is_none_or(|count| count > FEW_ROWS))
    }
}
