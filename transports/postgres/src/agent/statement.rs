//! Sending one statement of an agent's to the server.

use std::pin::Pin;
use std::time::Duration;

use futures_util::{FutureExt, TryStreamExt};
use ide99_core::{Column, Failure, clip};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, SimpleQueryMessage, SimpleQueryRow, SimpleQueryStream};

use super::ending::Ending;
use super::pool::Lease;
use crate::connect::{Rollback, Session};

const MAX_ERROR_CHARS: usize = 2_000;
const MAX_NAME_CLASHES: usize = 4;

/// The start of a transaction in which the server reads strings as the guard did.
pub(super) fn begin(read_only: bool, statement_timeout: Option<Duration>, lock_timeout: Option<Duration>) -> String {
    let mut sql = format!("BEGIN{}; {PIN_LEXING}", if read_only { " READ ONLY" } else { "" });
    for (setting, timeout) in [("statement_timeout", statement_timeout), ("lock_timeout", lock_timeout)] {
        // Zero would mean no timeout at all.
        sql.extend(
            timeout
                .map(|timeout| format!("; SET LOCAL {setting} = {}", timeout.as_millis().clamp(1, i32::MAX as u128))),
        );
    }
    sql
}

/// Has the server end a transaction whose link has gone silent, which would otherwise keep its locks.
pub(super) fn idle_limit(limit: Duration) -> String {
    format!(
        "SELECT pg_catalog.set_config('idle_in_transaction_session_timeout', '{}', true)
         WHERE pg_catalog.current_setting('idle_in_transaction_session_timeout') OPERATOR(pg_catalog.=) '0'",
        limit.as_millis().clamp(1, i32::MAX as u128)
    )
}

pub(super) const PIN_LEXING: &str = "SET LOCAL standard_conforming_strings = on";

/// Text that the server has accepted as exactly one statement.
pub(super) struct Accepted<'a> {
    sql: &'a str,
    pub columns: Vec<Column>,
    /// Whatever the caller sent right behind it has been rolled back.
    pub was_resent: bool,
}

/// Which of the two the server turned down.
pub(super) enum Unaccepted {
    Prelude(tokio_postgres::Error),
    Statement(tokio_postgres::Error),
}

impl<'a> Accepted<'a> {
    /// Sends `prelude`, which must leave a transaction open, and has the server parse `sql` over the extended protocol,
    /// which takes one statement only.
    pub(super) async fn behind(session: &Session, prelude: &str, sql: &'a str) -> Result<Self, Unaccepted> {
        let (client, mut before, mut clashes) = (session.client(), format!("{prelude}; SAVEPOINT ide99"), 0);
        let statement = loop {
            let (began, prepared) = tokio::join!(biased; client.batch_execute(&before), client.prepare(sql));
            began.map_err(Unaccepted::Prelude)?;
            match prepared {
                Err(error) if error.code() == Some(&SqlState::DUPLICATE_PSTATEMENT) && clashes < MAX_NAME_CLASHES => {
                    skip_statement_names(client);
                    (before, clashes) = ("ROLLBACK TO ide99".to_owned(), clashes + 1);
                }
                prepared => break prepared.map_err(Unaccepted::Statement)?,
            }
        };
        let _ = client.batch_execute("RELEASE ide99").now_or_never();
        let columns =
            statement.columns().iter().map(|column| Column::new(column.name(), column.type_().name())).collect();
        Ok(Self { sql, columns, was_resent: clashes > 0 })
    }

    /// The same, rolling back if either fails.
    pub(super) async fn after(session: &Session, prelude: &str, sql: &'a str) -> Result<Self, tokio_postgres::Error> {
        Self::behind(session, prelude, sql).await.map_err(
            |(Unaccepted::Prelude(error) | Unaccepted::Statement(error))| {
                drop(Rollback::on_drop(session.client()));
                error
            },
        )
    }

    pub(super) async fn on_new_connection(lease: &mut Lease, begin: &str, sql: &'a str) -> Result<Self, Failure> {
        lease.renew().await?;
        Self::after(lease, begin, sql).await.map_err(|error| failure(&error))
    }

    /// Runs it over the simple protocol, the only one on which the driver gives values as text.
    pub(super) async fn start(&self, session: &Session) -> Result<Rows, Failure> {
        Rows::of(session, self.sql).await.map_err(|error| failure(&error))
    }
}

/// The driver names its statements by a counter that starts at zero in every program, so behind a pooler the backend
/// may hold another's of the same name. Text that cannot be sent moves the counter on, and costs no message.
fn skip_statement_names(client: &Client) {
    for _ in 0..fastrand::usize(1_000..20_000) {
        let _ = client.prepare("\0").now_or_never();
    }
}

pub(super) fn blames_connection(error: &tokio_postgres::Error) -> bool {
    let pooled = [SqlState::INVALID_SQL_STATEMENT_NAME, SqlState::DUPLICATE_PSTATEMENT, SqlState::PROTOCOL_VIOLATION];
    error.code().is_none_or(|code| pooled.contains(code) || *code == SqlState::ADMIN_SHUTDOWN)
}

pub(super) struct Rows {
    /// `None` once there is nothing more to read.
    stream: Option<Pin<Box<SimpleQueryStream>>>,
    /// Stands in for an end in the statement's own message, until that is known to have run.
    ending: Option<Ending>,
    /// The number in the command tag, once the statement has ended.
    pub count: u64,
}

impl Rows {
    /// For text that is known to hold no second statement of an agent's.
    pub(super) async fn of(session: &Session, sql: &str) -> Result<Self, tokio_postgres::Error> {
        Ok(Self { stream: Some(Box::pin(session.client().simple_query_raw(sql).await?)), ending: None, count: 0 })
    }

    /// For text in which the end of the transaction follows the statement.
    pub(super) fn ended_inline(self, ending: Ending) -> Self {
        Self { ending: Some(ending), ..self }
    }

    pub(super) async fn message(&mut self) -> Result<Option<SimpleQueryMessage>, tokio_postgres::Error> {
        let Some(stream) = &mut self.stream else { return Ok(None) };
        stream.try_next().await.inspect_err(|_| self.ending = None)
    }

    pub(super) async fn next(&mut self) -> Result<Option<SimpleQueryRow>, Failure> {
        while let Some(message) = self.message().await.map_err(|error| failure(&error))? {
            match message {
                SimpleQueryMessage::Row(row) => return Ok(Some(row)),
                SimpleQueryMessage::CommandComplete(count) => {
                    self.count = count;
                    if self.ending.is_some() {
                        self.finish().await;
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Reads past the inline end. If that fails, the statement has still succeeded.
    async fn finish(&mut self) {
        while let Ok(Some(_)) = self.message().await {}
        self.ending.take().into_iter().for_each(Ending::waive);
        self.stream = None;
    }
}

pub(super) fn cells(row: &SimpleQueryRow) -> impl Iterator<Item = Option<&str>> + Clone {
    (0..row.len()).map(|at| row.try_get(at).ok().flatten())
}

/// The server's error, cut to size: it may quote a value of any length.
pub(super) fn failure(error: &tokio_postgres::Error) -> Failure {
    let mut failure = crate::connect::failure(error);
    for text in [Some(&mut failure.message), failure.detail.as_mut(), failure.hint.as_mut()].into_iter().flatten() {
        *text = clip(text, MAX_ERROR_CHARS).into_owned();
    }
    failure
}
