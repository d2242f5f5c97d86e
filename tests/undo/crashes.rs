//! The program dies at each message of a write, before or after the server gets it, and is started again.

use std::path::Path;

use ide99_cluster::Relay;
use ide99_core::{Config, Presence};
use ide99_undo::Fate;
use serde_json::json;

use super::stage::{FIXTURE, Stage, confirm, contents, owned, try_undo};
use crate::support::{Db, Ide, eventually, in_parallel};

/// A text from each message that a kept write sends, in their order.
pub(super) const STEPS: [&str; 5] =
    ["DECLARE ide99_before", "SAVEPOINT ide99_settled", "currtid2", "ide99_0 AS (", "READ ONLY; COMMIT"];

fn through(relay: &Relay, db: &Db<'_>) -> String {
    format!("postgresql://{0}@127.0.0.1:{1}/{0}?sslmode=disable", db.name, relay.port)
}

/// Runs `start` until the link is cut at `step`, and returns another run of the program on the files as they were then.
pub(super) fn crash(db: &Db<'_>, dir: &Path, step: (&str, bool), start: impl FnOnce(&Ide, &dyn Fn())) -> Ide {
    let relay = Relay::to(db.cluster.port()).unwrap();
    let dying = Ide::at(dir, &dir.join("mcp.sock"), &through(&relay, db), Config::new(Presence::Window));
    start(&dying, &|| relay.silence_at(step.0, step.1));
    eventually(step.0, || {
        (!relay.is_waiting_to_silence() || dying.snapshot().running.is_empty() && !dying.snapshot().ended.is_empty())
            .then_some(())
    });
    let image = dir.join("image");
    std::fs::create_dir_all(image.join("undo")).unwrap();
    for file in dir.join("undo").read_dir().into_iter().flatten().flatten() {
        let _ = std::fs::copy(file.path(), image.join("undo").join(file.file_name()));
    }
    // What was delivered must have been worked on before the sockets close.
    eventually("the server's work", || (db.backends("state = 'active' AND wait_event IS NULL") == 0).then_some(()));
    std::thread::sleep(std::time::Duration::from_millis(200));
    drop((relay, dying));
    eventually("the backends' end", || (db.backends("xact_start IS NOT NULL") == 0).then_some(()));
    let again =
        Ide::at(&image, &image.join("mcp.sock"), &db.cluster.url_as(&db.name, &db.name), Config::new(Presence::Window));
    eventually("no doubt", || {
        again.vault.history().changes.iter().all(|change| change.fate != Fate::InDoubt).then_some(())
    });
    again
}

#[test]
fn a_write_that_committed_is_listed_and_undone_and_no_other_is() {
    let steps = STEPS.into_iter().flat_map(|step| [(step, false), (step, true)]);
    in_parallel(steps, |step| {
        let (db, dir) = (owned(FIXTURE), tempfile::tempdir().unwrap());
        let (before, mut agent) = (contents(&db), None);
        let ide = crash(&db, dir.path(), step, |ide, set_trap| {
            agent.insert(ide.agent()).start("db_query_write", json!({"sql": "DELETE FROM customers WHERE id = 1"}));
            let dialog = ide.dialog();
            set_trap();
            ide.allow(&dialog);
        });
        let fates: Vec<_> =
            ide.vault.history().changes.iter().map(|change| (change.fate, change.was_in_doubt)).collect();
        match step {
            ("READ ONLY; COMMIT", true) => {
                assert_eq!((&fates[..], contents(&db) == before), (&[(Fate::Committed, true)][..], false));
                confirm(&ide, &try_undo(&ide, &[ide.vault.history().changes[0].id])).unwrap();
            }
            ("READ ONLY; COMMIT", false) => assert_eq!(fates, [(Fate::RolledBack, true)]),
            _ => assert_eq!(fates, []),
        }
        assert_eq!(contents(&db), before, "{step:?}");
    });
}

#[test]
fn an_unknown_outcome_is_settled_without_a_restart() {
    let db = owned(FIXTURE);
    let relay = Relay::to(db.cluster.port()).unwrap();
    let config = Config { silence_limit: std::time::Duration::from_secs(6), ..Config::new(Presence::Window) };
    let mut stage = Stage::on(Ide::with(&through(&relay, &db), config), db);
    relay.silence_at("READ ONLY; COMMIT", true);
    assert_eq!(stage.attempt("DELETE FROM tickets WHERE id = 1").1["error"], "outcome_unknown");
    eventually("its fate", || (stage.newest().fate == Fate::Committed && stage.newest().was_in_doubt).then_some(()));

    relay.silence_at("READ ONLY; COMMIT", true);
    let write = stage.newest();
    assert_eq!(stage.undo(&write).unwrap_err().failure.code, ide99_core::ErrorCode::OutcomeUnknown);
    eventually("the undo's fate", || stage.ide.vault.history().is_undone(write.id).then_some(()));
}

#[test]
fn an_id_that_a_crashed_server_gave_to_another_transaction_is_not_believed() {
    let mut stage = Stage::new(FIXTURE);
    let change = stage.write("UPDATE orders SET status = 'paid' WHERE id = 1");
    stage.db.sql("UPDATE orders SET status = 'open' WHERE id = 1");
    for (transaction, fate) in [(change.transaction, Fate::Unknown), (Some(1 << 31), Fate::RolledBack)] {
        stage.ide.vault.update(change.id, |it| (it.fate, it.transaction) = (Fate::InDoubt, transaction)).unwrap();
        eventually("its fate", || (stage.newest().fate == fate).then_some(()));
    }
}
