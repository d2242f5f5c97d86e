//! Scripts as migration tools and pg_dump write them.

use ide99_core::Tier;
use ide99_core::sql::classify_script;
use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, assert_contains, eventually, in_parallel};

const SCHEMA: &str = "
    CREATE TABLE users (id int PRIMARY KEY, name varchar(20), bio text, age int);
    INSERT INTO users SELECT n, 'user ' || n FROM generate_series(1, 20) n;
    CREATE VIEW names AS SELECT id FROM users;
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
    CREATE TRIGGER touch BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION touch();
    CREATE TYPE mood AS ENUM ('calm');";

fn migrate(ide: &Ide, agent: &mut Agent, sql: &str) -> Value {
    ide.approve(agent, "db_ddl", json!({"sql": sql}))
}

#[test]
fn what_tools_write_runs_in_one_transaction() {
    let header = "--\r\n-- PostgreSQL database dump\r\n--\r\n\r\n\\restrict aB3x\r\nSET statement_timeout = 0;\r\n\
        SET transaction_timeout = 0;\r\nSET client_encoding = 'UTF8';\r\nSET default_with_oids = false;\r\n\
        SELECT pg_catalog.set_config('search_path', '', false);\r\nSET row_security = off;\r\n";
    let scripts = [
        format!("\u{feff}{header}CREATE TABLE public.made (id int);\r\n\\unrestrict aB3x\r\n"),
        "LOCK TABLE users IN EXCLUSIVE MODE; CREATE TABLE made (id int)".to_owned(),
        "CREATE TABLE a (); BEGIN; CREATE TABLE made (); COMMIT; BEGIN; CREATE TABLE b (); COMMIT;".to_owned(),
        "SELECT * FROM users; CREATE TABLE made (); SELECT 1".to_owned(),
    ];
    in_parallel(scripts, |script| {
        let db = Db::new(SCHEMA);
        let ide = Ide::open(&db.url());
        let mut agent = ide.agent();
        let failed = migrate(&ide, &mut agent, &format!("{script}\n; SELECT 1 / 0"));
        assert_eq!(
            (&failed["sqlstate"], db.sql("SELECT to_regclass('made') IS NULL")),
            (&json!("22012"), "t".into()),
            "{failed}"
        );
        let done = migrate(&ide, &mut agent, &script);
        assert_eq!(
            json!([done["committed"], done["rows_affected"], done["steps"]]),
            json!([true, 0, null]),
            "{script}: {done}"
        );
        assert_eq!(db.sql("SELECT count(*) FROM made"), "0");
    });
}

#[test]
fn an_empty_script_succeeds_and_a_refusal_names_its_line() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    for empty in ["", "-- This is an empty migration.\n", "BEGIN;\n/* nothing */\nCOMMIT;"] {
        assert_eq!(migrate(&ide, &mut agent, empty)["statement_count"], 0, "{empty}");
    }
    for line_end in ["\n", "\r\n"] {
        for bad in ["ROLLBACK;", "LISTEN x;", "\\connect other", "COPY users FROM stdin;\n1\n\\.", "BEGIN;", "FROB;"] {
            let script = format!("-- first\nCREATE TABLE a ();\n\n{bad}\nCREATE TABLE b ();").replace('\n', line_end);
            assert_contains(&agent.call("db_ddl", json!({"sql": script}))["message"], "on line 4,");
        }
    }
    let tried = agent.call("db_ddl", json!({"sql": "SELECT 1;\nVACUUM users", "dry_run": true}));
    assert_contains(&tried["message"], "on line 2,");
    assert_eq!(agent.call("db_query_write", json!({"sql": "LOCK users"}))["error"], "refused");
}

