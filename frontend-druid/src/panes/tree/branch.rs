//! One connection's part of the tree.

use std::collections::{HashMap, HashSet};

use ide99_core::sql::quote_name;
use ide99_core::{ConnectionId, Failure};
use ide99_workbench::{Index, LinkJob, LinkUpdate, Relation, RelationColumn};

type Loaded<T> = Result<T, Failure>;

/// Something that opens.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Path {
    Connection,
    Schema(String),
    Relation(String, String),
    OtherDatabases,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    Connection,
    Schema(String),
    Relation(Relation),
    Column(RelationColumn),
    Index(Index),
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

impl Entry {
    pub(super) fn path(&self) -> Option<Path> {
        match self {
            Self::Connection => Some(Path::Connection),
            Self::Schema(name) => Some(Path::Schema(name.clone())),
            Self::Relation(relation) => Some(path_of(relation)),
            Self::OtherDatabases => Some(Path::OtherDatabases),
            _ => None,
        }
    }
}

impl Row {
    pub(super) fn relation(&self) -> Option<&Relation> {
        if let Entry::Relation(relation) = &self.entry { Some(relation) } else { None }
    }

    /// As SQL must spell it.
    pub(super) fn name(&self) -> Option<String> {
        match &self.entry {
            Entry::Relation(Relation { schema, name, .. }) => {
                Some(format!("{}.{}", quote_name(schema), quote_name(name)))
            }
            Entry::Schema(name)
            | Entry::Database(name)
            | Entry::Column(RelationColumn { name, .. })
            | Entry::Index(Index { name, .. }) => Some(quote_name(name).into_owned()),
            _ => None,
        }
    }
}

fn path_of(relation: &Relation) -> Path {
    Path::Relation(relation.schema.clone(), relation.name.clone())
}

#[derive(Default)]
pub(super) struct Branch {
    /// What is known to lie under each path.
    children: HashMap<Path, Loaded<Vec<Entry>>>,
    /// The paths that are not as they start: a connection is open, and all else closed.
    toggled: HashSet<Path>,
    /// What has been asked for since the schemas last came. Older answers stay on show until they are replaced.
    asked: HashSet<Path>,
    /// A statement has changed the catalog, and its run has not ended yet.
    pub is_outdated: bool,
}

/// The rows of a branch, and the jobs for what they lack.
pub(super) struct Layout<'a> {
    pub connection: ConnectionId,
    /// In lower case.
    pub filter: &'a str,
    pub rows: &'a mut Vec<Row>,
    pub jobs: Vec<LinkJob>,
}

impl Branch {
    /// True if the update is for the tree.
    pub(super) fn take(&mut self, update: &LinkUpdate) -> bool {
        fn each<T: Clone>(found: &Loaded<Vec<T>>, entry: fn(T) -> Entry) -> Loaded<Vec<Entry>> {
            Ok(found.clone()?.into_iter().map(entry).collect())
        }
        let (path, children) = match update {
            LinkUpdate::Schemas(schemas) => {
                if let (Ok(names), None | Some(Err(_))) = (schemas, self.children.get(&Path::Connection)) {
                    let first = names.iter().find(|name| *name == "public").or(names.first());
                    self.toggled.extend(first.cloned().map(Path::Schema));
                }
                self.asked.clear();
                let children = each(schemas, Entry::Schema);
                (Path::Connection, children.map(|schemas| [schemas, vec![Entry::OtherDatabases]].concat()))
            }
            LinkUpdate::OtherDatabases(names) => (Path::OtherDatabases, each(names, Entry::Database)),
            LinkUpdate::Relations(schema, relations) => {
                (Path::Schema(schema.clone()), each(relations, Entry::Relation))
            }
            LinkUpdate::Members(relation, members) => {
                let all = |(columns, indexes): (Vec<_>, Vec<_>)| {
                    columns.into_iter().map(Entry::Column).chain(indexes.into_iter().map(Entry::Index)).collect()
                };
                (path_of(relation), members.clone().map(all))
            }
            _ => return false,
        };
        self.children.insert(path, children);
        true
    }

