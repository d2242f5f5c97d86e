//! What the contract promises beyond safety: who is asked, what the dialog says, and how long things last.

use std::time::Duration;

use ide99_core::{
    AgentEvent, Answer, CallId, ClientId, Config, Effect, Entry, ErrorCode, Failure, Grant, PersonEvent, Presence,
    Record, Stage, SystemEvent, Tier,
};
use ide99_spec::Action::{self, *};
use ide99_spec::{Did, Ending, Found, Kind, Preview};
use serde_json::json;

use crate::scene::{REPEAT, Scene, TIME_OUT, scene};
use crate::{ARM, ONCE, WRITE};

#[test]
fn a_grant_frees_only_its_own_sessions_waiting_reads() {
    let calls = [
        Call(1, Kind::Editor),
        Call(1, Kind::Write),
        Call(2, Kind::Editor),
        Call(1, Kind::Editor),
        Call(1, Kind::Read),
    ];
    for (answer, grant) in
        [(Answer::AllowReadOnlySession, Grant::ReadOnly), (Answer::AllowConfirmEach, Grant::ConfirmEach)]
    {
        let scene = scene(&calls).play(&[Inspected(2, Found::Plain)]).play(&ARM);
        assert_eq!(scene.dialog().queued, 3);
        let scene = scene.play(&[Action::Answer(answer)]);
        assert_eq!(
            [3, 4, 5].map(|call| scene.stage(call).unwrap()),
            [Stage::Queued, Stage::Recording, Stage::Inspecting]
        );
        assert_eq!(scene.grants(), [(1, 1, grant)]);
        assert_eq!(scene.dialog().is_exception, grant == Grant::ReadOnly);
        assert_eq!(scene.play(&[Inspected(5, Found::Plain)]).stage(5), Some(Stage::Recording));
    }
}

#[test]
fn cancelling_revoking_and_leaving_touch_nobody_else() {
    let calls = [Call(1, Kind::Read), Call(1, Kind::Read), Call(2, Kind::Read)];
    let open = |scene: Scene| [1, 2, 3].map(|call| scene.stage(call).is_some());
    assert_eq!(open(scene(&calls).play(&[Cancel(1)])), [false, true, true]);
    assert_eq!(open(scene(&calls).send(AgentEvent::Cancelled { client: ClientId(2), call: CallId(1) })), [true; 3]);
    assert_eq!(open(scene(&calls).play(&[Revoke(1)])), [false, false, true]);
    assert_eq!(open(scene(&calls).play(&[Disconnect(2)])), [true, true, false]);
}

#[test]
fn each_refusal_has_its_code() {
    for (presence, before, kind, code) in [
        (Presence::Window, Activate(0), Kind::Read, ErrorCode::NoConnection),
        (Presence::Window, Activate(3), Kind::Write, ErrorCode::Refused),
        (Presence::Window, LogFails, Kind::Read, ErrorCode::AuditUnavailable),
        (Presence::Window, Quit, Kind::Read, ErrorCode::IdeNotRunning),
        (Presence::Window, Tick, Kind::Malformed, ErrorCode::InvalidArguments),
        (Presence::Unattended, Tick, Kind::Drop, ErrorCode::NeedsApproval),
        (Presence::Unattended, Tick, Kind::Editor, ErrorCode::IdeNotRunning),
    ] {
        let scene = Scene::with(presence).play(&[before, Call(1, kind)]);
        assert_eq!(scene.failure(1).code, code);
        assert!(scene.failure(1).message.contains("Nothing ran."));
    }
    assert_eq!(scene(&[LogFails, LogRecovers, Call(1, Kind::Read)]).stage(1), Some(Stage::Inspecting));
    assert_eq!(Scene::with(Presence::Unattended).call(1, "schema_list", json!({})).stage(1), Some(Stage::Recording));
}

#[test]
fn the_limits_are_exact_and_per_client() {
    let full = scene(&[Call(1, Kind::Read); 33]).play(&[Call(2, Kind::Read)]);
    assert_eq!(full.failure(33).code, ErrorCode::Busy);
    assert!(full.stage(32).is_some() && full.stage(34).is_some());
    assert_eq!(scene(&(3..=65).map(Open).collect::<Vec<_>>()).world.clients().last(), Some(64));
}

