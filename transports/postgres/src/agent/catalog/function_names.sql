-- Functions that SQL can call by this name. As a field (`x.name`) they take one argument, and as a `row` field a row.
SELECT k.key, 'named function', k.name, p.oid, concat(p.xmin, ' ', n.nspname)
FROM unnest($1::text[]::name[], $2::text[]::name[], $3::text[]) WITH ORDINALITY k(schema, name, form, key),
LATERAL (SELECT oid, xmin, pronamespace, pronargs, pronargdefaults, proargtypes FROM pg_proc WHERE proname = k.name OFFSET 0) p,
LATERAL (SELECT nspname FROM pg_namespace WHERE oid = p.pronamespace OFFSET 0) n
WHERE (n.nspname = k.schema OR k.schema IS NULL AND n.nspname = ANY (current_setting('ide99.schemas')::name[]))
  AND 'internal'::regtype <> ALL (p.proargtypes)
  AND (k.form = 'call' OR p.pronargs >= 1 AND p.pronargs - p.pronargdefaults <= 1)
  AND (k.form <> 'row' OR p.proargtypes[0] >= 16384 OR (SELECT typtype = 'p' FROM pg_type WHERE oid = p.proargtypes[0]))
