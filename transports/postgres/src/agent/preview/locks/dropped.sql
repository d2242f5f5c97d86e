-- What goes with the named objects: their dependents, and the whole of which a dependent is an internal part.
WITH RECURSIVE gone(classid, objid, objsubid) AS (
    ({named})
    UNION
    SELECT next.* FROM gone g, LATERAL (
        SELECT d.classid, d.objid, d.objsubid FROM pg_depend d
        WHERE d.refclassid = g.classid AND d.refobjid = g.objid AND g.objsubid IN (0, d.refobjsubid)
          AND (d.deptype <> 'n' OR {cascade})
        UNION ALL
        SELECT d.refclassid, d.refobjid, d.refobjsubid FROM pg_depend d
        WHERE d.classid = g.classid AND d.objid = g.objid AND d.objsubid = g.objsubid AND d.deptype = 'i') next)
SELECT r.oid FROM gone g JOIN pg_class r ON r.relkind IN ('r', 'p', 'v', 'm', 'f') AND r.oid = CASE g.classid
    WHEN 'pg_class'::regclass THEN coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = g.objid), g.objid)
    WHEN 'pg_constraint'::regclass THEN (SELECT conrelid FROM pg_constraint WHERE oid = g.objid)
    WHEN 'pg_trigger'::regclass THEN (SELECT tgrelid FROM pg_trigger WHERE oid = g.objid)
    WHEN 'pg_rewrite'::regclass THEN (SELECT ev_class FROM pg_rewrite WHERE oid = g.objid)
    WHEN 'pg_policy'::regclass THEN (SELECT polrelid FROM pg_policy WHERE oid = g.objid)
    WHEN 'pg_attrdef'::regclass THEN (SELECT adrelid FROM pg_attrdef WHERE oid = g.objid) END
WHERE {partly} OR (g.classid, g.objid, g.objsubid) = (r.tableoid, r.oid, 0)
