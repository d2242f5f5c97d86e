//! What the window shares with other threads: its inbox, and the part of the editor that agents may see.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ide99_core::ConnectionId;
use ide99_core::desk::{Desk, EditorState, LastResult};
use ide99_workbench::Update;
use ropey::Rope;

/// Tabs from agents that may be open at once.
const MOST_PROPOSALS: usize = 12;

pub(crate) struct Proposal {
    pub connection: ConnectionId,
    pub client: String,
    pub title: Option<String>,
    pub sql: String,
}

pub(crate) enum Mail {
    Update(Box<Update>),
    Proposal(Proposal),
    /// The window's note to itself that painting has left something to do.
    Painted,
}

/// Costs the same for any length of text, as a rope's copy shares its leaves.
#[derive(Clone)]
pub(crate) struct OpenText {
    pub text: Rope,
    pub selection: Range<usize>,
    pub caret: usize,
}

/// What agents may see, each only of the connection that its call is for.
#[derive(Default)]
pub(crate) struct OnShow {
    pub texts: HashMap<ConnectionId, OpenText>,
    pub results: HashMap<ConnectionId, LastResult>,
    pub proposals: usize,
}

#[derive(Default)]
struct State {
    mail: Vec<Mail>,
    wake: Option<Box<dyn Fn() + Send>>,
    on_show: OnShow,
}

#[derive(Default)]
pub(crate) struct Shared(Mutex<State>);

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn post(&self, mail: Mail) {
        self.state().post(mail);
    }

    /// `wake` is called when mail arrives in an empty inbox.
    pub(crate) fn on_mail(&self, wake: impl Fn() + Send + 'static) {
        self.state().wake = Some(Box::new(wake));
    }

    pub(crate) fn take_mail(&self) -> Vec<Mail> {
        std::mem::take(&mut self.state().mail)
    }

    pub(crate) fn publish(&self, mut on_show: OnShow) {
        let mut state = self.state();
        on_show.proposals += state.mail.iter().filter(|mail| matches!(mail, Mail::Proposal(_))).count();
        state.on_show = on_show;
    }
}

impl State {
    fn post(&mut self, mail: Mail) {
        self.mail.push(mail);
        if let (1, Some(wake)) = (self.mail.len(), &self.wake) {
            wake();
        }
    }
}

impl Desk for Shared {
    fn editor(&self, connection: ConnectionId) -> Option<EditorState> {
        let OpenText { text, selection, caret } = self.state().on_show.texts.get(&connection)?.clone();
        Some(EditorState { text: text.into(), selection, caret })
    }

    fn last_result(&self, connection: ConnectionId) -> Option<LastResult> {
        self.state().on_show.results.get(&connection).cloned()
    }

    fn propose(&self, connection: ConnectionId, client_name: &str, title: Option<&str>, sql: &str) -> bool {
        let mut state = self.state();
        let has_room = state.on_show.proposals < MOST_PROPOSALS;
        if has_room {
            state.on_show.proposals += 1;
            let (client, title, sql) = (client_name.into(), title.map(Into::into), sql.into());
            state.post(Mail::Proposal(Proposal { connection, client, title, sql }));
        }
        has_room
    }
}
