//! The guard's first layer: a statement's tier by its text.
//!
//! sqlparser and the token rules both judge, and the higher tier wins.

use std::collections::BTreeSet;

use super::body::{self, Body};
use super::hazard::Hazard;
use super::phrase::{Lexemes, Phrase};
use super::references::{self, Call, Events, Qualifier, Reference};
use super::{Name, TokenKind, commands, functions, query, split, tree};
use crate::guard::{Findings, Situation};
use crate::reason::{Effect, Reason};
use crate::{Tier, Verdict};

/// The most SQL that one call may carry.
pub const MAX_SQL_BYTES: usize = 1 << 20;

/// What the text of a statement, or of a whole script, shows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Classification {
    pub(crate) verdict: Verdict,
    /// The statement is itself a write, as opposed to a query that calls something.
    pub(crate) changes: bool,
    /// Refused because it is not SQL at all.
    pub(crate) malformed: bool,
    /// A plain EXPLAIN: planned, never executed.
    pub(crate) only_planned: bool,
    pub(crate) needs_no_transaction: bool,
    pub(crate) is_ping: bool,
    /// False where it only drops, grants or maintains what it names, and so gets at no value.
    pub(crate) may_read_values: bool,
    pub(crate) needs: Needs,
    /// What each dangerous part puts at risk; `None` where that is no one object.
    pub(crate) endangered: BTreeSet<Option<Name>>,
    /// The dangerous parts that the catalog may clear. They count only if no other is sure to be dangerous.
    pub(crate) hazards: BTreeSet<Hazard>,
    pub(crate) is_surely_dangerous: bool,
    pub(crate) references: BTreeSet<Reference>,
}

/// What a statement is sure to fail without. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Needs {
    #[default]
    Nothing,
    Primary,
    WritableTransaction,
}

impl Classification {
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// It selects only constants, as `SELECT 1` does, so no definition bears on what it runs.
    pub fn is_ping(&self) -> bool {
        self.is_ping
    }

    /// The verdict of the text and the catalog together.
    pub fn verdict_with(&self, findings: &Findings) -> Verdict {
        let mut verdict = Verdict::default();
        let hazards = self.hazards.iter().filter(|_| findings.loses_nothing);
        hazards.for_each(|hazard| verdict.raise(Tier::Write, hazard.relief()));
        let own = self.verdict.entries().filter(|(tier, _)| *tier != Tier::Dangerous || !findings.loses_nothing);
        own.for_each(|(tier, reason)| verdict.raise(tier, reason.clone()));
        verdict.merge(&findings.verdict);
        verdict
    }

    /// Why the server is sure to turn it down, if it is.
    pub(crate) fn obstacle(&self, situation: &Situation) -> Option<&'static str> {
        if self.needs >= Needs::Primary && situation.is_standby {
            Some("The server is a standby, which takes no writes, so this needs a connection to the primary")
        } else if self.needs == Needs::WritableTransaction && situation.is_read_only {
            Some("The server makes this role's transactions read-only (default_transaction_read_only)")
        } else {
            None
        }
    }

    pub(super) fn refuse(&mut self, reason: Reason) {
        self.verdict.raise(Tier::Refuse, reason);
    }

    pub(crate) fn change(&mut self, reason: Reason) {
        self.changes = true;
        self.verdict.raise(Tier::Write, reason);
    }

    pub(super) fn endanger(&mut self, object: Option<Name>, reason: Reason) {
        self.endanger_by(None, object, reason);
    }

    pub(super) fn endanger_by(&mut self, hazard: Option<Hazard>, object: Option<Name>, reason: Reason) {
        self.changes = true;
        self.is_surely_dangerous |= hazard.is_none();
        self.hazards.extend(hazard);
        self.endangered.insert(object);
        self.verdict.raise(Tier::Dangerous, reason);
    }

    pub(crate) fn refused(reason: Reason) -> Self {
        let mut found = Self::default();
        found.refuse(reason);
        found
    }

    fn malformed(reason: Reason) -> Self {
        Self { malformed: true, ..Self::refused(reason) }
    }

    /// Adds another statement that runs with this one.
    pub fn absorb(&mut self, other: &Self) {
        self.verdict.merge(&other.verdict);
        self.changes |= other.changes;
        self.malformed |= other.malformed;
        self.is_ping = false;
        self.may_read_values |= other.may_read_values;
        self.needs_no_transaction |= other.needs_no_transaction;
        self.needs = self.needs.max(other.needs);
        self.endangered.extend(other.endangered.iter().cloned());
        self.hazards.extend(other.hazards.iter().cloned());
        self.is_surely_dangerous |= other.is_surely_dangerous;
        self.references.extend(other.references.iter().cloned());
    }
}

