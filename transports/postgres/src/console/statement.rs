//! One statement of the person's: described, run, streamed and, if need be, cancelled.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::{FutureExt, Stream, StreamExt};
use ide99_core::person::PersonPermit;
use ide99_core::{Column, ErrorCode, Failure};
use tokio::sync::mpsc::Sender;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Error, SimpleQueryMessage};

use super::command::{Command, Control};
use super::{Batch, Output, Transaction};
use crate::connect::{Session, failure};

const BATCH_BYTES: usize = 128 << 10;
/// How long rows and notices that have arrived wait for more.
const BATCH_PATIENCE: Duration = Duration::from_millis(40);
/// A cancel that reaches the server between two requests does nothing, so it is repeated.
const CANCEL_AGAIN: Duration = Duration::from_millis(250);

pub(super) struct Ended {
    /// The number in the command tag.
    pub result: Result<u64, Failure>,
    pub transaction: Transaction,
    /// False if a cancel may still arrive and hit a later statement.
    pub is_reusable: bool,
}

pub(super) fn cancelled() -> Failure {
    Failure::new(ErrorCode::Cancelled, "Cancelled.")
}

pub(super) async fn run(
    session: &Session,
    permit: &PersonPermit,
    command: &Command,
    before: Transaction,
    output: &Sender<Output>,
) -> Ended {
    let (finished, mut is_finished) = watch::channel(false);
    let work = async {
        let sent = AtomicBool::new(false);
        let result = Run { session, permit, command, before, output, sent: &sent }.execute().await;
        finished.send_replace(true);
        (result, sent.into_inner())
    };
    let cancel = async {
        tokio::select! {
            biased;
            _ = is_finished.changed() => return true,
            () = output.closed() => {}
        }
        while session.canceller().cancel().await {
            if timeout(CANCEL_AGAIN, is_finished.changed()).await.is_ok() {
                return true;
            }
        }
        false
    };
    let (mut work, mut cancel) = (pin!(work), pin!(cancel));
    let ((result, sent), is_reusable) = tokio::select! {
        ended = &mut work => (ended, cancel.await),
        acknowledged = &mut cancel => match acknowledged {
            true => (work.await, true),
            false => {
                let message = "The server did not acknowledge the cancel, so the connection was closed.";
                ((Err(Failure::new(ErrorCode::NoConnection, message)), true), false)
            }
        },
    };
    // Only now that no cancel is on its way can our own statements be relied on.
    let (result, transaction) = settle(session.client(), permit, command, before, result, sent).await;
    for notice in session.take_notices() {
        let _ = output.send(Output::Notice(notice)).await;
    }
    let was_cancel = |failure: &Failure| output.is_closed() && failure.sqlstate.as_deref() == Some("57014");
    let result = result.map_err(|failure| if was_cancel(&failure) { cancelled() } else { failure });
    Ended { result, transaction, is_reusable }
}

/// On a read-only connection a statement outside a transaction gets one of its own, which also works through a pooler.
fn is_wrapped(permit: &PersonPermit, command: &Command, before: Transaction) -> bool {
    permit.read_only() && before == Transaction::Idle && command.control.is_none()
}

async fn settle(
    client: &Client,
    permit: &PersonPermit,
    command: &Command,
    before: Transaction,
    result: Result<u64, Failure>,
    sent: bool,
) -> (Result<u64, Failure>, Transaction) {
    if result.as_ref().is_err_and(|failure| failure.code == ErrorCode::NoConnection) {
        return (result, Transaction::Idle);
    }
    if is_wrapped(permit, command, before) {
        // COMMIT rather than ROLLBACK, so that a SET lasts.
        let committed = client.batch_execute("COMMIT").await.map_err(|error| failure(&error));
        return (result.and_then(|rows| committed.map(|()| rows)), Transaction::Idle);
    }
    let transaction = match (&result, before) {
        (Ok(_), _) => command.control.map_or(before, Control::leaves),
        (Err(_), Transaction::Idle) => Transaction::Idle,
        (Err(_), Transaction::Open | Transaction::Failed) => match client.batch_execute("SHOW search_path").await {
            Err(_) => Transaction::Failed,
            // A COMMIT that fails on a deferred constraint still ends the transaction.
            Ok(()) if sent && matches!(command.control, Some(Control::Commit { .. })) => Transaction::Idle,
            Ok(()) => Transaction::Open,
        },
    };
    (result, transaction)
}

struct Run<'a> {
    session: &'a Session,
    permit: &'a PersonPermit,
    command: &'a Command,
    before: Transaction,
    output: &'a Sender<Output>,
    /// Whether the statement itself went to the server.
    sent: &'a AtomicBool,
}

