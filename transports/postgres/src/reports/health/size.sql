SELECT 0, 'Infinity'::float8,
       json_build_object('kind', 'DatabaseSize', 'name', quote_ident(current_database()),
                         'size', pg_size_pretty(pg_database_size(current_database()))), NULL, NULL
UNION ALL
(SELECT 0, pages,
        json_build_object('kind', 'TableSize', 'name', oid::regclass,
                          'size', pg_size_pretty(pages * current_setting('block_size')::bigint)), NULL, NULL
 FROM (SELECT c.oid, c.relpages::bigint + coalesce(toast.relpages, 0) AS pages
       FROM pg_class c LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid
       WHERE c.relkind IN ('r', 'm') AND c.relpages > 0 AND c.relnamespace <> 'information_schema'::regnamespace
         AND c.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace) AND c.relpersistence <> 't'
       ORDER BY 2 DESC LIMIT 3) largest)
