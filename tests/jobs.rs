//! Five jobs of a DBA, each finished with the tools alone: what one call answers is what the next one asks.

use ide99_cluster::Cluster;
use serde_json::{Value, json};

use crate::support::{Db, Ide, assert_contains, eventually};

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().into_iter().flatten().filter_map(|item| item[field].as_str()).collect()
}

#[test]
fn learn_an_unknown_schema() {
    let db = Db::shop();
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let listed = agent.call("schema_list", json!({}));
    let rows = listed["rows"].as_array().unwrap();
    let checkouts = rows.iter().find(|row| row[5].as_str().is_some_and(|about| about.contains("checkout"))).unwrap();
    assert_eq!(checkouts[3], "2000");

    let table = agent.call("schema_describe", json!({"table": checkouts[1], "schema": checkouts[0]}));
    let state = table["columns"].as_array().unwrap().iter().find(|column| column["enum_labels"].is_array()).unwrap();
    let child = &table["referenced_by"][0];
    let key = child["definition"].as_str().unwrap().split(['(', ')']).collect::<Vec<_>>();
    let lines = agent.call("schema_describe", json!({"table": child["table"]}));
    assert!(each(&lines["columns"], "name").contains(&"quantity"), "{lines}");

    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let sold = format!(
        "SELECT sum(quantity) FROM {} c JOIN {} p ON c.{} = p.{} WHERE p.{} = '{}'",
        text(&lines["name"]),
        text(&table["name"]),
        key[1],
        key[3],
        text(&state["name"]),
        text(&state["enum_labels"][1]),
    );
    let paid = "SELECT sum(quantity) FROM order_items WHERE order_id IN (SELECT id FROM orders WHERE status = 'paid')";
    assert_eq!(agent.value(&sold), db.sql(paid));
}

#[test]
fn find_a_slow_query_and_fix_it_with_an_index() {
    let cluster = Cluster::builder().setting("shared_preload_libraries", "pg_stat_statements").start().unwrap();
    let db = Db::on(
        &cluster,
        "CREATE EXTENSION pg_stat_statements;
         CREATE TABLE events AS SELECT n AS id, n % 20000 AS account FROM generate_series(1, 100000) n;
         ANALYZE events; SELECT pg_stat_statements_reset();
         SELECT format('SELECT id FROM events WHERE account = %s', n) FROM generate_series(1, 40) n \\gexec",
    );
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let slow = agent.call("slow_queries", json!({"order_by": "calls"}));
    let sql = slow["statements"][0]["query"].as_str().unwrap().replace("$1", "7");

    let before = agent.call("db_explain_analyze", json!({"sql": sql}));
    assert!(each(&before["findings"], "kind").contains(&"filtered_scan"), "{before}");
    let advice = agent.call("index_advise", json!({"sql": sql}));
    let best = &advice["candidates"][0];
    let built = ide.approve(
        &mut agent,
        "index_create_concurrently",
        json!({"table": best["table"], "columns": best["columns"]}),
    );
    assert!(built["error"].is_null(), "{built}");

    let after = agent.call("db_explain_analyze", json!({"sql": sql}));
    assert_contains(&after["plan"], "events_account_idx");
    assert!(!each(&after["findings"], "kind").contains(&"filtered_scan"), "{after}");
    assert!(after["total_cost"].as_f64().unwrap() * 10.0 < before["total_cost"].as_f64().unwrap());
}

