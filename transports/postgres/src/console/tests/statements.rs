use ide99_core::ErrorCode;

use super::*;
use crate::console::Transaction;

#[tokio::test]
async fn rows_come_as_psql_prints_them_with_types() {
    let mut person = Person::in_new_database("rows", "CREATE TYPE mood AS ENUM ('ok')");
    let (done, seen) = person.watch("SELECT 1.50 AS n, '' AS e, NULL::int AS z, 'ok'::mood, ARRAY['я'] AS a").await;
    assert_eq!(done.unwrap().tag, "SELECT 1");
    assert_eq!(seen.columns, ["n numeric", "e text", "z int4", "mood mood", "a _text"]);
    assert_eq!(seen.rows, [[Some("1.50"), Some(""), None, Some("ok"), Some("{я}")].map(|it| it.map(str::to_owned))]);

    let (_, seen) = person.watch("SELECT generate_series(1, 50000)").await;
    assert!(seen.rows.iter().map(|row| row[0].clone().unwrap()).eq((1..=50_000).map(|n| n.to_string())));
    assert_eq!(person.watch("SELECT FROM generate_series(1, 3)").await.1.rows.len(), 3);
    assert_eq!(person.value("COPY (SELECT 1, 'a,b') TO STDOUT (FORMAT csv)").await, "1,\"a,b\"");
}

#[tokio::test]
async fn tags_are_the_ones_that_postgresql_gives() {
    let mut person = Person::in_new_database("tags", "");
    for (sql, tag) in [
        ("create unlogged table t (a int)", "CREATE TABLE"),
        ("/* x */ INSERT INTO t VALUES (1), (2)", "INSERT 2"),
        ("WITH one AS (SELECT 1) UPDATE t SET a = 3 WHERE a = 1 RETURNING a", "UPDATE 1"),
        ("CREATE UNIQUE INDEX CONCURRENTLY ON t (a)", "CREATE INDEX"),
        ("(TABLE t)", "SELECT 2"),
        ("WITH gone (a) AS (DELETE FROM t WHERE false RETURNING a) SELECT FROM t FOR UPDATE", "SELECT 2"),
        ("COPY (SELECT a FROM t stdin) TO STDOUT", "COPY 2"),
        ("PREPARE transaction AS SELECT 1", "PREPARE"),
        ("DROP MATERIALIZED VIEW IF EXISTS m", "DROP MATERIALIZED VIEW"),
        ("VACUUM t", "VACUUM"),
        ("TRUNCATE t", "TRUNCATE TABLE"),
    ] {
        assert_eq!(person.run(sql).await.unwrap().tag, tag);
    }
}

#[tokio::test]
async fn errors_point_into_the_statement_and_notices_arrive() {
    let mut person = Person::in_new_database("errors", "CREATE TABLE t (a int)");
    let failure = person.run("SELECT 'я', nope FROM t").await.unwrap_err();
    assert_eq!((failure.sqlstate.as_deref(), failure.position), (Some("42703"), Some(13)));
    let (done, seen) = person.watch("DO $$BEGIN RAISE NOTICE 'first'; RAISE 'then'; END$$").await;
    assert_eq!((done.unwrap_err().message.as_str(), seen.notices), ("then", vec!["first".to_owned()]));
    assert_eq!(person.run("SELECT '\0'").await.unwrap_err().code, ErrorCode::Refused);
    assert_eq!(person.value("SELECT 1").await, "1");
}

#[tokio::test]
async fn a_full_channel_holds_the_server_and_closing_it_cancels() {
    let mut person = Person::in_new_database("cancel", "");
    let pid = person.value("SELECT pg_backend_pid()").await;
    for (sql, waits_for) in
        [("SELECT generate_series(1, 1e12::int8)", "ClientWrite"), ("SELECT pg_sleep(600)", "PgSleep")]
    {
        let (sender, receiver) = mpsc::channel(2);
        let stop = async {
            until_backend("cancel", &format!("wait_event = '{waits_for}'")).await;
            drop(receiver);
        };
        let (result, ()) = tokio::join!(person.console.run(permit(sql, false), "", sender), stop);
        assert_eq!(result.unwrap_err().code, ErrorCode::Cancelled);
        assert_eq!(person.console.transaction(), Transaction::Idle);
        assert_eq!(person.value("SELECT pg_backend_pid() FROM pg_sleep(0.05)").await, pid);
    }
}

#[tokio::test]
async fn cancelling_a_wait_for_a_lock_leaves_the_write_undone() {
    let mut holder = Person::in_new_database("locked", "CREATE TABLE t (a int)");
    holder.run("BEGIN").await.unwrap();
    holder.run("LOCK t").await.unwrap();
    let mut person = Person::at(&SERVER.url("locked"));
    let (sender, receiver) = mpsc::channel(2);
    let stop = async {
        until_backend("locked", "wait_event_type = 'Lock'").await;
        drop(receiver);
    };
    let (result, ()) =
        tokio::join!(person.console.run(permit("INSERT INTO t VALUES (1) RETURNING a", false), "", sender), stop);
    assert_eq!(result.unwrap_err().code, ErrorCode::Cancelled);
    holder.run("ROLLBACK").await.unwrap();
    assert_eq!(person.value("SELECT count(*) FROM t").await, "0");
}

#[tokio::test]
async fn it_works_through_a_transaction_pooler() {
    drop(Person::in_new_database(
        "pooled",
        "CREATE TABLE t (a int); CREATE TYPE a AS ENUM (); CREATE TYPE b AS ENUM ()",
    ));
    let pooler = SERVER.pgbouncer().unwrap();
    let mut reader = Person { read_only: true, ..Person::at(&pooler.url("pooled")) };
    let mut writer = Person::at(&pooler.url("pooled"));
    for count in ["1", "2"] {
        assert!(reader.run("INSERT INTO t VALUES (1)").await.is_err());
        writer.run("INSERT INTO t VALUES (1)").await.unwrap();
        let (_, seen) = reader.watch("SELECT count(*) FROM t").await;
        assert_eq!((seen.columns[0].as_str(), seen.rows[0][0].as_deref()), ("count int8", Some(count)));
    }
    // Several backends, handed out in turn.
    let mut others: Vec<_> = (0..3).map(|_| Person::at(&pooler.url("pooled"))).collect();
    for sql in ["BEGIN", "COMMIT"] {
        for other in &mut others {
            other.run(sql).await.unwrap();
        }
    }
    for kind in ["a", "b", "_a", "_b"] {
        assert_eq!(writer.watch(&format!("SELECT NULL::{kind} AS c")).await.1.columns, [format!("c {kind}")]);
        assert_eq!(writer.feed("COPY t FROM stdin", "7\n8\n").await.0.unwrap().tag, "COPY 2");
        assert_eq!(writer.feed("COPY missing FROM stdin", "7\n").await.0.unwrap_err().code, ErrorCode::SqlError);
        assert_eq!(writer.value("COPY t TO stdout").await, "1");
        assert_eq!(writer.value("SELECT count(*) FROM pg_prepared_statements").await, "0");
    }
}

#[test]
fn the_futures_can_be_spawned() {
    fn is_send(_: impl Send) {}
    is_send(Console::new(connector(""), Memory::default()).run(permit("", false), "", mpsc::channel(1).0));
    let browser = crate::console::Browser::new(connector(""));
    is_send((browser.catalog(), browser.source(&Default::default()), browser.health(), browser.activity()));
}
