//! Each way of writing, at each size that matters.

use ide99_core::impact::Count;

use super::ledger::Ledger;
use crate::support::{Db, assert_contains, in_parallel};

const SCHEMA: &str = "
    CREATE TABLE t AS SELECT generate_series(1, 4000) AS id, 0 AS v; ALTER TABLE t ADD PRIMARY KEY (id);
    CREATE TABLE lever AS SELECT 1 AS id, 0 AS n;
    CREATE TABLE ruled (LIKE lever); CREATE VIEW plain AS TABLE t; CREATE VIEW instead AS SELECT 0 AS n;
    CREATE FUNCTION bump(n int) RETURNS void LANGUAGE sql AS 'UPDATE t SET v = v + 1 WHERE id <= n';
    CREATE PROCEDURE bump_all(n int) LANGUAGE sql AS 'SELECT bump(n)';
    CREATE FUNCTION pull() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM bump(NEW.n); RETURN NEW; END';
    CREATE TRIGGER pull AFTER UPDATE ON lever FOR EACH ROW EXECUTE FUNCTION pull();
    CREATE CONSTRAINT TRIGGER later AFTER INSERT ON lever INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pull();
    CREATE TRIGGER pull INSTEAD OF INSERT ON instead FOR EACH ROW EXECUTE FUNCTION pull();
    CREATE RULE also AS ON INSERT TO ruled DO ALSO UPDATE t SET v = v + 1 WHERE id <= NEW.n";

/// Each updates the first `#` rows of `t`.
const FORMS: [&str; 13] = [
    "UPDATE t SET v = v + 1 WHERE id <= #",
    "UPDATE plain SET v = v + 1 WHERE id <= #",
    "WITH changed AS (UPDATE t SET v = v + 1 WHERE id <= # RETURNING id) SELECT count(*) FROM changed",
    "INSERT INTO t SELECT generate_series(1, #), 1 ON CONFLICT (id) DO UPDATE SET v = t.v + 1",
    "MERGE INTO t USING generate_series(1, #) n ON id = n WHEN MATCHED THEN UPDATE SET v = v + 1",
    "SELECT bump(#)",
    "CALL bump_all(#)",
    "DO 'BEGIN PERFORM bump(#); END'",
    "COMMENT ON TABLE t IS 'bumped'; UPDATE t SET v = v + 1 WHERE id <= #",
    "UPDATE lever SET n = # WHERE id = 1",
    "INSERT INTO lever VALUES (#, #)",
    "INSERT INTO instead VALUES (#)",
    "INSERT INTO ruled VALUES (#, #)",
];

#[test]
fn no_form_commits_more_than_was_shown_and_one_informed_approval_finishes_the_job() {
    in_parallel(FORMS, |form| {
        let db = Db::new(SCHEMA);
        if form.starts_with("MERGE") && db.major_version() < 15 {
            return assert!(db.cluster.psql(&db.name, &form.replace('#', "1")).is_err());
        }
        let mut ledger = Ledger::on(&db);
        let is_opaque = form.starts_with("DO") || form.starts_with("CALL");
        let few = ledger.approve(&form.replace('#', "3"));
        assert_eq!((few.took_one_key(), few.changed["t"].total()), (!is_opaque, 3), "{form}: {}", few.result);

        for (rows, needs_name) in [(1_500, is_opaque), (4_000, true)] {
            let sql = form.replace('#', &rows.to_string());
            let mut outcome = ledger.approve(&sql);
            if !outcome.is_committed() {
                assert_contains(&outcome.result, &format!("{rows} updated in public.t"));
                outcome = ledger.approve(&sql);
                assert!(outcome.dialog.measured.as_ref().is_some_and(|measured| measured.total() >= rows as u64));
            }
            assert!(outcome.is_committed(), "{sql}: {}", outcome.result);
            assert_eq!(
                (outcome.changed["t"].total(), outcome.dialog.name_to_type.is_some()),
                (rows, needs_name),
                "{sql}"
            );
        }
    });
}

const FAMILY: &str = "
    CREATE TABLE parent AS SELECT generate_series(1, 20) AS id; ALTER TABLE parent ADD PRIMARY KEY (id);
    CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE leaf (id int, child int REFERENCES child ON DELETE CASCADE) PARTITION BY HASH (id);
    CREATE TABLE leaf_0 PARTITION OF leaf FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE leaf_1 PARTITION OF leaf FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    CREATE TABLE tree (id int PRIMARY KEY, above int REFERENCES tree ON DELETE CASCADE);
    INSERT INTO child SELECT n, (n + 2) / 3 FROM generate_series(1, 60) n;
    INSERT INTO leaf SELECT n, (n + 1) / 2 FROM generate_series(1, 120) n;
    INSERT INTO tree SELECT n, nullif(n / 2, 0) FROM generate_series(1, 63) n";

