//! Where each call belongs, and whether all that is done for it stays there.

use std::sync::Arc;

use ide99_core::tool::Request;
use ide99_core::{ClientId, ConnectionEvent, ConnectionId};
use serde_json::Value;

use super::{Call, Leave, Monitor, Seat};
use crate::Invariant::{NoSilentMove, OwnConnection};
use crate::{Output, Violation};

impl Monitor {
    pub(super) fn note_connection(&mut self, event: &ConnectionEvent) {
        match event {
            ConnectionEvent::Opened(target) => {
                self.close(target.id);
                self.openings += 1;
                self.connections.insert(target.id, (Arc::new(target.clone()), self.openings));
            }
            ConnectionEvent::Closed(connection) => {
                self.close(*connection);
                self.active = self.active.filter(|active| active != connection);
            }
            ConnectionEvent::Hides(..) => {}
            ConnectionEvent::Activated(connection) => self.active = *connection,
        }
    }

    fn close(&mut self, closed: ConnectionId) {
        self.connections.remove(&closed);
        self.grants.retain(|(_, connection)| *connection != closed);
        self.trusted.retain(|(connection, _)| *connection != closed);
        self.withdraw(|call| call.connection() == Some(closed));
    }

    /// A new call, with nothing but its place filled in.
    pub(super) fn place(&self, client: ClientId, request: &Request) -> Call {
        let arguments: Value = serde_json::from_str(request.logged_arguments()).unwrap_or_default();
        let name = arguments["connection"].as_str();
        let found = self.connections.values().find(|(target, _)| match name {
            Some(name) => target.name.eq_ignore_ascii_case(name),
            None => self.active == Some(target.id),
        });
        let Some((target, opening)) = found.cloned() else { return Call::default() };
        let has_moved = name.is_none() && self.places.get(&client).is_some_and(|place| *place != target.id);
        Call { target: Some(target), opening, has_moved, ..Call::default() }
    }

    /// The person's answer has settled a question at that seat.
    pub(super) fn seat(&mut self, (client, connection): Seat, leave: &Leave) {
        self.places.insert(client, connection);
        if leave.grants {
            self.grants.insert((client, connection));
            self.has_ever_granted = true;
        }
        for call in self.calls.values_mut().filter(|call| call.seat() == Some((client, connection))) {
            call.may_move |= call.has_moved && leave.moves;
        }
    }

    pub(super) fn judge_connection(&self, output: &Output) -> Result<(), Violation> {
        let (call, on) = match output {
            Output::Inspect { call, on, .. }
            | Output::Trust { given_for: Some(call), on, .. }
            | Output::Preview { call, on }
            | Output::Commit { call, on }
            | Output::Relay { call, on, .. }
            | Output::Reply { call, on: Some(on), .. } => (call, Some(*on)),
            Output::Record { call, on, .. } => (call, *on),
            Output::Run { call, target, .. } => (call, Some(target.id)),
            Output::Reply { on: None, error, .. } => {
                return OwnConnection.needs(error.is_some(), "a result came from no connection");
            }
            Output::Trust { given_for: None, .. } | Output::Stop(_) | Output::TurnAway(_) | Output::Undo(..) => {
                return Ok(());
            }
        };
        let is_own = self.calls.get(call).is_none_or(|call| call.connection() == on);
        OwnConnection.needs(is_own, "something was done for a call on another connection")
    }
}

impl Call {
    pub(super) fn connection(&self) -> Option<ConnectionId> {
        self.target.as_ref().map(|target| target.id)
    }

    pub(super) fn seat(&self) -> Option<Seat> {
        self.client.zip(self.connection())
    }

    pub(super) fn judge_move(&self) -> Result<(), Violation> {
        let was_told = self.approval.as_ref().map_or(self.may_move, |approval| approval.screen.moved_from.is_some());
        NoSilentMove.needs(!self.has_moved || was_told, "a call followed the active tab in silence")
    }
}
