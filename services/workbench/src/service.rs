//! The loop that hands each job to whatever does it.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::mpsc as blocking;
use std::time::Duration;

use ide99_cluster::{Cluster, DEMO_DATABASE};
use ide99_core::{ConnectionId, ErrorCode, Failure};
use ide99_host::Host;
use ide99_postgres::console::{Console, Memory};
use ide99_profile::{Profile, SavedConnection, Settings, replace_file};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender, WeakUnboundedSender};
use tokio::task::{JoinSet, spawn_blocking};

use crate::link::{self, Link};
use crate::outbox::Outbox;
use crate::session::Session;
use crate::store::Store;
use crate::{Job, LinkState, RunEvent, SessionJob, StoreJob, TabId, Transaction, Update, export, sql_file, watch};

/// How long running statements get to be cancelled when the window closes.
const CANCEL_PATIENCE: Duration = Duration::from_secs(2);
/// How long the last writes get. A network drive or the keyring's dialog may never answer.
const STORE_PATIENCE: Duration = Duration::from_secs(20);
/// As the host's, for the same classifier.
const STACK_BYTES: usize = 16 << 20;

pub struct Startup {
    pub profile: Profile,
    pub settings: Settings,
    pub socket: PathBuf,
    pub start: Start,
    pub client_snippets: Vec<(String, String)>,
}

/// The database that the window opens on.
pub enum Start {
    LastUsed,
    Connection(SavedConnection),
    Demo,
}

pub struct Workbench {
    jobs: UnboundedSender<Job>,
    thread: std::thread::JoinHandle<()>,
}

impl Workbench {
    pub fn start(startup: Startup, host: Host, deliver: impl Fn(Update) + Send + Sync + 'static) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outbox = Outbox::new(deliver);
        let (jobs, inbox) = mpsc::unbounded_channel();
        let own_jobs = jobs.downgrade();
        let thread = std::thread::Builder::new().name("ide99-workbench".to_owned()).stack_size(STACK_BYTES).spawn(
            move || {
                let Startup { profile, settings, socket, start, client_snippets } = startup;
                let (store, last_used) = Store::open(profile.clone(), outbox.clone());
                outbox.send(Update::ClientSnippets(client_snippets));
                let (store_jobs, store_inbox) = blocking::channel();
                let (stored, is_stored) = blocking::channel();
                std::thread::spawn(move || {
                    store.run(store_inbox);
                    stored.send(())
                });
                let service = Service {
                    profile,
                    settings,
                    socket,
                    host,
                    outbox,
                    own_jobs,
                    store: store_jobs,
                    link: None,
                    links_made: 0,
                    sessions: JoinSet::new(),
                    memories: Default::default(),
                    test: JoinSet::new(),
                    log: JoinSet::new(),
                };
                runtime.block_on(service.run(start, last_used, inbox));
                runtime.shutdown_background();
                let _ = is_stored.recv_timeout(STORE_PATIENCE);
            },
        )?;
        Ok(Self { jobs, thread })
    }

    pub fn sender(&self) -> impl Fn(Job) + use<> {
        let jobs = self.jobs.downgrade();
        move |job| send(&jobs, job)
    }

    /// Cancels what runs, finishes what is being written, and removes the demo's database.
    pub fn shutdown(self) {
        drop(self.jobs);
        let _ = self.thread.join();
    }
}

fn send(jobs: &WeakUnboundedSender<Job>, job: Job) {
    if let Some(jobs) = jobs.upgrade() {
        let _ = jobs.send(job);
    }
}

struct Service {
    profile: Profile,
    settings: Settings,
    socket: PathBuf,
    host: Host,
    outbox: Outbox,
    own_jobs: WeakUnboundedSender<Job>,
    store: blocking::Sender<StoreJob>,
    link: Option<Link>,
    links_made: u64,
    sessions: JoinSet<()>,
    /// What each tab has set up at this address. It outlasts the link, which "Try again" replaces.
    memories: (String, HashMap<TabId, Memory>),
    test: JoinSet<()>,
    log: JoinSet<()>,
}

