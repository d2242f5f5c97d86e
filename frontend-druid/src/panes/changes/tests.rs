use std::sync::Arc;
use std::time::Duration;

use ide99_core::bound::Tally;
use ide99_core::sql::Name;
use ide99_core::undo::{ChangeId, Column, Conflict, Difference, Effects, Obstacle, Recovery, Refusal, Shape};
use ide99_core::{
    CallId, Config, Environment, ErrorCode, Failure, Machine, PersonEvent, Presence, SystemEvent, Target, UndoEvent,
};
use ide99_host::Snapshot;
use ide99_undo::{Author, Change, Fate, History, Row, Section};
use ide99_workbench::{ChangesJob, ChangesUpdate, Job, LinkJob, LinkUpdate, Update};

use crate::pane::Effect;
use crate::tests::Rig;

fn orders() -> Name {
    Name::as_spelled("public.orders")
}

fn change(id: u64, connection: &str, agent: &str, recovery: Recovery) -> Change {
    let columns =
        ["id", "status"].map(|name| Column { name: name.into(), type_name: "text".into(), is_generated: false });
    let (shape, rows) = (
        Shape { oid: 1, name: orders(), columns: columns.into(), key: Vec::new() },
        Tally { updated: 501, ..Tally::default() },
    );
    let sql = format!("UPDATE orders SET status = 'v{id}'");
    Change {
        fate: Fate::Committed,
        measured: vec![(orders(), rows)],
        sections: vec![Section { shape, rows, changed: vec![1], is_own: true, is_backwards: false, bytes: 0..1 }],
        ..Change::new(ChangeId(id), (connection, connection), Author::Agent(agent.into()), &sql, recovery)
    }
}

fn rig(changes: Vec<Change>) -> Rig {
    let mut rig = Rig::on(&["prod", "stage"]);
    ["prod", "stage"].into_iter().for_each(|name| rig.answer(name, LinkUpdate::Address(name.into())));
    let history = History::new(changes.into_iter().rev().map(Arc::new).collect(), Vec::new());
    rig.update(Update::Changes(ChangesUpdate::History(history.into())));
    rig
}

fn asked(rig: &mut Rig) -> Vec<(String, Vec<u64>)> {
    let jobs = rig.jobs();
    let name = |id| rig.workspace.model.connections.get(id).unwrap().name.clone();
    let undo = |job| {
        if let Job::On(id, LinkJob::Undo(ids)) = job {
            Some((name(id), ids.iter().map(|id| id.0).collect()))
        } else {
            None
        }
    };
    jobs.into_iter().filter_map(undo).collect()
}

/// Puts up the core's dialog for the first write, as its trial left it.
fn tried(rig: &mut Rig, result: Result<Effects, Refusal>) {
    let (mut machine, call) = (Machine::new(Config::new(Presence::Window)), CallId(7));
    let target = Target { id: rig.id("prod"), name: "prod".into(), environment: Environment::Prod, read_only: false };
    machine.step(Duration::ZERO, PersonEvent::UndoAsked { call, target, changes: vec![ChangeId(1)] });
    for event in [UndoEvent::Recorded, UndoEvent::Tried(result.map(Arc::new).map_err(Arc::new))] {
        machine.step(Duration::ZERO, SystemEvent::Undo { call, event });
    }
    rig.update(Update::Agents(Snapshot { undo: machine.undo().cloned(), ..Snapshot::default() }.into()));
}

fn confirmations(rig: &mut Rig) -> Vec<bool> {
    let confirmed = |effect| {
        if let Effect::Person(PersonEvent::UndoConfirmed { chose_restore, .. }) = effect {
            Some(chose_restore)
        } else {
            None
        }
    };
    rig.workspace.effects.drain(..).filter_map(confirmed).collect()
}

#[test]
fn the_last_write_is_the_active_connections_and_the_notice_offers_the_newest_on_its_own() {
    let mut rig = rig(vec![change(1, "prod", "a", Recovery::Undo), change(2, "stage", "a", Recovery::Undo)]);
    rig.assert_shows(&["The agent's call was committed: 501 rows changed."]);
    rig.click("Undo…");
    rig.palette("Undo last write");
    assert_eq!(asked(&mut rig), [("stage".into(), vec![2]), ("prod".into(), vec![1])]);
}

