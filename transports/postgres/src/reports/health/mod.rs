//! `health_status`: one indicator for each thing that commonly goes wrong.

mod checks;
mod evidence;

use std::cmp::Reverse;

use ide99_core::hidden::Mask;
use ide99_core::{ErrorCode, Failure, clip};
use serde::{Serialize, Serializer};
use serde_json::json;
use tokio_postgres::SimpleQueryRow;

use self::checks::{CHECKS, Check};
pub use self::evidence::{Evidence, Unchecked};
use super::document::Document;
use super::row::{Cells, rows};
use crate::agent::statement_in;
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

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Indicator {
    /// Such as `cache_hit`.
    pub name: &'static str,
    pub status: Status,
    pub summary: String,
    /// What the summary says, if the status is `Unavailable`.
    #[serde(skip)]
    pub unchecked: Option<Unchecked>,
    /// The worst few cases.
    pub evidence: Vec<Evidence>,
    /// Advice in words.
    pub fix: Option<String>,
    /// Statements to review, for the cases in `evidence`. Nothing here runs them.
    pub fix_sql: Vec<String>,
}

/// The indicators, worst first. Each has a transaction of its own, so one that fails leaves the rest standing.
pub(crate) async fn health(session: &Session, mask: &Mask) -> Result<Vec<Indicator>, Failure> {
    let mut indicators = Vec::new();
    for check in CHECKS {
        let sql = format!(
            "SELECT *, count(*) FILTER (WHERE level > 0) OVER () AS problems
             FROM ({}\n) AS found (level, weight, evidence, fix_sql, query)
             ORDER BY level >= 0, level DESC, weight DESC NULLS LAST, evidence::text LIMIT {MOST_EVIDENCE}",
            check.sql
        );
        indicators.push(match rows(session, &sql, &[]).await {
            Ok(found) => judge(check, &found, mask).unwrap_or_else(|error| failed(check, error.to_string())),
            // The caller has cancelled, or the server is gone: the next check would be unwanted or fail too.
            Err(failure) if failure.code == ErrorCode::NoConnection || was_cancelled(&failure) => return Err(failure),
            Err(failure) => failed(check, failure.message),
        });
    }
    indicators.sort_by_key(|indicator| Reverse(indicator.status));
    Ok(indicators)
}

/// Only the words tell a cancel from a role's short time limit, which costs just the one check.
fn was_cancelled(failure: &Failure) -> bool {
    failure.sqlstate.as_deref() == Some("57014") && !failure.message.contains("statement timeout")
}

fn failed(check: &Check, problem: String) -> Indicator {
    let (unchecked, (evidence, fix, fix_sql)) = (Unchecked::Failed { problem }, Default::default());
    let (summary, unchecked) = (unchecked.to_string(), Some(unchecked));
    Indicator { name: check.name, status: Status::Unavailable, summary, unchecked, evidence, fix, fix_sql }
}

fn evidence(row: &SimpleQueryRow, mask: &Mask) -> serde_json::Result<Evidence> {
    let evidence = serde_json::from_str(&row.text("evidence"))?;
    let query = row
        .cell("query")
        .map(|query| clip(&mask.apply(statement_in(query).unwrap_or(query)), QUERY_CHARS).into_owned());
    Ok(match query {
        Some(query) => Evidence::WithQuery { evidence: Box::new(evidence), query },
        None => evidence,
    })
}

fn judge(check: &Check, found: &[SimpleQueryRow], mask: &Mask) -> serde_json::Result<Indicator> {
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
        Status::Unavailable => (Unchecked::InPart.to_string(), None),
        Status::Warning | Status::Critical => (check.unwell.replace("{n}", &problems), Some(check.fix.to_owned())),
    };
    let fixable = found.iter().filter(|row| status_of(row) >= Status::Warning);
    Ok(Indicator {
        name: check.name,
        status,
        summary,
        unchecked: (status == Status::Unavailable).then_some(Unchecked::InPart),
        evidence: found.iter().map(|row| evidence(row, mask)).collect::<Result<_, _>>()?,
        fix,
        fix_sql: fixable.filter_map(|row| row.optional("fix_sql")).collect(),
    })
}

pub(super) fn document(indicators: Vec<Indicator>) -> Document {
    let found = indicators.iter().map(|indicator| indicator.status).filter(|status| *status != Status::Unavailable);
    let head = json!({"status": found.max().unwrap_or(Status::Unavailable)});
    Document::new(head).list("indicators", indicators.iter().map(|indicator| json!(indicator)))
}
