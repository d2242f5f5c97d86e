//! `health_status`, `activity_list` and `slow_queries`.

use std::time::Duration;

use futures_util::FutureExt;

use super::*;
use crate::reports::{Indicator, Status, activity, health};

/// Statistics arrive a moment after the work that they count.
fn said(indicator: Indicator) -> Vec<String> {
    indicator.evidence.iter().map(ToString::to_string).collect()
}

async fn indicator(session: &Session, name: &str, status: Status) -> Indicator {
    let deadline = std::time::Instant::now() + Duration::from_secs(120);
    loop {
        let found = health(session, &Mask::Passwords).await.unwrap().into_iter().find(|it| it.name == name).unwrap();
        if found.status == status {
            return found;
        }
        assert!(std::time::Instant::now() < deadline, "{found:?}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

#[tokio::test]
async fn health_finds_planted_faults_and_its_fixes_mend_them() {
    let server =
        Cluster::builder().setting("autovacuum_naptime", "1d").setting("max_connections", "23").start().unwrap();
    let session = connect(&server.url("postgres")).await;
    let clean = report(&session, Report::Health { page: Page::default() }).await;
    assert_eq!(each(&clean["indicators"], "status"), json!(vec!["ok"; 15]), "{clean}");

    let faults = "
        CREATE TABLE t (id int PRIMARY KEY, a int, b int, pad text) WITH (autovacuum_enabled = off);
        INSERT INTO t SELECT n, n, n % 2, repeat('x', 100) FROM generate_series(1, 100000) n;
        CREATE INDEX t_a ON t (a); CREATE INDEX t_a_b ON t (a, b); CREATE INDEX t_id ON t (id);
        CREATE INDEX t_partial ON t (a) WHERE b = 7; CREATE INDEX t_partial_too ON t (a) WHERE b = 7;
        CREATE INDEX t_other ON t (a) WHERE b = 8; CREATE INDEX t_covering ON t (a) INCLUDE (pad) WHERE b = 8;
        CREATE TABLE tickets (id serial); ALTER SEQUENCE tickets_id_seq AS bigint; SELECT setval('tickets_id_seq', 2100000000);
        SELECT pg_create_physical_replication_slot('forgotten', true);";
    server.psql("postgres", faults).unwrap();
    server.psql("postgres", "CREATE UNIQUE INDEX CONCURRENTLY t_failed ON t (b)").unwrap_err();
    server.psql("postgres", "DELETE FROM t WHERE id % 10 > 0 OR pad IS NULL; ANALYZE t").unwrap();

    let bloat = indicator(&session, "bloat", Status::Warning).await;
    assert!(bloat.evidence[0].to_string().starts_with("public.t: about 90%"), "{bloat:?}");
    assert_eq!(said(indicator(&session, "invalid_indexes", Status::Warning).await), ["public.t_failed on public.t"]);
    let mut covered = said(indicator(&session, "duplicate_indexes", Status::Warning).await);
    covered.sort();
    let pairs = [("t_a", "t_a_b"), ("t_id", "t_pkey"), ("t_other", "t_covering"), ("t_partial_too", "t_partial")];
    assert_eq!(covered, pairs.map(|(a, b)| format!("public.{a} is covered by public.{b}")));
    for (name, status) in [
        ("vacuum", Status::Warning),
        ("sequences", Status::Critical),
        ("duplicate_indexes", Status::Warning),
        ("unused_indexes", Status::Warning),
        ("replication_slots", Status::Warning),
    ] {
        let found = indicator(&session, name, status).await;
        assert!(found.fix.is_some() && !found.fix_sql.is_empty(), "{found:?}");
        server.psql("postgres", &found.fix_sql.join(";")).unwrap();
        indicator(&session, name, Status::Ok).await;
    }

    let standby = server.standby().unwrap();
    let mut crowd = Vec::new();
    for _ in 0..16 {
        crowd.push(connect(&server.url("postgres")).await);
    }
    indicator(&session, "connections", Status::Warning).await;
    server.stop().unwrap();
    let cut_off = indicator(&connect(&standby.url("postgres")).await, "replication_lag", Status::Warning).await;
    assert!(cut_off.evidence[0].to_string().contains("not receiving"), "{cut_off:?}");
    assert_eq!(health(&session, &Mask::Passwords).await.unwrap_err().code, ide99_core::ErrorCode::NoConnection);
}

#[tokio::test]
async fn a_chain_of_waits_leads_to_its_root_blocker() {
    let watcher = database("chain", "CREATE TABLE t (id serial); INSERT INTO t DEFAULT VALUES").await;
    let url = SERVER.url("chain");
    let [root, middle, last] = [connect(&url).await, connect(&url).await, connect(&url).await];
    root.client().batch_execute("BEGIN; UPDATE t SET id = 2; ALTER ROLE reader PASSWORD 'hunter2'").await.unwrap();
    let ours = async |session: &Session, waiting: usize| loop {
        let mut backends = activity(session, &Mask::Passwords).await.unwrap();
        backends.retain(|it| it.database == "chain");
        if backends.iter().filter(|it| !it.blocked_by.is_empty()).count() == waiting {
            return backends;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    };
    for (waiting, (session, sql)) in
        [(&middle, "ALTER TABLE t ADD x int"), (&last, "SELECT * FROM t")].into_iter().enumerate()
    {
        assert!(session.client().batch_execute(sql).now_or_never().is_none());
        ours(&watcher, waiting + 1).await;
    }

    let backends = ours(&watcher, 2).await;
    let (first, reader) = (&backends[0], backends.iter().find(|it| it.query.starts_with("SELECT")).unwrap());
    assert_eq!((first.blocks, first.state.as_str()), (2, "idle in transaction"));
    assert!(reader.root_blockers == [first.pid] && reader.blocked_by != [first.pid], "{reader:?}");
    assert_eq!(reader.wait.as_deref(), Some("AccessShareLock on public.t"));
    let listed = report(&watcher, Report::Activity { page: Page::default() }).await;
    assert!(listed["root_blockers"] == json!([first.pid]) && !listed.to_string().contains("hunter2"), "{listed}");

    let blocking =
        health(&watcher, &Mask::Passwords).await.unwrap().into_iter().find(|it| it.name == "blocking").unwrap();
    assert_eq!(blocking.fix_sql, [format!("SELECT pg_terminate_backend({})", first.pid)]);
    assert!(!blocking.evidence[0].to_string().contains("hunter2"));

    let unprivileged = connect(&SERVER.url_as("reader", "chain")).await;
    assert_eq!(ours(&unprivileged, 2).await[0].pid, first.pid);
    let listed = report(&unprivileged, Report::Activity { page: Page::default() }).await;
    assert!(listed["hidden"].as_str().unwrap().contains("pg_read_all_stats"));
    assert!(
        indicator(&unprivileged, "long_queries", Status::Unavailable).await.evidence[0]
            .to_string()
            .contains("pg_read_all_stats")
    );
}

#[tokio::test]
async fn slow_queries_are_ranked_and_masked() {
    let script = r#"CREATE SCHEMA "Odd place"; CREATE EXTENSION pg_stat_statements SCHEMA "Odd place" VERSION '1.7';
        SELECT generate_series(1, 5000); CREATE ROLE slow_role PASSWORD 'hunter2';
        SELECT 'SELECT 1 AS often' FROM generate_series(1, 300) \gexec"#;
    let session = database("slow", script).await;
    for _ in 0..2 {
        let by_calls = report(&session, slowest("calls")).await;
        assert_eq!(
            (&by_calls["statements"][0]["query"], &by_calls["statements"][0]["calls"]),
            (&json!("SELECT $1 AS often"), &json!(300))
        );
        let text = by_calls.to_string();
        assert!(
            text.contains("CREATE ROLE slow_role") && !text.contains("hunter2") && !text.contains("pg_proc"),
            "{text}"
        );
        assert_eq!(report(&session, slowest("rows")).await["statements"][0]["rows"], 5000);
        SERVER.psql("slow", "ALTER EXTENSION pg_stat_statements UPDATE").unwrap();
    }
    let page = Page { max_rows: 1, offset: 1, ..Page::default() };
    let second = report(&session, Report::SlowQueries { order_by: "rows".into(), page }).await;
    assert_eq!((each(&second["statements"], "rows"), &second["next_offset"]), (json!([300]), &json!(2)));
}
