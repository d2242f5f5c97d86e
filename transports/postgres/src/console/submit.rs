//! Writing the person's staged edits: all of them, each to exactly one row, or none.

use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use futures_util::{StreamExt, stream};
use ide99_core::data::{self, Cells, Fault, RowEdit, RowId, Value};
use ide99_core::person::WritePermit;
use ide99_core::{ErrorCode, Failure};
use tokio::time::timeout;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

use super::statement::cancelled;
use super::{Console, Transaction};
use crate::Database;
use crate::agent::{OwnCapture, query};
use crate::connect::{Session, failure};

/// Statements on their way at once, so that a distant server costs few round trips.
const IN_FLIGHT: usize = 64;
const LOCK_LIMIT: &str = "SET LOCAL lock_timeout = '5s'";
/// For a rollback, and for finding out afterwards what was wrong.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    pub failure: Failure,
    /// The row at fault, if it is one row's.
    pub row: Option<(RowId, Fault)>,
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Self {
        Self { failure, row: None }
    }
}

enum Stop<'a> {
    /// So many rows matched.
    Count(&'a RowEdit, u64),
    Row(&'a RowEdit, tokio_postgres::Error),
    Other(Failure),
}

impl From<Failure> for Stop<'_> {
    fn from(failure: Failure) -> Self {
        Self::Other(failure)
    }
}

impl Console {
    /// In the person's open transaction the rows become part of it. Otherwise they commit, and `keeping` keeps them.
    pub async fn submit(
        &mut self,
        _: WritePermit,
        rows: &[Arc<RowEdit>],
        keeping: Option<&Database>,
        cancel: impl Future<Output = ()>,
    ) -> Result<(), Box<Rejection>> {
        let mut cancel = std::pin::pin!(cancel);
        let (notices, _) = tokio::sync::mpsc::channel(1);
        let session = tokio::select! {
            session = self.take_session(false, &notices) => session.map_err(Rejection::from)?,
            () = &mut cancel => return Err(Rejection::from(cancelled()).into()),
        };
        let is_nested = self.transaction != Transaction::Idle;
        let shown: Vec<_> = rows.iter().map(|row| row.statement().shown).collect();
        let (shown, leads) = (shown.join(";\n"), data::leads(rows));
        let leads: Vec<_> = leads.iter().map(String::as_str).collect();
        let writing = async {
            let mut capture = match keeping.filter(|_| !is_nested) {
                Some(database) => OwnCapture::begin(database, &session, &shown, &leads).await?,
                None => None,
            };
            let opening = match (is_nested, &capture) {
                (true, _) => "SAVEPOINT ide99_submit".to_owned(),
                (false, None) => format!("BEGIN; {LOCK_LIMIT}"),
                (false, Some(_)) => LOCK_LIMIT.to_owned(),
            };
            query(&session, &opening).await?;
            write(&session, rows, capture.as_mut()).await?;
            Ok::<_, Stop>(match capture {
                Some(capture) => Some(Box::pin(capture.keep()).await?),
                None => None,
            })
        };
        let (written, is_reusable) = tokio::select! {
            written = writing => (written, true),
            () = &mut cancel => (Err(cancelled().into()), session.canceller().cancel().await),
        };
        let stop = match written {
            Ok(kept) => {
                let committing = async {
                    match (kept, is_nested) {
                        (Some(pending), _) => OwnCapture::commit(&session, pending).await,
                        (None, true) => query(&session, "RELEASE ide99_submit").await.map(drop),
                        (None, false) => query(&session, "COMMIT").await.map(drop),
                    }
                };
                let abandoned = async { (cancel.await, tokio::time::sleep(PATIENCE).await) };
                let committed = tokio::select! {
                    committed = committing => committed,
                    _ = abandoned => Err(Failure::new(ErrorCode::NoConnection, "The server did not answer COMMIT.")),
                };
                match committed {
                    Ok(()) => {
                        self.session = Some(session);
                        return Ok(());
                    }
                    Err(failure) if matches!(failure.code, ErrorCode::NoConnection | ErrorCode::OutcomeUnknown) => {
                        return Err(Rejection::from(self.lose(failure, !is_nested)).into());
                    }
                    Err(failure) => Stop::Other(failure),
                }
            }
            Err(stop) => stop,
        };
        let ending = if is_nested { "ROLLBACK TO ide99_submit; RELEASE ide99_submit" } else { "ROLLBACK" };
        let explaining = async {
            if self.transaction != Transaction::Failed {
                query(&session, ending).await?;
            }
            Ok::<_, Failure>(explain(&session, stop, is_nested).await)
        };
        match timeout(PATIENCE, explaining).await {
            Ok(Ok(rejection)) if is_reusable => {
                self.session = Some(session);
                Err(rejection.into())
            }
            _ => {
                let lost = Failure::new(ErrorCode::NoConnection, "The connection to the database was lost.");
                Err(Rejection::from(self.lose(lost, false)).into())
            }
        }
    }

    fn lose(&mut self, failure: Failure, was_committing: bool) -> Failure {
        self.transaction = Transaction::Idle;
        self.memory.state().cut_off(false);
        match was_committing {
            true => {
                Failure { code: ErrorCode::OutcomeUnknown, ..failure }.and("Refresh, to see whether it was written.")
            }
            false => failure.and("The transaction was rolled back."),
        }
    }
}

