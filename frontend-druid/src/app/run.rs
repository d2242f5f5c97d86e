//! Running the person's SQL, and what comes back.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ide99_core::desk::LastResult;
use ide99_core::{ErrorCode, Failure, sql};
use ide99_workbench::plan::Plan;
use ide99_workbench::{Done, Format, Job, Purpose, RunEvent, SessionJob, Stop, TabId, Table};

use super::stopped::Stopped;
use super::tabs::Tab;
use super::{App, Area, Choosing, Effect, Overlay, Pending, Question, Screen};
use crate::editor::buffer::Buffer;
use crate::editor::syntax::Listing;
use crate::grid::Grid;
use crate::strings::Strings;

/// Of a script's results, the last few are kept.
const MOST_RESULTS: usize = 5;
const MOST_MESSAGES: usize = 500;
/// A longer script is copied for `result_last_get` only when it pauses or ends.
const MOST_SHARED_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pane {
    /// By the statement's number in its script.
    Rows(usize),
    #[default]
    Messages,
    Plan,
    Sample,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    #[default]
    Idle,
    Running(Instant),
    /// The person is being asked whether to run it on production.
    Asking,
    /// The result has reached its memory limit.
    Paused,
}

pub(crate) enum Message {
    Notice(String),
    /// So many notices.
    LeftOut(u64),
    Done(String, Done),
}

pub(super) struct Request {
    sql: String,
    purpose: Purpose,
    /// The buffer's revision, and where in it the SQL starts.
    origin: Option<(u64, usize)>,
    /// The lines above it.
    lines_before: usize,
}

impl Request {
    pub(super) fn of(buffer: &Buffer, range: Range<usize>, purpose: Purpose) -> Self {
        let (origin, lines_before) = (Some((buffer.revision(), range.start)), buffer.line_of(range.start));
        Self { sql: buffer.slice(range).into_owned(), purpose, origin, lines_before }
    }
}

#[derive(Default)]
pub(crate) struct Run {
    pub phase: Phase,
    pub pane: Pane,
    pub outcome: Outcome,
    request: Option<Request>,
    /// Waits for this run to end.
    pub(super) next: Option<Request>,
    /// The outcome is still the last run's. It stays until this one has something to show, so that nothing flickers.
    stale: bool,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub results: Vec<(usize, Grid)>,
    pub messages: Vec<Message>,
    /// How many messages before these are no longer kept.
    pub earlier: u64,
    pub stopped: Option<Stopped>,
    pub plan: Option<Box<Plan>>,
    pub failure: Option<Failure>,
    /// The buffer's revision, and the bytes to underline while it lasts.
    pub underline: Option<(u64, Range<usize>)>,
    pub elapsed: Option<Duration>,
    changed_catalog: bool,
}

impl Run {
    pub(crate) fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Running(_))
    }

    pub(crate) fn grid(&self) -> Option<&Grid> {
        self.outcome.results.iter().find(|(number, _)| self.pane == Pane::Rows(*number)).map(|(_, grid)| grid)
    }

    pub(crate) fn grid_mut(&mut self) -> Option<&mut Grid> {
        self.outcome.results.iter_mut().find(|(number, _)| self.pane == Pane::Rows(*number)).map(|(_, grid)| grid)
    }

    fn take_rows(&mut self, number: usize, table: Table) {
        let results = &mut self.outcome.results;
        if results.last().is_none_or(|(last, _)| *last != number) {
            results.drain(..results.len().saturating_sub(MOST_RESULTS - 1));
            results.push((number, Grid::default()));
            self.pane = Pane::Rows(number);
        }
        results.last_mut().into_iter().for_each(|(_, grid)| grid.grow(table.clone()));
    }

    fn note(&mut self, message: Message) {
        let messages = &mut self.outcome.messages;
        let dropped = messages.drain(..messages.len().saturating_sub(MOST_MESSAGES - 1));
        self.outcome.earlier +=
            dropped.map(|old| if let Message::LeftOut(count) = old { count } else { 1 }).sum::<u64>();
        messages.push(message);
    }
}

impl Tab {
    /// Where the running SQL starts in the editor, unless the text has changed since.
    fn run_start(&self) -> Option<usize> {
        let (revision, start) = self.run.request.as_ref()?.origin?;
        (revision == self.buffer.revision()).then_some(start)
    }

    fn stop_script(&mut self, stop: Stop) {
        let Some(Request { sql, lines_before, .. }) = &self.run.request else { return };
        self.buffer.mark = self.run_start().zip(stop.resume).map(|(start, resume)| start + resume..start + sql.len());
        let line = lines_before + sql[..stop.statement.start].matches('\n').count() + 1;
        self.run.outcome.stopped = Some(Stopped { line, summary: sql::summary(&sql[stop.statement.clone()]), stop });
    }

