//! The locks of DROP and TRUNCATE, which reach every table that loses something.

use std::collections::HashSet;

use super::Lock::{AccessExclusive, ShareUpdateExclusive};
use super::facts::{Keys, Link, Object, Question, Relation};
use super::survey::{Survey, oids};
use super::{Safer, TableWork};
use crate::sql::commands::object_kind;
use crate::sql::phrase::Phrase;

pub(super) fn drop(survey: &mut Survey<'_>, rest: Phrase<'_>) {
    let (kind, list) = object_kind(rest);
    let cascade = list.has("cascade");
    let names = list.skip(&["by"]).split(",").filter_map(Phrase::qualified_name);
    let objects: Vec<Object> = match kind {
        "table" | "view" | "materialized view" | "foreign table" | "sequence" | "index" => {
            let named: Vec<_> = names.map(|(name, _)| survey.relation(name)).collect();
            if kind == "index" {
                return drop_indexes(survey, &named, rest.has("concurrently"), cascade);
            }
            survey.lock(&named, AccessExclusive);
            oids(&named).map(Object::Relations).into_iter().collect()
        }
        "trigger" => {
            let table = Vec::from_iter(list.following("on").and_then(|on| survey.named(on)).map(|named| named.table));
            survey.lock(&table, AccessExclusive);
            Vec::from_iter(oids(&table).zip(list.name(0)).map(|(table, name)| Object::Trigger(table, name.to_owned())))
        }
        _ => names
            .filter_map(|(name, after)| match kind {
                "type" | "domain" => Some(Object::Type(name)),
                "collation" => Some(Object::Collation(name)),
                "function" | "procedure" | "routine" | "aggregate" => {
                    Some(Object::Routine(name, after.group().map(|(arguments, _)| arguments.text().to_owned())))
                }
                "schema" => Some(Object::Schema(name.name)),
                "extension" => Some(Object::Extension(name.name)),
                "server" => Some(Object::Server(name.name)),
                "owned" => Some(Object::OwnedBy(name.name)),
                _ => None,
            })
            .collect(),
    };
    objects.into_iter().for_each(|object| lock_losers(survey, object, cascade));
}

/// A partition that goes also locks its parent, and the default partition, whose bounds widen.
pub(super) fn lock_losers(survey: &mut Survey<'_>, object: Object, cascade: bool) {
    let losers = survey.relations(Question::Dropped { object: object.clone(), cascade, partly: true });
    survey.lock(&losers, AccessExclusive);
    if losers.iter().any(|loser| loser.parent.is_some()) {
        let gone = survey.relations(Question::Dropped { object, cascade, partly: false });
        let parents = survey.linked(&gone, Link::Parent);
        let defaults = survey.linked(&parents, Link::DefaultPartition);
        survey.lock(&[parents, defaults].concat(), AccessExclusive);
    }
}

fn drop_indexes(survey: &mut Survey<'_>, indexes: &[Relation], concurrently: bool, cascade: bool) {
    let safer = if indexes.len() > 1 { Safer::ConcurrentlyOneByOne } else { Safer::Concurrently };
    let can_be_concurrent = !cascade && !indexes.iter().any(Relation::is_partitioned);
    for index in indexes {
        let table = survey.table_of(index);
        if concurrently {
            survey.lock(&[table], ShareUpdateExclusive);
            continue;
        }
        let tables = survey.with_partitions(vec![table.clone()]);
        survey.lock(&tables, AccessExclusive);
        if can_be_concurrent {
            survey.advise(&table, TableWork::None, safer);
        }
    }
    if let Some(indexes) = oids(indexes).filter(|_| cascade) {
        lock_losers(survey, Object::Relations(indexes), cascade);
    }
}

pub(super) fn truncate(survey: &mut Survey<'_>, rest: Phrase<'_>) {
    let named: Vec<_> = rest.skip(&["table"]).split(",").filter_map(|item| survey.named(item)).collect();
    let mut reached: Vec<_> = named.iter().flat_map(|named| survey.family(named)).collect();
    let mut seen = HashSet::new();
    while !reached.is_empty() {
        survey.lock(&reached, AccessExclusive);
        seen.extend(reached.iter().map(|table| table.oid));
        reached = if rest.has("cascade") { survey.whole(&reached, Link::Referencing(Keys::All)) } else { Vec::new() };
        reached.retain(|table| !seen.contains(&table.oid));
    }
}
