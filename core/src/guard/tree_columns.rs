//! The columns that a stored query or expression reads, as the server has resolved them.

use super::node_tree::tokens;

/// `selectedCols` counts from the lowest system column.
const SELECTED_OFFSET: i16 = 7;

/// Column 0 is the whole row.
#[derive(Debug, Default)]
pub(crate) struct Columns {
    /// For each time that a relation is named.
    pub reads: Vec<(u32, Vec<i16>)>,
    /// Those of the table that an expression is stored with.
    pub own: Vec<i16>,
    pub passed: Vec<Passed>,
}

/// A column of a query's result that is a relation's column, unchanged.
#[derive(Debug)]
pub(crate) struct Passed {
    pub column: i16,
    pub relation: u32,
    pub source: i16,
    /// The query does not also filter, join, group or sort by it.
    pub is_only_use: bool,
}

/// A variable: its relation's place in its query, and the column.
type Variable = (usize, i16);

#[derive(Default)]
struct Node<'a> {
    kind: &'a str,
    field: &'a str,
    /// The queries around it, itself included.
    depth: usize,
    /// It only says what a join's columns are called.
    is_alias: bool,
    relation: u32,
    variable: Variable,
    levels_up: usize,
    selected: Vec<i16>,
    /// For an entry of a select list.
    passes: Option<Variable>,
    number: i16,
    is_sorted_by: bool,
}

impl Columns {
    pub(super) fn read(text: &str) -> Self {
        let (mut columns, mut open) = (Self::default(), Vec::<Node<'_>>::new());
        // These three are of the outermost query.
        let (mut relations, mut variables, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for token in tokens(text) {
            let (depth, is_alias) =
                open.last().map_or((0, false), |it| (it.depth, it.is_alias || it.field == ":joinaliasvars"));
            match (token, open.last_mut()) {
                ("{", _) => open.push(Node { depth, is_alias, ..Node::default() }),
                ("}", _) => {
                    let Some(node) = open.pop() else { continue };
                    let list = open.first().filter(|query| open.len() == 1 && query.kind == "QUERY").map(|it| it.field);
                    match (node.kind, list) {
                        ("VAR", _) if node.is_alias => {}
                        ("VAR", _) if node.levels_up == node.depth => columns.own.push(node.variable.1),
                        ("VAR", _) if node.levels_up + 1 == node.depth => {
                            variables.push(node.variable);
                            open.last_mut().into_iter().for_each(|parent| parent.passes = Some(node.variable));
                        }
                        (_, Some(":rtable")) => relations.push(node.relation),
                        (_, Some(":targetList")) => {
                            outputs.extend(node.passes.map(|it| (node.number, it, node.is_sorted_by)))
                        }
                        _ => {}
                    }
                    columns.reads.extend((!node.selected.is_empty()).then_some((node.relation, node.selected)));
                }
                (_, Some(node)) => node.take(token),
                _ => {}
            }
        }
        for (column, variable @ (place, source), _) in &outputs {
            let Some(&relation) = relations.get(place.wrapping_sub(1)).filter(|oid| **oid != 0 && *source > 0) else {
                continue;
            };
            let unsorted = outputs.iter().filter(|(_, other, is_sorted_by)| other == variable && !is_sorted_by).count();
            let readers =
                columns.reads.iter().filter(|(oid, numbers)| *oid == relation && numbers.contains(source)).count();
            let is_only_use = readers == 1 && variables.iter().filter(|other| *other == variable).count() == unsorted;
            columns.passed.push(Passed { column: *column, relation, source: *source, is_only_use });
        }
        columns
    }
}

impl<'a> Node<'a> {
    fn take(&mut self, token: &'a str) {
        match self.field {
            _ if self.kind.is_empty() => (self.kind, self.depth) = (token, self.depth + usize::from(token == "QUERY")),
            _ if token.starts_with(':') => self.field = token,
            ":relid" => self.relation = token.parse().unwrap_or_default(),
            ":varno" => self.variable.0 = token.parse().unwrap_or_default(),
            ":varattno" => self.variable.1 = token.parse().unwrap_or_default(),
            ":varlevelsup" => self.levels_up = token.parse().unwrap_or_default(),
            ":selectedCols" => self.selected.extend(token.parse::<i16>().map(|bit| bit - SELECTED_OFFSET)),
            ":resno" => self.number = token.parse().unwrap_or_default(),
            ":ressortgroupref" => self.is_sorted_by = token != "0",
            _ => {}
        }
    }
}
