//! MCP itself: bad input, both eras, the socket and the bridge.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use ide99_core::{Config, Presence};
use ide99_host::ListenError;
use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, assert_contains, audit_lines, eventually, ide99, run_with_input};

fn bridge(profile: &Path) -> Agent {
    Agent::spawn(ide99().arg("--profile").arg(profile).arg("--mcp-stdio").env_clear())
}

fn window(profile: &Path, db: &Db) -> Ide {
    Ide::at(profile, &profile.join("mcp.sock"), &db.url(), Config::new(Presence::Window))
}

fn survives_bad_input(agent: &mut Agent) {
    let long = format!("{{\"id\":\"long\",\"params\":\"{}\"}}\n", "x".repeat(9 << 20));
    let lines: [(&[u8], i32); 6] = [
        (b"{not json\n", -32700),
        (b"\xff\xfe\n", -32700),
        (b"[{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}]\n", -32600),
        (b"42\r\n\n", -32600),
        (b"{\"id\":\"no method\"}\n", -32600),
        (long.as_bytes(), -32600),
    ];
    for (line, code) in lines {
        agent.write(line);
        let reply = agent.receive(|_| true);
        assert_eq!(reply["error"]["code"], code, "{reply}");
        assert_eq!(reply["id"] == "long", line == long.as_bytes());
    }
    assert_eq!(agent.request("no/such", json!({}))["error"]["code"], -32601);
    assert_contains(&agent.request("tools/call", json!({"name": "no_such"}))["error"]["message"], "no_such");
    assert_eq!(agent.request("tools/call", json!({"name": "db_ddl", "arguments": "text"}))["error"]["code"], -32602);
    for (arguments, cause) in [
        (json!({}), "needs the argument sql"),
        (json!({"sql": 1}), "must be a string"),
        (json!({"sql": "SELECT 1", "max_rows": 10_001}), "10000"),
        (json!({"sql": "SELECT '\0'"}), "NUL"),
        (json!({"sql": format!("SELECT '{}'", "x".repeat(1 << 20))}), "1 MiB"),
    ] {
        assert_contains(&agent.call("db_query_readonly", arguments)["message"], cause);
    }
    assert_eq!(agent.request("ping", json!({}))["result"], json!({}));
}

#[test]
fn bad_input_gets_a_clear_error_on_every_transport_and_is_logged() {
    let db = Db::new("");
    let ide = Ide::open(&db.url());
    survives_bad_input(&mut ide.agent());
    survives_bad_input(&mut bridge(&ide.profile).greet());
    let mut serve = Agent::serve(&db.url());
    survives_bad_input(&mut serve);
    assert_eq!(serve.value("SELECT 1"), "1");
    assert_eq!(serve.call("connection_current", Value::Null)["database"], db.name);
    let log = ide.log();
    assert_eq!(log.len(), 16);
    for field in [
        "v",
        "time",
        "tool",
        "arguments",
        "client_id",
        "call_id",
        "client_name",
        "connection",
        "tier",
        "decided_by",
        "prev",
    ] {
        assert!(log.iter().all(|line| line["decision"] == "deny" && !line[field].is_null()), "{field}");
    }
}

#[test]
fn a_call_outside_a_session_is_logged() {
    let ide = Ide::open(&Db::new("").url());
    let params = json!({"name": "db_query_write", "arguments": {"sql": "DELETE FROM t"}});
    assert!(Agent::dial(&ide.socket()).request("tools/call", params)["error"].is_object());
    let [line] = &ide.log()[..] else { panic!("{:?}", ide.log()) };
    assert_eq!((&line["tool"], &line["decision"]), (&json!("db_query_write"), &json!("deny")));
    assert_contains(&line["arguments"], "DELETE FROM t");
}

#[test]
fn an_unreachable_database_names_its_cause() {
    let nowhere = tempfile::tempdir().unwrap();
    let mut agent = Agent::serve(&format!("host={} password=s3cret", nowhere.path().display()));
    for failure in [agent.query("SELECT 1"), agent.call("schema_list", json!({}))] {
        assert_eq!(failure["error"], "no_connection");
        assert!(
            failure.to_string().contains(nowhere.path().to_str().unwrap()) && !failure.to_string().contains("s3cret"),
            "{failure}"
        );
    }
    assert_eq!(agent.call("editor_current_query", json!({}))["error"], "ide_not_running");
    assert_eq!(agent.call("db_query_write", json!({"sql": "DELETE FROM t"}))["error"], "needs_approval");
}

#[test]
fn both_eras_get_the_same_twenty_tools() {
    let profile = tempfile::tempdir().unwrap();
    let modern = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}});
    let mut agent = bridge(profile.path());
    assert_contains(&agent.request("server/discover", modern.clone())["result"]["instructions"], "approval_timeout");
    let listed = agent.request("tools/list", modern);
    assert_eq!(
        (listed["result"]["tools"].as_array().unwrap().len(), &listed["result"]["resultType"]),
        (20, &json!("complete"))
    );
    assert!(listed.to_string().len() < 12_000, "{} bytes", listed.to_string().len());
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut agent = bridge(profile.path());
        assert_eq!(agent.initialize(version)["result"]["protocolVersion"], version);
        assert_eq!(agent.request("tools/list", json!({}))["result"]["tools"], listed["result"]["tools"]);
    }
}

