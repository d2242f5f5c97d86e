SELECT (now() - state_change > '1 minute')::int + (now() - state_change > '1 hour')::int,
       extract(epoch FROM now() - state_change),
       format('pid %s (%s) idle for %s after', pid, usename, date_trunc('second', now() - state_change)),
       format('SELECT pg_terminate_backend(%s)', pid), query
FROM pg_stat_activity WHERE state LIKE 'idle in transaction%' AND now() - state_change > '1 second'
UNION ALL
SELECT 1 + (now() - prepared > '1 hour')::int, extract(epoch FROM now() - prepared),
       format('prepared transaction %L in %I since %s', gid, database, date_trunc('second', prepared)), NULL, NULL
FROM pg_prepared_xacts WHERE now() - prepared > '1 minute'
UNION ALL
SELECT -1, 0, format('%s backends of other roles are hidden; GRANT pg_read_all_stats shows them', count(*)), NULL, NULL
FROM pg_stat_activity WHERE query = '<insufficient privilege>' AND datid IS NOT NULL HAVING count(*) > 0
