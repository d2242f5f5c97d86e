//! The workspace's own messages and commands.

use ide99_core::ConnectionId;
use ide99_profile::{Language, Theme};

use crate::widgets::{Command, MAIN_MENU};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Message {
    Palette,
    MainMenu,
    /// The menu of whatever has the focus.
    ContextMenu,
    StepPane {
        forward: bool,
    },
    Zoom(i8),
    Theme(Theme),
    Language(Language),
    /// These three ask first where work would be rolled back; the next three are the answers.
    Quit,
    ConnectActive,
    DisconnectActive,
    QuitAnyway,
    ConnectAnyway(ConnectionId),
    DisconnectAnyway(ConnectionId),
}

pub(super) fn commands() -> Vec<Command> {
    let in_menu = |title, message| Command::new(title, message).menus(&[MAIN_MENU]);
    vec![
        Command::new("connection-reconnect", Message::ConnectActive),
        in_menu("menu-disconnect", Message::DisconnectActive),
        in_menu("menu-palette", Message::Palette).keys(&["Ctrl+Shift+P"]).apart(),
        Command::new("menu-title", Message::MainMenu).keys(&["F10"]),
        Command::new("menu-context", Message::ContextMenu).keys(&["Shift+F10"]),
        Command::new("menu-next-pane", Message::StepPane { forward: true }).keys(&["F6"]).repeating(),
        Command::new("menu-previous-pane", Message::StepPane { forward: false }).keys(&["Shift+F6"]).repeating(),
        in_menu("menu-larger", Message::Zoom(1)).keys(&["Ctrl+="]).repeating(),
        in_menu("menu-smaller", Message::Zoom(-1)).keys(&["Ctrl+-"]).repeating(),
        in_menu("menu-light", Message::Theme(Theme::Light)).apart(),
        in_menu("menu-dark", Message::Theme(Theme::Dark)),
        in_menu("menu-system-language", Message::Language(Language::System)).apart(),
        in_menu("menu-english", Message::Language(Language::En)),
        in_menu("menu-russian", Message::Language(Language::Ru)),
        in_menu("menu-quit", Message::Quit).keys(&["Ctrl+Q"]).apart(),
    ]
}
