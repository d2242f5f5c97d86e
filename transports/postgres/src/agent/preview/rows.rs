//! The rows that an INSERT, UPDATE or DELETE would change.

use ide99_core::impact::{Count, RowImpact, Sample, SampleCell};
use ide99_core::sql::{AffectedRows, Change, RowChange, Selection, quote_name};
use ide99_core::{ErrorCode, Failure, clip};
use serde_json::Value;

use super::table::Table;
use super::{Board, Probe, cascades, is_true, text};
use crate::agent::catalog::array;

const SAMPLE_ROWS: usize = 5;
const SAMPLE_COLUMNS: usize = 6;
const SAMPLE_CELL_CHARS: usize = 120;

/// The triggers that fire on the relations `$1` for the changes `$2` of the columns `$3`, and whether each may
/// skip a row: a BEFORE or INSTEAD row trigger, unless its every RETURN gives the record `$4`.
const TRIGGERS: &str = r"
    SELECT t.tgname, bool_or(t.tgtype & 1 = 1 AND t.tgtype & 66 <> 0
                             AND (l.lanname <> 'plpgsql' OR p.prosrc ~* ('\mreturn\M(?!\s+' || $4::text || '\s*;)')))
    FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid JOIN pg_language l ON l.oid = p.prolang
    WHERE t.tgrelid = ANY ($1::oid[]) AND t.tgtype & $2::int <> 0 AND t.tgenabled IN ('O', 'A')
      AND (NOT t.tgisinternal OR t.tgfoid >= 16384)
      AND ($3::name[] IS NULL OR cardinality(t.tgattr::int2[]) = 0 OR EXISTS (
          SELECT FROM pg_attribute WHERE attrelid = t.tgrelid AND attnum = ANY (t.tgattr) AND attname = ANY ($3)))
    GROUP BY 1 ORDER BY 1";

const HAS_RULES: &str = "SELECT FROM pg_rewrite WHERE ev_class = $1::oid AND ev_type <> '1' AND is_instead";

const COLUMNS: &str = "
    SELECT attname, format_type(atttypid, atttypmod),
           EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey)) AS is_key
    FROM pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'SELECT')
    ORDER BY is_key DESC, attnum";

pub(super) fn unknown(change: &RowChange) -> RowImpact {
    RowImpact {
        change: change.change,
        table: change.table.clone(),
        count: Count::Unknown("not counted".to_owned()),
        table_rows: None,
        every_row: false,
        sample: Sample::default(),
        cascades: Vec::new(),
        triggers: Vec::new(),
    }
}

/// In a script, earlier statements may change the rows, so a count is only an estimate.
pub(super) async fn preview(
    probe: &mut Probe<'_>,
    change: &RowChange,
    in_script: bool,
    board: &mut Board<'_>,
    at: usize,
) -> Result<(), Failure> {
    let mut found = unknown(change);
    let mut publish = |found: &RowImpact| board.update(at, |statement| statement.rows = Some(found.clone()));
    let Some(table) = probe.table_named(&change.table).await? else {
        found.count = Count::Unknown(format!("{} does not exist now", change.table));
        publish(&found);
        return Ok(());
    };
    let selection = match &change.rows {
        AffectedRows::Selected(selection) => Some(selection),
        _ => None,
    };
    let assigned: Vec<&str> =
        selection.iter().flat_map(|selection| &selection.assignments).map(|(column, _)| &**column).collect();
    let (triggers, triggers_may_skip) = triggers(probe, &table, change.change, &assigned).await?;
    found.triggers = triggers;

    let counted = match &change.rows {
        AffectedRows::Listed(rows) => Ok(*rows),
        AffectedRows::Counted(query) => probe.count(query).await,
        AffectedRows::Selected(selection) => probe.count(&selection.select(&table.name, "pg_catalog.count(*)")).await,
        AffectedRows::Unknown(reason) => Err(Failure::new(ErrorCode::Refused, *reason)),
    };
    let is_rewritten = !probe.catalog(HAS_RULES, &[Some(&table.oid)]).await?.is_empty();
    let may_skip = triggers_may_skip || change.may_skip_rows || table.has_row_security || !table.holds_rows();
    found.count = match &counted {
        Ok(rows) if in_script || is_rewritten || change.is_unrepeatable => Count::Estimate(*rows),
        Ok(rows) if may_skip => Count::AtMost(*rows),
        Ok(rows) => Count::Exact(*rows),
        Err(failure) => {
            estimate(probe, change).await.map_or_else(|| Count::Unknown(failure.message.clone()), Count::Estimate)
        }
    };
    // The count and this go out together, so that a call never shows as a mere write with all its rows counted.
    if let Some(selection) = selection.filter(|_| counted != Ok(0)) {
        found.every_row = probe.read(&selection.spared_row(&table.name)).await.is_ok_and(|spared| spared.is_empty());
    }
    publish(&found);

    let Some(selection) = selection else { return Ok(()) };
    if counted != Ok(0) {
        found.sample = sample(probe, &table, selection).await.unwrap_or_default();
        publish(&found);
    }
    found.table_rows = Some(probe.rows_of(&table, selection.only).await);
    publish(&found);
    if counted? > 0 {
        let is_exact = matches!(found.count, Count::Exact(_));
        let (cascades, triggers) = cascades::preview(probe, table, selection, &assigned, is_exact).await?;
        found.cascades = cascades;
        found.triggers.extend(triggers);
        publish(&found);
    }
    Ok(())
}

