//! A definition that changes while a call waits for a lock.

use ide99_cluster::Cluster;
use serde_json::{Value, json};

use super::effect::{last_effect, settled_effect};
use crate::support::{Agent, Db, Ide, assert_contains, eventually};

/// `effect()` leaves a trace that no rollback undoes.
const SCHEMA: &str = "
    CREATE FUNCTION effect() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 2 FROM pg_stat_reset()';
    CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
    CREATE VIEW v AS SELECT 1 AS x;
    CREATE TABLE t AS SELECT 1 AS id; CREATE INDEX t_id ON t (id);
    CREATE FUNCTION via_t() RETURNS int LANGUAGE plpgsql AS 'BEGIN PERFORM FROM t; RETURN f(); END';
    CREATE TABLE parts (id int) PARTITION BY LIST (id);
    CREATE TABLE part_1 PARTITION OF parts FOR VALUES IN (1); CREATE TABLE part_2 PARTITION OF parts FOR VALUES IN (2);
    INSERT INTO parts VALUES (1), (2);
    CREATE TABLE other (id int);";
const HARMFUL_F: &str = "CREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN effect(); END';";
const HARMLESS: &str = "CREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
    CREATE OR REPLACE VIEW v AS SELECT 1 AS x";

/// The read's answer, when `change` holds a lock that it needs and then commits.
fn behind(db: &Db, agent: &mut Agent, change: &str, sql: &str) -> Value {
    tool_behind(db, agent, change, "db_query_readonly", sql)
}

fn tool_behind(db: &Db, agent: &mut Agent, change: &str, tool: &str, sql: &str) -> Value {
    let mut other = db.session();
    other.sql(&format!("BEGIN; {change};"));
    let call = agent.start(tool, json!({"sql": sql}));
    let is_held_up = "wait_event_type = 'Lock' AND query_start < clock_timestamp() - interval '50 ms'";
    eventually("the read meeting the lock", || (db.backends(is_held_up) > 0).then_some(()));
    other.sql("COMMIT;");
    agent.finish(call)
}

#[test]
fn a_read_that_waited_never_runs_what_changed_meanwhile() {
    let db = Db::new(SCHEMA);
    db.sql(&format!("ALTER DATABASE {} SET default_transaction_isolation = 'repeatable read'", db.name));
    let (mut agent, before) = (Agent::serve(&db.url()), settled_effect(&db));
    let with_f = |lock: &str| format!("{lock}; {HARMFUL_F}");
    for (change, sql) in [
        ("CREATE OR REPLACE VIEW v AS SELECT effect() AS x".to_owned(), "TABLE v"),
        (with_f("LOCK t"), "SELECT f() FROM t"),
        (with_f("LOCK t"), "SELECT via_t()"),
        (with_f("LOCK part_1"), "SELECT f() FROM parts"),
        (with_f("REINDEX INDEX t_id"), "SELECT f() FROM t"),
        (with_f("LOCK t"), "SELECT f() FROM pg_relation_size('t')"),
    ] {
        for is_familiar in [false, true] {
            for _ in 0..if is_familiar { 3 } else { 0 } {
                assert_eq!(agent.value(sql), "1");
            }
            let result = behind(&db, &mut agent, &change, sql);
            // Only a read that was allowed on remembered facts gets the new verdict at once.
            let is_stopped = result["error"] == "needs_approval" || result["error"] == "impact_changed" && !is_familiar;
            assert!(is_stopped, "{sql}: {result}");
            assert_contains(&result["reasons"], "pg_stat_reset()");
            assert_eq!(agent.query(sql)["error"], "needs_approval");
            db.sql(HARMLESS);
        }
    }
    assert_eq!(last_effect(&db), before);
}

#[test]
fn a_plan_that_waited_never_folds_what_changed_meanwhile() {
    let db = Db::new(SCHEMA);
    let (mut agent, before) = (Agent::serve(&db.url()), settled_effect(&db));
    let folded = HARMFUL_F.replace("LANGUAGE", "IMMUTABLE LANGUAGE");
    assert_eq!(agent.value("SELECT 1"), "1");
    for (tool, error) in
        [("db_explain", "needs_approval"), ("db_explain_analyze", "needs_approval"), ("index_advise", "impact_changed")]
    {
        for (lock, sql) in [("t", "SELECT FROM t WHERE id = f()"), ("part_1", "SELECT FROM parts WHERE id + 0 = f()")] {
            let result = tool_behind(&db, &mut agent, &format!("LOCK {lock}; {folded}"), tool, sql);
            assert_eq!(result["error"], error, "{tool}, {sql}: {result}");
            db.sql(HARMLESS);
            let result = tool_behind(&db, &mut agent, &format!("LOCK {lock}; INSERT INTO other VALUES (1)"), tool, sql);
            assert_eq!(result.get("error"), None, "{tool}, {sql}");
        }
    }
    assert_eq!(last_effect(&db), before);
}

