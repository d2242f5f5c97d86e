//! The preview and the bound of an agent's call, for SQL that the person runs.

use std::ops::Range;
use std::sync::Arc;

use crate::bound::{Bound, Changes, Shown};
use crate::guard::{Findings, Terms};
use crate::impact::Impact;
use crate::sql::{self, Lexemes, Verb};
use crate::tool::{Plan, Request, Transaction};
use crate::undo::{Obstacle, OwnWrite, own_write};
use crate::{CallId, ClientId, Dialog, Environment, InspectPermit, PromptId, Target, Tier, Verdict, preview};

const DEFINING: [&str; 8] = ["create", "alter", "drop", "truncate", "reindex", "cluster", "refresh", "reassign"];
const CONTROLS: [&str; 8] = ["begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Own,
    /// An agent wrote the text.
    Proposal,
    /// The person asked for a preview.
    Asked,
}

impl Occasion {
    pub fn wants_review(self, statements: &[&str], target: &Target) -> bool {
        let counts = |statement: &&str| {
            let lexemes = Lexemes::new(statement);
            let (phrase, verb) = (lexemes.phrase(), lexemes.phrase().word(0));
            if self != Self::Own {
                return !CONTROLS.contains(&verb);
            }
            let is_temporary = verb == "create" && matches!(phrase.word(1), "temp" | "temporary");
            DEFINING.contains(&verb) && !is_temporary
                || sql::row_changes(statement).iter().any(|it| it.verb != Verb::Insert)
        };
        !target.read_only
            && (self != Self::Own || target.environment == Environment::Prod)
            && statements.iter().any(counts)
    }
}

/// Why less is known or promised than for an agent's call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// The tab has a transaction open, which the person will end.
    OwnTransaction,
    /// The statements cannot share one transaction.
    OneByOne,
    /// The server keeps from this role what a write is measured by.
    Unmeasured,
    /// The tab's search path, role or temporary tables may give a name another meaning than the preview would.
    OwnNames,
    /// With why the database could not be asked.
    Unseen(String),
}

/// What the person is shown.
#[derive(Clone, Debug)]
pub struct Reviewed {
    /// It belongs to no call, so its ids are zero and no answer to it reaches the machine.
    pub dialog: Dialog,
    pub caveats: Vec<Caveat>,
}

#[derive(Debug)]
pub struct Review {
    request: Arc<Request>,
    plan: Arc<Plan>,
    target: Arc<Target>,
    /// The places of the statements that run in our transaction, which stands in for a BEGIN and COMMIT around them.
    places: Range<usize>,
    caveats: Vec<Caveat>,
    findings: Arc<Findings>,
    impact: Option<Arc<Impact>>,
    attempt: Option<(Arc<Changes>, Bound)>,
    default_limit: u64,
}

/// Leave to commit those statements, in one transaction, if they keep within what was shown.
#[derive(Debug)]
pub struct Approval {
    pub places: Range<usize>,
    bound: Bound,
}

impl Approval {
    pub fn bound(&self) -> &Bound {
        &self.bound
    }

    pub fn allows(&self, changes: &Changes) -> bool {
        self.bound.check(changes).is_ok()
    }
}

