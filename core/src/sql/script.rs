//! Migration files: what each of their statements is, given those before it.

use std::collections::HashSet;
use std::ops::Range;

use super::body;
use super::classify::{Classification, Needs, check_size, classify_statement, known_calls};
use super::hazard::Hazard;
use super::phrase::{Lexemes, Phrase};
use super::references::Reference;
use super::{Name, TokenKind, commands, split};
use crate::Tier;
use crate::reason::Reason;

/// Settings that migration files and dumps change, and that cannot weaken the guard.
const FREE_SETTINGS: &[&str] = &[
    "statement_timeout",
    "lock_timeout",
    "idle_in_transaction_session_timeout",
    "transaction_timeout",
    "client_min_messages",
    "check_function_bodies",
    "maintenance_work_mem",
    "work_mem",
    "default_tablespace",
    "default_table_access_method",
    "xmloption",
    "row_security",
    "timezone",
    "default_with_oids",
    "default_toast_compression",
    "escape_string_warning",
    "max_parallel_maintenance_workers",
];

/// sqlparser backtracks, and could take seconds over a long script. Token rules alone judge the rest of it.
const PARSED_BYTES: usize = 32 << 10;

/// One statement of a script.
#[derive(Clone, Debug)]
pub struct ScriptStatement {
    pub span: Range<usize>,
    pub classification: Classification,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Work,
    Setting {
        is_local: bool,
    },
    /// The script's own. It is left out, as the call supplies the transactions.
    Commit,
    /// BEGIN, or anything else that need not be sent.
    Nothing,
}

/// Judges each statement as a part of a migration.
pub fn classify_script(script: &str) -> Vec<ScriptStatement> {
    match check_size(script) {
        Some(classification) => vec![ScriptStatement { span: 0..script.len(), classification, purpose: Purpose::Work }],
        None => classify_spans(script, split(script)),
    }
}

pub(crate) fn classify_spans(script: &str, spans: Vec<Range<usize>>) -> Vec<ScriptStatement> {
    let (last, mut earlier) = (spans.len().saturating_sub(1), Earlier::default());
    let judge = |(at, span): (usize, Range<usize>)| {
        let (lexemes, mut classification) = (Lexemes::new(&script[span.clone()]), Classification::default());
        let statement = lexemes.phrase();
        let is_bare = statement
            .after(1)
            .skip(&["transaction", "work", "isolation level read committed", ",", "read write"])
            .is_empty();
        let purpose = match (statement.word(0), setting(statement)) {
            ("begin" | "start", _) if is_bare => {
                earlier.open_begin.get_or_insert(at);
                Purpose::Nothing
            }
            ("commit" | "end", _) if is_bare => {
                earlier.open_begin = None;
                Purpose::Commit
            }
            (_, Some(setting)) => earlier.set(statement, setting, &mut classification),
            _ if statement.starts_with("set constraints") => Purpose::Work,
            _ => {
                classification = earlier.judge(statement, span.end <= PARSED_BYTES);
                if at < last {
                    add_defined_code(statement, &mut classification);
                }
                Purpose::Work
            }
        };
        ScriptStatement { span, classification, purpose }
    };
    let mut statements: Vec<_> = spans.into_iter().enumerate().map(judge).collect();
    earlier.open_begin.into_iter().for_each(|at| statements[at].classification.refuse(Reason::NeverCommits));
    statements
}

/// What the statements so far have done.
#[derive(Default)]
struct Earlier {
    open_begin: Option<usize>,
    /// The schemas and the role that have been set.
    surroundings: Vec<Reference>,
    /// Tables that are certainly new, as long as their names mean the same.
    created: HashSet<Name>,
    /// Every name that something may have been given.
    mentioned: HashSet<String>,
    /// Those of them that a CREATE has certainly given.
    given: HashSet<String>,
    /// Tables' columns that may no longer have the type that the catalog shows.
    retyped: HashSet<(String, String)>,
    /// Anything but a column or a constraint.
    has_renamed: bool,
}

