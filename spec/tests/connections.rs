//! Several connections: where a call goes, what a grant covers, and what a click on a tab changes.

use ide99_core::{Answer, CallId, ConnectionEvent, ConnectionId, Effect, ErrorCode, Grant, Stage, Target};
use ide99_spec::Action::{self, *};
use ide99_spec::{Did, Ending, Found, Kind};
use serde_json::json;

use crate::scene::{Scene, TIME_OUT, scene};
use crate::{ARM, ONCE, TRUST, WRITE};

const GRANT: [Action; 3] = [Show, Wait(600), Action::Answer(Answer::AllowReadOnlySession)];
const READ: Action = Call(1, Kind::Editor);

/// Calls 1 and 2 have earned client 1 a grant on each connection. The last went to the first, which is active.
fn on_both() -> Scene {
    scene(&[CallOn(1, Kind::Editor, 2)]).play(&GRANT).play(&[CallOn(1, Kind::Editor, 1)]).play(&GRANT)
}

fn moved_from(scene: &Scene) -> Option<u64> {
    scene.dialog().moved_from.map(|target| target.id.0)
}

#[test]
fn a_grant_frees_only_the_reads_on_its_connection() {
    let scene = scene(&[READ, CallOn(1, Kind::Editor, 2), CallOn(1, Kind::Editor, 1)]).play(&GRANT);
    assert_eq!((scene.dialog().question, scene.stage(3)), (CallId(2), Some(Stage::Recording)));
    assert_eq!((scene.grants(), moved_from(&scene)), (vec![(1, 1, Grant::ReadOnly)], None));
    let write = scene.deny("").play(&[CallOn(1, Kind::Write, 2), Inspected(4, Found::Plain)]);
    assert!(!write.dialog().is_exception);
}

#[test]
fn a_read_that_follows_the_active_tab_asks_until_the_person_allows_the_move() {
    let moved = || on_both().play(&[Activate(2), READ]);
    assert_eq!((moved_from(&moved()), moved().dialog().is_exception), (Some(1), false));
    assert_eq!(moved().play(&[READ]).stage(4), Some(Stage::Queued));
    assert_eq!(moved_from(&moved().deny("").play(&[READ])), Some(1));
    assert!(moved().play(&TIME_OUT).play(&[READ]).dialog().caller_waits);

    let allowed = moved().play(&[READ, Call(1, Kind::Read)]).play(&ARM).play(&[ONCE, Inspected(5, Found::Plain), READ]);
    assert_eq!([3, 4, 5, 6].map(|call| allowed.stage(call)), [Some(Stage::Recording); 4]);
    assert_eq!(moved_from(&allowed.play(&[Activate(1), READ])), Some(2));
}

#[test]
fn a_call_that_stays_or_names_its_connection_asks_nothing() {
    for actions in [&[Activate(2), Activate(1), READ][..], &[Activate(2), CallOn(1, Kind::Editor, 1)]] {
        assert_eq!(on_both().play(actions).stage(3), Some(Stage::Recording));
    }
    let named = on_both().play(&[Call(1, Kind::Read), CallOn(1, Kind::Editor, 2), Inspected(3, Found::Plain)]);
    assert_eq!([3, 4].map(|call| named.stage(call)), [Some(Stage::Recording); 2]);
    assert_eq!(moved_from(&on_both().play(&[CallOn(1, Kind::Editor, 2), READ])), Some(2));
}

#[test]
fn a_connection_that_comes_back_under_its_name_asks_but_is_no_move() {
    let again = Target { id: ConnectionId(9), ..(*scene(&[READ]).dialog().target).clone() };
    let back = on_both().play(&[Close(1)]).send(ConnectionEvent::Opened(again.clone())).play(&[Activate(9), READ]);
    assert_eq!(moved_from(&back), None);
    let twins = scene(&[]).send(ConnectionEvent::Opened(again)).play(&[CallOn(1, Kind::Read, 1)]);
    assert_eq!(twins.failure(1).code, ErrorCode::InvalidArguments);
}

