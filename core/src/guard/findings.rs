use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Facts, Lookup, Situation};
use crate::hidden::{ColumnName, Pins, Rules};
use crate::reason::Reason;
use crate::sql::usage::StandIn;
use crate::sql::{Events, Name};
use crate::tool::Plan;
use crate::{Tier, Verdict};

/// What inspection found out about a call. An approval holds only while this stays the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Findings {
    pub verdict: Verdict,
    pub database: String,
    /// What the call names, as the server resolves it now.
    pub subjects: Vec<Subject>,
    /// Sorted, and each once.
    pub escapes: Vec<Escape>,
    /// The functions that keep this call from being a plain read, if trusting them all would make it one. Sorted.
    pub trustable: Vec<Trustable>,
    pub hiding: Hiding,
    /// All that makes its text dangerous is to drop what does not exist, or to widen a column.
    pub loses_nothing: bool,
    /// They come from remembered facts, and hold only if the server finds those unchanged when the call runs.
    pub is_presumed: bool,
    /// What the name in a built statement means, where that is not what SQL would take it for. Nothing else is set then.
    pub meant: Option<Name>,
    pub basis: Arc<Basis>,
}

/// What a call has to do with the columns that are hidden from agents.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hiding {
    /// Why it may not run, whatever the person would answer.
    pub withheld: Option<Reason>,
    /// These read as NULL.
    pub nulled: BTreeSet<ColumnName>,
    /// It reaches a table that has some, so the errors and notices of a change may quote their values.
    pub is_near: bool,
    /// The relations that it may use only once these have taken their place.
    pub(crate) stand_ins: BTreeMap<Name, StandIn>,
    /// The call as it is to run, with those in place.
    pub(crate) plan: Option<Arc<Plan>>,
}

impl Hiding {
    /// Whether the text that was judged can run as it is.
    pub fn is_clear(&self) -> bool {
        self.withheld.is_none() && self.stand_ins.is_empty()
    }
}

/// What the person has said that bears on a verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Terms {
    pub trusted: Trusted,
    /// `None` where the statement is the person's, or only the person sees what comes of it.
    pub hidden: Option<Arc<Rules>>,
}

impl Findings {
    /// For the text that runs, judged again. The earlier findings may have given it stand-ins.
    pub fn says_as(&self, earlier: &Self) -> bool {
        self.hiding.is_clear() && *self == Self { hiding: self.hiding.clone(), ..earlier.clone() }
    }

    /// The reasons why a call that was allowed as a plain read may not go on with these newer findings, if any.
    pub fn against_reading(&self) -> Option<Vec<String>> {
        (self.verdict.tier() > Tier::Read || !self.hiding.is_clear()).then(|| self.verdict.reasons())
    }
}

/// One definition of a function that the guard cannot read, and that shows no write.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trustable {
    /// With its schema and its arguments' types: `public.report(text,integer)`.
    pub signature: String,
    /// SHA-256 in hex, of its code, parameters, settings and owner.
    pub digest: String,
}

/// The definitions that the person trusts to only read.
pub type Trusted = Arc<BTreeSet<Trustable>>;

/// What findings rest on, for the run to check on the server once it holds the locks.
///
/// All are equal, so that findings are compared by what they say.
#[derive(Debug, Default)]
pub struct Basis {
    pub situation: Arc<Situation>,
    pub terms: Terms,
    /// For the hidden columns that it has met for the first time.
    pub pins: Pins,
    /// Sorted by lookup.
    pub answers: Vec<(Lookup, Arc<Facts>)>,
    /// Sorted by name, so that two calls take them in the same order.
    pub locks: Vec<Lock>,
    /// Code that it reaches would hide a lock timeout, by catching the error or by setting its own.
    pub hides_lock_waits: bool,
    /// A table that its code may change in a schema that is closed to this role.
    pub unnamed_change: Option<String>,
}

/// A relation that the call may open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    /// As SQL.
    pub relation: String,
    pub is_table: bool,
    /// What may be done to its rows, if it is a table.
    pub changes: Events,
    /// It is reached only as a child table, which the planner may leave alone.
    pub is_child: bool,
}

impl PartialEq for Basis {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Basis {}

impl Hash for Basis {
    fn hash<H: Hasher>(&self, _: &mut H) {}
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
