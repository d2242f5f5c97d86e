//! The person's own statements on production.

use std::sync::Arc;

use ide99_core::undo::{Obstacle, Recovery};
use ide99_core::{Environment, ErrorCode, PersonEvent, UndoStage};
use ide99_undo::{Author, Change, Limits, Vault};

use super::*;

const SCHEMA: &str = "
    CREATE SCHEMA mine; CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE DEFERRABLE INITIALLY DEFERRED);
    INSERT INTO t VALUES (1, 'a'), (2, 'b'); CREATE TABLE mine.t AS SELECT 1 AS id, '2024-01-02'::date AS v;
    CREATE FUNCTION bump() RETURNS int LANGUAGE sql AS $$ UPDATE t SET v = v || '+' WHERE id = 1 RETURNING id $$;
    CREATE PROCEDURE batches() LANGUAGE plpgsql AS $$ BEGIN DELETE FROM t WHERE id = 99; COMMIT; END $$";

impl Bench {
    pub(super) fn in_environment(name: &str, environment: Environment, no_undo: bool) -> Self {
        let mut bench = Self::new();
        let connection = database(name, SCHEMA);
        bench.saved =
            SavedConnection { name: name.into(), connection, environment, no_undo, ..SavedConnection::default() };
        bench.reconnect();
        assert!(matches!(bench.link(), LinkState::Connected(_)));
        bench
    }

    pub(super) fn kept(&self) -> Vec<Arc<Change>> {
        Vault::new(self.profile.path().join("undo"), Limits::default()).history().changes
    }

    pub(super) fn undo_newest(&self) {
        self.ask(LinkJob::Undo(vec![self.kept()[0].id]));
        let undo = |update| if let Update::Agents(snapshot) = update { Some(snapshot.undo) } else { None };
        let asking = self.wait(|update| undo(update)?.filter(|undo| undo.stage == UndoStage::Asking));
        self.host.send(PersonEvent::UndoConfirmed { call: asking.call, chose_restore: false });
        self.wait(|update| undo(update)?.is_none().then_some(()));
    }

    fn confirm(&self, sql: &str) -> Ran {
        self.start(TAB, sql, Purpose::Execute);
        self.wait(|update| matches!(update, Update::On(_, LinkUpdate::Run(_, RunEvent::Confirm { .. }))).then_some(()));
        self.ask(LinkJob::Session(TAB, SessionJob::Confirm));
        self.finish()
    }
}

#[test]
fn each_kind_of_write_is_kept_and_undone_and_shows_what_it_would_without() {
    let bench = Bench::in_environment("each_kind", Environment::Prod, false);
    let writes = [
        ("UPDATE t SET v = 'x' WHERE id = 1", 0),
        ("INSERT INTO t VALUES (3, 'c')", 0),
        ("INSERT INTO t VALUES (3, 'c') RETURNING *", 2),
        ("SELECT bump()", 1),
        ("COPY t FROM stdin;\n3\tc\n\\.\n", 0),
    ];
    for (sql, columns) in writes {
        let ran = bench.run(sql);
        assert_eq!(
            (ran.failure, ran.transaction, ran.table.columns().len()),
            (None, Transaction::Idle, columns),
            "{sql}"
        );
        assert_eq!((&bench.kept()[0].author, &bench.kept()[0].recovery), (&Author::Person, &Recovery::Undo), "{sql}");
        bench.undo_newest();
        assert_eq!(bench.value("SELECT string_agg(v, '' ORDER BY id) FROM t"), "ab", "{sql}");
    }
    assert_eq!(bench.kept().len(), 2 * writes.len());
    assert_eq!(bench.run("TRUNCATE t").failure, None);
    bench.send(Job::Changes(ChangesJob::CopyScript(bench.kept()[0].clone())));
    let script =
        bench.wait(|update| if let Update::Changes(ChangesUpdate::Script(script)) = update { script } else { None });
    assert_eq!((bench.run(&script).failure, bench.value("SELECT count(*) FROM t")), (None, "2".into()));
}

#[test]
fn the_session_stays_as_the_person_has_set_it() {
    let bench = Bench::in_environment("own_settings", Environment::Prod, false);
    bench.run("SET search_path = mine; SET DateStyle = German; DECLARE held CURSOR WITH HOLD FOR SELECT 'still open'");
    assert_eq!(bench.value("UPDATE t SET v = v + 1 WHERE id = 1 RETURNING v"), "03.01.2024");
    assert_eq!((bench.value("SHOW search_path"), bench.value("FETCH held")), ("mine".into(), "still open".into()));
    bench.undo_newest();
    assert_eq!(bench.value("SELECT v FROM t"), "02.01.2024");
}

#[test]
fn what_fails_or_cannot_be_kept_runs_as_it_would_without() {
    let bench = Bench::in_environment("unkept", Environment::Prod, false);
    for failing in ["UPDATE t SET v = 'b' WHERE id = 1", "INSERT INTO t VALUES (1)", "INSERT INTO missing VALUES (1)"] {
        let ran = bench.run(failing);
        assert_eq!((ran.failure.unwrap().code, ran.transaction), (ErrorCode::SqlError, Transaction::Idle), "{failing}");
    }
    for unlisted in ["SELECT count(*) FROM t", "BEGIN; DELETE FROM t WHERE id = 1; ROLLBACK", "VACUUM t"] {
        assert_eq!(bench.run(unlisted).failure, None, "{unlisted}");
    }
    assert_eq!(bench.kept(), []);
    assert_eq!((bench.confirm("CALL batches()").failure, bench.run("CREATE INDEX ON t (v)").failure), (None, None));
    let reasons: Vec<_> = bench.kept().iter().map(|change| change.recovery.clone()).collect();
    assert_eq!(reasons, [Recovery::Lost(Obstacle::Definitions), Recovery::Lost(Obstacle::NoTransaction)]);

    bench.start(TAB, "UPDATE t SET v = pg_sleep(60)::text WHERE id = 1", Purpose::Execute);
    bench.until_reviewed();
    bench.ask(LinkJob::Session(TAB, SessionJob::Approve { rows: None }));
    while SERVER
        .psql("unkept", "SELECT count(*) FROM pg_stat_activity WHERE datname = 'unkept' AND wait_event = 'PgSleep'")
        .unwrap()
        == "0"
    {}
    bench.ask(LinkJob::Session(TAB, SessionJob::Cancel));
    let ran = bench.finish();
    assert_eq!(
        (ran.failure.unwrap().code, ran.transaction, bench.kept().len()),
        (ErrorCode::Cancelled, Transaction::Idle, 2)
    );
    assert_eq!(bench.value("SELECT v FROM t WHERE id = 1"), "a");
}

#[test]
fn nothing_is_kept_elsewhere_or_where_undo_is_off() {
    for (name, environment, no_undo) in [("staging", Environment::Stage, false), ("off", Environment::Prod, true)] {
        let bench = Bench::in_environment(name, environment, no_undo);
        assert_eq!((bench.run("DELETE FROM t WHERE id = 1").failure, bench.kept()), (None, Vec::new()));
    }
}
