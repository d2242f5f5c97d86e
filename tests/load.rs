//! Many clients, and ill-behaved ones.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use ide99_core::{MAX_CLIENTS, MAX_OPEN_CALLS, PersonEvent};
use serde_json::json;

use crate::support::{Agent, Db, Ide, assert_contains, eventually, ide99};

#[test]
fn sixty_four_clients_are_served_from_a_small_pool_and_the_next_is_told_why_not() {
    let db = Db::new("CREATE TABLE t (id int)");
    let ide = Ide::open(&db.url());
    let mut trusted = ide.trusted_agent();
    let mut agents: Vec<_> = (1..MAX_CLIENTS).map(|_| ide.agent()).collect();
    assert_contains(&Agent::dial(&ide.socket()).initialize("2025-11-25")["error"]["message"], "64 clients");

    let write = json!({"sql": "INSERT INTO t VALUES (1)"});
    let calls: Vec<Vec<_>> =
        agents.iter_mut().map(|agent| (0..8).map(|_| agent.start("db_query_write", write.clone())).collect()).collect();
    eventually("the whole flood", || (ide.snapshot().dialog?.queued == agents.len() * 8 - 1).then_some(()));
    assert_eq!(trusted.value("SELECT 1"), "1");
    assert!(db.backends("true") <= 8);

    ide.host.send(PersonEvent::DeniedAll);
    for (agent, calls) in agents.iter_mut().zip(calls) {
        calls.into_iter().for_each(|call| assert_eq!(agent.finish(call)["error"], "denied"));
    }
    eventually("the dialog closing", || ide.snapshot().dialog.is_none().then_some(()));
}

#[test]
fn one_clients_slow_reads_leave_room_for_another() {
    let db = Db::new("");
    let ide = Ide::open(&db.url());
    let (mut greedy, mut other) = (ide.trusted_agent(), ide.trusted_agent());
    let calls =
        [0; MAX_OPEN_CALLS + 1].map(|_| greedy.start("db_query_readonly", json!({"sql": "SELECT pg_sleep(600)"})));
    let refusal = greedy.receive(|_| true);
    assert!(calls.iter().any(|call| refusal["id"] == *call));
    assert_contains(refusal, "32 calls");
    eventually("the slow reads", || (db.backends("wait_event = 'PgSleep'") == 3).then_some(()));
    assert_eq!(other.value("SELECT 1"), "1");
    drop(greedy);
    eventually("the slow reads ending", || (db.backends("state <> 'idle'") == 0).then_some(()));
}

#[test]
fn the_reports_that_explain_slow_reads_do_not_queue_behind_them() {
    let db = Db::new("");
    let ide = Ide::open(&db.url());
    let mut agents = [ide.trusted_agent(), ide.trusted_agent()];
    for agent in &mut agents {
        for _ in 0..4 {
            agent.start("db_query_readonly", json!({"sql": "SELECT pg_sleep(600)", "timeout_ms": 600_000}));
        }
    }
    eventually("the slow reads", || (db.backends("wait_event = 'PgSleep'") == 5).then_some(()));
    let agent = &mut agents[0];
    assert_contains(agent.call("activity_list", json!({"max_chars": 100_000})), "SELECT pg_sleep(600)");
    assert!(agent.call("health_status", json!({}))["indicators"].is_array());
    assert_eq!(agent.call("connection_current", json!({}))["database"], db.name);
    assert_eq!(agent.call("db_query_readonly", json!({"sql": "SELECT 1", "timeout_ms": 100}))["error"], "busy");
}

#[test]
fn a_client_that_never_reads_is_no_longer_read() {
    let db = Db::new("");
    let ide = Ide::open(&db.url());
    let mut other = ide.trusted_agent();
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let mut deaf = UnixStream::connect(ide.socket()).unwrap();
    deaf.set_write_timeout(Some(Duration::from_secs(2))).unwrap();
    let request = |id: usize| {
        format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": {"_meta": meta}}))
    };
    let accepted = (0..20_000).take_while(|id| deaf.write_all(request(*id).as_bytes()).is_ok()).count();
    assert!(accepted < 5_000, "{accepted}");
    assert_eq!(other.value("SELECT 1"), "1");
    drop(deaf);
    eventually("the client going", || (ide.snapshot().clients.len() == 1).then_some(()));
}

#[cfg(target_os = "linux")]
#[test]
fn an_endless_line_does_not_grow_memory() {
    let profile = tempfile::tempdir().unwrap();
    let mut agent = Agent::spawn(ide99().arg("--profile").arg(profile.path()).args(["serve", "--read-only"])).greet();
    let status = format!("/proc/{}/status", agent.child.as_ref().unwrap().id());
    let peak_kib = || -> usize {
        let status = std::fs::read_to_string(&status).unwrap();
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap()
            .trim_end_matches("kB")
            .trim()
            .parse()
            .unwrap()
    };
    let before = peak_kib();
    (0..200).for_each(|_| agent.write(vec![b'x'; 1 << 20]));
    assert_contains(agent.receive(|_| true), "8 MiB");
    agent.write("\n");
    assert_eq!(agent.request("ping", json!({}))["result"], json!({}));
    assert!(peak_kib() - before < 32 << 10);
}
