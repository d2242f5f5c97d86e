//! `health_status`: one indicator for each thing that commonly goes wrong.

mod checks;

use std::cmp::Reverse;

use ide99_core::sql::mask_passwords;
use ide99_core::{ErrorCode, Failure, clip};
use serde::{Serialize, Serializer};
use serde_json::json;
use tokio_postgres::SimpleQueryRow;

use self::checks::{CHECKS, Check};
use super::document::Document;
use super::row::{Cells, rows};
use crate::connect::Session;

const MOST_EVIDENCE: usize = 5;
const QUERY_CHARS: usize = 120;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Ok,
    /// A privilege is missing, or the check's own query failed.
    Unavailable,
    Warning,
    Critical,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Unavailable => "unavailable",
            Self::Warning => "warning",
            Self::Critical => "critical",
        }
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Indicator {
    /// Such as `cache_hit`.
    pub name: &'static str,
    pub status: Status,
    pub summary: String,
    /// The worst few cases.
    pub evidence: Vec<String>,
    /// Advice in words.
    pub fix: Option<String>,
    /// Statements to review, for the cases in `evidence`. Nothing here runs them.
    pub fix_sql: Vec<String>,
}

/// The indicators, worst first. Each has a transaction of its own, so one that fails leaves the rest standing.
pub(crate) async fn health(session: &Session) -> Result<Vec<Indicator>, Failure> {
    let mut indicators = Vec::new();
    for check in CHECKS {
        let sql = format!(
            "SELECT *, count(*) FILTER (WHERE level > 0) OVER () AS problems
             FROM ({}\n) AS found (level, weight, evidence, fix_sql, query)
             ORDER BY level >= 0, level DESC, weight DESC NULLS LAST, evidence LIMIT {MOST_EVIDENCE}",
            check.sql
        );
        indicators.push(match rows(session, &sql, &[]).await {
            Ok(found) => judge(check, &found),
            // The caller has cancelled, or the server is gone: the next check would be unwanted or fail too.
            Err(failure) if failure.code == ErrorCode::NoConnection || was_cancelled(&failure) => return Err(failure),
            Err(failure) => Indicator {
                status: Status::Unavailable,
                summary: format!("Cannot be checked: {failure}"),
                ..judge(check, &[])
            },
        });
    }
    indicators.sort_by_key(|indicator| Reverse(indicator.status));
    Ok(indicators)
}

/// Only the words tell a cancel from a role's short time limit, which costs just the one check.
fn was_cancelled(failure: &Failure) -> bool {
    failure.sqlstate.as_deref() == Some("57014") && !failure.message.contains("statement timeout")
}

fn judge(check: &Check, found: &[SimpleQueryRow]) -> Indicator {
    let status_of = |row: &SimpleQueryRow| match row.cell("level") {
        Some("2") => Status::Critical,
        Some("1") => Status::Warning,
        Some("-1") => Status::Unavailable,
        _ => Status::Ok,
    };
    let status = found.iter().map(status_of).max().unwrap_or(Status::Ok);
    let problems = found.first().map(|row| row.text("problems")).unwrap_or_default();
    let (summary, fix) = match status {
        Status::Ok => (check.well.to_owned(), None),
        Status::Unavailable => ("Cannot be checked in full.".to_owned(), None),
        Status::Warning | Status::Critical => (check.unwell.replace("{n}", &problems), Some(check.fix.to_owned())),
    };
    let evidence = |row: &SimpleQueryRow| match row.cell("query") {
        Some(query) => format!("{}: {}", row.text("evidence"), clip(&mask_passwords(query), QUERY_CHARS)),
        None => row.text("evidence"),
    };
    let fixable = found.iter().filter(|row| status_of(row) >= Status::Warning);
    Indicator {
        name: check.name,
        status,
        summary,
        evidence: found.iter().map(evidence).collect(),
        fix,
        fix_sql: fixable.filter_map(|row| row.optional("fix_sql")).collect(),
    }
}

pub(super) fn document(indicators: Vec<Indicator>) -> Document {
    let found = indicators.iter().map(|indicator| indicator.status).filter(|status| *status != Status::Unavailable);
    let head = json!({"status": found.max().unwrap_or(Status::Unavailable)});
    Document::new(head).list("indicators", indicators.iter().map(|indicator| json!(indicator)))
}
