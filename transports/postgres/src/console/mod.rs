//! The database as the person reaches it, on connections that agents never use.

mod advice;
mod batch;
mod bound;
mod browser;
mod command;
mod kept;
mod load;
mod memory;
mod reconnect;
mod statement;
mod submit;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::time::{Duration, Instant};

pub use batch::Batch;
pub use bound::BoundRun;
pub use browser::Browser;
use command::{Command, Control};
use ide99_core::data::Origin;
use ide99_core::person::{Caveat, PersonPermit};
use ide99_core::{Column, ErrorCode, Failure};
pub use load::{Chunk, Load, LoadFailure};
pub use memory::Memory;
pub use submit::Rejection;
use tokio::sync::mpsc::Sender;

use crate::connect::Session;
use crate::{Connector, Database, Notice};

/// The person's session: one statement at a time, with the settings and the transaction that earlier ones left.
pub struct Console {
    connector: Connector,
    memory: Memory,
    session: Option<Session>,
    transaction: Transaction,
    /// The open transaction may have changed the catalog.
    has_defined: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Transaction {
    #[default]
    Idle,
    Open,
    /// Nothing in it can be committed any more.
    Failed,
}

/// What a statement sends while it runs.
#[derive(Debug)]
pub enum Output {
    /// Comes before any rows. A type's name is empty unless the type is built in.
    Columns(Vec<Column>),
    /// Follows the columns of a query.
    Origins(Vec<Origin>),
    /// The columns again after the last row, with the other types' names.
    Types(Vec<Column>),
    Rows(Batch),
    Notice(Notice),
    /// So many came faster than they could be passed on.
    NoticesLeftOut(u64),
}

/// What has become of a statement that succeeded, and of those before it in its transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Committed,
    Pending,
    RolledBack,
}

/// A statement that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Done {
    /// As psql prints it, less the zero in an INSERT's: `UPDATE 3`, `CREATE TABLE`.
    pub tag: String,
    /// Rows returned or affected, for the commands that count them.
    pub rows: Option<u64>,
    pub elapsed: Duration,
    /// The schema tree and completions may be out of date now.
    pub changes_catalog: bool,
    pub fate: Fate,
}

impl Console {
    /// Connects when first needed, and then sets the session up as `memory` says that an earlier one was.
    pub fn new(connector: Connector, memory: Memory) -> Self {
        Self { connector, memory, session: None, transaction: Transaction::Idle, has_defined: false }
    }

    /// What keeps a preview on another connection, or a bound, from holding in this session.
    pub fn caveats(&self) -> Vec<Caveat> {
        let state = self.memory.state();
        let caveats = [
            (self.transaction != Transaction::Idle).then_some(Caveat::OwnTransaction),
            state.has_own_names().then_some(Caveat::OwnNames),
            state.is_unmeasured.then_some(Caveat::Unmeasured),
        ];
        caveats.into_iter().flatten().collect()
    }

    pub fn transaction(&self) -> Transaction {
        match self.transaction {
            Transaction::Open if self.session.as_ref().is_none_or(Session::is_closed) => Transaction::Failed,
            known => known,
        }
    }

    /// Closes the connection, which rolls back any transaction. The caller tells the person so.
    pub fn hang_up(&mut self) {
        (self.session, self.transaction) = (None, Transaction::Idle);
    }

    /// Runs one statement, with the `input` of a `COPY … FROM stdin`. The server waits while `output` is full, and
    /// closing its receiver cancels the statement.
    ///
    /// The result is what really happened: a statement that ended before the cancel reached it is `Ok`. Dropping
    /// the future closes the connection.
    pub async fn run(&mut self, permit: PersonPermit, input: &str, output: Sender<Output>) -> Result<Done, Failure> {
        self.run_kept(permit, input, output, None).await
    }

    /// The same. Outside a transaction, `keeping` keeps what a write changes, so that it can be undone.
    pub async fn run_kept(
        &mut self,
        permit: PersonPermit,
        input: &str,
        output: Sender<Output>,
        keeping: Option<&Database>,
    ) -> Result<Done, Failure> {
        let command = Command::read(permit.sql())?;
        let session = tokio::select! {
            biased;
            session = self.take_session(permit.only_reads(), &output) => session?,
            () = output.closed() => return Err(statement::cancelled()),
        };
        let (before, started) = (self.transaction, Instant::now());
        let (sent, output) = (false.into(), &output);
        let run = statement::Run {
            session: &session,
            permit: &permit,
            command: &command,
            input,
            before,
            output,
            sent,
            placing: None,
        };
        let ended = match keeping.filter(|_| before == Transaction::Idle && !permit.read_only()) {
            Some(database) => Box::pin(kept::finish(run, database)).await.unwrap_or_else(|given_up| given_up),
            None => run.finish().await,
        };
        let elapsed = started.elapsed();
        if let Err(failure) = &ended.result
            && failure.code == ErrorCode::NoConnection
        {
            self.transaction = Transaction::Idle;
            self.memory.state().cut_off(matches!(command.control, Some(Control::Commit { .. })));
            return Err(lost(failure.clone(), before, &command, permit.read_only()));
        }
        if !permit.is_aside() {
            self.memory.state().note(permit.sql(), ended.result.is_ok(), command.control, before, ended.transaction);
        }
        self.transaction = ended.transaction;
        self.session = ended.is_reusable.then_some(session);
        self.has_defined = self.has_defined && before != Transaction::Idle || command.changes_catalog();
        let rows = Some(ended.result?).filter(|_| command.counts_rows());
        let tag = match (command.control, before) {
            (Some(Control::Commit { .. }), Transaction::Failed) => "ROLLBACK".to_owned(),
            _ => command.tag(rows),
        };
        let fate = match (command.control, before, self.transaction) {
            (Some(Control::Rollback { .. }), ..) | (Some(Control::Commit { .. }), Transaction::Failed, _) => {
                Fate::RolledBack
            }
            (Some(Control::Commit { .. }), ..) | (.., Transaction::Idle) => Fate::Committed,
            _ => Fate::Pending,
        };
        Ok(Done { tag, rows, elapsed, changes_catalog: self.has_defined && fate == Fate::Committed, fate })
    }
}

fn warning(message: String) -> Output {
    Output::Notice(Notice { severity: "WARNING".to_owned(), message, detail: None, hint: None })
}

fn lost(failure: Failure, before: Transaction, command: &Command, read_only: bool) -> Failure {
    let commits = command.control.map_or(before == Transaction::Idle, |it| matches!(it, Control::Commit { .. }));
    if commits && !read_only {
        Failure { code: ErrorCode::OutcomeUnknown, ..failure }
            .and("If the statement changes data, check whether it did. The next one starts a new session.")
    } else {
        failure.and("The transaction was rolled back. The next statement starts a new session.")
    }
}