#[test]
fn closing_or_reopening_ends_the_grants_and_calls_of_that_connection_alone() {
    for ending in [Close(1), Connect(1)] {
        let scene = on_both().play(&[Call(1, Kind::Write), CallOn(1, Kind::Write, 2), ending]);
        assert_eq!((scene.failure(3).code, scene.stage(4)), (ErrorCode::Denied, Some(Stage::Inspecting)));
        assert_eq!(scene.grants(), [(1, 2, Grant::ReadOnly)]);
        assert!(self::scene(&WRITE[..4]).play(&TIME_OUT).play(&[ending]).world.screen().is_none());
    }
    assert!(scene(&WRITE[..4]).play(&TIME_OUT).play(&[Close(2)]).world.screen().is_some());
    assert_eq!(on_both().play(&[Activate(0)]).grants().len(), 2);
    assert_eq!(on_both().play(&[Revoke(1)]).grants(), []);
}

#[test]
fn a_call_with_nowhere_to_go_hears_which_connections_are_open() {
    for (actions, code, open) in [
        ([Activate(0), READ], ErrorCode::NoConnection, r#"one of: "db1", "db2", "db3"."#),
        ([Close(1), READ], ErrorCode::NoConnection, r#"one of: "db2", "db3"."#),
        ([Close(2), CallOn(1, Kind::Read, 2)], ErrorCode::InvalidArguments, r#"one of: "db1", "db3"."#),
    ] {
        let scene = scene(&actions);
        assert!(scene.failure(1).code == code && scene.failure(1).message.contains(open), "{}", scene.failure(1));
    }
    assert_eq!(scene(&[]).call(1, "schema_list", json!({"connection": " "})).dialog().target.id, ConnectionId(1));
}

#[test]
fn a_dialog_that_timed_out_resumes_only_on_its_connection() {
    let parked = || scene(&WRITE[..4]).play(&TIME_OUT).play(&[Activate(2)]);
    assert!(parked().failure(1).message.ends_with(r#"add connection="db1"."#));
    let elsewhere = parked().play(&[Call(1, Kind::Write), Inspected(2, Found::Plain)]);
    assert_eq!((elsewhere.dialog().question, moved_from(&elsewhere)), (CallId(2), Some(1)));
    assert_eq!(parked().play(&[CallOn(1, Kind::Write, 1), Inspected(2, Found::Plain)]).dialog().question, CallId(1));
}

#[test]
fn a_job_is_joined_only_on_its_own_opening_of_its_connection() {
    let committing = || scene(&[Call(1, Kind::Script)]).play(&WRITE[1..7]).play(&[Executed(1, Did::Rows(2))]);
    let unheard = || committing().play(&TIME_OUT).play(&[Finished(1, Ending::Success)]);
    assert_eq!(unheard().play(&[Activate(2), CallOn(1, Kind::Script, 1)]).reply(2), Some(&Ok(())));
    for change in [Activate(2), Connect(1)] {
        for scene in [committing(), unheard()] {
            assert_eq!(scene.play(&[change, Call(1, Kind::Script)]).stage(2), Some(Stage::Inspecting));
        }
    }
}

#[test]
fn trust_and_its_revocation_touch_one_connection() {
    let trusted =
        scene(&TRUST[..2]).play(&[CallOn(1, Kind::Read, 2), Inspected(2, Found::Unreadable)]).play(&TRUST[2..]);
    assert_eq!(trusted.world.machine.trusted().map(|(_, functions)| functions.len()).collect::<Vec<_>>(), [1, 0, 0]);
    let revoked = trusted.play(&[Distrust(1)]);
    assert_eq!((revoked.failure(1).code, revoked.dialog().question), (ErrorCode::Denied, CallId(2)));
}

#[test]
fn a_reply_names_its_connection_where_the_agent_cannot_be_sure() {
    let is_told = |before: &[Action], call| {
        let scene = scene(before).play(&[call]).deny("");
        let Some(Effect::Reply { origin: Some(origin), result: Err(failure), .. }) = scene.effects.last() else {
            panic!("no reply")
        };
        assert_eq!(origin.is_told, failure.message.starts_with(r#"On connection "db1": "#));
        origin.is_told
    };
    assert!(is_told(&[], READ) && !is_told(&[], CallOn(1, Kind::Editor, 1)));
    assert!(!is_told(&[Close(2), Close(3)], READ));
    assert!(is_told(&[CallOn(1, Kind::Editor, 2), Close(2), Close(3)], READ));
}
