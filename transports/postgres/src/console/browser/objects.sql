-- The objects of the given ranges of oids, as `Object` reads them.
SELECT shelf, found.object
FROM unnest($1::int8[]) shelf, LATERAL (SELECT (shelf << 10)::oid, ((shelf << 10) + 1023)::oid) bounds(low, high), LATERAL (
    SELECT json_build_object(
        'kind', CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized_view' WHEN 'f' THEN 'foreign_table'
                               WHEN 'S' THEN 'sequence' ELSE 'table' END,
        'oid', c.oid::int8, 'schema', (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), 'name', c.relname,
        'partition_of', CASE WHEN c.relispartition THEN (SELECT inhparent::int8 FROM pg_inherits WHERE inhrelid = c.oid) END,
        'estimated_rows', CASE c.relkind WHEN 'S' THEN 0 ELSE greatest(c.reltuples, 0)::int8 END)
    FROM pg_class c WHERE c.oid BETWEEN low AND high AND c.relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
  UNION ALL
    SELECT json_build_object(
        'kind', CASE p.prokind WHEN 'p' THEN 'procedure' ELSE 'function' END,
        'oid', p.oid::int8, 'schema', (SELECT nspname FROM pg_namespace WHERE oid = p.pronamespace), 'name', p.proname,
        'detail', concat('(', pg_get_function_arguments(p.oid), ')', $2::text || pg_get_function_result(p.oid)),
        'outputs', ARRAY(SELECT name FROM unnest(p.proargnames, p.proargmodes) argument(name, mode) WHERE mode IN ('o', 'b', 't'))
            || ARRAY(SELECT attname::text FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped
                     AND attrelid = (SELECT typrelid FROM pg_type WHERE oid = p.prorettype) ORDER BY attnum),
        'comment', (SELECT description FROM pg_description WHERE (objoid, classoid, objsubid) = (p.oid, 'pg_proc'::regclass, 0)))
    FROM pg_proc p
    -- Of PostgreSQL's own, those that only stand behind a type, an operator or an aggregate are left out.
    WHERE p.oid BETWEEN low AND high AND (p.oid >= 16384
        OR p.prorettype NOT IN ('internal'::regtype, 'cstring'::regtype, 'trigger'::regtype)
        AND NOT p.proargtypes::oid[] && ARRAY['internal'::regtype, 'cstring'::regtype]::oid[]
        AND p.oid NOT IN (SELECT oprcode FROM pg_operator UNION SELECT aggtransfn FROM pg_aggregate))
  UNION ALL
    SELECT json_build_object(
        'kind', CASE t.typtype WHEN 'd' THEN 'domain' ELSE 'type' END,
        'oid', t.oid::int8, 'schema', (SELECT nspname FROM pg_namespace WHERE oid = t.typnamespace), 'name', t.typname,
        'detail', CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) WHEN 'e' THEN 'enum'
                                 WHEN 'r' THEN 'range' ELSE 'record' END,
        'comment', (SELECT description FROM pg_description WHERE (objoid, classoid, objsubid) = (t.oid, 'pg_type'::regclass, 0)))
    FROM pg_type t WHERE t.oid BETWEEN low AND high
        AND (t.typtype IN ('e', 'd', 'r') OR t.typtype = 'c' AND (SELECT relkind FROM pg_class WHERE oid = t.typrelid) = 'c')
  UNION ALL
    SELECT json_build_object('kind', 'schema', 'oid', oid::int8, 'name', nspname)
    FROM pg_namespace WHERE oid BETWEEN low AND high AND nspname !~ '^pg_(toast|temp_)'
  UNION ALL
    SELECT json_build_object('kind', 'extension', 'oid', oid::int8, 'name', extname, 'detail', extversion)
    FROM pg_extension WHERE oid BETWEEN low AND high
  UNION ALL
    SELECT json_build_object('kind', 'role', 'oid', oid::int8, 'name', rolname)
    FROM pg_roles WHERE oid BETWEEN low AND high AND rolname !~ '^pg_'
) found(object)
