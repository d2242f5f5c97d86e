//! The panes. Each is one folder with its own state, messages, view and commands, and a new one is added here alone.

mod agents;
mod approval;
mod changes;
mod connections;
mod designer;
mod diagram;
mod editor;
mod finder;
mod health;
mod hidden;
mod history;
mod picker;
mod prompt;
mod question;
mod results;
mod toast;
mod transfer;
mod tree;

use crate::pane::{Model, Pane};

/// Earlier ones get a slot and a shared shortcut first. Later ones lie on top.
pub(crate) fn all(model: &Model) -> Vec<Box<dyn Pane>> {
    vec![
        Box::<toast::Toast>::default(),
        Box::new(editor::Editor::new(model)),
        Box::<results::Results>::default(),
        Box::<history::History>::default(),
        Box::<health::Health>::default(),
        Box::<agents::Agents>::default(),
        Box::<hidden::Hidden>::default(),
        Box::<connections::Connections>::default(),
        Box::<tree::Tree>::default(),
        Box::<changes::Changes>::default(),
        Box::<transfer::Transfers>::default(),
        Box::<diagram::Diagram>::default(),
        Box::<designer::Designer>::default(),
        Box::<finder::Finder>::default(),
        Box::<prompt::Prompts>::default(),
        Box::<picker::Picker>::default(),
        Box::<approval::Reviews>::default(),
        Box::<question::Questions>::default(),
        Box::<approval::Approvals>::default(),
    ]
}
