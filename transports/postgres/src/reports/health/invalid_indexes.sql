SELECT 1, c.relpages,
       json_build_object('kind', 'InvalidIndex', 'name', c.oid::regclass, 'table', i.indrelid::regclass),
       CASE WHEN c.relname ~ '_cc(new|old)\d*$' THEN 'DROP INDEX CONCURRENTLY ' || c.oid::regclass
            WHEN c.relkind = 'i' THEN 'REINDEX INDEX CONCURRENTLY ' || c.oid::regclass END, NULL
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
WHERE NOT i.indisvalid AND NOT EXISTS (
  SELECT FROM pg_stat_progress_create_index WHERE index_relid = c.oid AND datname = current_database())
