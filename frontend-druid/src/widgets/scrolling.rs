//! Panes that scroll. A scrollbar has a strip of its own, and covers nothing.

use piet_common::kurbo::{Rect, Vec2};

use super::cut::Cut;
use super::id::{Id, Identity};
use super::node::{Node, Role};
use super::scroll::{Axis, List, Scroll};
use super::ui::Ui;

const BAR: f64 = 10.0;
const SHORTEST_THUMB: f64 = 28.0;

#[derive(Debug, PartialEq)]
struct Bar {
    of: Id,
    is_vertical: bool,
}

impl Scroll {
    /// What the scrollbars leave of `rect`, for content of the size that has been put in.
    pub(crate) fn fit(&mut self, rect: Rect) -> Rect {
        let bar = |is_needed: bool| if is_needed { BAR } else { 0.0 };
        let below = bar(self.x.content > rect.width() - bar(self.y.content > rect.height()));
        let view = rect.with_size((rect.width() - bar(self.y.content > rect.height() - below), rect.height() - below));
        (self.x.view, self.y.view) = (view.width(), view.height());
        view
    }
}

impl Ui<'_> {
    /// Shows content whose size the caller has put in `scroll`. `draw` gets the pane's rectangle, moved by the scroll.
    pub(crate) fn scrolled(
        &mut self,
        rect: Rect,
        id: impl Identity,
        scroll: &mut Scroll,
        draw: impl FnOnce(&mut Self, Rect, &mut Scroll),
    ) {
        let (id, view) = (Id::new(id), scroll.fit(rect));
        self.take_wheel(rect, id.clone(), scroll);
        let bar = |is_vertical| Bar { of: id.clone(), is_vertical };
        self.scrollbar(Rect { x0: view.x1, y1: view.y1, ..rect }, bar(true), &mut scroll.y);
        self.scrollbar(Rect { y0: view.y1, x1: view.x1, ..rect }, bar(false), &mut scroll.x);
        let moved = view - Vec2::new(scroll.x.offset, scroll.y.offset);
        self.clipped(view, |ui| draw(ui, moved, scroll));
    }

    pub(crate) fn take_wheel(&mut self, rect: Rect, id: impl Identity, scroll: &mut Scroll) {
        let id = Id::new(id);
        let wheel = self.input.wheel.as_ref().filter(|(over, _)| *over == id).map_or(Vec2::ZERO, |(_, by)| *by);
        // A plain wheel moves a pane that only scrolls sideways.
        scroll.x.set(scroll.x.offset + wheel.x + if scroll.y.content == 0.0 { wheel.y } else { 0.0 });
        scroll.y.set(scroll.y.offset + wheel.y);
        if scroll.x.limit() + scroll.y.limit() > 0.0 {
            self.frame.scrollers.push((rect.intersect(self.clip), id));
        }
    }

    /// The wheel's turn in this frame, for a part that does not scroll with it.
    pub(crate) fn wheel_over(&mut self, rect: Rect, id: impl Identity) -> Option<Vec2> {
        let id = Id::new(id);
        self.frame.scrollers.push((rect.intersect(self.clip), id.clone()));
        self.input.wheel.as_ref().filter(|(over, _)| *over == id).map(|(_, by)| *by)
    }

    /// Controls of a known height in a dialog. Past the most, they scroll, and follow the focus.
    pub(crate) fn form(
        &mut self,
        column: &mut Rect,
        (height, most): (f64, f64),
        (id, scroll): (impl Identity, &mut Scroll),
        draw: impl FnOnce(&mut Self, &mut Rect),
    ) {
        let (rect, first) = (column.cut_top(height.min(most)), self.frame.nodes.len());
        if self.frame.is_trial {
            return;
        }
        scroll.y.content = height;
        self.scrolled(rect, id, scroll, |ui, moved, scroll| {
            draw(ui, &mut moved.endless());
            let focused = ui.frame.nodes[first..].iter().find(|node| node.id.is_some() && node.id == ui.focus);
            if let Some(node) = focused.filter(|_| ui.input.has_arrived) {
                scroll.y.reveal(node.rect.y0 - moved.y0..node.rect.y1 - moved.y0);
                ui.frame.unsettled = true;
            }
        });
    }

    /// Shows a column whose height is known only once `draw` has cut its parts from it. To follow is to go
    /// to its end.
    pub(crate) fn flowing(
        &mut self,
        rect: Rect,
        (name, part): (&str, impl Identity),
        scroll: &mut Scroll,
        draw: impl FnOnce(&mut Self, &mut Rect),
    ) {
        let id = Id::new(part);
        self.within(Node::new(Role::Document, rect).part(id.clone()).named(self.tr(name)), |ui| {
            ui.scrolled(rect, id, scroll, |ui, moved, scroll| {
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
        });
    }

    /// Shows the visible ones of `count` rows inside `node`. `row` gives each one's node, which needs an id.
    pub(crate) fn list(
        &mut self,
        node: Node,
        list: &mut List,
        (count, height): (usize, f64),
        row: impl Fn(Node, usize) -> Node,
        mut draw: impl FnMut(&mut Self, Rect, usize),
    ) {
        let (rect, id) = (node.rect, node.id.clone().unwrap_or_else(|| Id::new(node.role)));
        // A list that never takes the focus is steered from a text, and always shows its cursor.
        let shows_cursor = !node.is_stop || self.has_focus(id.clone());
        list.cursor = list.cursor.min(count.saturating_sub(1));
        list.scroll.y = Axis { view: rect.height(), content: count as f64 * height, ..list.scroll.y };
        list.page = list.scroll.y.page(height);
        let List { cursor, scroll, .. } = list;
        if std::mem::take(&mut scroll.follow) {
            scroll.y.reveal(*cursor as f64 * height..(*cursor + 1) as f64 * height);
        }
        self.within(node, |ui| {
            ui.scrolled(rect, id, scroll, |ui, moved, scroll| {
                for index in scroll.y.rows(height, count) {
                    let top = moved.y0 + index as f64 * height;
                    let rect = Rect { y0: top, y1: top + height, ..moved }.padded(6.0, 0.0);
                    let node = row(Node::new(Role::Row, rect), index);
                    if node.id == ui.input.pressed && ui.input.drag.is_some() {
                        *cursor = index;
                    }
                    let hovered = node.id == ui.input.hovered;
                    ui.within(node.selected(index == *cursor), |ui| {
                        ui.row_face(rect, index == *cursor && shows_cursor, hovered);
                        draw(ui, rect.padded(6.0, 0.0), index);
                    });
                }
            });
        });
    }

    fn scrollbar(&mut self, track: Rect, bar: Bar, axis: &mut Axis) {
        if axis.limit() < 1.0 {
            return;
        }
        let (is_vertical, id) = (bar.is_vertical, Id::new(bar));
        let along = |v: Vec2| if is_vertical { v.y } else { v.x };
        let length = (axis.view * axis.view / axis.content).max(SHORTEST_THUMB);
        let ratio = (axis.view - length).max(1.0) / axis.limit();
        let lit = [&self.input.hovered, &self.input.pressed].contains(&&Some(id.clone()));
        if let Some(drag) = self.drag(id.clone()) {
            if drag.clicks > 0 {
                let at = along(drag.at - track.origin());
                let on_thumb = (0.0..length).contains(&(at - axis.offset * ratio));
                axis.grabbed = if on_thumb { axis.offset } else { (at - length / 2.0) / ratio };
            }
            axis.set(axis.grabbed + along(drag.at - drag.from) / ratio);
        }
        self.add(Node::new(Role::ScrollBar, track).id(id));
        let start = axis.offset * ratio;
        let thumb = if is_vertical {
            Rect { y0: track.y0 + start, y1: track.y0 + start + length, ..track }
        } else {
            Rect { x0: track.x0 + start, x1: track.x0 + start + length, ..track }
        };
        self.rounded(thumb.padded(2.0, 2.0), 3.0, self.theme.faint.with_alpha(if lit { 0.85 } else { 0.45 }));
    }
}
