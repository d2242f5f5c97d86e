//! Finding the versions that a write has replaced and made: by cheap leads first, and only then by reading whole tables.

use std::collections::{BTreeMap, BTreeSet};

use ide99_core::Failure;
use ide99_core::bound::Tally;
use ide99_core::sql::{Name, quote_literal};
use ide99_core::undo::{Obstacle, SEARCHED_BYTES, TableFacts};
use ide99_undo::{Draft, Row, Section};
use tokio_postgres::SimpleQueryRow;

use super::rows::{self, LIST_VERSIONS, PINNED, Place, Stream, Version, for_each, parse_versions, places, unreadable};
use super::{failed, locate};
use crate::agent::preview::Probe;
use crate::agent::write::{Results, number, query};
use crate::connect::{Rollback, Session, TIME_LIMITS};

/// A chain of cascades that is longer is left to the search.
const MAX_ROUNDS: usize = 50;
/// The forecast goes by statistics, so a table may have outgrown them.
const LARGEST_SEARCH: u64 = 4 * SEARCHED_BYTES;
/// A version that others lock too names a multixact and not its writer. Ours is among this many of the newest.
const RECENT_MULTIXACTS: u32 = 100_000;

/// Versions that a write may have taken, by table.
pub(super) type Candidates = BTreeMap<u32, Vec<Version>>;
/// Those that it has taken, each with the place of the version that it has become.
pub(super) type Taken = BTreeMap<u32, Vec<(Version, Option<Place>)>>;

/// From the rows of a lead.
pub(super) fn candidates(rows: &[SimpleQueryRow]) -> Candidates {
    let mut found = Candidates::new();
    for row in rows {
        found.entry(number(row, 0).unwrap_or(0)).or_default().extend(parse_versions(row.get(1)));
    }
    found
}

/// Keeps the candidates that the writer no longer sees, in those tables that have a `name`.
pub(super) async fn taken(
    writer: &Session,
    candidates: Candidates,
    name: impl Fn(u32) -> Option<Name>,
) -> Result<Taken, Failure> {
    let mut taken = Taken::new();
    for (oid, mut versions) in candidates {
        let Some(table) = name(oid).filter(|_| !versions.is_empty()) else { continue };
        versions.sort_unstable();
        versions.dedup();
        let source = format!(
            "(SELECT {} AS place FROM unnest({}) place OFFSET 0) k",
            rows::latest(&table, "place"),
            places(versions.iter().map(|(place, _)| *place))
        );
        let mut seen = Stream::of(writer, &for_each(&source, &table, "t.xmin", "t.ctid = k.place")).await?;
        for version in versions {
            let now: Option<Place> = number(&seen.next().await?.ok_or_else(unreadable)?, 0);
            taken.entry(oid).or_default().extend((now != Some(version.0)).then_some((version, now)));
        }
    }
    Ok(taken)
}

/// Returns the places that were not known, by their table's position.
fn note(taken: Taken, tables: &mut [Found]) -> Vec<(usize, Vec<Place>)> {
    let noted = taken.into_iter().filter_map(|(oid, mut versions)| {
        let at = tables.iter().position(|table| table.facts.shape.oid == oid)?;
        versions.retain(|(version, now)| tables[at].old.insert(*version, *now).is_none());
        Some((at, versions.into_iter().map(|((place, _), _)| place).collect()))
    });
    noted.collect()
}

/// The rows that INSERTs have returned, by table.
#[derive(Default)]
pub(crate) struct Placed {
    rows: BTreeMap<u32, BTreeSet<Place>>,
    room: u64,
}

impl Placed {
    pub(super) fn with_room(room: u64) -> Self {
        Self { room, ..Self::default() }
    }

    /// Takes the last two columns of a row.
    pub(crate) fn note(&mut self, row: &SimpleQueryRow) {
        let at = row.len().saturating_sub(2);
        self.note_place(number(row, at), row.try_get(at + 1).ok().flatten());
    }

