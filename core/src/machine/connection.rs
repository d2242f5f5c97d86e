//! The connections that are open to agents, and which of them a call goes to.

use std::sync::Arc;

use super::call::{Call, Session};
use super::settle::{Withdrawal, nothing_ran};
use super::{ConnectionEvent, Machine, Step};
use crate::guard::Trusted;
use crate::hidden::Rules;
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
    /// `None` if they could not be loaded.
    pub hidden: Option<Arc<Rules>>,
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
                let (trusted, hidden) = (Trusted::default(), Some(Arc::default()));
                let connection = Connection { target: Arc::new(target), opening, trusted, hidden };
                self.machine.connections.insert(id, connection);
            }
            ConnectionEvent::Closed(id) => {
                self.close(id);
                self.machine.active.take_if(|active| *active == id);
            }
            ConnectionEvent::Activated(id) => self.machine.active = id,
            ConnectionEvent::Hides(id, rules) => self.hide(id, rules),
        }
    }

    fn hide(&mut self, id: ConnectionId, rules: Option<Arc<Rules>>) {
        let Some(connection) = self.machine.connections.get_mut(&id) else { return };
        // New pins alone hide nothing that was not hidden.
        let said = |rules: &Option<Arc<Rules>>| rules.as_ref().map(|rules| (rules.hide.clone(), rules.show.clone()));
        if said(&std::mem::replace(&mut connection.hidden, rules)) != said(&connection.hidden) {
            // A job that runs has no rows to give, and may have been at work for hours.
            let may_tell = |call: &Call| call.target.id == id && !(call.plan.is_job() && call.stage.has_permit());
            self.withdraw_all(Withdrawal::HiddenChanged, may_tell);
            self.machine.sessions.values_mut().for_each(|it| drop(it.parked.take_if(|parked| may_tell(&parked.call))));
        }
    }

    fn close(&mut self, id: ConnectionId) {
        self.machine.connections.remove(&id);
        self.cancel_undo(|_, connection| connection == id);
        self.end_grants(Withdrawal::Closed, |_, connection| connection == id);
    }
}
