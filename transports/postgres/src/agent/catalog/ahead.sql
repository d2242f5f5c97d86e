-- What these names are likely to lead to. Asking about it in the same message saves a round trip for each step of the walk.
WITH RECURSIVE schemas AS (
    SELECT oid FROM pg_namespace WHERE nspname = ANY ($3::name[] || current_setting('ide99.schemas')::name[])),
reached(oid) AS (
    SELECT oid FROM (SELECT oid, relnamespace FROM pg_class WHERE relname = ANY ($1::name[]) OFFSET 0) c
    WHERE relnamespace IN (TABLE schemas)
    UNION SELECT next.* FROM reached, LATERAL (
        SELECT inhrelid FROM pg_inherits WHERE inhparent = reached.oid
        UNION ALL
        SELECT refobjid FROM pg_rewrite r, LATERAL (
            SELECT * FROM pg_depend WHERE classid = 'pg_rewrite'::regclass AND objid = r.oid OFFSET 0) d
        WHERE ev_class = reached.oid AND refclassid = 'pg_class'::regclass OFFSET 0) next),
relations AS MATERIALIZED (SELECT oid FROM reached LIMIT 100)
SELECT set_config('ide99.relations', concat(ARRAY(TABLE relations)), true),
       set_config('ide99.types', concat(ARRAY(
           SELECT DISTINCT used FROM relations r, LATERAL (
               SELECT reltype FROM pg_class WHERE oid = r.oid
               UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = r.oid) found(used)
           WHERE used >= 16384)), true),
       set_config('ide99.functions', concat(ARRAY(
           SELECT oid FROM (SELECT oid, pronamespace FROM pg_proc WHERE proname = ANY ($2::name[]) OFFSET 0) p
           WHERE pronamespace IN (TABLE schemas) LIMIT 100)), true)
