//! Carrying out what the core asks for.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use ide99_core::desk::Desk;
use ide99_core::hidden::Clearance;
use ide99_core::tool::{EditorWork, Work};
use ide99_core::{CallId, ConnectionId, Effect, Entry, ErrorCode, Failure, Origin, Permit, Record, SystemEvent, desk};
use ide99_mcp::Update;
use ide99_postgres::{Answer, Control, Database, Progress};
use tokio::sync::mpsc;

use super::{Command, Driver};
use crate::recorder;

impl Driver {
    pub(super) fn carry_out(&mut self, effect: Effect) -> Option<SystemEvent> {
        let commands = self.commands.clone();
        let send = move |event| drop(commands.send(Command::System(event)));
        match effect {
            Effect::Inspect(permit) => {
                let call = permit.call();
                let Some(database) = self.for_agents(permit.connection()) else {
                    return Some(SystemEvent::Inspected { call, findings: Err(not_open()) });
                };
                let mut inspecting = Box::pin(async move {
                    let findings = unless_it_panics(ErrorCode::SqlError, database.inspect(permit)).await;
                    SystemEvent::Inspected { call, findings: findings.map(Arc::new) }
                });
                // Most reads are judged from memory.
                if let Some(inspected) = inspecting.as_mut().now_or_never() {
                    self.calls.get_mut(&call).and_then(|open| open.looking.take()).inspect(|earlier| earlier.abort());
                    return Some(inspected);
                }
                self.look(call, async move { send(inspecting.await) });
            }
            Effect::Preview(permit) => {
                let (call, database) = (permit.call(), self.for_agents(permit.connection())?);
                let publish = move |impact| send(SystemEvent::Previewed { call, impact: Arc::new(impact) });
                self.look(call, async move { database.preview(permit, publish).await });
            }
            Effect::Record(record) => return self.record(record),
            Effect::RecordTrust(record) => {
                return match recorder::append_trust(&mut self.log, &record) {
                    Ok(()) => record.given_for.map(|call| SystemEvent::TrustRecorded { call }),
                    Err(error) => {
                        self.note_audit_problem(&error);
                        Some(SystemEvent::AuditFailed)
                    }
                };
            }
            Effect::Run(permit) => self.start(permit),
            Effect::Commit(permit) => drop(self.calls.get_mut(&permit.call())?.ruling.as_ref()?.send(permit)),
            Effect::Stop(call) => {
                let open = self.calls.get_mut(&call)?;
                open.ruling = None;
                open.looking.take()?.abort();
            }
            Effect::Reply { call, origin, result } => {
                let result = result.and_then(|()| self.release(call, origin));
                self.tell(call, Update::Done(result));
            }
            Effect::Relay { call, of, ago, origin, result } => {
                let note = format!(
                    "This is the result of the identical call that ended {} s ago. It did not run again.",
                    ago.as_secs()
                );
                let result = result.and_then(|()| self.release(of, Some(origin)));
                let noted = result.map(|json| with_field("earlier_call", &note, &json));
                self.tell(call, Update::Done(noted.map_err(|failure| failure.and(&note))));
            }
            Effect::Undo(effect) => return self.carry_out_undo(effect),
            Effect::TurnAway { client, failure } => {
                drop(self.clients.remove(&client)?.updates.send(Update::Done(Err(failure))))
            }
        }
        None
    }

    fn for_agents(&self, connection: ConnectionId) -> Option<Database> {
        self.connections.get(&connection).filter(|open| open.is_open_to_agents).map(|open| open.database.clone())
    }

    /// The call's result, if it came from where the core says that it did.
    fn release(&mut self, call: CallId, origin: Option<Origin>) -> Result<String, Failure> {
        let held = self.calls.get_mut(&call).and_then(|open| open.result.take());
        match held.zip(origin).filter(|((connection, _), origin)| *connection == origin.target.id) {
            Some(((_, json), Origin { target, is_told: true })) => Ok(with_field("connection", &target.name, &json)),
            Some(((_, json), _)) => Ok(json),
            None => Err(internal_error(ErrorCode::OutcomeUnknown)),
        }
    }

    /// Starts looking at a call, in place of any earlier look.
    fn look(&mut self, call: CallId, looking: impl Future<Output = ()> + Send + 'static) {
        let earlier = self.calls.entry(call).or_default().looking.replace(tokio::spawn(looking).abort_handle());
        earlier.into_iter().for_each(|earlier| earlier.abort());
    }

