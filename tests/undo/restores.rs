//! Where triggers fire again, the statement's own rows go back and the trial says what else will differ.

use ide99_core::bound::Tally;
use ide99_core::undo::{Conflict, Effects, Obstacle, Recovery};
use ide99_core::{ErrorCode, PersonEvent, UndoStage};

use super::stage::{FIXTURE, Stage, as_owner};

fn told(effects: &Effects) -> Vec<String> {
    let counts = |Tally { inserted, updated, deleted }| format!("{inserted}/{updated}/{deleted}");
    let line = |it: &ide99_core::undo::TableEffect| {
        format!(
            "{} {} triggers {} stays {} {:?}",
            it.table.name,
            counts(it.rows),
            counts(it.by_triggers),
            counts(it.stays),
            it.differs
        )
    };
    effects.tables.iter().map(line).collect()
}

#[test]
fn a_restore_shows_what_will_differ_and_runs_only_once_it_is_chosen() {
    let mut stage = Stage::new(FIXTURE);
    let notes = stage.write("UPDATE notes SET body = 'edited' WHERE id = 1");
    assert!(matches!(&notes.recovery, Recovery::Restore(Obstacle::Trigger { trigger, .. }) if trigger == "touch"));
    let undo = stage.try_undo(&[notes.id]);
    assert_eq!(told(undo.shown.as_ref().unwrap()), [r#"notes 0/1/0 triggers 0/0/0 stays 0/0/0 ["updated_at"]"#]);
    stage.ide.host.send(PersonEvent::UndoConfirmed { call: undo.call, chose_restore: false });
    stage.ide.catch_up();
    assert_eq!(stage.ide.snapshot().undo.unwrap().stage, UndoStage::Asking);
    assert_eq!(stage.db.sql("SELECT body FROM notes WHERE id = 1"), "edited");
    assert!(stage.confirm(&undo).unwrap().is_restore);
    assert_eq!(stage.db.sql("SELECT body FROM notes WHERE id = 1"), "first");
    stage.undo(&stage.newest()).unwrap();
    assert_eq!(stage.db.sql("SELECT body FROM notes WHERE id = 1"), "edited");

    let accounts = stage.write("UPDATE accounts SET balance = 0 WHERE id = 1");
    assert_eq!(
        told(&stage.undo(&accounts).unwrap()),
        ["accounts 0/1/0 triggers 0/0/0 stays 0/0/0 []", "account_log 0/0/0 triggers 1/0/0 stays 1/0/0 []"]
    );
    assert_eq!(stage.db.sql("SELECT balance, (SELECT count(*) FROM account_log) FROM accounts WHERE id = 1"), "100|2");

    let likes = stage.write("DELETE FROM likes WHERE post_id = 1");
    stage.undo(&likes).unwrap();
    assert_eq!(stage.db.sql("SELECT likes, (SELECT count(*) FROM likes) FROM posts"), "2|2");
}

#[test]
fn what_one_restore_leaves_is_no_conflict_for_the_next() {
    let mut stage = Stage::new(FIXTURE);
    let sql = |body| format!("UPDATE notes SET body = '{body}' WHERE id = 3");
    let writes = ["INSERT INTO notes VALUES (3, 'a', now())".to_owned(), sql("b"), sql("c"), sql("d")]
        .map(|sql| stage.write(&sql).id);
    stage.confirm(&stage.try_undo(&writes[3..])).unwrap();
    stage.confirm(&stage.try_undo(&writes[..3])).unwrap();
    assert_eq!(stage.db.sql("SELECT count(*) FROM notes"), "2");
}

#[test]
fn a_restore_never_cascades_and_keeps_to_its_trial() {
    let mut stage = Stage::new(
        "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE history (t int REFERENCES t ON DELETE CASCADE);
         CREATE TABLE log (n int); CREATE TABLE times AS SELECT 1 AS n;
         CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             IF TG_OP = 'INSERT' THEN INSERT INTO history VALUES (NEW.id); END IF;
             INSERT INTO log SELECT generate_series(1, n) FROM times; RETURN NULL; END $$;
         CREATE TRIGGER note AFTER INSERT OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note()",
    );
    let change = stage.write("INSERT INTO t VALUES (1)");
    stage.db.sql("INSERT INTO history VALUES (1)");
    let refusal = stage.undo(&change).unwrap_err();
    assert!(
        matches!(&refusal.conflicts[..], [Conflict::Dependents { table, rows: 1 }] if table.name == "history"),
        "{refusal:?}"
    );
    stage.db.sql("DELETE FROM history WHERE ctid = (SELECT max(ctid) FROM history)");
    let undo = stage.try_undo(&[change.id]);
    stage.db.sql("UPDATE times SET n = 2");
    assert_eq!(stage.confirm(&undo).unwrap_err().failure.code, ErrorCode::ImpactChanged);
    stage.undo(&change).unwrap();
    assert_eq!(
        stage.db.sql("SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM history), count(*) FROM log"),
        "0|0|3"
    );
}

#[test]
fn triggers_fire_under_the_roles_own_settings_and_only_for_their_columns() {
    let mut stage = Stage::new(
        "CREATE TABLE t (id int PRIMARY KEY, a int, b int, zone text); INSERT INTO t VALUES (1, 0, 0);
         CREATE FUNCTION zone() RETURNS text LANGUAGE sql AS $$ SELECT current_setting('TimeZone') $$;
         CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.zone = zone(); RETURN NEW; END';
         CREATE TRIGGER stamp BEFORE UPDATE OF a ON t FOR EACH ROW EXECUTE FUNCTION stamp();
         ALTER ROLE CURRENT_USER SET TimeZone = 'Asia/Tokyo'",
    );
    assert_eq!(stage.write("UPDATE t SET b = 1 WHERE id = 1").recovery, Recovery::Undo);
    let change = stage.write("UPDATE t SET a = 1 WHERE id = 1");
    stage.undo(&change).unwrap();
    assert_eq!(stage.db.sql("SELECT a, zone FROM t"), "0|Asia/Tokyo");
}

#[test]
fn a_trigger_that_acts_outside_the_transaction_is_never_fired_for_a_trial() {
    let mut stage = Stage::new("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)");
    let trigger = |body: &str| {
        format!(
            "CREATE OR REPLACE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NULL; END $$;"
        )
    };
    stage.db.sql("CREATE EXTENSION dblink");
    as_owner(&stage.db, &(trigger("") + "CREATE TRIGGER tell AFTER INSERT ON t EXECUTE FUNCTION tell()"));
    let earlier = stage.write("DELETE FROM t WHERE id = 1");
    as_owner(&stage.db, &trigger("PERFORM dblink_exec('never', 'SELECT');"));
    crate::support::assert_contains(&stage.undo(&earlier).unwrap_err().failure, "outside the transaction");
    let (dialog, _) = stage.attempt("DELETE FROM t WHERE id = 2");
    assert_eq!(dialog.bound.recovery(), Some(&Recovery::Script(Obstacle::TriggerReachesOutside)));
    assert!(!stage.newest().recovery.can_run());
}