/// Judges the text as one statement; none, or several, are refused.
pub fn classify(sql: &str) -> Classification {
    check_size(sql).unwrap_or_else(|| classify_any_size(sql))
}

pub(crate) fn classify_any_size(sql: &str) -> Classification {
    match &split(sql)[..] {
        [] => Classification::refused(Reason::NoStatement),
        [statement] => classify_statement(&sql[statement.clone()], true),
        several => Classification::refused(Reason::SeveralStatements { count: several.len() }),
    }
}

pub(super) fn check_size(sql: &str) -> Option<Classification> {
    (sql.len() > MAX_SQL_BYTES).then(|| Classification::refused(Reason::TooLong { bytes: sql.len() }))
}

/// Token rules always judge it, and sqlparser too if `parses`.
pub(crate) fn classify_statement(sql: &str, parses: bool) -> Classification {
    let lexemes = Lexemes::new(sql);
    let whole = lexemes.phrase();
    if sql.contains('\0') {
        return Classification::malformed(Reason::HasNul);
    }
    if whole.items.last().is_some_and(|last| last.kind == TokenKind::Unterminated) {
        return Classification::malformed(Reason::OpenQuoteOrComment);
    }
    let (statement, executes) = explained(whole).unwrap_or((whole, true));
    let mut found = Classification::default();
    if !judge_tokens(statement, &mut found) {
        let start = crate::clip(statement.before(1).text(), 40);
        return Classification::malformed(match &*start {
            "\\" => Reason::BackslashCommand,
            _ => Reason::UnknownStart { start: start.into_owned() },
        });
    }
    if parses
        && let Some((tier, reason)) = tree::classify(statement, lexemes.depth)
        && tier > found.verdict.tier()
    {
        found.changes = true;
        found.is_surely_dangerous |= tier == Tier::Dangerous;
        found.verdict.raise(tier, reason);
    }
    if !executes && found.verdict.tier() < Tier::Refuse && is_plannable(statement) {
        found = Classification { only_planned: true, references: found.references, ..Classification::default() };
    }
    if found.changes {
        found.needs = commands::needs(statement);
    }
    judge_names(statement, &mut found);
    found.needs_no_transaction = commands::needs_no_transaction(whole);
    found.is_ping = whole.strip("select").is_some_and(|list| list.split(",").all(is_plain_constant));
    found
}

/// Anything more, even a sign or brackets, is left to the walk. A backslash would mean what a setting says.
fn is_plain_constant(item: Phrase<'_>) -> bool {
    let (value, label) = (item.before(1), item.after(1));
    let is_plain = match value.items.first().map(|lexeme| lexeme.kind) {
        Some(TokenKind::Number) => value.text().bytes().all(|byte| byte.is_ascii_digit()),
        Some(TokenKind::String) => value.text().starts_with('\'') && !value.text().contains('\\'),
        _ => matches!(value.word(0), "true" | "false" | "null"),
    };
    is_plain && (label.is_empty() || label.strip("as").is_some_and(|name| name.len() == 1 && name.name(0).is_some()))
}

/// Whether the number that the server gives at the statement's end is of rows that it returned, and not changed.
pub fn counts_returned_rows(statement: &str) -> bool {
    let lexemes = Lexemes::new(statement);
    is_query(query::main_part(lexemes.phrase())) && !query::selects_into(lexemes.phrase())
}

/// The statement inside an EXPLAIN, and whether it is executed.
pub(super) fn explained(statement: Phrase<'_>) -> Option<(Phrase<'_>, bool)> {
    let rest = statement.strip("explain")?;
    let Some((options, inner)) = rest.group().filter(|(inside, _)| !is_query(*inside)) else {
        return Some((rest.skip(&["analyze", "analyse", "verbose"]), matches!(rest.word(0), "analyze" | "analyse")));
    };
    let switched_off = |value: Phrase<'_>| {
        let text = value.string(0).unwrap_or_else(|| value.text().to_owned());
        value.len() == 1 && ["false", "off", "0"].contains(&text.to_ascii_lowercase().as_str())
    };
    let last = options.split(",").filter(|option| matches!(option.name(0), Some("analyze" | "analyse"))).last();
    Some((inner, last.is_some_and(|option| !switched_off(option.after(1)))))
}

pub(super) fn is_query(statement: Phrase<'_>) -> bool {
    matches!(statement.word(0), "select" | "with" | "values" | "table" | "(")
}

