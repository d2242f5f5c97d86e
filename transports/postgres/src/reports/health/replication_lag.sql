SELECT CASE WHEN state IS NULL THEN -1
            ELSE (coalesce(replay_lag > '1 minute', false) OR coalesce(behind > 2 ^ 28, false))::int
                 + coalesce(replay_lag > '10 minutes', false)::int END, behind,
       json_build_object('kind', CASE WHEN state IS NULL THEN 'StandbyHidden' ELSE 'StandbyBehind' END,
                         'name', quote_nullable(application_name), 'state', state,
                         'size', concat(pg_size_pretty(behind)),
                         'time', concat(date_trunc('second', coalesce(replay_lag, '0')))), NULL, NULL
FROM pg_stat_replication,
     LATERAL (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - replay_lsn) AS t (behind)
UNION ALL
-- With nothing left to replay, the age of the last transaction only shows that the primary is quiet.
SELECT (NOT receiving OR coalesce(behind > 0 AND delay > '1 minute', false))::int + coalesce(behind > 0 AND delay > '10 minutes', false)::int, behind,
       CASE WHEN delay IS NULL THEN evidence
            ELSE json_build_object('kind', 'WithLastReplay', 'evidence', evidence,
                                   'age', concat(date_trunc('second', delay))) END, NULL, NULL
FROM (SELECT EXISTS (SELECT FROM pg_stat_wal_receiver), pg_last_wal_receive_lsn() - pg_last_wal_replay_lsn(),
             now() - pg_last_xact_replay_timestamp()) AS t (receiving, behind, delay),
     json_build_object('kind', CASE WHEN receiving THEN 'Receiving' ELSE 'NotReceiving' END,
                       'size', pg_size_pretty(greatest(behind, 0))) AS evidence
WHERE pg_is_in_recovery()
