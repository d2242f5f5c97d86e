//! Which locks each form of DDL takes, and what it does to the table meanwhile.

use super::commands::{after_options, object_kind, retypes, truncated_tables};
use super::phrase::{Lexemes, Phrase};
use super::{Lock, LockAdvice, Name, RewriteQuestion, Safer, TableWork};

/// The version that added `DETACH PARTITION … CONCURRENTLY`, and began to lock a detached partition against reads.
const CONCURRENT_DETACH: u32 = 14;

/// As [`lock_advice_for`] the newest server.
pub fn lock_advice(statement: &str) -> Vec<LockAdvice> {
    lock_advice_for(statement, u32::MAX)
}

/// The strongest lock that the statement takes on each existing table that it names.
pub fn lock_advice_for(statement: &str, major_version: u32) -> Vec<LockAdvice> {
    const MAX_TABLES: usize = 50;
    let lexemes = Lexemes::new(statement);
    let mut merged: Vec<LockAdvice> = Vec::new();
    for advice in advise(lexemes.phrase(), major_version).unwrap_or_default() {
        if let Some(known) = merged.iter_mut().find(|known| known.table == advice.table) {
            known.safer =
                if advice.work > known.work { advice.safer.or(known.safer) } else { known.safer.or(advice.safer) };
            (known.lock, known.work) = (known.lock.max(advice.lock), known.work.max(advice.work));
            known.questions.extend(advice.questions);
        } else if merged.len() < MAX_TABLES {
            merged.push(advice);
        }
    }
    merged
}

fn advise(statement: Phrase<'_>, major_version: u32) -> Option<Vec<LockAdvice>> {
    use Lock::{AccessExclusive, Exclusive, Share, ShareRowExclusive, ShareUpdateExclusive};
    use TableWork::{Rewrites, Scans};
    let anywhere = |word: &str| statement.items.iter().any(|item| item.word() == word);
    let each = |list: Phrase<'_>, lock, work, safer| {
        list.split(",").filter_map(|item| Some(LockAdvice::new(item.relation()?.0, lock, work, safer))).collect()
    };
    let one = |at: Phrase<'_>, lock, work, safer| Some(vec![LockAdvice::new(at.relation()?.0, lock, work, safer)]);
    let concurrently = anywhere("concurrently");
    let index_lock = |plain| if concurrently { ShareUpdateExclusive } else { plain };
    let safer = (!concurrently).then_some(Safer::Concurrently);
    let rest = statement.after(1).skip(&["or replace", "unique", "constraint", "unlogged"]);
    let (kind, object) = object_kind(rest);
    match (statement.word(0), kind) {
        ("create", "index") => one(rest.following("on")?, index_lock(Share), Scans, safer),
        ("create", "trigger") => one(rest.following("on")?, ShareRowExclusive, TableWork::None, None),
        ("create" | "alter" | "drop", "policy") | ("drop", "trigger" | "rule") => {
            one(rest.following("on")?, AccessExclusive, TableWork::None, None)
        }
        ("create", "view") if statement.has("or replace") => one(object, AccessExclusive, TableWork::None, None),
        ("create", "table") => {
            let parent =
                rest.following("partition of").and_then(|parent| one(parent, AccessExclusive, TableWork::None, None));
            Some(parent.into_iter().flatten().chain(referenced_tables(rest)).collect())
        }
        ("drop", "index") => Some(each(object, index_lock(AccessExclusive), TableWork::None, safer)),
        ("drop", "table" | "view" | "materialized view" | "foreign table") => {
            Some(each(object, AccessExclusive, TableWork::None, None))
        }
        ("truncate", _) => Some(
            truncated_tables(rest)
                .map(|table| LockAdvice::new(table, AccessExclusive, TableWork::None, None))
                .collect(),
        ),
        ("reindex", _) => match object_kind(after_options(rest)) {
            ("index" | "table", object) => one(object, index_lock(Share), Scans, safer),
            _ => None,
        },
        ("vacuum" | "analyze" | "analyse", _) => {
            let tables = after_options(rest).skip(&["full", "freeze", "verbose", "analyze", "analyse"]);
            let (lock, work) =
                if anywhere("full") { (AccessExclusive, Rewrites) } else { (ShareUpdateExclusive, Scans) };
            Some(each(tables, lock, work, None))
        }
        ("cluster", _) => one(after_options(rest).skip(&["verbose"]), AccessExclusive, Rewrites, None),
        ("refresh", _) if concurrently => one(object, Exclusive, Scans, None),
        ("refresh", _) => one(object, AccessExclusive, Rewrites, safer),
        ("alter", "table" | "materialized view" | "view") => {
            let (table, actions) = object.relation()?;
            let own = actions.split(",").map(|action| alter_action(table.clone(), action, major_version));
            let partition = ["attach partition", "detach partition"].into_iter().find_map(|words| actions.strip(words));
            let (lock, work) = match actions.word(0) {
                "attach" => (AccessExclusive, Scans),
                _ if major_version < CONCURRENT_DETACH => (ShareUpdateExclusive, TableWork::None),
                _ => (AccessExclusive, TableWork::None),
            };
            let partition = partition.and_then(|partition| one(partition, lock, work, None));
            Some(own.chain(partition.into_iter().flatten()).chain(referenced_tables(actions)).collect())
        }
        _ => None,
    }
}

