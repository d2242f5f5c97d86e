//! The preview and the bound of the person's own statements.

use std::sync::Arc;

use ide99_core::impact::Count;
use ide99_core::person::{Caveat, Reviewed};
use ide99_core::undo::Recovery;
use ide99_core::{Environment, ErrorCode};

use super::*;

const VALUES: &str = "SELECT string_agg(v, '' ORDER BY id) FROM public.t";

impl Bench {
    pub(super) fn until_reviewed(&self) -> Arc<Reviewed> {
        self.wait(|update| match update {
            Update::On(_, LinkUpdate::Run(_, RunEvent::Review(shown))) => {
                shown.dialog.impact.is_some().then_some(shown)
            }
            _ => None,
        })
    }

    fn reviews(&self, sql: &str, purpose: Purpose) -> usize {
        self.start(TAB, sql, purpose);
        let ran = self.finish();
        assert_eq!(ran.failure, None, "{sql}");
        ran.reviews.len()
    }
}

fn count(shown: &Reviewed) -> Option<Count> {
    Some(shown.dialog.impact.as_ref()?.statements.first()?.rows.as_ref()?.count.clone())
}

#[test]
fn it_is_shown_on_production_for_an_agents_text_and_on_request_and_at_no_other_time() {
    let cases = [
        ("UPDATE t SET v = v WHERE id = 1", [1, 0, 1, 1]),
        ("WITH gone AS (DELETE FROM t WHERE id = 9 RETURNING 1) SELECT count(*) FROM gone", [1, 0, 1, 1]),
        ("ALTER TABLE t ALTER v DROP DEFAULT", [1, 0, 1, 1]),
        ("INSERT INTO t VALUES (1) ON CONFLICT (id) DO NOTHING", [0, 0, 1, 1]),
        ("SELECT bump()", [0, 0, 1, 1]),
        ("SELECT count(*) FROM t", [0, 0, 0, 1]),
        ("BEGIN; ROLLBACK", [0, 0, 0, 0]),
    ];
    let [live, stage] = [("live", Environment::Prod), ("stage", Environment::Stage)]
        .map(|(name, it)| Bench::in_environment(name, it, false));
    for (sql, expected) in cases {
        let ways = [
            (&live, Purpose::Execute),
            (&stage, Purpose::Execute),
            (&stage, Purpose::Proposal),
            (&stage, Purpose::Preview),
        ];
        assert_eq!(ways.map(|(bench, purpose)| bench.reviews(sql, purpose)), expected, "{sql}");
    }
}

#[test]
fn more_than_was_shown_is_rolled_back_and_shown_as_measured() {
    let bench = Bench::in_environment("bound", Environment::Prod, false);
    for (is_approved, expected) in [(false, "ab3"), (true, "ab")] {
        SERVER.psql("bound", "DELETE FROM t WHERE id > 2").unwrap();
        bench.start(TAB, "DELETE FROM t WHERE id > 2", Purpose::Execute);
        let shown = bench.until_reviewed();
        assert_eq!((count(&shown), shown.dialog.row_limit), (Some(Count::Exact(0)), Some(0)));
        SERVER.psql("bound", "INSERT INTO t VALUES (3, '3')").unwrap();
        bench.ask(LinkJob::Session(TAB, SessionJob::Approve { rows: None }));
        let again = bench.until_reviewed();
        assert_eq!(
            (again.dialog.measured.as_ref().unwrap().total(), again.dialog.bound.recovery()),
            (1, Some(&Recovery::Undo))
        );
        bench.ask(LinkJob::Session(
            TAB,
            if is_approved { SessionJob::Approve { rows: None } } else { SessionJob::Cancel },
        ));
        assert_eq!(bench.finish().failure.map(|it| it.code), (!is_approved).then_some(ErrorCode::Cancelled));
        assert_eq!((bench.value(VALUES), bench.kept().len()), (expected.to_owned(), usize::from(is_approved)));
    }
    bench.undo_newest();
    assert_eq!(bench.value(VALUES), "ab3");
}

#[test]
fn a_script_is_one_transaction_with_one_undo() {
    let bench = Bench::in_environment("whole", Environment::Prod, false);
    let ran = bench.run("UPDATE t SET v = 'x' WHERE id = 1; INSERT INTO t VALUES (2)");
    assert_eq!(
        (ran.failure.unwrap().code, ran.transaction, bench.value(VALUES)),
        (ErrorCode::SqlError, Transaction::Idle, "ab".into())
    );
    let ran = bench.run("BEGIN; UPDATE t SET v = 'x' WHERE id = 1; INSERT INTO t VALUES (3, 'y') RETURNING v; COMMIT");
    assert_eq!(
        (ran.failure, ran.table.cell(0, 0), bench.value(VALUES), bench.kept().len()),
        (None, Some("y"), "xby".into(), 1)
    );
    bench.undo_newest();
    assert_eq!(bench.value(VALUES), "ab");
}

#[test]
fn what_the_preview_cannot_see_or_bind_is_said() {
    let bench = Bench::in_environment("caveats", Environment::Prod, true);
    for (before, sql, caveat, is_counted, row_limit) in [
        ("SELECT 1", "CREATE INDEX CONCURRENTLY ON t (id)", Caveat::OneByOne, false, None),
        ("BEGIN", "DELETE FROM t WHERE id = 1", Caveat::OwnTransaction, true, None),
        ("ROLLBACK; SET search_path = mine", "DELETE FROM t WHERE id = 1", Caveat::OwnNames, false, Some(1_000)),
    ] {
        bench.run(before);
        let ran = bench.run(sql);
        let shown = &ran.reviews[0];
        assert_eq!(
            (ran.failure, &shown.caveats, count(shown).is_some(), shown.dialog.row_limit),
            (None, &vec![caveat], is_counted, row_limit)
        );
    }
    assert_eq!((bench.value(VALUES), bench.value("SELECT count(*) FROM t")), ("ab".into(), "0".into()));
}

#[test]
fn a_server_that_withholds_its_counters_is_asked_about_again_without_a_bound() {
    SERVER.psql("postgres", "CREATE ROLE hosted LOGIN").unwrap();
    let withheld = [("no_counters", "FUNCTION pg_stat_get_xact_tuples_updated"), ("no_locks", "TABLE pg_locks")];
    for (name, withheld) in withheld {
        let bench = Bench::in_environment(name, Environment::Prod, false);
        SERVER.psql(name, &format!("REVOKE ALL ON {withheld} FROM PUBLIC; GRANT ALL ON t TO hosted")).unwrap();
        let write = || {
            let ran = bench.run("UPDATE t SET v = v || '+' WHERE id = 1");
            assert_eq!(ran.failure, None, "{name}");
            let promise = |shown: &Arc<Reviewed>| {
                assert_eq!(shown.caveats.contains(&Caveat::Unmeasured), shown.dialog.row_limit.is_none());
                shown.dialog.row_limit.is_some()
            };
            ran.reviews.iter().map(promise).collect::<Vec<_>>()
        };
        bench.run("SET ROLE hosted");
        assert_eq!([write(), write()], [vec![true, false], vec![false]], "{name}");
        bench.run("RESET ROLE");
        assert_eq!(write(), [true], "{name}");
        assert_eq!(SERVER.psql(name, VALUES).unwrap().trim(), "a+++b");
    }
}
