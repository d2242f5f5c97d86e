//! Making the bound from what the dialog shows.

use std::collections::BTreeSet;

use super::changes::LARGE_TABLE;
use super::{Blind, Bound, Changes, Danger, Listing, Share, Tally, may_mean};
use crate::Tier;
use crate::guard::{Escape, Findings};
use crate::impact::{CascadeAction, Count, Impact, RowImpact};
use crate::sql::{Name, Verb};
use crate::undo::Recovery;

/// All that the dialog shows about a call's effect.
pub(crate) struct Shown<'a> {
    /// What the text makes dangerous; `None` where that is no one object.
    pub endangered: &'a BTreeSet<Option<Name>>,
    pub findings: &'a Findings,
    pub impact: Option<&'a Impact>,
    /// What the same call did before it was rolled back, and the bound that it broke.
    pub attempt: Option<(&'a Changes, &'a Bound)>,
    /// Its changes are measured, and then committed.
    pub commits: bool,
    pub default_limit: u64,
    pub chosen_limit: Option<u64>,
}

impl Shown<'_> {
    pub(crate) fn bound(&self) -> Bound {
        let guard_tier = self.findings.verdict.tier();
        let mut bound = Bound {
            chosen: self.chosen_limit,
            given_up: self.endangered.iter().flatten().flat_map(|name| self.resolve(name)).collect(),
            is_open_ended: self.endangered.contains(&None) || guard_tier > Tier::Write,
            recovery: self.impact.and_then(|impact| impact.recovery.clone()),
            ..Bound::default()
        };
        let mut is_known = guard_tier == Tier::Read && self.impact.is_some_and(|impact| impact.complete);
        if let Some(impact) = self.impact {
            is_known &= bound.add_impact(impact);
        }
        if guard_tier == Tier::Read {
            // The guard has read its triggers, and none of them writes.
            bound.echoes = 0;
        }
        bound.unknown_rows = if is_known { 0 } else { self.default_limit };
        if self.commits {
            let foreseen = self.impact.filter(|impact| impact.counts_are_off).map(|_| Blind::CountsOff);
            let escapes = self.findings.escapes.iter().filter_map(|escape| match escape {
                Escape::ForeignTable(table) => Some(Blind::Table(Name { schema: None, name: table.clone() })),
                Escape::Outside(function) => Some(Blind::Function(function.clone())),
                Escape::Sequence(_) => None,
            });
            foreseen.into_iter().chain(escapes).for_each(|blind| bound.warn(Danger::Blind(blind)));
        }
        if let Some((changes, broken)) = self.attempt {
            bound.add_attempt(changes, broken);
        }
        if bound.row_limit() > bound.rows_shown() && bound.chosen.is_some() {
            bound.statements.clear();
        }
        bound
    }

    /// The name with the schema that the guard found it in, or as it is if a script has yet to create it.
    fn resolve(&self, written: &Name) -> Vec<Name> {
        let subjects = self.findings.subjects.iter().map(|subject| &subject.name);
        let found: Vec<Name> = subjects.filter(|table| may_mean(written, table)).cloned().collect();
        if found.is_empty() { vec![written.clone()] } else { found }
    }
}

impl Bound {
    /// True if it accounts for every row that the call can change.
    fn add_impact(&mut self, impact: &Impact) -> bool {
        let mut is_known = !impact.has_unseen_changes;
        for statement in &impact.statements {
            self.given_up.extend(statement.losses.iter().filter_map(|loss| loss.table.clone()));
            is_known &= statement.rows.as_ref().is_none_or(|rows| self.add_rows(statement.index, rows));
        }
        let changes =
            || impact.statements.iter().filter_map(|statement| Some((statement.index, statement.rows.as_ref()?)));
        for (index, rows) in changes() {
            // A listing binds only if no other part of the statement takes rows from the same table unlisted.
            if rows.verb != Verb::Insert && rows.listing.is_none() && rows.count.limit() != Some(0) {
                let listings = &mut self.statements.entry(index).or_default().listings;
                listings.retain(|listing| listing.table != rows.table);
            }
            if rows.verb != Verb::Insert && !rows.is_backfill {
                self.backfilled.remove(&rows.counted_as);
            }
            for (table, shown) in &mut self.tables {
                if rows.also_written.iter().any(|written| may_mean(written, table)) {
                    shown.is_open = [true; 3];
                }
            }
        }
        is_known
    }

