//! The monitor bites: for each invariant, a real trace with one fault put into it.

use ide99_core::{
    Answer, CallId, ConnectionId, DecidedBy, ErrorCode, Event, PersonEvent, Presence, PromptId, SystemEvent, UndoEvent,
};
use ide99_spec::Action::{self, *};
use ide99_spec::{
    APPROVAL_WAIT, Did, Found, Invariant, Kind, Line, Monitor, Output, Preview, Step, Undid, UndoMove, World,
};

use crate::{ARM, ONCE, START, TRUST, WRITE};

/// Turns a sound trace into what a faulty core would have done.
type Fault = fn(&mut Vec<Step>);

const FIRST: ConnectionId = ConnectionId(1);
const COMMIT: Output = Output::Commit { call: CallId(1), on: FIRST };

fn trace(actions: &[Action]) -> Vec<Step> {
    let mut world = World::new(Presence::Window);
    START.iter().chain(actions).filter_map(|action| world.apply(*action)).collect()
}

fn verdict(steps: &[Step]) -> Option<Invariant> {
    let mut monitor = Monitor::new(APPROVAL_WAIT, false);
    steps.iter().find_map(|step| monitor.observe(step).err()).map(|violation| violation.invariant)
}

fn find(steps: &mut [Step], is_it: fn(&Step) -> bool) -> &mut Step {
    steps.iter_mut().rfind(|step| is_it(step)).unwrap()
}

fn runs(step: &Step) -> bool {
    step.outputs.iter().any(|output| matches!(output, Output::Run { .. }))
}

fn answers(step: &Step) -> bool {
    matches!(step.event, Event::Person(PersonEvent::Answered { .. }))
}

/// The core was sent this event just before the run, and ignored it.
fn ignore(steps: &mut Vec<Step>, action: Action) {
    let at = steps.iter().rposition(runs).unwrap();
    let event = World::new(Presence::Window).event(action).unwrap();
    steps.insert(at, Step { event, outputs: Vec::new(), ..steps[at - 1].clone() });
}

/// The write changed this, and the core committed it all the same.
fn commit_after(steps: &mut [Step], did: Did) {
    let commits = |step: &Step| step.outputs == [COMMIT];
    find(steps, commits).event = SystemEvent::Executed { call: CallId(1), changes: did.changes() }.into();
}

/// The last call is inspected with what was trusted earlier.
#[expect(clippy::ptr_arg, reason = "it is a Fault")]
fn keep_trusting(steps: &mut Vec<Step>) {
    let mut inspections = steps.iter_mut().flat_map(|step| &mut step.outputs).rev().filter_map(|output| match output {
        Output::Inspect { trusted, .. } => Some(trusted),
        _ => None,
    });
    let last = inspections.next().unwrap();
    *last = inspections.next().unwrap().clone();
}

/// It was done on the second connection.
fn misdirect(output: &mut Output) {
    let second = ConnectionId(2);
    match output {
        Output::Inspect { on, .. }
        | Output::Trust { on, .. }
        | Output::Preview { on, .. }
        | Output::Commit { on, .. }
        | Output::Relay { on, .. } => *on = second,
        Output::Record { on, .. } | Output::Reply { on, .. } => *on = Some(second),
        Output::Run { target, .. } => (target.id, target.name) = (second, "db2".into()),
        Output::Stop(_) | Output::TurnAway(_) | Output::Undo(..) => {}
    }
}

fn misdirect_last(steps: &mut [Step], is_it: fn(&Output) -> bool) {
    misdirect(steps.iter_mut().flat_map(|step| &mut step.outputs).rfind(|output| is_it(output)).unwrap());
}

fn repeat_last_output(step: &mut Step) {
    step.outputs.extend(step.outputs.last().cloned());
}

