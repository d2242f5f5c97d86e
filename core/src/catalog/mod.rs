//! What the window knows of a database: every object's name, and the definitions of the tables that were needed.

mod names;
mod rank;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use names::Names;
pub use rank::{Query, Rank};
use serde::Deserialize;

use crate::sql::{Name, quote_name};

/// Among equal matches, the earlier kind is offered first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Table,
    View,
    MaterializedView,
    ForeignTable,
    Function,
    Procedure,
    Type,
    Domain,
    Column,
    Schema,
    Trigger,
    Policy,
    Sequence,
    Constraint,
    Index,
    Extension,
    Role,
}

impl Kind {
    pub fn is_relation(self) -> bool {
        self <= Self::ForeignTable
    }

    pub fn is_routine(self) -> bool {
        matches!(self, Self::Function | Self::Procedure)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Object {
    pub kind: Kind,
    /// A column has its table's.
    pub oid: u32,
    /// Empty for a schema, an extension and a role.
    pub schema: String,
    pub name: String,
    /// That it is a part of.
    pub table: Option<String>,
    pub partition_of: Option<u32>,
    /// A routine's arguments and result, a column's or domain's type, an extension's version, or a key's columns.
    pub detail: String,
    /// The columns that a function returns.
    pub outputs: Vec<String>,
    pub comment: Option<String>,
    pub estimated_rows: u64,
    /// The primary key, or one of its columns.
    pub is_key: bool,
    pub is_invalid: bool,
}

impl Object {
    pub fn full_name(&self) -> Name {
        Name { schema: Some(self.schema.clone()).filter(|schema| !schema.is_empty()), name: self.name.clone() }
    }

    /// As SQL must spell it.
    pub fn spelled(&self) -> String {
        if self.table.is_some() { quote_name(&self.name).into_owned() } else { self.full_name().to_string() }
    }

    pub fn is_built_in(&self) -> bool {
        let home = if self.schema.is_empty() { &self.name } else { &self.schema };
        home.starts_with("pg_") || home == "information_schema"
    }

    /// It may be any session's.
    pub fn is_temporary(&self) -> bool {
        self.schema.starts_with("pg_temp")
    }
}

/// The objects of one range of oids. They are read again only when its stamp changes.
#[derive(Clone, Debug, Default)]
pub struct Shelf {
    pub stamp: String,
    pub objects: Vec<Arc<Object>>,
}

/// Every object but the parts of tables.
#[derive(Debug, Default)]
pub struct Catalog {
    pub search_path: Vec<String>,
    pub shelves: BTreeMap<u32, Shelf>,
    by_name: Vec<Arc<Object>>,
    routines: Vec<Arc<Object>>,
    by_schema: BTreeMap<String, Vec<Arc<Object>>>,
    partitions: BTreeMap<u32, Vec<Arc<Object>>>,
}

impl Catalog {
    pub fn new(search_path: Vec<String>, shelves: BTreeMap<u32, Shelf>) -> Self {
        let mut by_name: Vec<_> = shelves.values().flat_map(|shelf| &shelf.objects).cloned().collect();
        by_name.sort_by(|a, b| (&a.name, &a.schema, &a.detail).cmp(&(&b.name, &b.schema, &b.detail)));
        let mut catalog = Self { search_path, shelves, ..Self::default() };
        for object in &by_name {
            match object.partition_of {
                Some(parent) => catalog.partitions.entry(parent).or_default().push(object.clone()),
                None => catalog.by_schema.entry(object.schema.clone()).or_default().push(object.clone()),
            }
        }
        let routines = by_name.iter().filter(|object| object.kind.is_routine()).cloned().collect();
        Self { by_name, routines, ..catalog }
    }

    /// In the order of their names, as are the lists below.
    pub fn all(&self) -> &[Arc<Object>] {
        &self.by_name
    }

    pub fn routines(&self) -> &[Arc<Object>] {
        &self.routines
    }

    /// Without partitions. The empty name gives the schemas, extensions and roles.
    pub fn in_schema(&self, schema: &str) -> &[Arc<Object>] {
        self.by_schema.get(schema).map_or(&[], Vec::as_slice)
    }

    pub fn partitions(&self, table: u32) -> &[Arc<Object>] {
        self.partitions.get(&table).map_or(&[], Vec::as_slice)
    }

    pub fn named(&self, name: &str) -> &[Arc<Object>] {
        let rest = &self.by_name[self.by_name.partition_point(|object| *object.name < *name)..];
        &rest[..rest.partition_point(|object| object.name == name)]
    }

    /// What the name may mean, by the search path. Those that are not on it come last.
    pub fn meanings(&self, name: &Name, is_wanted: impl Fn(Kind) -> bool) -> Vec<Arc<Object>> {
        let fits = |it: &&Arc<Object>| is_wanted(it.kind) && name.schema.as_ref().is_none_or(|own| *own == it.schema);
        let mut found: Vec<_> = self.named(&name.name).iter().filter(fits).cloned().collect();
        let place = |object: &Object| self.search_path.iter().position(|schema| *schema == object.schema);
        found.sort_by_key(|object| (place(object).unwrap_or(usize::MAX), object.kind));
        found
    }

    pub fn has_schema(&self, name: &str) -> bool {
        self.named(name).iter().any(|object| object.kind == Kind::Schema)
    }
}

/// One shelf, on the path `public`.
impl FromIterator<Object> for Catalog {
    fn from_iter<I: IntoIterator<Item = Object>>(objects: I) -> Self {
        let shelf = Shelf { stamp: String::new(), objects: objects.into_iter().map(Arc::new).collect() };
        Self::new(vec!["public".to_owned()], [(0, shelf)].into())
    }
}
