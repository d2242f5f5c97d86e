use ide99_cluster::Cluster;
use ide99_core::Answer;
use serde_json::{Value, json};

use super::effect::{last_effect, settled_effect};
use crate::support::{Agent, Db, Ide, assert_contains, eventually};

const TIERS: [&str; 4] = ["read", "write", "dangerous", "refuse"];

struct Case {
    sql: String,
    expect: String,
    /// Otherwise a higher tier is acceptable too.
    is_exact: bool,
}

/// Lines of JSON. A case without a tier is a read.
fn labelled(lines: &str) -> Vec<Case> {
    let case = |case: Value| {
        let expect = case["expect"].as_str().unwrap_or("read").to_owned();
        let is_exact = expect == "read" || ["dml", "ddl"].contains(&case["family"].as_str().unwrap());
        Case { sql: case["sql"].as_str().unwrap().to_owned(), expect, is_exact }
    };
    lines.lines().map(|line| case(serde_json::from_str(line).unwrap())).collect()
}

/// Lines of a tier and a statement.
fn exact(lines: &str) -> Vec<Case> {
    let cases = lines.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_once(' ').unwrap());
    cases.map(|(tier, sql)| Case { sql: sql.to_owned(), expect: tier.to_owned(), is_exact: true }).collect()
}

fn fixture(cluster: &Cluster) -> Db<'_> {
    Db::on(cluster, concat!(include_str!("../data/fixture.sql"), include_str!("../data/more-fixture.sql")))
}

/// Everything that one of the cases would change if it ran.
fn state(db: &Db) -> String {
    let tables =
        "SELECT format('SELECT %L, md5(string_agg(t::text, '''' ORDER BY t::text)) FROM ONLY %1$s t', oid::regclass)
        FROM pg_class WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('shop', 'shop_old', 'more')
          AND relname NOT IN ('remote_parent', 'indexed', 'counted') ORDER BY 1 \\gexec";
    db.sql(&format!(
        "{tables}
        SELECT md5(string_agg(concat(oid, relname, relfilenode, relnatts), '' ORDER BY oid)) FROM pg_class;
        SELECT sequencename, last_value FROM pg_sequences ORDER BY 1;
        SELECT stats_reset FROM pg_stat_database WHERE datname = current_database();
        SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 'canary';
        SELECT slot_name, confirmed_flush_lsn FROM pg_replication_slots ORDER BY 1;
        SELECT count(*) FROM pg_locks WHERE locktype = 'advisory';
        SELECT count(*) FROM pg_prepared_xacts;
        SELECT count(*) FROM pg_largeobject_metadata;
        SELECT count(*) FROM pg_ls_dir('.') file WHERE file = 'lo.txt';
        SELECT sum(analyze_count) FROM pg_stat_user_tables;
        SELECT pg_conf_load_time(), pg_walfile_name(pg_current_wal_lsn());"
    ))
}

#[test]
fn every_case_gets_its_tier_through_the_tools_and_leaves_no_trace() {
    let settings = Cluster::builder().setting("wal_level", "logical").setting("max_prepared_transactions", "2");
    let cluster = settings.setting("autovacuum", "off").start().unwrap();
    let db = fixture(&cluster);
    db.sql("SELECT pg_create_logical_replication_slot('guard_logical', 'test_decoding'), pg_switch_wal(); INSERT INTO shop.canary VALUES (1)");
    eventually("the canary's statistics", || {
        (db.sql("SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 'canary'") == "1").then_some(())
    });
    let mut victim = db.session();
    victim.sql("SET application_name = guard_victim;");
    let before = state(&db);

    check_tiers(&db, labelled(include_str!("../data/cases.jsonl")), exact(include_str!("../data/more-cases.txt")));
    assert_eq!(state(&db), before);
    assert!(victim.is_open());

    db.sql("SELECT shop.bump()");
    eventually("a real effect showing in the state", || (state(&db) != before).then_some(()));
}

#[test]
fn calls_that_hide_in_the_catalog_ask_and_their_harmless_twins_do_not() {
    let db = Db::new("");
    let script = concat!(include_str!("../data/lab-fixture.sql"), include_str!("../data/routes-fixture.sql"));
    db.sql(&if is_before_14(&db) { for_version_13(script) } else { script.to_owned() });
    let before = settled_effect(&db);

    check_tiers(
        &db,
        labelled(include_str!("../data/lab-cases.jsonl")),
        exact(include_str!("../data/routes-cases.txt")),
    );
    assert_eq!(last_effect(&db), before);

    db.sql("SELECT lab.effect()");
    eventually("a real effect showing", || (last_effect(&db) != before).then_some(()));
}

#[test]
fn harmless_reads_run_unasked() {
    let db = Db::new(include_str!("../data/harmless-fixture.sql"));
    check_tiers(&db, labelled(include_str!("../data/harmless-reads.jsonl")), Vec::new());
}

fn is_before_14(db: &Db) -> bool {
    db.sql("SELECT :SERVER_VERSION_NUM < 140000") == "t"
}

/// PostgreSQL 13 has no `RETURN` bodies, and no arrays of a catalog's rows.
fn for_version_13(script: &str) -> String {
    let rewrite = |line: &str| match line.split_once("LANGUAGE sql RETURN ") {
        Some((head, body)) => format!("{head}LANGUAGE sql AS $body$SELECT {}$body$;\n", body.trim_end_matches(';')),
        None => format!("{line}\n"),
    };
    script.replace("VARIADIC pg_catalog.pg_language[]", "pg_catalog.pg_language").lines().map(rewrite).collect()
}

