//! What foreign keys would do to other tables.

use ide99_core::Failure;
use ide99_core::impact::{Cascade, CascadeAction, Count};
use ide99_core::sql::{Change, Selection};

use super::table::Table;
use super::{Probe, rows, text};
use crate::agent::catalog::array;

const MAX_TABLES: usize = 30;

/// The keys that refer to table `$1`: for a DELETE if `$2` is NULL, else for an UPDATE of the columns `$2`.
/// Partitions of the referring table are covered by its own key.
const KEYS: &str = "
    SELECT k.conrelid::oid, CASE WHEN $2::name[] IS NULL THEN k.confdeltype ELSE k.confupdtype END,
           (SELECT string_agg(format('parent.%I = child.%I', p.attname, c.attname), ' AND ')
            FROM unnest(k.confkey, k.conkey) pair(parent, child)
            JOIN pg_attribute p ON p.attrelid = k.confrelid AND p.attnum = pair.parent
            JOIN pg_attribute c ON c.attrelid = k.conrelid AND c.attnum = pair.child)
    FROM pg_constraint k
    WHERE k.contype = 'f' AND k.confrelid = $1::oid
      AND NOT EXISTS (SELECT FROM pg_constraint whole WHERE whole.oid = k.conparentid AND whole.confrelid = k.confrelid)
      AND ($2 IS NULL OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = ANY (k.confkey) AND attname = ANY ($2)))
    ORDER BY k.conrelid::regclass::text, k.conname";

/// A foreign key between two of the tables found.
struct Key {
    parent: usize,
    child: usize,
    action: CascadeAction,
    join: String,
}

impl Key {
    fn test(&self) -> String {
        format!("EXISTS (SELECT FROM ide99_gone_{} parent WHERE {})", self.parent, self.join)
    }
}

/// The cascades of an UPDATE of the `assigned` columns, or of a DELETE, and the triggers that they fire.
pub(super) async fn preview(
    probe: &mut Probe<'_>,
    root: Table,
    selection: &Selection,
    assigned: &[&str],
    root_is_exact: bool,
) -> Result<(Vec<Cascade>, Vec<String>), Failure> {
    let (tables, keys, is_whole) = find_keys(probe, root, assigned).await?;
    let (with, gone, is_cyclic) = deleted_rows(&tables, &keys, selection);
    let (mut cascades, mut triggers) = (Vec::new(), Vec::new());
    let mut groups: Vec<(usize, CascadeAction)> = Vec::new();
    groups.extend(keys.iter().map(|key| (key.child, key.action)));
    for (at, &(child, action)) in groups.iter().enumerate().filter(|(at, group)| !groups[..*at].contains(group)) {
        let table = &tables[child];
        let same =
            keys[at..].iter().filter(|key| (key.child, key.action) == (child, action) && gone.contains(&key.parent));
        let mut test = format!("({})", same.map(Key::test).collect::<Vec<_>>().join(" OR "));
        // A row that is deleted anyway neither blocks nor changes.
        if assigned.is_empty() && gone.contains(&child) && (action != CascadeAction::Deleted || child == 0) {
            test += &format!(
                " AND NOT EXISTS (SELECT FROM ide99_gone_{child} WHERE ide99_table = child.tableoid AND ide99_row = child.ctid)"
            );
        }
        let count = match probe
            .count(&format!("{with} SELECT pg_catalog.count(*) FROM {} WHERE {test}", source(table)))
            .await
        {
            Ok(0) if !table.has_row_security => continue,
            Ok(rows) if !root_is_exact || !assigned.is_empty() => Count::Estimate(rows),
            Ok(rows) if is_cyclic || !is_whole || table.has_row_security => Count::AtLeast(rows),
            Ok(rows) => Count::Exact(rows),
            Err(failure) => Count::Unknown(failure.message),
        };
        cascades.push(Cascade { table: table.name.to_string(), action, count });
        if action != CascadeAction::Blocks {
            let change = if action == CascadeAction::Deleted { Change::Delete } else { Change::Update };
            let (fired, _) = rows::triggers(probe, table, change, &[]).await?;
            triggers.extend(fired.into_iter().map(|trigger| format!("{trigger} ({})", table.name)));
        }
    }
    Ok((cascades, triggers))
}

/// A foreign key does not reach inheriting tables, but it does reach partitions.
fn source(table: &Table) -> String {
    format!("{}{} child", if table.kind == "p" { "" } else { "ONLY " }, table.name)
}

/// The tables, the root first; the keys between them; and whether these are all.
async fn find_keys(probe: &Probe<'_>, root: Table, assigned: &[&str]) -> Result<(Vec<Table>, Vec<Key>, bool), Failure> {
    let columns = (!assigned.is_empty()).then(|| array(assigned.iter().copied().map(Some)));
    let (mut tables, mut keys, mut losing_rows) = (vec![root], Vec::new(), vec![0]);
    let mut next = 0;
    while let Some(&parent) = losing_rows.get(next) {
        next += 1;
        for row in probe.catalog(KEYS, &[Some(&tables[parent].oid), columns.as_deref()]).await? {
            let oid = text(&row, 0);
            let child = tables.iter().position(|table| table.oid == oid).unwrap_or(tables.len());
            if child == MAX_TABLES {
                return Ok((tables, keys, false));
            } else if child == tables.len() {
                let Some(table) = probe.table(&oid).await? else { continue };
                tables.push(table);
            }
            let action = match row.get(1) {
                Some("c") if columns.is_none() => CascadeAction::Deleted,
                Some("c") => CascadeAction::Updated,
                Some("n") => CascadeAction::SetToNull,
                Some("d") => CascadeAction::SetToDefault,
                _ => CascadeAction::Blocks,
            };
            if action == CascadeAction::Deleted && !losing_rows.contains(&child) {
                losing_rows.push(child);
            }
            keys.push(Key { parent, child, action, join: text(&row, 2) });
        }
    }
    Ok((tables, keys, true))
}

/// A WITH clause that defines the rows that each table loses, those tables, and whether a cycle was cut short.
fn deleted_rows(tables: &[Table], keys: &[Key], selection: &Selection) -> (String, Vec<usize>, bool) {
    let columns = |of: &str| format!("{of}.tableoid AS ide99_table, {of}.ctid AS ide99_row, {of}.*");
    let root = &tables[0].name;
    let mut with = format!(
        "WITH ide99_gone_0 AS NOT MATERIALIZED ({})",
        selection.select(root, &columns(&selection.qualifier(root)))
    );
    let deleting = || keys.iter().filter(|key| key.action == CascadeAction::Deleted);
    let (mut gone, mut is_cyclic) = (vec![0], deleting().any(|key| key.child == 0));
    loop {
        let reached =
            || deleting().filter(|key| gone.contains(&key.parent) && !gone.contains(&key.child)).map(|key| key.child);
        let is_ready = |child: &usize| deleting().all(|key| key.child != *child || gone.contains(&key.parent));
        let Some(child) = reached().find(is_ready).or_else(|| reached().next()) else { return (with, gone, is_cyclic) };
        is_cyclic |= !is_ready(&child);
        let tests: Vec<_> =
            deleting().filter(|key| key.child == child && gone.contains(&key.parent)).map(Key::test).collect();
        with += &format!(
            ", ide99_gone_{child} AS (SELECT {} FROM {} WHERE {})",
            columns("child"),
            source(&tables[child]),
            tests.join(" OR ")
        );
        gone.push(child);
    }
}
