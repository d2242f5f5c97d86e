-- What users attached to built-in types and operators. Access methods 403 and 405 are btree and hash.
SELECT 1, 'function', concat('cast ', json_build_array(concat(castsource::regtype), concat(casttarget::regtype))), NULL, concat(castfunc)
FROM pg_cast WHERE oid >= 16384 AND greatest(castsource, casttarget) < 16384 AND castfunc <> 0
UNION ALL
SELECT 1, 'family', NULL, NULL, concat(family)
FROM (
    SELECT opcfamily FROM pg_opclass WHERE oid >= 16384 AND opcdefault AND opcintype < 16384 AND opcmethod IN (403, 405)
    UNION
    SELECT amprocfamily FROM (SELECT * FROM pg_amproc WHERE oid >= 16384 OFFSET 0) p
    WHERE greatest(amprocfamily, amproclefttype, amprocrighttype) < 16384
    UNION
    -- The server takes an operator's oldest family, which is a user's only if none is built in.
    SELECT amopfamily FROM (SELECT * FROM pg_amop WHERE oid >= 16384 OFFSET 0) o
    WHERE greatest(amopfamily, amoplefttype, amoprighttype) < 16384
       OR amopopr < 16384 AND amopmethod IN (403, 405)
          AND NOT EXISTS (SELECT FROM pg_amop WHERE amopopr = o.amopopr AND amopmethod = o.amopmethod AND oid < 16384 OFFSET 0)
) found(family)
UNION ALL
-- The planner puts an operator's commutator or negator in its place.
SELECT 1, 'operator', NULL, NULL, concat(oid)
FROM (SELECT oid, oprcom, oprnegate FROM pg_operator WHERE oid >= 16384 OFFSET 0) o
WHERE oprcom BETWEEN 1 AND 16383 OR oprnegate BETWEEN 1 AND 16383
