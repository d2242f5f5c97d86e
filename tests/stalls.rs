//! A server that stops answering: every call ends with the right error, and the next one works.

use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use ide99_cluster::{Cluster, Relay};
use ide99_core::{Config, Presence};
use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, assert_contains, eventually, in_parallel};

static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
    Cluster::builder()
        .tcp()
        .file("pg_hba.conf", "local all all trust\nhost all all 127.0.0.1/32 trust\n")
        .start()
        .unwrap()
});

const SCHEMA: &str = "CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE t AS SELECT 1 AS id, 'calm'::mood";
const SQL: &str = "SELECT mood AS marker FROM t WHERE id = 1";

/// An agent whose every byte to the database passes a relay.
struct Scene {
    agent: Agent,
    ide: Ide,
    relay: Relay,
}

impl Scene {
    fn new(db: &Db) -> Self {
        let relay = Relay::to(db.cluster.port()).unwrap();
        let ide = Ide::open(&format!("postgresql://postgres@127.0.0.1:{}/{}?sslmode=disable", relay.port, db.name));
        Self { agent: ide.trusted_agent(), ide, relay }
    }

    /// For reads and for the checks before them; `None` is the usual.
    fn set_limits(&self, limit: Option<Duration>) {
        let usual = Config::new(Presence::Window);
        let short = limit.map(|limit| Config { read_timeout: limit, silence_limit: limit, ..usual });
        self.ide.host.set_timeouts(short.unwrap_or(usual));
        // A turn of the loop, so that no call overtakes the change.
        self.ide.host.attach(|_| tokio::task::yield_now());
    }
}

fn arguments(tool: &str) -> Value {
    match tool {
        "schema_describe" => json!({"table": "t"}),
        "db_query_readonly" | "db_explain" | "db_explain_analyze" | "index_advise" => json!({"sql": SQL}),
        _ => json!({}),
    }
}

#[test]
fn a_link_that_goes_silent_at_any_stage_of_a_read_gives_a_timeout() {
    let db = Db::on(&CLUSTER, SCHEMA);
    // Each stage by something that is sent in it.
    let stages = [
        ("db_query_readonly", "pg_current_snapshot"),
        ("db_query_readonly", "'named relation'"),
        ("db_query_readonly", "'lockable table'"),
        ("db_query_readonly", "READ COMMITTED"),
        ("db_query_readonly", "AS marker"),
        ("index_advise", "AS marker"),
        ("db_explain", "EXPLAIN"),
        ("db_explain_analyze", "EXPLAIN"),
        ("index_advise", "hypopg"),
        ("schema_list", "PREPARE"),
        ("schema_describe", "PREPARE"),
        ("health_status", "pg_database_size"),
        ("health_status", "pg_replication_slots"),
        ("activity_list", "pg_blocking_pids"),
        ("slow_queries", "pg_stat_statements"),
    ];
    let stall = |tool: &str, text: &str| {
        let mut scene = Scene::new(&db);
        scene.relay.silence_at(text, true);
        scene.set_limits(Some(Duration::from_secs(2)));
        let call = scene.agent.start(tool, arguments(tool));
        eventually(text, || (!scene.relay.is_waiting_to_silence()).then_some(()));
        // Silence at a call's first message is that of an idle connection, so its replacement goes silent too.
        scene.relay.silence_at(text, true);
        let result = scene.agent.finish(call);
        scene.set_limits(None);
        assert_eq!(result["error"], "timeout", "{tool} at {text}: {result}");
        assert_contains(&result["message"], "in time");
        scene.relay.silence_at("what is never sent", true);
        assert_eq!(scene.agent.call(tool, arguments(tool)).get("error"), None, "{tool} after {text}");
    };
    in_parallel(stages, |(tool, text)| stall(tool, text));
}

