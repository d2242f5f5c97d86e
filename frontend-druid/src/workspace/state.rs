//! What the workspace holds.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use ide99_core::{ConnectionId, visible};
use ide99_profile::Settings;

use super::message;
use crate::desk::OnShow;
use crate::keys::Clipboard;
use crate::pane::{EDITOR, Effect, Model, Pane};
use crate::panes;
use crate::strings::Strings;
use crate::widgets::{Command, Fonts, Frame, Id, Input, Point, Preedit, Size};

/// The place in the list of the pane that is modal, or `None` for the window beneath.
pub(super) type Layer = Option<usize>;

pub(crate) struct Workspace {
    /// For the shell to carry out.
    pub effects: Vec<Effect>,
    pub model: Model,
    pub commands: Vec<Command>,
    pub clipboard: Box<dyn Clipboard>,
    pub(super) panes: Vec<Box<dyn Pane>>,
    pub(super) locale: String,
    /// The connections that were open when the window last closed.
    pub(super) remembered: Vec<ConnectionId>,
    pub(super) demo_problem: Option<String>,
    /// What the file dialog is open for.
    pub(super) choosing: Option<Box<dyn FnOnce(PathBuf) -> Id>>,

    /// Each layer keeps its own, so closing a dialog gives the focus back.
    pub(super) focus: HashMap<Layer, Id>,
    pub(super) input: Input,
    pub(super) preedit: Preedit,
    pub(super) pressed_at: Point,
    /// While the mouse rests on something that has a tooltip.
    pub(super) hovered_since: Option<Instant>,

    /// `None` until the shell has given the window a size.
    pub(super) fonts: Option<Fonts>,
    pub(super) size: Size,
    pub(super) sidebar_width: f64,
    /// The editor's part of the height that it shares with the results.
    pub(super) editor_share: f64,
    pub(super) frame: Frame,
    pub(super) is_laid_out: bool,
    pub(super) is_painted: bool,
}

impl Workspace {
    pub(crate) fn new(settings: Settings, locale: String, clipboard: Box<dyn Clipboard>) -> Self {
        let model = Model {
            strings: Strings::new(settings.language, &locale),
            settings,
            screen: EDITOR,
            connections: Default::default(),
            tab: Default::default(),
            connection: None,
            is_data_tab: false,
            staged: Default::default(),
            transfer: None,
            names: HashMap::new(),
            hidden: HashMap::new(),
            sessions: HashMap::new(),
            agents: Default::default(),
            is_demo_starting: false,
        };
        let panes = panes::all(&model);
        Self {
            effects: Vec::new(),
            commands: panes.iter().flat_map(|pane| pane.commands()).chain(message::commands()).collect(),
            clipboard,
            panes,
            locale,
            remembered: Vec::new(),
            demo_problem: None,
            choosing: None,
            focus: HashMap::new(),
            input: Input::default(),
            preedit: Preedit::default(),
            pressed_at: Point::ZERO,
            hovered_since: None,
            fonts: None,
            size: Size::ZERO,
            sidebar_width: model.settings.sidebar_width.into(),
            editor_share: f64::from(model.settings.editor_percent) / 100.0,
            frame: Frame::default(),
            is_laid_out: false,
            is_painted: false,
            model,
        }
    }

    /// Something may look different now.
    pub(super) fn touch(&mut self) {
        (self.is_laid_out, self.is_painted) = (false, false);
    }

    pub(crate) fn wants_paint(&self) -> bool {
        !self.is_painted
    }

    pub(super) fn layer(&self) -> Layer {
        self.panes.iter().rposition(|pane| pane.is_modal())
    }

    pub(crate) fn focus(&self) -> Option<&Id> {
        self.focus.get(&self.layer())
    }

    pub(crate) fn title(&self) -> String {
        let connection = self.model.link().map(|link| visible(&link.name).into_owned());
        let own = self.panes.iter().rev().filter_map(|pane| pane.title(&self.model));
        own.chain(connection).chain(["ide99".to_owned()]).collect::<Vec<_>>().join(" — ")
    }

    #[cfg(test)]
    pub(crate) fn pane<P: Pane>(&mut self) -> &mut P {
        self.touch();
        self.panes.iter_mut().find_map(|pane| (&mut **pane as &mut dyn std::any::Any).downcast_mut()).unwrap()
    }

    pub(crate) fn on_show(&self) -> OnShow {
        let mut on_show = OnShow::default();
        self.panes.iter().for_each(|pane| pane.share(&mut on_show));
        on_show
    }
}
