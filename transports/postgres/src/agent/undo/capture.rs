//! One write's rows, from before its first statement until they are on disk.

use std::time::Duration;

use futures_util::future::OptionFuture;
use ide99_core::Failure;
use ide99_core::sql::{self, quote_literal};
use ide99_core::undo::{Obstacle, Placing, Recovery, best_recovery, own_tables};
use ide99_undo::{Author, Draft, Pending, Section};
use tokio::time::{Instant, timeout, timeout_at};

use super::drops::Copies;
use super::facts::{self, FACTS};
use super::find::{self, Finder, Found, Placed, first};
use super::rehearsal::rehearse;
use super::replay::Counters;
use super::rows::PINNED;
use super::scout::{self, Scout};
use super::{Keeper, failed, forecast, store};
use crate::agent::Database;
use crate::agent::preview::Probe;
use crate::agent::write::measure::{MEASURED, Measurement};
use crate::agent::write::{Results, query};
use crate::connect::{Session, TIME_LIMITS};

/// The write holds its locks meanwhile.
const LONGEST_CAPTURE: Duration = Duration::from_secs(45);
/// A pooler with no backend to spare lets the witness in and then leaves it waiting for the writer's.
const WITNESS_PATIENCE: Duration = Duration::from_secs(5);
/// A witness on any other server, a standby too, would not hold the writer's lock on its own id.
const SEES_WRITER: &str =
    "SELECT FROM pg_locks WHERE pid = $1::int AND transactionid::text = ($2::bigint % 4294967296)::text";

pub(in crate::agent) struct Capture<'a> {
    database: &'a Database,
    keeper: &'a Keeper,
    writer: &'a Session,
    /// What the person was told stands in the way, if nothing is to be tried.
    forgone: Option<Obstacle>,
    pub placed: Placed,
    copies: Copies,
    scout: Option<Scout>,
}

pub(in crate::agent) struct Kept {
    pub recovery: Recovery,
    /// `None` if not even its entry could be written.
    pub pending: Option<Pending>,
}

impl<'a> Capture<'a> {
    /// `None` where undo is off.
    pub(in crate::agent) fn new(
        database: &'a Database,
        writer: &'a Session,
        promised: Option<&Recovery>,
    ) -> Option<Self> {
        let keeper = database.keeper.as_ref().filter(|keeper| keeper.is_on)?;
        let forgone = match promised {
            _ if writer.is_recoded() => Some(Obstacle::NoEncoding),
            Some(Recovery::Lost(Obstacle::Failed { .. })) => None,
            Some(Recovery::Lost(obstacle)) => Some(obstacle.clone()),
            _ => None,
        };
        let placed = Placed::with_room(keeper.vault.limits().quota.rows);
        Some(Self { database, keeper, writer, forgone, placed, copies: Copies::default(), scout: None })
    }

    /// For a write of one statement, which the person was shown to change so many rows, or none if they were not counted.
    pub(in crate::agent) fn look_ahead(&mut self, statement: &str, rows: u64) {
        if self.forgone.is_none() && rows <= scout::MOST_ROWS {
            self.scout = Scout::send(self.database, statement);
        }
    }

    /// The statement as it should run, and a query whose results [`Self::may_place`] must accept first.
    ///
    /// RETURNING needs the right to read the new rows, and a rule or a view may not allow it.
    pub(in crate::agent) fn placing(&self, statement: &str) -> Option<(Placing, String)> {
        let placing = ide99_core::undo::placing(statement).filter(|_| self.forgone.is_none())?;
        let check = format!(
            "SELECT FROM pg_catalog.pg_class WHERE oid OPERATOR(pg_catalog.=) pg_catalog.to_regclass({})::pg_catalog.oid
             AND relkind OPERATOR(pg_catalog.=) ANY ('{{r,p}}') AND NOT relhasrules AND NOT pg_catalog.row_security_active(oid)
             AND pg_catalog.has_table_privilege(oid, 'SELECT')",
            quote_literal(&placing.table.to_string())
        );
        Some((placing, check))
    }

    pub(in crate::agent) fn may_place(checked: &Results) -> bool {
        checked.last().is_some_and(|rows| !rows.is_empty())
    }

    /// Copies what the statement is about to drop. `Err` only where the statement itself would have failed so.
    pub(in crate::agent) async fn before(&mut self, statement: &str) -> Result<(), Failure> {
        let removals = sql::removals(statement);
        if self.forgone.is_none() && !removals.is_empty() {
            self.forgone = self.copies.add(self.keeper, self.writer, statement, &removals).await?.err();
        }
        Ok(())
    }

