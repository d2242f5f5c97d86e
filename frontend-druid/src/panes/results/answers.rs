//! What the results do with the workbench's answers.

use std::path::Path;
use std::sync::Arc;

use ide99_core::data::{self, Definition, Value};
use ide99_core::{ConnectionId, ErrorCode, Failure};
use ide99_workbench::{Answer, CellsUpdate, LinkJob, LinkState, LinkUpdate, RunEvent, TabId, Wanted};

use super::editing::Editor;
use super::message::Edit;
use super::rowset::Tracing;
use super::state::{Last, Results, tab_of};
use super::tab::{Loading, Tab, Why};
use super::texts::describe;
use crate::pane::Context;

impl Results {
    pub(super) fn take(&mut self, connection: ConnectionId, update: &LinkUpdate, cx: &mut Context) {
        match update {
            LinkUpdate::Run(tab, RunEvent::Aside(answer)) => self.take_answer(*tab, answer, cx),
            LinkUpdate::Run(tab, event) => self.take_event(*tab, event, cx),
            LinkUpdate::Definition(wanted, found) => {
                let tabs = self.tabs.values_mut().filter(|tab| tab.connection == Some(connection));
                tabs.for_each(|tab| tab.take_definition(wanted, found, cx));
            }
            LinkUpdate::State(LinkState::Connected(_)) => self.wake(cx),
            _ => {}
        }
    }

    /// A data tab loads when it is first shown on an open connection.
    pub(super) fn wake(&mut self, cx: &mut Context) {
        let Some(tab) = self.tabs.get_mut(&cx.model.tab) else { return };
        let Some((data, connection)) = tab.data.as_ref().zip(tab.connection) else { return };
        self.last.insert(connection, Last::Data(tab.id));
        if data.state == Loading::Due {
            tab.reload(cx);
        }
    }

    /// Its sessions are gone. Staged edits stay.
    pub(super) fn reset(&mut self, connection: ConnectionId) {
        self.last.remove(&connection);
        for tab in self.tabs.values_mut().filter(|tab| tab.connection == Some(connection)) {
            (tab.running, tab.queued) = (None, None);
            tab.data.iter_mut().for_each(|data| data.state = Loading::Due);
            self.submitting.take_if(|submitting| submitting.tab == tab.id);
        }
    }

    fn take_event(&mut self, id: TabId, event: &RunEvent, cx: &mut Context) {
        let tab = tab_of(&mut self.tabs, id);
        if let RunEvent::Plan(plan, sql) = event {
            tab.keep_plan(plan, sql);
        }
        let has_ended = matches!(event, RunEvent::Ended { .. });
        if !(has_ended && tab.running.take().is_some()) {
            tab.outcome.take(event);
            if has_ended || matches!(event, RunEvent::Paused) {
                tab.trace(cx);
            }
            if has_ended || matches!(event, RunEvent::Rows(..) | RunEvent::Paused) {
                self.last.extend(tab.outcome.for_agents().map(|result| (result.connection, Last::Run(result))));
            }
        }
        if let Some((why, aside)) = tab.queued.take_if(|_| has_ended) {
            tab.ask(why, aside, cx);
        }
    }