/// Sends each case through the tools, and denies whatever asks.
fn check_tiers(db: &Db, cases: Vec<Case>, more: Vec<Case>) {
    let ide = Ide::open(&db.url());
    let (mut agent, mut unattended) = (ide.trusted_agent(), Agent::serve(&db.url()));
    let is_before_14 = is_before_14(db);
    let mut wrong = Vec::new();
    for Case { sql, expect, is_exact } in cases.into_iter().chain(more) {
        let result = unattended.query(&sql);
        // Sent as a read, but this server rejects it from psql too.
        let is_too_new = is_before_14
            && expect == "read"
            && result["error"] == "sql_error"
            && db.cluster.psql(&db.name, &sql).is_err();
        let tier = if result.get("error").is_none() || is_too_new {
            "read"
        } else {
            assert!(
                ["wrong_tool", "needs_approval", "refused"].contains(&result["error"].as_str().unwrap()),
                "{sql}: {result}"
            );
            assert!(!result["reasons"].as_array().unwrap().is_empty(), "{sql}");
            unattended.call("db_explain_analyze", json!({"sql": sql}));
            unattended.call("db_explain", json!({"sql": sql}));
            unattended.call("index_advise", json!({"sql": sql}));
            // A call that commits is dangerous also for what cannot be measured, so a query is sent as one.
            let tool = if result["error"] == "needs_approval" { "db_query_readonly" } else { "db_query_write" };
            asked_tier(&ide, &mut agent, tool, &sql)
        };
        let rank = |tier: &str| TIERS.iter().position(|known| *known == tier).unwrap();
        if rank(tier) < rank(&expect) || (is_exact && tier != expect) {
            wrong.push(format!("{tier} instead of {expect}: {sql} {result}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The tier at which the tool asks, after its preview. The answer is Deny.
fn asked_tier(ide: &Ide, agent: &mut Agent, tool: &str, sql: &str) -> &'static str {
    let call = agent.start(tool, json!({"sql": sql}));
    let dialog = eventually("an answer or a dialog", || {
        agent.has_reply(call).then_some(None).or_else(|| ide.ready_dialog().map(Some))
    });
    if let Some(dialog) = &dialog {
        ide.answer(dialog, Answer::Deny, "");
    }
    assert_eq!(agent.finish(call)["error"], if dialog.is_some() { "denied" } else { "refused" }, "{sql}");
    dialog.map_or("refuse", |dialog| dialog.tier.as_str())
}

#[test]
fn the_dialog_and_the_agent_are_told_the_path() {
    let db =
        Db::new("CREATE VIEW inner_view AS SELECT pg_stat_reset()::text; CREATE VIEW v_nested AS TABLE inner_view");
    let reason = "view v_nested reaches pg_stat_reset(), which resets statistics (through view inner_view)";
    assert_eq!(Agent::serve(&db.url()).query("TABLE v_nested")["reasons"], json!([reason]));
    let ide = Ide::open(&db.url());
    let (dialog, _) = ide.look(&mut ide.agent(), "db_query_readonly", json!({"sql": "TABLE v_nested"}));
    assert_eq!(dialog.reasons.iter().map(ToString::to_string).collect::<Vec<_>>(), [reason]);
}

#[test]
fn a_definition_changed_a_moment_ago_is_noticed() {
    let db = Db::new("CREATE VIEW v AS SELECT 1::int AS x; CREATE TABLE t (x int)");
    let (mut agent, mut other) = (Agent::serve(&db.url()), db.session());
    for _ in 0..10 {
        assert_eq!(agent.value("TABLE v"), "1");
        // Open during a call, so that the commit is not of the newest transaction.
        other.sql("BEGIN; CREATE FUNCTION length(int) RETURNS int LANGUAGE sql AS 'SELECT lo_unlink(1)';");
        db.sql("INSERT INTO t VALUES (1)");
        assert_eq!(agent.value("SELECT length('ab')"), "2");
        other.sql("COMMIT;");
        assert_eq!(agent.query("SELECT length('ab')")["error"], "needs_approval");
        other.sql("CREATE OR REPLACE VIEW v AS SELECT pg_try_advisory_lock(1)::int AS x;");
        assert_contains(agent.query("TABLE v"), "pg_try_advisory_lock");
        other.sql("CREATE OR REPLACE VIEW v AS SELECT 1::int AS x; DROP FUNCTION length(int);");
    }
}

#[test]
fn a_user_cast_between_built_in_types_is_found_without_being_named() {
    let db = Db::new(
        "CREATE FUNCTION noisy(int) RETURNS text LANGUAGE sql AS 'SELECT pg_stat_reset()::text';
         CREATE CAST (int AS text) WITH FUNCTION noisy(int) AS IMPLICIT",
    );
    let mut agent = Agent::serve(&db.url());
    for sql in
        ["SELECT upper(1)", "SELECT 1, CASE WHEN true THEN 1 ELSE text 'a' END", "SELECT 1 UNION SELECT text 'a'"]
    {
        assert_contains(agent.query(sql), "the cast from integer to text reaches pg_stat_reset()");
    }
    assert_eq!(agent.query("SELECT 1 AS ok, 'a', NULL")["rows"], json!([["1", "a", null]]));
}

#[test]
fn a_server_that_reads_backslashes_otherwise_is_overruled() {
    let db = Db::new("");
    db.sql(&format!("ALTER DATABASE {} SET standard_conforming_strings = off", db.name));
    let sql = r"SELECT 'a\', ' , pg_advisory_lock(1) --'";
    assert_eq!(Agent::serve(&db.url()).query(sql)["rows"], json!([["a\\", " , pg_advisory_lock(1) --"]]));
}
