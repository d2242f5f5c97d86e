//! Sorting, arranging, searching and adding up what is fetched.

use std::ops::Range;

use ide99_core::ConnectionId;
use ide99_core::hidden::ColumnName;
use ide99_workbench::{Aside, CellsJob, Job, Sorting, TabId, Totals};

use super::message::{Look, Message, Page, Part};
use super::tab::{Tab, Why};
use crate::keys::Chord;
use crate::pane::{Context, Event, Model, Phase, Picking};
use crate::widgets::Item;
use crate::widgets::editing::Buffer;
use crate::widgets::grid::Sheet;

#[derive(Default)]
pub(super) struct Find {
    pub is_open: bool,
    pub needle: Buffer,
    /// Only the answer to the newest search counts.
    ticket: u64,
    pub count: Option<u64>,
}

/// The selection that totals are for: its tab, page, version, rows and columns.
type Selected = (TabId, Page, u64, Range<usize>, Vec<usize>);

/// One sum at a time, so that dragging over a million rows builds no queue.
#[derive(Default)]
pub(super) struct Adding {
    asked: Option<Selected>,
    is_waiting: bool,
    totals: Totals,
}

impl Tab {
    /// The table's column under the cursor, once that table's definition has been read.
    pub(super) fn source_column(&self, model: &Model) -> Option<(ConnectionId, ColumnName)> {
        let (rows, connection) = (self.outcome.rows()?, self.connection?);
        let origin = rows.table().origins().get(rows.grid.column())?;
        let traced = rows.grid.sheet.source().map(|source| &source.table).filter(|table| table.oid == origin.table);
        let table = traced.or(model.names(Some(connection)).definition(origin.table))?;
        let column = table.columns.iter().find(|column| column.number == origin.column)?.name.clone();
        Some((connection, ColumnName { schema: table.name.schema.clone()?, table: table.name.name.clone(), column }))
    }

    pub(super) fn look(&mut self, message: &Look, cx: &mut Context) {
        let Some(rows) = self.outcome.rows_mut() else { return };
        let (place, grid) = (rows.grid.cursor.column, &mut rows.grid);
        match *message {
            Look::Sort(Some(_)) if std::mem::take(&mut grid.was_dragged) => return,
            Look::Sort(column) => {
                let column = column.unwrap_or(grid.column());
                return if self.data.is_some() { self.sort_on_server(column, cx) } else { self.sort(column, cx) };
            }
            Look::SelectAll => {
                grid.key(&Chord::parse("ctrl+a"));
                return;
            }
            Look::Fold(row) => {
                return rows.inspect().and_then(|it| it.tree.as_mut()).into_iter().for_each(|it| it.toggle(row));
            }
            Look::Form => {
                grid.is_form ^= true;
                grid.select(grid.cursor.row, place, false);
                cx.focus(Part::Page);
            }
            Look::Step { forward } => {
                grid.select(grid.cursor.row.saturating_add_signed(if forward { 1 } else { -1 }), place, false)
            }
            Look::ToggleColumn(column) => grid.toggle_column(column.unwrap_or(grid.column())),
            Look::ShowAllColumns => grid.show_all_columns(),
            Look::Freeze => grid.frozen = if grid.frozen == place + 1 { 0 } else { place + 1 },
            Look::MoveColumn { right } => {
                grid.move_column(place, if right { place + 1 } else { place.saturating_sub(1) })
            }
            Look::PickColumns => {
                let item = |column: usize| {
                    let ((name, detail), toggle) = (grid.sheet.heading(column), Look::ToggleColumn(Some(column)));
                    let item = Item::new(name.to_owned(), detail.to_owned(), Message::Look(toggle));
                    Item { is_checked: grid.shown.contains(&column), is_harmless: true, ..item }
                };
                cx.tell(Event::Pick(Picking::Search(
                    cx.tr("column-pick"),
                    (0..grid.sheet.size().1).map(item).collect(),
                )));
            }
            Look::Inspect | Look::AsTree(_) | Look::Find | Look::FindNext { .. } | Look::CloseFind => {}
        }
        grid.scroll.follow = true;
    }

