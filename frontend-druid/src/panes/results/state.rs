//! The outcomes of all tabs, and what the messages do to them.

use std::collections::HashMap;
use std::path::Path;

use ide99_core::ConnectionId;
use ide99_core::desk::LastResult;
use ide99_workbench::{Format, Job, LinkJob, RunEvent, SessionJob, TabId, Table};

use super::message::{EXPORT_MENU, Message, Page, Part};
use super::outcome::Outcome;
use super::texts::describe;
use crate::keys::Chord;
use crate::pane::{Context, EDITOR, Intent, Request};
use crate::widgets::Id;

#[derive(Default)]
pub(crate) struct Results {
    pub(super) outcomes: HashMap<TabId, Outcome>,
    /// What `result_last_get` gives.
    pub(super) last: HashMap<ConnectionId, LastResult>,
    pub(super) is_inspecting: bool,
    pub(super) sample_lines: usize,
    /// While the file dialog is open.
    exporting: Option<(Table, Format)>,
}

impl Results {
    pub(super) fn take(&mut self, tab: TabId, event: &RunEvent) {
        let outcome = self.outcomes.entry(tab).or_default();
        outcome.take(event);
        if matches!(event, RunEvent::Rows(..) | RunEvent::Paused | RunEvent::Ended { .. }) {
            self.last.extend(outcome.for_agents().map(|result| (result.connection, result)));
        }
    }

    pub(super) fn update(&mut self, message: &Message, cx: &mut Context) {
        let (tab, session) = (cx.model.tab, cx.model.session(cx.model.tab));
        let outcome = self.outcomes.entry(tab).or_default();
        let mut tell_session = |job| session.connection.map(|id| cx.on(id, LinkJob::Session(tab, job)));
        match (message, outcome.rows_mut()) {
            (Message::Focus, _) => {
                cx.send(Intent::Show(EDITOR));
                cx.focus(Part::Page);
            }
            (Message::Turn(page), _) => outcome.turn_to(*page),
            (Message::FetchMore, _) => _ = tell_session(SessionJob::FetchMore),
            (Message::StopFetching, _) => _ = tell_session(SessionJob::Cancel),
            (Message::Sort(column), Some(rows)) if !session.is_running() => {
                rows.grid.cycle_sort(column.unwrap_or(rows.grid.cursor.column));
                let (statement, table) = (rows.number, rows.grid.sheet.unsorted());
                match rows.grid.sort {
                    Some((column, descending)) => cx.job(Job::Sort { tab, statement, table, column, descending }),
                    None => rows.grid.sheet = table,
                }
            }
            (Message::SelectAll, Some(rows)) => _ = rows.grid.key(&Chord::parse("ctrl+a")),
            (&Message::Copy { header }, Some(shown)) => {
                let (rows, columns) = shown.grid.selection();
                cx.job(Job::Copy { table: shown.grid.sheet.clone(), header, rows, columns });
            }
            (Message::Copy { .. }, None) => {
                let plan = outcome.plan.as_ref().filter(|_| outcome.page == Page::Plan).map(|plan| plan.text());
                let failure = outcome.failure.as_ref().map(|failure| describe(&cx.model.strings, failure));
                plan.or(failure).into_iter().for_each(|text| cx.clipboard.put(&text));
            }
            (Message::Inspect, Some(rows)) => {
                (self.is_inspecting, rows.grid.scroll.follow) = (!self.is_inspecting, true)
            }
            (Message::ExportMenu, _) => cx.ask(Request::Menu(EXPORT_MENU, Id::new(Message::ExportMenu))),
            (Message::Export(format), Some(rows)) => {
                self.exporting = Some((rows.grid.sheet.clone(), *format));
                let name = format!("result.{}", format.extension());
                cx.ask(Request::ChooseFile(Some(name), Box::new(|path| Id::new(Message::ExportTo(path)))));
            }
            (Message::ExportTo(path), _) => {
                let Some((table, format)) = self.exporting.take() else { return };
                cx.job(Job::Export { table, format, path: path.clone() });
            }
            (Message::Sort(_) | Message::SelectAll | Message::Inspect | Message::Export(_), _) => {}
        }
    }
}

pub(super) fn tell_export(path: &Path, table: &Table, cx: &mut Context) {
    let rows = cx.model.strings.counted("count-rows", table.row_count() as u64);
    let values = [("path", &*path.to_string_lossy()), ("rows", &rows)];
    if table.is_complete() {
        cx.say(cx.with("export-done", &values));
    } else {
        cx.complain(cx.with("export-partial", &values));
    }
}
