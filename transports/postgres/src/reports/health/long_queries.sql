SELECT 1 + (now() - query_start > '1 hour')::int, extract(epoch FROM now() - query_start),
       json_build_object('kind', 'LongQuery', 'pid', concat(pid), 'user', concat(usename),
                         'time', concat(date_trunc('second', now() - query_start))),
       format('SELECT pg_cancel_backend(%s)', pid), query
FROM pg_stat_activity WHERE state = 'active' AND backend_type = 'client backend' AND now() - query_start > '5 minutes'
UNION ALL
SELECT -1, 0, json_build_object('kind', 'HiddenBackends', 'count', count(*)), NULL, NULL
FROM pg_stat_activity WHERE query = '<insufficient privilege>' AND datid IS NOT NULL HAVING count(*) > 0
