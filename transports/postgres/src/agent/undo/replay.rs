//! Putting kept rows back, in one statement, and finding out what that did.
//!
//! Foreign keys are checked at the statement's end, so rings of them need no order. The rows reach the server in
//! batches, as settings of the transaction: that takes no privilege, leaves nothing behind and keeps our memory flat.

use std::collections::{BTreeMap, HashMap};
use std::io;

use ide99_core::bound::Tally;
use ide99_core::sql::quote_name;
use ide99_core::undo::{Conflict, Refusal};
use ide99_core::{ErrorCode, Failure};
use ide99_undo::{Cells, Row, Rows, Section};
use serde_json::json;
use tokio_postgres::SimpleQueryRow;
use tokio_postgres::types::Type;

use super::facts::oids;
use super::locate::Locator;
use super::rows::{self, PINNED, Place, UNPINNED, Version, unreadable};
use crate::agent::statement::failure;
use crate::agent::write::{number, query};
use crate::connect::Session;

const BATCH_ROWS: usize = 5_000;
const BATCH_BYTES: usize = 1 << 20;
const MAX_CONFLICTS: usize = 20;
/// Leaves the planner only the join that takes the rows in our order, on which a chain of unique keys depends.
const IN_ORDER: &str =
    "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL enable_material = off";

/// In this order, a key that the write used again is free when it is needed.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Delete,
    Update,
    Insert,
}

const STEPS: [Step; 3] = [Step::Delete, Step::Update, Step::Insert];

/// One section, once it has reached the server.
pub(super) struct Staged<'a> {
    pub section: &'a Section,
    number: usize,
    /// For each step.
    batches: [usize; 3],
    /// What putting it back does.
    pub rows: Tally,
    /// Where each row that is to be updated or deleted lies, in the file's order.
    pub located: Vec<Place>,
    /// The few that were accepted although they differ from the file.
    pub altered: HashMap<Place, Cells>,
    /// Where the inserted rows lie.
    pub inserted: Vec<Place>,
    /// The columns that did not get their old values.
    pub differs: Vec<String>,
}

/// What this backend has counted for each table, as of the last look.
pub(super) struct Counters(HashMap<u32, Tally>);

impl Counters {
    pub(super) fn new(known: HashMap<u32, Tally>) -> Self {
        Self(known)
    }

    /// Asks about the tables that the transaction has written, and about `also`.
    fn question(also: &str) -> String {
        format!(
            "SELECT oid, pg_stat_get_xact_tuples_inserted(oid), pg_stat_get_xact_tuples_updated(oid), pg_stat_get_xact_tuples_deleted(oid)
             FROM pg_class WHERE relkind = 'r' AND relpersistence <> 't' AND oid >= 16384 AND oid = ANY ('{also}'::oid[] || ARRAY(
                 SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'))"
        )
    }

    /// Returns what was added since the last look.
    fn note(&mut self, rows: &[SimpleQueryRow]) -> Result<BTreeMap<u32, Tally>, Failure> {
        let mut added = BTreeMap::new();
        for row in rows {
            let read = || {
                Some((
                    number(row, 0)?,
                    Tally { inserted: number(row, 1)?, updated: number(row, 2)?, deleted: number(row, 3)? },
                ))
            };
            let (oid, now) = read().ok_or_else(unreadable)?;
            let more = now.with(self.0.insert(oid, now).unwrap_or_default(), u64::saturating_sub);
            added.extend((more.total() > 0).then_some((oid, more)));
        }
        Ok(added)
    }
}

pub(super) fn conflicting(conflicts: Vec<Conflict>) -> Refusal {
    Refusal {
        failure: Failure::new(
            ErrorCode::ImpactChanged,
            "The database has changed since the write. Nothing was written.",
        ),
        conflicts,
    }
}

pub(super) fn damaged(error: io::Error) -> Failure {
    Failure::new(ErrorCode::Refused, format!("The kept rows cannot be read: {error}")).nothing_ran()
}

/// An update that left every value as it was needs no undoing.
pub(super) fn is_idle(row: &Row) -> bool {
    row.before == row.after
}

pub(super) fn next_batch(rows: &mut Rows) -> Result<Vec<Row>, Failure> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while batch.len() < BATCH_ROWS && bytes < BATCH_BYTES {
        let Some(row) = rows.next().transpose().map_err(damaged)? else { break };
        if !is_idle(&row) {
            bytes += row
                .before
                .iter()
                .chain(&row.after)
                .flatten()
                .map(|cell| 24 + cell.as_ref().map_or(0, String::len))
                .sum::<usize>();
            batch.push(row);
        }
    }
    Ok(batch)
}

/// Rows on their way to the server.
pub(super) struct Batch {
    setting: String,
    json: String,
}

impl Batch {
    pub(super) async fn send(self, session: &Session) -> Result<(), Failure> {
        let sql = format!("SELECT FROM set_config('{}', $1, true)", self.setting);
        let sent = session.client().query_typed(&sql, &[(&self.json, Type::TEXT)]).await;
        sent.map(drop).map_err(|error| failure(&error))
    }
}

/// The rows of each step. Each is a place, a writer and the old values.
#[derive(Default)]
pub(super) struct Steps([Vec<Cells>; 3]);

impl Steps {
    /// `present` is the version that the write has left, if it left one.
    pub(super) fn add(&mut self, before: Option<Cells>, present: Option<Version>) {
        let step = match (&before, present) {
            (_, None) => Step::Insert,
            (Some(_), _) => Step::Update,
            (None, _) => Step::Delete,
        };
        let version = [present.map(|(place, _)| place.to_string()), present.map(|(_, writer)| writer.to_string())];
        self.0[step as usize].push(version.into_iter().chain(before.into_iter().flatten()).collect());
    }
}

impl<'a> Staged<'a> {
    pub(super) fn new(number: usize, section: &'a Section) -> Self {
        let (batches, rows, located, altered, inserted, differs) = Default::default();
        Self { section, number, batches, rows, located, altered, inserted, differs }
    }

