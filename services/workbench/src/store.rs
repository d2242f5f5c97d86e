//! The thread that reads and writes the profile and the person's files.

use std::fmt::Display;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};

use ide99_profile::{History, Profile, SavedConnection, TabKeeper, replace_file};

use crate::file_watch::FileWatch;
use crate::outbox::Outbox;
use crate::{SqlFile, StoreJob, TabId, Update, sql_file};

pub(crate) struct Store {
    profile: Profile,
    outbox: Outbox,
    tabs: TabKeeper,
    files: FileWatch,
}

impl Store {
    /// Reports what the window opens with.
    pub(crate) fn open(profile: Profile, outbox: Outbox) -> Self {
        let (tabs, mut saved, problems) = TabKeeper::open(&profile);
        let mut store = Self { profile, outbox, tabs, files: FileWatch::default() };
        store.list_connections();
        problems.into_iter().for_each(|problem| store.report(Err(problem)));
        if store.tabs.is_second() {
            store.outbox.send(Update::SecondWindow);
            saved.open.clear();
        }
        store.files.follow(&saved);
        store.outbox.send(Update::Tabs(saved));
        store
    }

    fn next_job(&mut self, jobs: &Receiver<StoreJob>) -> Option<StoreJob> {
        loop {
            if self.files.pause().is_zero() {
                self.files.look(|file, text| self.outbox.send(Update::FileChanged(file, text)));
            }
            match jobs.recv_timeout(self.files.pause()) {
                Err(RecvTimeoutError::Timeout) => {}
                job => return job.ok(),
            }
        }
    }

    pub(crate) fn run(mut self, jobs: Receiver<StoreJob>) {
        let mut history: Arc<History> = self.checked(self.profile.history()).unwrap_or_default().into();
        self.outbox.send(Update::History(history.clone()));
        self.list_snippets();
        while let Some(job) = self.next_job(&jobs) {
            match job {
                StoreJob::KeepTabs(saved) => {
                    self.files.follow(&saved);
                    self.outbox.send(Update::TabsKept(self.tabs.keep(&saved).map_err(|error| error.to_string())));
                }
                StoreJob::Remember(entry) => {
                    Arc::make_mut(&mut history).push(entry);
                    self.outbox.send(Update::History(history.clone()));
                    if !self.tabs.is_second() {
                        self.report(self.profile.save_history(&history));
                    }
                }
                StoreJob::ChangeSettings(change) => self.report(self.profile.change_settings(change)),
                StoreJob::SaveConnection { replaces, saved, password } => {
                    self.save_connection(replaces, saved, password)
                }
                StoreJob::DeleteConnection(saved) => {
                    self.report(self.profile.delete_connection(&saved.name));
                    self.list_connections();
                    self.forget_unused_password(&saved);
                }
                StoreJob::ChangeSnippet(name, sql) => {
                    if self.checked(self.profile.change_snippet(&name, sql)).is_some() {
                        self.list_snippets();
                    }
                }
                StoreJob::Export(path, text) => {
                    self.outbox.send(match replace_file(&path, |out| out.write_all(text.as_bytes())) {
                        Ok(()) => Update::Exported(path),
                        Err(error) => Update::Problem(sql_file::explain(&path, &error)),
                    })
                }
                StoreJob::Open(path) => self.outbox.send(match sql_file::read(path.clone()) {
                    Ok((file, text)) => Update::Opened(file, text),
                    Err(error) => Update::Problem(sql_file::explain(&path, &error)),
                }),
                StoreJob::Save { tab, file, text, revision, overwrite } => self.outbox.send(
                    Self::save(tab, &file, &text, revision, overwrite)
                        .unwrap_or_else(|error| Update::Problem(sql_file::explain(&file.path, &error))),
                ),
            }
        }
    }

    fn save(tab: TabId, file: &SqlFile, text: &str, revision: u64, overwrite: bool) -> io::Result<Update> {
        if overwrite || !sql_file::has_changed(file)? {
            return Ok(Update::Saved { tab, file: sql_file::write(file, text)?, revision });
        }
        Ok(match sql_file::read(file.path.clone()).ok() {
            Some((file, theirs)) if theirs == text => Update::Saved { tab, file, revision },
            on_disk => Update::NotSaved { tab, on_disk },
        })
    }

    fn save_connection(&self, replaces: Option<SavedConnection>, saved: SavedConnection, password: Option<String>) {
        let result = self.profile.save_connection(replaces.as_ref().map(|old| &*old.name), saved.clone());
        let is_saved = result.is_ok();
        self.outbox.send(Update::ConnectionSaved(result.map_err(|error| error.to_string())));
        if is_saved {
            self.list_connections();
            replaces.iter().for_each(|old| self.forget_unused_password(old));
            if password.is_some_and(|password| self.profile.save_password(&saved, &password).is_err()) {
                self.outbox.send(Update::NoKeyring);
            }
        }
    }

    /// Passwords are filed by address, which another saved connection may share.
    fn forget_unused_password(&self, old: &SavedConnection) {
        if self.profile.connections().is_ok_and(|all| all.iter().all(|saved| saved.connection != old.connection)) {
            let _ = self.profile.forget_password(old);
        }
    }

    fn list_snippets(&self) {
        self.checked(self.profile.snippets()).into_iter().for_each(|all| self.outbox.send(Update::Snippets(all)));
    }

    fn list_connections(&self) {
        if let Some(connections) = self.checked(self.profile.connections()) {
            self.outbox.send(Update::Connections(connections));
        }
    }

    fn checked<T>(&self, result: Result<T, impl Display>) -> Option<T> {
        result.inspect_err(|error| self.outbox.send(Update::Problem(error.to_string()))).ok()
    }

    fn report(&self, result: Result<(), impl Display>) {
        self.checked(result);
    }
}
