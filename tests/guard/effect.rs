//! The trace that resetting statistics leaves, which no rollback undoes.

use crate::support::{Db, eventually};

pub(super) fn last_effect(db: &Db) -> String {
    db.sql("SELECT stats_reset FROM pg_stat_database WHERE datname = current_database()")
}

/// The value to compare with. PostgreSQL 13 and 14 note an effect a moment later, so the fixture's own must have arrived.
pub(super) fn settled_effect(db: &Db) -> String {
    db.sql("SELECT pg_stat_reset(); CREATE TABLE marker AS SELECT 1");
    eventually("the statistics", || {
        (db.sql("SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 'marker'") == "1").then_some(())
    });
    last_effect(db)
}
