-- A function, and what calling it may run besides its body. Languages 12, 13 and 14 are internal, C and SQL.
SELECT k.key, f.*
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
LATERAL (
    SELECT *, oid < 16384 AND prolang IN (12, 13, 14) AS built_in,
           (SELECT lanname FROM pg_language WHERE oid = prolang) AS language,
           -- PostgreSQL 13 has no such column.
           CASE WHEN prosrc = '' AND oid >= 16384 THEN to_jsonb(pg_proc) ->> 'prosqlbody' END AS body
    FROM pg_proc WHERE oid = k.oid OFFSET 0
) p,
LATERAL (
    SELECT 'routine', NULL, NULL, json_build_object(
        'name', p.proname, 'built_in', p.built_in, 'volatile', p.provolatile = 'v', 'language', p.language,
        'source', CASE WHEN p.built_in THEN ''
                       -- A tree of queries alone says all. Printing it would wait for its tables' locks.
                       WHEN p.body ~ ':commandType [^1]'
                       THEN coalesce(substring(pg_get_functiondef(p.oid) FROM '\n(?:BEGIN ATOMIC|RETURN ).*'), 'unreadable')
                       ELSE p.prosrc END,
        'library', coalesce(p.probin, ''),
        'extension', (SELECT (SELECT extname FROM pg_extension WHERE oid = refobjid) FROM pg_depend
                      WHERE NOT p.built_in AND classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e'),
        'parameters', coalesce(p.proargnames, '{}'),
        'takes_object', p.prokind = 'f' AND p.proargtypes::oid[] && '{oid,refcursor,regclass,regnamespace,regoper,regoperator,regtype}'::regtype[]::oid[],
        'takes_function', p.proargtypes::oid[] && '{regproc,regprocedure}'::regtype[]::oid[],
        'settings', coalesce(p.proconfig, '{}'),
        'runs_as', CASE WHEN p.prosecdef THEN p.proowner::int8 END,
        'signature', CASE WHEN p.built_in THEN '' ELSE concat(p.oid::regprocedure) END,
        'digest', CASE WHEN p.built_in THEN '' ELSE encode(sha256(convert_to(concat(json_build_array(
            p.language, p.prosrc, p.probin, p.body, p.proconfig, p.prosecdef, p.provolatile, pg_get_userbyid(p.proowner),
            pg_get_function_arguments(p.oid), pg_get_function_result(p.oid))), getdatabaseencoding())), 'hex') END)::text
    UNION ALL
    SELECT role, NULL, NULL, tree
    FROM (VALUES ('tree', p.proargdefaults::text), ('body', p.body)) part(role, tree) WHERE tree IS NOT NULL AND NOT p.built_in
    UNION ALL
    SELECT 'type', NULL, NULL, concat(used)
    FROM unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]) || p.prorettype) used WHERE used >= 16384
    UNION ALL
    -- An aggregate's steps, state types and sort operator.
    SELECT role, NULL, NULL, concat(oid)
    FROM pg_aggregate, LATERAL (
        SELECT 'function', unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggdeserialfn, aggmtransfn,
                                        aggminvtransfn, aggmfinalfn]::oid[])
        UNION ALL
        VALUES ('type', aggtranstype), ('type', aggmtranstype), ('operator', aggsortop)
    ) part(role, oid)
    WHERE p.prokind = 'a' AND NOT p.built_in AND aggfnoid = p.oid AND (oid >= 16384 OR role = 'function' AND oid <> 0)
    UNION ALL
    -- To print a partition's bounds, the server compares them, by the key of whichever table its argument names.
    SELECT role, 'partition_key', NULL, payload
    FROM pg_partitioned_table, LATERAL (
        SELECT 'expression', partexprs::text WHERE partexprs IS NOT NULL
        UNION ALL
        SELECT 'family', concat((SELECT opcfamily FROM pg_opclass WHERE oid = class))
        FROM unnest(partclass::oid[]) class WHERE class >= 16384
    ) part(role, payload)
    WHERE p.built_in AND p.proname = 'pg_get_partition_constraintdef'
    UNION ALL
    -- The built-in function behind an alias.
    SELECT 'function', NULL, NULL, concat(oid)
    FROM pg_proc WHERE p.prolang = 12 AND p.prokind <> 'a' AND NOT p.built_in AND oid < 16384 AND prolang = 12 AND prosrc = p.prosrc
) f
