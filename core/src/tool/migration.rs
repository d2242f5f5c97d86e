//! From a script to the transactions that it runs in: one, wherever that is possible.

use std::collections::HashMap;
use std::ops::Range;

use super::{Output, Plan, SqlWork, Step, Transaction, Work};
use crate::Tier;
use crate::reason::Reason;
use crate::sql::{self, Classification, Lexemes, PartKind, Purpose, ScriptStatement, TokenKind};

const MAX_STEPS: usize = 200;

pub(super) fn plan(script: &str, dry_run: bool) -> Plan {
    let mut classification = Classification::default();
    let (mut division, mut lines) = (Division::default(), Lines { script, counted_to: 0, line: 1 });
    let statements = statements(script);
    statements.iter().for_each(|statement| division.foresee(script, &statement.span));
    for statement in statements {
        let mut own = statement.classification;
        let place = lines.of(&statement.span);
        if own.verdict.tier() == Tier::Refuse {
            let verdict = std::mem::take(&mut own.verdict);
            let placed = |reason: &Reason| Reason::OnLine { line: place.start, reason: Box::new(reason.clone()) };
            verdict.entries().for_each(|(tier, reason)| own.verdict.raise(tier, placed(reason)));
        } else if own.needs_no_transaction && dry_run {
            own.verdict
                .raise(Tier::Refuse, Reason::OnLine { line: place.start, reason: Box::new(Reason::CannotBeTried) });
        }
        classification.absorb(&own);
        division.add(script, statement.span, place, statement.purpose, own.needs_no_transaction);
    }
    let Division { mut statements, mut steps, .. } = division;
    if let Some(step) = steps.get(MAX_STEPS) {
        classification.verdict.raise(
            Tier::Refuse,
            Reason::OnLine { line: step.lines.start, reason: Box::new(Reason::TooManySteps { most: MAX_STEPS }) },
        );
    } else if statements.is_empty() {
        classification.verdict.raise(Tier::Write, Reason::EmptyScript);
    }
    let transaction = match &steps[..] {
        _ if dry_run => Transaction::RolledBack,
        [] => Transaction::Committed,
        [only] => {
            statements = only.statements.iter().map(|at| statements[*at].clone()).collect();
            if only.is_transaction { Transaction::Committed } else { Transaction::None }
        }
        _ => Transaction::Steps,
    };
    steps.retain(|_| transaction == Transaction::Steps);
    let work = Work::Sql(SqlWork { statements, steps, transaction, output: Output::Script, prefix_chars: 0 });
    Plan { sql: script.to_owned(), classification, ..Plan::new(work) }
}

/// As psql reads the script, up to the first thing that only psql can run.
fn statements(script: &str) -> Vec<ScriptStatement> {
    if script.len() > sql::MAX_SQL_BYTES {
        return sql::classify_script(script);
    }
    let mut spans = Vec::new();
    for part in sql::parts(script) {
        if part.kind != PartKind::Statement {
            let is_copy = Lexemes::new(&script[part.span.clone()]).phrase().word(0) == "copy";
            let classification =
                Classification::refused(if is_copy { Reason::CopyNeedsStream } else { Reason::BackslashCommand });
            return vec![ScriptStatement { span: part.span, classification, purpose: Purpose::Work }];
        }
        spans.push(part.span);
    }
    sql::classify_spans(script, spans)
}

struct Lines<'a> {
    script: &'a str,
    counted_to: usize,
    line: usize,
}

impl Lines<'_> {
    /// Spans must come in order.
    fn of(&mut self, span: &Range<usize>) -> Range<usize> {
        self.line += sql::line_breaks(&self.script[self.counted_to..span.start]);
        self.counted_to = span.start;
        self.line..self.line + sql::line_breaks(&self.script[span.clone()]) + 1
    }
}

#[derive(Default)]
struct Division {
    statements: Vec<Range<usize>>,
    steps: Vec<Step>,
    /// Those in force. A later step has a connection of its own, and repeats them.
    settings: Vec<(usize, Purpose)>,
    /// The last step is a transaction that can take more.
    is_open: bool,
    /// The labels that it has added to enums. They cannot be used before it commits.
    labels: Vec<String>,
    /// What follows the script's own next COMMIT relies on that.
    needs_commit: bool,
    /// For each name, where the last statement starts that may alter or index a table of that name.
    last_altered: HashMap<String, usize>,
    /// The latest such start among the tables whose rows the last step has changed. Their deferred checks must run before.
    altered_later: usize,
}

impl Division {
    fn foresee(&mut self, script: &str, span: &Range<usize>) {
        let lexemes = Lexemes::new(&script[span.clone()]);
        let statement = lexemes.phrase();
        if matches!(statement.word(0), "alter" | "drop" | "truncate")
            || statement.word(0) == "create" && statement.has("index")
        {
            self.last_altered
                .extend(statement.items.iter().filter_map(|item| Some((item.name()?.to_owned(), span.start))));
        }
    }

    fn add(&mut self, script: &str, span: Range<usize>, lines: Range<usize>, purpose: Purpose, stands_alone: bool) {
        let at = self.statements.len();
        match purpose {
            Purpose::Nothing => return,
            Purpose::Commit => {
                let is_local = |purpose: &Purpose| *purpose == Purpose::Setting { is_local: true };
                let ends_settings = self.settings.iter().any(|(_, purpose)| is_local(purpose));
                self.is_open &= !(ends_settings || self.needs_commit || self.altered_later > span.start);
                return self.settings.retain(|(_, purpose)| !is_local(purpose));
            }
            Purpose::Setting { .. } => self.settings.push((at, purpose)),
            Purpose::Work => {
                let lexemes = Lexemes::new(&script[span.clone()]);
                let statement = lexemes.phrase();
                let added = statement.strip("alter type").and_then(|rest| rest.following("add value"));
                let mut strings = (0..statement.len()).filter(|at| statement.items[*at].kind == TokenKind::String);
                let has_label = |text: String| {
                    let is_inside = |label: &String| {
                        text.starts_with('{') && text.contains(label) || text.contains(&format!("'{label}'"))
                    };
                    self.labels.iter().any(|label| *label == text || is_inside(label))
                };
                let is_label = |at| statement.string(at).is_some_and(has_label);
                let uses_label = !self.labels.is_empty() && added.is_none() && strings.any(is_label);
                if (!self.is_open || stands_alone || uses_label) && self.steps.len() <= MAX_STEPS {
                    let statements = self.settings.iter().map(|(at, _)| *at).collect();
                    self.steps.push(Step {
                        statements,
                        first: at,
                        lines: lines.clone(),
                        is_transaction: !stands_alone,
                    });
                    (self.labels, self.needs_commit, self.altered_later) = Default::default();
                }
                self.needs_commit |= statement.has("on commit");
                let written = sql::tables_written(statement.text()).into_iter();
                self.altered_later = written
                    .filter_map(|table| self.last_altered.get(&table.name).copied())
                    .fold(self.altered_later, usize::max);
                self.labels.extend(added.and_then(|added| added.skip(&["if not exists"]).string(0)));
                self.is_open = true;
            }
        }
        self.statements.push(span);
        if let Some(step) = self.steps.last_mut().filter(|_| self.is_open) {
            step.statements.push(at);
            step.lines.end = if purpose == Purpose::Work { lines.end } else { step.lines.end };
            self.is_open = step.is_transaction;
        }
    }
}
