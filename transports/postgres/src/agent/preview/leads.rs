//! The rows that a statement's own condition picks, as a lead to those that it has just changed.

use ide99_core::Failure;
use ide99_core::impact::RowImpact;
use ide99_core::preview::Doubts;
use ide99_core::sql::{self, AffectedRows, Name, RowChange, Selection};
use ide99_core::undo::TableFacts;
use tokio_postgres::SimpleQueryRow;

use super::{Probe, rows};

const MAX_LEADS: usize = 200;

impl Probe<'_> {
    /// Each row has a table's oid, and its rows' versions as `(0,1)734 (0,2)734`. A condition that the guard does not
    /// find harmless, or that fails, gives none.
    pub(in crate::agent) async fn leads(
        &mut self,
        statements: &[&str],
        changed: &[&TableFacts],
        most: u64,
    ) -> Vec<SimpleQueryRow> {
        let mut found = Vec::new();
        let changes = statements.iter().flat_map(|statement| sql::row_changes(statement));
        let changes: Vec<_> =
            changes.filter(|it| matches!(it.rows, AffectedRows::Selected(_))).take(MAX_LEADS).collect();
        for change in changes {
            let Ok(Some((table, selection))) = self.stored_selection(&change, changed).await else { continue };
            found.extend(self.versions(&table, &selection, most).await);
        }
        found
    }

    /// The same for one selection from a table.
    pub(in crate::agent) async fn versions(
        &mut self,
        table: &Name,
        selection: &Selection,
        most: u64,
    ) -> Vec<SimpleQueryRow> {
        let picked = selection.select(table, &format!("{0}.tableoid, {0}.ctid, {0}.xmin", selection.qualifier(table)));
        let query = format!(
            "SELECT t.tableoid, pg_catalog.string_agg(pg_catalog.concat(t.ctid, t.xmin), ' ') FROM ({picked} LIMIT {}) t GROUP BY 1",
            most.saturating_mul(2)
        );
        self.read(&query).await.unwrap_or_default()
    }

    /// The changed tables come first, as the writer may have had another search path.
    async fn stored_selection(
        &self,
        change: &RowChange,
        changed: &[&TableFacts],
    ) -> Result<Option<(Name, Selection)>, Failure> {
        let AffectedRows::Selected(selection) = &change.rows else { return Ok(None) };
        if let Some(table) = changed.iter().find_map(|table| table.called(&change.table)) {
            return Ok(Some((table.clone(), selection.clone())));
        }
        let Some(view) = self.table_named(&change.table).await?.filter(|named| named.kind == "v") else {
            return Ok(None);
        };
        let mut unused = RowImpact::uncounted(change.verb, change.table.clone());
        let stored = rows::follow(self, change, &view, &mut unused, &mut Doubts::default()).await?;
        let key = stored.key();
        Ok((!key.is_empty()).then(|| (stored.table.name.clone(), selection.behind(&view.name, &key))))
    }
}
