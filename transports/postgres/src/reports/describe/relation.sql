SELECT format('%I.%I', n.nspname, c.relname) AS name, quote_ident(n.nspname) AS schema, c.relkind AS kind,
       pg_get_userbyid(c.relowner) AS owner, c.relpersistence = 'u' AS unlogged, c.relispopulated AS populated,
       CASE WHEN c.reltuples >= 0 AND c.relkind IN ('r', 'm', 'f') THEN c.reltuples::bigint END AS estimated_rows,
       nullif(c.relpages + coalesce(toast.relpages, 0)::bigint, 0) * current_setting('block_size')::bigint AS bytes,
       c.relrowsecurity AS row_security, c.relforcerowsecurity AS forced_row_security,
       CASE c.relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' END AS replica_identity,
       (SELECT description FROM pg_description
        WHERE objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = 0) AS comment,
       CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END AS partition_key,
       pg_get_expr(c.relpartbound, c.oid) AS bound,
       CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END AS query,
       (SELECT string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) FROM pg_inherits WHERE inhrelid = c.oid) AS parents,
       (SELECT quote_ident(amname) FROM pg_am WHERE oid = c.relam AND amname <> 'heap') AS method,
       (SELECT quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace) AS tablespace,
       (SELECT string_agg(format('%s = %L', option_name, option_value), ', ')
        FROM pg_options_to_table(c.reloptions || ARRAY(SELECT 'toast.' || unnest(toast.reloptions)))) AS options,
       (SELECT concat_ws(' ', quote_ident(srvname), (
                   SELECT 'OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ') || ')'
                   FROM pg_options_to_table(ftoptions)))
        FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver WHERE ftrelid = c.oid) AS server,
       (SELECT string_agg(privilege || coalesce(' (' || columns || ')', ''), ', ' ORDER BY place)
        FROM unnest('{select,insert,update,delete}'::text[]) WITH ORDINALITY AS asked(privilege, place),
             has_table_privilege(c.oid, privilege) AS is_whole,
             LATERAL (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
                      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND CASE WHEN NOT is_whole AND privilege <> 'delete'
                            THEN has_column_privilege(attrelid, attnum, privilege) END) AS granted(columns)
        WHERE is_whole OR columns IS NOT NULL) AS privileges
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid
WHERE c.oid = $1::oid