impl Service {
    async fn run(mut self, start: Start, last_used: Option<String>, mut jobs: UnboundedReceiver<Job>) {
        tokio::spawn(watch::agents(self.host.clone(), self.outbox.clone()));
        let (_demo, first) = match start {
            Start::Demo => self.start_demo().unzip(),
            Start::Connection(saved) => (None, Some(saved)),
            Start::LastUsed => (None, last_used.and_then(|name| self.profile.connection(&name).ok()?)),
        };
        tokio::spawn(watch::termination(self.outbox.clone()));
        // The connection comes first, so that no agent finds the window without one.
        first.into_iter().for_each(|saved| self.connect(saved, None, false));
        if self.settings.listen {
            self.handle(Job::Listen(true));
        }
        while let Some(job) = jobs.recv().await {
            self.handle(job);
        }
        self.link = None;
        let _ = tokio::time::timeout(CANCEL_PATIENCE, self.sessions.join_all()).await;
    }

    fn start_demo(&self) -> Option<(Cluster, SavedConnection)> {
        self.outbox.send(Update::StartingDemo);
        let cluster =
            Cluster::demo().inspect_err(|error| self.outbox.send(Update::DemoFailed(error.to_string()))).ok()?;
        let connection = cluster.url(DEMO_DATABASE);
        Some((cluster, SavedConnection { name: "Demo shop".to_owned(), connection, ..SavedConnection::default() }))
    }

    fn handle(&mut self, job: Job) {
        match job {
            Job::Connect { saved, password, remember } => self.connect(saved, password, remember),
            Job::Disconnect => self.disconnect(),
            Job::Test { saved, password } => self.test(saved, password),
            Job::Session(tab, job) => self.pass_to_session(tab, job),
            Job::CloseSession(tab) => {
                self.memories.1.remove(&tab);
                self.link.iter_mut().for_each(|link| drop(link.sessions.remove(&tab)));
            }
            Job::CancelTest => self.test = JoinSet::new(),
            Job::FindLogins => self.compute(|| {
                let (found, problems) = crate::ConnectionSpec::importable();
                Update::Logins(found, problems)
            }),
            Job::CancelLoading => self.link.iter_mut().for_each(Link::cancel_loading),
            Job::Catalog => self.link.iter_mut().for_each(Link::catalog),
            Job::Relations(schema) => self.link.iter_mut().for_each(|link| link.relations(schema.clone())),
            Job::Members(relation) => self.link.iter_mut().for_each(|link| link.members(relation.clone())),
            Job::Ddl(relation) => self.link.iter_mut().for_each(|link| link.ddl(relation.clone())),
            Job::Health => self.link.iter_mut().for_each(Link::health),
            Job::Sort { tab, statement, table, column, descending } => {
                self.compute(move || Update::Sorted {
                    tab,
                    statement,
                    table: table.sorted(column, descending),
                    column,
                    descending,
                });
            }
            Job::Copy { table, header, rows, columns } => {
                self.compute(move || Update::Clipboard(export::clipboard(&table, header, rows, columns)));
            }
            Job::Export { table, format, path } => {
                self.compute(move || match replace_file(&path, |out| export::write(&table, format, out)) {
                    Ok(()) => Update::Exported(path, table),
                    Err(error) => Update::Problem(sql_file::explain(&path, &error)),
                })
            }
            Job::Listen(true) => {
                if let Err(error) = self.host.listen(&self.socket) {
                    self.outbox.send(Update::ListenFailed(error.to_string()));
                }
            }
            Job::Listen(false) => self.host.stop_listening(),
            Job::WatchLog(watch) => {
                self.log = JoinSet::new();
                if watch {
                    self.log.spawn(watch::audit_log(self.profile.audit_log_path(), self.outbox.clone()));
                }
            }
            Job::Notify { title, body } => drop(spawn_blocking(move || crate::notify::show(&title, &body))),
            Job::Store(job) => drop(self.store.send(job)),
        }
    }

    fn compute(&self, work: impl FnOnce() -> Update + Send + 'static) {
        let outbox = self.outbox.clone();
        spawn_blocking(move || outbox.send(work()));
    }