#[test]
fn a_denial_carries_the_note_and_the_guards_reasons_but_not_the_preview() {
    let scene = scene(&WRITE[..2]).play(&[Previewed(1, Preview::WholeTable), Previewed(1, Preview::WholeTable)]);
    let reasons: Vec<_> = scene.dialog().reasons.iter().map(ToString::to_string).collect();
    assert_eq!(reasons[0], "it changes every row of public.orders");
    let scene = scene.deny(" only pending ones ");
    assert!(scene.failure(1).message.ends_with("Note: only pending ones"));
    assert!(reasons.len() > 1 && *scene.failure(1).reasons == reasons[1..]);
    for (ending, call) in [(TIME_OUT.to_vec(), Call(1, Kind::Write)), (vec![], Call(1, Kind::Write))] {
        let found = if ending.is_empty() { Found::Forbidden } else { Found::Writes };
        let ended = self::scene(&[call, Inspected(1, found)]).play(&ending);
        assert!(ended.failure(1).reasons.iter().any(|reason| reason.starts_with("it uses")));
    }
}

#[test]
fn the_identical_call_resumes_a_dialog_that_timed_out() {
    let parked = || scene(&WRITE[..4]).play(&[Previewed(1, Preview::Rows(2)), RaiseLimit(9)]).play(&TIME_OUT);
    assert!(!parked().dialog().caller_waits);
    let dialog = parked().play(&REPEAT).dialog();
    assert_eq!((dialog.question, dialog.row_limit, dialog.caller_waits), (CallId(1), Some(9), true));
    let sql = Kind::Write.request().sql().unwrap().replace('3', "4");
    for other in [
        parked().call(2, "db_query_write", json!({"sql": sql})),
        parked().play(&[REPEAT[0], Inspected(2, Found::Replaced)]),
        parked().play(&[Revoke(1)]).play(&REPEAT),
    ] {
        assert_eq!((other.dialog().question, other.dialog().row_limit), (CallId(2), Some(1_000)));
    }
}

#[test]
fn a_dialog_denied_after_its_timeout_answers_the_repeat_for_two_minutes() {
    let parked = || scene(&WRITE[..4]).play(&TIME_OUT);
    assert!(parked().deny("no").world.screen().is_none());
    assert!(parked().deny("no").play(&[Wait(119_999)]).play(&REPEAT).failure(2).message.ends_with("Note: no"));
    assert_eq!(parked().play(&[DenyAll]).play(&REPEAT).failure(2).code, ErrorCode::Denied);
    assert_eq!(parked().deny("no").play(&[Wait(120_000)]).play(&REPEAT).dialog().question, CallId(2));
    assert_eq!(parked().play(&[ONCE]).play(&REPEAT).dialog().question, CallId(1));
}

#[test]
fn a_timed_out_dialog_gives_way_only_to_one_that_was_read() {
    let second = || scene(&WRITE[..4]).play(&TIME_OUT).play(&[Call(1, Kind::Editor)]);
    assert_eq!(second().play(&TIME_OUT).dialog().question, CallId(1));
    assert_eq!(second().play(&ARM).play(&TIME_OUT).dialog().question, CallId(2));
    assert_eq!(scene(&WRITE[..2]).play(&TIME_OUT).dialog().question, CallId(1));
    let grant = [Show, Wait(600), Action::Answer(Answer::AllowConfirmEach)];
    assert_eq!(second().play(&grant).dialog().question, CallId(1));
    assert!(
        second()
            .play(&ARM)
            .play(&TIME_OUT)
            .play(&[Call(1, Kind::Write), Inspected(3, Found::Plain)])
            .play(&grant)
            .world
            .screen()
            .is_none()
    );
}

#[test]
fn the_name_to_type_is_the_objects_the_pid_or_the_databases() {
    let name = |tool, arguments| scene(&[]).call(1, tool, arguments).dialog().name_to_type.unwrap();
    let table = name("db_drop", json!({"kind": "table", "name": "orders"}));
    for right in ["orders", " ORDERS ", "public.orders", "\"public\".\"orders\""] {
        assert!(table.accepts(right), "{right}");
    }
    for wrong in ["", "order", "other.orders", "\"ORDERS\"", "orders x", "public"] {
        assert!(!table.accepts(wrong), "{wrong}");
    }
    let odd = name("db_ddl", json!({"sql": "DROP TABLE s.\" a.b\u{202e}\""}));
    assert!(odd.accepts("a.b\u{202e}") && odd.accepts("s.\" a.b\u{202e}\"") && !odd.accepts("a.b"));
    assert!(name("db_ddl", json!({"sql": "DROP TABLE \"a\u{202e}\""})).accepts("a<U+202E>"));
    assert!(name("db_ddl", json!({"sql": "DROP TABLE s.\"Ab\""})).accepts("s.Ab"));
    assert_eq!(name("pg_terminate_backend", json!({"pid": 42})).label(), "42");
    assert_eq!(name("db_ddl", json!({"sql": "DROP TABLE a; DROP TABLE b"})).label(), "shop");
    assert_eq!(name("db_ddl", json!({"sql": "TRUNCATE a; DROP TABLE a"})).label(), "a");
    assert_eq!(scene(&WRITE[..2]).dialog().name_to_type, None);
}

