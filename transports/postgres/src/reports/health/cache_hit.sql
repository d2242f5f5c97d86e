-- A server that has just started misses often, and that says nothing.
SELECT (blks_read > 100000 AND blks_hit < 0.95 * (blks_hit + blks_read))::int, 0,
       json_build_object('kind', 'CacheHits', 'percent', round(100.0 * blks_hit / (blks_hit + blks_read), 1),
                         'reads', blks_hit + blks_read, 'buffers', current_setting('shared_buffers')), NULL, NULL
FROM pg_stat_database WHERE datname = current_database() AND blks_hit + blks_read > 0
