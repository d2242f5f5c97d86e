//! What every pane may read.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use ide99_core::ConnectionId;
use ide99_core::catalog::Names;
use ide99_core::hidden::{ColumnName, Survey};
use ide99_host::Snapshot;
use ide99_profile::Settings;
use ide99_workbench::{TabId, Transaction};

use super::connections::{Connections, Link, Origin};
use crate::strings::Strings;
use crate::widgets::Icon;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Screen {
    /// The message that names it.
    pub title: &'static str,
    pub icon: Icon,
}

pub(crate) const EDITOR: Screen = Screen { title: "screen-editor", icon: Icon::CODE };

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    #[default]
    Idle,
    Running(Instant),
    /// The person is being asked whether to run it on production.
    Asking,
    /// The result has reached its memory limit.
    Paused,
}

/// A tab's session on the server.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Session {
    pub connection: Option<ConnectionId>,
    pub phase: Phase,
    pub transaction: Transaction,
}

impl Session {
    pub(crate) fn is_running(self) -> bool {
        matches!(self.phase, Phase::Running(_))
    }

    /// Closing it would roll something back.
    pub(crate) fn has_live_work(self) -> bool {
        self.transaction != Transaction::Idle || self.phase != Phase::Idle
    }
}

pub(crate) struct Model {
    pub settings: Settings,
    pub strings: Strings,
    pub screen: Screen,
    pub connections: Connections,
    /// The active tab, and its connection.
    pub tab: TabId,
    pub connection: Option<ConnectionId>,
    /// The active tab shows a table's rows in place of its text.
    pub is_data_tab: bool,
    /// The tabs with edits that are not submitted.
    pub staged: HashSet<TabId>,
    /// Where an import, a dump or a restore is running.
    pub transfer: Option<ConnectionId>,
    pub names: HashMap<ConnectionId, Names>,
    /// The columns that agents may not read, as last listed.
    pub hidden: HashMap<ConnectionId, Arc<Survey>>,
    pub sessions: HashMap<TabId, Session>,
    pub agents: Snapshot,
    pub is_demo_starting: bool,
}

impl Model {
    pub(crate) fn link(&self) -> Option<&Link> {
        self.connections.get(self.connection?)
    }

    pub(crate) fn open_link(&self) -> Option<&Link> {
        self.link().filter(|link| link.is_open())
    }

    pub(crate) fn session(&self, tab: TabId) -> Session {
        self.sessions.get(&tab).copied().unwrap_or_default()
    }

    pub(crate) fn has_live_work_on(&self, connection: ConnectionId) -> bool {
        let is_busy = |session: &Session| session.connection == Some(connection) && session.has_live_work();
        self.transfer == Some(connection) || self.sessions.values().any(is_busy)
    }

    /// Empty until the catalog has been read.
    pub(crate) fn names(&self, connection: Option<ConnectionId>) -> &Names {
        static NONE: LazyLock<Names> = LazyLock::new(Names::default);
        connection.and_then(|id| self.names.get(&id)).unwrap_or(&NONE)
    }

    pub(crate) fn hides(&self, connection: ConnectionId, column: &ColumnName) -> bool {
        self.hidden.get(&connection).is_some_and(|survey| survey.hides(column))
    }

    /// The demo's shop, while it is the active connection.
    pub(crate) fn demo(&self) -> Option<&Link> {
        self.open_link().filter(|link| link.origin == Origin::Demo && link.database.is_none())
    }

    pub(crate) fn shows_editor(&self) -> bool {
        self.screen == EDITOR
    }
}
