SELECT a.attname AS name, quote_ident(a.attname) AS quoted, format_type(a.atttypid, a.atttypmod) AS type,
       a.attnotnull AS not_null, a.attidentity AS identity, a.attgenerated AS generated, a.attislocal AS local,
       CASE WHEN a.atthasdef THEN (
           SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum) END AS expression,
       CASE WHEN a.attcollation <> t.typcollation THEN a.attcollation::regcollation END AS collation,
       (SELECT description FROM pg_description
        WHERE objoid = a.attrelid AND classoid = 'pg_class'::regclass AND objsubid = a.attnum) AS comment,
       -- 16384 is the first OID that is not built in.
       CASE WHEN a.atttypid >= 16384 THEN (
           SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum
           WHERE enumtypid = coalesce(nullif(t.typelem, 0), nullif(t.typbasetype, 0), t.oid)) END AS labels,
       CASE WHEN a.attstorage <> t.typstorage THEN
           CASE a.attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END END AS storage,
       CASE {compression} WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END AS compression,
       nullif(a.attstattarget, -1) AS statistics, array_to_string(a.attoptions, ', ') AS options,
       CASE WHEN a.attfdwoptions IS NOT NULL THEN (
           SELECT string_agg(format('%I %L', option_name, option_value), ', ') FROM pg_options_to_table(a.attfdwoptions))
       END AS foreign_options
FROM pg_attribute a,
     -- OFFSET 0 keeps this an index lookup whatever the catalog's statistics say.
     LATERAL (SELECT * FROM pg_type WHERE oid = a.atttypid OFFSET 0) t
WHERE a.attrelid = $1::oid AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum
