//! What is known about PostgreSQL's own functions and those of its common extensions.

mod harmless;
mod indirect;

pub(crate) use self::harmless::is_harmless;
pub use self::indirect::Argument;
pub(crate) use self::indirect::{Indirection, indirection, is_wrapper};
use crate::Tier;
use crate::guard::Escape;
use crate::reason::Effect;

/// Functions whose effect is known from the name. A trailing `*` stands for any ending.
const EFFECTS: &[(Tier, Effect, &[&str])] = &[
    (Tier::Refuse, Effect::ChangesSetting, &["set_config"]),
    (Tier::Dangerous, Effect::EndsBackend, &["pg_terminate_backend"]),
    (Tier::Dangerous, Effect::UsesSecondConnection, &["dblink", "dblink_*"]),
    (Tier::Dangerous, Effect::ChangesRowsForGood, &["heap_force_kill", "heap_force_freeze"]),
    (Tier::Write, Effect::ChangesTableForGood, &["pg_truncate_visibility_map"]),
    (
        Tier::Dangerous,
        Effect::UsesFiles,
        &[
            "lo_export",
            "lo_import",
            "pg_file_write*",
            "pg_file_unlink*",
            "pg_file_rename*",
            "pg_read_file",
            "pg_read_binary_file",
        ],
    ),
    (
        Tier::Dangerous,
        Effect::ChangesReplication,
        &["pg_drop_replication_slot", "pg_replication_slot_advance", "pg_replication_origin_drop", "pg_promote"],
    ),
    // The C symbol of `isn_weak`, which is labelled immutable before PostgreSQL 18.
    (Tier::Write, Effect::ChangesIsbnInput, &["accept_weak_input"]),
    (Tier::Write, Effect::ChangesSequence, &["nextval", "setval"]),
    (Tier::Write, Effect::ResetsStatistics, &["pg_stat_reset*", "pg_stat_statements_reset*"]),
    (Tier::Write, Effect::CancelsQuery, &["pg_cancel_backend"]),
    (Tier::Write, Effect::TakesLastingLock, &["pg_advisory_lock*", "pg_try_advisory_lock*"]),
    (Tier::Write, Effect::SendsMessage, &["pg_notify", "pg_logical_emit_message"]),
    (
        Tier::Write,
        Effect::ChangesServer,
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

/// A function in C, or one that comes with PostgreSQL.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Native<'a> {
    BuiltIn {
        name: &'a str,
    },
    /// Anybody can give a function any name, so one of an extension is known by its symbol.
    Extension {
        extension: &'a str,
        symbol: &'a str,
    },
    Other {
        library: &'a str,
        symbol: &'a str,
    },
}

fn listed(patterns: &[&str], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.strip_suffix('*').map_or(*pattern == name, |start| name.starts_with(start)))
}

/// The tier that a call of this name has at least, and what the function does.
pub(crate) fn known_effect(name: &str) -> Option<(Tier, Effect)> {
    EFFECTS.iter().find(|(_, _, names)| listed(names, name)).map(|(tier, effect, _)| (*tier, *effect))
}

/// What a call of this name leaves behind after a rollback.
pub(crate) fn escape(name: &str) -> Option<Escape> {
    const ENDS_WITH_THE_CALL: &[&str] =
        &["set_config", "accept_weak_input", "pg_notify", "pg_advisory_lock*", "pg_try_advisory_lock*"];
    match name {
        "nextval" | "setval" => Some(Escape::Sequence(name.to_owned())),
        _ if listed(ENDS_WITH_THE_CALL, name) => None,
        _ => known_effect(name).map(|_| Escape::Outside(name.to_owned())),
    }
}

/// Whether it reads pages, files, the log of changes or another connection, and so gets past the columns' names.
pub(crate) fn reads_raw_data(name: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "get_raw_page*", "bt_page_items*", "bt_index_*", "verify_heapam", "pg_get_wal_block_info", "pg_get_wal_record*",
        "pg_read_file*", "pg_read_binary_file*", "lo_import*", "be_lo_import*", "pg_logical_slot_*", "dblink*",
        "_postgis_gserialized_*", "gserialized_estimated_extent", "pg_stat_get_backend_activity",
    ];
    listed(NAMES, name)
}

/// Whether all that the built-in does ends with the transaction, which a read rolls back.
pub(crate) fn ends_with_the_transaction(name: &str) -> bool {
    listed(&["set_config", "pg_advisory_xact_lock*", "pg_try_advisory_xact_lock*"], name)
}
