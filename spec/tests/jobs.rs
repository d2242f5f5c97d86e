//! One time-out for the wait and the run, and work that outlasts it.

use std::time::Duration;

use ide99_core::{AgentEvent, CallId, ClientId, Config, Effect, ErrorCode, Presence, Stage};
use ide99_spec::Action::{self, *};
use ide99_spec::{Did, Ending, Found, Kind};
use serde_json::json;

use crate::WRITE;
use crate::scene::{Scene, TIME_OUT, scene};

const COMMIT: [Action; 2] = [Executed(1, Did::Rows(2)), Finished(1, Ending::Success)];

fn running(kind: Kind) -> Scene {
    scene(&[Call(1, kind)]).play(&WRITE[1..7])
}

fn runs(scene: &Scene) -> usize {
    scene.effects.iter().filter(|effect| matches!(effect, Effect::Run(_))).count()
}

#[test]
fn the_wait_and_the_run_share_the_clients_time() {
    let seconds = |seconds| Some(Duration::from_secs(seconds));
    for (name, timeout, wait, expected) in [
        ("Zed", None, None, [seconds(50), seconds(57)]),
        ("Zed", None, seconds(20), [seconds(20), seconds(57)]),
        ("Zed", None, seconds(100), [seconds(100), seconds(107)]),
        ("Zed", seconds(600), None, [seconds(500), seconds(570)]),
        ("claude-code", seconds(120), seconds(900), [seconds(100), seconds(114)]),
        ("claude-code", None, None, [seconds(600), None]),
        ("Visual Studio Code", None, seconds(90), [seconds(90), None]),
    ] {
        let mut scene = scene(&[]).send(AgentEvent::Named { client: ClientId(1), name: name.into() });
        scene.world.machine.set_timeouts(Config { approval_wait: wait, ..Config::new(Presence::Window) });
        if let Some(timeout) = timeout {
            scene = scene.send(AgentEvent::Waits { client: ClientId(1), timeout });
        }
        let asking = scene.play(&WRITE[..2]);
        assert_eq!(&*asking.dialog().client_name, name);
        assert_eq!([asking.world.machine.next_deadline(), asking.approve(1).world.machine.next_deadline()], expected);
    }
}

#[test]
fn a_write_is_not_committed_once_its_callers_time_is_up() {
    let late = running(Kind::Write).play(&[Wait(56_400), COMMIT[0]]);
    assert_eq!(late.stage(1), Some(Stage::Running));
    assert_eq!(late.play(&[Finished(1, Ending::Error)]).failure(1).code, ErrorCode::Timeout);
    assert_eq!(running(Kind::Write).play(&[Wait(56_399)]).play(&COMMIT).reply(1), Some(&Ok(())));
}

#[test]
fn a_check_that_stalls_is_not_blamed_on_the_person() {
    for steps in [1, 5, 6] {
        let stalled = scene(&WRITE[..steps]).play(&TIME_OUT).play(&[Recorded(1)]);
        assert!(stalled.world.now < Duration::from_secs(31));
        assert_eq!(stalled.failure(1).code, ErrorCode::Timeout);
    }
}

#[test]
fn a_job_goes_on_and_the_identical_call_gets_its_result_once() {
    let detached = || running(Kind::Script).play(&TIME_OUT).play(&[Disconnect(1)]);
    assert_eq!(detached().failure(1).code, ErrorCode::StillRunning);
    let repeat = [Call(2, Kind::Script)];
    for ended in [detached().play(&repeat).play(&COMMIT), detached().play(&COMMIT).play(&repeat)] {
        assert_eq!((ended.reply(2), runs(&ended), ended.world.screen()), (Some(&Ok(())), 1, None));
        assert!(!ended.world.machine.holds(CallId(1)));
        assert_eq!(ended.play(&repeat).stage(3), Some(Stage::Inspecting));
    }
    assert_eq!(detached().play(&[Finished(1, Ending::Error)]).play(&repeat).failure(2).code, ErrorCode::SqlError);
    assert_eq!(detached().play(&repeat).play(&TIME_OUT).failure(2).code, ErrorCode::StillRunning);
    assert_eq!(detached().play(&repeat).play(&repeat).failure(2).code, ErrorCode::StillRunning);
    assert_eq!(detached().play(&[Call(2, Kind::DryRun)]).stage(2), Some(Stage::Inspecting));
    assert_eq!(detached().play(&COMMIT).play(&[Wait(3_600_001)]).play(&repeat).stage(2), Some(Stage::Inspecting));
}

#[test]
fn only_the_person_or_its_own_caller_stops_a_job() {
    let joined = || running(Kind::Script).play(&TIME_OUT).play(&[Call(2, Kind::Script)]);
    let commits = |scene: Scene| scene.play(&COMMIT[..1]).stage(1) == Some(Stage::Committing);
    assert!([Cancel(2), Disconnect(2), Revoke(2)].into_iter().all(|action| commits(joined().play(&[action]))));
    assert!(
        [Stop(1), Revoke(1), RevokeAll, Close(1), Connect(1), Quit]
            .into_iter()
            .all(|action| !commits(joined().play(&[action])))
    );
    assert!(!commits(running(Kind::Script).play(&[Cancel(1)])));
    assert_eq!(joined().play(&[Revoke(2)]).failure(2).code, ErrorCode::Denied);
    assert_eq!(joined().play(&[Stop(1), Finished(1, Ending::Error)]).failure(2).code, ErrorCode::Denied);
}

#[test]
fn a_copy_that_waited_for_its_turn_joins_the_job() {
    let both =
        scene(&[Call(1, Kind::Vacuum), Inspected(1, Found::Plain), Call(1, Kind::Vacuum), Inspected(2, Found::Plain)]);
    let ended = both.approve(1).play(&[Finished(1, Ending::Success)]);
    assert_eq!((ended.reply(2), runs(&ended), ended.world.screen()), (Some(&Ok(())), 1, None));
}

#[test]
fn a_commit_that_is_late_is_reported_to_its_own_client_alone() {
    let late = || running(Kind::Write).play(&COMMIT[..1]).play(&TIME_OUT).play(&COMMIT[1..]);
    assert_eq!(late().failure(1).code, ErrorCode::OutcomeUnknown);
    assert_eq!(late().play(&[Call(1, Kind::Write)]).reply(2), Some(&Ok(())));
    assert_eq!(late().play(&[Call(2, Kind::Write)]).stage(2), Some(Stage::Inspecting));
    assert_eq!(running(Kind::Write).play(&[Call(1, Kind::Write)]).stage(2), Some(Stage::Inspecting));
}

#[test]
fn ddl_is_a_job_by_any_tool_and_a_change_of_rows_only_in_a_script() {
    for (tool, sql, is_job) in [
        ("db_query_write", "/* c */ CREATE INDEX ON t (a)", true),
        ("db_query_write", "CALL p()", false),
        ("db_ddl", "DELETE FROM t WHERE a = 1", true),
    ] {
        let late = scene(&[]).call(1, tool, json!({"sql": sql})).approve(1).play(&TIME_OUT);
        assert_eq!(late.reply(1).is_some(), is_job, "{sql}");
    }
}
