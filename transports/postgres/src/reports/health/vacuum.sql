SELECT 1, dead,
       CASE WHEN reloptions::text ~ 'autovacuum_enabled=(f|of|n|0)'
            THEN json_build_object('kind', 'WithoutAutovacuum', 'evidence', evidence) ELSE evidence END,
       'VACUUM (ANALYZE) ' || oid::regclass, NULL
FROM (SELECT c.oid, c.reloptions, pg_stat_get_dead_tuples(c.oid) AS dead, pg_stat_get_live_tuples(c.oid) AS live,
             pg_stat_get_mod_since_analyze(c.oid) AS changed,
             greatest(pg_stat_get_last_vacuum_time(c.oid), pg_stat_get_last_autovacuum_time(c.oid)) AS vacuumed
      FROM pg_class c
      WHERE c.relkind IN ('r', 'm')
        AND c.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace) AND c.relpersistence <> 't') tables,
     LATERAL (SELECT json_build_object('kind', CASE WHEN vacuumed IS NULL THEN 'NeverVacuumed' ELSE 'Unvacuumed' END,
                                       'name', oid::regclass, 'dead', dead, 'live', live, 'changed', changed,
                                       'ago', concat(date_trunc('second', now() - vacuumed)))) AS t (evidence)
WHERE dead > 10000 + 0.25 * live OR changed > 10000 + 0.5 * live
UNION ALL
SELECT 2, 0, json_build_object('kind', 'AutovacuumOff'), 'ALTER SYSTEM SET autovacuum = on', NULL
WHERE NOT current_setting('autovacuum')::bool AND NOT pg_is_in_recovery()
UNION ALL
SELECT -1, 0, json_build_object('kind', 'NoVacuumOnStandby'), NULL, NULL WHERE pg_is_in_recovery()
