//! What the write and dangerous tools do once approved.

use std::time::Duration;

use ide99_core::{Config, Presence};
use serde_json::json;

use crate::support::{Db, Ide, assert_contains, eventually};

#[test]
fn a_write_gives_its_count_and_a_bounded_returning() {
    let db = Db::new("CREATE TABLE t (id int)");
    let ide = Ide::open(&db.url());
    let sql = "INSERT INTO t SELECT generate_series(1, 1000) RETURNING id";
    let result = ide.approve(&mut ide.agent(), "db_query_write", json!({"sql": sql, "max_rows": 2}));
    assert_eq!(
        (&result["rows_affected"], &result["rows"], &result["truncated"]),
        (&json!(1000), &json!([["1"], ["2"]]), &json!(true))
    );
    assert_contains(&result["note"], "Do not repeat");
    assert_eq!(db.sql("SELECT count(*) FROM t"), "1000");
    let outcome = &ide.log()[1];
    assert_eq!((&outcome["rows_previewed"], &outcome["rows_affected"]), (&json!(1000), &json!(1000)));
}

#[test]
fn a_dry_run_checks_deferred_constraints_and_keeps_nothing() {
    let db = Db::new("CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let clash = ide.approve(&mut agent, "db_ddl", json!({"sql": "INSERT INTO t VALUES (1), (1)", "dry_run": true}));
    assert_eq!(clash["sqlstate"], "23505");
    let fine = ide.approve(
        &mut agent,
        "db_ddl",
        json!({"sql": "INSERT INTO t VALUES (1); CREATE TABLE u ()", "dry_run": "true"}),
    );
    assert_eq!((&fine["committed"], &fine["statement_count"]), (&json!(false), &json!(2)));
    assert_eq!(db.sql("SELECT count(*), to_regclass('u') FROM t"), "0|");
    assert_eq!(agent.call("db_ddl", json!({"sql": "VACUUM t", "dry_run": true}))["error"], "refused");
    assert_eq!(agent.call("db_ddl", json!({"sql": "CREATE TABLE u ()", "dryrun": true}))["error"], "invalid_arguments");
}

#[test]
fn parts_are_quoted_and_judged_like_any_sql() {
    let db = Db::new(
        r#"CREATE SCHEMA "Мой"; CREATE TABLE "Мой"."a""; DROP TABLE keep; --" ("createdAt" int, "order" serial);
           CREATE TABLE keep (); CREATE FUNCTION f(int) RETURNS int LANGUAGE sql AS 'SELECT 1'; CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'"#,
    );
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let table = r#"Мой."a""; DROP TABLE keep; --""#;
    let index = json!({"table": table, "columns": ["createdAt desc"], "name": "By time", "include": ["order"], "unique": true, "where": "\"order\" > 0 -- c"});
    for (tool, arguments) in [
        ("index_create_concurrently", index),
        ("vacuum_analyze", json!({"table": table})),
        ("db_truncate", json!({"table": table, "restart_identity": true})),
        ("db_drop", json!({"kind": "Function", "name": "f(int)"})),
    ] {
        let result = ide.approve(&mut agent, tool, arguments);
        assert_eq!(result["committed"], true, "{result}");
    }
    assert_contains(
        db.sql("SELECT indexdef FROM pg_indexes WHERE indexname = 'By time'"),
        r#"("createdAt" DESC) INCLUDE ("order") WHERE ("order" > 0)"#,
    );
    assert_eq!(db.sql("SELECT to_regclass('keep'), 'f'::regproc::regprocedure"), "keep|f()");
    let partial = |condition: &str| json!({"table": "keep", "columns": ["a"], "where": condition});
    assert_eq!(
        agent.call("index_create_concurrently", partial("true); DROP TABLE keep; --"))["error"],
        "invalid_arguments"
    );
    assert_eq!(agent.call("index_create_concurrently", partial("set_config('a', 'b', true) = ''"))["error"], "refused");
}

#[test]
fn an_index_build_reports_progress_and_names_what_it_leaves() {
    let db = Db::new("CREATE TABLE t AS SELECT 1 AS id FROM generate_series(1, 2)");
    let ide = Ide::open(&db.url());
    let (mut agent, mut writer) = (ide.agent(), db.session());
    writer.sql("BEGIN; INSERT INTO t VALUES (1);");
    let arguments = json!({"table": "t", "columns": ["id"], "unique": true});
    let call = agent.send(
        "tools/call",
        json!({"name": "index_create_concurrently", "arguments": arguments, "_meta": {"progressToken": 1}}),
    );
    ide.allow(&ide.dialog());
    agent.receive(|message| message["params"]["message"] == "waiting for writers before build");
    writer.sql("COMMIT;");
    let failure = agent.finish(call);
    assert_eq!(failure["sqlstate"], "23505");
    assert_contains(&failure["message"], "invalid index public.t_id_idx");
}

#[test]
fn a_write_waits_for_a_lock_only_so_long() {
    let db = Db::new("CREATE TABLE t (id int)");
    let ide =
        Ide::with(&db.url(), Config { lock_timeout: Duration::from_millis(200), ..Config::new(Presence::Window) });
    let (mut agent, mut holder) = (ide.agent(), db.session());
    holder.sql("BEGIN; LOCK t IN EXCLUSIVE MODE;");
    assert_eq!(ide.approve(&mut agent, "db_ddl", json!({"sql": "ALTER TABLE t ADD a int"}))["error"], "timeout");
    assert_contains(ide.approve(&mut agent, "vacuum_analyze", json!({"table": "t"})), "waited too long for a lock");
    eventually("no waiter", || (db.backends("wait_event_type = 'Lock'") == 0).then_some(()));
}
