//! Migration files: several statements that run as one transaction.

use std::ops::Range;

use super::body;
use super::classify::{Classification, check_size, classify_statement, known_calls};
use super::phrase::{Lexemes, Phrase};
use super::references::Reference;
use super::{TokenKind, split};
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
];

/// sqlparser backtracks, and could take seconds over a long script. Token rules alone judge the rest of it.
const PARSED_BYTES: usize = 32 << 10;

/// One statement of a script.
#[derive(Clone, Debug)]
pub struct ScriptStatement {
    pub span: Range<usize>,
    pub classification: Classification,
    /// The script's own outer BEGIN or COMMIT. It is left out, as the call supplies the transaction.
    pub is_wrapper: bool,
}

/// Judges each statement as a part of a migration.
pub fn classify_script(script: &str) -> Vec<ScriptStatement> {
    if let Some(classification) = check_size(script) {
        return vec![ScriptStatement { span: 0..script.len(), classification, is_wrapper: false }];
    }
    let spans = split(script);
    let settings: Vec<_> = spans.iter().map(|span| setting(Lexemes::new(&script[span.clone()]).phrase())).collect();
    let is_one_of = |at: Option<usize>, verbs: &[&str]| {
        at.filter(|at| {
            let lexemes = Lexemes::new(&script[spans[*at].clone()]);
            let statement = lexemes.phrase();
            verbs.contains(&statement.word(0)) && statement.after(1).skip(&["transaction", "work"]).is_empty()
        })
    };
    let begin = is_one_of(settings.iter().position(Option::is_none), &["begin", "start"]);
    let commit = is_one_of(settings.iter().rposition(Option::is_none), &["commit", "end"]);
    let wrappers = begin.zip(commit).map(<[usize; 2]>::from);

    let (last, mut search_path) = (spans.len().saturating_sub(1), Vec::new());
    let judge = |(at, (span, setting)): (usize, (Range<usize>, Option<Vec<String>>))| {
        let is_wrapper = wrappers.is_some_and(|wrappers| wrappers.contains(&at));
        let mut classification = Classification::default();
        if let Some(schemas) = setting {
            search_path = if schemas.is_empty() { std::mem::take(&mut search_path) } else { schemas };
        } else if !is_wrapper {
            classification = classify_statement(&script[span.clone()], span.end <= PARSED_BYTES);
            classification.references.extend(search_path.iter().cloned().map(Reference::SearchPath));
            if at < last {
                add_defined_code(Lexemes::new(&script[span.clone()]).phrase(), &mut classification);
            }
        }
        ScriptStatement { span, classification, is_wrapper }
    };
    spans.into_iter().zip(settings).enumerate().map(judge).collect()
}

/// If the statement is an allowed setting, the schemas that it puts on the search path.
fn setting(statement: Phrase<'_>) -> Option<Vec<String>> {
    const MAX_SCHEMAS: usize = 16;
    if is_empty_search_path_call(statement) || statement.starts_with("set constraints") {
        return Some(Vec::new());
    }
    let rest = statement.strip("set").or(statement.strip("reset"))?.skip(&["local", "session"]);
    let value = rest.after(1).skip(&["to", "="]);
    let values = || value.split(",").map(|item| item.string(0).or(item.name(0).map(str::to_owned)).unwrap_or_default());
    let is =
        |allowed: &[&str]| value.len() == 1 && values().all(|text| allowed.contains(&text.to_lowercase().as_str()));
    let is_plain = value.items.iter().all(|item| item.kind != TokenKind::Unterminated && !item.value.contains('\0'));
    match rest.name(0).filter(|_| is_plain && rest.word(1) != ".")? {
        "search_path" => (value.len() < 2 * MAX_SCHEMAS).then(|| values().collect()),
        "standard_conforming_strings" => is(&["on"]).then(Vec::new),
        "client_encoding" => is(&["utf8", "utf-8"]).then(Vec::new),
        name => (FREE_SETTINGS.contains(&name) || rest.starts_with("time zone")).then(Vec::new),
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

/// Whether the statement, as a part of a script, makes later bare names resolve elsewhere.
pub fn sets_search_path(statement: &str) -> bool {
    let schemas = setting(Lexemes::new(statement).phrase());
    schemas.is_some_and(|schemas| !schemas.is_empty())
}
