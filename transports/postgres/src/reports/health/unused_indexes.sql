-- An index that enforces a rule or backs a foreign key earns its keep without scans.
SELECT (c.relpages > 128)::int, c.relpages,
       json_build_object('kind', CASE WHEN since IS NULL THEN 'NeverUsed' ELSE 'UnusedSince' END,
                         'name', c.oid::regclass, 'table', i.indrelid::regclass,
                         'size', pg_size_pretty(c.relpages * current_setting('block_size')::bigint),
                         'since', since),
       'DROP INDEX CONCURRENTLY ' || c.oid::regclass, NULL
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid,
     (SELECT stats_reset::date::text FROM pg_stat_database WHERE datname = current_database()) AS counted (since)
WHERE i.indisvalid AND NOT i.indisunique AND NOT i.indisexclusion AND c.relkind = 'i' AND NOT c.relispartition
  AND c.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace) AND c.relpersistence <> 't'
  AND pg_stat_get_numscans(c.oid) = 0
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = i.indrelid AND contype = 'f' AND i.indkey[0] = ANY (conkey))
