//! Changes to rows that are staged and not yet written. They know their rows by value, so they outlast a refresh.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Definition;

pub const MOST_STAGED_ROWS: usize = 10_000;

/// Columns with their text, which is `None` for NULL.
pub type Cells = Vec<(String, Option<String>)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RowId {
    /// A table's oid, and the row's key.
    Stored(u32, Cells),
    New(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Text(String),
    Null,
    Default,
}

/// Why a row was not written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// With the values that it has now, where they differ from those that were loaded.
    Changed(Cells),
    Gone,
    /// So many rows have its values.
    Ambiguous(u64),
    /// It is as it was loaded, and still the statement did not take it.
    Skipped,
    /// The server's words, and the columns that they are about.
    Rejected(String, Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowEdit {
    pub id: RowId,
    pub table: Arc<Definition>,
    /// What the row must still hold. Empty for a new one.
    pub loaded: Cells,
    /// A new row's other columns get their defaults.
    pub values: BTreeMap<String, Value>,
    pub is_deleted: bool,
    pub fault: Option<Fault>,
    turn: u64,
}

/// Cheap to copy.
#[derive(Clone, Debug, Default)]
pub struct Edits {
    rows: Arc<HashMap<RowId, Arc<RowEdit>>>,
    turns: u64,
}

impl Edits {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn get(&self, id: &RowId) -> Option<&RowEdit> {
        self.rows.get(id).map(|row| &**row)
    }

    /// As the person made them, which is the order that their foreign keys need.
    pub fn in_order(&self) -> Vec<Arc<RowEdit>> {
        let mut rows: Vec<_> = self.rows.values().cloned().collect();
        rows.sort_by_key(|row| row.turn);
        rows
    }

    pub fn add(&mut self, table: &Arc<Definition>) -> RowId {
        let id = RowId::New(self.turns);
        self.entry(&id, table, Cells::new);
        id
    }

    /// A value that equals the loaded one takes the change back.
    pub fn set(
        &mut self,
        (id, table): (&RowId, &Arc<Definition>),
        loaded: impl FnOnce() -> Cells,
        column: &str,
        value: Value,
    ) {
        let row = self.entry(id, table, loaded);
        let is_as_loaded = match (row.loaded.iter().find(|(name, _)| name == column), &value) {
            (Some((_, old)), Value::Text(new)) => old.as_ref() == Some(new),
            (Some((_, old)), Value::Null) => old.is_none(),
            (old, Value::Default) => old.is_none(),
            (None, _) => false,
        };
        row.values.insert(column.to_owned(), value);
        row.is_deleted = false;
        row.fault.take_if(|fault| matches!(fault, Fault::Rejected(..)));
        if is_as_loaded {
            self.revert(id, Some(column));
        }
    }

    pub fn delete(&mut self, (id, table): (&RowId, &Arc<Definition>), loaded: impl FnOnce() -> Cells) {
        if let RowId::New(_) = id {
            return self.revert(id, None);
        }
        let turn = self.next_turn();
        let row = self.entry(id, table, loaded);
        (row.is_deleted, row.turn) = (true, turn);
    }

    /// One column's change, or else all of the row's. Either takes a deletion back.
    pub fn revert(&mut self, id: &RowId, column: Option<&str>) {
        let rows = Arc::make_mut(&mut self.rows);
        let Some(row) = rows.get_mut(id).map(Arc::make_mut) else { return };
        row.values.retain(|name, _| column.is_some_and(|column| column != name));
        row.is_deleted = false;
        if column.is_none() || row.values.is_empty() && matches!(id, RowId::Stored(..)) {
            rows.remove(id);
        }
    }

    /// Once the person has been shown a row's new values, those are what the next submit expects.
    pub fn mark(&mut self, id: &RowId, fault: Fault) {
        let Some(row) = Arc::make_mut(&mut self.rows).get_mut(id).map(Arc::make_mut) else { return };
        if let Fault::Changed(now) = &fault {
            for (column, value) in &mut row.loaded {
                now.iter().filter(|(name, _)| name == column).for_each(|(_, new)| value.clone_from(new));
            }
        }
        row.fault = Some(fault);
    }

    fn next_turn(&mut self) -> u64 {
        self.turns += 1;
        self.turns
    }

    fn entry(&mut self, id: &RowId, table: &Arc<Definition>, loaded: impl FnOnce() -> Cells) -> &mut RowEdit {
        let turn = self.next_turn();
        let blank = || {
            let (id, table, (values, is_deleted, fault)) = (id.clone(), table.clone(), Default::default());
            Arc::new(RowEdit { id, table, loaded: loaded(), values, is_deleted, fault, turn })
        };
        Arc::make_mut(Arc::make_mut(&mut self.rows).entry(id.clone()).or_insert_with(blank))
    }
}

impl RowEdit {
    /// Those of the row's present values that are not as they were loaded.
    pub fn differences(&self, mut now: Cells) -> Cells {
        now.retain(|(column, value)| self.loaded.iter().any(|(name, loaded)| name == column && loaded != value));
        now
    }
}
