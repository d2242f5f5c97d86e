//! What is known about PostgreSQL's own functions and those of its common extensions.

use crate::Tier;
use crate::guard::Escape;

/// Functions whose effect is known from the name. A trailing `*` stands for any ending.
const EFFECTS: &[(Tier, &str, &[&str])] = &[
    (Tier::Refuse, "changes a setting of the session", &["set_config"]),
    (Tier::Dangerous, "ends a backend", &["pg_terminate_backend"]),
    (Tier::Dangerous, "works through a second connection that commits by itself", &["dblink", "dblink_*"]),
    (Tier::Dangerous, "changes rows outside any transaction", &["heap_force_kill", "heap_force_freeze"]),
    (
        Tier::Dangerous,
        "uses the server's files",
        &[
            "lo_export",
            "lo_import",
            "pg_file_write",
            "pg_file_unlink",
            "pg_file_rename",
            "pg_read_file",
            "pg_read_binary_file",
        ],
    ),
    (
        Tier::Dangerous,
        "changes replication for good",
        &["pg_drop_replication_slot", "pg_replication_slot_advance", "pg_replication_origin_drop", "pg_promote"],
    ),
    (Tier::Write, "changes a sequence", &["nextval", "setval"]),
    (Tier::Write, "resets statistics", &["pg_stat_reset*", "pg_stat_statements_reset"]),
    (Tier::Write, "cancels another session's query", &["pg_cancel_backend"]),
    (Tier::Write, "takes a lock that outlasts the call", &["pg_advisory_lock*", "pg_try_advisory_lock*"]),
    (Tier::Write, "sends a message", &["pg_notify", "pg_logical_emit_message"]),
    (
        Tier::Write,
        "changes the server's state",
        &[
            "pg_reload_conf",
            "pg_switch_wal",
            "pg_rotate_logfile",
            "pg_create_*",
            "pg_backup_*",
            "pg_logical_slot_get_*",
        ],
    ),
];

/// Volatile only because their answer changes from one call to the next.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "random", "random_normal", "array_sample", "array_shuffle", "clock_timestamp", "timeofday", "pg_sleep*",
    "gen_random_uuid", "uuidv4", "uuidv7", "current_query", "currval", "lastval", "pg_sequence_last_value",
    "pg_get_sequence_data", "pg_database_size", "pg_indexes_size", "pg_relation_size", "pg_table_size",
    "pg_tablespace_size", "pg_total_relation_size", "pg_stat_get_*", "pg_stat_have_stats", "pg_stat_clear_snapshot",
    "pg_lock_status", "pg_blocking_pids", "pg_safe_snapshot_blocking_pids", "pg_prepared_xact", "pg_current_wal_*",
    "pg_last_wal_*", "pg_last_xact_replay_timestamp", "pg_last_committed_xact", "pg_is_in_recovery",
    "pg_is_wal_replay_paused", "pg_get_wal_*", "pg_partition_tree", "pg_partition_ancestors", "pg_control_*",
    "pg_xact_status", "txid_status", "pg_xact_commit_timestamp*", "pg_get_multixact_members", "pg_jit_available",
    "pg_notification_queue_usage", "pg_collation_actual_version", "pg_database_collation_actual_version",
    "pg_get_backend_memory_contexts", "pg_get_shmem_allocations", "pg_get_wait_events", "pg_get_aios",
    "pg_show_replication_origin_status", "pg_show_all_file_settings", "pg_ls_waldir", "pg_current_logfile", "lo_get",
];

/// The same for extensions, by C library and function name.
const HARMLESS_IN_LIBRARY: &[(&str, &[&str])] = &[
    ("pg_stat_statements", &["pg_stat_statements", "pg_stat_statements_info"]),
    ("pgstattuple", &["pgstat*", "pg_relpages"]),
    ("pg_buffercache", &["pg_buffercache_pages", "pg_buffercache_summary", "pg_buffercache_usage_counts"]),
    ("uuid-ossp", &["uuid_generate_*"]),
    ("pgcrypto", &["gen_random_*", "gen_salt"]),
];

/// Not volatile, yet they run SQL, or a type's checks, chosen by an argument that the guard cannot follow.
#[rustfmt::skip]
const INDIRECT: &[&str] = &[
    "table_to_xml*", "schema_to_xml*", "database_to_xml*", "domain_in", "array_in", "record_in", "range_in",
    "multirange_in", "pg_input_is_valid", "pg_input_error_info", "satisfies_hash_partition", "crosstab*",
    "connectby*", "xpath_table",
];

fn listed(patterns: &[&str], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.strip_suffix('*').map_or(*pattern == name, |start| name.starts_with(start)))
}

/// The tier that a call of this name has at least, and what the function does.
pub(crate) fn known_effect(name: &str) -> Option<(Tier, &'static str)> {
    EFFECTS.iter().find(|(_, _, names)| listed(names, name)).map(|(tier, effect, _)| (*tier, *effect))
}

/// What a call of this name leaves behind after a rollback.
pub(crate) fn escape(name: &str) -> Option<Escape> {
    const ENDS_WITH_THE_CALL: &[&str] = &["set_config", "pg_notify", "pg_advisory_lock*", "pg_try_advisory_lock*"];
    match name {
        "nextval" | "setval" => Some(Escape::Sequence(name.to_owned())),
        _ if listed(ENDS_WITH_THE_CALL, name) => None,
        _ => known_effect(name).map(|_| Escape::Outside(name.to_owned())),
    }
}

/// `library` is the C library of an extension's function, and `None` for a built-in.
pub(crate) fn is_harmless(name: &str, library: Option<&str>) -> bool {
    library.map_or_else(
        || listed(HARMLESS, name),
        |library| HARMLESS_IN_LIBRARY.iter().any(|(known, names)| *known == library && listed(names, name)),
    )
}

pub(crate) fn runs_code_indirectly(name: &str) -> bool {
    listed(INDIRECT, name)
}
