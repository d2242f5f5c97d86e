//! Picks records by client, connection, tool, decision and time.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};

use crate::{Decision, Record};

/// A record matches when it meets every condition that is set.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Part of the client's name in any letter case, or its whole `client_id`.
    pub client: Option<String>,
    /// Part of the connection's name in any letter case.
    pub connection: Option<String>,
    /// Part of the tool's name in any letter case.
    pub tool: Option<String>,
    pub decision: Option<Decision>,
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
}

impl Filter {
    pub fn matches(&self, record: &Record) -> bool {
        let has = |field: &Option<String>, part: &str| {
            field.as_ref().is_some_and(|text| text.to_lowercase().contains(&part.to_lowercase()))
        };
        let time = || record.time.parse::<Timestamp>().ok();
        self.client.as_ref().is_none_or(|client| has(&record.client_name, client) || record.client_id == self.client)
            && self.connection.as_ref().is_none_or(|connection| has(&record.connection, connection))
            && self.tool.as_ref().is_none_or(|tool| has(&record.tool, tool))
            && self.decision.is_none_or(|decision| record.decision == Some(decision))
            && self.since.is_none_or(|since| time().is_some_and(|time| time >= since))
            && self.until.is_none_or(|until| time().is_some_and(|time| time < until))
    }

    /// Whether a reader going back in time can stop here. A day's margin allows for a clock that was corrected.
    pub fn is_past(&self, record: &Record) -> bool {
        let age = |since: Timestamp| record.time.parse().map(|time| since.duration_since(time));
        self.since.is_some_and(|since| age(since).is_ok_and(|age| age > SignedDuration::from_hours(24)))
    }
}

/// Reads RFC 3339, a date with or without a time (in UTC, like the log), or an age such as `90m` or `2 days`.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let ago = || Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(text.parse::<Span>().ok()?.abs()).ok();
    let time = text.parse().ok().or_else(in_utc).or_else(|| Some(ago()?.timestamp()));
    time.ok_or_else(|| "expected a time such as 2026-03-01, \"2026-03-01 14:30\" (UTC) or an age such as 2h".to_owned())
}
