//! What the qualifiers of a query's columns stand for, which decides whether `x.name` can be a call.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::Qualifier;
use super::layout::{Position, is_reserved};
use crate::sql::phrase::Phrase;
use crate::sql::{Name, query};

/// Past this many meanings a qualifier counts as anything, which keeps the work linear.
const MAX_SOURCES: usize = 16;
const MAX_NAME_BYTES: usize = 63;

#[derive(Clone)]
pub(super) enum Source {
    /// A row that has at least these columns, and all of this table's.
    Row {
        columns: Rc<BTreeSet<String>>,
        table: Option<Name>,
    },
    Anything,
}

impl Source {
    pub(super) fn row(table: Option<Name>) -> Self {
        Self::Row { columns: Rc::default(), table }
    }

    /// For a list of column aliases.
    pub(super) fn listed(list: Phrase<'_>) -> Self {
        let columns = list.split(",").filter_map(|column| column.name(0)).map(str::to_owned);
        Self::Row { columns: Rc::new(columns.collect()), table: None }
    }
}

/// Scopes are ignored: a qualifier may mean any item of that name in the whole text.
#[derive(Default)]
pub(super) struct Sources<'a> {
    by_name: HashMap<&'a str, Vec<Source>>,
    /// The tokens whose meaning is known. Any other might be what gives a qualifier its meaning.
    explained: HashSet<usize>,
    is_in_doubt: bool,
    /// A whole row may be used, or a column under another name.
    pub has_unnamed_columns: bool,
}

impl<'a> Sources<'a> {
    pub(super) fn bind(&mut self, at: usize, name: &'a str, source: Source) {
        self.explain(at);
        self.by_name.entry(name).or_default().push(source);
    }

    pub(super) fn explain(&mut self, at: usize) {
        self.explained.insert(at);
    }

    pub(super) fn doubt_all(&mut self) {
        (self.is_in_doubt, self.has_unnamed_columns) = (true, true);
    }

    pub(super) fn finish(&mut self, code: Phrase<'a>, positions: &[Position], variables: &[String]) {
        for row in ["new", "old", "excluded"] {
            self.by_name.entry(row).or_default().push(Source::row(None));
        }
        // The server cuts a long name short, and so may take two for one.
        self.is_in_doubt |= (0..code.len()).any(|at| code.name(at).is_some_and(|name| name.len() > MAX_NAME_BYTES));
        let is_argument = |at: usize| {
            positions[at] == Position::Value
                && matches!(code.word_before(at, 1), "(" | ",")
                && matches!(code.word(at + 1), ")" | ",")
        };
        let unexplained = (0..code.len()).filter(|at| code.word(at + 1) != "." && !self.explained.contains(at));
        for (at, name) in unexplained.filter_map(|at| Some((at, code.name(at)?))) {
            self.has_unnamed_columns |= self.by_name.contains_key(name);
            if !is_argument(at) {
                self.by_name.remove(name);
            }
        }
        variables.iter().for_each(|name| drop(self.by_name.remove(name.as_str())));
    }

    /// `None` if `qualifier.name` is certainly a column.
    pub(super) fn qualify(&self, qualifier: &str, name: &str) -> Option<Qualifier> {
        let is_certain =
            |sources: &&Vec<Source>| !self.is_in_doubt && qualifier.is_ascii() && sources.len() <= MAX_SOURCES;
        let Some(sources) = self.by_name.get(qualifier).filter(is_certain) else { return Some(Qualifier::Anything) };
        let (mut tables, mut may_lack_it) = (Vec::new(), false);
        for source in sources {
            match source {
                Source::Row { columns, .. } if columns.contains(name) => {}
                Source::Row { table: Some(table), .. } => tables.push(table.clone()),
                Source::Row { table: None, .. } => may_lack_it = true,
                Source::Anything => return Some(Qualifier::Anything),
            }
        }
        if may_lack_it || !name.is_ascii() {
            return Some(Qualifier::Row);
        }
        (!tables.is_empty()).then_some(Qualifier::Tables(tables))
    }
}

/// The columns that a subquery's text spells out, and the table that its `*` starts with.
pub(super) fn output_of(subquery: Phrase<'_>, may_be_common_table: impl Fn(&str) -> bool) -> Source {
    #[rustfmt::skip]
    const ENDS: &[&str] = &[
        "from", "into", "where", "group", "having", "window", "order", "limit", "offset", "fetch", "for", "union",
        "intersect", "except",
    ];
    let query = query::main_part(subquery).strip("select").unwrap_or(subquery.before(0)).skip(&["all", "distinct"]);
    let list = query.before(query.outer().find(|at| ENDS.contains(&query.word(*at))).unwrap_or(query.len()));
    let is_table = |(name, rest): &(Name, Phrase<'_>)| {
        // A bracket after the name or its alias makes it a function, or renames its columns.
        let rest = rest.skip(&["*", "as"]);
        (name.schema.is_some() || !may_be_common_table(&name.name)) && rest.word(0) != "(" && rest.word(1) != "("
    };
    let from = query.after(list.len()).strip("from").filter(|from| !is_reserved(*from) && from.word(1) != "from");
    let has_star = list.split(",").any(|column| column.len() == 1 && column.word(0) == "*");
    let table = from
        .filter(|_| has_star && list.word(list.len() - 1) != "distinct")
        .and_then(Phrase::qualified_name)
        .filter(is_table);
    let named = |column: Phrase<'_>| {
        let is_reference = !is_reserved(column) && column.qualified_name().is_some_and(|(_, rest)| rest.is_empty());
        let last = column.len().checked_sub(1).filter(|last| is_reference || column.word_before(*last, 1) == "as")?;
        column.name(last).map(str::to_owned)
    };
    Source::Row { columns: Rc::new(list.split(",").filter_map(named).collect()), table: table.map(|(name, _)| name) }
}
