use ide99_core::ErrorCode;

use super::*;
use crate::console::Transaction::{Failed, Idle, Open};

#[tokio::test]
async fn the_transaction_state_is_always_the_servers() {
    let setup = "CREATE TABLE t (a int UNIQUE DEFERRABLE INITIALLY DEFERRED);
        CREATE PROCEDURE p() LANGUAGE plpgsql AS 'BEGIN COMMIT; END'";
    let mut person = Person::in_new_database("states", setup);
    let script = [
        ("SELEC", Idle),
        ("CALL p()", Idle),
        ("COMMIT AND CHAIN", Idle),
        ("begin", Open),
        ("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", Open),
        ("SAVEPOINT s", Open),
        ("SELECT nope", Failed),
        ("SELECT 1", Failed),
        ("ROLLBACK WORK TO s", Open),
        ("COMMIT AND CHAIN", Open),
        ("PREPARE transaction AS SELECT 1", Open),
        ("COMMIT nonsense", Failed),
        ("ROLLBACK AND CHAIN", Open),
        ("INSERT INTO t VALUES (1), (1)", Open),
        ("COMMIT AND CHAIN", Idle),
        ("START TRANSACTION", Open),
        ("PREPARE TRANSACTION 'x'", Idle),
        ("BEGIN", Open),
        ("COMMIT PREPARED 'x'", Failed),
        ("END AND NO CHAIN", Idle),
    ];
    for (sql, expected) in script {
        let _ = person.run(sql).await;
        assert_eq!(person.console.transaction(), expected, "{sql}");
        let state = match expected {
            Idle => "idle",
            Open => "idle in transaction",
            Failed => "idle in transaction (aborted)",
        };
        until_backend("states", &format!("state = '{state}'")).await;
    }
}

#[tokio::test]
async fn a_commit_of_a_failed_transaction_says_rollback() {
    let mut person = Person::in_new_database("aborted", "");
    person.run("BEGIN").await.unwrap();
    person.run("SELECT 1 / 0").await.unwrap_err();
    assert_eq!(person.run("COMMIT").await.unwrap().tag, "ROLLBACK");
}

#[tokio::test]
async fn postgresql_enforces_the_read_only_switch() {
    let setup = "CREATE TABLE t (a int); CREATE FUNCTION w() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING a'";
    let mut person = Person { read_only: true, ..Person::in_new_database("frozen", setup) };
    person.run("SET work_mem = '7MB'").await.unwrap();
    assert_eq!(person.value("SHOW work_mem").await, "7MB");
    for opening in [&[][..], &["RESET ALL"], &["BEGIN"], &["BEGIN", "COMMIT AND CHAIN"]] {
        for write in [
            "INSERT INTO t VALUES (1)",
            "SELECT w()",
            "CREATE INDEX CONCURRENTLY ON t (a)",
            "ALTER SYSTEM SET work_mem = '1MB'",
            "DO $$BEGIN COMMIT; INSERT INTO t VALUES (1); END$$",
        ] {
            for sql in opening {
                person.run(sql).await.unwrap();
            }
            assert!(person.run(write).await.unwrap_err().sqlstate.is_some(), "{write}");
            person.run("COMMIT").await.unwrap();
        }
    }
    assert_eq!(person.value("SELECT count(*) FROM t").await, "0");
}

#[tokio::test]
async fn a_restart_is_survived_and_a_lost_transaction_is_reported() {
    let server = Cluster::start().unwrap();
    server.psql("postgres", "CREATE TABLE t (a int)").unwrap();
    let mut person = Person::at(&server.url("postgres"));
    let browser = crate::console::Browser::new(connector(&server.url("postgres")));
    let restart = async |person: &Person| {
        server.restart().unwrap();
        while !person.console.session.as_ref().unwrap().is_closed() {
            tokio::task::yield_now().await;
        }
    };
    person.run("SELECT 1").await.unwrap();
    browser.catalog().await.unwrap();
    restart(&person).await;
    assert_eq!(browser.catalog().await.unwrap().search_path[1], "public");
    let (done, seen) = person.watch("BEGIN").await;
    assert!(done.is_ok() && seen.notices[0].starts_with("Reconnected"));

    restart(&person).await;
    assert_eq!(person.console.transaction(), Failed);
    assert!(person.run("INSERT INTO t VALUES (1)").await.unwrap_err().message.contains("rolled back"));
    assert_eq!(person.value("SELECT count(*) FROM t").await, "0");

    let failure = person.run("SELECT pg_terminate_backend(pg_backend_pid())").await.unwrap_err();
    assert_eq!(failure.code, ErrorCode::OutcomeUnknown);
    assert_eq!(person.value("SELECT 1").await, "1");
}
