use std::time::Instant;

use ide99_core::{ErrorCode, Failure};
use ide99_profile::{SavedTab, SavedTabs};
use ide99_workbench::{Job, RunEvent, SqlFile, Stop, StoreJob, Transaction, Update};

use super::Editor;
use crate::desk::Proposal;
use crate::tests::Rig;
use crate::widgets::Role;

fn saves_of_tabs(rig: &mut Rig) -> Vec<SavedTabs> {
    rig.jobs()
        .into_iter()
        .filter_map(|job| if let Job::Store(StoreJob::KeepTabs(it)) = job { Some(it) } else { None })
        .collect()
}

#[test]
fn run_takes_the_statement_the_selection_or_the_script_and_only_in_sight_of_the_editor() {
    let mut rig = Rig::on(&["a"]);
    rig.write("select 1;\nselect 22");
    for keys in ["ctrl+enter", "shift+left ctrl+enter", "ctrl+shift+enter", "ctrl+2 ctrl+enter"] {
        rig.keys(keys);
        rig.end_run(Transaction::Idle);
    }
    assert_eq!(rig.runs(), ["a: select 22", "a: 2", "a: select 1;\nselect 22"]);
}

#[test]
fn an_open_transaction_is_not_lost_without_a_question_and_enter_says_no() {
    let mut rig = Rig::on(&["a"]);
    rig.run("BEGIN", &[], Transaction::Open);
    rig.workspace.tick(Instant::now());
    rig.update(Update::TabsKept(Ok(())));
    rig.jobs();
    for command in ["Quit", "Close tab", "Disconnect", "Connect again"] {
        rig.palette(command);
        rig.assert_shows(&["It will be rolled back"]);
        rig.keys("enter");
        assert!(rig.names(Role::Dialog).is_empty() && rig.workspace.effects.is_empty());
    }
    rig.keys("ctrl+q shift+tab enter");
    assert!(rig.has_quit());
}

#[test]
fn commit_and_roll_back_cover_neither_a_tab_nor_the_text() {
    let mut rig = Rig::on(&["a"]);
    rig.keys(&"ctrl+t ".repeat(12));
    rig.run("BEGIN", &[], Transaction::Open);
    let buttons = [rig.place("Commit"), rig.place("Roll back")];
    let nodes = &rig.workspace.frame().nodes;
    let others = nodes.iter().filter(|node| matches!(node.role, Role::Tab | Role::Editor));
    assert!(others.clone().all(|node| !buttons.iter().any(|at| node.rect.contains(*at))));
    assert!(others.filter(|node| node.is_selected).all(|tab| tab.seen() == tab.rect));
}

#[test]
fn tabs_are_kept_only_once_they_have_been_restored_and_early_typing_survives() {
    let mut rig = Rig::new("en");
    rig.keys("x");
    rig.workspace.tick(Instant::now());
    assert!(rig.workspace.effects.is_empty());
    let old = SavedTab { id: 99, text: "old".into(), ..SavedTab::default() };
    rig.update(Update::Tabs(SavedTabs { tabs: vec![old], ..SavedTabs::default() }));
    let connection = ide99_core::ConnectionId(1);
    rig.workspace.propose(Proposal { connection, client: "agent".into(), title: None, sql: "proposed".into() });
    rig.keys("y");
    rig.paint();
    rig.workspace.tick(Instant::now());
    rig.update(Update::TabsKept(Ok(())));
    assert!(!rig.workspace.wants_paint(), "keeping tabs needs no new frame");
    let kept = saves_of_tabs(&mut rig).remove(0);
    let tabs: Vec<_> =
        kept.tabs.iter().map(|tab| (tab.text.slice(..).as_str().unwrap(), tab.agent.as_deref())).collect();
    assert_eq!(tabs, [("xy", None), ("old", None), ("proposed", Some("agent"))]);
}

#[test]
fn quitting_waits_for_unsaved_text_and_asks_only_if_it_cannot_be_kept() {
    let mut rig = Rig::on(&["a"]);
    for key in ["a", "b"] {
        rig.keys(key);
        rig.workspace.tick(Instant::now());
    }
    rig.keys("ctrl+q");
    assert_eq!((saves_of_tabs(&mut rig).len(), rig.has_quit()), (1, false));
    rig.update(Update::TabsKept(Ok(())));
    assert_eq!((saves_of_tabs(&mut rig).len(), rig.has_quit()), (1, false));
    rig.update(Update::TabsKept(Err("disk full".into())));
    rig.assert_shows(&["could not be kept: disk full"]);
    rig.keys("enter ctrl+q");
    rig.update(Update::TabsKept(Ok(())));
    assert!(rig.has_quit());

    rig.workspace.effects.clear();
    rig.keys("ctrl+t");
    rig.workspace.tick(Instant::now());
    rig.update(Update::TabsKept(Err("disk full".into())));
    rig.keys("ctrl+q");
    assert!(rig.has_quit() && rig.names(Role::Dialog).is_empty());
}

#[test]
fn a_second_save_that_meets_the_first_on_disk_does_not_ask() {
    let (mut rig, file) =
        (Rig::on(&["a"]), |digest: &str| SqlFile { digest: Some(digest.into()), ..SqlFile::default() });
    rig.update(Update::Opened(file("0"), String::new()));
    rig.keys("a ctrl+s b ctrl+s");
    let tab = rig.workspace.model.tab;
    rig.update(Update::Saved { tab, file: file("a"), revision: 1 });
    rig.jobs();
    rig.update(Update::NotSaved { tab, on_disk: Some((file("a"), "a".into())) });
    assert!(matches!(&rig.jobs()[..], [Job::Store(StoreJob::Save { text, overwrite: false, .. })] if text == "ab"));
}

#[test]
fn a_stopped_script_goes_on_from_its_place_through_edits_unless_they_blur_it() {
    const SCRIPT: &str = "a;\nb;\nc";
    for (edit, text, key, expected) in [
        (3..4, "mended", "f9", Some("a: \nmended;\nc")),
        (0..0, "-- note\n", "f9", Some("a: \nb;\nc")),
        (7..7, ";d", "shift+f9", Some("a: \nc;d")),
        (0..SCRIPT.len(), SCRIPT, "f9", None),
    ] {
        let mut rig = Rig::on(&["a"]);
        rig.write(SCRIPT);
        rig.keys("ctrl+shift+enter");
        let stop = Stop {
            statement: 3..4,
            number: 2,
            total: 3,
            committed: 1,
            uncommitted: 0,
            resume: Some(2),
            resumes_at_statement: true,
        };
        rig.event(RunEvent::Stopped(stop));
        rig.event(RunEvent::Failed(3..4, Failure::new(ErrorCode::SqlError, "")));
        rig.end_run(Transaction::Idle);
        rig.assert_shows(&["1 statement is committed", "Continue from line 2"]);
        assert_eq!((rig.focused().selection.clone(), rig.runs().len()), (3..3, 1));
        rig.workspace.pane::<Editor>().tab_mut().buffer.replace(edit, text);
        rig.keys(key);
        assert_eq!(rig.runs().first().map(String::as_str), expected);
    }
}