#[test]
fn a_role_lasts_as_far_as_the_script_says() {
    let db = Db::new("");
    let role = format!("{}_owner", db.name);
    db.sql(&format!("CREATE ROLE {role}; GRANT CREATE ON SCHEMA public TO {role}"));
    let ide = Ide::open(&db.url());
    let script = format!(
        "BEGIN; SET LOCAL ROLE {role}; CREATE TABLE a (id int); COMMIT; CREATE TABLE b ();
         SET ROLE {role}; CREATE INDEX CONCURRENTLY ON a (id); CREATE TABLE c ()"
    );
    assert_eq!(migrate(&ide, &mut ide.agent(), &script)["committed"], true);
    let owners =
        db.sql("SELECT string_agg(tableowner, ' ' ORDER BY tablename) FROM pg_tables WHERE schemaname = 'public'");
    assert_eq!(owners, format!("{role} postgres {role}"));
}

#[test]
fn steps_are_shown_and_the_answer_says_which_committed() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let script = "SET lock_timeout = '3s';\nALTER TABLE users ADD city text;\nUPDATE users SET age = 1 WHERE id = 1;\n\
        CREATE INDEX CONCURRENTLY by_city ON users (city);\nALTER TYPE mood ADD VALUE 'glad';\n\
        CREATE TABLE seen AS SELECT 'glad'::mood, current_setting('lock_timeout') AS patience";
    let call = agent.start("db_ddl", json!({"sql": script}));
    let dialog = ide.dialog_of(&mut agent, call);
    let shown: Vec<_> = dialog.request.steps().iter().map(|step| (step.lines.clone(), step.is_transaction)).collect();
    assert_eq!(shown, [(2..4, true), (4..5, false), (5..6, true), (6..7, true)]);
    ide.allow(&dialog);
    let done = agent.finish(call);
    assert_eq!(done["steps"][1], json!({"lines": [4, 4], "transaction": false, "committed": true}), "{done}");
    assert_eq!(db.sql("SELECT mood || ' ' || patience FROM seen"), "glad 3s");

    let failing = "SET work_mem = 99; CREATE TABLE kept ();\nCREATE INDEX CONCURRENTLY by_age ON users (age);\nCREATE TABLE lost ();\nSELECT 1 / 0";
    let failed = migrate(&ide, &mut agent, failing);
    assert_eq!(json!([failed["sqlstate"], failed["steps_committed"]]), json!(["22012", 2]));
    assert_contains(
        &failed["message"],
        "All before `CREATE TABLE lost ()` on line 3 stays. Send only the rest again, after these settings: SET work_mem",
    );
    assert_eq!(db.sql("SELECT to_regclass('kept'), to_regclass('by_age'), to_regclass('lost')"), "kept|by_age|");
    assert_contains(&ide.log().pop().unwrap()["message"], "Steps committed: 2");
}

#[test]
fn a_commit_that_the_rest_relies_on_is_kept() {
    let cases = [
        "BEGIN; SET LOCAL TIME ZONE 'Asia/Tokyo'; CREATE TABLE a (); COMMIT; SELECT 1 / (current_setting('TimeZone') <> 'Asia/Tokyo')::int",
        "BEGIN; CREATE TABLE k (c int REFERENCES users DEFERRABLE INITIALLY DEFERRED); INSERT INTO k VALUES (1); COMMIT;
         BEGIN ISOLATION LEVEL READ COMMITTED; CREATE INDEX ON k (c); COMMIT; RESET ALL",
        "ALTER TYPE mood ADD VALUE 'glad'; ALTER TABLE users ADD moods mood[] DEFAULT '{glad}'",
        "ALTER TYPE mood ADD VALUE 'glad'; CREATE FUNCTION f() RETURNS mood LANGUAGE sql AS $$ SELECT 'glad'::mood $$",
        "BEGIN; CREATE TEMP TABLE t () ON COMMIT DROP; COMMIT; BEGIN; CREATE TEMP TABLE t () ON COMMIT DROP; COMMIT",
    ];
    in_parallel(cases, |script| {
        let db = Db::new(SCHEMA);
        let ide = Ide::open(&db.url());
        let done = migrate(&ide, &mut ide.agent(), script);
        assert_eq!(done["steps"].as_array().map(Vec::len), Some(2), "{script}: {done}");
    });
}