#[test]
fn repair_bad_rows() {
    let db = Db::shop();
    db.sql("UPDATE orders SET total = -1 WHERE id IN (7, 70, 700)");
    let others = "SELECT md5(string_agg(o::text, '' ORDER BY id)) FROM orders o WHERE id NOT IN (7, 70, 700)";
    let untouched = db.sql(others);
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let sums = "(SELECT order_id, sum(quantity * unit_price) AS total FROM order_items GROUP BY 1) s";
    let wrong = "s.order_id = o.id AND o.total <> s.total";
    let find = format!("SELECT o.id, s.total FROM orders o, {sums} WHERE {wrong} ORDER BY 1");
    let found = agent.query(&find);
    assert_eq!(found["row_count"], 3);

    let repair = format!("UPDATE orders o SET total = s.total FROM {sums} WHERE {wrong} RETURNING o.id, o.total");
    assert_eq!(agent.query(&repair)["error"], "wrong_tool");
    let repaired = ide.approve(&mut agent, "db_query_write", json!({"sql": repair, "reason": "Totals drifted"}));
    assert_eq!(repaired["rows_affected"], 3);
    assert!(found["rows"].as_array().unwrap().iter().all(|row| repaired["rows"].as_array().unwrap().contains(row)));
    assert!(ide.approve(&mut agent, "vacuum_analyze", json!({"table": "orders"}))["error"].is_null());

    assert_eq!((agent.query(&find)["row_count"].clone(), db.sql(others)), (json!(0), untouched));
    let log = ide.log();
    let outcome = log.iter().find(|line| line["tool"] == "db_query_write" && line["event"] == "outcome").unwrap();
    assert_eq!((&outcome["rows_previewed"], &outcome["rows_affected"]), (&json!(3), &json!(3)));
}

#[test]
fn find_and_end_a_blocking_backend() {
    let cluster = Cluster::start().unwrap();
    let db = Db::on(&cluster, "CREATE TABLE t AS SELECT 1 AS id");
    let (mut root, mut migration, mut reader) = (db.session(), db.session(), db.session());
    root.sql("BEGIN; UPDATE t SET id = 2;");
    for (waiting, (session, sql)) in
        [(&mut migration, "ALTER TABLE t ADD x int;"), (&mut reader, "SELECT id FROM t;")].into_iter().enumerate()
    {
        session.start(sql);
        eventually("the wait", || (db.backends("wait_event_type = 'Lock'") > waiting).then_some(()));
    }
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let activity = agent.call("activity_list", json!({}));
    assert_eq!(activity["blocked"], 2);

    let call = agent.start("pg_terminate_backend", json!({"pid": activity["root_blockers"][0]}));
    let dialog = ide.dialog();
    let shown = dialog.impact.as_ref().unwrap().backend.clone().unwrap();
    assert_eq!((shown.state.as_str(), shown.blocks.len()), ("idle in transaction", 1));
    ide.allow(&dialog);
    assert_eq!(agent.finish(call)["terminated"], true);

    migration.finish();
    assert_eq!(reader.finish(), "1");
    assert_eq!(agent.call("activity_list", json!({}))["blocked"], 0);
}

#[test]
fn run_a_migration() {
    let db = Db::shop();
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let migration = |default_tier: &str| {
        format!(
            "\u{feff}-- Loyalty tiers\r\nBEGIN;\r\nSET LOCAL lock_timeout = '2s';\r\n\
             CREATE TABLE tiers (name text PRIMARY KEY);\r\nINSERT INTO tiers VALUES ('basic'), ('gold');\r\n\
             ALTER TABLE customers ADD tier text NOT NULL DEFAULT '{default_tier}' REFERENCES tiers;\r\n\
             CREATE FUNCTION is_gold(c customers) RETURNS boolean LANGUAGE plpgsql STABLE\r\n\
             AS $$ BEGIN RETURN c.tier = 'gold'; END $$;\r\nCOMMIT;\r\n"
        )
    };
    let applied = || db.sql("SELECT to_regclass('tiers') IS NOT NULL") == "t";

    let broken = ide.approve(&mut agent, "db_ddl", json!({"sql": migration("bronze")}));
    assert_eq!((&broken["sqlstate"], applied()), (&json!("23503"), false), "{broken}");
    let rehearsed = ide.approve(&mut agent, "db_ddl", json!({"sql": migration("basic"), "dry_run": true}));
    assert!(rehearsed["error"].is_null() && !applied(), "{rehearsed}");
    let done = ide.approve(&mut agent, "db_ddl", json!({"sql": migration("basic")}));
    assert!(done["error"].is_null() && applied(), "{done}");

    assert!(each(&agent.call("schema_describe", json!({"table": "customers"}))["columns"], "name").contains(&"tier"));
    assert_eq!(agent.value("SELECT count(*) FROM customers c WHERE NOT is_gold(c)"), "300");
}
