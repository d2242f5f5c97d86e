//! A relation's columns, as the adapter tells them.

use serde::Deserialize;

use super::ColumnName;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Table {
    pub oid: u32,
    pub schema: String,
    pub name: String,
    /// In order, the system's columns first.
    pub columns: Vec<Column>,
    /// All that it inherits from or is a partition of.
    pub(super) above: Vec<Kin>,
    /// All whose rows it shows as its own. They come without columns.
    pub(super) below: Vec<Kin>,
    /// The names of its triggers' functions.
    pub(crate) triggers: Vec<String>,
    /// What those call the changed rows.
    pub(crate) transitions: Vec<String>,
    /// A view's or materialized view's stored tree, which is left empty once it has been read.
    pub(crate) query: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Column {
    pub number: i16,
    pub name: String,
    /// As SQL. A domain's base type, as a domain may forbid NULL.
    pub(crate) base_type: String,
    /// Text or binary, or an array of either.
    pub(super) is_text: bool,
    /// Its type is a user's, and so may be a domain or hold one.
    pub(crate) has_own_type: bool,
    /// The columns that it is generated from.
    pub(super) sources: Vec<i16>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Kin {
    pub oid: u32,
    pub schema: String,
    pub name: String,
    #[serde(default)]
    pub columns: Vec<(i16, String)>,
}

impl Table {
    pub fn own_columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| column.number > 0)
    }

    pub fn name_of(&self, column: &Column) -> ColumnName {
        ColumnName { schema: self.schema.clone(), table: self.name.clone(), column: column.name.clone() }
    }

    /// Its own, and those of its kin.
    pub fn schemas(&self) -> impl Iterator<Item = &str> {
        self.above.iter().chain(&self.below).map(|kin| &*kin.schema).chain([&*self.schema])
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.oid < crate::guard::FIRST_USER_OID
    }
}
