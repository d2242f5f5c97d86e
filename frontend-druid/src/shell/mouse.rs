//! From the toolkit's mouse events to the workspace's.

use druid::{Cursor, Event, EventCtx};

use crate::widgets::{Held, Role};
use crate::workspace::{Press, Workspace};

/// druid reports a notch of the wheel as 120 points; this makes it three rows.
const WHEEL_SCALE: f64 = 0.65;

pub(super) fn pass(ctx: &mut EventCtx, event: &Event, workspace: &mut Workspace) {
    match event {
        Event::MouseDown(mouse) if mouse.button.is_left() || mouse.button.is_right() => {
            let is_for_menu = mouse.button.is_right();
            ctx.set_active(!is_for_menu);
            workspace.press(Press {
                at: mouse.pos,
                clicks: mouse.count.max(1),
                held: Held {
                    shift: mouse.mods.shift(),
                    command: mouse.mods.ctrl() || mouse.mods.meta(),
                    alt: mouse.mods.alt(),
                },
                is_for_menu,
            });
        }
        Event::MouseUp(mouse) if mouse.button.is_left() => {
            ctx.set_active(false);
            workspace.release(mouse.pos);
        }
        Event::MouseMove(mouse) => {
            ctx.set_cursor(match workspace.mouse_moved(Some(mouse.pos), mouse.buttons.has_left()) {
                role if role.takes_text() => &Cursor::IBeam,
                Role::ColumnEdge => &Cursor::ResizeLeftRight,
                Role::RowEdge => &Cursor::ResizeUpDown,
                _ => &Cursor::Arrow,
            })
        }
        Event::Wheel(mouse) => workspace.wheel(mouse.pos, mouse.wheel_delta * WHEEL_SCALE),
        _ => {}
    }
}
