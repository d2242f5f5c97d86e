//! The locks of each kind of statement.

use super::Lock::{AccessExclusive, Exclusive, Share, ShareRowExclusive, ShareUpdateExclusive};
use super::TableWork::{Rewrites, Scans};
use super::facts::{Link, Question, Relation, Scope, Trait};
use super::survey::{Survey, scans_if};
use super::{Lock, Safer, TableWork, actions, constraints, drops, partitions};
use crate::sql::commands::{after_options, object_kind};
use crate::sql::phrase::Phrase;

/// The options of an index that cannot change while it is in use.
const EXCLUSIVE_INDEX_OPTIONS: &[&str] =
    &["buffering", "fastupdate", "gin_pending_list_limit", "pages_per_range", "autosummarize"];

/// `None` where the statement locks nothing more, or is not understood.
pub(super) fn survey(survey: &mut Survey<'_>, statement: Phrase<'_>) -> Option<()> {
    let rest = statement.after(1).skip(&["or replace", "unique", "constraint", "unlogged", "recursive"]);
    let (kind, object) = object_kind(rest);
    match (statement.word(0), kind) {
        ("create", "index") => create_index(survey, rest)?,
        ("create", "trigger") => {
            let named = survey.named(rest.following("on")?)?;
            let for_rows = rest.has("for each row") || rest.has("for row");
            let tables = if for_rows { survey.partitions(&named) } else { vec![named.table] };
            survey.lock(&tables, ShareRowExclusive);
        }
        ("alter", "trigger") => {
            let named = survey.named(rest.following("on")?)?;
            let renames_copies = survey.since(15) && rest.has("rename");
            let tables = if renames_copies { survey.partitions(&named) } else { vec![named.table] };
            survey.lock(&tables, AccessExclusive);
        }
        ("create", "rule") => exclusively(survey, rest.following("to")?)?,
        ("create" | "alter" | "drop", "policy") | ("alter" | "drop", "rule") => {
            exclusively(survey, rest.following("on")?)?;
        }
        ("create", "view") if statement.has("or replace") => exclusively(survey, object)?,
        ("create", "table" | "foreign table") => create_table(survey, rest),
        ("drop", _) => drops::drop(survey, rest),
        ("truncate", _) => drops::truncate(survey, rest),
        ("lock", _) => lock_tables(survey, rest.skip(&["table"])),
        ("reindex", _) => reindex(survey, rest)?,
        ("vacuum" | "analyze" | "analyse", _) => vacuum(survey, rest),
        ("cluster", _) => {
            let rest = after_options(rest).skip(&["verbose"]);
            let tables = match survey.named(rest.following("on").unwrap_or(rest)) {
                Some(named) => survey.partitions(&named),
                None => survey.relations(Question::Within(Scope::Clustered)),
            };
            survey.take(&tables, AccessExclusive, Rewrites);
        }
        ("refresh", _) => refresh(survey, object, rest.has("concurrently"))?,
        ("alter", "table" | "materialized view") if object.starts_with("all in tablespace") => {
            let mut tables = survey.relations(Question::Within(Scope::Tablespace(object.name(3)?.to_owned())));
            tables.retain(|table| (table.kind == 'm') == (kind != "table"));
            survey.take(&tables, AccessExclusive, Rewrites);
        }
        ("alter", "table" | "foreign table" | "materialized view" | "view" | "index") => {
            let (named, actions) = (survey.named(object)?, object.relation()?.1);
            match kind == "index" || named.table.is_index() {
                true => alter_index(survey, &named.table, actions)?,
                false => actions::alter_table(survey, &named, actions),
            }
        }
        ("alter", "sequence") => {
            let (name, change) = object.qualified_name()?;
            let as_table = matches!(change.word(0), "rename" | "owner" | "set");
            let sequence = survey.relation(name);
            survey.lock(&[sequence], if as_table { AccessExclusive } else { ShareRowExclusive });
        }
        ("alter", "domain") => {
            let (name, change) = object.qualified_name()?;
            let adds = change.word(0) == "add" && !change.has("not valid");
            if adds || change.starts_with("set not null") || change.word(0) == "validate" {
                let tables = survey.relations(Question::Within(Scope::Domain(name)));
                survey.take(&tables, Share, Scans);
            }
        }
        ("alter", "type") if object.has("attribute") && object.has("cascade") => {
            let tables = survey.relations(Question::Within(Scope::Typed(object.qualified_name()?.0)));
            let work = if object.has("alter attribute") { TableWork::MayRewrite } else { TableWork::None };
            survey.take(&tables, AccessExclusive, work);
        }
        _ => {}
    }
    Some(())
}

fn exclusively(survey: &mut Survey<'_>, at: Phrase<'_>) -> Option<()> {
    let named = survey.named(at)?;
    survey.lock(&[named.table], AccessExclusive);
    Some(())
}

/// Whether the option is on, in the bracketed list that opens the phrase or as a bare word.
fn is_on(rest: Phrase<'_>, option: &str) -> bool {
    let is_off = |value: Phrase<'_>| {
        ["false", "off", "0"].iter().any(|off| value.text().trim_matches('\'').eq_ignore_ascii_case(off))
    };
    let listed = rest.group().and_then(|(list, _)| list.split(",").filter_map(|item| item.strip(option)).last());
    rest.has(option) || listed.is_some_and(|value| !is_off(value))
}

