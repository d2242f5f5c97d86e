//! Advice is judged by building it, and counting the pages that the query then reads.

use std::sync::LazyLock;

use ide99_cluster::Cluster;
use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, assert_contains};

/// Other tests' statements would push these out of `pg_stat_statements`.
static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| Cluster::builder().start().unwrap());

fn events(more: &str) -> Db<'static> {
    Db::on(&CLUSTER, &format!("\\set rows 100000\n{}{more}", include_str!("data/advice-fixture.sql")))
}

/// After `before`, which is rolled back.
fn pages(db: &Db, before: &str, sql: &str) -> u64 {
    let plan: Value = serde_json::from_str(
        &db.sql(&format!("BEGIN; {before} EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {sql}; ROLLBACK")),
    )
    .unwrap();
    ["Shared Hit Blocks", "Shared Read Blocks"].iter().map(|name| plan[0]["Plan"][name].as_u64().unwrap()).sum()
}

fn advised(advice: &Value) -> Vec<String> {
    let candidates = advice["candidates"].as_array().unwrap_or_else(|| panic!("{advice}"));
    candidates.iter().map(|it| it["sql"].as_str().unwrap().replace("CONCURRENTLY ", "")).collect()
}

fn statements(indexes: &[&str]) -> Vec<String> {
    indexes.iter().map(|index| format!("CREATE INDEX ON public.{index}")).collect()
}

const CASES: [(&str, &[&str]); 11] = [
    ("SELECT * FROM o WHERE status = 'pending' ORDER BY at LIMIT 50", &["o (status, at)"]),
    ("SELECT * FROM o WHERE customer = 42 OR total = 1337", &["o (customer)", "o (total)"]),
    (
        "SELECT * FROM o WHERE name IS NOT NULL AND status = 'done' ORDER BY total LIMIT 9",
        &["o (status, total) WHERE name IS NOT NULL"],
    ),
    ("SELECT max(total) FROM o", &["o (total)"]),
    ("SELECT * FROM o WHERE id = 7 OR total = 1337", &["o (total)"]),
    ("SELECT * FROM o WHERE name ILIKE '%abcde%'", &["o USING gin (name gin_trgm_ops)"]),
    ("SELECT * FROM o x WHERE x.meta->>'k' = 'x77'", &["o ((meta ->> 'k'))"]),
    ("SELECT * FROM o WHERE meta @> '{\"k\": \"x77\"}'", &["o USING gin (meta)"]),
    ("SELECT * FROM o WHERE status = 'pending'", &["o (status) WHERE status = 'pending'"]),
    ("SELECT count(*) FROM o WHERE status <> 'done'", &["o (status) WHERE status <> 'done'"]),
    ("SELECT o.* FROM o JOIN customers c ON c.id = o.customer WHERE c.id BETWEEN 5 AND 7", &["o (customer)"]),
];

#[test]
fn what_is_advised_reads_fewer_pages_and_is_not_advised_again() {
    let db = events("CREATE EXTENSION pg_trgm;");
    let mut agent = Agent::serve(&db.url());
    for (sql, expected) in CASES {
        let (advice, before) = (agent.call("index_advise", json!({"sql": sql})), pages(&db, "", sql));
        assert_eq!(advised(&advice), statements(expected), "{sql}: {advice}");
        db.sql(&advised(&advice).join(";"));
        assert!(pages(&db, "", sql) < before / 2, "{sql}");
        assert_eq!(advised(&agent.call("index_advise", json!({"sql": sql}))), [""; 0], "{sql}");
        db.sql("SELECT 'DROP INDEX ' || indexname FROM pg_indexes WHERE tablename = 'o' AND indexname NOT IN ('o_pkey', 'o_at_idx') \\gexec");
    }
    for served in [
        "SELECT * FROM o WHERE id = 7 AND total = 1",
        "SELECT * FROM o ORDER BY at DESC LIMIT 5",
        "SELECT * FROM o WHERE status = 'done'",
    ] {
        assert_eq!(advised(&agent.call("index_advise", json!({"sql": served}))), [""; 0], "{served}");
    }
}

#[test]
fn hypopg_confirms_the_same_advice() {
    let db = events("CREATE EXTENSION pg_trgm; CREATE EXTENSION hypopg;");
    let mut agent = Agent::serve(&db.url());
    for (sql, expected) in CASES {
        let advice = agent.call("index_advise", json!({"sql": sql}));
        assert_eq!(advised(&advice), statements(expected), "{sql}: {advice}");
        assert_eq!(advice["candidates"][0]["evidence"] == "hypopg", !expected[0].contains("gin"), "{advice}");
    }
}

