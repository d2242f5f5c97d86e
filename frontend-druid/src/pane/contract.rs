//! What the workspace knows of a pane.

use std::any::Any;
use std::time::Instant;

use super::context::Context;
use super::event::Event;
use super::model::Model;
use crate::desk::OnShow;
use crate::keys::Chord;
use crate::widgets::{Command, Id, Rect, Ui};

/// A place in the window. Every pane is offered each, and cuts what it needs from the rectangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// What is left of the top bar, from the right.
    Top,
    Side,
    /// Above every screen, for troubles that last.
    Banner,
    /// The upper and lower part of the editor's screen.
    Above,
    Below,
    /// Any other screen, which the model names.
    Screen,
    /// The status bar, from the right.
    Status,
    /// Over the screen.
    Float,
    /// Over everything, while the pane is the last of the list to be modal.
    Modal,
}

/// Ids go to every pane, and each takes those of its own types.
pub(crate) trait Pane: Any {
    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model);

    fn commands(&self) -> Vec<Command> {
        Vec::new()
    }

    /// False for a command of this pane's that has nothing to act on now.
    fn allows(&self, _message: &Id, _: &Model) -> bool {
        true
    }

    /// True for a message of this pane's that only looks around or says no. A screen reader may send no other.
    fn is_harmless(&self, _message: &Id) -> bool {
        false
    }

    /// A button was pressed or a command chosen.
    fn send(&mut self, _message: &Id, _: &mut Context) {}

    fn hear(&mut self, _: &Event, _: &mut Context) {}

    /// A key for the part that has the focus. True if it was used.
    fn key(&mut self, _focus: &Id, _: &Chord, _: &mut Context) -> bool {
        false
    }

    /// While it is, no shortcut works and nothing beneath can be reached.
    fn is_modal(&self) -> bool {
        false
    }

    /// The pane on top sees every key but Tab first. True if it was used.
    fn modal_key(&mut self, _: &Chord, _: &mut Context) -> bool {
        false
    }

    /// False when idle, so that an idle window never wakes.
    fn wants_tick(&self, _: &Model) -> bool {
        false
    }

    fn tick(&mut self, _now: Instant, _: &mut Context) {}

    /// A frame has reached the screen.
    fn painted(&mut self, _: &mut Context) {}

    /// Words for the start of the window's title.
    fn title(&self, _: &Model) -> Option<String> {
        None
    }

    fn share(&self, _: &mut OnShow) {}
}
