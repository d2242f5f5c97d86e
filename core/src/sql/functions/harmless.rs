//! Functions that only read, and are volatile because their answer changes or because nobody gave them a label.

use super::{Native, listed};

#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    // Chance and time.
    "random", "random_normal", "array_sample", "array_shuffle", "gen_random_uuid", "uuidv4", "uuidv7",
    "clock_timestamp", "timeofday", "timezone", "pg_sleep*",
    // Objects.
    "currval", "lastval", "pg_sequence_last_value", "pg_get_sequence_data", "lo_get", "pg_partition_tree",
    "pg_partition_ancestors", "pg_collation_actual_version", "pg_database_collation_actual_version", "amvalidate",
    "pg_database_size", "pg_indexes_size", "pg_relation_size", "pg_table_size", "pg_tablespace_size",
    "pg_total_relation_size",
    // Sessions and transactions.
    "current_query", "pg_stat_get_*", "pg_stat_have_stats", "pg_stat_clear_snapshot", "pg_lock_status",
    "pg_blocking_pids", "pg_safe_snapshot_blocking_pids", "pg_isolation_test_session_is_blocked", "pg_prepared_xact",
    "pg_xact_status", "txid_status", "pg_xact_commit_timestamp*", "pg_last_committed_xact",
    "pg_get_multixact_members", "pg_notification_queue_usage",
    // The log and replication.
    "pg_current_wal_*", "pg_last_wal_*", "pg_last_xact_replay_timestamp", "pg_is_in_recovery", "pg_is_in_backup",
    "pg_is_wal_replay_paused", "pg_get_wal_*", "pg_available_wal_summaries", "pg_wal_summary_contents",
    "pg_show_replication_origin_status", "pg_replication_origin_progress", "pg_replication_origin_session_is_setup",
    "pg_replication_origin_session_progress",
    // The server, and its own directories.
    "pg_control_*", "pg_jit_available", "pg_get_backend_memory_contexts", "pg_get_shmem_allocations*",
    "pg_get_wait_events", "pg_get_aios", "pg_get_loaded_modules", "pg_show_all_file_settings", "pg_hba_file_rules",
    "pg_ident_file_mappings", "pg_current_logfile", "pg_ls_waldir", "pg_ls_tmpdir", "pg_ls_logdir",
    "pg_ls_archive_statusdir", "pg_ls_logicalmapdir", "pg_ls_logicalsnapdir", "pg_ls_replslotdir",
    "pg_ls_summariesdir",
];

/// By extension and C symbol. pgvector needs no entry, as it labels all that SQL can call immutable.
#[rustfmt::skip]
const IN_EXTENSION: &[(&str, &[&str])] = &[
    ("amcheck", &["verify_heapam"]),
    ("intagg", &["array_agg_*"]),
    ("old_snapshot", &["pg_old_snapshot_time_mapping"]),
    ("pageinspect", &[
        "brin_*", "bt_*", "fsm_page_contents", "get_raw_page*", "gin_*", "gist_page_*", "hash_*", "heap_page_items",
        "heap_tuple_infomask_flags", "page_checksum*", "page_header", "tuple_data_split",
    ]),
    ("pg_buffercache", &[
        "pg_buffercache_pages", "pg_buffercache_numa_pages", "pg_buffercache_summary", "pg_buffercache_usage_counts",
    ]),
    ("pg_freespacemap", &["pg_freespace"]),
    ("pg_logicalinspect", &["pg_get_logical_snapshot_*"]),
    ("pg_stat_statements", &["pg_stat_statements", "pg_stat_statements_1_*", "pg_stat_statements_info"]),
    ("pg_visibility", &["pg_check_frozen", "pg_check_visible", "pg_visibility*"]),
    ("pg_walinspect", &["pg_get_wal_*"]),
    ("pgcrypto", &[
        "pg_check_fipsmode", "pg_gen_salt*", "pg_random_bytes", "pg_random_uuid", "pgp_pub_encrypt_*",
        "pgp_sym_encrypt_*",
    ]),
    ("pgrowlocks", &["pgrowlocks"]),
    ("pgstattuple", &["pg_relpages*", "pgstat*"]),
    ("postgis", &["ST_ClusterKMeans", "ST_GeneratePoints", "_postgis_gserialized_*", "pgis_geometry_*"]),
    ("postgres_fdw", &["postgres_fdw_get_connections*"]),
    ("sslinfo", &["ssl_*"]),
    ("tablefunc", &["normal_rand"]),
    ("uuid-ossp", &["uuid_generate_*"]),
];

pub(crate) fn is_harmless(function: Native<'_>) -> bool {
    match function {
        Native::BuiltIn { name } => listed(BUILT_IN, name),
        Native::Extension { extension, symbol } => {
            IN_EXTENSION.iter().any(|(known, symbols)| *known == extension && listed(symbols, symbol))
        }
        Native::Other { .. } => false,
    }
}
