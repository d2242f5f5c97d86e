//! Several connections at once: no click, key or late answer takes a tab to another.

use std::time::Instant;

use ide99_core::sql::Name;
use ide99_core::{ErrorCode, Failure};
use ide99_profile::{HistoryEntry, SavedConnection, SavedTabs};
use ide99_workbench::{
    Job, LinkJob, LinkState, LinkUpdate, RunEvent, SessionJob, StoreJob, Transaction, Update, Wanted,
};

use super::rig::{Rig, saved};
use crate::desk::Proposal;
use crate::widgets::Role;

fn opened(rig: &mut Rig) -> Vec<String> {
    rig.jobs().into_iter().filter_map(|job| if let Job::Open(_, it) = job { Some(it.name) } else { None }).collect()
}

fn kept(rig: &mut Rig) -> SavedTabs {
    rig.workspace.tick(Instant::now());
    let tabs = rig
        .jobs()
        .into_iter()
        .find_map(|job| if let Job::Store(StoreJob::KeepTabs(it)) = job { Some(it) } else { None });
    let mut tabs = tabs.unwrap();
    tabs.tabs.iter_mut().for_each(|tab| tab.id += 1 << 32);
    tabs
}

fn given(address: &str) -> SavedConnection {
    SavedConnection { name: "me@localhost/shop".into(), connection: address.into(), ..Default::default() }
}

#[test]
fn a_click_on_another_connection_leaves_a_tab_its_own_with_its_rows_and_transaction() {
    let mut rig = Rig::start(&["stage", "prod"], SavedTabs::default(), vec![saved("stage")]);
    rig.run("UPDATE t SET a = 1", &["of staging"], Transaction::Open);
    rig.click("prod");
    assert_eq!((rig.workspace.title(), rig.editor_text()), ("prod — ide99".into(), String::new()));
    assert_eq!(rig.names(Role::Tab), ["Query 1 · stage", "Query 2 · prod"]);
    rig.assert_shows(&["Transaction in another tab"]);
    rig.keys("ctrl+tab ctrl+enter");
    rig.assert_shows(&["of staging", "Transaction open"]);
    assert_eq!(rig.runs(), ["stage: UPDATE t SET a = 1"; 2]);
}

#[test]
fn each_connection_of_the_command_line_gets_a_tab_and_the_first_is_active_before_agents_can_call() {
    let mut rig = Rig::start(&["prod"], SavedTabs::default(), vec![given("port=1"), saved("prod"), given("port=2")]);
    let (first, jobs) = (rig.id("me@localhost/shop"), rig.jobs());
    assert!(matches!(jobs[..], [.., Job::Activate(Some(id)), Job::Listen(true)] if id == first));
    assert_eq!(
        rig.names(Role::Tab),
        ["Query 1 · me@localhost/shop", "Query 2 · prod", "Query 3 · me@localhost/shop (2)"]
    );
}

#[test]
fn moving_a_tab_is_a_command_that_asks_about_its_transaction_and_drops_its_rows() {
    let mut rig = Rig::on(&["stage", "prod"]);
    rig.run("BEGIN", &["of staging"], Transaction::Open);
    for answer in ["Cancel", "Roll back and continue"] {
        rig.jobs();
        assert_eq!(rig.workspace.title(), "stage — ide99");
        rig.palette("move tab");
        rig.choose("prod");
        rig.click(answer);
    }
    let stage = rig.id("stage");
    assert!(matches!(rig.jobs()[..], [Job::On(id, LinkJob::CloseSession(_)), Job::Activate(_)] if id == stage));
    rig.keys("ctrl+enter");
    let late = RunEvent::Failed(0..1, Failure::new(ErrorCode::SqlError, "of staging"));
    rig.answer("stage", LinkUpdate::Run(rig.workspace.model.tab, late));
    assert!(!rig.text().contains("of staging") && !rig.text().contains("Transaction"));
    assert_eq!(rig.runs(), ["prod: BEGIN"]);
}

