//! Every safer form is run, and none is advised where the server rejects it.

use ide99_core::sql::{Safer, TableWork};

use super::{Adviser, SCHEMA, major_version, observe, on_version};
use crate::support::Db;

/// A statement, and the steps that its advice means. The last step must neither scan nor rewrite a blocked table.
const FOLLOWED: &[(&str, Safer, &str)] = &[
    ("CREATE INDEX ON t (ref)", Safer::Concurrently, "CREATE INDEX CONCURRENTLY ON t (ref)"),
    ("CREATE INDEX ON m (id)", Safer::Concurrently, "CREATE INDEX CONCURRENTLY ON m (id)"),
    ("REINDEX TABLE t", Safer::Concurrently, "REINDEX TABLE CONCURRENTLY t"),
    ("REINDEX INDEX guarded_id", Safer::Concurrently, "REINDEX INDEX CONCURRENTLY guarded_id"),
    ("REINDEX SCHEMA side", Safer::Concurrently, "REINDEX SCHEMA CONCURRENTLY side"),
    ("14: REINDEX TABLE parted", Safer::Concurrently, "REINDEX TABLE CONCURRENTLY parted"),
    ("DROP INDEX t_span", Safer::Concurrently, "DROP INDEX CONCURRENTLY t_span"),
    (
        "DROP INDEX guarded_at_idx, guarded_plain_idx",
        Safer::ConcurrentlyOneByOne,
        "DROP INDEX CONCURRENTLY guarded_at_idx; DROP INDEX CONCURRENTLY guarded_plain_idx",
    ),
    ("REFRESH MATERIALIZED VIEW m", Safer::Concurrently, "REFRESH MATERIALIZED VIEW CONCURRENTLY m"),
    (
        "REFRESH MATERIALIZED VIEW m_bare",
        Safer::IndexThenRefresh,
        "CREATE UNIQUE INDEX ON m_bare (id); REFRESH MATERIALIZED VIEW CONCURRENTLY m_bare",
    ),
    (
        "ALTER TABLE parted ADD CHECK (n > 0)",
        Safer::NotValid,
        "ALTER TABLE parted ADD CONSTRAINT c CHECK (n > 0) NOT VALID; ALTER TABLE parted VALIDATE CONSTRAINT c",
    ),
    (
        "ALTER TABLE loose ADD FOREIGN KEY (ref) REFERENCES parent",
        Safer::NotValid,
        "ALTER TABLE loose ADD CONSTRAINT k FOREIGN KEY (ref) REFERENCES parent NOT VALID; ALTER TABLE loose VALIDATE CONSTRAINT k",
    ),
    (
        "18: ALTER TABLE t ADD NOT NULL note",
        Safer::NotValid,
        "ALTER TABLE t ADD CONSTRAINT n NOT NULL note NOT VALID; ALTER TABLE t VALIDATE CONSTRAINT n",
    ),
    (
        "ALTER TABLE t ADD UNIQUE (ref)",
        Safer::UniqueIndexFirst,
        "CREATE UNIQUE INDEX CONCURRENTLY u ON t (ref); ALTER TABLE t ADD UNIQUE USING INDEX u",
    ),
    (
        "ALTER TABLE t ADD PRIMARY KEY USING INDEX t_id",
        Safer::CheckFirst,
        "ALTER TABLE t ADD CONSTRAINT i CHECK (id IS NOT NULL) NOT VALID; ALTER TABLE t VALIDATE CONSTRAINT i; \
         ALTER TABLE t ADD PRIMARY KEY USING INDEX t_id",
    ),
    (
        "ALTER TABLE parted ALTER v SET NOT NULL",
        Safer::CheckFirst,
        "ALTER TABLE parted ADD CONSTRAINT v CHECK (v IS NOT NULL) NOT VALID; ALTER TABLE parted VALIDATE CONSTRAINT v; \
         ALTER TABLE parted ALTER v SET NOT NULL",
    ),
    (
        "ALTER TABLE t ADD c float DEFAULT random()",
        Safer::Backfill,
        "ALTER TABLE t ADD c float; UPDATE t SET c = random(); ALTER TABLE t ALTER c SET DEFAULT random()",
    ),
    (
        "CREATE INDEX ON events (ref)",
        Safer::IndexEachPartition,
        "CREATE INDEX CONCURRENTLY ON events_one (ref); CREATE INDEX CONCURRENTLY ON events_rest_all (ref); \
         CREATE INDEX ON events (ref)",
    ),
    (
        "ALTER TABLE events ADD UNIQUE (id, ref)",
        Safer::UniqueEachPartition,
        "CREATE UNIQUE INDEX CONCURRENTLY a ON events_one (id, ref); ALTER TABLE events_one ADD UNIQUE USING INDEX a; \
         CREATE UNIQUE INDEX CONCURRENTLY b ON events_rest_all (id, ref); ALTER TABLE events_rest_all ADD UNIQUE USING INDEX b; \
         ALTER TABLE events ADD UNIQUE (id, ref)",
    ),
    (
        "14: ALTER TABLE simple DETACH PARTITION simple_b",
        Safer::Concurrently,
        "ALTER TABLE simple DETACH PARTITION simple_b CONCURRENTLY",
    ),
];

