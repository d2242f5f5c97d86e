//! One call and one session, as the machine keeps them.

use std::sync::Arc;
use std::time::Duration;

use super::DecidedBy;
use crate::guard::Findings;
use crate::impact::Impact;
use crate::sql::Name;
use crate::sql::phrase::Lexemes;
use crate::tool::{Plan, Request, Work};
use crate::{CallId, ClientId, Failure, PromptId, Target, Tier, Verdict};

/// What a session may do unasked. No variant can express "writes run unasked".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grant {
    /// Everything asks.
    Ask,
    /// Reads run; a write asks, marked as an exception.
    ReadOnly,
    /// Reads run; every write asks.
    ConfirmEach,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Session {
    pub name: Arc<str>,
    pub grant: Grant,
    /// How long the client says that it waits for a reply.
    pub timeout: Option<Duration>,
    pub parked: Option<Parked>,
}

/// A dialog whose call timed out, kept for the identical call to resume.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Parked {
    pub call: Call,
    pub prompt: PromptId,
    /// When the person denied it meanwhile, and their note.
    pub denied: Option<(Duration, String)>,
}

/// Where an open call is. A settled call is forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Inspecting,
    Queued,
    Prompting {
        prompt: PromptId,
        shown_at: Option<Duration>,
    },
    Recording,
    /// Approved and recorded; the objects are compared once more with those that were shown.
    Rechecking,
    Running,
    Committing,
}

impl Stage {
    pub(super) fn has_permit(self) -> bool {
        matches!(self, Self::Running | Self::Committing)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub id: CallId,
    pub client: ClientId,
    pub client_name: Arc<str>,
    pub request: Arc<Request>,
    pub plan: Arc<Plan>,
    pub target: Arc<Target>,
    pub stage: Stage,
    /// When the call came, and from its decision on, when that was made.
    pub since: Duration,
    pub deadline: Duration,
    pub decided_by: DecidedBy,
    pub caller_waits: bool,
    /// Why the call must go no further, once that is known but its record or its work is still under way.
    pub ending: Option<Failure>,
    pub rows_executed: Option<u64>,
    pub question: Question,
}

/// What the person is asked about. It outlives an expired call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Question {
    /// The call that first asked it.
    pub origin: CallId,
    pub findings: Arc<Findings>,
    pub impact: Option<Arc<Impact>>,
    pub rows_previewed: Option<u64>,
    pub rows_allowed: u64,
    /// Tables that the preview showed to be changed whole.
    pub whole_tables: Vec<Name>,
}

impl Question {
    pub(super) fn new(origin: CallId, findings: Arc<Findings>) -> Self {
        Self { origin, findings, impact: None, rows_previewed: None, rows_allowed: 0, whole_tables: Vec::new() }
    }

    pub(super) fn row_limit(&self) -> Option<u64> {
        self.rows_previewed.map(|rows| rows.max(self.rows_allowed))
    }
}

impl Call {
    /// The highest of the tool's, the text's, the catalog's and the preview's.
    pub(super) fn tier(&self) -> Tier {
        let previewed = if self.question.whole_tables.is_empty() { Tier::Read } else { Tier::Dangerous };
        self.request.tier.unwrap_or(Tier::Refuse).max(self.question.findings.verdict.tier()).max(previewed)
    }

    fn guard_verdict(&self) -> Verdict {
        let mut verdict = self.plan.classification.verdict.clone();
        verdict.merge(&self.question.findings.verdict);
        verdict
    }

    pub(super) fn verdict(&self) -> Verdict {
        let mut verdict = self.guard_verdict();
        for table in &self.question.whole_tables {
            verdict.raise(Tier::Dangerous, format!("it changes every row of {table}"));
        }
        verdict
    }

    /// The reasons that the agent may see: those of the preview are for the dialog alone.
    pub(super) fn reasons_for_agent(&self) -> Box<[String]> {
        self.guard_verdict().reasons().into()
    }

    pub(super) fn needs_inspection(&self) -> bool {
        !self.plan.sql.is_empty()
    }

    pub(super) fn name_to_type(&self) -> Option<NameToType> {
        if self.tier() < Tier::Dangerous {
            return None;
        }
        let findings = &self.question.findings;
        let plain = |name: String| Some(NameToType { name: Name { schema: None, name }, schemas: Vec::new() });
        if let Work::Terminate { pid } = self.plan.work {
            return plain(pid.to_string());
        }
        let from_text = self.plan.classification.endangered.iter().map(Option::as_ref);
        let mut objects = from_text.chain(self.question.whole_tables.iter().map(Some));
        match objects.next().flatten() {
            Some(object) if objects.all(|other| other == Some(object)) => {
                let resolved = findings.subjects.iter().filter(|subject| subject.name.name == object.name);
                let schemas = match &object.schema {
                    Some(schema) => vec![schema.clone()],
                    None => resolved.filter_map(|subject| subject.name.schema.clone()).collect(),
                };
                Some(NameToType { name: object.clone(), schemas })
            }
            _ => plain(findings.database.clone()),
        }
    }
}

/// The name that a dangerous call needs typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameToType {
    name: Name,
    /// The schemas that it may be qualified with.
    schemas: Vec<String>,
}

impl NameToType {
    /// What to ask for: the bare name, unquoted.
    pub fn label(&self) -> &str {
        &self.name.name
    }

    /// Takes the name qualified or not, quoted or not, as stored or as SQL would fold it.
    pub fn accepts(&self, typed: &str) -> bool {
        let typed = typed.trim();
        let matches = |name: &Name| {
            name.name == self.name.name && name.schema.as_ref().is_none_or(|schema| self.schemas.contains(schema))
        };
        let lexemes = Lexemes::new(typed);
        let folded = lexemes.phrase().qualified_name().filter(|(_, rest)| rest.is_empty());
        // A name that cannot be typed as it is, may be typed as the dialog spells it.
        let as_shown = typed == self.name.name.trim() || typed == crate::visible(&self.name.name);
        !typed.is_empty()
            && (as_shown || matches(&Name::as_spelled(typed)) || folded.is_some_and(|(name, _)| matches(&name)))
    }
}
