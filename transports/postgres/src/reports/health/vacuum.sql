SELECT 1, dead,
       format('%s: %s dead and %s live rows, %s changed since analyze; last vacuum %s%s', oid::regclass, dead, live, changed,
              coalesce(date_trunc('second', now() - vacuumed) || ' ago', 'never'),
              CASE WHEN reloptions::text ~ 'autovacuum_enabled=(f|of|n|0)' THEN '; autovacuum is off for it' END),
       'VACUUM (ANALYZE) ' || oid::regclass, NULL
FROM (SELECT c.oid, c.reloptions, pg_stat_get_dead_tuples(c.oid) AS dead, pg_stat_get_live_tuples(c.oid) AS live,
             pg_stat_get_mod_since_analyze(c.oid) AS changed,
             greatest(pg_stat_get_last_vacuum_time(c.oid), pg_stat_get_last_autovacuum_time(c.oid)) AS vacuumed
      FROM pg_class c
      WHERE c.relkind IN ('r', 'm')
        AND c.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace) AND c.relpersistence <> 't') tables
WHERE dead > 10000 + 0.25 * live OR changed > 10000 + 0.5 * live
UNION ALL
SELECT 2, 0, 'autovacuum is off', 'ALTER SYSTEM SET autovacuum = on', NULL
WHERE NOT current_setting('autovacuum')::bool AND NOT pg_is_in_recovery()
UNION ALL
SELECT -1, 0, 'a standby keeps no vacuum statistics; check the primary', NULL, NULL WHERE pg_is_in_recovery()
