//! The locks of ALTER TABLE, action by action.

use super::Lock::{AccessExclusive, ShareRowExclusive, ShareUpdateExclusive};
use super::facts::{Object, Trait};
use super::survey::{Named, Survey, oids};
use super::{Lock, TableWork, columns, constraints, drops, partitions};
use crate::sql::phrase::Phrase;

/// The options of a table or view that cannot change while it is in use.
const EXCLUSIVE_OPTIONS: &[&str] = &["user_catalog_table", "security_barrier", "security_invoker", "check_option"];

/// The table of an ALTER TABLE, and the one lock that all its actions share.
pub(super) struct Altered<'a> {
    pub named: &'a Named,
    pub lock: Lock,
}

pub(super) fn alter_table(survey: &mut Survey<'_>, named: &Named, actions: Phrase<'_>) {
    if let Some(partition) = actions.strip("attach partition").and_then(|at| survey.named(at)) {
        return partitions::attach(survey, &named.table, partition.table);
    }
    if let Some(partition) = actions.strip("detach partition").and_then(|at| survey.named(at)) {
        let concurrently = actions.has("concurrently") || actions.has("finalize");
        return partitions::detach(survey, &named.table, partition.table, concurrently);
    }
    let altered = Altered { named, lock: actions.split(",").map(lock_of).max().unwrap_or(AccessExclusive) };
    survey.take_one(&named.table, altered.lock, TableWork::None);
    for action in actions.split(",") {
        reach(survey, &altered, action);
    }
}

fn lock_of(action: Phrase<'_>) -> Lock {
    let starts = |phrase: Phrase<'_>, options: &[&str]| options.iter().any(|words| phrase.starts_with(words));
    let of_column = action.after(1).skip(&["column"]).after(1);
    match action.word(0) {
        "add" if constraints::unnamed(action.after(1)).starts_with("foreign key") => ShareRowExclusive,
        "enable" | "disable" if action.has("trigger") => ShareRowExclusive,
        "alter" if starts(of_column, &["set statistics", "set (", "reset ("]) => ShareUpdateExclusive,
        _ if action.items.iter().any(|item| EXCLUSIVE_OPTIONS.contains(&&*item.value)) => AccessExclusive,
        _ if starts(action, &["validate", "cluster on", "set without cluster", "set (", "reset ("]) => {
            ShareUpdateExclusive
        }
        _ => AccessExclusive,
    }
}

/// The other tables that one action locks, and its work.
fn reach(survey: &mut Survey<'_>, altered: &Altered<'_>, action: Phrase<'_>) -> Option<()> {
    let (Altered { named, lock }, rest) = (altered, action.after(1));
    match (action.word(0), rest.word(0)) {
        ("add", _) if constraints::is_constraint(rest) => constraints::add(survey, altered, constraints::unnamed(rest)),
        ("add", _) => columns::add(survey, altered, rest.skip(&["column"]))?,
        ("alter" | "drop" | "validate" | "rename", "constraint") => constraints::change(survey, altered, action)?,
        ("alter", _) => columns::alter(survey, altered, rest.skip(&["column"]))?,
        ("drop", _) => {
            let column = rest.skip(&["column", "if exists"]).name(0)?.to_owned();
            // Even with ONLY, the children's column stops being an inherited one.
            let family = survey.family(&Named { table: named.table.clone(), only: false });
            survey.lock(&family, *lock);
            let losing = oids(if named.only { &family[..1] } else { &family })?;
            drops::lock_losers(survey, Object::Column(losing, column), action.has("cascade"));
        }
        ("rename", word) if word != "to" => {
            let family = survey.family(named);
            survey.lock(&family, *lock);
        }
        ("enable" | "disable", _) => {
            let trigger = action.following("trigger")?;
            let name = trigger.name(0).filter(|_| !matches!(trigger.word(0), "all" | "user")).map(str::to_owned);
            if survey.has(&named.table, Trait::RowTrigger(name)) {
                let partitions = survey.partitions(named);
                survey.lock(&partitions, *lock);
            }
        }
        ("inherit", _) => {
            let parent = survey.named(rest)?.table;
            survey.lock(&[parent], ShareUpdateExclusive);
        }
        ("set", _) => {
            let is_so_already = match rest.word(0) {
                "logged" => named.table.oid.is_some() && !survey.has(&named.table, Trait::Unlogged),
                "unlogged" => survey.has(&named.table, Trait::Unlogged),
                "tablespace" => survey.has(&named.table, Trait::InTablespace(rest.name(1)?.to_owned())),
                "access" => survey.has(&named.table, Trait::AccessMethod(rest.name(2)?.to_owned())),
                _ => return None,
            };
            if !is_so_already && !named.table.is_partitioned() {
                survey.take_one(&named.table, *lock, TableWork::Rewrites);
            }
        }
        _ => {}
    }
    Some(())
}
