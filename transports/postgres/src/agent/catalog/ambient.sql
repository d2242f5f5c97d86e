-- Users' casts between built-in types, and their default orderings of built-in types. Language 13 is C.
SELECT 1, 'function', format('the cast from %s to %s', castsource::regtype, casttarget::regtype), NULL, castfunc
FROM pg_cast WHERE oid >= 16384 AND greatest(castsource, casttarget) < 16384 AND castfunc <> 0
UNION ALL
SELECT 1, 'function', format('an ordering of %s', amproclefttype::regtype), NULL, amproc::oid
FROM pg_amproc a
WHERE oid >= 16384 AND amproclefttype < 16384 AND (SELECT prolang <> 13 AND oid >= 16384 FROM pg_proc WHERE oid = a.amproc)
  AND (SELECT bool_or(opcdefault) FROM pg_opclass WHERE opcfamily = a.amprocfamily)
