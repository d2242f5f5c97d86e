-- Partitions and inheriting tables, parents first. Given a table's OID, pg_get_expr would lock each one; a bound needs none.
WITH RECURSIVE tree AS (
    SELECT inhrelid, inhparent, 1 AS depth FROM pg_inherits WHERE inhparent = $1::oid
    UNION ALL
    SELECT i.inhrelid, i.inhparent, depth + 1 FROM tree JOIN pg_inherits i ON i.inhparent = tree.inhrelid)
SELECT inhrelid::regclass AS name, inhparent::regclass AS parent, depth, c.relkind = 'f' AS is_foreign,
       pg_get_expr(c.relpartbound, 0) AS bound,
       CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END AS partition_key,
       CASE WHEN c.reltuples >= 0 AND c.relkind <> 'p' THEN c.reltuples::bigint END AS estimated_rows
FROM tree, LATERAL (SELECT * FROM pg_class WHERE oid = inhrelid OFFSET 0) c
ORDER BY depth, c.relname