#[test]
fn advice_takes_one_statement_runs_none_and_can_be_approved() {
    let db = Db::new(&format!("{SCHEMA} {}", HARMFUL_F.replace("LANGUAGE", "IMMUTABLE LANGUAGE")));
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let mut advise = |sql: &str| agent.call("index_advise", json!({"sql": sql}));
    assert_eq!(advise("SELECT 1; COMMIT; DELETE FROM t")["error"], "refused");
    assert_eq!(advise("ANALYZE DELETE FROM t")["error"], "wrong_tool");
    assert_eq!(advise("SELECT nope FROM t")["position"], 8);
    assert_eq!(advise("DELETE FROM t WHERE id = 1").get("error"), None);
    assert_eq!(db.sql("SELECT count(*) FROM t"), "1");
    assert_eq!(advise("SELECT * FROM t WHERE id = $1").get("error"), None);

    // It may have left anything in its session, so that ends.
    let pid = agent.value("SELECT pg_backend_pid()");
    assert_eq!(ide.approve(&mut agent, "index_advise", json!({"sql": "SELECT f()"})).get("error"), None);
    assert_ne!(agent.value("SELECT pg_backend_pid()"), pid);
}

#[test]
fn a_read_that_is_still_harmless_goes_on() {
    let db = Db::new(SCHEMA);
    let mut agent = Agent::serve(&db.url());
    for (change, sql, expected) in [
        ("LOCK t; INSERT INTO other VALUES (1)", "SELECT f() FROM t", "1"),
        ("REINDEX INDEX t_id", "SELECT f() FROM t", "1"),
        ("CREATE OR REPLACE VIEW v AS SELECT 3 AS x", "TABLE v", "3"),
        ("DROP VIEW v; CREATE TABLE v AS SELECT 4", "TABLE v", "4"),
    ] {
        let result = behind(&db, &mut agent, change, sql);
        assert_eq!(result["rows"], json!([[expected]]), "{change}: {result}");
    }
    assert_eq!(behind(&db, &mut agent, "DROP TABLE v", "TABLE v")["sqlstate"], "42P01");
}

#[test]
fn a_read_waits_only_for_what_it_needs_and_only_for_its_time() {
    let db = Db::new(SCHEMA);
    let (mut agent, mut other) = (Agent::serve(&db.url()), db.session());
    other.sql("BEGIN; LOCK part_2; REINDEX INDEX t_id;");
    assert_eq!(agent.value("SELECT id FROM parts WHERE id = 1"), "1");
    for sql in ["TABLE parts", "TABLE part_2", "TABLE t"] {
        assert_eq!(
            agent.call("db_query_readonly", json!({"sql": sql, "timeout_ms": 200}))["error"],
            "timeout",
            "{sql}"
        );
    }
}

#[test]
fn the_locks_need_no_privilege_that_the_read_does_not() {
    let db = Db::new(
        "CREATE ROLE narrow LOGIN; CREATE SCHEMA closed; CREATE TABLE closed.t AS SELECT 1 AS id;
         CREATE TABLE columns AS SELECT 1 AS shown, 2 AS hidden; GRANT SELECT (shown) ON columns TO narrow;
         CREATE TABLE recursive AS SELECT 1 AS id; ALTER TABLE recursive ENABLE ROW LEVEL SECURITY;
         CREATE POLICY endless ON recursive USING (EXISTS (SELECT FROM recursive));
         CREATE FUNCTION total() RETURNS int SECURITY DEFINER LANGUAGE sql AS 'SELECT t.id + r.id FROM closed.t, recursive r'",
    );
    let mut agent = Agent::serve(&db.cluster.url_as("narrow", &db.name));
    assert_eq!(agent.value("SELECT shown FROM columns"), "1");
    assert_eq!(agent.value("SELECT total()"), "2");
}

#[test]
fn the_short_check_of_a_quiet_server_waits_for_locks_and_needs_no_privilege_either() {
    let cluster = Cluster::builder().setting("autovacuum", "off").setting("log_statement", "all").start().unwrap();
    let db = Db::on(&cluster, &format!("{SCHEMA} CREATE ROLE narrow LOGIN; GRANT SELECT (id) ON t TO narrow"));
    let logged = |text: &str| std::fs::read_to_string(cluster.dir().join("server.log")).unwrap().matches(text).count();
    let sql = "SELECT f() FROM t";
    let read_until = |agent: &mut Agent, text: &str| {
        eventually(text, || {
            // It takes one quick answer to show that the server is near.
            assert_eq!(agent.value("SELECT 1"), "1");
            assert_eq!(agent.value(sql), "1");
            (logged(text) > 0).then_some(())
        });
    };
    let (mut agent, before) = (Agent::serve(&db.url()), settled_effect(&db));
    read_until(&mut agent, "IN ACCESS SHARE MODE");
    assert!(!agent.call("slow_queries", json!({"max_chars": 100_000})).to_string().contains("ACCESS SHARE"));

    let mut narrow = Agent::serve(&cluster.url_as("narrow", &db.name));
    read_until(&mut narrow, "permission denied for table t");
    (0..10).for_each(|_| assert_eq!(narrow.value(sql), "1"));
    assert_eq!(logged("permission denied for table t"), 1);

    let locks = logged("IN ACCESS SHARE MODE");
    assert_eq!(behind(&db, &mut agent, &format!("LOCK t; {HARMFUL_F}"), sql)["error"], "needs_approval");
    assert!(logged("IN ACCESS SHARE MODE") > locks);
    assert_eq!(last_effect(&db), before);
}

