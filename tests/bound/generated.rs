//! Random schemas, random writes of each form, and a second writer in between.
//!
//! `IDE99_BOUND_SCHEMAS` sets the number of schemas for a longer run.

use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::ledger::Ledger;
use crate::support::{Db, in_parallel, seeded};

const TABLES: usize = 4;
const WRITES: usize = 5;
const THREADS: usize = 12;

const COMMON: &str = "
    DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE log (id serial);
    CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log DEFAULT VALUES; RETURN NULL; END';
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := NEW.n + 1; RETURN NEW; END';
    CREATE TABLE far AS SELECT generate_series(1, 1200) AS id, 0 AS n;
    CREATE FUNCTION spread() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN UPDATE far SET n = 1 WHERE id <= TG_ARGV[0]::int AND n = 0; RETURN NULL; END';";

/// `@` is the table. Each but the first refers to itself or to an earlier one.
fn table(at: usize) -> impl Strategy<Value = String> {
    let layout = select(vec![
        "",
        "",
        "PARTITION BY HASH (id); CREATE TABLE @_0 PARTITION OF @ FOR VALUES WITH (MODULUS 2, REMAINDER 0);
         CREATE TABLE @_1 PARTITION OF @ FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
    ]);
    let hook = select(vec![
        "",
        "",
        "",
        "CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON @ FOR EACH ROW EXECUTE FUNCTION audit()",
        "CREATE TRIGGER touch BEFORE UPDATE ON @ FOR EACH ROW EXECUTE FUNCTION touch()",
        "CREATE TRIGGER spread AFTER UPDATE OR DELETE ON @ EXECUTE FUNCTION spread(2)",
        "CREATE TRIGGER spread AFTER INSERT OR UPDATE OR DELETE ON @ EXECUTE FUNCTION spread(1200)",
    ]);
    let action = select(vec!["CASCADE", "CASCADE", "SET NULL"]);
    // All under one parent row, spread over a few, or one each.
    let spread = select(vec!["1", "id % 7 + 1", "id"]);
    (select(vec![1, 12, 40, 1100]), layout, hook, 0..=at, action, spread).prop_map(
        move |(rows, layout, hook, parent, action, spread)| {
            let spread = if parent == at { "id / 2" } else { spread };
            format!(
                "CREATE TABLE @ (id int PRIMARY KEY, mark int DEFAULT 0, n int DEFAULT 0, up int) {layout};
                 INSERT INTO @ SELECT id, (id IN (2, 5))::int, 0 FROM generate_series(1, {rows}) id;
                 UPDATE @ own SET up = (SELECT p.id FROM t{parent} p WHERE p.id = {});
                 CREATE INDEX ON @ (up); ALTER TABLE @ ADD FOREIGN KEY (up) REFERENCES t{parent} ON DELETE {action};
                 CREATE VIEW @_view AS TABLE @; {hook};",
                spread.replace("id", "own.id")
            )
            .replace('@', &format!("t{at}"))
        },
    )
}

#[derive(Clone, Debug)]
struct Write {
    /// What it needs to be defined first.
    setup: String,
    sql: String,
    meanwhile: String,
}

