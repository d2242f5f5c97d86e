//! A script that stopped part of the way: what it left, and going on from there.

use ide99_core::{ErrorCode, sql};
use ide99_workbench::{Purpose, Stop, Transaction};

use super::run::{Phase, Request};
use super::tabs::Tab;
use super::{App, Screen};
use crate::strings::Strings;

/// How far after the mark its statement is looked for.
const NEARBY: usize = 16 << 10;

pub(crate) struct Stopped {
    pub stop: Stop,
    /// From 1, as it was when the script started.
    pub line: usize,
    pub summary: String,
}

impl Stopped {
    pub(crate) fn describe(&self, strings: &Strings, tab: &Tab) -> String {
        let is_unsure = tab.run.outcome.failure.as_ref().is_some_and(|it| it.code == ErrorCode::OutcomeUnknown);
        let Stop { number, total, committed, uncommitted, .. } = self.stop;
        let [line, number, total] = [self.line, number, total].map(|count| count.to_string());
        let rest = match tab.transaction {
            Transaction::Open => "script-pending",
            Transaction::Failed => "script-doomed",
            Transaction::Idle => "script-uncommitted",
        };
        let sentences = [
            Some(strings.with("script-stopped", &[("line", &line), ("number", &number), ("total", &total)])),
            Some(strings.counted(if is_unsure { "script-unsure" } else { "script-committed" }, committed as u64)),
            (uncommitted > 0).then(|| strings.counted(rest, uncommitted as u64)),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

impl Tab {
    /// The line, from 1, at which the stopped script would go on.
    pub(crate) fn resume_line(&self) -> Option<usize> {
        let mark =
            self.buffer.mark.clone().filter(|_| self.run.outcome.stopped.is_some() && self.run.phase == Phase::Idle)?;
        let nearby = self.buffer.slice(mark.start..mark.end.min(mark.start + NEARBY));
        let first = sql::parts(&nearby).next().map_or(0, |part| part.span.start);
        Some(self.buffer.line_of(mark.start + first) + 1)
    }

    pub(crate) fn can_skip(&self) -> bool {
        let stop = self.run.outcome.stopped.as_ref().map(|stopped| &stopped.stop);
        stop.is_some_and(|stop| stop.resumes_at_statement && stop.number < stop.total)
    }
}

impl App {
    /// Runs the rest of the script as it now reads. A failed transaction is rolled back, and run again from its start.
    pub(super) fn resume(&mut self, skip: bool) {
        let tab = self.tab();
        let is_offered = self.screen == Screen::Editor && tab.resume_line().is_some() && (!skip || tab.can_skip());
        let Some(mut rest) = tab.buffer.mark.clone().filter(|_| is_offered) else { return };
        if skip {
            rest.start += sql::parts(&tab.buffer.slice(rest.clone())).next().map_or(0, |part| part.end);
        }
        let request = Request::of(&tab.buffer, rest, Purpose::Execute);
        if tab.transaction == Transaction::Failed {
            self.run_aside("ROLLBACK");
            self.tab_mut().run.next = Some(request);
        } else {
            self.start(self.active, request);
        }
    }
}
