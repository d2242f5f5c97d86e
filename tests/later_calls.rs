//! A session's first call goes through rmcp and its later ones past it. No client may be able to tell.

use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, audit_lines, ide99};

const REVISION: &str = "io.modelcontextprotocol/protocolVersion";

fn serve(db: &Db) -> Agent {
    let profile = tempfile::tempdir().unwrap();
    let mut agent =
        Agent::spawn(ide99().arg("--profile").arg(profile.path()).args(["serve", "--read-only", &db.url()]));
    agent.profile = Some(profile);
    agent
}

fn read(sql: &str) -> Value {
    json!({"name": "db_query_readonly", "arguments": {"sql": sql}})
}

fn with(mut params: Value, field: &str, value: Value) -> Value {
    params[field] = value;
    params
}

fn stateless() -> Value {
    with(read("SELECT 1"), "_meta", json!({REVISION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}))
}

fn reply(agent: &mut Agent, id: &Value, params: &Value) -> Value {
    agent.write(format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})));
    agent.receive(|message| message["id"] == *id)
}

#[test]
fn a_later_call_gets_the_reply_that_a_first_one_does() {
    let db = Db::new("");
    let calls = [
        read("SELECT E'\"a\\n\\\\ü\\u0001' AS \"\"\"\""),
        read("SELECT 1 / 0"),
        json!({"name": "db_query_readonly"}),
        with(read(""), "arguments", Value::Null),
        with(read(""), "arguments", json!(["SELECT 1"])),
        with(read("SELECT 1"), "name", json!("no_such")),
        with(read("SELECT 1"), "other", json!(1)),
        with(read("SELECT 1"), "_meta", Value::Null),
        with(read("SELECT 1"), "_meta", json!({"progressToken": [], "own": 1})),
        with(read("SELECT 1"), "_meta", json!({REVISION: "1999-01-01"})),
        json!(["db_query_readonly", {"sql": "SELECT 1"}, {}]),
        stateless(),
    ];
    let revisions = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"];
    let ids = [json!(-7), json!("\"seven\"")];
    for (at, params) in calls.iter().chain(&calls[..3]).enumerate() {
        let (mut agent, id) = (serve(&db), &ids[at % ids.len()]);
        agent.initialize(revisions[at % revisions.len()]);
        agent.notify("notifications/initialized", json!({}));
        let first = reply(&mut agent, id, params);
        assert_eq!(agent.value("SELECT 1"), "1");
        assert_eq!(reply(&mut agent, id, params), first, "{params}");
    }
}

#[test]
fn a_session_without_a_handshake_never_takes_a_plain_call() {
    let db = Db::new("");
    let mut agent = serve(&db);
    for _ in 0..2 {
        assert_eq!(agent.request("tools/call", stateless())["result"]["resultType"], "complete");
        assert_eq!(agent.request("tools/call", read("SELECT 1"))["error"]["code"], -32602);
    }
}

#[test]
fn calls_that_are_sent_at_once_all_arrive_and_in_their_order() {
    let db = Db::new("");
    let mut agent = serve(&db).greet();
    assert_eq!(agent.value("SELECT 1"), "1");
    let line = |id: usize| {
        // Each is turned down as it arrives. Every seventh is one for rmcp.
        let params = read(&format!("COMMIT -- {id}"));
        let params = if id.is_multiple_of(7) { with(params, "other", json!(1)) } else { params };
        format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}))
    };
    agent.write((100..300).map(line).collect::<String>());
    (100..300).for_each(|id| assert_eq!(agent.finish(id)["error"], "refused"));
    let log = audit_lines(agent.profile.as_ref().unwrap().path());
    let logged: Vec<_> = log[2..].iter().map(|line| line["arguments"]["sql"].as_str().unwrap()).collect();
    assert_eq!(logged, (100..300).map(|id| format!("COMMIT -- {id}")).collect::<Vec<_>>());
}

#[test]
fn a_later_call_reports_progress_and_once_cancelled_gets_no_reply() {
    let db = Db::new("CREATE TABLE t (id int)");
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let arguments = json!({"sql": "INSERT INTO t VALUES (1)"});
    let call = agent
        .send("tools/call", json!({"name": "db_query_write", "arguments": arguments, "_meta": {"progressToken": 5}}));
    let dialog = ide.dialog();
    let notice = agent.receive(|message| message["method"] == "notifications/progress");
    assert_eq!((&notice["params"]["progressToken"], &notice["params"]["progress"]), (&json!(5), &json!(1)));
    agent.notify("notifications/cancelled", json!({"requestId": call}));
    ide.answer(&dialog, ide99_core::Answer::AllowOnce, "");
    assert_eq!(agent.value("SELECT count(*) FROM t"), "0");
    assert!(!agent.has_reply(call));
}
