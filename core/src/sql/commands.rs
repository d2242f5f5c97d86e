//! Token rules for statements other than queries and DML.

use super::Name;
use super::classify::{Classification, Needs};
use super::hazard::Hazard;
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
            Some((name, rest)) => {
                found.references.extend(match kind {
                    "schema" => Some(Reference::Schema(name.name.clone())),
                    "function" | "procedure" | "routine" | "aggregate" => {
                        Some(Reference::Call(Call { name: name.clone(), arity: None, literals: Vec::new() }))
                    }
                    _ => None,
                });
                found.endanger_by(
                    Hazard::of_drop(kind, &name, rest),
                    Some(name.clone()),
                    Reason::Drops { kind: kind.into(), name },
                );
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
    } else if let Some(table) = permissive_policy(rest) {
        found.endanger(Some(table.clone()), Reason::ChangesPolicy { table });
    } else if rest.starts_with("foreign table") {
        judge_foreign_options(rest, found);
    } else if matches!(rest.word(0), "function" | "procedure") {
        let language = rest.following("language").and_then(|name| name.string(0).or(name.name(0).map(str::to_owned)));
        if let Some(language) = language.filter(|name| !["sql", "plpgsql"].contains(&name.to_lowercase().as_str())) {
            found.endanger(None, Reason::UnreadableLanguage { language });
        }
    }
}

/// The table to which `CREATE` adds a policy that lets more rows through.
pub(super) fn permissive_policy(after_verb: Phrase<'_>) -> Option<Name> {
    let (table, rest) = after_verb.strip("policy")?.after(1).strip("on")?.qualified_name()?;
    (rest.word(0) != "as" || rest.name(1) != Some("restrictive")).then_some(table)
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
    let object = rest.relation();
    // What is renamed may be a column called `owner`, and the object itself may be called `rename`.
    let after_name = object.as_ref().map_or(rest, |(_, actions)| *actions);
    let is_renaming = after_name.word(0) == "rename"
        || kind == "policy"
            && after_name
                .strip("on")
                .and_then(Phrase::qualified_name)
                .is_some_and(|(_, rest)| rest.starts_with("rename to"));
    if after_name.has("owner to") && !is_renaming {
        found.endanger(object.as_ref().map(|(name, _)| name.clone()), Reason::ChangesOwner);
    }
    let Some((table, actions)) = object else { return };
    match kind {
        "policy" if !is_renaming => {
            let table = actions.strip("on").and_then(Phrase::qualified_name).map_or(table, |(table, _)| table);
            found.endanger(Some(table.clone()), Reason::ChangesPolicy { table });
        }
        "table" | "foreign table" | "type" => {
            judge_foreign_options(actions, found);
            actions.split(",").for_each(|action| judge_action(&table, action, kind != "type", found));
        }
        _ => {}
    }
}

/// One of the actions of an ALTER TABLE, or of an ALTER TYPE.
fn judge_action(table: &Name, action: Phrase<'_>, is_table: bool, found: &mut Classification) {
    let (column, table) = (action.after(1).skip(&["column", "attribute", "if exists"]), table.clone());
    let name = column.name(0).unwrap_or_default();
    let shown = || super::quote_name(name).into_owned();
    let disabled = action.strip("disable").or(action.strip("enable replica")).map(|rest| rest.word(0));
    let (object, mut hazard) = (Some(table.clone()), None);
    let reason = match action.word(0) {
        "drop" if action.word(1) == "constraint" => {
            let named = action.after(2).skip(&["if exists"]);
            let name = named.name(0).unwrap_or_default().to_owned();
            hazard = Some(Hazard::DropsPart { table: object.clone(), kind: "constraint".to_owned(), name });
            (named.word(1) == "cascade").then_some(Reason::DropsConstraintWithOthers { table })
        }
        "drop" => {
            let is_plain = action.word(1) != "attribute" && column.after(1).skip(&["cascade", "restrict"]).is_empty();
            hazard = is_plain.then(|| Hazard::DropsColumn { table: table.clone(), column: name.to_owned() });
            Some(Reason::DropsColumn { column: shown(), table })
        }
        // A column may itself be called `attribute`.
        "alter" => [column, action.after(1).skip(&["column"])].into_iter().find(|it| retypes(*it)).map(|change| {
            hazard = Hazard::of_retype(&table, change);
            Reason::RetypesColumn { column: shown(), table }
        }),
        _ if disabled == Some("row") || action.starts_with("no force row") => Some(Reason::LiftsRowSecurity { table }),
        _ if action.starts_with("set unlogged") => Some(Reason::Unlogs { table }),
        _ => disabled.map(|kind| Reason::Disables { kind: kind.to_ascii_uppercase(), table }),
    };
    reason.into_iter().for_each(|reason| found.endanger_by(hazard.take().filter(|_| is_table), object.clone(), reason));
}

pub(super) fn retypes(column: Phrase<'_>) -> bool {
    column.after(1).skip(&["set data"]).starts_with("type")
}
