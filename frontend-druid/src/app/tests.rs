//! The app as a whole, driven by keys and updates.

use std::sync::Arc;

use ide99_core::tool::Request;
use ide99_core::{Answer, CallId, ClientId, ConnectionId, Dialog, Environment, PromptId, Target, Tier};
use ide99_profile::{SavedTab, SavedTabs};
use ide99_workbench::{RunEvent, SessionJob, Stop, Transaction, Update};

use super::*;
use crate::keys::Chord;

fn app() -> App {
    let mut app = App::new(Settings::default(), "en".into());
    app.update(Update::Switched(Some((ConnectionId(1), SavedConnection::default()))));
    app.effects.clear();
    app
}

fn press(app: &mut App, keys: &[&str]) {
    keys.iter().for_each(|key| app.key(&Chord::parse(key), &[], &mut None));
}

fn ask(app: &mut App, question: u64, prompt: u64, caller_waits: bool) {
    let target = Target { id: ConnectionId(1), name: "shop".into(), environment: Environment::Dev, read_only: false };
    let dialog = Dialog {
        bound: Default::default(),
        dangerous_reasons: 0,
        lasting: Vec::new(),
        measured: None,
        prompt: PromptId(prompt),
        question: CallId(question),
        client: ClientId(1),
        client_name: "agent".into(),
        reason: None,
        request: Arc::new(Request::parse("db_query_write", serde_json::json!({"sql": "DELETE FROM t WHERE a"}))),
        target: Arc::new(target),
        moved_from: None,
        tier: Tier::Write,
        reasons: Vec::new(),
        trustable: Vec::new(),
        name_to_type: None,
        is_exception: false,
        rolls_back: false,
        caller_waits,
        impact: None,
        row_limit: Some(3),
        ran_seconds_ago: None,
        queued: 0,
    };
    app.update(Update::Agents(Snapshot { dialog: Some(dialog), ..Snapshot::default() }.into()));
}

/// Each answer sent since the last call, with its prompt and note.
fn answers(app: &mut App) -> Vec<(u64, Answer, String)> {
    let answer = |effect| match effect {
        Effect::Person(PersonEvent::Answered { prompt, answer, note, .. }) => Some((prompt.0, answer, note)),
        _ => None,
    };
    app.effects.drain(..).filter_map(answer).collect()
}

fn runs(app: &mut App) -> Vec<String> {
    let sql =
        |effect| if let Effect::Job(Job::Session(_, SessionJob::Run(sql, _))) = effect { Some(sql) } else { None };
    app.effects.drain(..).filter_map(sql).collect()
}

fn end_run(app: &mut App, transaction: Transaction) {
    app.update(Update::Run(app.tab().id, RunEvent::Ended { transaction, elapsed: Duration::ZERO }));
}

#[test]
fn keys_meant_for_the_editor_neither_approve_nor_reach_the_editor_or_the_agent() {
    let mut app = app();
    press(&mut app, &["a"]);
    ask(&mut app, 1, 1, true);
    app.approvals.show_after_pause(std::time::Instant::now() + approval::PAUSE);
    app.arm(PromptId(1));
    press(&mut app, &["b", "space", "enter", "ctrl+enter", "ctrl+w", "1"]);
    app.set_focus(Action::Answer(PromptId(1), Answer::AllowOnce));
    press(&mut app, &["enter", "esc"]);
    assert_eq!((answers(&mut app), app.tab().buffer.text()), (vec![(1, Answer::Deny, String::new())], "a".into()));
}

#[test]
fn only_a_fresh_press_on_the_armed_prompt_approves() {
    let mut app = app();
    ask(&mut app, 1, 1, true);
    press(&mut app, &["alt+1"]);
    ask(&mut app, 1, 2, true);
    app.arm(PromptId(1));
    press(&mut app, &["alt+1"]);
    app.arm(PromptId(2));
    app.key(&Chord { repeat: true, ..Chord::parse("alt+1") }, &[], &mut None);
    app.act(Action::Answer(PromptId(1), Answer::AllowOnce));
    assert_eq!(answers(&mut app), []);
    press(&mut app, &["alt+3"]);
    assert_eq!(answers(&mut app), [(2, Answer::AllowConfirmEach, String::new())]);
}

