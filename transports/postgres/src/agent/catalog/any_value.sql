-- What comparing a value of any user's type, or making JSON of it, may run. Only a column that was added with a
-- default leaves a value in pg_attribute.
SELECT k.key, found.role, found.label, NULL, concat(found.oid)
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
(
    SELECT 'function', concat('cast ', json_build_array(concat(castsource::regtype), 'JSON')), castfunc, ARRAY[castfunc]
    FROM pg_cast WHERE oid >= 16384 AND casttarget = 'json'::regtype AND castfunc <> 0
    UNION ALL
    SELECT 'family', NULL, opcfamily, ARRAY(
        SELECT amproc::oid FROM pg_amproc WHERE amprocfamily = opcfamily
        UNION ALL
        SELECT (SELECT oprcode::oid FROM pg_operator WHERE oid = amopopr) FROM pg_amop WHERE amopfamily = opcfamily)
    FROM pg_opclass
    WHERE oid >= 16384 AND opcmethod IN (403, 405) AND (opcdefault OR oid IN (SELECT rngsubopc FROM pg_range))
    OFFSET 0
) found(role, label, oid, code)
WHERE CASE WHEN EXISTS (SELECT FROM pg_proc WHERE oid = ANY (found.code) AND prolang <> 13 OFFSET 0)
           THEN k.oid <> 'pg_attribute'::regclass OR EXISTS (SELECT FROM pg_attribute WHERE atthasmissing AND atttypid >= 16384) END
