//! Losses that no row count shows, and counts that cannot be had.

use ide99_core::impact::Count;

use super::ledger::Ledger;
use crate::support::{Db, assert_contains, in_parallel};

const SCHEMA: &str = "CREATE TABLE t AS SELECT generate_series(1, 50) AS id, 0 AS v; CREATE TABLE other (id int);";

#[test]
fn code_that_truncates_or_drops_is_rolled_back_until_the_person_has_been_told() {
    let cases = [
        ("'TRUN' || 'CATE t'", "truncates public.t"),
        ("'UPDATE t SET v = 1 WHERE id = 1; TRUN' || 'CATE t'", "truncates public.t"),
        ("'DR' || 'OP TABLE t'", "drops table public.t"),
        ("'ALTER TABLE t RENAME TO gone; DR' || 'OP TABLE gone'", "drops table public.t"),
    ];
    in_parallel(cases, |(hidden, told)| {
        let db = Db::new(SCHEMA);
        let (mut ledger, sql) = (Ledger::on(&db), format!("DO $$ BEGIN EXECUTE {hidden}; END $$"));
        assert_contains(ledger.approve(&sql).result, told);
        let (dialog, result) = ledger.approve_ddl(&sql);
        assert_contains(&dialog.reasons[0], told);
        assert_eq!(result["committed"], true, "{result}");
    });
}

#[test]
fn a_rewrite_is_not_taken_for_a_loss() {
    let scripts = [
        "ALTER TABLE t ADD r float8 DEFAULT random(); SELECT 1",
        "CREATE INDEX by_id ON t (id); CLUSTER t USING by_id",
        "ALTER TABLE t SET UNLOGGED; ALTER TABLE t RENAME v TO w",
        "CREATE TEMP TABLE scratch AS TABLE t; INSERT INTO other SELECT id FROM scratch WHERE id = 1",
    ];
    in_parallel(scripts, |sql| {
        let (_, result) = Ledger::on(&Db::new(SCHEMA)).approve_ddl(sql);
        assert_eq!(result["committed"], true, "{sql}: {result}");
    });
}

#[test]
fn nothing_is_written_after_the_count() {
    let db = Db::new(&format!(
        "{SCHEMA}
         CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM t WHERE id > 0';
         CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             IF NEW.id < 3 THEN SET CONSTRAINTS ALL DEFERRED; INSERT INTO other VALUES (NEW.id + 1); ELSE PERFORM wipe(); END IF;
             RETURN NULL; END $$;
         CREATE CONSTRAINT TRIGGER again AFTER INSERT ON other INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION again()"
    ));
    let mut ledger = Ledger::on(&db);
    for sql in
        ["INSERT INTO other VALUES (1)", "DO $$ BEGIN EXECUTE 'DECLARE c CURSOR WITH HOLD FOR SELECT wipe()'; END $$"]
    {
        let outcome = ledger.approve(sql);
        assert!(!outcome.changed.contains_key("t"), "{sql}: {}", outcome.result);
    }
}

#[test]
fn a_count_that_met_a_lock_is_unknown_and_gets_the_default_limit() {
    let db = Db::new("CREATE TABLE t AS SELECT generate_series(1, 5000) AS id");
    let mut ledger = Ledger::on(&db);
    ledger.expects_slow_previews = true;
    for (sql, is_committed) in [("DELETE FROM t WHERE id <= 1001", false), ("DELETE FROM t WHERE id <= 1000", true)] {
        ledger.psql.sql("BEGIN; LOCK t;");
        let outcome = ledger.approve_after("COMMIT", sql);
        let shown = outcome.dialog.impact.as_ref().unwrap().statements[0].rows.clone().unwrap();
        assert!(matches!(shown.count, Count::Unknown(_)), "{shown:?}");
        assert_eq!((outcome.dialog.row_limit, outcome.is_committed()), (Some(1_000), is_committed));
    }
}

#[test]
fn what_the_server_cannot_count_is_said_before_and_needs_the_name() {
    let db = Db::new(SCHEMA);
    db.sql(&format!(
        "CREATE EXTENSION postgres_fdw; CREATE SCHEMA far;
         CREATE SERVER same FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '{}', port '{}', dbname '{}');
         CREATE USER MAPPING FOR postgres SERVER same;
         CREATE FOREIGN TABLE far.t (id int, v int) SERVER same OPTIONS (schema_name 'public')",
        db.cluster.dir().display(),
        db.cluster.port(),
        db.name
    ));
    let mut ledger = Ledger::on(&db);
    let mut is_said = |sql, why| {
        let outcome = ledger.approve(sql);
        assert_contains(&outcome.dialog.reasons[0], why);
        assert!(outcome.is_committed() && outcome.dialog.name_to_type.is_some(), "{}", outcome.result);
    };
    is_said("UPDATE far.t SET v = 1 WHERE id = 1", "cannot be measured");
    let counts_off = format!("ALTER DATABASE {} SET track_counts = off", db.name);
    db.sql(&counts_off);
    is_said("UPDATE t SET v = 2 WHERE id = 1", "track_counts is off");
    db.sql(&format!("ALTER DATABASE {} RESET ALL", db.name));
    assert!(ledger.approve_after(&counts_off, "UPDATE t SET v = 3 WHERE id = 1").is_rolled_back());
}
