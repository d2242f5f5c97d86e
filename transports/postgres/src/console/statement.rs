//! One statement of the person's: run, streamed and, if need be, cancelled.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{FutureExt, SinkExt, Stream, StreamExt};
use ide99_core::person::PersonPermit;
use ide99_core::undo::Placing;
use ide99_core::{Column, ErrorCode, Failure};
use tokio::sync::mpsc::Sender;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_postgres::types::Type;
use tokio_postgres::{Error, SimpleQueryMessage};

use super::command::{Command, Control, Stream as Copies};
use super::{Batch, Output, Transaction, warning};
use crate::agent::Placed;
use crate::connect::{Session, failure};

const BATCH_BYTES: usize = 128 << 10;
/// How long rows and notices that have arrived wait for more.
const BATCH_PATIENCE: Duration = Duration::from_millis(40);
/// A cancel that reaches the server between two requests does nothing, so it is repeated, at doubling intervals.
const CANCEL_AGAIN: Duration = Duration::from_millis(250);
/// How long a statement gets to end once it is cancelled.
const CANCEL_PATIENCE: Duration = Duration::from_secs(5);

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

pub(super) struct Run<'a> {
    pub session: &'a Session,
    pub permit: &'a PersonPermit,
    pub command: &'a Command,
    /// The rows of a `COPY … FROM stdin`.
    pub input: &'a str,
    pub before: Transaction,
    pub output: &'a Sender<Output>,
    /// Whether the statement itself went to the server.
    pub sent: AtomicBool,
    /// The statement with the two columns that an undo needs, which the person does not get to see.
    pub placing: Option<(&'a Placing, Mutex<&'a mut Placed>)>,
}

/// The columns of a result, with the oid of each type that is not built in.
type Described = Vec<(Column, Option<u32>)>;