/// The triggers' names, and whether one of them may skip a row. No `columns` means any.
pub(super) async fn triggers(
    probe: &Probe<'_>,
    table: &Table,
    change: Change,
    columns: &[&str],
) -> Result<(Vec<String>, bool), Failure> {
    let (events, kept_record) = match change {
        Change::Insert => ("4", "new"),
        Change::Delete => ("8", "old"),
        Change::Update => ("16", "(new|old)"),
        Change::Merge => ("28", "new"),
    };
    let columns = (!columns.is_empty()).then(|| array(columns.iter().copied().map(Some)));
    let rows =
        probe.catalog(TRIGGERS, &[Some(&table.family), Some(events), columns.as_deref(), Some(kept_record)]).await?;
    Ok((rows.iter().map(|row| text(row, 0)).collect(), rows.iter().any(|row| is_true(row, 1))))
}

/// The planner's guess at the rows that go into the change.
async fn estimate(probe: &mut Probe<'_>, change: &RowChange) -> Option<u64> {
    let rows = probe.read(&format!("EXPLAIN (FORMAT JSON) {}", change.statement)).await.ok()?;
    let plan: Value = serde_json::from_str(rows.first()?.get(0)?).ok()?;
    let mut nodes = vec![&plan[0]["Plan"]];
    while let Some(node) = nodes.pop() {
        let children = node["Plans"].as_array().into_iter().flatten();
        if node["Node Type"] == "ModifyTable" && node["Relation Name"] == *change.table.name {
            let inputs =
                children.filter(|child| matches!(child["Parent Relationship"].as_str(), Some("Outer" | "Member")));
            return inputs.map(|input| input["Plan Rows"].as_u64()).sum();
        }
        nodes.extend(children);
    }
    None
}

async fn sample(probe: &mut Probe<'_>, table: &Table, selection: &Selection) -> Result<Sample, Failure> {
    let columns = probe.catalog(COLUMNS, &[Some(&table.oid)]).await?;
    let type_of = |name: &str| columns.iter().find(|column| column.get(0) == Some(name)).map(|column| text(column, 1));
    let changed: Vec<(&String, Option<String>)> = selection
        .assignments
        .iter()
        .filter_map(|(name, value)| {
            type_of(name).map(|to| (name, value.as_ref().map(|value| format!("CAST(({value}) AS {to})"))))
        })
        .take(SAMPLE_COLUMNS)
        .collect();
    let keys = columns.iter().filter(|column| is_true(column, 2)).count();
    let kept_count = if changed.is_empty() {
        SAMPLE_COLUMNS
    } else if keys == 0 {
        2
    } else {
        keys
    };
    let names = columns.iter().take(kept_count).map(|column| text(column, 0));
    let kept: Vec<String> = names.filter(|name| changed.iter().all(|(changed, _)| *changed != name)).collect();

    let names: Vec<String> = kept.iter().chain(changed.iter().map(|(name, _)| *name)).cloned().collect();
    let qualifier = selection.qualifier(&table.name);
    let old = names.iter().map(|name| format!("{qualifier}.{}", quote_name(name))).collect::<Vec<_>>().join(", ");
    let new: String = changed.iter().map(|(_, value)| format!(", {}", value.as_deref().unwrap_or("NULL"))).collect();
    let limited = |query: String| format!("{query} LIMIT {SAMPLE_ROWS}");
    // A new value may call something that the preview must not, such as nextval().
    let with_new = limited(selection.select_joined(&table.name, &format!("{old}{new}")));
    let with_new = if changed.is_empty() { None } else { probe.read(&with_new).await.ok() };
    let mut rows = match with_new {
        Some(rows) => rows,
        None => probe.read(&limited(selection.select(&table.name, &old))).await?,
    };
    // A join may give a row several times.
    rows.dedup_by(|one, other| keys > 0 && (0..names.len()).all(|at| one.get(at) == other.get(at)));
    let cells = |row: &tokio_postgres::SimpleQueryRow| {
        let value = |at: usize| row.get(at).map(|value| clip(value, SAMPLE_CELL_CHARS).into_owned());
        let cell = |at: usize| match at.checked_sub(kept.len()) {
            None => SampleCell::Kept(value(at)),
            Some(nth) if changed[nth].1.is_some() && row.len() > names.len() => {
                SampleCell::Changed { old: value(at), new: value(names.len() + nth) }
            }
            Some(_) => SampleCell::Replaced { old: value(at) },
        };
        (0..names.len()).map(cell).collect()
    };
    let rows = rows.iter().map(cells).collect();
    Ok(Sample { columns: names, rows })
}
