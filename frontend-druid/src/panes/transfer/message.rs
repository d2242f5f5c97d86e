//! The messages and commands of imports, dumps and restores.

use std::path::PathBuf;

use ide99_core::ConnectionId;
use ide99_core::sql::Name;
use ide99_workbench::import::{DateOrder, Mark};

use crate::widgets::{Command, MAIN_MENU};

/// Something in the import's form that has a list to choose from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Setting {
    Table,
    Encoding,
    Separator,
    Title,
    Mark,
    Order,
    /// Where the file's column at that place goes.
    Column(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Choice {
    /// `None` is a new one.
    Table(Option<Name>),
    Encoding(&'static str),
    Separator(u8),
    Title(usize),
    Header(bool),
    Mark(Mark),
    Order(DateOrder),
    /// The name of the table's column, or for a new table a type. `None` leaves it out.
    Column(usize, Option<String>),
}

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    /// These three are for the active connection, and ask for a file.
    Import,
    Dump,
    Restore,
    ImportFrom(ConnectionId, Option<Name>, PathBuf),
    DumpTo(ConnectionId, Option<Name>, PathBuf),
    RestoreFrom(ConnectionId, PathBuf),
    Offer(Setting),
    Choose(Choice),
    ToggleReplacing,
    ToggleOwners,
    Start,
    /// Stops what runs, or else closes the dialog.
    Cancel,
    Hide,
    Reveal,
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    TableName,
    Columns,
    ColumnName,
    Preview,
}

pub(super) fn commands() -> Vec<Command> {
    let in_menu = |title, message| Command::new(title, message).menus(&[MAIN_MENU]);
    vec![
        in_menu("import-command", Message::Import).apart(),
        in_menu("dump-command", Message::Dump),
        in_menu("restore-command", Message::Restore),
        Command::new("transfer-reveal", Message::Reveal),
    ]
}
