//! All that a script loses, rewrites and blocks, whichever statement does it.

use std::collections::BTreeMap;

use crate::impact::{CascadeAction, Count, Impact, Loss};
use crate::sql::{Blocks, Name, TableWork, Verb};

/// Each list has its worst entry first.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Summary<'a> {
    pub lost: Vec<&'a Loss>,
    /// `None` where a count is unknown.
    pub deleted: Vec<(&'a Name, Option<u64>)>,
    pub updated: Vec<(&'a Name, Option<u64>)>,
    pub replaced: Vec<&'a str>,
    pub rewritten: Vec<&'a Name>,
    pub closed_to_all: Vec<&'a Name>,
    pub closed_to_writes: Vec<&'a Name>,
}

impl<'a> Summary<'a> {
    pub fn of(impact: &'a Impact) -> Self {
        let statements = || impact.statements.iter();
        let mut lost: Vec<_> = statements().flat_map(|statement| &statement.losses).collect();
        lost.sort_by_key(|loss| std::cmp::Reverse((loss.rows.as_ref().map(Count::number), loss.table.is_some())));
        let mut locks: BTreeMap<&Name, (Option<u64>, bool, bool, bool)> = BTreeMap::new();
        for lock in statements().flat_map(|statement| &statement.locks) {
            let (size, rewrites, stops_reads, stops_writes) = locks.entry(&lock.advice.table).or_default();
            *size = lock.size_bytes.max(*size);
            *rewrites |= lock.advice.work >= TableWork::MayRewrite;
            *stops_reads |= lock.advice.lock.blocks() == Blocks::ReadsAndWrites;
            *stops_writes |= lock.advice.lock.blocks() == Blocks::Writes;
        }
        let mut locks: Vec<_> = locks.into_iter().collect();
        locks.sort_by_key(|(_, (size, ..))| std::cmp::Reverse(*size));
        let tables = |wanted: fn(bool, bool, bool) -> bool| {
            locks.iter().filter(|(_, (_, a, b, c))| wanted(*a, *b, *c)).map(|(table, _)| *table).collect()
        };
        Self {
            lost,
            deleted: taken(impact, true),
            updated: taken(impact, false),
            replaced: statements().filter_map(|statement| Some(&*statement.replaced.as_ref()?.object)).collect(),
            rewritten: tables(|rewrites, _, _| rewrites),
            closed_to_all: tables(|_, stops_reads, _| stops_reads),
            closed_to_writes: tables(|_, stops_reads, stops_writes| stops_writes && !stops_reads),
        }
    }
}

/// The rows that each table has deleted, or else updated.
fn taken(impact: &Impact, deleted: bool) -> Vec<(&Name, Option<u64>)> {
    let mut sums: BTreeMap<&Name, Option<u64>> = BTreeMap::new();
    for rows in impact.statements.iter().filter_map(|statement| statement.rows.as_ref()) {
        let own = (rows.verb != Verb::Insert).then_some((&rows.table, rows.verb == Verb::Delete, &rows.count));
        let cascades = rows.cascades.iter().filter(|cascade| cascade.action != CascadeAction::Blocks);
        let cascades =
            cascades.map(|cascade| (&cascade.table, cascade.action == CascadeAction::Deleted, &cascade.count));
        for (table, _, count) in own.into_iter().chain(cascades).filter(|(_, deletes, _)| *deletes == deleted) {
            let sum = sums.entry(table).or_insert(Some(0));
            *sum = sum.zip(count.limit()).map(|(sum, rows)| sum.saturating_add(rows));
        }
    }
    let mut sums: Vec<_> = sums.into_iter().filter(|(_, rows)| *rows != Some(0)).collect();
    sums.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.unwrap_or(u64::MAX)));
    sums
}
