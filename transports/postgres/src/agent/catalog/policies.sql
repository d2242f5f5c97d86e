-- A table's policies, for any role. It does without pg_roles, which a server may withhold. Numbers are as in relations.sql.
SELECT k.key, CASE WHEN polcmd IN ('r', '*') AND is_using THEN 'tree' ELSE 'on change' END, 'policy ' || polname,
       CASE polcmd WHEN 'a' THEN 4 WHEN 'd' THEN 8 WHEN 'w' THEN 16 ELSE 20 END, tree
FROM unnest($1::oid[], $2::oid[]) WITH ORDINALITY k(oid, role, key),
LATERAL (SELECT relowner, relforcerowsecurity FROM pg_class WHERE oid = k.oid OFFSET 0) c,
LATERAL (SELECT * FROM pg_policy WHERE polrelid = k.oid OFFSET 0) p,
LATERAL (VALUES (true, polqual::text), (false, polwithcheck::text)) part(is_using, tree)
WHERE tree IS NOT NULL
