//! Sessions that are lost, stuck, scarce, or in another encoding.

use std::process::Command;

use ide99_core::ErrorCode;

use super::*;
use crate::console::Browser;

const TWINS: &str = "CREATE TABLE t (a text); INSERT INTO t VALUES ('public');
    CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 's' AS a; GRANT USAGE ON SCHEMA s TO PUBLIC; GRANT ALL ON t, s.t TO PUBLIC;
    CREATE FUNCTION enter() RETURNS void LANGUAGE plpgsql AS 'BEGIN SET search_path = s; END'";

async fn cut_off(person: &Person, database: &str) {
    let end = format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{database}'");
    SERVER.psql("postgres", &end).unwrap();
    while !person.console.session.as_ref().unwrap().is_closed() {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn a_new_session_is_set_up_as_the_lost_one_was_or_the_statement_stops() {
    drop(Person::in_new_database("twins", &format!("{TWINS}; CREATE ROLE clerk; CREATE ROLE passing")));
    for (earlier, expected) in [
        ("SELECT count(*) FROM t", Some("public postgres")),
        ("SET search_path = s; SET ROLE clerk", Some("s clerk")),
        ("SELECT pg_catalog.set_config('search_path', 's', false)", Some("s postgres")),
        ("SET SCHEMA 's'; RESET ALL; SET SESSION AUTHORIZATION clerk", Some("public clerk")),
        ("SET search_path = s; SET search_path = public; SET search_path = s", Some("s postgres")),
        ("BEGIN; SET search_path = s; SET LOCAL ROLE clerk; COMMIT", Some("s postgres")),
        ("BEGIN; SET search_path = s; ROLLBACK", Some("public postgres")),
        ("BEGIN; SET search_path = s; SELECT 1 / 0; COMMIT", Some("public postgres")),
        ("SET search_path = s; CREATE TEMP TABLE u (); DISCARD ALL", Some("public postgres")),
        ("BEGIN; SET search_path = s; SAVEPOINT p; ROLLBACK TO p; COMMIT", None),
        ("CREATE TEMP TABLE t (a text)", None),
        ("SELECT set_config('search_path', lower('S'), false)", None),
        ("SELECT enter()", None),
        ("DO 'BEGIN SET search_path = s;END'", None),
        ("EXPLAIN ANALYZE SELECT enter()", None),
        ("UPDATE pg_settings SET setting = 's' WHERE name = 'search_path'", None),
        ("SET ROLE passing", None),
    ] {
        let mut person = Person::at(&SERVER.url("twins"));
        for sql in earlier.split("; ") {
            assert_eq!(person.run(sql).await.is_ok(), !sql.contains("/ 0"), "{sql}");
        }
        cut_off(&person, "twins").await;
        if earlier.ends_with("passing") {
            SERVER.psql("twins", "DROP ROLE passing").unwrap();
        }
        let (result, seen) = person.watch("UPDATE t SET a = a RETURNING a || ' ' || current_user").await;
        assert_eq!(seen.rows.first().and_then(|row| row[0].as_deref()), expected, "{earlier}: {result:?}");
        if let Err(failure) = result {
            assert!(failure.message.ends_with("Nothing ran."), "{failure}");
            assert_eq!(person.value("TABLE t").await, "public");
        }
    }
}

#[tokio::test]
async fn a_read_on_the_new_session_does_not_excuse_the_write_after_it() {
    let mut person = Person::in_new_database("read_first", TWINS);
    person.run("SELECT enter()").await.unwrap();
    cut_off(&person, "read_first").await;
    assert_eq!(person.value("TABLE t").await, "public");
    assert!(person.run("DELETE FROM t").await.unwrap_err().message.ends_with("Nothing ran."));
    assert_eq!(person.run("DELETE FROM t").await.unwrap().tag, "DELETE 1");
}

#[tokio::test]
async fn a_new_session_is_not_left_in_an_encoding_that_the_lost_one_set() {
    let mut person = Person::in_new_database("encoding_again", "");
    for change in ["SET SESSION client_encoding = 'LATIN1'", "SELECT set_config('client_encoding', 'WIN1251', false)"] {
        person.run(change).await.unwrap();
        cut_off(&person, "encoding_again").await;
        assert_eq!(person.value("SELECT length('é')").await, "1", "{change}");
    }
}

#[tokio::test]
async fn text_survives_a_change_of_client_encoding() {
    let mut person = Person::in_new_database("encodings", "CREATE TABLE t AS SELECT 'é' AS a");
    for change in
        ["SET client_encoding = 'LATIN1'", "DO 'BEGIN SET NAMES ''LATIN1''; END'", "BEGIN", "SET LOCAL NAMES 'WIN1252'"]
    {
        let (_, seen) = person.watch(change).await;
        assert_eq!(seen.notices.len(), usize::from(change != "BEGIN"));
        assert_eq!(person.value("SELECT a || 'я' FROM t").await, "éя");
    }
    let (_, seen) = person.watch("SELECT set_config('client_encoding', 'LATIN1', false), a FROM t").await;
    assert!(seen.rows[0][1].is_some() && seen.notices[0].contains("not sent as UTF-8"), "{seen:?}");
}

#[tokio::test]
async fn a_sql_ascii_database_is_read_and_written_in_the_encoding_named() {
    SERVER.psql("postgres", "CREATE DATABASE raw ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0").unwrap();
    SERVER.psql("raw", r"CREATE TABLE t AS SELECT E'caf\xe9' AS a, NULL AS b, E'\xc3\xa9' AS c").unwrap();
    let url = |encoding: &str| format!("{}?client_encoding={encoding}", SERVER.url("raw"));
    let cells = |cells: [Option<&str>; 3]| vec![cells.map(|cell| cell.map(str::to_owned)).to_vec()];
    assert_eq!(Person::at(&url("")).watch("TABLE t").await.1.rows, cells([Some("caf\u{fffd}"), None, Some("é")]));
    let mut person = Person::at(&url("LATIN1"));
    person.run("RESET ALL").await.unwrap();
    let (_, seen) = person.watch("SELECT a AS é, b, c FROM t WHERE a = 'café'").await;
    assert_eq!((&*seen.columns[0], seen.rows), ("é text", cells([Some("café"), None, Some("Ã©")])));
    person.feed("COPY t (a) FROM stdin", "né\n").await.0.unwrap();
    assert_eq!(person.value("SELECT max(a::bytea::text) FROM t").await, r"\x6ee9");
    assert!(person.run("SELECT 'é'::int").await.unwrap_err().message.contains('é'));
    for (sql, input) in [("INSERT INTO t VALUES ('я')", ""), ("COPY t (a) FROM stdin", "я\n")] {
        assert!(person.feed(sql, input).await.0.unwrap_err().message.contains("cannot be written in"), "{sql}");
    }
    assert_eq!(person.value("SELECT count(*) FROM t").await, "2");
    assert!(Person::at(&url("SJIS")).run("TABLE t").await.unwrap_err().message.contains("one byte a character"));
}

/// Goes on when dropped.
struct Stopped(String);

impl Stopped {
    fn backend(pid: String) -> Self {
        assert!(Command::new("kill").args(["-STOP", &pid]).status().unwrap().success());
        Self(pid)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        let _ = Command::new("kill").args(["-CONT", &self.0]).status();
    }
}

#[tokio::test]
async fn a_stopped_backend_is_given_up_after_a_few_cancels() {
    let server = Cluster::builder().setting("log_connections", "on").start().unwrap();
    let connections = || std::fs::read_to_string(server.dir().join("server.log")).unwrap().matches("received").count();
    let mut person = Person::at(&server.url("postgres"));
    let _stopped = Stopped::backend(person.value("SELECT pg_backend_pid()").await);
    let (before, (sender, receiver)) = (connections(), mpsc::channel(1));
    let cancel = async {
        tokio::time::sleep(Duration::from_millis(50)).await;
        drop(receiver);
    };
    let (result, ()) = tokio::join!(person.console.run(permit("SELECT 1", false), "", sender), cancel);
    assert!(result.unwrap_err().message.contains("did not answer the cancel"));
    assert!((1..=5).contains(&(connections() - before)));
    assert_eq!(person.value("SELECT 2").await, "2");
}

#[tokio::test]
async fn health_and_the_tree_give_a_stopped_backend_up_and_start_afresh() {
    drop(Person::in_new_database("stuck", ""));
    let browser = Browser::new(connector(&SERVER.url("stuck")));
    browser.catalog().await.unwrap();
    let pid = SERVER
        .psql("postgres", "SELECT pid FROM pg_stat_activity WHERE datname = 'stuck' AND application_name = 'ide99'");
    let _stopped = Stopped::backend(pid.unwrap());
    let mut impatient = browser.clone();
    impatient.patience = Duration::from_millis(200);
    assert_eq!(impatient.health().await.unwrap_err().code, ErrorCode::Timeout);
    assert_eq!(browser.catalog().await.unwrap().search_path[1], "public");
}

#[tokio::test]
async fn the_tree_and_the_editor_take_turns_on_one_connection_unless_a_session_would_lose_by_it() {
    drop(Person::in_new_database("scarce", "CREATE ROLE single LOGIN CONNECTION LIMIT 1"));
    let connector = connector(&SERVER.url_as("single", "scarce"));
    let browser = Browser::new(connector.clone());
    browser.catalog().await.unwrap();
    let mut person = Person { console: Console::new(connector, Memory::default()), read_only: false };
    tokio::join!(person.run("SET work_mem = '5MB'"), browser.make_way()).0.unwrap();
    let schemas = async |person: &mut Person| {
        tokio::select! {
            never = person.console.make_way(Duration::from_secs(600)) => match never {},
            schemas = browser.catalog() => schemas,
        }
    };
    schemas(&mut person).await.unwrap();
    let (_, seen) = person.watch("SHOW work_mem").await;
    assert_eq!((seen.rows[0][0].as_deref(), seen.notices.len()), (Some("5MB"), 0));
    person.run("PREPARE p AS SELECT 1").await.unwrap();
    assert!(schemas(&mut person).await.unwrap_err().message.contains("raise the CONNECTION LIMIT"));
    assert_eq!(person.value("EXECUTE p").await, "1");
}

#[tokio::test]
async fn every_notice_is_passed_on_or_counted() {
    let flood = "DO 'BEGIN FOR n IN 1..5000 LOOP RAISE NOTICE ''%'', n; END LOOP; END'";
    let (_, seen) = Person::at(&SERVER.url("postgres")).watch(flood).await;
    assert_eq!((&*seen.notices[399], seen.notices.len() as u64 + seen.left_out), ("400", 5000));
}
