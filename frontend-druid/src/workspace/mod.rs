//! The window as a whole: its connections, its layout, the focus and the list of commands. It knows which panes exist
//! and where a message goes, and never what a pane does with it. Input and updates come in, and effects go out.

mod assistive;
mod bars;
mod commands;
mod keyboard;
mod layout;
mod links;
mod message;
mod mouse;
mod routing;
mod sessions;
mod state;

pub(crate) use mouse::Press;
pub(crate) use state::Workspace;