    pub(crate) fn note_place(&mut self, table: Option<u32>, place: Option<&str>) {
        if let Some((table, place)) = table.zip(place.and_then(|place| place.parse().ok())).filter(|_| self.room > 0) {
            self.rows.entry(table).or_default().insert(place);
            self.room -= 1;
        }
    }
}

/// One changed table, and what has been found of its rows.
pub(super) struct Found {
    pub facts: TableFacts,
    pub measured: Tally,
    pub is_own: bool,
    /// The versions that the writer no longer sees, each with the one that it has become.
    old: BTreeMap<Version, Option<Place>>,
    /// Versions that the writer has made, by insert or update.
    new: BTreeSet<Place>,
}

impl Found {
    pub(super) fn new(facts: TableFacts, measured: Tally, is_own: bool, placed: &mut Placed) -> Self {
        let new = placed.rows.remove(&facts.shape.oid).unwrap_or_default();
        Self { facts, measured, is_own, old: BTreeMap::new(), new }
    }

    fn lacks_old(&self) -> bool {
        (self.old.len() as u64) < self.measured.taken()
    }

    fn inserted(&self) -> Vec<Place> {
        let updated: BTreeSet<_> = self.old.values().flatten().collect();
        self.new.iter().filter(|place| !updated.contains(place)).copied().collect()
    }

    fn lacks_new(&self) -> bool {
        (self.inserted().len() as u64) < self.measured.inserted
    }
}

/// The writer, under [`PINNED`], and a connection that still sees what it has changed.
pub(super) struct Finder<'a, 'p> {
    pub writer: &'a Session,
    pub witness: &'a mut Probe<'p>,
    pub transaction: u64,
    /// The writer's, if it keeps its first one and so cannot see all that others have committed.
    pub snapshot: Option<String>,
    pub most_rows: u64,
}

impl Finder<'_, '_> {
    /// Follows the statements' own conditions, the keys of upserted rows, and foreign keys.
    pub(super) async fn follow_leads(
        &mut self,
        statements: &[&str],
        scouted: Taken,
        tables: &mut [Found],
    ) -> Result<(), Failure> {
        let (mut scouted, mut candidates) = (note(scouted, tables), Candidates::new());
        if tables.iter().any(|table| table.lacks_old() && (table.is_own || scouted.is_empty())) {
            let known: Vec<_> = tables.iter().map(|table| &table.facts).collect();
            candidates = self::candidates(&self.witness.leads(statements, &known, self.most_rows).await);
        }
        for table in tables.iter().filter(|it| it.lacks_old() && !it.new.is_empty() && !it.facts.shape.key.is_empty()) {
            candidates.entry(table.facts.shape.oid).or_default().extend(self.with_keys_of_new(table).await?);
        }
        for _ in 0..MAX_ROUNDS {
            let mut confirmed = self.confirm(std::mem::take(&mut candidates), tables).await?;
            confirmed.append(&mut scouted);
            let mut steps = Vec::new();
            for (parent, versions) in confirmed.iter().filter(|(_, versions)| !versions.is_empty()) {
                let parent = &tables[*parent];
                for child in tables.iter().filter(|child| child.lacks_old()) {
                    let keys =
                        child.facts.references_to(&parent.facts).filter(|it| it.acts_on_delete || it.acts_on_update);
                    let step = |join| children(child, parent, join, versions.iter().copied(), &self.may_be_ours());
                    steps.extend(keys.map(|key| (child.facts.shape.oid, step(&key.join))));
                }
            }
            if steps.is_empty() {
                break;
            }
            let sql: Vec<_> = steps.iter().map(|(_, sql)| sql.as_str()).collect();
            for ((child, _), rows) in steps.iter().zip(self.look_back(&sql.join(";"), steps.len()).await?) {
                candidates.entry(*child).or_default().extend(rows.iter().flat_map(|row| parse_versions(row.get(0))));
            }
        }
        Ok(())
    }