    /// Takes the caret to a script's fault. It stays where it is within a single statement.
    fn go_to_fault(&mut self, fault: usize) {
        let is_script = self.run.request.as_ref().is_some_and(|request| sql::parts(&request.sql).nth(1).is_some());
        if let Some(start) = self.run_start().filter(|_| is_script) {
            self.buffer.place(start + fault, false);
            self.scroll.follow = true;
        }
    }
}

pub(crate) fn describe(strings: &Strings, failure: &Failure) -> String {
    let line = |id: &str, text: Option<&str>| text.map(|text| strings.with(id, &[("text", text)]));
    let lines = [
        Some(failure.message.clone()),
        line("failure-detail", failure.detail.as_deref()),
        line("failure-hint", failure.hint.as_deref()),
        failure.sqlstate.as_ref().map(|code| format!("SQLSTATE {code}")),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

impl App {
    /// The selection, or else the statement at the caret.
    pub(super) fn run_at_caret(&mut self, purpose: Purpose) {
        let buffer = &self.tab().buffer;
        let selection = Some(buffer.selection()).filter(|selection| !selection.is_empty());
        if let Some(range) = selection.or_else(|| sql::statement_at(&buffer.text(), buffer.caret())) {
            self.run_range(range, purpose);
        }
    }

    pub(super) fn run_script(&mut self) {
        self.run_range(0..self.tab().buffer.len(), Purpose::Execute);
    }

    fn run_range(&mut self, range: Range<usize>, purpose: Purpose) {
        // On another screen the person cannot see what would run.
        if self.screen == Screen::Editor && !range.is_empty() {
            self.start(self.active, Request::of(&self.tab().buffer, range, purpose));
        }
    }

    /// Runs a statement that is not in the editor.
    pub(super) fn run_aside(&mut self, sql: &str) {
        self.start(
            self.active,
            Request { sql: sql.to_owned(), purpose: Purpose::Execute, origin: None, lines_before: 0 },
        );
    }

    pub(super) fn start(&mut self, index: usize, request: Request) {
        self.popup = None;
        let (id, run) = (self.tabs[index].id, &mut self.tabs[index].run);
        match run.phase {
            Phase::Running(_) | Phase::Asking => self.say(self.strings.get("run-busy")),
            Phase::Paused => {
                run.next = Some(request);
                self.job(Job::Session(id, SessionJob::Cancel));
            }
            Phase::Idle => {
                let job = SessionJob::Run(request.sql.clone(), request.purpose);
                (run.phase, run.request, run.stale) = (Phase::Running(Instant::now()), Some(request), true);
                self.job(Job::Session(id, job));
            }
        }
    }

    pub(super) fn confirm_run(&mut self, id: TabId) {
        if let Some(index) = self.tab_index(id) {
            self.tabs[index].run.phase = Phase::Running(Instant::now());
            self.job(Job::Session(id, SessionJob::Confirm));
        }
    }

    pub(super) fn cancel(&mut self) {
        let waits_for_health = self.screen == Screen::Health && self.health.is_none();
        if self.tab().run.phase != Phase::Idle && !waits_for_health {
            self.tab_mut().run.next = None;
            self.job(Job::Session(self.tab().id, SessionJob::Cancel));
        } else {
            self.job(Job::CancelLoading);
        }
    }

    pub(super) fn fetch_more(&mut self) {
        if self.tab().run.phase == Phase::Paused {
            self.tab_mut().run.phase = Phase::Running(Instant::now());
            self.job(Job::Session(self.tab().id, SessionJob::FetchMore));
        }
    }

    pub(super) fn run_event(&mut self, id: TabId, event: RunEvent) {
        let Some(index) = self.tab_index(id) else { return };
        let run = &mut self.tabs[index].run;
        if !matches!(event, RunEvent::Confirm { .. }) && std::mem::take(&mut run.stale) {
            (run.outcome, run.pane) = (Outcome::default(), Pane::Messages);
            self.lists.retain(|area, _| !matches!(area, Area::Messages | Area::Plan));
        }
        let is_short = run.request.as_ref().is_some_and(|request| request.sql.len() <= MOST_SHARED_BYTES);
        let is_news = matches!(event, RunEvent::Paused) || is_short && matches!(event, RunEvent::Rows(..));
        match event {
            RunEvent::Confirm { sql, reasons } => {
                run.phase = Phase::Asking;
                return self.confirm_on_production(id, &sql, &reasons);
            }
            RunEvent::Rows(number, table) => run.take_rows(number, table),
            RunEvent::Paused => run.phase = Phase::Paused,
            RunEvent::Notice(text) => run.note(Message::Notice(text)),
            RunEvent::NoticesLeftOut(count) => run.note(Message::LeftOut(count)),
            RunEvent::Stopped(stop) => {
                run.pane = Pane::Messages;
                self.tabs[index].stop_script(stop);
            }
            RunEvent::Done(summary, done) => {
                run.outcome.changed_catalog |= done.changes_catalog;
                run.note(Message::Done(summary, done));
            }
            RunEvent::Failed(range, failure) => {
                let cancelled = failure.code == ErrorCode::Cancelled;
                let origin = run.request.as_ref().and_then(|request| request.origin).filter(|_| !cancelled);
                run.outcome.underline =
                    origin.map(|(revision, start)| (revision, start + range.start..start + range.end));
                run.outcome.failure = Some(failure);
                if !cancelled {
                    run.pane = Pane::Messages;
                    self.tabs[index].go_to_fault(range.start);
                }
            }
            RunEvent::Plan(plan) => (run.outcome.plan, run.pane) = (Some(plan), Pane::Plan),
            RunEvent::Ended { transaction, elapsed } => {
                (run.phase, run.outcome.elapsed) = (Phase::Idle, Some(elapsed));
                let recovered = run.outcome.failure.is_none() && self.link.as_ref().is_some_and(|link| link.is_down());
                let (refresh, next) = (run.outcome.changed_catalog || recovered, run.next.take());
                self.tabs[index].transaction = transaction;
                self.share_result(index);
                if refresh {
                    self.job(Job::Catalog);
                }
                return next.into_iter().for_each(|request| self.start(index, request));
            }
        }
        if is_news {
            self.share_result(index);
        }
    }

    /// Makes this tab's outcome the one that `result_last_get` gives.
    fn share_result(&mut self, index: usize) {
        let Run { outcome, request, .. } = &self.tabs[index].run;
        let (Some(link), Some(request)) = (&self.link, request) else { return };
        let table = outcome.results.last().map(|(_, grid)| grid.table.clone());
        let outcome = match (&outcome.failure, table) {
            (Some(failure), table) if table.is_none() || failure.code != ErrorCode::Cancelled => Err(failure.clone()),
            _ if request.purpose != Purpose::Execute => return,
            (_, table) => Ok(Arc::new(table.unwrap_or_else(Table::nothing)) as _),
        };
        self.last_result = Some(LastResult { connection: link.id, sql: request.sql.clone(), outcome });
    }

    fn confirm_on_production(&mut self, tab: TabId, sql: &str, reasons: &[ide99_core::reason::Reason]) {
        let name = self.link.as_ref().map_or("", |link| &link.saved.name);
        let question = Question {
            title: self.strings.with("question-production", &[("name", name)]),
            text: crate::phrases::reasons(&self.strings, &reasons[..reasons.len().min(4)], "\n"),
            sql: Some(Listing::sql(sql)),
            yes: "button-run-anyway",
            then: Pending::Run(tab),
        };
        self.open_overlay(Overlay::Question(question), super::Action::Dismiss);
    }

    pub(super) fn sort(&mut self, column: usize) {
        let (tab, run) = (self.tab().id, &mut self.tab_mut().run);
        let (Pane::Rows(statement), false) = (run.pane, run.is_running()) else { return };
        let Some(grid) = run.grid_mut() else { return };
        grid.cycle_sort(column);
        match (grid.sort, grid.table.unsorted()) {
            (Some((column, descending)), table) => self.job(Job::Sort { tab, statement, table, column, descending }),
            (None, table) => grid.table = table,
        }
    }

    /// An answer for a result that has grown or been replaced meanwhile is dropped.
    pub(super) fn sorted(&mut self, id: TabId, statement: usize, table: Table, sort: (usize, bool)) {
        let results = self.tabs.iter_mut().filter(|tab| tab.id == id).flat_map(|tab| &mut tab.run.outcome.results);
        for (_, grid) in results.filter(|(number, grid)| *number == statement && grid.sort == Some(sort)) {
            if grid.table.has_rows_of(&table) {
                grid.table = table.clone();
            }
        }
    }

    /// The selected cells, or else the plan or the error that the pane shows.
    pub(super) fn copy_result(&mut self, header: bool) {
        let run = &self.tab().run;
        if let Some(grid) = run.grid() {
            let (rows, columns) = grid.selection();
            return self.job(Job::Copy { table: grid.table.clone(), header, rows, columns });
        }
        let text = match run.pane {
            Pane::Plan => run.outcome.plan.as_ref().map(|plan| plan.text()),
            _ => run.outcome.failure.as_ref().map(|failure| describe(&self.strings, failure)),
        };
        self.effects.extend(text.map(Effect::Copy));
    }

    pub(super) fn choose_to_export(&mut self, format: Format) {
        if let Some(grid) = self.tab().run.grid() {
            self.choosing = Some(Choosing::Export(grid.table.clone(), format));
            self.effects.push(Effect::ChooseToSave(format!("result.{}", format.extension())));
        }
    }
}
