-- `a` is covered by `b` when its keys equal those of `b`, or in a B-tree start them. Of two equals, the one that a
-- constraint needs stays, else the older.
WITH indexes AS MATERIALIZED (
    SELECT i.indexrelid, i.indrelid, i.indisunique, c.relam, c.relpages, c.relkind, c.relispartition,
           (i.indkey::int2[])[i.indnkeyatts:] AS included, i.indkey::int2[] AS columns,
           ARRAY(SELECT (i.indkey[k], i.indclass[k], i.indcollation[k], i.indoption[k])::text
                 FROM generate_series(0, i.indnkeyatts - 1) k) AS keys,
           regexp_replace(concat(i.indexprs, '/', i.indpred), ':location -?\d+', '', 'g') AS expressions,
           i.indisreplident OR i.indexrelid IN (SELECT conindid FROM pg_constraint) AS needed
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    WHERE i.indisvalid AND i.indrelid IN (SELECT indrelid FROM pg_index GROUP BY 1 HAVING count(*) > 1)
      AND c.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace) AND c.relpersistence <> 't')
SELECT DISTINCT ON (a.indexrelid) 1, a.relpages,
       json_build_object('kind', 'Covered', 'name', a.indexrelid::regclass, 'by', b.indexrelid::regclass),
       'DROP INDEX ' || CASE a.relkind WHEN 'i' THEN 'CONCURRENTLY ' ELSE '' END || a.indexrelid::regclass, NULL
FROM indexes a
JOIN indexes b ON b.indrelid = a.indrelid AND b.indexrelid <> a.indexrelid AND b.relam = a.relam AND b.expressions = a.expressions
WHERE NOT a.needed AND NOT a.relispartition AND a.included <@ b.columns AND a.keys = b.keys[1:cardinality(a.keys)]
  AND CASE WHEN a.keys <> b.keys THEN NOT a.indisunique AND a.relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
           WHEN a.indisunique <> b.indisunique THEN b.indisunique
           WHEN a.indisunique AND (SELECT count(DISTINCT to_jsonb(i) -> 'indnullsnotdistinct') > 1 FROM pg_index i
                                   WHERE i.indexrelid IN (a.indexrelid, b.indexrelid)) THEN false
           ELSE b.needed OR NOT b.included <@ a.columns OR a.indexrelid > b.indexrelid END
ORDER BY a.indexrelid, b.needed DESC, b.indexrelid
