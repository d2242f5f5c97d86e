-- A relation's columns, and all that decides which of them are hidden.
SELECT k.key, 'table', NULL, NULL, json_build_object(
    'oid', c.oid::int8, 'name', c.relname, 'schema', (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace),
    'columns', ARRAY(
        SELECT json_build_object(
            'number', attnum, 'name', attname, 'base_type', format_type(base.oid, base.modifier),
            'has_own_type', atttypid >= 16384,
            'is_text', (SELECT typcategory = 'S' OR oid IN (17, 1001, 1009, 1015) FROM pg_type WHERE oid = base.oid),
            'sources', ARRAY(SELECT found[1]::int FROM pg_attrdef, regexp_matches(adbin::text, ':varattno (\d+)', 'g') found
                             WHERE attgenerated <> '' AND adrelid = attrelid AND adnum = attnum))
        FROM pg_attribute, LATERAL (
            WITH RECURSIVE domains(oid, modifier, depth) AS (
                SELECT atttypid, atttypmod, 0
                UNION ALL
                SELECT t.typbasetype, t.typtypmod, depth + 1
                FROM domains, LATERAL (SELECT * FROM pg_type WHERE oid = domains.oid AND typtype = 'd' OFFSET 0) t)
            SELECT * FROM domains ORDER BY depth DESC LIMIT 1) base
        WHERE attrelid = c.oid AND NOT attisdropped ORDER BY attnum),
    'above', ARRAY(
        WITH RECURSIVE above(oid) AS (
            SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid
            UNION SELECT next.* FROM above, LATERAL (SELECT inhparent FROM pg_inherits WHERE inhrelid = above.oid OFFSET 0) next)
        SELECT (SELECT json_build_object(
            'oid', oid::int8, 'name', relname, 'schema', (SELECT nspname FROM pg_namespace WHERE oid = relnamespace),
            'columns', ARRAY(SELECT json_build_array(attnum, attname) FROM pg_attribute
                             WHERE attrelid = above.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum))
                FROM pg_class WHERE oid = above.oid)
        FROM above ORDER BY oid),
    'below', ARRAY(
        WITH RECURSIVE below(oid) AS (
            SELECT inhrelid FROM pg_inherits WHERE c.relhassubclass AND inhparent = c.oid
            UNION SELECT next.* FROM below, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = below.oid OFFSET 0) next)
        SELECT (SELECT json_build_object('oid', oid::int8, 'name', relname,
                                         'schema', (SELECT nspname FROM pg_namespace WHERE oid = relnamespace))
                FROM pg_class WHERE oid = below.oid)
        FROM below ORDER BY oid),
    'triggers', ARRAY(SELECT (SELECT proname FROM pg_proc WHERE oid = tgfoid) FROM pg_trigger
                      WHERE c.relhastriggers AND tgrelid = c.oid AND tgfoid >= 16384 ORDER BY 1),
    'transitions', ARRAY(SELECT name FROM pg_trigger, LATERAL (VALUES (tgoldtable), (tgnewtable)) given(name)
                         WHERE c.relhastriggers AND tgrelid = c.oid AND name IS NOT NULL ORDER BY 1),
    'query', (SELECT ev_action::text FROM pg_rewrite WHERE c.relhasrules AND ev_class = c.oid AND ev_type = '1'))::text
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
LATERAL (SELECT * FROM pg_class WHERE oid = k.oid OFFSET 0) c
