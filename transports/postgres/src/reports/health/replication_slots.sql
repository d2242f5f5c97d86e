SELECT CASE WHEN wal_status = 'lost' OR kept > 10 * 2 ^ 30 THEN 2 WHEN NOT active OR kept > 2 ^ 30 THEN 1 ELSE 0 END, kept,
       format('%s slot %s is %s and keeps %s of WAL', slot_type, slot_name,
              CASE WHEN wal_status = 'lost' THEN 'lost' WHEN active THEN 'active' ELSE 'inactive' END, pg_size_pretty(coalesce(kept, 0))),
       CASE WHEN NOT active THEN format('SELECT pg_drop_replication_slot(%L)', slot_name) END, NULL
FROM pg_replication_slots,
     LATERAL (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn) AS t (kept)
