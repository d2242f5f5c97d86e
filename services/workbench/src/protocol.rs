//! What the window asks for, and what it is told.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ide99_audit::Record;
use ide99_core::assist::Snippet;
use ide99_core::catalog::{Catalog, Object, Query};
use ide99_core::data::Definition;
use ide99_core::hidden::Change;
use ide99_core::person::Reviewed;
use ide99_core::sql::Name;
use ide99_core::undo::ChangeId;
use ide99_core::{ConnectionId, Failure};
use ide99_host::Snapshot;
use ide99_profile::{History, HistoryEntry, SavedConnection, SavedTabs, Settings};

use crate::diagram::Diagram;
use crate::import::{Choices, Survey};
use crate::plan::Plan;
use crate::{
    Answer, Aside, Backend, CellsJob, CellsUpdate, ChangesJob, ChangesUpdate, ConnectionSpec, Done, Indicator, SqlFile,
    Stop, Table, Transaction, Transfer, Transferring,
};

/// An editor tab. Each has a database session of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TabId(pub u64);

/// A connection to open.
#[derive(Clone, Default)]
pub struct Opening {
    /// What the person and agents call it.
    pub name: String,
    pub saved: SavedConnection,
    /// Another database of the same server.
    pub database: Option<String>,
    pub password: Option<String>,
    /// Puts the password in the keyring once it has worked.
    pub remember: bool,
}

pub enum Job {
    /// If the id is open already, its sessions are closed and its grants end first.
    Open(ConnectionId, Opening),
    Close(ConnectionId),
    /// The connection of the active tab.
    Activate(Option<ConnectionId>),
    On(ConnectionId, LinkJob),
    Test {
        saved: SavedConnection,
        password: Option<String>,
    },
    CancelTest,
    /// Lists the services and the `.pgpass` entries.
    FindLogins,
    Cells(CellsJob),
    /// Looks at a file to import.
    Survey(Choices),
    Listen(bool),
    WatchLog(bool),
    /// A desktop notification.
    Notify {
        title: String,
        body: String,
    },
    Store(StoreJob),
    Changes(ChangesJob),
}

/// Work on one connection.
pub enum LinkJob {
    /// Gives up connecting, and whatever is being read from the catalog.
    CancelLoading,
    Session(TabId, SessionJob),
    CloseSession(TabId),
    /// Every object's name. Only what has changed is read again.
    Catalog,
    OtherDatabases,
    Definitions(Vec<u32>),
    /// Columns and other parts of tables, by name.
    FindParts(Query),
    Source(Arc<Object>),
    Diagram(Drawn),
    Definition(Wanted),
    /// One at a time.
    Transfer(Transfer),
    CancelTransfer,
    Health,
    /// Changes which columns are hidden from agents, if given, and lists them.
    Hide(Option<Change>),
    /// Starts the dialog for taking these writes back.
    Undo(Vec<ChangeId>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    Oid(u32),
    Name(Name),
    /// With its defaults and keys as SQL.
    WithSql(u32),
}

/// What a diagram is of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drawn {
    Schema(String),
    /// With the tables that a key joins it to.
    Table(Name),
}

pub enum SessionJob {
    Run(String, Purpose),
    /// It is a run too, with only [`RunEvent::Aside`] before its end.
    Aside(Aside),
    /// Answers [`RunEvent::Confirm`]. To decline, cancel.
    Confirm,
    /// Answers [`RunEvent::Review`] once its facts are complete, with the person's own limit on rows.
    Approve {
        rows: Option<u64>,
    },
    FetchMore,
    Cancel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Execute,
    /// Executes once the person has seen what it would do.
    Preview,
    /// The same for an agent's text, unless it only reads.
    Proposal,
    Explain,
    /// Runs the statement for its plan, then rolls it back.
    Analyze,
}

impl Purpose {
    pub fn is_plan(self) -> bool {
        matches!(self, Self::Explain | Self::Analyze)
    }
}

