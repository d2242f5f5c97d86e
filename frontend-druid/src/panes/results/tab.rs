//! All that the results hold for one tab, and the work that they do on its session.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ide99_core::ConnectionId;
use ide99_core::data::{Browse, Definition, Edits, RowEdit};
use ide99_workbench::plan::Plan;
use ide99_workbench::{Aside, LinkJob, SessionJob, TabId};

use super::message::Page;
use super::outcome::Outcome;
use super::rows::Rows;
use crate::pane::{Context, Phase, Request};
use crate::strings::Strings;
use crate::widgets::editing::Buffer;

const UNDO_STEPS: usize = 100;

/// What an aside is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Why {
    /// With the number of rows that were asked for.
    FirstPage(usize),
    NextPage,
    Count,
    Reload(Page),
    Sort,
    Choices,
    /// With the rows written so far.
    Export(u64),
    Submit,
    Advice,
}

pub(super) struct KeptPlan {
    pub plan: Arc<Plan>,
    pub sql: Arc<str>,
    pub time: SystemTime,
}

impl KeptPlan {
    /// When it was made, and how long it ran.
    pub(super) fn describe(&self, strings: &Strings) -> String {
        let ran = self
            .plan
            .execution_ms
            .map(|ms| strings.duration(Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default()));
        format!("{} · {}", strings.time(self.time), ran.unwrap_or_else(|| strings.get("plan-unmeasured")))
    }
}

/// A data tab's own.
pub(super) struct Data {
    pub browse: Browse,
    pub definition: Option<Arc<Definition>>,
    pub state: Loading,
    pub filter: Buffer,
    pub count: Option<u64>,
    /// Where the person came from, and went back from.
    pub back: Vec<(Browse, Option<Rows>)>,
    pub forward: Vec<(Browse, Option<Rows>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loading {
    /// It waits for its connection, or to be shown.
    Due,
    Describing,
    Paging,
    /// Nothing more is fetched until the person asks.
    Stalled,
}

#[derive(Default)]
pub(super) struct Tab {
    pub id: TabId,
    pub connection: Option<ConnectionId>,
    pub outcome: Outcome,
    pub data: Option<Data>,
    /// The latest last, and the one that is shown beside it.
    pub plans: Vec<KeptPlan>,
    pub compared: Option<usize>,
    pub edits: Edits,
    earlier_edits: Vec<Edits>,
    /// The first staged row that has a fault.
    pub faulty: Option<Arc<RowEdit>>,
    /// Why the last aside failed.
    pub problem: Option<String>,
    pub running: Option<Why>,
    /// It waits for what runs to end, and makes the answer of that pointless.
    pub queued: Option<(Why, Aside)>,
}

impl Tab {
    pub(super) fn new(id: TabId) -> Self {
        Self { id, ..Self::default() }
    }

    /// False if the session has work that may not be cut short. The person is told.
    pub(super) fn ask(&mut self, why: Why, aside: Aside, cx: &mut Context) -> bool {
        let link = self.connection.and_then(|id| cx.model.connections.get(id));
        let Some(connection) = link.filter(|link| link.is_open()).map(|link| link.id) else {
            cx.complain(cx.with("run-closed", &[("name", link.map_or("", |link| &link.name))]));
            return false;
        };
        let job = match (self.running, cx.model.session(self.id).phase) {
            (None, Phase::Idle) => {
                (self.running, self.problem) = (Some(why), None);
                SessionJob::Aside(aside)
            }
            (None, Phase::Paused) if matches!(why, Why::Export(_)) => self.queue(why, aside),
            (None | Some(Why::Submit | Why::Export(_)), _) => {
                cx.say(cx.tr("run-busy"));
                return false;
            }
            _ => self.queue(why, aside),
        };
        cx.on(connection, LinkJob::Session(self.id, job));
        true
    }

    fn queue(&mut self, why: Why, aside: Aside) -> SessionJob {
        self.queued = Some((why, aside));
        SessionJob::Cancel
    }

    pub(super) fn cancel(&mut self, cx: &mut Context) {
        self.queued = None;
        self.connection.into_iter().for_each(|id| cx.on(id, LinkJob::Session(self.id, SessionJob::Cancel)));
    }

    /// One step that Ctrl+Z takes back.
    pub(super) fn stage(&mut self, edits: Edits, cx: &mut Context) {
        self.earlier_edits.drain(..self.earlier_edits.len().saturating_sub(UNDO_STEPS - 1));
        self.earlier_edits.push(std::mem::replace(&mut self.edits, edits));
        self.problem = None;
        self.show_edits(cx);
    }

    pub(super) fn can_unstage(&self) -> bool {
        !self.earlier_edits.is_empty()
    }

    pub(super) fn unstage(&mut self, cx: &mut Context) {
        self.edits = self.earlier_edits.pop().unwrap_or_default();
        self.show_edits(cx);
    }

    pub(super) fn forget_edits(&mut self, cx: &mut Context) {
        (self.edits, self.earlier_edits) = Default::default();
        self.show_edits(cx);
    }

    pub(super) fn show_edits(&mut self, cx: &mut Context) {
        self.outcome.all_rows().for_each(|rows| rows.change(|sheet| sheet.overlay(&self.edits)));
        self.faulty = self.edits.in_order().into_iter().find(|row| row.fault.is_some());
        cx.ask(Request::Staged(self.id, !self.edits.is_empty()));
    }
}
