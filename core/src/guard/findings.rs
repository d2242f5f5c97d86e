use crate::Verdict;
use crate::sql::Name;

/// What inspection found out about a call. An approval holds only while this stays the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Findings {
    pub verdict: Verdict,
    pub database: String,
    /// What the call names, as the server resolves it now.
    pub subjects: Vec<Subject>,
}

/// An object or a backend.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subject {
    pub name: Name,
    /// Differs once the subject is replaced by another of the same name.
    pub identity: String,
}