fn create_index(survey: &mut Survey<'_>, rest: Phrase<'_>) -> Option<()> {
    let named = survey.named(rest.following("on")?)?;
    let tables = survey.partitions(&named);
    if rest.has("concurrently") {
        survey.take(&tables, ShareUpdateExclusive, Scans);
    } else {
        let is_partitioned = named.table.is_partitioned();
        survey.take(&tables, Share, scans_if(!is_partitioned || tables.len() > 1));
        survey.advise(
            &named.table,
            Scans,
            if is_partitioned { Safer::IndexEachPartition } else { Safer::Concurrently },
        );
    }
    Some(())
}

fn create_table(survey: &mut Survey<'_>, rest: Phrase<'_>) {
    if let Some(parent) = rest.following("partition of").and_then(|parent| survey.named(parent)) {
        partitions::create(survey, &parent.table);
    }
    let parents = rest.following("inherits").and_then(Phrase::group).map(|(list, _)| list.split(","));
    for parent in parents.into_iter().flatten() {
        let parent = Vec::from_iter(survey.named(parent).map(|named| named.table));
        survey.lock(&parent, ShareUpdateExclusive);
    }
    constraints::lock_referenced(survey, rest, TableWork::None);
}

fn lock_tables(survey: &mut Survey<'_>, rest: Phrase<'_>) {
    let lock = match rest.following("in").map(|mode| [mode.word(0), mode.word(1)]) {
        None | Some(["access", "exclusive"]) => AccessExclusive,
        Some(["exclusive", _]) => Exclusive,
        Some(["share", "row"]) => ShareRowExclusive,
        Some(["share", "update"]) => ShareUpdateExclusive,
        Some(["share", _]) => Share,
        Some(_) => return,
    };
    for item in rest.split(",") {
        let Some(named) = survey.named(item) else { continue };
        let viewed = survey.linked_to(&named.table, Link::Viewed);
        let tables = [survey.family(&named), survey.linked(&viewed, Link::Descendants), viewed].concat();
        survey.lock(&tables, lock);
    }
}

fn reindex(survey: &mut Survey<'_>, rest: Phrase<'_>) -> Option<()> {
    let (kind, object) = object_kind(after_options(rest));
    let mut within = |scope| survey.relations(Question::Within(scope));
    let (named, tables) = match kind {
        "schema" => (None, within(Scope::Schema(object.name(0)?.to_owned()))),
        "database" => (None, within(Scope::Database)),
        "system" => (None, within(Scope::Catalogs)),
        _ => {
            let named = survey.named(object)?.table;
            let table = survey.table_of(&named);
            (Some(named), survey.with_partitions(vec![table]))
        }
    };
    if is_on(rest, "concurrently") {
        survey.take(&tables, ShareUpdateExclusive, Scans);
        return Some(());
    }
    let indexed = survey.lacking(&tables, Trait::NoIndex);
    survey.take(&indexed, Lock::ShareAndIndex, Scans);
    survey.lock(&tables, Share);
    // CONCURRENTLY rejects or skips these.
    let concerned = named.map_or(indexed, |named| vec![named]);
    if [Trait::Exclusion, Trait::SystemCatalog].into_iter().all(|bar| survey.having(&concerned, bar).is_empty()) {
        survey.advise(tables.first()?, TableWork::None, Safer::Concurrently);
    }
    Some(())
}

fn vacuum(survey: &mut Survey<'_>, rest: Phrase<'_>) {
    let list = after_options(rest).skip(&["full", "freeze", "verbose", "analyze", "analyse"]);
    let (lock, work) = if is_on(rest, "full") { (AccessExclusive, Rewrites) } else { (ShareUpdateExclusive, Scans) };
    if list.is_empty() && lock == AccessExclusive {
        let tables = survey.relations(Question::Within(Scope::Database));
        survey.take(&tables, lock, work);
    }
    for item in list.split(",") {
        let Some(named) = survey.named(item) else { continue };
        let tables = if survey.since(18) { survey.family(&named) } else { survey.partitions(&named) };
        survey.take(&tables, lock, work);
    }
}

fn refresh(survey: &mut Survey<'_>, object: Phrase<'_>, concurrently: bool) -> Option<()> {
    let view = survey.named(object)?.table;
    if concurrently {
        survey.take_one(&view, Exclusive, Scans);
    } else if object.has("with no data") {
        survey.lock(&[view], AccessExclusive);
    } else {
        survey.take_one(&view, AccessExclusive, Rewrites);
        let needs_index = survey.has(&view, Trait::NoPlainUniqueIndex);
        if !survey.has(&view, Trait::Unpopulated) {
            survey.advise(&view, Rewrites, if needs_index { Safer::IndexThenRefresh } else { Safer::Concurrently });
        }
    }
    Some(())
}

fn alter_index(survey: &mut Survey<'_>, index: &Relation, change: Phrase<'_>) -> Option<()> {
    let options = change.after(1).group().map(|(options, _)| options.items).unwrap_or_default();
    let index = match change.strip("attach partition") {
        Some(attached) => survey.named(attached)?.table,
        None if change.starts_with("set tablespace") || change.has("depends on") => index.clone(),
        None if options.iter().any(|option| EXCLUSIVE_INDEX_OPTIONS.contains(&&*option.value)) => index.clone(),
        None => return None,
    };
    let table = survey.table_of(&index);
    survey.lock(&[table], Lock::Index);
    Some(())
}