#[test]
fn a_later_step_is_bound_and_can_be_stopped() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let call = agent.start("db_ddl", json!({"sql": "VACUUM names; DELETE FROM users WHERE age = 7"}));
    let dialog = ide.dialog_of(&mut agent, call);
    db.sql("UPDATE users SET age = 7");
    ide.allow(&dialog);
    let failed = agent.finish(call);
    assert_eq!(json!([failed["error"], failed["steps_committed"]]), json!(["impact_changed", 1]), "{failed}");
    assert!(!failed["message"].as_str().unwrap().contains("identical call"), "{failed}");
    assert_eq!(db.sql("SELECT count(*) FROM users"), "20");

    let call = agent.start(
        "db_ddl",
        json!({"sql": "CREATE TABLE kept (); VACUUM users; SELECT pg_sleep(60); CREATE TABLE lost ()"}),
    );
    ide.allow(&ide.dialog_of(&mut agent, call));
    eventually("the last step", || (db.backends("wait_event = 'PgSleep'") > 0).then_some(()));
    ide.host.send(ide99_core::PersonEvent::Stopped { call: ide.snapshot().running[0].call });
    let stopped = agent.finish(call);
    assert_eq!(json!([stopped["error"], stopped["steps_committed"]]), json!(["denied", 2]), "{stopped}");
    assert_eq!(db.sql("SELECT to_regclass('kept'), to_regclass('lost')"), "kept|");
}

#[test]
fn a_limit_before_a_concurrent_build_holds_and_never_stays_behind_a_pooler() {
    let db = Db::new(SCHEMA);
    let pooler = db.cluster.pgbouncer().unwrap();
    for url in [db.url(), pooler.url(&db.name)] {
        let (ide, mut holder) = (
            Ide::with(
                &url,
                ide99_core::Config {
                    lock_timeout: std::time::Duration::from_secs(3600),
                    ..ide99_core::Config::new(ide99_core::Presence::Window)
                },
            ),
            db.session(),
        );
        let mut agent = ide.trusted_agent();
        let script = "SET lock_timeout = '200ms'; CREATE INDEX CONCURRENTLY ON users (age)";
        holder.sql("BEGIN; LOCK users IN SHARE MODE;");
        assert_eq!(migrate(&ide, &mut agent, script)["error"], "timeout", "{url}");
        holder.sql("COMMIT;");
        assert_eq!(migrate(&ide, &mut agent, script)["committed"], true);
        assert_eq!(db.session_at(&url).sql("SHOW lock_timeout;"), "0");
        let moved = migrate(&ide, &mut agent, "SET search_path = public; VACUUM users");
        assert_eq!(moved["error"] == "refused", url != db.url(), "{moved}");
    }
}

#[test]
fn what_takes_protection_away_is_dangerous() {
    let highest =
        |script: &str| classify_script(script).iter().map(|it| it.classification.verdict().tier()).max().unwrap();
    for dangerous in [
        "ALTER TABLE t DISABLE ROW LEVEL SECURITY",
        "alter table if exists only s.t add c int, no force row level security",
        "ALTER TABLE t DISABLE TRIGGER ALL",
        "ALTER TABLE t ENABLE REPLICA TRIGGER audit",
        "ALTER TABLE t DISABLE RULE r",
        "ALTER POLICY p ON t USING (true)",
        "CREATE POLICY p ON t USING (true)",
        "CREATE POLICY restrictive ON t AS PERMISSIVE USING (true)",
        "CREATE TABLE IF NOT EXISTS t (); CREATE POLICY p ON t USING (true)",
        "CREATE TABLE t (); SET search_path = other; CREATE POLICY p ON t USING (true)",
        "CREATE TABLE t (); ALTER TABLE t RENAME TO u; ALTER TABLE old RENAME TO t; CREATE POLICY p ON t USING (true)",
        "ALTER TABLE t OWNER TO x",
        "ALTER FUNCTION f(int) OWNER TO x",
        "ALTER SCHEMA s OWNER TO x",
        "ALTER TABLE rename OWNER TO x",
        "ALTER POLICY rename ON t USING (true)",
        "ALTER TABLE t SET UNLOGGED",
        "ALTER TABLE t DROP CONSTRAINT IF EXISTS c CASCADE",
    ] {
        assert_eq!(highest(dangerous), Tier::Dangerous, "{dangerous}");
    }
    for write in [
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, ENABLE TRIGGER ALL, SET LOGGED",
        "CREATE POLICY p ON t AS RESTRICTIVE USING (false)",
        "CREATE TABLE t (); CREATE POLICY p ON t USING (true)",
        "ALTER POLICY p ON t RENAME TO q",
        "ALTER TABLE t RENAME owner TO holder",
        "ALTER TABLE t RENAME COLUMN owner TO holder",
        "ALTER TABLE t DROP CONSTRAINT cascade",
    ] {
        assert_eq!(highest(write), Tier::Write, "{write}");
    }
}

