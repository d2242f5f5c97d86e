-- Relations and types by name. A relation's own row type is reached through the relation.
SELECT k.key, found.role, k.name, found.oid, concat(found.version, ' ', n.nspname)
FROM unnest($1::text[]::name[], $2::text[]::name[]) WITH ORDINALITY k(schema, name, key),
LATERAL (
    SELECT 'named relation', c.oid, c.relnamespace,
           CASE WHEN c.relkind = 'v' THEN (SELECT xmin::text FROM pg_rewrite WHERE ev_class = c.oid AND rulename = '_RETURN') END
    FROM pg_class c WHERE c.relname = k.name
    UNION ALL
    SELECT 'named type', t.oid, t.typnamespace, NULL
    FROM pg_type t WHERE t.typname = k.name AND t.oid >= 16384 AND t.typrelid = 0
    OFFSET 0
) found(role, oid, namespace, version),
LATERAL (SELECT nspname FROM pg_namespace WHERE oid = found.namespace OFFSET 0) n
WHERE n.nspname = k.schema OR k.schema IS NULL AND n.nspname = ANY (current_setting('ide99.schemas')::name[])