#[test]
fn a_question_that_comes_back_keeps_its_note_and_lends_it_to_no_other() {
    let mut app = app();
    ask(&mut app, 1, 1, true);
    app.arm(PromptId(1));
    app.press(Action::Focus(Area::Field(Field::Note)), 1);
    press(&mut app, &["n", "o"]);
    ask(&mut app, 1, 1, false);
    press(&mut app, &["alt+1"]);
    ask(&mut app, 2, 2, true);
    press(&mut app, &["esc"]);
    ask(&mut app, 1, 3, true);
    press(&mut app, &["esc"]);
    assert_eq!(answers(&mut app), [(2, Answer::Deny, String::new()), (3, Answer::Deny, "no".into())]);
}

#[test]
fn run_takes_the_statement_the_selection_or_the_script_and_only_in_sight_of_the_editor() {
    let mut app = app();
    app.tab_mut().buffer = Buffer::at_end("select 1;\nselect 22");
    for keys in [&["ctrl+enter"][..], &["shift+left", "ctrl+enter"], &["ctrl+shift+enter"], &["ctrl+2", "ctrl+enter"]] {
        press(&mut app, keys);
        end_run(&mut app, Transaction::Idle);
    }
    assert_eq!(runs(&mut app), ["select 22", "2", "select 1;\nselect 22"]);
}

#[test]
fn an_open_transaction_is_not_lost_without_a_question_and_enter_says_no() {
    let mut app = app();
    end_run(&mut app, Transaction::Open);
    for action in [Action::Quit, Action::CloseTab(None), Action::Disconnect] {
        app.act(action);
        assert!(matches!(app.overlay(), Some(Overlay::Question(_))));
        press(&mut app, &["enter"]);
        assert!(app.overlay().is_none() && app.effects.is_empty());
    }
    app.act(Action::Quit);
    app.act(Action::Accept);
    assert!(matches!(app.effects[..], [Effect::Quit]));
}

#[test]
fn tabs_are_kept_only_once_they_have_been_restored_and_early_typing_survives() {
    let mut app = app();
    press(&mut app, &["x"]);
    app.tick();
    assert!(app.effects.is_empty());
    let old = SavedTab { id: 99, text: "old".into(), ..SavedTab::default() };
    app.update(Update::Tabs(SavedTabs { tabs: vec![old], ..SavedTabs::default() }));
    app.propose("agent".into(), None, "proposed");
    press(&mut app, &["y"]);
    assert!(!app.tick(), "keeping tabs needs no new frame");
    let Some(Effect::Job(Job::Store(StoreJob::KeepTabs(kept)))) = app.effects.pop() else { panic!("nothing was kept") };
    let tabs: Vec<_> =
        kept.tabs.iter().map(|tab| (tab.text.slice(..).as_str().unwrap(), tab.agent.as_deref())).collect();
    assert_eq!(tabs, [("xy", None), ("old", None), ("proposed", Some("agent"))]);
}

#[test]
fn a_pasted_url_fills_the_form_and_its_password_is_saved_apart() {
    let mut app = app();
    app.act(Action::NewConnection);
    let mut clipboard = Some("postgres://ann:s3cret@db.example:6432/shop?connect_timeout=3\r\n".to_owned());
    app.key(&Chord::parse("ctrl+v"), &[], &mut clipboard);
    assert_eq!([Field::Url, Field::Keyword("port")].map(|field| app.text_of(field)), ["", "6432"]);
    press(&mut app, &["enter"]);
    let Some(Effect::Job(Job::Store(StoreJob::SaveConnection { saved, password, .. }))) = app.effects.pop() else {
        panic!("nothing was saved")
    };
    assert_eq!((&*saved.name, password.as_deref()), ("shop", Some("s3cret")));
    assert!(saved.connection.contains("connect_timeout") && !saved.connection.contains("s3cret"));
}

