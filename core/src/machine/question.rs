//! What the person is asked about, and what follows from it: the call's tier, its bound and the name to type.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::NameToType;
use super::call::Call;
use crate::bound::{Bound, Changes, Danger, Shown};
use crate::guard::Findings;
use crate::impact::Impact;
use crate::sql::Name;
use crate::tool::{ToolSpec, Transaction, Work};
use crate::{CallId, Tier, Verdict};

/// It outlives an expired call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Question {
    /// The call that first asked it.
    pub origin: CallId,
    pub findings: Arc<Findings>,
    pub impact: Option<Arc<Impact>>,
    pub attempt: Option<Attempt>,
    pub chosen_limit: Option<u64>,
    /// Follows from all the above.
    pub bound: Arc<Bound>,
}

/// A run of the same call that was rolled back because it broke its bound.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Attempt {
    pub changes: Arc<Changes>,
    pub bound: Arc<Bound>,
}

impl Question {
    pub(super) fn new(origin: CallId) -> Self {
        let (findings, bound) = Default::default();
        Self { origin, findings, impact: None, attempt: None, chosen_limit: None, bound }
    }

    /// The count that was shown for the call's first statement, if that was a fact.
    pub(super) fn rows_previewed(&self) -> Option<u64> {
        self.impact.as_ref()?.statements.first()?.rows.as_ref()?.count.limit()
    }
}

impl Call {
    /// Its changes are measured, and committed only within its bound.
    pub(super) fn commits(&self) -> bool {
        matches!(self.plan.transaction(), Some(Transaction::Committed | Transaction::Steps))
    }

    fn endangered(&self) -> &BTreeSet<Option<Name>> {
        static NOTHING: BTreeSet<Option<Name>> = BTreeSet::new();
        if self.question.findings.loses_nothing { &NOTHING } else { &self.plan.classification.endangered }
    }

    /// Brings the bound up to date with the question.
    pub(super) fn rebind(&mut self, default_limit: u64) {
        let question = &self.question;
        let shown = Shown {
            endangered: self.endangered(),
            findings: &question.findings,
            impact: question.impact.as_deref(),
            attempt: question.attempt.as_ref().map(|attempt| (&*attempt.changes, &*attempt.bound)),
            commits: self.commits(),
            default_limit,
            chosen_limit: question.chosen_limit,
        };
        self.question.bound = Arc::new(shown.bound());
    }

    pub(super) fn row_limit(&self) -> Option<u64> {
        self.commits().then(|| self.question.bound.row_limit())
    }

    /// The highest of the tool's, the text's, the catalog's and the preview's.
    pub(super) fn tier(&self) -> Tier {
        let shown = if self.question.bound.dangers().is_empty() { Tier::Read } else { Tier::Dangerous };
        let own = match self.question.findings.loses_nothing {
            true => ToolSpec::named(self.request.tool()).map(|spec| spec.tier.max(Tier::Write)),
            false => self.request.tier,
        };
        own.unwrap_or(Tier::Refuse).max(self.question.findings.verdict.tier()).max(shown)
    }

    fn guard_verdict(&self) -> Verdict {
        self.plan.classification.verdict_with(&self.question.findings)
    }

    /// What the text does not show comes first.
    pub(super) fn verdict(&self) -> Verdict {
        let mut verdict = Verdict::default();
        self.question.bound.dangers().iter().for_each(|danger| verdict.raise(Tier::Dangerous, danger.reason()));
        verdict.merge(&self.guard_verdict());
        verdict
    }

    /// The reasons that the agent may see: those of the preview are for the dialog alone.
    pub(super) fn reasons_for_agent(&self) -> Box<[String]> {
        self.guard_verdict().reasons().into()
    }

    pub(super) fn name_to_type(&self) -> Option<NameToType> {
        if self.tier() < Tier::Dangerous {
            return None;
        }
        if let Work::Terminate { pid } = self.plan.work {
            return Some(NameToType::plain(pid.to_string()));
        }
        let (findings, dangers) = (&self.question.findings, self.question.bound.dangers());
        let direct = dangers.iter().filter(|danger| matches!(danger, Danger::Sweep { is_direct: true, .. }));
        let mut objects: Vec<Option<&Name>> =
            self.endangered().iter().map(Option::as_ref).chain(direct.map(Danger::table)).collect();
        // As with DROP … CASCADE, the object that is named stands for those that follow from it.
        if objects.is_empty() {
            objects.extend(dangers.iter().map(Danger::table));
        }
        let schemas = |object: &Name| match &object.schema {
            Some(schema) => vec![schema.clone()],
            None => {
                let resolved = findings.subjects.iter().filter(|subject| subject.name.name == object.name);
                resolved.filter_map(|subject| subject.name.schema.clone()).collect()
            }
        };
        let is_same = |one: &Name, other: &Name| {
            one == other || one.name == other.name && schemas(one).iter().any(|schema| schemas(other).contains(schema))
        };
        Some(match objects.first().copied().flatten() {
            Some(object) if objects.iter().all(|other| other.is_some_and(|other| is_same(object, other))) => {
                NameToType::in_schemas(object.name.clone(), schemas(object))
            }
            _ => NameToType::plain(findings.database.clone()),
        })
    }
}
