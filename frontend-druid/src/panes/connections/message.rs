//! The connections' messages and commands.

use ide99_core::{ConnectionId, Environment};

use crate::pane::Intent;
use crate::widgets::{Command, MAIN_MENU, Menu};

pub(super) const MENU: Menu = Menu("sidebar-connections");

/// The fields that are no keyword of a connection string.
pub(super) const URL: &str = "url";
pub(super) const NAME: &str = "name";
pub(super) const PASSWORD: &str = "password";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum FormAction {
    Environment(Environment),
    ToggleReadOnly,
    ToggleAgents,
    ToggleUndo,
    Test,
    /// Lists the services and the `.pgpass` entries.
    Import,
    /// Fills the form from the one at this place.
    TakeLogin(usize),
    AskToDelete,
    SaveAnyway,
}

/// Those without a connection are for the one under the cursor.
#[derive(Debug, PartialEq)]
pub(super) enum Message {
    Pick,
    NewTab,
    Edit(Option<ConnectionId>),
    Disconnect(Option<ConnectionId>),
    Delete(ConnectionId),
    Form(FormAction),
    /// Yes and Cancel of the dialog on top.
    Accept,
    Dismiss,
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    List,
    Field(&'static str),
    Logins,
    Password(ConnectionId),
}

pub(super) fn commands() -> Vec<Command> {
    let of_row = |title, message| Command::new(title, message).within(Part::List).menus(&[MENU]);
    vec![
        of_row("connection-new-tab", Message::NewTab),
        of_row("connection-edit", Message::Edit(None)).keys(&["F2"]),
        of_row("connection-close", Message::Disconnect(None)),
        Command::new("connection-new", Intent::NewConnection).keys(&["Ctrl+N"]).menus(&[MAIN_MENU, MENU]).apart(),
        Command::new("connection-pick", Message::Pick).keys(&["Ctrl+K"]).menus(&[MAIN_MENU]),
    ]
}
