-- Foreign keys whose columns do not lead any valid index, in any order. Deleting a referenced row then scans the table.
SELECT k.conrelid::regclass AS table_name, k.confrelid::regclass AS referenced, c.relkind = 'p' AS partitioned,
       CASE WHEN c.reltuples >= 0 THEN c.reltuples::bigint END AS estimated_rows, a.columns, a.definition
FROM pg_constraint k
JOIN pg_class c ON c.oid = k.conrelid AND c.relpersistence <> 't',
LATERAL (SELECT json_agg(attname ORDER BY place) AS columns,
                '(' || string_agg(quote_ident(attname), ', ' ORDER BY place) || ')' AS definition,
                '(' || min(quote_ident(attname)) || ' IS NOT NULL)' AS harmless_predicate
         FROM unnest(k.conkey) WITH ORDINALITY AS key (number, place)
         JOIN pg_attribute ON attrelid = k.conrelid AND attnum = key.number) a
WHERE k.contype = 'f' AND k.conparentid = 0
  AND NOT EXISTS (
      SELECT FROM pg_index i
      WHERE i.indrelid = k.conrelid AND i.indisvalid
        AND ((i.indkey::int2[])[0:least(cardinality(k.conkey), i.indnkeyatts) - 1] @> k.conkey
             OR i.indisunique AND (i.indkey::int2[])[0:i.indnkeyatts - 1] <@ k.conkey)
        AND (i.indpred IS NULL OR pg_get_expr(i.indpred, i.indrelid) = a.harmless_predicate))
ORDER BY c.reltuples DESC, c.relname, k.conname
