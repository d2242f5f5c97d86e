//! Carrying out the person's undo.

use std::sync::Arc;

use ide99_core::undo::{ChangeId, Refusal};
use ide99_core::{
    CallId, CommitPermit, ConnectionId, Entry, ErrorCode, PersonEvent, SystemEvent, UndoEffect, UndoEvent, UndoPermit,
};
use ide99_postgres::UndoControl;
use tokio::sync::oneshot;

use super::effects::{not_open, unless_it_panics};
use super::{Command, Driver};
use crate::recorder;

impl Driver {
    pub(super) fn ask_undo(&mut self, call: CallId, connection: ConnectionId, changes: Vec<ChangeId>) {
        if let Some(open) = self.connections.get(&connection) {
            self.feed(PersonEvent::UndoAsked { call, target: open.target.clone(), changes });
        }
    }

    pub(super) fn carry_out_undo(&mut self, effect: UndoEffect) -> Option<SystemEvent> {
        match effect {
            UndoEffect::Record(record) => {
                let call = record.call;
                let event = match (recorder::append(&mut self.log, &record), &record.entry) {
                    (Ok(()), Entry::Allowed { .. }) => {
                        self.sync_then(SystemEvent::Undo { call, event: UndoEvent::Recorded });
                        return None;
                    }
                    (Ok(()), Entry::Previewing) => UndoEvent::Recorded,
                    (Ok(()), _) => return None,
                    (Err(error), entry) => {
                        self.note_audit_problem(&error);
                        if !matches!(entry, Entry::Previewing | Entry::Allowed { .. }) {
                            return Some(SystemEvent::AuditFailed);
                        }
                        UndoEvent::RecordFailed
                    }
                };
                return Some(SystemEvent::Undo { call, event });
            }
            UndoEffect::Try(permit) | UndoEffect::Run(permit) => self.start_undo(permit),
            UndoEffect::Commit(permit) => drop(self.undo_ruling.take()?.send(permit)),
            UndoEffect::Stop(_) => self.undo_ruling = None,
        }
        None
    }

    fn start_undo(&mut self, permit: UndoPermit) {
        let (call, may_commit, commands) = (permit.call(), permit.may_commit(), self.commands.clone());
        let send = move |event| drop(commands.send(Command::System(SystemEvent::Undo { call, event })));
        let (sender, ruling) = oneshot::channel::<CommitPermit>();
        self.undo_ruling = Some(sender);
        let database = self.connections.get(&permit.connection()).map(|open| open.database.clone());
        tokio::spawn(async move {
            let executed = send.clone();
            let control =
                UndoControl { ruling, report: Box::new(move |effects| executed(UndoEvent::Executed(effects.into()))) };
            let undoing = async { Ok(database.ok_or_else(not_open)?.undo(permit, control).await) };
            let code = if may_commit { ErrorCode::OutcomeUnknown } else { ErrorCode::SqlError };
            let result = unless_it_panics(code, undoing).await.map_err(Refusal::from).flatten().map_err(Arc::new);
            send(if may_commit {
                UndoEvent::Finished(result.map(drop))
            } else {
                UndoEvent::Tried(result.map(Arc::new))
            });
        });
    }
}
