//! The core's records as lines of the audit log.

use ide99_audit::{self as audit, Decision, Event, Log};
use ide99_core::sql::mask_passwords;
use ide99_core::{Entry, Failure, Outcome, Record, TrustRecord};
use serde_json::value::RawValue;

pub(crate) fn append(log: &mut Log, record: &Record) -> Result<(), audit::Error> {
    let request = &record.request;
    let (event, decision, failure, joined) = match &record.entry {
        Entry::Previewing => (Event::Preview, None, None, None),
        Entry::Allowed { .. } => (Event::Decision, Some(Decision::Allow), None, None),
        Entry::Denied(failure) => (Event::Decision, Some(Decision::Deny), Some(failure), None),
        Entry::Joined { call } => (Event::Decision, Some(Decision::Deny), None, Some(call.0)),
        Entry::Ended { failure, .. } => (Event::Outcome, Some(Decision::Allow), failure.as_ref(), None),
    };
    let (outcome, rows_affected, rows_changed, duration_ms) = match record.entry {
        Entry::Ended { outcome, rows_affected, rows_changed, duration, .. } => {
            (Some(logged_outcome(outcome)), rows_affected, rows_changed, u64::try_from(duration.as_millis()).ok())
        }
        Entry::Previewing | Entry::Allowed { .. } | Entry::Denied(_) | Entry::Joined { .. } => (None, None, None, None),
    };
    log.append(&audit::Entry {
        event,
        call: record.call.0,
        client: record.client.0,
        client_name: &record.client_name,
        tool: request.tool(),
        arguments: serde_json::from_str(request.logged_arguments()).unwrap_or(RawValue::NULL),
        connection: record.target.as_ref().map_or("", |target| &target.name),
        tier: record.tier.map_or("refuse", ide99_core::Tier::as_str),
        decision: decision.map(|decision| (decision, record.decided_by.as_str())),
        joined,
        if_unchanged: matches!(record.entry, Entry::Allowed { if_unchanged: true, .. }),
        sql: request.built_sql().map(mask_passwords).as_deref(),
        error: failure.map(|failure| failure.code.as_str()),
        message: failure.map(logged_message).as_deref(),
        outcome,
        rows_previewed: record.rows_previewed,
        row_limit: record.row_limit,
        rows_affected,
        rows_changed,
        duration_ms,
    })
}

pub(crate) fn append_trust(log: &mut Log, record: &TrustRecord) -> Result<(), audit::Error> {
    record.functions.iter().try_for_each(|function| {
        log.append_trust(&audit::Trust {
            is_given: record.given_for.is_some(),
            connection: &record.target.name,
            function: &function.signature,
            sha256: &function.digest,
        })
    })
}

fn logged_outcome(outcome: Outcome) -> audit::Outcome {
    match outcome {
        Outcome::Succeeded => audit::Outcome::Succeeded,
        Outcome::Failed => audit::Outcome::Failed,
        Outcome::Cancelled => audit::Outcome::Cancelled,
        Outcome::Unknown => audit::Outcome::Unknown,
    }
}

/// The server's own words may quote a row or a password, so only its code is kept.
fn logged_message(failure: &Failure) -> String {
    match (&failure.sqlstate, failure.steps_committed) {
        (Some(code), Some(steps)) => format!("Steps committed: {steps}. SQLSTATE {code}"),
        (Some(code), None) => format!("SQLSTATE {code}"),
        (None, _) => mask_passwords(&failure.message).into_owned(),
    }
}