pub(super) fn is_query_or_dml(statement: Phrase<'_>) -> bool {
    is_query(statement) || matches!(statement.word(0), "insert" | "update" | "delete" | "merge")
}

fn is_plannable(statement: Phrase<'_>) -> bool {
    is_query_or_dml(statement) || matches!(statement.word(0), "create" | "refresh")
}

/// The token rules. False if the first word starts no statement.
pub(super) fn judge_tokens(statement: Phrase<'_>, found: &mut Classification) -> bool {
    for dml in query::all_dml(statement) {
        let table = &dml.table;
        match dml.unbounded() {
            Some(reason) => found.endanger(Some(table.clone()), reason),
            None => found.change(Reason::ChangesRowsOf { verb: dml.change.as_str().into(), table: table.clone() }),
        }
        if table.name == "pg_settings" {
            found.refuse(Reason::ChangesSettings);
        }
        found.references.insert(Reference::Changed(table.clone(), dml.events()));
    }
    match statement.word(0) {
        "show" => {}
        "insert" | "update" | "delete" | "merge" if found.changes => {}
        "insert" | "update" | "delete" | "merge" => found.change(Reason::ChangesRows),
        _ if is_query(statement) => {
            if query::selects_into(statement) {
                found.change(Reason::SelectInto);
            }
            if query::locks_rows(statement) {
                found.change(Reason::LocksRows);
            }
        }
        _ => return commands::judge(statement, found),
    }
    true
}

/// Notes the names for the catalog layer, and judges the functions that are known by name.
fn judge_names(statement: Phrase<'_>, found: &mut Classification) {
    let verb = statement.word(0);
    if is_query_or_dml(statement) {
        references::collect_in_queries(statement, &[], false, &mut found.references);
    } else if !matches!(verb, "show" | "comment") {
        references::collect(statement, &mut found.references);
    }
    if verb == "do" {
        found.references.extend(body::blocks(statement).map(Body::into_block));
    }
    found.may_read_values =
        !matches!(verb, "drop" | "grant" | "revoke" | "comment" | "vacuum" | "analyze" | "analyse" | "reindex");
    found.references.extend(body::defined(statement));
    found.references.extend(body::defined_code(statement).map(|(function, _)| Reference::Redefines(function.name)));
    let domain_action = statement.strip("alter domain").and_then(Phrase::qualified_name).map(|(_, action)| action);
    let tests_values =
        |action: &Phrase<'_>| matches!(action.word(0), "add" | "validate") || action.starts_with("set not null");
    found.references.extend(domain_action.filter(tests_values).map(|_| Reference::TestsDomain));
    found.references.extend(commands::reads_unseen(statement).then_some(Reference::Unreadable));
    let is_definition =
        matches!(verb, "create" | "alter" | "drop" | "comment" | "refresh" | "reindex" | "security" | "import");
    if is_definition && !found.only_planned {
        // A command's tag is made of its first words, and the AS of CREATE TABLE AS may come much later.
        let words: Vec<_> = (0..8).filter_map(|at| statement.name(at)).chain(["as"]).collect();
        found.references.insert(Reference::EventTriggers(words.join(" ")));
    } else if is_query(statement) && query::selects_into(statement) && !found.only_planned {
        found.references.insert(Reference::EventTriggers("select into".to_owned()));
    }
    if matches!(verb, "alter" | "refresh" | "reindex" | "cluster" | "vacuum" | "analyze" | "analyse") {
        let rebuilt = found.references.iter().filter_map(|reference| match reference {
            Reference::Relation(name) => Some(Reference::Changed(name.clone(), Events::REBUILD)),
            _ => None,
        });
        found.references.extend(rebuilt.collect::<Vec<_>>());
    }
    judge_known_functions(found);
}

fn judge_known_functions(found: &mut Classification) {
    for (name, tier, effect) in known_calls(&found.references) {
        if tier > Tier::Write || !found.only_planned {
            found.verdict.raise(tier, Reason::calls(name, effect));
            found.endangered.extend((tier == Tier::Dangerous).then_some(None));
            found.is_surely_dangerous |= tier == Tier::Dangerous;
        }
    }
}

/// Each function whose name alone tells its effect.
pub(super) fn known_calls(references: &BTreeSet<Reference>) -> impl Iterator<Item = (&str, Tier, Effect)> {
    references.iter().filter_map(|reference| match reference {
        Reference::Call(Call { name: Name { name, .. }, .. }) | Reference::Field { name, of: Qualifier::Anything } => {
            functions::known_effect(name).map(|(tier, effect)| (name.as_str(), tier, effect))
        }
        _ => None,
    })
}
