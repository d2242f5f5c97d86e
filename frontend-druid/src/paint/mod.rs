//! An immediate-mode layer over one druid widget.
//!
//! The views run from top to bottom for every frame. They draw, and they note which rectangle stands for which
//! `Action`. The same code runs without a canvas to bring those notes up to date or to deliver a drag.

mod code;
mod controls;
mod cut;
mod field;
mod fonts;
mod icons;
mod scrolling;
mod text;
pub(crate) mod theme;

use druid::kurbo::{Affine, BezPath, Circle};
use druid::piet::{LineCap, LineJoin, Piet, StrokeStyle};
use druid::{Color, Point, Rect, RenderContext, Vec2};

pub(crate) use code::line_height;
pub(crate) use controls::{Button, Look, tone_icon};
pub(crate) use cut::Cut;
pub(crate) use fonts::Fonts;
pub(crate) use icons::Icon;
use theme::{ICON, Theme};

use crate::app::{Action, Area};
use crate::strings::Strings;

/// A rectangle that reacts to the mouse.
pub(crate) struct Hit {
    pub rect: Rect,
    pub action: Action,
    pub tip: Option<String>,
}

/// What the last pass over the views left behind. A modal layer clears it, so nothing beneath can be reached.
#[derive(Default)]
pub(crate) struct Frame {
    pub hits: Vec<Hit>,
    pub focus_order: Vec<Action>,
    pub scrollers: Vec<(Rect, Area)>,
    /// A size learnt while drawing has moved something that was already drawn.
    pub unsettled: bool,
    /// The labels and paragraphs that are wholly in view.
    #[cfg(test)]
    pub texts: Vec<String>,
}

impl Frame {
    pub(crate) fn hit_at(&self, point: Point) -> Option<&Hit> {
        self.hits.iter().rev().find(|hit| hit.rect.contains(point))
    }

    pub(crate) fn rect_of(&self, action: &Action) -> Option<Rect> {
        self.hits.iter().find(|hit| hit.action == *action).map(|hit| hit.rect)
    }
}

/// The mouse pressed on, or dragged from, an area.
#[derive(Clone, Copy)]
pub(crate) struct Drag {
    pub at: Point,
    pub from: Point,
    /// The number of clicks on the press itself; 0 while moving.
    pub clicks: u8,
    /// Whether the selection grows instead of starting anew.
    pub extend: bool,
}

#[derive(Default)]
pub(crate) struct Pointer {
    pub hovered: Option<Action>,
    pub pressed: Option<Action>,
    pub drag: Option<Drag>,
    pub wheel: Option<(Area, Vec2)>,
    /// The last input came from the keyboard, so buttons show the focus.
    pub keyboard: bool,
}

pub(crate) struct Ui<'a, 'p> {
    pub canvas: Option<&'a mut Piet<'p>>,
    pub fonts: &'a mut Fonts,
    pub theme: &'static Theme,
    pub strings: &'a Strings,
    pub pointer: &'a Pointer,
    pub focus: Action,
    pub clip: Rect,
    pub frame: Frame,
}

impl Ui<'_, '_> {
    pub(crate) fn tr(&self, id: &str) -> String {
        self.strings.get(id)
    }

    fn shows(&self, rect: Rect) -> bool {
        rect.x1 >= self.clip.x0 && rect.x0 <= self.clip.x1 && rect.y1 >= self.clip.y0 && rect.y0 <= self.clip.y1
    }

    pub(crate) fn fill(&mut self, rect: Rect, color: Color) {
        if let Some(canvas) = &mut self.canvas {
            canvas.fill(rect.intersect(self.clip).round(), &color);
        }
    }

    pub(crate) fn rounded(&mut self, rect: Rect, radius: f64, color: Color) {
        if let Some(canvas) = &mut self.canvas {
            canvas.fill(rect.round().to_rounded_rect(radius), &color);
        }
    }

    pub(crate) fn outline(&mut self, rect: Rect, radius: f64, color: Color, width: f64) {
        if let Some(canvas) = &mut self.canvas {
            canvas.stroke(rect.round().inset(-width / 2.0).to_rounded_rect(radius), &color, width);
        }
    }

    /// A bordered box.
    pub(crate) fn panel(&mut self, rect: Rect, color: Color) {
        self.rounded(rect, theme::RADIUS, color);
        self.outline(rect, theme::RADIUS, self.theme.border, 1.0);
    }

    /// A box that floats above the rest.
    pub(crate) fn popup(&mut self, rect: Rect, radius: f64, color: Color) {
        // Stacked translucent outlines: a real blur costs more than the rest of the frame.
        for spread in [6.0, 4.0, 2.0] {
            self.outline(rect.inset(spread) + Vec2::new(0.0, 2.0), radius, Color::BLACK.with_alpha(0.025), 8.0);
        }
        self.rounded(rect, radius, color);
        self.outline(rect, radius, self.theme.border, 1.0);
        self.hit(rect, Action::Nothing);
    }

