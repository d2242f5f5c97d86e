//! Reading from the end, following, filtering, and the stored format.

use std::io::Write;

use ide99_audit::{Filter, Follower, newest_first, parse_time};

use super::*;

/// Every later release must read this file, and add to it.
const SAMPLE: &str = include_str!("format-1.log");

#[test]
fn the_first_format_is_still_read_and_continued() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("mcp-audit.log");
    std::fs::write(&path, SAMPLE).unwrap();
    assert_eq!(events(&path), "decision succeeded decision decision succeeded decision repaired unknown");
    let found = sound(&path);
    assert_eq!((found.lines, found.calls, found.approved_writes, found.notes.len()), (9, 4, 2, 2));

    let count = |filter: Filter| records(&path).iter().filter(|record| filter.matches(record)).count();
    assert_eq!(count(Filter { client: Some("CLAUDE".into()), ..Filter::default() }), 5);
    assert_eq!(count(Filter { tool: Some("db_drop".into()), ..Filter::default() }), 2);
    assert_eq!(count(Filter { decision: Some(Decision::Deny), ..Filter::default() }), 1);
    let (since, until) = (parse_time("2026-03-02 09:01").ok(), parse_time("2026-03-02T11:03:00+02:00").ok());
    assert_eq!(count(Filter { since, until, ..Filter::default() }), 3);

    whole_calls(&mut Log::new(&path), 1..2);
    assert_eq!(sound(&path).lines, 11);
}

#[test]
fn times_are_dates_or_ages() {
    assert_eq!(parse_time(" 2026-03-02 ").unwrap().to_string(), "2026-03-02T00:00:00Z");
    assert!(parse_time("2 days").unwrap() < parse_time("47h").unwrap());
    assert!(parse_time("03/02/2026").is_err());
}

#[test]
fn both_directions_agree_on_lines_of_any_length() {
    let (_dir, path) = scratch();
    let mut log = Log::new(&path).rotating_at(50_000);
    for call in 0..40 {
        log.append(&Entry { message: Some(&"é".repeat(call * call * 13)), ..approval(call as u64) }).unwrap();
    }
    let backward: Vec<_> = newest_first(&path).unwrap().map(|record| record.unwrap().line).collect();
    assert!(backward.len() > 40 && backward.into_iter().rev().eq(records(&path).into_iter().map(|record| record.line)));
}

#[test]
fn a_follower_sees_each_record_once() {
    let (_dir, path) = scratch();
    let mut follower = Follower::new(&path, 5);
    assert!(follower.poll().unwrap().is_empty());
    let mut log = Log::new(&path).rotating_at(1500);
    let mut seen = Vec::new();
    for call in 0..10 {
        whole_calls(&mut log, call..call + 1);
        seen.extend(follower.poll().unwrap().into_iter().chain(follower.poll().unwrap()).map(|record| record.line));
    }
    assert!(seen.into_iter().eq(records(&path).into_iter().map(|record| record.line)));
    whole_calls(&mut log, 10..20);
    assert_eq!(follower.poll().unwrap().len(), 5);
}

/// The hole is a terabyte: reading it would outlast any test run.
#[cfg(target_os = "linux")]
#[test]
fn starting_and_viewing_read_only_the_end_of_a_huge_log() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("mcp-audit.log");
    let mut file = std::fs::File::options().create(true).append(true).open(&path).unwrap();
    file.set_len(1 << 40).unwrap();
    write!(file, "\n{SAMPLE}").unwrap();
    Log::new(&path).rotating_at(u64::MAX).append(&approval(1)).unwrap();
    Log::new(&path).probe().unwrap();
    let newest = Follower::new(&path, 4).poll().unwrap();
    assert_eq!(newest.iter().filter(|record| record.outcome == Some(Outcome::Unknown)).count(), 2);
}
