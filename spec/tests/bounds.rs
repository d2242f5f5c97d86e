//! What an approval is bound to, and what the repeat of a rolled-back write is shown.

use std::sync::Arc;

use ide99_core::bound::{Changes, Destroyed, Destruction, Tally};
use ide99_core::impact::{Count, Impact, RowImpact};
use ide99_core::sql::Verb;
use ide99_core::{CallId, Config, Effect, Entry, ErrorCode, Outcome, Presence, Stage, SystemEvent, Tier};
use ide99_spec::Action::{self, *};
use ide99_spec::{Did, Ending, Found, Preview};
use serde_json::json;

use crate::WRITE;
use crate::scene::{REPEAT, Scene, scene};

fn shown(preview: Preview) -> Scene {
    scene(&WRITE[..2]).play(&[Previewed(1, preview)])
}

/// A preview of two rows, altered.
fn shown_with(change: impl FnOnce(&mut RowImpact)) -> Scene {
    shown_after(Found::Plain, change)
}

fn shown_after(found: Found, change: impl FnOnce(&mut RowImpact)) -> Scene {
    let mut impact = Impact::clone(&Preview::Rows(2).impact());
    change(impact.statements[0].rows.as_mut().unwrap());
    scene(&[WRITE[0], Inspected(1, found)]).send(SystemEvent::Previewed { call: CallId(1), impact: Arc::new(impact) })
}

/// Whether the newest call commits after these changes.
fn commits_with(scene: Scene, did: Did, change: impl FnOnce(&mut Changes)) -> bool {
    let (call, mut changes) = (scene.world.calls_made().max(1), Changes::clone(&did.changes()));
    change(&mut changes);
    let executed = SystemEvent::Executed { call: CallId(call), changes: Arc::new(changes) };
    scene.approve(call).send(executed).stage(call) == Some(Stage::Committing)
}

fn commits(scene: Scene, did: Did) -> bool {
    commits_with(scene, did, |_| {})
}

fn repeated(first: Scene, did: Did) -> Scene {
    let failed = first.approve(1).play(&[Executed(1, did), Finished(1, Ending::Error)]);
    assert_eq!(failed.failure(1).code, ErrorCode::ImpactChanged);
    failed.play(&REPEAT)
}

#[test]
fn the_limit_follows_facts_and_rearms_only_when_the_question_grows() {
    let after = |actions: &[Action]| {
        let dialog = scene(&WRITE[..2]).play(actions).dialog();
        (dialog.prompt.0, dialog.row_limit.unwrap())
    };
    let rows = |rows| Previewed(1, Preview::Rows(rows));
    assert_eq!(after(&[]), (1, 1_000));
    assert_eq!(after(&[Previewed(1, Preview::Unknown), RaiseLimit(9)]), (1, 9));
    assert_eq!(after(&[rows(3), rows(3), RaiseLimit(1)]), (1, 3));
    assert_eq!(after(&[rows(1_000)]), (1, 1_000));
    assert_eq!(after(&[rows(1_001)]), (2, 1_001));
    assert_eq!(after(&[rows(3), rows(2)]), (2, 2));
    assert_eq!(after(&[rows(2), Previewed(1, Preview::Unknown)]), (2, 1_000));
    assert_eq!(after(&[Previewed(1, Preview::WholeTable)]), (2, 6));
    assert_eq!(after(&[SetAside]), (2, 1_000));
}

#[test]
fn a_count_binds_its_table_its_rows_and_its_cascades() {
    assert!(commits(shown(Preview::Rows(2)), Did::Rows(2)) && commits(shown(Preview::Rows(2)), Did::Rows(1)));
    assert!(commits(shown(Preview::Cascade), Did::Children(3)));
    for (preview, did) in [
        (Preview::Rows(2), Did::Rows(3)),
        (Preview::Rows(2), Did::OtherRows),
        (Preview::Rows(2), Did::Children(1)),
        (Preview::Cascade, Did::Children(4)),
        (Preview::Cascade, Did::Rows(3)),
    ] {
        assert!(!commits(shown(preview), did), "{did:?}");
        assert!(commits(shown(preview).play(&[RaiseLimit(6)]), did), "{did:?}");
    }
    assert!(!commits(shown(Preview::Cascade).play(&[RaiseLimit(6)]), Did::Children(5)));
    assert!(!commits(shown(Preview::Rows(2)).play(&[RaiseLimit(2)]), Did::OtherRows));
}

#[test]
fn with_no_count_the_default_limit_holds() {
    for unknown in [|| scene(&WRITE[..2]), || shown(Preview::Unknown)] {
        assert!(commits(unknown(), Did::Rows(1_000)) && !commits(unknown(), Did::Rows(1_001)));
        assert!(commits(unknown().play(&[RaiseLimit(1_001)]), Did::Rows(1_001)));
        assert!(!commits(unknown().play(&[RaiseLimit(10)]), Did::Rows(11)));
    }
    let mut strict = scene(&[]);
    strict.world.machine.set_timeouts(Config { row_limit: 1, ..Config::new(Presence::Window) });
    assert!(!commits(strict.play(&WRITE[..2]), Did::Rows(2)));
}

