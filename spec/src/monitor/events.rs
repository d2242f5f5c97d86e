use std::time::Duration;

use ide99_core::{AgentEvent, Answer, Event, PersonEvent, PromptId, SystemEvent, Tier, UndoEvent};

use super::{ARMING_DELAY, Approval, Call, Leave, Monitor};

/// From the contract's table of tools.
fn tier_of(tool: &str) -> Tier {
    match tool {
        "db_query_write" | "db_ddl" | "index_create_concurrently" | "vacuum_analyze" => Tier::Write,
        "db_drop" | "db_truncate" | "pg_terminate_backend" => Tier::Dangerous,
        _ => Tier::Read,
    }
}

impl Monitor {
    pub(super) fn note(&mut self, now: Duration, event: &Event) -> Leave {
        match event {
            Event::Agent(event) => self.note_agent(now, event),
            Event::Person(event) => return self.note_person(now, event),
            Event::Connection(event) => self.note_connection(event),
            Event::System(event) => self.note_system(event),
        }
        Leave::default()
    }

    fn note_agent(&mut self, now: Duration, event: &AgentEvent) {
        match event {
            AgentEvent::Opened { client } => _ = self.clients.insert(*client),
            AgentEvent::Named { .. } | AgentEvent::Waits { .. } => {}
            AgentEvent::Called { client, call, request } => {
                let lasts = tier_of(request.tool()) > Tier::Read && !request.logged_arguments().contains("dry_run");
                let placed = self.place(*client, request);
                self.calls.entry(*call).or_insert(Box::new(Call {
                    client: Some(*client),
                    sql: request.sql().unwrap_or_default().into(),
                    tool_tier: tier_of(request.tool()),
                    tier: tier_of(request.tool()),
                    is_job: lasts && request.tool() != "db_query_write",
                    lasts,
                    called_at: now,
                    inspected_at: now,
                    is_withdrawn: !self.clients.contains(client),
                    ..placed
                }));
            }
            AgentEvent::Cancelled { client, call } => {
                if let Some(call) = self.calls.get_mut(call).filter(|call| call.client == Some(*client)) {
                    call.lose_caller();
                }
            }
            AgentEvent::Closed { client } => {
                self.clients.remove(client);
                self.places.remove(client);
                self.grants.retain(|(granted, _)| granted != client);
                for call in self.calls.values_mut().filter(|call| call.client == Some(*client)) {
                    call.lose_caller();
                }
            }
        }
    }

    fn note_person(&mut self, now: Duration, event: &PersonEvent) -> Leave {
        let is_on_screen = |prompt: &PromptId| self.screen.as_ref().is_some_and(|screen| screen.prompt == *prompt);
        match event {
            PersonEvent::Shown { prompt } if is_on_screen(prompt) => _ = self.shown_at.get_or_insert(now),
            PersonEvent::LimitChosen { prompt, rows } if is_on_screen(prompt) => {
                self.raised_limit = self.raised_limit.max(rows.unwrap_or(0));
            }
            PersonEvent::Shown { .. } | PersonEvent::LimitChosen { .. } | PersonEvent::SetAside { .. } => {}
            PersonEvent::Stopped { call } => self.update(call, |call| call.is_withdrawn = true),
            PersonEvent::Answered { prompt, answer, typed_name, .. } => {
                return self.note_answer(now, *prompt, *answer, typed_name);
            }
            PersonEvent::Trusted { prompt } => {
                let answer = self.note_answer(now, *prompt, Answer::AllowOnce, "");
                let trust = answer.approval.map(|approval| approval.screen.trustable).unwrap_or_default();
                return Leave { is_void: trust.is_empty(), trust, ..Leave::default() };
            }
            PersonEvent::Distrusted { connection, function } => {
                if self.trusted.remove(&(*connection, function.clone())) {
                    let reads = |call: &Call| call.tool_tier == Tier::Read && !call.sql.is_empty();
                    self.withdraw(|call| reads(call) && call.connection() == Some(*connection));
                }
            }
            PersonEvent::TrustRestored { connection, functions } => {
                self.trusted.extend(functions.iter().map(|function| (*connection, function.clone())));
            }
            PersonEvent::DeniedAll => {}
            PersonEvent::UndoAsked { .. } | PersonEvent::UndoConfirmed { .. } | PersonEvent::UndoCancelled { .. } => {}
            PersonEvent::Revoked { client } => {
                self.grants.retain(|(granted, _)| granted != client);
                self.withdraw(|call| call.client == Some(*client));
            }
            PersonEvent::RevokedAll | PersonEvent::Quit => {
                self.grants.clear();
                self.withdraw(|_| true);
            }
        }
        Leave::default()
    }

