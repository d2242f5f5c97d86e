-- Users' operators by name; built-in ones run built-in, harmless functions.
SELECT k.key,
       CASE WHEN k.name = ANY ('{=,<>,<,<=,>,>=}') AND least(o.oprleft, o.oprright) >= 16384
                 AND NOT EXISTS (SELECT FROM pg_type WHERE oid IN (o.oprleft, o.oprright) AND typtype = 'd')
                 AND NOT EXISTS (SELECT FROM pg_cast WHERE casttarget IN (o.oprleft, o.oprright) AND castcontext = 'i')
            THEN 'comparison' ELSE 'operator' END,
       NULL, concat(o.oprleft, ' ', o.oprright), o.oid
FROM unnest($1::text[]::name[], $2::text[]::name[]) WITH ORDINALITY k(schema, name, key),
(SELECT oid, oprname, oprnamespace, oprleft, oprright FROM pg_operator WHERE oid >= 16384 OFFSET 0) o,
LATERAL (SELECT nspname FROM pg_namespace WHERE oid = o.oprnamespace OFFSET 0) n
WHERE o.oprname = k.name
  AND (n.nspname = k.schema OR k.schema IS NULL AND n.nspname = ANY (current_setting('ide99.schemas')::name[]))
