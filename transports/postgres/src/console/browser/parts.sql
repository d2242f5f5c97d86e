-- The parts of tables whose names, and whose tables' names, are like the patterns. Those that hold $3 come first.
SELECT json_build_object('kind', kind, 'oid', part.oid::int8, 'schema', n.nspname, 'table', c.relname, 'name', name,
                         'detail', coalesce(format_type(type, modifier), ''))
FROM (
    SELECT 'column', attrelid, attrelid, attname, atttypid, atttypmod FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped
  UNION ALL SELECT 'constraint', oid, conrelid, conname, NULL, NULL FROM pg_constraint WHERE contype NOT IN ('n', 't')
  UNION ALL SELECT 'trigger', oid, tgrelid, tgname, NULL, NULL FROM pg_trigger WHERE NOT tgisinternal
  UNION ALL SELECT 'policy', oid, polrelid, polname, NULL, NULL FROM pg_policy
  UNION ALL
    SELECT 'index', x.oid, indrelid, x.relname, NULL, NULL FROM pg_index JOIN pg_class x ON x.oid = indexrelid
    WHERE NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = indrelid AND conindid = x.oid AND contype <> 'f')
) part(kind, oid, owner, name, type, modifier)
JOIN pg_class c ON c.oid = owner AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
WHERE name::text COLLATE "default" ILIKE $1::text AND c.relname::text COLLATE "default" ILIKE $2::text
ORDER BY nullif(strpos(lower(name::text COLLATE "default"), $3::text), 0), length(name), length(c.relname), c.relname
LIMIT 100