    pub(crate) fn rule_below(&mut self, rect: Rect, color: Color) {
        self.fill(Rect { y0: rect.y1 - 1.0, ..rect }, color);
    }

    pub(crate) fn rule_right(&mut self, rect: Rect, color: Color) {
        self.fill(Rect { x0: rect.x1 - 1.0, ..rect }, color);
    }

    pub(crate) fn dot(&mut self, rect: Rect, color: Color) {
        if let Some(canvas) = &mut self.canvas {
            canvas.fill(Circle::new(rect.center(), 3.5), &color);
        }
    }

    /// A wavy line along the bottom of `rect`.
    pub(crate) fn squiggle(&mut self, rect: Rect, color: Color) {
        let shown = rect.intersect(self.clip);
        let mut wave = BezPath::new();
        wave.move_to((shown.x0, rect.y1 - 1.5));
        for step in 1..=(shown.width() / 2.5) as u32 {
            wave.line_to((shown.x0 + f64::from(step) * 2.5, rect.y1 - 1.5 - f64::from(step % 2) * 2.0));
        }
        if let Some(canvas) = &mut self.canvas {
            canvas.stroke(wave, &color, 1.2);
        }
    }

    /// Draws `icon` in the middle of `rect`.
    pub(crate) fn icon(&mut self, rect: Rect, icon: Icon, color: Color) {
        if self.shows(rect)
            && let Some(canvas) = &mut self.canvas
            && let Ok(path) = BezPath::from_svg(icon.0)
        {
            let round = StrokeStyle::new().line_cap(LineCap::Round).line_join(LineJoin::Round);
            let corner = (rect.center() - Vec2::new(ICON, ICON) / 2.0).round();
            canvas.stroke_styled(Affine::translate(corner.to_vec2()) * path, &color, 1.25, &round);
        }
    }

    /// An icon that takes its place from the left of `row`.
    pub(crate) fn icon_left(&mut self, row: &mut Rect, icon: Icon, color: Color) {
        self.icon(row.cut_left(ICON), icon, color);
        row.cut_left(6.0);
    }

    pub(crate) fn clipped<T>(&mut self, rect: Rect, draw: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.clip;
        self.clip = outer.intersect(rect.round());
        let saved = self.canvas.as_mut().is_some_and(|canvas| canvas.save().is_ok());
        if let Some(canvas) = &mut self.canvas {
            canvas.clip(self.clip);
        }
        let result = draw(self);
        if saved && let Some(Err(error)) = self.canvas.as_mut().map(|canvas| canvas.restore()) {
            tracing::warn!(%error, "could not restore the clip");
        }
        self.clip = outer;
        result
    }

    /// The height that `draw` would cut from `column`.
    pub(crate) fn measure(&mut self, column: Rect, draw: impl FnOnce(&mut Self, &mut Rect)) -> f64 {
        let (canvas, frame) = (self.canvas.take(), std::mem::take(&mut self.frame));
        let mut rest = column.endless();
        draw(self, &mut rest);
        (self.canvas, self.frame) = (canvas, frame);
        rest.y0 - column.y0
    }

    /// Makes `rect` stand for `action`, and says whether the mouse is over it.
    pub(crate) fn hit(&mut self, rect: Rect, action: Action) -> bool {
        let hovered = self.pointer.hovered.as_ref() == Some(&action);
        self.frame.hits.push(Hit { rect: rect.intersect(self.clip), action, tip: None });
        hovered
    }

    /// Gives the latest hit a tooltip.
    pub(crate) fn tip(&mut self, text: String) {
        if let Some(hit) = self.frame.hits.last_mut() {
            hit.tip = Some(text);
        }
    }

    /// Adds a stop for the Tab key, and says whether it has the focus.
    pub(crate) fn focusable(&mut self, action: Action) -> bool {
        let focused = self.focus == action;
        if !self.frame.focus_order.contains(&action) {
            self.frame.focus_order.push(action);
        }
        focused
    }

    /// Makes `rect` a place to drag from, and returns the drag if this pass delivers one.
    pub(crate) fn draggable(&mut self, rect: Rect, action: Action) -> Option<Drag> {
        let drag = self.pointer.drag.filter(|_| self.pointer.pressed.as_ref() == Some(&action));
        self.hit(rect, action);
        drag
    }

    /// Starts a layer that hides everything drawn so far from mouse and keyboard.
    pub(crate) fn modal(&mut self, outside: Action) {
        self.frame = Frame { unsettled: self.frame.unsettled, ..Frame::default() };
        self.hit(self.clip, outside);
    }
}
