//! From the mouse to actions, by way of the rectangles that the views left in the frame.

use std::time::Instant;

use druid::{Cursor, EventCtx, MouseEvent};

use super::Shell;
use crate::app::{Action, Area, Handle};
use crate::paint::Drag;

/// druid reports a notch of the wheel as 120 points; this makes it three rows.
const WHEEL_SCALE: f64 = 0.65;

impl Shell {
    fn action_at(&self, mouse: &MouseEvent) -> Option<Action> {
        self.frame.hit_at(mouse.pos).map(|hit| hit.action)
    }

    pub(super) fn press(&mut self, ctx: &mut EventCtx, mouse: &MouseEvent) {
        self.refresh(ctx);
        ctx.set_active(true);
        (self.pointer.pressed, self.pressed_at) = (self.action_at(mouse), mouse.pos);
        (self.pointer.keyboard, self.hovered_since) = (false, None);
        let clicks = mouse.count.max(1);
        self.pointer.drag = Some(Drag { at: mouse.pos, from: mouse.pos, clicks, extend: mouse.mods.shift() });
        self.refresh(ctx);
        if let Some(action) = self.pointer.pressed {
            self.app.press(action, clicks);
        }
    }

    /// A click counts only if it ends on what it began on. An answer's action names its prompt, so a click that
    /// began on one prompt never answers the next.
    pub(super) fn release(&mut self, ctx: &mut EventCtx, mouse: &MouseEvent) {
        self.refresh(ctx);
        ctx.set_active(false);
        if let Some(action) = self.pointer.pressed.take().filter(|pressed| Some(*pressed) == self.action_at(mouse)) {
            self.app.act(action);
        }
    }

    /// Says whether anything must be painted anew.
    pub(super) fn moved(&mut self, ctx: &mut EventCtx, mouse: &MouseEvent) -> bool {
        if self.pointer.pressed.is_some() && mouse.buttons.has_left() {
            // A trembling hand must not undo what a double click selected.
            if mouse.pos.distance(self.pressed_at) > 2.0 {
                self.pointer.drag = Some(Drag { at: mouse.pos, from: self.pressed_at, clicks: 0, extend: true });
                self.refresh(ctx);
            }
            return true;
        }
        let hovered = self.action_at(mouse);
        ctx.set_cursor(match hovered {
            Some(Action::Focus(Area::Editor | Area::Field(_))) => &Cursor::IBeam,
            Some(Action::Drag(Handle::Sidebar | Handle::Column(_))) => &Cursor::ResizeLeftRight,
            Some(Action::Drag(Handle::Results)) => &Cursor::ResizeUpDown,
            _ => &Cursor::Arrow,
        });
        let changed = std::mem::replace(&mut self.pointer.hovered, hovered) != hovered;
        if changed {
            self.hovered_since = self.frame.hit_at(mouse.pos).and_then(|hit| hit.tip.as_ref()).map(|_| Instant::now());
        }
        changed
    }

    /// The next pass applies it. Notches that come faster than frames add up.
    pub(super) fn wheel(&mut self, mouse: &MouseEvent) {
        let over = self.frame.scrollers.iter().rev().find(|(rect, _)| rect.contains(mouse.pos));
        let pending = self.pointer.wheel.map(|(_, by)| by).unwrap_or_default();
        self.pointer.wheel = over.map(|(_, area)| (*area, pending + mouse.wheel_delta * WHEEL_SCALE));
        self.hovered_since = None;
    }
}