#[test]
fn a_repeated_write_is_pointed_out_for_ten_minutes() {
    let ago = |first: &[Action], between: Action| scene(first).play(&[between]).play(&REPEAT).dialog().ran_seconds_ago;
    let ended = |ending| [&WRITE[..8], &[Finished(1, ending)]].concat();
    assert_eq!(ago(&WRITE, Wait(600_000)), Some(600));
    assert_eq!(ago(&WRITE, Wait(600_001)), None);
    assert_eq!(ago(&WRITE, Activate(2)), None);
    assert_eq!(ago(&ended(Ending::Unknown), Tick), Some(0));
    assert_eq!(ago(&ended(Ending::Error), Tick), None);

    let after_others = |count: u64| {
        let others = (100..100 + count).fold(scene(&WRITE), |scene, call| {
            let scene = scene.call(call, "vacuum_analyze", json!({"table": "t"})).approve(call);
            scene.play(&[Finished(call, Ending::Success)])
        });
        others.play(&REPEAT).dialog().ran_seconds_ago
    };
    assert_eq!((after_others(255), after_others(256)), (Some(153), None));
}

#[test]
fn permits_carry_the_timeouts_and_the_dialog_says_what_is_rolled_back() {
    let (read, lock) = (Duration::from_secs(7), Duration::from_secs(3));
    let delete = "DELETE FROM t WHERE a = 1";
    for (tool, arguments, timeouts, rolls_back) in [
        ("db_query_readonly", json!({"sql": "SELECT 1"}), (Some(read), None), false),
        ("db_query_readonly", json!({"sql": "SELECT 1", "timeout_ms": 3000}), (Some(lock), None), false),
        ("db_query_write", json!({"sql": delete}), (None, Some(lock)), false),
        ("db_ddl", json!({"sql": delete, "dry_run": true}), (None, Some(lock)), true),
        ("db_explain_analyze", json!({"sql": delete}), (Some(read), Some(lock)), true),
    ] {
        let mut scene = scene(&[]);
        scene.world.machine.set_timeouts(Config {
            read_timeout: read,
            lock_timeout: lock,
            ..Config::new(Presence::Absent)
        });
        let scene = scene.call(1, tool, arguments);
        assert_eq!(scene.dialog().rolls_back, rolls_back, "{tool}");
        let is_previewed = scene
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Record(Record { entry: Entry::Previewing, .. })));
        assert_eq!(is_previewed, scene.dialog().tier > Tier::Read);
        let scene = scene.approve(1);
        assert_eq!((scene.permit().statement_timeout(), scene.permit().lock_timeout()), timeouts, "{tool}");
        assert_eq!(
            scene.play(&[Executed(1, Did::Rows(1))]).stage(1) == Some(Stage::Committing),
            tool == "db_query_write"
        );
    }
}

#[test]
fn a_stopped_call_keeps_the_servers_hint_and_a_revoked_read_gives_no_result() {
    let failure =
        Failure { hint: Some("An invalid index is left".into()), ..Failure::new(ErrorCode::SqlError, "Stopped") };
    let stopped = scene(&WRITE[..7]).play(&[Wait(5), Revoke(1)]);
    let stopped = stopped.send(SystemEvent::Finished { call: CallId(1), result: Err(failure.clone()) });
    assert_eq!((stopped.failure(1).code, &stopped.failure(1).hint), (ErrorCode::Denied, &failure.hint));
    let Effect::Record(record) = &stopped.effects[stopped.effects.len() - 2] else { panic!() };
    assert!(matches!(record.entry, Entry::Ended { duration, .. } if duration == Duration::from_millis(5)));

    let read = scene(&[Call(1, Kind::Read), Inspected(1, Found::Plain)]).approve(1);
    assert_eq!(read.play(&[Revoke(1), Finished(1, Ending::Success)]).failure(1).code, ErrorCode::Denied);
}

#[test]
fn a_call_that_is_stopped_twice_gives_the_first_cause() {
    let stopped = scene(&WRITE[..7]).play(&[Revoke(1)]).send(PersonEvent::Quit);
    assert_eq!(stopped.play(&[Finished(1, Ending::Error)]).failure(1).code, ErrorCode::Denied);
}

#[test]
fn only_a_write_waits_for_the_disk() {
    for (kind, waits) in [(Kind::Read, false), (Kind::Write, true)] {
        let allowed = scene(&[Call(1, kind), Inspected(1, Found::Plain)]).approve(1);
        let durable = allowed.effects.iter().find_map(|effect| match effect {
            Effect::Record(Record { entry: Entry::Allowed { durable, .. }, .. }) => Some(*durable),
            _ => None,
        });
        assert_eq!(durable, Some(waits));
    }
}