    /// Reads the table whole if that is what it takes, and it is small enough.
    pub(super) async fn complete(&mut self, at: usize, tables: &mut [Found]) -> Result<(), Obstacle> {
        if tables[at].lacks_new() {
            self.find_new_children(at, tables).await.map_err(failed)?;
        }
        let table = &tables[at];
        if !table.lacks_old() && !table.lacks_new() {
            return Ok(());
        }
        let (oid, name) = (table.facts.shape.oid, table.facts.shape.name.clone());
        let size = query(self.writer, &format!("SELECT pg_relation_size({oid})")).await.map_err(failed)?;
        if first::<u64>(&size).is_none_or(|bytes| bytes > if table.is_own { LARGEST_SEARCH } else { SEARCHED_BYTES }) {
            return Err(Obstacle::TooLargeToSearch { table: name });
        }
        let searched = async {
            if tables[at].lacks_old() {
                let sql = format!("SELECT {LIST_VERSIONS} FROM ONLY {name} t WHERE {}", self.may_be_ours());
                let rows = self.look_back(&sql, 1).await?.pop().unwrap_or_default();
                let candidates = rows.iter().flat_map(|row| parse_versions(row.get(0))).collect();
                self.confirm(BTreeMap::from([(oid, candidates)]), tables).await?;
            }
            if tables[at].lacks_new() {
                let sql = format!("SELECT {LIST_VERSIONS} FROM ONLY {name} t WHERE {}", self.is_our_version().await?);
                tables[at].new.extend(listed_places(&query(self.writer, &sql).await?));
            }
            Ok(())
        };
        searched.await.map_err(failed)
    }

    /// The rows that a trigger has hung on a new one are found by their foreign key.
    async fn find_new_children(&self, at: usize, tables: &mut [Found]) -> Result<(), Failure> {
        let child = &tables[at];
        let parents = tables.iter().filter(|parent| !parent.new.is_empty());
        let keys: Vec<_> =
            parents.flat_map(|parent| child.facts.references_to(&parent.facts).map(move |key| (parent, key))).collect();
        if !keys.is_empty() {
            let is_ours = self.is_our_version().await?;
            let steps = keys
                .iter()
                .map(|(parent, key)| children(child, parent, &key.join, parent.new.iter().copied(), &is_ours));
            let found = query(self.writer, &steps.collect::<Vec<_>>().join(";")).await?;
            tables[at].new.extend(listed_places(&found));
        }
        Ok(())
    }

    async fn with_keys_of_new(&self, table: &Found) -> Result<Vec<Version>, Failure> {
        let shape = &table.facts.shape;
        let key = rows::texts(shape, shape.key.iter().map(|part| part.column));
        let sql = format!(
            "SELECT jsonb_agg({key}) FROM ONLY {} t WHERE ctid = ANY ({})",
            shape.name,
            places(table.new.iter().copied())
        );
        let keys = first::<String>(&query(self.writer, &sql).await?).unwrap_or_else(|| "[]".to_owned());
        let rows = self.look_back(&locate::by_key(shape, &quote_literal(&keys), "t.xmin"), 1).await?;
        Ok(rows.iter().flatten().filter_map(|row| number(row, 0).zip(number(row, 1))).collect())
    }

    async fn confirm(
        &self,
        mut candidates: Candidates,
        tables: &mut [Found],
    ) -> Result<Vec<(usize, Vec<Place>)>, Failure> {
        let table = |oid: u32| tables.iter().find(|table| table.facts.shape.oid == oid);
        for (oid, versions) in &mut candidates {
            versions.retain(|version| table(*oid).is_some_and(|table| !table.old.contains_key(version)));
        }
        let taken = taken(self.writer, candidates, |oid| Some(table(oid)?.facts.shape.name.clone())).await?;
        Ok(note(taken, tables))
    }