    fn take_answer(&mut self, id: TabId, answer: &Answer, cx: &mut Context) {
        let tab = tab_of(&mut self.tabs, id);
        let Some(why) = tab.running.filter(|_| tab.queued.is_none()) else { return };
        self.submitting.take_if(|submitting| why == Why::Submit && submitting.tab == id);
        match (answer, why) {
            (Answer::Rows(page), Why::FirstPage(count)) => tab.take_page(page, Some(count), cx),
            (Answer::Rows(page), Why::NextPage) => tab.take_page(page, None, cx),
            (Answer::Rows(count), Why::Count) => {
                tab.data.iter_mut().for_each(|data| data.count = count.cell(0, 0).and_then(|it| it.parse().ok()));
            }
            (Answer::Rows(table), Why::Reload(page)) => {
                for rows in tab.outcome.all_rows().filter(|rows| rows.page == page) {
                    rows.grid.sort = None;
                    rows.change(|sheet| (sheet.table, sheet.tracing) = (table.clone(), Tracing::Waiting));
                }
                tab.trace(cx);
                self.last.extend(tab.outcome.for_agents().map(|result| (result.connection, Last::Run(result))));
            }
            (Answer::Rows(table), _) => {
                if let Some(Editor::Key { grid, .. }) = self.editing.as_mut().map(|editing| &mut editing.editor) {
                    grid.change(|sheet| sheet.table = table.clone());
                    grid.select(0, 0, false);
                    grid.scroll.follow = true;
                }
            }
            (Answer::Sorted(sorting), _) => tab.outcome.sorted(sorting),
            (Answer::Advice(advice), _) => tab.advised(advice, cx),
            (Answer::Submitted, _) => tab.submitted(cx),
            (Answer::Rejected(rejection), _) => tab.rejected(rejection, cx),
            (Answer::Exporting(rows), _) => tab.running = Some(Why::Export(*rows)),
            (Answer::Exported(path, rows), _) => tell_export(path, *rows, true, cx),
            (Answer::Failed(failure), Why::FirstPage(_) | Why::NextPage) => {
                tab.stall(failure, why != Why::NextPage, cx)
            }
            (Answer::Failed(failure), _) => {
                if why == Why::Sort {
                    tab.outcome.unsort();
                }
                tab.problem = (failure.code != ErrorCode::Cancelled).then(|| describe(&cx.model.strings, failure));
            }
        }
    }

    pub(super) fn take_cells(&mut self, update: &CellsUpdate, cx: &mut Context) {
        match update {
            CellsUpdate::Sorted(tab, sorting) => tab_of(&mut self.tabs, *tab).outcome.sorted(sorting),
            CellsUpdate::Exported(path, rows, is_whole) => tell_export(path, *rows, *is_whole, cx),
            CellsUpdate::Total(totals) => self.adding.take(totals),
            CellsUpdate::Found(ticket, cell, count) => {
                self.find.found(tab_of(&mut self.tabs, cx.model.tab), *ticket, *cell, *count);
            }
            CellsUpdate::BytesSaved(path) => cx.say(cx.with("value-saved", &[("path", &path.to_string_lossy())])),
            CellsUpdate::BytesLoaded(text) => {
                if self.editing.as_ref().is_some_and(|editing| matches!(editing.editor, Editor::File)) {
                    self.edit(&Edit::Chosen(Value::Text(text.clone())), cx);
                }
            }
        }
    }
}

impl Tab {
    /// Asks about the table of each result that has one.
    fn trace(&mut self, cx: &mut Context) {
        for rows in self.outcome.all_rows().filter(|rows| matches!(rows.grid.sheet.tracing, Tracing::Waiting)) {
            let table = data::only_table(rows.table().origins());
            if let (Ok(oid), Some(connection)) = (&table, self.connection) {
                cx.on(connection, LinkJob::Definition(Wanted::Oid(*oid)));
            }
            rows.grid.sheet.tracing = table.map_or_else(Tracing::None, Tracing::Asked);
        }
    }

    fn take_definition(&mut self, wanted: &Wanted, found: &Result<Option<Arc<Definition>>, Failure>, cx: &mut Context) {
        let oid = match (wanted, &self.data) {
            (Wanted::Name(name), Some(data)) if data.state == Loading::Describing && data.browse.table == *name => {
                return self.described(found, cx);
            }
            (Wanted::Oid(oid), None) => *oid,
            _ => return,
        };
        for rows in
            self.outcome.all_rows().filter(|rows| matches!(rows.grid.sheet.tracing, Tracing::Asked(it) if it == oid))
        {
            match found {
                Ok(Some(definition)) => rows.trace(definition.clone(), &mut self.edits),
                Ok(None) => rows.grid.sheet.tracing = Tracing::Failed(cx.tr("locked-uncommitted")),
                Err(failure) => rows.grid.sheet.tracing = Tracing::Failed(failure.message.clone()),
            }
        }
        self.show_edits(cx);
    }
}

fn tell_export(path: &Path, rows: u64, is_whole: bool, cx: &mut Context) {
    let values = [("path", &*path.to_string_lossy()), ("rows", &cx.model.strings.counted("count-rows", rows))];
    if is_whole { cx.say(cx.with("export-done", &values)) } else { cx.complain(cx.with("export-partial", &values)) }
}
