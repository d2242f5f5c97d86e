//! The workspace on a real workbench and a real database, with only the shell left out.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use ide99_cluster::Cluster;
use ide99_core::{Config, Presence};
use ide99_host::{Host, HostOptions};
use ide99_profile::{Profile, SavedConnection, Settings};
use ide99_workbench::{IDLE_TIME, Job, LinkJob, LinkUpdate, Start, Startup, Update, Workbench};

use super::rig::Rig;
use crate::pane::{Effect, Status};
use crate::widgets::Role;

static SERVER: LazyLock<Cluster> = LazyLock::new(|| Cluster::start().unwrap());

pub(crate) struct Live {
    rig: Rig,
    workbench: Workbench,
    updates: Receiver<Update>,
    host: Host,
    database: String,
    /// The jobs that are answered once, and have not been yet.
    owed: usize,
    later: Vec<crate::widgets::Id>,
    pub dir: tempfile::TempDir,
}

impl Deref for Live {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl DerefMut for Live {
    fn deref_mut(&mut self) -> &mut Rig {
        &mut self.rig
    }
}

impl Live {
    pub(crate) fn on(schema: &str) -> Self {
        Self::with(schema, SavedConnection::default())
    }

    pub(crate) fn with(schema: &str, saved: SavedConnection) -> Self {
        static DATABASES: AtomicU32 = AtomicU32::new(0);
        let database = format!("live_{}", DATABASES.fetch_add(1, Ordering::Relaxed));
        SERVER.create_database(&database).unwrap();
        SERVER.psql(&database, schema).unwrap();
        let saved = SavedConnection { name: "db".into(), connection: SERVER.url(&database), ..saved };
        Self::start(tempfile::tempdir().unwrap(), database, saved)
    }

    fn start(dir: tempfile::TempDir, database: String, saved: SavedConnection) -> Self {
        let profile = Profile::at(dir.path());
        let options =
            HostOptions { config: Config::new(Presence::Window), audit_log: profile.audit_log_path(), desk: None };
        let (socket, settings, start) = (profile.socket_path(), Settings::default(), Start::Connections(vec![saved]));
        let startup = Startup { profile, settings, socket, start, client_snippets: Vec::new(), idle_time: IDLE_TIME };
        let ((deliver, updates), host) = (channel(), Host::start(options).unwrap());
        let workbench = Workbench::start(startup, host.clone(), move |it| drop(deliver.send(it))).unwrap();
        let mut live =
            Self { rig: Rig::new("en"), workbench, updates, host, database, owed: 0, later: Vec::new(), dir };
        live.until(|live| {
            let model = &live.workspace.model;
            model.link().is_some_and(|link| matches!(link.status, Status::Connected(_))) && !model.names.is_empty()
        });
        live
    }

    /// On the same profile.
    pub(crate) fn restart(mut self) -> Self {
        let saved = self.workspace.model.link().unwrap().saved.clone();
        self.keys("ctrl+q");
        self.pass_on();
        let Self { dir, database, workbench, host, .. } = self;
        workbench.shutdown();
        host.shutdown();
        Self::start(dir, database, saved)
    }

    /// On another connection.
    pub(crate) fn sql(&self, sql: &str) -> String {
        SERVER.psql(&self.database, sql).unwrap().trim().to_owned()
    }

    fn pass_on(&mut self) {
        self.rig.paint();
        for effect in std::mem::take(&mut self.rig.workspace.effects) {
            match effect {
                Effect::Job(job) => {
                    let is_owed = matches!(job, Job::Cells(_) | Job::Survey(_) | Job::On(_, LinkJob::Definition(_)))
                        || matches!(
                            job,
                            Job::On(
                                _,
                                LinkJob::Catalog
                                    | LinkJob::Definitions(_)
                                    | LinkJob::FindParts(_)
                                    | LinkJob::Source(_)
                                    | LinkJob::Diagram(_)
                            )
                        )
                        || matches!(job, Job::Store(ide99_workbench::StoreJob::Export(..)));
                    self.owed += usize::from(is_owed);
                    self.workbench.sender()(job);
                }
                Effect::Later(_, message) => self.later.push(message),
                Effect::Person(event) => self.host.send(event),
                _ => {}
            }
        }
    }