#[test]
fn a_query_that_defeats_an_index_gets_a_rewrite_with_the_same_rows() {
    let db = events("");
    let mut agent = Agent::serve(&db.url());
    for condition in [
        "at::date = '2025-02-01'",
        "DATE(o.at) BETWEEN date '2025-02-01' AND '2025-02-02'::date",
        "total > 5 AND CAST(at AS date) <= '2025-01-02'",
        "date_trunc('day', at) = '2025-02-01'",
        "extract(year FROM at) = 2024",
        "date_trunc('month', at) < '2025-01-01'",
        "at::date = now()::date - 1",
        "id = 77.0",
        "id IN (77.0, 78)",
        "id::text = '77'",
        "id < 50 AND customer NOT IN (SELECT id FROM customers WHERE code LIKE 'c1%')",
    ] {
        let sql = format!("SELECT sum(total) FROM o WHERE {condition}");
        let advice = agent.call("index_advise", json!({"sql": sql}));
        let rewritten = advice["rewritten_sql"].as_str().unwrap_or_else(|| panic!("{condition}: {advice}"));
        assert_eq!(db.sql(rewritten), db.sql(&sql), "{rewritten}");
        assert!(condition.contains("NOT IN") || pages(&db, "", rewritten) < pages(&db, "", &sql) / 5, "{rewritten}");
        assert!(!advised(&advice).iter().any(|index| index.contains("(at") || index.contains("o (id")), "{advice}");
    }
    for condition in [
        "id = 77.5",
        "total = 77.0 + id",
        "customer NOT IN (1, 2)",
        "id::text = '077'",
        "date_trunc('month', at) >= '2025-02-15'",
        "date_trunc('week', at) = '2025-02-01'",
        "date_trunc('day', at) <= '2025-01-01 12:00'",
        "at::date < timestamp '2025-01-02 12:00'",
        "at::date >= '2025-02-12 10:00'::timestamptz",
        "at::date = '2025-02-01'::date + interval '1 hour'",
    ] {
        let advice = agent.call("index_advise", json!({"sql": format!("SELECT * FROM o WHERE {condition}")}));
        assert_eq!(advice.get("rewrites"), None, "{advice}");
    }
    let grouped = "SELECT count(*) FROM o GROUP BY at::date HAVING count(*) > 0 AND at::date = '2025-02-01'";
    assert_eq!(agent.call("index_advise", json!({"sql": grouped})).get("rewrites"), None);
    db.sql("CREATE TABLE odd AS SELECT n::char(9) AS code, ARRAY[n::varchar] AS tags, ''::text AS api_key FROM generate_series(1, 9000) n; ANALYZE odd");
    let tagged =
        agent.call("index_advise", json!({"sql": "SELECT * FROM odd WHERE '7' = ANY (tags) AND code LIKE '7%'"}));
    assert_eq!(advised(&tagged), statements(&["odd USING gin (tags)"]));
    assert_eq!(
        tagged["rewritten_sql"],
        "SELECT * FROM odd WHERE tags @> ARRAY['7']::character varying[] AND code LIKE '7%'"
    );
    let trigrams = agent.call("index_advise", json!({"sql": CASES[5].0}));
    assert_eq!(trigrams["candidates"][0]["requires"], "CREATE EXTENSION pg_trgm");
}

#[test]
fn the_workload_is_advised_as_a_whole_within_its_budget() {
    let db = events(
        "CREATE EXTENSION pg_stat_statements; ALTER TABLE o ADD api_key text;
         CREATE FUNCTION trap() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM pg_stat_reset_single_table_counters(0); RETURN 1; END';",
    );
    let workload = [
        CASES[0].0,
        "SELECT * FROM o WHERE status = 'pending'",
        CASES[1].0,
        "SELECT count(*) FROM o WHERE customer = 9 AND at > now() - interval '9 years'",
        "SELECT count(*) FROM o",
        "SELECT id FROM o WHERE api_key = 'k'",
        "SELECT id FROM o WHERE length(name) = trap()",
    ];
    workload.iter().for_each(|sql| drop(db.sql(&format!("{sql}; {sql};"))));
    let mut agent = Agent::serve(&db.url());
    let advice = agent.call("index_advise", json!({}));
    let mut indexes = advised(&advice);
    indexes.sort();
    assert_eq!(
        indexes,
        ["(customer, at)", "(status, at)", "(total)"].map(|keys| format!("CREATE INDEX ON public.o {keys}")),
        "{advice}"
    );
    assert_eq!(advice["statements_skipped"], 2, "{advice}");
    let before = workload.map(|sql| pages(&db, "", sql));
    let small = agent.call("index_advise", json!({"budget_mb": 4}));
    let sizes = format!(
        "{}; SELECT pg_indexes_size('o') - pg_relation_size('o_pkey') - pg_relation_size('o_at_idx')",
        advised(&small).join(";")
    );
    assert!(
        (1..4_000_000).contains(&db.sql(&format!("BEGIN; {sizes}; ROLLBACK")).parse().unwrap())
            && small["over_budget"] != 0,
        "{small}"
    );
    db.sql(&indexes.join(";"));
    workload.iter().zip(before).for_each(|(sql, before)| assert!(pages(&db, "", sql) <= before, "{sql}"));
    assert_eq!(advised(&agent.call("index_advise", json!({}))), [""; 0]);
}

