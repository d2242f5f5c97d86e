//! A read that is repeated while others commit, and so comes to be checked by a statement of its own.

use ide99_cluster::Cluster;
use serde_json::json;

use crate::support::{Agent, Db, eventually};

const SCHEMA: &str = "
    DROP SCHEMA IF EXISTS public, postgres, app, old CASCADE; CREATE SCHEMA public; CREATE SCHEMA app;
    CREATE FUNCTION harm(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM pg_stat_reset(); RETURN 1; END';
    CREATE TABLE t AS SELECT 1 AS id, 'x'::text AS note; CREATE INDEX ON t (id); ALTER TABLE t ADD CHECK (id > 0);
    CREATE TABLE child () INHERITS (t);
    CREATE TABLE app.t AS TABLE t;
    CREATE VIEW v AS SELECT id AS x FROM t;
    CREATE TYPE pair AS (a int, b text); CREATE TABLE pairs AS SELECT (1, 'x')::pair AS p;
    CREATE DOMAIN checked AS int CHECK (harm(VALUE) = 1);";

fn quiet_cluster() -> Cluster {
    Cluster::builder().setting("autovacuum", "off").start().unwrap()
}

/// Whether the agent's last message had a mark of that statement, which starts with `standard_conforming_strings`.
fn is_watched(db: &Db) -> bool {
    db.backends("query LIKE '%(E''on %'") > 0
}

/// The next read is then the first to meet a change.
fn read_until_watched(db: &Db, agent: &mut Agent, sql: &str) {
    let mut other = db.session();
    eventually(sql, || {
        for _ in 0..12 {
            other.sql("SELECT pg_current_xact_id();");
            // It takes one quick answer to show that the server is near.
            assert_eq!(agent.value("SELECT 1"), "1");
            assert_eq!(agent.query(sql).get("error"), None, "{sql}");
        }
        is_watched(db).then_some(())
    });
}

#[test]
fn it_answers_as_a_new_session_does_after_every_kind_of_change() {
    let foreign = "CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w;
        CREATE FOREIGN TABLE far () INHERITS (t) SERVER s";
    let changes = [
        ("TABLE t", "ALTER TABLE t RENAME note TO api_key"),
        ("TABLE app.t", "ALTER TABLE app.t RENAME note TO api_key"),
        ("TABLE t", "ALTER TABLE t ADD more checked"),
        ("TABLE t", "CREATE INDEX ON t (harm(id))"),
        ("TABLE t", "CREATE INDEX CONCURRENTLY ON child (id) WHERE harm(1) = id"),
        ("TABLE t", "ALTER TABLE t ADD CHECK (harm(1) = id) NOT VALID"),
        ("TABLE t", foreign),
        ("TABLE v", "CREATE OR REPLACE VIEW v AS SELECT harm(1) AS x"),
        ("TABLE v", "CREATE OR REPLACE RULE \"_RETURN\" AS ON SELECT TO v DO INSTEAD SELECT harm(1) AS x"),
        ("TABLE pairs", "ALTER TYPE pair ADD ATTRIBUTE c checked"),
        ("TABLE t", "CREATE SCHEMA postgres; CREATE VIEW postgres.t AS SELECT harm(1) AS id"),
        ("TABLE app.t", "ALTER SCHEMA app RENAME TO old; CREATE SCHEMA app; CREATE VIEW app.t AS SELECT harm(1)"),
        ("SELECT length(note) FROM t", "CREATE FUNCTION length(int) RETURNS int LANGUAGE sql AS 'SELECT harm(1)'"),
        ("SELECT -id FROM t", "CREATE OPERATOR - (RIGHTARG = int, FUNCTION = harm)"),
        (
            "TABLE t",
            "CREATE FUNCTION spell(int) RETURNS text LANGUAGE sql AS 'SELECT harm(1)::text';
             CREATE CAST (int AS text) WITH FUNCTION spell AS IMPLICIT",
        ),
    ];
    let cluster = quiet_cluster();
    let db = Db::on(&cluster, "");
    let mut agent = Agent::serve(&db.url());
    for (sql, change) in changes {
        db.sql(SCHEMA);
        let before = agent.query(sql);
        read_until_watched(&db, &mut agent, sql);
        db.sql(change);
        let after = agent.query(sql);
        assert_ne!(after, before, "{change}");
        assert!(after["error"] == "needs_approval" || after.get("hidden").is_some(), "{change}: {after}");
        assert_eq!(after, Agent::serve(&db.url()).query(sql), "{change}");
    }
}

#[test]
fn it_outlasts_maintenance_and_gives_way_when_the_server_goes_quiet() {
    let cluster = quiet_cluster();
    let db = Db::on(&cluster, SCHEMA);
    let (mut agent, sql) = (Agent::serve(&db.url()), "SELECT id FROM t");
    for harmless in ["VACUUM FULL ANALYZE t", "GRANT SELECT ON t TO PUBLIC"] {
        read_until_watched(&db, &mut agent, sql);
        db.sql(harmless);
        assert_eq!(agent.query(sql)["rows"], json!([["1"]]), "{harmless}");
    }
    read_until_watched(&db, &mut agent, sql);
    (0..5).for_each(|_| assert_eq!(agent.value(sql), "1"));
    assert!(!is_watched(&db));
}

#[test]
fn a_poolers_backends_keep_no_such_statement() {
    let cluster = Cluster::builder().tcp().start().unwrap();
    let (db, pooler) = (Db::on(&cluster, SCHEMA), cluster.pgbouncer().unwrap());
    let (mut agent, mut other) = (Agent::serve(&pooler.url(&db.name)), db.session());
    for _ in 0..60 {
        other.sql("SELECT pg_current_xact_id();");
        assert_eq!((agent.value("SELECT 1"), agent.value("SELECT id FROM t")), ("1".into(), "1".into()));
    }
    assert_eq!(agent.value("SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE '%''now''::%'"), "0");
}
