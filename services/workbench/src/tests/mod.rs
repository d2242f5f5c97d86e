//! The workbench as the window drives it, on real PostgreSQL.

mod scripts;
mod silence;

use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use ide99_cluster::Cluster;
use ide99_core::{Config, Failure, Presence};
use ide99_host::{Host, HostOptions};
use ide99_profile::{Profile, SavedConnection, Settings};

use crate::*;

static SERVER: LazyLock<Cluster> = LazyLock::new(|| {
    Cluster::builder()
        .tcp()
        .file("pg_hba.conf", "local all all trust\nhost all all 127.0.0.1/32 trust")
        .start()
        .unwrap()
});
const TAB: TabId = TabId(1);

struct Bench {
    workbench: Workbench,
    updates: Receiver<Update>,
    saved: SavedConnection,
    _profile: tempfile::TempDir,
}

#[derive(Default)]
struct Ran {
    table: Table,
    stop: Option<Stop>,
    failure: Option<Failure>,
    transaction: Transaction,
}

fn database(name: &str, setup: &str) -> String {
    SERVER.create_database(name).unwrap();
    SERVER.psql(name, setup).unwrap();
    SERVER.url(name)
}

impl Bench {
    fn on(connection: String) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let (profile, saved) = (Profile::at(dir.path()), SavedConnection { connection, ..SavedConnection::default() });
        let options =
            HostOptions { config: Config::new(Presence::Window), audit_log: profile.audit_log_path(), desk: None };
        let (socket, settings) = (profile.socket_path(), Settings { listen: false, ..Settings::default() });
        let startup =
            Startup { profile, settings, socket, start: Start::Connection(saved.clone()), client_snippets: Vec::new() };
        let (deliver, updates) = channel();
        let workbench =
            Workbench::start(startup, Host::start(options).unwrap(), move |it| drop(deliver.send(it))).unwrap();
        let bench = Self { workbench, updates, saved, _profile: dir };
        assert!(matches!(bench.link(), LinkState::Connected(_)));
        bench
    }

    fn send(&self, job: Job) {
        self.workbench.sender()(job);
    }

    fn wait<T>(&self, mut pick: impl FnMut(Update) -> Option<T>) -> T {
        loop {
            if let Some(found) = pick(self.updates.recv_timeout(Duration::from_secs(60)).unwrap()) {
                return found;
            }
        }
    }

    fn link(&self) -> LinkState {
        self.wait(|update| if let Update::Link(state) = update { Some(state) } else { None })
    }

    fn reconnect(&self) {
        self.send(Job::Connect { saved: self.saved.clone(), password: None, remember: false });
    }

    fn start(&self, tab: TabId, sql: &str, purpose: Purpose) {
        self.send(Job::Session(tab, SessionJob::Run(sql.to_owned(), purpose)));
    }

    fn finish(&self) -> Ran {
        let mut ran = Ran::default();
        ran.transaction = self.wait(|update| {
            match update {
                Update::Run(_, RunEvent::Rows(_, table)) => ran.table = table,
                Update::Run(_, RunEvent::Stopped(stop)) => ran.stop = Some(stop),
                Update::Run(_, RunEvent::Failed(_, failure)) => ran.failure = Some(failure),
                Update::Run(_, RunEvent::Ended { transaction, .. }) => return Some(transaction),
                _ => {}
            }
            None
        });
        ran
    }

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
