//! The loop that hands each job to whatever does it.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc as blocking;
use std::time::Duration;

use ide99_cluster::{Cluster, DEMO_DATABASE};
use ide99_core::undo::Quota;
use ide99_host::Host;
use ide99_profile::{Profile, SavedConnection, Settings};
use ide99_undo::{Limits, Vault};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::{JoinSet, spawn_blocking};

use crate::link::Surroundings;
use crate::links::Links;
use crate::outbox::Outbox;
use crate::store::Store;
use crate::{Job, Update, changes, import, login, watch};

/// How long a tab that holds nothing keeps its server connection.
pub const IDLE_TIME: Duration = Duration::from_secs(60);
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
    pub idle_time: Duration,
}

/// What the command line asks to open.
pub enum Start {
    Connections(Vec<SavedConnection>),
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
        let thread = std::thread::Builder::new().name("ide99-workbench".to_owned()).stack_size(STACK_BYTES).spawn(
            move || {
                let Startup { profile, settings, socket, start, client_snippets, idle_time } = startup;
                let store = Store::open(profile.clone(), outbox.clone());
                outbox.send(Update::ClientSnippets(client_snippets));
                let (store_jobs, store_inbox) = blocking::channel();
                let (stored, is_stored) = blocking::channel();
                std::thread::spawn(move || {
                    store.run(store_inbox);
                    stored.send(())
                });
                let memory = (settings.result_memory_mib as usize) << 20;
                let quota = Quota { rows: settings.undo_rows, mib: settings.undo_mib };
                let limits = Limits { quota, days: settings.undo_days, total_mib: settings.undo_total_mib };
                let vault = Vault::new(profile.undo_dir(), limits);
                let (store, row_limit) = (store_jobs, settings.row_limit);
                let around = Surroundings { profile, host, outbox, store, vault, memory, idle_time, row_limit };
                let service = Service {
                    links: Links::new(around.clone()),
                    around,
                    socket,
                    test: JoinSet::new(),
                    log: JoinSet::new(),
                };
                runtime.block_on(service.run(start, inbox));
                runtime.shutdown_background();
                let _ = is_stored.recv_timeout(STORE_PATIENCE);
            },
        )?;
        Ok(Self { jobs, thread })
    }

    pub fn sender(&self) -> impl Fn(Job) + use<> {
        let jobs = self.jobs.downgrade();
        move |job| {
            if let Some(jobs) = jobs.upgrade() {
                let _ = jobs.send(job);
            }
        }
    }

    /// Cancels what runs, finishes what is being written, and removes the demo's database.
    pub fn shutdown(self) {
        drop(self.jobs);
        let _ = self.thread.join();
    }
}

struct Service {
    around: Surroundings,
    socket: PathBuf,
    links: Links,
    test: JoinSet<()>,
    log: JoinSet<()>,
}

impl Service {
    async fn run(mut self, start: Start, mut jobs: UnboundedReceiver<Job>) {
        let outbox = self.around.outbox.clone();
        tokio::spawn(watch::agents(self.around.host.clone(), outbox.clone()));
        tokio::spawn(changes::watch(self.around.vault.clone(), outbox.clone()));
        let _demo = match start {
            Start::Demo => start_demo(&outbox),
            Start::Connections(given) => {
                outbox.send(Update::Started(given));
                None
            }
        };
        tokio::spawn(watch::termination(outbox));
        loop {
            tokio::select! {
                job = jobs.recv() => match job {
                    Some(job) => self.handle(job),
                    None => break,
                },
                () = self.links.take_stored_password() => {}
            }
        }
        let _ = tokio::time::timeout(CANCEL_PATIENCE, self.links.shut_down()).await;
    }

    fn handle(&mut self, job: Job) {
        let Surroundings { profile, host, outbox, store, .. } = &self.around;
        match job {
            Job::Open(id, opening) => self.links.open(id, opening),
            Job::Close(id) => self.links.close(id),
            Job::Activate(id) => self.links.activate(id),
            Job::On(id, job) => self.links.pass(id, job),
            Job::Test { saved, password } => {
                let (test, outbox) = (login::test(profile.clone(), saved, password), outbox.clone());
                self.test = JoinSet::new();
                self.test.spawn(async move { outbox.send(Update::Tested(test.await)) });
            }
            Job::CancelTest => self.test = JoinSet::new(),
            Job::FindLogins => self.compute(|| {
                let (found, problems) = crate::ConnectionSpec::importable();
                Update::Logins(found, problems)
            }),
            Job::Cells(job) => self.compute(move || job.work()),
            Job::Survey(choices) => {
                self.compute(move || Update::Surveyed(choices.clone(), import::survey(&choices).map(Into::into)));
            }
            Job::Listen(true) => {
                if let Err(error) = host.listen(&self.socket) {
                    outbox.send(Update::ListenFailed(error.to_string()));
                }
            }
            Job::Listen(false) => host.stop_listening(),
            Job::WatchLog(watch) => {
                self.log = JoinSet::new();
                if watch {
                    self.log.spawn(watch::audit_log(profile.audit_log_path(), outbox.clone()));
                }
            }
            Job::Notify { title, body } => drop(spawn_blocking(move || crate::notify::show(&title, &body))),
            Job::Changes(job) => {
                let vault = self.around.vault.clone();
                self.compute(move || changes::work(&vault, job));
            }
            Job::Store(job) => drop(store.send(job)),
        }
    }

    fn compute(&self, work: impl FnOnce() -> Update + Send + 'static) {
        let outbox = self.around.outbox.clone();
        spawn_blocking(move || outbox.send(work()));
    }
}

fn start_demo(outbox: &Outbox) -> Option<Cluster> {
    outbox.send(Update::StartingDemo);
    let cluster = Cluster::demo();
    let saved = |cluster: &Cluster| SavedConnection {
        name: "Demo shop".to_owned(),
        connection: cluster.url(DEMO_DATABASE),
        ..SavedConnection::default()
    };
    outbox.send(Update::Demo(cluster.as_ref().map(saved).map_err(ToString::to_string)));
    cluster.ok()
}
