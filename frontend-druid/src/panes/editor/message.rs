//! The editor's messages and commands.

use std::path::PathBuf;
use std::sync::Arc;

use ide99_core::ConnectionId;
use ide99_core::catalog::Object;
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
    Reopen,
    /// Without a title, it asks for one.
    Rename(Option<(TabId, String)>),
    /// The active tab, along the strip.
    Shift(isize),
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
    Suggest {
        was_asked: bool,
    },
    Describe,
    Definition,
    Source(ConnectionId, Arc<Object>),
    Format,
    /// Without a line, it asks for one.
    GoToLine(Option<String>),
    GoToBracket,
    /// In the row above or below.
    AddCaret(isize),
    AddOccurrence,
    SaveSnippet,
    /// Its name and its SQL.
    KeepSnippet(String, String),
    /// Without a name, it offers them all.
    DeleteSnippet(Option<String>),
    ChangeSnippet(String, Option<String>),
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
    /// With each parameter's value.
    RunWith(TabId, Vec<(String, Option<String>)>),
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
    let in_text = |title, message, keys| Command::new(title, message).keys(keys).within(Part::Text);
    vec![
        Command::new("show-editor", Intent::Show(EDITOR)).keys(&["Ctrl+1"]),
        Command::new("editor-focus", Message::Focus),
        Command::new("tab-new", Message::NewTab).keys(&["Ctrl+T"]).menus(&[MAIN_MENU, TAB_MENU]),
        Command::new("menu-open", Message::OpenFile).keys(&["Ctrl+O"]).menus(&[MAIN_MENU]),
        Command::new("menu-save", Message::Save).keys(&["Ctrl+S"]).menus(&[MAIN_MENU, TAB_MENU]),
        Command::new("menu-save-as", Message::SaveAs).keys(&["Ctrl+Shift+S"]).menus(&[MAIN_MENU, TAB_MENU]),
        Command::new("tab-rename", Message::Rename(None)).menus(&[TAB_MENU]),
        Command::new("tab-left", Message::Shift(-1)).keys(&["Ctrl+Shift+PageUp"]).repeating(),
        Command::new("tab-right", Message::Shift(1)).keys(&["Ctrl+Shift+PageDown"]).repeating(),
        Command::new("tab-reopen", Message::Reopen).keys(&["Ctrl+Shift+T"]).menus(&[TAB_MENU]),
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
        Command::new("run-preview", Intent::Run(Purpose::Preview)).keys(&["Ctrl+Alt+Enter"]).menus(&[TEXT_MENU]),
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
        Command::new("editor-complete", Message::Suggest { was_asked: true }).keys(&["Ctrl+Space"]).within(Part::Text),
        in_text("editor-format", Message::Format, &["Ctrl+Alt+L", "Alt+Shift+F"]).menus(&[TEXT_MENU]),
        in_text("editor-definition", Message::Definition, &["F12"]).menus(&[TEXT_MENU]),
        in_text("editor-describe", Message::Describe, &["F1"]),
        in_text("editor-bracket", Message::GoToBracket, &["Ctrl+Shift+M"]),
        in_text("editor-caret-above", Message::AddCaret(-1), &["Alt+Shift+Up"]).repeating(),
        in_text("editor-caret-below", Message::AddCaret(1), &["Alt+Shift+Down"]).repeating(),
        in_text("editor-occurrence", Message::AddOccurrence, &["Alt+J"]).repeating(),
        Command::new("editor-go-to-line", Message::GoToLine(None)).keys(&["Ctrl+G"]),
        Command::new("editor-wrap", Intent::ToggleWrap).keys(&["Alt+Z"]).menus(&[TEXT_MENU]),
        Command::new("snippet-save", Message::SaveSnippet).menus(&[TEXT_MENU]),
        Command::new("snippet-delete", Message::DeleteSnippet(None)),
        Command::new("find-title", Message::Find { replace: false }).keys(&["Ctrl+F"]),
        Command::new("menu-find", Message::Find { replace: true }).keys(&["Ctrl+H"]).menus(&[MAIN_MENU, TEXT_MENU]),
        Command::new("find-next", Message::FindNext { forward: true }).keys(&["F3"]).repeating(),
        Command::new("find-previous", Message::FindNext { forward: false }).keys(&["Shift+F3"]).repeating(),
        Command::new("find-replace-all", Message::Replace { all: true }).keys(&["Alt+Enter"]).within(Part::Replacement),
        Command::new("editor-back", Message::Back).keys(&["Esc"]),
    ]
}
