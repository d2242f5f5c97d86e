//! What panes tell one another, by way of the workspace.

use std::rc::Rc;
use std::sync::Arc;

use ide99_core::ConnectionId;
use ide99_core::data::Browse;
use ide99_core::hidden::ColumnName;
use ide99_core::sql::Name;
use ide99_profile::TabKind;
use ide99_workbench::{Drawn, Purpose, TabId, Update};

use super::model::Screen;
use crate::keys::Chord;
use crate::widgets::{Id, Item, Rect};

/// Every pane hears each. The model has changed already.
pub(crate) enum Event {
    Update(Update),
    /// There is a new snapshot of what agents do.
    Agents,
    /// The screen has been chosen, perhaps again.
    Shown,
    /// The active tab is another, or has another connection.
    Activated,
    /// It follows `Activated` for a data tab, with what its text says.
    Browse(Browse),
    /// A data tab has turned to other rows.
    Browsed {
        tab: TabId,
        title: String,
        sql: String,
    },
    /// Rows have been loaded into that table, or else into any.
    Loaded(ConnectionId, Option<Name>),
    /// The person has turned to this connection, and needs a tab on it.
    Visit(ConnectionId),
    /// It has been opened or closed, and nothing that was known of it holds.
    Reset(ConnectionId),
    OpenTab(NewTab),
    /// The person has looked for the table with that oid.
    Found(ConnectionId, u32),
    /// The tab has been closed, or has left its connection.
    TabCleared(TabId),
    Started {
        tab: TabId,
        connection: ConnectionId,
        sql: Arc<str>,
        purpose: Purpose,
    },
    SampleStarted,
    /// A key has gone to a text.
    Typed(Chord),
    Ask(Question),
    /// The question with this answer is asked no longer.
    Withdraw(Id),
    Pick(Picking),
    Prompt(Prompt),
    /// A problem stays until it is dismissed.
    Say {
        text: String,
        is_problem: bool,
    },
    /// Good news with a button: the message that names it, and what it sends.
    Offer {
        text: String,
        action: (&'static str, Id),
    },
    /// Nothing that runs stands in the way of quitting.
    Quitting,
}

/// Messages that any pane may put on a button.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Intent {
    Show(Screen),
    NewConnection,
    /// Opens it unless it is open, and turns to it.
    Visit(ConnectionId),
    /// The same for another database of its server.
    VisitDatabase(ConnectionId, String),
    /// Opens it afresh.
    Connect(ConnectionId),
    Disconnect(ConnectionId),
    /// Offers the active tab another connection.
    MoveTab,
    Run(Purpose),
    /// Asks for a file to load into that table.
    Import(ConnectionId, Name),
    /// Asks for a file to dump that table to, or else the database.
    Dump(ConnectionId, Option<Name>),
    /// Opens the form for the table with that oid.
    Design(ConnectionId, u32),
    Draw(ConnectionId, Drawn),
    ToggleWrap,
    /// Lists the active connection's hidden columns.
    ShowHidden,
    /// Hides the column from agents, or shows it if it is hidden.
    ToggleHidden(ConnectionId, ColumnName),
    /// The same for all of a table.
    ToggleHiddenTable(ConnectionId, Name),
}

#[derive(Default)]
pub(crate) struct NewTab {
    pub connection: Option<ConnectionId>,
    pub title: Option<String>,
    pub sql: String,
    pub kind: TabKind,
    pub selection: std::ops::Range<usize>,
    /// The client whose text this is.
    pub agent: Option<String>,
    /// What the person is typing must not land in an agent's text.
    pub in_background: bool,
}

impl NewTab {
    pub(crate) fn browsing(connection: ConnectionId, browse: &Browse) -> Self {
        let (connection, title) = (Some(connection), Some(browse.table.name.clone()));
        Self { connection, title, sql: browse.sql(None), kind: TabKind::Data, ..Self::default() }
    }
}

/// The focus starts on Cancel, so that a stray Enter says no.
#[derive(Clone)]
pub(crate) struct Question {
    pub title: String,
    pub text: String,
    pub sql: Option<String>,
    /// The message that names the button, and what it sends.
    pub yes: (&'static str, Id),
    pub other: Option<(&'static str, Id)>,
    pub no: Option<Id>,
}

impl Question {
    pub(crate) fn new(title: String, text: String, yes: (&'static str, Id)) -> Self {
        Self { title, text, sql: None, yes, other: None, no: None }
    }
}

#[derive(Clone)]
pub(crate) enum Picking {
    /// Beside that rectangle.
    Menu(Rect, Vec<Item>),
    /// With a field to search in, and its hint.
    Search(String, Vec<Item>),
}

/// Makes a message of what was typed.
pub(crate) type Then = Rc<dyn Fn(Vec<Option<String>>) -> Id>;

#[derive(Clone)]
pub(crate) struct Prompt {
    pub title: String,
    /// Each label with its first value. `None` is NULL.
    pub fields: Vec<(String, Option<String>)>,
    pub allows_null: bool,
    /// The message that names the button.
    pub yes: &'static str,
    pub then: Then,
}

impl Prompt {
    pub(crate) fn one(title: String, (label, value): (String, String), yes: &'static str, then: Then) -> Self {
        Self { title, fields: vec![(label, Some(value))], allows_null: false, yes, then }
    }
}