    fn record(&mut self, record: Record) -> Option<SystemEvent> {
        let call = record.call;
        self.note_for_window(&record);
        match (recorder::append(&mut self.log, &record), &record.entry) {
            (Ok(()), Entry::Allowed { durable: true, .. }) => {
                self.sync_then(SystemEvent::Recorded { call });
                None
            }
            (Ok(()), Entry::Allowed { durable: false, .. }) => Some(SystemEvent::Recorded { call }),
            (Ok(()), Entry::Previewing) => Some(SystemEvent::PreviewRecorded { call }),
            (Ok(()), Entry::Joined { .. }) => {
                // If the window dies now, the bridge must not tell this caller that nothing ran.
                drop(Update::announce_run(self.calls.get(&call)?.updates.as_ref()?));
                None
            }
            (Ok(()), Entry::Denied(_) | Entry::Ended { .. }) => None,
            (Err(error), entry) => {
                self.note_audit_problem(&error);
                Some(if matches!(entry, Entry::Allowed { .. }) {
                    SystemEvent::RecordFailed { call }
                } else {
                    SystemEvent::AuditFailed
                })
            }
        }
    }

    pub(super) fn sync_then(&self, recorded: SystemEvent) {
        let (syncer, commands) = (self.log.syncer(), self.commands.clone());
        tokio::task::spawn_blocking(move || {
            let _ = commands.send(match syncer.sync() {
                Ok(()) => Command::System(recorded),
                Err(error) => Command::SyncFailed(recorded, error.to_string()),
            });
        });
    }

    pub(super) fn note_audit_problem(&mut self, error: &ide99_audit::Error) {
        if self.audit_problem.replace(error.to_string()).is_none() {
            tracing::error!("{error}");
        }
    }

    fn start(&mut self, permit: Permit) {
        let (call, connection, commands) = (permit.call(), permit.target().id, self.commands.clone());
        let (ruling, mut receiver) = mpsc::unbounded_channel();
        let open = self.calls.entry(call).or_default();
        open.ruling = Some(ruling);
        open.looking.take().into_iter().for_each(|preview| preview.abort());
        let announced =
            open.updates.as_ref().filter(|_| permit.tier() > ide99_core::Tier::Read).map(Update::announce_run);
        if open.told_to_wait {
            self.tell(call, Update::Progress("Running".to_owned()));
        }
        let finish = move |answer| drop(commands.send(Command::Finished(call, connection, answer)));
        match (permit.work(), self.desk.clone(), self.for_agents(connection)) {
            (Work::Editor(_), Some(desk), Some(database)) => {
                tokio::spawn(async move {
                    let json = tokio::select! {
                        _ = receiver.recv() => Err(Failure::new(ErrorCode::Cancelled, "The call was stopped.")),
                        json = unless_it_panics(ErrorCode::IdeNotRunning, answer_from(desk, &database, permit)) => json,
                    };
                    finish(json.map(|json| Answer { json, rows_affected: None }));
                });
            }
            (_, _, Some(database)) => {
                let commands = self.commands.clone();
                let report = Box::new(move |progress| {
                    let _ = commands.send(match progress {
                        Progress::Status(status) => Command::Status(call, status),
                        Progress::Executed(changes) => {
                            Command::System(SystemEvent::Executed { call, changes: Arc::new(changes) })
                        }
                    });
                });
                let control = Control { ruling: receiver, report };
                tokio::spawn(async move {
                    if let Some(announced) = announced {
                        announced.await;
                    }
                    finish(unless_it_panics(ErrorCode::OutcomeUnknown, database.run(permit, control)).await)
                });
            }
            (_, _, None) => finish(Err(not_open())),
        }
    }
}

async fn answer_from(desk: Arc<dyn Desk>, database: &Database, permit: Permit) -> Result<String, Failure> {
    let last = desk::result_for(&*desk, &permit);
    let cleared = match permit.work() {
        Work::Editor(EditorWork::Propose { .. }) => Clearance::none(),
        _ => database.clear(&permit, last.as_ref()).await,
    };
    let answering = tokio::task::spawn_blocking(move || desk::answer(&*desk, permit, last, &cleared));
    answering.await.unwrap_or_else(|_| Err(internal_error(ErrorCode::IdeNotRunning)))
}

/// Puts a field first in a JSON object that has others.
fn with_field(name: &str, value: &str, json: &str) -> String {
    json.replacen('{', &format!(r#"{{"{name}":{},"#, serde_json::json!(value)), 1)
}

pub(super) fn not_open() -> Failure {
    Failure::new(ErrorCode::NoConnection, "The connection is not open.").nothing_ran()
}

fn internal_error(code: ErrorCode) -> Failure {
    Failure::new(code, "ide99 met an internal error. Check what happened before you repeat the call.")
}

/// A bug in an adapter must still settle the call.
pub(super) fn unless_it_panics<T>(
    code: ErrorCode,
    work: impl Future<Output = Result<T, Failure>>,
) -> impl Future<Output = Result<T, Failure>> {
    AssertUnwindSafe(work).catch_unwind().map(move |caught| caught.unwrap_or_else(|_| Err(internal_error(code))))
}
