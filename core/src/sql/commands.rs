//! Token rules for statements other than queries and DML.

use super::Name;
use super::classify::{Classification, Needs};
use super::phrase::Phrase;
use super::references::{Call, Events, Reference};
use crate::reason::Reason;

/// Objects that decide who may do what, or that run code or reach other systems behind later statements.
const PRIVILEGED_KINDS: &[&str] = &[
    "role",
    "user",
    "group",
    "rule",
    "system",
    "default privileges",
    "large object",
    "event trigger",
    "language",
    "tablespace",
    "subscription",
    "server",
    "foreign data wrapper",
];

const LONG_KINDS: &[&str] = &[
    "materialized view",
    "foreign table",
    "foreign data wrapper",
    "event trigger",
    "access method",
    "operator class",
    "operator family",
];

/// Judges a statement by its first word. False if that word starts no statement that PostgreSQL has.
pub(super) fn judge(statement: Phrase<'_>, found: &mut Classification) -> bool {
    let (verb, rest) = (statement.word(0).to_ascii_uppercase(), statement.after(1));
    match statement.word(0) {
        "begin" | "start" | "commit" | "end" | "rollback" | "abort" | "savepoint" | "release" => {
            found.refuse(Reason::ControlsTransaction { verb });
        }
        "set" | "reset" | "discard" | "prepare" | "execute" | "deallocate" | "declare" | "fetch" | "move" | "close"
        | "listen" | "unlisten" | "load" => found.refuse(Reason::UsesSession { verb }),
        "lock" => found.refuse(Reason::LocksTable),
        "copy" => judge_copy(rest, found),
        "do" | "call" => found.endanger(None, Reason::RunsCode { verb }),
        "grant" | "revoke" | "reassign" => found.endanger(None, Reason::ChangesPrivileges { verb }),
        "drop" => judge_drop(rest, found),
        "truncate" => {
            for table in truncated_tables(rest) {
                found.endanger(Some(table.clone()), Reason::Truncates { table: table.clone() });
                found.references.insert(Reference::Changed(table, Events::TRUNCATE));
            }
            // Dynamic SQL adds the names later.
            if truncated_tables(rest).next().is_none() {
                found.endanger(None, Reason::TruncatesUnnamed);
            }
        }
        "create" => judge_create(rest.skip(&["or replace", "trusted", "procedural"]), found),
        "alter" => judge_alter(rest, found),
        "comment" | "security" | "import" | "refresh" => found.change(Reason::ChangesDatabase { verb }),
        "vacuum" | "analyze" | "analyse" | "reindex" | "cluster" | "checkpoint" => {
            found.change(Reason::Maintenance { verb });
        }
        "notify" => found.change(Reason::Notifies),
        _ => return false,
    }
    true
}

/// Whether PostgreSQL rejects the statement inside a transaction block.
pub(super) fn needs_no_transaction(statement: Phrase<'_>) -> bool {
    let rest = statement.after(1).skip(&["unique"]);
    let concurrently = statement.items.iter().any(|item| item.word() == "concurrently");
    match statement.word(0) {
        "vacuum" => true,
        "cluster" => rest.skip(&["verbose"]).is_empty(),
        "reindex" => concurrently || matches!(after_options(rest).word(0), "schema" | "database" | "system"),
        "create" | "drop" => concurrently || matches!(rest.word(0), "database" | "tablespace" | "subscription"),
        "alter" => concurrently || rest.word(0) == "system",
        _ => false,
    }
}

/// Whether it brings in data or code by a way that the guard cannot follow, or renames tables without naming them.
pub(super) fn reads_unseen(statement: Phrase<'_>) -> bool {
    let language = statement.following("language").and_then(|name| name.string(0).or(name.name(0).map(str::to_owned)));
    let is_foreign_code = language.is_some_and(|name| !["sql", "plpgsql"].contains(&name.to_lowercase().as_str()));
    match (statement.word(0), statement.after(1).skip(&["or replace"]).word(0)) {
        ("do", _) | ("create", "function" | "procedure") => is_foreign_code,
        ("copy", _) => statement.has("from"),
        ("import", _) | ("create" | "alter", "foreign" | "subscription") => true,
        ("alter", "schema") => statement.has("rename"),
        _ => false,
    }
}

/// For a statement that is itself a write.
pub(super) fn needs(statement: Phrase<'_>) -> Needs {
    match statement.word(0) {
        "do" | "call" | "checkpoint" => Needs::Nothing,
        "alter" if statement.word(1) == "system" => Needs::Nothing,
        "copy" if !statement.has("from") => Needs::Nothing,
        "vacuum" | "analyze" | "analyse" | "reindex" | "cluster" | "notify" => Needs::Primary,
        _ => Needs::WritableTransaction,
    }
}

