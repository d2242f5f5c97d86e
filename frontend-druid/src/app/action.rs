//! Everything that the person can point at or ask for, and its shortcut.

use ide99_core::{Answer, CallId, ClientId, Environment, PromptId};
use ide99_profile::{Language, Theme};
use ide99_workbench::{Format, Purpose, TabId};

use super::run::Pane;
use crate::keys::Chord;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Screen {
    Editor,
    History,
    Health,
    Agents,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    TreeFilter,
    HistoryFilter,
    LogFilter,
    Find,
    Replace,
    TypedName,
    RowLimit,
    Note,
    Name,
    Url,
    Password,
    /// A keyword of the connection string.
    Keyword(&'static str),
}

impl Field {
    pub(crate) fn searches(self) -> bool {
        matches!(self, Self::TreeFilter | Self::HistoryFilter | Self::LogFilter | Self::Find)
    }
}

/// A part of the window that scrolls or takes keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Area {
    Connections,
    Tree,
    Tabs,
    Editor,
    Completions,
    Grid,
    Inspector,
    Messages,
    Plan,
    Sample,
    History,
    Health,
    Clients,
    Trusted,
    Log,
    Question,
    ApprovalSql,
    ApprovalFacts,
    Field(Field),
}

/// Something to drag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handle {
    Vertical(Area),
    Horizontal(Area),
    Sidebar,
    Results,
    Column(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Menu {
    Main,
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Nothing,
    /// Only there for its tooltip.
    Hint(usize),
    Focus(Area),
    Row(Area, usize),
    Drag(Handle),
    Show(Screen),
    Menu(Menu),
    /// Closes the menu, form or question that is on top.
    Dismiss,
    /// Saves the form, or says yes to the question, that is on top.
    Accept,
    /// Gives the question's third answer.
    Alternative,
    DismissToast,
    Refresh,
    Theme(Theme),
    Language(Language),
    Zoom(i8),
    Quit,

    NewConnection,
    /// By its place in the sidebar.
    EditConnection(usize),
    Environment(Environment),
    ToggleReadOnly,
    /// Fills the form from a service or a `.pgpass` entry.
    Import,
    TestConnection,
    DeleteConnection,
    Reconnect,
    Disconnect,
    FilterTree,
    Expand(usize),
    ShowDdl(usize),

    NewTab,
    SelectTab(TabId),
    CloseTab(Option<TabId>),
    StepTab(isize),
    OpenFile,
    Save,
    SaveAs,
    Find {
        replace: bool,
    },
    FindNext {
        forward: bool,
    },
    Replace {
        all: bool,
    },
    CloseFind,
    Complete,

    Run(Purpose),
    RunScript,
    /// Goes on with a script that stopped.
    Resume {
        skip: bool,
    },
    Cancel,
    CancelLoading,
    FetchMore,
    Commit,
    Rollback,
    Pane(Pane),
    Sort(usize),
    CopyCells {
        header: bool,
    },
    ToggleInspector,
    Export(Format),
    /// The statements that the health indicator at this place suggests.
    OpenFix(usize),

    Answer(PromptId, Answer),
    /// Trusts the functions that the dialog names.
    Trust(PromptId),
    /// By its place in the list of trusted functions.
    Distrust(usize),
    DenyAll,
    /// Sets the approval dialog aside, or brings it back.
    ToggleApproval,
    StopCall(CallId),
    ToggleListening,
    Revoke(ClientId),
    RevokeAll,
    CopySnippet(usize),
    PlaySample,
}

const SHORTCUTS: &[(&str, Action)] = &[
    ("Ctrl+Enter", Action::Run(Purpose::Execute)),
    ("Ctrl+Shift+Enter", Action::RunScript),
    ("F9", Action::Resume { skip: false }),
    ("Shift+F9", Action::Resume { skip: true }),
    ("Ctrl+E", Action::Run(Purpose::Explain)),
    ("Ctrl+Shift+E", Action::Run(Purpose::Analyze)),
    ("Ctrl+.", Action::Cancel),
    ("Ctrl+M", Action::FetchMore),
    ("Ctrl+T", Action::NewTab),
    ("Ctrl+W", Action::CloseTab(None)),
    ("Ctrl+Tab", Action::StepTab(1)),
    ("Ctrl+Shift+Tab", Action::StepTab(-1)),
    ("Ctrl+PageDown", Action::StepTab(1)),
    ("Ctrl+PageUp", Action::StepTab(-1)),
    ("Ctrl+O", Action::OpenFile),
    ("Ctrl+S", Action::Save),
    ("Ctrl+Shift+S", Action::SaveAs),
    ("Ctrl+F", Action::Find { replace: false }),
    ("Ctrl+H", Action::Find { replace: true }),
    ("F3", Action::FindNext { forward: true }),
    ("Shift+F3", Action::FindNext { forward: false }),
    ("Ctrl+Space", Action::Complete),
    ("Ctrl+I", Action::ToggleInspector),
    ("Ctrl+Shift+C", Action::CopyCells { header: true }),
    ("Ctrl+Shift+X", Action::Menu(Menu::Export)),
    ("Ctrl+1", Action::Show(Screen::Editor)),
    ("Ctrl+2", Action::Show(Screen::History)),
    ("Ctrl+3", Action::Show(Screen::Health)),
    ("Ctrl+4", Action::Show(Screen::Agents)),
    ("Ctrl+N", Action::NewConnection),
    ("Ctrl+P", Action::FilterTree),
    ("F5", Action::Refresh),
    ("F8", Action::ToggleApproval),
    ("F10", Action::Menu(Menu::Main)),
    ("Ctrl+=", Action::Zoom(1)),
    ("Ctrl+-", Action::Zoom(-1)),
    ("Ctrl+Q", Action::Quit),
];

/// Works only while the approval dialog is up, as do the four answers.
pub(super) const DENY_ALL: &str = "Shift+Esc";

impl Action {
    pub(super) fn for_chord(chord: &Chord) -> Option<Self> {
        SHORTCUTS.iter().find(|(keys, _)| chord.is(keys)).map(|(_, action)| *action)
    }

    pub(crate) fn shortcut(self) -> Option<String> {
        let keys = SHORTCUTS.iter().chain(&[(DENY_ALL, Self::DenyAll)]).find(|(_, action)| *action == self)?.0;
        Some(if cfg!(target_os = "macos") { keys.replace("Ctrl", "Cmd") } else { keys.to_owned() })
    }
}
