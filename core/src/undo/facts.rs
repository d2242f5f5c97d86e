//! What the catalog says of a table, and what follows from that for an undo.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Obstacle, Recovery};
use crate::bound::{Tally, may_mean};
use crate::sql::{self, Events, Name};

/// A table that holds rows itself: a partition, never its parent. It is stored with the rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub oid: u32,
    pub name: Name,
    pub columns: Vec<Column>,
    /// A unique key that is never NULL, or nothing.
    pub key: Vec<KeyPart>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// As SQL, with its schema and its modifier.
    #[serde(rename = "type")]
    pub type_name: String,
    pub is_generated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyPart {
    /// Its place among the columns.
    pub column: usize,
    /// The operator of its index, as SQL.
    pub equals: String,
}

/// Sets of changes are bits, as in [`Events`].
#[derive(Clone, Debug, Deserialize)]
pub struct TableFacts {
    #[serde(flatten)]
    pub shape: Shape,
    /// The table and all above it.
    pub lineage: Vec<(u32, Name)>,
    pub references: Vec<Reference>,
    pub triggers: Vec<Trigger>,
    pub rules: u8,
    pub privileges: u8,
    pub can_read: bool,
    pub has_row_security: bool,
    /// Both as the statistics have them.
    pub bytes: u64,
    pub estimated_rows: u64,
}

/// A foreign key of the table's.
#[derive(Clone, Debug, Deserialize)]
pub struct Reference {
    pub parent: u32,
    /// SQL that ties a row `child` to a row `parent`.
    pub join: String,
    pub parent_columns: Vec<String>,
    pub acts_on_delete: bool,
    pub acts_on_update: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Trigger {
    pub name: String,
    pub events: u8,
    /// For `UPDATE OF`.
    pub columns: Vec<String>,
    pub source: String,
}

impl From<Tally> for Events {
    fn from(rows: Tally) -> Self {
        let kinds = [(rows.inserted, Self::INSERT), (rows.updated, Self::UPDATE), (rows.deleted, Self::DELETE)];
        kinds.into_iter().filter(|(rows, _)| *rows > 0).fold(Self::NONE, |all, (_, kind)| all.with(kind))
    }
}

/// What takes each of these changes back.
fn opposites(done: Events) -> impl Iterator<Item = Events> {
    [(Events::INSERT, Events::DELETE), (Events::UPDATE, Events::UPDATE), (Events::DELETE, Events::INSERT)]
        .into_iter()
        .filter_map(move |(kind, opposite)| done.meets(kind).then_some(opposite))
}

impl TableFacts {
    /// The name of the table, or of one above it, that `written` may mean.
    pub fn called(&self, written: &Name) -> Option<&Name> {
        self.lineage.iter().map(|(_, name)| name).find(|name| may_mean(written, name))
    }

    pub fn references_to<'a>(&'a self, parent: &'a Self) -> impl Iterator<Item = &'a Reference> {
        self.references.iter().filter(|key| parent.lineage.iter().any(|(oid, _)| *oid == key.parent))
    }

    /// What this table alone allows once `done` was done to it. `changed` are the columns whose values differ, if known.
    pub fn recovery(&self, done: Events, changed: Option<&[usize]>) -> Recovery {
        let table = self.shape.name.clone();
        let is_changed = |column: &String| {
            changed.is_none_or(|changed| changed.iter().any(|at| self.shape.columns[*at].name == *column))
        };
        let fires = |trigger: &&Trigger| {
            opposites(done).any(|kind| {
                Events::from_bits(trigger.events).meets(kind)
                    && (kind != Events::UPDATE || trigger.columns.is_empty() || trigger.columns.iter().any(is_changed))
            })
        };
        if !self.can_read {
            Recovery::Lost(Obstacle::CannotRead { table })
        } else if opposites(done).any(|kind| !Events::from_bits(self.privileges).meets(kind)) {
            Recovery::Script(Obstacle::CannotWrite { table })
        } else if opposites(done).any(|kind| Events::from_bits(self.rules).meets(kind)) {
            Recovery::Script(Obstacle::Rule { table })
        } else if let Some(trigger) = self.triggers.iter().find(fires) {
            Recovery::Restore(Obstacle::Trigger { trigger: trigger.name.clone(), table })
        } else {
            Recovery::Undo
        }
    }

    /// Statements that reach what an undo of `done` would, for the guard to judge. They are never run.
    pub fn opposite_statements(&self, done: Events) -> impl Iterator<Item = String> {
        let table = &self.shape.name;
        opposites(done).filter_map(move |kind| match kind {
            Events::INSERT => Some(format!("INSERT INTO {table} DEFAULT VALUES")),
            Events::DELETE => Some(format!("DELETE FROM ONLY {table} WHERE false")),
            _ => Some(format!(
                "UPDATE ONLY {table} SET {} = NULL WHERE false",
                sql::quote_name(&self.shape.columns.first()?.name)
            )),
        })
    }
}

/// The most that all of them allow.
pub fn best_recovery(tables: impl IntoIterator<Item = Recovery>) -> Recovery {
    tables.into_iter().fold(Recovery::Undo, Recovery::or_worse)
}

/// The tables whose changes are the statements' own or their cascades', as opposed to a trigger's.
///
/// A restore puts back only these. A mistake here is not silent, as its trial shows all that triggers write.
pub fn own_tables(statements: &[&str], changed: &[(&TableFacts, Tally)]) -> BTreeSet<u32> {
    let named: Vec<Name> = statements.iter().flat_map(|it| sql::row_changes(it)).map(|change| change.table).collect();
    let fired = changed.iter().flat_map(|(table, rows)| {
        table.triggers.iter().filter(|trigger| Events::from_bits(trigger.events).meets((*rows).into()))
    });
    let by_triggers: Vec<Name> = fired.flat_map(|trigger| sql::tables_written(&trigger.source)).collect();
    let select = |is_own: &dyn Fn(&TableFacts) -> bool| -> BTreeSet<u32> {
        changed.iter().filter(|(table, _)| is_own(table)).map(|(table, _)| table.shape.oid).collect()
    };
    let is_among = |names: &[Name], table: &TableFacts| names.iter().any(|name| table.called(name).is_some());
    let candidates =
        [select(&|table| is_among(&named, table)), select(&|table| !is_among(&by_triggers, table)), select(&|_| true)];
    let mut own = candidates.into_iter().find(|tables| !tables.is_empty()).unwrap_or_default();
    let follows = |(child, rows): &(&TableFacts, Tally), (parent, cause): &(&TableFacts, Tally)| {
        child.references_to(parent).any(|key| {
            let cascades = key.acts_on_delete && cause.deleted > 0 || key.acts_on_update && cause.taken() > 0;
            // What a trigger has hung on a new row must go with it.
            cascades && rows.taken() > 0 || cause.inserted > 0 && rows.inserted > 0 && rows.taken() == 0
        })
    };
    loop {
        let is_own = |table: &&(&TableFacts, Tally)| own.contains(&table.0.shape.oid);
        let mut others = changed.iter().filter(|table| !is_own(table));
        match others.find(|child| changed.iter().filter(is_own).any(|parent| follows(child, parent))) {
            Some((next, _)) => own.insert(next.shape.oid),
            None => return own,
        };
    }
}
