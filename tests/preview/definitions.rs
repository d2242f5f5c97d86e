use ide99_core::impact::Count;
use ide99_core::sql::{Lock, Safer, TableWork};

use crate::support::{Db, Ide, eventually};

const SCHEMA: &str = "
    CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(1, 50);
    CREATE DOMAIN positive AS int CHECK (VALUE > 0);
    CREATE TABLE t AS SELECT n AS id, n AS ref, 'x'::varchar(10) AS v, 1::numeric(6, 2) AS price, 'y'::text AS note, now()::timestamp(3) AS at, 'c'::char(2) AS code
        FROM generate_series(1, 50) n;
    CREATE UNIQUE INDEX t_id ON t (id);
    ALTER TABLE t ADD CONSTRAINT unchecked CHECK (id > 0) NOT VALID;
    CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
    CREATE TRIGGER kept BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION keep();
    CREATE MATERIALIZED VIEW m AS TABLE parent; CREATE UNIQUE INDEX ON m (id);
    CREATE TABLE parted (id int) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parted FOR VALUES FROM (0) TO (10);
    CREATE TABLE loose AS SELECT 15 AS id";

const IN_TRANSACTION: &[&str] = &[
    "ALTER TABLE t ADD c int",
    "ALTER TABLE t ADD COLUMN c timestamptz NOT NULL DEFAULT now()",
    "ALTER TABLE t ADD c text DEFAULT lower('A')",
    "ALTER TABLE t ADD c float DEFAULT random()",
    "ALTER TABLE t ADD c uuid DEFAULT pg_catalog.gen_random_uuid()",
    "ALTER TABLE t ADD c bigserial",
    "ALTER TABLE t ADD c int GENERATED ALWAYS AS IDENTITY",
    "ALTER TABLE t ADD c int GENERATED ALWAYS AS (id * 2) STORED",
    "ALTER TABLE t ADD c positive",
    "ALTER TABLE t ADD c int CHECK (c > 0)",
    "ALTER TABLE t ALTER ref TYPE bigint",
    "ALTER TABLE t ALTER ref TYPE integer USING ref::integer",
    "ALTER TABLE t ALTER ref TYPE int USING ref + 1",
    "ALTER TABLE t ALTER ref TYPE positive",
    "ALTER TABLE t ALTER v TYPE character varying(20)",
    "ALTER TABLE t ALTER v TYPE varchar(5)",
    "ALTER TABLE t ALTER COLUMN v SET DATA TYPE text",
    "ALTER TABLE t ALTER note TYPE varchar",
    "ALTER TABLE t ALTER note TYPE varchar(99)",
    "ALTER TABLE t ALTER code TYPE char(3)",
    "ALTER TABLE t ALTER price TYPE numeric(8, 2)",
    "ALTER TABLE t ALTER price TYPE numeric(8, 3)",
    "ALTER TABLE t ALTER at TYPE timestamp(5)",
    "ALTER TABLE t ALTER at TYPE timestamp(1)",
    "ALTER TABLE t ALTER at TYPE timestamptz",
    "ALTER TABLE t ALTER v SET NOT NULL",
    "ALTER TABLE t ALTER v SET DEFAULT 'a', DROP note",
    "ALTER TABLE t ALTER v SET STATISTICS 10",
    "ALTER TABLE t SET (fillfactor = 80)",
    "ALTER TABLE t SET UNLOGGED",
    "ALTER TABLE t RENAME v TO w",
    "ALTER TABLE t ADD CHECK (ref > 0)",
    "ALTER TABLE t ADD CONSTRAINT c CHECK (ref > 0) NOT VALID",
    "ALTER TABLE t VALIDATE CONSTRAINT unchecked",
    "ALTER TABLE t ADD FOREIGN KEY (ref) REFERENCES parent",
    "ALTER TABLE t ADD FOREIGN KEY (ref) REFERENCES parent NOT VALID",
    "ALTER TABLE t ADD UNIQUE (ref)",
    "ALTER TABLE t ADD CONSTRAINT u UNIQUE USING INDEX t_id",
    "ALTER TABLE t DISABLE TRIGGER kept",
    "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
    "ALTER TABLE parted ATTACH PARTITION loose FOR VALUES FROM (10) TO (20)",
    "ALTER TABLE parted DETACH PARTITION part",
    "CREATE TABLE more PARTITION OF parted FOR VALUES FROM (20) TO (30)",
    "CREATE TABLE child (id int REFERENCES parent)",
    "CREATE UNIQUE INDEX IF NOT EXISTS i ON ONLY t (ref)",
    "CREATE TRIGGER more AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION keep()",
    "CREATE POLICY p ON t USING (true)",
    "DROP TRIGGER kept ON t",
    "DROP INDEX t_id",
    "DROP TABLE t, loose",
    "REINDEX TABLE t",
    "CLUSTER t USING t_id",
    "REFRESH MATERIALIZED VIEW m",
    "REFRESH MATERIALIZED VIEW CONCURRENTLY m",
];

