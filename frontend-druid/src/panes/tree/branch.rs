//! One connection's part of the tree.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ide99_core::catalog::{Kind, Names, Object};
use ide99_core::hidden::ColumnName;
use ide99_core::sql::quote_name;
use ide99_core::{ConnectionId, Failure};
use ide99_workbench::LinkUpdate;

/// A schema's tables and views lie in it directly, and its other objects in these.
const IN_SCHEMA: [Group; 3] = [Group::Routines, Group::Sequences, Group::Types];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Group {
    Routines,
    Sequences,
    Types,
    Extensions,
    Roles,
    Partitions(u32),
}

/// Something that opens.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Path {
    Connection,
    Schema(String),
    Relation(u32),
    Group(Group, String),
    OtherDatabases,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    Connection,
    Object(Arc<Object>),
    /// With its schema.
    Group(Group, String),
    OtherDatabases,
    Database(String),
    Loading,
    Empty,
    Failed(String),
}

pub(super) struct Row {
    pub connection: ConnectionId,
    pub depth: u8,
    pub entry: Entry,
    /// `None` for a leaf.
    pub is_open: Option<bool>,
}

impl Group {
    fn members<'a>(self, schema: &str, names: &'a Names) -> impl Iterator<Item = &'a Arc<Object>> + use<'a> {
        let all = if let Self::Partitions(table) = self {
            names.catalog.partitions(table)
        } else {
            names.catalog.in_schema(schema)
        };
        all.iter().filter(move |object| match self {
            Self::Routines => object.kind.is_routine(),
            Self::Sequences => object.kind == Kind::Sequence,
            Self::Types => matches!(object.kind, Kind::Type | Kind::Domain),
            Self::Extensions => object.kind == Kind::Extension,
            Self::Roles => object.kind == Kind::Role,
            Self::Partitions(_) => true,
        })
    }

    /// Unless it is empty.
    fn entry(self, schema: &str, names: &Names) -> Option<Entry> {
        self.members(schema, names).next().map(|_| Entry::Group(self, schema.to_owned()))
    }
}

impl Entry {
    pub(super) fn path(&self) -> Option<Path> {
        match self {
            Self::Connection => Some(Path::Connection),
            Self::Object(schema) if schema.kind == Kind::Schema => Some(Path::Schema(schema.name.clone())),
            Self::Object(relation) if relation.kind.is_relation() => Some(Path::Relation(relation.oid)),
            Self::Group(group, schema) => Some(Path::Group(*group, schema.clone())),
            Self::OtherDatabases => Some(Path::OtherDatabases),
            _ => None,
        }
    }
}

impl Row {
    pub(super) fn object(&self) -> Option<&Arc<Object>> {
        if let Entry::Object(object) = &self.entry { Some(object) } else { None }
    }

    pub(super) fn relation(&self) -> Option<&Arc<Object>> {
        self.object().filter(|object| object.kind.is_relation())
    }

    pub(super) fn column(&self) -> Option<ColumnName> {
        let column = self.object().filter(|object| object.kind == Kind::Column)?;
        Some(ColumnName { schema: column.schema.clone(), table: column.table.clone()?, column: column.name.clone() })
    }

    /// As SQL must spell it.
    pub(super) fn name(&self) -> Option<String> {
        match &self.entry {
            Entry::Database(name) => Some(quote_name(name).into_owned()),
            _ => self.object().map(|object| object.spelled()),
        }
    }

    /// Across a refresh.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.connection == other.connection
            && match self.object().zip(other.object()) {
                Some((a, b)) => (a.kind, a.oid, &a.name) == (b.kind, b.oid, &b.name),
                None => self.entry == other.entry,
            }
    }
}

#[derive(Default)]
pub(super) struct Branch {
    /// `None` until the catalog has first been answered for.
    catalog: Option<Result<(), String>>,
    databases: Option<Result<Vec<String>, String>>,
    /// Since the catalog last came.
    pub has_asked_for_databases: bool,
    /// Why a table's definition could not be read.
    failures: HashMap<u32, String>,
    /// The paths that are not as they start: a connection is open, and all else closed.
    toggled: HashSet<Path>,
    /// A statement has changed the catalog, and its run has not ended yet.
    pub is_outdated: bool,
}

/// The rows of a branch, and what they need.
pub(super) struct Layout<'a> {
    pub connection: ConnectionId,
    pub names: &'a Names,
    /// In lower case.
    pub filter: &'a str,
    pub rows: &'a mut Vec<Row>,
    pub open_tables: Vec<u32>,
    pub shows_databases: bool,
}

fn schemas(names: &Names) -> Vec<&Arc<Object>> {
    let mut schemas: Vec<_> = names.catalog.in_schema("").iter().filter(|it| it.kind == Kind::Schema).collect();
    schemas.sort_by_key(|schema| schema.is_built_in());
    schemas
}

