//! The locks of adding and changing a table's constraints.

use std::slice::from_ref;

use super::Lock::{AccessExclusive, Share, ShareRowExclusive};
use super::TableWork::{MayScan, Scans};
use super::actions::Altered;
use super::facts::{Keys, Link, Object, Relation, Trait};
use super::survey::{Named, Survey, oids, scans_if};
use super::{Safer, TableWork, drops};
use crate::sql::phrase::Phrase;

pub(super) fn unnamed(added: Phrase<'_>) -> Phrase<'_> {
    added.strip("constraint").map_or(added, |named| named.after(1))
}

pub(super) fn is_constraint(added: Phrase<'_>) -> bool {
    matches!(added.word(0), "constraint" | "foreign" | "check" | "primary" | "unique" | "not")
        || added.starts_with("exclude using")
        || added.starts_with("exclude (")
}

/// Every table after a REFERENCES, at any depth of brackets.
pub(super) fn lock_referenced(survey: &mut Survey<'_>, phrase: Phrase<'_>, work: TableWork) {
    for (name, _) in (0..phrase.len()).filter_map(|at| phrase.after(at).strip("references")?.qualified_name()) {
        let table = survey.relation(name);
        let tables = survey.with_partitions(vec![table]);
        survey.take(&tables, ShareRowExclusive, work);
    }
}

pub(super) fn add(survey: &mut Survey<'_>, altered: &Altered<'_>, constraint: Phrase<'_>) {
    let (named, lock, table) = (altered.named, altered.lock, &altered.named.table);
    let validates = !constraint.has("not valid") && !constraint.has("not enforced");
    let heirs = &Named { table: table.clone(), only: named.only || constraint.has("no inherit") };
    if survey.since(18) {
        let family = survey.family(named);
        survey.lock(&family, lock);
    }
    match constraint.word(0) {
        "foreign" => {
            let tables = survey.partitions(named);
            survey.take(&tables, lock, scans_if(validates));
            lock_referenced(survey, constraint, if validates { MayScan } else { TableWork::None });
            if validates {
                let one_by_one = table.is_partitioned() && !survey.since(18);
                survey.advise(table, Scans, if one_by_one { Safer::KeyEachPartition } else { Safer::NotValid });
            }
        }
        "check" => {
            let tables = survey.family(heirs);
            survey.take(&tables, lock, scans_if(validates));
            if validates {
                survey.advise(table, Scans, Safer::NotValid);
            }
        }
        "not" => {
            let tables = survey.family(heirs);
            survey.lock(&tables, lock);
            if let Some(column) = constraint.name(2).filter(|_| validates) {
                forbid_nulls(survey, &tables, Trait::NeverNull(column.to_owned()), Safer::NotValid);
            }
        }
        _ if !constraint.has("(") => {
            let index = constraint.following("using index").and_then(|index| index.name(0));
            if let Some(index) = index.filter(|_| constraint.word(0) == "primary") {
                let never_null = Trait::IndexNeverNull(index.to_owned());
                let tables = survey.family(named);
                survey.lock(&tables, lock);
                if !survey.has(table, never_null) {
                    survey.take(&tables, lock, Scans);
                    survey.advise(table, Scans, Safer::CheckFirst);
                }
            }
        }
        _ => add_indexed(survey, altered, constraint),
    }
}

/// PRIMARY KEY, UNIQUE or EXCLUDE, with an index to build.
fn add_indexed(survey: &mut Survey<'_>, altered: &Altered<'_>, constraint: Phrase<'_>) {
    let (named, table) = (altered.named, &altered.named.table);
    let indexed = survey.partitions(named);
    survey.take(&indexed, Share, scans_if(!table.is_partitioned() || indexed.len() > 1));
    let columns = constraint.find("(").and_then(|at| constraint.after(at).group()).map(|(columns, _)| columns);
    if constraint.word(0) != "exclude" && columns.is_some_and(|columns| !columns.has("without overlaps")) {
        let safer = if table.is_partitioned() { Safer::UniqueEachPartition } else { Safer::UniqueIndexFirst };
        survey.advise(table, Scans, safer);
    }
    let keys = columns.filter(|_| constraint.word(0) == "primary").into_iter().flat_map(|list| list.split(","));
    for column in keys.filter_map(|key| key.name(0)) {
        set_not_null(survey, altered, column);
    }
}

pub(super) fn set_not_null(survey: &mut Survey<'_>, altered: &Altered<'_>, column: &str) {
    let table = &altered.named.table;
    let is_declared = survey.has(table, Trait::DeclaredNotNull(column.to_owned()));
    if !is_declared || !(table.is_partitioned() || survey.since(18)) {
        let tables = survey.family(altered.named);
        survey.lock(&tables, altered.lock);
        forbid_nulls(survey, &tables, Trait::NeverNull(column.to_owned()), Safer::CheckFirst);
    }
}

fn forbid_nulls(survey: &mut Survey<'_>, tables: &[Relation], never_null: Trait, safer: Safer) {
    let unproven = survey.lacking(tables, never_null);
    if unproven.iter().any(|table| !table.is_partitioned()) {
        survey.take(&unproven, AccessExclusive, Scans);
        survey.advise(&tables[0], Scans, safer);
    }
}

/// ALTER, DROP, RENAME or VALIDATE CONSTRAINT.
pub(super) fn change(survey: &mut Survey<'_>, altered: &Altered<'_>, action: Phrase<'_>) -> Option<()> {
    let (named, lock, table) = (altered.named, altered.lock, &altered.named.table);
    let rest = action.after(2).skip(&["if exists"]);
    let name = rest.name(0)?.to_owned();
    let is_inherited = rest.has("inherit") || survey.has(table, Trait::InheritedConstraint(name.clone()));
    let tables = match action.word(0) {
        _ if is_inherited => survey.family(named),
        "rename" => vec![table.clone()],
        _ => survey.partitions(named),
    };
    let is_validated = survey.has(table, Trait::ValidatedConstraint(name.clone()));
    match action.word(0) {
        "validate" if is_validated => {}
        "validate" => survey.take(&tables, lock, Scans),
        "drop" => {
            let referenced = survey.linked_to(table, Link::Referenced(Keys::Named(name.clone())));
            survey.lock(&[tables.clone(), referenced].concat(), lock);
            drops::lock_losers(survey, Object::Constraint(oids(&tables)?, name), action.has("cascade"));
        }
        "alter" if rest.has("enforced") => {
            let referenced = survey.whole(from_ref(table), Link::Referenced(Keys::Named(name)));
            if rest.has("not enforced") {
                survey.lock(&[tables, referenced].concat(), AccessExclusive);
            } else if !is_validated {
                survey.take(&tables, lock, Scans);
                survey.take(&referenced, ShareRowExclusive, MayScan);
            }
        }
        "alter" if rest.after(1).starts_with("inherit") => survey.take(&tables[1..], lock, MayScan),
        _ => survey.lock(&tables, lock),
    }
    Some(())
}
