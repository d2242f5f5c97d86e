SELECT CASE WHEN state IS NULL THEN -1
            ELSE (coalesce(replay_lag > '1 minute', false) OR coalesce(behind > 2 ^ 28, false))::int
                 + coalesce(replay_lag > '10 minutes', false)::int END, behind,
       CASE WHEN state IS NULL THEN format('standby %L is hidden; GRANT pg_read_all_stats shows it', application_name)
            ELSE format('standby %L is %s, %s and %s behind', application_name, state, pg_size_pretty(behind),
                        date_trunc('second', coalesce(replay_lag, '0'))) END, NULL, NULL
FROM pg_stat_replication,
     LATERAL (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - replay_lsn) AS t (behind)
UNION ALL
-- With nothing left to replay, the age of the last transaction only shows that the primary is quiet.
SELECT (NOT receiving OR coalesce(behind > 0 AND delay > '1 minute', false))::int + coalesce(behind > 0 AND delay > '10 minutes', false)::int, behind,
       format('this standby is %s WAL and has %s to replay%s', CASE WHEN receiving THEN 'receiving' ELSE 'not receiving' END,
              pg_size_pretty(greatest(behind, 0)), '; the last replayed commit is ' || date_trunc('second', delay) || ' old'), NULL, NULL
FROM (SELECT EXISTS (SELECT FROM pg_stat_wal_receiver), pg_last_wal_receive_lsn() - pg_last_wal_replay_lsn(),
             now() - pg_last_xact_replay_timestamp()) AS t (receiving, behind, delay)
WHERE pg_is_in_recovery()
