//! What a view builds its nodes with.

use piet_common::Color;
use piet_common::kurbo::{BezPath, Point, Rect, Vec2};

use super::command::Command;
use super::cut::Cut;
use super::fonts::Fonts;
use super::icons::Icon;
use super::id::{Id, Identity};
use super::node::{Frame, Node, Role, Shape};
use super::theme::{ICON, RADIUS, Theme};
use crate::strings::Strings;

/// The mouse pressed on, or dragged from, a node.
#[derive(Clone, Copy)]
pub(crate) struct Drag {
    pub at: Point,
    pub from: Point,
    /// The number of clicks on the press itself; 0 while moving.
    pub clicks: u8,
    /// Whether the selection grows instead of starting anew.
    pub extend: bool,
    /// A press for a menu, which leaves alone a selection that it lands in.
    pub is_for_menu: bool,
}

/// The keys that were down when the mouse was pressed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Held {
    pub shift: bool,
    pub command: bool,
    pub alt: bool,
}

/// What the mouse and the keyboard are doing. `drag`, `wheel` and `has_arrived` last for one frame.
#[derive(Default)]
pub(crate) struct Input {
    pub hovered: Option<Id>,
    pub pressed: Option<Id>,
    pub held: Held,
    pub pointer: Point,
    /// The mouse has been still for long enough to show a tooltip.
    pub is_resting: bool,
    pub drag: Option<Drag>,
    pub wheel: Option<(Id, Vec2)>,
    /// The last input came from the keyboard, so buttons show the focus.
    pub is_keyboard: bool,
    /// The focus has just been moved, other than by a click.
    pub has_arrived: bool,
}

pub(crate) struct Ui<'a> {
    pub fonts: &'a mut Fonts,
    pub theme: &'static Theme,
    pub strings: &'a Strings,
    pub commands: &'a [Command],
    pub input: &'a Input,
    pub focus: Option<Id>,
    pub clip: Rect,
    pub parent: Option<usize>,
    pub frame: Frame,
}

/// The id of what only keeps clicks from that which lies under it.
#[derive(Debug, PartialEq)]
struct Backdrop;

