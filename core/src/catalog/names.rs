//! A catalog with the definitions that have been read, and how far they can be trusted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Catalog;
use crate::data::Definition;

#[derive(Debug, Default)]
pub struct Names {
    pub catalog: Arc<Catalog>,
    definitions: BTreeMap<u32, Arc<Definition>>,
    /// Since the catalog last came. Older definitions are still offered until they are replaced.
    asked: BTreeSet<u32>,
    answered: BTreeSet<u32>,
}

impl Names {
    pub fn take_catalog(&mut self, catalog: Arc<Catalog>) {
        (self.catalog, self.asked, self.answered) = (catalog, BTreeSet::new(), BTreeSet::new());
    }

    pub fn note_asked(&mut self, tables: &[u32]) {
        self.asked.extend(tables);
    }

    pub fn take_definition(&mut self, definition: Arc<Definition>) {
        self.asked.insert(definition.oid);
        self.answered.insert(definition.oid);
        self.definitions.insert(definition.oid, definition);
    }

    pub fn definition(&self, table: u32) -> Option<&Arc<Definition>> {
        self.definitions.get(&table)
    }

    pub fn is_current(&self, table: u32) -> bool {
        self.answered.contains(&table)
    }

    pub fn is_asked(&self, table: u32) -> bool {
        self.asked.contains(&table)
    }
}
