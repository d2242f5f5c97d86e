//! The schema tree. A branch is loaded when it is first opened.

use std::collections::{HashMap, HashSet};

use ide99_core::Failure;
use ide99_core::sql::quote_name;
use ide99_workbench::{Index, Job, Relation, RelationColumn};

use super::{Action, App, Area, Effect};
use crate::keys::{Chord, Key};

/// How many rows a double click asks for.
const PREVIEW_ROWS: usize = 1000;

/// A schema's name, or that and a relation's.
type Path = (String, Option<String>);
type Members = (Vec<RelationColumn>, Vec<Index>);
/// `None` while it loads.
type Loaded<T> = Option<Result<T, Failure>>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Schema(String),
    Relation(Relation),
    Column(RelationColumn),
    Index(Index),
    Loading,
    Empty,
    Failed(String),
}

pub(crate) struct Row {
    pub depth: u8,
    pub node: Node,
    /// `None` for a leaf.
    pub open: Option<bool>,
}

#[derive(Default)]
pub(crate) struct Tree {
    pub rows: Vec<Row>,
    pub schemas: Loaded<Vec<String>>,
    /// In lower case.
    pub filter: String,
    relations: HashMap<String, Loaded<Vec<Relation>>>,
    members: HashMap<Path, Loaded<Members>>,
    open: HashSet<Path>,
    /// What has been asked for since the schemas last came. Older answers stay on show until they are replaced.
    asked: HashSet<Path>,
}

fn path_of(relation: &Relation) -> Path {
    (relation.schema.clone(), Some(relation.name.clone()))
}

/// A line that stands for a branch with nothing to show.
fn stand_in<T>(loaded: Option<&Loaded<T>>) -> Node {
    match loaded {
        Some(Some(Ok(_))) => Node::Empty,
        Some(Some(Err(failure))) => Node::Failed(failure.message.clone()),
        _ => Node::Loading,
    }
}

impl Tree {
    pub(super) fn set_schemas(&mut self, schemas: Result<Vec<String>, Failure>) {
        if let (Ok(names), None | Some(Err(_))) = (&schemas, &self.schemas) {
            self.open
                .extend(names.iter().find(|name| *name == "public").or(names.first()).map(|name| (name.clone(), None)));
        }
        self.schemas = Some(schemas);
        self.asked.clear();
    }

    pub(super) fn set_relations(&mut self, schema: String, relations: Result<Vec<Relation>, Failure>) {
        self.relations.insert(schema, Some(relations));
    }

    pub(super) fn set_members(&mut self, of: &Relation, members: Result<Members, Failure>) {
        self.members.insert(path_of(of), Some(members));
    }

    pub(crate) fn is_loading(&self) -> bool {
        self.schemas.is_none() || self.rows.iter().any(|row| row.node == Node::Loading)
    }

    pub(super) fn is_schema(&self, index: usize) -> bool {
        matches!(self.rows.get(index), Some(Row { node: Node::Schema(_), .. }))
    }

    pub(super) fn relation(&self, index: usize) -> Option<&Relation> {
        if let Node::Relation(relation) = &self.rows.get(index)?.node { Some(relation) } else { None }
    }

    pub(super) fn toggle(&mut self, index: usize) {
        let path = match self.rows.get(index).map(|row| &row.node) {
            Some(Node::Schema(name)) => (name.clone(), None),
            Some(Node::Relation(relation)) => path_of(relation),
            _ => return,
        };
        if !self.open.remove(&path) {
            self.open.insert(path);
        }
    }

