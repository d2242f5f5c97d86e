//! The log under faults: kills during approved writes, and a log that cannot be written.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use ide99_core::{Answer, Config, Presence};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use crate::support::{Db, Ide, assert_contains, audit_lines, eventually};

const KILLS: usize = 200;
const AT_ONCE: usize = 10;
const VICTIM: &str = "IDE99_TEST_VICTIM";

/// Runs in a process of its own: approves one write, saying so first, and waits to be killed.
fn be_the_victim(job: &str) -> ! {
    let (id, url, profile): (usize, String, PathBuf) = serde_json::from_str(job).unwrap();
    let ide = Ide::at(&profile, &profile.join(format!("{id}.sock")), &url, Config::new(Presence::Window));
    let mut agent = ide.agent();
    agent.start("db_query_write", json!({"sql": format!("INSERT INTO t VALUES ({id})")}));
    ide.press(&ide.dialog(), Answer::AllowOnce, "");
    println!("\napproved");
    std::thread::sleep(crate::support::PATIENCE);
    std::process::exit(1)
}

#[test]
fn no_committed_write_is_missing_from_the_log_after_200_kills() {
    if let Ok(job) = std::env::var(VICTIM) {
        be_the_victim(&job);
    }
    let (db, profile) = (Db::new("CREATE TABLE t (id int)"), tempfile::tempdir().unwrap());
    let kill_some = |first: usize| {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[u8::try_from(first).unwrap(); 32]);
        for id in (first..KILLS).step_by(AT_ONCE) {
            let mut victim = Command::new(std::env::current_exe().unwrap());
            victim
                .args(["--nocapture", "after_200_kills"])
                .env(VICTIM, json!([id, db.url(), profile.path()]).to_string());
            let mut victim = victim.stdout(Stdio::piped()).spawn().unwrap();
            assert!(BufReader::new(victim.stdout.take().unwrap()).lines().any(|line| line.unwrap() == "approved"));
            // From 16 µs to half a second, evenly on a logarithmic scale, so that any machine is hit at every stage.
            std::thread::sleep(Duration::from_secs_f64(
                2_f64.powf(-16.0 + f64::from(random.next_u32() % 1500) / 100.0),
            ));
            victim.kill().unwrap();
            victim.wait().unwrap();
        }
    };
    std::thread::scope(|scope| (0..AT_ONCE).for_each(|first| drop(scope.spawn(move || kill_some(first)))));
    eventually("the victims' sessions ending", || (db.backends("true") == 0).then_some(()));
    ide99_audit::Log::new(profile.path().join("mcp-audit.log")).probe().unwrap();

    let log = audit_lines(profile.path());
    let logged = |field: &str, value: &str| -> HashSet<String> {
        let lines = log.iter().filter(|line| line[field] == value && line["decision"] == "allow");
        lines
            .map(|line| line["arguments"]["sql"].as_str().unwrap().replace(|c: char| !c.is_ascii_digit(), ""))
            .collect()
    };
    let committed: HashSet<String> = db.sql("TABLE t").lines().map(str::to_owned).collect();
    let (allowed, succeeded, unknown) =
        (logged("event", "decision"), logged("outcome", "succeeded"), logged("outcome", "unknown"));
    assert!(committed.is_subset(&allowed) && succeeded.is_subset(&committed));
    assert!(committed.is_subset(&(&succeeded | &unknown)));
    assert_eq!(logged("event", "outcome"), allowed);
    assert!(!committed.is_empty() && !unknown.is_empty() && committed.len() < KILLS, "the kills missed a stage");
}

#[test]
fn an_unwritable_log_refuses_agents_and_recovers_by_itself() {
    let db = Db::new("CREATE TABLE t (id int)");
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let call = agent.start("db_query_write", json!({"sql": "INSERT INTO t VALUES (1)"}));
    let dialog = ide.dialog();
    // A directory stops root too, where permissions would not.
    let (log, aside) = (ide.profile.join("mcp-audit.log"), ide.profile.join("aside"));
    std::fs::rename(&log, &aside).unwrap();
    std::fs::create_dir(&log).unwrap();
    ide.allow(&dialog);
    assert_eq!(agent.finish(call)["error"], "audit_unavailable");
    assert_eq!(agent.query("SELECT 1")["error"], "audit_unavailable");
    assert_contains(eventually("the window being told", || ide.snapshot().audit_problem), "mcp-audit.log");

    std::fs::remove_dir(&log).unwrap();
    std::fs::rename(&aside, &log).unwrap();
    eventually("recovery", || ide.snapshot().audit_problem.is_none().then_some(()));
    assert_eq!(agent.value("SELECT count(*) FROM t"), "0");
    assert_eq!(ide.log().last().unwrap()["outcome"], "succeeded");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_refuses_agents_until_there_is_room() {
    let db = Db::new("");
    let profile = tempfile::tempdir().unwrap();
    // A limit on file size fails a write halfway, as a full disk does, and can be lifted again.
    let mut serve = Command::new("sh");
    serve.args(["-c", "trap '' XFSZ; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_ide99"), "--profile"]).arg(profile.path());
    let mut agent =
        crate::support::Agent::spawn(serve.args(["serve", "--read-only", &db.url()]).stderr(Stdio::null())).greet();
    let pid = agent.child.as_ref().unwrap().id().to_string();
    let limit = |bytes: &str| {
        assert!(Command::new("prlimit").args(["--pid", &pid, &format!("--fsize={bytes}:")]).status().unwrap().success())
    };
    assert_eq!(agent.value("SELECT 1"), "1");
    limit(&(profile.path().join("mcp-audit.log").metadata().unwrap().len() + 20).to_string());
    for _ in 0..2 {
        assert_eq!(agent.query("SELECT 2")["error"], "audit_unavailable");
    }
    limit("unlimited");
    assert_eq!(agent.value("SELECT 3"), "3");
    assert_eq!(audit_lines(profile.path()).iter().filter(|line| line["outcome"] == "succeeded").count(), 2);
}