/// `@` is the table, `?` the condition, and `!` a plain statement with both.
fn write(has_merge: bool) -> impl Strategy<Value = Write> {
    let mut forms = vec![
        "!",
        "!",
        "!",
        "UPDATE @_view SET n = n + 1 WHERE ?",
        "DELETE FROM @_view WHERE ?",
        "WITH changed AS (! RETURNING id) SELECT count(*) FROM changed",
        "INSERT INTO @ (id) SELECT id + (SELECT max(id) FROM @) FROM @ WHERE ?",
        "INSERT INTO @ (id) SELECT id FROM @ WHERE ? ON CONFLICT (id) DO UPDATE SET n = @.n + 1",
        "SELECT work()",
        "CALL do_work()",
        "DO 'BEGIN !; END'",
        "COMMENT ON TABLE @ IS 'worked on'; !",
        "INSERT INTO log DEFAULT VALUES; !",
    ];
    let merge = "MERGE INTO @ USING (SELECT id AS picked FROM @ WHERE ?) s ON id = picked WHEN MATCHED THEN DELETE";
    forms.extend(has_merge.then_some(merge));
    let plain = select(vec!["UPDATE @ SET n = n + 1 WHERE ?", "DELETE FROM @ WHERE ?"]);
    let condition = select(vec!["id = 1", "id = 9", "mark = 1", "mark = 1", "id <= 10", "id % 3 > 0", "id > 0"]);
    let meanwhile = select(vec![
        "",
        "",
        "",
        "UPDATE @ SET mark = 1 - mark WHERE id IN (2, 3)",
        "UPDATE @ SET mark = 1 WHERE id > 0",
        "INSERT INTO @ (id, mark) SELECT (SELECT max(id) FROM @) + n, 1 FROM generate_series(1, 30) n WHERE EXISTS (TABLE @)",
        "UPDATE t3 SET up = (SELECT min(up) FROM t3)",
    ]);
    (0..TABLES, select(forms), plain, condition, meanwhile).prop_map(|(at, form, plain, condition, meanwhile)| {
        let fill = |text: &str| text.replace('!', plain).replace('?', condition).replace('@', &format!("t{at}"));
        let setup = "CREATE OR REPLACE FUNCTION work() RETURNS void LANGUAGE sql AS '!';
            CREATE OR REPLACE PROCEDURE do_work() LANGUAGE sql AS '!';";
        Write { setup: fill(setup), sql: fill(form), meanwhile: fill(meanwhile) }
    })
}

#[test]
fn nothing_commits_beyond_its_bound_and_ordinary_writes_take_one_key() {
    let schemas: usize = std::env::var("IDE99_BOUND_SCHEMAS").map_or(THREADS, |count| count.parse().unwrap());
    let case =
        ((0..TABLES).map(table).collect::<Vec<_>>(), vec![write(Db::new("").major_version() >= 15).boxed(); WRITES]);
    let mut runner = TestRunner::new(seeded(1));
    let cases: Vec<_> = (0..schemas).map(|_| case.new_tree(&mut runner).unwrap().current()).collect();
    let [ordinary, named, rolled_back] = [(); 3].map(|()| AtomicUsize::new(0));
    let count = |counter: &AtomicUsize, is_met: bool| counter.fetch_add(usize::from(is_met), Ordering::Relaxed);
    in_parallel(cases.chunks(schemas.div_ceil(THREADS)), |cases| {
        let db = Db::new("");
        for (tables, writes) in cases {
            db.sql(&format!("{COMMON} {}", tables.concat()));
            let mut ledger = Ledger::on(&db);
            for Write { setup, sql, meanwhile } in writes {
                ledger.psql.sql(setup);
                let is_small = ledger.rehearse(sql).values().all(|changed| changed.total() <= 5);
                let is_ordinary =
                    is_small && meanwhile.is_empty() && !sql.starts_with("DO") && !sql.starts_with("CALL");
                let mut outcome = ledger.approve_after(meanwhile, sql);
                let story = format!("{sql}\nafter {meanwhile}\non {setup}\n{}", tables.concat());
                assert!(
                    !is_ordinary || outcome.took_one_key(),
                    "{story}\n{:?}\n{}",
                    outcome.dialog.reasons,
                    outcome.result
                );
                count(&rolled_back, outcome.is_rolled_back());
                if outcome.is_rolled_back() {
                    outcome = ledger.approve(sql);
                }
                assert!(outcome.is_committed(), "{story}\n{}", outcome.result);
                count(&ordinary, is_ordinary);
                count(&named, outcome.dialog.name_to_type.is_some());
            }
        }
    });
    let counts = [ordinary, named, rolled_back].map(AtomicUsize::into_inner);
    println!("{} writes; ordinary, with the name typed, and rolled back at first: {counts:?}", schemas * WRITES);
    assert!(counts.iter().all(|count| *count >= 3), "too few cases of one kind: {counts:?}");
}
