//! What the window shares with other threads: its inbox, and the part of the editor that agents may see.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ide99_core::desk::{Desk, EditorState, LastResult};
use ide99_core::{ConnectionId, PromptId};
use ide99_workbench::Update;
use ropey::Rope;

use crate::app::App;

/// Tabs from agents that may be open at once.
const MOST_PROPOSALS: usize = 12;

pub(crate) enum Mail {
    Update(Box<Update>),
    Proposal {
        client: String,
        title: Option<String>,
        sql: String,
    },
    /// The window's note to itself that the prompt has been painted.
    Shown(PromptId),
}

#[derive(Default)]
struct State {
    mail: Vec<Mail>,
    wake: Option<Box<dyn Fn() + Send>>,
    text: Rope,
    selection: Range<usize>,
    caret: usize,
    last_result: Option<LastResult>,
    proposals: usize,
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

    /// Costs the same for any length of text, as a rope's copy shares its leaves.
    pub(crate) fn publish(&self, app: &App) {
        let (mut state, buffer) = (self.state(), &app.tab().buffer);
        (state.text, state.selection, state.caret) = (buffer.rope().clone(), buffer.selection(), buffer.caret());
        state.last_result.clone_from(&app.last_result);
        let unread = state.mail.iter().filter(|mail| matches!(mail, Mail::Proposal { .. })).count();
        state.proposals = unread + app.tabs.iter().filter(|tab| tab.agent.is_some()).count();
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
    fn editor(&self, _: ConnectionId) -> Option<EditorState> {
        let state = self.state();
        let (text, selection, caret) = (state.text.clone(), state.selection.clone(), state.caret);
        drop(state);
        Some(EditorState { text: text.into(), selection, caret })
    }

    fn last_result(&self, _: ConnectionId) -> Option<LastResult> {
        self.state().last_result.clone()
    }

    fn propose(&self, _: ConnectionId, client_name: &str, title: Option<&str>, sql: &str) -> bool {
        let mut state = self.state();
        let has_room = state.proposals < MOST_PROPOSALS;
        if has_room {
            state.proposals += 1;
            state.post(Mail::Proposal { client: client_name.into(), title: title.map(Into::into), sql: sql.into() });
        }
        has_room
    }
}
