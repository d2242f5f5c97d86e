//! What a pane asks for. The workspace grants it once the pane has returned.

use std::path::PathBuf;
use std::time::Duration;

use ide99_core::data::Browse;
use ide99_core::{ConnectionId, PersonEvent};
use ide99_profile::{SavedConnection, Settings};
use ide99_workbench::{Job, LinkJob, StoreJob, TabId};

use super::event::{Event, NewTab};
use super::model::Model;
use crate::keys::Clipboard;
use crate::widgets::{Id, Identity, Menu};

/// What only the shell can do.
pub(crate) enum Effect {
    Job(Job),
    Person(PersonEvent),
    /// On the connection of that name.
    PlaySample(String),
    /// To save, with the name to suggest; else to open.
    ChooseFile(Option<String>),
    /// Sends the message after that time.
    Later(Duration, Id),
    Raise(bool),
    Quit,
}

pub(crate) enum Request {
    Effect(Effect),
    Send(Id),
    Tell(Event),
    Focus(Id),
    Repaint,
    /// Beside the node with that id.
    Menu(Menu, Id),
    /// As the effect, with what makes a message of the answer.
    ChooseFile(Option<String>, Box<dyn FnOnce(PathBuf) -> Id>),
    ChangeSettings(Box<dyn Fn(&mut Settings) + Send>),
    /// With what it shows, if it is a data tab.
    Activate(TabId, Option<ConnectionId>, Option<Browse>),
    /// Whether the tab has staged edits.
    Staged(TabId, bool),
    /// On the connection of that name, which may be gone.
    OpenTabOn(String, NewTab),
    /// Opens the connection afresh with this password.
    LogIn(ConnectionId, String),
    /// The form has saved a connection, in place of that one.
    Saved {
        replaces: Option<ConnectionId>,
        saved: SavedConnection,
        password: Option<String>,
    },
    /// Closes the connection and deletes it from the profile.
    Delete(ConnectionId),
}

pub(crate) struct Context<'a> {
    pub model: &'a Model,
    pub clipboard: &'a mut dyn Clipboard,
    pub requests: Vec<Request>,
}

impl Context<'_> {
    pub(crate) fn ask(&mut self, request: Request) {
        self.requests.push(request);
    }

    pub(crate) fn tr(&self, id: &str) -> String {
        self.model.strings.get(id)
    }

    pub(crate) fn with(&self, id: &str, values: &[(&str, &str)]) -> String {
        self.model.strings.with(id, values)
    }

    pub(crate) fn effect(&mut self, effect: Effect) {
        self.ask(Request::Effect(effect));
    }

    pub(crate) fn job(&mut self, job: Job) {
        self.effect(Effect::Job(job));
    }

    pub(crate) fn on(&mut self, connection: ConnectionId, job: LinkJob) {
        self.job(Job::On(connection, job));
    }

    /// Asks for those of the tables' definitions that have not been asked for. True if there were any.
    pub(crate) fn want(&mut self, connection: Option<ConnectionId>, tables: impl IntoIterator<Item = u32>) -> bool {
        let names = self.model.names(connection);
        let missing: Vec<_> = tables.into_iter().filter(|table| !names.is_asked(*table)).collect();
        connection.filter(|_| !missing.is_empty()).map(|id| self.on(id, LinkJob::Definitions(missing))).is_some()
    }

    pub(crate) fn store(&mut self, job: StoreJob) {
        self.job(Job::Store(job));
    }

    pub(crate) fn person(&mut self, event: PersonEvent) {
        self.effect(Effect::Person(event));
    }

    pub(crate) fn send(&mut self, message: impl Identity) {
        self.ask(Request::Send(Id::new(message)));
    }

    pub(crate) fn tell(&mut self, event: Event) {
        self.ask(Request::Tell(event));
    }

    pub(crate) fn focus(&mut self, part: impl Identity) {
        self.ask(Request::Focus(Id::new(part)));
    }

    /// To save, with the name to suggest; else to open.
    pub(crate) fn choose_file<M: Identity>(&mut self, name: Option<String>, then: impl FnOnce(PathBuf) -> M + 'static) {
        self.ask(Request::ChooseFile(name, Box::new(|path| Id::new(then(path)))));
    }

    pub(crate) fn say(&mut self, text: String) {
        self.tell(Event::Say { text, is_problem: false });
    }

    pub(crate) fn complain(&mut self, text: String) {
        self.tell(Event::Say { text, is_problem: true });
    }
}
