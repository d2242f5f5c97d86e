//! The locks of adding and changing a column, and when that scans or rewrites the table.

use super::Lock::{AccessExclusive, ShareRowExclusive};
use super::TableWork::{MayRewrite, MayScan, Rewrites, Scans};
use super::actions::Altered;
use super::facts::{Answer, Keys, Link, Question, Relation, Trait, TypeChange};
use super::survey::{Survey, scans_if};
use super::{Safer, TableWork, constraints};
use crate::sql::commands::retypes;
use crate::sql::phrase::Phrase;

pub(super) fn add(survey: &mut Survey<'_>, altered: &Altered<'_>, added: Phrase<'_>) -> Option<()> {
    let (table, column) = (&altered.named.table, added.skip(&["if not exists"]));
    if added.starts_with("if not exists") && survey.has(table, Trait::Column(column.name(0)?.to_owned())) {
        return None;
    }
    let definition = column.after(1);
    let default = definition.following("default").filter(|default| !default.starts_with("null"));
    let enforces = |word| definition.following(word).is_some_and(|rest| !rest.has("not enforced"));
    let checks_key = enforces("references") && (definition.has("default") || definition.has("generated"));
    let scans = checks_key || enforces("check") || (default.is_none() && definition.has("not null"));
    let work = filling(survey, table, definition, default).max(scans_if(scans || definition.has("primary")));
    let family = survey.family(altered.named);
    survey.take(&family, altered.lock, work);
    if definition.has("unique") {
        survey.take_one(table, altered.lock, Scans);
    }
    if work == Rewrites {
        survey.advise(table, Rewrites, Safer::Backfill);
    }
    constraints::lock_referenced(survey, definition, if checks_key { MayScan } else { TableWork::None });
    Some(())
}

/// A new column is written into every row if its value differs by row or must be checked.
fn filling(
    survey: &mut Survey<'_>,
    table: &Relation,
    definition: Phrase<'_>,
    default: Option<Phrase<'_>>,
) -> TableWork {
    let is_serial =
        matches!(definition.word(0), "smallserial" | "serial" | "bigserial" | "serial2" | "serial4" | "serial8");
    let has_word = |word| definition.outer().any(|at| definition.name(at) == Some(word));
    if is_serial || (definition.has("generated") && (has_word("identity") || has_word("stored"))) {
        return Rewrites;
    }
    let default = default.map(|default| default.until("check").until("references"));
    let mut calls = default.into_iter().flat_map(|default| {
        let starts = (0..default.len()).filter(move |at| !matches!(default.word_before(*at, 1), "." | "::"));
        let names = starts.filter_map(move |at| default.after(at).qualified_name());
        names.filter(|(_, rest)| rest.word(0) == "(").map(|(name, _)| name)
    });
    if table.oid.is_none() {
        return if calls.any(|call| call.name != "now") { MayRewrite } else { TableWork::None };
    }
    let domain = definition.qualified_name().filter(|(_, rest)| rest.word(0) != "[");
    let questions = calls.map(Question::IsVolatile).chain(domain.map(|(name, _)| Question::IsConstrainedDomain(name)));
    let causes = questions.filter(|question| matches!(survey.ask(question.clone()), Some(Answer::Flag(true))));
    if causes.count() > 0 { Rewrites } else { TableWork::None }
}

pub(super) fn alter(survey: &mut Survey<'_>, altered: &Altered<'_>, column: Phrase<'_>) -> Option<()> {
    let (name, change) = (column.name(0)?, column.after(1));
    let starts = |options: &[&str]| options.iter().any(|words| change.starts_with(words));
    if retypes(column) {
        retype(survey, altered, name, change.skip(&["set data", "type"]));
    } else if starts(&["set not null"]) {
        constraints::set_not_null(survey, altered, name);
    } else if starts(&["set expression"]) {
        let family = survey.family(altered.named);
        let is_virtual = survey.has(&altered.named.table, Trait::VirtualColumn(name.to_owned()));
        survey.take(&family, altered.lock, if is_virtual { MayScan } else { Rewrites });
        rebuild_keys(survey, &family, name, !is_virtual);
    } else if starts(&[
        "set default",
        "drop default",
        "drop not null",
        "drop expression",
        "set statistics",
        "set storage",
    ]) {
        let family = survey.family(altered.named);
        survey.lock(&family, altered.lock);
    } else if survey.since(17) && !starts(&["set (", "reset (", "set compression", "options"]) {
        // What is left concerns an identity, which partitions share.
        let partitions = survey.partitions(altered.named);
        survey.lock(&partitions, altered.lock);
    }
    Some(())
}

