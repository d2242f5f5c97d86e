//! The table that a write to a simple view really changes.

use std::collections::HashMap;

use ide99_core::Failure;

use super::table::Table;
use super::{Probe, text};

/// For a view that the server updates by itself: the one relation that it reads, and each column that is plainly one
/// of that relation's. A subquery's outputs are in the same tree, so a column with two candidates is left out.
const BASE: &str = r"
    SELECT base.oid, shown.attname, (
        SELECT min(stored.attname::text)
        FROM regexp_matches(r.ev_action::text, ':resno (\d+) :resname (?:\\.|[^ \\])+ :ressortgroupref \d+ :resorigtbl (\d+) :resorigcol (\d+)', 'g') origin
        JOIN pg_attribute stored ON stored.attrelid = base.oid AND stored.attnum = origin[3]::int
        WHERE origin[1]::int = shown.attnum AND origin[2]::oid = base.oid HAVING count(DISTINCT stored.attnum) = 1)
    FROM pg_rewrite r JOIN pg_attribute shown ON shown.attrelid = r.ev_class AND shown.attnum > 0, LATERAL (
        SELECT relid[1]::oid FROM regexp_matches(r.ev_action::text, ':relid (\d+)', 'g') WITH ORDINALITY found(relid, place)
        WHERE relid[1]::oid <> r.ev_class ORDER BY place LIMIT 1) base(oid)
    WHERE r.ev_class = $1::oid AND r.ev_type = '1' AND pg_relation_is_updatable(r.ev_class, false) <> 0";

/// The relation behind the view, and its name for each of the view's columns that is one of its own.
pub(super) async fn base(probe: &Probe<'_>, view: &Table) -> Result<Option<(Table, HashMap<String, String>)>, Failure> {
    let rows = probe.catalog(BASE, &[Some(&view.oid)]).await?;
    let Some(first) = rows.first() else { return Ok(None) };
    let columns = rows.iter().filter_map(|row| Some((text(row, 1), row.get(2)?.to_owned()))).collect();
    Ok(probe.table(&text(first, 0)).await?.map(|table| (table, columns)))
}
