//! The bound behind a pooler, for a role that sees little, and on each version's own keys.

use ide99_core::impact::Count;
use serde_json::json;

use super::ledger::Ledger;
use crate::support::{Db, Ide};

#[test]
fn a_poolers_backend_brings_no_counts_along() {
    let db = Db::new("CREATE TABLE t AS SELECT generate_series(1, 5000) AS id, 0 AS v");
    let pooler = db.cluster.pgbouncer().unwrap();
    let url = pooler.url(&db.name);
    let (ide, mut other) = (Ide::open(&url), db.session_at(&url));
    let mut agent = ide.agent();
    for _ in 0..3 {
        let call = agent.start("db_query_write", json!({"sql": "UPDATE t SET v = 1 WHERE id = 1"}));
        let dialog = ide.dialog();
        // A backend reports its counts at most once a second, so those of the last writes are still with it.
        std::thread::scope(|scope| {
            let allowing = scope.spawn(|| (ide.allow(&dialog), agent.finish(call)).1);
            while !allowing.is_finished() {
                other.sql("UPDATE t SET v = 2 WHERE id > 4990;");
            }
            assert_eq!(allowing.join().unwrap()["rows_affected"], 1);
        });
    }
    assert!(ide.log().iter().filter(|line| line["event"] == "outcome").all(|line| line["rows_changed"] == 1));
}

#[test]
fn a_role_that_sees_little_is_bound_all_the_same() {
    let db = Db::new(
        "CREATE ROLE tenant LOGIN; CREATE TABLE t AS SELECT generate_series(1, 40) AS id, 0 AS v; ALTER TABLE t ADD PRIMARY KEY (id);
         ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (id <= 20);
         CREATE TABLE closed (id int, t int REFERENCES t ON DELETE CASCADE);
         INSERT INTO closed SELECT n, least(n, 3) FROM generate_series(1, 1500) n; ANALYZE;
         CREATE TABLE inbox (id int); GRANT INSERT ON inbox TO tenant; GRANT SELECT, UPDATE (v), DELETE ON t TO tenant",
    );
    let mut ledger = Ledger::through(&db.cluster.url_as("tenant", &db.name), &db);
    for sql in ["UPDATE t SET v = 1 WHERE id = 1", "DELETE FROM t WHERE id = 1", "INSERT INTO inbox VALUES (1)"] {
        let outcome = ledger.approve(sql);
        assert!(outcome.took_one_key(), "{sql}: {}", outcome.result);
    }
    assert!(ledger.approve("DELETE FROM t WHERE id = 3").is_rolled_back());
    assert_eq!(ledger.approve("DELETE FROM t WHERE id = 3").rows(), 1_499);
}

#[test]
fn a_key_that_does_not_act_is_not_shown_to() {
    let db =
        Db::new("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2); CREATE TABLE child AS TABLE t");
    let key = "ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES t ON DELETE CASCADE";
    db.sql(&match db.major_version() {
        18.. => format!("{key} NOT ENFORCED"),
        _ => format!("{key}; ALTER TABLE t DISABLE TRIGGER ALL"),
    });
    let outcome = Ledger::on(&db).approve("DELETE FROM t WHERE id = 1");
    let shown = outcome.dialog.impact.as_ref().unwrap().statements[0].rows.clone().unwrap();
    assert_eq!((shown.cascades, outcome.rows()), (Vec::new(), 1));
}

#[test]
fn the_preview_reads_the_table_that_the_write_will_change() {
    let db =
        Db::new("CREATE TABLE t AS SELECT 1 AS id; CREATE SCHEMA other; CREATE TABLE other.t AS VALUES (1), (1), (2)");
    db.sql("ALTER TABLE other.t RENAME column1 TO id");
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    assert_eq!(agent.value("SELECT count(*) FROM t"), "1");
    let set_path = |schema: &str| db.sql(&format!("ALTER DATABASE {} SET search_path = {schema}", db.name));
    set_path("other");
    let call = agent.start("db_query_write", json!({"sql": "DELETE FROM t WHERE id = 1"}));
    let dialog = ide.dialog();
    let shown = dialog.impact.as_ref().unwrap().statements[0].rows.clone().unwrap();
    assert_eq!((shown.table.to_string(), shown.count), ("other.t".to_owned(), Count::Exact(2)));
    set_path("public");
    ide.allow(&dialog);
    assert_eq!(agent.finish(call)["error"], "impact_changed");
    assert_eq!(db.sql("SELECT count(*) FROM (TABLE public.t UNION ALL TABLE other.t) rows"), "4");
}
