//! The text of a function in SQL or PL/pgSQL, or of a rule's actions.

use super::classify::{Classification, judge_known_functions, judge_tokens};
use super::phrase::{Lexemes, Phrase};
use super::references;
use crate::Tier;

/// Words after which PL/pgSQL may start an SQL statement.
const LEADS: &[&str] = &["begin", "atomic", "then", "else", "query", "in", "for", "is"];
#[rustfmt::skip]
const VERBS: &[&str] = &[
    "with", "select", "perform", "insert", "update", "delete", "merge", "truncate", "drop", "alter", "create", "grant",
    "revoke", "reassign", "copy", "call", "do",
];

/// What the code names, and its dangerous statements.
///
/// Its plain writes are left out: the server forbids them in a function that is not volatile, and a volatile
/// one asks anyway.
pub(crate) fn classify(code: &str) -> Classification {
    let lexemes = Lexemes::new(code);
    let code = lexemes.phrase();
    let mut found = Classification::default();
    scan(code, &mut found);
    if code.items.iter().any(|item| item.word() == "execute") {
        found.verdict.raise(Tier::Write, "it runs dynamic SQL");
        for text in (0..code.len()).filter_map(|at| code.string(at)) {
            scan(Lexemes::new(&text).phrase(), &mut found);
        }
    }
    judge_known_functions(&mut found);
    found
}

fn scan(code: Phrase<'_>, found: &mut Classification) {
    references::collect(code, &mut found.references);
    // In `FOR row IN query LOOP statement` no semicolon parts the two.
    for part in code.split(";").flat_map(|part| part.split("loop")) {
        let starts = |at: &usize| {
            (*at == 0 || LEADS.contains(&part.word_before(*at, 1)))
                && VERBS.contains(&part.word(*at))
                && !matches!(part.word(at + 1), ":=" | "=" | "." | "[")
        };
        if let Some(at) = part.outer().find(starts) {
            judge(part.after(at), found);
        }
    }
}

fn judge(statement: Phrase<'_>, found: &mut Classification) {
    let mut own = Classification::default();
    judge_tokens(statement, &mut own);
    for (_, reason) in own.verdict.entries().filter(|(tier, _)| *tier == Tier::Dangerous) {
        found.verdict.raise(Tier::Dangerous, reason);
    }
    found.references.extend(own.references);
}
