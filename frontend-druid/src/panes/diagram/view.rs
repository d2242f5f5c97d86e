//! The diagram's screen. Only the cards and edges in view are drawn.

use ide99_workbench::diagram::{Card, LINE, PADDING};
use piet_common::kurbo::{Affine, BezPath};

use super::state::{Diagram, Message, Part, SCREEN, bounds};
use crate::pane::Model;
use crate::pane::looks::{environment_badge, screen_header};
use crate::widgets::theme::{CONTROL, Font, L, S, Tone};
use crate::widgets::{Button, Cut, Field, Icon, Menu, Node, Point, Rect, Role, Trigger, Ui};

/// Smaller text is a blur, and is left out.
const SMALLEST_TEXT: f64 = 5.0;
/// More are drawn straight, which is several times quicker.
const MOST_CURVES: usize = 200;
/// Past this, only the selected table's are drawn: the rest would be a grey wall.
const MOST_EDGES: usize = 400;

impl Diagram {
    pub(super) fn show(&mut self, ui: &mut Ui, mut rect: Rect, model: &Model) {
        let mut row = screen_header(ui, &mut rect, SCREEN);
        let mut tools = row.cut_right(520.0);
        ui.label_left(&mut row, &self.subject(), Font::Strong, ui.theme.text, S);
        if let Some(link) = self.connection.and_then(|id| model.connections.get(id)).filter(|_| row.width() > 120.0) {
            environment_badge(ui, &mut row, link.saved.environment);
            ui.label_left(&mut row, &link.name, Font::Small, ui.theme.muted, L);
        }
        ui.button_right(
            &mut tools,
            Button::tool(Icon::EXPORT, Message::Export).enabled(!self.drawing.cards.is_empty()),
        );
        for (icon, message) in [
            (Icon::REFRESH, Message::Refresh),
            (Icon::FIT, Message::Fit),
            (Icon::PLUS, Message::Zoom(1)),
            (Icon::MINUS, Message::Zoom(-1)),
        ] {
            ui.button_right(&mut tools, Button::tool(icon, message));
        }
        ui.button_right(&mut tools, Button::tool(Icon::FORM, Message::Columns).chosen(self.shows_columns));
        ui.field(
            tools.cut_right(230.0).middle(CONTROL),
            Field::new(ui.tr("diagram-search-hint"), Part::Search).search(),
            &mut self.typed,
        );
        let count = match self.typed.is_empty() {
            true => ui.strings.counted("diagram-tables", self.drawing.cards.len() as u64),
            false => ui.strings.counted("find-matches", self.matches.len() as u64),
        };
        tools.cut_right(S);
        ui.label_right(&mut tools, &count, Font::Small, ui.theme.muted, 0.0);
        let node = Node::new(Role::List, rect).part(Part::Canvas).named(ui.tr(SCREEN.title)).menu(Menu(SCREEN.title));
        ui.within(node, |ui| match &self.problem {
            _ if self.is_loading => {
                let row = ui.placeholder(rect, Icon::CLOCK, &ui.tr("list-loading"), "");
                ui.button_centered(row, Button::new(ui.tr("button-cancel"), Message::Stop));
            }
            Some(why) => _ = ui.placeholder(rect, Icon::WARNING, &ui.tr("diagram-failed"), why),
            None if self.drawing.cards.is_empty() => _ = ui.placeholder(rect, Icon::TABLE, &ui.tr("diagram-empty"), ""),
            None => {
                self.take_mouse(ui, rect);
                ui.clipped(rect, |ui| self.canvas(ui, rect));
            }
        });
        ui.home(Part::Canvas);
    }

    /// A drag pans, and the wheel zooms.
    fn take_mouse(&mut self, ui: &mut Ui, rect: Rect) {
        let (width, height) = self.drawing.size;
        if !std::mem::replace(&mut self.is_fitted, true) {
            self.scale = (rect.width() / width).min(rect.height() / height).clamp(0.03, 1.0);
            self.centre = Point::new(width / 2.0, height / 2.0);
        }
        let card = ui
            .input
            .pressed
            .as_ref()
            .and_then(|id| if let Some(Message::Open(card)) = id.get() { *card } else { None });
        if let Some(drag) = ui.input.drag.filter(|_| card.is_some() || ui.drag(Part::Canvas).is_some()) {
            if drag.clicks > 0 {
                (self.grabbed, self.selected) = (self.centre, card.or(self.selected));
            }
            self.centre = self.grabbed - (drag.at - drag.from) / self.scale;
        }
        if let Some(by) = ui.wheel_over(rect, Part::Canvas) {
            self.zoom((-by.y / 400.0).exp(), Some(ui.input.pointer - rect.center()));
        }
        self.centre = Point::new(self.centre.x.clamp(0.0, width), self.centre.y.clamp(0.0, height));
    }

