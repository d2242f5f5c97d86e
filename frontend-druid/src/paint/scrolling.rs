//! Panes that scroll.

use druid::{Rect, Vec2};

use super::{Cut, Ui};
use crate::app::{Action, Area, Handle};
use crate::scroll::{Axis, List, Scroll};

const BAR: f64 = 10.0;
const SHORTEST_THUMB: f64 = 28.0;

impl Ui<'_, '_> {
    /// Shows content whose size the caller has put in `scroll`. `draw` gets the pane's rectangle, moved by the scroll.
    pub(crate) fn scrolled(
        &mut self,
        rect: Rect,
        area: Area,
        scroll: &mut Scroll,
        draw: impl FnOnce(&mut Self, Rect, &mut Scroll),
    ) {
        (scroll.x.view, scroll.y.view) = (rect.width(), rect.height());
        let wheel = self.pointer.wheel.filter(|(over, _)| *over == area).map_or(Vec2::ZERO, |(_, by)| by);
        // A plain wheel moves a pane that only scrolls sideways.
        scroll.x.set(scroll.x.offset + wheel.x + if scroll.y.content == 0.0 { wheel.y } else { 0.0 });
        scroll.y.set(scroll.y.offset + wheel.y);
        if scroll.x.limit() + scroll.y.limit() > 0.0 {
            self.frame.scrollers.push((rect.intersect(self.clip), area));
        }
        let moved = rect - Vec2::new(scroll.x.offset, scroll.y.offset);
        self.clipped(rect, |ui| draw(ui, moved, scroll));
        self.scrollbar(Rect { x0: rect.x1 - BAR, ..rect }, Handle::Vertical(area), &mut scroll.y);
        self.scrollbar(Rect { y0: rect.y1 - BAR, ..rect }, Handle::Horizontal(area), &mut scroll.x);
    }

    /// Shows a column whose height is known only once `draw` has cut its parts from it. To follow is to go
    /// to its end.
    pub(crate) fn flowing(
        &mut self,
        rect: Rect,
        area: Area,
        scroll: &mut Scroll,
        draw: impl FnOnce(&mut Self, &mut Rect),
    ) {
        self.focusable(Action::Focus(area));
        self.hit(rect, Action::Focus(area));
        self.scrolled(rect, area, scroll, |ui, moved, scroll| {
            let mut column = moved.endless();
            draw(ui, &mut column);
            let height = (column.y0 - moved.y0).round();
            ui.frame.unsettled |= height != scroll.y.content;
            scroll.y.content = height;
            if std::mem::take(&mut scroll.follow) {
                scroll.y.set(height);
                ui.frame.unsettled = true;
            }
        });
    }

    /// Shows the visible ones of `count` rows. A click on one is `Action::Row`.
    pub(crate) fn list(
        &mut self,
        rect: Rect,
        area: Area,
        list: &mut List,
        (count, height): (usize, f64),
        mut draw: impl FnMut(&mut Self, Rect, usize),
    ) {
        let focused = area != Area::Completions && self.focusable(Action::Focus(area));
        self.hit(rect, Action::Focus(area));
        list.cursor = list.cursor.min(count.saturating_sub(1));
        list.scroll.y = Axis { view: rect.height(), content: count as f64 * height, ..list.scroll.y };
        list.page = list.scroll.y.page(height);
        let cursor = list.cursor;
        if std::mem::take(&mut list.scroll.follow) {
            list.scroll.y.reveal(cursor as f64 * height..(cursor + 1) as f64 * height);
        }
        self.scrolled(rect, area, &mut list.scroll, |ui, moved, scroll| {
            for index in scroll.y.rows(height, count) {
                let top = moved.y0 + index as f64 * height;
                let row = Rect { y0: top, y1: top + height, ..moved }.padded(6.0, 0.0);
                let hovered = ui.hit(row, Action::Row(area, index));
                ui.row_face(row, index == cursor && focused, hovered);
                draw(ui, row.padded(6.0, 0.0), index);
            }
        });
    }

    fn scrollbar(&mut self, track: Rect, handle: Handle, axis: &mut Axis) {
        if axis.limit() < 1.0 {
            return;
        }
        let vertical = matches!(handle, Handle::Vertical(_));
        let along = |v: Vec2| if vertical { v.y } else { v.x };
        let length = (axis.view * axis.view / axis.content).max(SHORTEST_THUMB);
        let ratio = (axis.view - length).max(1.0) / axis.limit();
        let action = Action::Drag(handle);
        let lit = [&self.pointer.hovered, &self.pointer.pressed].contains(&&Some(action));
        if let Some(drag) = self.draggable(track, action) {
            if drag.clicks > 0 {
                let at = along(drag.at - track.origin());
                let on_thumb = (0.0..length).contains(&(at - axis.offset * ratio));
                axis.grabbed = if on_thumb { axis.offset } else { (at - length / 2.0) / ratio };
            }
            axis.set(axis.grabbed + along(drag.at - drag.from) / ratio);
        }
        let start = axis.offset * ratio;
        let thumb = if vertical {
            Rect { y0: track.y0 + start, y1: track.y0 + start + length, ..track }
        } else {
            Rect { x0: track.x0 + start, x1: track.x0 + start + length, ..track }
        };
        self.rounded(thumb.padded(2.0, 2.0), 3.0, self.theme.faint.with_alpha(if lit { 0.85 } else { 0.45 }));
    }
}