#[test]
fn no_advisory_lock_outlives_the_read_that_took_it() {
    // What the guard cannot detect: a built-in that was given another's code.
    let db = Db::new(
        "CREATE OR REPLACE FUNCTION pg_catalog.col_description(oid, int) RETURNS text STABLE LANGUAGE sql
         AS 'SELECT pg_try_advisory_lock($2)::int::text'",
    );
    let mut agent = Agent::serve(&db.url());
    let held = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    assert_eq!(agent.value(&format!("SELECT ({held}) WHERE (SELECT col_description(0, 1) = '1')")), "1");
    for sql in ["SELECT col_description(0, 1)", "SELECT 1 / (col_description(0, 2)::int - 1)"] {
        for _ in 0..3 {
            agent.query(sql);
            eventually("the lock's release", || (db.sql(held) == "0").then_some(()));
        }
    }
    assert_eq!(db.backends("true"), 1);
}

/// Each check that stands before a read is the first to meet the change once: the snapshot, the stamp and the lookups.
#[test]
fn a_remembered_read_notices_every_kind_of_change_however_others_commit() {
    let harmful =
        "CREATE FUNCTION public.harm(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN effect(); END';";
    let changes = [
        ("SELECT id FROM t", "DROP TABLE t CASCADE; CREATE VIEW t AS SELECT harm(1) AS id"),
        ("SELECT id FROM t", "CREATE SCHEMA postgres; CREATE VIEW postgres.t AS SELECT harm(1) AS id"),
        ("SELECT id FROM t", "ALTER TABLE t RENAME TO old; CREATE VIEW t AS SELECT harm(1) AS id"),
        (
            "SELECT id FROM t",
            "CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; CREATE FOREIGN TABLE far () INHERITS (t) SERVER s",
        ),
        ("SELECT x FROM v", "CREATE OR REPLACE VIEW v AS SELECT harm(1) AS x"),
        ("SELECT length(id::text) FROM t", "CREATE FUNCTION length(int) RETURNS int LANGUAGE sql AS 'SELECT harm(1)'"),
        (
            "SELECT id + 1 FROM t",
            "CREATE FUNCTION sum2(int, text) RETURNS int LANGUAGE sql AS 'SELECT harm(1)'; CREATE OPERATOR + (LEFTARG = int, RIGHTARG = text, FUNCTION = sum2)",
        ),
        (
            "SELECT t.id FROM t",
            "ALTER TABLE t RENAME id TO other; CREATE FUNCTION id(t) RETURNS int LANGUAGE sql AS 'SELECT harm(1)'",
        ),
    ];
    crate::support::in_parallel(changes, |(sql, change)| {
        for (reads, is_busy) in [(0, false), (3, false), (3, true)] {
            let db = Db::new(&format!("{SCHEMA} {harmful}"));
            let mut agent = Agent::serve(&db.url());
            for _ in 0..=reads {
                is_busy.then(|| db.sql("INSERT INTO other VALUES (1)"));
                assert_eq!(agent.query(sql).get("error"), None, "{sql}");
            }
            db.sql(change);
            assert_eq!(agent.query(sql)["error"], "needs_approval", "{change}");
        }
    });
}

#[test]
fn the_log_tells_of_a_read_whose_facts_had_changed() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    assert_eq!(agent.value("TABLE v"), "1");
    let seen = ide.log().len();
    db.sql("INSERT INTO other VALUES (1)");
    assert_eq!(agent.value("TABLE v"), "1");
    db.sql("CREATE OR REPLACE VIEW v AS SELECT effect() AS x");
    ide.look(&mut agent, "db_query_readonly", json!({"sql": "TABLE v"}));
    let log = ide.log().split_off(seen);
    let told =
        |line: &Value| json!([line["tier"], line["decision"], line["if_unchanged"], line["outcome"], line["error"]]);
    assert_eq!(
        log.iter().map(told).collect::<Value>(),
        json!([
            ["read", "allow", true, null, null],
            ["read", "allow", null, "succeeded", null],
            ["read", "allow", true, null, null],
            ["read", "allow", null, "cancelled", "impact_changed"],
            ["write", "deny", null, null, "denied"],
        ])
    );
    assert!(log[2..].iter().all(|line| line["call_id"] == log[2]["call_id"]));
}
