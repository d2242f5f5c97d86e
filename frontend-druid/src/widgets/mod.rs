//! What views are made of. Nothing here knows of databases.
//!
//! A view runs from top to bottom for every frame and leaves a tree of [`Node`]s. That one tree is painted, takes the
//! mouse, orders the focus, and is what tests and screen readers read.

mod area;
mod code;
mod command;
mod controls;
mod cut;
mod dialog;
pub(crate) mod editing;
mod field;
mod fonts;
pub(crate) mod grid;
mod icons;
mod id;
mod listing;
mod node;
mod paint;
mod preedit;
mod scroll;
mod scrolling;
mod text;
pub(crate) mod theme;
mod ui;

pub(crate) use area::Area;
pub(crate) use code::line_height;
pub(crate) use command::{Command, Item, MAIN_MENU, Menu};
pub(crate) use controls::{Button, Look, tone_icon};
pub(crate) use cut::Cut;
pub(crate) use field::Field;
pub(crate) use fonts::Fonts;
pub(crate) use icons::Icon;
pub(crate) use id::{Id, Identity};
pub(crate) use listing::{Hue, Listing, Span};
pub(crate) use node::{Caret, Frame, Node, Role, Trigger};
pub(crate) use paint::paint;
pub(crate) use piet_common::Color;
pub(crate) use piet_common::kurbo::{Point, Rect, Size, Vec2};
pub(crate) use preedit::Preedit;
pub(crate) use scroll::{List, Scroll, next_stop};
pub(crate) use text::clip_middle;
pub(crate) use ui::{Drag, Held, Input, Ui};
