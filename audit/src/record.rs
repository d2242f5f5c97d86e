//! The format of a line.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// The `v` of every line. A reader must take all earlier versions and ignore fields that it does not know.
pub(crate) const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The person is being asked about a call, and its conditions run in read-only queries for them.
    Preview,
    /// A call was allowed or denied. Written before it runs.
    #[default]
    Decision,
    /// An allowed call ended.
    Outcome,
    /// The person trusts one definition of a function to only read.
    Trust,
    /// The person has revoked that.
    Distrust,
    /// The log's own: the line before was cut short by a crash.
    Repaired,
    /// The log's own: the first line of a file that continues a full one.
    Rotated,
    /// The log's own: lines that a running process wrote have been deleted or replaced.
    Restarted,
    /// The log's own: it can be written again after a failure.
    Resumed,
    /// Written by a later release.
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Succeeded,
    Failed,
    Cancelled,
    Unknown,
}

impl Event {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Preview => "preview",
            Self::Decision => "decision",
            Self::Outcome => "outcome",
            Self::Trust => "trust",
            Self::Distrust => "distrust",
            Self::Repaired => "repaired",
            Self::Rotated => "rotated",
            Self::Restarted => "restarted",
            Self::Resumed => "resumed",
            Self::Other => "other",
        }
    }
}

impl Decision {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Deny => "deny",
        }
    }
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Unknown => "unknown",
        }
    }
}

/// What to record about a call. Passwords must already be masked.
///
/// An outcome repeats its decision's `tool`, `arguments`, `connection` and `tier`, which
/// [`verify`](crate::verify) compares.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// [`Event::Preview`], [`Event::Decision`] or [`Event::Outcome`].
    pub event: Event,
    /// `call` and `client` need to be unique only within this process.
    pub call: u64,
    pub client: u64,
    pub client_name: &'a str,
    pub tool: &'a str,
    pub arguments: &'a RawValue,
    pub connection: &'a str,
    /// `read`, `write`, `dangerous` or `refuse`.
    pub tier: &'a str,
    /// With who made it: `person`, `grant`, `flag`, `policy`, `timeout` or `client`. A preview has none yet.
    pub decision: Option<(Decision, &'a str)>,
    /// The identical call whose result this one gets in place of running.
    pub joined: Option<u64>,
    /// It was allowed on remembered facts, which the server checks before it runs.
    pub if_unchanged: bool,
    /// The SQL that the person was shown, where `arguments` do not hold it.
    pub sql: Option<&'a str>,
    pub error: Option<&'a str>,
    pub message: Option<&'a str>,
    pub outcome: Option<Outcome>,
    pub rows_previewed: Option<u64>,
    pub row_limit: Option<u64>,
    pub rows_affected: Option<u64>,
    pub rows_changed: Option<u64>,
    pub duration_ms: Option<u64>,
}

/// What to record when the person trusts a function, or ceases to.
#[derive(Clone, Copy, Debug)]
pub struct Trust<'a> {
    pub is_given: bool,
    pub connection: &'a str,
    pub function: &'a str,
    pub sha256: &'a str,
}

/// One line of the log. The log's own events have only `v`, `time`, `event`, `message` and `prev`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub v: u32,
    pub time: String,
    pub event: Event,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joined: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub if_unchanged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_previewed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_limit: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_affected: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_changed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// The hash of the line before. Last, so that a search can find it without parsing.
    pub prev: String,
    /// The line as it stands in the file.
    #[serde(skip)]
    pub line: String,
}

impl Record {
    /// What the call asked for: its SQL, else its arguments. For the log's own events, their message.
    pub fn summary(&self) -> String {
        #[derive(Deserialize)]
        struct WithSql {
            sql: String,
        }
        let arguments = self.arguments.as_deref().map(RawValue::get);
        let sql = self.sql.clone().or_else(|| Some(serde_json::from_str::<WithSql>(arguments?).ok()?.sql));
        sql.or(arguments.map(str::to_owned)).or(self.message.clone()).unwrap_or_default()
    }

    pub(crate) fn parse(line: &[u8]) -> Option<Self> {
        let line = std::str::from_utf8(line).ok()?;
        Some(Self { line: line.to_owned(), ..serde_json::from_str(line).ok()? })
    }

    pub(crate) fn own(event: Event, message: String) -> Self {
        Self { v: VERSION, event, message: Some(message), ..Self::default() }
    }

    pub(crate) fn of_trust(trust: &Trust<'_>) -> Self {
        let (event, what) =
            if trust.is_given { (Event::Trust, "Trusted") } else { (Event::Distrust, "No longer trusted") };
        Self {
            connection: Some(trust.connection.to_owned()),
            decided_by: Some("person".to_owned()),
            function: Some(trust.function.to_owned()),
            sha256: Some(trust.sha256.to_owned()),
            ..Self::own(event, format!("{what} for reads: {}", trust.function))
        }
    }

    pub(crate) fn of(entry: &Entry<'_>, run: &str) -> Self {
        Self {
            v: VERSION,
            event: entry.event,
            call_id: Some(format!("{run}-{}", entry.call)),
            client_id: Some(format!("{run}-c{}", entry.client)),
            client_name: Some(entry.client_name.to_owned()),
            tool: Some(entry.tool.to_owned()),
            arguments: Some(entry.arguments.to_owned()),
            connection: Some(entry.connection.to_owned()),
            tier: Some(entry.tier.to_owned()),
            decision: entry.decision.map(|(decision, _)| decision),
            decided_by: entry.decision.map(|(_, by)| by.to_owned()),
            joined: entry.joined.map(|call| format!("{run}-{call}")),
            if_unchanged: entry.if_unchanged,
            sql: entry.sql.map(str::to_owned),
            outcome: entry.outcome,
            error: entry.error.map(str::to_owned),
            message: entry.message.map(str::to_owned),
            rows_previewed: entry.rows_previewed,
            row_limit: entry.row_limit,
            rows_affected: entry.rows_affected,
            rows_changed: entry.rows_changed,
            duration_ms: entry.duration_ms,
            ..Self::default()
        }
    }

    /// Whether an outcome must follow.
    pub(crate) fn opens_a_call(&self) -> bool {
        self.event == Event::Decision && self.decision == Some(Decision::Allow)
    }
}
