//! A read: READ ONLY, bounded while it streams, always rolled back.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::tool::{Output, SqlWork};
use ide99_core::{Column, ErrorCode, Failure, Page, Permit, RowsWriter};
use serde_json::{Value, json};
use tokio_postgres::SimpleQueryRow;

use super::Answer;
use super::pool::{Lease, Pool};
use super::statement::{Accepted, Rows, begin, cells};
use crate::connect::{Rollback, Session};
use crate::reports;

pub(super) async fn run(pool: &Arc<Pool>, permit: &Permit, work: &SqlWork) -> Result<Answer, Failure> {
    let mut lease = pool.lease_for_read(permit.client()).await?;
    lease.take_notices();
    let accepted = match Accepted::first(&mut lease, &begin(true, permit.statement_timeout(), None), permit.sql()).await
    {
        Ok(accepted) => accepted,
        Err(failure) => {
            lease.release();
            return Err(advise(failure));
        }
    };
    let mut rows = accepted.start(&lease).await?;
    drop(Rollback::on_drop(lease.client()));
    let mut collector = Collector::new(work.output, &accepted.columns);
    let is_cut = loop {
        match rows.next().await {
            Ok(Some(row)) if collector.push(&row) => {}
            ended => break ended.map(|row| row.is_some()),
        }
    };
    let json = is_cut.clone().and_then(|_| collector.finish(&lease, Vec::new()));
    if is_cut == Ok(true) {
        tokio::spawn(salvage(lease, rows));
    } else {
        lease.release();
    }
    Ok(Answer { json: json.map_err(advise)?, rows_affected: None })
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
        while let Ok(Some(row)) = rows.next().await {
            bytes += 32 + cells(&row).flatten().map(str::len).sum::<usize>();
            if bytes > MAX_BYTES {
                return false;
            }
        }
        true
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