impl Earlier {
    fn set(&mut self, statement: Phrase<'_>, setting: Setting, found: &mut Classification) -> Purpose {
        let (is_local, changes_names) =
            (statement.word(1) == "local", matches!(setting, Setting::Path(_) | Setting::Role));
        self.created.retain(|table| !changes_names || table.schema.is_some());
        match setting {
            Setting::Path(schemas) => {
                self.surroundings.retain(|known| schemas.is_empty() || *known == Reference::OtherRole);
                self.surroundings.extend(schemas.into_iter().map(Reference::SearchPath));
            }
            Setting::Role if statement.word(0) == "set" => {
                found.verdict.raise(Tier::Write, Reason::ChangesRole);
                self.surroundings
                    .extend((!self.surroundings.contains(&Reference::OtherRole)).then_some(Reference::OtherRole));
            }
            Setting::Unknown => return Purpose::Nothing,
            Setting::Role | Setting::Other => {}
        }
        Purpose::Setting { is_local }
    }

    fn judge(&mut self, statement: Phrase<'_>, parses: bool) -> Classification {
        let mut found = classify_statement(statement.text(), parses);
        let policy = statement.strip("create").and_then(commands::permissive_policy);
        let is_harmless = |reason: &Reason| match reason {
            Reason::LocksTable => true,
            Reason::ChangesPolicy { .. } => policy.as_ref().is_some_and(|table| self.created.contains(table)),
            _ => false,
        };
        // Holding a lock makes sense in a script, and a new table has no rows to give away.
        if found.verdict.entries().any(|(_, reason)| is_harmless(reason)) {
            let verdict = std::mem::take(&mut found.verdict);
            verdict.entries().for_each(|(tier, it)| {
                found.verdict.raise(if is_harmless(it) { Tier::Write } else { tier }, it.clone())
            });
            if found.verdict.tier() == Tier::Write {
                (found.endangered, found.is_surely_dangerous) = Default::default();
            }
            (found.changes, found.needs) = (true, Needs::WritableTransaction);
            found.may_read_values &= policy.is_some();
        }
        found.references.extend(self.surroundings.iter().cloned());
        let may_exist_by_now = |name: &str| self.mentioned.contains(name);
        let names = statement.names().filter(|name| self.has_renamed || self.given.contains(*name));
        found.references.extend(names.map(|name| Reference::Created(name.to_owned())));
        let is_retyped_again = |hazard: &Hazard| match hazard {
            Hazard::MakesText { table, column, .. } => !self.retyped.insert((table.name.clone(), column.clone())),
            _ => false,
        };
        found.is_surely_dangerous |= found.hazards.iter().any(is_retyped_again);
        found.is_surely_dangerous |=
            found.hazards.iter().any(|it| self.has_renamed || it.dropped().is_some_and(may_exist_by_now));
        self.note(statement);
        found
    }

    fn note(&mut self, statement: Phrase<'_>) {
        let has = |words: &[&str]| statement.word(0) == "alter" && words.iter().any(|words| statement.has(words));
        let renames = has(&["rename to", "set schema"]);
        self.has_renamed |= renames;
        if renames || has(&["attach", "inherit"]) {
            self.created.clear();
        }
        if has(&["add", "rename"]) || !matches!(statement.word(0), "drop" | "alter") {
            self.mentioned.extend(statement.names().map(str::to_owned));
        }
        if let Some((table, _)) = commands::object_kind(statement.after(1)).1.relation().filter(|_| has(&["rename"])) {
            self.retyped.extend(statement.names().next_back().map(|column| (table.name, column.to_owned())));
        }
        if statement.word(0) == "create" {
            let head = statement.until("(").until("as").until("partition of").until("on");
            self.given.extend(head.names().map(str::to_owned));
        }
        let table = statement.strip("create").and_then(|rest| rest.skip(&["unlogged"]).strip("table"));
        self.created.extend(
            table.filter(|rest| !rest.starts_with("if not exists")).and_then(|rest| Some(rest.qualified_name()?.0)),
        );
    }
}

