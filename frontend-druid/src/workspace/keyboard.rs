//! Where a key goes: to the pane on top if one is modal, else to a shortcut, else to the focus.

use super::state::{Layer, Workspace};
use crate::keys::{Chord, Key};
use crate::pane::Event;
use crate::widgets::{Id, Node, Preedit, Role, Trigger, next_stop};

impl Workspace {
    pub(crate) fn key(&mut self, chord: &Chord) {
        self.frame();
        let (layer, focus) = (self.layer(), self.focus().cloned());
        let node = focus.as_ref().and_then(|focus| self.frame.find(focus)).map(|index| &self.frame.nodes[index]);
        let (role, trigger, takes_tab) = node.map(|node| (node.role, node.trigger, node.takes_tab)).unwrap_or_default();
        (self.input.is_keyboard, self.hovered_since, self.input.is_resting) = (true, None, false);
        self.touch();
        if role.takes_text() {
            self.tell(Event::Typed(chord.clone()));
        }
        if chord.key == Key::Tab && !chord.command && !chord.alt && role != Role::Editor && !takes_tab {
            return self.step_focus(!chord.shift, |_| true);
        }
        // Esc first closes what the focus has opened.
        let is_escape = chord.key == Key::Escape;
        let is_taken = match layer {
            Some(top) => self.each(|index, pane, cx| index == top && pane.modal_key(chord, cx)),
            None => !is_escape && self.shortcut(chord),
        };
        let Some(focus) = focus.filter(|_| !is_taken) else { return };
        if trigger != Trigger::Never && (chord.is("enter") || chord.is("space")) && !chord.repeat {
            self.send(focus);
        } else if !self.each(|_, pane, cx| pane.key(&focus, chord, cx)) && is_escape && layer.is_none() {
            self.shortcut(chord);
        }
    }

    /// What an input method has composed goes to the text that has the caret, and is never a shortcut or an answer.
    pub(crate) fn compose(&mut self, committed: &str, preedit: Preedit) {
        self.preedit = preedit;
        self.key(&Chord::text(committed));
    }

    /// Choosing among candidates is typing too, and a prompt waits for it.
    pub(crate) fn keep_composing(&mut self) {
        if !self.preedit.text.is_empty() {
            self.key(&Chord::text(""));
        }
    }

    pub(crate) fn abandon_composing(&mut self) {
        if !std::mem::take(&mut self.preedit).text.is_empty() {
            self.touch();
        }
    }

    pub(super) fn move_focus(&mut self, layer: Layer, to: Id) {
        self.focus.insert(layer, to);
        self.input.has_arrived = true;
        self.touch();
    }

    fn step_focus(&mut self, forward: bool, is_wanted: impl Fn(&Node) -> bool) {
        self.frame();
        let Some(focus) = self.focus() else { return };
        let stops = self.frame.stops().filter(|(id, node)| is_wanted(node) || *id == focus);
        if let Some(stop) = next_stop(&stops.map(|(id, _)| id).collect::<Vec<_>>(), &focus, forward) {
            self.move_focus(self.layer(), stop.clone());
        }
    }

    pub(super) fn step_pane(&mut self, forward: bool) {
        self.step_focus(forward, |node| matches!(node.role, Role::Editor | Role::Grid | Role::List | Role::Document));
    }
}
