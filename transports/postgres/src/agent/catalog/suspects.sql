-- The users' relations that may have a hidden column: by a name or a pin, as the kin of such a one, or as a view on it.
SELECT k.key, 'relation', NULL, concat(found.oid), NULL
FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY k(columns, tables, oids, key),
LATERAL (
    WITH RECURSIVE reached(oid) AS (
        SELECT attrelid FROM pg_attribute
        WHERE attrelid >= 16384 AND attnum > 0 AND NOT attisdropped AND attname ~* k.columns
        UNION SELECT oid FROM pg_class WHERE oid >= 16384 AND (relname ~* k.tables OR oid = ANY (k.oids::oid[]))
        UNION SELECT next.* FROM reached, LATERAL (
            SELECT inhrelid FROM pg_inherits WHERE inhparent = reached.oid
            UNION ALL SELECT inhparent FROM pg_inherits WHERE inhrelid = reached.oid
            UNION ALL SELECT (SELECT ev_class FROM pg_rewrite WHERE oid = objid AND ev_type = '1') FROM pg_depend
                      WHERE refclassid = 'pg_class'::regclass AND refobjid = reached.oid AND classid = 'pg_rewrite'::regclass
            OFFSET 0) next)
    SELECT oid FROM reached WHERE (SELECT relkind IN ('r', 'p', 'v', 'm', 'f') FROM pg_class WHERE oid = reached.oid)
) found