#[test]
fn a_write_that_cannot_be_undone_is_never_passed_over_for_an_older_one() {
    let mut rig = rig(vec![
        change(1, "prod", "a", Recovery::Undo),
        change(2, "prod", "a", Recovery::Lost(Obstacle::Definitions)),
    ]);
    rig.palette("Undo last write");
    rig.assert_shows(&["This write cannot be undone", "it changes more than rows"]);
    rig.keys("ctrl+enter esc ctrl+5 down");
    rig.palette("Undo everything that this agent did since");
    rig.assert_shows(&["This write cannot be undone"]);
    assert_eq!(asked(&mut rig), []);
}

#[test]
fn everything_since_takes_one_agents_writes_on_one_connection() {
    let writes = [(1, "prod", "a"), (2, "prod", "a"), (3, "prod", "b"), (4, "stage", "a"), (5, "prod", "a")];
    let mut rig = rig(writes.map(|(id, connection, agent)| change(id, connection, agent, Recovery::Undo)).into());
    rig.keys("ctrl+5 down down");
    rig.click("Undo this agent's writes from here on…");
    assert_eq!(asked(&mut rig), [("prod".into(), vec![5, 2])]);
}

#[test]
fn the_rows_show_before_and_after_a_page_at_a_time() {
    let mut rig = rig(vec![change(1, "prod", "a", Recovery::Undo)]);
    let page = |rig: &mut Rig| {
        rig.jobs()
            .into_iter()
            .find_map(|job| if let Job::Changes(ChangesJob::Rows(page)) = job { Some(page) } else { None })
    };
    rig.keys("ctrl+5 esc");
    rig.paint();
    let (first, cells) = (page(&mut rig).unwrap(), |status: &str| Some(vec![Some("7".into()), Some(status.into())]));
    rig.update(Update::Changes(ChangesUpdate::Rows(
        first,
        Ok(vec![Row { before: cells("open"), after: cells("paid"), place: None }]),
    )));
    rig.assert_shows(&["Rows 1 to 500 of 501", "before", "open", "after", "paid"]);
    rig.click("Next");
    assert_eq!(page(&mut rig).unwrap().first_row, 500);
}

#[test]
fn a_restore_must_be_chosen_and_no_screen_reader_can_confirm() {
    let trigger = Obstacle::Trigger { trigger: "touch".into(), table: orders() };
    let (mut rig, mut effects) = (
        rig(vec![change(1, "prod", "a", Recovery::Restore(trigger))]),
        Effects { is_restore: true, ..Effects::default() },
    );
    (effects.of(&orders()).rows.updated, effects.of(&orders()).differs) = (1, vec!["updated_at".into()]);
    effects.of(&Name::as_spelled("log")).by_triggers.inserted = 1;
    tried(&mut rig, Ok(effects));
    rig.assert_shows(&[
        "Restore the rows of this write?",
        "not an exact undo: trigger touch",
        "triggers set updated_at",
        "log: 1 row inserted",
    ]);
    rig.keys("ctrl+enter");
    assert_eq!((rig.assist_everywhere(), confirmations(&mut rig)), (vec!["Cancel".into()], vec![false]));
    rig.click("Restore, knowing that it is not exact");
    rig.keys("ctrl+enter");
    assert_eq!(confirmations(&mut rig), [true]);
}

#[test]
fn a_conflict_shows_both_values_and_offers_the_script() {
    let mut rig = rig(vec![change(1, "prod", "a", Recovery::Undo)]);
    let columns = vec![Difference { column: "status".into(), kept: Some("paid".into()), now: None }];
    let conflicts = vec![Conflict::Changed { table: orders(), row: "id = 7".into(), columns }];
    tried(&mut rig, Err(Refusal { failure: Failure::new(ErrorCode::ImpactChanged, ""), conflicts }));
    rig.assert_shows(&["nothing was written", "public.orders with id = 7", "paid", "NULL"]);
    rig.click("Copy the undo as SQL");
    assert!(matches!(rig.jobs().pop(), Some(Job::Changes(ChangesJob::CopyScript(_)))));
}

#[test]
fn a_settled_doubt_is_told_until_the_person_has_looked() {
    let mut rig =
        rig(vec![Change { was_in_doubt: true, fate: Fate::RolledBack, ..change(1, "stage", "a", Recovery::Undo) }]);
    rig.assert_shows(&["“stage” was lost. The server says that it was not committed"]);
    rig.click("Show");
    rig.assert_shows(&["Not committed"]);
    assert!(rig.jobs().iter().any(|job| matches!(job, Job::Changes(ChangesJob::Acknowledge(ChangeId(1))))));
}
