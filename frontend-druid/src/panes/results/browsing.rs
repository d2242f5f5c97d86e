//! A data tab: its pages, its filter, and the way from one table to another.

use std::sync::Arc;

use ide99_core::data::{BadFilter, Browse, Definition, Reference};
use ide99_core::desk::LastResult;
use ide99_core::{ErrorCode, Failure};
use ide99_workbench::{Aside, LinkJob, Table, Wanted};

use super::message::{Browsing, Message, Page, Part};
use super::rows::Rows;
use super::tab::{Data, Loading, Tab, Why};
use super::texts::describe;
use crate::pane::{Context, Event, Intent, NewTab, Picking, Status};
use crate::widgets::Item;
use crate::widgets::editing::Buffer;
use crate::widgets::grid::Sheet;

pub(super) const PAGE_ROWS: usize = 500;
/// The next page is fetched once the end is this near.
const AHEAD_ROWS: usize = 100;
/// A refresh fetches the rows down to where the person is, but no more than this.
const REFRESHED_ROWS: usize = 10_000;
const REMEMBERED_PLACES: usize = 30;

impl Data {
    pub(super) fn new(browse: Browse) -> Self {
        let (filter, (definition, count, back, forward)) = (Buffer::at_end(browse.filter()), Default::default());
        Self { browse, definition, state: Loading::Due, filter, count, back, forward }
    }

    pub(super) fn sql(&self) -> String {
        self.browse.sql(self.definition.as_deref())
    }
}

impl Tab {
    pub(super) fn allows_browsing(&self, message: &Browsing) -> bool {
        let rows = self.outcome.rows().filter(|rows| rows.grid.sheet.size().0 > 0);
        match (message, &self.data) {
            (Browsing::Referenced, _) => rows.is_some_and(|rows| !ways(rows, true).is_empty()),
            (Browsing::Referring, _) => rows.is_some_and(|rows| !ways(rows, false).is_empty()),
            (Browsing::Go(_), _) => true,
            (_, None) => false,
            (Browsing::Filter(by), _) => rows.is_some_and(|rows| {
                let column = rows.grid.sheet.attribute(rows.grid.column());
                column.is_some_and(|column| by.condition(column, rows.value().map(|_| "")).is_some())
            }),
            (Browsing::ClearFilter, Some(data)) => !data.browse.filter().is_empty(),
            (Browsing::Back, Some(data)) => !data.back.is_empty(),
            (Browsing::Forward, Some(data)) => !data.forward.is_empty(),
            _ => true,
        }
    }

    pub(super) fn browse(&mut self, message: &Browsing, cx: &mut Context) {
        let Some(connection) = self.connection else { return };
        match (message, &mut self.data, self.outcome.rows()) {
            (Browsing::Referenced | Browsing::Referring, _, Some(rows)) => {
                offer(ways(rows, *message == Browsing::Referenced), cx);
            }
            (Browsing::Go(browse), None, _) => cx.tell(Event::OpenTab(NewTab::browsing(connection, browse))),
            (Browsing::Go(browse), ..) => self.go(browse.clone(), cx),
            (Browsing::FocusFilter, ..) => cx.focus(Part::Filter),
            (Browsing::Filter(by), Some(data), Some(rows)) => {
                let condition =
                    rows.grid.sheet.attribute(rows.grid.column()).and_then(|it| by.condition(it, rows.value()));
                let narrowed = condition.map(|condition| data.browse.narrowed(&condition));
                narrowed.into_iter().for_each(|browse| self.go(browse, cx));
            }
            (Browsing::ClearFilter, Some(data), _) => {
                data.filter = Buffer::default();
                self.apply_filter(cx);
            }
            (Browsing::Refresh, ..) => self.reload(cx),
            (Browsing::Count, Some(data), _) => {
                let sql = data.browse.count();
                self.ask(Why::Count, Aside::Read(sql), cx);
            }
            (Browsing::Back | Browsing::Forward, Some(data), _) => {
                let (from, to) = match message {
                    Browsing::Back => (&mut data.back, &mut data.forward),
                    _ => (&mut data.forward, &mut data.back),
                };
                let Some((browse, rows)) = from.pop() else { return };
                to.push((data.browse.clone(), self.outcome.results.pop()));
                self.outcome.results.extend(rows);
                self.turn_to(browse, cx);
            }
            (Browsing::AsQuery, Some(data), _) => {
                let (connection, sql) = (Some(connection), format!("{}\nLIMIT {PAGE_ROWS};\n", data.sql()));
                cx.tell(Event::OpenTab(NewTab { connection, sql, ..NewTab::default() }));
            }
            (Browsing::Import, Some(data), _) => cx.send(Intent::Import(connection, data.browse.table.clone())),
            _ => {}
        }
    }

