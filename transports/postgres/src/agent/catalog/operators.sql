-- The planner may use an operator's commutator or negator in its place.
SELECT k.key, f.role, f.label, NULL, f.oid
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key)
JOIN pg_operator o ON o.oid = k.oid,
LATERAL (
    SELECT 'function', 'operator ' || o.oprname, oprcode::oid
    FROM pg_operator WHERE oid IN (o.oid, o.oprcom, o.oprnegate) AND oprcode <> 0
    UNION ALL
    SELECT 'type', NULL, operand FROM unnest(ARRAY[o.oprleft, o.oprright]) operand WHERE operand >= 16384
) f(role, label, oid)
