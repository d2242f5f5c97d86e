//! The one list of commands, and all that it feeds.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use ide99_profile::{Language, Settings};
use ide99_workbench::{CellsJob, CopyForm, Job, LinkJob, RunEvent, SessionJob, StoreJob, Transaction};

use super::rig::Rig;
use crate::pane::Effect;
use crate::strings::Strings;
use crate::widgets::{Point, Role};

#[test]
fn the_palette_runs_the_best_match_by_the_names_of_the_contract() {
    let mut rig = Rig::on(&["stage", "prod"]);
    rig.keys("ctrl+tab ctrl+4");
    rig.palette("New tab");
    assert_eq!((rig.focused().role, &*rig.names(Role::Tab)[2]), (Role::Editor, "Query 3 · prod"));
    rig.write("SELECT 1");
    rig.keys("ctrl+enter");
    rig.palette("focus results");
    rig.end_run(Transaction::Idle);
    assert_eq!(rig.focused().label, "Messages");
    rig.palette("FOCUS EDITOR");
    rig.run("SELECT 2", &["2"], Transaction::Idle);
    rig.palette("Focus results");
    assert_eq!(rig.focused().role, Role::Grid);
}

#[test]
fn a_command_with_nothing_to_act_on_is_not_replaced_by_the_next_best() {
    let mut rig = Rig::on(&["stage"]);
    rig.write("DELETE FROM t");
    rig.palette("Roll back");
    assert_eq!((rig.runs(), rig.names(Role::Dialog).len()), (Vec::new(), 1));
}

#[test]
fn every_command_has_a_name_of_its_own_in_each_language() {
    let commands = Rig::new("en").workspace.commands;
    for language in [Language::En, Language::Ru] {
        let (strings, mut seen) = (Strings::new(language, ""), HashSet::new());
        let names = commands.iter().map(|command| strings.optional(command.title).unwrap());
        assert_eq!(names.filter(|name| !seen.insert(name.clone())).collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
fn a_right_click_keeps_a_selection_that_it_lands_in_and_the_keyboard_opens_the_same_menu() {
    let mut rig = Rig::on(&["stage"]);
    rig.run("SELECT 1", &["one", "two", "three"], Transaction::Idle);
    rig.click("one");
    rig.keys("shift+down");
    for (cell, expected) in [("two", 0..2), ("three", 2..3)] {
        rig.right_click(cell);
        rig.click("Copy the selection");
        assert!(matches!(rig.jobs().pop(), Some(Job::Cells(CellsJob::Copy(block, _))) if block.rows == expected));
    }
    rig.keys("shift+f10 down enter");
    assert!(matches!(rig.jobs().pop(), Some(Job::Cells(CellsJob::Copy(_, CopyForm::Cells { header: true })))));

    rig.keys("ctrl+t");
    rig.right_click("Query 1");
    rig.click("Close tab");
    rig.click("Close tab");
    rig.right_click("Query 2 · stage");
    rig.keys("esc a ctrl+a shift+f10");
    rig.click("Toggle a comment");
    assert_eq!((rig.names(Role::Tab).len(), rig.editor_text()), (1, "-- a".into()));
}

#[test]
fn a_tooltip_names_the_command_with_its_shortcut() {
    let mut rig = Rig::on(&["stage"]);
    let at = rig.place("Explain");
    rig.workspace.mouse_moved(Some(at), false);
    rig.workspace.tick(Instant::now() + Duration::from_secs(1));
    rig.assert_shows(&["Explain   Ctrl+E"]);
}

#[test]
fn dragged_sizes_go_to_the_settings() {
    let (mut rig, mut settings) = (Rig::on(&["stage"]), Settings::default());
    for (role, to) in [(Role::ColumnEdge, Point::new(300.0, 300.0)), (Role::RowEdge, Point::new(600.0, 388.0))] {
        let from = rig.workspace.frame().nodes.iter().find(|node| node.role == role).unwrap().rect.center();
        rig.press(from, 1, false);
        rig.workspace.mouse_moved(Some(to), true);
        rig.workspace.release(to);
    }
    for job in rig.jobs() {
        let Job::Store(StoreJob::ChangeSettings(change)) = job else { panic!("another job") };
        change(&mut settings);
    }
    assert_eq!((settings.sidebar_width, settings.editor_percent), (300, 50));
}

/// `UPDATE_DOCS=1` writes it.
#[test]
fn a_screen_reader_runs_no_sql_by_any_button_menu_or_question() {
    let confirm = || RunEvent::Confirm { sql: "DELETE FROM t".into(), reasons: Vec::new() };
    for opener in ["", "f10", "shift+f10", "ctrl+shift+p", "ctrl+4", "question"] {
        let mut rig = Rig::on(&["prod"]);
        rig.run("DELETE FROM t", &[], Transaction::Open);
        if opener == "question" {
            rig.keys("ctrl+enter");
            rig.event(confirm());
        } else {
            rig.keys(opener);
        }
        rig.workspace.effects.clear();
        rig.assist_everywhere();
        let acts = |effect: &Effect| {
            matches!(
                effect,
                Effect::Job(Job::On(
                    _,
                    LinkJob::Session(
                        _,
                        SessionJob::Run(..) | SessionJob::Aside(_) | SessionJob::Confirm | SessionJob::Approve { .. }
                    )
                ))
            ) || matches!(effect, Effect::Job(Job::Listen(_)) | Effect::Quit | Effect::PlaySample(_))
        };
        assert!(!rig.workspace.effects.iter().any(acts), "after {opener:?}");
    }
}

#[test]
fn the_guide_lists_every_shortcut() {
    const HEAD: &str = "| Keys | Command |\n|---|---|\n";
    let (path, workspace) = ("../docs/guide.md", Rig::new("en").workspace);
    let bound = workspace.commands.iter().filter(|command| !command.keys.is_empty());
    let table: String =
        bound.map(|it| format!("| {} | {} |\n", it.keys.join(", "), workspace.model.strings.get(it.title))).collect();
    let guide = std::fs::read_to_string(path).unwrap();
    let (before, rest) = guide.split_once(HEAD).unwrap();
    let expected = format!("{before}{HEAD}{table}{}", &rest[rest.find("\n\n").unwrap() + 1..]);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "run this test with UPDATE_DOCS=1");
}