#[test]
fn a_link_that_goes_silent_after_an_approval_ends_the_call_of_every_tool() {
    let calls = [
        ("db_ddl", json!({"sql": "ALTER TABLE t ADD note text"})),
        ("db_drop", json!({"kind": "table", "name": "t"})),
        ("db_truncate", json!({"table": "t"})),
        ("vacuum_analyze", json!({"table": "t"})),
        ("index_create_concurrently", json!({"table": "t", "columns": ["id"]})),
        ("pg_terminate_backend", json!({})),
    ];
    in_parallel(calls, |(tool, mut arguments)| {
        let db = Db::on(&CLUSTER, SCHEMA);
        let (mut scene, mut bystander) = (Scene::new(&db), db.session());
        if tool == "pg_terminate_backend" {
            arguments["pid"] = bystander.sql("SELECT pg_backend_pid();").parse::<i32>().unwrap().into();
        }
        for has_started in [false, true] {
            let call = scene.agent.start(tool, arguments.clone());
            let dialog = scene.ide.dialog_of(&mut scene.agent, call);
            // The statement as a query of its own, after the message's length. It is only parsed before that.
            let as_query = |sql: &str| format!("{}{sql}", char::from(u8::try_from(sql.len() + 5).unwrap()));
            let sql = dialog.request.sql().filter(|_| tool != "pg_terminate_backend");
            scene.relay.silence_at(&sql.map_or(tool.to_owned(), as_query), false);
            scene.relay.lose_all(!has_started);
            scene.set_limits(Some(Duration::from_secs(5)));
            scene.ide.allow(&dialog);
            let result = scene.agent.finish(call);
            scene.relay.lose_all(false);
            scene.set_limits(None);
            assert_eq!(result["error"], if has_started { "outcome_unknown" } else { "timeout" }, "{tool}: {result}");
        }
        assert_eq!(scene.agent.value(SQL), "calm");
        assert!(bystander.is_open());
    });
}

#[test]
fn a_connection_that_went_silent_while_idle_is_replaced() {
    let db = Db::on(&CLUSTER, SCHEMA);
    let after_silence = |tool: &str| {
        let mut scene = Scene::new(&db);
        assert_eq!(scene.agent.value(SQL), "calm");
        // A connection that answered a moment ago is not idle.
        std::thread::sleep(Duration::from_millis(50));
        scene.relay.silence_at("Q", false);
        assert_eq!(scene.agent.call(tool, arguments(tool)).get("error"), None, "{tool}");
    };
    let tools = ["db_query_readonly", "index_advise", "schema_list", "connection_current"];
    in_parallel(tools, after_silence);
}

/// Lets the process go on, whatever becomes of the test.
struct Stopped(String);

impl Stopped {
    fn new(pid: String) -> Self {
        assert!(Command::new("/bin/sh").args(["-c", "kill -STOP $0", &pid]).status().unwrap().success());
        Self(pid)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        let _ = Command::new("/bin/sh").args(["-c", "kill -CONT $0", &self.0]).status();
    }
}

#[test]
fn a_stopped_backend_gets_one_cancel_and_its_connection_is_closed() {
    let cluster = Cluster::builder().setting("log_connections", "on").start().unwrap();
    let db = Db::on(&cluster, "");
    let mut agent = Agent::serve(&db.url());
    let connections = || std::fs::read_to_string(cluster.dir().join("server.log")).unwrap().matches("received").count();
    let mut watcher = db.session();
    let pid = agent.value("SELECT pg_backend_pid()");
    let call = agent.start("db_query_readonly", json!({"sql": "SELECT pg_sleep(600)", "timeout_ms": 2_000}));
    let mut wait_event =
        || watcher.sql(&format!("SELECT 'at ' || wait_event FROM pg_stat_activity WHERE pid = {pid};"));
    eventually("the read", || (wait_event() == "at PgSleep").then_some(()));
    let (before, stopped) = (connections(), Stopped::new(pid.clone()));

    assert_eq!(agent.finish(call)["error"], "timeout");
    assert_ne!(agent.value("SELECT pg_backend_pid()"), pid);
    drop(stopped);
    eventually("the backend's end", || {
        watcher.sql(&format!("SELECT pid FROM pg_stat_activity WHERE pid = {pid};")).is_empty().then_some(())
    });
    assert_eq!(connections() - before, 2, "the cancel and the next read's");
}

#[test]
fn a_dead_network_ends_every_call_and_the_next_works_once_it_is_back() {
    let db = Db::on(&CLUSTER, SCHEMA);
    let mut scene = Scene::new(&db);
    scene.relay.lose_all(true);
    scene.set_limits(Some(Duration::from_millis(200)));
    let tools = ["db_query_readonly", "index_advise", "health_status", "activity_list", "connection_current"];
    for call in tools.map(|tool| scene.agent.start(tool, arguments(tool))) {
        assert_eq!(scene.agent.finish(call)["error"], "timeout");
    }
    scene.relay.lose_all(false);
    scene.set_limits(None);
    assert_eq!(scene.agent.value(SQL), "calm");
}
