//! A client's time-out covers the wait and the run together.

use std::time::Duration;

use ide99_cluster::{Cluster, Relay};
use ide99_core::{Config, PersonEvent, Presence};
use serde_json::json;

use crate::support::{Agent, Db, Ide, assert_contains, eventually, ide99, in_parallel};

/// A client that gives up after six seconds.
fn hasty_agent(ide: &Ide) -> Agent {
    let mut bridge = ide99();
    bridge
        .arg("--profile")
        .arg(&ide.profile)
        .args(["--mcp-stdio", "--call-timeout", "6", "--socket"])
        .arg(ide.socket());
    Agent::spawn(&mut bridge).greet()
}

fn patient_with_locks(url: &str) -> Ide {
    Ide::with(url, Config { lock_timeout: Duration::from_secs(60), ..Config::new(Presence::Window) })
}

#[test]
fn a_write_is_not_committed_for_a_caller_whose_time_is_up() {
    let db = Db::new("CREATE TABLE t AS SELECT 1 AS id");
    let ide = patient_with_locks(&db.url());
    let (mut agent, mut holder) = (hasty_agent(&ide), db.session());
    holder.sql("BEGIN; SELECT FROM t FOR UPDATE;");
    let result = ide.approve(&mut agent, "db_query_write", json!({"sql": "UPDATE t SET id = 2 WHERE id = 1"}));
    assert_eq!(result["error"], "timeout", "{result}");
    holder.sql("COMMIT;");
    eventually("the write ending", || (db.backends("state <> 'idle'") == 0).then_some(()));
    assert_eq!(db.sql("TABLE t"), "1");
}

#[test]
fn a_long_job_goes_on_and_the_identical_call_gets_its_result() {
    let jobs = [
        ("index_create_concurrently", json!({"table": "t", "columns": ["id"]}), true),
        ("db_ddl", json!({"sql": "CREATE INDEX ON t (id); INSERT INTO t VALUES (2)"}), false),
    ];
    in_parallel(jobs, |(tool, arguments, returns_early)| {
        let db = Db::new("CREATE TABLE t (id int)");
        let ide = patient_with_locks(&db.url());
        let (mut agent, mut writer) = (hasty_agent(&ide), db.session());
        writer.sql("BEGIN; INSERT INTO t VALUES (1);");
        assert_eq!(ide.approve(&mut agent, tool, arguments.clone())["error"], "still_running");
        let early = returns_early.then(|| agent.start(tool, arguments.clone()));
        eventually("the join", || {
            (ide.log().iter().any(|line| line["joined"].is_string()) == returns_early).then_some(())
        });
        writer.sql("COMMIT;");
        eventually("the job's end", || ide.snapshot().ended.pop());
        let call = early.unwrap_or_else(|| agent.start(tool, arguments));
        let result = agent.finish(call);
        assert_eq!(result["committed"], true, "{result}");
        assert_contains(&result["earlier_call"], "did not run again");
        assert_eq!(db.sql("SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass AND indisvalid"), "1");
    });
}

#[test]
fn a_cancelled_build_leaves_no_index_for_the_retry_to_duplicate() {
    let db = Db::new("CREATE TABLE t (id int)");
    let ide = Ide::open(&db.url());
    let (mut agent, mut writer) = (ide.agent(), db.session());
    let (build, indexes) = (
        || json!({"table": "t", "columns": ["id"]}),
        || db.sql("SELECT indexrelid::regclass, indisvalid FROM pg_index WHERE indrelid = 't'::regclass"),
    );
    writer.sql("BEGIN; INSERT INTO t VALUES (1);");
    let call = agent.start("index_create_concurrently", build());
    ide.allow(&ide.dialog());
    eventually("the build waiting", || (db.backends("wait_event = 'virtualxid'") > 0).then_some(()));
    ide.host.send(PersonEvent::Stopped { call: ide.snapshot().running[0].call });
    eventually("the cancel", || (db.backends("state = 'active' AND query LIKE 'CREATE%'") == 0).then_some(()));
    writer.sql("COMMIT;");
    assert!(agent.finish(call)["error"].is_string());
    assert_eq!(indexes(), "");
    assert_eq!(ide.approve(&mut agent, "index_create_concurrently", build())["committed"], true);
    assert_eq!(indexes(), "t_id_idx|t");
}

