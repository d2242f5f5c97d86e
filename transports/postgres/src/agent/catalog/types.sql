-- What making, converting or comparing a value of a type may run. Support functions in C (language 13) are left out,
-- as in families.sql.
SELECT k.key, f.*
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
LATERAL (SELECT oid, typname, typtype, typrelid, typarray FROM pg_type WHERE oid = k.oid OFFSET 0) t,
LATERAL (
    SELECT 'domain check', 'domain ' || t.typname, NULL, conbin::text
    FROM pg_constraint WHERE t.typtype = 'd' AND contypid = t.oid AND conbin IS NOT NULL
    UNION ALL
    SELECT 'type name', typname::text, concat(oid, ' ', typrelid), NULL FROM pg_type WHERE oid IN (t.oid, t.typarray)
    UNION ALL
    SELECT 'kin', NULL, concat(t.typarray), NULL WHERE t.typarray <> 0
    UNION ALL
    -- A base, element or range type; a range's functions, and a base type's.
    SELECT CASE refclassid WHEN 'pg_type'::regclass THEN 'type' ELSE 'function' END, NULL, NULL, concat(refobjid)
    FROM pg_depend
    WHERE t.typrelid = 0 AND classid = 'pg_type'::regclass AND objid = t.oid AND refobjid >= 16384
      AND (refclassid = 'pg_type'::regclass
           OR refclassid = 'pg_proc'::regclass AND t.typtype <> 'd' AND (SELECT prolang <> 13 FROM pg_proc WHERE oid = refobjid))
    UNION ALL
    -- PostgreSQL 13 has no multiranges, nor their column.
    SELECT role, NULL, NULL, concat(oid)
    FROM pg_range r, jsonb_to_record(to_jsonb(r)) newer(rngmultitypid oid),
         LATERAL (VALUES ('type', newer.rngmultitypid), ('family', (SELECT opcfamily FROM pg_opclass WHERE oid = rngsubopc))) part(role, oid)
    WHERE t.typtype = 'r' AND rngtypid = t.oid AND oid >= 16384
    UNION ALL
    -- A row's columns, and the rows that it passes for.
    SELECT 'type', NULL, NULL, concat(oid)
    FROM (
        SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0
        UNION
        SELECT (SELECT reltype FROM pg_class WHERE oid = inhparent) FROM pg_inherits WHERE inhrelid = t.typrelid
        UNION
        SELECT reloftype FROM pg_class WHERE oid = t.typrelid
    ) part(oid)
    WHERE t.typrelid <> 0 AND oid >= 16384
    UNION ALL
    -- A type that is another's bytes borrows that type's ordering.
    SELECT CASE castmethod WHEN 'f' THEN 'function' ELSE 'type' END,
           concat('cast ', json_build_array(concat(castsource::regtype), concat(casttarget::regtype))), NULL,
           concat(CASE castmethod WHEN 'f' THEN castfunc ELSE casttarget END)
    FROM pg_cast
    -- A cast from another type of a user's needs a value of that type, and is followed from there.
    WHERE oid >= 16384 AND (castsource IN (t.oid, t.typarray) OR casttarget IN (t.oid, t.typarray) AND castsource < 16384)
      AND (castmethod = 'f' OR castmethod = 'b' AND casttarget >= 16384)
    UNION ALL
    SELECT 'family', NULL, NULL, concat(opcfamily)
    FROM pg_opclass WHERE oid >= 16384 AND opcdefault AND opcmethod IN (403, 405) AND opcintype IN (t.oid, t.typarray)
) f
