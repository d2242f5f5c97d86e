//! The changes' messages and commands.

use std::path::PathBuf;

use ide99_core::CallId;
use ide99_core::undo::ChangeId;

use crate::pane::{Intent, Screen};
use crate::widgets::{Command, Icon, MAIN_MENU, Menu};

pub(super) const SCREEN: Screen = Screen { title: "screen-changes", icon: Icon::UNDO };
pub(super) const MENU: Menu = Menu("screen-changes");

/// Those without an id are for the write under the cursor.
#[derive(Debug, PartialEq)]
pub(super) enum Message {
    UndoLast,
    Undo(Option<ChangeId>),
    UndoSince,
    CopyScript(Option<ChangeId>),
    SaveScript,
    SaveScriptTo(ChangeId, PathBuf),
    AskToDelete,
    AskToDeleteAll,
    Delete(Vec<ChangeId>),
    ToggleAllConnections,
    /// Opens the screen at that write.
    Reveal(ChangeId),
    Section(usize),
    Turn {
        forward: bool,
    },
    /// These two name their undo, so that no click or focus passes from one dialog to the next.
    ToggleRestore(CallId),
    Confirm(CallId),
    Dismiss,
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    List,
    Row(ChangeId),
    Sql,
    Tables,
    Rows,
    Heading(usize),
    Outcome,
}

pub(super) fn commands() -> Vec<Command> {
    let of_row = |title, message| Command::new(title, message).menus(&[MENU]);
    vec![
        Command::new("show-changes", Intent::Show(SCREEN)).keys(&["Ctrl+5"]),
        Command::new("undo-last", Message::UndoLast).keys(&["Ctrl+Alt+Z"]).menus(&[MAIN_MENU]),
        of_row("undo-selected", Message::Undo(None)),
        of_row("undo-since", Message::UndoSince),
        of_row("changes-copy-script", Message::CopyScript(None)).apart(),
        of_row("changes-save-script", Message::SaveScript),
        of_row("changes-delete", Message::AskToDelete).keys(&["Delete"]).within(Part::List).apart(),
        of_row("changes-delete-all", Message::AskToDeleteAll),
    ]
}