    pub(super) fn apply_filter(&mut self, cx: &mut Context) {
        match self.data.as_ref().map(|data| (data.browse.filtered(&data.filter.text()), &data.browse)) {
            Some((Ok(browse), old)) if browse == *old => self.reload(cx),
            Some((Ok(browse), _)) => self.go(browse, cx),
            Some((Err(BadFilter), _)) => self.problem = Some(cx.tr("filter-bad")),
            None => {}
        }
    }

    /// Ascending, then descending, then in the key's order.
    pub(super) fn sort_on_server(&mut self, column: usize, cx: &mut Context) {
        let (Some(data), Some(rows)) = (&self.data, self.outcome.rows_mut()) else { return };
        rows.grid.cycle_sort(column);
        let sort =
            rows.grid.sort.map(|(column, descending)| (rows.grid.sheet.heading(column).0.to_owned(), descending));
        let mut browse = data.browse.clone();
        browse.sort = sort;
        rows.grid.select(0, rows.grid.cursor.column, false);
        rows.grid.scroll.y.offset = 0.0;
        self.turn_to(browse, cx);
    }

    /// Within one table the columns stay as they are arranged.
    fn go(&mut self, browse: Browse, cx: &mut Context) {
        let Some(data) = &mut self.data else { return };
        let left = self.outcome.results.pop();
        if let Some(old) = left.as_ref().filter(|_| data.browse.table == browse.table) {
            let mut rows = Rows::new(0, None);
            rows.change(|sheet| sheet.table = Table::new(old.table().columns().to_vec()));
            (rows.grid.shown, rows.grid.frozen) = (old.grid.shown.clone(), old.grid.frozen);
            (rows.grid.is_form, rows.grid.scroll.x) = (old.grid.is_form, old.grid.scroll.x);
            rows.grid.select(0, old.grid.cursor.column, false);
            self.outcome.results.push(rows);
        }
        data.back.drain(..data.back.len().saturating_sub(REMEMBERED_PLACES - 1));
        data.back.push((data.browse.clone(), left));
        data.forward.clear();
        self.turn_to(browse, cx);
    }

    fn turn_to(&mut self, browse: Browse, cx: &mut Context) {
        let Some(data) = &mut self.data else { return };
        data.definition.take_if(|_| data.browse.table != browse.table);
        (data.filter, data.browse) = (Buffer::at_end(browse.filter()), browse);
        self.show_edits(cx);
        self.reload(cx);
    }

    /// The definition is read first, as the table may have changed.
    pub(super) fn reload(&mut self, cx: &mut Context) {
        let Some(data) = &mut self.data else { return };
        (data.state, data.count, self.problem) = (Loading::Due, None, None);
        cx.tell(Event::Browsed { tab: self.id, title: data.browse.table.name.clone(), sql: data.sql() });
        let link = self.connection.and_then(|id| cx.model.connections.get(id));
        if let Some(link) = link.filter(|link| link.is_open() && link.status != Status::Connecting) {
            data.state = Loading::Describing;
            cx.on(link.id, LinkJob::Definition(Wanted::Name(data.browse.table.clone())));
        }
    }

    pub(super) fn described(&mut self, found: &Result<Option<Arc<Definition>>, Failure>, cx: &mut Context) {
        let Some(data) = &mut self.data else { return };
        let definition = match found {
            Ok(Some(definition)) => definition,
            Ok(None) => {
                let message = cx.with("data-missing", &[("table", &data.browse.table.to_string())]);
                return self.stall(&Failure::new(ErrorCode::SqlError, message), true, cx);
            }
            Err(failure) => return self.stall(failure, true, cx),
        };
        (data.definition, data.state) = (Some(definition.clone()), Loading::Paging);
        cx.tell(Event::Browsed { tab: self.id, title: data.browse.table.name.clone(), sql: data.sql() });
        let seen = self.outcome.rows().map_or(0, |rows| rows.grid.furthest_row() + AHEAD_ROWS);
        let count = seen.next_multiple_of(PAGE_ROWS).clamp(PAGE_ROWS, REFRESHED_ROWS);
        let sql = data.browse.page(definition, (0, count), |_| None);
        if !self.ask(Why::FirstPage(count), Aside::Read(sql), cx) {
            self.stall(&Failure::new(ErrorCode::Busy, cx.tr("run-busy")), true, cx);
        }
    }

    /// Without its first page, the rows on show would be those of another query.
    pub(super) fn stall(&mut self, failure: &Failure, is_first_page: bool, cx: &mut Context) {
        self.data.iter_mut().for_each(|data| data.state = Loading::Stalled);
        self.problem = Some(describe(&cx.model.strings, failure));
        if is_first_page {
            self.outcome.failure = Some(failure.clone());
            let empty = |rows: &mut Rows| rows.change(|sheet| sheet.table = Table::new(sheet.table.columns().to_vec()));
            self.outcome.results.iter_mut().for_each(empty);
        }
    }

