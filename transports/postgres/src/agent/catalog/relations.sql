-- What is stored with a relation. Numbers are sets of changes: 4 INSERT, 8 DELETE, 16 UPDATE, 32 TRUNCATE.
SELECT k.key, f.*
FROM unnest($1::oid[]) WITH ORDINALITY k(oid, key),
LATERAL (SELECT * FROM pg_class WHERE oid = k.oid OFFSET 0) c,
LATERAL (
    SELECT 'label', CASE c.relkind WHEN 'v' THEN 'view ' WHEN 'm' THEN 'materialized_view ' WHEN 'f' THEN 'foreign_table '
                                   WHEN 'i' THEN 'index ' ELSE 'table ' END || c.relname, NULL::int8, NULL::text
    UNION ALL
    SELECT CASE c.relkind WHEN 'f' THEN 'foreign' ELSE 'system catalog' END, c.relname::text, NULL, NULL
    WHERE c.relkind = 'f' OR c.relkind = 'r' AND c.oid < 16384
    UNION ALL
    SELECT 'type', NULL, NULL, concat(c.reltype) WHERE c.reltype >= 16384
    UNION ALL
    SELECT CASE WHEN c.relkind IN ('r', 'p') THEN 'lockable table' ELSE 'lockable' END, NULL, NULL, concat(c.oid::regclass)
    WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
      AND has_schema_privilege(c.relnamespace, 'USAGE')
    UNION ALL
    SELECT 'any value', NULL, NULL, concat(c.oid)
    WHERE c.oid IN ('pg_statistic'::regclass, 'pg_statistic_ext_data'::regclass, 'pg_attribute'::regclass)
    UNION ALL
    SELECT CASE WHEN ev_type <> '1' THEN 'rule' WHEN c.relkind = 'v' THEN 'view' ELSE 'materialized view' END,
           CASE WHEN ev_type <> '1' THEN 'rule ' || rulename END,
           CASE ev_type WHEN '2' THEN 16 WHEN '3' THEN 4 WHEN '4' THEN 8
                -- The role that a view reads as, or 0 for its caller.
                ELSE CASE WHEN c.reloptions && '{security_invoker=true,security_invoker=on,security_invoker=1}' THEN 0
                          WHEN concat(c.reloptions) !~* 'security_invoker=(?!false|off)' THEN c.relowner::int8 END END,
           CASE ev_type WHEN '1' THEN ev_action::text
                -- The actions become statements of their own, and the condition stays in view.
                ELSE regexp_replace(regexp_replace(pg_get_ruledef(oid), '^CREATE RULE .*? AS\s+ON \w+ TO', ''),
                                    '\sDO\s+(INSTEAD\s+)?\(?', '; ') END
    FROM pg_rewrite WHERE c.relhasrules AND ev_class = c.oid
    UNION ALL
    SELECT 'on change', 'rule ' || rulename, CASE ev_type WHEN '2' THEN 16 WHEN '3' THEN 4 ELSE 8 END, concat(ev_qual, ' ', ev_action)
    FROM pg_rewrite WHERE c.relhasrules AND ev_class = c.oid AND ev_type <> '1'
    UNION ALL
    SELECT 'row security', NULL, NULL, NULL WHERE c.relrowsecurity
    UNION ALL
    SELECT 'child', NULL, NULL, concat(inhrelid) FROM pg_inherits WHERE c.relhassubclass AND inhparent = c.oid
    UNION ALL
    -- An index's code is stored with its table.
    SELECT 'child', NULL, NULL, concat(indrelid) FROM pg_index WHERE c.relkind = 'i' AND indexrelid = c.oid
    UNION ALL
    SELECT 'expression', concat('index ', indexrelid::regclass), NULL, concat(indexprs, ' ', indpred)
    FROM pg_index WHERE indrelid = c.oid AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
    UNION ALL
    SELECT 'family', concat('index ', indexrelid::regclass), NULL, concat((SELECT opcfamily FROM pg_opclass WHERE oid = class))
    FROM pg_index, unnest(indclass::oid[]) class WHERE indrelid = c.oid AND class >= 16384
    UNION ALL
    SELECT 'expression', 'constraint ' || conname, NULL, conbin::text
    FROM pg_constraint WHERE c.relchecks > 0 AND conrelid = c.oid AND conbin IS NOT NULL
    UNION ALL
    -- A partition is bound by the keys of all the tables above it.
    SELECT role, 'partition_key', NULL, payload
    FROM pg_partitioned_table, LATERAL (
        SELECT 'expression', partexprs::text WHERE partexprs IS NOT NULL
        UNION ALL
        SELECT 'family', concat((SELECT opcfamily FROM pg_opclass WHERE oid = class))
        FROM unnest(partclass::oid[]) class WHERE class >= 16384
    ) part(role, payload)
    WHERE (c.relkind = 'p' OR c.relispartition) AND partrelid IN (SELECT pg_partition_ancestors(c.oid))
    UNION ALL
    -- PostgreSQL 13 has no such column.
    SELECT 'expression', 'statistics ' || stxname, NULL, coalesce(to_jsonb(s) ->> 'stxexprs', '')
    FROM pg_statistic_ext s WHERE stxrelid = c.oid
    UNION ALL
    SELECT CASE WHEN (SELECT attgenerated = '' FROM pg_attribute WHERE attrelid = adrelid AND attnum = adnum)
                THEN 'default' ELSE 'expression' END, 'column_default', NULL, adbin::text
    FROM pg_attrdef WHERE adrelid = c.oid
    UNION ALL
    SELECT 'default', 'column_default', NULL, typdefaultbin::text
    FROM pg_attribute, LATERAL (SELECT typdefaultbin FROM pg_type WHERE oid = atttypid OFFSET 0) t
    WHERE attrelid = c.oid AND atttypid >= 16384 AND NOT atthasdef AND typdefaultbin IS NOT NULL
    UNION ALL
    SELECT 'identity', 'identity_column', NULL, concat('nextval(regclass)'::regprocedure::oid)
    FROM pg_attribute WHERE attrelid = c.oid AND attidentity <> '' AND NOT attisdropped
    UNION ALL
    SELECT role, 'trigger ' || tgname, tgtype::int, payload
    FROM pg_trigger, LATERAL (VALUES ('trigger', concat(tgfoid)), ('trigger condition', tgqual::text)) part(role, payload)
    WHERE c.relhastriggers AND tgrelid = c.oid AND tgenabled <> 'D' AND tgfoid >= 16384 AND payload IS NOT NULL
    UNION ALL
    -- Foreign keys act through built-in triggers on the table that they refer to.
    SELECT CASE WHEN tgfoid = '"RI_FKey_cascade_del"'::regproc THEN 'deletes'
                WHEN concat(tgfoid::regproc) ~ 'setdefault' THEN 'sets defaults' ELSE 'updates' END, NULL, tgtype::int, concat(tgconstrrelid)
    FROM pg_trigger
    WHERE c.relhastriggers AND tgrelid = c.oid AND concat(tgfoid::regproc) ~ '^"RI_FKey_(cascade|set)'
) f
