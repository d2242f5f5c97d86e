//! The rows that an INSERT, UPDATE or DELETE would change.

use std::collections::HashMap;

use ide99_core::bound::Listing;
use ide99_core::impact::{Count, RowImpact};
use ide99_core::preview::{Doubts, RowTask, SAMPLE_ROWS};
use ide99_core::sql::{AffectedRows, RowChange, Selection};
use ide99_core::{ErrorCode, Failure};

use super::table::Table;
use super::{Board, Probe, cascades, hooks, sample, view};

/// The table that holds the rows which a statement changes: the one that it names, or the one behind its view.
pub(super) struct Stored {
    pub table: Table,
    /// For a view, this table's name for each of the view's columns.
    columns: Option<HashMap<String, String>>,
    assigned: Vec<String>,
}

pub(super) async fn preview(
    probe: &mut Probe<'_>,
    task: &RowTask,
    board: &mut Board<'_>,
    at: usize,
) -> Result<(), Failure> {
    let (change, Some(mut found)) = (&task.change, board.impact.statements[at].rows.clone()) else { return Ok(()) };
    let mut publish = |found: &RowImpact| board.update(at, |statement| statement.rows = Some(found.clone()));
    let mut doubts =
        Doubts { may_skip: change.may_skip_rows, is_provisional: task.is_provisional, ..Doubts::default() };
    let Some(named) = probe.table_named(&change.table).await? else {
        // The script may be about to create it.
        found.table = probe.name_for_new(&change.table).await?;
        (found.counted_as, found.is_followed) = (found.table.clone(), true);
        found.count = doubts.count(count(probe, change, None).await);
        publish(&found);
        return Ok(());
    };
    let stored = follow(probe, change, &named, &mut found, &mut doubts).await?;
    let picked = count(probe, change, Some(&named)).await;
    found.count = doubts.count(picked.clone());
    let selection = match &change.rows {
        AffectedRows::Selected(selection) if !doubts.is_rewritten => Some(selection),
        _ => None,
    };
    // The count and this go out together, so that a call never shows as a mere write with all its rows counted.
    if let Some(selection) = selection.filter(|_| picked != Ok(0) && stored.columns.is_none()) {
        found.every_row = probe.read(&selection.spared_row(&named.name)).await.is_ok_and(|spared| spared.is_empty());
    }
    let takes_rows = matches!(change.verb, ide99_core::sql::Verb::Update | ide99_core::sql::Verb::Delete);
    found.is_followed = !takes_rows || picked == Ok(0) || doubts.is_rewritten;
    publish(&found);

    let mut behind = None;
    if let Some(selection) = selection {
        let key = stored.key();
        if picked != Ok(0) {
            let is_few = found.count.limit().is_some_and(|rows| rows <= SAMPLE_ROWS);
            let shown: Vec<_> = key.iter().map(|(_, shown)| shown.clone()).collect();
            let (sample, listed) = sample::take(probe, &named, selection, &shown, is_few).await.unwrap_or_default();
            (found.sample, found.listing) = (sample, listed.and_then(|rows| stored.listing(&key, rows, &found)));
            // A key whose type has no `=` on the path would fail the write itself.
            if let Some(listing) = &found.listing
                && probe.read(&listing.versions()).await.is_err_and(|failure| failure.code != ErrorCode::Timeout)
            {
                found.listing = None;
            }
            publish(&found);
        }
        found.table_rows = Some(probe.rows_of(&stored.table, selection.only && stored.columns.is_none()).await);
        if stored.columns.is_some() {
            found.every_row = picked.is_ok_and(|rows| rows > 0 && found.table_rows == Some(Count::Exact(rows)));
            behind = (!key.is_empty() && stored.table.can_read).then(|| selection.behind(&named.name, &key));
        }
        publish(&found);
    }
    if !found.is_followed {
        let selection: Option<&Selection> = if stored.columns.is_some() { behind.as_ref() } else { selection };
        cascades::preview(probe, &stored.table, selection, &stored.assigned, &mut found).await?;
        publish(&found);
    }
    Ok(())
}

