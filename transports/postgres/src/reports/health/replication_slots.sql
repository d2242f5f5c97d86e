SELECT CASE WHEN wal_status = 'lost' OR kept > 10 * 2 ^ 30 THEN 2 WHEN NOT active OR kept > 2 ^ 30 THEN 1 ELSE 0 END, kept,
       json_build_object('kind', CASE WHEN wal_status = 'lost' THEN 'LostSlot' WHEN active THEN 'ActiveSlot' ELSE 'InactiveSlot' END,
                         'name', slot_name, 'class', slot_type, 'size', pg_size_pretty(coalesce(kept, 0))),
       CASE WHEN NOT active THEN format('SELECT pg_drop_replication_slot(%L)', slot_name) END, NULL
FROM pg_replication_slots,
     LATERAL (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn) AS t (kept)
