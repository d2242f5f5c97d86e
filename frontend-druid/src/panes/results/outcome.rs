//! What one tab's run has given so far.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::desk::LastResult;
use ide99_core::{ConnectionId, ErrorCode, Failure, sql};
use ide99_workbench::plan::Plan;
use ide99_workbench::{Done, Purpose, RunEvent, Sorting, Table};

use super::message::Page;
use super::rows::Rows;
use crate::widgets::Scroll;

/// Of a script's results, the last few are kept.
const MOST_RESULTS: usize = 5;
const MOST_NOTES: usize = 500;

pub(super) enum Note {
    Notice(String),
    /// So many notices.
    LeftOut(u64),
    Done(String, Done),
}

#[derive(Clone)]
struct Run {
    connection: ConnectionId,
    sql: Arc<str>,
    purpose: Purpose,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub page: Page,
    /// Of a page of text, or of the inspector.
    pub scroll: Scroll,
    pub results: Vec<Rows>,
    /// They outlast the next run.
    pub pinned: Vec<Rows>,
    pub notes: Vec<Note>,
    /// How many notes before these are no longer kept.
    pub earlier: u64,
    /// The start of the statement at which the script stopped.
    pub stopped_at: Option<String>,
    pub plan: Option<Arc<Plan>>,
    pub failure: Option<Failure>,
    pub elapsed: Option<Duration>,
    run: Option<Run>,
    /// All of this stays until that run has something to show, so that nothing flickers.
    next: Option<Run>,
}

impl Outcome {
    pub(super) fn start(&mut self, connection: ConnectionId, sql: Arc<str>, purpose: Purpose) {
        self.next = Some(Run { connection, sql, purpose });
    }

    pub(super) fn is_blank(&self) -> bool {
        self.page == Page::Messages
            && self.notes.is_empty()
            && self.pinned.is_empty()
            && self.failure.is_none()
            && self.elapsed.is_none()
    }

    pub(super) fn turn_to(&mut self, page: Page) {
        (self.page, self.scroll) = (page, Scroll::default());
    }

    pub(super) fn script(&self) -> Option<&str> {
        self.run.as_ref().map(|run| &*run.sql)
    }

    pub(super) fn rows(&self) -> Option<&Rows> {
        self.results.iter().chain(&self.pinned).find(|rows| self.page == rows.page)
    }

    pub(super) fn rows_mut(&mut self) -> Option<&mut Rows> {
        let page = self.page;
        self.all_rows().find(|rows| page == rows.page)
    }

    pub(super) fn all_rows(&mut self) -> impl Iterator<Item = &mut Rows> {
        self.results.iter_mut().chain(&mut self.pinned)
    }

    /// A result that is unpinned is closed.
    pub(super) fn toggle_pin(&mut self) {
        if let Some(at) = self.results.iter().position(|rows| rows.page == self.page) {
            let is_free = |page: &Page| self.pinned.iter().all(|rows| rows.page != *page);
            self.page = (1..).map(Page::Pinned).find(is_free).unwrap_or_default();
            self.pinned.push_mut(self.results.remove(at)).page = self.page;
        } else {
            self.pinned.retain(|rows| rows.page != self.page);
            self.page = self.results.last().or(self.pinned.last()).map_or(Page::Messages, |rows| rows.page);
        }
    }

    pub(super) fn can_copy(&self) -> bool {
        self.rows().is_some() || self.page == Page::Plan || self.page == Page::Messages && self.failure.is_some()
    }

    pub(super) fn take(&mut self, event: &RunEvent) {
        if let Some(run) = self.next.take_if(|_| !matches!(event, RunEvent::Confirm { .. } | RunEvent::Review(_))) {
            *self = Self { run: Some(run), pinned: std::mem::take(&mut self.pinned), ..Self::default() };
        }
        match event {
            RunEvent::Confirm { .. } | RunEvent::Review(_) | RunEvent::Paused | RunEvent::Aside(_) => {}
            RunEvent::Rows(number, table) => self.take_rows(*number, table),
            RunEvent::Notice(text) => self.note(Note::Notice(text.clone())),
            RunEvent::NoticesLeftOut(count) => self.note(Note::LeftOut(*count)),
            RunEvent::Done(summary, done) => self.note(Note::Done(summary.clone(), done.clone())),
            RunEvent::Stopped(stop) => {
                let statement = self.run.as_ref().and_then(|run| run.sql.get(stop.statement.clone()));
                (self.page, self.stopped_at) = (Page::Messages, statement.map(sql::summary));
            }
            RunEvent::Failed(_, failure) => {
                self.failure = Some(failure.clone());
                if failure.code != ErrorCode::Cancelled {
                    self.page = Page::Messages;
                }
            }
            RunEvent::Plan(plan, _) => (self.plan, self.page) = (Some(plan.clone()), Page::Plan),
            RunEvent::Ended { elapsed, .. } => self.elapsed = Some(*elapsed),
        }
    }

    fn take_rows(&mut self, number: usize, table: &Table) {
        if self.results.last().is_none_or(|last| last.page != Page::Rows(number)) {
            self.results.drain(..self.results.len().saturating_sub(MOST_RESULTS - 1));
            self.results.push(Rows::new(number, self.run.as_ref().map(|run| run.sql.clone())));
            self.page = Page::Rows(number);
        }
        if let Some(rows) = self.results.last_mut() {
            rows.grid.sort = None;
            rows.change(|sheet| sheet.table = table.clone());
        }
    }

    fn note(&mut self, note: Note) {
        let dropped = self.notes.drain(..self.notes.len().saturating_sub(MOST_NOTES - 1));
        self.earlier += dropped.map(|old| if let Note::LeftOut(count) = old { count } else { 1 }).sum::<u64>();
        self.notes.push(note);
    }

    /// An answer for a result that has grown or been replaced meanwhile is dropped.
    pub(super) fn sorted(&mut self, Sorting { table, column, descending }: &Sorting) {
        let is_it =
            |rows: &&mut Rows| rows.grid.sort == Some((*column, *descending)) && rows.table().has_rows_of(table);
        self.all_rows().filter(is_it).for_each(|rows| rows.change(|sheet| sheet.table = table.clone()));
    }

    /// For when a sort has failed, so that no header claims an order that the rows lack.
    pub(super) fn unsort(&mut self) {
        if let Some(rows) = self.rows_mut() {
            rows.grid.sort = None;
            rows.change(|sheet| sheet.table = sheet.table.unsorted());
        }
    }

    /// What `result_last_get` would give of it.
    pub(super) fn for_agents(&self) -> Option<LastResult> {
        let Run { connection, sql, purpose } = self.run.clone()?;
        let outcome = match (&self.failure, self.results.last().map(|rows| rows.table().clone())) {
            (Some(failure), table) if table.is_none() || failure.code != ErrorCode::Cancelled => Err(failure.clone()),
            _ if purpose.is_plan() => return None,
            (_, table) => Ok(Arc::new(table.unwrap_or_else(Table::nothing)) as _),
        };
        Some(LastResult { connection, sql, outcome, selected: None })
    }
}
