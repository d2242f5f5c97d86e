//! Whether what a statement drops does not exist, and what it retypes only gets wider.

use super::{Access, Walk};
use crate::guard::{Kind, Lookup};
use crate::hidden::Table;
use crate::sql::hazard::{Hazard, text_length};
use crate::sql::{Lexemes, Name};

impl Walk<'_> {
    pub(super) fn loses_nothing(&mut self, access: Access) -> bool {
        let statement = self.statement;
        let hazards = statement.hazards.iter().filter(|_| !statement.is_surely_dangerous);
        // Each is asked about, so that one round trip answers them all.
        let cleared = hazards.filter(|hazard| self.is_harmless(hazard, access)).count();
        cleared > 0 && cleared == statement.hazards.len()
    }

    fn is_harmless(&mut self, hazard: &Hazard, access: Access) -> bool {
        match hazard {
            Hazard::DropsObject(kind, name) => self
                .resolve(*kind, name, access)
                .iter()
                .all(|facts| facts.as_ref().is_some_and(|it| it.candidates.is_empty())),
            Hazard::DropsPart { table, kind, name } => {
                let relations =
                    table.as_ref().map_or_else(|| vec![0], |table| self.meanings(Kind::Relation, table, access));
                relations.into_iter().all(|relation| {
                    let lookup = Lookup::Part { relation, kind: kind.clone(), name: name.clone() };
                    self.facts(&lookup).is_some_and(|facts| facts.relations.is_empty())
                })
            }
            Hazard::DropsColumn { table, column } => {
                self.holds_for_each(table, access, |table| table.columns.iter().all(|own| own.name != *column))
            }
            Hazard::MakesText { table, column, length } => {
                let fits = |table: &Table| {
                    let own = table.own_columns().find(|own| own.name == *column);
                    let now = own.and_then(|own| text_length(Lexemes::new(&own.base_type).phrase()));
                    now.is_some_and(|now| now.unwrap_or(u32::MAX) <= length.unwrap_or(u32::MAX))
                };
                !self.meanings(Kind::Relation, table, access).is_empty() && self.holds_for_each(table, access, fits)
            }
        }
    }

    /// For each table that the name may mean.
    fn holds_for_each(&mut self, table: &Name, access: Access, test: impl Fn(&Table) -> bool) -> bool {
        let tables = self.meanings(Kind::Relation, table, access);
        tables
            .into_iter()
            .all(|oid| self.facts(&Lookup::Columns(oid)).is_some_and(|facts| facts.table().is_some_and(&test)))
    }
}