enum Setting {
    /// With the schemas that it puts on the search path.
    Path(Vec<String>),
    Role,
    /// What a newer pg_dump writes, and an older server would turn down. It only restates the default.
    Unknown,
    Other,
}

/// `None` unless the statement is an allowed setting.
fn setting(statement: Phrase<'_>) -> Option<Setting> {
    const MAX_SCHEMAS: usize = 16;
    if is_empty_search_path_call(statement) || statement.len() == 2 && statement.starts_with("reset all") {
        return Some(Setting::Path(Vec::new()));
    }
    let rest = statement.strip("set").or(statement.strip("reset"))?.skip(&["local", "session"]);
    let value = rest.after(1).skip(&["to", "="]);
    let values = || value.split(",").map(|item| item.string(0).or(item.name(0).map(str::to_owned)).unwrap_or_default());
    let is =
        |allowed: &[&str]| value.len() == 1 && values().all(|text| allowed.contains(&text.to_lowercase().as_str()));
    // Without a semicolon it is one statement, whatever the server makes of it.
    let is_plain =
        value.items.iter().all(|item| item.kind != TokenKind::Unterminated) && !statement.text().contains([';', '\0']);
    match rest.name(0).filter(|_| is_plain && rest.word(1) != ".")? {
        "search_path" => (value.len() < 2 * MAX_SCHEMAS).then(|| Setting::Path(values().collect())),
        "role" => Some(Setting::Role),
        "transaction_timeout" if value.text() == "0" => Some(Setting::Unknown),
        "standard_conforming_strings" => is(&["on"]).then_some(Setting::Other),
        "client_encoding" => is(&["utf8", "utf-8"]).then_some(Setting::Other),
        name => (FREE_SETTINGS.contains(&name) || rest.starts_with("time zone")).then_some(Setting::Other),
    }
}

/// The line with which pg_dump starts.
fn is_empty_search_path_call(statement: Phrase<'_>) -> bool {
    let expected = ["select", "pg_catalog", ".", "set_config", "(", "'search_path'", ",", "''", ",", "false", ")"];
    statement.items.iter().map(|item| &*item.value).eq(expected)
}

/// Later statements may call a function that this one defines, and the catalog does not know it yet.
fn add_defined_code(statement: Phrase<'_>, found: &mut Classification) {
    for mut code in body::defined_code(statement).into_iter().flat_map(|(_, code)| code) {
        let calls = known_calls(&code.references).filter(|(_, tier, _)| *tier == Tier::Dangerous);
        let calls = calls.map(|(name, _, effect)| Reason::calls(name, effect));
        for reason in code.dangers().cloned().chain(calls) {
            found.endanger(None, Reason::InDefinedFunction { reason: Box::new(reason) });
        }
        code.is_unsettled |= statement.has("set search_path") || statement.has("security definer");
        // Any of its strings may be code, but only its body counts as what cannot be read.
        code.references.remove(&Reference::Unreadable);
        found.references.insert(code.into_block());
    }
}

/// Whether the statement, as a part of a script, makes later bare names resolve elsewhere, or shows other rows.
pub fn changes_names(statement: &str) -> bool {
    match setting(Lexemes::new(statement).phrase()) {
        Some(Setting::Path(schemas)) => !schemas.is_empty(),
        other => matches!(other, Some(Setting::Role)),
    }
}

/// A script's setting, for a statement that has no transaction to be local to.
pub fn for_session(setting: &str) -> String {
    let lexemes = Lexemes::new(setting);
    lexemes
        .phrase()
        .strip("set local")
        .map_or_else(|| setting.to_owned(), |rest| format!("SET SESSION {}", rest.text()))
}
