WITH waits AS MATERIALIZED (
    SELECT DISTINCT pid, unnest(pg_blocking_pids(pid)) AS blocker FROM pg_locks WHERE NOT granted)
SELECT 1 + coalesce(max(now() - waiter.query_start) > '1 minute', false)::int, count(*),
       json_build_object('kind', 'Blocker', 'pid', concat(w.blocker),
                         'backend', concat_ws(', ', a.usename, a.state), 'count', count(*)),
       CASE WHEN w.blocker <> 0 THEN format('SELECT pg_terminate_backend(%s)', w.blocker) END, a.query
FROM waits w
LEFT JOIN pg_stat_activity a ON a.pid = w.blocker
LEFT JOIN pg_stat_activity waiter ON waiter.pid = w.pid
WHERE w.blocker NOT IN (SELECT pid FROM waits)
GROUP BY w.blocker, a.usename, a.state, a.query
