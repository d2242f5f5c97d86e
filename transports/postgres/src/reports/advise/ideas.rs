//! Turns the filters, joins and sorts of a plan that uses no index into indexes worth trying.

use ide99_core::clip;
use ide99_core::sql::quote_name;

use super::condition::{Key, Reader, Role, Test};
use super::index::Index;
use super::table::{Scans, Table};
use crate::reports::plan::{Node, Plan};

const MOST_KEYS: usize = 4;
/// Above this share of a table's rows, reading it whole is about as cheap.
const SELECTIVE: f64 = 0.1;
/// The pages of an index that one search reads.
pub(super) const DESCENT: f64 = 3.0;

/// One way to serve one scan.
#[derive(Clone, Debug)]
pub(super) struct Idea {
    pub alias: String,
    /// More than one where each serves a branch of an OR.
    pub indexes: Vec<Index>,
    /// A partial index that serves this very query as well.
    pub smaller: Option<Index>,
    pub reason: String,
    pub kind: Kind,
    /// The table's pages that it would read, by the planner's estimate, and all that the table has.
    pub pages: (f64, f64),
    /// It is worth suggesting even where it cannot be costed.
    pub is_likely: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// It gives the first rows in the order that a LIMIT wants.
    Order,
    Filter,
    Join,
    /// The query must be rewritten before it can use the index.
    AfterRewrite,
}

/// For each scan, the likeliest first. None repeats an index that exists.
pub(super) fn ideas(bare: &Plan, scans: &Scans<'_>) -> Vec<Idea> {
    let (nodes, mut all) = (bare.root.all(), Vec::<Idea>::new());
    for (node, table) in scans.each() {
        let reader = Reader { alias: node.word("Alias").unwrap_or_default(), table };
        for idea in (Scan { node, table, reader }).ideas(&nodes) {
            all.extend(
                all.iter()
                    .all(|known| known.indexes.iter().map(Index::sql).ne(idea.indexes.iter().map(Index::sql)))
                    .then_some(idea),
            );
        }
    }
    all
}

struct Scan<'a> {
    node: &'a Node,
    table: &'a Table,
    reader: Reader<'a>,
}

fn keys(tests: &[Test], wanted: Role) -> Vec<Key> {
    let key = |test: &Test| match test {
        Test::One { key, role, .. } if *role == wanted => Some(key.clone()),
        _ => None,
    };
    tests.iter().filter_map(key).take(MOST_KEYS - 1).collect()
}

