//! What the window asks for, and what it is told.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ide99_audit::Record;
use ide99_core::{ConnectionId, Failure};
use ide99_host::Snapshot;
use ide99_profile::{History, HistoryEntry, SavedConnection, SavedTabs, Settings};

use crate::plan::Plan;
use crate::{
    Backend, Completions, ConnectionSpec, Done, Format, Index, Indicator, Relation, RelationColumn, SqlFile, Stop,
    Table, Transaction,
};

/// An editor tab. Each has a database session of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TabId(pub u64);

pub enum Job {
    /// Closes every session and ends every grant. `remember` puts the password in the keyring.
    Connect {
        saved: SavedConnection,
        password: Option<String>,
        remember: bool,
    },
    Disconnect,
    Test {
        saved: SavedConnection,
        password: Option<String>,
    },
    CancelTest,
    /// Lists the services and the `.pgpass` entries.
    FindLogins,
    /// Gives up connecting, and whatever is being read from the catalog.
    CancelLoading,
    Session(TabId, SessionJob),
    CloseSession(TabId),
    /// The schemas and the names to complete.
    Catalog,
    Relations(String),
    Members(Relation),
    Ddl(Relation),
    Health,
    Sort {
        tab: TabId,
        statement: usize,
        table: Table,
        column: usize,
        descending: bool,
    },
    Copy {
        table: Table,
        header: bool,
        rows: Range<usize>,
        columns: Range<usize>,
    },
    Export {
        table: Table,
        format: Format,
        path: PathBuf,
    },
    Listen(bool),
    WatchLog(bool),
    /// A desktop notification.
    Notify {
        title: String,
        body: String,
    },
    Store(StoreJob),
}

pub enum SessionJob {
    Run(String, Purpose),
    /// Answers [`RunEvent::Confirm`]. To decline, cancel.
    Confirm,
    FetchMore,
    Cancel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Execute,
    Explain,
    /// Runs the statement for its plan, then rolls it back.
    Analyze,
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
    DemoFailed(String),
    /// All that follows, up to the next of these, is about this connection.
    Switched(Option<(ConnectionId, SavedConnection)>),
    Link(LinkState),
    Tested(Result<String, String>),
    /// Each with its name, and why a file was passed over.
    Logins(Vec<(String, ConnectionSpec)>, Vec<String>),
    NoKeyring,
    Run(TabId, RunEvent),
    Schemas(Result<Vec<String>, Failure>),
    /// `None` if they could not be read; the old ones still serve.
    Completions(Option<Completions>),
    Relations(String, Result<Vec<Relation>, Failure>),
    Members(Relation, Result<(Vec<RelationColumn>, Vec<Index>), Failure>),
    Ddl(Relation, String),
    Health(Result<Health, Failure>),
    Sorted {
        tab: TabId,
        statement: usize,
        table: Table,
        column: usize,
        descending: bool,
    },
    Clipboard(String),
    Exported(PathBuf, Table),
    Tabs(SavedTabs),
    /// Answers each [`StoreJob::KeepTabs`].
    TabsKept(Result<(), String>),
    History(Arc<History>),
    Connections(Vec<SavedConnection>),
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
    Problem(String),
    /// The process was told to end.
    Terminated,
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
    Plan(Box<Plan>),
    Ended {
        transaction: Transaction,
        elapsed: Duration,
    },
}

pub struct Health {
    pub indicators: Vec<Indicator>,
    pub backends: Vec<Backend>,
}
