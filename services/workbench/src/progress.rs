//! How far a script got, and from where it can go on.

use std::ops::Range;

use crate::{Fate, Transaction};

/// A script of several statements that ended before its last had succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The bytes of the statement that failed or was not started.
    pub statement: Range<usize>,
    /// Its place, from 1.
    pub number: usize,
    pub total: usize,
    pub committed: usize,
    /// Statements that ran in the transaction in which it stopped.
    pub uncommitted: usize,
    /// The byte from which nothing is skipped and nothing done twice. `None` if a transaction that began before the
    /// script has failed.
    pub resume: Option<usize>,
    /// Whether going on starts with the statement itself, rather than with its transaction.
    pub resumes_at_statement: bool,
}

pub(crate) struct Progress {
    total: usize,
    done: usize,
    committed: usize,
    uncommitted: usize,
    /// The end of the last statement that succeeded.
    reached: usize,
    /// The last place at which no transaction was open.
    outside: Option<usize>,
}

impl Progress {
    pub(crate) fn new(total: usize, transaction: Transaction) -> Self {
        let outside = (transaction == Transaction::Idle).then_some(0);
        Self { total, done: 0, committed: 0, uncommitted: 0, reached: 0, outside }
    }

    pub(crate) fn succeeded(&mut self, end: usize, fate: Fate, transaction: Transaction) {
        (self.done, self.uncommitted, self.reached) = (self.done + 1, self.uncommitted + 1, end);
        if fate != Fate::Pending {
            let settled = std::mem::take(&mut self.uncommitted);
            self.committed += if fate == Fate::Committed { settled } else { 0 };
            // After AND CHAIN there is no BEGIN to go back to.
            self.outside = (transaction == Transaction::Idle).then_some(end);
        }
    }

    pub(crate) fn stop(&self, statement: Range<usize>, transaction: Transaction) -> Option<Stop> {
        let Self { total, done, committed, uncommitted, reached, outside } = *self;
        let resume = if transaction == Transaction::Open { Some(reached) } else { outside };
        let resumes_at_statement = resume == Some(reached);
        let stop = Stop { statement, number: done + 1, total, committed, uncommitted, resume, resumes_at_statement };
        (total > 1).then_some(stop)
    }
}
