-- A sequence ends at its own limit or at its column's. Reading one keeps a lock to the end of the transaction,
-- so only the 1,000 with the least room and the largest tables are read.
WITH bounded AS MATERIALIZED (
    SELECT s.seqrelid, s.seqincrement > 0 AS rising, a.attrelid, a.attname, a.atttypid, s.seqtypid,
           greatest(s.seqmin, -1 - cap)::numeric AS low, least(s.seqmax, cap)::numeric AS high,
           has_sequence_privilege(s.seqrelid, 'select, usage') AND (c.relpersistence = 'p' OR NOT pg_is_in_recovery()) AS readable
    FROM pg_sequence s
    JOIN pg_class c ON c.oid = s.seqrelid AND c.relpersistence <> 't'
    LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = s.seqrelid AND d.refclassid = d.classid
    LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid,
    LATERAL (SELECT CASE a.atttypid WHEN 'int2'::regtype THEN 32767 WHEN 'int4'::regtype THEN 2147483647 END) AS t (cap)
    WHERE NOT s.seqcycle),
chosen AS MATERIALIZED (
    SELECT * FROM bounded WHERE readable
    ORDER BY high - low, (SELECT reltuples FROM pg_class WHERE oid = attrelid) DESC NULLS LAST LIMIT 1000),
used AS (
    SELECT *, CASE WHEN rising THEN last - low ELSE high - last END / nullif(high - low, 0) AS share
    FROM chosen, pg_sequence_last_value(seqrelid) AS last)
SELECT 1 + (share >= 0.9)::int, share,
       json_build_object('kind', 'SequenceUsed', 'name', seqrelid::regclass, 'last', last,
                         'percent', round(100 * share, 1)),
       concat_ws('; ',
           CASE WHEN atttypid IN ('int2'::regtype, 'int4'::regtype)
                THEN format('ALTER TABLE %s ALTER COLUMN %I TYPE bigint', attrelid::regclass, attname) END,
           format('ALTER SEQUENCE %s AS bigint NO %sVALUE', seqrelid::regclass, CASE WHEN rising THEN 'MAX' ELSE 'MIN' END)), NULL
FROM used WHERE share >= 0.75
UNION ALL
SELECT -1, 0, json_build_object('kind', 'SequencesHidden', 'count', count(*)), NULL, NULL
FROM bounded WHERE NOT readable HAVING count(*) > 0
UNION ALL
SELECT 0, 0, json_build_object('kind', 'SequencesSampled', 'count', count(*)), NULL, NULL
FROM bounded WHERE readable HAVING count(*) > 1000
