//! Measuring what a transaction has changed, before it commits.
//!
//! The server counts each table's changes itself, whatever made them. The queries ride on messages that a write sends
//! anyway; only the size of a table that lost more than a few rows costs a round trip.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use ide99_core::bound::{Blind, Bound, Changes, Destroyed, Destruction, Share, TableChange, Tally};
use ide99_core::sql::Name;
use ide99_core::{ErrorCode, Failure};
use serde::Deserialize;
use tokio_postgres::SimpleQueryRow;

use super::{Results, number, query};
use crate::connect::Session;

const RELATIONS: &str = include_str!("relations.sql");
const OWN_NAMES: &str = "SET LOCAL search_path = pg_catalog, pg_temp";
const COUNTERS: &str = "pg_stat_get_xact_tuples_inserted(c.oid), pg_stat_get_xact_tuples_updated(c.oid), \
    pg_stat_get_xact_tuples_deleted(c.oid)";
/// The rows that this backend has written to the catalogs that the guard reads.
pub(super) const DEFINITIONS_WRITTEN: &str = "\
    SELECT pg_catalog.sum(n) FROM pg_catalog.unnest('{pg_class, pg_attribute, pg_attrdef, pg_constraint, pg_index, \
        pg_inherits, pg_trigger, pg_rewrite, pg_policy, pg_proc, pg_type, pg_operator, pg_cast, pg_namespace, \
        pg_depend, pg_event_trigger, pg_authid, pg_auth_members, pg_amop, pg_amproc}'::pg_catalog.regclass[]) c,
    LATERAL (VALUES (pg_catalog.pg_stat_get_xact_tuples_inserted(c)), (pg_catalog.pg_stat_get_xact_tuples_updated(c)),
                    (pg_catalog.pg_stat_get_xact_tuples_deleted(c))) counted(n)";
const LARGE_OBJECTS: &str = "pg_largeobject_metadata";

#[derive(Deserialize)]
struct Relation {
    oid: u32,
    schema: String,
    name: String,
    kind: char,
    parent: Option<u32>,
    is_partition: bool,
    is_written: bool,
    is_heap: bool,
    file: u32,
    tablespace: u32,
    is_rewritten: bool,
    /// Number, name, type and its modifier. Listed only where the transaction could have changed them.
    columns: Option<Vec<(i16, String, u32, i32)>>,
    #[serde(default)]
    counters: [u64; 3],
    #[serde(default)]
    is_countable: bool,
    /// For a table that the role cannot count. The lower of two estimates, as too high a one would hide a sweep.
    #[serde(default)]
    estimated_rows: u64,
    #[serde(default)]
    is_in_extension: bool,
}

type Relations = BTreeMap<u32, Relation>;

/// What the backend had counted when the transaction began.
pub(super) struct Baseline {
    pub pid: i32,
    definitions_written: u64,
    counters: HashMap<u32, Tally>,
}

/// To follow BEGIN, on a connection that was opened `age` ago.
///
/// The counters keep earlier transactions' changes for a while, so a backend that is older than our connection, as a
/// pooler's is, gives those first. The cursor is read only at the end. It then lists the tables that were written by
/// that time, but as the catalog had them now, which shows what was dropped or truncated.
pub(super) fn opening(age: Duration) -> String {
    format!(
        "SELECT pg_catalog.set_config('ide99.path', pg_catalog.current_setting('search_path'), true); {OWN_NAMES};
         DECLARE ide99_before NO SCROLL CURSOR FOR {RELATIONS};
         SELECT * FROM (SELECT c.oid, {COUNTERS} FROM pg_class c WHERE c.relkind = 'r' AND (
             SELECT backend_start < statement_timestamp() - interval '{} microseconds'
             FROM pg_stat_get_activity(pg_backend_pid())) IS NOT FALSE) counted(oid, i, u, d)
         WHERE i + u + d > 0;
         SELECT pg_backend_pid(), ({DEFINITIONS_WRITTEN}), set_config('search_path', current_setting('ide99.path'), true)",
        age.as_micros()
    )
}

impl Baseline {
    pub(super) fn read(mut results: Results) -> Result<Self, Failure> {
        let last = results.pop().unwrap_or_default();
        let (pid, definitions_written) =
            last.first().and_then(|row| number(row, 0).zip(number(row, 1))).ok_or_else(unreadable)?;
        let tally =
            |row: &SimpleQueryRow| Some((number(row, 0)?, tally([number(row, 1)?, number(row, 2)?, number(row, 3)?])));
        let counters = results.pop().unwrap_or_default().iter().map(tally).collect::<Option<_>>();
        Ok(Self { pid, definitions_written, counters: counters.ok_or_else(unreadable)? })
    }

    /// Whether the transaction has run DDL, given results that end with those of [`DEFINITIONS_WRITTEN`].
    pub(super) fn has_defined_since(&self, mut results: Results) -> Result<bool, Failure> {
        let written = results.pop().and_then(|rows| number::<u64>(rows.first()?, 0));
        Ok(written.ok_or_else(unreadable)? > self.definitions_written)
    }
}

