//! DDL that would get at hidden values through code that is already there.

use serde_json::json;

use crate::support::{Agent, Db, Ide, assert_contains};

const SCHEMA: &str = "
    CREATE FUNCTION inner_test(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN true; END';
    CREATE FUNCTION outer_test(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN inner_test($1); END';
    CREATE FUNCTION hashed(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT md5($1)';
    CREATE FUNCTION strong(text) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT true';
    CREATE FUNCTION positive(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT true';
    CREATE DOMAIN phrase AS text CHECK (strong(VALUE));
    CREATE TABLE keys (id int PRIMARY KEY CHECK (positive(id)), name text, api_key text CHECK (outer_test(api_key)), password phrase);
    CREATE INDEX ON keys (hashed(api_key));
    INSERT INTO keys VALUES (1, 'one', 'k', 'p');
    CREATE TABLE uses (key int); CREATE TABLE versions (name text);
    CREATE TABLE events (id int, api_key text) PARTITION BY RANGE (id);";

#[test]
fn code_that_is_handed_the_values_cannot_be_replaced() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let replacing =
        |signature: &str| format!("CREATE OR REPLACE FUNCTION {signature} IMMUTABLE LANGUAGE sql AS 'SELECT NULL'");
    let child = "CREATE TABLE first PARTITION OF events FOR VALUES FROM (0) TO (9)";
    for withheld in [
        replacing("outer_test(text) RETURNS bool"),
        replacing("inner_test(text) RETURNS bool"),
        replacing("inner_test(varchar) RETURNS bool"),
        replacing("hashed(text) RETURNS text"),
        replacing("strong(text) RETURNS bool"),
        "ALTER DOMAIN phrase ADD CHECK (VALUE::int > 0)".to_owned(),
        "ALTER DOMAIN phrase SET NOT NULL".to_owned(),
        "ALTER TABLE keys ADD more int DEFAULT 5; SELECT * FROM keys".to_owned(),
        format!("{child}; INSERT INTO versions SELECT api_key FROM first"),
        format!("{}; INSERT INTO versions SELECT api_key FROM uses", child.replace("first", "other.uses")),
    ] {
        assert_eq!(agent.call("db_ddl", json!({"sql": withheld, "dry_run": true}))["error"], "withheld", "{withheld}");
    }
    for allowed in [
        "CREATE OR REPLACE FUNCTION positive(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 > 0'".to_owned(),
        "ALTER DOMAIN phrase SET DEFAULT 'x'".to_owned(),
        "INSERT INTO uses SELECT 1 WHERE EXISTS (SELECT * FROM keys)".to_owned(),
        format!("{child}; INSERT INTO versions VALUES ('1')"),
    ] {
        assert_eq!(ide.approve(&mut agent, "db_ddl", json!({"sql": allowed}))["committed"], true, "{allowed}");
    }
}

#[test]
fn a_star_can_be_grouped_by_its_key() {
    let db = Db::new(SCHEMA);
    let mut agent = Agent::serve(&db.url());
    let joined = agent.query("SELECT k.*, count(u.key) FROM keys k LEFT JOIN uses u ON u.key = k.id GROUP BY k.id");
    assert_eq!(joined["rows"], json!([["1", "one", null, null, "0"]]), "{joined}");
    assert_eq!(agent.query("SELECT * FROM keys GROUP BY id")["rows"], json!([["1", "one", null, null]]));
    assert_eq!(agent.query("SELECT k.*, max(k::text) FROM keys k GROUP BY id")["error"], "withheld");
    assert_contains(&agent.call("db_explain", json!({"sql": "SELECT * FROM keys WHERE id = $1"}))["hidden"], "api_key");
}
