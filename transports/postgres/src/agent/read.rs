//! A read: READ ONLY, bounded while it streams, always rolled back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ide99_core::sql::{self, Shape};
use ide99_core::tool::{Output, SqlWork};
use ide99_core::{Column, ErrorCode, Failure, Page, Permit, RowsWriter};
use serde_json::{Value, json};
use tokio_postgres::SimpleQueryRow;

use super::pool::Lease;
use super::statement::{Accepted, Rows, begin, cells};
use super::{Answer, Database, familiar};
use crate::connect::{Rollback, Session};
use crate::reports;

pub(super) async fn run(database: &Database, permit: &Permit, work: &SqlWork) -> Result<Answer, Failure> {
    let mut lease = database.pool.lease_for_read(permit.client()).await?;
    let (started, version, shape) = (Instant::now(), database.guard.last_version(), sql::shape(permit.sql()));
    let familiar = shape.as_ref().and_then(|shape| Some((shape, database.familiar.columns(&version, shape)?)));
    let (mut rows, columns) = match start(&mut lease, permit, familiar).await {
        Ok(started) => started,
        Err(failure) => {
            lease.release();
            return Err(advise(failure));
        }
    };
    let mut collector = Collector::new(work.output, &columns);
    let is_cut = loop {
        match rows.next().await {
            Ok(Some(row)) if collector.push(&row) => {}
            ended => break ended.map(|row| row.is_some()),
        }
    };
    let json = is_cut.clone().and_then(|_| collector.finish(&lease, Vec::new()));
    if let Some(shape) = shape {
        let took = if is_cut == Ok(false) { started.elapsed() } else { Duration::MAX };
        database.familiar.note(&version, shape, columns, took);
    }
    match is_cut {
        Ok(true) => drop(tokio::spawn(salvage(lease, rows))),
        Ok(false) => lease.release(),
        Err(_) => {
            // An error skips the ROLLBACK that shares its message.
            drop(Rollback::on_drop(lease.client()));
            lease.release();
        }
    }
    Ok(Answer { json: json.map_err(advise)?, rows_affected: None })
}

/// Starts the statement, with the ROLLBACK on its way behind it.
async fn start(
    lease: &mut Lease,
    permit: &Permit,
    familiar: Option<(&Shape<'_>, Arc<[Column]>)>,
) -> Result<(Rows, Arc<[Column]>), Failure> {
    let begin = begin(true, permit.statement_timeout(), None);
    lease.take_notices();
    if let Some((shape, columns)) = familiar {
        if let Some(rows) = familiar::start(lease, &begin, shape, &columns).await? {
            return Ok((rows, columns));
        }
        lease.take_notices();
    }
    let accepted = Accepted::first(lease, &begin, permit.sql()).await?;
    let _rollback = Rollback::on_drop(lease.client());
    Ok((accepted.start(lease).await?, accepted.columns.into()))
}

fn advise(failure: Failure) -> Failure {
    failure.clone().and(match failure.code {
        ErrorCode::Timeout => "Nothing was changed. Narrow the query or raise timeout_ms.",
        _ => "Nothing was changed.",
    })
}

/// Keeps the connection if the result ends soon anyway, which is cheaper than a cancel and a new connection.
async fn salvage(lease: Lease, mut rows: Rows) {
    const MAX_BYTES: usize = 256 << 10;
    let ends = async {
        // The reply goes out first.
        tokio::time::sleep(Duration::from_millis(1)).await;
        let mut bytes = 0;
        while bytes <= MAX_BYTES {
            match rows.next().await {
                Ok(Some(row)) => bytes += 32 + cells(&row).flatten().map(str::len).sum::<usize>(),
                ended => return ended.is_ok(),
            }
        }
        false
    };
    if tokio::time::timeout(Duration::from_millis(50), ends).await == Ok(true) {
        lease.release();
    }
}

/// Keeps what the call's output needs of a statement's rows.
pub(super) enum Collector {
    Rows(Box<RowsWriter>, Page),
    Plan { json: String, as_json: bool, page: Page },
    Nothing,
}

impl Collector {
    pub(super) fn new(output: Output, columns: &[Column]) -> Self {
        match output {
            Output::Rows(page) => Self::Rows(Box::new(RowsWriter::new(page, columns)), page),
            Output::Plan { as_json, page } => Self::Plan { json: String::new(), as_json, page },
            Output::Script => Self::Nothing,
        }
    }

    pub(super) fn unrepeatable(self) -> Self {
        match self {
            Self::Rows(writer, page) => Self::Rows(Box::new(writer.unrepeatable()), page),
            other => other,
        }
    }

    /// False once no more rows are wanted.
    pub(super) fn push(&mut self, row: &SimpleQueryRow) -> bool {
        match self {
            Self::Rows(writer, _) => return writer.push(cells(row)),
            Self::Plan { json, .. } => json.extend(cells(row).flatten()),
            Self::Nothing => {}
        }
        true
    }

    /// The result, with `fields` and the session's notices.
    pub(super) fn finish(self, session: &Session, mut fields: Vec<(&str, Value)>) -> Result<String, Failure> {
        let page = match self {
            Self::Rows(_, page) | Self::Plan { page, .. } => page,
            Self::Nothing => Page::default(),
        };
        fields.extend(notices(session, page.max_chars / 3));
        match self {
            Self::Rows(writer, _) => Ok(writer.finish(&fields)),
            Self::Plan { json, as_json, .. } => reports::explain_result(&json, as_json, page, &fields),
            Self::Nothing => Ok(Value::from_iter(fields).to_string()),
        }
    }
}

fn notices(session: &Session, max_chars: usize) -> Vec<(&'static str, Value)> {
    let all = session.take_notices();
    let mut room = max_chars;
    let fits = |notice: &Value| room.checked_sub(notice.to_string().chars().count()).map(|left| room = left).is_some();
    let kept: Vec<Value> = all.iter().map(|notice| json!(notice)).take_while(fits).collect();
    let left_out = (kept.len() < all.len()).then(|| ("notices_left_out", json!(all.len() - kept.len())));
    (!kept.is_empty()).then(|| ("notices", kept.into())).into_iter().chain(left_out).collect()
}
