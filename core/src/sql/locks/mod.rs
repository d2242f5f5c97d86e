//! Advice about DDL: which tables it locks, what it does to them meanwhile, and a safer form.
//!
//! The rules are written as if the catalog were at hand. What they ask and [`LockFacts`] does not hold yet is
//! collected, an adapter answers it, and the rules run again.

mod actions;
mod columns;
mod constraints;
mod drops;
pub mod facts;
mod partitions;
mod statements;
mod survey;

use facts::{LockFacts, Question};
use survey::Survey;

use super::Name;
use super::phrase::Lexemes;

/// What the text alone says, for the newest server.
pub fn lock_advice(statement: &str) -> Vec<LockAdvice> {
    lock_advice_with(statement, &LockFacts::new(u32::MAX)).0
}

/// Whether the statement may lock tables, which it need not name.
pub fn may_lock(statement: &str) -> bool {
    let (advice, questions) = lock_advice_with(statement, &LockFacts::new(u32::MAX));
    !advice.is_empty() || !questions.is_empty()
}

/// The strongest lock that the statement takes on each table, the named ones first. It is final once no questions
/// come with it.
pub fn lock_advice_with(statement: &str, facts: &LockFacts) -> (Vec<LockAdvice>, Vec<Question>) {
    let mut survey = Survey::new(facts);
    statements::survey(&mut survey, Lexemes::new(statement).phrase());
    survey.finish()
}

/// The locks that matter to other sessions, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lock {
    ShareUpdateExclusive,
    Share,
    ShareRowExclusive,
    Exclusive,
    /// ACCESS EXCLUSIVE on one of the table's indexes. Planning any query of the table opens them all.
    Index,
    ShareAndIndex,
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
            Self::Index => "ACCESS EXCLUSIVE (index)",
            Self::ShareAndIndex => "SHARE + ACCESS EXCLUSIVE (index)",
            Self::AccessExclusive => "ACCESS EXCLUSIVE",
        }
    }

    pub fn blocks(self) -> Blocks {
        match self {
            Self::ShareUpdateExclusive => Blocks::OtherDdl,
            Self::Share | Self::ShareRowExclusive | Self::Exclusive => Blocks::Writes,
            Self::Index | Self::ShareAndIndex | Self::AccessExclusive => Blocks::ReadsAndWrites,
        }
    }

    /// Whether this lock must wait for one on the table whose `pg_locks.mode` is `held`.
    pub fn conflicts_with(self, held: &str) -> bool {
        match held {
            "AccessShareLock" => self >= Self::Index,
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
    /// The planner decides: a key is looked up in it, or a constraint may spare the scan.
    MayScan,
    Scans,
    /// The text alone cannot tell.
    MayRewrite,
    Rewrites,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Safer {
    Concurrently,
    ConcurrentlyOneByOne,
    NotValid,
    UniqueIndexFirst,
    CheckFirst,
    Backfill,
    IndexEachPartition,
    KeyEachPartition,
    UniqueEachPartition,
    IndexThenRefresh,
}

impl Safer {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Concurrently => "add CONCURRENTLY, and run it outside a transaction",
            Self::ConcurrentlyOneByOne => "DROP INDEX CONCURRENTLY, one index at a time, outside a transaction",
            Self::NotValid => "add the constraint NOT VALID, then VALIDATE CONSTRAINT in a later transaction",
            Self::UniqueIndexFirst => "CREATE UNIQUE INDEX CONCURRENTLY, then ADD CONSTRAINT … USING INDEX",
            Self::CheckFirst => "add CHECK (… IS NOT NULL) NOT VALID and validate it first",
            Self::Backfill => "add a plain nullable column and fill it in batches",
            Self::IndexEachPartition => {
                "build the index CONCURRENTLY on each partition first; this statement then only attaches them"
            }
            Self::KeyEachPartition => {
                "add the key NOT VALID to each partition and validate it first; this statement then only attaches them"
            }
            Self::UniqueEachPartition => {
                "on each partition, CREATE UNIQUE INDEX CONCURRENTLY and ADD CONSTRAINT … USING INDEX first; \
                 this statement then only attaches them"
            }
            Self::IndexThenRefresh => "give the view a unique index on plain columns, then REFRESH … CONCURRENTLY",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LockAdvice {
    /// A table, or without the catalog an index whose table is meant.
    pub table: Name,
    /// More tables of which the same is true: its partitions and children, or the rest of a long list.
    pub also: Vec<Name>,
    /// Of those of `table` and `also` that exist.
    pub oids: Vec<u32>,
    pub lock: Lock,
    pub work: TableWork,
    pub safer: Option<Safer>,
}

impl LockAdvice {
    /// The names of at most `limit` tables, then `+N` for the rest.
    pub fn tables(&self, limit: usize) -> String {
        let names: Vec<_> = [&self.table].into_iter().chain(&self.also).take(limit).map(Name::to_string).collect();
        match self.also.len() + 1 - names.len() {
            0 => names.join(", "),
            rest => format!("{} +{rest}", names.join(", ")),
        }
    }
}
