//! What the dialog may promise, from the preview and the guard's findings.
//!
//! It errs towards promising, since a promise that is not kept only rolls the write back and is then withdrawn.

use super::{Obstacle, Quota, Recovery, TableFacts, changes_only_rows, placing};
use crate::Tier;
use crate::guard::{Escape, Findings, Lock};
use crate::impact::{CascadeAction, Count, Impact, Loss, RowImpact};
use crate::sql::phrase::Lexemes;
use crate::sql::{self, Events, Name, Removal, Verb};

/// A table of up to this size is read whole where nothing leads to its changed rows.
pub const SEARCHED_BYTES: u64 = 256 << 20;

pub struct Forecast {
    /// The most that the call allows, whatever its tables are like.
    pub ceiling: Recovery,
    pub tables: Vec<Expected>,
    quota: Quota,
}

impl Forecast {
    /// Takes each table that holds rows of an expected one.
    pub fn conclude(&self, tables: &[(&Expected, &TableFacts)]) -> Recovery {
        let copied = tables.iter().filter(|(expected, _)| expected.done == Events::TRUNCATE && expected.needs_search);
        if copied.map(|(_, facts)| facts.estimated_rows).sum::<u64>() > self.quota.rows {
            return Recovery::Lost(self.quota.too_many_rows());
        }
        super::best_recovery(tables.iter().map(|(expected, facts)| expected.recovery(facts)))
            .or_worse(self.ceiling.clone())
    }
}

/// A table, with all below it, that the call may change.
pub struct Expected {
    /// As SQL.
    pub table: String,
    pub done: Events,
    /// Nothing leads to its rows or, for one that is copied, counts them.
    needs_search: bool,
}

impl Expected {
    /// What one of the tables that hold its rows allows.
    fn recovery(&self, facts: &TableFacts) -> Recovery {
        let table = facts.shape.name.clone();
        let is_inserted_unseen = facts.has_row_security && self.done.meets(Events::INSERT);
        match facts.recovery(self.done, None) {
            _ if self.done == Events::TRUNCATE && facts.has_row_security => {
                Recovery::Lost(Obstacle::CannotRead { table })
            }
            lost @ Recovery::Lost(_) => lost,
            copied if self.done == Events::TRUNCATE => copied,
            _ if (self.needs_search || is_inserted_unseen) && facts.bytes > SEARCHED_BYTES => {
                Recovery::Lost(Obstacle::TooLargeToSearch { table })
            }
            recovery => recovery,
        }
    }
}

pub fn foresee(statements: &[&str], impact: &Impact, findings: &Findings, quota: Quota) -> Forecast {
    let losses: Vec<&Loss> =
        impact.statements.iter().flat_map(|found| &found.losses).filter(|loss| loss.table.is_some()).collect();
    let is_blind = findings.escapes.iter().any(|escape| !matches!(escape, Escape::Sequence(_)));
    let forecast = if !losses.is_empty() {
        copies(statements, &losses, findings, quota)
    } else if !statements.iter().all(|statement| changes_only_rows(statement)) {
        Err(Obstacle::Definitions)
    } else if impact.counts_are_off || is_blind {
        Err(Obstacle::Unmeasured)
    } else if statements.iter().any(|statement| writes_large_objects(statement)) {
        Err(Obstacle::LargeObjects)
    } else {
        rows(statements, impact, findings, quota)
    };
    forecast.unwrap_or_else(|obstacle| Forecast { ceiling: Recovery::Lost(obstacle), tables: Vec::new(), quota })
}

fn copies(statements: &[&str], losses: &[&Loss], findings: &Findings, quota: Quota) -> Result<Forecast, Obstacle> {
    let removals: Vec<_> = statements.iter().map(|statement| sql::removals(statement)).collect();
    let is_named = |it: &Removal| matches!(it, Removal::Rows(_) | Removal::Relation(_) | Removal::Column(..));
    let tables = || losses.iter().filter_map(|loss| loss.table.clone());
    if let Some(table) = tables().next_back().filter(|_| !removals.iter().flatten().all(is_named)) {
        return Err(Obstacle::NotAllCopied { table });
    }
    if findings.basis.situation.keeps_snapshot && removals.iter().any(Vec::is_empty) {
        return Err(Obstacle::KeepsSnapshot);
    }
    if losses.iter().filter_map(|loss| loss.rows.as_ref()?.number()).fold(0, u64::saturating_add) > quota.rows {
        return Err(quota.too_many_rows());
    }
    let copied = |loss: &&Loss| {
        Some(Expected {
            table: loss.table.as_ref()?.to_string(),
            done: Events::TRUNCATE,
            needs_search: loss.rows.is_none(),
        })
    };
    Ok(Forecast {
        ceiling: Recovery::Script(Obstacle::Destroys),
        tables: losses.iter().filter_map(copied).collect(),
        quota,
    })
}

