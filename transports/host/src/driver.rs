//! The loop itself. Nothing in it waits for a client or for the database.

use std::collections::{HashMap, VecDeque};
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use ide99_audit::Log;
use ide99_core::desk::{self, Desk};
use ide99_core::tool::Work;
use ide99_core::{
    AgentEvent, CallId, ClientId, CommitPermit, Config, Effect, Entry, ErrorCode, Event, Failure, Machine, Permit,
    PersonEvent, Record, Stage, SystemEvent, Target,
};
use ide99_mcp::{Envelope, SampleLine, Update};
use ide99_postgres::{Answer, Connector, Control, Database, Progress};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::sync::{oneshot, watch};
use tokio::task::{AbortHandle, JoinHandle};
use tokio::time::Instant;

use crate::{Client, Ended, HostOptions, Snapshot, recorder};

const AUDIT_RETRY: Duration = Duration::from_secs(1);
const ENDINGS_KEPT: usize = 16;

pub(crate) enum Command {
    Person(PersonEvent),
    System(SystemEvent),
    Connect(Option<(Target, Connector)>),
    Timeouts(Config),
    Listen(Option<(PathBuf, JoinHandle<()>)>),
    Finished(CallId, Result<Answer, Failure>),
    Status(CallId, String),
    /// An allowing record could not be put on disk.
    SyncFailed(CallId, String),
    Sample(SampleLine),
    SampleRunning(bool),
    Quit(std::sync::mpsc::Sender<()>),
}

struct Connected {
    /// Dropping it disconnects the client.
    updates: UnboundedSender<Update>,
    first_seen: SystemTime,
    last_active: SystemTime,
}

/// What the adapters hold for a call that the core has not settled.
#[derive(Default)]
struct Open {
    updates: Option<UnboundedSender<Update>>,
    /// Its inspection or preview.
    looking: Option<AbortHandle>,
    ruling: Option<oneshot::Sender<CommitPermit>>,
    result: String,
    told_to_wait: bool,
}

pub(crate) struct Driver {
    machine: Machine,
    started: Instant,
    log: Log,
    audit_problem: Option<String>,
    database: Option<Database>,
    desk: Option<Arc<dyn Desk>>,
    clients: HashMap<ClientId, Connected>,
    calls: HashMap<CallId, Open>,
    listening: Option<(PathBuf, JoinHandle<()>)>,
    commands: UnboundedSender<Command>,
    publisher: watch::Sender<Snapshot>,
}

impl Driver {
    pub(crate) fn new(
        options: HostOptions,
        commands: UnboundedSender<Command>,
        publisher: watch::Sender<Snapshot>,
    ) -> Self {
        Self {
            machine: Machine::new(options.config),
            started: Instant::now(),
            log: Log::new(options.audit_log),
            audit_problem: None,
            database: None,
            desk: options.desk,
            clients: HashMap::new(),
            calls: HashMap::new(),
            listening: None,
            commands,
            publisher,
        }
    }

    /// Returns what to drop once every socket is closed, to tell the one who asked to quit.
    pub(crate) async fn run(
        mut self,
        mut envelopes: UnboundedReceiver<Envelope>,
        mut commands: UnboundedReceiver<Command>,
    ) -> Option<std::sync::mpsc::Sender<()>> {
        // A window says at once if the log is unusable. Without one, the first call finds out.
        if self.desk.is_some() {
            self.probe_log();
        }
        let mut quitting = None;
        let mut audit_retry = tokio::time::interval(AUDIT_RETRY);
        audit_retry.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        while quitting.is_none() || !self.machine.is_idle() {
            self.publish();
            let deadline = self.machine.next_deadline().and_then(|deadline| self.started.checked_add(deadline));
            tokio::select! {
                biased;
                Some(command) = commands.recv() => {
                    // A client that has left must be known to be gone before an approval is looked at.
                    for _ in 0..envelopes.len() {
                        envelopes.try_recv().into_iter().for_each(|envelope| self.receive(envelope));
                    }
                    quitting = self.obey(command).or(quitting);
                }
                Some(envelope) = envelopes.recv() => self.receive(envelope),
                () = tokio::time::sleep_until(deadline.unwrap_or(self.started)), if deadline.is_some() => self.feed(SystemEvent::Tick),
                _ = audit_retry.tick(), if self.audit_problem.is_some() => self.probe_log(),
            }
        }
        self.stop_listening();
        if let Err(error) = self.log.syncer().sync() {
            tracing::error!("{error}");
        }
        // The last replies and cancels are on their way out.
        tokio::time::sleep(Duration::from_millis(20)).await;
        quitting
    }

