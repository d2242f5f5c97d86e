SELECT (now() - state_change > '1 minute')::int + (now() - state_change > '1 hour')::int,
       extract(epoch FROM now() - state_change),
       json_build_object('kind', 'IdleTransaction', 'pid', concat(pid), 'user', concat(usename),
                         'time', concat(date_trunc('second', now() - state_change))),
       format('SELECT pg_terminate_backend(%s)', pid), query
FROM pg_stat_activity WHERE state LIKE 'idle in transaction%' AND now() - state_change > '1 second'
UNION ALL
SELECT 1 + (now() - prepared > '1 hour')::int, extract(epoch FROM now() - prepared),
       json_build_object('kind', 'PreparedTransaction', 'name', quote_literal(gid),
                         'database', quote_ident(database), 'since', concat(date_trunc('second', prepared))), NULL, NULL
FROM pg_prepared_xacts WHERE now() - prepared > '1 minute'
UNION ALL
SELECT -1, 0, json_build_object('kind', 'HiddenBackends', 'count', count(*)), NULL, NULL
FROM pg_stat_activity WHERE query = '<insufficient privilege>' AND datid IS NOT NULL HAVING count(*) > 0