#[test]
fn a_write_on_a_silent_link_ends_as_unknown() {
    let cluster = Cluster::builder().tcp().start().unwrap();
    cluster.psql("postgres", "ALTER ROLE postgres PASSWORD 'relayed'").unwrap();
    let cases = [
        ("INSERT INTO t VALUES (1)", "COMMIT\0", true, "1"),
        ("INSERT INTO t VALUES (1)", "COMMIT\0", false, ""),
        ("INSERT INTO t VALUES (1)", "SET CONSTRAINTS", true, ""),
        ("INSERT INTO t VALUES (1)", "ide99_before", false, ""),
    ];
    in_parallel(cases, |(sql, trap, delivers, rows)| {
        let (db, relay) = (Db::on(&cluster, "CREATE TABLE t (id int)"), Relay::to(cluster.port()).unwrap());
        let url = format!("postgresql://postgres:relayed@127.0.0.1:{}/{}", relay.port, db.name);
        let ide = Ide::with(&url, Config { silence_limit: Duration::from_secs(5), ..Config::new(Presence::Window) });
        relay.silence_at(trap, delivers);
        // A plain write would begin again on another connection, if its own was opened ahead.
        let tool = if trap == "ide99_before" { "db_ddl" } else { "db_query_write" };
        let result = ide.approve(&mut ide.agent(), tool, json!({"sql": sql}));
        assert_eq!(
            (&result["error"], db.sql("TABLE t").as_str()),
            (&json!("outcome_unknown"), rows),
            "{trap}: {result}"
        );
        assert_eq!(ide.log()[1]["outcome"], "unknown");
    });
}

#[test]
fn a_connection_that_was_opened_ahead_serves_only_while_it_is_as_a_new_one() {
    let cluster = Cluster::builder().tcp().start().unwrap();
    cluster.psql("postgres", "ALTER ROLE postgres PASSWORD 'relayed'").unwrap();
    in_parallel(["nothing", "silence", "ended", "setting", "path", "index"], |mishap| {
        let db =
            Db::on(&cluster, "CREATE TABLE t (id int, zone text); CREATE SCHEMA other; CREATE TABLE other.t (LIKE t)");
        let relay = Relay::to(cluster.port()).unwrap();
        let ide = Ide::open(&format!("postgresql://postgres:relayed@127.0.0.1:{}/{}", relay.port, db.name));
        let mut agent = ide.agent();
        let call = agent.start(
            "db_query_write",
            json!({"sql": "INSERT INTO t VALUES (pg_backend_pid(), current_setting('TimeZone'))"}),
        );
        let dialog = ide.dialog_of(&mut agent, call);
        let waiting = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle' AND query LIKE 'PREPARE%WITH answer%'";
        let ahead = eventually("the connection", || Some(db.sql(waiting)).filter(|pid| !pid.is_empty()));
        match mishap {
            "silence" => relay.silence_at("pg_db_role_setting", false),
            "ended" => drop(db.sql(&format!("SELECT pg_terminate_backend({ahead})"))),
            "setting" => drop(db.sql(&format!("ALTER DATABASE {} SET TimeZone = 'Asia/Tokyo'", db.name))),
            "path" => drop(db.sql(&format!("ALTER DATABASE {} SET search_path = other", db.name))),
            "index" => drop(db.sql("CREATE INDEX ON t (abs(id))")),
            _ => {}
        }
        ide.allow(&dialog);
        let result = agent.finish(call);
        let written = db.sql(&format!(
            "SELECT id = {ahead}, zone = 'Asia/Tokyo' FROM public.t UNION ALL SELECT NULL, NULL FROM other.t"
        ));
        let expected = match mishap {
            "nothing" | "index" => "t|f",
            "setting" => "f|t",
            "path" => "",
            _ => "f|f",
        };
        assert_eq!(
            (written.as_str(), result["error"] == "impact_changed"),
            (expected, mishap == "path"),
            "{mishap}: {result}"
        );
    });
}
