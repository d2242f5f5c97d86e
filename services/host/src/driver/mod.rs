//! The loop itself. Nothing in it waits for a client or for the database.

mod effects;
mod undo;
mod window;

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ide99_audit::Log;
use ide99_core::desk::Desk;
use ide99_core::hidden::Rules;
use ide99_core::undo::ChangeId;
use ide99_core::{
    AgentEvent, CallId, ClientId, CommitPermit, Config, ConnectionEvent, ConnectionId, Event, Failure, Machine,
    PersonEvent, Stage, SystemEvent, Target,
};
use ide99_mcp::{Envelope, SampleLine, Update};
use ide99_postgres::{Answer, Connector, Database};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::sync::{oneshot, watch};
use tokio::task::{AbortHandle, JoinHandle, JoinSet};
use tokio::time::Instant;

use crate::{Access, HostOptions, Snapshot};

const AUDIT_RETRY: Duration = Duration::from_secs(1);

pub(crate) enum Command {
    Person(PersonEvent),
    System(SystemEvent),
    Open(Target, Connector, Access),
    Undo(CallId, ConnectionId, Vec<ChangeId>),
    Hide(ConnectionId, Option<Arc<Rules>>),
    Close(ConnectionId),
    Activate(Option<ConnectionId>),
    Timeouts(Config),
    Listen(Option<(PathBuf, JoinHandle<()>)>),
    Finished(CallId, ConnectionId, Result<Answer, Failure>),
    Status(CallId, String),
    /// An allowing record could not be put on disk. With the event that says that it is in the log.
    SyncFailed(SystemEvent, String),
    Sample(SampleLine),
    SampleRunning(bool),
    Quit(std::sync::mpsc::Sender<()>),
}

struct Connection {
    target: Target,
    database: Database,
    is_open_to_agents: bool,
    /// Dropping it stops asking what came of writes in doubt.
    _settling: JoinSet<Infallible>,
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
    ruling: Option<UnboundedSender<CommitPermit>>,
    /// With the connection that it came from.
    result: Option<(ConnectionId, String)>,
    told_to_wait: bool,
}

pub(crate) struct Driver {
    machine: Machine,
    started: Instant,
    log: Log,
    audit_problem: Option<String>,
    connections: HashMap<ConnectionId, Connection>,
    undo_ruling: Option<oneshot::Sender<CommitPermit>>,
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
            connections: HashMap::new(),
            undo_ruling: None,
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
            Command::Open(target, connector, Access { is_open_to_agents, keeper, hidden }) => {
                let id = target.id;
                self.feed(if is_open_to_agents {
                    ConnectionEvent::Opened(target.clone())
                } else {
                    ConnectionEvent::Closed(id)
                });
                self.feed(ConnectionEvent::Hides(id, hidden));
                let (database, mut settling) = (Database::new(id, connector).with_keeper(keeper), JoinSet::new());
                settling.spawn(database.clone().settle_doubts());
                self.connections.insert(id, Connection { target, database, is_open_to_agents, _settling: settling });
            }
            Command::Undo(call, connection, changes) => self.ask_undo(call, connection, changes),
            Command::Hide(connection, rules) => self.feed(ConnectionEvent::Hides(connection, rules)),
            Command::Close(connection) => {
                self.feed(ConnectionEvent::Closed(connection));
                self.connections.remove(&connection);
            }
            Command::Activate(connection) => self.feed(ConnectionEvent::Activated(connection)),
            Command::Timeouts(config) => self.machine.set_timeouts(config),
            Command::Listen(listening) => {
                if listening.is_none() {
                    self.feed(PersonEvent::RevokedAll);
                    self.clients.clear();
                }
                self.stop_listening();
                self.listening = listening;
            }
            Command::Finished(call, connection, answer) => {
                let result = answer.map(|Answer { json, rows_affected }| {
                    self.calls.entry(call).or_default().result = Some((connection, json));
                    rows_affected
                });
                self.feed(SystemEvent::Finished { call, result });
            }
            Command::Status(call, status) => self
                .machine
                .caller(call)
                .into_iter()
                .for_each(|caller| self.tell(caller, Update::Progress(status.clone()))),
            Command::SyncFailed(recorded, problem) => {
                self.audit_problem = Some(problem);
                // The line is in the file, so the call is closed with an outcome as if it had been withdrawn.
                self.feed(SystemEvent::AuditFailed);
                self.feed(recorded);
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

    fn tell(&self, call: CallId, update: Update) {
        if let Some(updates) = self.calls.get(&call).and_then(|open| open.updates.as_ref()) {
            let _ = updates.send(update);
        }
    }

    fn probe_log(&mut self) {
        self.audit_problem = self.log.probe().err().map(|error| error.to_string());
        self.feed(if self.audit_problem.is_some() { SystemEvent::AuditFailed } else { SystemEvent::AuditRestored });
    }
}