#[test]
fn the_bridge_outlives_the_window_and_reconnects_with_no_grant() {
    let (db, profile) = (Db::new("CREATE TABLE t (id int)"), tempfile::tempdir().unwrap());
    let mut agent = bridge(profile.path()).greet();
    for _ in 0..2 {
        assert_eq!(agent.query("SELECT 1")["error"], "ide_not_running");
        let ide = window(profile.path(), &db);
        let call = agent.start("db_query_readonly", json!({"sql": "SELECT 1"}));
        let dialog = ide.dialog();
        assert_eq!(&*dialog.client_name, "test-agent");
        ide.answer(&dialog, ide99_core::Answer::AllowConfirmEach, "");
        assert_eq!((agent.finish(call)["row_count"].clone(), agent.value("SELECT 2")), (json!(1), "2".to_owned()));
        let waiting = agent.start("db_query_write", json!({"sql": "INSERT INTO t VALUES (1)"}));
        ide.dialog();
        drop(ide);
        assert_eq!(agent.finish(waiting)["error"], "ide_not_running");
    }
    assert_eq!(audit_lines(profile.path()).iter().filter(|line| line["error"] == "ide_not_running").count(), 4);

    let ide = window(profile.path(), &db);
    agent.start("db_query_write", json!({"sql": "INSERT INTO t VALUES (1)"}));
    ide.dialog();
    drop(agent);
    eventually("the dialog going with its client", || ide.snapshot().dialog.is_none().then_some(()));
}

#[test]
fn the_socket_is_private_and_only_a_stale_one_is_replaced() {
    let (db, profile) = (Db::new(""), tempfile::tempdir().unwrap());
    let socket = profile.path().join("mcp.sock");
    drop(std::os::unix::net::UnixListener::bind(&socket).unwrap());
    // A child that another test is just starting may hold the listener for a moment.
    eventually("the socket going stale", || std::os::unix::net::UnixStream::connect(&socket).err());
    let first = window(profile.path(), &db);
    assert_eq!(socket.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let second = Ide::open(&db.url());
    assert!(matches!(second.host.listen(&socket), Err(ListenError::AlreadyRunning(_))));
    let precious = profile.path().join("notes.txt");
    std::fs::write(&precious, "keep").unwrap();
    assert_contains(second.host.listen(&precious).unwrap_err(), "not a socket");
    assert_eq!(first.trusted_agent().value("SELECT 1"), "1");

    let _agent = first.agent();
    first.host.stop_listening();
    eventually("everything closing", || (first.snapshot().clients.is_empty() && !socket.exists()).then_some(()));
}

#[test]
fn serve_answers_piped_requests_however_slow_and_reads_the_pg_variables() {
    let (db, profile) = (Db::new(""), tempfile::tempdir().unwrap());
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let params = json!({"name": "db_query_readonly", "arguments": {"sql": "SELECT current_database() FROM pg_sleep(7)"}, "_meta": meta});
    let mut serve = ide99();
    serve.arg("--profile").arg(profile.path()).args(["serve", "--read-only"]).env_clear();
    serve
        .env("PGHOST", db.cluster.dir())
        .env("PGPORT", db.cluster.port().to_string())
        .env("PGUSER", "postgres")
        .env("PGDATABASE", &db.name);
    let output = run_with_input(
        &mut serve,
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string(),
    );
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_contains(&reply["result"]["content"][0]["text"], &db.name);
    assert!(output.status.success());
}

#[test]
fn the_headless_demo_shows_all_three_tiers_and_the_log() {
    let output = run_with_input(ide99().args(["--demo", "--headless"]), "");
    assert!(output.status.success(), "{output:?}");
    for expected in [
        r#"["pending","49"]"#,
        "UPDATE changes rows of orders",
        "DROP removes table orders_backup_2023",
        "needs_approval",
        "sample-agent",
    ] {
        assert_contains(String::from_utf8_lossy(&output.stdout), expected);
    }
}

#[test]
fn the_bridge_hears_of_an_approved_write_before_it_runs() {
    let db = Db::new("CREATE TABLE t (id int)");
    let ide = Ide::open(&db.url());
    let mut bridge = Agent::dial(&ide.socket());
    bridge.write("{\"jsonrpc\":\"2.0\",\"id\":\"ide99-bridge-greeting\",\"method\":\"ping\"}\n");
    let mut bridge = bridge.greet();
    let is_announcement = |message: &Value| message["method"] == "notifications/ide99/running";
    let insert = json!({"sql": "INSERT INTO t VALUES (1)"});
    ide.look(&mut bridge, "db_query_write", insert.clone());
    assert!(!bridge.unread.iter().any(is_announcement));
    ide.approve(&mut bridge, "db_query_write", insert);
    assert!(bridge.unread.iter().any(is_announcement));
}
