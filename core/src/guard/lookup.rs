//! What the adapter is asked.

use crate::hidden::Sieve;

/// One question to the catalog.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lookup {
    Named {
        kind: Kind,
        place: Place,
        name: String,
    },
    Relation(u32),
    Columns(u32),
    /// A relation's trigger, policy, rule or constraint, or with 0 an extension. The answer lists the relation if it exists.
    Part {
        relation: u32,
        kind: String,
        name: String,
    },
    /// The relations that pass the sieve, with their kin and the views on them.
    Suspects(Box<Sieve>),
    /// The system's own tables of secrets, where the role can see samples of them.
    SampledSecrets,
    /// The policies of a table that bind this role.
    Policies(u32, Role),
    Type(u32),
    Function(u32),
    Operator(u32),
    /// An operator family.
    Family(u32),
    /// Casts, orderings and operators that users attached to built-in ones, which any statement may use unnamed.
    Ambient,
    /// What converting or comparing a value of any type may run, for a catalog that holds such values.
    AnyValue(u32),
    IndexedTables,
    /// Those that fire for a command that starts with these words.
    EventTriggers(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Relation,
    Type,
    Function,
    /// A function that can take one argument, as `x.name` passes it.
    Field,
    /// The same, where that argument is a row.
    RowField,
    Operator,
    Schema,
}

/// The schemas to look in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Schema(String),
    SessionPath,
    /// Each that has a role's name, and so may be `"$user"`.
    RoleSchemas,
    Anywhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Session,
    Oid(u32),
    Any,
}
