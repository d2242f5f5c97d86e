//! What browsing and editing need to know of a table.

use serde::Deserialize;

use crate::catalog::{self, Object};
use crate::sql::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Definition {
    pub oid: u32,
    pub name: Name,
    /// False for any kind of view, and for a foreign table.
    pub is_table: bool,
    /// Neither a rule nor a policy stands in the way of RETURNING.
    pub is_plain: bool,
    pub columns: Vec<Attribute>,
    /// Each tells every row from every other. The primary key comes first.
    pub keys: Vec<Vec<String>>,
    pub references: Vec<Reference>,
    pub referrers: Vec<Reference>,
    /// Each constraint and unique index, with its columns.
    pub constraints: Vec<(String, Vec<String>)>,
    pub estimated_rows: u64,
    pub is_partitioned: bool,
    pub comment: Option<String>,
    /// Its constraints, its other indexes, its triggers and its policies.
    pub parts: Vec<Object>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Attribute {
    pub number: i16,
    pub name: String,
    /// As SQL.
    pub type_name: String,
    pub kind: Kind,
    /// Of an enum, in its order.
    pub labels: Vec<String>,
    pub not_null: bool,
    pub has_default: bool,
    pub is_generated: bool,
    /// `GENERATED ALWAYS AS IDENTITY`, to which only COPY gives a value.
    pub is_identity: bool,
    /// `=` holds only between values that are the same.
    pub is_comparable: bool,
    pub is_sortable: bool,
    /// It is in the primary key.
    pub is_key: bool,
    /// As SQL, where that was asked for.
    pub default: Option<String>,
    pub comment: Option<String>,
}

/// Of the type, or of the one under a domain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Text,
    Number,
    Boolean,
    /// With or without a time.
    Date,
    Enum,
    Json,
    Bytes,
    Array,
    #[default]
    Other,
}

/// A foreign key, from either end.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Reference {
    /// The other end.
    pub table: Name,
    /// This table's column, then the other's.
    pub columns: Vec<(String, String)>,
}

impl Definition {
    pub fn column_object(&self, at: usize) -> Object {
        let Attribute { name, type_name, comment, is_key, .. } = self.columns[at].clone();
        let (schema, table) = (self.name.schema.clone().unwrap_or_default(), Some(self.name.name.clone()));
        let (kind, oid) = (catalog::Kind::Column, self.oid);
        Object { kind, oid, schema, name, table, detail: type_name, comment, is_key, ..Object::default() }
    }

    pub fn column(&self, name: &str) -> Option<&Attribute> {
        self.columns.iter().find(|column| column.name == name)
    }
}

impl Attribute {
    pub fn is_locked(&self) -> bool {
        self.is_generated || self.is_identity
    }
}
