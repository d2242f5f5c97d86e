//! The person's undo: kept writes are taken back in one transaction, newest first, and that is kept in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ide99_core::bound::Tally;
use ide99_core::undo::{Conflict, Effects, Obstacle, Recovery, Refusal, TableFacts, best_recovery};
use ide99_core::{CommitPermit, ErrorCode, Failure, UndoPermit};
use ide99_undo::{Author, Change, Draft, History, Pending, Row, Section};
use tokio::sync::oneshot;

use super::locate::Locator;
use super::rehearsal::rehearse;
use super::replay::{self, Counters, Staged, conflicting, damaged, is_idle};
use super::rows::{self, PINNED, Stream, for_each, places, unreadable};
use super::{Keeper, facts, failed, forecast, store};
use crate::agent::Database;
use crate::agent::pool::Lease;
use crate::agent::run::stopped;
use crate::agent::statement::{begin, idle_limit};
use crate::agent::write::measure::{self, Baseline};
use crate::agent::write::{commit, number, query, roll_back, unless_silent};
use crate::connect::Session;

const REHEARSED: &str = "ide99_rehearsed";

/// The core's hold on an undo.
pub struct UndoControl {
    /// Gives leave to commit. Dropping its sender stops the undo and rolls it back.
    pub ruling: oneshot::Receiver<CommitPermit>,
    /// Hears what a run that may commit has done.
    pub report: Box<dyn Fn(Effects) + Send + Sync>,
}

struct Reversal<'a> {
    database: &'a Database,
    keeper: &'a Keeper,
    session: &'a Session,
    /// `None` in a trial, of which nothing is kept.
    transaction: Option<u64>,
    counters: Counters,
    /// The oid and name of each column that a restore has left with other values than it meant to.
    tolerated: BTreeSet<(u32, String)>,
    effects: Effects,
    pending: Vec<Pending>,
}

impl Database {
    /// Tries the undo, or runs it, as the permit says. Returns what it did.
    pub async fn undo(&self, permit: UndoPermit, mut control: UndoControl) -> Result<Effects, Refusal> {
        self.admit(permit.connection())?;
        let keeper = self.keeper.as_ref().ok_or_else(|| refused("Nothing is kept for this connection"))?;
        let vault = keeper.vault.clone();
        let history = tokio::task::spawn_blocking(move || vault.history()).await.map_err(|_| unreadable())?;
        let changes = permit.changes().iter().map(|id| runnable(&history, history.get(*id), keeper));
        let changes = changes.collect::<Result<Vec<_>, _>>()?;
        let (limit, pid) = (permit.silence_limit(), Default::default());
        let lease: Lease = tokio::select! {
            _ = &mut control.ruling => return Err(stopped().into()),
            lease = self.pool.lease_new() => lease.map_err(Failure::nothing_ran)?,
        };
        let reversing = async {
            let begin = begin(false, None, Some(permit.lock_timeout()));
            let begin = begin.replacen("BEGIN", "BEGIN ISOLATION LEVEL READ COMMITTED", 1);
            let (idle, baseline) = (idle_limit(limit), measure::baseline(&lease.is_direct()));
            let opening = format!("{begin}; {idle}; SET CONSTRAINTS ALL IMMEDIATE; {PINNED}; {baseline}");
            let mut results =
                query(&lease, &format!("{opening}; SELECT pg_current_xact_id(), current_setting('track_counts')"))
                    .await?;
            let last = results.pop().and_then(|mut rows| rows.pop()).ok_or_else(unreadable)?;
            if last.get(1) != Some("on") {
                return Err(refused("track_counts is off on this server, so the undo cannot be measured").into());
            }
            let baseline =
                Baseline::read(results).inspect(|read| _ = std::sync::OnceLock::get_or_init(&pid, || read.pid))?;
            let mut reversal = Reversal {
                database: self,
                keeper,
                session: &lease,
                transaction: number(&last, 0).filter(|_| permit.may_commit()),
                counters: Counters::new(baseline.counters),
                tolerated: BTreeSet::new(),
                effects: Effects::default(),
                pending: Vec::new(),
            };
            for change in &changes {
                reversal.tolerate_restores_since(&history, change);
                reversal.take_back(change).await?;
            }
            Ok::<_, Refusal>((reversal.effects, reversal.pending))
        };
        let (effects, pending) = tokio::select! {
            _ = &mut control.ruling => return Err(stopped().into()),
            reversed = unless_silent(&self.pool, limit, &pid, reversing) => match reversed {
                Ok(Ok(reversed)) => reversed,
                Ok(Err(refusal)) => {
                    roll_back(lease, limit).await;
                    return Err(refusal);
                }
                Err(silence) => return Err(Failure { code: ErrorCode::Timeout, ..silence }.and("COMMIT was not sent.").into()),
            },
        };
        if !permit.may_commit() {
            roll_back(lease, limit).await;
            return Ok(effects);
        }
        (control.report)(effects.clone());
        if !control
            .ruling
            .await
            .is_ok_and(|leave| (leave.call(), leave.connection()) == (permit.call(), permit.connection()))
        {
            roll_back(lease, limit).await;
            return Err(stopped().into());
        }
        let committed = commit(&lease, "SET TRANSACTION READ ONLY; COMMIT", limit, pending).await;
        lease.close();
        Ok(committed.map(|()| effects)?)
    }
}