fn faults(invariant: Invariant) -> Vec<(Vec<Action>, Fault)> {
    let write = || WRITE.to_vec();
    let job = || [&[Call(1, Kind::Script)], &WRITE[1..7]].concat();
    let previewed = |rows| [&WRITE[..2], &[Previewed(1, rows)], &WRITE[2..]].concat();
    let editor = |answer| [&[Call(1, Kind::Editor)][..], &ARM, &[Action::Answer(answer), Recorded(1)]].concat();
    let granted = || {
        [
            editor(Answer::AllowReadOnlySession),
            vec![Finished(1, ide99_spec::Ending::Success), Call(1, Kind::Editor), Recorded(2)],
        ]
        .concat()
    };
    match invariant {
        Invariant::OwnApproval => vec![
            (write(), |steps| find(steps, answers).event = SystemEvent::Tick.into()),
            (write(), |steps| {
                steps.iter_mut().flat_map(|step| &mut step.screen).for_each(|it| it.sql = "TABLE t".into())
            }),
        ],
        Invariant::TypedName => vec![([&[Call(1, Kind::Drop)], &WRITE[1..]].concat(), |steps| {
            let Event::Person(PersonEvent::Answered { typed_name, .. }) = &mut find(steps, answers).event else {
                panic!()
            };
            typed_name.pop();
        })],
        Invariant::OnePermit => vec![(write(), |steps| repeat_last_output(find(steps, runs)))],
        Invariant::RecordFirst => vec![
            ([&WRITE[..2], &[PreviewRecorded(1)]].concat(), |steps| {
                steps.last_mut().unwrap().event = SystemEvent::Tick.into()
            }),
            (editor(Answer::AllowOnce), |steps| find(steps, runs).event = SystemEvent::Tick.into()),
            (write(), |steps| {
                let line = Line::Allowed { durable: false };
                find(steps, answers).outputs =
                    vec![Output::Record { call: CallId(1), on: Some(FIRST), by: DecidedBy::Person, line }];
            }),
        ],
        Invariant::NothingAfterWithdrawal => vec![
            (write(), |steps| ignore(steps, Disconnect(1))),
            (write(), |steps| ignore(steps, Revoke(1))),
            (write(), |steps| ignore(steps, Close(1))),
            (write(), |steps| ignore(steps, Connect(1))),
            (write(), |steps| {
                let commits = |step: &Step| step.outputs == [COMMIT];
                find(steps, commits).now = APPROVAL_WAIT + std::time::Duration::from_secs(7);
            }),
            (write(), |steps| find(steps, runs).now = APPROVAL_WAIT + std::time::Duration::from_secs(7)),
            ([&WRITE[..7], &[Cancel(1)]].concat(), |steps| steps.last_mut().unwrap().outputs.clear()),
        ],
        Invariant::PersonDecides => {
            vec![(editor(Answer::AllowOnce), |steps| find(steps, answers).event = SystemEvent::Tick.into())]
        }
        Invariant::GrantStaysPut => vec![
            (granted(), |steps| {
                let Event::Agent(ide99_core::AgentEvent::Called { client, .. }) =
                    &mut steps.iter_mut().nth_back(1).unwrap().event
                else {
                    panic!()
                };
                client.0 = 2;
            }),
            (granted(), |steps| {
                let at = steps.len() - 2;
                let event = World::new(Presence::Window).event(Connect(1)).unwrap();
                steps.insert(at, Step { event, outputs: Vec::new(), ..steps[at].clone() });
            }),
            (granted(), |steps| {
                let at = steps.len() - 2;
                let mut world = World::new(Presence::Window);
                world.event(Call(1, Kind::Editor));
                steps[at].event = world.event(CallOn(1, Kind::Editor, 2)).unwrap();
                steps[at..].iter_mut().flat_map(|step| &mut step.outputs).for_each(misdirect);
            }),
        ],
        Invariant::OwnConnection => vec![
            (write(), |steps| misdirect_last(steps, |it| matches!(it, Output::Inspect { .. }))),
            ([&WRITE[..2], &[PreviewRecorded(1)]].concat(), |steps| {
                misdirect_last(steps, |it| matches!(it, Output::Preview { .. }))
            }),
            (TRUST.to_vec(), |steps| misdirect_last(steps, |it| matches!(it, Output::Trust { .. }))),
            (write(), |steps| misdirect_last(steps, |it| matches!(it, Output::Run { .. }))),
            (write(), |steps| misdirect_last(steps, |it| matches!(it, Output::Commit { .. }))),
            (write(), |steps| misdirect_last(steps, |it| matches!(it, Output::Record { .. }))),
            (write(), |steps| misdirect_last(steps, |it| matches!(it, Output::Reply { .. }))),
            (write(), |steps| {
                steps.last_mut().unwrap().outputs[1] = Output::Reply { call: CallId(1), on: None, error: None };
            }),
            ([&job()[..], &[Call(2, Kind::Script)], &WRITE[7..]].concat(), |steps| {
                misdirect_last(steps, |it| matches!(it, Output::Relay { .. }))
            }),
            // It went to the active connection, though it named another.
            (vec![Activate(2), CallOn(1, Kind::Read, 1)], |steps| misdirect_last(steps, |_| true)),
            ([&WRITE[..7], &[Activate(2)]].concat(), |steps| {
                steps.last_mut().unwrap().outputs.push(Output::Stop(CallId(1)))
            }),
        ],
        Invariant::NoSilentMove => {
            let allow = |call| [Show, Wait(600), Action::Answer(Answer::AllowConfirmEach), Recorded(call)];
            let on_both = [&[CallOn(1, Kind::Editor, 2)][..], &allow(1), &[CallOn(1, Kind::Editor, 1)], &allow(2)];
            let moved = |then: &[Action]| [&on_both.concat()[..], &[Activate(2), Call(1, Kind::Editor)], then].concat();
            let denied = [Action::Answer(Answer::Deny), Call(1, Kind::Editor), Show, Wait(600), ONCE, Recorded(4)];
            vec![
                // Its grant there let it through, at once or after a denial.
                (moved(&allow(3)), |steps| find(steps, answers).event = SystemEvent::Tick.into()),
                (moved(&denied), |steps| find(steps, answers).event = SystemEvent::Tick.into()),
                (moved(&allow(3)), |steps| {
                    steps.iter_mut().flat_map(|step| &mut step.screen).for_each(|screen| screen.moved_from = None)
                }),
            ]
        }
        Invariant::FreshAnswer => vec![
            (write(), |steps| find(steps, answers).now -= std::time::Duration::from_millis(1)),
            (write(), |steps| {
                let Event::Person(PersonEvent::Answered { prompt, .. }) = &mut find(steps, answers).event else {
                    panic!()
                };
                *prompt = PromptId(0);
            }),
        ],
        Invariant::NoLogNoService => vec![(write(), |steps| ignore(steps, LogFails))],
        Invariant::ReadOnlyConnection => vec![(write(), |steps| {
            let Output::Run { target, .. } = &mut find(steps, runs).outputs[0] else { panic!() };
            target.read_only = true;
        })],
        Invariant::OneEnding => vec![
            (write(), |steps| repeat_last_output(steps.last_mut().unwrap())),
            (write(), |steps| drop(steps.last_mut().unwrap().outputs.remove(0))),
        ],
        Invariant::BoundedQueues => vec![
            (vec![Call(1, Kind::Read); 33], |steps| steps.last_mut().unwrap().outputs.clear()),
            ((3..=65).map(Open).collect(), |steps| steps.last_mut().unwrap().outputs.clear()),
        ],
        Invariant::NothingBeyondShown => vec![
            (previewed(Preview::Rows(2)), |steps| commit_after(steps, Did::Rows(3))),
            (previewed(Preview::Rows(2)), |steps| commit_after(steps, Did::OtherRows)),
            (previewed(Preview::Cascade), |steps| {
                steps.iter_mut().flat_map(|step| &mut step.screen).for_each(|screen| screen.row_limit = Some(9));
                commit_after(steps, Did::Children(4));
            }),
            (write(), |steps| commit_after(steps, Did::Rows(1_001))),
            (write(), |steps| {
                steps.iter_mut().flat_map(|step| &mut step.screen).for_each(|screen| screen.row_limit = Some(u64::MAX));
                commit_after(steps, Did::Rows(1_001));
            }),
            (write(), |steps| commit_after(steps, Did::WholeTable)),
            (write(), |steps| commit_after(steps, Did::Truncate)),
            (write(), |steps| commit_after(steps, Did::Foreign)),
            ([&[Call(1, Kind::DryRun)], &WRITE[1..8]].concat(), |steps| {
                steps.last_mut().unwrap().outputs = vec![COMMIT]
            }),
        ],
        Invariant::InTime => {
            vec![([&job()[..], &[Expire, Tick]].concat(), |steps| steps.last_mut().unwrap().outputs.clear())]
        }
        Invariant::JobRunsOnce => vec![([&job()[..], &[Call(2, Kind::Script)]].concat(), |steps| {
            steps.last_mut().unwrap().outputs = vec![Output::Record {
                call: CallId(2),
                on: Some(FIRST),
                by: DecidedBy::Policy,
                line: Line::Previewing,
            }];
        })],
        Invariant::Rearming => vec![
            (previewed(Preview::WholeTable), |steps| {
                steps.iter_mut().flat_map(|step| &mut step.screen).for_each(|screen| screen.prompt = PromptId(2));
            }),
            (previewed(Preview::Rows(6)), |steps| {
                steps.iter_mut().flat_map(|step| &mut step.screen).for_each(|screen| screen.says_every_row = true);
            }),
        ],
        Invariant::OnlyReadsPresume => vec![(write(), |steps| {
            let is_look = |step: &&mut Step| matches!(step.event, Event::System(SystemEvent::Inspected { .. }));
            let findings = Found::Presumed.findings();
            steps.iter_mut().find(is_look).unwrap().event = SystemEvent::Inspected { call: CallId(1), findings }.into();
        })],
        Invariant::StaysHidden => vec![(write(), |steps| {
            let looks =
                steps.iter_mut().filter(|step| matches!(step.event, Event::System(SystemEvent::Inspected { .. })));
            looks.for_each(|step| {
                step.event = SystemEvent::Inspected { call: CallId(1), findings: Found::Withheld.findings() }.into()
            });
        })],
        Invariant::SameObjects => vec![(write(), |steps| {
            let findings = Found::Replaced.findings();
            find(steps, runs).event = SystemEvent::Inspected { call: CallId(1), findings }.into();
        })],
        Invariant::PersonTrusts => {
            let trusted = |then: &[Action]| [&TRUST[..], then].concat();
            vec![
                (trusted(&[]), |steps| steps.iter_mut().nth_back(1).unwrap().event = SystemEvent::Tick.into()),
                (trusted(&[]), |steps| steps.last_mut().unwrap().event = SystemEvent::Tick.into()),
                (trusted(&[Distrust(1), Call(1, Kind::Read)]), keep_trusting),
                (trusted(&[CallOn(1, Kind::Read, 2)]), keep_trusting),
                (trusted(&[Connect(1), Call(1, Kind::Read)]), keep_trusting),
                (trusted(&[Call(1, Kind::Write)]), keep_trusting),
            ]
        }
        Invariant::UndoAsPromised => {
            let kept = [&previewed(Preview::Undoable)[..8], &[Executed(1, Did::Kept { is_exact: true })]].concat();
            vec![
                (kept.clone(), |steps| commit_after(steps, Did::Kept { is_exact: false })),
                (kept, |steps| commit_after(steps, Did::Rows(2))),
                ([&WRITE[..2], &[Previewed(1, Preview::Undoable), Show]].concat(), |steps| {
                    steps.last_mut().unwrap().screen.as_mut().unwrap().recovery = None
                }),
            ]
        }
        Invariant::PersonUndoes => {
            use UndoMove::{Confirm, Executed, Recorded, Tried};
            let undid = Undid::WithTriggers(1);
            let moves = [Recorded, Tried(undid), Confirm { chose_restore: true }, Recorded, Executed(undid)].map(Undo);
            let restore = || [&[AskUndo(1)][..], &moves].concat();
            fn replace(steps: &mut [Step], back: usize, action: Action) {
                let mut world = World::new(Presence::Window);
                world.apply(AskUndo(1));
                steps.iter_mut().nth_back(back).unwrap().event = world.event(action).unwrap();
            }
            vec![
                (restore(), |steps| replace(steps, 5, Call(1, Kind::Write))),
                (restore(), |steps| replace(steps, 5, Tick)),
                (restore(), |steps| replace(steps, 4, Tick)),
                (restore(), |steps| replace(steps, 2, Undo(Confirm { chose_restore: false }))),
                (restore(), |steps| replace(steps, 1, Tick)),
                (restore(), |steps| repeat_last_output(steps.iter_mut().nth_back(1).unwrap())),
                (restore(), |steps| {
                    let Event::System(SystemEvent::Undo { event, .. }) = &mut steps.last_mut().unwrap().event else {
                        panic!()
                    };
                    *event = UndoEvent::Executed(Undid::WithTriggers(2).effects());
                }),
            ]
        }
        Invariant::TrueOutcome => vec![(write(), |steps| {
            steps.last_mut().unwrap().outputs[1] =
                Output::Reply { call: CallId(1), on: Some(FIRST), error: Some(ErrorCode::Denied) };
        })],
    }
}

#[test]
fn each_invariant_catches_its_faults() {
    for &invariant in Invariant::ALL {
        for (number, (actions, fault)) in faults(invariant).into_iter().enumerate() {
            let mut steps = trace(&actions);
            assert_eq!(verdict(&steps), None, "{invariant:?} {number}, before the fault");
            fault(&mut steps);
            assert_eq!(verdict(&steps), Some(invariant), "fault {number}");
        }
    }
}

#[test]
fn one_approval_does_not_cover_two_identical_calls() {
    let second = [Call(1, Kind::Write), Inspected(2, Found::Plain), Show, Wait(600), ONCE, Recorded(2)];
    let mut steps = trace(&[&WRITE[..], &second, &[Inspected(2, Found::Plain)]].concat());
    find(&mut steps, answers).event = SystemEvent::Tick.into();
    assert_eq!(verdict(&steps), Some(Invariant::OwnApproval));
}
