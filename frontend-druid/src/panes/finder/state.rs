//! The matches. Objects come from the catalogs at hand, and the parts of tables from the active connection's server.

use std::sync::Arc;

use ide99_core::catalog::{Object, Query, Rank};
use ide99_core::{ConnectionId, Failure};
use ide99_workbench::LinkJob;

use crate::pane::{Context, Event, Status, objects};
use crate::widgets::List;
use crate::widgets::editing::Buffer;

const MOST_SHOWN: usize = 100;
/// Fewer would match nearly every column.
const FEWEST_LETTERS: usize = 2;

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    Open,
    Close,
    Choose(usize),
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    Query,
    Matches,
}

#[derive(Default)]
pub(crate) struct Finder {
    pub(super) is_open: bool,
    pub(super) typed: Buffer,
    pub(super) list: List,
    pub(super) shown: Vec<(ConnectionId, Arc<Object>)>,
    pub(super) best: Option<Rank>,
    /// The server's last answer, and what it was to.
    pub(super) parts: Vec<(ConnectionId, Arc<Object>)>,
    pub(super) answered: Query,
    /// One question at a time, so that typing builds no queue.
    pub(super) is_asking: bool,
    pub(super) problem: Option<String>,
    /// Enter came before the answer. With whether it was for the source.
    pub(super) entered: Option<bool>,
}

impl Finder {
    pub(super) fn search(&mut self, cx: &mut Context) {
        let (query, model) = (Query::new(&self.typed.text()), cx.model);
        let own = model
            .connections
            .open()
            .flat_map(|link| model.names(Some(link.id)).catalog.all().iter().map(|it| (link.id, it)));
        let all =
            own.chain(self.parts.iter().map(|(id, part)| (*id, part))).filter(|(_, object)| !object.is_temporary());
        let ranked = all.filter_map(|(id, it)| {
            let (rank, is_elsewhere) = (query.rank(it)?, Some(id) != model.connection);
            let is_noise = it.is_built_in() && (rank > Rank::Start || !it.kind.is_relation());
            Some((
                (
                    is_noise,
                    rank,
                    it.is_built_in(),
                    it.kind,
                    it.partition_of.is_some(),
                    is_elsewhere,
                    it.name.len(),
                    &it.name,
                ),
                id,
                it,
            ))
        });
        let mut ranked: Vec<_> = ranked.collect();
        if ranked.len() > MOST_SHOWN {
            ranked.select_nth_unstable_by_key(MOST_SHOWN, |(key, ..)| *key);
            ranked.truncate(MOST_SHOWN);
        }
        ranked.sort_by_key(|(key, ..)| *key);
        self.best = ranked.first().filter(|((is_noise, ..), ..)| !is_noise).map(|((_, rank, ..), ..)| *rank);
        // A row that the person has moved to stays theirs when more arrive.
        let chosen = self.shown.get(self.list.cursor).filter(|_| self.list.cursor > 0).cloned();
        self.shown = ranked.into_iter().map(|(_, id, object)| (id, object.clone())).collect();
        self.list.go(self.shown.iter().position(|row| Some(row) == chosen.as_ref()).unwrap_or(0));
        let is_due =
            !self.is_asking && query != self.answered && self.typed.text().trim().chars().count() >= FEWEST_LETTERS;
        if let Some(link) = model.open_link().filter(|link| is_due && matches!(link.status, Status::Connected(_))) {
            self.is_asking = true;
            cx.on(link.id, LinkJob::FindParts(query));
        }
        self.entered.take().into_iter().for_each(|as_source| self.enter(as_source, cx));
    }

    pub(super) fn take_parts(
        &mut self,
        id: ConnectionId,
        query: &Query,
        found: &Result<Vec<Arc<Object>>, Failure>,
        cx: &mut Context,
    ) {
        self.parts = found.iter().flatten().map(|part| (id, part.clone())).collect();
        self.problem = found.as_ref().err().map(|failure| failure.message.clone());
        (self.answered, self.is_asking) = (query.clone(), false);
        self.search(cx);
    }

    /// Without a good match yet, it waits for what is still being read.
    pub(super) fn enter(&mut self, as_source: bool, cx: &mut Context) {
        let is_loading =
            cx.model.open_link().is_some_and(|link| !link.is_down() && !cx.model.names.contains_key(&link.id));
        if (self.is_asking || is_loading) && self.list.cursor == 0 && self.best.is_none_or(|rank| rank > Rank::Start) {
            self.entered = Some(as_source);
        } else {
            self.choose(self.list.cursor, as_source, cx);
        }
    }

    pub(super) fn choose(&mut self, row: usize, as_source: bool, cx: &mut Context) {
        if let Some((connection, object)) = self.shown.get(row) {
            cx.tell(Event::Found(*connection, object.oid));
            if as_source {
                cx.on(*connection, LinkJob::Source(object.clone()))
            } else {
                objects::open(*connection, object, cx)
            }
            *self = Self::default();
        }
    }
}
