-- What is stored with a relation. Numbers are sets of changes: 4 INSERT, 8 DELETE, 16 UPDATE, 32 TRUNCATE.
SELECT k.key, f.*
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
LATERAL (SELECT * FROM pg_class WHERE oid = k.oid OFFSET 0) c,
LATERAL (
    SELECT 'label', CASE c.relkind WHEN 'v' THEN 'view ' WHEN 'm' THEN 'materialized view ' WHEN 'f' THEN 'foreign table '
                                   ELSE 'table ' END || c.relname, NULL::int, NULL::text
    UNION ALL
    SELECT CASE c.relkind WHEN 'f' THEN 'foreign' ELSE 'system catalog' END, c.relname::text, NULL, NULL
    WHERE c.relkind = 'f' OR c.relkind = 'r' AND c.oid < 16384
    UNION ALL
    SELECT 'type', NULL, NULL, c.reltype::text WHERE c.reltype >= 16384
    UNION ALL
    SELECT CASE WHEN ev_type <> '1' THEN 'rule' WHEN c.relkind = 'v' THEN 'view' ELSE 'materialized view' END,
           CASE WHEN ev_type <> '1' THEN 'rule ' || rulename END,
           CASE ev_type WHEN '2' THEN 16 WHEN '3' THEN 4 WHEN '4' THEN 8 END,
           CASE ev_type WHEN '1' THEN ev_action::text
                -- The actions become statements of their own, and the condition stays in view.
                ELSE regexp_replace(regexp_replace(pg_get_ruledef(oid), '^CREATE RULE .*? AS\s+ON \w+ TO', ''),
                                    '\sDO\s+(INSTEAD\s+)?\(?', '; ') END
    FROM pg_rewrite WHERE c.relhasrules AND ev_class = c.oid
    UNION ALL
    SELECT 'on change', 'rule ' || rulename, CASE ev_type WHEN '2' THEN 16 WHEN '3' THEN 4 ELSE 8 END, concat(ev_qual, ' ', ev_action)
    FROM pg_rewrite WHERE c.relhasrules AND ev_class = c.oid AND ev_type <> '1'
    UNION ALL
    SELECT CASE WHEN polcmd IN ('r', '*') AND is_using THEN 'tree' ELSE 'on change' END, 'policy ' || polname, 28, tree
    FROM pg_policy, LATERAL (VALUES (true, polqual::text), (false, polwithcheck::text)) part(is_using, tree)
    WHERE c.relrowsecurity AND polrelid = c.oid AND tree IS NOT NULL
    UNION ALL
    SELECT 'child', NULL, NULL, inhrelid::text FROM pg_inherits WHERE c.relhassubclass AND inhparent = c.oid
    UNION ALL
    SELECT 'expression', 'index ' || indexrelid::regclass, NULL, concat(indexprs, ' ', indpred)
    FROM pg_index WHERE indrelid = c.oid AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
    UNION ALL
    SELECT 'function', 'index ' || indexrelid::regclass, NULL, a.amproc::oid::text
    FROM pg_index i, pg_opclass o, pg_amproc a
    WHERE i.indrelid = c.oid AND 16384 <= ANY (i.indclass) AND o.oid = ANY (i.indclass) AND o.oid >= 16384
      AND a.amprocfamily = o.opcfamily AND (SELECT prolang <> 13 FROM pg_proc WHERE oid = a.amproc)
    UNION ALL
    SELECT 'expression', 'constraint ' || conname, NULL, conbin::text
    FROM pg_constraint WHERE c.relchecks > 0 AND conrelid = c.oid AND conbin IS NOT NULL
    UNION ALL
    -- A partition is bound by the keys of all the tables above it.
    SELECT 'expression', 'a partition key', NULL, partexprs::text
    FROM pg_partitioned_table
    WHERE (c.relkind = 'p' OR c.relispartition) AND partexprs IS NOT NULL AND partrelid IN (SELECT pg_partition_ancestors(c.oid))
    UNION ALL
    -- PostgreSQL 13 has no such column.
    SELECT 'expression', 'statistics ' || stxname, NULL, coalesce(to_jsonb(s) ->> 'stxexprs', '')
    FROM pg_statistic_ext s WHERE stxrelid = c.oid
    UNION ALL
    SELECT CASE WHEN (SELECT attgenerated = '' FROM pg_attribute WHERE attrelid = adrelid AND attnum = adnum)
                THEN 'default' ELSE 'expression' END, 'a column default', NULL, adbin::text
    FROM pg_attrdef WHERE adrelid = c.oid
    UNION ALL
    SELECT 'default', 'a column default', NULL, typdefaultbin::text
    FROM pg_attribute, LATERAL (SELECT typdefaultbin FROM pg_type WHERE oid = atttypid OFFSET 0) t
    WHERE attrelid = c.oid AND atttypid >= 16384 AND NOT atthasdef AND typdefaultbin IS NOT NULL
    UNION ALL
    SELECT 'identity', 'an identity column', NULL, 'nextval(regclass)'::regprocedure::oid::text
    FROM pg_attribute WHERE attrelid = c.oid AND attidentity <> '' AND NOT attisdropped
    UNION ALL
    SELECT role, 'trigger ' || tgname, tgtype::int, payload
    FROM pg_trigger, LATERAL (VALUES ('trigger', tgfoid::text), ('trigger condition', tgqual::text)) part(role, payload)
    WHERE c.relhastriggers AND tgrelid = c.oid AND tgenabled <> 'D' AND tgfoid >= 16384 AND payload IS NOT NULL
    UNION ALL
    -- Foreign keys act through built-in triggers on the table that they refer to.
    SELECT CASE WHEN tgfoid = '"RI_FKey_cascade_del"'::regproc THEN 'deletes'
                WHEN tgfoid::regproc::text ~ 'setdefault' THEN 'sets defaults' ELSE 'updates' END, NULL, tgtype::int, tgconstrrelid::text
    FROM pg_trigger
    WHERE c.relhastriggers AND tgrelid = c.oid AND tgfoid::regproc::text ~ '^"RI_FKey_(cascade|set)'
) f
