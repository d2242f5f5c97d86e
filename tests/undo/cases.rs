//! The model-labelled cases, and values and names that a careless round trip changes.

use ide99_core::bound::Tally;
use ide99_core::undo::Recovery;
use serde_json::{Value, json};

use super::stage::{FIXTURE, Stage, as_owner, contents, owned};
use crate::support::{Db, in_parallel};

/// Undone, redone, and undone again by the script.
#[track_caller]
fn assert_round_trip(stage: &mut Stage<'_>, sql: &str) {
    let before = stage.contents();
    let change = stage.write(sql);
    let after = stage.contents();
    assert_eq!(change.recovery, Recovery::Undo, "{sql}");
    assert!(!stage.undo(&change).unwrap_or_else(|refusal| panic!("{sql}: {refusal:?}")).is_restore);
    assert_eq!(stage.contents(), before, "{sql}");
    let undo = stage.newest();
    if undo.recovery == Recovery::Undo {
        stage.undo(&undo).unwrap_or_else(|refusal| panic!("{sql}: {refusal:?}"));
        assert_eq!(stage.contents(), after, "{sql}");
        assert!(!stage.ide.vault.history().is_undone(change.id));
        as_owner(&stage.db, &stage.script(&change));
        assert_eq!(stage.contents(), before, "{}", stage.script(&change));
    } else {
        assert!(matches!(undo.recovery, Recovery::Restore(_)), "{sql}: {:?}", undo.recovery);
    }
}

#[test]
fn each_case_is_undone_exactly_or_known_not_to_be_before_its_commit() {
    let has_merge = Db::new("").major_version() >= 15;
    let cases =
        include_str!("../data/undo-cases.jsonl").lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cases: Vec<_> = cases.filter(|case| has_merge || !case["sql"].as_str().unwrap().starts_with("MERGE")).collect();
    in_parallel(cases.chunks(4), |cases| {
        for case in cases {
            let (sql, mut stage) = (case["sql"].as_str().unwrap(), Stage::new(FIXTURE));
            if case["undo"] == "exact" {
                assert_round_trip(&mut stage, sql);
            } else {
                let before = stage.contents();
                let (mut dialog, mut result) = stage.attempt(sql);
                if result["error"] == "impact_changed" {
                    assert_eq!((stage.contents(), stage.ide.vault.history().changes.len()), (before, 0), "{sql}");
                    (dialog, result) = stage.attempt(sql);
                }
                assert_eq!(result["committed"], true, "{sql}: {result}");
                assert!(dialog.bound.recovery().unwrap().obstacle().is_some(), "{sql}");
                assert!(stage.newest().recovery.obstacle().is_some(), "{sql}");
            }
            let change = stage.ide.vault.history().changes.pop().unwrap();
            let counts = |(table, Tally { inserted, updated, deleted }): &(ide99_core::sql::Name, _)| {
                (table.name.clone(), json!([inserted, updated, deleted]))
            };
            assert_eq!(Value::from_iter(change.measured.iter().map(counts)), case["changes"], "{sql}");
        }
    });
}