#[test]
fn a_trigger_may_add_a_row_for_each_but_take_only_the_default() {
    let logged = |rows| {
        shown_after(Found::Writes, |found| {
            (found.count, found.listing, found.triggers) = (Count::Exact(rows), None, vec!["log".into()])
        })
    };
    let with =
        |rows, more: Tally| commits_with(logged(rows), Did::Children(1), |changes| changes.tables[1].rows = more);
    let (inserted, deleted) =
        (|inserted| Tally { inserted, ..Tally::default() }, |deleted| Tally { deleted, ..Tally::default() });
    assert!(with(2, inserted(1_000)) && !with(2, inserted(1_001)));
    assert!(with(5_000, inserted(5_000)) && !with(5_000, inserted(5_001)));
    assert!(with(5_000, deleted(1_000)) && !with(5_000, deleted(1_001)));
    assert!(!commits(logged(2), Did::Rows(3)));
    // The guard has found that this one writes nothing.
    assert_eq!(shown_with(|found| found.triggers = vec!["touch".into()]).dialog().row_limit, Some(2));
}

#[test]
fn a_moved_row_is_an_update_and_an_upsert_is_either() {
    let did = |verb, is_partitioned, inserted, updated, deleted| {
        commits_with(shown_with(|found| found.verb = verb), Did::Rows(2), |changes| {
            (changes.tables[0].rows, changes.tables[0].is_partitioned) =
                (Tally { inserted, updated, deleted }, is_partitioned);
        })
    };
    assert!(did(Verb::Update, true, 1, 1, 1) && did(Verb::Update, true, 2, 0, 2));
    assert!(
        !did(Verb::Update, false, 1, 1, 1) && !did(Verb::Update, true, 0, 0, 2) && !did(Verb::Update, true, 2, 1, 2)
    );
    assert!(
        did(Verb::Upsert, false, 1, 1, 0) && did(Verb::Upsert, false, 0, 2, 0) && did(Verb::Upsert, false, 2, 0, 0)
    );
    assert!(!did(Verb::Upsert, false, 2, 1, 0) && !did(Verb::Upsert, false, 0, 0, 1));
}

#[test]
fn what_would_have_needed_the_name_is_rolled_back_and_then_needs_it() {
    for (did, name) in [(Did::WholeTable, "orders"), (Did::Truncate, "items"), (Did::Foreign, "remote")] {
        let again = repeated(scene(&WRITE[..2]).play(&[RaiseLimit(u64::MAX)]), did);
        assert_eq!((again.dialog().tier, again.dialog().name_to_type.unwrap().label()), (Tier::Dangerous, name));
        assert!(commits(again, did), "{did:?}");
    }
    assert!(!commits_with(scene(&WRITE[..2]), Did::Rows(6), |changes| changes.tables[0].share = None));
}

#[test]
fn a_typed_name_covers_its_own_table_and_for_code_anything_within_the_limit() {
    let asked = |sql: &str| scene(&[]).call(1, "db_query_write", json!({"sql": sql}));
    assert!(
        commits(asked("DELETE FROM orders"), Did::WholeTable) && !commits(asked("DELETE FROM items"), Did::WholeTable)
    );
    assert!(commits(asked("TRUNCATE items"), Did::Truncate) && !commits(asked("TRUNCATE orders"), Did::Truncate));
    assert!(!commits(asked("TRUNCATE other.items"), Did::Truncate));
    let code = || asked("DO 'BEGIN END'");
    assert!(commits(code(), Did::WholeTable) && !commits(code(), Did::Rows(1_001)) && !commits(code(), Did::Truncate));
    let column = |changes: &mut Changes| changes.destroyed[0].what = Destroyed::Column("a".into());
    assert!(commits_with(code(), Did::Truncate, column) && !commits_with(scene(&WRITE[..2]), Did::Truncate, column));
    assert!(commits_with(asked("TRUNCATE orders"), Did::Truncate, |changes| {
        let Destruction { ancestors, .. } = &mut changes.destroyed[0];
        ancestors.push(changes.tables[0].table.clone());
    }));
}

#[test]
fn the_repeat_is_bound_to_what_was_measured() {
    let again = || repeated(scene(&WRITE[..2]), Did::Rows(5_000));
    assert_eq!(
        (again().dialog().measured, again().dialog().row_limit),
        (Some(Did::Rows(5_000).changes()), Some(5_050))
    );
    assert!(again().failure(1).message.contains("Measured: 5000 deleted in public.orders."));
    assert!(commits(again(), Did::Rows(5_050)) && !commits(again(), Did::Rows(5_051)));
    let outcome = again().effects.into_iter().find_map(|effect| match effect {
        Effect::Record(record) if matches!(record.entry, Entry::Ended { .. }) => Some((record.row_limit, record.entry)),
        _ => None,
    });
    assert!(matches!(
        outcome,
        Some((Some(1_000), Entry::Ended { outcome: Outcome::Failed, rows_changed: Some(5_000), .. }))
    ));

    let third = [Call(1, ide99_spec::Kind::Write), Inspected(3, Found::Plain)];
    let committed = again().approve(2).play(&[Executed(2, Did::Rows(5_000)), Finished(2, Ending::Success)]);
    assert_eq!(committed.play(&third).dialog().measured, None);
    assert_eq!(again().deny("").play(&[Wait(3_600_001)]).play(&third).dialog().measured, None);
    assert_eq!(again().deny("").play(&[Activate(2)]).play(&third).dialog().measured, None);
}

#[test]
fn a_listing_that_proved_wrong_binds_again_only_once_it_differs() {
    let again = |preview| repeated(shown(Preview::Rows(2)), Did::OtherRows).play(&[Previewed(2, preview)]);
    assert!(commits(again(Preview::Rows(2)), Did::OtherRows));
    assert!(!commits(again(Preview::Rows(3)), Did::OtherRows));
}
