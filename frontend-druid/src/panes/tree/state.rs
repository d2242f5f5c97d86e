//! The rows of all branches, and what opening one does.

use std::collections::HashMap;

use ide99_core::data::Browse;
use ide99_core::{ConnectionId, ErrorCode, Failure};
use ide99_profile::TabKind;
use ide99_workbench::{LinkJob, LinkState, LinkUpdate, RunEvent};

use super::branch::{Branch, Entry, Layout, Row};
use crate::pane::{Context, Event, Intent, NewTab};
use crate::widgets::List;
use crate::widgets::editing::Buffer;

#[derive(Default)]
pub(crate) struct Tree {
    branches: HashMap<ConnectionId, Branch>,
    pub(super) rows: Vec<Row>,
    pub(super) filter: Buffer,
    pub(super) list: List,
}

pub(super) fn new_tab(connection: ConnectionId, cx: &mut Context) {
    cx.tell(Event::OpenTab(NewTab { connection: Some(connection), ..NewTab::default() }));
}

impl Tree {
    pub(super) fn take(&mut self, connection: ConnectionId, update: &LinkUpdate, cx: &mut Context) {
        let branch = self.branches.entry(connection).or_default();
        match update {
            LinkUpdate::State(LinkState::Connected(_)) => cx.on(connection, LinkJob::Catalog),
            LinkUpdate::State(_) => {
                branch.fail(Failure::new(ErrorCode::NoConnection, cx.tr("status-unreachable")));
                self.rebuild(cx);
            }
            // A statement that works shows that a connection which was down is back.
            LinkUpdate::Run(_, RunEvent::Done(_, done)) => {
                branch.is_outdated |=
                    done.changes_catalog || cx.model.connections.get(connection).is_some_and(|it| it.is_down());
            }
            LinkUpdate::Run(_, RunEvent::Ended { .. }) if std::mem::take(&mut branch.is_outdated) => {
                cx.on(connection, LinkJob::Catalog);
            }
            LinkUpdate::Ddl(relation, Ok(ddl)) => {
                let (connection, title, sql) = (Some(connection), Some(relation.name.clone()), ddl.clone());
                cx.tell(Event::OpenTab(NewTab { connection, title, sql, kind: TabKind::Ddl, ..NewTab::default() }));
            }
            LinkUpdate::Ddl(_, Err(failure)) => cx.complain(failure.message.clone()),
            _ if branch.take(update) => self.rebuild(cx),
            _ => {}
        }
    }

    pub(super) fn reset(&mut self, connection: ConnectionId, cx: &mut Context) {
        self.branches.remove(&connection);
        self.rebuild(cx);
    }

    /// The cursor stays on its row, so that rows which arrive above it never move it to another table or connection.
    fn rebuild(&mut self, cx: &mut Context) {
        let (filter, old) = (self.filter.text().trim().to_lowercase(), std::mem::take(&mut self.rows));
        for link in cx.model.connections.listed().into_iter().filter(|link| link.is_open()) {
            let mut out = Layout { connection: link.id, filter: &filter, rows: &mut self.rows, jobs: Vec::new() };
            self.branches.entry(link.id).or_default().lay_out(&Entry::Connection, 0, &mut out);
            out.jobs.into_iter().for_each(|job| cx.on(link.id, job));
        }
        let is_same = |was: &Row, row: &Row| {
            was.connection == row.connection && was.entry.path() == row.entry.path() && was.name() == row.name()
        };
        let same = old.get(self.list.cursor).and_then(|was| self.rows.iter().position(|row| is_same(was, row)));
        self.list.cursor = same.or(self.first_match(cx).filter(|_| !filter.is_empty())).unwrap_or(self.list.cursor);
    }

    /// The active connection's, if it has one.
    fn first_match(&self, cx: &Context) -> Option<usize> {
        let matches = (0..self.rows.len()).filter(|index| self.rows[*index].relation().is_some());
        matches.min_by_key(|index| Some(self.rows[*index].connection) != cx.model.connection)
    }

    /// Enter then opens the first match.
    pub(super) fn search(&mut self, cx: &mut Context) {
        self.rebuild(cx);
        self.list.go(self.first_match(cx).unwrap_or_default());
    }

    pub(super) fn toggle(&mut self, index: usize, cx: &mut Context) {
        if let Some((row, path)) = self.rows.get(index).and_then(|row| Some((row, row.entry.path()?))) {
            self.branches.entry(row.connection).or_default().toggle(path);
            self.list.cursor = index;
            self.rebuild(cx);
        }
    }

    pub(super) fn go_to_parent(&mut self) {
        let Some(row) = self.rows.get(self.list.cursor) else { return };
        let parent = self.rows[..self.list.cursor].iter().rposition(|above| above.depth < row.depth);
        self.list.go(parent.unwrap_or(self.list.cursor));
    }

    pub(super) fn open(&mut self, index: usize, cx: &mut Context) {
        let Some(row) = self.rows.get(index) else { return };
        match &row.entry {
            Entry::Relation(relation) => {
                cx.tell(Event::OpenTab(NewTab::browsing(row.connection, &Browse::of(relation.full_name()))));
            }
            Entry::Database(name) => cx.send(Intent::VisitDatabase(row.connection, name.clone())),
            _ => self.toggle(index, cx),
        }
    }

    pub(super) fn ask_for_ddl(&self, index: usize, cx: &mut Context) {
        if let Some((row, relation)) = self.rows.get(index).and_then(|row| Some((row, row.relation()?))) {
            cx.on(row.connection, LinkJob::Ddl(relation.clone()));
        }
    }
}
