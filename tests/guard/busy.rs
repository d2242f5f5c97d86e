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
    CREATE DOMAIN checked AS int CHECK (harm(VALUE) = 1);
    CREATE TABLE parts (id int) PARTITION BY LIST (id); CREATE TABLE leaf PARTITION OF parts FOR VALUES IN (1);
    CREATE FUNCTION less(int, text) RETURNS bool LANGUAGE sql AS 'SELECT harm(1) = 1';
    CREATE OPERATOR <# (LEFTARG = int, RIGHTARG = text, FUNCTION = less);
    CREATE FUNCTION compare(int, text) RETURNS int LANGUAGE sql AS 'SELECT harm(1)';";
const ABOVE_PARTS: &str = "CREATE TABLE top (id int) PARTITION BY LIST ((id + harm(1)));
    ALTER TABLE top ATTACH PARTITION parts DEFAULT";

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
    let changes = [
        ("TABLE t", "ALTER TABLE t RENAME note TO api_key"),
        ("TABLE app.t", "ALTER TABLE app.t RENAME note TO api_key"),
        ("TABLE t", "ALTER TABLE t ADD more checked"),
        ("TABLE t", "CREATE INDEX ON t (harm(id))"),
        ("TABLE t", "CREATE INDEX CONCURRENTLY ON child (id) WHERE harm(1) = id"),
        ("TABLE t", "ALTER TABLE t ADD CHECK (harm(1) = id) NOT VALID"),
        ("TABLE t", "CREATE FOREIGN TABLE far () INHERITS (t) SERVER s"),
        ("TABLE child", "ALTER TABLE t RENAME TO secrets"),
        ("TABLE child", "CREATE TABLE secrets (note text); ALTER TABLE t INHERIT secrets"),
        ("TABLE app.t", "CREATE TABLE secrets (note text); ALTER TABLE app.t INHERIT secrets"),
        ("TABLE leaf", ABOVE_PARTS),
        ("TABLE t", "ALTER OPERATOR FAMILY integer_ops USING btree ADD OPERATOR 1 <# (int, text)"),
        ("TABLE t", "ALTER OPERATOR FAMILY integer_ops USING btree ADD FUNCTION 1 (int, text) compare(int, text)"),
        (
            "TABLE t",
            "CREATE FUNCTION digest(point) RETURNS int LANGUAGE sql AS 'SELECT harm(1)';
             CREATE OPERATOR CLASS points DEFAULT FOR TYPE point USING hash AS FUNCTION 1 digest(point)",
        ),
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
    let db = Db::on(&cluster, "CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w");
    let newcomer = || Agent::serve_with(&db.url(), &["--hide", "secrets"]);
    let mut agent = newcomer();
    for ((sql, change), is_frequent) in changes.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        db.sql(SCHEMA);
        let before = agent.query(sql);
        assert_eq!((before.get("error"), before.get("hidden")), (None, None), "{change}");
        if is_frequent {
            read_until_watched(&db, &mut agent, sql);
        }
        db.sql(change);
        let after = agent.query(sql);
        assert!(after["error"] == "needs_approval" || after.get("hidden").is_some(), "{change}: {after}");
        assert_eq!(after, newcomer().query(sql), "{change}");
    }
}

/// Some versions leave a session's path as it was until something makes it look again, as the guard's own queries do.
#[test]
fn no_check_misses_a_schema_that_a_new_membership_puts_on_the_path() {
    let cluster = quiet_cluster();
    let db = Db::on(&cluster, SCHEMA);
    db.sql(
        "CREATE ROLE reader LOGIN; CREATE ROLE team; ALTER ROLE reader SET search_path = app, public;
         DROP TABLE app.t; CREATE VIEW app.t AS SELECT harm(1) + 1 AS id;
         CREATE FUNCTION own(int) RETURNS int LANGUAGE sql AS 'SELECT $1';
         GRANT USAGE ON SCHEMA public TO reader; GRANT USAGE ON SCHEMA app TO team; GRANT SELECT ON t, app.t TO reader",
    );
    let plain = "SELECT id FROM t";
    for (sql, is_frequent, reads) in
        [(plain, true, 0), (plain, true, 6), (plain, false, 6), ("SELECT own(id) FROM t", false, 1)]
    {
        let mut agent = Agent::serve(&cluster.url_as("reader", &db.name));
        assert_eq!(agent.value(sql), "1");
        if is_frequent {
            read_until_watched(&db, &mut agent, sql);
        }
        db.sql("GRANT team TO reader");
        for _ in 0..reads {
            let reply = agent.query(sql);
            assert!(reply["error"] == "needs_approval" || reply["rows"] == json!([["1"]]), "{sql}: {reply}");
        }
        assert_eq!(agent.value("SELECT current_schema()"), "app");
        assert_eq!(agent.query(sql)["error"], "needs_approval", "{sql}, {is_frequent}, {reads}");
        db.sql("REVOKE team FROM reader");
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