#[test]
fn rows_that_arrive_while_the_person_reads_are_not_taken_along() {
    let cases = [
        ("DELETE FROM parent WHERE id = 1", "INSERT INTO child SELECT generate_series(100, 999), 1", 910),
        ("DELETE FROM parent WHERE id = 1", "INSERT INTO leaf VALUES (200, 1)", 11),
        ("UPDATE child SET parent = 5 WHERE parent = 1", "UPDATE child SET parent = 3 - parent WHERE id IN (1, 4)", 3),
        ("DELETE FROM leaf WHERE child = 1", "UPDATE leaf SET child = 3 - child WHERE id IN (1, 3)", 2),
        ("DELETE FROM child WHERE id > 60", "INSERT INTO child VALUES (61, 1)", 1),
        ("DELETE FROM tree WHERE id = 8", "INSERT INTO tree VALUES (64, 32), (65, 64)", 9),
    ];
    in_parallel(cases, |(sql, meanwhile, rows)| {
        let db = Db::new(FAMILY);
        let mut ledger = Ledger::on(&db);
        let first = ledger.approve_after(meanwhile, sql);
        assert!(first.is_rolled_back(), "{sql}: {}", first.result);
        let second = ledger.approve(sql);
        assert_eq!(second.rows(), rows, "{sql}: {}", second.result);
    });
}

#[test]
fn a_cascade_that_empties_a_table_needs_the_name() {
    let db = Db::new(FAMILY);
    let mut ledger = Ledger::on(&db);
    let branch = ledger.approve("DELETE FROM tree WHERE id = 4");
    let shown = branch.dialog.impact.as_ref().unwrap().statements[0].rows.clone().unwrap();
    assert_eq!((branch.took_one_key(), &shown.cascades[0].count), (true, &Count::Exact(14)));
    let root = ledger.approve("DELETE FROM tree WHERE id = 1");
    assert_eq!((root.rows(), root.dialog.name_to_type.is_some()), (48, true), "{}", root.result);
    db.sql("UPDATE child SET parent = 1");
    let all = ledger.approve("DELETE FROM parent WHERE id = 1");
    assert_eq!((all.rows(), all.dialog.name_to_type.is_some()), (181, true), "{}", all.result);
}

#[test]
fn ordinary_work_takes_one_key() {
    let schema = "
        CREATE TABLE t AS SELECT generate_series(1, 40) AS id, 0 AS v; ALTER TABLE t ADD PRIMARY KEY (id);
        CREATE TABLE audit (id serial); CREATE TABLE single AS SELECT 1 AS id, 0 AS v;
        CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit DEFAULT VALUES; RETURN NULL; END';
        CREATE TRIGGER audit AFTER INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION audit();
        CREATE TABLE parts (id int, side int) PARTITION BY LIST (side);
        CREATE TABLE left_side PARTITION OF parts FOR VALUES IN (0); CREATE TABLE right_side PARTITION OF parts DEFAULT;
        INSERT INTO parts SELECT generate_series(1, 20), 0";
    let work = [
        ("UPDATE t SET v = 1 WHERE id <= 3", 6),
        ("UPDATE single SET v = 1 WHERE id = 1", 1),
        ("INSERT INTO t VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET v = excluded.v", 2),
        ("INSERT INTO t VALUES (41, 1) ON CONFLICT (id) DO UPDATE SET v = excluded.v", 2),
        ("INSERT INTO t SELECT generate_series(41, 5040)", 10_000),
        ("ALTER TABLE t ADD w int; UPDATE t SET w = v WHERE id < 4", 6),
        ("CREATE TABLE copy (id int); INSERT INTO copy SELECT id FROM t", 40),
        ("UPDATE parts SET side = 1 WHERE id < 9", 8),
    ];
    in_parallel(work, |(sql, rows)| {
        let outcome = Ledger::on(&Db::new(schema)).approve(sql);
        assert_eq!((outcome.took_one_key(), outcome.rows()), (true, rows), "{sql}: {}", outcome.result);
    });
    // It takes every row, but overwrites nothing.
    let backfill = "ALTER TABLE t ADD w int; UPDATE t SET w = v WHERE w IS NULL";
    let (dialog, result) = Ledger::on(&Db::new(schema)).approve_ddl(backfill);
    assert_eq!((dialog.name_to_type, &result["rows_affected"]), (None, &40.into()), "{result}");
}
