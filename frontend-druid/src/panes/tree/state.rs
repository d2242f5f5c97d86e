//! The rows of all branches, and what opening one does.

use std::collections::HashMap;

use ide99_core::ConnectionId;
use ide99_core::catalog::{Kind, Object};
use ide99_core::sql::Lexemes;
use ide99_profile::TabKind;
use ide99_workbench::{Drawn, LinkJob, LinkState, LinkUpdate, RunEvent};

use super::branch::{Branch, Entry, Layout, Row};
use crate::pane::{Context, Event, Intent, NewTab, objects};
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

pub(super) fn drawn(row: &Row) -> Option<Drawn> {
    match row.object()? {
        schema if schema.kind == Kind::Schema => Some(Drawn::Schema(schema.name.clone())),
        table => matches!(table.kind, Kind::Table | Kind::ForeignTable).then(|| Drawn::Table(table.full_name())),
    }
}

/// A column's is its table's, with the column selected.
fn source_tab(connection: ConnectionId, object: &Object, sql: &str) -> NewTab {
    let (lexemes, is_column) = (Lexemes::new(sql), object.kind == Kind::Column);
    let words = lexemes.phrase();
    let is_it = |at: &usize| {
        words.name(*at) == Some(&object.name) && words.word(at + 1) != "." && words.word_before(*at, 1) != "."
    };
    let selection = (0..words.len()).find(is_it).filter(|_| is_column).map_or(0..0, |at| words.items[at].span.clone());
    let title = object.table.clone().filter(|_| is_column).or_else(|| Some(object.name.clone()));
    NewTab {
        connection: Some(connection),
        title,
        sql: sql.to_owned(),
        kind: TabKind::Ddl,
        selection,
        ..NewTab::default()
    }
}

impl Tree {
    pub(super) fn take(&mut self, connection: ConnectionId, update: &LinkUpdate, cx: &mut Context) {
        let branch = self.branches.entry(connection).or_default();
        match update {
            LinkUpdate::State(LinkState::Connected(_)) => cx.on(connection, LinkJob::Catalog),
            LinkUpdate::State(_) => {
                branch.fail(cx.tr("status-unreachable"));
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
            LinkUpdate::Source(object, Ok(sql)) => cx.tell(Event::OpenTab(source_tab(connection, object, sql))),
            LinkUpdate::Source(_, Err(failure)) => cx.complain(failure.message.clone()),
            _ if branch.take(update, cx.model.names(Some(connection))) => self.rebuild(cx),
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
            let (connection, names, rows) = (link.id, cx.model.names(Some(link.id)), &mut self.rows);
            let mut out =
                Layout { connection, names, filter: &filter, rows, open_tables: Vec::new(), shows_databases: false };
            let branch = self.branches.entry(connection).or_default();
            branch.lay_out(Entry::Connection, 0, &mut out);
            cx.want(Some(connection), out.open_tables);
            if out.shows_databases && !std::mem::replace(&mut branch.has_asked_for_databases, true) {
                cx.on(connection, LinkJob::OtherDatabases);
            }
        }
        let same = old.get(self.list.cursor).and_then(|was| self.rows.iter().position(|row| row.is_same(was)));
        self.list.cursor = same.or(self.first_match(cx).filter(|_| !filter.is_empty())).unwrap_or(self.list.cursor);
    }

    /// The active connection's, if it has one.
    fn first_match(&self, cx: &Context) -> Option<usize> {
        let matches =
            (0..self.rows.len()).filter(|index| self.rows[*index].object().is_some_and(|it| it.kind != Kind::Schema));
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
            Entry::Object(object) if object.kind != Kind::Schema => objects::open(row.connection, object, cx),
            Entry::Database(name) => cx.send(Intent::VisitDatabase(row.connection, name.clone())),
            _ => self.toggle(index, cx),
        }
    }

    pub(super) fn ask_for_ddl(&self, index: usize, cx: &mut Context) {
        if let Some((row, object)) = self.rows.get(index).and_then(|row| Some((row, row.object()?))) {
            cx.on(row.connection, LinkJob::Source(object.clone()));
        }
    }
}