    fn canvas(&self, ui: &mut Ui, rect: Rect) {
        let view = Affine::translate(rect.center().to_vec2())
            * Affine::scale(self.scale)
            * Affine::translate(-self.centre.to_vec2());
        let is_seen = |bounds: Rect| bounds.inflate(1.0, 1.0).intersect(rect).area() > 0.0;
        let curves =
            self.drawing.edges.iter().map(|edge| (edge.curve.map(|point| view * Point::from(point)), edge.tables));
        let curves: Vec<_> = curves.filter(|([a, .., d], _)| is_seen(Rect::from_points(*a, *d))).collect();
        let (mut plain, mut chosen, mut dots) = (BezPath::new(), BezPath::new(), Vec::new());
        for ([a, b, c, d], tables) in &curves {
            let is_chosen = self.selected.is_some_and(|table| tables.contains(&table));
            if is_chosen || curves.len() <= MOST_EDGES {
                let path = if is_chosen { &mut chosen } else { &mut plain };
                path.move_to(*a);
                if is_chosen || curves.len() <= MOST_CURVES {
                    path.curve_to(*b, *c, *d)
                } else {
                    path.line_to(*d)
                }
                dots.extend((self.scale > 0.6 && rect.contains(*a)).then_some((*a, is_chosen)));
            }
        }
        ui.stroke(rect, plain, ui.theme.faint.with_alpha(0.45), 1.0);
        ui.stroke(rect, chosen, ui.theme.accent, 1.75);
        for (at, is_chosen) in dots {
            ui.dot(Rect::from_center_size(at, (8.0, 8.0)), if is_chosen { ui.theme.accent } else { ui.theme.faint });
        }
        let ends = self.drawing.edges.iter().map(|edge| edge.tables);
        let near: Vec<_> = ends.filter(|ends| self.selected.is_some_and(|it| ends.contains(&it))).flatten().collect();
        for (at, card) in self.drawing.cards.iter().enumerate() {
            let placed = view.transform_rect_bbox(bounds(card));
            if is_seen(placed) {
                self.card(ui, placed, (at, card), near.contains(&at));
            }
        }
    }

    fn card(&self, ui: &mut Ui, rect: Rect, (at, card): (usize, &Card), is_near: bool) {
        let (theme, scale, is_selected) = (ui.theme, self.scale, self.selected == Some(at));
        let mut node =
            Node::new(Role::Row, rect).id(Message::Open(Some(at))).on(Trigger::DoubleClick).selected(is_selected);
        let table = &self.diagram.tables[at];
        node.tip = Some(match ui.is_hovered(Message::Open(Some(at))) {
            true => {
                let columns =
                    table.columns.iter().take(24).map(|column| format!("{}: {}", column.name, column.type_name));
                [table.name.to_string()]
                    .into_iter()
                    .chain(table.comment.clone())
                    .chain(columns)
                    .collect::<Vec<_>>()
                    .join("\n")
            }
            false => String::new(),
        });
        ui.within(node.named(card.title.clone()), |ui| {
            let size = (12.0 * scale).floor();
            let ink = if is_selected || is_near {
                theme.accent
            } else if self.matches.contains(&at) {
                theme.warning
            } else {
                theme.border
            };
            ui.fill(rect, ink);
            let inside = rect.round().inset(if is_selected { -2.0 } else { -1.0 });
            ui.fill(inside, theme.raised);
            ui.fill(
                inside.with_size((inside.width(), inside.height().min((LINE + 2.0) * scale))),
                theme.wash(Tone::Accent),
            );
            if size < SMALLEST_TEXT {
                return;
            }
            let (font, mut column) = (Font::Code(size as u8), rect.padded(PADDING * scale, 0.0));
            ui.label(column.cut_top((LINE + 4.0) * scale), &card.title, font, theme.text);
            for line in &card.lines {
                let mut row = column.cut_top(LINE * scale);
                ui.label_right(&mut row, &line.type_name, font, theme.faint, 0.0);
                ui.label(row, &line.name, font, if line.is_key { theme.warning } else { theme.text });
            }
        });
    }
}
