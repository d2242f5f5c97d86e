//! The locks of making, attaching and detaching a partition.

use std::slice::from_ref;

use super::Lock::{AccessExclusive, ShareRowExclusive, ShareUpdateExclusive};
use super::TableWork::{MayScan, Scans};
use super::facts::{Keys, Link, Relation, Trait};
use super::survey::Survey;
use super::{Lock, Safer, TableWork};

/// The version that added `DETACH PARTITION … CONCURRENTLY`, and began to lock a detached partition against reads.
const CONCURRENT_DETACH: u32 = 14;

pub(super) fn create(survey: &mut Survey<'_>, parent: &Relation) {
    survey.take_one(parent, AccessExclusive, TableWork::None);
    make_room(survey, parent, TableWork::None);
}

pub(super) fn attach(survey: &mut Survey<'_>, parent: &Relation, partition: Relation) {
    survey.take_one(parent, ShareUpdateExclusive, TableWork::None);
    // A key that the table has already is merged with the parent's, which drops its triggers.
    let merged = partition.oid.map(|oid| survey.whole(from_ref(parent), Link::ReferencedAlsoBy(oid)));
    let attached = survey.with_partitions(vec![partition]);
    check_bounds(survey, &attached);
    make_room(survey, parent, MayScan);
    survey.lock(&merged.unwrap_or_default(), AccessExclusive);
}

/// The default partition must hold no row of the new one, and the parent's keys, in both directions, extend to it.
fn make_room(survey: &mut Survey<'_>, parent: &Relation, on_referenced: TableWork) {
    let default = survey.whole(from_ref(parent), Link::DefaultPartition);
    check_bounds(survey, &default);
    let referenced = survey.whole(from_ref(parent), Link::Referenced(Keys::All));
    survey.take(&referenced, ShareRowExclusive, on_referenced);
    if survey.since(15) {
        let referencing = survey.linked_to(parent, Link::Referencing(Keys::All));
        survey.lock(&referencing, ShareRowExclusive);
    }
}

/// A validated CHECK spares the scan if the planner can prove the bounds from it.
fn check_bounds(survey: &mut Survey<'_>, tables: &[Relation]) {
    let unchecked = survey.lacking(tables, Trait::ValidatedCheck);
    survey.take(tables, AccessExclusive, MayScan);
    survey.take(&unchecked, AccessExclusive, Scans);
}

pub(super) fn detach(survey: &mut Survey<'_>, parent: &Relation, partition: Relation, concurrently: bool) {
    survey.take_one(parent, if concurrently { ShareUpdateExclusive } else { AccessExclusive }, TableWork::None);
    let referencing = survey.linked_to(parent, Link::Referencing(Keys::All));
    let is_referenced = !referencing.is_empty();
    let detached = survey.with_partitions(vec![partition]);
    let lock = match survey.since(CONCURRENT_DETACH) || is_referenced || survey.has(parent, Trait::RowTrigger(None)) {
        true => AccessExclusive,
        false if survey.has(&detached[0], Trait::AttachedIndex) => Lock::Index,
        false => ShareUpdateExclusive,
    };
    let work = if is_referenced { MayScan } else { TableWork::None };
    survey.take(&detached[..1], lock, work);
    survey.take(&detached[1..], AccessExclusive, work);
    let default = survey.linked_to(parent, Link::DefaultPartition);
    survey.lock(&default, AccessExclusive);
    let referenced = survey.whole(from_ref(parent), Link::Referenced(Keys::All));
    survey.lock(&referenced, ShareRowExclusive);
    survey.take(&referencing, AccessExclusive, MayScan);
    if !concurrently && default.is_empty() && survey.since(CONCURRENT_DETACH) {
        survey.advise(parent, TableWork::None, Safer::Concurrently);
    }
}