    fn note_answer(&self, now: Duration, prompt: PromptId, answer: Answer, typed: &str) -> Leave {
        let void = Leave { is_void: true, ..Leave::default() };
        let Some(screen) = self.screen.as_ref().filter(|screen| screen.prompt == prompt) else { return void };
        let (runs, grants) = match answer {
            Answer::Deny => return Leave::default(),
            Answer::AllowOnce => (true, false),
            Answer::AllowReadOnlySession => (screen.tier == Tier::Read, true),
            Answer::AllowConfirmEach => (true, true),
        };
        if !screen.caller_waits || self.shown_at.is_none_or(|shown_at| now < shown_at + ARMING_DELAY) {
            return void;
        }
        let typed_the_name = screen.name_to_type.as_deref() == typed.trim().rsplit('.').next();
        let approval = runs.then(|| Approval { screen: screen.clone(), typed_the_name });
        let (seat, moves) = (Some((screen.client, screen.target.id)), screen.moved_from.is_some());
        Leave { approval, seat, grants, moves, ..Leave::default() }
    }

    fn note_system(&mut self, event: &SystemEvent) {
        match event {
            SystemEvent::Inspected { call, findings } => self.update(call, |call| {
                let findings = findings.as_ref().ok();
                if call.is_recorded {
                    call.is_unchanged = findings.is_some() && findings == call.findings.as_ref();
                } else if let (None, Some(findings)) = (&call.findings, findings) {
                    call.tier = call.tier.max(findings.verdict.tier());
                    call.findings = Some(findings.clone());
                }
            }),
            SystemEvent::PreviewRecorded { call } => self.update(call, |call| call.may_preview = call.has_preview_line),
            SystemEvent::TrustRecorded { call } => {
                if let Some(call) = self.calls.get_mut(call).filter(|call| !call.is_withdrawn) {
                    let connection = call.connection();
                    self.trusted.extend(call.trusting.drain(..).filter_map(|function| Some((connection?, function))));
                }
            }
            SystemEvent::Recorded { call } => self.update(call, |call| call.is_recorded = call.durable.is_some()),
            SystemEvent::RecordFailed { call } => {
                // No outcome line may follow a decision that is not in the log.
                self.update(call, |call| call.has_final_record = true);
                self.log_is_broken = true;
            }
            SystemEvent::AuditFailed => self.log_is_broken = true,
            SystemEvent::AuditRestored => self.log_is_broken = false,
            SystemEvent::Executed { call, changes } => self.update(call, |call| call.changes = Some(changes.clone())),
            SystemEvent::Finished { call, result } => self.update(call, |call| {
                call.finished = Some(result.as_ref().map(drop).map_err(|failure| failure.code));
            }),
            SystemEvent::Undo { event, .. } => self.log_is_broken |= *event == UndoEvent::RecordFailed,
            SystemEvent::Previewed { .. } | SystemEvent::Tick => {}
        }
    }

    fn update(&mut self, call: &ide99_core::CallId, change: impl FnOnce(&mut Call)) {
        self.calls.get_mut(call).map(Box::as_mut).map(change);
    }

    pub(super) fn withdraw(&mut self, applies: impl Fn(&Call) -> bool) {
        self.calls.values_mut().filter(|call| applies(call)).for_each(|call| call.is_withdrawn = true);
    }
}
