-- A function, and what calling it may run besides its body. Languages 12, 13 and 14 are internal, C and SQL.
SELECT k.key, f.*
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
LATERAL (
    SELECT *, oid < 16384 AND prolang IN (12, 13, 14) AS built_in,
           -- PostgreSQL 13 has no such column.
           CASE WHEN prosrc = '' AND oid >= 16384 THEN to_jsonb(pg_proc) ->> 'prosqlbody' END AS body
    FROM pg_proc WHERE oid = k.oid OFFSET 0
) p,
LATERAL (
    SELECT 'routine', NULL, NULL, json_build_array(
        p.proname, p.built_in, p.provolatile = 'v', (SELECT lanname FROM pg_language WHERE oid = p.prolang),
        CASE WHEN p.built_in THEN ''
             WHEN p.body IS NULL THEN p.prosrc
             ELSE coalesce(substring(pg_get_functiondef(p.oid) FROM '\n(?:BEGIN ATOMIC|RETURN ).*'), '') END,
        coalesce(p.probin, ''), coalesce(p.proconfig, '{}'), pg_get_userbyid(p.proowner))::text
    UNION ALL
    SELECT 'tree', NULL, NULL, tree FROM unnest(ARRAY[p.proargdefaults::text, p.body]) tree WHERE tree IS NOT NULL AND NOT p.built_in
    UNION ALL
    SELECT 'type', NULL, NULL, used::text
    FROM unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]) || p.prorettype) used WHERE used >= 16384
    UNION ALL
    -- An aggregate's steps, state type and sort operator.
    SELECT CASE refclassid WHEN 'pg_type'::regclass THEN 'type' ELSE 'operator' END, NULL, NULL, refobjid::text
    FROM pg_depend
    WHERE p.prokind = 'a' AND classid = 'pg_proc'::regclass AND objid = p.oid
      AND refclassid IN ('pg_type'::regclass, 'pg_operator'::regclass)
    UNION ALL
    SELECT 'function', NULL, NULL, step::text
    FROM pg_aggregate,
         unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggdeserialfn, aggmtransfn, aggminvtransfn, aggmfinalfn]::oid[]) step
    WHERE p.prokind = 'a' AND NOT p.built_in AND aggfnoid = p.oid AND step <> 0
    UNION ALL
    -- The built-in function behind an alias.
    SELECT 'function', NULL, NULL, oid::text
    FROM pg_proc WHERE p.prolang = 12 AND p.prokind <> 'a' AND NOT p.built_in AND oid < 16384 AND prolang = 12 AND prosrc = p.prosrc
) f