    /// The writer must be at the savepoint [`MEASURED`], and may be left in an error.
    pub(in crate::agent) async fn keep(
        mut self,
        author: Author,
        sql: &str,
        statements: &[&str],
        measured: &Measurement,
    ) -> Kept {
        let lost = |obstacle| Kept { recovery: Recovery::Lost(obstacle), pending: None };
        let mut draft = match self.copies.draft.take().map_or_else(|| self.keeper.draft(), Ok) {
            Ok(draft) => draft,
            Err(obstacle) => return lost(self.forgone.unwrap_or(obstacle)),
        };
        let mut change = self.keeper.change(&draft, author, sql, Recovery::Undo);
        change.transaction = measured.transaction;
        change.measured = measured.leaves().map(|(_, name, rows)| (name, rows)).collect();
        let (destroyed, deadline) = (measured.destroyed(), Instant::now() + LONGEST_CAPTURE);
        let recovery = match self.plain_obstacle(measured) {
            Some(obstacle) => Err(obstacle),
            None if !destroyed.is_empty() => {
                (change.sections, change.definitions) = std::mem::take(&mut self.copies).of(&destroyed);
                Ok(Recovery::Script(Obstacle::Destroys))
            }
            None if change.measured.is_empty() => Ok(Recovery::Undo),
            None => {
                timeout_at(deadline, self.keep_rows(statements, measured, &mut draft, &mut change.sections, deadline))
                    .await
                    .unwrap_or_else(|_| {
                        Err(Obstacle::Failed { message: format!("it took over {} s", LONGEST_CAPTURE.as_secs()) })
                    })
            }
        };
        change.recovery = recovery.unwrap_or_else(Recovery::Lost);
        if matches!(change.recovery, Recovery::Lost(_)) {
            change.sections.clear();
        }
        let recovery = change.recovery.clone();
        store(draft, change).await.map_or_else(lost, |pending| Kept { recovery, pending: Some(pending) })
    }

    /// What stands in the way, as far as the measurement alone shows.
    pub(in crate::agent) fn plain_obstacle(&self, measured: &Measurement) -> Option<Obstacle> {
        let (destroyed, quota) = (measured.destroyed(), self.keeper.vault.limits().quota);
        let fewest_rows = measured.leaves().map(|(.., rows)| rows.total()).min();
        match &self.forgone {
            Some(obstacle) => Some(obstacle.clone()),
            None if !destroyed.is_empty() => self.copies.missing(&destroyed),
            None if !measured.unmeasured().is_empty() => Some(Obstacle::Unmeasured),
            None if measured.has_written_large_objects() => Some(Obstacle::LargeObjects),
            None if measured.has_written_catalogs() => Some(Obstacle::Definitions),
            None => fewest_rows.filter(|rows| *rows > quota.rows).map(|_| quota.too_many_rows()),
        }
    }

