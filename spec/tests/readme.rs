//! The README's tables are generated from the code. `UPDATE_SPEC=1 cargo test -p ide99-spec readme` rewrites them.

use ide99_core::{Answer, CallId, Presence};
use ide99_spec::Action::{self, *};
use ide99_spec::{Did, Ending, Found, Invariant, Kind, Line, Output, Preview};

use crate::{ONCE, WRITE, Watched};

const README: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/README.md");

type Named = (&'static str, Vec<Action>);

fn invariants() -> String {
    let rows = Invariant::ALL.iter().map(|invariant| format!("| `{invariant:?}` | {} |\n", invariant.definition()));
    format!("| Invariant | Definition |\n|---|---|\n{}", rows.collect::<String>())
}

/// Each state of a write, the actions that lead to it, and the events that only it can get.
fn states() -> Vec<(&'static str, Vec<Action>, Vec<Named>)> {
    let after = |count: usize, more: &[Action]| [&WRITE[..count], more].concat();
    let found = |name, found| (name, vec![Inspected(1, found)]);
    let answer = |name, answer| (name, vec![Action::Answer(answer)]);
    let answers = vec![
        answer("allow once", Answer::AllowOnce),
        answer("confirm each", Answer::AllowConfirmEach),
        answer("read-only session", Answer::AllowReadOnlySession),
        answer("deny", Answer::Deny),
        ("deny all", vec![DenyAll]),
        ("stale answer", vec![AnswerOlderPrompt]),
        ("preview logged", vec![PreviewRecorded(1)]),
    ];
    let records = vec![("recorded", vec![Recorded(1)]), ("record failed", vec![RecordFails(1)])];
    let ends = |name, ending| (name, vec![Finished(1, ending)]);
    let executed = vec![("executed", vec![Executed(1, Did::Rows(2))]), ends("failed", Ending::Error)];
    let behind = vec![WRITE[0], Call(2, Kind::Editor), WRITE[1]];
    let limited = [&after(4, &[Previewed(1, Preview::Rows(1)), ONCE]), &WRITE[5..7]].concat();
    let inspections =
        vec![found("inspected", Found::Plain), found("forbidden", Found::Forbidden), found("error", Found::Error)];
    let rechecks =
        vec![found("same objects", Found::Plain), found("replaced", Found::Replaced), found("error", Found::Error)];
    let endings =
        vec![ends("committed", Ending::Success), ends("failed", Ending::Error), ends("cut off", Ending::Unknown)];
    vec![
        ("Inspecting", after(1, &[]), inspections),
        ("Queued", behind, vec![("its turn", vec![Cancel(2)]), ("deny all", vec![DenyAll])]),
        ("Prompting, not armed", after(3, &[Wait(599)]), answers.clone()),
        ("Prompting, armed", after(4, &[]), answers),
        ("Recording", after(5, &[]), records.clone()),
        ("Recording, revoked", after(5, &[Revoke(1)]), records),
        ("Rechecking", after(6, &[]), rechecks),
        ("Running", after(7, &[]), executed.clone()),
        (
            "Running, a job",
            [&[Call(1, Kind::Script)], &WRITE[1..7]].concat(),
            vec![("expiry", vec![Wait(57_000), Tick])],
        ),
        ("Running, beyond its bound", limited, executed[..1].to_vec()),
        ("Running, revoked", after(7, &[Revoke(1)]), executed),
        ("Committing", after(8, &[]), endings),
    ]
}

fn describe(output: &Output) -> Option<String> {
    let (call, words) = match output {
        Output::Inspect { call, .. } => (call, "inspect".to_owned()),
        Output::Trust { given_for, .. } => (given_for.as_ref()?, "log trust".to_owned()),
        Output::Preview { call, .. } => (call, "preview".to_owned()),
        Output::Record { call, by, line: Line::Allowed { .. }, .. } => (call, format!("log allow by {}", by.as_str())),
        Output::Record { call, line: Line::Previewing, .. } => (call, "log preview".to_owned()),
        Output::Record { call, by, line: Line::Denied, .. } => (call, format!("log deny by {}", by.as_str())),
        Output::Record { call, line: Line::Ended(outcome), .. } => (call, format!("log {outcome:?}").to_lowercase()),
        Output::Run { call, .. } => (call, "**run**".to_owned()),
        Output::Commit { call, .. } => (call, "**commit**".to_owned()),
        Output::Stop(call) => (call, "stop".to_owned()),
        Output::Reply { call, error: None, .. } => (call, "reply".to_owned()),
        Output::Reply { call, error: Some(code), .. } => (call, format!("reply `{}`", code.as_str())),
        Output::Record { line: Line::Joined(_), .. }
        | Output::Relay { .. }
        | Output::TurnAway(_)
        | Output::Undo(..) => return None,
    };
    (*call == CallId(1)).then_some(words)
}

fn transitions() -> String {
    let anywhere = [
        ("cancel", vec![Cancel(1)]),
        ("disconnect", vec![Disconnect(1)]),
        ("revoke", vec![Revoke(1)]),
        ("close", vec![Close(1)]),
        ("quit", vec![Quit]),
        ("expiry", vec![Wait(57_000), Tick]),
        ("log fails", vec![LogFails]),
    ];
    let mut table = "| State | Event | Next | Effects |\n|---|---|---|---|\n".to_owned();
    for (state, prelude, events) in states() {
        let mut rows: Vec<(Vec<&str>, String)> = Vec::new();
        for (event, actions) in
            events.iter().chain(anywhere.iter().filter(|_| !state.contains(',') || state.contains("armed")))
        {
            let mut watched = Watched::new(Presence::Window);
            watched.play(&prelude);
            let steps = watched.play(actions);
            let effects: Vec<_> = steps.iter().flat_map(|step| &step.outputs).filter_map(describe).collect();
            let next =
                watched.world.machine.stage(CallId(1)).map_or("Settled".to_owned(), |stage| format!("{stage:?}"));
            let result = format!("{} | {}", next.split(' ').next().unwrap(), effects.join(", "));
            match rows.iter_mut().find(|(_, other)| *other == result) {
                Some((events, _)) => events.push(event),
                None => rows.push((vec![event], result)),
            }
        }
        table.extend(rows.iter().map(|(events, result)| format!("| {state} | {} | {result} |\n", events.join(", "))));
    }
    table
}

#[test]
fn the_tables_are_up_to_date() {
    let old = std::fs::read_to_string(README).unwrap().replace("\r\n", "\n");
    let mut new = old.clone();
    for (name, table) in [("invariants", invariants()), ("transitions", transitions())] {
        let (head, rest) = new.split_once(&format!("<!-- {name} -->\n")).unwrap();
        let (_, tail) = rest.split_once("<!-- end -->").unwrap();
        new = format!("{head}<!-- {name} -->\n{table}<!-- end -->{tail}");
    }
    if std::env::var_os("UPDATE_SPEC").is_some() {
        std::fs::write(README, new).unwrap();
    } else {
        assert!(old == new, "spec/README.md is stale; run UPDATE_SPEC=1 cargo test -p ide99-spec readme");
    }
}
