-- The tables that this transaction may have written, and those above them. Its own locks name them, so the cost does
-- not grow with the schema. Catalogs give their locks back early, so the one for large objects is always listed.
WITH RECURSIVE held AS (
    SELECT relation AS oid, bool_or(mode = 'AccessExclusiveLock') AS is_exclusive, bool_or(mode = 'RowExclusiveLock') AS is_written
    FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock')
    GROUP BY 1),
family(oid) AS (
    SELECT oid FROM held UNION SELECT 'pg_largeobject_metadata'::regclass::oid
    UNION SELECT (SELECT inhparent FROM pg_inherits WHERE inhrelid = family.oid ORDER BY inhseqno LIMIT 1) FROM family)
SELECT json_build_object(
    'oid', c.oid::bigint,
    'schema', (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace),
    'name', c.relname,
    'kind', c.relkind,
    'parent', (SELECT inhparent::bigint FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno LIMIT 1),
    'is_partition', c.relispartition,
    'is_written', coalesce(h.is_written, false),
    'is_heap', c.relkind = 'p' OR c.relam = 2,
    'file', c.relfilenode::bigint,
    'tablespace', c.reltablespace::bigint,
    -- A rewrite builds its new file as a passing table, whose lock stays. TRUNCATE does not.
    'is_rewritten', c.relfilenode <> c.oid AND c.relfilenode IN (SELECT oid FROM held),
    'columns', CASE WHEN h.is_exclusive THEN (
        SELECT json_agg(json_build_array(attnum, attname, atttypid::bigint, atttypmod))
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) END
    /* more */)
FROM pg_class c LEFT JOIN held h USING (oid)
WHERE c.oid = ANY (ARRAY(SELECT oid FROM family)) AND c.relkind IN ('r', 'p', 'f') AND c.relpersistence <> 't'
