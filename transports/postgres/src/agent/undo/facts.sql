-- Numbers are sets of changes: 4 INSERT, 8 DELETE, 16 UPDATE. Nothing here waits for a lock that a writer could hold.
SELECT json_build_object(
    'oid', c.oid::bigint,
    'name', json_build_object('schema', (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), 'name', c.relname),
    'columns', ARRAY(
        SELECT json_build_object('name', attname, 'type', format_type(atttypid, atttypmod), 'is_generated', attgenerated <> '')
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
    'key', coalesce((
        SELECT json_agg(json_build_object(
            'column', (SELECT count(*) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND attnum < a.attnum AND NOT attisdropped),
            'equals', (SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
                       FROM pg_opclass o JOIN pg_amop ON amopfamily = opcfamily AND amopstrategy = 3
                                                     AND amoplefttype = opcintype AND amoprighttype = opcintype
                       JOIN pg_operator p ON p.oid = amopopr WHERE o.oid = i.indclass[n])) ORDER BY n)
        FROM pg_index i, generate_series(0, i.indnkeyatts - 1) n,
             LATERAL (SELECT attnum, attnotnull FROM pg_attribute WHERE attrelid = c.oid AND attnum = i.indkey[n] OFFSET 0) a
        WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid AND NOT i.indisexclusion AND i.indpred IS NULL AND i.indexprs IS NULL
        GROUP BY i.indexrelid, i.indisprimary HAVING bool_and(attnotnull) ORDER BY i.indisprimary DESC, i.indexrelid LIMIT 1), '[]'),
    'lineage', ARRAY(
        SELECT (SELECT json_build_array(oid::bigint, json_build_object(
                    'schema', (SELECT nspname FROM pg_namespace n WHERE n.oid = relnamespace), 'name', relname))
                FROM pg_class WHERE oid = above) FROM unnest(lineage) above),
    'references', ARRAY(
        SELECT json_build_object(
            'parent', confrelid::bigint, 'join', pairs.test, 'parent_columns', pairs.parents,
            'acts_on_delete', confdeltype NOT IN ('a', 'r'), 'acts_on_update', confupdtype NOT IN ('a', 'r'))
        FROM pg_constraint, LATERAL (
            SELECT string_agg(format('parent.%I %s child.%I', parent, equals, child), ' AND '), json_agg(parent)
            FROM generate_subscripts(conkey, 1) n, LATERAL (
                SELECT (SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = confkey[n]),
                       (SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = conpfeqop[n]),
                       (SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = conkey[n])) pair(parent, equals, child)
        ) pairs(test, parents)
        WHERE conrelid = c.oid AND contype = 'f'),
    'triggers', ARRAY(
        SELECT json_build_object(
            'name', tgname, 'events', tgtype & 28, 'source', (SELECT prosrc FROM pg_proc WHERE oid = tgfoid),
            'columns', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (tgattr)))
        FROM pg_trigger
        -- Before PostgreSQL 15, a partition's copy of a trigger is marked internal.
        WHERE c.relhastriggers AND tgrelid = c.oid AND tgenabled IN ('O', 'A')
          AND (NOT tgisinternal OR tgfoid >= 16384 OR tgconstraint = 0) ORDER BY tgname),
    'rules', (SELECT coalesce(bit_or(CASE ev_type WHEN '2' THEN 16 WHEN '3' THEN 4 WHEN '4' THEN 8 END), 0)
              FROM pg_rewrite WHERE c.relhasrules AND ev_class = c.oid),
    'privileges', has_any_column_privilege(c.oid, 'INSERT')::int * 4 + has_table_privilege(c.oid, 'DELETE')::int * 8
                  + has_any_column_privilege(c.oid, 'UPDATE')::int * 16,
    'can_read', has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(c.relnamespace, 'USAGE'),
    'has_row_security', row_security_active(c.oid),
    'bytes', c.relpages::bigint * current_setting('block_size')::bigint,
    'estimated_rows', coalesce(least(nullif(greatest(c.reltuples::bigint, 0), 0), nullif(pg_stat_get_live_tuples(c.oid), 0)), 0))
FROM unnest($1::oid[]) k(oid), LATERAL (SELECT * FROM pg_class WHERE oid = k.oid AND relkind = 'r' OFFSET 0) c,
LATERAL (
    WITH RECURSIVE above(oid) AS (
        SELECT c.oid UNION SELECT unnest(ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = above.oid)) FROM above)
    SELECT array_agg(oid) FROM above) family(lineage)
