//! A script that stopped part of the way: what it left, and going on from there.

use ide99_core::sql;
use ide99_workbench::{Purpose, Stop, Transaction};

use super::state::Editor;
use super::tab::{Script, Tab};
use crate::pane::{Context, Phase, Session};
use crate::strings::Strings;

/// How far after the mark its statement is looked for.
const NEARBY: usize = 16 << 10;

impl Tab {
    pub(super) fn stop_script(&mut self, stop: &Stop) {
        let Some(script @ Script { sql, lines_before, .. }) = &self.run.script else { return };
        self.buffer.mark = self
            .run_start()
            .zip(stop.resume)
            .map(|(start, resume)| start + script.as_written(resume)..start + script.as_written(sql.len()));
        self.run.stopped = Some((stop.clone(), lines_before + sql[..stop.statement.start].matches('\n').count() + 1));
    }

    pub(super) fn describe_stop(&self, strings: &Strings, session: Session) -> Option<String> {
        let (Stop { number, total, committed, uncommitted, .. }, line) = self.run.stopped.as_ref()?;
        let [line, number, total] = [line, number, total].map(ToString::to_string);
        let rest = match session.transaction {
            Transaction::Open => "script-pending",
            Transaction::Failed => "script-doomed",
            Transaction::Idle => "script-uncommitted",
        };
        let sentences = [
            Some(strings.with("script-stopped", &[("line", &line), ("number", &number), ("total", &total)])),
            Some(
                strings
                    .counted(if self.run.is_unsure { "script-unsure" } else { "script-committed" }, *committed as u64),
            ),
            (*uncommitted > 0).then(|| strings.counted(rest, *uncommitted as u64)),
        ];
        (session.phase == Phase::Idle).then(|| sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    /// The line, from 1, at which the stopped script would go on.
    pub(super) fn resume_line(&self, session: Session) -> Option<usize> {
        let mark = self.buffer.mark.clone().filter(|_| self.run.stopped.is_some() && session.phase == Phase::Idle)?;
        let nearby = self.buffer.slice(mark.start..mark.end.min(mark.start + NEARBY));
        let first = sql::parts(&nearby).next().map_or(0, |part| part.span.start);
        Some(self.buffer.line_of(mark.start + first) + 1)
    }

    pub(super) fn can_skip(&self) -> bool {
        self.run.stopped.as_ref().is_some_and(|(stop, _)| stop.resumes_at_statement && stop.number < stop.total)
    }
}

impl Editor {
    /// Runs the rest of the script as it now reads. A failed transaction is rolled back, and run again from its start.
    pub(super) fn resume(&mut self, skip: bool, cx: &mut Context) {
        let tab = self.tab();
        let Some(mut rest) = tab.buffer.mark.clone() else { return };
        if skip {
            rest.start += sql::parts(&tab.buffer.slice(rest.clone())).next().map_or(0, |part| part.end);
        }
        let script = tab.filled(Script::of(&tab.buffer, rest, Purpose::Execute));
        if cx.model.session(tab.id).transaction == Transaction::Failed {
            self.run_aside("ROLLBACK", cx);
            self.tab_mut().run.next = Some(script);
        } else {
            self.tab_mut().start(script, cx);
        }
    }
}