#[test]
fn what_loses_nothing_needs_no_typed_name() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    for losing in [
        "ALTER TABLE users ALTER name TYPE varchar(19)",
        "ALTER TABLE users ALTER bio TYPE varchar(500)",
        "ALTER TABLE users ALTER age TYPE text",
        "ALTER TABLE users ALTER name TYPE varchar(30) USING upper(name)",
        "ALTER TABLE users ALTER name TYPE varchar(30) USING name::varchar(3)",
        "ALTER TABLE users ALTER name TYPE varchar(30), DROP bio",
        "ALTER TABLE users ALTER name TYPE text; ALTER TABLE users ALTER name TYPE varchar(20) USING name::varchar(20)",
        "ALTER TABLE users RENAME name TO old; ALTER TABLE users RENAME bio TO name; ALTER TABLE users ALTER name TYPE varchar(20)",
        "ALTER TABLE users RENAME bio TO gone; ALTER TABLE users DROP IF EXISTS gone",
        "DROP VIEW IF EXISTS nope, names",
        "DROP TRIGGER IF EXISTS touch ON users",
        "DROP FUNCTION IF EXISTS touch CASCADE",
        "DROP SCHEMA IF EXISTS public CASCADE",
        "DROP EXTENSION IF EXISTS plpgsql CASCADE",
        "ALTER VIEW names RENAME TO nope; DROP VIEW IF EXISTS nope",
        "CREATE TABLE nope (); DROP TABLE nope CASCADE",
        "DROP TABLE IF EXISTS nope; TRUNCATE users",
    ] {
        assert_eq!(ide.look(&mut agent, "db_ddl", json!({"sql": losing})).0.tier, Tier::Dangerous, "{losing}");
    }
    for harmless in [
        "ALTER TABLE users ALTER COLUMN name SET DATA TYPE VARCHAR(30)",
        r#"ALTER TABLE "users" ALTER COLUMN "name" TYPE character varying(40) USING "name"::varchar(40)"#,
        "ALTER TABLE users RENAME bio TO about; ALTER TABLE users ALTER name TYPE text",
        "ALTER TABLE IF EXISTS ONLY public.no DROP CONSTRAINT IF EXISTS no_pkey; DROP TABLE IF EXISTS public.no",
        "DROP TABLE IF EXISTS nope CASCADE; DROP TYPE IF EXISTS nope; CREATE TABLE nope ()",
        "DROP TRIGGER IF EXISTS other ON users; DROP POLICY IF EXISTS p ON users; DROP EXTENSION IF EXISTS hstore",
        "ALTER TABLE users DROP COLUMN IF EXISTS gone, DROP CONSTRAINT IF EXISTS gone CASCADE",
        "DROP INDEX CONCURRENTLY IF EXISTS gone",
    ] {
        let call = agent.start("db_ddl", json!({"sql": harmless}));
        let dialog = ide.dialog_of(&mut agent, call);
        assert_eq!((dialog.tier, &dialog.name_to_type), (Tier::Write, &None), "{harmless}");
        ide.allow(&dialog);
        assert_eq!(agent.finish(call)["committed"], true, "{harmless}");
    }
    let call = agent.start("db_ddl", json!({"sql": "DROP VIEW IF EXISTS late"}));
    let dialog = ide.dialog_of(&mut agent, call);
    db.sql("CREATE VIEW late AS SELECT 1");
    ide.allow(&dialog);
    assert_eq!((&agent.finish(call)["error"], db.sql("TABLE late")), (&json!("impact_changed"), "1".into()));
}
