//! What is drawn, and which part of it is in view.

use std::path::PathBuf;
use std::sync::Arc;

use ide99_core::{ConnectionId, Failure};
use ide99_workbench::Drawn;
use ide99_workbench::diagram::{self, Card, Drawing};

use crate::pane::Screen;
use crate::widgets::editing::Buffer;
use crate::widgets::{Icon, Point, Rect, Vec2};

pub(super) const SCREEN: Screen = Screen { title: "screen-diagram", icon: Icon::PLAN };
/// More tables start without their columns, so that all their names can be read at once.
const MOST_WITH_COLUMNS: usize = 16;

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    OfSchema,
    /// That table's rows, or else the selected one's.
    Open(Option<usize>),
    Neighbours,
    Refresh,
    Stop,
    Zoom(i8),
    Fit,
    Columns,
    Search,
    /// Among the matches, or else all tables.
    Step(isize),
    Export,
    ExportTo(PathBuf),
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    Canvas,
    Search,
}

#[derive(Default)]
pub(crate) struct Diagram {
    pub(super) connection: Option<ConnectionId>,
    pub(super) drawn: Option<Drawn>,
    pub(super) is_loading: bool,
    pub(super) problem: Option<String>,
    pub(super) diagram: Arc<diagram::Diagram>,
    pub(super) drawing: Drawing,
    pub(super) shows_columns: bool,
    /// The point of the drawing that is in the middle of the view, and where it was when a drag began.
    pub(super) centre: Point,
    pub(super) grabbed: Point,
    pub(super) scale: f64,
    /// False until a frame has scaled the whole drawing to the view.
    pub(super) is_fitted: bool,
    pub(super) selected: Option<usize>,
    pub(super) typed: Buffer,
    pub(super) matches: Vec<usize>,
}

pub(super) fn bounds(card: &Card) -> Rect {
    Rect::from_origin_size((card.left, card.top), (card.width, card.height))
}

impl Diagram {
    pub(super) fn subject(&self) -> String {
        match &self.drawn {
            Some(Drawn::Schema(name)) => name.clone(),
            Some(Drawn::Table(name)) => name.name.clone(),
            None => String::new(),
        }
    }

    pub(super) fn take(&mut self, found: &Result<Arc<diagram::Diagram>, Failure>) {
        (self.is_loading, self.problem) = (false, found.as_ref().err().map(|failure| failure.message.clone()));
        self.diagram = found.clone().unwrap_or_default();
        self.draw(self.diagram.tables.len() <= MOST_WITH_COLUMNS);
        self.selected =
            self.diagram.tables.iter().position(|table| self.drawn == Some(Drawn::Table(table.name.clone())));
        self.matches.clear();
    }

    pub(super) fn draw(&mut self, with_columns: bool) {
        (self.drawing, self.shows_columns) = (self.diagram.draw(with_columns), with_columns);
        match self.selected.filter(|_| self.is_fitted) {
            Some(table) => self.turn_to(table),
            None => self.is_fitted = false,
        }
    }

    /// `at` is a place that stays, counted from the middle of the view.
    pub(super) fn zoom(&mut self, factor: f64, at: Option<Vec2>) {
        let (old, at) = (self.scale.max(0.03), at.unwrap_or_default());
        self.scale = (old * factor).clamp(0.03, 2.0);
        self.centre += at / old - at / self.scale;
    }

    fn turn_to(&mut self, table: usize) {
        let Some(card) = self.drawing.cards.get(table) else { return };
        (self.selected, self.centre, self.scale) = (Some(table), bounds(card).center(), self.scale.max(0.9));
    }

    /// By a table's name, and then by a column's.
    pub(super) fn search(&mut self) {
        let (typed, tables) = (self.typed.text().trim().to_lowercase(), &self.diagram.tables);
        let has = |name: &str| !typed.is_empty() && name.to_lowercase().contains(&typed);
        let is_match =
            |at: &usize| has(&tables[*at].name.name) || tables[*at].columns.iter().any(|column| has(&column.name));
        self.matches = (0..tables.len()).filter(is_match).collect();
        self.matches.sort_by_key(|at| (!has(&tables[*at].name.name), tables[*at].name.name.len()));
        self.selected = None;
        self.matches.first().copied().into_iter().for_each(|table| self.turn_to(table));
    }

    pub(super) fn step(&mut self, by: isize) {
        let order = if self.typed.is_empty() { (0..self.drawing.cards.len()).collect() } else { self.matches.clone() };
        let now = order.iter().position(|table| Some(*table) == self.selected);
        let next = now.map_or(0, |now| (now as isize + by).rem_euclid(order.len() as isize) as usize);
        order.get(next).into_iter().for_each(|table| self.turn_to(*table));
    }
}
