//! The database as the person reaches it, on connections that agents never use.

mod batch;
mod browser;
mod command;
mod statement;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::time::{Duration, Instant};

pub use batch::Batch;
pub use browser::{Browser, Completions, Index, Relation, RelationColumn, RelationKind, Routine};
use command::{Command, Control};
use ide99_core::person::PersonPermit;
use ide99_core::{Column, ErrorCode, Failure};
use tokio::sync::mpsc::Sender;

use crate::connect::Session;
use crate::{ConnectError, Connector, Notice};

/// The person's session: one statement at a time, with the settings and the transaction that earlier ones left.
pub struct Console {
    connector: Connector,
    session: Option<Session>,
    transaction: Transaction,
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
    /// Comes before any rows. A type's name is empty where the server could not tell it in advance.
    Columns(Vec<Column>),
    Rows(Batch),
    Notice(Notice),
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
}

impl Console {
    /// Connects when first needed.
    pub fn new(connector: Connector) -> Self {
        Self { connector, session: None, transaction: Transaction::Idle }
    }

    /// Connects now, unless it has already, and returns the server's version.
    pub async fn connect(&mut self) -> Result<String, ConnectError> {
        let session = match self.session.take() {
            Some(session) => session,
            None => self.connector.connect().await?,
        };
        Ok(self.session.insert(session).server_version().to_owned())
    }

    pub fn transaction(&self) -> Transaction {
        match self.transaction {
            Transaction::Open if self.session.as_ref().is_none_or(Session::is_closed) => Transaction::Failed,
            known => known,
        }
    }

    /// Runs one statement. The server waits while `output` is full, and closing its receiver cancels the statement.
    ///
    /// The result is what really happened: a statement that ended before the cancel reached it is `Ok`. Dropping
    /// the future closes the connection.
    pub async fn run(&mut self, permit: PersonPermit, output: Sender<Output>) -> Result<Done, Failure> {
        let command = Command::read(permit.sql())?;
        let session = tokio::select! {
            session = self.take_session(&output) => session?,
            () = output.closed() => return Err(statement::cancelled()),
        };
        let (before, started) = (self.transaction, Instant::now());
        let ended = statement::run(&session, &permit, &command, before, &output).await;
        let elapsed = started.elapsed();
        if let Err(failure) = &ended.result
            && failure.code == ErrorCode::NoConnection
        {
            self.transaction = Transaction::Idle;
            return Err(lost(failure.clone(), before, &command, permit.read_only()));
        }
        self.transaction = ended.transaction;
        self.session = ended.is_reusable.then_some(session);
        let rows = ended.result?;
        let tag = match (command.control, before) {
            (Some(Control::Commit { .. }), Transaction::Failed) => "ROLLBACK".to_owned(),
            _ if command.counts_rows() => format!("{} {rows}", command.name),
            _ => command.name.clone(),
        };
        let rows = command.counts_rows().then_some(rows);
        Ok(Done { tag, rows, elapsed, changes_catalog: command.changes_catalog() })
    }

    async fn take_session(&mut self, output: &Sender<Output>) -> Result<Session, Failure> {
        let was_connected = match self.session.take() {
            Some(session) if !session.is_closed() => return Ok(session),
            other => other.is_some(),
        };
        // Running the statement on a new connection would commit it alone, without the ones before it.
        if std::mem::take(&mut self.transaction) != Transaction::Idle {
            let message = "The connection was lost, and the open transaction was rolled back. Nothing ran.";
            return Err(Failure::new(ErrorCode::NoConnection, message));
        }
        let session = self.connector.connect().await?;
        if was_connected {
            let message = "Reconnected. The old session's settings and temporary tables are gone.".to_owned();
            let notice = Notice { severity: "WARNING".to_owned(), message, detail: None, hint: None };
            let _ = output.send(Output::Notice(notice)).await;
        }
        Ok(session)
    }
}

fn lost(failure: Failure, before: Transaction, command: &Command, read_only: bool) -> Failure {
    let commits = before == Transaction::Idle || matches!(command.control, Some(Control::Commit { .. }));
    if commits && !read_only {
        Failure { code: ErrorCode::OutcomeUnknown, ..failure }
            .and("If the statement changes data, check whether it did. The next one starts a new session.")
    } else {
        failure.and("The transaction was rolled back. The next statement starts a new session.")
    }
}
