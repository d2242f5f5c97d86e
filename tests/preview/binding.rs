use ide99_core::PersonEvent;
use serde_json::json;

use crate::support::{Db, Ide, assert_contains, eventually};

#[test]
fn more_rows_than_were_shown_are_rolled_back_unless_the_limit_was_raised() {
    let db = Db::new("CREATE TABLE t AS SELECT generate_series(1, 10) id");
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let delete = || json!({"sql": "DELETE FROM t WHERE id < 3"});

    let call = agent.start("db_query_write", delete());
    let dialog = ide.dialog();
    assert_eq!(dialog.row_limit, Some(2));
    db.sql("INSERT INTO t VALUES (0)");
    ide.allow(&dialog);
    let failure = agent.finish(call);
    assert_eq!(failure["error"], "impact_changed", "{failure}");
    assert_contains(failure, "affected 3 rows, but the person approved at most 2");
    assert_eq!(db.sql("SELECT count(*) FROM t"), "11");
    let outcome = &ide.log()[1];
    assert_eq!(
        [&outcome["rows_previewed"], &outcome["rows_affected"], &outcome["outcome"]],
        [&json!(2), &json!(3), &json!("failed")]
    );

    let call = agent.start("db_query_write", delete());
    let dialog = ide.dialog();
    db.sql("INSERT INTO t VALUES (0)");
    ide.host.send(PersonEvent::LimitChosen { prompt: dialog.prompt, rows: Some(4) });
    ide.allow(&dialog);
    assert_eq!(agent.finish(call)["rows_affected"], 4);
}

#[test]
fn nothing_runs_on_an_object_that_was_replaced() {
    let db = Db::new("CREATE SCHEMA s; CREATE TABLE t (id int); CREATE VIEW v AS SELECT * FROM t WHERE id = 1");
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let wiping_trigger =
        "CREATE FUNCTION wipe() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM t; RETURN NEW; END';
        CREATE TRIGGER wipe BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION wipe()";
    for (sql, meanwhile) in [
        ("DELETE FROM v WHERE id > 0", "CREATE OR REPLACE VIEW v AS TABLE t"),
        ("DROP TABLE t", "ALTER TABLE t RENAME TO old; CREATE TABLE t AS SELECT 1 AS id"),
        ("DROP SCHEMA s", "DROP SCHEMA s; CREATE SCHEMA s"),
        ("INSERT INTO t VALUES (2)", wiping_trigger),
    ] {
        let call = agent.start("db_query_write", json!({"sql": sql}));
        let dialog = ide.dialog();
        db.sql(meanwhile);
        ide.allow(&dialog);
        assert_eq!(agent.finish(call)["error"], "impact_changed", "{sql}");
    }
    assert_eq!(db.sql("SELECT id, to_regnamespace('s') FROM t"), "1|s");
}

#[test]
fn a_backend_that_has_gone_is_not_confused_with_another() {
    let db = Db::new("");
    let ide = Ide::open(&db.url());
    let (mut agent, mut victim) = (ide.agent(), db.session());
    let pid = victim.sql("SELECT pg_backend_pid();");
    let call = agent.start("pg_terminate_backend", json!({"pid": pid}));
    let dialog = ide.dialog();
    drop(victim);
    eventually("the backend ending", || (db.backends(&format!("pid = {pid}")) == 0).then_some(()));
    ide.allow(&dialog);
    assert_eq!(agent.finish(call)["error"], "impact_changed");
}
