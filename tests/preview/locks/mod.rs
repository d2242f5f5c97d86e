//! Lock advice, held against what the server really does.

mod safer;

use std::collections::BTreeMap;

use ide99_core::impact::LockImpact;
use ide99_core::sql::{Blocks, Classification, Lock, TableWork};
use ide99_core::{ConnectionId, InspectPermit};
use ide99_postgres::{ConnectionSpec, Connector, Database};

use crate::support::{Db, Ide, eventually};

const SCHEMA: &str = include_str!("schema.sql");

struct Adviser {
    database: Database,
    runtime: tokio::runtime::Runtime,
}

impl Adviser {
    fn of(db: &Db) -> Self {
        let database = Database::new(ConnectionId::OF_CHECK, Connector::new(ConnectionSpec::parse(&db.url()).unwrap()));
        Self { database, runtime: tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap() }
    }

    #[track_caller]
    fn advise(&self, sql: &str) -> Vec<LockImpact> {
        let advice =
            self.runtime.block_on(self.database.advise(InspectPermit::for_check(sql, Classification::default())));
        advice.unwrap_or_else(|failure| panic!("{sql}: {failure:?}"))
    }

    /// Each table that is said to be closed to reads or writes.
    fn blocked(&self, sql: &str) -> BTreeMap<String, (Lock, TableWork)> {
        let advice = self.advise(sql).into_iter().map(|lock| lock.advice);
        let blocking = advice.filter(|advice| advice.lock.blocks() != Blocks::OtherDdl);
        let each = blocking.flat_map(|advice| {
            [advice.table].into_iter().chain(advice.also).map(move |table| (table.name, (advice.lock, advice.work)))
        });
        each.collect()
    }
}

fn major_version(db: &Db) -> u32 {
    db.sql("SHOW server_version_num").parse::<u32>().unwrap() / 10_000
}

/// The form without its `14: `, unless the server is older than that.
fn on_version(form: &str, version: u32) -> Option<&str> {
    match form.split_once(": ").and_then(|(since, form)| Some((since.parse::<u32>().ok()?, form))) {
        Some((since, form)) => (version >= since).then_some(form),
        None => Some(form),
    }
}

/// The strongest of the `pg_locks` modes.
fn strongest(modes: &str) -> Option<Lock> {
    let locks =
        [Lock::AccessExclusive, Lock::Exclusive, Lock::ShareRowExclusive, Lock::Share, Lock::ShareUpdateExclusive];
    locks
        .into_iter()
        .find(|lock| modes.split(',').any(|mode| mode.to_uppercase() == lock.as_str().replace(' ', "") + "LOCK"))
}

/// Runs the statement and rolls it back. A table that has no rows of its own has no work.
fn observe(db: &Db, sql: &str) -> BTreeMap<String, (Lock, Option<TableWork>)> {
    let observed = db.sql(&format!(
        "SELECT json_agg(r) AS before FROM (
             SELECT oid, relname, relkind, relfilenode, ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = c.oid) AS indexes
             FROM pg_class c WHERE oid >= 16384 AND (relkind IN ('r', 'p', 'v', 'm', 'f') OR relkind = 'S' AND {})) r \\gset
         BEGIN; {sql};
         WITH held AS MATERIALIZED (SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid())
         SELECT relname, (SELECT string_agg(mode, ',') FROM held WHERE relation = oid),
                EXISTS (SELECT FROM held WHERE relation = ANY (indexes) AND mode = 'AccessExclusiveLock'),
                relkind IN ('p', 'S'), pg_relation_filenode(oid) <> relfilenode, pg_stat_get_xact_numscans(oid) > 0
         FROM json_to_recordset(:'before') r(oid oid, relname text, relkind text, relfilenode oid, indexes oid[]);
         ROLLBACK",
        sql.contains(" SEQUENCE ")
    ));
    let empties = sql.starts_with("TRUNCATE") || sql.ends_with("NO DATA");
    let table = |line: &str| {
        let [name, modes, index, partitioned, rewritten, scanned] = line.split('|').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let lock = match (strongest(modes), index == "t") {
            (Some(Lock::Share), true) => Lock::ShareAndIndex,
            (lock, true) => lock.map_or(Lock::Index, |lock| lock.max(Lock::Index)),
            (lock, false) => lock?,
        };
        let work = match (rewritten, scanned) {
            _ if empties => TableWork::None,
            ("t", _) => TableWork::Rewrites,
            (_, "t") => TableWork::Scans,
            _ => TableWork::None,
        };
        Some((name.to_owned(), (lock, (partitioned == "f").then_some(work))))
    };
    observed.lines().filter_map(table).filter(|(_, (lock, _))| lock.blocks() != Blocks::OtherDdl).collect()
}

