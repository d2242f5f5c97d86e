//! The vocabulary of advice about DDL: locks, work on the table, and safer forms.

use super::Name;

/// The table locks that matter to other sessions, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lock {
    ShareUpdateExclusive,
    Share,
    ShareRowExclusive,
    Exclusive,
    AccessExclusive,
}

/// What other sessions cannot do while a lock is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Blocks {
    OtherDdl,
    Writes,
    ReadsAndWrites,
}

impl Lock {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ShareUpdateExclusive => "SHARE UPDATE EXCLUSIVE",
            Self::Share => "SHARE",
            Self::ShareRowExclusive => "SHARE ROW EXCLUSIVE",
            Self::Exclusive => "EXCLUSIVE",
            Self::AccessExclusive => "ACCESS EXCLUSIVE",
        }
    }

    pub fn blocks(self) -> Blocks {
        match self {
            Self::ShareUpdateExclusive => Blocks::OtherDdl,
            Self::Share | Self::ShareRowExclusive | Self::Exclusive => Blocks::Writes,
            Self::AccessExclusive => Blocks::ReadsAndWrites,
        }
    }

    /// Whether this lock must wait for one whose `pg_locks.mode` is `held`.
    pub fn conflicts_with(self, held: &str) -> bool {
        match held {
            "AccessShareLock" => self == Self::AccessExclusive,
            "RowShareLock" => self >= Self::Exclusive,
            "RowExclusiveLock" => self >= Self::Share,
            "ShareLock" => self != Self::Share,
            _ => held != "SIReadLock",
        }
    }
}

/// What happens to the table's data under the lock, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TableWork {
    /// Only the catalog changes.
    None,
    Scans,
    /// The text alone cannot tell.
    MayRewrite,
    Rewrites,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Safer {
    Concurrently,
    NotValid,
    UniqueIndexFirst,
    CheckFirst,
    Backfill,
}

impl Safer {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Concurrently => "add CONCURRENTLY, and run it outside a transaction",
            Self::NotValid => "add the constraint NOT VALID, then VALIDATE CONSTRAINT in a later transaction",
            Self::UniqueIndexFirst => "CREATE UNIQUE INDEX CONCURRENTLY, then ADD CONSTRAINT … USING INDEX",
            Self::CheckFirst => "add CHECK (… IS NOT NULL) NOT VALID and validate it first",
            Self::Backfill => "add a plain nullable column and fill it in batches",
        }
    }
}

/// What the catalog must be asked to settle [`TableWork::MayRewrite`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RewriteQuestion {
    /// Rewrites unless the column's values are already valid, bit for bit, in the new type.
    Retype { column: String, new_type: String },
    /// Rewrites if the type is a domain with constraints, or one of the default's functions is volatile.
    NewColumn { column_type: Name, default_calls: Vec<Name> },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LockAdvice {
    /// A table, or an index whose table is meant.
    pub table: Name,
    pub lock: Lock,
    pub work: TableWork,
    pub safer: Option<Safer>,
    /// Each may still turn `work` into a rewrite.
    pub questions: Vec<RewriteQuestion>,
}

impl LockAdvice {
    pub(super) fn new(table: Name, lock: Lock, work: TableWork, safer: Option<Safer>) -> Self {
        Self { table, lock, work, safer, questions: Vec::new() }
    }

    /// Settles `work`, given whether any of the questions came out as a rewrite.
    pub fn answer(&mut self, rewrites: bool) {
        self.questions.clear();
        if rewrites {
            (self.work, self.safer) = (TableWork::Rewrites, self.safer.or(Some(Safer::Backfill)));
        }
    }

    /// `work`, allowing for the open questions that are likely to matter.
    pub(crate) fn expected_work(&self) -> TableWork {
        let likely = |question: &RewriteQuestion| match question {
            RewriteQuestion::Retype { .. } => true,
            RewriteQuestion::NewColumn { default_calls, .. } => default_calls.iter().any(|call| call.name != "now"),
        };
        if self.questions.iter().any(likely) { self.work.max(TableWork::MayRewrite) } else { self.work }
    }
}