#[test]
fn a_tab_of_a_closed_or_deleted_connection_runs_nothing_and_is_not_taken_over() {
    let mut rig = Rig::on(&["stage", "prod"]);
    rig.write("DELETE FROM t");
    rig.palette("Disconnect");
    rig.keys("ctrl+enter");
    rig.assert_shows(&["“stage”, which is closed", "Nothing ran"]);
    rig.update(Update::Connections(vec![saved("prod")]));
    rig.keys("ctrl+tab ctrl+w");
    rig.click("prod");
    rig.keys("ctrl+tab ctrl+enter");
    rig.assert_shows(&["“stage”, which is not among your connections"]);
    assert_eq!((rig.editor_text(), rig.runs()), ("DELETE FROM t".into(), Vec::new()));

    let mut again = Rig::start(&["stage", "prod"], kept(&mut rig), Vec::new());
    assert_eq!(opened(&mut again), ["prod"]);
    again.click("Connect");
    again.keys("ctrl+enter");
    assert_eq!(again.runs(), ["stage: DELETE FROM t"]);
}

#[test]
fn tabs_of_an_unsaved_connection_return_only_to_its_address_and_keep_no_password() {
    let mut rig = Rig::start(&[], SavedTabs::default(), vec![given("port=1 password=hunter2")]);
    rig.write("-- for the first");
    let tabs = kept(&mut rig);
    assert!(!format!("{tabs:?}").contains("hunter2"));
    for (address, text) in [("postgres://:1", "-- for the first"), ("port=2", "")] {
        assert_eq!(Rig::start(&[], tabs.clone(), vec![given(address)]).editor_text(), text);
    }
}

#[test]
fn the_tree_shows_every_open_connection_and_opens_tables_and_databases_on_their_own() {
    let mut rig = Rig::on(&["stage", "prod"]);
    for (connection, name) in [("prod", "orders"), ("stage", "orders_new")] {
        rig.answer(connection, Rig::catalog(&[name]));
    }
    rig.right_click("orders");
    rig.click("Open the table's rows");
    rig.keys("ctrl+p");
    rig.choose("orders");
    let asked = |job| if let Job::On(id, LinkJob::Definition(wanted)) = job { Some((id, wanted)) } else { None };
    let asked: Vec<_> = rig.jobs().into_iter().filter_map(asked).collect();
    assert_eq!(asked, [(rig.id("prod"), Wanted::Name(Name::as_spelled("public.orders")))]);
    assert_eq!(rig.names(Role::Tab)[2..], ["orders · prod"]);

    rig.click("Other databases");
    rig.answer("prod", LinkUpdate::OtherDatabases(Ok(vec!["billing".into()])));
    rig.click("billing");
    rig.keys("enter");
    let opening =
        rig.jobs().into_iter().find_map(|job| if let Job::Open(_, it) = job { Some(it) } else { None }).unwrap();
    assert_eq!(
        (&*opening.name, opening.saved, opening.database.as_deref()),
        ("prod/billing", saved("prod"), Some("billing"))
    );
    let mut again = Rig::start(&["stage", "prod"], kept(&mut rig), Vec::new());
    assert_eq!((opened(&mut again).len(), again.workspace.title()), (3, "prod/billing — ide99".into()));
}

#[test]
fn agents_see_of_each_connection_its_own_tab_and_result() {
    let mut rig = Rig::on(&["stage", "prod"]);
    rig.run("-- staging\nSELECT 1", &["1"], Transaction::Idle);
    rig.keys("ctrl+tab");
    rig.write("-- production");
    let (stage, prod) = (rig.id("stage"), rig.id("prod"));
    rig.workspace.propose(Proposal {
        connection: stage,
        client: "agent".into(),
        title: None,
        sql: "-- proposed".into(),
    });
    let shown = rig.workspace.on_show();
    assert_eq!([stage, prod].map(|id| shown.texts[&id].text.to_string()), ["-- staging\nSELECT 1", "-- production"]);
    assert_eq!((Vec::from_iter(shown.results.keys()), shown.proposals), (vec![&stage], 1));
    assert_eq!(rig.names(Role::Tab)[2], "Proposal · stage");
}

#[test]
fn a_statement_from_the_history_opens_on_the_connection_that_it_ran_on() {
    let (mut rig, mut history) = (Rig::on(&["prod", "stage"]), ide99_profile::History::default());
    for connection in ["stage", "gone"] {
        history.push(HistoryEntry {
            sql: format!("DELETE FROM {connection}"),
            connection: connection.into(),
            ..Default::default()
        });
    }
    rig.update(Update::History(history.into()));
    for name in ["stage", "gone"] {
        rig.keys("ctrl+2");
        rig.write(name);
        rig.keys("enter ctrl+enter");
    }
    assert_eq!(rig.runs(), ["stage: DELETE FROM stage"]);
}