fn rows(statements: &[&str], impact: &Impact, findings: &Findings, quota: Quota) -> Result<Forecast, Obstacle> {
    let (mut tables, mut total, mut has_hooks) = (Vec::new(), 0_u64, false);
    let changes = || impact.statements.iter().filter_map(|found| Some((found.index, found.rows.as_ref()?)));
    for (index, rows) in changes() {
        let needs_search = !has_lead(statements.get(index).copied().unwrap_or_default(), rows);
        let done = match rows.verb {
            Verb::Insert => Events::INSERT,
            Verb::Upsert => Events::INSERT.with(Events::UPDATE),
            Verb::Update => Events::UPDATE,
            Verb::Delete => Events::DELETE,
        };
        tables.push(Expected { table: rows.table.to_string(), done, needs_search });
        total = total.saturating_add(rows.count.number().unwrap_or(0));
        has_hooks |= !rows.triggers.is_empty() || !rows.rules.is_empty();
        let cascades =
            rows.cascades.iter().filter(|it| it.action != CascadeAction::Blocks && it.count.limit() != Some(0));
        for cascade in cascades {
            if matches!(cascade.count, Count::Exact(rows) if cascade.writes > rows) {
                return Err(Obstacle::Incomplete { table: cascade.table.clone() });
            }
            let done = if cascade.action == CascadeAction::Deleted { Events::DELETE } else { Events::UPDATE };
            tables.push(Expected { table: cascade.table.to_string(), done, needs_search: false });
            total = total.saturating_add(cascade.count.number().unwrap_or(0));
        }
    }
    if total > quota.rows {
        return Err(quota.too_many_rows());
    }
    let runs_code = findings.verdict.tier() > Tier::Read;
    let is_shown = |table: &String| {
        let cascades = changes().flat_map(|(_, rows)| &rows.cascades).map(|cascade| &cascade.table);
        changes().map(|(_, rows)| &rows.table).chain(cascades).any(|shown| shown.to_string() == *table)
    };
    let changed = || findings.basis.locks.iter().filter(|lock| lock.changes != Events::NONE && !lock.is_child);
    let unshown: Vec<_> = changed().filter(|lock| !is_shown(&lock.relation)).collect();
    if has_hooks && !impact.has_unseen_changes {
        let writes_more = runs_code && (!unshown.is_empty() || findings.basis.unnamed_change.is_some());
        return Ok(Forecast {
            ceiling: if writes_more { Recovery::Restore(Obstacle::WritesMore) } else { Recovery::Undo },
            tables,
            quota,
        });
    }
    if runs_code || impact.has_unseen_changes {
        if let Some(name) = findings.basis.unnamed_change.clone() {
            return Err(Obstacle::CannotRead { table: Name { schema: None, name } });
        }
        let by_code = |lock: &Lock| Expected { table: lock.relation.clone(), done: lock.changes, needs_search: true };
        tables.extend(unshown.into_iter().map(by_code));
    }
    Ok(Forecast { ceiling: Recovery::Undo, tables, quota })
}

/// Whether the rows can be found without reading the whole table.
fn has_lead(statement: &str, rows: &RowImpact) -> bool {
    match rows.verb {
        Verb::Insert | Verb::Upsert => {
            let is_placed = placing(statement).is_some_and(|placing| placing.table.name == rows.table.name);
            is_placed && rows.through.is_none() && rows.rules.is_empty()
        }
        Verb::Update | Verb::Delete => rows.count.number().is_some(),
    }
}

fn writes_large_objects(statement: &str) -> bool {
    const WRITERS: [&str; 7] =
        ["lo_creat", "lo_create", "lo_from_bytea", "lo_import", "lo_put", "lo_unlink", "lowrite"];
    Lexemes::new(statement).phrase().items.iter().any(|item| item.name().is_some_and(|name| WRITERS.contains(&name)))
}