impl Branch {
    /// True if the update is for the tree.
    pub(super) fn take(&mut self, update: &LinkUpdate, names: &Names) -> bool {
        let message = |failure: &Failure| failure.message.clone();
        match update {
            LinkUpdate::Catalog(found) => {
                if found.is_ok() && self.catalog != Some(Ok(())) {
                    let schemas = schemas(names);
                    let first = schemas.iter().find(|schema| schema.name == "public").or(schemas.first());
                    self.toggled.extend(first.map(|schema| Path::Schema(schema.name.clone())));
                }
                (self.catalog, self.has_asked_for_databases) = (Some(found.as_ref().map(drop).map_err(message)), false);
                self.failures.clear();
            }
            LinkUpdate::OtherDatabases(names) => self.databases = Some(names.as_ref().cloned().map_err(message)),
            LinkUpdate::Definitions(tables, found) => {
                let why = found.as_ref().err().map(message).unwrap_or_default();
                self.failures.extend(tables.iter().filter(|it| !names.is_current(**it)).map(|it| (*it, why.clone())));
                return tables.iter().any(|table| self.toggled.contains(&Path::Relation(*table)));
            }
            LinkUpdate::Definition(_, Ok(Some(table))) => return self.toggled.contains(&Path::Relation(table.oid)),
            _ => return false,
        }
        true
    }

    pub(super) fn fail(&mut self, why: String) {
        self.catalog = Some(Err(why));
    }

    pub(super) fn toggle(&mut self, path: Path) {
        if !self.toggled.remove(&path) {
            self.toggled.insert(path);
        }
    }

    /// `None` while they are being read.
    fn children(&self, path: &Path, out: &mut Layout) -> Option<Result<Vec<Entry>, String>> {
        let (names, entry) = (out.names, |object: &Arc<Object>| Entry::Object(object.clone()));
        Some(match path {
            Path::Connection => self.catalog.clone()?.map(|()| {
                let groups = [Group::Extensions, Group::Roles].into_iter().filter_map(|group| group.entry("", names));
                schemas(names).into_iter().map(entry).chain(groups).chain([Entry::OtherDatabases]).collect()
            }),
            Path::Schema(schema) => {
                let relations = names.catalog.in_schema(schema).iter().filter(|object| object.kind.is_relation());
                Ok(relations
                    .map(entry)
                    .chain(IN_SCHEMA.iter().filter_map(|group| group.entry(schema, names)))
                    .collect())
            }
            Path::Group(group, schema) => Ok(group.members(schema, names).map(entry).collect()),
            Path::Relation(oid) => {
                out.open_tables.push(*oid);
                let Some(table) = names.definition(*oid) else { return self.failures.get(oid).cloned().map(Err) };
                let parts =
                    (0..table.columns.len()).map(|at| table.column_object(at)).chain(table.parts.iter().cloned());
                Ok(parts.map(Arc::new).map(Entry::Object).chain(Group::Partitions(*oid).entry("", names)).collect())
            }
            Path::OtherDatabases => {
                out.shows_databases = true;
                self.databases.clone()?.map(|names| names.into_iter().map(Entry::Database).collect())
            }
        })
    }

    /// A filter opens every schema and group, and leaves only the objects that match and what they lie in.
    pub(super) fn lay_out(&self, entry: Entry, depth: u8, out: &mut Layout) {
        let path = entry.path();
        let is_container = |path: &Path| match path {
            Path::Group(Group::Partitions(_), _) | Path::Relation(_) | Path::OtherDatabases => false,
            Path::Connection | Path::Schema(_) | Path::Group(..) => true,
        };
        let is_searched = !out.filter.is_empty() && path.as_ref().is_some_and(is_container);
        let is_open =
            path.as_ref().map(|path| is_searched || self.toggled.contains(path) != (*path == Path::Connection));
        out.rows.push(Row { connection: out.connection, depth, entry, is_open });
        let (Some(path), Some(true), start) = (path, is_open, out.rows.len()) else { return };
        let children = match self.children(&path, out) {
            Some(Ok(children)) if !children.is_empty() => children,
            Some(Ok(_)) => vec![Entry::Empty],
            Some(Err(why)) => vec![Entry::Failed(why)],
            None => vec![Entry::Loading],
        };
        for child in children {
            let is_match = match &child {
                _ if !is_searched => true,
                Entry::Object(it) if it.kind != Kind::Schema => {
                    (it.kind.is_relation() || !it.is_built_in())
                        && format!("{}.{}", it.schema, it.name).to_lowercase().contains(out.filter)
                }
                other => other.path().as_ref().is_some_and(is_container),
            };
            if is_match {
                self.lay_out(child, depth.saturating_add(1), out);
            }
        }
        if is_searched && out.rows.len() == start {
            out.rows.pop();
        }
    }
}
