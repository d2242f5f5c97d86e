-- For each scanned table, what its indexes are judged by. A partition stands for its root.
SELECT json_build_object(
    'name', root.oid::regclass, 'is_partitioned', root.relkind = 'p',
    'rows', greatest(c.reltuples, 0), 'pages', c.relpages,
    'all_rows', coalesce((SELECT sum(greatest(reltuples, 0)) FROM pg_class WHERE root.relkind = 'p' AND relkind = 'r' AND oid IN (
                    WITH RECURSIVE below(oid) AS (SELECT root.oid UNION SELECT inhrelid FROM pg_inherits, below WHERE inhparent = below.oid)
                    TABLE below)), greatest(c.reltuples, 0)),
    'columns', ARRAY(
        SELECT json_build_object('name', a.attname, 'type', format_type(coalesce(nullif(t.typbasetype, 0), t.oid), NULL), 'category', t.typcategory,
                                 'width', coalesce(s.avg_width, nullif(t.typlen, -1), 32), 'distinct', s.n_distinct)
        FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid
        LEFT JOIN LATERAL (SELECT * FROM pg_stats s WHERE schemaname = k.schema AND tablename = k.name AND s.attname = a.attname LIMIT 1) s ON true
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
    'indexes', ARRAY(
        SELECT json_build_object(
            'method', (SELECT amname FROM pg_class i JOIN pg_am m ON m.oid = relam WHERE i.oid = indexrelid),
            'is_unique', indisunique, 'predicate', pg_get_expr(indpred, indrelid),
            'keys', ARRAY(SELECT json_build_array(pg_get_indexdef(indexrelid, n + 1, false),
                                                  (SELECT opcname FROM pg_opclass WHERE oid = indclass[n]), indoption[n] & 1 = 1)
                          FROM generate_series(0, indnkeyatts - 1) n ORDER BY n))
        FROM pg_index WHERE indrelid = c.oid AND indisvalid),
    'immutable', ARRAY(SELECT proname FROM pg_proc WHERE proname = ANY (ARRAY(SELECT json_array_elements_text($2::json)::name))
                       GROUP BY 1 HAVING bool_and(provolatile = 'i')),
    'trigram_schema', (SELECT CASE WHEN nspname = ANY (current_setting('ide99.schemas')::name[]) THEN '' ELSE quote_ident(nspname) || '.' END
                       FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'pg_trgm'),
    'scanned', json_build_array(k.schema, k.name))
FROM json_to_recordset($1::json) k(schema name, name name),
LATERAL (SELECT * FROM pg_class WHERE relname = k.name AND relkind IN ('r', 'm') AND oid >= 16384
         AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = k.schema) OFFSET 0) c,
LATERAL (SELECT oid, relkind FROM pg_class WHERE oid = coalesce(pg_partition_root(c.oid), c.oid) OFFSET 0) root