    fn sort(&mut self, column: usize, cx: &mut Context) {
        let Some(rows) = self.outcome.rows_mut().filter(|rows| column < rows.grid.sheet.size().1) else { return };
        let (table, sorts_here) = (rows.table().unsorted(), rows.table().sorts_here(column));
        match cx.model.session(self.id).phase {
            Phase::Running(_) if self.running.is_none() => return,
            Phase::Paused if !sorts_here => return cx.say(cx.tr("results-sort-paused")),
            _ => rows.grid.cycle_sort(column),
        }
        match rows.grid.sort {
            None => rows.change(|sheet| sheet.table = table),
            Some((column, descending)) if sorts_here => {
                cx.job(Job::Cells(CellsJob::Sort(self.id, Sorting { table, column, descending })));
            }
            Some((column, descending)) => {
                if !self.ask(Why::Sort, Aside::Sort(Sorting { table, column, descending }), cx) {
                    self.outcome.unsort();
                }
            }
        }
    }
}

impl Find {
    /// From the cursor's cell, or with `skip` from the one beside it.
    pub(super) fn search(&mut self, tab: &Tab, (forward, skip): (bool, bool), cx: &mut Context) {
        (self.is_open, self.ticket, self.count) =
            (true, self.ticket + 1, self.count.filter(|_| !self.needle.is_empty()));
        let Some(grid) = tab.outcome.rows().map(|rows| &rows.grid).filter(|_| !self.needle.is_empty()) else { return };
        let (row, place) = (grid.cursor.row.saturating_sub(grid.sheet.added()), grid.cursor.column);
        let from = match (skip, forward, place) {
            (false, ..) => (row, place),
            (_, true, _) => (row, place + 1),
            (_, false, 0) => (row.wrapping_sub(1), usize::MAX),
            (_, false, _) => (row, place - 1),
        };
        let (ticket, block, needle) = (self.ticket, grid.sheet.fetched(grid.shown.clone()), self.needle.text());
        cx.job(Job::Cells(CellsJob::Find { ticket, block, needle, from, forward }));
    }

    pub(super) fn found(&mut self, tab: &mut Tab, ticket: u64, cell: Option<(usize, usize)>, count: u64) {
        if ticket == self.ticket {
            self.count = Some(count);
            if let Some(((row, place), grid)) = cell.zip(tab.outcome.rows_mut().map(|rows| &mut rows.grid)) {
                grid.select(row + grid.sheet.added(), place, false);
                grid.scroll.follow = true;
            }
        }
    }

    pub(super) fn close(&mut self) {
        (self.is_open, self.ticket, self.count) = (false, self.ticket + 1, None);
    }
}

impl Adding {
    fn selected(tab: &Tab) -> Option<Selected> {
        let rows = tab.outcome.rows()?;
        let (selection, columns) = (rows.grid.selection().0, rows.grid.selected_columns());
        (selection.len() * columns.len() > 1).then_some((tab.id, rows.page, rows.version, selection, columns))
    }

    pub(super) fn follow(&mut self, tab: &Tab, cx: &mut Context) {
        let selected = Self::selected(tab);
        if self.is_waiting || selected == self.asked {
            return;
        }
        if let Some(((.., selection, columns), rows)) = selected.clone().zip(tab.outcome.rows()) {
            self.is_waiting = true;
            cx.job(Job::Cells(CellsJob::Total(rows.grid.sheet.block(selection, columns))));
        }
        self.asked = selected;
    }

    pub(super) fn take(&mut self, totals: &Totals) {
        (self.is_waiting, self.totals) = (false, totals.clone());
    }

    pub(super) fn totals(&self, tab: &Tab) -> Option<&Totals> {
        (!self.is_waiting && self.asked.is_some() && self.asked == Self::selected(tab)).then_some(&self.totals)
    }
}
