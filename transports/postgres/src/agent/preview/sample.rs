//! A few of the rows that an UPDATE or DELETE would change, with their new values and their keys.

use ide99_core::Failure;
use ide99_core::impact::{Sample, SampleCell};
use ide99_core::preview::{SAMPLE_ROWS, excerpts};
use ide99_core::sql::{Selection, quote_name};
use tokio_postgres::SimpleQueryRow;

use super::table::Table;
use super::{Probe, is_true, text};

const SAMPLE_COLUMNS: usize = 6;
/// A join may give a row several times, so more are read where all are to be listed.
const JOINED_ROWS: usize = 200;

const COLUMNS: &str = "
    SELECT attname, format_type(atttypid, atttypmod), attname = ANY ($2::name[]) AS is_key
    FROM pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'SELECT')
    ORDER BY is_key DESC, attnum";

/// The sample, and if `is_few` and these are all the rows, each one's values in the columns `key`.
pub(super) async fn take(
    probe: &mut Probe<'_>,
    table: &Table,
    selection: &Selection,
    key: &[String],
    is_few: bool,
) -> Result<(Sample, Option<Vec<Vec<String>>>), Failure> {
    let key_names = crate::agent::catalog::array(key.iter().map(|column| Some(&**column)));
    let columns = probe.catalog(COLUMNS, &[Some(&table.oid), Some(&key_names)]).await?;
    let type_of = |name: &str| columns.iter().find(|column| column.get(0) == Some(name)).map(|column| text(column, 1));
    let changed: Vec<(&String, Option<String>)> = selection
        .assignments
        .iter()
        .filter_map(|(name, value)| {
            type_of(name).map(|to| (name, value.as_ref().map(|value| format!("CAST(({value}) AS {to})"))))
        })
        .take(SAMPLE_COLUMNS)
        .collect();
    let kept_count = match columns.iter().filter(|column| is_true(column, 2)).count() {
        _ if changed.is_empty() => SAMPLE_COLUMNS,
        0 => 2,
        keys => keys,
    };
    let names = columns.iter().take(kept_count).map(|column| text(column, 0));
    let kept: Vec<String> = names.filter(|name| changed.iter().all(|(changed, _)| *changed != name)).collect();

    let names: Vec<String> = kept.iter().chain(changed.iter().map(|(name, _)| *name)).cloned().collect();
    let (qualifier, key) = (selection.qualifier(&table.name), if table.can_read { key } else { &[] });
    let old: Vec<_> = key.iter().chain(&names).map(|name| format!("{qualifier}.{}", quote_name(name))).collect();
    let new: String = changed.iter().map(|(_, value)| format!(", {}", value.as_deref().unwrap_or("NULL"))).collect();
    let limit = if is_few { JOINED_ROWS } else { SAMPLE_ROWS as usize };
    let limited = |query: String| format!("{query} LIMIT {limit}");
    // A new value may call something that the preview must not, such as nextval().
    let with_new = limited(selection.select_joined(&table.name, &format!("{}{new}", old.join(", "))));
    let with_new = if changed.is_empty() { None } else { probe.read(&with_new).await.ok() };
    let read = match with_new.filter(|rows| !is_few || rows.len() < limit) {
        Some(rows) => rows,
        None => probe.read(&limited(selection.select(&table.name, &old.join(", ")))).await?,
    };
    let key_of = |row: &SimpleQueryRow| (0..key.len()).map(|at| text(row, at)).collect::<Vec<_>>();
    let mut rows: Vec<&SimpleQueryRow> = Vec::new();
    for row in &read {
        if key.is_empty() || rows.iter().all(|known| key_of(known) != key_of(row)) {
            rows.push(row);
        }
    }
    let is_all = is_few && !key.is_empty() && (1..=SAMPLE_ROWS as usize).contains(&rows.len());
    let cells = |row: &&SimpleQueryRow| {
        let cell = |at: usize| {
            let nth = at.checked_sub(kept.len());
            let is_known = nth.is_some_and(|nth| changed[nth].1.is_some()) && row.len() > old.len();
            let (old, new) =
                excerpts(row.get(key.len() + at), nth.filter(|_| is_known).and_then(|nth| row.get(old.len() + nth)));
            match nth {
                None => SampleCell::Kept(old),
                Some(_) if is_known => SampleCell::Changed { old, new },
                Some(_) => SampleCell::Replaced { old },
            }
        };
        (0..names.len()).map(cell).collect()
    };
    let shown = rows.iter().take(SAMPLE_ROWS as usize).map(cells).collect();
    Ok((Sample { columns: names, rows: shown }, is_all.then(|| rows.into_iter().map(key_of).collect())))
}
