//! The checks. Each has a query beside this file, which gives one row for each case that it finds:
//!
//! | Column | Meaning |
//! |---|---|
//! | level | 2 critical, 1 warning, 0 for information, -1 something could not be seen |
//! | weight | orders the cases of one level, highest first |
//! | evidence | the case, as the JSON of an `Evidence` |
//! | fix_sql | a statement that mends it, or null |
//! | query | a backend's query text, to be masked and added to the evidence, or null |

pub(super) struct Check {
    pub(super) name: &'static str,
    pub(super) sql: &'static str,
    pub(super) well: &'static str,
    /// `{n}` stands for the number of cases.
    pub(super) unwell: &'static str,
    pub(super) fix: &'static str,
}

pub(super) const CHECKS: &[Check] = &[
    Check { name: "size", sql: include_str!("size.sql"), well: "Sizes are for information.", unwell: "", fix: "" },
    Check {
        name: "cache_hit",
        sql: include_str!("cache_hit.sql"),
        well: "Most reads come from shared buffers, or too few were made to judge.",
        unwell: "Many reads miss shared buffers.",
        fix: "Look for large scans with slow_queries; if the working set is simply larger, raise shared_buffers.",
    },
    Check {
        name: "connections",
        sql: include_str!("connections.sql"),
        well: "There is room for more connections.",
        unwell: "Connections are running out.",
        fix: "Close idle connections, shrink the applications' pools, or put PgBouncer in front.",
    },
    Check {
        name: "long_queries",
        sql: include_str!("long_queries.sql"),
        well: "No query has run for over 5 minutes.",
        unwell: "Queries running for over 5 minutes: {n}.",
        fix: "Find out why with db_explain, cancel those that nobody waits for, and set statement_timeout.",
    },
    Check {
        name: "idle_transactions",
        sql: include_str!("idle_transactions.sql"),
        well: "No transaction has been idle for over a minute.",
        unwell: "Transactions idle for over a minute: {n}. They keep their locks and hold back vacuum.",
        fix: "Make the application commit or roll back, and set idle_in_transaction_session_timeout.",
    },
    Check {
        name: "blocking",
        sql: include_str!("blocking.sql"),
        well: "No backend waits for another.",
        unwell: "Backends that hold others up: {n}.",
        fix: "See the chain with activity_list, then let the root blocker finish or end it.",
    },
    Check {
        name: "bloat",
        sql: include_str!("bloat.sql"),
        well: "No table or B-tree index over 8 MB looks half empty.",
        unwell: "Tables and indexes that look over half empty: {n}. This is an estimate from statistics.",
        fix: "Space in a table is reused after VACUUM. To give it back use pg_repack, or VACUUM FULL, which \
              locks the table throughout.",
    },
    Check {
        name: "vacuum",
        sql: include_str!("vacuum.sql"),
        well: "Vacuum and analyze are keeping up.",
        unwell: "Vacuum or analyze is behind in {n} places.",
        fix: "Run vacuum_analyze on these tables, and lower their autovacuum_vacuum_scale_factor if it recurs.",
    },
    Check {
        name: "wraparound",
        sql: include_str!("wraparound.sql"),
        well: "Transaction IDs are far from wrapping around.",
        unwell: "Transaction IDs are getting old. Near 2.1 billion the server stops accepting writes.",
        fix: "End old transactions, drop stale replication slots, then VACUUM (FREEZE) the oldest tables.",
    },
    Check {
        name: "sequences",
        sql: include_str!("sequences.sql"),
        well: "No sequence has used 75% of its range.",
        unwell: "Sequences near their limit: {n}.",
        fix: "Widen the column and its sequence to bigint. That rewrites the table under an exclusive lock, so \
              plan it.",
    },
    Check {
        name: "unused_indexes",
        sql: include_str!("unused_indexes.sql"),
        well: "No index over 1 MB is unused.",
        unwell: "Indexes over 1 MB that no query on this server has used: {n}.",
        fix: "They slow every write. Before dropping one, check the standbys, and that the statistics cover rare \
              jobs.",
    },
    Check {
        name: "duplicate_indexes",
        sql: include_str!("duplicate_indexes.sql"),
        well: "No index repeats another.",
        unwell: "Indexes that another one covers: {n}.",
        fix: "Drop the covered index.",
    },
    Check {
        name: "invalid_indexes",
        sql: include_str!("invalid_indexes.sql"),
        well: "No index is invalid.",
        unwell: "Invalid indexes: {n}. Queries cannot use them, yet writes may still maintain them.",
        fix: "Unless it is being built right now, rebuild each one once the cause of its failure is gone, or \
              drop it.",
    },
    Check {
        name: "replication_lag",
        sql: include_str!("replication_lag.sql"),
        well: "No standby is known to be behind.",
        unwell: "Replication is behind or interrupted.",
        fix: "Check the standby's disk, network and log, and long queries on it that hold up replay.",
    },
    Check {
        name: "replication_slots",
        sql: include_str!("replication_slots.sql"),
        well: "No replication slot is idle or far behind.",
        unwell: "Replication slots that are idle or far behind: {n}. They keep WAL until the disk fills.",
        fix: "Restart each slot's consumer. Drop a slot only if its consumer is gone for good, and set \
              max_slot_wal_keep_size.",
    },
];
