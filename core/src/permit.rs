//! Permits: the only way to make an adapter touch the database or the editor for an agent.
//!
//! Their fields are private to this crate, and none is `Clone`, `Default` or `Deserialize`.

use std::sync::Arc;
use std::time::Duration;

use crate::bound::Bound;
use crate::guard::{Escape, Findings, Memory, Situation, Terms, Trusted};
use crate::hidden::{Catalog, Pins, Rules};
use crate::reason::Reason;
use crate::sql::Classification;
use crate::sql::usage::with_stand_ins;
use crate::tool::{Named, Output, Plan, Setting, Transaction, Work};
use crate::undo::ChangeId;
use crate::{CallId, ClientId, ConnectionId, OpenConnection, Target, Tier};

/// Leave to run one call once. It exists only after the call's audit record does.
///
/// It cannot be built, copied or conjured outside the core:
///
/// ```compile_fail,E0451
/// fn forge(real: ide99_core::Permit) -> ide99_core::Permit {
///     ide99_core::Permit { tier: ide99_core::Tier::Read, ..real }
/// }
/// ```
/// ```compile_fail,E0599
/// fn twice(permit: ide99_core::Permit) -> ide99_core::Permit { permit.clone() }
/// ```
/// ```compile_fail,E0277
/// let _: ide99_core::Permit = Default::default();
/// ```
/// ```compile_fail,E0277
/// let _: ide99_core::Permit = serde_json::from_str("{}").unwrap();
/// ```
///
/// It can be read and passed on:
///
/// ```
/// fn pass(permit: ide99_core::Permit) -> (ide99_core::Tier, ide99_core::Permit) { (permit.tier(), permit) }
/// ```
#[derive(Debug)]
pub struct Permit {
    pub(crate) call: CallId,
    pub(crate) client: ClientId,
    pub(crate) client_name: Arc<str>,
    pub(crate) target: Arc<Target>,
    pub(crate) open_connections: Vec<OpenConnection>,
    pub(crate) tier: Tier,
    pub(crate) plan: Arc<Plan>,
    pub(crate) findings: Arc<Findings>,
    pub(crate) statement_timeout: Option<Duration>,
    pub(crate) lock_timeout: Option<Duration>,
    pub(crate) silence_limit: Duration,
    pub(crate) bound: Arc<Bound>,
    pub(crate) hidden: Arc<Rules>,
}

impl Permit {
    pub fn call(&self) -> CallId {
        self.call
    }

    pub fn client(&self) -> ClientId {
        self.client
    }

    /// The agent's claim.
    pub fn client_name(&self) -> &str {
        &self.client_name
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Empty unless the call is to list them.
    pub fn open_connections(&self) -> &[OpenConnection] {
        &self.open_connections
    }

    pub fn tier(&self) -> Tier {
        self.tier
    }

    pub fn work(&self) -> &Work {
        &self.plan.work
    }

    pub fn sql(&self) -> &str {
        &self.plan.sql
    }

    pub fn classification(&self) -> &Classification {
        &self.plan.classification
    }

    /// The objects as they were when the call was allowed.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// SQL to put just before the statement.
    pub fn settings(&self) -> String {
        self.plan.settings.iter().map(Setting::sql).collect()
    }

    pub fn statement_timeout(&self) -> Option<Duration> {
        self.statement_timeout
    }

    pub fn lock_timeout(&self) -> Option<Duration> {
        self.lock_timeout
    }

    /// How long to wait for a server that gives no sign of life.
    pub fn silence_limit(&self) -> Duration {
        self.silence_limit
    }

    /// Says what to measure. Comparing is the core's part.
    pub fn bound(&self) -> &Bound {
        &self.bound
    }

    pub fn hidden(&self) -> &Arc<Rules> {
        &self.hidden
    }

    /// The reasons why a later step of the script may not run with these findings, if there are any.
    pub fn objection_to_step(&self, step: &Classification, findings: &Findings) -> Option<Vec<String>> {
        let verdict = step.verdict_with(findings);
        let is_known =
            |escape: &Escape| matches!(escape, Escape::Sequence(_)) || self.findings.escapes.contains(escape);
        let is_covered = verdict.tier() <= self.tier && findings.escapes.iter().all(is_known);
        match &findings.hiding.withheld {
            Some(reason) => Some(vec![reason.to_string()]),
            None => (!is_covered || !findings.hiding.is_clear()).then(|| verdict.reasons()),
        }
    }

    /// A write of rows, for which somebody waits. Its recheck may go by remembered facts, so the run must begin by
    /// having the server verify them.
    pub fn is_plain_write(&self) -> bool {
        self.plan.is_plain_write()
    }

    /// Whether the work may leave state in its database session, which must then not serve another call.
    pub fn taints_session(&self) -> bool {
        self.tier > Tier::Read
    }
}

/// Leave to commit a write that has been executed within its bound.
///
/// ```compile_fail,E0451
/// let _ = ide99_core::CommitPermit { call: ide99_core::CallId(1), connection: ide99_core::ConnectionId(1) };
/// ```
#[derive(Debug)]
pub struct CommitPermit {
    pub(crate) call: CallId,
    pub(crate) connection: ConnectionId,
}

impl CommitPermit {
    pub fn call(&self) -> CallId {
        self.call
    }

