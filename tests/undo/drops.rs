//! The copy of what is dropped brings back its rows and its definition.

use std::process::Command;

use ide99_core::undo::{Obstacle, Recovery};

use super::stage::{FIXTURE, Stage, as_owner};
use crate::support::{Db, in_parallel};

const MORE: &str = r#"
    CREATE TABLE "Odd one" (id serial PRIMARY KEY, label text COLLATE "C" NOT NULL DEFAULT 'x' CHECK (label <> ''));
    COMMENT ON COLUMN "Odd one".label IS 'it''s'; CREATE INDEX odd_label ON "Odd one" (lower(label));
    INSERT INTO "Odd one" (label) VALUES ('a'), (E'b\n'); DROP VIEW open_orders;
    CREATE TABLE flat (id int PRIMARY KEY, v int DEFAULT 5); INSERT INTO flat VALUES (1, NULL), (2, 2);
    CREATE TABLE numbered (v text, id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY); INSERT INTO numbered VALUES ('a'), ('b');"#;

fn definitions(db: &Db<'_>) -> Vec<String> {
    let dump = Command::new(db.cluster.bin_dir().join("pg_dump")).args(["-s", &db.url()]).output().unwrap();
    assert!(dump.status.success());
    String::from_utf8(dump.stdout).unwrap().lines().filter(|line| !line.starts_with('\\')).map(str::to_owned).collect()
}

#[test]
fn the_script_brings_back_rows_and_definitions() {
    let drops = [
        "TRUNCATE readings",
        "TRUNCATE customers RESTART IDENTITY CASCADE",
        "TRUNCATE events, folders, teams, members",
        r#"DROP TABLE "Odd one", samples"#,
        "DROP TABLE customers CASCADE",
        "DROP TABLE teams, members, accounts, likes",
        "DROP TABLE events",
        "DROP TABLE IF EXISTS events_2025, missing",
        "DROP TABLE items; DROP TABLE orders",
        r#"ALTER TABLE "Odd one" DROP label"#,
        "ALTER TABLE readings DROP COLUMN value",
        "ALTER TABLE events DROP COLUMN note",
        "ALTER TABLE flat DROP COLUMN v",
        "ALTER TABLE numbered DROP COLUMN id",
        "ALTER TABLE customers DROP COLUMN shout",
    ];
    in_parallel(drops.chunks(2), |drops| {
        for sql in drops {
            let mut stage = Stage::new(&format!("{FIXTURE}{MORE}"));
            let before = (stage.contents(), definitions(&stage.db));
            let (dialog, result) = stage.attempt(sql);
            assert_eq!(result["committed"], true, "{sql}: {result}");
            let (change, copied) = (stage.newest(), Recovery::Script(Obstacle::Destroys));
            assert_eq!((dialog.bound.recovery(), &change.recovery), (Some(&copied), &copied), "{sql}");
            assert!(stage.undo(&change).is_err());
            as_owner(&stage.db, &stage.script(&change));
            assert_eq!((stage.contents(), definitions(&stage.db)), before, "{}", stage.script(&change));
            as_owner(
                &stage.db,
                r#"INSERT INTO customers (name) VALUES ('new'); INSERT INTO "Odd one" DEFAULT VALUES; INSERT INTO numbered VALUES ('c')"#,
            );
        }
    });
}

#[test]
fn a_row_that_commits_while_the_drop_waits_is_in_the_copy() {
    let mut stage = Stage::new(&format!(
        "{FIXTURE}; ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'repeatable read'"
    ));
    let mut other = stage.db.session();
    other.sql("BEGIN; INSERT INTO readings VALUES ('late', 1);");
    other.start(
        "DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND relation = 'readings'::regclass)
        LOOP PERFORM pg_sleep(0.02); END LOOP; END $$; COMMIT;",
    );
    let change = stage.write("TRUNCATE readings");
    assert!(stage.script(&change).contains("'late'"));
}

#[test]
fn the_dialog_says_when_no_copy_will_be_kept() {
    let mut stage = Stage::new(
        "CREATE SCHEMA s; CREATE TABLE s.t (); CREATE TABLE big AS SELECT generate_series(1, 100001) id, 1 AS v; ANALYZE big",
    );
    for (sql, expected) in [
        ("DROP SCHEMA s CASCADE", "NotAllCopied"),
        ("ALTER TABLE big DROP v", "TooManyRows"),
        ("TRUNCATE big", "TooManyRows"),
    ] {
        let (dialog, result) = stage.attempt(sql);
        assert!(
            format!("{:?}", dialog.bound.recovery()).starts_with(&format!("Some(Lost({expected}")),
            "{sql}: {:?}",
            dialog.bound.recovery()
        );
        assert_eq!((&result["committed"], stage.newest().has_script()), (&true.into(), false));
    }
}
