//! Approval end to end: what the person answers, what the database then holds, and what the log says.

use std::time::Duration;

use ide99_core::{Answer, Config, PersonEvent, Presence, Tier};
use serde_json::{Value, json};

use crate::support::{Db, Ide, assert_contains, eventually};

const TABLE: &str = "CREATE TABLE t (id int)";

fn insert(id: u32) -> Value {
    json!({"sql": format!("INSERT INTO t VALUES ({id})")})
}

fn decisions(ide: &Ide) -> Vec<String> {
    let lines = ide.log().into_iter().filter(|line| line["event"] == "decision");
    lines.map(|line| ["tier", "decision", "decided_by"].map(|field| line[field].as_str().unwrap()).join(" ")).collect()
}

#[test]
fn a_write_asks_after_each_of_the_four_buttons() {
    let db = Db::new(TABLE);
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let buttons =
        [Answer::Deny, Answer::AllowOnce, Answer::AllowReadOnlySession, Answer::AllowConfirmEach, Answer::Deny];
    let mut exceptions = Vec::new();
    for (id, button) in (1..).zip(buttons) {
        let call = agent.start("db_query_write", insert(id));
        let dialog = ide.dialog();
        exceptions.push(dialog.is_exception);
        ide.answer(&dialog, button, "");
        agent.finish(call);
    }
    assert_eq!(agent.query("SELECT id FROM t ORDER BY 1")["rows"], json!([["2"], ["4"]]));
    assert_eq!(exceptions, [false, false, false, true, false]);
    let (allow, deny) = ("write allow person", "write deny person");
    assert_eq!(decisions(&ide), [deny, allow, deny, allow, deny, "read allow grant"]);
}

#[test]
fn a_grant_belongs_to_one_session_and_ends_with_a_revocation_or_a_reopening() {
    let db = Db::new(TABLE);
    let ide = Ide::open(&db.url());
    let read = || json!({"sql": "SELECT 1"});
    let mut trusted = ide.trusted_agent();
    ide.look(&mut ide.agent(), "db_query_readonly", read());
    assert_eq!(trusted.value("SELECT 1"), "1");
    ide.host.send(PersonEvent::Revoked { client: ide.snapshot().clients[0].view.id });
    eventually("the revocation", || ide.snapshot().clients[0].view.grants.is_empty().then_some(()));
    ide.look(&mut trusted, "db_query_readonly", read());

    let mut trusted = ide.trusted_agent();
    let waiting = trusted.start("db_query_write", insert(1));
    let dialog = ide.dialog();
    ide.connect(&db.url(), false);
    assert_contains(trusted.finish(waiting), "reopened the connection");
    ide.press(&dialog, Answer::AllowOnce, "");
    ide.look(&mut trusted, "db_query_readonly", read());
    assert_eq!(db.sql("TABLE t"), "");
}

#[test]
fn a_drop_needs_its_name() {
    let db = Db::new("CREATE TABLE \"Orders\" (id int)");
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let call = agent.start("db_drop", json!({"kind": "table", "name": "Orders"}));
    let dialog = ide.dialog();
    for wrong in ["", "other.Orders"] {
        ide.press(&dialog, Answer::AllowOnce, wrong);
    }
    assert_eq!(db.sql("SELECT count(*) FROM \"Orders\""), "0");
    ide.answer(&dialog, Answer::AllowOnce, "public.Orders");
    assert_eq!(agent.finish(call)["committed"], true);
    assert_eq!(db.sql("SELECT to_regclass('\"Orders\"') IS NULL"), "t");
    assert_eq!(ide.log()[0]["sql"], "DROP TABLE \"Orders\"");
}

#[test]
fn nothing_runs_for_a_caller_that_left_or_cancelled() {
    let db = Db::new(TABLE);
    let ide = Ide::open(&db.url());
    for cancels in [false, true] {
        let mut agent = ide.agent();
        let call = agent.start("db_query_write", insert(1));
        let dialog = ide.dialog();
        match cancels {
            true => agent.notify("notifications/cancelled", json!({"requestId": call})),
            false => drop(agent),
        }
        ide.answer(&dialog, Answer::AllowOnce, "");
    }
    assert_eq!(decisions(&ide), ["write deny client"; 2]);
    assert_eq!(db.sql("TABLE t"), "");
}

