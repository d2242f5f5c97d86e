//! What the Agents screen holds beyond the host's snapshot.

use ide99_core::{CallId, PersonEvent};

use super::log::Log;
use crate::pane::Screen;
use crate::widgets::editing::Buffer;
use crate::widgets::{Icon, List, Scroll};

pub(super) const SCREEN: Screen = Screen { title: "screen-agents", icon: Icon::AGENT };

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    ToggleListening,
    /// Goes to the core as it is.
    Tell(PersonEvent),
    RevokeAll,
    CopySnippet(usize),
    PlaySample,
    /// By its place among the log's lines that are shown.
    OpenCall(usize),
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    Clients,
    Trusted,
    Filter,
    Calls,
}

#[derive(Default)]
pub(crate) struct Agents {
    pub(super) is_second_window: bool,
    pub(super) listen_problem: Option<String>,
    /// Each MCP client's name and configuration.
    pub(super) snippets: Vec<(String, String)>,
    /// The approved writes whose end the person has been told.
    pub(super) told: Vec<CallId>,
    pub(super) is_watching: bool,
    pub(super) log: Log,
    pub(super) filter: Buffer,
    pub(super) calls: List,
    pub(super) clients: Scroll,
    pub(super) trusted: Scroll,
}
