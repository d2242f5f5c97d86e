//! What the person has said about one connection's columns.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::names::{self, PERSONAL_SIEVE, SECRET_SIEVE, SYSTEM_SECRETS};
use super::{Cause, Column, Pattern, Table};

/// With none, the secrets are hidden.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rules {
    pub hide: BTreeSet<Pattern>,
    pub show: BTreeSet<Pattern>,
    pub pins: Pins,
}

/// A column that was once hidden by its name, and stays so under any other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pin {
    pub table: u32,
    /// Its number, or 0 for all.
    pub column: i16,
    /// `None` for a secret.
    pub rule: Option<Pattern>,
}

pub type Pins = BTreeSet<Pin>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Hide(Vec<Pattern>),
    Show(Pattern),
    /// Drops a rule of either kind.
    Forget(Pattern),
}

/// Finds every relation that may have a hidden column, among few others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sieve {
    /// Regular expressions for names in any letter case, and for oids.
    pub columns: String,
    pub tables: String,
    pub oids: String,
}

impl Rules {
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Hide(patterns) => {
                self.show.retain(|shown| !patterns.contains(shown));
                self.hide.extend(patterns);
            }
            Change::Show(pattern) => {
                self.apply(Change::Forget(pattern.clone()));
                self.show.insert(pattern);
            }
            Change::Forget(pattern) => {
                self.pins.retain(|pin| pin.rule.as_ref() != Some(&pattern));
                self.hide.remove(&pattern);
                self.show.remove(&pattern);
            }
        }
    }

    pub(super) fn sieve(&self, seen: &Pins, suggests: bool) -> Sieve {
        let (columns, tables): (Vec<_>, Vec<_>) = self.hide.iter().chain(&self.show).map(Pattern::sieves).unzip();
        let known = [SECRET_SIEVE].into_iter().chain(suggests.then_some(PERSONAL_SIEVE)).map(str::to_owned);
        let oids: BTreeSet<_> = self.pins.iter().chain(seen).map(|pin| pin.table.to_string()).collect();
        // No name is empty.
        let any_of = |all: Vec<String>| all.into_iter().fold("^$".to_owned(), |any, one| any + "|" + &one);
        Sieve {
            columns: any_of(columns.into_iter().flatten().chain(known).collect()),
            tables: any_of(tables.into_iter().flatten().chain(suggests.then(|| "card".to_owned())).collect()),
            oids: format!("{{{}}}", Vec::from_iter(oids).join(",")),
        }
    }

    /// Why the column is hidden in its own right, and the pin that keeps it so.
    pub(super) fn judge(&self, seen: &Pins, table: &Table, column: &Column) -> Option<(Cause, Pin)> {
        let pinned = || self.pins_on(seen, table, column);
        let family = || family(table, column).chain(table.below.iter().map(|kin| (&*kin.schema, &*kin.name)));
        let applies = |rule: &&Pattern| !table.is_built_in() || rule.names_schema();
        let by_name = self.hide.iter().filter(applies).filter_map(|rule| {
            let is_whole = family().any(|(schema, name)| rule.matches_table(schema, name));
            let matches = is_whole || family().any(|(schema, name)| rule.matches_column(schema, name, &column.name));
            matches.then(|| ((rule.precision(), true), rule, is_whole))
        });
        let by_pin = pinned().filter_map(|pin| {
            let rule = self.hide.get(pin.rule.as_ref()?)?;
            Some(((rule.precision(), false), rule, pin.column == 0))
        });
        let shown = self.showing(table, column).map(Pattern::precision).max();
        let pin = |rule, is_whole| Pin { table: table.oid, column: if is_whole { 0 } else { column.number }, rule };
        match by_name.chain(by_pin).max() {
            // A tie hides, unless the person has shown the column under its new name.
            Some((rank, rule, is_whole)) if shown.is_none_or(|shown| rank > (shown, false)) => {
                Some((Cause::Rule(rule.clone()), pin(Some(rule.clone()), is_whole)))
            }
            _ if shown.is_some() => None,
            _ => (is_secret(table, column) || pinned().any(|pin| pin.rule.is_none()))
                .then(|| (Cause::Secret, pin(None, false))),
        }
    }

    pub(super) fn showing<'a>(&'a self, table: &'a Table, column: &'a Column) -> impl Iterator<Item = &'a Pattern> {
        self.show.iter().filter(|rule| {
            family(table, column).any(|(schema, name)| {
                rule.matches_column(schema, name, &column.name) || rule.matches_table(schema, name)
            })
        })
    }

    pub(super) fn pins_on<'a>(
        &'a self,
        seen: &'a Pins,
        table: &'a Table,
        column: &'a Column,
    ) -> impl Iterator<Item = &'a Pin> {
        let inherited = table.above.iter().filter_map(|kin| {
            kin.columns.iter().find(|(_, name)| *name == column.name).map(|(number, _)| (kin.oid, *number))
        });
        let places = [(table.oid, column.number)].into_iter().chain(inherited);
        places.flat_map(|(table, number)| [(table, 0), (table, number)]).flat_map(move |(table, column)| {
            let from = move |pins: &'a Pins| pins.range(Pin { table, column, rule: None }..);
            let is_here = move |pin: &&Pin| (pin.table, pin.column) == (table, column);
            from(&self.pins).take_while(is_here).chain(from(seen).take_while(is_here))
        })
    }
}

/// The table, and those that it has the column from.
fn family<'a>(table: &'a Table, column: &'a Column) -> impl Iterator<Item = (&'a str, &'a str)> {
    let above = table.above.iter().filter(|kin| kin.columns.iter().any(|(_, name)| *name == column.name));
    [(&*table.schema, &*table.name)].into_iter().chain(above.map(|kin| (&*kin.schema, &*kin.name)))
}

fn is_secret(table: &Table, column: &Column) -> bool {
    match table.is_built_in() {
        true => SYSTEM_SECRETS.contains(&(&table.name, &column.name)),
        false => column.is_text && names::is_secret(&column.name),
    }
}
