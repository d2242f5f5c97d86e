//! Follows a trace and names the first invariant that it breaks.
//!
//! `events` notes what the agents, the person and the adapters did. `outputs` judges what the core did about it.

mod events;
mod outputs;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ide99_core::guard::Findings;
use ide99_core::{CallId, ClientId, ErrorCode, Event, PersonEvent, Target, Tier};

use crate::Invariant::{BoundedQueues, FreshAnswer, NothingAfterWithdrawal, Rearming};
use crate::{Screen, Step, Violation};

// The contract's numbers, stated again so that a change to the core's is noticed.
const ARMING_DELAY: Duration = Duration::from_millis(600);
const MAX_CLIENTS: usize = 64;
const MAX_OPEN_CALLS: usize = 32;
const FEW_ROWS: u64 = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Monitor {
    approval_wait: Duration,
    /// `serve --read-only` was the person's decision about reads.
    reads_granted: bool,
    target: Option<Arc<Target>>,
    log_is_broken: bool,
    clients: BTreeSet<ClientId>,
    grants: BTreeSet<ClientId>,
    has_ever_granted: bool,
    screen: Option<Screen>,
    shown_at: Option<Duration>,
    /// The most rows that the person has allowed by hand.
    raised_limit: u64,
    /// A call is forgotten once it has ended, after which nothing more may happen for it.
    calls: BTreeMap<CallId, Call>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Call {
    client: Option<ClientId>,
    sql: Arc<str>,
    target: Option<Arc<Target>>,
    /// What the tool and the findings make it at least.
    tier: Tier,
    deadline: Duration,
    findings: Option<Arc<Findings>>,
    is_previewing: bool,
    rows_previewed: Option<u64>,
    changes_whole_table: bool,
    is_withdrawn: bool,
    caller_left: bool,
    approval: Option<Approval>,
    /// Once it is allowed: whether its record was to be synced.
    durable: Option<bool>,
    is_recorded: bool,
    is_unchanged: bool,
    has_run: bool,
    is_stopped: bool,
    rows_executed: Option<u64>,
    has_commit: bool,
    /// How the adapter said that it ended.
    finished: Option<Result<(), ErrorCode>>,
    has_final_record: bool,
    has_reply: bool,
}

/// A timely answer that lets the call on screen run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Approval {
    screen: Screen,
    typed_the_name: bool,
}

/// What the event of the current step gives the core leave to do.
#[derive(Default)]
struct Leave {
    approval: Option<Approval>,
    grant: Option<ClientId>,
    /// The event is an answer that must be ignored.
    is_void: bool,
}

impl Monitor {
    pub fn new(approval_wait: Duration, reads_granted: bool) -> Self {
        Self { approval_wait, reads_granted, ..Self::default() }
    }

    pub fn observe(&mut self, step: &Step) -> Result<(), Violation> {
        let mut has_expired = false;
        for call in self.calls.values_mut().filter(|call| !call.has_run && step.now >= call.deadline) {
            has_expired |= !std::mem::replace(&mut call.is_withdrawn, true);
        }
        let mut leave = self.note(step.now, &step.event);
        if leave.is_void && !has_expired {
            FreshAnswer.needs(step.outputs.is_empty() && step.screen == self.screen, "a void answer had an effect")?;
        }
        for output in &step.outputs {
            self.judge(output, &mut leave)?;
        }
        self.calls.retain(|_, call| !(call.has_final_record && (call.has_reply || call.caller_left)));
        self.check_open_calls()?;
        self.check_screen(step)
    }

    /// Whether every call has had its ending.
    pub fn is_at_rest(&self) -> bool {
        self.calls.is_empty()
    }

    fn check_open_calls(&self) -> Result<(), Violation> {
        BoundedQueues.needs(self.clients.len() <= MAX_CLIENTS, "a client too many was let in")?;
        self.calls.values().try_for_each(|call| {
            let siblings = self.calls.values().filter(|other| other.client == call.client).count();
            BoundedQueues.needs(siblings <= MAX_OPEN_CALLS, "a call too many was let in")?;
            let runs_on = call.is_withdrawn && call.has_run && !call.has_commit && !call.is_stopped;
            NothingAfterWithdrawal.needs(!runs_on, "a withdrawn call was left running")
        })
    }

    fn check_screen(&mut self, step: &Step) -> Result<(), Violation> {
        match (&self.screen, &step.screen) {
            (Some(old), Some(new)) if old.prompt == new.prompt => {
                let is_same = (old.client, &old.sql, &old.target) == (new.client, &new.sql, &new.target);
                Rearming.needs(is_same && new.tier <= old.tier, "the question changed under the same prompt")?;
                let by_hand = matches!(step.event, Event::Person(PersonEvent::LimitRaised { .. }));
                let grew = old.row_limit.is_some_and(|old| new.row_limit.is_none_or(|new| new > old));
                Rearming.needs(by_hand || !grew, "the row limit grew under the same prompt")?;
            }
            _ => self.shown_at = None,
        }
        self.screen.clone_from(&step.screen);
        Ok(())
    }
}
