//! From the mouse to messages, by way of the nodes under it.

use std::time::Instant;

use super::state::Workspace;
use crate::widgets::{Drag, Held, Id, Point, Rect, Role, Trigger, Vec2};

#[derive(Clone, Copy)]
pub(crate) struct Press {
    pub at: Point,
    pub clicks: u8,
    pub held: Held,
    pub is_for_menu: bool,
}

impl Workspace {
    fn id_at(&self, at: Point) -> Option<Id> {
        self.frame.nodes[self.frame.at(at)?].id.clone()
    }

    pub(crate) fn press(&mut self, Press { at, clicks, held, is_for_menu }: Press) {
        let Some(index) = self.frame().at(at) else { return };
        let (node, mut lineage) = (&self.frame.nodes[index], self.frame.lineage(index));
        let (id, role, trigger) = (node.id.clone(), node.role, node.trigger);
        let menu = self.frame.lineage(index).find_map(|node| node.menu);
        // A button leaves the focus where it is.
        let part = lineage.find(|node| node.is_stop).filter(|part| part.trigger == Trigger::Never);
        self.focus.extend(part.and_then(|part| Some((self.layer(), part.id.clone()?))));
        drop(lineage);
        (self.input.is_keyboard, self.hovered_since, self.input.is_resting) = (false, None, false);
        (self.input.pressed, self.input.held, self.pressed_at) = (id.clone(), held, at);
        self.drag(Drag { at, from: at, clicks, extend: held.shift, is_for_menu });
        // The second click of a double click must not undo the first.
        if is_for_menu || role == Role::Row && clicks > 1 {
            self.input.pressed = None;
        }
        match (id, menu) {
            (Some(id), Some(menu)) if is_for_menu => {
                if role == Role::Tab {
                    self.send(id);
                }
                self.open_menu(menu, Rect::from_origin_size(at, (0.0, 0.0)));
            }
            (Some(id), _) if trigger == Trigger::DoubleClick && clicks == 2 && !is_for_menu => self.send(id),
            _ => {}
        }
    }

    /// The views take it while they run.
    fn drag(&mut self, drag: Drag) {
        self.input.drag = Some(drag);
        self.touch();
        self.frame();
        self.touch();
    }

    /// A click counts only if it ends on what it began on. An answer's id names its prompt, so a click that began on
    /// one prompt never answers the next.
    pub(crate) fn release(&mut self, at: Point) {
        let frame = self.frame();
        let clicked = frame.at(at).map(|index| &frame.nodes[index]).filter(|node| node.trigger == Trigger::Click);
        let clicked = clicked.and_then(|node| node.id.clone());
        let pressed = self.input.pressed.take();
        self.touch();
        self.remember_sizes();
        if let Some(message) = pressed.filter(|pressed| Some(pressed) == clicked.as_ref()) {
            self.send(message);
        }
    }

    /// `None` once the mouse has left the window. Returns the role of what is under it.
    pub(crate) fn mouse_moved(&mut self, at: Option<Point>, is_held: bool) -> Role {
        let under = at.and_then(|at| self.frame.at(at)).map(|index| &self.frame.nodes[index]);
        let (role, has_tip) = under.map(|node| (node.role, node.tip.is_some())).unwrap_or_default();
        let hovered = at.and_then(|at| self.id_at(at));
        if let (Some(at), true, Some(pressed)) = (at, is_held, &self.input.pressed) {
            let role = self.frame.find(pressed).map_or(role, |index| self.frame.nodes[index].role);
            // A trembling hand must not undo what a double click selected.
            if at.distance(self.pressed_at) > 2.0 {
                self.drag(Drag { at, from: self.pressed_at, clicks: 0, extend: true, is_for_menu: false });
            }
            return role;
        }
        self.input.pointer = at.unwrap_or_default();
        // In a text each word has a tooltip of its own.
        if role == Role::Editor {
            self.hovered_since = Some(Instant::now());
            if std::mem::take(&mut self.input.is_resting) || self.input.hovered != hovered {
                self.input.hovered = hovered;
                self.touch();
            }
        } else if self.input.hovered != hovered {
            (self.input.hovered, self.hovered_since, self.input.is_resting) =
                (hovered, has_tip.then(Instant::now), false);
            self.touch();
        }
        role
    }

    /// The next frame applies it. Notches that come faster than frames add up.
    pub(crate) fn wheel(&mut self, at: Point, by: Vec2) {
        let over = self.frame.scrollers.iter().rfind(|(rect, _)| rect.contains(at));
        let pending = self.input.wheel.take().map(|(_, by)| by).unwrap_or_default();
        self.input.pointer = at;
        self.input.wheel = over.map(|(_, id)| (id.clone(), pending + by));
        (self.hovered_since, self.input.is_resting) = (None, false);
        self.touch();
    }
}