#[test]
fn a_timed_out_dialog_approves_nothing_until_the_same_call_returns() {
    let db = Db::new(TABLE);
    let waiting =
        |seconds| Config { approval_wait: Some(Duration::from_secs(seconds)), ..Config::new(Presence::Window) };
    let ide = Ide::with(&db.url(), waiting(3));
    let mut agent = ide.agent();
    let call = agent
        .send("tools/call", json!({"name": "db_query_write", "arguments": insert(1), "_meta": {"progressToken": "p"}}));
    let first = ide.dialog();
    let timed_out = agent.finish(call);
    assert_eq!(timed_out["error"], "approval_timeout");
    assert_contains(timed_out, "Nothing ran");
    let progress: Vec<_> = agent.unread.iter().map(|notice| notice["params"]["progress"].as_f64().unwrap()).collect();
    assert!(!progress.is_empty() && progress.is_sorted_by(|a, b| a < b), "{:?}", agent.unread);

    ide.host.set_timeouts(waiting(60));
    ide.press(&first, Answer::AllowOnce, "");
    assert!(!ide.snapshot().dialog.unwrap().caller_waits);
    assert_eq!(db.sql("TABLE t"), "");
    let call = agent.start("db_query_write", insert(1));
    let resumed = ide.dialog();
    assert!(resumed.question == first.question && resumed.prompt != first.prompt);
    ide.allow(&resumed);
    assert_eq!(agent.finish(call)["rows_affected"], 1);
    assert_eq!(decisions(&ide), ["write deny timeout", "write allow person"]);
}

#[test]
fn a_denial_carries_the_note_and_a_repeat_carries_a_warning() {
    let db = Db::new(TABLE);
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    ide.approve(&mut agent, "db_query_write", insert(1));
    assert_eq!(ide.look(&mut agent, "db_query_write", insert(2)).0.ran_seconds_ago, None);
    let call =
        agent.start("db_query_write", json!({"sql": "insert into t /* again */ values (1);", "reason": "retry"}));
    let dialog = ide.dialog();
    assert!(dialog.ran_seconds_ago.is_some() && dialog.reason.as_deref() == Some("retry"));
    let (answer, note) = (Answer::Deny, "It ran already".to_owned());
    ide.host.send(PersonEvent::Answered { prompt: dialog.prompt, answer, typed_name: String::new(), note });
    assert_contains(&agent.finish(call)["message"], "It ran already");
}

#[test]
fn a_read_tool_never_commits() {
    let db = Db::new(
        "CREATE TABLE t (id int); CREATE FUNCTION add() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING 1'",
    );
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    assert_eq!(agent.call("db_query_readonly", insert(1))["error"], "wrong_tool");
    assert_eq!(ide.approve(&mut agent, "db_query_readonly", json!({"sql": "SELECT add()"}))["sqlstate"], "25006");
    let (dialog, _) = ide.look(&mut agent, "db_explain_analyze", json!({"sql": "DELETE FROM t"}));
    assert!(dialog.tier == Tier::Dangerous && dialog.rolls_back);
    assert_contains(ide.approve(&mut agent, "db_explain_analyze", insert(1)), "Insert on t");
    ide.approve(&mut agent, "db_explain_analyze", json!({"sql": "CREATE TABLE u AS SELECT 1"}));
    assert_eq!(db.sql("SELECT count(*), to_regclass('u') FROM t"), "0|");
}

#[test]
fn a_read_only_connection_refuses_without_asking() {
    let db = Db::new(TABLE);
    let ide = Ide::open(&db.url());
    ide.connect(&db.url(), true);
    let mut agent = ide.trusted_agent();
    assert_eq!(agent.call("connection_current", json!({}))["read_only"], true);
    assert_eq!(agent.value("SHOW transaction_read_only"), "on");
    assert_eq!(agent.call("db_query_write", insert(1))["error"], "refused");
    assert_eq!(agent.call("pg_terminate_backend", json!({"pid": 1}))["error"], "refused");
    assert_eq!(agent.query("SELECT pg_stat_reset()")["error"], "refused");
}

#[test]
fn revoking_rolls_back_a_write_that_is_running() {
    let db = Db::new(TABLE);
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let call = agent.start("db_ddl", json!({"sql": "INSERT INTO t VALUES (1); SELECT pg_sleep(600)"}));
    ide.allow(&ide.dialog());
    eventually("the write running", || (db.backends("wait_event = 'PgSleep'") == 1).then_some(()));
    ide.host.send(PersonEvent::RevokedAll);
    assert_contains(agent.finish(call), "nothing was committed");
    eventually("the write stopping", || (db.backends("state <> 'idle'") == 0).then_some(()));
    assert_eq!((db.sql("TABLE t"), &ide.log()[1]["outcome"]), (String::new(), &json!("cancelled")));
}

#[test]
fn passwords_and_rows_stay_out_of_the_log() {
    let db = Db::new("CREATE TABLE t AS SELECT 'private-' || 'cell' AS v");
    let ide = Ide::open(&db.url().replacen('@', ":url-s3cret@", 1));
    let mut agent = ide.trusted_agent();
    assert_eq!(agent.value("TABLE t"), "private-cell");
    assert_contains(agent.query("SELECT v::int FROM t"), "private-cell");
    ide.look(&mut agent, "db_ddl", json!({"sql": "CREATE ROLE r PASSWORD 'sql-s3cret'"}));
    agent.call("db_query_readonly", json!({"sql": "SELECT 1", "password": "argument-s3cret"}));
    let seen = format!("{}{}", json!(ide.log()), agent.call("connection_current", json!({})));
    assert!(!seen.contains("s3cret") && !seen.contains("private-cell"), "{seen}");
}
