//! The workbench as the window drives it, on real PostgreSQL.

mod connections;
mod kept;
mod review;
mod scripts;
mod silence;
mod store;

use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use ide99_cluster::Cluster;
use ide99_core::{Config, ConnectionId, Failure, Presence};
use ide99_host::{Host, HostOptions};
use ide99_profile::{Profile, SavedConnection, Settings};

use crate::*;

static SERVER: LazyLock<Cluster> = LazyLock::new(|| {
    Cluster::builder()
        .tcp()
        .file(
            "pg_hba.conf",
            "local all all trust\nhost all guarded 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust",
        )
        .start()
        .unwrap()
});
const LINK: ConnectionId = ConnectionId(1);
const TAB: TabId = TabId(1);

struct Bench {
    workbench: Workbench,
    updates: Receiver<Update>,
    saved: SavedConnection,
    host: Host,
    profile: tempfile::TempDir,
}

#[derive(Default)]
struct Ran {
    table: Table,
    stop: Option<Stop>,
    failure: Option<Failure>,
    transaction: Transaction,
    /// Each was approved as it stood.
    reviews: Vec<std::sync::Arc<ide99_core::person::Reviewed>>,
}

fn database(name: &str, setup: &str) -> String {
    SERVER.create_database(name).unwrap();
    SERVER.psql(name, setup).unwrap();
    SERVER.url(name)
}

impl Bench {
    fn start_in(dir: tempfile::TempDir, idle_time: Duration) -> Self {
        let profile = Profile::at(dir.path());
        let options =
            HostOptions { config: Config::new(Presence::Window), audit_log: profile.audit_log_path(), desk: None };
        let (socket, settings, start) = (profile.socket_path(), Settings::default(), Start::Connections(Vec::new()));
        let startup = Startup { profile, settings, socket, start, client_snippets: Vec::new(), idle_time };
        let ((deliver, updates), host) = (channel(), Host::start(options).unwrap());
        let workbench = Workbench::start(startup, host.clone(), move |it| drop(deliver.send(it))).unwrap();
        Self { workbench, updates, saved: SavedConnection::default(), host, profile: dir }
    }

    fn new() -> Self {
        Self::start_in(tempfile::tempdir().unwrap(), IDLE_TIME)
    }

    fn on(connection: String) -> Self {
        Self::new().connected_to(connection)
    }

    fn connected_to(mut self, connection: String) -> Self {
        self.saved = SavedConnection { name: "first".into(), connection, ..SavedConnection::default() };
        self.reconnect();
        assert!(matches!(self.link(), LinkState::Connected(_)));
        self
    }

    fn ask(&self, job: LinkJob) {
        self.send(Job::On(LINK, job));
    }

    fn send(&self, job: Job) {
        self.workbench.sender()(job);
    }

    #[track_caller]
    fn wait<T>(&self, mut pick: impl FnMut(Update) -> Option<T>) -> T {
        loop {
            if let Some(found) = pick(self.updates.recv_timeout(Duration::from_secs(60)).unwrap()) {
                return found;
            }
        }
    }

    fn link(&self) -> LinkState {
        self.wait(|update| if let Update::On(_, LinkUpdate::State(state)) = update { Some(state) } else { None })
    }

    fn reconnect(&self) {
        self.send(Job::Open(
            LINK,
            Opening { name: self.saved.name.clone(), saved: self.saved.clone(), ..Opening::default() },
        ));
    }

    fn start(&self, tab: TabId, sql: &str, purpose: Purpose) {
        self.ask(LinkJob::Session(tab, SessionJob::Run(sql.to_owned(), purpose)));
    }

    #[track_caller]
    fn finish(&self) -> Ran {
        let mut ran = Ran::default();
        ran.transaction = self.wait(|update| {
            let Update::On(_, update) = update else { return None };
            match update {
                LinkUpdate::Run(_, RunEvent::Rows(_, table)) => ran.table = table,
                LinkUpdate::Run(tab, RunEvent::Review(shown)) if shown.dialog.impact.is_some() => {
                    ran.reviews.push(shown);
                    self.ask(LinkJob::Session(tab, SessionJob::Approve { rows: None }));
                }
                LinkUpdate::Run(_, RunEvent::Stopped(stop)) => ran.stop = Some(stop),
                LinkUpdate::Run(_, RunEvent::Failed(_, failure)) => ran.failure = Some(failure),
                LinkUpdate::Run(_, RunEvent::Ended { transaction, .. }) => return Some(transaction),
                _ => {}
            }
            None
        });
        ran
    }

    #[track_caller]
    fn run(&self, sql: &str) -> Ran {
        self.start(TAB, sql, Purpose::Execute);
        self.finish()
    }

    #[track_caller]
    fn value(&self, sql: &str) -> String {
        let ran = self.run(sql);
        assert_eq!(ran.failure, None);
        ran.table.cell(0, 0).unwrap().to_owned()
    }
}
