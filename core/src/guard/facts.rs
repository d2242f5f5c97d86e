//! The terms in which the adapter answers.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::routine::Code;
use super::tree_columns::Columns;
use super::{Escape, Lookup, Role, Routine, Subject, node_tree};
use crate::hidden::Table;
use crate::reason::{Reason, Step};
use crate::sql::Events;
use crate::sql::body::Body;
use crate::sql::references::Reference;
use crate::{Tier, Verdict};

/// One part of the answer to a lookup.
#[derive(Clone, Debug)]
pub enum Fact {
    /// What to call the object in a reason.
    Label(Step),
    Candidate(Candidate),
    /// A relation that the session can name, as SQL.
    Lockable {
        name: String,
        is_table: bool,
    },
    /// A foreign table, with its name.
    Foreign(String),
    SystemCatalog,
    RowSecurity,
    Table(Box<Table>),
    /// One of a list of relations.
    Relation(u32),
    /// An array or multirange type that any value of this type can be made into.
    Kin(u32),
    /// The name of a type or of its array, with the relation whose row it is, or 0.
    TypeName {
        oid: u32,
        name: String,
        relation: u32,
    },
    Routine(Box<Routine>),
    /// Code or another object that may be reached. `via` names the step, if it has a name.
    Uses {
        stored: Stored,
        occasion: Occasion,
        via: Option<Step>,
    },
    /// The server's hash of one row of the answer.
    Hash(i64),
}

/// An object that a name may resolve to.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// `None` for a relation's row type, which the relation stands for.
    pub subject: Option<Subject>,
    pub object: Option<Lookup>,
    /// For a function, how many arguments a call may have.
    pub arguments: RangeInclusive<usize>,
}

#[derive(Clone, Debug)]
pub enum Stored {
    Object(Lookup),
    /// A `pg_node_tree`.
    Tree(String),
    /// A rule's actions, as SQL.
    Actions(String),
}

/// When something stored with an object comes into play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// Whenever the object is used.
    Use,
    /// A function's own code, as opposed to its arguments' defaults.
    Body,
    /// Even while a statement is only parsed, as a domain's check is.
    Parse,
    /// The planner may simplify it; it runs when the relation is changed.
    Plan,
    /// A view's query, to whose tables is done what is done to the view. They are read as this role, if any.
    View(Option<Role>),
    /// Whatever is done to a table is done to its children, under the table's own policies.
    Child,
    /// On these changes, planned ones too.
    Change(Events),
    /// On these changes, once they are executed.
    Fire(Events),
    /// A foreign key's action: `on` causes `does` in the other table.
    Cascade { on: Events, does: Events },
    /// A comparison between types of a user's, which no statement can reach without meeting one of them.
    Operands([u32; 2]),
    /// A catalog's values of any type, once some code may get hold of them.
    Untyped,
}

/// The answer to a lookup, digested once so that a cached one is cheap to walk again.
#[derive(Debug, Default)]
pub struct Facts {
    hash: i128,
    pub(super) label: Option<Step>,
    pub(super) candidates: Vec<Candidate>,
    pub(super) lockable: Option<(String, bool)>,
    pub(super) escape: Option<Escape>,
    pub(super) is_system_catalog: bool,
    pub(super) has_row_security: bool,
    pub(crate) table: Option<Arc<Table>>,
    /// What a view's query reads.
    pub(crate) query: Columns,
    pub(crate) relations: Vec<u32>,
    pub(super) kin: Vec<u32>,
    type_names: Vec<(u32, String, u32)>,
    pub(super) code: Option<Code>,
    pub(super) uses: Vec<Use>,
}

#[derive(Debug)]
pub(super) struct Use {
    pub occasion: Occasion,
    pub via: Option<Step>,
    pub verdict: Verdict,
    pub tree: node_tree::Tree,
    pub references: BTreeSet<Reference>,
}

impl Use {
    pub(super) fn new(occasion: Occasion, via: Option<Step>) -> Self {
        let (verdict, tree, references) = Default::default();
        Self { occasion, via, verdict, tree, references }
    }

    pub(super) fn of(stored: Stored, occasion: Occasion, via: Option<Step>) -> Self {
        let mut used = Self::new(occasion, via);
        match stored {
            Stored::Object(object) => used.tree.objects.push(object),
            Stored::Tree(tree) => used.tree = node_tree::read(&tree),
            Stored::Actions(sql) => {
                let actions = Body::of_sql(&sql, &[]);
                actions.effects.entries().for_each(|(tier, reason)| used.verdict.raise(tier, Reason::in_which(reason)));
                used.references = actions.references;
            }
        }
        if used.tree.locks_rows {
            used.verdict.raise(Tier::Write, Reason::WhichLocksRows);
        }
        used
    }
}

impl Facts {
    /// The sum of the rows' hashes, by which the server can tell whether it would still give this answer.
    pub fn hash(&self) -> i128 {
        self.hash
    }

    /// As [`Fact::TypeName`] gave them.
    pub fn type_names(&self) -> &[(u32, String, u32)] {
        &self.type_names
    }

    pub fn table(&self) -> Option<&Table> {
        self.table.as_deref()
    }
}

impl FromIterator<Fact> for Facts {
    fn from_iter<I: IntoIterator<Item = Fact>>(answer: I) -> Self {
        let mut facts = Self::default();
        for fact in answer {
            match fact {
                Fact::Label(label) => facts.label = Some(label),
                Fact::Candidate(candidate) => facts.candidates.push(candidate),
                Fact::Lockable { name, is_table } => facts.lockable = Some((name, is_table)),
                Fact::Foreign(name) => facts.escape = Some(Escape::ForeignTable(name)),
                Fact::SystemCatalog => facts.is_system_catalog = true,
                Fact::RowSecurity => facts.has_row_security = true,
                Fact::Table(mut table) => {
                    facts.query =
                        table.query.as_mut().map(|tree| Columns::read(&std::mem::take(tree))).unwrap_or_default();
                    facts.table = Some(Arc::from(table));
                }
                Fact::Relation(oid) => facts.relations.push(oid),
                Fact::Kin(oid) => facts.kin.push(oid),
                Fact::TypeName { oid, name, relation } => facts.type_names.push((oid, name, relation)),
                Fact::Routine(routine) => routine.digest_into(&mut facts),
                Fact::Uses { stored, occasion, via } => facts.uses.push(Use::of(stored, occasion, via)),
                Fact::Hash(hash) => facts.hash += i128::from(hash),
            }
        }
        facts
    }
}
