use ide99_core::Tier;

use super::inspector::Inspector;
use crate::support::Db;

const SCHEMA: &str = "
    CREATE TABLE t (id int);
    CREATE FUNCTION size_of(name text) RETURNS bigint LANGUAGE plpgsql AS
      $$ DECLARE n bigint; BEGIN EXECUTE 'SELECT count(*) FROM ' || name INTO n; RETURN n; END $$;
    CREATE FUNCTION as_xml(name text) RETURNS xml LANGUAGE sql AS $$ SELECT query_to_xml('TABLE ' || name, true, true, '') $$;
    CREATE FUNCTION as_tenant() RETURNS text LANGUAGE sql AS $$ SELECT set_config('app.tenant', '1', true) $$;
    CREATE FUNCTION in_c(int, float8, float8) RETURNS SETOF float8 LANGUAGE c AS '$libdir/tablefunc', 'normal_rand';
    CREATE VIEW sizes AS SELECT size_of('t'), as_xml('t')::text;
    CREATE FUNCTION clears(name text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('UPDATE %I SET id = 1 WHERE id = 2', name); END $$;
    CREATE FUNCTION logs(q text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (1); EXECUTE q; END $$;
    CREATE FUNCTION resets(q text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_stat_reset(); EXECUTE q; END $$;
    CREATE FUNCTION unlinks() RETURNS int LANGUAGE sql AS 'SELECT lo_unlink(1)';
    CREATE EXTENSION tablefunc;";

#[test]
fn trust_is_offered_only_where_it_would_make_a_plain_read() {
    let db = Db::new(SCHEMA);
    let inspector = Inspector::new(&db.url());
    for (sql, expected) in [
        ("SELECT size_of('t')", &["public.size_of(text)"][..]),
        ("TABLE sizes", &["public.as_xml(text)", "public.size_of(text)"]),
        ("SELECT as_tenant()", &["public.as_tenant()"]),
        ("SELECT in_c(1, 0, 1)", &["public.in_c(integer,double precision,double precision)"]),
        ("SELECT clears('t')", &[]),
        ("SELECT logs('')", &[]),
        ("SELECT resets('')", &[]),
        ("SELECT unlinks()", &[]),
        ("SELECT size_of('t'), unlinks()", &[]),
        ("SELECT query_to_xml('TABLE ' || 't', true, true, '')", &[]),
        ("SELECT crosstab2('TABLE ' || 't')", &[]),
        ("INSERT INTO t SELECT size_of('t')", &[]),
    ] {
        let asked = inspector.inspect(sql);
        assert!(asked.verdict.tier() > Tier::Read, "{sql}");
        assert_eq!(Vec::from_iter(asked.trustable.iter().map(|it| it.signature.as_str())), expected, "{sql}");
        let trusting = inspector.trusting(&asked.trustable, sql);
        assert_eq!(trusting.verdict.tier() == Tier::Read, !expected.is_empty(), "{sql}");
        assert_eq!(trusting.trustable, []);
    }
}

#[test]
fn trust_covers_one_definition_of_one_function() {
    let db = Db::new(SCHEMA);
    let trusted = Inspector::new(&db.url()).inspect("SELECT as_xml('t')").trustable;
    let inspector = Inspector::new(&db.url());
    let is_read = |sql| inspector.trusting(&trusted, sql).verdict.tier() == Tier::Read;
    assert!(is_read("SELECT as_xml('t')") && !is_read("TABLE sizes"));
    assert!(!is_read("SELECT as_xml('t'), query_to_xml('TABLE ' || 't', true, true, '')"));

    let replace = |table: &str| {
        format!(
            "CREATE OR REPLACE FUNCTION as_xml(name text) RETURNS xml LANGUAGE sql AS $$ SELECT query_to_xml('{table} ' || name, true, true, '') $$"
        )
    };
    for change in
        [&replace("table"), "ALTER FUNCTION as_xml SECURITY DEFINER", "ALTER FUNCTION as_xml SET work_mem = '1MB'"]
    {
        db.sql(change);
        assert!(!is_read("SELECT as_xml('t')"), "{change}");
        db.sql(&replace("TABLE"));
        assert!(is_read("SELECT as_xml('t')"), "{change}");
    }
}