    /// Lays out the rows anew, and returns the jobs for what they lack.
    fn rebuild(&mut self) -> Vec<Job> {
        let (mut rows, mut jobs) = (Vec::new(), Vec::new());
        let filtering = !self.filter.is_empty();
        for schema in self.schemas.iter().flatten().flatten() {
            let open = filtering || self.open.contains(&(schema.clone(), None));
            if open && self.asked.insert((schema.clone(), None)) {
                jobs.push(Job::Relations(schema.clone()));
            }
            let loaded = self.relations.get(schema);
            let all = loaded.into_iter().flatten().flatten().flatten().filter(|_| open);
            let matches = |it: &&Relation| format!("{schema}.{}", it.name).to_lowercase().contains(&self.filter);
            let relations: Vec<_> = all.filter(matches).collect();
            if filtering && relations.is_empty() {
                continue;
            }
            rows.push(Row { depth: 0, node: Node::Schema(schema.clone()), open: Some(open) });
            if open && relations.is_empty() {
                rows.push(Row { depth: 1, node: stand_in(loaded), open: None });
            }
            for relation in relations {
                let path = path_of(relation);
                let open = self.open.contains(&path);
                rows.push(Row { depth: 1, node: Node::Relation(relation.clone()), open: Some(open) });
                if !open {
                    continue;
                }
                let nodes = match self.members.get(&path) {
                    Some(Some(Ok((columns, indexes)))) if !columns.is_empty() => columns
                        .iter()
                        .cloned()
                        .map(Node::Column)
                        .chain(indexes.iter().cloned().map(Node::Index))
                        .collect(),
                    other => vec![stand_in(other)],
                };
                rows.extend(nodes.into_iter().map(|node| Row { depth: 2, node, open: None }));
                if self.asked.insert(path) {
                    jobs.push(Job::Members(relation.clone()));
                }
            }
        }
        self.rows = rows;
        jobs
    }
}

impl App {
    pub(super) fn change_tree(&mut self, change: impl FnOnce(&mut Tree)) {
        change(&mut self.tree);
        self.effects.extend(self.tree.rebuild().into_iter().map(Effect::Job));
        // While filtering, Enter opens the first match.
        if !self.tree.filter.is_empty() && self.list(Area::Tree).cursor == 0 && self.tree.rows.len() > 1 {
            self.list(Area::Tree).cursor = 1;
        }
    }

    pub(super) fn open_tree_row(&mut self, index: usize) {
        let Some(Relation { schema, name, .. }) = self.tree.relation(index) else {
            return self.act(Action::Expand(index));
        };
        let sql = format!("SELECT *\nFROM {}.{}\nLIMIT {PREVIEW_ROWS};\n", quote_name(schema), quote_name(name));
        let title = name.clone();
        match self.tabs.iter().position(|tab| *tab.buffer.rope() == sql && !tab.has_live_work()) {
            Some(index) => self.select_tab(index),
            None => _ = self.open_tab(Some(title), &sql),
        }
        self.run_script();
    }

    /// Says whether the key was the tree's own.
    pub(super) fn tree_key(&mut self, chord: &Chord) -> bool {
        let index = self.list(Area::Tree).cursor;
        let Some(row) = self.tree.rows.get(index) else { return false };
        match (chord.key, row.open) {
            (Key::Right, Some(false)) | (Key::Left, Some(true)) => self.act(Action::Expand(index)),
            (Key::Left, _) => {
                let parent = self.tree.rows[..index].iter().rposition(|above| above.depth < row.depth);
                self.list(Area::Tree).go(parent.unwrap_or(index));
            }
            (Key::Char('d'), _) => self.act(Action::ShowDdl(index)),
            _ => return false,
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use ide99_workbench::RelationKind;

    use super::*;

    fn table(schema: &str, name: &str) -> Relation {
        Relation { schema: schema.into(), name: name.into(), kind: RelationKind::Table, estimated_rows: None }
    }

    fn nodes(tree: &Tree) -> Vec<Node> {
        tree.rows.iter().map(|row| row.node.clone()).collect()
    }

    #[test]
    fn only_what_is_open_is_loaded_until_a_filter_needs_the_rest() {
        let mut tree = Tree::default();
        tree.set_schemas(Ok(vec!["old".into(), "public".into()]));
        assert!(matches!(&tree.rebuild()[..], [Job::Relations(schema)] if schema == "public"));
        assert_eq!(nodes(&tree), [Node::Schema("old".into()), Node::Schema("public".into()), Node::Loading]);
        tree.set_relations("public".into(), Ok(vec![table("public", "customers")]));
        assert!(tree.rebuild().is_empty());

        tree.filter = "ord".into();
        assert!(matches!(&tree.rebuild()[..], [Job::Relations(schema)] if schema == "old"));
        tree.set_relations("old".into(), Ok(vec![table("old", "Orders"), table("old", "items")]));
        tree.rebuild();
        assert_eq!(nodes(&tree), [Node::Schema("old".into()), Node::Relation(table("old", "Orders"))]);
        tree.toggle(1);
        assert!(matches!(&tree.rebuild()[..], [Job::Members(relation)] if relation.name == "Orders"));
    }
}