pub(super) fn after_options(phrase: Phrase<'_>) -> Phrase<'_> {
    phrase.group().map_or(phrase, |(_, rest)| rest)
}

pub(super) fn truncated_tables(after_verb: Phrase<'_>) -> impl Iterator<Item = Name> {
    after_verb.skip(&["table"]).split(",").filter_map(|item| Some(item.relation()?.0))
}

/// The kind of object that a DROP or ALTER names, and what follows it.
pub(crate) fn object_kind(after_verb: Phrase<'_>) -> (&str, Phrase<'_>) {
    let long = LONG_KINDS.iter().find_map(|kind| Some((*kind, after_verb.strip(kind)?)));
    let (kind, rest) = long.unwrap_or((after_verb.word(0), after_verb.after(1)));
    (kind, rest.skip(&["concurrently", "if exists"]))
}

fn judge_copy(rest: Phrase<'_>, found: &mut Classification) {
    let ends = |at: &usize| matches!(rest.word(*at), "to" | "from");
    match rest.outer().find(ends).map(|at| rest.word(at + 1)) {
        Some("stdin" | "stdout") => return found.refuse(Reason::CopyNeedsStream),
        Some("program") => found.refuse(Reason::CopyRunsProgram),
        _ => {}
    }
    let filled = rest.skip(&["binary"]).relation().filter(|_| rest.has("from"));
    found.references.extend(filled.map(|(table, _)| Reference::Changed(table, Events::INSERT)));
    found.endanger(None, Reason::CopyUsesFiles);
}

fn judge_drop(after_verb: Phrase<'_>, found: &mut Classification) {
    let (kind, names) = object_kind(after_verb);
    let has_plain_names = !matches!(kind, "owned" | "text" | "transform") && !after_verb.starts_with("user mapping");
    for item in names.split(",") {
        match item.qualified_name().filter(|_| has_plain_names) {
            Some((name, _)) => {
                found.references.extend(match kind {
                    "schema" => Some(Reference::Schema(name.name.clone())),
                    "function" | "procedure" | "routine" | "aggregate" => {
                        Some(Reference::Call(Call { name: name.clone(), arity: None, literals: Vec::new() }))
                    }
                    _ => None,
                });
                found.endanger(Some(name.clone()), Reason::Drops { kind: kind.into(), name });
            }
            None => found.endanger(None, Reason::DropsUnnamed),
        }
    }
}

fn privileged_kind(phrase: Phrase<'_>) -> Option<&'static str> {
    PRIVILEGED_KINDS.iter().copied().find(|kind| phrase.starts_with(kind))
}

fn judge_create(rest: Phrase<'_>, found: &mut Classification) {
    found.change(Reason::ChangesSchema { verb: "CREATE".into() });
    if let Some(kind) = privileged_kind(rest) {
        found.endanger(None, Reason::ChangesRules { verb: "CREATE".into(), kind: kind.to_ascii_uppercase() });
    } else if rest.starts_with("schema") && rest.has("grant") {
        found.endanger(None, Reason::ChangesPrivileges { verb: "GRANT".into() });
    } else if rest.starts_with("foreign table") {
        judge_foreign_options(rest, found);
    } else if matches!(rest.word(0), "function" | "procedure") {
        let language = rest.following("language").and_then(|name| name.string(0).or(name.name(0).map(str::to_owned)));
        if let Some(language) = language.filter(|name| !["sql", "plpgsql"].contains(&name.to_lowercase().as_str())) {
            found.endanger(None, Reason::UnreadableLanguage { language });
        }
    }
}

/// file_fdw reads files and runs programs named in a table's options.
fn judge_foreign_options(statement: Phrase<'_>, found: &mut Classification) {
    let sets =
        |at: usize| matches!(statement.name(at), Some("program" | "filename")) && statement.string(at + 1).is_some();
    if (0..statement.len()).any(sets) {
        found.endanger(None, Reason::ForeignFiles);
    }
}

fn judge_alter(after_verb: Phrase<'_>, found: &mut Classification) {
    found.change(Reason::ChangesSchema { verb: "ALTER".into() });
    if let Some(kind) = privileged_kind(after_verb).or(after_verb.starts_with("database").then_some("database")) {
        return found.endanger(None, Reason::ChangesRules { verb: "ALTER".into(), kind: kind.to_ascii_uppercase() });
    }
    let (kind, rest) = object_kind(after_verb);
    let has_columns = matches!(kind, "table" | "foreign table" | "type");
    let Some((table, actions)) = rest.relation().filter(|_| has_columns) else { return };
    judge_foreign_options(actions, found);
    for action in actions.split(",") {
        let column = action.after(1).skip(&["column", "attribute", "if exists"]);
        let name = super::quote_name(column.name(0).unwrap_or_default()).to_string();
        match action.word(0) {
            "drop" if action.word(1) != "constraint" => {
                found.endanger(Some(table.clone()), Reason::DropsColumn { column: name, table: table.clone() });
            }
            // A column may itself be called `attribute`.
            "alter" if [column, action.after(1).skip(&["column"])].into_iter().any(retypes) => {
                found.endanger(Some(table.clone()), Reason::RetypesColumn { column: name, table: table.clone() });
            }
            _ => {}
        }
    }
}

pub(super) fn retypes(column: Phrase<'_>) -> bool {
    column.after(1).skip(&["set data"]).starts_with("type")
}
