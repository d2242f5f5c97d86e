//! The log through its public interface, on real files and with real processes.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod faults;
mod reading;
mod tampering;
mod writers;

use std::path::{Path, PathBuf};

use ide99_audit::{Decision, Entry, Event, Log, Outcome, Record, Verification};
use serde_json::value::RawValue;

fn scratch() -> (tempfile::TempDir, PathBuf) {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("profile/mcp-audit.log");
    (dir, path)
}

fn approval(call: u64) -> Entry<'static> {
    Entry {
        event: Event::Decision,
        call,
        client: 1,
        client_name: "Sample agent",
        tool: "db_query_write",
        arguments: serde_json::from_str::<&RawValue>("{\"sql\":\r\n\"DELETE FROM t\\nWHERE id = 1\"}").unwrap(),
        connection: "shop",
        tier: "write",
        decision: Some((Decision::Allow, "person")),
        joined: None,
        if_unchanged: false,
        sql: None,
        error: None,
        message: None,
        outcome: None,
        rows_previewed: Some(1),
        row_limit: Some(1),
        rows_affected: None,
        rows_changed: None,
        duration_ms: None,
    }
}

fn success(call: u64) -> Entry<'static> {
    Entry { event: Event::Outcome, outcome: Some(Outcome::Succeeded), rows_affected: Some(1), ..approval(call) }
}

fn whole_calls(log: &mut Log, calls: std::ops::Range<u64>) {
    for call in calls {
        log.append(&approval(call)).unwrap();
        log.append(&success(call)).unwrap();
    }
}

fn records(path: &Path) -> Vec<Record> {
    ide99_audit::oldest_first(path).unwrap().map(Result::unwrap).collect()
}

fn events(path: &Path) -> String {
    let word = |record: &Record| record.outcome.map_or(record.event.as_str(), Outcome::as_str);
    records(path).iter().map(word).collect::<Vec<_>>().join(" ")
}

fn sound(path: &Path) -> Verification {
    let verification = ide99_audit::verify(path, None).unwrap();
    assert_eq!(verification.failure, None);
    verification
}

/// Runs one test of this binary again in another process, where [`child_log`] gives it `path`.
fn child(test: &str, path: &Path) -> std::process::Command {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args([test, "--nocapture"]).env("IDE99_TEST_LOG", path).stdout(std::process::Stdio::piped());
    command
}

fn child_log() -> Option<PathBuf> {
    std::env::var_os("IDE99_TEST_LOG").map(PathBuf::from)
}
