-- The pages that the live rows need, from their average width, against the pages in use.
WITH large AS MATERIALIZED (
    SELECT c.oid, c.relkind, c.relpages, c.reltuples, coalesce(i.indrelid, c.oid) AS table_oid, i.indkey::int2[] AS keys,
           coalesce(substring(c.reloptions::text FROM 'fillfactor=(\d+)')::int, CASE c.relkind WHEN 'i' THEN 90 ELSE 100 END) AS fill
    FROM pg_class c LEFT JOIN pg_index i ON i.indexrelid = c.oid
    WHERE c.relpages > 1024 AND c.reltuples >= 0
      AND c.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace) AND c.relpersistence <> 't'
      AND (c.relkind IN ('r', 'm') OR i.indexprs IS NULL AND c.relam = (SELECT oid FROM pg_am WHERE amname = 'btree'))),
measured AS MATERIALIZED (
    SELECT l.*, l.relpages * current_setting('block_size')::bigint AS bytes,
           l.reltuples * (CASE l.relkind WHEN 'i' THEN 12 ELSE 28 END + ceil(w.width / 8) * 8) * 100 / l.fill AS needed
    FROM large l
    JOIN pg_class t ON t.oid = l.table_oid
    JOIN pg_namespace n ON n.oid = t.relnamespace,
    LATERAL (SELECT CASE WHEN l.reltuples = 0 THEN 0 WHEN count(*) = count(width) THEN sum(width) END AS width
             FROM (SELECT (SELECT avg_width * (1 - null_frac) FROM pg_stats
                           WHERE schemaname = n.nspname AND tablename = t.relname AND attname = a.attname AND NOT inherited)
                   FROM pg_attribute a
                   WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped AND coalesce(attnum = ANY (l.keys), true)
                  ) AS columns (width)) w)
SELECT 1 + (bytes - needed > 10e9)::int, bytes - needed,
       json_build_object('kind', 'Bloat', 'name', oid::regclass, 'percent', round(100 - 100 * needed / bytes),
                         'size', pg_size_pretty(bytes)),
       CASE relkind WHEN 'i' THEN 'REINDEX INDEX CONCURRENTLY ' ELSE 'VACUUM (ANALYZE) ' END || oid::regclass, NULL
FROM measured WHERE needed < 0.5 * bytes
UNION ALL
SELECT -1, 0, json_build_object('kind', 'NoStatistics', 'count', count(*)), NULL, NULL
FROM measured WHERE needed IS NULL AND relkind <> 'i' HAVING count(*) > 0
