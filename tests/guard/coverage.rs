//! The server itself lists the routes to code, so that a forgotten one, or a new version's, fails a test.

use std::collections::{BTreeMap, BTreeSet};

use ide99_core::Tier;

use super::inspector::Inspector;
use crate::support::Db;

/// PostgreSQL 13 does not list its catalogs' references, so there a column's name has to tell.
const POINTING_COLUMNS: &str = r"
    SELECT :SERVER_VERSION_NUM >= 140000 AS lists_references \gset
    SELECT relname || '.' || attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE relkind = 'r' AND relnamespace = 'pg_catalog'::regnamespace AND attnum > 0
      AND (atttypid = ANY ('{regproc,regprocedure,regoper,regoperator,pg_node_tree,anyarray}'::regtype[])
           OR atttypid = ANY ('{oid,oid[],oidvector}'::regtype[])
              AND attname ~ '(func|foid|handler|validator|inline|opr|op|op\d|opc|family|oprcom|negate|indclass|partclass)$');
    \if :lists_references
    SELECT fktable || '.' || unnest(fkcols) FROM pg_get_catalog_foreign_keys()
    WHERE pktable = ANY ('{pg_proc,pg_operator,pg_opclass,pg_opfamily}'::regclass[]);
    \endif";

/// Names, then a colon, then what holds for them all.
fn entries(text: &str) -> BTreeMap<&str, &str> {
    let groups = text.split("\n\n").filter(|group| !group.starts_with('#')).map(|group| group.split_once(':').unwrap());
    groups.flat_map(|(names, note)| names.split_whitespace().map(|name| (name, note.trim()))).collect()
}

#[test]
fn every_catalog_column_that_points_at_code_is_followed_or_out_of_reach() {
    let known = entries(include_str!("../data/catalog-columns.txt"));
    let columns = Db::new("").sql(POINTING_COLUMNS);
    assert!(columns.lines().count() > 70, "{columns}");
    assert_eq!(Vec::from_iter(columns.lines().filter(|column| !known.contains_key(column))), [""; 0]);
    for (column, note) in known {
        let Some(query) = note.strip_prefix("followed in ") else {
            assert!(note.split_whitespace().count() >= 5, "{column} needs a reason");
            continue;
        };
        let query = std::fs::read_to_string(format!("transports/postgres/src/agent/catalog/{query}")).unwrap();
        assert!(query.contains(column.split_once('.').unwrap().1), "{column}");
    }
}

/// Wider than the guard's own rule: also whatever is unsafe in a parallel worker, or names such an argument.
const SUSPECTS: &str = "
    SELECT proname, format('SELECT %s(%s)', oid::regproc, (SELECT string_agg('NULL', ', ') FROM unnest(proargtypes)))
    FROM pg_proc
    WHERE provolatile <> 'v' AND prokind = 'f' AND oid < 16384 AND 'internal'::regtype <> ALL (proargtypes)
      AND (proargtypes::oid[] && '{oid,refcursor,regclass,regnamespace,regoper,regoperator,regproc,regprocedure,regtype}'::regtype[]::oid[]
           OR proparallel <> 's' OR proname ~ 'valid|xml.?schema|_to_xml|^to_reg'
           OR proargnames[1:pronargs] && '{query,tbl,schema,cursor,type_name}')";

#[test]
fn every_stable_built_in_that_takes_sql_a_function_or_a_type_asks_or_has_a_reason() {
    let known = entries(include_str!("../data/stable-built-ins.txt"));
    let note = |name: &str| {
        let fits = |pattern: &str| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => pattern == name,
        };
        known.iter().find(|(pattern, _)| fits(pattern)).map(|(_, note)| *note)
    };
    let db = Db::new("");
    let (inspector, suspects) = (Inspector::new(&db.url()), db.sql(SUSPECTS));
    assert!(suspects.lines().count() > 200, "{suspects}");
    let mut wrong = BTreeSet::new();
    for (name, call) in suspects.lines().map(|line| line.split_once('|').unwrap()) {
        let asks = inspector.inspect(call).verdict.tier() > Tier::Read;
        if note(name).is_none_or(|note| note.starts_with("asks") != asks) {
            wrong.insert((name, asks));
        }
    }
    assert_eq!(wrong, BTreeSet::new(), "each with whether it asks");
}

#[test]
fn no_system_view_asks_and_no_reader_of_contrib() {
    let db = Db::new(
        r"SELECT format('CREATE EXTENSION %I', name) FROM pg_available_extensions WHERE name IN ('amcheck', 'pageinspect',
            'pg_buffercache', 'pg_freespacemap', 'pg_stat_statements', 'pg_visibility', 'pg_walinspect', 'pgcrypto',
            'pgrowlocks', 'pgstattuple', 'sslinfo', 'uuid-ossp', 'citext', 'hstore', 'ltree', 'intarray', 'cube') \gexec",
    );
    let statements = db.sql(
        "SELECT 'TABLE ' || oid::regclass FROM pg_class WHERE relkind = 'v';
         SELECT format('SELECT %I(%s)', proname, (SELECT string_agg('NULL', ', ') FROM unnest(proargtypes)))
         FROM pg_proc WHERE oid >= 16384 AND provolatile = 'v' AND 'internal'::regtype <> ALL (proargtypes)",
    );
    let inspector = Inspector::new(&db.url());
    let asking = statements.lines().filter(|sql| inspector.inspect(sql).verdict.tier() > Tier::Read);
    let asking: BTreeSet<_> = asking.map(|sql| sql.trim_start_matches("SELECT ").split('(').next().unwrap()).collect();
    let (evicting, others): (Vec<_>, Vec<_>) =
        asking.into_iter().partition(|name| name.starts_with("pg_buffercache_evict"));
    assert_eq!(others, ["bt_index_parent_check", "pg_stat_statements_reset", "pg_truncate_visibility_map"]);
    assert_eq!(evicting.is_empty(), !statements.contains("pg_buffercache_evict"));
}
