-- The relation that a name most likely means, and then those that it reads if it is a view.
WITH RECURSIVE reached(oid) AS (
    (SELECT c.oid FROM (SELECT oid, relnamespace FROM pg_class WHERE relname = $1::name AND relkind IN ('r', 'p', 'v', 'm', 'f') OFFSET 0) c,
                       LATERAL (SELECT nspname FROM pg_namespace WHERE oid = relnamespace OFFSET 0) n
     WHERE coalesce(nspname = $2::name, true) ORDER BY array_position(current_setting('ide99.schemas')::name[], nspname) LIMIT 1)
    UNION SELECT refobjid FROM reached, LATERAL (SELECT oid FROM pg_rewrite WHERE ev_class = reached.oid OFFSET 0) r, LATERAL (
        SELECT * FROM pg_depend WHERE classid = 'pg_rewrite'::regclass AND objid = r.oid OFFSET 0) d
    WHERE refclassid = 'pg_class'::regclass)
SELECT set_config('ide99.relations', concat(ARRAY(SELECT oid FROM reached LIMIT 100)), true)
