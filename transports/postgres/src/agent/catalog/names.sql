-- Objects by name. `number` is the oid, then for a function the fewest and most arguments, and for a comparison its
-- operand types. `payload` is a version, for a definition that can be replaced in place, then the schema.
SELECT k.key, found.role, k.name, found.number, concat(found.version, ' ', n.nspname)
FROM unnest($1::text[], $2::text[], $3::name[], $4::name[]) WITH ORDINALITY k(kind, place, schema, name, key),
LATERAL (
    SELECT 'named relation', concat(c.oid), c.relnamespace,
           CASE WHEN c.relkind = 'v' THEN (SELECT xmin FROM pg_rewrite WHERE ev_class = c.oid AND rulename = '_RETURN') END
    FROM pg_class c WHERE k.kind = 'relation' AND c.relname = k.name
    UNION ALL
    SELECT CASE typrelid WHEN 0 THEN 'named type' ELSE 'row type' END, concat(oid), typnamespace, NULL
    FROM (SELECT oid, typrelid, typnamespace FROM pg_type WHERE k.kind = 'type' AND typname = k.name OFFSET 0) t
    WHERE oid >= 16384
    UNION ALL
    SELECT 'named schema', concat(oid), oid, NULL FROM pg_namespace WHERE k.kind = 'schema' AND nspname = k.name
    UNION ALL
    SELECT 'named function', concat_ws(' ', oid, fewest, most), pronamespace, xmin
    FROM (
        SELECT oid, xmin, pronamespace, proargtypes, provariadic,
               CASE prokind WHEN 'p' THEN 0 ELSE pronargs - pronargdefaults END AS fewest,
               CASE WHEN prokind = 'p' OR provariadic <> 0 THEN 65535 ELSE pronargs END AS most
        FROM pg_proc WHERE k.kind IN ('function', 'field', 'row field') AND proname = k.name OFFSET 0
    ) p
    WHERE 'internal'::regtype <> ALL (proargtypes) AND (k.kind = 'function' OR 1 BETWEEN fewest AND most)
      -- A row fits a row type, a domain or a pseudo-type, and whatever a user has made it convert to.
      AND (k.kind <> 'row field' OR provariadic <> 0
           OR (SELECT typtype IN ('c', 'd', 'p') FROM pg_type WHERE oid = proargtypes[0])
           OR EXISTS (SELECT FROM pg_cast c WHERE c.oid >= 16384 AND castcontext = 'i' AND casttarget = proargtypes[0]
                        AND (SELECT typtype = 'c' FROM pg_type WHERE oid = castsource) OFFSET 0))
    UNION ALL
    -- Users' operators; built-in ones run built-in, harmless functions. Where no other type converts to its operands,
    -- a comparison is chosen only for values of their own types.
    SELECT CASE WHEN k.name = ANY ('{=,<>,<,<=,>,>=}') AND least(oprleft, oprright) >= 16384 AND NOT EXISTS (
                    SELECT FROM pg_type t, LATERAL (SELECT oid, typtype FROM pg_type WHERE oid IN (t.oid, t.typelem) OFFSET 0) part
                    WHERE t.oid IN (oprleft, oprright) AND (part.typtype = 'd' OR EXISTS (
                        SELECT FROM pg_cast c WHERE c.oid >= 16384 AND casttarget = part.oid AND castcontext = 'i' OFFSET 0)))
                THEN 'comparison' ELSE 'named operator' END,
           concat_ws(' ', oid, oprleft, oprright), oprnamespace, NULL
    FROM (SELECT * FROM pg_operator WHERE k.kind = 'operator' AND oprname = k.name OFFSET 0) o WHERE oid >= 16384
    OFFSET 0
) found(role, number, namespace, version),
LATERAL (SELECT nspname FROM pg_namespace WHERE oid = found.namespace OFFSET 0) n
WHERE CASE k.place
    WHEN 'schema' THEN n.nspname = k.schema OR k.schema = 'pg_temp' AND found.namespace = pg_my_temp_schema()
    WHEN 'session path' THEN n.nspname = ANY (current_setting('ide99.schemas')::name[])
    WHEN 'role schemas' THEN to_regrole(quote_ident(n.nspname)) IS NOT NULL
    ELSE true
END
