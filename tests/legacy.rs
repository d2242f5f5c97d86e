//! Old databases and by_column grants, as an agent meets them.

use serde_json::json;

use crate::support::{Agent, Db, Ide};

#[test]
fn an_agent_reads_and_writes_a_sql_ascii_database() {
    let db = Db::new("CREATE DATABASE latin ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0");
    let db = Db { name: "latin".to_owned(), ..db };
    db.sql(r"CREATE TABLE t AS SELECT E'caf\xe9' AS a; COMMENT ON TABLE t IS E'\xe9t\xe9'");
    assert_eq!(Agent::serve(&db.url()).value("TABLE t"), "caf\u{fffd}");
    let ide = Ide::open(&format!("{}?client_encoding=LATIN1", db.url()));
    let mut agent = ide.trusted_agent();
    assert!(agent.call("schema_describe", json!({"table": "t"})).to_string().contains("été"));
    let update = json!({"sql": "UPDATE t SET a = 'thé' WHERE a = 'café' RETURNING a"});
    assert_eq!(ide.approve(&mut agent, "db_query_write", update)["rows"], json!([["thé"]]));
    assert_eq!((agent.value("TABLE t"), db.sql("SELECT a::bytea FROM t")), ("thé".into(), r"\x7468e9".into()));
}

#[test]
fn column_grants_are_listed() {
    let db = Db::new(
        r#"CREATE TABLE t (a int, "B" int, c int); CREATE ROLE by_column LOGIN;
        GRANT SELECT (a, "B"), UPDATE (c), DELETE ON t TO by_column"#,
    );
    let described =
        Agent::serve(&db.cluster.url_as("by_column", &db.name)).call("schema_describe", json!({"table": "t"}));
    assert_eq!(described["your_privileges"], r#"select (a, "B"), update (c), delete"#);
}