#[test]
fn every_form_names_what_pg_locks_shows_and_scans_or_rewrites_as_it_says() {
    let shared = Db::new(SCHEMA);
    let (adviser, version) = (Adviser::of(&shared), major_version(&shared));
    let forms = include_str!("forms.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut faults = Vec::new();
    for form in forms.filter_map(|form| on_version(form, version)) {
        let (said, real) = match form.split_once(" => ") {
            Some((first, sql)) => {
                let db = Db::new(&format!("{SCHEMA}{first}"));
                (Adviser::of(&db).blocked(sql), observe(&db, sql))
            }
            None => (adviser.blocked(form), observe(&shared, form)),
        };
        for table in said.keys().chain(real.keys().filter(|table| !said.contains_key(*table))) {
            let (said, real) = (said.get(table), real.get(table));
            let is_true = said.zip(real).is_some_and(|((said_lock, said_work), (lock, work))| {
                let allowed =
                    |work| work == *said_work || (*said_work == TableWork::MayScan && work <= TableWork::Scans);
                said_lock == lock && work.is_none_or(allowed)
            });
            if !is_true {
                faults.push(format!("{form}: {table}: said {said:?}, really {real:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn statements_of_many_transactions_wait_for_each_named_table_and_no_other() {
    let db = Db::new(&format!("{SCHEMA} CLUSTER t USING t_id"));
    let (adviser, mut holder) = (Adviser::of(&db), db.session());
    let tables = db.sql("SELECT oid::regclass FROM pg_class WHERE oid >= 16384 AND relkind = 'r'");
    let forms = [
        "VACUUM FULL parted",
        "VACUUM (FULL, ANALYZE) base, t",
        "VACUUM (FULL false, SKIP_LOCKED) t",
        "CLUSTER",
        "REINDEX SCHEMA side",
        "14: REINDEX TABLE parted",
        "14: REINDEX INDEX parted_v",
        "15: CLUSTER parted USING parted_pkey",
    ];
    for sql in forms.into_iter().filter_map(|form| on_version(form, major_version(&db))) {
        let said = adviser.blocked(sql);
        let (named, others): (Vec<_>, Vec<_>) =
            tables.lines().partition(|table| said.contains_key(table.trim_start_matches("side.")));
        let mut run_beside = |held: &[&str], patience: &str| {
            holder.sql(&format!("BEGIN; LOCK ONLY {} IN ROW EXCLUSIVE MODE;", held.join(", ONLY ")));
            let ran = db.cluster.psql(&db.name, &format!("SET lock_timeout = '{patience}'; {sql}"));
            holder.sql("COMMIT;");
            ran.map_err(|error| error.to_string())
        };
        assert_eq!(run_beside(&others, "30s").err(), None, "{sql}");
        for table in named {
            assert!(run_beside(&[table], "20ms").is_err_and(|error| error.contains("lock timeout")), "{sql}: {table}");
        }
    }
}

#[test]
fn statements_outside_a_transaction_wait_for_the_lock_that_was_named() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let (mut agent, mut holder, mut reader, mut runner) = (ide.agent(), db.session(), db.session(), db.session());
    let [holder_pid, reader_pid] =
        [&mut holder, &mut reader].map(|session| session.sql("SELECT pg_backend_pid();").parse::<i32>().unwrap());
    for sql in [
        "CREATE INDEX CONCURRENTLY i ON t (ref)",
        "REINDEX INDEX CONCURRENTLY i",
        "DROP INDEX CONCURRENTLY i",
        "VACUUM (ANALYZE) t",
        "VACUUM FULL t",
    ] {
        holder.sql("BEGIN; LOCK t IN EXCLUSIVE MODE;");
        reader.sql("BEGIN; LOCK t IN ACCESS SHARE MODE;");
        let lock = ide.full_preview(&mut agent, sql).1.statements[0].locks[0].clone();
        let mut holders: Vec<_> = lock.holders.iter().map(|holder| holder.pid).collect();
        holders.retain(|pid| [holder_pid, reader_pid].contains(pid));
        assert_eq!(
            holders,
            if sql.contains("FULL") { vec![holder_pid, reader_pid] } else { vec![holder_pid] },
            "{sql}"
        );
        assert!(lock.size_bytes.is_some(), "{sql}");
        runner.start(&format!("{sql};"));
        let wanted = eventually("the wait", || {
            strongest(&db.sql("SELECT mode FROM pg_locks WHERE NOT granted AND relation = 't'::regclass"))
        });
        assert_eq!(lock.advice.lock, wanted, "{sql}");
        holder.sql("COMMIT;");
        reader.sql("COMMIT;");
        runner.finish();
    }
}

#[test]
fn many_tables_make_few_entries_and_all_are_named() {
    let db = Db::new(
        "CREATE SCHEMA wide; CREATE TABLE wide.p (id int) PARTITION BY LIST (id);
         SELECT format('CREATE TABLE wide.p%s PARTITION OF wide.p FOR VALUES IN (%1$s); CREATE TABLE wide.t%1$s ()', n)
         FROM generate_series(1, 100) n \\gexec",
    );
    let adviser = Adviser::of(&db);
    let [lock] = &adviser.advise("ALTER TABLE wide.p ADD c int")[..] else { panic!() };
    assert_eq!(lock.advice.tables(3), "wide.p, wide.p1, wide.p10 +98");
    assert!(adviser.advise("DROP SCHEMA wide CASCADE").len() < 20);
    assert_eq!(adviser.blocked("DROP SCHEMA wide CASCADE").len(), 201);
}
