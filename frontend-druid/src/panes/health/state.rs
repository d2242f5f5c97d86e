//! The last checks, and the connection that they are of.

use std::sync::Arc;

use ide99_core::{ConnectionId, Failure};
use ide99_workbench::LinkJob;

use crate::pane::{Context, Screen};
use crate::widgets::{Icon, Scroll};

pub(super) const SCREEN: Screen = Screen { title: "screen-health", icon: Icon::PULSE };

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    Refresh,
    Cancel,
    /// The statements that the indicator at this place suggests.
    OpenFix(usize),
}

#[derive(Debug, PartialEq)]
pub(super) struct Checks;

#[derive(Default)]
pub(crate) struct Health {
    pub(super) connection: Option<ConnectionId>,
    /// `None` while the checks run.
    pub(super) report: Option<Result<Arc<ide99_workbench::Health>, Failure>>,
    pub(super) scroll: Scroll,
}

impl Health {
    /// Only while the screen is on show.
    pub(super) fn check(&mut self, cx: &mut Context) {
        (self.connection, self.report) = (cx.model.connection, None);
        if let Some(link) = cx.model.open_link().filter(|_| cx.model.screen == SCREEN) {
            cx.on(link.id, LinkJob::Health);
        }
    }
}
