-- What making, converting or comparing a value of a type may run. Support functions in C (language 13) are left out:
-- extensions often leave them marked volatile, and the guard could not read them anyway.
SELECT k.key, f.*
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
LATERAL (SELECT oid, typname, typtype, typrelid, typarray, typdefaultbin FROM pg_type WHERE oid = k.oid OFFSET 0) t,
LATERAL (
    SELECT 'domain check', 'domain ' || t.typname, NULL, conbin::text
    FROM pg_constraint WHERE t.typtype = 'd' AND contypid = t.oid AND conbin IS NOT NULL
    UNION ALL
    SELECT 'expression', 'domain ' || t.typname, NULL, t.typdefaultbin::text WHERE t.typdefaultbin IS NOT NULL
    UNION ALL
    -- A base, element or range type, and a range's functions.
    SELECT CASE refclassid WHEN 'pg_type'::regclass THEN 'type' ELSE 'function' END, NULL, NULL, refobjid::text
    FROM pg_depend
    WHERE t.typrelid = 0 AND classid = 'pg_type'::regclass AND objid = t.oid AND refobjid >= 16384
      AND (refclassid = 'pg_type'::regclass
           OR refclassid = 'pg_proc'::regclass AND (SELECT prolang <> 13 FROM pg_proc WHERE oid = refobjid))
    UNION ALL
    SELECT 'type', NULL, NULL, atttypid::text FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND atttypid >= 16384
    UNION ALL
    SELECT 'function', format('the cast from %s to %s', castsource::regtype, casttarget::regtype), NULL, castfunc::text
    FROM pg_cast
    WHERE oid >= 16384 AND castfunc <> 0 AND (castsource IN (t.oid, t.typarray) OR casttarget IN (t.oid, t.typarray))
    UNION ALL
    SELECT 'function', 'an ordering of ' || t.typname, NULL, amproc::oid::text
    FROM pg_amproc a
    WHERE oid >= 16384 AND amproclefttype = t.oid AND (SELECT prolang <> 13 FROM pg_proc WHERE oid = a.amproc)
    UNION ALL
    SELECT 'operator', NULL, NULL, amopopr::text
    FROM pg_amop a
    WHERE oid >= 16384 AND amoplefttype = t.oid
      AND (SELECT prolang <> 13 FROM pg_proc WHERE oid = (SELECT oprcode FROM pg_operator WHERE oid = a.amopopr))
) f