/// Done in the order of asking.
pub enum StoreJob {
    KeepTabs(SavedTabs),
    Remember(HistoryEntry),
    ChangeSettings(Box<dyn FnOnce(&mut Settings) + Send>),
    SaveConnection {
        replaces: Option<SavedConnection>,
        saved: SavedConnection,
        password: Option<String>,
    },
    DeleteConnection(SavedConnection),
    /// Its name and its SQL, without which it is deleted.
    ChangeSnippet(String, Option<String>),
    Export(PathBuf, String),
    Open(PathBuf),
    /// Without `overwrite`, only if the file is still as its digest says.
    Save {
        tab: TabId,
        file: SqlFile,
        text: String,
        revision: u64,
        overwrite: bool,
    },
}

pub enum Update {
    Agents(Box<Snapshot>),
    /// Another window has the profile, and with it the agents and the history.
    SecondWindow,
    ListenFailed(String),
    Log(Result<Vec<Record>, String>),
    /// Each MCP client's name, and the configuration that connects it to this window.
    ClientSnippets(Vec<(String, String)>),
    StartingDemo,
    /// The demo's connection, or why there is none. It takes the place of `Started`.
    Demo(Result<SavedConnection, String>),
    /// The profile has been read. With the connections of the command line.
    Started(Vec<SavedConnection>),
    On(ConnectionId, LinkUpdate),
    Tested(Result<String, String>),
    /// Each with its name, and why a file was passed over.
    Logins(Vec<(String, ConnectionSpec)>, Vec<String>),
    NoKeyring,
    Cells(CellsUpdate),
    Surveyed(Choices, Result<Arc<Survey>, String>),
    Clipboard(String),
    Tabs(SavedTabs),
    /// Answers each [`StoreJob::KeepTabs`].
    TabsKept(Result<(), String>),
    History(Arc<History>),
    Snippets(Vec<Snippet>),
    Exported(PathBuf),
    Connections(Vec<SavedConnection>),
    /// Comes before the new list of `Connections`.
    ConnectionSaved(Result<(), String>),
    Opened(SqlFile, String),
    Saved {
        tab: TabId,
        file: SqlFile,
        revision: u64,
    },
    /// The file has changed since the tab read it. With what it holds now, if that can be opened.
    NotSaved {
        tab: TabId,
        on_disk: Option<(SqlFile, String)>,
    },
    FileChanged(SqlFile, String),
    Changes(ChangesUpdate),
    Problem(String),
    /// The process was told to end.
    Terminated,
}

/// The answer to a [`LinkJob`].
pub enum LinkUpdate {
    State(LinkState),
    /// What its writes are kept under.
    Address(String),
    Run(TabId, RunEvent),
    Catalog(Result<Arc<Catalog>, Failure>),
    OtherDatabases(Result<Vec<String>, Failure>),
    Definitions(Vec<u32>, Result<Vec<Arc<Definition>>, Failure>),
    Parts(Query, Result<Vec<Arc<Object>>, Failure>),
    Source(Arc<Object>, Result<String, Failure>),
    Diagram(Drawn, Result<Arc<Diagram>, Failure>),
    Definition(Wanted, Result<Option<Arc<Definition>>, Failure>),
    Transfer(Transferring),
    Health(Result<Arc<Health>, Failure>),
    Hiding(crate::Hiding),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkState {
    /// With the server's version.
    Connected(String),
    NeedsPassword(String),
    Failed(String),
}

/// A run is any number of these, then `Ended`.
pub enum RunEvent {
    Confirm {
        sql: String,
        reasons: Vec<ide99_core::reason::Reason>,
    },
    /// It comes again when more is known, and after a run that broke its bound.
    Review(Arc<Reviewed>),
    /// The rows so far of the statement with this number.
    Rows(usize, Table),
    Paused,
    Notice(String),
    NoticesLeftOut(u64),
    /// Comes before `Failed`.
    Stopped(Stop),
    /// With the start of the statement.
    Done(String, Done),
    /// With the bytes of the script that the server points at, or else the statement's.
    Failed(Range<usize>, Failure),
    /// With its statement.
    Plan(Arc<Plan>, Arc<str>),
    Aside(Answer),
    Ended {
        transaction: Transaction,
        elapsed: Duration,
    },
}

pub struct Health {
    pub indicators: Vec<Indicator>,
    pub backends: Vec<Backend>,
}
