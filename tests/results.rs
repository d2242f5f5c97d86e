//! What a read returns, and how it is bounded and stopped.

use serde_json::json;

use crate::support::{Agent, Db, assert_contains, eventually};

#[test]
fn every_value_is_the_text_that_psql_prints() {
    let db = Db::new("CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE pair AS (a int, b text); CREATE DOMAIN age AS int");
    db.sql(&format!("ALTER DATABASE {} SET timezone = 'Asia/Kathmandu'", db.name));
    let values = [
        ("9223372036854775807", "int8"),
        ("123456789012345678901234567890.000100", "numeric"),
        ("'NaN'::float8", "float8"),
        ("'-Infinity'::float4", "float4"),
        ("0.1::float8 + 0.2", "float8"),
        (r#"'{"n": 12345678901234567890.10}'::jsonb"#, "jsonb"),
        (r#"'{"a":1,  "a":2}'::json"#, "json"),
        ("'2024-03-10'::date", "date"),
        ("'2024-03-10 02:30:00.000001+00'::timestamptz", "timestamptz"),
        ("'0044-03-15 BC'::timestamp", "timestamp"),
        ("'infinity'::date", "date"),
        ("'1 mon -2 days 03:00'::interval", "interval"),
        ("'12:00+05'::timetz", "timetz"),
        (r"'\x00ff'::bytea", "bytea"),
        (r#"ARRAY[['a b', NULL], ['"', '']]"#, "_text"),
        ("ROW(1, 'x,y')::pair", "pair"),
        ("'ok'::mood", "mood"),
        ("7::age", "int4"),
        ("int4range(1, 5)", "int4range"),
        ("'10.0.0.1/8'::inet", "inet"),
        ("12.5::money", "money"),
        ("B'0101'", "bit"),
        ("point(1, 2)", "point"),
        ("'a  '::char(4)", "bpchar"),
        ("makeaclitem(0, 10, 'SELECT', false)", "aclitem"),
        ("to_tsvector('simple', 'a b')", "tsvector"),
        (r"E'я\t😀\\\x01\nz'", "text"),
        ("true", "bool"),
        ("''", "text"),
    ];
    let columns: Vec<_> = values.iter().map(|(value, _)| format!("{value} AS v")).collect();
    let result = Agent::serve(&db.url()).query(&format!("SELECT {}, NULL AS v", columns.join(", ")));
    let printed = db.sql(&format!("\\pset fieldsep ¦\nSELECT {}", columns.join(", ")));
    for (at, ((_, type_name), printed)) in values.iter().zip(printed.split('¦')).enumerate() {
        assert_eq!(
            (&result["rows"][0][at], &result["columns"][at]),
            (&json!(printed), &json!({"name": "v", "type": type_name}))
        );
    }
    assert_eq!(result["rows"][0].as_array().unwrap()[values.len() - 1..], [json!(""), json!(null)]);
}

#[test]
fn endless_rows_are_cut_continuable_and_stopped_on_the_server() {
    let db = Db::new("");
    let mut agent = Agent::serve(&db.url());
    let sql = "SELECT generate_series(1, 1000000000000)";
    let first = agent.query(sql);
    assert_eq!(
        (&first["truncated"], &first["row_count"], &first["next_offset"]),
        (&json!(true), &json!(200), &json!(200))
    );
    let next = agent.call("db_query_readonly", json!({"sql": sql, "offset": 200, "max_rows": 10_000}));
    assert_eq!(next["rows"][0], json!(["201"]));
    assert!(next.to_string().len() <= 8_000 && next["truncated"] == true);
    eventually("the queries ending", || (db.backends("state <> 'idle'") == 0).then_some(()));
}

#[test]
fn a_huge_cell_is_cut_and_continuable() {
    let db = Db::new("");
    let mut agent = Agent::serve(&db.url());
    let sql = "SELECT repeat('0123456789', 2000000) || 'end'";
    let first = agent.query(sql);
    assert_eq!(
        (&first["truncated"], &first["next_cell_offset"]),
        (&json!(true), &json!(first["rows"][0][0].as_str().unwrap().len()))
    );
    let last = agent.call("db_query_readonly", json!({"sql": sql, "cell_offset": 19_999_998}));
    assert_eq!((&last["truncated"], &last["rows"]), (&json!(false), &json!([["89end"]])));
}

#[test]
fn a_read_keeps_its_parallel_plan() {
    let db = Db::new("CREATE TABLE t AS SELECT generate_series(1, 20000) n; ANALYZE t");
    for setting in ["parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"] {
        db.sql(&format!("ALTER DATABASE {} SET {setting} = 0", db.name));
    }
    let mut agent = Agent::serve(&db.url());
    let call = agent.start("db_query_readonly", json!({"sql": "SELECT count(*) FROM t WHERE pg_sleep(n) IS NULL"}));
    let workers = "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'parallel worker'";
    eventually("a parallel worker", || (db.sql(workers) == "t").then_some(()));
    agent.notify("notifications/cancelled", json!({"requestId": call}));
    eventually("the workers ending", || (db.sql(workers) == "f").then_some(()));
}

#[test]
fn errors_and_notices_come_with_the_servers_details() {
    let db = Db::new(
        "CREATE TABLE t (total int);
         CREATE FUNCTION loud() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'hello'; RETURN 1; END $$",
    );
    let mut agent = Agent::serve(&db.url());
    for tool in ["db_query_readonly", "db_explain"] {
        let error = agent.call(tool, json!({"sql": "SELECT 'я', totl FROM t"}));
        assert_eq!(
            (&error["error"], &error["sqlstate"], &error["position"]),
            (&json!("sql_error"), &json!("42703"), &json!(13))
        );
        assert_contains(&error["hint"], "t.total");
    }
    assert_contains(&agent.query("SELECT '{'::jsonb")["detail"], "ended unexpectedly");
    assert_eq!(agent.query("SELECT loud()")["notices"][0]["message"], "hello");
    assert_eq!(agent.query("SELECT 1").get("notices"), None);
    for invalid in ["SELEC 1", "SELECT 'open", "SELECT * FORM t", "SELECT $1"] {
        assert_eq!(agent.query(invalid)["error"], "sql_error", "{invalid}");
    }
}

#[test]
fn a_timeout_or_a_cancel_stops_the_query_and_never_the_next() {
    let db = Db::new("");
    let mut agent = Agent::serve(&db.url());
    assert_eq!(
        agent.call("db_query_readonly", json!({"sql": "SELECT pg_sleep(600)", "timeout_ms": 100}))["error"],
        "timeout"
    );
    for round in 0..20 {
        let call = agent.start("db_query_readonly", json!({"sql": "SELECT pg_sleep(600)"}));
        if round % 4 == 0 {
            eventually("the query running", || (db.backends("wait_event = 'PgSleep'") > 0).then_some(()));
        }
        agent.notify("notifications/cancelled", json!({"requestId": call}));
        assert_eq!(agent.value("SELECT 1 FROM pg_sleep(0.02)"), "1");
        assert!(!agent.has_reply(call));
    }
    eventually("the queries ending", || (db.backends("state <> 'idle'") == 0).then_some(()));
}

#[test]
fn a_repeated_read_is_as_fresh_typed_and_confined_as_the_first() {
    // A server of its own, where nothing else commits.
    let cluster = ide99_cluster::Cluster::builder().setting("autovacuum", "off").start().unwrap();
    let db = Db::on(&cluster, "CREATE TABLE t AS SELECT n AS id, n AS v FROM generate_series(0, 3) n");
    let mut agent = Agent::serve(&db.url());
    let lookup = |id: &str| {
        format!(
            "SELECT 6 / v, v, current_setting('transaction_read_only'), query ~ '^/. ide99 agent' FROM t, pg_stat_activity \
             WHERE pid = pg_backend_pid() AND id = {id} -- end"
        )
    };
    let in_one_message = |agent: &mut Agent| {
        eventually("the short way", || Some(agent.query(&lookup("'2'"))).filter(|result| result["rows"][0][3] == "t"))
    };
    assert_eq!(in_one_message(&mut agent)["rows"], json!([["3", "2", "on", "t"]]));
    assert_eq!(agent.value(&lookup("'3'")), "2");
    assert_eq!(agent.query(&lookup("'0'"))["sqlstate"], "22012");

    in_one_message(&mut agent);
    let bad = lookup("'x'");
    assert_eq!(agent.query(&bad)["position"], bad.find("'x'").unwrap() + 1);
    eventually("no open transaction", || (db.backends("state <> 'idle'") == 0).then_some(()));

    in_one_message(&mut agent);
    db.sql("ALTER TABLE t ALTER v TYPE bigint USING v + 4");
    let changed = agent.query(&lookup("'2'"));
    assert_eq!((&changed["columns"][1]["type"], &changed["rows"][0][1]), (&json!("int8"), &json!("6")));
}

#[test]
fn what_ends_a_read_never_shows_and_always_runs() {
    let db = Db::new("CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t AS SELECT 0 AS id, 'ok'::mood AS mood");
    let mut agent = Agent::serve(&db.url());
    let await_rollback = || eventually("the rollback", || (db.backends("state <> 'idle'") == 0).then_some(()));
    for _ in 0..3 {
        let unfinished = agent.query("SELECT id FROM t WHERE id =");
        assert_contains(&unfinished["message"], "syntax error at end of input");
        assert_eq!(unfinished["position"], 28);
        assert_eq!(agent.query("SELECT FROM FROM t")["position"], 13);
        assert_eq!(agent.query("SELECT 1 / id FROM t")["sqlstate"], "22012");
        await_rollback();
        assert_eq!(agent.query("SELECT generate_series(1, 300)")["truncated"], true);
        await_rollback();
        for sql in ["SELECT id FROM t -- last", "SELECT FROM t", "SELECT ARRAY[mood] FROM t", "SELECT 1"] {
            let result = agent.query(sql);
            assert_eq!((&result["row_count"], result.get("notices")), (&json!(1), None), "{sql}: {result}");
            await_rollback();
        }
    }
}