impl Run<'_> {
    pub(super) async fn finish(&self) -> Ended {
        let abandoned = async {
            self.output.closed().await;
            sleep(CANCEL_PATIENCE).await;
        };
        tokio::select! {
            ended = self.run() => ended,
            () = abandoned => {
                let message = "The server did not answer the cancel, so the connection was closed.";
                let result = Err(Failure::new(ErrorCode::NoConnection, message));
                Ended { result, transaction: Transaction::Idle, is_reusable: false }
            }
        }
    }

    async fn run(&self) -> Ended {
        let (finished, mut is_finished) = watch::channel(false);
        let mut described = Described::new();
        let work = async {
            let result = self.execute(&mut described).await;
            self.session.expect_copy_in(false);
            finished.send_replace(true);
            result
        };
        let cancel = async {
            tokio::select! {
                biased;
                _ = is_finished.changed() => return true,
                () = self.output.closed() => {}
            }
            let mut pause = CANCEL_AGAIN;
            while self.session.canceller().cancel().await {
                if timeout(pause, is_finished.changed()).await.is_ok() {
                    return true;
                }
                pause *= 2;
            }
            false
        };
        let (result, is_reusable) = tokio::join!(work, cancel);
        // Only now that no cancel is on its way can our own statements be relied on.
        let (result, transaction) = self.settle(result).await;
        self.flush(&mut Batch::default()).await;
        if transaction != Transaction::Failed && !self.session.is_closed() {
            self.keep_encoding().await;
            self.name_types(described).await;
        }
        let was_cancel = |failure: &Failure| self.output.is_closed() && failure.sqlstate.as_deref() == Some("57014");
        let result = result.map_err(|failure| if was_cancel(&failure) { cancelled() } else { failure });
        Ended { result, transaction, is_reusable }
    }

    /// Outside a transaction a statement gets one of its own if it must be read-only, or takes several requests that
    /// a pooler must send to one backend.
    fn is_wrapped(&self) -> bool {
        (self.permit.read_only() || self.command.copies.is_some())
            && self.before == Transaction::Idle
            && self.command.control.is_none()
    }

    async fn settle(&self, result: Result<u64, Failure>) -> (Result<u64, Failure>, Transaction) {
        let (client, control) = (self.session.client(), self.command.control);
        if result.as_ref().is_err_and(|failure| failure.code == ErrorCode::NoConnection) {
            return (result, Transaction::Idle);
        }
        if self.is_wrapped() {
            // COMMIT rather than always ROLLBACK, so that a SET lasts.
            let ended = client.batch_execute(if result.is_ok() { "COMMIT" } else { "ROLLBACK" }).await;
            return (result.and_then(|rows| ended.map(|()| rows).map_err(|error| failure(&error))), Transaction::Idle);
        }
        if self.permit.is_aside() && self.before == Transaction::Open {
            let ended = client.batch_execute("ROLLBACK TO ide99_aside; RELEASE ide99_aside").await;
            return (result, if ended.is_ok() { Transaction::Open } else { Transaction::Failed });
        }
        let was_committing = self.sent.load(Ordering::Relaxed) && matches!(control, Some(Control::Commit { .. }));
        let transaction = match (&result, self.before) {
            (Ok(_), _) => control.map_or(self.before, Control::leaves),
            (Err(_), Transaction::Idle) => Transaction::Idle,
            (Err(_), Transaction::Open | Transaction::Failed) => match client.batch_execute("SHOW search_path").await {
                Err(_) => Transaction::Failed,
                // A COMMIT that fails on a deferred constraint still ends the transaction.
                Ok(()) if was_committing => Transaction::Idle,
                Ok(()) => Transaction::Open,
            },
        };
        (result, transaction)
    }

    /// The editor's text is Unicode whatever a script says, as it has been read already.
    async fn keep_encoding(&self) {
        if self.session.restore_encoding().await {
            let message = "ide99 converts text by itself, so client_encoding was set back.";
            let _ = self.output.send(warning(message.to_owned())).await;
        }
    }

    async fn name_types(&self, mut described: Described) {
        let oids: Vec<_> = described.iter().filter_map(|(_, oid)| Some(oid.as_ref()?.to_string())).collect();
        if oids.is_empty() || self.output.is_closed() {
            return;
        }
        let sql = format!(
            "SELECT oid, typname FROM pg_catalog.pg_type WHERE oid OPERATOR(pg_catalog.=) ANY ('{{{}}}')",
            oids.join(",")
        );
        for message in self.session.client().simple_query(&sql).await.unwrap_or_default() {
            let SimpleQueryMessage::Row(row) = message else { continue };
            let oid = row.get(0).and_then(|oid| oid.parse().ok());
            for (column, _) in described.iter_mut().filter(|(_, known)| *known == oid) {
                *column = Column::new(&column.name, row.get(1).unwrap_or_default());
            }
        }
        let _ = self.output.send(Output::Types(described.into_iter().map(|(column, _)| column).collect())).await;
    }

    async fn execute(&self, described: &mut Described) -> Result<u64, Failure> {
        let opening = match (self.is_wrapped(), self.permit.read_only()) {
            // A scan that joins another's starts in the middle of the table, and its pages would overlap.
            (true, _) if self.permit.is_aside() => Some("BEGIN READ ONLY; SET LOCAL synchronize_seqscans = off"),
            (false, _) if self.permit.is_aside() => Some("SAVEPOINT ide99_aside; SET TRANSACTION READ ONLY"),
            (true, true) => Some("BEGIN READ ONLY"),
            (true, false) => Some("BEGIN"),
            (false, read_only) => {
                (read_only && self.before == Transaction::Open).then_some("SET TRANSACTION READ ONLY")
            }
        };
        if let Some(opening) = opening {
            self.session.client().batch_execute(opening).await.map_err(|error| failure(&error))?;
        }
        if self.output.is_closed() {
            return Err(cancelled());
        }
        self.sent.store(true, Ordering::Relaxed);
        self.session.expect_copy_in(self.command.copies == Some(Copies::In));
        match self.command.copies {
            None => self.query(described).await,
            Some(Copies::Out) => self.copy_out().await.map_err(|error| failure(&error)),
            Some(Copies::In) => self.copy_in().await.map_err(|error| {
                // It says which line of the data was at fault.
                let context = error.as_db_error().and_then(|error| error.where_());
                let failure = failure(&error);
                let details: Vec<_> = failure.detail.as_deref().into_iter().chain(context).collect();
                Failure { detail: Some(details.join("\n")).filter(|detail| !detail.is_empty()), ..failure }
            }),
        }
    }

    async fn query(&self, described: &mut Described) -> Result<u64, Failure> {
        let (sql, hidden) = self.placing.as_ref().map_or((self.permit.sql(), 0), |(placing, _)| (&placing.sql, 2));
        let messages = self.session.client().simple_query_raw(sql).await;
        let (mut count, mut is_readable) = (0, true);
        let accept = |message, batch: &mut Batch| {
            if let (SimpleQueryMessage::Row(row), Some((_, placed))) = (&message, &self.placing) {
                placed.lock().unwrap_or_else(PoisonError::into_inner).note(row);
            }
            match message {
                SimpleQueryMessage::RowDescription(_) | SimpleQueryMessage::Row(_)
                    if self.placing.as_ref().is_some_and(|(placing, _)| !placing.returns_rows) => {}
                SimpleQueryMessage::RowDescription(columns) => {
                    let columns = &columns[..columns.len().saturating_sub(hidden)];
                    let describe = |(column, oid): (&tokio_postgres::SimpleColumn, u32)| match Type::from_oid(oid) {
                        Some(built_in) => (Column::new(column.name(), built_in.name()), None),
                        None => (Column::new(column.name(), ""), Some(oid)),
                    };
                    let types = self.session.origins().into_iter().map(|origin| origin.type_oid);
                    *described = columns.iter().zip(types).map(describe).collect();
                    return Some(described.iter().map(|(column, _)| column.clone()).collect());
                }
                SimpleQueryMessage::Row(row) => batch.push((0..row.len().saturating_sub(hidden)).map(|at| {
                    row.try_get(at).unwrap_or_else(|_| {
                        is_readable = false;
                        Some("\u{fffd}")
                    })
                })),
                SimpleQueryMessage::CommandComplete(rows) => count = rows,
                _ => {}
            }
            None
        };
        self.forward(messages.map_err(|error| failure(&error))?, accept).await.map_err(|error| failure(&error))?;
        if !is_readable {
            let message = "Some values were not sent as UTF-8, and are shown as \u{fffd}.";
            let _ = self.output.send(warning(message.to_owned())).await;
        }
        Ok(count)
    }

    async fn copy_in(&self) -> Result<u64, Error> {
        let mut sink = pin!(self.session.client().copy_in(self.permit.sql()).await?);
        let mut rest = self.input;
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_at(rest.floor_char_boundary(BATCH_BYTES));
            sink.send(Bytes::copy_from_slice(part.as_bytes())).await?;
        }
        sink.finish().await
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
                        let origins = self.session.origins().into_iter().take(columns.len()).collect();
                        let _ = self.output.send(Output::Columns(columns)).await;
                        let _ = self.output.send(Output::Origins(origins)).await;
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
        let (notices, left_out) = self.session.take_notices_and_count();
        let left_out = (left_out > 0).then_some(Output::NoticesLeftOut(left_out));
        for output in notices.into_iter().map(Output::Notice).chain(left_out).chain(rows) {
            let _ = self.output.send(output).await;
        }
    }
}
