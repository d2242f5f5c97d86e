//! What a screen reader may do. Any program of the person's can pose as one, an agent's too, so it may only look
//! around and say no: whatever runs SQL, approves or loosens protection takes a real key or click.

use super::message::Message;
use super::state::Workspace;
use crate::pane::Intent;
use crate::widgets::{Id, Role, Trigger};

impl Workspace {
    pub(super) fn is_harmless(&self, message: &Id) -> bool {
        use Message::{ContextMenu, Language, MainMenu, Palette, Theme, Zoom};
        matches!(message.get(), Some(Palette | MainMenu | ContextMenu | Zoom(_) | Theme(_) | Language(_)))
            || matches!(message.get(), Some(Intent::Show(_) | Intent::NewConnection))
            || self.panes.iter().any(|pane| pane.is_harmless(message))
    }

    /// Of the node at this place in the frame.
    pub(crate) fn offers_click(&self, index: usize) -> bool {
        let node = &self.frame.nodes[index];
        node.trigger == Trigger::Click && node.id.as_ref().is_some_and(|message| self.is_harmless(message))
    }

    /// Not a button that it may not click either, where the person's next Enter would do that for it.
    pub(crate) fn offers_focus(&self, index: usize) -> bool {
        let node = &self.frame.nodes[index];
        let is_in_approval = self.frame.lineage(index).any(|node| node.role == Role::AlertDialog);
        node.is_stop && !is_in_approval && (node.trigger == Trigger::Never || self.offers_click(index))
    }

    /// AT-SPI passes a request on whether or not the node offered it.
    pub(crate) fn assist_click(&mut self, id: Id) {
        if self.frame().find(&id).is_some_and(|index| self.offers_click(index)) {
            self.send(id);
        }
    }

    pub(crate) fn assist_focus(&mut self, id: Id) {
        if self.frame().find(&id).is_some_and(|index| self.offers_focus(index)) {
            self.input.is_keyboard = true;
            self.move_focus(self.layer(), id);
        }
    }
}