    #[track_caller]
    pub(crate) fn until(&mut self, mut holds: impl FnMut(&mut Self) -> bool) {
        loop {
            self.pass_on();
            if holds(self) {
                return;
            }
            let Ok(update) = self.updates.recv_timeout(Duration::from_secs(30)) else {
                panic!("stuck at:\n{}", self.text())
            };
            self.owed -= usize::from(matches!(
                update,
                Update::Cells(_)
                    | Update::Clipboard(_)
                    | Update::Problem(_)
                    | Update::Surveyed(..)
                    | Update::Exported(_)
                    | Update::On(
                        _,
                        LinkUpdate::Definition(..)
                            | LinkUpdate::Catalog(_)
                            | LinkUpdate::Definitions(..)
                            | LinkUpdate::Parts(..)
                            | LinkUpdate::Source(..)
                            | LinkUpdate::Diagram(..)
                    )
            ));
            self.rig.update(update);
        }
    }

    #[track_caller]
    pub(crate) fn settle(&mut self) {
        self.until(|live| {
            let model = &live.workspace.model;
            live.owed == 0 && model.transfer.is_none() && !model.sessions.values().any(|session| session.is_running())
        });
    }

    /// As if the person had paused, for long enough that all that waits for it has happened.
    #[track_caller]
    pub(crate) fn pause(&mut self) {
        self.settle();
        for seconds in 1..=6 {
            std::mem::take(&mut self.later).into_iter().for_each(|message| self.workspace.send(message));
            self.workspace.tick(std::time::Instant::now() + Duration::from_secs(seconds));
            self.settle();
        }
    }

    /// Settles after each key.
    #[track_caller]
    pub(crate) fn press_keys(&mut self, keys: &str) {
        for key in keys.split_whitespace() {
            self.keys(key);
            self.settle();
        }
    }

    #[track_caller]
    pub(crate) fn command(&mut self, name: &str) {
        self.palette(name);
        self.settle();
    }

    #[track_caller]
    pub(crate) fn open(&mut self, table: &str) {
        self.keys("ctrl+p");
        self.write(table);
        self.until(|live| live.text().lines().any(|line| line == table));
        self.press_keys("enter");
    }

    /// In a new tab, with the focus on its result.
    #[track_caller]
    pub(crate) fn query(&mut self, sql: &str) {
        self.keys("ctrl+t");
        self.write(sql);
        self.press_keys("ctrl+shift+enter");
        self.palette("Focus results");
    }

    /// Answers the file dialog.
    #[track_caller]
    pub(crate) fn choose_file(&mut self, name: &str) -> PathBuf {
        let path = self.dir.path().join(name);
        self.workspace.file_chosen(path.clone());
        self.settle();
        path
    }

    /// The rows in view, with `|` between their cells.
    pub(crate) fn grid(&mut self) -> Vec<String> {
        let frame = self.workspace.frame();
        let rows = frame.reachable().filter(|(_, node)| node.role == Role::GridRow);
        let cells = |(index, _)| {
            let labels = frame.inside(index).filter(|node| node.role == Role::Label);
            let is_cell = |node: &&crate::widgets::Node| frame.nodes[node.parent.unwrap()].role != Role::ColumnHeader;
            labels.filter(is_cell).map(|node| node.text()).collect::<Vec<_>>().join("|")
        };
        rows.map(cells).filter(|row| !row.is_empty()).collect()
    }

    pub(crate) fn clipboard(&mut self) -> String {
        self.workspace.clipboard.get().unwrap_or_default()
    }
}
