//! The editor's messages and commands.

use std::path::PathBuf;

use ide99_core::ConnectionId;
use ide99_workbench::{Purpose, TabId};

use crate::pane::{EDITOR, Intent};
use crate::widgets::{Command, MAIN_MENU, Menu};

pub(super) const TAB_MENU: Menu = Menu("name-tabs");
pub(super) const TEXT_MENU: Menu = Menu("screen-editor");

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    Focus,
    NewTab,
    Select(TabId),
    Step(isize),
    PickTab,
    /// That tab, or else the active one.
    Close(Option<TabId>),
    CloseAnyway(TabId),
    Move(TabId, ConnectionId),
    MoveAnyway(TabId, ConnectionId),

    OpenFile,
    Open(PathBuf),
    Save,
    SaveAs,
    SaveTo(TabId, PathBuf),
    Overwrite(TabId),
    Reload(TabId),
    /// Even if text is lost.
    QuitAnyway,

    /// What these keys do in any text.
    Keys(&'static str),
    Complete,
    /// The suggestion at this place.
    Accept(usize),
    Find {
        replace: bool,
    },
    FindNext {
        forward: bool,
    },
    Replace {
        all: bool,
    },
    /// Closes the search, and returns to the text.
    Back,

    RunScript,
    /// Goes on with a script that stopped.
    Resume {
        skip: bool,
    },
    Cancel,
    /// The answers to whether a statement may run on production.
    Confirm(TabId),
    Decline(TabId),
    Commit,
    Rollback,
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    Text,
    Needle,
    Replacement,
}

pub(super) fn commands() -> Vec<Command> {
    let text = |title, keys: &'static [&'static str]| {
        Command::new(title, Message::Keys(keys[0])).keys(keys).within(Part::Text).menus(&[TEXT_MENU]).repeating()
    };
    vec![
        Command::new("show-editor", Intent::Show(EDITOR)).keys(&["Ctrl+1"]),
        Command::new("editor-focus", Message::Focus),
        Command::new("tab-new", Message::NewTab).keys(&["Ctrl+T"]).menus(&[MAIN_MENU, TAB_MENU]),
        Command::new("menu-open", Message::OpenFile).keys(&["Ctrl+O"]).menus(&[MAIN_MENU]),
        Command::new("menu-save", Message::Save).keys(&["Ctrl+S"]).menus(&[MAIN_MENU, TAB_MENU]),
        Command::new("menu-save-as", Message::SaveAs).keys(&["Ctrl+Shift+S"]).menus(&[MAIN_MENU, TAB_MENU]),
        Command::new("tab-move", Intent::MoveTab).menus(&[MAIN_MENU, TAB_MENU]),
        Command::new("button-close-tab", Message::Close(None)).keys(&["Ctrl+W"]).menus(&[TAB_MENU]).apart(),
        Command::new("tab-next", Message::Step(1)).keys(&["Ctrl+Tab", "Ctrl+PageDown"]).repeating(),
        Command::new("tab-previous", Message::Step(-1)).keys(&["Ctrl+Shift+Tab", "Ctrl+PageUp"]).repeating(),
        Command::new("tab-pick", Message::PickTab),
        Command::new("run-at-caret", Intent::Run(Purpose::Execute)).keys(&["Ctrl+Enter"]).menus(&[TEXT_MENU]),
        Command::new("run-script", Message::RunScript)
            .keys(&["Ctrl+Shift+Enter"])
            .menus(&[MAIN_MENU, TEXT_MENU])
            .apart(),
        Command::new("run-explain", Intent::Run(Purpose::Explain)).keys(&["Ctrl+E"]).menus(&[MAIN_MENU, TEXT_MENU]),
        Command::new("run-analyze", Intent::Run(Purpose::Analyze))
            .keys(&["Ctrl+Shift+E"])
            .menus(&[MAIN_MENU, TEXT_MENU]),
        Command::new("run-cancel-statement", Message::Cancel).keys(&["Ctrl+."]),
        Command::new("script-resume", Message::Resume { skip: false }).keys(&["F9"]),
        Command::new("script-resume-after", Message::Resume { skip: true }).keys(&["Shift+F9"]),
        Command::new("transaction-commit", Message::Commit),
        Command::new("transaction-rollback", Message::Rollback),
        text("editor-undo", &["Ctrl+Z"]).apart(),
        text("editor-redo", &["Ctrl+Shift+Z", "Ctrl+Y"]),
        text("editor-cut", &["Ctrl+X"]).apart(),
        text("button-copy", &["Ctrl+C"]),
        text("editor-paste", &["Ctrl+V"]),
        text("editor-select-all", &["Ctrl+A"]),
        text("editor-comment", &["Ctrl+/"]).apart(),
        text("editor-duplicate", &["Ctrl+D"]),
        Command::new("editor-complete", Message::Complete).keys(&["Ctrl+Space"]).within(Part::Text),
        Command::new("find-title", Message::Find { replace: false }).keys(&["Ctrl+F"]),
        Command::new("menu-find", Message::Find { replace: true }).keys(&["Ctrl+H"]).menus(&[MAIN_MENU, TEXT_MENU]),
        Command::new("find-next", Message::FindNext { forward: true }).keys(&["F3"]).repeating(),
        Command::new("find-previous", Message::FindNext { forward: false }).keys(&["Shift+F3"]).repeating(),
        Command::new("find-replace-all", Message::Replace { all: true }).keys(&["Alt+Enter"]).within(Part::Replacement),
        Command::new("editor-back", Message::Back).keys(&["Esc"]),
    ]
}
