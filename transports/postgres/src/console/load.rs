//! Loading rows with COPY, in one transaction on a connection of its own.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::SinkExt;
use ide99_core::person::WritePermit;
use ide99_core::sql::{Name, quote_name};
use ide99_core::{ErrorCode, Failure};
use tokio::sync::mpsc::Receiver;

use super::statement::cancelled;
use crate::Connector;
use crate::connect::{Session, failure};

/// How long a COMMIT gets once the person has cancelled.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Load {
    pub table: Name,
    pub columns: Vec<String>,
    /// The columns' types, as SQL, for a table that is to be made first.
    pub types: Option<Vec<String>>,
    /// `DMY`, `MDY` or `YMD`.
    pub date_order: &'static str,
}

pub enum Chunk {
    /// Whole lines of COPY's text format.
    Rows(String),
    /// Without it nothing is committed.
    End,
}

pub struct LoadFailure {
    pub failure: Failure,
    /// Among the rows that were sent, from 1.
    pub row: Option<u64>,
    pub column: Option<String>,
}

impl From<Failure> for Box<LoadFailure> {
    fn from(failure: Failure) -> Self {
        Self::new(LoadFailure { failure, row: None, column: None })
    }
}

impl Load {
    /// Returns how many rows were committed.
    pub async fn run(
        &self,
        _: WritePermit,
        connector: &Connector,
        chunks: Receiver<Chunk>,
        cancel: impl Future<Output = ()>,
    ) -> Result<u64, Box<LoadFailure>> {
        let mut cancel = pin!(cancel);
        let session = tokio::select! {
            session = connector.connect() => session.map_err(Failure::from)?,
            () = &mut cancel => return Err(cancelled().into()),
        };
        session.serve_person();
        let rows = tokio::select! {
            copied = self.copy(&session, chunks) => copied.map_err(|error| self.locate(&error))?.ok_or_else(cancelled)?,
            () = &mut cancel => {
                // It may be waiting for a lock, and would not notice that we have left.
                session.canceller().cancel().await;
                return Err(cancelled().into());
            }
        };
        let unknown = || {
            let message = "The server did not answer COMMIT. Check whether the rows were loaded.";
            Failure::new(ErrorCode::OutcomeUnknown, message).into()
        };
        tokio::select! {
            committed = session.client().batch_execute("COMMIT") => match committed.map_err(|error| failure(&error)) {
                Ok(()) => Ok(rows),
                Err(failure) if failure.code == ErrorCode::NoConnection => Err(unknown()),
                Err(failure) => Err(failure.into()),
            },
            _ = async { (cancel.await, tokio::time::sleep(PATIENCE).await) } => Err(unknown()),
        }
    }

    async fn copy(&self, session: &Session, mut chunks: Receiver<Chunk>) -> Result<Option<u64>, tokio_postgres::Error> {
        let (client, table) = (session.client(), &self.table);
        let names: Vec<_> = self.columns.iter().map(|column| quote_name(column)).collect();
        let creation = self.types.iter().map(|types| {
            let columns: Vec<_> =
                names.iter().zip(types).map(|(name, type_name)| format!("{name} {type_name}")).collect();
            format!("; CREATE TABLE {table} ({})", columns.join(", "))
        });
        let (order, creation) = (self.date_order, creation.collect::<String>());
        client.batch_execute(&format!("BEGIN; SET LOCAL DateStyle = 'ISO, {order}'{creation}")).await?;
        session.expect_copy_in(true);
        let mut sink = pin!(client.copy_in(&format!("COPY {table} ({}) FROM STDIN", names.join(", "))).await?);
        loop {
            match chunks.recv().await {
                Some(Chunk::Rows(rows)) => sink.send(Bytes::from(rows)).await?,
                Some(Chunk::End) => return sink.finish().await.map(Some),
                None => return Ok(None),
            }
        }
    }

    /// The context is in the server's language, but always has the table, then the line, then the column and a colon.
    fn locate(&self, error: &tokio_postgres::Error) -> Box<LoadFailure> {
        let reported = error.as_db_error();
        let mut contexts = reported.and_then(|error| error.where_()).into_iter().flat_map(str::lines);
        let context = contexts.find_map(|line| line.split_once(&format!("COPY {}, ", self.table.name)));
        let rest = context.map_or("", |(_, rest)| rest.trim_start_matches(|c: char| !c.is_ascii_digit()));
        let (row, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let named = self.columns.iter().filter_map(|column| {
            let at = rest.find(&format!(" {column}:")).or_else(|| rest.find(&format!(" {column} :")))?;
            rest.starts_with(',').then_some((at, column.clone()))
        });
        let column = reported.and_then(|error| error.column()).map(str::to_owned).or(named.min().map(|(_, it)| it));
        Box::new(LoadFailure { failure: failure(error), row: row.parse().ok(), column })
    }
}
