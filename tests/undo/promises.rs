//! What the dialog says about undo is part of the approval.

use std::os::unix::fs::PermissionsExt;

use ide99_core::undo::{Obstacle, Quota, Recovery};
use ide99_host::Access;
use ide99_postgres::Keeper;
use ide99_undo::{Limits, Vault};

use super::stage::{FIXTURE, Stage, owned};
use crate::support::{Ide, in_parallel};

const UPDATE: &str = "UPDATE orders SET status = 'held' WHERE id = 1";

fn reconnect(stage: &Stage<'_>, keeper: Keeper) {
    let url = stage.db.cluster.url_as(&stage.db.name, &stage.db.name);
    stage.ide.connect_with(&url, false, Access { keeper: Some(keeper), ..Access::default() });
}

/// The first approval is rolled back, and the second dialog gives the reason.
#[track_caller]
fn withdrawn(stage: &mut Stage<'_>, sql: &str) -> Recovery {
    let before = stage.contents();
    let (first, result) = stage.attempt(sql);
    assert_eq!(
        (first.bound.recovery(), &result["error"]),
        (Some(&Recovery::Undo), &"impact_changed".into()),
        "{result}"
    );
    assert_eq!(stage.contents(), before);
    let (second, result) = stage.attempt(sql);
    assert_eq!(result["committed"], true, "{result}");
    second.bound.recovery().unwrap().clone()
}

#[test]
fn a_promise_that_cannot_be_kept_rolls_the_write_back_and_is_not_made_again() {
    let mut stage = Stage::new(FIXTURE);
    let recovery = withdrawn(&mut stage, "UPDATE legacy SET amount = 0 WHERE id = 1");
    assert!(matches!(recovery, Recovery::Script(Obstacle::Rejected { .. })), "{recovery:?}");
    assert!(stage.script(&stage.newest()).contains("'-5'"));
    assert!(!serde_json::json!(stage.ide.log()).to_string().contains("legacy_amount_check"));

    std::fs::remove_dir_all(stage.ide.profile.join("undo")).unwrap();
    std::fs::write(stage.ide.profile.join("undo"), "in the way").unwrap();
    assert!(matches!(withdrawn(&mut stage, UPDATE), Recovery::Lost(Obstacle::Failed { .. })));
}

#[test]
fn the_limits_hold() {
    let mut stage = Stage::new(FIXTURE);
    let limits = Limits { quota: Quota { rows: 3, mib: 1 }, ..Limits::default() };
    stage.ide.vault = Vault::new(stage.ide.profile.join("undo"), limits);
    reconnect(&stage, stage.ide.keeper());
    assert_eq!(stage.write("DELETE FROM folders WHERE id = 1").recovery, Recovery::Undo);
    assert_eq!(
        stage.write("DELETE FROM customers WHERE id = 1").recovery,
        Recovery::Lost(Obstacle::TooManyRows { limit: 3 })
    );
    let long = withdrawn(&mut stage, "UPDATE samples SET t = repeat('x', 2000000) WHERE id = 1");
    assert_eq!(long, Recovery::Lost(Obstacle::TooManyBytes { mib: 1 }));
    for file in stage.ide.profile.join("undo").read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap()) {
        assert_eq!((file.permissions().mode() & 0o777, file.len() < 4096), (0o600, true));
    }
}

#[test]
fn what_is_known_beforehand_takes_one_approval() {
    let cases = [
        ("REVOKE INSERT ON tickets FROM CURRENT_USER", "DELETE FROM tickets WHERE id = 1", "Script(CannotWrite"),
        ("REVOKE SELECT ON tickets FROM CURRENT_USER", "INSERT INTO tickets VALUES (3, 1)", "Lost(CannotRead"),
        ("CREATE RULE r AS ON INSERT TO tickets DO INSTEAD NOTHING", "DELETE FROM tickets WHERE id = 1", "Script(Rule"),
        (
            "RESET ROLE; SELECT format('ALTER ROLE %I CONNECTION LIMIT 1', current_database()) \\gexec",
            UPDATE,
            "Lost(OneConnection",
        ),
        (
            "RESET ROLE; UPDATE pg_class SET relpages = 1e6 WHERE relname = 'items'",
            "SELECT close_order(1)",
            "Lost(TooLargeToSearch",
        ),
        ("", "CREATE INDEX CONCURRENTLY ON orders (status)", "Lost(NoTransaction"),
        ("", "COMMENT ON TABLE orders IS 'x'; DELETE FROM tickets WHERE id = 1", "Lost(Definitions"),
        (
            "ALTER ROLE CURRENT_USER SET default_transaction_isolation = serializable",
            "DELETE FROM customers WHERE id = 1",
            "Undo",
        ),
        (
            "ALTER TABLE tickets ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON tickets USING (id <> 2)",
            "INSERT INTO tickets VALUES (3, 1)",
            "Undo",
        ),
    ];
    in_parallel(cases, |(setup, sql, expected)| {
        let mut stage = Stage::new(&format!("{FIXTURE}; {setup}"));
        let (dialog, result) = stage.attempt(sql);
        assert_eq!(result["committed"], true, "{sql}: {result}");
        for recovery in [dialog.bound.recovery().unwrap(), &stage.newest().recovery] {
            assert!(format!("{recovery:?}").starts_with(expected), "{sql}: {recovery:?}");
        }
    });
}

#[test]
fn a_pooler_with_one_backend_delays_a_write_and_does_not_hang_it() {
    let db = owned(FIXTURE);
    let pooler = db.cluster.pgbouncer_for(&db.name, 1).unwrap();
    let mut stage = Stage::on(Ide::open(&pooler.url(&db.name)), db);
    assert_eq!(withdrawn(&mut stage, UPDATE), Recovery::Lost(Obstacle::OneConnection));
}

#[test]
fn a_row_that_another_writer_held_first_is_kept_as_that_one_left_it() {
    let mut stage = Stage::new(FIXTURE);
    let (mut other, mut locker) = (stage.db.session(), stage.db.session());
    other.sql("BEGIN; UPDATE orders SET status = 'theirs' WHERE id = 1;");
    // A second lock turns the row's xmax into a multixact.
    locker.sql("BEGIN; SELECT FROM orders WHERE id = 1 FOR KEY SHARE;");
    other.start("DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND transactionid = pg_current_xact_id()::text::xid)
        LOOP PERFORM pg_sleep(0.02); END LOOP; END $$; COMMIT;");
    let change = stage.write("SELECT close_order(1)");
    locker.sql("COMMIT;");
    stage.undo(&change).unwrap();
    assert_eq!(stage.db.sql("SELECT status FROM orders WHERE id = 1"), "theirs");
}

#[test]
fn turned_off_it_keeps_nothing_new_and_still_undoes_what_it_kept() {
    let mut stage = Stage::new(FIXTURE);
    let change = stage.write("DELETE FROM tickets WHERE id = 1");
    reconnect(&stage, Keeper { is_on: false, ..stage.ide.keeper() });
    let (dialog, result) = stage.attempt(UPDATE);
    assert_eq!(
        (dialog.bound.recovery(), &result["committed"]),
        (Some(&Recovery::Lost(Obstacle::TurnedOff)), &true.into())
    );
    assert_eq!(stage.newest(), change);
    stage.undo(&change).unwrap();
    assert_eq!((&stage.newest().recovery, stage.newest().sections.len()), (&Recovery::Lost(Obstacle::TurnedOff), 0));
}