/// To end the last message before COMMIT. Nothing can write after it: not a trigger that defers itself again, nor a
/// cursor that COMMIT would run to its end.
pub(super) fn closing() -> String {
    let more = format!(
        ", 'counters', json_build_array({COUNTERS}),
         'is_countable', has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(c.relnamespace, 'USAGE')
                         AND NOT row_security_active(c.oid),
         'estimated_rows', coalesce(least(nullif(greatest(c.reltuples::bigint, 0), 0), nullif(pg_stat_get_live_tuples(c.oid), 0)), 0),
         'is_in_extension', h.is_exclusive IS TRUE AND EXISTS (
             SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')"
    );
    let now = RELATIONS.replace("/* more */", &more);
    format!(
        "SET TRANSACTION READ ONLY; {OWN_NAMES}; SET LOCAL jit = off;
         FETCH ALL FROM ide99_before; CLOSE ALL; {now}; SELECT current_setting('track_counts')::bool"
    )
}

/// The rows that count as one table's.
struct Group<'a> {
    table: &'a Relation,
    rows: Tally,
    estimated_rows: u64,
}

/// Takes the results of [`closing`] off the end of `results`.
pub(super) async fn changes(
    session: &Session,
    bound: &Bound,
    baseline: &Baseline,
    results: &mut Results,
    lock_timeout: Duration,
) -> Result<Changes, Failure> {
    let counts_are_on = results.pop().unwrap_or_default().first().is_some_and(|row| row.get(0) == Some("t"));
    let (after, before) = (relations(results.pop())?, relations(results.pop())?);
    // The person knows a table by the name that it had.
    let name = |table: &Relation| before.get(&table.oid).unwrap_or(table).qualified();
    let mut changes = Changes { destroyed: destroyed(&before, &after), ..Changes::default() };
    changes.unmeasured.extend((!counts_are_on).then_some(Blind::CountsOff));

    let mut groups: BTreeMap<u32, Group<'_>> = BTreeMap::new();
    for table in after.values() {
        let is_new = !before.contains_key(&table.oid);
        if table.is_written && !table.is_heap {
            changes.unmeasured.push(Blind::Table(name(table)));
        }
        let earlier = baseline.counters.get(&table.oid).copied().unwrap_or_default();
        let rows = tally(table.counters).with(earlier, u64::saturating_sub);
        // DDL writes to the catalogs, and an extension fills its own tables.
        let is_definition =
            table.schema == "pg_catalog" && table.name != LARGE_OBJECTS || is_new && table.is_in_extension;
        if rows.total() == 0 || is_definition && !bound.shows(&name(table)) {
            continue;
        }
        let root = lineage(&after, table).find(|table| !table.is_partition).unwrap_or(table);
        let owner = lineage(&after, root).find(|table| bound.shows(&name(table))).unwrap_or(root);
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

fn destroyed(before: &Relations, after: &Relations) -> Vec<Destruction> {
    let mut destroyed = Vec::new();
    for old in before.values().filter(|old| old.kind != 'f' && old.schema != "pg_catalog") {
        let what = match after.get(&old.oid) {
            None if old.columns.is_none() && old.kind == 'p' => None,
            None => Some(Destroyed::Table),
            Some(new) if new.file != old.file && !new.is_rewritten && new.tablespace == old.tablespace => {
                Some(Destroyed::Rows)
            }
            Some(new) => {
                let remains = |(number, _, type_oid, modifier): &&(i16, String, u32, i32)| {
                    new.columns
                        .iter()
                        .flatten()
                        .any(|column| (column.0, column.2, column.3) == (*number, *type_oid, *modifier))
                };
                old.columns
                    .iter()
                    .flatten()
                    .find(|column| !remains(column))
                    .map(|column| Destroyed::Column(column.1.clone()))
            }
        };
        let ancestors = || lineage(before, old).skip(1).map(Relation::qualified).collect();
        destroyed.extend(what.map(|what| Destruction { what, table: old.qualified(), ancestors: ancestors() }));
    }
    destroyed
}

/// The table, its parent, and so on.
fn lineage<'a>(all: &'a Relations, table: &'a Relation) -> impl Iterator<Item = &'a Relation> {
    std::iter::successors(Some(table), |table| all.get(&table.parent?))
}

impl Relation {
    fn qualified(&self) -> Name {
        Name { schema: Some(self.schema.clone()), name: self.name.clone() }
    }
}

fn relations(rows: Option<Vec<SimpleQueryRow>>) -> Result<Relations, Failure> {
    let parse = |row: &SimpleQueryRow| serde_json::from_str(row.get(0)?).ok().map(|table: Relation| (table.oid, table));
    let all: Option<Relations> = rows.and_then(|rows| rows.iter().map(parse).collect());
    // The large objects' table is always among them.
    all.filter(|all| !all.is_empty()).ok_or_else(unreadable)
}

fn tally([inserted, updated, deleted]: [u64; 3]) -> Tally {
    Tally { inserted, updated, deleted }
}

pub(super) fn unreadable() -> Failure {
    Failure::new(
        ErrorCode::SqlError,
        "The server's count of the changes could not be read, so they cannot be committed",
    )
}
