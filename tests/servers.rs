//! Servers as production has them: pooled, replicated, restricted and restarting.

use ide99_cluster::Cluster;
use serde_json::json;

use crate::support::{Agent, Db, Ide, assert_contains, eventually};

const REPORTS: [&str; 6] =
    ["schema_list", "health_status", "activity_list", "slow_queries", "index_advise", "connection_current"];

fn every_read_tool_answers(agent: &mut Agent) {
    read_tools_answer(agent, |_| true);
}

fn read_tools_answer(agent: &mut Agent, is_wanted: impl Fn(&str) -> bool) {
    let sql = || json!({"sql": "SELECT status FROM orders WHERE total > 100"});
    let with_arguments = [
        ("db_query_readonly", sql()),
        ("db_explain", sql()),
        ("db_explain_analyze", sql()),
        ("index_advise", sql()),
        ("schema_describe", json!({"table": "orders"})),
    ];
    let calls = REPORTS.map(|tool| (tool, json!({}))).into_iter().chain(with_arguments);
    for (tool, arguments) in calls.filter(|(tool, _)| is_wanted(tool)) {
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
fn no_read_needs_a_system_view_or_a_function_that_a_host_may_withhold() {
    let db = Db::shop();
    db.sql(
        r"CREATE ROLE hosted LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO hosted;
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY open ON orders USING (true);
        CREATE TABLE watched (); GRANT SELECT ON watched TO hosted; ALTER TABLE watched ENABLE ROW LEVEL SECURITY;
        CREATE POLICY noisy ON watched USING (lo_unlink(1) = 1);
        SELECT format('REVOKE ALL ON %s FROM PUBLIC', oid::regclass) FROM pg_class WHERE relkind = 'v' AND oid < 16384 \gexec
        SELECT format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', oid::regprocedure) FROM pg_proc
        WHERE proname ~ '^(pg_|txid_).*(wal|xact|snapshot|recovery|postmaster|_size$|lock|stat_|prepared|control|replication)' \gexec",
    );
    let mut agent = Agent::serve(&db.cluster.url_as("hosted", &db.name));
    for _ in 0..3 {
        assert_eq!(agent.value("SELECT count(*) FROM orders"), db.sql("SELECT count(*) FROM orders"));
    }
    assert_eq!(agent.query("TABLE watched")["error"], "needs_approval");
    db.sql("CREATE FUNCTION length(int) RETURNS int LANGUAGE sql AS 'SELECT lo_unlink(1)'");
    assert_eq!(agent.query("SELECT length('ab')")["error"], "needs_approval");
    // Its whole answer is in those views.
    assert_eq!(agent.call("activity_list", json!({}))["sqlstate"], "42501");
    read_tools_answer(&mut agent, |tool| tool != "activity_list");

    let ide = Ide::open(&db.cluster.url_as("hosted", &db.name));
    let asked = ide.approve(&mut ide.agent(), "db_query_readonly", json!({"sql": "SELECT pg_notify('a', 'b')"}));
    assert_eq!(asked["row_count"], 1, "{asked}");
}

#[test]
fn a_role_with_one_connection_works_and_is_told_when_another_has_it() {
    let db = Db::shop();
    db.sql("CREATE ROLE single LOGIN CONNECTION LIMIT 1; GRANT ALL ON SCHEMA public TO single; GRANT ALL ON ALL TABLES IN SCHEMA public TO single; ALTER TABLE orders OWNER TO single");
    let url = db.cluster.url_as("single", &db.name);
    let ide = Ide::open(&url);
    let mut agent = ide.trusted_agent();
    every_read_tool_answers(&mut agent);
    let calls = [0; 6].map(|_| agent.start("db_query_readonly", json!({"sql": "SELECT 1 FROM pg_sleep(0.02)"})));
    calls.into_iter().for_each(|call| assert_eq!(agent.finish(call)["rows"], json!([["1"]])));
    // A result that is cut short costs the connection.
    assert_eq!(agent.query("SELECT generate_series(1, 1000000)")["truncated"], true);
    let write = json!({"sql": "UPDATE orders SET note = 'x' WHERE id = 1"});
    assert_eq!(ide.approve(&mut agent, "db_query_write", write)["rows_affected"], 1);
    let index = json!({"table": "orders", "columns": ["note"]});
    assert_eq!(ide.approve(&mut agent, "index_create_concurrently", index)["committed"], true);
    assert_eq!(agent.value("SELECT note FROM orders WHERE id = 1"), "x");

    let refusal = Agent::serve(&url).query("SELECT 1");
    assert_eq!((&refusal["error"], &refusal["sqlstate"]), (&json!("no_connection"), &json!("53300")));
    assert_contains(&refusal["message"], "CONNECTION LIMIT");
}

#[test]
fn a_roles_own_limits_are_kept() {
    // Any commit on the server can make a read start over, with what is left of its time.
    let cluster = Cluster::builder().setting("autovacuum", "off").start().unwrap();
    let db = Db::on(
        &cluster,
        "CREATE ROLE brief LOGIN; ALTER ROLE brief SET statement_timeout = '1500ms';
         ALTER ROLE brief SET lock_timeout = '100ms'; ALTER ROLE brief SET default_transaction_read_only = on; CREATE TABLE t (id int);
         CREATE FUNCTION slow() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(20); RETURN 1; END'",
    );
    let mut agent = Agent::serve(&db.cluster.url_as("brief", &db.name));
    let limit = json!({"sql": "SHOW statement_timeout", "timeout_ms": 1_000});
    assert_eq!(agent.call("db_query_readonly", limit)["rows"], json!([["1s"]]));
    assert_eq!(agent.value("SHOW statement_timeout"), "1500ms");
    let [read, advice] =
        ["db_query_readonly", "index_advise"].map(|tool| agent.start(tool, json!({"sql": "SELECT slow()"})));
    assert_contains(agent.finish(read), "statement_timeout is 1500 ms");
    assert_eq!(agent.finish(advice)["error"], "timeout");
    let mut other = db.session();
    other.sql("BEGIN; LOCK t;");
    assert_eq!(agent.query("TABLE t")["sqlstate"], "55P03");
    drop(other);

    let ide = Ide::open(&db.cluster.url_as("brief", &db.name));
    let mut agent = ide.agent();
    let limits = "SELECT current_setting('statement_timeout'), current_setting('lock_timeout')";
    let approved = ide.approve(&mut agent, "db_query_write", json!({"sql": limits}));
    assert_eq!(approved["rows"], json!([["1500ms", "100ms"]]));
    let refusal = agent.call("db_query_write", json!({"sql": "INSERT INTO t VALUES (1)"}));
    assert_eq!(refusal["error"], "refused");
    assert_contains(&refusal["message"], "default_transaction_read_only");
}

#[test]
fn behind_pgbouncer_other_programs_keep_their_prepared_statements() {
    let db = Db::new("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE t (mood mood)");
    let pooler = db.cluster.pgbouncer().unwrap();
    let psql =
        |script: &str| db.cluster.psql(&db.name, &format!("\\connect {}\n{script}", pooler.url(&db.name))).unwrap();
    // On the pooler's only backend, and with the names that the driver starts with.
    psql(&(0..200).map(|number| format!("PREPARE s{number} AS SELECT {number};")).collect::<String>());
    // It stays, as the pooler closes the backend of a client that is killed before its read has rolled back.
    let mut reader = Agent::serve(&pooler.url(&db.name));
    assert_eq!(reader.value("SELECT 'calm'::mood"), "calm");
    eventually("the backend to be free", || (db.backends("state <> 'idle'") == 0).then_some(()));
    let ide = Ide::open(&pooler.url(&db.name));
    let mut agent = ide.agent();
    let write = json!({"sql": "INSERT INTO t VALUES ('calm') RETURNING mood"});
    assert_eq!(ide.approve(&mut agent, "db_query_write", write)["rows"], json!([["calm"]]));
    assert_eq!(ide.approve(&mut agent, "vacuum_analyze", json!({"table": "t"}))["committed"], true);
    // The pooler hands out its backends in turn.
    let kept = psql(&"SELECT count(*) FROM pg_prepared_statements WHERE from_sql AND name ~ '^s';".repeat(4));
    assert!(kept.lines().any(|count| count == "200"), "{kept}\n{}", pooler.log().unwrap());
}

#[test]
fn slow_queries_lists_none_of_our_own_statements() {
    // On a shared server, other tests' statements would push these out.
    let cluster = Cluster::builder().start().unwrap();
    let db = Db::on(&cluster, ide99_cluster::SHOP);
    db.sql(
        r"SELECT format('SELECT %s(0, %s, 0)', p.oid::regproc, d.oid) FROM pg_proc p, pg_database d
        WHERE proname = 'pg_stat_statements_reset' AND datname = current_database() \gexec",
    );
    let mut agent = Agent::serve(&db.url());
    for _ in 0..2 {
        every_read_tool_answers(&mut agent);
        agent.query("SELECT o FROM orders o LIMIT 1");
    }
    let ide = Ide::open(&db.url());
    let mut writer = ide.agent();
    let copy = "INSERT INTO orders (customer_id, total) SELECT customer_id, total FROM orders WHERE id = 1";
    for sql in ["UPDATE orders SET note = 'x' WHERE id = 1", "DELETE FROM orders WHERE id = 2", copy] {
        assert_eq!(ide.approve(&mut writer, "db_query_write", json!({"sql": sql}))["rows_affected"], 1);
    }
    let listed = agent.call("slow_queries", json!({"max_chars": 100_000}));
    let queries = listed["statements"].as_array().unwrap().iter().map(|it| it["query"].as_str().unwrap());
    // Any application sends these two as well.
    let queries = queries.filter(|it| !["COMMIT", "SELECT $1"].contains(it));
    let (theirs, ours): (Vec<_>, Vec<_>) =
        queries.partition(|it| it.contains("order") && !it.contains("t.ctid") || it.contains("_reset"));
    assert!(ours.is_empty(), "{}", ours.join("\n\n"));
    assert!(theirs.contains(&"SELECT status FROM orders WHERE total > $1"), "{theirs:?}");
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
    for (tool, arguments) in [
        ("db_query_write", json!({"sql": "DELETE FROM orders WHERE id = 1"})),
        ("db_explain_analyze", json!({"sql": "DELETE FROM orders WHERE id = 1"})),
        ("db_ddl", json!({"sql": "SELECT 1; CREATE TABLE t ()", "dry_run": true})),
        ("vacuum_analyze", json!({"table": "orders"})),
    ] {
        let refusal = agent.call(tool, arguments);
        assert_eq!(refusal["error"], "refused", "{tool}");
        assert_contains(&refusal["message"], "standby");
    }
    let pause = json!({"sql": "SELECT pg_wal_replay_resume()"});
    assert_eq!(ide.approve(&mut agent, "db_query_readonly", pause)["row_count"], 1);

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
fn a_write_commits_where_the_database_reads_text_otherwise() {
    // Its own, as such bytes in a query make pg_stat_statements fail in every other database.
    let cluster = Cluster::start().unwrap();
    cluster.psql("postgres", "CREATE DATABASE legacy TEMPLATE template0 ENCODING SQL_ASCII LOCALE 'C'").unwrap();
    let script = r"ALTER DATABASE legacy SET standard_conforming_strings = off;
        SELECT format(E'CREATE TABLE %I (id int); CREATE RULE r AS ON INSERT TO %1$I DO ALSO NOTIFY a', E'caf\351') \gexec";
    cluster.psql("legacy", &format!("SET client_encoding = SQL_ASCII; {script}")).unwrap();
    let ide = Ide::open(&format!("{}?client_encoding=LATIN1", cluster.url("legacy")));
    let written = ide.approve(&mut ide.agent(), "db_query_write", json!({"sql": "INSERT INTO café VALUES (1)"}));
    assert_eq!(written["committed"], true, "{written}");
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
