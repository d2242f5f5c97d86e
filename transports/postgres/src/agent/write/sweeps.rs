//! From the server's counters to the changes that the core judges: by the tables that the person knows, each with the
//! share of it that was taken.

use std::collections::BTreeMap;
use std::time::Duration;

use ide99_core::Failure;
use ide99_core::bound::{Bound, Changes, Share, TableChange, Tally};
use tokio_postgres::SimpleQueryRow;

use super::measure::{Measurement, Relation, lineage};
use super::{Results, number, query};
use crate::connect::Session;

const LARGE_OBJECTS: &str = "pg_largeobject_metadata";

/// The rows that count as one table's.
struct Group<'a> {
    table: &'a Relation,
    rows: Tally,
    estimated_rows: u64,
}

/// Only the size of a table that lost more than a few rows costs a round trip.
pub(super) async fn changes(
    session: &Session,
    bound: &Bound,
    measured: &Measurement,
    lock_timeout: Duration,
) -> Result<Changes, Failure> {
    let (before, after, name) = (&measured.before, &measured.after, |table| measured.name(table));
    let mut changes =
        Changes { destroyed: measured.destroyed(), unmeasured: measured.unmeasured(), ..Changes::default() };

    let mut groups: BTreeMap<u32, Group<'_>> = BTreeMap::new();
    for table in after.values() {
        let is_new = !before.contains_key(&table.oid);
        let rows = measured.rows(table);
        // DDL writes to the catalogs, and an extension fills its own tables.
        let is_definition =
            table.schema == "pg_catalog" && table.name != LARGE_OBJECTS || is_new && table.is_in_extension;
        if rows.total() == 0 || is_definition && !bound.shows(&name(table)) {
            continue;
        }
        let root = lineage(after, table).find(|table| !table.is_partition).unwrap_or(table);
        let owner = lineage(after, root).find(|table| bound.shows(&name(table))).unwrap_or(root);
        let group =
            groups.entry(owner.oid).or_insert(Group { table: owner, rows: Tally::default(), estimated_rows: 0 });
        group.rows = group.rows.with(rows, u64::saturating_add);
        group.estimated_rows += table.estimated_rows;
    }

    let is_counted = |group: &&Group<'_>| {
        group.rows.may_sweep() && group.table.is_countable && before.contains_key(&group.table.oid)
    };
    let counts: Vec<_> =
        groups.values().filter(is_counted).map(|group| group.count(bound.shows(&name(group.table)))).collect();
    let mut counted = match counts.is_empty() {
        true => Results::new(),
        false => {
            query(session, &format!("SET LOCAL lock_timeout = {}; {}", lock_timeout.as_millis(), counts.join(";")))
                .await?
        }
    }
    .into_iter();
    for group in groups.values() {
        let share = match before.contains_key(&group.table.oid) {
            _ if is_counted(&group) => counted.next().and_then(|rows| group.share(rows.first()?)),
            true => (group.estimated_rows > 0).then_some(Share { taken: group.rows.taken(), of: group.estimated_rows }),
            false => Some(Share { taken: 0, of: 0 }),
        };
        let share = share.filter(|_| group.rows.may_sweep());
        let change =
            TableChange { table: name(group.table), rows: group.rows, is_partitioned: group.table.kind == 'p', share };
        // A script may put a new table in an old one's place.
        match changes.tables.iter_mut().find(|known| known.table == change.table) {
            Some(known) => {
                (known.rows, known.share) = (known.rows.with(change.rows, u64::saturating_add), known.share.or(share))
            }
            None => changes.tables.push(change),
        }
    }
    changes
        .tables
        .sort_by_key(|change| std::cmp::Reverse((change.rows.deleted, change.rows.updated, change.rows.inserted)));
    Ok(changes)
}

impl Group<'_> {
    /// Counts the rows that are there now, and those that the transaction left alone, until they are plainly the most.
    fn count(&self, with_children: bool) -> String {
        let only = if with_children || self.table.kind == 'p' { "" } else { "ONLY " };
        let enough = self.rows.total().saturating_add(self.rows.taken()).saturating_add(1);
        let rows = format!("SELECT xmin FROM {only}{} LIMIT {enough}", self.table.qualified());
        format!("SELECT count(*), count(*) FILTER (WHERE age(xmin) > 0) FROM ({rows}) rows")
    }

    /// A row that was updated twice, or inserted and then updated, is not two of the table's earlier rows.
    fn share(&self, counted: &SimpleQueryRow) -> Option<Share> {
        let (now, untouched): (u64, u64) = (number(counted, 0)?, number(counted, 1)?);
        let of = (now + self.rows.deleted).saturating_sub(self.rows.inserted);
        Some(Share { taken: of.saturating_sub(untouched).min(self.rows.taken()), of })
    }
}