fn refused(why: &str) -> Failure {
    Failure::new(ErrorCode::Refused, why).nothing_ran()
}

fn runnable(history: &History, change: Option<&Arc<Change>>, keeper: &Keeper) -> Result<Arc<Change>, Failure> {
    match change.filter(|change| change.address == keeper.address) {
        None => Err(refused("The write is no longer kept")),
        Some(change) if !change.may_have_committed() => Err(refused("The write is not known to have committed")),
        Some(change) if history.is_undone(change.id) => Err(refused("The write has been undone already")),
        Some(change) if !change.recovery.can_run() => Err(refused("The write cannot be undone")),
        Some(change) => Ok(change.clone()),
    }
}

impl Reversal<'_> {
    /// Otherwise the `updated_at` that one restore leaves would be a conflict for the next older one.
    fn tolerate_restores_since(&mut self, history: &History, change: &Change) {
        let later = history.on(&change.address).take_while(|later| later.id > change.id);
        for later in later.filter(|later| later.may_have_committed()) {
            if let Author::Undo { differs, .. } = &later.author {
                self.tolerated.extend(differs.iter().cloned());
            }
        }
    }

    async fn take_back(&mut self, change: &Change) -> Result<(), Refusal> {
        let is_restore = change.recovery != Recovery::Undo;
        let (tables, sections) = self.as_they_are(change).await?;
        if is_restore {
            let done = tables.iter().zip(&sections).map(|(table, section)| (table, section.rows.into()));
            if Box::pin(forecast::reaches_outside(self.database, done)).await? {
                return Err(refused(
                    "A trigger that would fire again acts outside the transaction, so a restore cannot be tried",
                )
                .into());
            }
        }
        let (mut staged, mut conflicts) = (Vec::new(), Vec::new());
        for (number, section) in sections.iter().enumerate() {
            let (shape, rows) = (&section.shape, || self.keeper.vault.rows(change.id, section).map_err(damaged));
            let is_tolerated = |at: &usize| self.tolerated.contains(&(shape.oid, shape.columns[*at].name.clone()));
            let mut locator =
                Locator::new(self.session, shape, (0..shape.columns.len()).filter(is_tolerated).collect());
            let next = Staged::stage(self.session, (number, section), rows()?, &mut locator, &mut conflicts).await?;
            if !shape.key.is_empty() && conflicts.is_empty() {
                next.check_keys(rows()?, &mut locator, &mut conflicts).await?;
            }
            staged.push(next);
        }
        if !conflicts.is_empty() {
            return Err(conflicting(conflicts));
        }
        let mut more = replay::write(self.session, &mut staged, is_restore, &mut self.counters).await?;
        let measured = more.clone();
        for staged in &staged {
            let (shape, effect) = (&staged.section.shape, self.effects.of(&staged.section.shape.name));
            more.entry(shape.oid).and_modify(|rows| *rows = rows.with(staged.rows, u64::saturating_sub));
            effect.rows = effect.rows.with(staged.rows, u64::saturating_add);
            let known = effect.differs.clone();
            effect.differs.extend(staged.differs.iter().filter(|column| !known.contains(column)).cloned());
            self.tolerated.extend(staged.differs.iter().map(|column| (shape.oid, column.clone())));
        }
        more.retain(|_, rows| rows.total() > 0);
        let others = self.account_for(&more, &tables, &staged, is_restore).await?;
        let is_put_back = |name: &ide99_core::sql::Name| sections.iter().any(|section| section.shape.name == *name);
        for (name, rows) in change.measured.iter().filter(|(name, _)| !is_put_back(name)) {
            let effect = self.effects.of(name);
            effect.stays = effect.stays.with(*rows, u64::saturating_add);
        }
        self.effects.is_restore |= is_restore;
        if self.transaction.is_some() {
            let name = |oid: &u32| {
                tables.iter().chain(&others).find(|it| it.shape.oid == *oid).map(|it| it.shape.name.clone())
            };
            let measured = measured.iter().filter_map(|(oid, rows)| Some((name(oid)?, *rows))).collect();
            self.keep(change, &tables, &staged, measured, more.is_empty()).await?;
        }
        Ok(())
    }

    /// The tables' facts, and the sections with the keys that the tables have now.
    async fn as_they_are(&self, change: &Change) -> Result<(Vec<TableFacts>, Vec<Section>), Refusal> {
        let tables = facts::in_transaction(self.session, change.to_put_back().map(|section| section.shape.oid)).await?;
        let (mut sections, mut conflicts) = (Vec::new(), Vec::new());
        for section in change.to_put_back() {
            let is_as_it_was = |now: &&TableFacts| {
                let fires_anew = match now.recovery(section.rows.into(), Some(&section.changed)) {
                    Recovery::Restore(_) => change.recovery == Recovery::Undo,
                    Recovery::Script(Obstacle::Rule { .. }) => true,
                    _ => false,
                };
                !fires_anew
            };
            let kept = &section.shape;
            let same = tables.iter().find(|now| {
                (now.shape.oid, &now.shape.name, &now.shape.columns) == (kept.oid, &kept.name, &kept.columns)
            });
            match same.filter(is_as_it_was) {
                Some(now) => sections.push(Section { shape: now.shape.clone(), ..section.clone() }),
                None => conflicts.push(Conflict::Shape { table: kept.name.clone() }),
            }
        }
        if conflicts.is_empty() { Ok((tables, sections)) } else { Err(conflicting(conflicts)) }
    }

    /// What was changed beyond the kept rows is a trigger's doing, unless a foreign key could have done it.
    async fn account_for(
        &mut self,
        more: &BTreeMap<u32, Tally>,
        parents: &[TableFacts],
        staged: &[Staged<'_>],
        is_restore: bool,
    ) -> Result<Vec<TableFacts>, Refusal> {
        if more.is_empty() {
            return Ok(Vec::new());
        }
        let (others, mut conflicts) = (facts::in_transaction(self.session, more.keys().copied()).await?, Vec::new());
        for (table, rows) in others.iter().filter_map(|table| Some((table, *more.get(&table.shape.oid)?))) {
            let cascades = |(parent, staged): (&TableFacts, &Staged<'_>)| {
                let is_set =
                    |column: &String| staged.section.changed.iter().any(|at| parent.shape.columns[*at].name == *column);
                table.references_to(parent).any(|key| {
                    key.acts_on_delete && staged.rows.deleted > 0
                        || key.acts_on_update && key.parent_columns.iter().any(is_set)
                })
            };
            if !is_restore || rows.taken() > 0 && parents.iter().zip(staged).any(cascades) {
                conflicts.push(Conflict::Dependents { table: table.shape.name.clone(), rows: rows.taken().max(1) });
            }
            let effect = self.effects.of(&table.shape.name);
            effect.by_triggers = effect.by_triggers.with(rows, u64::saturating_add);
        }
        if conflicts.is_empty() && others.len() == more.len() { Ok(others) } else { Err(conflicting(conflicts)) }
    }

    /// Lists the undo as a write of its own, with the rows that would take it back.
    async fn keep(
        &mut self,
        undone: &Change,
        tables: &[TableFacts],
        staged: &[Staged<'_>],
        measured: Vec<(ide99_core::sql::Name, Tally)>,
        is_whole: bool,
    ) -> Result<(), Failure> {
        let unkept =
            |obstacle: Obstacle| Failure::new(ErrorCode::Refused, format!("The undo was rolled back, as {obstacle}."));
        let mut draft = self.keeper.draft().map_err(unkept)?;
        let differs = staged
            .iter()
            .flat_map(|it| it.differs.iter().map(|column| (it.section.shape.oid, column.clone())))
            .collect();
        let mut change =
            self.keeper.change(&draft, Author::Undo { of: undone.id, differs }, &undone.sql, Recovery::Undo);
        (change.transaction, change.measured) = (self.transaction, measured);
        let keeping = async {
            if !self.keeper.is_on {
                return Err(Obstacle::TurnedOff);
            }
            for staged in staged {
                change.sections.push(self.mirror(undone, staged, &mut draft).await?);
            }
            let allows =
                |(table, section): (&TableFacts, &Section)| table.recovery(section.rows.into(), Some(&section.changed));
            Ok(best_recovery(tables.iter().zip(&change.sections).map(allows)))
        };
        query(self.session, &format!("SAVEPOINT {REHEARSED}")).await?;
        change.recovery = match keeping.await {
            Ok(Recovery::Undo) if is_whole => {
                let rehearsed =
                    rehearse(self.session, (REHEARSED, None), &mut draft, &change.sections, &mut self.counters).await;
                rehearsed.map_or_else(Recovery::Script, |()| Recovery::Undo)
            }
            Ok(recovery) => recovery.or_worse(Recovery::Restore(Obstacle::WritesMore)),
            Err(obstacle) => {
                change.sections.clear();
                Recovery::Lost(obstacle)
            }
        };
        query(self.session, &format!("ROLLBACK TO {REHEARSED}; RELEASE {REHEARSED}")).await?;
        self.pending.push(store(draft, change).await.map_err(unkept)?);
        Ok(())
    }

    /// The old versions are those that were located, so no second connection is needed.
    async fn mirror(&self, undone: &Change, staged: &Staged<'_>, draft: &mut Draft) -> Result<Section, Obstacle> {
        let shape = &staged.section.shape;
        let mut section = Section {
            is_backwards: !staged.section.is_backwards,
            ..draft.section(shape.clone(), staged.section.is_own)
        };
        // The inserts ran in the opposite order to the file's, unless that is backwards.
        let mut inserted = staged.inserted.clone();
        if !staged.section.is_backwards {
            inserted.reverse();
        }
        let source = format!(
            "(SELECT {} AS place FROM unnest({}) place OFFSET 0) k",
            rows::latest(&shape.name, "place"),
            places(staged.located.iter().chain(&inserted).copied())
        );
        let mut now =
            Stream::of(self.session, &for_each(&source, &shape.name, &rows::whole(shape), "t.ctid = k.place"))
                .await
                .map_err(failed)?;
        let mut located = staged.located.iter();
        for row in self.keeper.vault.rows(undone.id, staged.section).map_err(super::unstorable)? {
            let row = row.map_err(super::unstorable)?;
            if row.after.is_some() && !is_idle(&row) {
                let before = located.next().and_then(|place| staged.altered.get(place)).cloned().or(row.after);
                let (place, after) = now.found().await.map_err(failed)?.unzip();
                draft.push(&mut section, &Row { before, after, place })?;
            }
        }
        for _ in &inserted {
            if let Some((place, after)) = now.found().await.map_err(failed)? {
                draft.push(&mut section, &Row { before: None, after: Some(after), place: Some(place) })?;
            }
        }
        if section.rows == staged.rows { Ok(section) } else { Err(Obstacle::Incomplete { table: shape.name.clone() }) }
    }
}
