-- For each range of 1,024 oids, a number that changes with any of its objects. PostgreSQL's own functions never do.
SELECT oid::int8 >> 10, sum(hashtextextended(concat(oid, ' ', stamp), 0))
FROM (
    SELECT CASE c.relkind WHEN 'c' THEN c.reltype ELSE c.oid END, concat_ws(' ', c.xmin, n.xmin, c.reltuples)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f', 'S', 'c')
  UNION ALL
    SELECT p.oid, concat_ws(' ', p.xmin, n.xmin, d.xmin)
    FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
    LEFT JOIN pg_description d ON (d.objoid, d.classoid, d.objsubid) = (p.oid, 'pg_proc'::regclass, 0) WHERE p.oid >= 16384
  UNION ALL
    SELECT t.oid, concat_ws(' ', t.xmin, n.xmin, d.xmin)
    FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
    LEFT JOIN pg_description d ON (d.objoid, d.classoid, d.objsubid) = (t.oid, 'pg_type'::regclass, 0)
    WHERE t.typtype IN ('e', 'd', 'r')
  UNION ALL SELECT oid, xmin::text FROM pg_namespace
  UNION ALL SELECT oid, xmin::text FROM pg_extension
  UNION ALL SELECT oid, rolname::text FROM pg_roles
  UNION ALL SELECT (shelf << 10)::oid, '' FROM generate_series(0, 15) shelf
) stamped(oid, stamp)
GROUP BY 1