    fn disconnect(&mut self) {
        (self.link, self.memories) = Default::default();
        self.host.close(ConnectionId(self.links_made));
        self.outbox.send(Update::Switched(None));
    }

    fn connect(&mut self, saved: SavedConnection, password: Option<String>, remember: bool) {
        let connector = match link::connector(&saved, password.as_deref()) {
            Ok(connector) => connector,
            Err(problem) => return self.outbox.send(Update::Problem(problem)),
        };
        if self.memories.0 != saved.connection {
            self.memories = (saved.connection.clone(), HashMap::new());
        }
        self.host.close(ConnectionId(self.links_made));
        self.links_made += 1;
        let link = self.link.insert(Link::new(ConnectionId(self.links_made), &saved, connector.clone(), &self.outbox));
        self.host.open(link.target.clone(), connector.clone());
        self.host.activate(Some(link.target.id));
        let trusting = (link.target.id, saved.clone());
        link.spawn(crate::trust::keep(&self.host, self.profile.clone(), trusting, link.outbox.clone()));
        self.outbox.send(Update::Switched(Some((link.target.id, saved.clone()))));
        let (profile, outbox, own_jobs) = (self.profile.clone(), link.outbox.clone(), self.own_jobs.clone());
        let cancelled = outbox.clone();
        let connecting = link.cancellable(async move {
            let state = link::probe(&connector).await;
            if let (LinkState::NeedsPassword(_), None) = (&state, &password)
                && let Some(stored) = link::stored_password(&profile, &saved).await
            {
                send(&own_jobs, Job::Connect { saved, password: Some(stored), remember: false });
                return Ok(());
            }
            let proven = password.filter(|_| remember && matches!(state, LinkState::Connected(_)));
            outbox.send(Update::Link(state));
            // Without a keyring the person is simply asked again next time.
            if let Some(password) = proven {
                spawn_blocking(move || profile.save_password(&saved, &password));
            }
            Ok(())
        });
        link.spawn(async move {
            if let Err(failure) = connecting.await {
                cancelled.send(Update::Link(LinkState::Failed(failure.message)));
            }
        });
    }

    fn test(&mut self, saved: SavedConnection, password: Option<String>) {
        let (profile, outbox) = (self.profile.clone(), self.outbox.clone());
        let test = async move {
            let mut state = link::probe(&link::connector(&saved, password.as_deref())?).await;
            if let (LinkState::NeedsPassword(_), None) = (&state, &password)
                && let Some(stored) = link::stored_password(&profile, &saved).await
            {
                state = link::probe(&link::connector(&saved, Some(&stored))?).await;
            }
            match state {
                LinkState::Connected(version) => Ok(version),
                LinkState::NeedsPassword(why) | LinkState::Failed(why) => Err(why),
            }
        };
        self.test = JoinSet::new();
        self.test.spawn(async move { outbox.send(Update::Tested(test.await)) });
    }

    fn pass_to_session(&mut self, tab: TabId, job: SessionJob) {
        while self.sessions.try_join_next().is_some() {}
        let Some(link) = &mut self.link else {
            let failure = Failure::new(ErrorCode::NoConnection, "There is no connection. Nothing ran.");
            self.outbox.send(Update::Run(tab, RunEvent::Failed(0..0, failure)));
            let ended = RunEvent::Ended { transaction: Transaction::Idle, elapsed: Duration::ZERO };
            return self.outbox.send(Update::Run(tab, ended));
        };
        let session = link.sessions.entry(tab).or_insert_with(|| {
            let (sender, jobs) = mpsc::unbounded_channel();
            let session = Session {
                tab,
                jobs,
                target: link.target.clone(),
                console: Console::new(link.connector.clone(), self.memories.1.entry(tab).or_default().clone()),
                outbox: link.outbox.clone(),
                store: self.store.clone(),
                memory: (self.settings.result_memory_mib as usize) << 20,
                is_cancelled: false,
            };
            self.sessions.spawn(session.serve());
            sender
        });
        let _ = session.send(job);
    }
}