    fn receive(&mut self, Envelope { event, updates }: Envelope) {
        let now = SystemTime::now();
        match (&event, updates) {
            (AgentEvent::Opened { client }, Some(updates)) => {
                let client = *client;
                self.clients.insert(client, Connected { updates, first_seen: now, last_active: now });
                self.feed(event);
                self.clients.get(&client).map(|admitted| admitted.updates.send(Update::Done(Ok(String::new()))));
                return;
            }
            (AgentEvent::Called { client, call, .. }, updates) => {
                if self.audit_problem.is_some() {
                    self.probe_log();
                }
                let is_stale =
                    |known: &&mut Connected| now.duration_since(known.last_active).is_ok_and(|idle| idle.as_secs() > 0);
                self.clients.get_mut(client).filter(is_stale).into_iter().for_each(|known| known.last_active = now);
                self.calls.insert(*call, Open { updates, ..Open::default() });
            }
            (AgentEvent::Closed { client }, _) => drop(self.clients.remove(client)),
            _ => {}
        }
        self.feed(event);
    }

    /// For `Quit`, returns what to drop once the loop has ended.
    fn obey(&mut self, command: Command) -> Option<std::sync::mpsc::Sender<()>> {
        match command {
            Command::Person(event) => self.feed(event),
            Command::System(event) => self.feed(event),
            Command::Connect(connection) => {
                let (target, connector) = connection.unzip();
                self.feed(PersonEvent::Switched(target));
                self.database = connector.map(Database::new);
            }
            Command::Timeouts(config) => self.machine.set_timeouts(config),
            Command::Listen(listening) => {
                if listening.is_none() {
                    self.feed(PersonEvent::RevokedAll);
                    self.clients.clear();
                }
                self.stop_listening();
                self.listening = listening;
            }
            Command::Finished(call, answer) => {
                let result = answer.map(|Answer { json, rows_affected }| {
                    self.calls.entry(call).or_default().result = json;
                    rows_affected
                });
                self.feed(SystemEvent::Finished { call, result });
            }
            Command::Status(call, status) => self
                .machine
                .caller(call)
                .into_iter()
                .for_each(|caller| self.tell(caller, Update::Progress(status.clone()))),
            Command::SyncFailed(call, problem) => {
                self.audit_problem = Some(problem);
                // The line is in the file, so the call is closed with an outcome as if it had been withdrawn.
                self.feed(SystemEvent::AuditFailed);
                self.feed(SystemEvent::Recorded { call });
            }
            Command::Sample(line) => self.publisher.send_modify(|snapshot| snapshot.sample.push(line)),
            Command::SampleRunning(running) => self.publisher.send_modify(|snapshot| {
                snapshot.sample.retain(|_| !running);
                snapshot.sample_running = running;
            }),
            Command::Quit(done) => {
                self.feed(PersonEvent::Quit);
                return Some(done);
            }
        }
        None
    }

    fn stop_listening(&mut self) {
        self.listening.take().into_iter().for_each(|(_, accepting)| accepting.abort());
    }

    /// Steps the core with the event, and with whatever its effects lead to at once.
    fn feed(&mut self, event: impl Into<Event>) {
        let mut events = VecDeque::from([event.into()]);
        while let Some(event) = events.pop_front() {
            for effect in self.machine.step(self.started.elapsed(), event) {
                events.extend(self.carry_out(effect).map(Event::System));
            }
        }
        self.calls.retain(|call, open| {
            let stage = self.machine.stage(*call);
            if matches!(stage, Some(Stage::Queued | Stage::Prompting { .. }))
                && !std::mem::replace(&mut open.told_to_wait, true)
            {
                open.updates
                    .as_ref()
                    .map(|updates| updates.send(Update::Progress("Waiting for the person's approval in ide99".into())));
            }
            self.machine.holds(*call)
        });
    }

