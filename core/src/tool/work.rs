use std::ops::Range;

use crate::{Page, Report};

/// What a permitted call does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Sql(SqlWork),
    Report(Report),
    Editor(EditorWork),
    Terminate { pid: i32 },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SqlWork {
    /// Byte ranges of the call's SQL, to run in order.
    pub statements: Vec<Range<usize>>,
    /// Empty unless the transaction is [`Transaction::Steps`].
    pub steps: Vec<Step>,
    pub transaction: Transaction,
    pub output: Output,
    /// Characters that ide99 put before the agent's own text, which error positions must not count.
    pub prefix_chars: u32,
}

/// A part of a script that commits by itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// Places in [`SqlWork::statements`]: the settings that earlier steps have left, then its own.
    pub statements: Vec<usize>,
    /// The place of the first that is its own.
    pub first: usize,
    /// Of the script, from 1.
    pub lines: Range<usize>,
    /// Otherwise it is one statement that allows none.
    pub is_transaction: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transaction {
    /// READ ONLY, and rolled back.
    ReadOnly,
    /// May write, and is rolled back.
    RolledBack,
    /// Committed, once the core has seen what it changed.
    Committed,
    /// PostgreSQL allows no transaction block around the last statement. Any others are settings.
    None,
    /// A script that cannot be one transaction. The core sees what it has changed so far before each COMMIT.
    Steps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    Rows(Page),
    /// The statement gives a JSON plan, to be returned as JSON or as text.
    Plan {
        as_json: bool,
        page: Page,
    },
    /// What each statement did, and no rows.
    Script,
}

/// Work for the window.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum EditorWork {
    CurrentQuery(Page),
    LastResult(Page),
    Propose { sql: String, title: Option<String> },
}
