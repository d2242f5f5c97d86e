//! What each tab's session is doing, as the jobs that go out and the answers that come back tell it.

use std::sync::Arc;
use std::time::Instant;

use ide99_core::ConnectionId;
use ide99_core::data::Definition;
use ide99_workbench::{Hiding, Job, LinkJob, LinkUpdate, RunEvent, SessionJob, Transferring};

use super::state::Workspace;
use crate::pane::Phase;

impl Workspace {
    pub(super) fn note_job(&mut self, job: &Job) {
        let sessions = &mut self.model.sessions;
        match job {
            Job::Open(id, _) | Job::Close(id) => {
                sessions.retain(|_, session| session.connection != Some(*id));
                self.model.transfer.take_if(|running| running == id);
                self.model.names.remove(id);
                self.model.hidden.remove(id);
            }
            Job::On(id, LinkJob::Definitions(tables)) => {
                self.model.names.get_mut(id).into_iter().for_each(|names| names.note_asked(tables));
            }
            Job::On(id, LinkJob::Transfer(_)) => self.model.transfer = Some(*id),
            Job::On(_, LinkJob::CloseSession(tab)) => _ = sessions.remove(tab),
            Job::On(id, LinkJob::Session(tab, SessionJob::Run(..) | SessionJob::Aside(_))) => {
                let session = sessions.entry(*tab).or_default();
                (session.connection, session.phase) = (Some(*id), Phase::Running(Instant::now()));
            }
            Job::On(
                _,
                LinkJob::Session(tab, SessionJob::Confirm | SessionJob::Approve { .. } | SessionJob::FetchMore),
            ) => {
                sessions.get_mut(tab).into_iter().for_each(|session| session.phase = Phase::Running(Instant::now()));
            }
            _ => {}
        }
    }

    fn take_definitions(&mut self, id: ConnectionId, tables: &[Arc<Definition>]) {
        if let Some(names) = self.model.names.get_mut(&id) {
            tables.iter().for_each(|table| names.take_definition(table.clone()));
        }
    }

    /// False for the answer of a session that its tab no longer has.
    pub(super) fn note_update(&mut self, id: ConnectionId, update: &LinkUpdate) -> bool {
        match update {
            LinkUpdate::Catalog(Ok(catalog)) => self.model.names.entry(id).or_default().take_catalog(catalog.clone()),
            LinkUpdate::Definitions(_, Ok(tables)) => self.take_definitions(id, tables),
            LinkUpdate::Definition(_, Ok(table)) => self.take_definitions(id, table.as_slice()),
            LinkUpdate::Hiding(Hiding { survey: Some(Ok(survey)), .. }) => {
                _ = self.model.hidden.insert(id, survey.clone())
            }
            LinkUpdate::Transfer(Transferring::Ended(_)) => self.model.transfer = None,
            _ => {}
        }
        let LinkUpdate::Run(tab, event) = update else { return true };
        let session = self.model.sessions.get_mut(tab);
        let Some(session) = session.filter(|it| it.connection == Some(id) && it.phase != Phase::Idle) else {
            return false;
        };
        match event {
            RunEvent::Confirm { .. } | RunEvent::Review(_) => session.phase = Phase::Asking,
            RunEvent::Paused => session.phase = Phase::Paused,
            RunEvent::Ended { transaction, .. } => (session.phase, session.transaction) = (Phase::Idle, *transaction),
            _ => {}
        }
        true
    }
}