    pub fn connection(&self) -> ConnectionId {
        self.connection
    }
}

/// Leave to take kept writes back, in one transaction. Only the person's asking leads to one.
///
/// ```compile_fail,E0451
/// fn forge(trial: ide99_core::UndoPermit) -> ide99_core::UndoPermit {
///     ide99_core::UndoPermit { may_commit: true, ..trial }
/// }
/// ```
#[derive(Debug)]
pub struct UndoPermit {
    pub(crate) call: CallId,
    pub(crate) connection: ConnectionId,
    pub(crate) changes: Arc<[ChangeId]>,
    pub(crate) lock_timeout: Duration,
    pub(crate) silence_limit: Duration,
    pub(crate) may_commit: bool,
}

impl UndoPermit {
    pub fn call(&self) -> CallId {
        self.call
    }

    pub fn connection(&self) -> ConnectionId {
        self.connection
    }

    /// Newest first.
    pub fn changes(&self) -> &[ChangeId] {
        &self.changes
    }

    pub fn lock_timeout(&self) -> Duration {
        self.lock_timeout
    }

    pub fn silence_limit(&self) -> Duration {
        self.silence_limit
    }

    /// False for a trial, which is rolled back. Committing still takes a [`CommitPermit`].
    pub fn may_commit(&self) -> bool {
        self.may_commit
    }
}

/// Leave to look, read-only, at what a call would reach and do. It never runs the call.
#[derive(Debug)]
pub struct InspectPermit {
    pub(crate) call: CallId,
    pub(crate) connection: ConnectionId,
    pub(crate) plan: Arc<Plan>,
    pub(crate) terms: Terms,
    pub(crate) is_asked_about: bool,
    pub(crate) may_presume: bool,
    pub(crate) is_recheck: bool,
    pub(crate) findings: Arc<Findings>,
}

impl InspectPermit {
    /// For `ide99 check`, which belongs to no call and can never obtain a [`Permit`].
    pub fn for_check(statement: &str, classification: Classification) -> Self {
        let plan = Plan::statement(statement.to_owned(), classification, Transaction::ReadOnly, Output::Script);
        let (call, connection) = (CallId(0), ConnectionId::OF_CHECK);
        let (terms, findings) = Default::default();
        Self {
            call,
            connection,
            plan: Arc::new(plan),
            terms,
            is_asked_about: false,
            may_presume: false,
            is_recheck: false,
            findings,
        }
    }

    /// The same check as it would come out with these functions trusted.
    #[must_use]
    pub fn trusting(self, trusted: Trusted) -> Self {
        Self { terms: Terms { trusted, ..self.terms }, ..self }
    }

    /// The guard's findings, as [`walk`](crate::guard::walk) gives them. Where stand-ins are needed, they are of
    /// the text that has those.
    pub fn judge(
        &self,
        situation: &Arc<Situation>,
        seen: &Pins,
        memory: &mut Memory,
        catalog: &mut Catalog<'_>,
    ) -> Findings {
        let first = memory.walk(&self.plan.classification, situation, (&self.terms, seen), catalog);
        if first.hiding.withheld.is_some() || first.hiding.stand_ins.is_empty() {
            return first;
        }
        let plan = self.plan.with_sql(with_stand_ins(&self.plan.sql, &first.hiding.stand_ins), &mut memory.edited);
        let mut second = memory.walk(&plan.classification, situation, (&self.terms, seen), catalog);
        let is_whole = plan.classification.verdict.tier() <= self.plan.classification.verdict.tier();
        if let Some(column) = first.hiding.nulled.first().filter(|_| !(is_whole && second.hiding.is_clear())) {
            second.hiding.withheld.get_or_insert(Reason::UsesHiddenRow { column: column.to_string() });
        }
        (second.hiding.nulled, second.hiding.plan) = (first.hiding.nulled, Some(Arc::new(plan)));
        second
    }

    pub fn connection(&self) -> ConnectionId {
        self.connection
    }

    pub fn trusted(&self) -> &Trusted {
        &self.terms.trusted
    }

    pub fn call(&self) -> CallId {
        self.call
    }

    pub fn work(&self) -> &Work {
        &self.plan.work
    }

    pub fn sql(&self) -> &str {
        &self.plan.sql
    }

    /// What the guard has found so far.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// The call would run unasked as a plain read, so its findings may be [presumed](Findings::is_presumed).
    pub fn may_presume(&self) -> bool {
        self.may_presume
    }

    /// The person has approved the call, on the [findings](Self::findings) so far.
    pub fn is_recheck(&self) -> bool {
        self.is_recheck
    }

    /// False for the person's own statements.
    pub fn is_for_agent(&self) -> bool {
        self.terms.hidden.is_some()
    }

    /// See [`Permit::is_plain_write`].
    pub fn is_plain_write(&self) -> bool {
        self.plan.is_plain_write()
    }

    /// The name that a built statement was given, if it means nothing as it is spelled.
    pub fn unresolved(&self, findings: &Findings) -> Option<&Named> {
        let is_known = |named: &Named| findings.subjects.iter().any(|subject| subject.name.name == named.name.name);
        self.plan.named.as_ref().filter(|named| !self.is_recheck && !is_known(named))
    }

    /// The call would run on a new connection, so its names must be resolved as a new connection would.
    pub fn needs_current_defaults(&self) -> bool {
        self.is_asked_about
    }

    pub fn classification(&self) -> &Classification {
        &self.plan.classification
    }
}
