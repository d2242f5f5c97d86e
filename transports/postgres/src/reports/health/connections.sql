SELECT (used >= 0.8 * room)::int + (used >= 0.95 * room)::int, 0,
       json_build_object('kind', 'Connections', 'used', used, 'room', room), NULL, NULL
FROM (SELECT count(*), current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
      FROM pg_stat_activity
      WHERE datid IS NOT NULL AND usesysid IS NOT NULL AND coalesce(backend_type, 'client backend') = 'client backend'
     ) AS t (used, room)