    /// Finds the rows that the write left, and sends each with its old values. `number` tells a statement's sections apart.
    pub(super) async fn stage(
        session: &Session,
        (number, section): (usize, &'a Section),
        mut rows: Rows,
        locator: &mut Locator<'_>,
        conflicts: &mut Vec<Conflict>,
    ) -> Result<Self, Failure> {
        let mut staged = Self::new(number, section);
        let table = || section.shape.name.clone();
        while conflicts.len() < MAX_CONFLICTS {
            let batch = next_batch(&mut rows)?;
            if batch.is_empty() {
                break;
            }
            let left: Vec<_> =
                batch.iter().filter_map(|row| Some((row.after.as_ref()?, row.place.as_deref()))).collect();
            let mut present = if left.is_empty() { Vec::new() } else { locator.find(&left).await? }.into_iter();
            let mut steps = Steps::default();
            for Row { before, after, .. } in batch {
                let Some(after) = after else {
                    steps.add(before, None);
                    continue;
                };
                let Some(((place, writer), now)) = present.next().flatten() else {
                    conflicts.push(Conflict::Gone { table: table(), row: locator.label(&after) });
                    continue;
                };
                if now != after {
                    let columns = locator.differences(&after, &now);
                    conflicts.extend((!columns.is_empty()).then(|| Conflict::Changed {
                        table: table(),
                        row: locator.label(&after),
                        columns,
                    }));
                    staged.altered.insert(place, now);
                }
                locator.taken.insert(place);
                staged.located.push(place);
                steps.add(before, Some((place, writer)));
            }
            if conflicts.is_empty() {
                for batch in staged.batches(steps) {
                    batch.send(session).await?;
                }
            }
        }
        conflicts.truncate(MAX_CONFLICTS);
        Ok(staged)
    }

    /// Counts the rows in. The caller must send them.
    pub(super) fn batches(&mut self, steps: Steps) -> Vec<Batch> {
        let batch = |(step, mut rows): (Step, Vec<Cells>)| {
            *match step {
                Step::Delete => &mut self.rows.deleted,
                Step::Update => &mut self.rows.updated,
                Step::Insert => &mut self.rows.inserted,
            } += rows.len() as u64;
            if !self.section.is_backwards {
                rows.reverse();
            }
            let setting = format!("{}_{}", self.setting(step), self.batches[step as usize]);
            self.batches[step as usize] += 1;
            Batch { setting, json: json!(rows).to_string() }
        };
        STEPS.into_iter().zip(steps.0).filter(|(_, rows)| !rows.is_empty()).map(batch).collect()
    }

    /// Names the deleted rows whose key another row has now.
    pub(super) async fn check_keys(
        &self,
        mut rows: Rows,
        locator: &mut Locator<'_>,
        conflicts: &mut Vec<Conflict>,
    ) -> Result<(), Failure> {
        while self.rows.inserted > 0 && conflicts.len() < MAX_CONFLICTS {
            let batch = next_batch(&mut rows)?;
            if batch.is_empty() {
                break;
            }
            let deleted: Vec<_> = batch
                .iter()
                .filter(|row| row.after.is_none())
                .filter_map(|row| Some((row.before.as_ref()?, None)))
                .collect();
            for ((kept, _), present) in deleted.iter().zip(locator.find(&deleted).await?) {
                if let Some((_, now)) = present.filter(|((place, _), _)| !locator.taken.contains(place)) {
                    let (table, row) = (self.section.shape.name.clone(), locator.label(kept));
                    conflicts.push(Conflict::Taken { table, row, columns: locator.differences(kept, &now) });
                }
            }
        }
        conflicts.truncate(MAX_CONFLICTS);
        Ok(())
    }

    fn setting(&self, step: Step) -> String {
        format!("ide99.undo_{}_{}", self.number, step as usize)
    }

    /// A `FROM` item with the step's rows, in the opposite order to the write's. Each is a place, a writer and the old values.
    fn source(&self, step: Step) -> String {
        let last = self.batches[step as usize] as i64 - 1;
        let batches = if self.section.is_backwards { format!("0, {last}") } else { format!("{last}, 0, -1") };
        format!(
            "(SELECT r FROM pg_catalog.generate_series({batches}) b, pg_catalog.jsonb_array_elements(\
             pg_catalog.current_setting(pg_catalog.concat('{}_', b))::pg_catalog.jsonb) r OFFSET 0) ide99_kept",
            self.setting(step)
        )
    }

    /// It runs under the role's own search path.
    fn statement(&self, step: Step) -> String {
        let (shape, source) = (&self.section.shape, self.source(step));
        let element = |at: usize, type_name: &str| {
            format!("pg_catalog.jsonb_array_element_text(ide99_kept.r, {at})::{type_name}")
        };
        let value = |at: usize| element(at + 2, &shape.columns[at].type_name);
        let name = |at: usize| quote_name(&shape.columns[at].name).into_owned();
        let list = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
        // A row that another session changes meanwhile fails this, and the count shows it.
        let is_row = format!(
            "t.ctid OPERATOR(pg_catalog.=) {} AND t.xmin OPERATOR(pg_catalog.=) {}",
            element(0, "pg_catalog.tid"),
            element(1, "pg_catalog.xid")
        );
        let table = &shape.name;
        match step {
            Step::Delete => format!("DELETE FROM ONLY {table} t USING {source} WHERE {is_row}"),
            Step::Update => {
                let assignments = list(&mut self.section.assigned().map(|at| format!("{} = {}", name(at), value(at))));
                format!("UPDATE ONLY {table} t SET {assignments} FROM {source} WHERE {is_row}")
            }
            Step::Insert => {
                let (names, values) =
                    (list(&mut self.section.stored().map(name)), list(&mut self.section.stored().map(value)));
                let names = if names.is_empty() { names } else { format!("({names})") };
                format!("INSERT INTO {table} AS t {names} OVERRIDING SYSTEM VALUE SELECT {values} FROM {source}")
            }
        }
    }

    /// Gives a row if the rows that were written are not the kept ones; with `by_column`, each differing column's number.
    fn comparison(&self, by_column: bool) -> String {
        let shape = &self.section.shape;
        let steps = [Step::Update, Step::Insert].into_iter().filter(|step| self.batches[*step as usize] > 0);
        let sides = steps.map(|step| {
            format!(
                "SELECT r - 0 - 0, 1 FROM {} UNION ALL SELECT to_jsonb({}), -1 FROM ONLY {} t \
                 WHERE ctid = ANY (ARRAY(SELECT {} FROM unnest(current_setting('{}')::tid[]) place))",
                self.source(step),
                rows::texts(shape, 0..shape.columns.len()),
                shape.name,
                if by_column { rows::latest(&shape.name, "place") } else { "place".to_owned() },
                self.setting(step)
            )
        });
        let sides = sides.collect::<Vec<_>>().join(" UNION ALL ");
        match by_column {
            _ if sides.is_empty() => "SELECT WHERE false".to_owned(),
            false => format!("SELECT FROM ({sides}) sides(cells, side) GROUP BY cells HAVING sum(side) <> 0 LIMIT 1"),
            true => format!(
                "SELECT n FROM ({sides}) sides(cells, side), jsonb_array_elements(cells) WITH ORDINALITY cell(value, n)
                 GROUP BY n HAVING sum(side * jsonb_hash_extended(value, 0)::numeric) <> 0 ORDER BY n"
            ),
        }
    }
}

/// Runs the statement, and returns what it changed in each table. With `fires_triggers`, it finds which columns differ.
pub(super) async fn write(
    session: &Session,
    staged: &mut [Staged<'_>],
    fires_triggers: bool,
    counters: &mut Counters,
) -> Result<BTreeMap<u32, Tally>, Refusal> {
    let parts: Vec<_> = STEPS.into_iter().flat_map(|step| (0..staged.len()).map(move |at| (at, step))).collect();
    let parts: Vec<_> = parts.into_iter().filter(|(at, step)| staged[*at].batches[*step as usize] > 0).collect();
    if parts.is_empty() {
        return Ok(BTreeMap::new());
    }
    let (mut tables, mut reports) = (Vec::new(), Vec::new());
    for (part, (at, step)) in parts.iter().enumerate() {
        tables.push(format!("ide99_{part} AS ({} RETURNING t.ctid)", staged[*at].statement(*step)));
        reports.push(format!(
            "SELECT pg_catalog.set_config('{}', pg_catalog.concat(ARRAY(TABLE ide99_{part})), true)",
            staged[*at].setting(*step)
        ));
    }
    let counting = Counters::question(&oids(staged.iter().map(|it| it.section.shape.oid)));
    let comparisons: Vec<_> = staged.iter().map(|it| it.comparison(fires_triggers)).collect();
    let sql = format!(
        "{counting}; {UNPINNED}; {}; WITH {} {}; SET CONSTRAINTS ALL IMMEDIATE; {}; {PINNED}; {counting}; {}",
        if fires_triggers { "" } else { IN_ORDER },
        tables.join(", "),
        reports.join(" UNION ALL "),
        IN_ORDER.replace("= off", "TO DEFAULT"),
        comparisons.join("; ")
    );
    let mut results = query(session, &sql).await?.into_iter();
    let mut next = || results.next().ok_or_else(unreadable);
    counters.note(&next()?)?;
    let (written, changed) = (next()?, counters.note(&next()?)?);
    for ((at, step), row) in parts.iter().zip(&written) {
        let places: Vec<Place> =
            row.get(0).unwrap_or_default().split('"').filter_map(|place| place.parse().ok()).collect();
        let staged = &mut staged[*at];
        let wanted = [staged.rows.deleted, staged.rows.updated, staged.rows.inserted][*step as usize];
        if let Some(rows @ 1..) = wanted.checked_sub(places.len() as u64) {
            return Err(conflicting(vec![Conflict::Skipped { table: staged.section.shape.name.clone(), rows }]));
        } else if *step == Step::Insert {
            staged.inserted = places;
        }
    }
    for staged in staged {
        let (shape, differences) = (&staged.section.shape, next()?);
        if !fires_triggers && !differences.is_empty() && staged.altered.is_empty() {
            return Err(conflicting(vec![Conflict::Shape { table: shape.name.clone() }]));
        }
        let column = |row: &SimpleQueryRow| shape.columns.get(number::<usize>(row, 0)?.checked_sub(1)?);
        staged.differs =
            differences.iter().filter(|_| fires_triggers).filter_map(column).map(|it| it.name.clone()).collect();
    }
    Ok(changed)
}
