//! A definition that changes while an approved call waits for a lock.

use serde_json::{Value, json};

use crate::support::{Db, Ide, eventually, in_parallel};

/// The sequence shows that the new code ran, even after a rollback.
const SCHEMA: &str = "
    CREATE TABLE t AS SELECT generate_series(1, 20) AS id, 0 AS v; CREATE TABLE audit (id int); CREATE SEQUENCE trace;
    CREATE FUNCTION f(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
    CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit SELECT f(1); RETURN NULL; END';
    CREATE TRIGGER audit AFTER UPDATE ON t FOR EACH ROW EXECUTE FUNCTION audit();";
const SWAP: &str = "CREATE OR REPLACE FUNCTION f(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN nextval(''trace''); END'";
const UPDATE: &str = "UPDATE t SET v = 1 WHERE id <= 10";

/// The answer to an approved call that waits for `holding`, which then commits together with `change`.
fn behind(db: &Db, holding: &str, change: &str, sql: &str) -> Value {
    let ide = Ide::open(&db.url());
    let (mut agent, mut other) = (ide.agent(), db.session());
    let call = agent.start("db_ddl", json!({"sql": sql}));
    let dialog = ide.dialog();
    other.sql(&format!("BEGIN; {holding}; {change};"));
    ide.allow(&dialog);
    eventually("the call meeting the lock", || (db.backends("wait_event_type = 'Lock'") > 0).then_some(()));
    other.sql("COMMIT;");
    agent.finish(call)
}

#[test]
fn code_that_was_replaced_behind_a_table_lock_never_runs() {
    let cases = [
        ("LOCK t", UPDATE, "read committed"),
        ("LOCK t", UPDATE, "repeatable read"),
        ("LOCK t IN SHARE MODE", UPDATE, "read committed"),
        ("LOCK audit", UPDATE, "read committed"),
        ("UPDATE t SET v = 0 WHERE id = 1", "UPDATE t SET v = 1 WHERE id = 1", "read committed"),
        ("LOCK t", "CREATE INDEX ON t (f(id))", "read committed"),
        ("LOCK t", "CREATE INDEX CONCURRENTLY ON t (f(id))", "read committed"),
    ];
    in_parallel(cases, |(holding, sql, isolation)| {
        let db = Db::new(SCHEMA);
        db.sql(&format!("ALTER DATABASE {} SET default_transaction_isolation = '{isolation}'", db.name));
        let result = behind(&db, holding, SWAP, sql);
        assert_eq!(result["error"], "impact_changed", "{holding}; {sql}: {result}");
        assert_eq!(db.sql("SELECT is_called, (SELECT sum(v) FROM t) FROM trace"), "f|0", "{holding}; {sql}");
    });
}

#[test]
fn a_write_that_met_new_code_halfway_is_rolled_back() {
    let db = Db::new(SCHEMA);
    assert_eq!(behind(&db, "SELECT FROM t WHERE id = 9 FOR UPDATE", SWAP, UPDATE)["error"], "impact_changed");
    assert_eq!(db.sql("SELECT sum(v) FROM t"), "0");
}

#[test]
fn a_wait_in_which_nothing_changed_costs_no_second_approval() {
    let db = Db::new(SCHEMA);
    assert_eq!(behind(&db, "LOCK t", "CREATE TABLE unrelated (); ANALYZE t", UPDATE)["rows_affected"], 10);
}

#[test]
fn the_check_needs_no_privilege_that_the_write_does_not() {
    let db = Db::new(
        "CREATE ROLE caller LOGIN; CREATE SCHEMA closed; CREATE TABLE closed.t (id int);
         CREATE FUNCTION add() RETURNS void SECURITY DEFINER LANGUAGE sql AS 'INSERT INTO closed.t VALUES (1)'",
    );
    let ide = Ide::open(&db.cluster.url_as("caller", &db.name));
    assert_eq!(ide.approve(&mut ide.agent(), "db_query_write", json!({"sql": "SELECT add()"}))["committed"], true);
    assert_eq!(db.sql("TABLE closed.t"), "1");
}