#[test]
fn what_slow_queries_shows_can_be_explained() {
    let db =
        events("CREATE TABLE parts (id int) PARTITION BY LIST (id); CREATE TABLE part_1 PARTITION OF parts DEFAULT;");
    let mut agent = Agent::serve(&db.url());
    for (sql, shown) in [
        ("SELECT * FROM o WHERE id = $1; -- one", "(id = $1)"),
        ("SELECT extract($3 FROM at) FROM o WHERE at > now() - interval $1 LIMIT $2", "Limit"),
        ("SELECT * FROM parts WHERE id = $1", "part_1"),
        ("SELECT concat($1, id), json_build_object($2, id) FROM o WHERE id = $3 + $4", "o_pkey"),
        ("SELECT date_trunc($1, at), count(*) FROM o WHERE id < $2 GROUP BY date_trunc('day', at)", "Group Key"),
        ("DELETE FROM o WHERE total = $1", "Delete on o"),
    ] {
        assert_contains(&agent.call("db_explain", json!({"sql": sql}))["plan"], shown);
    }
    assert_eq!(agent.call("db_explain", json!({"sql": "SELECT nope FROM o WHERE id = $1"}))["position"], 8);
    assert_eq!(agent.value("SELECT count(*) FROM pg_prepared_statements WHERE name ~ 'generic'"), "0");
    assert_eq!(agent.call("db_explain_analyze", json!({"sql": "SELECT $1"}))["error"], "invalid_arguments");

    let settings = json!({"parallel_setup_cost": 0, "parallel_tuple_cost": 0, "max_parallel_workers_per_gather": 2});
    for (sql, kept) in [
        ("SELECT * FROM o WHERE name = md5('7')", "keep 1 "),
        ("SELECT count(*) FROM o WHERE name = md5('7')", "1 with"),
    ] {
        let found = agent.call("db_explain_analyze", json!({"sql": sql, "settings": settings}));
        assert_contains(&found["plan"], "Parallel Seq Scan");
        assert_contains(&found["findings"][0]["message"], kept);
        assert!(sql.contains("count") || !found["findings"].to_string().contains("got 0"), "{found}");
    }
}

#[test]
fn a_read_takes_safe_settings_for_itself_alone_and_asks_for_a_role_or_a_tenant() {
    let db = Db::new(
        "CREATE TABLE t AS SELECT n AS tenant FROM generate_series(1, 3) n; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON t USING (tenant::text = current_setting('app.tenant', true)); GRANT SELECT ON t TO PUBLIC",
    );
    db.sql(&format!("CREATE ROLE {}", db.name));
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let shown = "SELECT current_setting('work_mem'), current_setting('enable_seqscan'), current_setting('hnsw.ef_search', true)";
    let mut read = |settings: Value| agent.call("db_query_readonly", json!({"sql": shown, "settings": settings}));
    for settings in [
        json!({"Work_Mem": "64 mb", "enable_seqscan": false, "hnsw.ef_search": 80}),
        json!(r#"{"work_mem":65536,"enable_seqscan":"OFF","hnsw.ef_search":"80"}"#),
    ] {
        assert_eq!(read(settings)["rows"], json!([["64MB", "off", "80"]]));
    }
    assert_eq!(read(json!({}))["rows"][0][1], "on");
    for refused in [
        json!({"work_mem": "1GB"}),
        json!({"search_path": "other"}),
        json!({"statement_timeout": 0}),
        json!({"transaction_read_only": "off"}),
        json!({"ide99.schemas": "{}"}),
        json!({"enable_seqscan": "off; COMMIT"}),
        json!({"a.b = 1; COMMIT; --": 1}),
        json!({"random_page_cost": "NaN"}),
        json!({"jit": ["on"]}),
    ] {
        assert_eq!(read(refused.clone())["error"], "invalid_arguments", "{refused}");
    }
    assert_eq!(read(json!({"enable_nothing": "on"}))["sqlstate"], "42704");

    for (tenant, rows) in [("2", json!([["2"]])), ("'; COMMIT; --", json!([]))] {
        let arguments = json!({"sql": "TABLE t", "settings": {"role": db.name, "app.tenant": tenant}});
        assert_eq!(ide.approve(&mut agent, "db_query_readonly", arguments)["rows"], rows);
    }
    let planned = json!({"sql": "SELECT * FROM t WHERE tenant > $1", "settings": {"role": db.name}});
    assert_contains(&ide.approve(&mut agent, "db_explain", planned)["plan"], "app.tenant");
    assert_eq!(agent.value("SELECT count(*) FROM t"), "3");

    // The role's policies are followed, although they do not bind the session's.
    db.sql("ALTER TABLE t ADD api_key text; CREATE POLICY peek ON t USING (api_key LIKE 'a%')");
    let arguments = json!({"sql": "SELECT tenant FROM t", "settings": {"role": db.name}});
    assert_eq!(agent.call("db_query_readonly", arguments)["error"], "withheld");
}
