//! Plans from a real server: their text and their findings.

use super::*;
use crate::reports::explain_result;
use crate::reports::plan::{FindingKind, Plan, analyze};

static PLANS: LazyLock<&str> = LazyLock::new(|| {
    let script = "
        CREATE TABLE big AS SELECT n AS id, n % 100 AS a, n % 100 AS b, md5(n::text) AS body FROM generate_series(1, 100000) n;
        ALTER TABLE big ADD PRIMARY KEY (id);
        CREATE TABLE child AS SELECT n AS id, n AS big_id FROM generate_series(1, 20000) n;
        ALTER TABLE child ADD CONSTRAINT child_big FOREIGN KEY (big_id) REFERENCES big;
        VACUUM ANALYZE";
    SERVER.create_database("plans").unwrap();
    SERVER.psql("plans", script).unwrap();
    "plans"
});

fn explain(settings: &str, options: &str, sql: &str) -> String {
    SERVER.psql(&PLANS, &format!("BEGIN; {settings}; EXPLAIN ({options}) {sql}; ROLLBACK")).unwrap()
}

fn analyzed(settings: &str, sql: &str) -> Plan {
    analyze(&explain(settings, "ANALYZE, BUFFERS, FORMAT JSON", sql)).unwrap()
}

const PARALLEL: &str = "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0";

#[test]
fn the_text_is_what_psql_prints() {
    for (settings, sql) in [
        ("", "SELECT * FROM big b LEFT JOIN child ON big_id = b.id WHERE a = 1 ORDER BY body DESC LIMIT 3"),
        ("", "SELECT (SELECT max(id) FROM big), * FROM generate_series(1, 3) g WHERE g NOT IN (SELECT id FROM child)"),
        ("", "WITH c AS MATERIALIZED (SELECT a FROM big GROUP BY a) UPDATE child SET id = 1 FROM c WHERE a = id"),
        (PARALLEL, "SELECT a, count(*) FROM big GROUP BY a"),
    ] {
        assert_eq!(
            analyze(&explain(settings, "FORMAT JSON", sql)).unwrap().text(),
            explain(settings, "FORMAT TEXT", sql)
        );
    }
}

#[test]
fn findings_name_what_matters_and_nothing_else() {
    let cases = [
        ("", "SELECT * FROM big WHERE id = 7", vec![]),
        ("", "SELECT * FROM big LIMIT 5", vec![]),
        ("", "SELECT * FROM big WHERE body = 'x'", vec![FindingKind::FilteredScan]),
        ("SET work_mem = '64kB'", "SELECT * FROM big ORDER BY body", vec![FindingKind::Spill]),
        ("SET work_mem = '64kB'", "SELECT * FROM big x JOIN big y USING (body)", vec![FindingKind::Spill]),
        ("", "SELECT * FROM big WHERE a + 0 = b ORDER BY id + 0 LIMIT 1", vec![FindingKind::BadEstimate]),
        ("", "DELETE FROM big WHERE id > 99800", vec![FindingKind::SlowTrigger]),
    ];
    for (settings, sql, expected) in cases {
        let plan =
            analyzed(&format!("SET max_parallel_workers_per_gather = 0; SET enable_mergejoin = off; {settings}"), sql);
        let kinds: Vec<_> =
            plan.findings.iter().map(|it| it.kind).filter(|kind| *kind != FindingKind::Costliest).collect();
        assert_eq!(kinds, expected, "{}", plan.text());
    }
    let estimated = analyze(&explain("", "FORMAT JSON", "SELECT * FROM big WHERE body = 'x'")).unwrap();
    assert_eq!(
        estimated.findings.iter().map(|it| it.kind).collect::<Vec<_>>(),
        [FindingKind::FilteredScan, FindingKind::Costliest]
    );
}

#[test]
fn time_is_counted_once_under_workers_and_ctes() {
    let node = |kind: &str, ms: f64, loops: u32, more: Value| {
        let mut node = json!({"Node Type": kind, "Actual Total Time": ms, "Actual Loops": loops, "Actual Rows": 1});
        node.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        node
    };
    let gather =
        json!({"Subplan Name": "CTE c", "Workers Launched": 2, "Plans": [node("Seq Scan", 60.0, 3, json!({}))]});
    let children = [node("Gather", 70.0, 1, gather), node("CTE Scan", 90.0, 1, json!({"CTE Name": "c"}))];
    let plan = analyze(&json!([{"Plan": node("Sort", 100.0, 1, json!({"Plans": children}))}]).to_string()).unwrap();
    assert_eq!(plan.root.all().iter().map(|node| node.own_ms.unwrap()).collect::<Vec<_>>(), [10.0, 10.0, 60.0, 20.0]);
    assert_eq!(plan.findings[0].message.to_string(), "60% of the time (60.0 ms in 3 loops).");
}

#[test]
fn a_long_plan_comes_in_parts_and_a_non_plan_is_an_error() {
    let raw = explain("", "FORMAT JSON", &vec!["SELECT * FROM big WHERE a = 1"; 60].join(" UNION ALL "));
    let result = |page| explain_result(&raw, true, page, &[("rolled_back", json!(true))]).unwrap();
    let whole: Value = serde_json::from_str(&result(Page { max_chars: 1_000_000, ..Page::default() })).unwrap();
    let (mut joined, mut next) = (String::new(), Some(0));
    while let Some(offset) = next {
        let text = result(Page { offset: offset as usize, ..Page::default() });
        let page: Value = serde_json::from_str(&text).unwrap();
        assert!(text.chars().count() <= 8000 && page["rolled_back"] == true);
        joined += page["plan_json_part"].as_str().unwrap();
        next = page["next_offset"].as_u64();
    }
    assert_eq!(serde_json::from_str::<Value>(&joined).unwrap(), whole["plan"]);
    for text in ["", "{}", "[\"Utility Statement\"]"] {
        assert!(analyze(text).unwrap_err().message.starts_with("Cannot read the plan"));
    }
}
