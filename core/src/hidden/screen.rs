//! Which of a relation's columns are hidden: by the rules, or as they follow from others that are.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::names::SYSTEM_SECRETS;
use super::{Column, ColumnName, Pattern, Pins, Rules, Table};
use crate::guard::{Facts, Lookup};

/// Views that stand deeper than this on one another count as reading what is hidden.
const MAX_DEPTH: usize = 100;

/// `None` for what is not known yet. The caller fetches that, and asks again.
pub type Catalog<'a> = dyn FnMut(&Lookup) -> Option<Arc<Facts>> + 'a;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Secret,
    Rule(Pattern),
    Generated(ColumnName),
    /// It is a view's, and shows that one.
    Shows(ColumnName),
    /// Other sessions' statements, whose constants may be that one's values.
    Quotes(ColumnName),
}

#[derive(Debug)]
pub struct Hidden {
    pub table: Arc<Table>,
    /// By number.
    pub columns: BTreeMap<i16, Cause>,
    /// It is a view that filters by this column or computes from it, so none of it can be read.
    pub depends_on: Option<ColumnName>,
}

impl Hidden {
    pub fn is_empty(&self) -> bool {
        self.columns.is_empty() && self.depends_on.is_none()
    }

    pub fn hidden_columns(&self) -> impl Iterator<Item = &Column> {
        self.table.own_columns().filter(|column| self.columns.contains_key(&column.number))
    }

    /// The hidden column among these, where 0 is the whole row.
    pub(crate) fn among(&self, numbers: &[i16]) -> Option<ColumnName> {
        let column = self.hidden_columns().find(|column| numbers.contains(&0) || numbers.contains(&column.number));
        self.depends_on.clone().or_else(|| column.map(|column| self.table.name_of(column)))
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.columns.len() == self.table.own_columns().count()
    }
}

pub struct Screen<'a> {
    pub(super) rules: &'a Rules,
    /// The pins of earlier calls.
    pub(super) seen: &'a Pins,
    known: HashMap<u32, Option<Arc<Hidden>>>,
    depth: usize,
    /// For the columns that were found hidden, where they are new.
    pub pins: Pins,
}

impl<'a> Screen<'a> {
    pub fn new(rules: &'a Rules, seen: &'a Pins) -> Self {
        Self { rules, seen, known: HashMap::new(), depth: 0, pins: Pins::new() }
    }

    /// `None` for a relation that is gone or not known yet.
    pub fn of(&mut self, oid: u32, catalog: &mut Catalog<'_>) -> Option<Arc<Hidden>> {
        if let Some(known) = self.known.get(&oid) {
            return known.clone();
        }
        // A view's tree may name the view itself.
        self.known.insert(oid, None);
        let facts = catalog(&Lookup::Columns(oid))?;
        let table = facts.table.clone()?;
        let mut hidden = Hidden { columns: self.by_rules(&table), depends_on: None, table: table.clone() };
        for column in table.own_columns() {
            let source = hidden.among(&column.sources).map(Cause::Generated);
            source.into_iter().for_each(|cause| _ = hidden.columns.entry(column.number).or_insert(cause));
        }
        if matches!(&*table.name, "pg_stat_activity" | "pg_stat_statements") {
            let text = table.own_columns().find(|column| column.name == "query");
            let text = text.filter(|text| self.rules.showing(&table, text).next().is_none());
            hidden.columns.extend(text.and_then(|text| Some((text.number, Cause::Quotes(self.example(catalog)?)))));
        }
        if !(table.is_built_in() && SYSTEM_SECRETS.iter().any(|(name, _)| *name == table.name)) {
            self.depth += 1;
            self.follow_query(&mut hidden, &facts, catalog);
            self.depth -= 1;
        }
        let hidden = Some(Arc::new(hidden));
        self.known.insert(oid, hidden.clone());
        hidden
    }

    fn by_rules(&mut self, table: &Table) -> BTreeMap<i16, Cause> {
        let judged = |column: &Column| {
            let (cause, pin) = self.rules.judge(self.seen, table, column)?;
            let is_new = !table.is_built_in() && !self.seen.contains(&pin) && !self.rules.pins.contains(&pin);
            self.pins.extend(is_new.then_some(pin));
            Some((column.number, cause))
        };
        table.own_columns().filter_map(judged).collect()
    }

    fn follow_query(&mut self, view: &mut Hidden, facts: &Facts, catalog: &mut Catalog<'_>) {
        if self.depth > MAX_DEPTH {
            view.depends_on = view.table.own_columns().next().map(|column| view.table.name_of(column));
            return;
        }
        for (oid, numbers) in &facts.query.reads {
            let Some(source) = self.of(*oid, catalog) else { continue };
            let mut used = numbers.clone();
            for passed in facts.query.passed.iter().filter(|passed| passed.relation == *oid) {
                let shown = source.among(&[passed.source]).map(Cause::Shows);
                shown.into_iter().for_each(|cause| _ = view.columns.entry(passed.column).or_insert(cause));
                used.retain(|number| !passed.is_only_use || *number != passed.source);
            }
            view.depends_on = view.depends_on.take().or_else(|| source.among(&used));
        }
    }

    /// The relations that may have hidden columns, those of the system aside.
    pub(super) fn suspects(&mut self, suggests: bool, catalog: &mut Catalog<'_>) -> Vec<Arc<Hidden>> {
        let found = catalog(&Lookup::Suspects(Box::new(self.rules.sieve(self.seen, suggests))));
        found.iter().flat_map(|facts| &facts.relations).filter_map(|oid| self.of(*oid, catalog)).collect()
    }

    /// One of the database's own hidden columns, if it has any.
    pub(crate) fn example(&mut self, catalog: &mut Catalog<'_>) -> Option<ColumnName> {
        let all = self.suspects(false, catalog);
        let own = all.iter().flat_map(|hidden| hidden.hidden_columns().map(move |column| (hidden, column)));
        own.filter(|(hidden, column)| matches!(hidden.columns[&column.number], Cause::Secret | Cause::Rule(_)))
            .map(|(hidden, column)| hidden.table.name_of(column))
            .min()
    }

    pub(crate) fn all(&mut self, catalog: &mut Catalog<'_>) -> Vec<Arc<Hidden>> {
        self.suspects(false, catalog).into_iter().filter(|hidden| !hidden.is_empty()).collect()
    }

    /// Whether the column is certain to hold a visible column's values and nothing else.
    pub(crate) fn is_plainly_visible(&mut self, (mut oid, mut number): (u32, i16), catalog: &mut Catalog<'_>) -> bool {
        for _ in 0..MAX_DEPTH {
            let Some((hidden, facts)) = self.of(oid, catalog).zip(catalog(&Lookup::Columns(oid))) else { break };
            if hidden.among(&[number]).is_some() || hidden.table.columns.iter().all(|column| column.number != number) {
                break;
            }
            match facts.query.passed.iter().find(|passed| passed.column == number) {
                Some(passed) => (oid, number) = (passed.relation, passed.source),
                None => return hidden.table.query.is_none(),
            }
        }
        false
    }
}
