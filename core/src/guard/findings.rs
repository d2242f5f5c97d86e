use crate::Verdict;
use crate::sql::Name;

/// What inspection found out about a call. An approval holds only while this stays the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Findings {
    pub verdict: Verdict,
    pub database: String,
    /// What the call names, as the server resolves it now.
    pub subjects: Vec<Subject>,
    /// Sorted, and each once.
    pub escapes: Vec<Escape>,
}

/// Something that the call may do which a rollback does not undo, or which this server cannot count.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Escape {
    /// `nextval` or `setval`.
    Sequence(String),
    /// A foreign table whose rows may change.
    ForeignTable(String),
    /// A function that acts outside the transaction.
    Outside(String),
}

/// An object or a backend.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subject {
    pub name: Name,
    /// Differs once the subject is replaced by another of the same name.
    pub identity: String,
}
