//! Measuring what a transaction has changed, before it commits.
//!
//! The server counts each table's changes itself, whatever made them. The queries ride on messages that a write sends
//! anyway.

use std::collections::{BTreeMap, HashMap};

use ide99_core::bound::{Blind, Destroyed, Destruction, Tally};
use ide99_core::sql::Name;
use ide99_core::{ErrorCode, Failure};
use serde::Deserialize;
use tokio_postgres::SimpleQueryRow;
use tokio_postgres::types::Type;

use super::{Results, number};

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
/// The savepoint that [`closing`] sets. What follows it is read-only until it is rolled back to.
pub(in crate::agent) const MEASURED: &str = "ide99_measured";

#[derive(Deserialize)]
pub(super) struct Relation {
    pub oid: u32,
    pub schema: String,
    pub name: String,
    pub kind: char,
    parent: Option<u32>,
    pub is_partition: bool,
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
    pub is_countable: bool,
    /// For a table that the role cannot count. The lower of two estimates, as too high a one would hide a sweep.
    #[serde(default)]
    pub estimated_rows: u64,
    #[serde(default)]
    pub is_in_extension: bool,
}

pub(super) type Relations = BTreeMap<u32, Relation>;

/// What the backend had counted when the transaction began.
pub(in crate::agent) struct Baseline {
    pub pid: i32,
    definitions_written: u64,
    pub counters: HashMap<u32, Tally>,
}

/// To follow BEGIN. `is_new` is as for [`baseline`].
///
/// The cursor is read only at the end. It then lists the tables that were written by that time, but as the catalog had
/// them now, which shows what was dropped or truncated.
pub(in crate::agent) fn opening(is_new: &str) -> String {
    format!(
        "SELECT pg_catalog.set_config('ide99.path', pg_catalog.current_setting('search_path'), true); {OWN_NAMES};
         DECLARE ide99_before NO SCROLL CURSOR FOR {RELATIONS};
         {}, set_config('search_path', current_setting('ide99.path'), true)",
        baseline(is_new)
    )
}

/// The counters keep earlier transactions' changes for a while, so a backend gives those first, unless the condition
/// `is_new` says that it has had none.
pub(in crate::agent) fn baseline(is_new: &str) -> String {
    format!(
        "SELECT * FROM (SELECT c.oid, {COUNTERS} FROM pg_class c WHERE c.relkind = 'r' AND NOT {is_new}) counted(oid, i, u, d)
         WHERE i + u + d > 0;
         SELECT pg_backend_pid(), ({DEFINITIONS_WRITTEN})"
    )
}

impl Baseline {
    pub(in crate::agent) fn read(mut results: Results) -> Result<Self, Failure> {
        let last = results.pop().unwrap_or_default();
        let (pid, definitions_written) =
            last.first().and_then(|row| number(row, 0).zip(number(row, 1))).ok_or_else(unreadable)?;
        let counters = results.pop().unwrap_or_default().iter().map(counted).collect::<Option<_>>();
        Ok(Self { pid, definitions_written, counters: counters.ok_or_else(unreadable)? })
    }

    /// Whether the transaction has run DDL, given results that end with those of [`DEFINITIONS_WRITTEN`].
    pub(super) fn has_defined_since(&self, mut results: Results) -> Result<bool, Failure> {
        let written = results.pop().and_then(|rows| number::<u64>(rows.first()?, 0));
        Ok(written.ok_or_else(unreadable)? > self.definitions_written)
    }
}

/// To follow the last statement. `cursors` are those to close: the one that [`opening`] declares, or `ALL`.
pub(in crate::agent) fn closing(cursors: &str) -> String {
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
        "SAVEPOINT {MEASURED}; SET TRANSACTION READ ONLY; {OWN_NAMES}; SET LOCAL jit = off;
         FETCH ALL FROM ide99_before; CLOSE {cursors}; {now};
         SELECT * FROM (SELECT c.oid, {COUNTERS}, c.relname FROM pg_class c WHERE c.oid < 16384 AND c.relkind = 'r') counted(oid, i, u, d)
         WHERE i + u + d > 0;
         SELECT current_setting('track_counts')::bool, pg_current_xact_id_if_assigned(), current_setting('transaction_isolation')"
    )
}