    fn add_rows(&mut self, statement: usize, rows: &RowImpact) -> bool {
        let most = rows.count.number().unwrap_or(0);
        let mut is_known =
            self.allow(&rows.counted_as, rows.verb, &rows.count, most) && rows.is_followed && rows.rules.is_empty();
        if !rows.triggers.is_empty() || !rows.rules.is_empty() {
            let cascaded = rows.cascades.iter().map(|cascade| cascade.writes);
            self.echoes = cascaded.chain([most]).fold(self.echoes, u64::saturating_add);
        }
        if rows.is_backfill {
            self.backfilled.insert(rows.counted_as.clone());
        }
        let own = self.statements.entry(statement).or_default();
        own.rows = rows.count.limit().filter(|_| rows.is_whole_statement);
        if let Some(listing) = &rows.listing {
            match own.listings.iter_mut().find(|known| known.table == listing.table) {
                Some(Listing { rows, .. }) => rows.extend(listing.rows.iter().cloned()),
                None => own.listings.push(listing.clone()),
            }
        }
        if let Some(share) =
            rows.share().filter(|share| share.sweeps() && !(rows.is_backfill && share.of < LARGE_TABLE))
        {
            self.given_up.insert(rows.counted_as.clone());
            self.sweep(&rows.table, share, true);
        }
        for cascade in rows.cascades.iter().filter(|cascade| cascade.action != CascadeAction::Blocks) {
            let verb = if cascade.action == CascadeAction::Deleted { Verb::Delete } else { Verb::Update };
            is_known &= self.allow(&cascade.counted_as, verb, &cascade.count, cascade.writes);
        }
        for (table, share) in rows.cascade_shares().filter(|(_, share)| share.sweeps()) {
            self.sweep(table, share, false);
        }
        is_known
    }

    /// True if no more than `rows` can change.
    fn allow(&mut self, table: &Name, verb: Verb, count: &Count, rows: u64) -> bool {
        let shown = self.tables.entry(table.clone()).or_default();
        let (sum, kinds): (_, &[usize]) = match verb {
            Verb::Insert => (&mut shown.rows.inserted, &[0]),
            Verb::Update => (&mut shown.rows.updated, &[1]),
            Verb::Delete => (&mut shown.rows.deleted, &[2]),
            Verb::Upsert => (&mut shown.upserts, &[0, 1]),
        };
        *sum = sum.saturating_add(rows);
        let is_known = count.limit().is_some();
        let marks = if is_known { &mut shown.is_counted } else { &mut shown.is_open };
        kinds.iter().for_each(|kind| marks[*kind] = true);
        is_known
    }

    fn add_attempt(&mut self, changes: &Changes, broken: &Self) {
        if let Some(kept) = changes.recovery.clone().filter(|kept| *kept != Recovery::Undo) {
            self.recovery = Some(self.recovery.take().into_iter().fold(kept, Recovery::or_worse));
        }
        for change in &changes.tables {
            let shown = self.tables.entry(change.table.clone()).or_default();
            let over = shown.excess(change.rows, change.is_partitioned);
            shown.rows = shown.rows.with(over, u64::saturating_add);
            if let Some(share) = change.sweep() {
                self.sweep(&change.table, share, false);
            }
        }
        for (index, own) in &mut self.statements {
            let Some(measured) = changes.statements.get(*index) else { continue };
            own.rows = own.rows.map(|rows| rows.max(measured.rows));
            // The preview lists the very rows that proved wrong, so it cannot tell which rows this statement takes.
            if measured.unlisted > 0 && own.listings == broken.listings(*index) {
                own.listings.clear();
            }
        }
        for destruction in &changes.destroyed {
            if !self.gives_up(destruction) {
                self.given_up.insert(destruction.table.clone());
                self.warn(Danger::Destruction(destruction.clone()));
            }
        }
        for blind in &changes.unmeasured {
            if !self.foresees(blind) {
                self.warn(Danger::Blind(blind.clone()));
            }
        }
        // A measurement takes the place of the default limit. A little is left for what others write meanwhile.
        if changes.total() > self.unknown_rows {
            self.unknown_rows = self.unknown_rows.min(changes.total() / 100);
        }
    }

    fn sweep(&mut self, table: &Name, share: Share, is_direct: bool) {
        let is_new = |danger: &Danger| !matches!(danger, Danger::Sweep { table: known, .. } if known == table);
        self.given_up.insert(table.clone());
        if self.dangers.iter().all(is_new) {
            self.dangers.push(Danger::Sweep { table: table.clone(), is_all: share.taken >= share.of, is_direct });
        }
    }

    fn warn(&mut self, danger: Danger) {
        if !self.dangers.contains(&danger) {
            self.dangers.push(danger);
        }
    }
}

impl super::Allowance {
    /// What is left of `measured` once the rows that were shown are taken off.
    pub(super) fn excess(&self, mut measured: Tally, is_partitioned: bool) -> Tally {
        if is_partitioned {
            let over = measured.with(self.rows, u64::saturating_sub);
            let moved = over.inserted.min(over.deleted).min(self.rows.updated.saturating_sub(measured.updated));
            measured.inserted -= moved;
            measured.deleted -= moved;
            measured.updated += moved;
        }
        let mut over = measured.with(self.rows, u64::saturating_sub);
        let updated = over.updated.min(self.upserts);
        over.updated -= updated;
        over.inserted = over.inserted.saturating_sub(self.upserts - updated);
        over
    }
}