    /// Writes the table's rows down.
    ///
    /// An old version that the witness still sees now, after the writer has ceased to, can only be the writer's doing.
    pub(super) async fn copy(&self, table: &Found, draft: &mut Draft) -> Result<Section, Obstacle> {
        let (shape, whole) = (&table.facts.shape, rows::whole(&table.facts.shape));
        let mut section = draft.section(shape.clone(), table.is_own);
        let inserted = table.inserted();
        let made = places(table.old.values().flatten().chain(&inserted).copied());
        let made = for_each(&format!("unnest({made}) k(place)"), &shape.name, &whole, "t.ctid = k.place");
        let mut new = Stream::of(self.writer, &made).await.map_err(failed)?;
        if !table.old.is_empty() {
            let taken = for_each(
                &rows::versions(table.old.keys().copied()),
                &shape.name,
                &whole,
                "t.ctid = k.place AND t.xmin = k.writer",
            );
            let _ending = Rollback::on_drop(self.witness.lease.client());
            let mut old =
                Stream::of(&self.witness.lease, &format!("{}; {taken}", self.begin())).await.map_err(failed)?;
            for now in table.old.values() {
                let before = old.found().await.map_err(failed)?;
                let after = if now.is_some() { new.found().await.map_err(failed)? } else { None };
                if let Some((_, before)) = before {
                    let (place, after) = after.unzip();
                    draft.push(&mut section, &Row { before: Some(before), after, place })?;
                }
            }
        }
        for _ in &inserted {
            if let Some((place, after)) = new.found().await.map_err(failed)? {
                draft.push(&mut section, &Row { before: None, after: Some(after), place: Some(place) })?;
            }
        }
        if section.rows == table.measured {
            Ok(section)
        } else {
            Err(Obstacle::Incomplete { table: shape.name.clone() })
        }
    }

    /// It gives no rows of its own.
    fn begin(&self) -> String {
        let snapshot = self.snapshot.iter().map(|id| format!("SET TRANSACTION SNAPSHOT {};", quote_literal(id)));
        let snapshot: String = snapshot.collect();
        format!("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; {snapshot} {PINNED}; SET LOCAL lock_timeout = '2s'")
    }

    /// The results of the last `count` queries, on the rows as they were.
    async fn look_back(&self, sql: &str, count: usize) -> Result<Results, Failure> {
        let _ending = Rollback::on_drop(self.witness.lease.client());
        let mut results = query(&self.witness.lease, &format!("{}; {TIME_LIMITS} {sql}", self.begin())).await?;
        Ok(results.split_off(results.len().saturating_sub(count)))
    }

    fn short_id(&self) -> u64 {
        self.transaction & u64::from(u32::MAX)
    }

    /// True of every version that the writer has replaced, and of few others. Its subtransactions are younger than it.
    fn may_be_ours(&self) -> String {
        format!(
            "(age(t.xmax) <= age('{}'::xid) OR mxid_age(t.xmax) BETWEEN 0 AND {RECENT_MULTIXACTS})",
            self.short_id()
        )
    }

    /// A version that the writer sees, and whose transaction is still open, is its own. The server answers only for
    /// ids that exist, so the witness takes one that is above all of the writer's.
    async fn is_our_version(&self) -> Result<String, Failure> {
        let ceiling = self.witness.lease.catalog(&[("SELECT pg_current_xact_id()", &[])]).await?;
        let span = first::<u64>(&ceiling).ok_or_else(unreadable)?.saturating_sub(self.transaction);
        let offset = format!("((SELECT age('{}'::xid)) - age(t.xmin)::bigint)", self.short_id());
        Ok(format!(
            "CASE WHEN {offset} BETWEEN 0 AND {span} THEN pg_xact_status(({} + {offset})::text::xid8) = 'in progress' END",
            self.transaction
        ))
    }
}

/// Lists the versions `t` of `child` that meet `test` and refer to those of `parent`.
fn children(child: &Found, parent: &Found, join: &str, parents: impl Iterator<Item = Place>, test: &str) -> String {
    format!(
        "SELECT {LIST_VERSIONS} FROM (
             SELECT child.ctid, child.xmin, child.xmax FROM ONLY {} parent JOIN ONLY {} child ON {join}
             WHERE parent.ctid = ANY ({})) t WHERE {test}",
        parent.facts.shape.name,
        child.facts.shape.name,
        places(parents)
    )
}

fn listed_places(results: &Results) -> impl Iterator<Item = Place> {
    results.iter().flatten().flat_map(|row| parse_versions(row.get(0))).map(|(place, _)| place)
}

pub(super) fn first<T: std::str::FromStr>(results: &Results) -> Option<T> {
    number(results.last()?.first()?, 0)
}