fn referenced_tables(phrase: Phrase<'_>) -> impl Iterator<Item = LockAdvice> {
    let names = (0..phrase.len()).filter_map(move |at| phrase.after(at).strip("references")?.qualified_name());
    names.map(|(table, _)| LockAdvice::new(table, Lock::ShareRowExclusive, TableWork::None, None))
}

fn alter_action(table: Name, action: Phrase<'_>, major_version: u32) -> LockAdvice {
    use Lock::{AccessExclusive, ShareRowExclusive, ShareUpdateExclusive};
    use TableWork::{Rewrites, Scans};
    let starts = |phrase: Phrase<'_>, options: &[&str]| options.iter().any(|words| phrase.starts_with(words));
    let column = action.after(1).skip(&["column"]);
    let (lock, work, safer) = match action.word(0) {
        "add" => return add_action(table, action.after(1)),
        "alter" if retypes(column) => return retype_action(table, column),
        "alter" if column.after(1).starts_with("set not null") => (AccessExclusive, Scans, Some(Safer::CheckFirst)),
        "alter" if column.after(1).starts_with("set expression") => (AccessExclusive, Rewrites, None),
        "alter" if starts(column.after(1), &["set statistics", "set (", "reset ("]) => {
            (ShareUpdateExclusive, TableWork::None, None)
        }
        "validate" => (ShareUpdateExclusive, Scans, None),
        "enable" | "disable" if action.has("trigger") => (ShareRowExclusive, TableWork::None, None),
        "detach" if !action.has("concurrently") => {
            (AccessExclusive, TableWork::None, (major_version >= CONCURRENT_DETACH).then_some(Safer::Concurrently))
        }
        _ if starts(action, &["attach", "detach", "cluster on", "set without cluster", "set (", "reset ("]) => {
            (ShareUpdateExclusive, TableWork::None, None)
        }
        _ if starts(action, &["set logged", "set unlogged", "set tablespace", "set access method"]) => {
            (AccessExclusive, Rewrites, None)
        }
        _ => (AccessExclusive, TableWork::None, None),
    };
    LockAdvice::new(table, lock, work, safer)
}

fn retype_action(table: Name, column: Phrase<'_>) -> LockAdvice {
    let mut advice = LockAdvice::new(table, Lock::AccessExclusive, TableWork::None, None);
    let new_type = column.after(1).skip(&["set data", "type"]);
    // `USING column` and `USING column::type` convert as the change would by itself.
    let converts = new_type.following("using").is_some_and(|using| {
        let same_type = |cast: Phrase<'_>| cast.text().eq_ignore_ascii_case(new_type.until("using").text());
        using.name(0) != column.name(0) || !(using.len() == 1 || using.after(1).strip("::").is_some_and(same_type))
    });
    if converts {
        advice.answer(true);
    } else {
        let new_type = new_type.until("using").until("collate").text().to_owned();
        advice
            .questions
            .push(RewriteQuestion::Retype { column: column.name(0).unwrap_or_default().to_owned(), new_type });
    }
    advice
}

fn add_action(table: Name, added: Phrase<'_>) -> LockAdvice {
    let checked =
        |safer| if added.has("not valid") { (TableWork::None, None) } else { (TableWork::Scans, Some(safer)) };
    let constraint = added.strip("constraint").map_or(added, |named| named.after(1));
    let (lock, (work, safer)) = match constraint.word(0) {
        "foreign" => (Lock::ShareRowExclusive, checked(Safer::NotValid)),
        "check" => (Lock::AccessExclusive, checked(Safer::NotValid)),
        "primary" | "unique" if !constraint.has("(") => (Lock::AccessExclusive, (TableWork::None, None)),
        "primary" | "unique" => (Lock::AccessExclusive, checked(Safer::UniqueIndexFirst)),
        "exclude" if matches!(constraint.word(1), "using" | "(") => (Lock::AccessExclusive, (TableWork::Scans, None)),
        _ => return add_column(table, added.skip(&["column", "if not exists"]).after(1)),
    };
    LockAdvice::new(table, lock, work, safer)
}

fn add_column(table: Name, definition: Phrase<'_>) -> LockAdvice {
    let default = definition.following("default");
    let scans = ["check", "unique", "primary"].iter().any(|word| definition.has(word))
        || definition.has(if default.is_some() { "references" } else { "not null" });
    let work = if scans { TableWork::Scans } else { TableWork::None };
    let mut advice = LockAdvice::new(table, Lock::AccessExclusive, work, None);
    let is_serial =
        matches!(definition.word(0), "smallserial" | "serial" | "bigserial" | "serial2" | "serial4" | "serial8");
    let has_word = |word| definition.outer().any(|at| definition.name(at) == Some(word));
    if is_serial || (definition.has("generated") && (has_word("identity") || has_word("stored"))) {
        advice.answer(true);
    } else if let Some((column_type, _)) = definition.qualified_name() {
        let default = default.map(|default| default.until("check").until("references"));
        let calls = default.into_iter().flat_map(|default| {
            let starts = (0..default.len()).filter(move |at| !matches!(default.word_before(*at, 1), "." | "::"));
            starts.filter_map(move |at| default.after(at).qualified_name()).filter(|(_, rest)| rest.word(0) == "(")
        });
        let default_calls = calls.map(|(name, _)| name).collect();
        advice.questions.push(RewriteQuestion::NewColumn { column_type, default_calls });
    }
    advice
}