#[test]
fn awkward_names_types_and_settings_come_back() {
    const SCHEMA: &str = r#"
        CREATE SCHEMA "a ""b"; CREATE TYPE "a ""b".mood AS ENUM ('it''s', 'b\');
        CREATE TYPE pair AS (a int, b text); CREATE DOMAIN short AS varchar(3) CHECK (VALUE <> 'no');
        CREATE FUNCTION helper(int) RETURNS bool LANGUAGE sql IMMUTABLE AS 'SELECT true';
        CREATE FUNCTION valid(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN helper($1); END';
        CREATE TABLE "a ""b"."T'; $1 --" (
            t int CHECK (valid(t)), "ctid " "a ""b".mood, kept pair, r short, k bit(3), value inet, place money, b bool,
            x xml, c regclass, at timestamp, tz timestamptz, span interval, f float8, "Я\" char(4), d date, bytes bytea,
            PRIMARY KEY ("ctid ", r));
        INSERT INTO "a ""b"."T'; $1 --" VALUES
            (1, 'it''s', '(,)', 'a', '101', '10.0.0.1', 1.5, true, 'a<b/>', 'pg_class', '2024-01-02 03:04', '2024-03-31 01:30+00',
             '-1 mon +2 days -3 hours', 0.1::float8 + 0.2, 'я', '2024-01-02', '\x00'),
            (2, 'b\', NULL, '', NULL, '10.0.0.0/8', -1, NULL, NULL, NULL, NULL, NULL, '-1 day -2 hours', NULL, NULL, NULL, NULL);
        CREATE TABLE nothing (); INSERT INTO nothing SELECT FROM generate_series(1, 2);
        CREATE TABLE loose (j json, p point); INSERT INTO loose VALUES ('{}', '(1,2)'), ('{}', '(1,2)'), (NULL, NULL);
        CREATE TABLE parent (id int PRIMARY KEY, v text); CREATE TABLE heir (more int) INHERITS (parent);
        INSERT INTO parent VALUES (1, 'a'), (2, 'b'); INSERT INTO heir VALUES (1, 'c', 9);
        CREATE TABLE ranks (id int PRIMARY KEY, rank int UNIQUE); INSERT INTO ranks SELECT n, n FROM generate_series(1, 40) n;
        ALTER ROLE CURRENT_USER SET DateStyle = 'SQL, DMY'; ALTER ROLE CURRENT_USER SET IntervalStyle = sql_standard;
        ALTER ROLE CURRENT_USER SET extra_float_digits = -3; ALTER ROLE CURRENT_USER SET TimeZone = 'Asia/Kolkata';
        ALTER ROLE CURRENT_USER SET bytea_output = escape; ALTER ROLE CURRENT_USER SET xmloption = document;"#;
    let writes = [
        r#"DELETE FROM "a ""b"."T'; $1 --" WHERE t > 0"#,
        r#"UPDATE "a ""b"."T'; $1 --" SET r = 'new', kept = '(1,)', span = NULL, f = 1, x = NULL, b = false WHERE t > 0"#,
        "DELETE FROM nothing WHERE ctid = '(0,1)'",
        "INSERT INTO nothing DEFAULT VALUES",
        "UPDATE loose SET j = '[]' WHERE p IS NOT NULL",
        "INSERT INTO loose VALUES ('{}', '(1,2)') RETURNING *; -- the third",
        "UPDATE parent SET v = 'z' WHERE id = 1",
        "UPDATE parent SET v = v WHERE id = 2",
        "UPDATE ranks SET rank = rank - 1 WHERE id <= 20",
        "UPDATE ranks SET id = -id WHERE id = 7; INSERT INTO ranks VALUES (7, 100)",
    ];
    in_parallel(writes.chunks(2), |writes| {
        for sql in writes {
            let mut stage = Stage::new(SCHEMA);
            // The script is for a hand, and does not order a chain of unique values.
            if sql.contains("rank - 1") {
                let (before, change) = (stage.contents(), stage.write(sql));
                let after = stage.contents();
                stage.undo(&change).unwrap();
                assert_eq!(stage.contents(), before);
                stage.undo(&stage.newest()).unwrap();
                assert_eq!(stage.contents(), after);
            } else {
                assert_round_trip(&mut stage, sql);
            }
        }
    });
}

#[test]
fn an_agent_gets_the_rows_that_it_asked_for_and_no_more() {
    let mut stage = Stage::new(FIXTURE);
    let (_, plain) = stage.attempt("INSERT INTO tickets VALUES (3, 1)");
    let (_, returning) = stage.attempt("INSERT INTO tickets VALUES (4, 1) RETURNING id");
    assert_eq!((&plain["rows"], &plain["rows_affected"]), (&json!([]), &json!(1)));
    assert_eq!((&returning["rows"], returning["columns"].as_array().unwrap().len()), (&json!([["4"]]), 1));
}

#[test]
fn no_table_is_read_whole_where_keys_lead_to_the_rows() {
    let db = owned(
        "CREATE TABLE big (id int PRIMARY KEY, v int); CREATE TABLE child (id int PRIMARY KEY, big int REFERENCES big ON DELETE CASCADE);
         INSERT INTO big SELECT generate_series(1, 30000), 0; INSERT INTO child SELECT id, id FROM big; CREATE INDEX ON child (big);
         CREATE VIEW shown AS SELECT id AS number, v FROM big; CREATE TABLE journal AS TABLE big; ANALYZE big, child, journal",
    );
    // The preview counts a smaller table's rows.
    db.sql("UPDATE pg_class SET reltuples = 1e6 WHERE relname IN ('big', 'child')");
    let before = contents(&db);
    let scans = |db: &Db<'_>| {
        crate::support::eventually("the backends' reports", || (db.backends("true") == 0).then_some(()));
        std::thread::sleep(std::time::Duration::from_millis(700));
        db.sql("SELECT sum(seq_tup_read) FROM pg_stat_user_tables").parse::<u64>().unwrap()
    };
    let earlier = scans(&db);
    let mut stage = Stage::on(crate::support::Ide::open(&db.cluster.url_as(&db.name, &db.name)), db);
    let writes = [
        "UPDATE big SET v = 1 WHERE id = 7",
        "DELETE FROM big WHERE id = 8",
        "INSERT INTO big VALUES (9, 1), (-1, 1) ON CONFLICT (id) DO UPDATE SET v = 2",
        "UPDATE shown SET v = 3 WHERE number = 10",
        "INSERT INTO journal VALUES (1, 1)",
    ];
    let changes: Vec<_> = writes.map(|sql| stage.write(sql).id).into();
    stage.confirm(&stage.try_undo(&changes)).unwrap();
    let Stage { db, agent, ide } = stage;
    drop((agent, ide));
    assert!(scans(&db) - earlier < 100 && contents(&db) == before);
}
