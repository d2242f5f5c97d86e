//! The tree that a frame leaves.

use std::ops::Range;

use piet_common::Color;
use piet_common::kurbo::{BezPath, Point, Rect};

use super::command::Menu;
use super::fonts::Layout;
use super::icons::Icon;
use super::id::{Id, Identity};
use super::theme::Font;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// Only there to be painted.
    #[default]
    Decoration,
    Label,
    Group,
    Alert,
    Dialog,
    /// Only a real key or click may act on what is inside.
    AlertDialog,
    Button,
    Switch,
    TabList,
    Tab,
    Menu,
    MenuItem,
    List,
    Row,
    Grid,
    GridRow,
    ColumnHeader,
    Cell,
    Field,
    Password,
    Editor,
    /// Text that scrolls.
    Document,
    ScrollBar,
    /// An edge to drag sideways.
    ColumnEdge,
    /// An edge to drag up and down.
    RowEdge,
}

impl Role {
    pub(crate) fn takes_text(self) -> bool {
        matches!(self, Self::Field | Self::Password | Self::Editor)
    }
}

/// When the mouse sends a node's id as a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Trigger {
    #[default]
    Never,
    Click,
    DoubleClick,
}

/// What is painted in a node's rectangle.
pub(super) enum Shape {
    Fill(Color),
    Rounded {
        radius: f64,
        color: Color,
    },
    Outline {
        radius: f64,
        color: Color,
        width: f64,
    },
    Dot(Color),
    Squiggle(Color),
    /// With the line's width.
    Stroke(BezPath, Color, f64),
    Icon(Icon, Color),
    Text(Layout),
}

#[derive(Default)]
pub(crate) struct Node {
    /// An earlier node of the frame.
    pub parent: Option<usize>,
    pub role: Role,
    pub rect: Rect,
    /// Nothing of it is seen or reached outside this.
    pub clip: Rect,
    pub id: Option<Id>,
    pub trigger: Trigger,
    /// Its name, where the labels inside it do not give one. For a label that is cut, the whole text.
    pub label: String,
    /// A text's contents; for the editor, the lines in view. A password has none.
    pub value: Option<String>,
    /// The selected bytes of `value`.
    pub selection: Range<usize>,
    pub tip: Option<String>,
    /// What a right click on it, or on anything inside, opens.
    pub menu: Option<Menu>,
    /// The Tab key stops here.
    pub is_stop: bool,
    /// The Tab key goes to it, and does not move the focus.
    pub takes_tab: bool,
    pub is_disabled: bool,
    /// Selected, or switched on.
    pub is_selected: bool,
    /// `None` for what cannot be expanded.
    pub is_expanded: Option<bool>,
    pub(super) shape: Option<Shape>,
}

impl Node {
    pub(crate) fn new(role: Role, rect: Rect) -> Self {
        Self { role, rect, ..Self::default() }
    }

    pub(crate) fn id(self, id: impl Identity) -> Self {
        Self { id: Some(Id::new(id)), ..self }
    }

    /// A click sends `message`.
    pub(crate) fn sends(self, message: impl Identity) -> Self {
        Self { trigger: Trigger::Click, ..self.id(message) }
    }

    pub(crate) fn on(self, trigger: Trigger) -> Self {
        Self { trigger, ..self }
    }

    pub(crate) fn disabled(self, is_disabled: bool) -> Self {
        Self { is_disabled, ..self }
    }

    /// A part that takes the focus, and with it the keys.
    pub(crate) fn part(self, part: impl Identity) -> Self {
        Self { is_stop: true, ..self.id(part) }
    }

    pub(crate) fn named(self, label: String) -> Self {
        Self { label, ..self }
    }

    pub(crate) fn menu(self, menu: Menu) -> Self {
        Self { menu: Some(menu), ..self }
    }

    pub(crate) fn selected(self, is_selected: bool) -> Self {
        Self { is_selected, ..self }
    }

    pub(crate) fn seen(&self) -> Rect {
        self.rect.intersect(self.clip)
    }

    /// Its own words: a label's as they are shown.
    pub(crate) fn text(&self) -> &str {
        match &self.shape {
            Some(Shape::Text(layout)) if self.role == Role::Label => piet_common::TextLayout::text(&**layout),
            _ => &self.label,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Caret {
    pub rect: Rect,
    pub font: Font,
    pub is_secret: bool,
}

#[derive(Default)]
pub(crate) struct Frame {
    /// Parents before their children, in the order of painting.
    pub nodes: Vec<Node>,
    /// The nodes before this lie under a modal layer, and nothing can reach them.
    pub reachable_from: usize,
    /// What takes the wheel.
    pub scrollers: Vec<(Rect, Id)>,
    /// Where the focus goes when it has no other place.
    pub home: Option<Id>,
    /// Of the text that has the focus.
    pub caret: Option<Caret>,
    /// A size learnt on the way has moved something that was already placed.
    pub unsettled: bool,
    /// It is drawn only to be measured, so nothing in it should take the mouse or scroll.
    pub is_trial: bool,
}

impl Frame {
    /// With their places in `nodes`.
    pub(crate) fn reachable(&self) -> impl DoubleEndedIterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().skip(self.reachable_from)
    }

    pub(crate) fn at(&self, point: Point) -> Option<usize> {
        self.reachable().rfind(|(_, node)| node.id.is_some() && node.seen().contains(point)).map(|(index, _)| index)
    }

    pub(crate) fn find(&self, id: &Id) -> Option<usize> {
        self.reachable().find(|(_, node)| node.id.as_ref() == Some(id)).map(|(index, _)| index)
    }

    pub(crate) fn stops(&self) -> impl Iterator<Item = (&Id, &Node)> {
        self.reachable().filter(|(_, node)| node.is_stop).filter_map(|(_, node)| Some((node.id.as_ref()?, node)))
    }

    /// The node, then its parent, and so on.
    pub(crate) fn lineage(&self, index: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.nodes.get(index), |node| self.nodes.get(node.parent?))
    }

    /// All that is inside the node.
    pub(crate) fn inside(&self, index: usize) -> impl Iterator<Item = &Node> {
        self.nodes[index + 1..].iter().take_while(move |node| node.parent >= Some(index))
    }
}