async fn write<'a>(
    session: &Session,
    rows: &'a [Arc<RowEdit>],
    mut capture: Option<&mut OwnCapture<'_>>,
) -> Result<(), Stop<'a>> {
    let is_kept = capture.is_some();
    let run = |at: usize| async move {
        let (row, client) = (&*rows[at], session.client());
        let statement = row.statement();
        let values = statement.values.iter().map(|value| session.encode(value).map(Text));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        let bound: Vec<_> = values.iter().map(|value| (value as &(dyn ToSql + Sync), Type::UNKNOWN)).collect();
        let (count, places) = if is_kept && row.table.is_plain && matches!(row.id, RowId::New(_)) {
            let sql = format!("{} RETURNING tableoid, ctid::pg_catalog.text", statement.sql);
            let places = client.query_typed(&sql, &bound).await.map_err(|error| Stop::Row(row, error))?;
            (places.len() as u64, places)
        } else {
            (client.execute_typed(&statement.sql, &bound).await.map_err(|error| Stop::Row(row, error))?, Vec::new())
        };
        if count == 1 { Ok(places) } else { Err(Stop::Count(row, count)) }
    };
    let mut written = stream::iter(0..rows.len()).map(run).buffered(IN_FLIGHT);
    while let Some(places) = written.next().await {
        for (place, capture) in places?.iter().zip(&mut capture) {
            capture.placed().note_place(place.try_get(0).ok(), place.try_get(1).ok());
        }
    }
    Ok(())
}

/// After the rollback. In the person's transaction, an error of ours must not be left behind.
async fn explain(session: &Session, stop: Stop<'_>, is_nested: bool) -> Rejection {
    let probe = |sql: String| async move {
        let found = query(session, &format!("{}{sql}", if is_nested { "SAVEPOINT ide99_probe; " } else { "" })).await;
        let _ = query(session, if is_nested { "ROLLBACK TO ide99_probe; RELEASE ide99_probe" } else { "" }).await;
        found
    };
    let (row, fault, failure) = match stop {
        Stop::Other(failure) => return failure.into(),
        Stop::Count(row, count) => {
            let now = match row.rereading().filter(|_| count == 0) {
                Some(sql) => probe(sql).await.ok().and_then(|mut results| results.pop()),
                None => None,
            };
            let fault = match now.as_deref() {
                Some([now]) => {
                    let cell = |(at, (column, _)): (usize, &(String, _))| {
                        (column.clone(), now.try_get(at).ok().flatten().map(str::to_owned))
                    };
                    let now: Cells = row.differences(row.loaded.iter().enumerate().map(cell).collect());
                    if now.is_empty() { Fault::Skipped } else { Fault::Changed(now) }
                }
                _ if count > 1 => Fault::Ambiguous(count),
                _ if matches!(row.id, RowId::New(_)) => Fault::Skipped,
                _ => Fault::Gone,
            };
            (row, fault, Failure::new(ErrorCode::ImpactChanged, format!("A statement matched {count} rows, not one.")))
        }
        Stop::Row(row, error) => {
            let failure = failure(&error);
            let mut columns = named_columns(row, &error);
            let is_about_value =
                error.as_db_error().is_some_and(|it| it.code().code().starts_with("22") || it.datatype().is_some());
            for (name, value) in row.assigned().filter(|_| is_about_value) {
                let Some(column) = row.table.column(name).filter(|_| columns.is_empty() && *value != Value::Default)
                else {
                    continue;
                };
                if probe(reading(&column.type_name, value)).await.is_err() {
                    columns.push(name.clone());
                }
            }
            let message = [Some(&*failure.message), failure.detail.as_deref()].into_iter().flatten();
            (row, Fault::Rejected(message.collect::<Vec<_>>().join("\n"), columns), failure)
        }
    };
    Rejection { failure, row: Some((row.id.clone(), fault)) }
}

fn named_columns(row: &RowEdit, error: &tokio_postgres::Error) -> Vec<String> {
    let Some(error) = error.as_db_error().filter(|error| error.datatype().is_none()) else { return Vec::new() };
    let constraint = row.table.constraints.iter().find(|(name, _)| error.constraint() == Some(name));
    let columns = error.column().map(|column| vec![column.to_owned()]);
    let mut columns = columns.or(constraint.map(|(_, columns)| columns.clone())).unwrap_or_default();
    if columns.iter().any(|column| row.values.contains_key(column)) {
        columns.retain(|column| row.values.contains_key(column));
    }
    columns
}

/// Fails as storing the value would. A cast would cut a text that is too long instead.
fn reading(type_name: &str, value: &Value) -> String {
    let value = serde_json::json!({"v": if let Value::Text(text) = value { Some(text) } else { None }});
    format!(
        "SELECT FROM pg_catalog.json_to_record({}) r(v {type_name})",
        ide99_core::sql::quote_literal(&value.to_string())
    )
}

/// A value that the server reads as it would a constant, whatever its type.
#[derive(Debug)]
struct Text<'a>(std::borrow::Cow<'a, [u8]>);

impl ToSql for Text<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        out.extend_from_slice(&self.0);
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
