-- What belongs to a relation or depends on it. `own` is false for what a parent or a constraint brings with it.
-- pg_constraint has no index on the referenced table, so incoming keys are found through pg_depend.
WITH dependents AS MATERIALIZED (
    SELECT DISTINCT classid, objid, refobjsubid, deptype FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = $1::oid)
SELECT part, name, quote_ident(name) AS quoted, definition, own, state, other,
       (SELECT description FROM pg_description WHERE objoid = p.oid AND classoid = p.class AND objsubid = 0) AS comment
FROM (
    SELECT 'constraint', conname, pg_get_constraintdef(c.oid), conislocal AND conparentid = 0,
           CASE WHEN NOT convalidated THEN 'not valid' END,
           -- From PostgreSQL 18 on, NOT NULL is a constraint. This names its column.
           CASE WHEN contype = 'n' THEN (SELECT attname::text FROM pg_attribute WHERE attrelid = conrelid AND attnum = conkey[1]) END,
           'pg_constraint'::regclass, c.oid, CASE contype WHEN 'p' THEN 0 WHEN 'u' THEN 1 WHEN 'f' THEN 2 ELSE 3 END
    FROM pg_constraint c
    WHERE conrelid = $1::oid AND contype <> 't'
      AND (contype <> 'n' OR NOT convalidated OR connoinherit OR conname !~ '_not_null\d*$'
           -- LIKE copies the name, and the server would then choose another.
           OR coninhcount = 0 AND EXISTS (
               SELECT FROM pg_constraint twin WHERE (twin.conname, twin.connamespace) = (c.conname, c.connamespace)
               AND twin.oid <> c.oid AND twin.coninhcount = 0))
      AND (conparentid = 0 OR (SELECT conrelid FROM pg_constraint WHERE oid = c.conparentid) <> c.conrelid)
  UNION ALL
    SELECT 'referenced_by', conname, pg_get_constraintdef(oid), false, NULL, conrelid::regclass::text, NULL, NULL, 0
    FROM pg_constraint
    WHERE oid = ANY (ARRAY(SELECT objid FROM dependents WHERE classid = 'pg_constraint'::regclass))
      AND confrelid = $1::oid AND conparentid = 0
  UNION ALL
    SELECT 'index', c.relname, pg_get_indexdef(indexrelid),
           NOT c.relispartition AND NOT EXISTS (
               SELECT FROM pg_constraint WHERE conrelid = $1::oid AND conindid = indexrelid AND contype IN ('p', 'u', 'x')),
           CASE WHEN NOT indisvalid THEN 'invalid' END,
           concat_ws(' ', CASE WHEN indisreplident THEN 'replica' END, CASE WHEN indisclustered THEN 'clustered' END),
           'pg_class'::regclass, indexrelid, 0
    FROM pg_index, LATERAL (SELECT relname, relispartition FROM pg_class WHERE oid = indexrelid OFFSET 0) c
    WHERE indrelid = $1::oid
  UNION ALL
    SELECT 'trigger', tgname, pg_get_triggerdef(oid), tgparentid = 0,
           CASE tgenabled WHEN 'D' THEN 'disabled' WHEN 'R' THEN 'replica' WHEN 'A' THEN 'always' END, NULL,
           'pg_trigger'::regclass, oid, 0
    -- Before PostgreSQL 15, a partition's copy of a trigger is marked internal.
    FROM pg_trigger WHERE tgrelid = $1::oid AND (NOT tgisinternal OR tgparentid <> 0 AND tgconstraint = 0)
  UNION ALL
    SELECT 'policy', polname,
           concat_ws(' ', format('CREATE POLICY %I ON %s', polname, polrelid::regclass),
               CASE WHEN NOT polpermissive THEN 'AS RESTRICTIVE' END,
               CASE polcmd WHEN 'r' THEN 'FOR SELECT' WHEN 'a' THEN 'FOR INSERT' WHEN 'w' THEN 'FOR UPDATE' WHEN 'd' THEN 'FOR DELETE' END,
               'TO ' || nullif(array_to_string(polroles::regrole[], ', '), '-'),
               'USING (' || pg_get_expr(polqual, polrelid) || ')', 'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'),
           true, NULL, NULL, 'pg_policy'::regclass, oid, 0
    FROM pg_policy WHERE polrelid = $1::oid
  UNION ALL
    SELECT 'rule', rulename, rtrim(pg_get_ruledef(oid), ';'), true,
           CASE ev_enabled WHEN 'D' THEN 'disabled' WHEN 'R' THEN 'replica' WHEN 'A' THEN 'always' END, NULL,
           'pg_rewrite'::regclass, oid, 0
    FROM pg_rewrite WHERE ev_class = $1::oid AND rulename <> '_RETURN'
  UNION ALL
    SELECT 'statistics', stxname, pg_get_statisticsobjdef(oid), true, NULL, NULL, NULL, NULL, 0
    FROM pg_statistic_ext WHERE stxrelid = $1::oid
  UNION ALL
    SELECT 'used_by', rulename, NULL, false, NULL, ev_class::regclass::text, NULL, NULL, 0
    FROM pg_rewrite
    WHERE oid = ANY (ARRAY(SELECT objid FROM dependents WHERE classid = 'pg_rewrite'::regclass))
      AND ev_class <> $1::oid AND rulename = '_RETURN'
  UNION ALL
    -- Named after its column, with the options that differ from the defaults. Its state is its persistence.
    SELECT 'sequence', (SELECT attname FROM pg_attribute WHERE attrelid = $1::oid AND attnum = refobjsubid),
           concat_ws(' ', CASE WHEN deptype = 'a' THEN 'AS ' || seqtypid::regtype END, 'INCREMENT ' || nullif(seqincrement, 1),
               CASE WHEN seqmin <> 1 OR seqincrement < 0 THEN 'MINVALUE ' || seqmin END,
               CASE WHEN seqincrement < 0 OR seqmax <> CASE seqtypid WHEN 'int2'::regtype THEN 32767
                         WHEN 'int4'::regtype THEN 2147483647 ELSE 9223372036854775807 END THEN 'MAXVALUE ' || seqmax END,
               CASE WHEN seqstart <> seqmin OR seqincrement < 0 THEN 'START ' || seqstart END,
               'CACHE ' || nullif(seqcache, 1), CASE WHEN seqcycle THEN 'CYCLE' END),
           deptype = 'a', (SELECT relpersistence::text FROM pg_class WHERE oid = seqrelid), seqrelid::regclass::text, NULL, NULL, 0
    FROM dependents, LATERAL (SELECT * FROM pg_sequence WHERE seqrelid = objid OFFSET 0) s
    WHERE classid = 'pg_class'::regclass AND deptype IN ('a', 'i')
) AS p (part, name, definition, own, state, other, class, oid, place)
ORDER BY part, place, name, other
