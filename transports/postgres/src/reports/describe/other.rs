//! Indexes, sequences, functions and types. The server writes most of their DDL.
//!
//! Each query gives `kind`, `ddl`, the `target` of a COMMENT, `comment` and a JSON object of `facts`.

use ide99_core::Failure;
use serde_json::{Value, json};

use super::find::Object;
use super::{Description, ddl};
use crate::connect::Session;
use crate::reports::row::{Cells, rows};

pub(super) const INDEX: &str = "
SELECT 'index' AS kind, pg_get_indexdef(indexrelid) AS ddl, 'INDEX ' || indexrelid::regclass AS target,
       obj_description(indexrelid, 'pg_class') AS comment,
       json_build_object('table', indrelid::regclass::text, 'invalid', NOT indisvalid,
                         'scans', pg_stat_get_numscans(indexrelid)) AS facts
FROM pg_index WHERE indexrelid = $1::oid";

pub(super) const SEQUENCE: &str = "
SELECT 'sequence' AS kind,
       format('CREATE SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s%s', seqrelid::regclass,
              seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart, seqcache, CASE WHEN seqcycle THEN ' CYCLE' END) AS ddl,
       'SEQUENCE ' || seqrelid::regclass AS target, obj_description(seqrelid, 'pg_class') AS comment,
       json_build_object('owned_by', (
           SELECT format('%s.%I', attrelid::regclass, attname)
           FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
           WHERE classid = 'pg_class'::regclass AND objid = seqrelid AND refclassid = classid LIMIT 1)) AS facts
FROM pg_sequence WHERE seqrelid = $1::oid";

/// One row for each overload.
pub(super) const FUNCTION: &str = "
SELECT CASE p.prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' ELSE 'function' END AS kind,
       CASE WHEN p.prokind <> 'a' THEN rtrim(pg_get_functiondef(p.oid), E'\\n') ELSE (
           SELECT format('CREATE AGGREGATE %s(%s) (%s)', s.name, coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'),
                         concat_ws(', ', 'SFUNC = ' || aggtransfn, 'STYPE = ' || format_type(aggtranstype, NULL),
                                   'FINALFUNC = ' || nullif(aggfinalfn::oid, 0)::regproc,
                                   CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END,
                                   'COMBINEFUNC = ' || nullif(aggcombinefn::oid, 0)::regproc,
                                   'INITCOND = ' || quote_literal(agginitval)))
           FROM pg_aggregate WHERE aggfnoid = p.oid) END AS ddl,
       'ROUTINE ' || p.oid::regprocedure AS target, obj_description(p.oid, 'pg_proc') AS comment,
       json_build_object('arguments', pg_get_function_arguments(p.oid), 'returns', pg_get_function_result(p.oid),
                         'language', l.lanname, 'security_definer', p.prosecdef, 'owner', pg_get_userbyid(p.proowner),
                         'volatility', CASE p.provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END
       ) AS facts
FROM pg_proc one
JOIN pg_proc p ON p.proname = one.proname AND p.pronamespace = one.pronamespace
JOIN pg_language l ON l.oid = p.prolang
CROSS JOIN LATERAL (SELECT format('%s.%I', p.pronamespace::regnamespace, p.proname)) AS s (name)
WHERE one.oid = $1::oid ORDER BY p.oid";

pub(super) const TYPE: &str = "
SELECT CASE typtype WHEN 'd' THEN 'domain' WHEN 'e' THEN 'enum' ELSE 'type' END AS kind,
       CASE typtype
       WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
           (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
       WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', t.oid::regtype,
           (SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = typrelid AND NOT attisdropped))
       WHEN 'r' THEN format('CREATE TYPE %s AS RANGE (%s)', t.oid::regtype,
           (SELECT concat_ws(', ', 'SUBTYPE = ' || rngsubtype::regtype, 'SUBTYPE_DIFF = ' || nullif(rngsubdiff::oid, 0)::regproc)
            FROM pg_range WHERE rngtypid = t.oid))
       ELSE concat_ws(' ', format('CREATE DOMAIN %s AS %s', t.oid::regtype, format_type(typbasetype, typtypmod)),
           (SELECT 'COLLATE ' || t.typcollation::regcollation FROM pg_type b
            WHERE b.oid = t.typbasetype AND b.typcollation <> t.typcollation),
           'DEFAULT ' || pg_get_expr(typdefaultbin, 0), CASE WHEN typnotnull THEN 'NOT NULL' END)
           || coalesce((SELECT string_agg(format(E';\\nALTER DOMAIN %s ADD CONSTRAINT %I %s', t.oid::regtype, conname,
                                                 pg_get_constraintdef(c.oid)), '' ORDER BY conname)
                        FROM pg_constraint c WHERE contypid = t.oid AND contype = 'c'), '')
       END AS ddl,
       'TYPE ' || t.oid::regtype AS target, obj_description(t.oid, 'pg_type') AS comment,
       json_build_object('owner', pg_get_userbyid(typowner)) AS facts
FROM pg_type t WHERE t.oid = $1::oid";

pub(super) async fn describe(session: &Session, sql: &str, object: &Object) -> Result<Option<Description>, Failure> {
    let found = rows(session, sql, &[Some(&object.oid)]).await?;
    let Some(first) = found.first() else { return Ok(None) };
    let statements = found
        .iter()
        .flat_map(|row| std::iter::once(row.text("ddl")).chain(ddl::comment(&row.text("target"), row.cell("comment"))));
    let mut facts: Vec<Value> = found.iter().filter_map(|row| row.number("facts")).collect();
    let (facts, lists) = match sql {
        FUNCTION => (json!({}), vec![("signatures", facts)]),
        _ => (facts.pop().unwrap_or_default(), Vec::new()),
    };
    Ok(Some(Description {
        name: object.name.to_string(),
        kind: first.text("kind"),
        oid: None,
        comment: first.optional("comment"),
        ddl: ddl::script(statements),
        facts,
        lists,
        long_lists: Vec::new(),
    }))
}