fn retype(survey: &mut Survey<'_>, altered: &Altered<'_>, column: &str, rest: Phrase<'_>) {
    let (table, family) = (&altered.named.table, survey.family(altered.named));
    let new_type = rest.until("using").until("collate").text();
    // `USING column` and `USING column::type` convert as the change would by itself.
    let converts = rest.following("using").is_some_and(|using| {
        let same_type = |cast: Phrase<'_>| cast.text().eq_ignore_ascii_case(new_type);
        using.name(0) != Some(column) || !(using.len() == 1 || using.after(1).strip("::").is_some_and(same_type))
    });
    let collation =
        rest.until("using").following("collate").and_then(Phrase::qualified_name).map(|(name, _)| name.name);
    let question =
        |table| Question::Retype { table, column: column.to_owned(), new_type: new_type.to_owned(), collation };
    let change = match table.oid.and_then(|oid| survey.ask(question(oid))) {
        Some(Answer::Retype(change)) => change.as_ref(),
        _ => None,
    };
    match change {
        Some(change) if !converts && !change.rewrites(new_type) => {
            survey.lock(&family, altered.lock);
            // Checks are validated again. An index is kept only if it is a plain one that orders values as before.
            let rebuilds = change.reorders() || table.is_partitioned();
            let causes = [Trait::ValidatedCheckOn, Trait::ComputedIndexOn].into_iter();
            for cause in causes.chain(rebuilds.then_some(Trait::IndexOn as fn(String) -> Trait)) {
                let scanned = survey.having(&family, cause(column.to_owned()));
                survey.take(&scanned, altered.lock, Scans);
            }
            rebuild_keys(survey, &family, column, change.reorders());
        }
        None if !converts => {
            survey.take(&family, altered.lock, MayRewrite);
            rebuild_keys(survey, &family, column, true);
        }
        _ => {
            survey.take(&family, altered.lock, Rewrites);
            survey.advise(table, Rewrites, Safer::Backfill);
            rebuild_keys(survey, &family, column, true);
        }
    }
}

/// Foreign keys at either end of a changed column are dropped and made again.
fn rebuild_keys(survey: &mut Survey<'_>, family: &[Relation], column: &str, validates: bool) {
    for (link, is_referenced) in [(Link::Referenced as fn(Keys) -> Link, true), (Link::Referencing, false)] {
        let others = survey.whole(family, link(Keys::OnColumn(column.to_owned())));
        let work = if validates && !others.is_empty() { MayScan } else { TableWork::None };
        survey.take(family, AccessExclusive, work);
        for other in &others {
            // Before 15 a partitioned table had none of the key's triggers to lose.
            let is_spared = is_referenced && other.is_partitioned() && !survey.since(15);
            survey.take_one(other, if is_spared { ShareRowExclusive } else { AccessExclusive }, work);
        }
    }
}

impl TypeChange {
    fn is_between(&self, one: &str, other: &str) -> bool {
        [&self.old_base, &self.new_base].iter().all(|base| *base == one || *base == other)
    }

    /// Unless the column's values are already valid, bit for bit, in the new type.
    fn rewrites(&self, new_type: &str) -> bool {
        let is_same =
            self.old_base == self.new_base || (self.time_zone_is_utc && self.is_between("timestamp", "timestamptz"));
        let old = if is_same { modifiers(&self.old_type) } else { Vec::new() };
        self.adds_constraints
            || !(is_same || self.is_binary_coercible)
            || !holds_every_value(&self.new_base, &old, &modifiers(new_type))
    }

    /// Whether an index needs another operator class or collation.
    fn reorders(&self) -> bool {
        self.changes_collation
            || !(self.old_base == self.new_base
                || self.is_between("varchar", "text")
                || self.is_between("cidr", "inet"))
    }
}

/// The numbers in `numeric(10, 2)`.
fn modifiers(type_name: &str) -> Vec<u32> {
    let inside = type_name.split(['(', ')']).nth(1).unwrap_or_default();
    inside.split(',').filter_map(|number| number.trim().parse().ok()).collect()
}

/// Whether PostgreSQL can tell that the new length or precision needs no value to be checked.
fn holds_every_value(type_name: &str, old: &[u32], new: &[u32]) -> bool {
    match type_name {
        "bpchar" | "bit" => old == if new.is_empty() { &[1] } else { new },
        _ if new.is_empty() || old == new => true,
        "varchar" | "varbit" => !old.is_empty() && new >= old,
        "numeric" => !old.is_empty() && new[0] >= old[0] && new.get(1).unwrap_or(&0) == old.get(1).unwrap_or(&0),
        "timestamp" | "timestamptz" | "time" | "timetz" | "interval" => new[0] >= old.first().copied().unwrap_or(6),
        _ => false,
    }
}