    async fn keep_rows(
        &mut self,
        statements: &[&str],
        measured: &Measurement,
        draft: &mut Draft,
        sections: &mut Vec<Section>,
        deadline: Instant,
    ) -> Result<Recovery, Obstacle> {
        let (writer, quota) = (self.writer, self.keeper.vault.limits().quota);
        let transaction = measured.transaction.ok_or(Obstacle::Unmeasured)?;
        let leads = OptionFuture::from(self.scout.take().map(Scout::report)).await.unwrap_or_default();
        let name = |wanted: u32| measured.leaves().find(|(oid, ..)| *oid == wanted).map(|(_, name, _)| name);
        let confirming = async {
            let (snapshot, scouted) = tokio::join!(biased; pin(writer, measured), find::taken(writer, leads, name));
            Ok((snapshot?, scouted))
        };
        let ((mut witness, facts), (snapshot, scouted)) =
            tokio::try_join!(self.witness(measured, transaction, deadline), confirming)?;
        let changed: Vec<_> = facts.iter().zip(measured.leaves().map(|(.., rows)| rows)).collect();
        let own = own_tables(statements, &changed);
        let is_own = |oid: u32| own.contains(&oid);
        let allows = |(table, rows): &(&ide99_core::undo::TableFacts, ide99_core::bound::Tally)| {
            table.recovery((*rows).into(), Some(&[]))
        };
        let own_changes = || changed.iter().filter(|(table, _)| is_own(table.shape.oid));
        if let Recovery::Lost(obstacle) = best_recovery(own_changes().map(allows)) {
            return Err(obstacle);
        } else if own_changes().map(|(_, rows)| rows.total()).sum::<u64>() > quota.rows {
            return Err(quota.too_many_rows());
        }
        // What triggers wrote is of use only to an exact undo.
        let mut is_whole = best_recovery(changed.iter().map(allows)) == Recovery::Undo;
        let wanted = changed.iter().filter(|(table, _)| is_whole || is_own(table.shape.oid));
        let mut tables: Vec<_> = wanted
            .map(|(table, rows)| Found::new((*table).clone(), *rows, is_own(table.shape.oid), &mut self.placed))
            .collect();
        tables.sort_by_key(|table| !table.is_own);
        let mut finder = Finder { writer, witness: &mut witness, transaction, snapshot, most_rows: quota.rows };
        finder.follow_leads(statements, scouted.map_err(failed)?, &mut tables).await.map_err(failed)?;
        for at in 0..tables.len() {
            match async {
                finder.complete(at, &mut tables).await?;
                finder.copy(&tables[at], draft).await
            }
            .await
            {
                Ok(section) => sections.push(section),
                Err(obstacle) if tables[at].is_own => return Err(obstacle),
                Err(_) => break,
            }
        }
        is_whole &= sections.len() == changed.len();
        let kept = || sections.iter().zip(&tables);
        let allows =
            |(section, table): (&Section, &Found)| table.facts.recovery(section.rows.into(), Some(&section.changed));
        let for_own = best_recovery(kept().filter(|(section, _)| section.is_own).map(allows));
        let for_part = for_own.or_worse(Recovery::Restore(Obstacle::WritesMore));
        if !is_whole || best_recovery(kept().map(allows)) != Recovery::Undo {
            let done = tables.iter().filter(|table| table.is_own).map(|table| (&table.facts, table.measured.into()));
            let escapes = forecast::escapes(self.database, &witness.lease, done).await.map_err(failed)?;
            witness.lease.release();
            return Ok(if escapes {
                for_part.or_worse(Recovery::Script(Obstacle::TriggerReachesOutside))
            } else {
                for_part
            });
        }
        witness.lease.release();
        let mut counters = Counters::new(measured.counters());
        Ok(match rehearse(writer, (MEASURED, Some(transaction)), draft, sections, &mut counters).await {
            Ok(()) => Recovery::Undo,
            Err(_) if own.len() < changed.len() => for_part,
            Err(obstacle) => Recovery::Script(obstacle),
        })
    }

    /// With the facts of the changed tables, in the order of the measurement's.
    async fn witness(
        &self,
        measured: &Measurement,
        transaction: u64,
        deadline: Instant,
    ) -> Result<(Probe<'a>, Vec<ide99_core::undo::TableFacts>), Obstacle> {
        let (tables, writer) =
            (facts::oids(measured.leaves().map(|(oid, ..)| oid)), [measured.pid.to_string(), transaction.to_string()]);
        let queries = [(SEES_WRITER, &[Some(&*writer[0]), Some(&*writer[1])][..]), (FACTS, &[Some(&*tables)])];
        let opening = async {
            let mut lease = self.database.pool.lease_spare().await?;
            let mut results = lease.expect_soon(lease.catalog(&queries)).await;
            if lease.replace_if_dead(&results).await? {
                results = lease.catalog(&queries).await;
            }
            Ok::<_, Failure>((lease, results?))
        };
        let (lease, results) = match timeout(WITNESS_PATIENCE, opening).await {
            Ok(Err(failure)) if failure.sqlstate.as_deref() != Some("53300") => return Err(failed(failure)),
            Ok(Ok(opened)) => opened,
            Ok(Err(_)) | Err(_) => return Err(Obstacle::OneConnection),
        };
        let facts = facts::parse(results.last().map_or(&[], Vec::as_slice)).map_err(failed)?;
        if results.first().is_none_or(Vec::is_empty) || facts.len() != measured.leaves().count() {
            return Err(Obstacle::Failed {
                message: "a second connection does not see the write's transaction".to_owned(),
            });
        }
        Ok((Probe::on(self.database, lease, deadline), facts))
    }
}

/// Returns the writer's snapshot if it keeps its first. One can be exported only outside any savepoint.
async fn pin(writer: &Session, measured: &Measurement) -> Result<Option<String>, Obstacle> {
    let export = match measured.keeps_snapshot {
        true => format!(
            "ROLLBACK TO {MEASURED}; RELEASE {MEASURED}; SELECT pg_catalog.pg_export_snapshot(); SAVEPOINT {MEASURED};"
        ),
        false => String::new(),
    };
    let mut results = query(writer, &format!("{export} {PINNED}; {TIME_LIMITS}")).await.map_err(failed)?;
    results.pop();
    Ok(first(&results))
}
