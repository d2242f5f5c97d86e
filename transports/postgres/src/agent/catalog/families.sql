-- An operator family's members. Those in C (language 13) are left out: extensions often leave them marked volatile,
-- and the guard could not read them anyway.
SELECT k.key, member.role, 'operator_family ' || f.opfname, NULL, concat(member.oid)
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
LATERAL (SELECT opfname FROM pg_opfamily WHERE oid = k.oid OFFSET 0) f,
LATERAL (
    SELECT 'function', amproc::oid, amproc::oid FROM pg_amproc WHERE amprocfamily = k.oid
    UNION
    SELECT 'operator', amopopr, (SELECT oprcode::oid FROM pg_operator WHERE oid = amopopr)
    FROM pg_amop WHERE amopfamily = k.oid AND amopopr >= 16384
    UNION
    SELECT 'family', amopsortfamily, NULL FROM pg_amop WHERE amopfamily = k.oid AND amopsortfamily >= 16384
) member(role, oid, code)
WHERE member.code IS NULL
   OR (SELECT prolang <> 13 AND (oid >= 16384 OR provolatile = 'v') FROM pg_proc WHERE oid = member.code)