#[test]
fn questions_about_production_come_one_at_a_time_and_go_with_their_connection() {
    let mut rig = Rig::on(&["prod-eu", "prod-us"]);
    let mut tabs = Vec::new();
    for _ in 0..2 {
        rig.write("DELETE FROM t");
        rig.keys("ctrl+enter");
        tabs.push(rig.workspace.model.tab);
        rig.keys("ctrl+tab");
    }
    for (name, tab) in ["prod-eu", "prod-us"].into_iter().zip(&tabs) {
        rig.answer(name, LinkUpdate::Run(*tab, RunEvent::Confirm { sql: "DELETE FROM t".into(), reasons: Vec::new() }));
    }
    rig.jobs();
    rig.assert_shows(&["prod-eu is production"]);
    rig.keys("shift+tab enter");
    rig.assert_shows(&["prod-us is production"]);
    rig.keys("enter");
    let (eu, us) = (rig.id("prod-eu"), rig.id("prod-us"));
    assert!(matches!(rig.jobs()[..], [
        Job::On(first, LinkJob::Session(_, SessionJob::Confirm)), Job::On(second, LinkJob::Session(_, SessionJob::Cancel))
    ] if (first, second) == (eu, us)));
}

#[test]
fn each_connection_is_asked_for_its_own_password() {
    let mut rig = Rig::on(&["stage", "prod"]);
    for name in ["stage", "prod"] {
        rig.answer(name, LinkUpdate::State(LinkState::NeedsPassword(String::new())));
    }
    for name in ["stage", "prod"] {
        rig.assert_shows(&[&format!("Password for {name}")]);
        rig.paste(name);
        assert_eq!((rig.focused().role, rig.focused().value.as_deref()), (Role::Password, None));
        rig.keys("enter");
        assert!(
            matches!(&rig.jobs()[..], [Job::Open(_, it)] if it.name == name && it.password.as_deref() == Some(name))
        );
    }
}

#[test]
fn a_pasted_url_fills_the_form_and_its_password_is_saved_apart() {
    let mut rig = Rig::on(&["stage"]);
    rig.keys("ctrl+n");
    rig.paste("postgres://ann:s3cret@db.example:6432/shop?connect_timeout=3\r\n");
    let values: Vec<_> = rig.workspace.frame().reachable().filter_map(|(_, node)| node.value.clone()).collect();
    assert_eq!(values, ["", "", "shop", "db.example", "6432", "ann", "", ""]);
    rig.click("Open to agents");
    rig.keys("enter");
    let Some(Job::Store(StoreJob::SaveConnection { saved, password, .. })) = rig.jobs().pop() else {
        panic!("not saved")
    };
    assert_eq!((&*saved.name, password.as_deref(), saved.closed_to_agents), ("shop", Some("s3cret"), true));
    assert!(saved.connection.contains("connect_timeout") && !saved.connection.contains("s3cret"));
    rig.update(Update::ConnectionSaved(Ok(())));
    assert_eq!((opened(&mut rig), rig.names(Role::Tab).len()), (vec!["shop".into()], 2));
}

#[test]
fn an_edited_connection_keeps_its_tabs_and_opens_afresh_once_its_transaction_is_given_up() {
    let mut rig = Rig::on(&["stage"]);
    rig.run("BEGIN", &[], Transaction::Open);
    rig.palette("Edit connection");
    rig.write("renamed");
    rig.click("Read-only");
    rig.click("Save");
    rig.click("Roll back and continue");
    rig.update(Update::ConnectionSaved(Ok(())));
    assert!(matches!(&rig.jobs()[..], [.., Job::Open(_, it)] if it.name == "renamed" && it.saved.read_only));
    assert_eq!(kept(&mut rig).tabs[0].home.as_ref().unwrap().name, "renamed");
    rig.assert_shows(&["Autocommit"]);
}

#[test]
fn long_names_that_differ_only_at_their_end_are_told_apart_everywhere() {
    let server = "application@database.cluster-abcdefghijkl.eu-west-1.example.com:5432";
    let mut rig = Rig::on(&[&format!("{server}/one"), &format!("{server}/two")]);
    let text = rig.text();
    let cut: Vec<_> = text.lines().filter(|line| line.starts_with("applicat")).collect();
    assert!(cut.len() >= 8 && cut.iter().all(|name| name.contains("/one") || name.contains("/two")), "{text}");
}
