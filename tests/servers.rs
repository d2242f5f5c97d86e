//! Servers as production has them: pooled, replicated, restricted and restarting.

use ide99_cluster::Cluster;
use serde_json::json;

use crate::support::{Agent, Db, Ide, assert_contains, eventually};

const REPORTS: [&str; 6] =
    ["schema_list", "health_status", "activity_list", "slow_queries", "index_advise", "connection_current"];

fn every_read_tool_answers(agent: &mut Agent) {
    let sql = || json!({"sql": "SELECT status FROM orders WHERE total > 100"});
    let with_arguments = [
        ("db_query_readonly", sql()),
        ("db_explain", sql()),
        ("db_explain_analyze", sql()),
        ("index_advise", sql()),
        ("schema_describe", json!({"table": "orders"})),
    ];
    for (tool, arguments) in REPORTS.map(|tool| (tool, json!({}))).into_iter().chain(with_arguments) {
        let result = agent.call(tool, arguments);
        assert!(result.get("error").is_none() && result.to_string().chars().count() <= 8_000, "{tool}: {result}");
    }
}

#[test]
fn behind_pgbouncer_everything_works_and_nothing_leaks() {
    let db = Db::shop();
    let pooler = db.cluster.pgbouncer().unwrap();
    let url = pooler.url(&db.name);
    let ide = Ide::open(&url);
    let mut agent = ide.trusted_agent();
    // Each process names its prepared statements alike, and they meet on the pooler's backends.
    let mut others = [Agent::serve(&url), Agent::serve(&url)];
    for round in 0..6 {
        db.sql(&format!("CREATE TYPE new_{round} AS ENUM ('a')"));
        let sql = json!({"sql": format!("SELECT 'a'::new_{round} FROM pg_sleep(0.01)")});
        let calls: Vec<_> =
            others.iter_mut().map(|other| [0; 3].map(|_| other.start("db_query_readonly", sql.clone()))).collect();
        for (other, calls) in others.iter_mut().zip(calls) {
            calls
                .into_iter()
                .map(|call| other.finish(call))
                .for_each(|result| assert_eq!(result["rows"], json!([["a"]]), "{result}"));
        }
    }
    every_read_tool_answers(&mut agent);
    let script =
        "SET search_path = nowhere; SET work_mem = '77MB'; CREATE TEMP TABLE leak (); SELECT pg_advisory_lock(1)";
    assert_eq!(ide.approve(&mut agent, "db_ddl", json!({"sql": script}))["committed"], true);
    assert_eq!(
        ide.approve(&mut agent, "db_query_readonly", json!({"sql": "SELECT pg_advisory_lock(2)"}))["row_count"],
        1
    );
    assert_eq!(ide.approve(&mut agent, "vacuum_analyze", json!({"table": "orders"}))["committed"], true);
    let leaks = "SELECT current_setting('work_mem'), current_schema(), (SELECT count(*) FROM pg_class WHERE relname = 'leak'),
        (SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database())";
    assert_eq!(agent.query(leaks)["rows"], json!([["4MB", "public", "0", "0"]]));
    eventually("no open transaction", || (db.backends("state <> 'idle'") == 0).then_some(()));
}

#[test]
fn a_role_with_few_privileges_gets_answers_and_clear_refusals() {
    let db = Db::shop();
    let documented = include_str!("../docs/security.md").split("```sql").nth(1).unwrap().split("```").next().unwrap();
    db.sql(&documented.replace("DATABASE shop", &format!("DATABASE {}", db.name)));
    let ide = Ide::open(&db.cluster.url_as("agent", &db.name));
    let mut agent = ide.trusted_agent();
    every_read_tool_answers(&mut agent);
    assert_eq!(
        ide.approve(&mut agent, "db_query_write", json!({"sql": "DELETE FROM customers WHERE id = 1"}))["sqlstate"],
        "42501"
    );
    assert_eq!(
        ide.approve(&mut agent, "db_query_write", json!({"sql": "UPDATE orders SET note = 'x' WHERE id = 1"}))["rows_affected"],
        1
    );

    db.sql("CREATE ROLE bare LOGIN; GRANT SELECT ON orders TO bare");
    every_read_tool_answers(&mut Agent::serve(&db.cluster.url_as("bare", &db.name)));
}

#[test]
fn a_hot_standby_serves_reads_and_sees_new_definitions() {
    let primary = Cluster::start().unwrap();
    let db = Db::on(&primary, ide99_cluster::SHOP);
    db.sql("CREATE VIEW v AS SELECT 1 AS x");
    let standby = primary.standby().unwrap();
    let ide = Ide::open(&standby.url(&db.name));
    let mut agent = ide.trusted_agent();
    every_read_tool_answers(&mut agent);
    assert_eq!(
        ide.approve(&mut agent, "db_query_write", json!({"sql": "DELETE FROM orders WHERE id = 1"}))["sqlstate"],
        "25006"
    );

    // Neither the oldest open transaction nor the newest, so its commit leaves the standby's snapshot as it was.
    let (mut oldest, mut changer, mut unattended) = (db.session(), db.session(), Agent::serve(&standby.url(&db.name)));
    oldest.sql("BEGIN; SELECT txid_current();");
    changer.sql("BEGIN; CREATE FUNCTION length(int) RETURNS int LANGUAGE sql AS 'SELECT lo_unlink(1)';");
    db.sql("CREATE TABLE newest ()");
    standby.catch_up_with(&primary).unwrap();
    assert_eq!(unattended.value("SELECT length('ab')"), "2");
    changer.sql("COMMIT;");
    standby.catch_up_with(&primary).unwrap();
    assert_eq!(unattended.query("SELECT length('ab')")["error"], "needs_approval");
}

#[test]
fn after_a_restart_the_next_read_just_works() {
    let cluster = Cluster::start().unwrap();
    let mut agent = Agent::serve(&cluster.url("postgres"));
    assert_eq!(agent.value("SELECT 1"), "1");
    cluster.restart().unwrap();
    assert_eq!(agent.value("SELECT 2"), "2");
    cluster.stop().unwrap();
    assert_eq!(agent.query("SELECT 3")["error"], "no_connection");
    cluster.resume().unwrap();
    assert_eq!(agent.call("connection_current", json!({}))["database"], "postgres");
}

#[test]
fn a_write_cut_off_at_commit_is_unknown_and_never_retried() {
    // With a synchronous standby that never comes, COMMIT waits after it has taken effect.
    let settings =
        Cluster::builder().setting("synchronous_standby_names", "absent").setting("synchronous_commit", "local");
    let cluster = settings.start().unwrap();
    let db = Db::on(&cluster, "CREATE TABLE t (id int)");
    db.sql(&format!("ALTER DATABASE {} SET synchronous_commit = on", db.name));
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let mut cut_off = |sql: &str, wait_event: &str| {
        let call = agent.start("db_ddl", json!({"sql": sql}));
        ide.allow(&ide.dialog());
        let end = format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = '{wait_event}'");
        eventually("the wait", || (db.sql(&end) == "t").then_some(()));
        agent.finish(call)
    };
    assert_contains(cut_off("INSERT INTO t VALUES (0); SELECT pg_sleep(600)", "PgSleep"), "rolled back");
    assert_eq!(cut_off("INSERT INTO t VALUES (1)", "SyncRep")["error"], "outcome_unknown");
    assert_eq!(eventually("the row", || Some(db.sql("TABLE t")).filter(|rows| !rows.is_empty())), "1");
    assert_eq!(ide.log()[3]["outcome"], "unknown");
}
