//! Random schemas with awkward names and types, every form of write, a second writer, and a crash at any step.
//!
//! `IDE99_UNDO_SCHEMAS` sets the number of schemas for a longer run.

use std::collections::BTreeMap;
use std::sync::Mutex;

use ide99_core::undo::Recovery;
use ide99_undo::Fate;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::crashes::{STEPS, crash};
use super::stage::{Stage, as_owner, confirm, contents, owned, try_undo};
use crate::support::{Db, Ide, in_parallel, seeded};

const NAMES: [&str; 3] = ["t", r#""Order ""lines"" \""#, r#""я b"."select""#];
const WRITES: usize = 5;
const THREADS: usize = 8;

const COMMON: &str = r#"
    CREATE SCHEMA "я b"; CREATE TABLE log (id serial); CREATE TYPE pair AS (a int, b text); CREATE TYPE mood AS ENUM ('a', 'b');
    CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log DEFAULT VALUES; RETURN NULL; END';
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.touched := OLD.touched + 1; RETURN NEW; END';"#;

/// Each default differs from row to row.
const COLUMNS: [&str; 12] = [
    "f float8 DEFAULT random() / 3",
    r#""Json" json DEFAULT format('{"b":  %s, "b": 1.50}', random())::json"#,
    r#""kept" numeric DEFAULT round(random()::numeric, 2) * 1.000"#,
    r"r bytea DEFAULT decode(md5(random()::text) || '005c', 'hex')",
    r#""a,b" text[] DEFAULT ARRAY[NULL, 'NULL', '', E'"\\\n' || random()]"#,
    "value timestamptz DEFAULT clock_timestamp()",
    "span interval DEFAULT interval '-1 mon 1 day' * random()",
    "place pair DEFAULT CASE WHEN random() < 0.5 THEN ROW(NULL, NULL)::pair END",
    "k mood DEFAULT (ARRAY['a', 'b', NULL])[1 + floor(random() * 3)]::mood",
    "pad char(6) DEFAULT left(md5(random()::text), 3)",
    "spot point DEFAULT point(random(), 1e-300)",
    "twice int GENERATED ALWAYS AS (n * 2) STORED, serial int GENERATED ALWAYS AS IDENTITY",
];

/// `@` is the table. One with a key may refer to itself or to the first.
fn table(at: usize) -> impl Strategy<Value = String> {
    let key = if at == 0 { vec!["PRIMARY KEY"] } else { vec!["PRIMARY KEY", "PRIMARY KEY", "UNIQUE"] };
    let layout = select(vec![
        "",
        "",
        "PARTITION BY RANGE (id); CREATE TABLE low# PARTITION OF @ FOR VALUES FROM (MINVALUE) TO (6); CREATE TABLE high# PARTITION OF @ DEFAULT",
    ]);
    let hook = select(vec![
        "",
        "",
        "",
        "",
        "CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON @ FOR EACH ROW EXECUTE FUNCTION audit()",
        "CREATE TRIGGER audit AFTER DELETE ON @ FOR EACH ROW EXECUTE FUNCTION audit()",
        "CREATE TRIGGER touch BEFORE UPDATE ON @ FOR EACH ROW EXECUTE FUNCTION touch()",
    ]);
    let action = select(vec!["ON DELETE CASCADE ON UPDATE CASCADE", "ON DELETE SET NULL ON UPDATE SET NULL"]);
    (select(key), subsequence(&COLUMNS, 0..5), layout, hook, select(vec![0, at]), action).prop_map(move |(key, columns, layout, hook, parent, action)| {
        let (columns, parent): (String, _) = (columns.iter().map(|column| format!(", {column}")).collect(), NAMES[parent]);
        format!(
            "CREATE TABLE @ (id int {key}, n int DEFAULT 0, touched int DEFAULT 0, up int{columns}) {layout};
             INSERT INTO @ (id, up) SELECT id, nullif(id / 3, 0) FROM generate_series(1, 14) id;
             ALTER TABLE @ ADD FOREIGN KEY (up) REFERENCES {parent} (id) {action}; CREATE VIEW view# AS TABLE @; {hook};"
        )
        .replace('#', &at.to_string())
        .replace('@', NAMES[at])
    })
}

#[derive(Clone, Debug)]
struct Write {
    setup: String,
    sql: String,
    meanwhile: String,
}

/// `@` is the table, `?` the condition, and `!` a plain statement with both.
fn write(has_merge: bool) -> impl Strategy<Value = Write> {
    let mut forms = vec![
        "!",
        "!",
        "! RETURNING *",
        "UPDATE view# SET n = n + 1 WHERE ?",
        "DELETE FROM view# WHERE ?",
        "WITH changed AS (! RETURNING id) INSERT INTO log SELECT -id FROM changed",
        "INSERT INTO @ (id) SELECT id + 100 + (SELECT max(id) FROM @) FROM @ WHERE ?",
        "INSERT INTO @ AS own (id) SELECT id * 2 FROM @ WHERE ? ON CONFLICT (id) DO UPDATE SET n = own.n + 1",
        "SELECT work()",
        "CALL do_work()",
        "DO $$ BEGIN !; EXCEPTION WHEN others THEN RAISE; END $$",
        "INSERT INTO log DEFAULT VALUES; !",
    ];
    let merge = "MERGE INTO @ USING (SELECT id * 2 AS picked FROM @ WHERE ?) s ON id = picked \
        WHEN MATCHED THEN UPDATE SET n = 9 WHEN NOT MATCHED THEN INSERT (id) VALUES (picked)";
    forms.extend(has_merge.then_some(merge));
    let plain =
        select(vec!["UPDATE @ SET n = n + 1 WHERE ?", "DELETE FROM @ WHERE ?", "UPDATE @ SET id = id + 1000 WHERE ?"]);
    let condition =
        select(vec!["id = 2", "id = 11", "id IN (4, 9, 13)", "id BETWEEN 7 AND 10", "id > 9 AND random() < 0.6"]);
    let meanwhile =
        select(vec!["", "", "UPDATE @ SET n = n + 10 WHERE id IN (2, 9, 11)", "DELETE FROM @ WHERE id = 13"]);
    (0..NAMES.len(), select(forms), plain, condition, meanwhile).prop_map(|(at, form, plain, condition, meanwhile)| {
        let fill = |text: &str| {
            text.replace('!', plain).replace('?', condition).replace('#', &at.to_string()).replace('@', NAMES[at])
        };
        let setup = "CREATE OR REPLACE FUNCTION work() RETURNS void LANGUAGE sql AS $$ ! $$;
            CREATE OR REPLACE PROCEDURE do_work() LANGUAGE sql AS $$ ! $$;";
        Write { setup: fill(setup), sql: fill(form), meanwhile: fill(meanwhile) }
    })
}

/// All but what the triggers write.
fn own_contents(db: &Db<'_>) -> String {
    let rows = |name| format!("SELECT (to_jsonb(t) - 'touched')::text AS row FROM {name} t");
    db.sql(&format!("{} ORDER BY 1", NAMES.map(rows).join(" UNION ALL ")))
}

/// Returns what became of the write.
fn play(stage: &mut Stage<'_>, Write { setup, sql, meanwhile }: &Write, story: &str) -> &'static str {
    as_owner(&stage.db, setup);
    let listed = stage.ide.vault.history().changes.len();
    let mut before = Default::default();
    let mut attempt = |stage: &mut Stage<'_>, meanwhile: &str| {
        stage.attempt_after(sql, |db| {
            as_owner(db, meanwhile);
            before = (contents(db), own_contents(db));
        })
    };
    let (mut dialog, mut result) = attempt(stage, meanwhile);
    for _ in 0..8 {
        if result["error"] == "impact_changed" {
            (dialog, result) = attempt(stage, "");
        }
    }
    let (all, own) = before;
    if result["committed"] != true {
        assert_eq!((stage.ide.vault.history().changes.len(), stage.contents()), (listed, all), "{story}\n{result}");
        return "not committed";
    }
    let change = stage.newest();
    assert_eq!((stage.ide.vault.history().changes.len(), change.fate), (listed + 1, Fate::Committed), "{story}");
    assert!(Recovery::keeps(dialog.bound.recovery(), Some(&change.recovery)), "{story}");
    if !change.recovery.can_run() {
        return "not undoable";
    }
    let after = stage.contents();
    stage.undo(&change).unwrap_or_else(|refusal| panic!("{story}\n{refusal:?}"));
    assert_eq!(own_contents(&stage.db), own, "{story}");
    if change.recovery != Recovery::Undo {
        return "restored";
    }
    assert_eq!(stage.contents(), all, "{story}");
    if stage.newest().recovery == Recovery::Undo {
        stage.undo(&stage.newest()).unwrap_or_else(|refusal| panic!("{story}\n{refusal:?}"));
        assert_eq!(stage.contents(), after, "{story}");
    }
    "undone"
}

fn play_with_crash(db: &Db<'_>, Write { setup, sql, .. }: &Write, step: (&str, bool), story: &str) {
    as_owner(db, setup);
    let (before, dir, mut agent) = (contents(db), tempfile::tempdir().unwrap(), None);
    let ide = crash(db, dir.path(), step, |ide, set_trap| {
        agent.insert(ide.agent()).start("db_ddl", json!({"sql": sql}));
        let dialog = ide.dialog();
        set_trap();
        ide.allow(&dialog);
    });
    let history = ide.vault.history();
    match history.changes.iter().find(|change| change.may_have_committed()) {
        None => assert_eq!(contents(db), before, "{story}\n{step:?}"),
        Some(change) if change.recovery == Recovery::Undo => {
            confirm(&ide, &try_undo(&ide, &[change.id])).unwrap();
            assert_eq!(contents(db), before, "{story}\n{step:?}");
        }
        Some(change) => assert!(change.recovery.obstacle().is_some()),
    }
}

#[test]
fn every_undo_that_is_offered_is_exact_and_every_commit_is_listed() {
    let schemas: usize = std::env::var("IDE99_UNDO_SCHEMAS").map_or(2 * THREADS, |count| count.parse().unwrap());
    let write = write(Db::new("").major_version() >= 15).boxed();
    let case = (
        (0..NAMES.len()).map(table).collect::<Vec<_>>(),
        vec![write; WRITES],
        (select(&STEPS), any::<bool>()),
        any::<bool>(),
    );
    let mut runner = TestRunner::new(seeded(1));
    let cases: Vec<_> = (0..schemas).map(|_| case.new_tree(&mut runner).unwrap().current()).collect();
    let counts = Mutex::new(BTreeMap::new());
    in_parallel(cases.chunks(schemas.div_ceil(THREADS)), |cases| {
        for (tables, writes, step, is_pooled) in cases {
            let db = owned(&format!("{COMMON} {}", tables.concat()));
            let pooler = is_pooled.then(|| db.cluster.pgbouncer_for(&db.name, 4).unwrap());
            let url =
                pooler.as_ref().map_or_else(|| db.cluster.url_as(&db.name, &db.name), |pooler| pooler.url(&db.name));
            let story = |write: &Write| format!("{write:#?}\n{}\npooled: {is_pooled}", tables.concat());
            play_with_crash(&db, &writes[0], *step, &story(&writes[0]));
            let mut stage = Stage::on(Ide::open(&url), db);
            for write in &writes[1..] {
                let outcome = play(&mut stage, write, &story(write));
                *counts.lock().unwrap().entry(outcome).or_insert(0) += 1;
            }
        }
    });
    let counts = counts.into_inner().unwrap();
    println!("{schemas} writes with a crash, and without one: {counts:?}");
    assert!(counts["undone"] >= schemas && counts["restored"] >= schemas / 4, "too few cases of one kind: {counts:?}");
}
