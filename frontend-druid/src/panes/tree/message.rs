//! The tree's messages and commands.

use crate::widgets::{Command, Menu};

pub(super) const MENU: Menu = Menu("sidebar-schema");

/// Those without a row are for the one under the cursor.
#[derive(Debug, PartialEq)]
pub(super) enum Message {
    Filter,
    Refresh,
    StopLoading,
    Toggle(usize),
    /// A table's rows, an object's source or another database; anything else is toggled.
    Open(usize),
    Rows,
    Ddl(Option<usize>),
    CopyName,
    Design,
    /// The table and its neighbours, or else the row's schema.
    Diagram,
    Import,
    /// The table, or else the row's database.
    Dump,
    /// From agents, or shows it again.
    Hide,
    NewTab,
    Disconnect,
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    Filter,
    Rows,
}

pub(super) fn commands() -> Vec<Command> {
    let of_row = |title, message| Command::new(title, message).within(Part::Rows).menus(&[MENU]);
    vec![
        Command::new("sidebar-filter", Message::Filter).keys(&["Ctrl+Shift+F"]),
        of_row("sidebar-rows", Message::Rows),
        of_row("sidebar-ddl", Message::Ddl(None)).keys(&["D"]),
        of_row("sidebar-design", Message::Design).keys(&["F2"]),
        of_row("sidebar-diagram", Message::Diagram).keys(&["G"]),
        of_row("sidebar-copy", Message::CopyName).keys(&["Ctrl+C"]),
        of_row("sidebar-hide", Message::Hide).keys(&["H"]),
        of_row("sidebar-import", Message::Import).apart(),
        of_row("sidebar-dump", Message::Dump),
        of_row("sidebar-new-tab", Message::NewTab).apart(),
        Command::new("sidebar-refresh", Message::Refresh).keys(&["F5"]).menus(&[MENU]),
        Command::new("sidebar-stop", Message::StopLoading).keys(&["Ctrl+."]),
        of_row("sidebar-disconnect", Message::Disconnect),
    ]
}