impl Ui<'_> {
    pub(crate) fn tr(&self, id: &str) -> String {
        self.strings.get(id)
    }

    pub(crate) fn command(&self, message: &Id) -> Option<&Command> {
        self.commands.iter().find(|command| command.message == *message)
    }

    pub(crate) fn shortcut(&self, message: impl Identity) -> String {
        self.command(&Id::new(message)).and_then(Command::shortcut).unwrap_or_default()
    }

    pub(crate) fn is_hovered(&self, id: impl Identity) -> bool {
        self.input.hovered == Some(Id::new(id))
    }

    pub(crate) fn has_focus(&self, id: impl Identity) -> bool {
        self.focus == Some(Id::new(id))
    }

    /// The drag that this frame delivers to `id`.
    pub(crate) fn drag(&self, id: impl Identity) -> Option<Drag> {
        self.input.drag.filter(|_| self.input.pressed == Some(Id::new(id)))
    }

    pub(crate) fn add(&mut self, node: Node) -> &mut Node {
        self.frame.nodes.push_mut(Node { parent: self.parent, clip: self.clip, ..node })
    }

    /// Adds `node`, and inside it whatever `draw` adds.
    pub(crate) fn within<T>(&mut self, node: Node, draw: impl FnOnce(&mut Self) -> T) -> T {
        self.add(node);
        let outer = self.parent.replace(self.frame.nodes.len() - 1);
        let result = draw(self);
        self.parent = outer;
        result
    }

    /// Changes the node that is being drawn in.
    pub(crate) fn describe(&mut self, change: impl FnOnce(&mut Node)) {
        self.parent.map(|index| &mut self.frame.nodes[index]).map(change);
    }

    /// Makes `id` the place for the focus when it has no other.
    pub(crate) fn home(&mut self, id: impl Identity) {
        self.frame.home = Some(Id::new(id));
    }

    pub(super) fn shape(&mut self, rect: Rect, shape: Shape) -> &mut Node {
        self.add(Node { shape: Some(shape), ..Node::new(Role::Decoration, rect) })
    }

    pub(crate) fn fill(&mut self, rect: Rect, color: Color) {
        self.shape(rect, Shape::Fill(color));
    }

    pub(crate) fn rounded(&mut self, rect: Rect, radius: f64, color: Color) {
        self.shape(rect, Shape::Rounded { radius, color });
    }

    pub(crate) fn outline(&mut self, rect: Rect, radius: f64, color: Color, width: f64) {
        self.shape(rect, Shape::Outline { radius, color, width });
    }

    /// A bordered box.
    pub(crate) fn panel(&mut self, rect: Rect, color: Color) {
        self.rounded(rect, RADIUS, color);
        self.outline(rect, RADIUS, self.theme.border, 1.0);
    }

    /// A box that floats above the rest.
    pub(crate) fn popup(&mut self, rect: Rect, radius: f64, color: Color) {
        // Stacked translucent outlines: a real blur costs more than the rest of the frame.
        for spread in [6.0, 4.0, 2.0] {
            self.outline(rect.inset(spread) + Vec2::new(0.0, 2.0), radius, Color::BLACK.with_alpha(0.025), 8.0);
        }
        self.shape(rect, Shape::Rounded { radius, color }).id = Some(Id::new(Backdrop));
        self.outline(rect, radius, self.theme.border, 1.0);
    }

    pub(crate) fn rule_below(&mut self, rect: Rect, color: Color) {
        self.fill(Rect { y0: rect.y1 - 1.0, ..rect }, color);
    }

    pub(crate) fn rule_right(&mut self, rect: Rect, color: Color) {
        self.fill(Rect { x0: rect.x1 - 1.0, ..rect }, color);
    }

    pub(crate) fn dot(&mut self, rect: Rect, color: Color) {
        self.shape(rect, Shape::Dot(color));
    }

    /// A wavy line along the bottom of `rect`.
    pub(crate) fn squiggle(&mut self, rect: Rect, color: Color) {
        self.shape(rect, Shape::Squiggle(color));
    }

    /// A path that lies in `rect`.
    pub(crate) fn stroke(&mut self, rect: Rect, path: BezPath, color: Color, width: f64) {
        self.shape(rect, Shape::Stroke(path, color, width));
    }

    /// Draws `icon` in the middle of `rect`.
    pub(crate) fn icon(&mut self, rect: Rect, icon: Icon, color: Color) {
        self.shape(rect, Shape::Icon(icon, color));
    }

    /// An icon that takes its place from the left of `row`.
    pub(crate) fn icon_left(&mut self, row: &mut Rect, icon: Icon, color: Color) {
        self.icon(row.cut_left(ICON), icon, color);
        row.cut_left(6.0);
    }

    pub(crate) fn clipped<T>(&mut self, rect: Rect, draw: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.clip;
        self.clip = outer.intersect(rect.round());
        let result = draw(self);
        self.clip = outer;
        result
    }

    /// The height that `draw` would cut from `column`.
    pub(crate) fn measure(&mut self, column: Rect, draw: impl FnOnce(&mut Self, &mut Rect)) -> f64 {
        let (frame, parent) = (std::mem::take(&mut self.frame), self.parent.take());
        self.frame.is_trial = true;
        let mut rest = column.endless();
        draw(self, &mut rest);
        (self.frame, self.parent) = (frame, parent);
        rest.y0 - column.y0
    }

    /// Starts a layer that hides everything so far from mouse, keyboard and screen reader.
    pub(crate) fn modal(&mut self) {
        let nodes = std::mem::take(&mut self.frame.nodes);
        self.frame = Frame { reachable_from: nodes.len(), nodes, unsettled: self.frame.unsettled, ..Frame::default() };
    }
}
