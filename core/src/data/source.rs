//! Tracing a result's columns to the table that they come from.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Attribute, Cells, Definition, RowId};
use crate::Tier;
use crate::sql::{self, Lexemes};

/// What the server says of a result's column. `table` is 0 for one that was computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub table: u32,
    pub column: i16,
    pub type_oid: u32,
}

/// Why a result's rows cannot be edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadOnly {
    NoTable,
    SeveralTables,
    /// The server does not say which of a table's two appearances a column is from.
    JoinedToItself,
    NotAQuery,
    NotATable,
    NoKey,
    /// With the key's columns.
    KeyMissing(String),
}

pub fn only_table(origins: &[Origin]) -> Result<u32, ReadOnly> {
    let tables: BTreeSet<_> = origins.iter().map(|origin| origin.table).filter(|table| *table != 0).collect();
    if tables.len() > 1 { Err(ReadOnly::SeveralTables) } else { tables.first().copied().ok_or(ReadOnly::NoTable) }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub table: Arc<Definition>,
    /// For each of the result's columns, its place in the table. Only the first of two copies has one.
    places: Vec<Option<usize>>,
    /// The result's columns that tell its rows apart.
    key: Result<Vec<usize>, ReadOnly>,
}

impl Source {
    /// Without `query`, the result is the table's own rows, which their values tell apart if it has no key.
    pub fn new(table: Arc<Definition>, origins: &[Origin], query: Option<&str>) -> Self {
        let mut taken = BTreeSet::new();
        let place = |origin: &Origin| {
            let is_it = |column: &Attribute| origin.table == table.oid && column.number == origin.column;
            table.columns.iter().position(is_it).filter(|place| taken.insert(*place))
        };
        let mut source = Self { places: origins.iter().map(place).collect(), table, key: Ok(Vec::new()) };
        source.key = source.find_key(query);
        source
    }

    fn find_key(&self, query: Option<&str>) -> Result<Vec<usize>, ReadOnly> {
        let found = |key: &Vec<String>| key.iter().map(|column| self.position(column)).collect::<Option<Vec<_>>>();
        match query {
            _ if !self.table.is_table => Err(ReadOnly::NotATable),
            Some(query) if sql::classify_any_size(query).verdict.tier() > Tier::Read => Err(ReadOnly::NotAQuery),
            Some(query) if repeats_a_source(query) => Err(ReadOnly::JoinedToItself),
            None if self.table.keys.is_empty() => Ok(self.traced().map(|(at, _)| at).collect()),
            _ => self.table.keys.iter().find_map(found).ok_or_else(|| {
                self.table.keys.first().map_or(ReadOnly::NoKey, |key| ReadOnly::KeyMissing(key.join(", ")))
            }),
        }
    }

    pub fn read_only(&self) -> Option<&ReadOnly> {
        self.key.as_ref().err()
    }

    pub fn column(&self, at: usize) -> Option<&Attribute> {
        self.table.columns.get((*self.places.get(at)?)?)
    }

    /// Where the result has that column of the table.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.traced().find(|(_, column)| column.name == name).map(|(at, _)| at)
    }

    pub fn traced(&self) -> impl Iterator<Item = (usize, &Attribute)> {
        (0..self.places.len()).filter_map(|at| Some((at, self.column(at)?)))
    }

    /// `None` for a row that an outer join has made up.
    pub fn identify<'a>(&self, cell: impl Fn(usize) -> Option<&'a str>) -> Option<RowId> {
        let key = self.key.as_ref().ok()?;
        let is_real = self.table.keys.is_empty() || key.iter().all(|at| cell(*at).is_some());
        is_real.then(|| RowId::Stored(self.table.oid, self.cells(key.iter().copied(), cell)))
    }

    pub fn loaded<'a>(&self, cell: impl Fn(usize) -> Option<&'a str>) -> Cells {
        self.cells(0..self.places.len(), cell)
    }

    fn cells<'a>(&self, columns: impl Iterator<Item = usize>, cell: impl Fn(usize) -> Option<&'a str>) -> Cells {
        columns.filter_map(|at| Some((self.column(at)?.name.clone(), cell(at).map(str::to_owned)))).collect()
    }
}

/// Whether a table or a CTE stands twice in the FROM clauses that columns can come from.
fn repeats_a_source(query: &str) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum Clause {
        From,
        Join,
        Condition,
        Other,
    }
    let lexemes = Lexemes::new(query);
    let (words, mut seen) = (lexemes.phrase(), BTreeSet::new());
    let (mut clause, mut outer, mut expects_source) = (Clause::Other, Vec::new(), false);
    for at in 0..words.len() {
        let is_expected = std::mem::take(&mut expects_source);
        match words.word(at) {
            "(" => (_, expects_source) = (outer.push(clause), is_expected),
            ")" => clause = outer.pop().unwrap_or(clause),
            "from" if words.word_before(at, 1) == "distinct" => {}
            "from" | "join" | "table" => (clause, expects_source) = (Clause::From, true),
            "," if matches!(clause, Clause::From | Clause::Join) => (clause, expects_source) = (Clause::From, true),
            "only" | "lateral" => expects_source = is_expected,
            "on" | "using" if clause == Clause::From => clause = Clause::Join,
            "where" | "having" | "order" | "group" => clause = Clause::Condition,
            "select" | "with" | "values" => clause = Clause::Other,
            _ if is_expected && !outer.contains(&Clause::Condition) => {
                let source = words.after(at).qualified_name().filter(|(_, rest)| rest.word(0) != "(");
                if source.is_some_and(|(name, _)| !seen.insert(name.name)) {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_joined_to_itself_is_found_in_any_form() {
        let repeating = [
            "SELECT a.id, b.v FROM t a JOIN public.t b ON a.p = b.id",
            "SELECT a.id, b.v FROM t a JOIN u ON true, ONLY t b",
            "SELECT a.id, b.v FROM t a, LATERAL (SELECT * FROM t WHERE id = a.p) b",
            "SELECT a.id, b.v FROM (t a CROSS JOIN (TABLE t) b)",
            "WITH x AS (TABLE t) SELECT a.id, b.v FROM x a, x b",
        ];
        assert_eq!(repeating.map(repeats_a_source), [true; 5]);
        let plain = [
            "SELECT id, t.v, t.w FROM t WHERE id IN (SELECT p FROM t) ORDER BY v, v",
            "SELECT t.* FROM t JOIN u USING (a, b), unnest(a) x, unnest(b) y",
            "WITH x AS (TABLE t) SELECT * FROM x",
        ];
        assert_eq!(plain.map(repeats_a_source), [false; 3]);
    }
}