/// What the server has counted, table by table.
pub(in crate::agent) struct Measurement {
    pub pid: i32,
    /// `None` if it has written nothing.
    pub transaction: Option<u64>,
    pub keeps_snapshot: bool,
    pub(super) before: Relations,
    pub(super) after: Relations,
    counts_are_on: bool,
    /// The names of those that were written.
    catalogs: Vec<String>,
    earlier: HashMap<u32, Tally>,
}

impl Measurement {
    /// Takes the results of [`closing`] off the end of `results`.
    pub(in crate::agent) fn read(results: &mut Results, baseline: &Baseline) -> Result<Self, Failure> {
        let last = results.pop().and_then(|mut rows| rows.pop()).ok_or_else(unreadable)?;
        let is_written =
            |row: &&SimpleQueryRow| counted(row).is_none_or(|(oid, rows)| baseline.counters.get(&oid) != Some(&rows));
        let catalogs = results.pop().unwrap_or_default();
        let catalogs =
            catalogs.iter().filter(is_written).map(|row| row.get(4).unwrap_or_default().to_owned()).collect();
        let (after, before) = (relations(results.pop())?, relations(results.pop())?);
        Ok(Self {
            pid: baseline.pid,
            transaction: number(&last, 1),
            keeps_snapshot: !last.get(2).is_some_and(|isolation| isolation.starts_with("read ")),
            before,
            after,
            counts_are_on: last.get(0) == Some("t"),
            catalogs,
            earlier: baseline.counters.clone(),
        })
    }

    /// The person knows a table by the name that it had.
    pub(super) fn name(&self, table: &Relation) -> Name {
        self.before.get(&table.oid).unwrap_or(table).qualified()
    }

    pub(super) fn rows(&self, table: &Relation) -> Tally {
        tally(table.counters).with(self.earlier.get(&table.oid).copied().unwrap_or_default(), u64::saturating_sub)
    }

    /// Each changed table that holds rows itself, with its oid, apart from the catalogs.
    pub(in crate::agent) fn leaves(&self) -> impl Iterator<Item = (u32, Name, Tally)> {
        let tables = self.after.values().filter(|table| table.schema != "pg_catalog");
        tables.map(|table| (table.oid, self.name(table), self.rows(table))).filter(|(.., rows)| rows.total() > 0)
    }

    /// All that the backend has counted by now, its earlier transactions included.
    pub(in crate::agent) fn counters(&self) -> HashMap<u32, Tally> {
        self.earlier
            .clone()
            .into_iter()
            .chain(self.after.values().map(|table| (table.oid, tally(table.counters))))
            .collect()
    }

    pub(in crate::agent) fn destroyed(&self) -> Vec<Destruction> {
        destroyed(&self.before, &self.after)
    }

    pub(in crate::agent) fn unmeasured(&self) -> Vec<Blind> {
        let tables = self.after.values().filter(|table| table.is_written && !table.is_heap);
        (!self.counts_are_on)
            .then_some(Blind::CountsOff)
            .into_iter()
            .chain(tables.map(|it| Blind::Table(self.name(it))))
            .collect()
    }

    pub(in crate::agent) fn has_written_catalogs(&self) -> bool {
        !self.catalogs.is_empty()
    }

    pub(in crate::agent) fn has_written_large_objects(&self) -> bool {
        self.catalogs.iter().any(|name| name.starts_with("pg_largeobject"))
    }
}

/// A row that has an oid and [`COUNTERS`].
fn counted(row: &SimpleQueryRow) -> Option<(u32, Tally)> {
    Some((number(row, 0)?, tally([number(row, 1)?, number(row, 2)?, number(row, 3)?])))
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
                    let mut columns = new.columns.iter().flatten();
                    columns.any(|column| column.0 == *number && holds((column.2, column.3), (*type_oid, *modifier)))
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

/// Whether a type, with its modifier, is the old one or only a wider kind of text.
fn holds(new: (u32, i32), old: (u32, i32)) -> bool {
    // No limit is -1.
    let length =
        |(oid, modifier): (u32, i32)| [Type::TEXT.oid(), Type::VARCHAR.oid()].contains(&oid).then_some(modifier as u32);
    new == old || length(new).zip(length(old)).is_some_and(|(new, old)| new >= old)
}

/// The table, its parent, and so on.
pub(super) fn lineage<'a>(all: &'a Relations, table: &'a Relation) -> impl Iterator<Item = &'a Relation> {
    std::iter::successors(Some(table), |table| all.get(&table.parent?))
}

impl Relation {
    pub(super) fn qualified(&self) -> Name {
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