impl Run<'_> {
    async fn execute(&self) -> Result<u64, Failure> {
        let types = self.prepare().await.map_err(|error| failure(&error))?;
        if self.output.is_closed() {
            return Err(cancelled());
        }
        self.sent.store(true, Ordering::Relaxed);
        let count = if self.command.copies_out { self.copy_out().await } else { self.query(&types).await };
        count.map_err(|error| failure(&error))
    }

    /// Makes the transaction read-only if the connection is, and returns the types of the result's columns.
    async fn prepare(&self) -> Result<Vec<String>, Error> {
        let client = self.session.client();
        let can_describe = self.command.may_return_rows && self.before != Transaction::Failed;
        let types = if can_describe { self.describe().await? } else { Vec::new() };
        if is_wrapped(self.permit, self.command, self.before) {
            client.batch_execute("BEGIN READ ONLY").await?;
        } else if self.permit.read_only() && self.before == Transaction::Open {
            client.batch_execute("SET TRANSACTION READ ONLY").await?;
        }
        Ok(types)
    }

    /// The simple protocol, which gives values as text, does not give their types. If parsing fails here, the real
    /// run says why. The transaction keeps a pooler on one backend until the parsed statement is closed.
    async fn describe(&self) -> Result<Vec<String>, Error> {
        let client = self.session.client();
        let (begin, end) = match self.before {
            Transaction::Idle => ("BEGIN READ ONLY", "ROLLBACK"),
            _ => ("SAVEPOINT ide99_describe", "ROLLBACK TO ide99_describe; RELEASE ide99_describe"),
        };
        let (began, parsed) = tokio::join!(biased; client.batch_execute(begin), client.prepare(self.permit.sql()));
        let types = parsed.map(|parsed| parsed.columns().iter().map(|it| it.type_().name().to_owned()).collect());
        while let Err(error) = client.batch_execute(end).await {
            if error.code() != Some(&SqlState::QUERY_CANCELED) {
                return Err(error);
            }
        }
        // The real run repeats them.
        self.session.take_notices();
        began.map(|()| types.unwrap_or_default())
    }

    async fn query(&self, types: &[String]) -> Result<u64, Error> {
        let messages = self.session.client().simple_query_raw(self.permit.sql()).await?;
        let mut count = 0;
        let accept = |message, batch: &mut Batch| {
            match message {
                SimpleQueryMessage::RowDescription(columns) => {
                    let types = types.iter().map(String::as_str).chain(std::iter::repeat(""));
                    return Some(columns.iter().zip(types).map(|(it, kind)| Column::new(it.name(), kind)).collect());
                }
                SimpleQueryMessage::Row(row) => batch.push((0..row.len()).map(|at| row.try_get(at).ok().flatten())),
                SimpleQueryMessage::CommandComplete(rows) => count = rows,
                _ => {}
            }
            None
        };
        self.forward(messages, accept).await?;
        Ok(count)
    }

    async fn copy_out(&self) -> Result<u64, Error> {
        let lines = self.session.client().copy_out(self.permit.sql()).await?;
        let _ = self.output.send(Output::Columns(vec![Column::new("copy", "text")])).await;
        let mut count = 0;
        self.forward(lines, |line, batch| {
            batch.push([Some(&*String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(&line)))]);
            count += 1;
            None
        })
        .await?;
        Ok(count)
    }

    /// Reads to the end even when nobody listens, since a server that is blocked on writing cannot be cancelled.
    async fn forward<T>(
        &self,
        messages: impl Stream<Item = Result<T, Error>>,
        mut accept: impl FnMut(T, &mut Batch) -> Option<Vec<Column>>,
    ) -> Result<(), Error> {
        let mut messages = pin!(messages);
        let mut batch = Batch::default();
        let mut due = Instant::now() + BATCH_PATIENCE;
        loop {
            let next = match messages.next().now_or_never() {
                Some(next) => Ok(next),
                None => timeout_at(due, messages.next()).await,
            };
            match next {
                Ok(Some(Ok(message))) => {
                    if let Some(columns) = accept(message, &mut batch) {
                        let _ = self.output.send(Output::Columns(columns)).await;
                    }
                    if batch.bytes() < BATCH_BYTES && batch.len() < BATCH_BYTES {
                        continue;
                    }
                }
                Ok(end) => {
                    self.flush(&mut batch).await;
                    return end.transpose().map(drop);
                }
                Err(_) => {}
            }
            self.flush(&mut batch).await;
            due = Instant::now() + BATCH_PATIENCE;
        }
    }

    async fn flush(&self, batch: &mut Batch) {
        let rows = (!batch.is_empty()).then(|| Output::Rows(batch.take()));
        for output in self.session.take_notices().into_iter().map(Output::Notice).chain(rows) {
            let _ = self.output.send(output).await;
        }
    }
}
