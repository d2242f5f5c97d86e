-- A table's policies that bind a role, where role 0 is the session's and NULL is any. Numbers are as in relations.sql.
SELECT k.key, CASE WHEN polcmd IN ('r', '*') AND is_using THEN 'tree' ELSE 'on change' END, 'policy ' || polname,
       CASE polcmd WHEN 'a' THEN 4 WHEN 'd' THEN 8 WHEN 'w' THEN 16 ELSE 20 END, tree
FROM unnest($1::oid[], $2::oid[]) WITH ORDINALITY k(oid, role, key),
LATERAL (SELECT relowner, relforcerowsecurity FROM pg_class WHERE oid = k.oid OFFSET 0) c,
LATERAL (SELECT CASE k.role WHEN 0 THEN to_regrole(quote_ident(current_user))::oid ELSE k.role END OFFSET 0) reader(oid),
LATERAL (SELECT * FROM pg_policy WHERE polrelid = k.oid OFFSET 0) p,
LATERAL (VALUES (true, polqual::text), (false, polwithcheck::text)) part(is_using, tree)
WHERE tree IS NOT NULL AND coalesce(
    NOT (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = reader.oid)
    AND (c.relforcerowsecurity OR NOT pg_has_role(reader.oid, c.relowner, 'USAGE'))
    AND (0 = ANY (polroles) OR (SELECT bool_or(pg_has_role(reader.oid, named, 'USAGE')) FROM unnest(polroles) named)),
    true)