impl Scan<'_> {
    fn ideas(&self, nodes: &[&Node]) -> Vec<Idea> {
        let filter = self.node.word("Filter").unwrap_or_default();
        let (table, tests, mut ideas) = (self.table, self.reader.tests(filter), Vec::new());
        let (equal, rows) = (keys(&tests, Role::Equal), self.node.estimated_rows);
        let (share, rare) = (rows / table.rows.max(1.0), self.rare_state(&tests));
        let for_filter = |indexes: Vec<Index>| self.idea(indexes, Kind::Filter, format!("filter {filter}"), rows);

        let order = self.order(nodes).or_else(|| self.extreme(nodes));
        if let Some((order, limit, reason)) = &order {
            // A state that no key can stand for, such as NULL, is the index's condition.
            let state = |test: &Test| match test {
                Test::One { role, predicate, .. } if *role != Role::Equal => predicate.clone(),
                _ => None,
            };
            let (states, plain): (Vec<_>, _) =
                (tests.iter().filter_map(state).collect(), Index::btree(table, &equal, order));
            let index =
                if states.is_empty() { plain.clone() } else { plain.clone().partial(&states.join(" AND "), 1.0) };
            let smaller = rare.as_ref().map(|predicate| Index::btree(table, &[], order).partial(predicate, share));
            // Whatever the index does not test is still read, and thrown away.
            let is_tested = |test: &Test| match test {
                Test::One { key, role, predicate } => {
                    *role == Role::Equal || predicate.is_some() || *role == Role::Range && key.sql == order[0].sql
                }
                Test::Either(_) => false,
            };
            let is_whole = tests.iter().all(is_tested);
            let read = if is_whole { limit.min(rows) } else { (limit / share).min(table.rows) };
            let is_served =
                smaller.iter().chain([&index]).chain((share > SELECTIVE).then_some(&plain)).any(|it| self.exists(it));
            if is_whole && is_served {
                return Vec::new();
            }
            let smaller = smaller.filter(|smaller| smaller.sql() != index.sql());
            ideas.push(Idea { smaller, ..self.idea(vec![index], Kind::Order, reason.clone(), read) });
            // An index on the filter alone would draw the planner to read every match, and sort them.
            if is_whole {
                return self.without_existing(ideas);
            }
        }
        let whole = self.index_for(&tests);
        match (&rare, whole) {
            (_, Some(index)) if self.exists(&index) => {}
            (Some(predicate), _) => {
                let tested = [equal.clone(), keys(&tests, Role::OneOf)].concat();
                let index = Index::btree(table, &tested, &keys(&tests, Role::Unequal));
                ideas.push(for_filter(vec![index.partial(predicate, share)]));
            }
            (None, Some(index)) => {
                let singles = index.keys.iter().filter(|_| index.keys.len() > 1);
                let singles: Vec<_> = singles.map(|key| Index::btree(table, &[], std::slice::from_ref(key))).collect();
                ideas.push(for_filter(vec![index]));
                ideas.extend(singles.into_iter().map(|single| Idea { is_likely: false, ..for_filter(vec![single]) }));
            }
            (None, None) => {}
        }
        for test in &tests {
            match test {
                Test::Either(branches) => {
                    let each = branches
                        .iter()
                        .map(|branch| self.index_for(branch).or_else(|| branch.iter().find_map(|it| self.gin_for(it))));
                    ideas.extend(each.collect::<Option<_>>().map(&for_filter));
                }
                Test::One { key, role: Role::Wrapped, .. } => {
                    let index = Index::btree(table, &equal, std::slice::from_ref(key));
                    let is_indexed = self.exists(&Index::btree(table, &[], std::slice::from_ref(key)));
                    ideas.extend((!is_indexed).then(|| Idea { kind: Kind::AfterRewrite, ..for_filter(vec![index]) }));
                }
                Test::One { key, role: Role::Member, .. } => {
                    ideas.push(Idea {
                        kind: Kind::AfterRewrite,
                        is_likely: true,
                        ..for_filter(vec![Index::gin(table, key)])
                    });
                }
                one => ideas.extend(self.gin_for(one).map(|index| for_filter(vec![index]))),
            }
        }
        ideas.extend(self.joins(nodes, &tests));
        self.without_existing(ideas)
    }

    fn idea(&self, indexes: Vec<Index>, kind: Kind, reason: String, rows: f64) -> Idea {
        let pages = (rows.min(self.table.pages) + DESCENT * indexes.len() as f64, self.table.pages);
        let is_likely = self.table.rows == 0.0 || rows <= self.table.rows * SELECTIVE;
        let (alias, reason) = (self.reader.alias.to_owned(), clip(&reason, 200).into_owned());
        Idea { alias, indexes, smaller: None, reason, kind, pages, is_likely }
    }

    fn exists(&self, index: &Index) -> bool {
        self.table.indexes.iter().any(|existing| index.is_served_by(existing))
    }

    fn without_existing(&self, mut ideas: Vec<Idea>) -> Vec<Idea> {
        for idea in &mut ideas {
            let mut new: Vec<Index> = Vec::new();
            for index in std::mem::take(&mut idea.indexes) {
                new.extend(
                    (!self.exists(&index) && !new.iter().any(|known| index.is_served_by(&known.built())))
                        .then_some(index),
                );
            }
            idea.indexes = new;
        }
        ideas.retain(|idea| !idea.indexes.is_empty());
        ideas
    }

    /// Equalities lead, and one range ends it.
    fn index_for(&self, tests: &[Test]) -> Option<Index> {
        let equal = [keys(tests, Role::Equal), keys(tests, Role::OneOf)].concat();
        let (equal, range) = (&equal[..equal.len().min(MOST_KEYS - 1)], keys(tests, Role::Range));
        Some(Index::btree(self.table, equal, &range[..range.len().min(1)])).filter(|index| !index.keys.is_empty())
    }

    fn gin_for(&self, test: &Test) -> Option<Index> {
        match test {
            Test::One { key, role: Role::Contains, .. } => Some(Index::gin(self.table, key)),
            Test::One { key, role: Role::Pattern, .. } => Some(Index::trigrams(self.table, key)),
            _ => None,
        }
    }

    /// The filter, if it only asks for a state that few rows are in.
    fn rare_state(&self, tests: &[Test]) -> Option<String> {
        let predicate = |test: &Test| if let Test::One { predicate, .. } = test { predicate.clone() } else { None };
        let predicates: Vec<_> = tests.iter().map(predicate).collect::<Option<_>>()?;
        let is_rare = !predicates.is_empty() && self.node.estimated_rows <= self.table.rows * SELECTIVE;
        is_rare.then(|| predicates.join(" AND "))
    }

    /// The keys of a sort under a LIMIT, if they are all this table's, with the rows that are wanted and a reason.
    fn order(&self, nodes: &[&Node]) -> Option<(Vec<Key>, f64, String)> {
        nodes.iter().filter(|node| node.word("Node Type") == Some("Limit")).find_map(|limit| {
            let mut below = std::iter::successors(Some(*limit), |node| {
                let passes_rows_on = matches!(node.word("Node Type"), Some("Limit" | "LockRows" | "Result"));
                node.children.iter().find(|child| passes_rows_on && child.word("Subplan Name").is_none())
            });
            let sort = below.find(|node| node.word("Node Type") == Some("Sort"))?;
            let is_grouped =
                sort.all().iter().any(|node| matches!(node.word("Node Type"), Some("Aggregate" | "WindowAgg")));
            let texts: Vec<_> = sort.words("Sort Key").take(MOST_KEYS).collect();
            let keys: Vec<_> = texts.iter().map(|text| self.reader.sort_key(text)).collect::<Option<_>>()?;
            (!keys.is_empty() && !is_grouped)
                .then(|| (keys, limit.estimated_rows, format!("order by {}", texts.join(", "))))
        })
    }

    /// The same for `min` or `max` of one column, which is its first row in that order.
    fn extreme(&self, nodes: &[&Node]) -> Option<(Vec<Key>, f64, String)> {
        let is_above = |node: &&&Node| {
            node.word("Strategy") == Some("Plain") && node.children.iter().any(|it| std::ptr::eq(it, self.node))
        };
        let outputs: Vec<_> = nodes.iter().find(is_above)?.words("Output").collect();
        // The output has the alias only where the query has several tables.
        let key = |output: &&str| {
            let column = output.strip_prefix("min(").or(output.strip_prefix("max("))?.strip_suffix(')')?;
            self.reader
                .sort_key(column)
                .or_else(|| self.reader.sort_key(&format!("{}.{column}", quote_name(self.reader.alias))))
        };
        let mut keys: Vec<_> = outputs.iter().map(key).collect::<Option<_>>()?;
        keys.dedup();
        (keys.len() == 1).then(|| (keys, 2.0, outputs.join(", ")))
    }

    fn joins(&self, nodes: &[&Node], own: &[Test]) -> Vec<Idea> {
        let mut ideas = Vec::new();
        let mut add = |tests: &[Test], condition: &str, rows: f64| {
            let joined = keys(tests, Role::Joined);
            let index = (!joined.is_empty()).then(|| Index::btree(self.table, &joined, &[]));
            ideas.extend(index.map(|index| self.idea(vec![index], Kind::Join, format!("join {condition}"), rows)));
        };
        // A subquery that is run for each row has the other table's column in its filter.
        add(own, self.node.word("Filter").unwrap_or_default(), self.node.estimated_rows);
        for join in nodes {
            let other = join.children.iter().find(|side| !side.all().iter().any(|node| std::ptr::eq(*node, self.node)));
            let rows = join.estimated_rows + DESCENT * other.map_or(0.0, |other| other.estimated_rows);
            for condition in ["Hash Cond", "Merge Cond", "Join Filter"].into_iter().filter_map(|field| join.word(field))
            {
                add(&self.reader.tests(condition), condition, rows);
            }
        }
        ideas
    }
}