impl Review {
    /// `None` for a script that is too long to preview. `caveats` are those of the tab's session.
    pub fn of(statements: &[&str], target: &Target, mut caveats: Vec<Caveat>, default_limit: u64) -> Option<Self> {
        if statements.iter().map(|statement| statement.len() + 2).sum::<usize>() > sql::MAX_SQL_BYTES {
            return None;
        }
        let is = |text: &str, words: [&str; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        let places = match statements {
            [first, _, .., last] if is(first, ["begin", "start transaction"]) && is(last, ["commit", "end"]) => {
                1..statements.len() - 1
            }
            _ => 0..statements.len(),
        };
        let stands_alone = |statement: &&str| {
            let verb = Lexemes::new(statement).phrase().word(0).to_owned();
            let may_commit = own_write(statement) == OwnWrite::Listed(Obstacle::NoTransaction);
            may_commit
                || CONTROLS.contains(&&*verb)
                || matches!(&*verb, "call" | "copy" | "prepare" | "discard")
                || sql::classify(statement).needs_no_transaction
        };
        if caveats.iter().all(|it| *it != Caveat::OwnTransaction) && statements[places.clone()].iter().any(stands_alone)
        {
            caveats.push(Caveat::OneByOne);
        }
        let is_bound =
            !caveats.iter().any(|it| matches!(it, Caveat::OwnTransaction | Caveat::OneByOne | Caveat::Unmeasured));
        let (shown, transaction) = if is_bound {
            (&statements[places.clone()], Transaction::Committed)
        } else {
            (statements, Transaction::None)
        };
        let (request, plan) = Request::of_person(shown, transaction);
        let (request, target, findings) = (Arc::new(request), Arc::new(target.clone()), Arc::default());
        Some(Self { request, plan, target, places, caveats, findings, impact: None, attempt: None, default_limit })
    }

    /// False if another connection could look at the wrong tables.
    pub fn can_be_looked_at(&self) -> bool {
        !self.caveats.contains(&Caveat::OwnNames)
    }

    pub fn permit(&self) -> InspectPermit {
        let (plan, findings, terms) = (self.plan.clone(), self.findings.clone(), Terms::default());
        InspectPermit {
            call: CallId(0),
            connection: self.target.id,
            plan,
            terms,
            is_asked_about: true,
            may_presume: false,
            is_recheck: false,
            findings,
        }
    }

    pub fn take_findings(&mut self, findings: Findings) {
        self.findings = Arc::new(findings);
    }

    pub fn take_impact(&mut self, impact: Impact) {
        self.impact = Some(Arc::new(impact));
    }

    /// Only the text is known, so the default limit on rows holds.
    pub fn go_by_text(&mut self, why: Option<String>) {
        self.caveats.retain(|caveat| !matches!(caveat, Caveat::Unseen(_)));
        self.caveats.extend(why.map(Caveat::Unseen));
        let (mut impact, _) = preview::plan(&self.permit());
        impact.statements.iter_mut().for_each(|statement| statement.rows = None);
        self.take_impact(Impact { has_unseen_changes: true, ..impact }.completed());
    }

    /// As far as is known so far.
    pub fn only_reads(&self) -> bool {
        self.plan.classification.verdict.tier().max(self.findings.verdict.tier()) == Tier::Read
    }

    pub fn has_run(&self) -> bool {
        self.attempt.is_some()
    }

    /// The next dialog shows what the statements really did.
    pub fn rolled_back(&mut self, changes: Changes, approval: Approval) {
        (self.attempt, self.impact) = (Some((Arc::new(changes), approval.bound)), None);
    }

    fn is_bound(&self) -> bool {
        self.plan.transaction() == Some(Transaction::Committed)
    }

    fn bound(&self, chosen_limit: Option<u64>) -> Bound {
        Shown {
            endangered: &self.plan.classification.endangered,
            findings: &self.findings,
            impact: self.impact.as_deref(),
            attempt: self.attempt.as_ref().map(|(changes, bound)| (&**changes, bound)),
            commits: self.is_bound(),
            default_limit: self.default_limit,
            chosen_limit,
        }
        .bound()
    }

    pub fn shown(&self) -> Reviewed {
        let (bound, mut verdict) = (Arc::new(self.bound(None)), Verdict::default());
        bound.dangers().iter().for_each(|danger| verdict.raise(Tier::Dangerous, danger.reason()));
        verdict.merge(&self.plan.classification.verdict);
        verdict.merge(&self.findings.verdict);
        // What is refused to an agent is the person's right.
        let entries: Vec<_> = verdict.entries().filter(|(tier, _)| *tier < Tier::Refuse).collect();
        let dangerous_reasons = entries.iter().filter(|(tier, _)| *tier == Tier::Dangerous).count();
        let dialog = Dialog {
            prompt: PromptId(0),
            question: CallId(0),
            client: ClientId(0),
            client_name: "".into(),
            reason: None,
            request: self.request.clone(),
            target: self.target.clone(),
            moved_from: None,
            tier: if dangerous_reasons > 0 { Tier::Dangerous } else { Tier::Write },
            reasons: entries.into_iter().map(|(_, reason)| reason.clone()).collect(),
            dangerous_reasons,
            name_to_type: None,
            trustable: Vec::new(),
            nulled: Vec::new(),
            is_exception: false,
            rolls_back: false,
            lasting: Vec::new(),
            caller_waits: true,
            impact: self.impact.clone(),
            measured: self.attempt.as_ref().map(|(changes, _)| changes.clone()),
            row_limit: self.is_bound().then(|| bound.row_limit()),
            bound,
            ran_seconds_ago: None,
            queued: 0,
        };
        Reviewed { dialog, caveats: self.caveats.clone() }
    }

    /// `None` where nothing can be bound, as the dialog has said.
    pub fn approve(&self, chosen_limit: Option<u64>) -> Option<Approval> {
        self.is_bound().then(|| Approval { places: self.places.clone(), bound: self.bound(chosen_limit) })
    }
}
