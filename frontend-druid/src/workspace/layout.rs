//! Which slot lies where.

use ide99_profile::Theme;
use piet_common::{Piet, PietText};

use super::bars;
use super::state::Workspace;
use crate::pane::{Model, Pane, Slot};
use crate::widgets::theme::{self, CONTROL, Tone};
use crate::widgets::{Cut, Fonts, Frame, Node, Rect, Role, Size, Ui, paint};

const NARROWEST_SIDEBAR: f64 = 200.0;
const NARROWEST_SCREEN: f64 = 760.0;

#[derive(Debug, PartialEq)]
enum Edge {
    Sidebar,
    Results,
}

impl Workspace {
    pub(crate) fn resize(&mut self, text: PietText, size: Size) {
        self.fonts.get_or_insert_with(|| Fonts::new(text));
        self.size = size;
        self.touch();
    }

    pub(crate) fn paint(&mut self, canvas: &mut Piet) {
        paint(self.frame(), canvas);
        self.is_painted = true;
        self.painted();
    }

    /// The nodes as things stand.
    pub(crate) fn frame(&mut self) -> &Frame {
        if !std::mem::replace(&mut self.is_laid_out, true) {
            self.lay_out();
            if self.recover_focus() || self.frame.unsettled {
                self.lay_out();
            }
        }
        &self.frame
    }

    /// The nodes as they were last laid out.
    pub(crate) fn last_frame(&self) -> &Frame {
        &self.frame
    }

    /// Moves the focus off something that is no longer shown, and says whether it did.
    fn recover_focus(&mut self) -> bool {
        if self.frame.stops().any(|(id, _)| Some(id) == self.focus()) {
            return false;
        }
        let stops = || self.frame.stops().map(|(id, _)| id);
        let home = stops().find(|id| Some(*id) == self.frame.home.as_ref()).or(stops().next()).cloned();
        home.map(|home| self.focus.insert(self.layer(), home)).is_some()
    }

    fn lay_out(&mut self) {
        let (layer, focus, window) = (self.layer(), self.focus().cloned(), self.size.to_rect());
        let Self { model, panes, commands, input, fonts: Some(fonts), sidebar_width, editor_share, .. } = self else {
            return;
        };
        let theme = if model.settings.theme == Theme::Dark { &theme::DARK } else { &theme::LIGHT };
        let (strings, frame) = (&model.strings, Frame::default());
        let ui = &mut Ui { fonts, theme, strings, commands, input, focus, clip: window, parent: None, frame };
        let widest = (window.width() - NARROWEST_SCREEN).max(NARROWEST_SIDEBAR);
        if let Some(drag) = ui.drag(Edge::Sidebar) {
            *sidebar_width = drag.at.x.clamp(NARROWEST_SIDEBAR, widest).round();
        }
        let (mut rest, side_width) = (window, sidebar_width.min(widest));
        ui.fill(window, theme.surface);
        let top = bars::top(ui, rest.cut_top(44.0), side_width, model);
        fill(ui, panes, Slot::Top, top, model);
        let (status, side) = (rest.cut_bottom(CONTROL), rest.cut_left(side_width));
        ui.fill(side, theme.chrome);
        ui.rule_right(side, theme.border);
        fill(ui, panes, Slot::Side, Rect { x1: side.x1 - 1.0, ..side }, model);
        rest = fill(ui, panes, Slot::Banner, rest, model);
        if let Some(reason) = &self.demo_problem {
            ui.banner(&mut rest, &strings.with("window-demo-failed", &[("reason", reason)]), Tone::Danger, None);
        }
        bars::connection_banner(ui, &mut rest, model);
        if model.shows_editor() && model.is_data_tab {
            let mut below = rest;
            fill(ui, panes, Slot::Above, below.cut_top(theme::BAR), model);
            fill(ui, panes, Slot::Below, below, model);
        } else if model.shows_editor() {
            split(ui, panes, rest, editor_share, model);
        } else {
            fill(ui, panes, Slot::Screen, rest, model);
        }
        bars::status(ui, status, model, |ui, row| fill(ui, panes, Slot::Status, row, model));
        ui.add(Node::new(Role::ColumnEdge, Rect { x0: side.x1 - 1.0, x1: side.x1 + 4.0, ..side }).id(Edge::Sidebar));
        fill(ui, panes, Slot::Float, rest, model);
        layer.into_iter().for_each(|top| panes[top].view(ui, Slot::Modal, &mut window.clone(), model));
        ui.preedit(&self.preedit);
        if ui.input.is_resting {
            tooltip(ui);
        }
        self.frame = std::mem::take(&mut ui.frame);
        (self.input.drag, self.input.wheel, self.input.has_arrived) = (None, None, false);
    }

    pub(super) fn remember_sizes(&mut self) {
        let sizes = (self.sidebar_width as u16, (self.editor_share * 100.0).round() as u8);
        if sizes != (self.model.settings.sidebar_width, self.model.settings.editor_percent) {
            self.change_settings(move |settings| (settings.sidebar_width, settings.editor_percent) = sizes);
        }
    }
}

/// Offers the slot to each pane in turn, and returns what they leave of it.
fn fill(ui: &mut Ui, panes: &mut [Box<dyn Pane>], slot: Slot, mut rect: Rect, model: &Model) -> Rect {
    panes.iter_mut().for_each(|pane| pane.view(ui, slot, &mut rect, model));
    rect
}

fn split(ui: &mut Ui, panes: &mut [Box<dyn Pane>], mut rect: Rect, share: &mut f64, model: &Model) {
    // The share is of what lies under the strip of tabs.
    let (top, height) = (rect.y0 + theme::BAR, rect.height() - theme::BAR);
    if let Some(drag) = ui.drag(Edge::Results) {
        *share = ((drag.at.y - top) / height).clamp(0.1, 0.8);
    }
    fill(ui, panes, Slot::Above, rect.cut_top(theme::BAR + (height * *share).round()), model);
    fill(ui, panes, Slot::Below, rect, model);
    ui.add(Node::new(Role::RowEdge, Rect { y0: rect.y0 - 2.0, y1: rect.y0 + 4.0, ..rect }).id(Edge::Results));
}

fn tooltip(ui: &mut Ui) {
    let hovered = ui.input.hovered.as_ref().and_then(|id| ui.frame.find(id)).map(|index| &ui.frame.nodes[index]);
    let Some((anchor, text)) = hovered.and_then(|node| Some((node.seen(), node.tip.clone()?))) else { return };
    ui.tip(anchor, &text, false);
}
