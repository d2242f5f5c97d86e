//! From a call's arrival to its place in the queue, or straight to the log if a grant covers it.

use std::sync::Arc;

use super::call::{Call, Caller, Session};
use super::connection::Connection;
use super::question::Question;
use super::settle::{Withdrawal, nothing_ran};
use super::{DecidedBy, Effect, Entry, MAX_CLIENTS, MAX_OPEN_CALLS, Presence, Record, Stage, Step};
use crate::guard::Findings;
use crate::hidden::Rules;
use crate::reason::MAX_REASON_CHARS;
use crate::tool::{Plan, Request, Transaction, Work};
use crate::{CallId, ClientId, ErrorCode, Failure, InspectPermit, Tier, clip};

impl Step<'_> {
    pub(super) fn open(&mut self, client: ClientId) {
        if self.machine.sessions.len() >= MAX_CLIENTS {
            let message = format!("ide99 serves at most {MAX_CLIENTS} clients. Close one and connect again");
            self.effects.push(Effect::TurnAway { client, failure: nothing_ran(ErrorCode::Busy, message) });
        } else {
            let (grants, last_target, timeout, parked) = Default::default();
            let session = Session { name: "unnamed client".into(), grants, last_target, timeout, parked };
            self.machine.sessions.entry(client).or_insert(session);
        }
    }

    pub(super) fn admit(&mut self, client: ClientId, id: CallId, request: Arc<Request>) {
        if self.machine.calls.contains_key(&id) {
            return;
        }
        let client_name = self.machine.sessions.get(&client).map_or_else(|| "".into(), |session| session.name.clone());
        let (plan, Connection { target, opening, .. }, hidden) = match self.screen(client, &request) {
            Ok(admitted) => admitted,
            Err(failure) => {
                let target = self.machine.destination(&request).ok().map(|connection| connection.target.clone());
                let (tier, entry) = (request.tier, Entry::Denied(failure.clone()));
                let (call, decided_by, rows_previewed, row_limit) = (id, DecidedBy::Policy, None, None);
                let record = Record {
                    call,
                    client,
                    client_name,
                    request,
                    target,
                    tier,
                    decided_by,
                    rows_previewed,
                    row_limit,
                    entry,
                };
                let reply = Effect::Reply { call: id, origin: None, result: Err(failure) };
                return self.effects.extend([Effect::Record(record), reply]);
            }
        };
        let session = self.machine.sessions.get(&client);
        let budget = self.machine.config.budget(&client_name, session.and_then(|session| session.timeout));
        let moved = session.and_then(|session| self.machine.move_to(&target, session, &request));
        if let Some(session) = self.machine.sessions.get_mut(&client) {
            session.last_target.get_or_insert_with(|| target.clone());
        }
        let reply_by = budget.reply.map(|time| self.now.saturating_add(time));
        let caller = Caller { call: id, client, names_connection: request.connection.is_some(), reply_by };
        let call = Call {
            id,
            client,
            answer_by: self.now.saturating_add(budget.answer),
            client_name,
            request,
            plan,
            target,
            opening,
            hidden,
            moved,
            stage: Stage::Inspecting,
            since: self.now,
            decided_by: DecidedBy::Policy,
            caller: Some(caller),
            ending: None,
            measured: None,
            question: Question::new(id),
        };
        let Some(call) = self.join(call) else { return };
        if let Some(failure) = self.bar(&call) {
            self.deny(call, DecidedBy::Policy, failure);
        } else if call.needs_inspection() {
            let may_presume = self.unasked(&call).is_some() && call.plan.transaction() == Some(Transaction::ReadOnly);
            let permit = call.inspect_permit(self.machine.trusted_for(&call));
            self.effects.push(Effect::Inspect(InspectPermit { may_presume, ..permit }));
            self.put(call, Stage::Inspecting);
        } else {
            self.route(call);
        }
    }

    /// The refusals that do not depend on the call's tier.
    fn screen(&self, client: ClientId, request: &Request) -> Result<(Arc<Plan>, Connection, Arc<Rules>), Failure> {
        let machine = &self.machine;
        if !machine.audit_works {
            return Err(Withdrawal::AuditFailed.failure());
        }
        if !machine.sessions.contains_key(&client) {
            return Err(Withdrawal::CallerLeft.failure());
        }
        let plan = request.plan.clone().map_err(Failure::nothing_ran);
        let needs_window = plan.as_ref().is_ok_and(|plan| matches!(plan.work, Work::Editor(_)));
        match machine.config.presence {
            Presence::Absent => {
                return Err(nothing_ran(
                    ErrorCode::IdeNotRunning,
                    "ide99 is not open. Ask the person to start it, then call again",
                ));
            }
            Presence::Unattended if needs_window => {
                return Err(nothing_ran(ErrorCode::IdeNotRunning, "This is ide99 serve, which has no editor"));
            }
            Presence::Unattended | Presence::Window => {}
        }
        if machine.calls.values().filter(|call| call.client == client).count() >= MAX_OPEN_CALLS {
            let message = format!("A client may have {MAX_OPEN_CALLS} calls open. Wait for one to finish");
            return Err(nothing_ran(ErrorCode::Busy, message));
        }
        let (plan, connection) = (plan?, machine.destination(request)?.clone());
        let message =
            "The list of this connection's hidden columns cannot be read, so agents get nothing. Tell the person";
        let hidden = connection.hidden.clone().ok_or_else(|| nothing_ran(ErrorCode::Withheld, message))?;
        Ok((plan, connection, hidden))
    }

    /// Why a call of this tier cannot even be asked about.
    fn bar(&self, call: &Call) -> Option<Failure> {
        if let Some(reason) = &call.question.findings.hiding.withheld {
            let reason = clip(&reason.to_string(), MAX_REASON_CHARS).into_owned();
            let failure = nothing_ran(ErrorCode::Withheld, format!("Withheld: {reason}")).and(
                "Name only visible columns, which schema_describe shows, or give the SQL to the person with editor_propose.",
            );
            return Some(Failure { reasons: [reason].into(), ..failure });
        }
        let obstacle = call.plan.classification.obstacle(&call.question.findings.basis.situation);
        let (code, message) = match call.tier() {
            _ if obstacle.is_some() => (ErrorCode::Refused, obstacle?),
            Tier::Read => return None,
            Tier::Refuse => (ErrorCode::Refused, "No approval can allow this"),
            Tier::Write | Tier::Dangerous if call.target.read_only => {
                (ErrorCode::Refused, "This connection is read-only, and the call is not a plain read")
            }
            Tier::Write | Tier::Dangerous if self.machine.config.presence == Presence::Window => return None,
            Tier::Write | Tier::Dangerous => {
                (ErrorCode::NeedsApproval, "This needs a person's approval, and ide99 serve has no window to ask in")
            }
        };
        let reasons = call.reasons_for_agent();
        let because = reasons.first().map(|reason| format!(": {reason}")).unwrap_or_default();
        Some(Failure { reasons, ..nothing_ran(code, format!("{message}{because}")) })
    }

    pub(super) fn inspect(&mut self, call: Call, stage: Stage) {
        self.effects.push(Effect::Inspect(call.inspect_permit(self.machine.trusted_for(&call))));
        self.put(call, stage);
    }

    pub(super) fn inspected(&mut self, id: CallId, findings: Result<Arc<Findings>, Failure>) {
        let Some(mut call) = self.take(id, Stage::Inspecting) else { return };
        match findings {
            Ok(findings) => call.question.findings = findings,
            Err(failure) => return self.deny(call, DecidedBy::Policy, failure.nothing_ran()),
        }
        if let Some(meant) = &call.question.findings.meant {
            return match call.request.meaning(meant) {
                Some((request, plan)) => self.judge_anew(Call { request: Arc::new(request), plan, ..call }),
                None => self.deny(
                    call,
                    DecidedBy::Policy,
                    nothing_ran(ErrorCode::InvalidArguments, "The name means nothing"),
                ),
            };
        }
        match self.bar(&call) {
            // Nobody is asked, and nothing is turned down, on facts that may be out of date.
            failure if call.question.findings.is_presumed && (failure.is_some() || self.unasked(&call).is_none()) => {
                self.judge_anew(call);
            }
            Some(failure) => self.deny(call, DecidedBy::Policy, failure),
            None => self.route(call),
        }
    }

    pub(super) fn judge_anew(&mut self, call: Call) {
        let question = Question::new(call.question.origin);
        self.inspect(Call { since: self.now, decided_by: DecidedBy::Policy, question, ..call }, Stage::Inspecting);
    }

    /// What lets the call run without a dialog, if anything does.
    fn unasked(&self, call: &Call) -> Option<DecidedBy> {
        match call.tier() {
            Tier::Read if self.machine.config.presence == Presence::Unattended => Some(DecidedBy::Flag),
            Tier::Read if self.machine.grant_for(call).is_some() && !call.must_ask_to_move() => Some(DecidedBy::Grant),
            _ => None,
        }
    }

    fn route(&mut self, call: Call) {
        match self.unasked(&call) {
            Some(decided_by) => self.allow(call, decided_by),
            None => self.enqueue(call),
        }
    }
}
