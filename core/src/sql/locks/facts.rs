//! What the lock rules ask of the catalog, and what it answers.

use std::collections::HashMap;

use crate::sql::Name;

#[derive(Debug)]
pub struct LockFacts {
    pub(super) major_version: u32,
    pub(super) answers: HashMap<Question, Answer>,
}

impl LockFacts {
    pub fn new(major_version: u32) -> Self {
        Self { major_version, answers: HashMap::new() }
    }

    pub fn learn(&mut self, question: Question, answer: Answer) {
        self.answers.insert(question, answer);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    Relation(Name),
    /// The relations that the link leads to from these.
    Linked(Vec<u32>, Link),
    /// Those of these relations that have the trait.
    Having(Vec<u32>, Trait),
    Within(Scope),
    /// The relations that go with the object, or with `partly` also those that lose a column, key, index or the like.
    Dropped {
        object: Object,
        cascade: bool,
        partly: bool,
    },
    IsVolatile(Name),
    IsConstrainedDomain(Name),
    Retype {
        table: u32,
        column: String,
        new_type: String,
        collation: Option<String>,
    },
}

#[derive(Clone, Debug)]
pub enum Answer {
    Relations(Vec<Relation>),
    Flag(bool),
    /// `None` if the column or the type does not exist yet.
    Retype(Option<TypeChange>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relation {
    /// `None` for a name that the catalog was not asked about, or does not know.
    pub oid: Option<u32>,
    pub name: Name,
    /// As in `pg_class.relkind`.
    pub kind: char,
    pub parent: Option<u32>,
}

impl Relation {
    pub(super) fn is_partitioned(&self) -> bool {
        matches!(self.kind, 'p' | 'I')
    }

    pub(super) fn is_index(&self) -> bool {
        matches!(self.kind, 'i' | 'I')
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// At any depth.
    Partitions,
    /// Partitions and inheriting tables, at any depth.
    Descendants,
    /// The table of which it is a partition.
    Parent,
    DefaultPartition,
    /// An index's table.
    Indexed,
    /// What a view reads, at any depth.
    Viewed,
    Referenced(Keys),
    /// Without the partitions that only inherit the key.
    Referencing(Keys),
    /// Referenced both by it and by this other table.
    ReferencedAlsoBy(u32),
}

/// A choice among foreign keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Keys {
    All,
    OnColumn(String),
    Named(String),
}

/// Each is worded so that, without the catalog, lacking it is the likely case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Trait {
    Column(String),
    VirtualColumn(String),
    DeclaredNotNull(String),
    /// Declared, or shown by a validated CHECK.
    NeverNull(String),
    /// That is so of every key column of this index.
    IndexNeverNull(String),
    ValidatedCheck,
    ValidatedCheckOn(String),
    /// The column is a key of a plain index.
    IndexOn(String),
    /// An index with an expression or a predicate uses the column.
    ComputedIndexOn(String),
    ValidatedConstraint(String),
    /// Inheriting tables have the constraint too.
    InheritedConstraint(String),
    /// Of that name, or of any.
    RowTrigger(Option<String>),
    NoIndex,
    /// One of its indexes is a partition of its parent's.
    AttachedIndex,
    /// It is, or has, the index of an exclusion constraint.
    Exclusion,
    SystemCatalog,
    Unlogged,
    InTablespace(String),
    AccessMethod(String),
    Unpopulated,
    /// No valid unique index on plain columns covers all its rows.
    NoPlainUniqueIndex,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Database,
    Catalogs,
    Schema(String),
    Tablespace(String),
    /// The tables that have been clustered before.
    Clustered,
    /// The tables with a column of the domain, or of one built on it.
    Domain(Name),
    /// The tables made `OF` the type.
    Typed(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Relations(Vec<u32>),
    Column(Vec<u32>, String),
    Constraint(Vec<u32>, String),
    Trigger(Vec<u32>, String),
    Type(Name),
    Collation(Name),
    /// With the argument list as written, if there is one.
    Routine(Name, Option<String>),
    Schema(String),
    Extension(String),
    Server(String),
    OwnedBy(String),
}

#[derive(Clone, Debug)]
pub struct TypeChange {
    /// As `format_type` prints it, with its length or precision.
    pub old_type: String,
    /// `pg_type.typname` of each, or of a domain's base.
    pub old_base: String,
    pub new_base: String,
    pub adds_constraints: bool,
    pub is_binary_coercible: bool,
    pub changes_collation: bool,
    pub time_zone_is_utc: bool,
}
