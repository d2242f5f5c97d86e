//! The connections that are open to agents, and which of them a call goes to.

use std::sync::Arc;

use super::call::{Call, Session};
use super::settle::{Withdrawal, nothing_ran};
use super::{ConnectionEvent, Machine, Step};
use crate::guard::Trusted;
use crate::tool::Request;
use crate::{ConnectionId, ErrorCode, Failure, OpenConnection, Target};

/// One opening of a connection. An id that is opened anew may lead to another database, so nothing carries over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Opening(u64);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Connection {
    pub target: Arc<Target>,
    pub opening: Opening,
    pub trusted: Trusted,
}

/// A call names no connection, and the active one is not where its client's last call went.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Move {
    pub from: Arc<Target>,
    /// The person has allowed the same move in another call's dialog.
    pub is_allowed: bool,
}

impl Call {
    /// No grant covers it, so that a click on a tab never moves an agent in silence.
    pub(super) fn must_ask_to_move(&self) -> bool {
        self.moved.as_ref().is_some_and(|moved| !moved.is_allowed)
    }
}

impl Machine {
    /// The connection that the request names, or else the active one.
    pub(super) fn destination(&self, request: &Request) -> Result<&Connection, Failure> {
        let Some(name) = &request.connection else {
            let active = self.active.and_then(|id| self.connections.get(&id));
            return active.ok_or_else(|| self.no_destination(ErrorCode::NoConnection, "No connection is active"));
        };
        let mut named = self.connections.values().filter(|open| open.target.name.to_lowercase() == *name);
        // The name is not repeated, as an agent may have put a URL with its password there.
        match (named.next(), named.next()) {
            (Some(connection), None) => Ok(connection),
            (None, _) => Err(self.no_destination(ErrorCode::InvalidArguments, "No open connection has that name")),
            (Some(_), Some(_)) => {
                Err(nothing_ran(ErrorCode::InvalidArguments, "Two connections have that name. Tell the person"))
            }
        }
    }

    fn no_destination(&self, code: ErrorCode, problem: &str) -> Failure {
        let names: Vec<_> = self.connections.values().map(|open| format!("\"{}\"", open.target.name)).collect();
        match names.is_empty() {
            true => nothing_ran(code, format!("{problem}. Ask the person to open one")),
            false => nothing_ran(code, format!("{problem}. Set connection to one of: {}", names.join(", "))),
        }
    }

    pub(super) fn move_to(&self, target: &Target, session: &Session, request: &Request) -> Option<Move> {
        // One that was closed and has come back under its name is no move to tell of, and it has no grant yet.
        let has_come_back = |last: &Target| last.name == target.name && !self.connections.contains_key(&last.id);
        let last = session.last_target.as_ref().filter(|last| last.id != target.id && !has_come_back(last))?;
        request.connection.is_none().then(|| Move { from: last.clone(), is_allowed: false })
    }

    pub(super) fn open_connections(&self) -> Vec<OpenConnection> {
        let listed = |open: &Connection| OpenConnection {
            target: open.target.clone(),
            is_active: self.active == Some(open.target.id),
        };
        self.connections.values().map(listed).collect()
    }
}

impl Step<'_> {
    pub(super) fn connection(&mut self, event: ConnectionEvent) {
        match event {
            ConnectionEvent::Opened(target) => {
                self.close(target.id);
                self.machine.openings += 1;
                let (id, opening) = (target.id, Opening(self.machine.openings));
                let connection = Connection { target: Arc::new(target), opening, trusted: Trusted::default() };
                self.machine.connections.insert(id, connection);
            }
            ConnectionEvent::Closed(id) => {
                self.close(id);
                self.machine.active.take_if(|active| *active == id);
            }
            ConnectionEvent::Activated(id) => self.machine.active = id,
        }
    }

    fn close(&mut self, id: ConnectionId) {
        self.machine.connections.remove(&id);
        self.cancel_undo(|_, connection| connection == id);
        self.end_grants(Withdrawal::Closed, |_, connection| connection == id);
    }
}
