//! Undoes a write that has yet to commit, and compares.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use ide99_core::bound::Tally;
use ide99_core::undo::{Obstacle, Refusal};
use ide99_undo::{Draft, Row, Section};

use super::locate::Locator;
use super::replay::{Counters, Staged, Steps, conflicting, damaged, next_batch, write};
use super::rows::{PINNED, Version};
use crate::agent::write::query;
use crate::connect::{Session, TIME_LIMITS};

/// `join_all` starts only so many futures in their order, and each section has up to three.
const MOST_SECTIONS_AT_ONCE: usize = 8;

/// It starts from `savepoint`, and must fire no trigger. `transaction` is the one that has most likely written the rows.
pub(super) async fn rehearse(
    session: &Session,
    (savepoint, transaction): (&str, Option<u64>),
    draft: &mut Draft,
    sections: &[Section],
    counters: &mut Counters,
) -> Result<(), Obstacle> {
    let start = format!("ROLLBACK TO {savepoint}; {PINNED}; {TIME_LIMITS}");
    if let Some(transaction) = transaction
        && at_once(session, (&start, transaction), draft, sections, counters).await == Some(true)
    {
        return Ok(());
    }
    let table = match step_by_step(session, &start, draft, sections, counters).await {
        Ok(true) => return Ok(()),
        Ok(false) => None,
        Err(Refusal { failure, conflicts }) if conflicts.is_empty() => {
            return Err(Obstacle::Rejected { message: failure.message });
        }
        Err(Refusal { conflicts, .. }) => conflicts.first().map(|conflict| conflict.table().clone()),
    };
    let table = table.or_else(|| sections.first().map(|section| section.shape.name.clone()));
    Err(table.map_or(Obstacle::Unmeasured, |table| Obstacle::NotExact { table }))
}

async fn step_by_step(
    session: &Session,
    start: &str,
    draft: &mut Draft,
    sections: &[Section],
    counters: &mut Counters,
) -> Result<bool, Refusal> {
    query(session, start).await?;
    let (mut staged, mut conflicts) = (Vec::new(), Vec::new());
    for (number, section) in sections.iter().enumerate() {
        let (rows, mut locator) =
            (draft.rows(section).map_err(damaged)?, Locator::new(session, &section.shape, Vec::new()));
        staged.push(Staged::stage(session, (number, section), rows, &mut locator, &mut conflicts).await?);
    }
    if !conflicts.is_empty() {
        return Err(conflicting(conflicts));
    }
    Ok(write(session, &mut staged, false, counters).await? == wanted(&staged))
}

/// The same in one round trip, for few rows. It does not wait for them to be found, but takes them to be where the
/// write left them, and counts only if they were.
async fn at_once(
    session: &Session,
    (start, transaction): (&str, u64),
    draft: &mut Draft,
    sections: &[Section],
    counters: &mut Counters,
) -> Option<bool> {
    let version = move |row: &Row| -> Option<Version> { Some((row.place.as_ref()?.parse().ok()?, transaction as u32)) };
    let (mut kept, mut staged, mut batches) = (Vec::new(), Vec::new(), Vec::new());
    for (number, section) in sections.iter().enumerate() {
        let mut file = draft.rows(section).ok()?;
        let (rows, mut steps) = (next_batch(&mut file).ok()?, Steps::default());
        (number < MOST_SECTIONS_AT_ONCE && file.next().is_none()).then_some(())?;
        rows.iter().for_each(|row| steps.add(row.before.clone(), version(row)));
        let mut own = Staged::new(number, section);
        batches.extend(own.batches(steps));
        staged.push(own);
        kept.push((number, rows));
    }
    let is_as_left = |(number, rows): (usize, Vec<Row>)| async move {
        let section = &sections[number];
        let left: Vec<_> = rows.iter().filter_map(|row| Some((row.after.as_ref()?, row.place.as_deref()))).collect();
        let expected = rows.iter().filter(|row| row.after.is_some()).map(|row| version(row).zip(row.after.clone()));
        let expected: Vec<_> = expected.collect();
        left.is_empty() || Locator::new(session, &section.shape, Vec::new()).find(&left).await == Ok(expected)
    };
    let (finding, sending): (Vec<_>, Vec<_>) =
        (kept.into_iter().map(is_as_left).collect(), batches.into_iter().map(|batch| batch.send(session)).collect());
    let (_, found, _, changed) = tokio::join!(
        biased; query(session, start), join_all(finding), join_all(sending), write(session, &mut staged, false, counters)
    );
    Some(!found.contains(&false) && changed.ok()? == wanted(&staged))
}

fn wanted(staged: &[Staged<'_>]) -> BTreeMap<u32, Tally> {
    staged.iter().filter(|it| it.rows.total() > 0).map(|it| (it.section.shape.oid, it.rows)).collect()
}