    pub(super) fn fail(&mut self, failure: Failure) {
        self.children.insert(Path::Connection, Err(failure));
    }

    pub(super) fn toggle(&mut self, path: Path) {
        if !self.toggled.remove(&path) {
            self.toggled.insert(path);
        }
    }

    /// A filter opens every schema, and leaves only the relations that match and what they lie in.
    pub(super) fn lay_out(&mut self, entry: &Entry, depth: u8, out: &mut Layout) {
        let is_searched = !out.filter.is_empty() && matches!(entry, Entry::Connection | Entry::Schema(_));
        let path = entry.path();
        let is_open =
            path.as_ref().map(|path| is_searched || self.toggled.contains(path) != (*path == Path::Connection));
        out.rows.push(Row { connection: out.connection, depth, entry: entry.clone(), is_open });
        let (Some(path), Some(true), start) = (path, is_open, out.rows.len()) else { return };
        if self.asked.insert(path.clone()) {
            out.jobs.extend(match entry {
                Entry::Schema(name) => Some(LinkJob::Relations(name.clone())),
                Entry::Relation(relation) => Some(LinkJob::Members(relation.clone())),
                Entry::OtherDatabases => Some(LinkJob::OtherDatabases),
                _ => None,
            });
        }
        let children = self.children.remove(&path);
        let stand_in = match &children {
            Some(Ok(children)) if !children.is_empty() => None,
            Some(Ok(_)) => Some(Entry::Empty),
            Some(Err(failure)) => Some(Entry::Failed(failure.message.clone())),
            None => Some(Entry::Loading),
        };
        for child in children.iter().flatten().flatten().chain(&stand_in) {
            let is_match = match child {
                Entry::Relation(it) if is_searched => {
                    format!("{}.{}", it.schema, it.name).to_lowercase().contains(out.filter)
                }
                _ => !is_searched || matches!(child, Entry::Schema(_)),
            };
            if is_match {
                self.lay_out(child, depth + 1, out);
            }
        }
        self.children.extend(children.map(|children| (path, children)));
        if is_searched && out.rows.len() == start {
            out.rows.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use ide99_workbench::RelationKind;

    use super::*;

    fn table(schema: &str, name: &str) -> Relation {
        Relation { schema: schema.into(), name: name.into(), kind: RelationKind::Table, estimated_rows: None }
    }

    fn lay_out(branch: &mut Branch, filter: &str) -> (Vec<Entry>, Vec<LinkJob>) {
        let mut rows = Vec::new();
        let mut out = Layout { connection: ConnectionId(1), filter, rows: &mut rows, jobs: Vec::new() };
        branch.lay_out(&Entry::Connection, 0, &mut out);
        let jobs = out.jobs;
        (rows.into_iter().skip(1).map(|row| row.entry).collect(), jobs)
    }

    #[test]
    fn only_what_is_open_is_loaded_until_a_filter_needs_the_rest() {
        let (mut branch, schema) = (Branch::default(), |name: &str| Entry::Schema(name.into()));
        branch.take(&LinkUpdate::Schemas(Ok(vec!["old".into(), "public".into()])));
        let (entries, jobs) = lay_out(&mut branch, "");
        assert!(matches!(&jobs[..], [LinkJob::Relations(schema)] if schema == "public"));
        assert_eq!(entries, [schema("old"), schema("public"), Entry::Loading, Entry::OtherDatabases]);
        branch.take(&LinkUpdate::Relations("public".into(), Ok(vec![table("public", "customers")])));
        assert!(lay_out(&mut branch, "").1.is_empty());

        assert!(matches!(&lay_out(&mut branch, "ord").1[..], [LinkJob::Relations(schema)] if schema == "old"));
        branch.take(&LinkUpdate::Relations("old".into(), Ok(vec![table("old", "Orders"), table("old", "items")])));
        assert_eq!(lay_out(&mut branch, "ord").0, [schema("old"), Entry::Relation(table("old", "Orders"))]);
        branch.toggle(path_of(&table("old", "Orders")));
        assert!(
            matches!(&lay_out(&mut branch, "ord").1[..], [LinkJob::Members(relation)] if relation.name == "Orders")
        );
    }
}