fn keeping_app() -> App {
    let mut app = app();
    app.update(Update::Tabs(SavedTabs::default()));
    app
}

fn saves_of_tabs(app: &mut App) -> usize {
    app.effects.drain(..).filter(|effect| matches!(effect, Effect::Job(Job::Store(StoreJob::KeepTabs(_))))).count()
}

#[test]
fn quitting_waits_for_unsaved_text_and_asks_only_if_it_cannot_be_kept() {
    let mut app = keeping_app();
    for key in ["a", "b"] {
        press(&mut app, &[key]);
        app.tick();
    }
    app.act(Action::Quit);
    assert_eq!((app.effects.len(), saves_of_tabs(&mut app)), (1, 1));
    app.update(Update::TabsKept(Ok(())));
    assert_eq!((app.effects.len(), saves_of_tabs(&mut app)), (1, 1));
    app.update(Update::TabsKept(Err("disk full".into())));
    assert!(matches!(app.overlay(), Some(Overlay::Question(question)) if question.text.ends_with("disk full")));
    press(&mut app, &["enter", "ctrl+q"]);
    app.update(Update::TabsKept(Ok(())));
    assert!(matches!(app.effects[..], [Effect::Job(_), Effect::Quit]));

    press(&mut app, &["ctrl+t"]);
    app.tick();
    app.update(Update::TabsKept(Err("disk full".into())));
    press(&mut app, &["ctrl+q"]);
    assert!(matches!(app.effects.last(), Some(Effect::Quit)) && app.overlay().is_none());
}

#[test]
fn a_second_save_that_meets_the_first_on_disk_does_not_ask() {
    let (mut app, file) = (app(), |digest: &str| SqlFile { digest: Some(digest.into()), ..SqlFile::default() });
    app.update(Update::Opened(file("0"), String::new()));
    press(&mut app, &["a", "ctrl+s", "b", "ctrl+s"]);
    let tab = app.tab().id;
    app.update(Update::Saved { tab, file: file("a"), revision: 1 });
    app.effects.clear();
    app.update(Update::NotSaved { tab, on_disk: Some((file("a"), "a".into())) });
    assert!(
        matches!(&app.effects[..], [Effect::Job(Job::Store(StoreJob::Save { text, overwrite: false, .. }))] if text == "ab")
    );
}

#[test]
fn a_stopped_script_goes_on_from_its_place_through_edits_unless_they_blur_it() {
    const SCRIPT: &str = "a;\nb;\nc";
    for (edit, text, key, expected) in [
        (3..4, "mended", "f9", Some("\nmended;\nc")),
        (0..0, "-- note\n", "f9", Some("\nb;\nc")),
        (7..7, ";d", "shift+f9", Some("\nc;d")),
        (0..SCRIPT.len(), SCRIPT, "f9", None),
    ] {
        let mut app = app();
        app.tab_mut().buffer = Buffer::at_end(SCRIPT);
        press(&mut app, &["ctrl+shift+enter"]);
        let stop = Stop {
            statement: 3..4,
            number: 2,
            total: 3,
            committed: 1,
            uncommitted: 0,
            resume: Some(2),
            resumes_at_statement: true,
        };
        for event in
            [RunEvent::Stopped(stop), RunEvent::Failed(3..4, Failure::new(ide99_core::ErrorCode::SqlError, ""))]
        {
            app.update(Update::Run(app.tab().id, event));
        }
        end_run(&mut app, Transaction::Idle);
        assert_eq!((app.tab().buffer.caret(), app.tab().resume_line(), runs(&mut app).len()), (3, Some(2), 1));
        app.tab_mut().buffer.replace(edit, text);
        press(&mut app, &[key]);
        assert_eq!(runs(&mut app).first().map(String::as_str), expected);
    }
}
