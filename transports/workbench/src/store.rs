//! The thread that reads and writes the profile and the person's files.

use std::fmt::Display;
use std::fs::{File, TryLockError};
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use ide99_profile::{History, Profile, SavedConnection};

use crate::outbox::Outbox;
use crate::{StoreJob, Update, sql_file};

pub(crate) struct Store {
    profile: Profile,
    outbox: Outbox,
    /// Held by the profile's first window for as long as it lives.
    _lock: Option<File>,
    is_second: bool,
}

impl Store {
    /// Reports what the window opens with, and returns the name of the connection that was last in use.
    pub(crate) fn open(profile: Profile, outbox: Outbox) -> (Self, Option<String>) {
        let lock = profile.ensure_dir().and_then(|()| File::create(profile.dir().join("window.lock"))).ok();
        let is_second = lock.as_ref().is_some_and(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)));
        let store = Self { profile, outbox, _lock: lock, is_second };
        store.list_connections();
        if is_second {
            store.outbox.send(Update::SecondWindow);
            return (store, None);
        }
        let tabs = store.checked(store.profile.tabs()).unwrap_or_default();
        let connection = tabs.connection.clone();
        store.outbox.send(Update::Tabs(tabs));
        (store, connection)
    }

    pub(crate) fn run(self, jobs: Receiver<StoreJob>) {
        let mut history: Arc<History> = self.checked(self.profile.history()).unwrap_or_default().into();
        self.outbox.send(Update::History(history.clone()));
        for job in jobs {
            match job {
                StoreJob::KeepTabs(_) if self.is_second => {}
                StoreJob::KeepTabs(tabs) => self.report(self.profile.save_tabs(&tabs)),
                StoreJob::Remember(entry) => {
                    Arc::make_mut(&mut history).push(entry);
                    self.outbox.send(Update::History(history.clone()));
                    if !self.is_second {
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
                StoreJob::Open(path) => self.outbox.send(match sql_file::read(path.clone()) {
                    Ok((file, text)) => Update::Opened(file, text),
                    Err(error) => Update::Problem(sql_file::explain(&path, &error)),
                }),
                StoreJob::Save { tab, file, text, revision } => self.outbox.send(match sql_file::write(&file, &text) {
                    Ok(()) => Update::Saved { tab, file, revision },
                    Err(error) => Update::Problem(sql_file::explain(&file.path, &error)),
                }),
            }
        }
    }

    fn save_connection(&self, replaces: Option<SavedConnection>, saved: SavedConnection, password: Option<String>) {
        let result = self.profile.save_connection(replaces.as_ref().map(|old| &*old.name), saved.clone());
        if result.is_ok() {
            self.list_connections();
            replaces.iter().for_each(|old| self.forget_unused_password(old));
            if password.is_some_and(|password| self.profile.save_password(&saved, &password).is_err()) {
                self.outbox.send(Update::NoKeyring);
            }
        }
        self.outbox.send(Update::ConnectionSaved(result.map_err(|error| error.to_string())));
    }

    /// Passwords are filed by address, which another saved connection may share.
    fn forget_unused_password(&self, old: &SavedConnection) {
        if self.profile.connections().is_ok_and(|all| all.iter().all(|saved| saved.connection != old.connection)) {
            let _ = self.profile.forget_password(old);
        }
    }

    fn list_connections(&self) {
        self.outbox.send(Update::Connections(self.checked(self.profile.connections()).unwrap_or_default()));
    }

    fn checked<T>(&self, result: Result<T, impl Display>) -> Option<T> {
        result.inspect_err(|error| self.outbox.send(Update::Problem(error.to_string()))).ok()
    }

    fn report(&self, result: Result<(), impl Display>) {
        self.checked(result);
    }
}