/// Goes through simple views to their table, and notes the triggers and rules on the way.
pub(super) async fn follow(
    probe: &Probe<'_>,
    change: &RowChange,
    named: &Table,
    found: &mut RowImpact,
    doubts: &mut Doubts,
) -> Result<Stored, Failure> {
    let assigned = match &change.rows {
        AffectedRows::Selected(selection) => selection.assignments.iter().map(|(column, _)| column.clone()).collect(),
        _ => Vec::new(),
    };
    let mut stored = Stored { table: named.clone(), columns: None, assigned };
    loop {
        let hooks = hooks::find(probe, &stored.table, change.verb, &stored.assigned).await?;
        hooks.add_to(found, None);
        doubts.may_skip |= hooks.may_skip || stored.table.has_row_security;
        doubts.is_rewritten |= hooks.has_instead_rule;
        let is_simple_view = stored.table.kind == "v" && !hooks.has_instead_rule && !hooks.has_instead_trigger;
        let Some((table, below)) = (if is_simple_view { view::base(probe, &stored.table).await? } else { None }) else {
            break;
        };
        let renamed = |(shown, column): (String, String)| Some((shown, below.get(&column)?.clone()));
        let assigned = stored.assigned.iter().filter_map(|column| below.get(column).cloned()).collect();
        let columns =
            stored.columns.map_or_else(|| below.clone(), |above| above.into_iter().filter_map(renamed).collect());
        stored = Stored { table, columns: Some(columns), assigned };
    }
    doubts.may_skip |= !stored.table.holds_rows();
    (found.table, found.counted_as) = (stored.table.name.clone(), stored.table.root.clone());
    found.through = stored.columns.is_some().then(|| named.name.clone());
    Ok(stored)
}

async fn count(probe: &mut Probe<'_>, change: &RowChange, table: Option<&Table>) -> Result<u64, Failure> {
    match (&change.rows, table) {
        (AffectedRows::Listed(rows), _) => Ok(*rows),
        (AffectedRows::Counted(query), _) => probe.count(query).await,
        (AffectedRows::Selected(selection), Some(table)) => {
            probe.count(&selection.select(&table.name, "pg_catalog.count(*)")).await
        }
        (AffectedRows::Selected(_), None) => {
            Err(Failure::new(ErrorCode::Refused, format!("{} does not exist now", change.table)))
        }
        (AffectedRows::Unknown(reason), _) => Err(Failure::new(ErrorCode::Refused, *reason)),
    }
}

impl Stored {
    /// The columns that tell the table's rows apart, each with the statement's name for it. Empty if there are none.
    pub(super) fn key(&self) -> Vec<(String, String)> {
        let key = self.table.key.iter().cloned();
        let Some(columns) = &self.columns else {
            // An inheriting table may repeat a key. Without one, only its place and its writer identify a row.
            let system: &[&str] = if self.table.key.is_empty() { &["tableoid", "ctid", "xmin"] } else { &["tableoid"] };
            let key = key.chain(system.iter().map(|column| (*column).to_owned())).filter(|_| self.table.holds_rows());
            return key.map(|column| (column.clone(), column)).collect();
        };
        let shown =
            |stored: String| Some((stored.clone(), columns.iter().find(|(_, column)| **column == stored)?.0.clone()));
        key.map(shown).collect::<Option<_>>().unwrap_or_default()
    }

    fn listing(&self, key: &[(String, String)], rows: Vec<Vec<String>>, found: &RowImpact) -> Option<Listing> {
        self.table.can_read.then(|| Listing {
            table: self.table.name.clone(),
            key: key.iter().map(|(stored, _)| stored.clone()).collect(),
            rows,
            can_lock: self.table.can_lock,
            is_whole_statement: found.is_whole_statement,
        })
    }
}
