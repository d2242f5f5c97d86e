-- Relations by their oids, or one by its schema and name, as `Definition` reads them.
-- Writing an expression as SQL waits for the table's lock, so that is done only if $4.
SELECT json_build_object(
    'oid', c.oid::int8,
    'name', json_build_object('schema', n.nspname, 'name', c.relname),
    'is_partitioned', c.relkind = 'p', 'comment', obj_description(c.oid, 'pg_class'),
    'parts', ARRAY(
        SELECT json_build_object(
            'kind', (ARRAY['constraint', 'index', 'trigger', 'policy'])[place], 'oid', part.oid::int8, 'schema', n.nspname,
            'table', c.relname, 'name', name, 'is_key', is_key, 'is_invalid', NOT is_valid,
            'detail', CASE WHEN $4::bool AND place = 1 THEN pg_get_constraintdef(part.oid)
                           WHEN $4::bool AND place = 2 THEN substring(pg_get_indexdef(part.oid) FROM ' USING (.*)')
                           ELSE array_to_string(ARRAY(
                               SELECT attname FROM unnest(numbers) WITH ORDINALITY k(number, nth)
                               JOIN pg_attribute ON attrelid = c.oid AND attnum = k.number ORDER BY nth), ', ') END)
        FROM (SELECT 1, oid, conname, conkey, contype = 'p', convalidated FROM pg_constraint
              WHERE conrelid = c.oid AND contype NOT IN ('n', 't')
              UNION ALL SELECT 2, indexrelid, (SELECT relname FROM pg_class WHERE oid = indexrelid), indkey::int2[], false, indisvalid
              FROM pg_index WHERE indrelid = c.oid
                  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND conindid = indexrelid AND contype <> 'f')
              UNION ALL SELECT 3, oid, tgname, NULL, false, tgenabled <> 'D' FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal
              UNION ALL SELECT 4, oid, polname, NULL, false, true FROM pg_policy WHERE polrelid = c.oid
        ) part(place, oid, name, numbers, is_key, is_valid) ORDER BY place, NOT is_key, name),
    'is_table', c.relkind IN ('r', 'p'),
    'is_plain', NOT c.relhasrules AND NOT row_security_active(c.oid) AND has_table_privilege(c.oid, 'SELECT'),
    'estimated_rows', CASE c.relkind
        WHEN 'p' THEN (WITH RECURSIVE tree(oid) AS (
                           SELECT c.oid UNION ALL SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
                       SELECT coalesce(sum(greatest(p.reltuples, 0)), 0) FROM tree JOIN pg_class p USING (oid) WHERE p.relkind <> 'p')
        ELSE greatest(c.reltuples, 0) END::int8,
    'columns', ARRAY(
        SELECT json_build_object(
            'number', a.attnum, 'name', a.attname, 'type_name', format_type(a.atttypid, a.atttypmod),
            'not_null', a.attnotnull, 'has_default', a.atthasdef OR a.attidentity <> '' OR t.has_default,
            'is_key', EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND a.attnum = ANY (conkey)),
            'default', CASE WHEN $4::bool AND a.attgenerated = '' THEN (
                SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = c.oid AND adnum = a.attnum) END,
            'comment', (SELECT description FROM pg_description
                        WHERE (objoid, classoid, objsubid) = (c.oid, 'pg_class'::regclass, a.attnum)),
            'is_generated', a.attgenerated <> '', 'is_identity', a.attidentity = 'a',
            'labels', ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
            'kind', CASE
                WHEN t.oid = ANY ('{int2, int4, int8, numeric, float4, float8}'::regtype[]) THEN 'number'
                WHEN t.oid = ANY ('{date, timestamp, timestamptz}'::regtype[]) THEN 'date'
                WHEN t.oid = ANY ('{json, jsonb}'::regtype[]) THEN 'json'
                WHEN t.oid = 'bytea'::regtype THEN 'bytes'
                WHEN t.oid = 'bool'::regtype THEN 'boolean'
                WHEN t.typtype = 'e' THEN 'enum'
                WHEN t.typcategory = 'A' AND t.typdelim = ',' AND t.typoutput = 'array_out'::regproc THEN 'array'
                WHEN t.typcategory = 'S' THEN 'text'
                ELSE 'other' END,
            'is_comparable', (t.typtype = 'e' AND t.oid = a.atttypid OR t.oid = ANY (
                '{int2, int4, int8, numeric, bool, uuid, bytea, date, timestamp, timestamptz, text, varchar, bpchar}'::regtype[]))
                AND NOT EXISTS (SELECT FROM pg_collation WHERE oid = a.attcollation AND NOT collisdeterministic),
            'is_sortable', (
                SELECT e.typtype = 'e' AND e.oid IN (a.atttypid, t.typelem) OR e.typtype IN ('r', 'm') OR EXISTS (
                    SELECT FROM pg_opclass WHERE opcmethod = 403 AND opcdefault AND (opcintype = e.oid OR opcintype IN (
                        SELECT casttarget FROM pg_cast WHERE castsource = e.oid AND castmethod = 'b' AND castcontext = 'i')))
                FROM pg_type e WHERE e.oid = CASE t.typcategory WHEN 'A' THEN t.typelem ELSE t.oid END))
        FROM pg_attribute a, LATERAL (
            WITH RECURSIVE under(oid, has_default) AS (
                SELECT a.atttypid, false
                UNION ALL SELECT d.typbasetype, has_default OR d.typdefaultbin IS NOT NULL
                FROM under JOIN pg_type d ON d.oid = under.oid AND d.typtype = 'd')
            SELECT base.*, has_default FROM under JOIN pg_type base ON base.oid = under.oid AND base.typtype <> 'd') t
        WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum),
    -- A table's children may repeat its keys, and its partitions may not.
    'keys', ARRAY(
        SELECT key.names FROM pg_index i, LATERAL (
            SELECT json_agg(a.attname ORDER BY k.place) AS names, bool_and(a.attnotnull) AS is_whole
            FROM unnest(i.indkey) WITH ORDINALITY k(number, place)
            JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.number WHERE k.place <= i.indnkeyatts) key
        WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL AND key.is_whole
          AND (c.relkind = 'p' OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid))
        ORDER BY i.indisprimary DESC, i.indexrelid),
    'constraints', ARRAY(
        SELECT json_build_array(name, ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (numbers)))
        FROM (SELECT conname, conkey FROM pg_constraint WHERE conrelid = c.oid
              UNION ALL SELECT x.relname, i.indkey::int2[] FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
              WHERE i.indrelid = c.oid AND i.indisunique) named(name, numbers)),
    'references', coalesce(ends.own, '[]'),
    'referrers', coalesce(ends.others, '[]'))
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (
    SELECT json_agg(reference ORDER BY name) FILTER (WHERE is_own) AS own,
           json_agg(reference ORDER BY name) FILTER (WHERE NOT is_own) AS others
    FROM (
        SELECT is_own, (far.relname, conname) AS name, json_build_object(
            'table', json_build_object('schema', (SELECT nspname FROM pg_namespace WHERE oid = far.relnamespace), 'name', far.relname),
            'columns', ARRAY(
                SELECT json_build_array(a.attname, b.attname) FROM unnest(near_key, far_key) WITH ORDINALITY k(a, b, place)
                JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.a
                JOIN pg_attribute b ON b.attrelid = far.oid AND b.attnum = k.b ORDER BY k.place)) AS reference
        FROM (SELECT true, conname, conparentid, confrelid, conkey, confkey FROM pg_constraint WHERE contype = 'f' AND conrelid = c.oid
              UNION ALL
              SELECT false, conname, conparentid, conrelid, confkey, conkey FROM pg_constraint WHERE contype = 'f' AND confrelid = c.oid
        ) key(is_own, conname, parent, far_table, near_key, far_key)
        JOIN pg_class far ON far.oid = far_table
        -- A key has a copy for each partition at its other end.
        WHERE parent = 0 OR NOT far.relispartition) found) ends
WHERE c.oid = ANY ($1::oid[] || ARRAY(
    SELECT named.oid FROM pg_class named JOIN pg_namespace s ON s.oid = named.relnamespace
    WHERE s.nspname = $2::name AND named.relname = $3::name))