/// The strongest of the `pg_locks` modes.
fn strongest(modes: &str) -> Option<Lock> {
    let locks =
        [Lock::AccessExclusive, Lock::Exclusive, Lock::ShareRowExclusive, Lock::Share, Lock::ShareUpdateExclusive];
    locks
        .into_iter()
        .find(|lock| modes.split(',').any(|mode| mode.to_uppercase() == lock.as_str().replace(' ', "") + "LOCK"))
}

#[test]
fn locks_match_pg_locks_rewrites_match_relfilenode_and_scans_match_statistics() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    for sql in IN_TRANSACTION {
        let (_, impact) = ide.full_preview(&mut agent, sql);
        let locks = &impact.statements.first().unwrap_or_else(|| panic!("no advice for {sql}")).locks;
        assert!(!locks.is_empty(), "{sql}");
        for (at, lock) in locks.iter().enumerate() {
            let table = &lock.advice.table;
            let real = db.sql(&format!(
                "SELECT oid, relfilenode FROM pg_class WHERE oid = '{table}'::regclass \\gset
                 BEGIN; {sql};
                 SELECT string_agg(mode, ','), pg_relation_filenode(:oid) <> :relfilenode, pg_stat_get_xact_numscans(:oid) > 0
                 FROM pg_locks WHERE pid = pg_backend_pid() AND relation = :oid; ROLLBACK"
            ));
            let [modes, rewrites, scans] = real.split('|').collect::<Vec<_>>()[..] else { panic!("{real}") };
            assert_eq!(Some(lock.advice.lock), strongest(modes), "{sql}: {table}");
            // A foreign key's check may or may not scan the table that it refers to.
            let work = [
                (rewrites == "t", TableWork::Rewrites),
                (scans == "t" && (at == 0 || sql.contains("ATTACH")), TableWork::Scans),
            ];
            assert_eq!(
                lock.advice.work,
                work.into_iter().find(|(is, _)| *is).map_or(TableWork::None, |(_, work)| work),
                "{sql}: {table}"
            );
            assert!(lock.size_bytes.is_some(), "{sql}");
        }
    }
}

#[test]
fn a_concurrent_detach_is_advised_only_where_the_server_has_it() {
    let db = Db::new(SCHEMA);
    let ide = Ide::open(&db.url());
    let (_, impact) = ide.full_preview(&mut ide.agent(), "ALTER TABLE parted DETACH PARTITION part");
    let works = db.cluster.psql(&db.name, "ALTER TABLE parted DETACH PARTITION part CONCURRENTLY").is_ok();
    assert_eq!(impact.statements[0].locks[0].advice.safer, works.then_some(Safer::Concurrently));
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
fn a_drop_or_truncate_lists_what_cascade_would_take() {
    let db = Db::shop();
    db.sql("CREATE MATERIALIZED VIEW top AS SELECT * FROM customer_totals LIMIT 3; CREATE SCHEMA s; CREATE TABLE s.t (id serial PRIMARY KEY)");
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    for sql in [
        "DROP TABLE orders CASCADE",
        "DROP TYPE order_status CASCADE",
        "DROP FUNCTION touch_updated_at() CASCADE",
        "DROP SCHEMA s CASCADE",
        "ALTER TABLE orders DROP total CASCADE",
    ] {
        let (_, impact) = ide.full_preview(&mut agent, sql);
        let mut shown: Vec<_> = impact.statements[0]
            .losses
            .iter()
            .filter(|loss| loss.dependent)
            .map(|loss| loss.object.replace("public.", ""))
            .collect();
        // Without CASCADE the server lists the same objects in its error.
        let refusal = db.cluster.psql(&db.name, sql.trim_end_matches("CASCADE")).unwrap_err().to_string();
        let lines = refusal
            .lines()
            .filter_map(|line| Some(line.split_once(" depends on ")?.0.rsplit("DETAIL:  ").next()?.to_owned()));
        let mut real: Vec<_> = lines.collect();
        shown.sort();
        real.sort();
        assert!(!real.is_empty(), "{refusal}");
        assert_eq!(shown, real, "{sql}");
    }
    let losses = ide.full_preview(&mut agent, "TRUNCATE customers CASCADE").1.statements[0].losses.clone();
    let count = |table: &str| Some(Count::Exact(db.sql(&format!("SELECT count(*) FROM {table}")).parse().unwrap()));
    let expected =
        ["customers", "order_items", "orders"].map(|table| (format!("table public.{table}"), count(table), true));
    assert_eq!(
        losses.into_iter().map(|loss| (loss.object, loss.rows, loss.size_bytes > Some(0))).collect::<Vec<_>>(),
        expected
    );
}
