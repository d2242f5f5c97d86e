//! A read: READ ONLY, bounded while it streams, always rolled back.

use std::time::Duration;

use ide99_core::tool::{Output, SqlWork};
use ide99_core::{Column, ErrorCode, Failure, Page, Permit, RowsWriter};
use serde_json::{Value, json};

use super::pool::Lease;
use super::reading::Reading;
use super::statement::{Rows, cells};
use super::{Answer, Database};
use crate::connect::Session;
use crate::reports;

pub(super) async fn run(database: &Database, permit: &Permit, work: &SqlWork) -> Result<Answer, Failure> {
    let mut lease = database.pool.lease_for_read(permit.client(), permit.statement_timeout()).await?;
    let reading = Reading::of(database, permit);
    let collected = collect(reading, &mut lease, work.output).await;
    let (json, unread) = match collected {
        Ok((collector, unread)) => (collector.finish(&lease, permit, Vec::new()), unread),
        Err(failure) => (Err(failure), None),
    };
    match unread {
        Some(rows) => drop(tokio::spawn(salvage(lease, rows))),
        None => lease.release(),
    }
    Ok(Answer { json: json.map_err(|failure| advise(failure, permit))?, rows_affected: None })
}

/// The rows that are wanted, and the rest of the result if there is more.
async fn collect(
    mut reading: Reading<'_>,
    lease: &mut Lease,
    output: Output,
) -> Result<(Collector, Option<Rows>), Failure> {
    loop {
        let (mut rows, columns) = reading.start(lease).await?;
        let mut collector = Collector::new(output, &columns);
        let is_cut = loop {
            match rows.next().await {
                Ok(Some(row)) if collector.push(cells(&row)) => {}
                ended => break ended.map(|row| row.is_some()),
            }
        };
        match is_cut {
            Ok(is_cut) => return Ok((collector, is_cut.then_some(rows))),
            Err(failure) => Box::pin(reading.wait(lease, failure)).await?,
        }
    }
}

fn advise(failure: Failure, permit: &Permit) -> Failure {
    let asked = permit.statement_timeout();
    let advice = match permit.findings().basis.situation.limit(asked) {
        _ if failure.code != ErrorCode::Timeout => return failure.and("Nothing was changed."),
        Some(limit) if Some(limit) != asked => {
            format!(": this role's statement_timeout is {} ms, and timeout_ms cannot raise it", limit.as_millis())
        }
        _ => " or raise timeout_ms".to_owned(),
    };
    failure.and(&format!("Nothing was changed. Narrow the query{advice}."))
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
    pub(super) fn push<'a>(&mut self, cells: impl Iterator<Item = Option<&'a str>> + Clone) -> bool {
        match self {
            Self::Rows(writer, _) => return writer.push(cells),
            Self::Plan { json, .. } => json.extend(cells.flatten()),
            Self::Nothing => {}
        }
        true
    }

    /// The result, with `fields` and the session's notices.
    pub(super) fn finish(
        self,
        session: &Session,
        permit: &Permit,
        mut fields: Vec<(&str, Value)>,
    ) -> Result<String, Failure> {
        let hiding = &permit.findings().hiding;
        let nulled: Vec<_> = hiding.nulled.iter().map(ToString::to_string).collect();
        fields.extend((!nulled.is_empty()).then(|| ("hidden", json!(nulled))));
        // A trigger sees the whole row, and may say what it sees.
        if hiding.is_near && permit.taints_session() {
            session.take_notices();
        }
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
