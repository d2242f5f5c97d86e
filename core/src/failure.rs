use std::fmt;

use serde::{Serialize, Serializer};

/// The `error` field of a failed call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorCode {
    Denied,
    ApprovalTimeout,
    NeedsApproval,
    Refused,
    Withheld,
    WrongTool,
    InvalidArguments,
    SqlError,
    Timeout,
    ImpactChanged,
    OutcomeUnknown,
    StillRunning,
    Busy,
    NoConnection,
    IdeNotRunning,
    AuditUnavailable,
    /// Seen only in the log: a caller that cancelled or left gets no reply.
    Cancelled,
}

impl ErrorCode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Denied => "denied",
            Self::ApprovalTimeout => "approval_timeout",
            Self::NeedsApproval => "needs_approval",
            Self::Refused => "refused",
            Self::Withheld => "withheld",
            Self::WrongTool => "wrong_tool",
            Self::InvalidArguments => "invalid_arguments",
            Self::SqlError => "sql_error",
            Self::Timeout => "timeout",
            Self::ImpactChanged => "impact_changed",
            Self::OutcomeUnknown => "outcome_unknown",
            Self::StillRunning => "still_running",
            Self::Busy => "busy",
            Self::NoConnection => "no_connection",
            Self::IdeNotRunning => "ide_not_running",
            Self::AuditUnavailable => "audit_unavailable",
            Self::Cancelled => "cancelled",
        }
    }
}

impl Serialize for ErrorCode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Why a call gave no result. The message says whether anything ran and what to do next.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Failure {
    #[serde(rename = "error")]
    pub code: ErrorCode,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sqlstate: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// In characters, from 1, as the server counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<u32>,
    /// The guard's reasons for the call's tier.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub reasons: Box<[String]>,
    /// Of a script that ran in steps, if any were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps_committed: Option<u16>,
    /// The message is the server's or a function's, and of a kind that may quote a row's values.
    #[serde(skip)]
    pub may_quote_values: bool,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        let message = message.into();
        let (sqlstate, detail, hint, position, reasons, steps_committed, may_quote_values) = Default::default();
        Self { code, message, sqlstate, detail, hint, position, reasons, steps_committed, may_quote_values }
    }

    /// For a statement that was near hidden columns. The detail of a violation lists the whole row.
    #[must_use]
    pub(crate) fn without_values(self) -> Self {
        if !self.may_quote_values {
            return Self { detail: None, ..self };
        }
        let message = "The statement failed, and nothing was committed. The server's text is withheld, as it may \
            quote hidden values; sqlstate says what kind of error it was.";
        Self { sqlstate: self.sqlstate, ..Self::new(self.code, message) }
    }

    /// Adds a sentence to the message.
    #[must_use]
    pub fn and(mut self, sentence: &str) -> Self {
        let stop = if self.message.ends_with(['.', '?', '!']) { "" } else { "." };
        self.message = format!("{}{stop} {sentence}", self.message);
        self
    }

    /// Says so, unless the message does already.
    #[must_use]
    pub fn nothing_ran(self) -> Self {
        const SENTENCE: &str = "Nothing ran.";
        if self.message.contains(SENTENCE) { self } else { self.and(SENTENCE) }
    }

    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