    fn carry_out(&mut self, effect: Effect) -> Option<SystemEvent> {
        let commands = self.commands.clone();
        let send = move |event| drop(commands.send(Command::System(event)));
        match effect {
            Effect::Inspect(permit) => {
                let (call, database) = (permit.call(), self.database.clone()?);
                self.look(call, async move {
                    let findings = unless_it_panics(ErrorCode::SqlError, database.inspect(permit)).await;
                    send(SystemEvent::Inspected { call, findings: findings.map(Arc::new) });
                });
            }
            Effect::Preview(permit) => {
                let (call, database) = (permit.call(), self.database.clone()?);
                let publish = move |impact| send(SystemEvent::Previewed { call, impact: Arc::new(impact) });
                self.look(call, async move { database.preview(permit, publish).await });
            }
            Effect::Record(record) => return self.record(record),
            Effect::Run(permit) => self.start(permit),
            Effect::Commit(permit) => drop(self.calls.get_mut(&permit.call())?.ruling.take()?.send(permit)),
            Effect::Stop(call) => {
                let open = self.calls.get_mut(&call)?;
                open.ruling = None;
                open.looking.take()?.abort();
            }
            Effect::Reply { call, result } => {
                let json = std::mem::take(&mut self.calls.get_mut(&call)?.result);
                self.tell(call, Update::Done(result.map(|()| json)));
            }
            Effect::Relay { call, of, ago, result } => {
                let note = format!(
                    "This is the result of the identical call that ended {} s ago. It did not run again.",
                    ago.as_secs()
                );
                let json = std::mem::take(&mut self.calls.get_mut(&of)?.result);
                let noted = || json.replacen('{', &format!(r#"{{"earlier_call":{},"#, serde_json::json!(note)), 1);
                self.tell(call, Update::Done(result.map(|()| noted()).map_err(|failure| failure.and(&note))));
            }
            Effect::TurnAway { client, failure } => {
                drop(self.clients.remove(&client)?.updates.send(Update::Done(Err(failure))))
            }
        }
        None
    }

    fn tell(&self, call: CallId, update: Update) {
        if let Some(updates) = self.calls.get(&call).and_then(|open| open.updates.as_ref()) {
            let _ = updates.send(update);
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
            (Ok(()), Entry::Allowed { durable: true }) => {
                let (syncer, commands) = (self.log.syncer(), self.commands.clone());
                tokio::task::spawn_blocking(move || {
                    let _ = commands.send(match syncer.sync() {
                        Ok(()) => Command::System(SystemEvent::Recorded { call }),
                        Err(error) => Command::SyncFailed(call, error.to_string()),
                    });
                });
                None
            }
            (Ok(()), Entry::Allowed { durable: false }) => Some(SystemEvent::Recorded { call }),
            (Ok(()), Entry::Previewing) => Some(SystemEvent::PreviewRecorded { call }),
            (Ok(()), Entry::Joined { .. }) => {
                // If the window dies now, the bridge must not tell this caller that nothing ran.
                drop(Update::announce_run(self.calls.get(&call)?.updates.as_ref()?));
                None
            }
            (Ok(()), Entry::Denied(_) | Entry::Ended { .. }) => None,
            (Err(error), entry) => {
                if self.audit_problem.replace(error.to_string()).is_none() {
                    tracing::error!("{error}");
                }
                Some(if matches!(entry, Entry::Allowed { .. }) {
                    SystemEvent::RecordFailed { call }
                } else {
                    SystemEvent::AuditFailed
                })
            }
        }
    }

    fn note_for_window(&self, record: &Record) {
        if let (Entry::Ended { outcome, failure, rows_changed, .. }, true) = (&record.entry, record.is_approved_write())
        {
            let (call, request) = (record.call, record.request.clone());
            let ended =
                Ended { call, request, outcome: *outcome, failure: failure.clone(), rows_changed: *rows_changed };
            self.publisher.send_modify(|snapshot| {
                snapshot.ended.drain(..snapshot.ended.len().saturating_sub(ENDINGS_KEPT - 1));
                snapshot.ended.push(ended);
            });
        }
    }

    fn probe_log(&mut self) {
        self.audit_problem = self.log.probe().err().map(|error| error.to_string());
        self.feed(if self.audit_problem.is_some() { SystemEvent::AuditFailed } else { SystemEvent::AuditRestored });
    }

    fn start(&mut self, permit: Permit) {
        let (call, commands) = (permit.call(), self.commands.clone());
        let (ruling, receiver) = oneshot::channel();
        let open = self.calls.entry(call).or_default();
        open.ruling = Some(ruling);
        open.looking.take().into_iter().for_each(|preview| preview.abort());
        let announced =
            open.updates.as_ref().filter(|_| permit.tier() > ide99_core::Tier::Read).map(Update::announce_run);
        if open.told_to_wait {
            self.tell(call, Update::Progress("Running".to_owned()));
        }
        let finish = move |answer| drop(commands.send(Command::Finished(call, answer)));
        match (permit.work(), self.desk.clone(), self.database.clone()) {
            (Work::Editor(_), Some(desk), _) => {
                let answering = tokio::task::spawn_blocking(move || desk::answer(&*desk, permit));
                tokio::spawn(async move {
                    let json = answering.await.unwrap_or_else(|_| Err(internal_error(ErrorCode::IdeNotRunning)));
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
            (_, _, None) => finish(Err(Failure::new(ErrorCode::NoConnection, "No connection is active. Nothing ran."))),
        }
    }

    fn publish(&self) {
        let client = |view: ide99_core::ClientView| {
            let Connected { first_seen, last_active, .. } = self.clients.get(&view.id)?;
            Some(Client { view, first_seen: *first_seen, last_active: *last_active })
        };
        let clients: Vec<_> = self.machine.clients().filter_map(client).collect();
        let dialog = self.machine.dialog(self.started.elapsed());
        let running: Vec<_> = self.machine.running_writes().collect();
        let listening = self.listening.as_ref().map(|(path, _)| path);
        self.publisher.send_if_modified(|shown| {
            let changed =
                (&shown.dialog, &shown.clients, &shown.running, &shown.audit_problem, shown.listening.as_ref())
                    != (&dialog, &clients, &running, &self.audit_problem, listening);
            if changed {
                (shown.dialog, shown.clients, shown.running) = (dialog, clients, running);
                (shown.audit_problem, shown.listening) = (self.audit_problem.clone(), listening.cloned());
            }
            changed
        });
    }
}

fn internal_error(code: ErrorCode) -> Failure {
    Failure::new(code, "ide99 met an internal error. Check what happened before you repeat the call.")
}

/// A bug in an adapter must still settle the call.
async fn unless_it_panics<T>(code: ErrorCode, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| Err(internal_error(code)))
}