    /// `first` is how many rows were asked for, if this is the first page.
    pub(super) fn take_page(&mut self, page: &Table, first: Option<usize>, cx: &mut Context) {
        let Some((data, definition)) = self.data.as_ref().and_then(|data| Some((data, data.definition.clone()?)))
        else {
            return;
        };
        if data.state != Loading::Paging {
            return;
        } else if self.outcome.results.is_empty() {
            self.outcome.results.push(Rows::new(0, None));
        }
        (self.outcome.page, self.outcome.failure) = (Page::Rows(0), None);
        let rows = &mut self.outcome.results[0];
        if first.is_none() && rows.table().origins() != page.origins() {
            return self.reload(cx);
        }
        rows.change(|sheet| {
            if first.is_some() {
                sheet.table = page.clone()
            } else {
                sheet.table.append(page)
            }
            sheet.table.set_complete(page.is_complete() && page.row_count() < first.unwrap_or(PAGE_ROWS));
        });
        let position = |name: &str| page.columns().iter().position(|column| column.name == name);
        rows.grid.sort = data.browse.sort.as_ref().and_then(|(name, descending)| Some((position(name)?, *descending)));
        rows.trace(definition, &mut self.edits);
        self.show_edits(cx);
    }

    pub(super) fn page_on(&mut self, cx: &mut Context) {
        let (Some(data), Some(rows), None) = (&self.data, self.outcome.rows(), self.running) else { return };
        let (table, count) = (rows.table(), rows.table().row_count());
        let is_near = rows.grid.furthest_row() + AHEAD_ROWS >= rows.grid.sheet.size().0;
        let is_due = data.state == Loading::Paging && !table.is_complete() && count > 0 && is_near;
        if let Some(definition) = data.definition.as_ref().filter(|_| is_due) {
            let last = |name: &str| table.cell(count - 1, table.columns().iter().position(|it| it.name == name)?);
            let sql = data.browse.page(definition, (count, PAGE_ROWS), last);
            self.ask(Why::NextPage, Aside::Read(sql), cx);
        }
    }

    /// The rows as they were fetched, so never a staged edit.
    pub(super) fn data_for_agents(&self) -> Option<LastResult> {
        let (data, connection) = (self.data.as_ref()?, self.connection?);
        let is_loaded = data.state == Loading::Stalled
            || data.state == Loading::Paging
                && !matches!(self.running, Some(Why::FirstPage(_)))
                && self.queued.is_none();
        let (outcome, selected) = match (&self.outcome.failure, self.outcome.rows()) {
            _ if !is_loaded => (Ok(Arc::new(Table::default()) as _), None),
            (Some(failure), _) => (Err(failure.clone()), None),
            (None, rows) => {
                let (rows, fetched) =
                    (rows?, |row: usize| row.saturating_sub(rows.map_or(0, |it| it.grid.sheet.added())));
                let selection = rows.grid.selection().0;
                (Ok(Arc::new(rows.table().clone()) as _), Some(fetched(selection.start)..fetched(selection.end)))
            }
        };
        Some(LastResult { connection, sql: data.sql().into(), outcome, selected })
    }
}

/// Where the cursor's row leads: to the rows that it refers to, or else to those that refer to it. Of the first, those
/// of the cursor's column come alone.
fn ways(rows: &Rows, outwards: bool) -> Vec<(String, Browse)> {
    let (sheet, row) = (&rows.grid.sheet, rows.grid.cursor.row);
    let Some(source) = sheet.source() else { return Vec::new() };
    let own = sheet.attribute(rows.grid.column()).map(|column| &column.name);
    let has_own = |key: &&Reference| outwards && key.columns.iter().any(|(column, _)| Some(column) == own);
    let keys = if outwards { &source.table.references } else { &source.table.referrers };
    let is_narrowed = keys.iter().any(|key| has_own(&key));
    let way = |key: &Reference| {
        let values = key.columns.iter().map(|(own, other)| Some((&**other, sheet.cell(row, source.position(own)?)?)));
        let names: Vec<_> = key.columns.iter().map(|(own, other)| if outwards { &**own } else { other }).collect();
        Some((names.join(", "), Browse::matching(key.table.clone(), values.collect::<Option<Vec<_>>>()?.into_iter())))
    };
    keys.iter().filter(|key| !is_narrowed || has_own(key)).filter_map(way).collect()
}

fn offer(mut ways: Vec<(String, Browse)>, cx: &mut Context) {
    let go = |browse| Message::Browse(Browsing::Go(browse));
    if let Some((_, only)) = (ways.len() == 1).then(|| ways.pop()).flatten() {
        return cx.send(go(only));
    }
    let items = ways.into_iter().map(|(columns, browse)| Item::new(browse.table.to_string(), columns, go(browse)));
    cx.tell(Event::Pick(Picking::Search(cx.tr("data-pick-table"), items.collect())));
}
