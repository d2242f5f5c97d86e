//! Statements that the person has reviewed: one transaction, which commits only within what they were shown.

use std::sync::Mutex;
use std::time::Instant;

use ide99_core::bound::Changes;
use ide99_core::person::{Approval, PersonPermit};
use ide99_core::{ErrorCode, Failure};
use tokio::sync::mpsc::Sender;
use tokio_postgres::error::SqlState;

use super::command::Command;
use super::kept::{commit, ours, roll_back, succeeded};
use super::statement::{Ended, Run, cancelled};
use super::{Console, Done, Fate, Output, Transaction};
use crate::Database;
use crate::agent::OwnWrite;
use crate::connect::Session;

pub struct BoundRun<'a> {
    pub permits: Vec<&'a PersonPermit>,
    pub approval: &'a Approval,
    pub database: &'a Database,
    /// The statements that have run. They count only if the whole run succeeds.
    pub done: Vec<Done>,
    /// What they did, if that broke the bound.
    pub breach: Option<Changes>,
    /// Nothing ran, as the server keeps its counters from this role.
    pub is_unmeasured: bool,
}

impl Console {
    /// Outside a transaction. Returns the last statement's end; `output` works as for [`Self::run`].
    pub async fn run_bound(&mut self, run: &mut BoundRun<'_>, output: Sender<Output>) -> Result<Done, Failure> {
        let session = tokio::select! {
            biased;
            session = self.take_session(false, &output) => session?,
            () = output.closed() => return Err(cancelled()),
        };
        let (Ok(ended) | Err(ended)) = Box::pin(run.finish(&session, &output)).await;
        run.database.rest();
        for permit in &run.permits {
            self.memory.state().note(permit.sql(), ended.result.is_ok(), None, Transaction::Idle, Transaction::Idle);
        }
        self.memory.state().is_unmeasured = run.is_unmeasured;
        self.session = (ended.is_reusable && !session.is_closed()).then_some(session);
        match ended.result {
            Ok(_) => run.done.last().cloned().ok_or_else(cancelled),
            Err(failure) if failure.code == ErrorCode::NoConnection && run.done.len() == run.permits.len() => {
                Err(Failure { code: ErrorCode::OutcomeUnknown, ..failure }.and("Check whether the change was made."))
            }
            Err(failure) if failure.code == ErrorCode::OutcomeUnknown || run.done.is_empty() => Err(failure),
            Err(failure) if failure.message.contains("rolled back") => Err(failure),
            Err(failure) => Err(failure.and("The transaction was rolled back.")),
        }
    }
}

impl BoundRun<'_> {
    /// `Err` once it has been given up and rolled back.
    async fn finish(&mut self, session: &Session, output: &Sender<Output>) -> Result<Ended, Ended> {
        let statements: Vec<_> = self.permits.iter().map(|permit| permit.sql()).collect();
        let beginning = OwnWrite::begin(self.database, session, self.approval.bound(), &statements);
        let mut write = ours(session, output, beginning).await.inspect_err(|ended| {
            let sqlstate = ended.result.as_ref().err().and_then(|failure| failure.sqlstate.as_deref());
            self.is_unmeasured = sqlstate == Some(SqlState::INSUFFICIENT_PRIVILEGE.code());
        })?;
        for permit in self.permits.iter().copied() {
            let command = ours(session, output, async { Command::read(permit.sql()) }).await?;
            let (placing, started) = (ours(session, output, write.before()).await?, Instant::now());
            let placing = placing.as_ref().zip(write.placed().map(Mutex::new));
            let (before, sent) = (Transaction::Open, false.into());
            let run = Run { session, permit, command: &command, input: "", before, output, sent, placing };
            let rows = succeeded(session, run.finish().await).await?;
            ours(session, output, write.after(rows)).await?;
            let (rows, changes_catalog) = (command.counts_rows().then_some(rows), command.changes_catalog());
            let (tag, elapsed) = (command.tag(rows), started.elapsed());
            self.done.push(Done { tag, rows, elapsed, changes_catalog, fate: Fate::Committed });
        }
        let (changes, pending) = ours(session, output, write.measure()).await?;
        if !self.approval.allows(&changes) {
            self.breach = Some(changes);
            return Err(roll_back(session, Failure::new(ErrorCode::ImpactChanged, "It did more than was shown.")).await);
        }
        Ok(commit(session, pending, output, 0).await)
    }
}
