-- The planner may use an operator's commutator or negator in its place, and sorts and hashes with its families.
SELECT k.key, f.role, f.label, NULL, concat(f.oid)
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
LATERAL (SELECT * FROM pg_operator WHERE oid = k.oid OFFSET 0) o,
LATERAL (
    SELECT 'function', 'operator ' || o.oprname, o.oprcode::oid WHERE o.oprcode <> 0
    UNION ALL
    SELECT role, NULL, oid
    FROM (VALUES ('operator', o.oprcom), ('operator', o.oprnegate), ('type', o.oprleft), ('type', o.oprright)) other(role, oid)
    WHERE oid >= 16384
    UNION ALL
    SELECT 'family', NULL, amopfamily FROM pg_amop WHERE amopopr = o.oid AND amopmethod IN (403, 405)
) f(role, label, oid)