/// A statement, and the form of it that is usually safer but that the server rejects here.
const REJECTED: &[(&str, &str)] = &[
    ("DROP INDEX parted_v", "DROP INDEX CONCURRENTLY parted_v"),
    ("DROP INDEX parent_code CASCADE", "DROP INDEX CONCURRENTLY parent_code CASCADE"),
    ("REINDEX INDEX apart", "REINDEX INDEX CONCURRENTLY apart"),
    ("REINDEX TABLE pg_am", "REINDEX TABLE CONCURRENTLY pg_am"),
    ("ALTER TABLE events DETACH PARTITION events_one", "ALTER TABLE events DETACH PARTITION events_one CONCURRENTLY"),
    ("REFRESH MATERIALIZED VIEW m_empty", "REFRESH MATERIALIZED VIEW CONCURRENTLY m_empty"),
    ("REFRESH MATERIALIZED VIEW m WITH NO DATA", "REFRESH MATERIALIZED VIEW CONCURRENTLY m WITH NO DATA"),
    (
        "18: ALTER TABLE t ADD UNIQUE (span, during WITHOUT OVERLAPS)",
        "CREATE UNIQUE INDEX CONCURRENTLY ON t USING gist (span, during)",
    ),
];

fn advised(adviser: &Adviser, sql: &str) -> Option<Safer> {
    adviser.advise(sql).into_iter().find_map(|lock| lock.advice.safer)
}

fn follow(db: &Db, steps: &str) {
    let (earlier, last) = steps.rsplit_once("; ").unwrap_or(("", steps));
    db.sql(earlier);
    if !last.contains("CONCURRENTLY") {
        let blocked = observe(db, last);
        assert!(blocked.values().all(|(_, work)| *work <= Some(TableWork::None)), "{last}: {blocked:?}");
    }
    db.sql(last);
}

#[test]
fn each_advised_form_runs_and_spares_the_work() {
    let db = Db::new(SCHEMA);
    let (adviser, version) = (Adviser::of(&db), major_version(&db));
    for (form, safer, steps) in FOLLOWED {
        if let Some(sql) = on_version(form, version) {
            assert_eq!(advised(&adviser, sql), Some(*safer), "{sql}");
            follow(&db, steps);
        }
    }
}

#[test]
fn a_form_that_the_server_rejects_is_not_advised() {
    let db = Db::new(SCHEMA);
    let (adviser, version) = (Adviser::of(&db), major_version(&db));
    for (form, rejected) in REJECTED {
        if let Some(sql) = on_version(form, version) {
            assert_eq!(advised(&adviser, sql), None, "{sql}");
            assert!(db.cluster.psql(&db.name, rejected).is_err(), "{rejected}");
        }
    }
}

#[test]
fn the_advice_follows_the_servers_version() {
    let db = Db::new(SCHEMA);
    let adviser = Adviser::of(&db);
    let detach = "ALTER TABLE simple DETACH PARTITION simple_b";
    let safer = advised(&adviser, detach);
    let works = db.cluster.psql(&db.name, &format!("{detach} CONCURRENTLY")).is_ok();
    assert_eq!(safer, works.then_some(Safer::Concurrently));

    let add = |table: &str| format!("ALTER TABLE {table} ADD CONSTRAINT k FOREIGN KEY (ref) REFERENCES parent");
    let in_two_steps = |table: &str| format!("{} NOT VALID; ALTER TABLE {table} VALIDATE CONSTRAINT k", add(table));
    let works = db.cluster.psql(&db.name, &format!("BEGIN; {} NOT VALID; ROLLBACK", add("events"))).is_ok();
    let (safer, steps) = match works {
        true => (Safer::NotValid, in_two_steps("events")),
        false => (
            Safer::KeyEachPartition,
            [in_two_steps("events_one"), in_two_steps("events_rest_all"), add("events")].join("; "),
        ),
    };
    assert_eq!(advised(&adviser, &add("events")), Some(safer));
    follow(&db, &steps);
}
