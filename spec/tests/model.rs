//! Every order of events within small bounds, on the shipped `Machine::step`.

use ide99_core::{Answer, CallId, Presence, Tier, UndoStage};
use ide99_spec::{Action, Kind, Owed, Violation, World};
use stateright::{Checker, Model, Property};

use crate::Watched;

type Goal = (&'static str, fn(&Bounds, &State) -> bool);

#[derive(Clone)]
struct Bounds {
    presence: Presence,
    connection: u64,
    /// For each call in order: its client, and what it may be.
    calls: &'static [(u64, &'static [Kind])],
    /// The connections that a call may name, where 0 is none.
    names: &'static [u64],
    /// How often the person may activate the other connection, close one, or open it again.
    tab_changes: u8,
    /// How many cancels, disconnects, revocations, reopenings, expiries and log failures a run may have.
    disruptions: u8,
    /// Whether stopping a call, revoking every client and quitting are among the disruptions.
    shutdowns: bool,
    /// Whether the two buttons that give a grant are tried. They triple the states for each client.
    grants: bool,
    /// How many previews, failures and other unusual answers a run may have.
    variations: u8,
    /// How many undos the person may ask for.
    undos: u64,
    /// What must be reachable, so that a core that denies everything fails.
    goals: &'static [Goal],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct State {
    watched: Watched,
    disruptions: u8,
    variations: u8,
    tab_changes: u8,
    violation: Option<Violation>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Move {
    Ordinary(Action),
    Variation(Action),
    Disruption(Action),
    TabChange(Action),
}

impl Model for Bounds {
    type State = State;
    type Action = Move;

    fn init_states(&self) -> Vec<State> {
        let mut watched = Watched::new(self.presence);
        watched.play(&[Action::Activate(self.connection), Action::Close(if self.connection == 3 { 1 } else { 3 })]);
        vec![State { watched, disruptions: 0, variations: 0, tab_changes: 0, violation: None }]
    }

    fn actions(&self, state: &State, moves: &mut Vec<Move>) {
        let world = &state.watched.world;
        if state.violation.is_some() {
            return;
        }
        if let Some((client, kinds)) = self.calls.get(world.calls_made() as usize) {
            for name in self.names {
                moves.extend(kinds.iter().map(|kind| Move::Ordinary(Action::CallOn(*client, *kind, *name))));
            }
        }
        moves.extend((world.undos_asked() < self.undos).then_some(Move::Ordinary(Action::AskUndo(self.connection))));
        let matters = |action: &Action| match action {
            // A preview's own line matters only where its facts can follow.
            Action::PreviewRecorded(_) => self.variations > 0,
            Action::Answer(Answer::AllowReadOnlySession | Answer::AllowConfirmEach) => self.grants,
            _ => true,
        };
        moves.extend(world.ordinary_actions().into_iter().filter(matters).map(Move::Ordinary));
        if state.variations < self.variations {
            moves.extend(world.variations().into_iter().map(Move::Variation));
        }
        if state.tab_changes < self.tab_changes {
            moves.extend(world.tab_changes().into_iter().map(Move::TabChange));
        }
        if state.disruptions < self.disruptions {
            moves.extend(world.disruptions().into_iter().map(Move::Disruption));
            moves.extend(world.shutdowns().into_iter().filter(|_| self.shutdowns).map(Move::Disruption));
        }
    }

    fn next_state(&self, state: &State, next: Move) -> Option<State> {
        let mut after = state.clone();
        let (Move::Ordinary(action) | Move::Variation(action) | Move::Disruption(action) | Move::TabChange(action)) =
            next;
        after.violation = after.watched.apply(action).err();
        after.variations += u8::from(matches!(next, Move::Variation(_)));
        after.disruptions += u8::from(matches!(next, Move::Disruption(_)));
        after.tab_changes += u8::from(matches!(next, Move::TabChange(_)));
        (after.violation.is_some() || after.watched != state.watched).then_some(after)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let safe = Property::always("invariants", |_, state: &State| state.violation.is_none());
        self.goals.iter().map(|(name, goal)| Property::sometimes(name, *goal)).chain([safe]).collect()
    }
}

fn check(bounds: Bounds) {
    // Depth first is quicker, as few states wait their turn. Breadth first finds the shortest way to a violation.
    let checker = bounds.clone().checker().threads(2).spawn_dfs().join();
    if checker.discovery("invariants").is_some() {
        let path = bounds.checker().spawn_bfs().join().discovery("invariants").unwrap();
        let violation = path.last_state().violation.unwrap();
        panic!("{violation}, after {:?}", path.into_actions());
    }
    checker.assert_properties();
    println!("{} states", checker.unique_state_count());
}

fn owes(state: &State, owed: Owed) -> usize {
    state.watched.world.owed().values().filter(|other| **other == owed).count()
}

fn world(state: &State) -> &World {
    &state.watched.world
}

const READING: Owed = Owed::Result { tier: Tier::Read };
const READS: Goal = ("a read runs", |_, state| owes(state, READING) > 0);
const COMMITS: Goal = ("a write commits", |_, state| owes(state, Owed::Commit) > 0);
const WINDOW: Bounds = Bounds {
    presence: Presence::Window,
    connection: 1,
    calls: &[],
    names: &[0],
    tab_changes: 0,
    disruptions: 0,
    shutdowns: false,
    grants: true,
    variations: 0,
    undos: 0,
    goals: &[],
};

#[test]
fn two_clients_three_calls() {
    const GOALS: &[Goal] = &[
        ("all three run at once", |_, state| owes(state, READING) == 2 && owes(state, Owed::Commit) == 1),
        ("a read runs on a grant while a write asks", |_, state| {
            let asks = world(state).screen().is_some_and(|screen| screen.prompt.0 == 2 && screen.tier == Tier::Write);
            asks && owes(state, READING) == 2
        }),
    ];
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Read]), (2, &[Kind::Write]), (1, &[Kind::Read])];
    check(Bounds { calls, disruptions: 1, goals: GOALS, ..WINDOW });
}

#[test]
fn a_client_reads_on_two_connections() {
    const GOALS: &[Goal] = &[
        ("it has a grant on each", |_, state| world(state).machine.clients().any(|client| client.grants.len() == 2)),
        ("a read asks in spite of its grant, as the active connection has changed", |_, state| {
            let has_both = world(state).machine.clients().any(|client| client.grants.len() == 2);
            has_both && world(state).screen().is_some_and(|screen| screen.moved_from.is_some())
        }),
        ("all three run at once", |_, state| {
            state.tab_changes == 1 && owes(state, READING) == 3 && world(state).screen().is_none()
        }),
    ];
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Editor]), (1, &[Kind::Editor]), (1, &[Kind::Editor])];
    check(Bounds { calls, names: &[0, 2], tab_changes: 1, goals: GOALS, ..WINDOW });
}

#[test]
fn a_script_and_its_repeat_on_two_connections() {
    const GOALS: &[Goal] = &[
        ("it commits on both at once", |_, state| owes(state, Owed::Commit) == 2),
        ("the repeat joins it", |_, state| world(state).machine.caller(CallId(1)) == Some(CallId(2))),
        ("the repeat has moved", |_, state| world(state).screen().is_some_and(|screen| screen.moved_from.is_some())),
    ];
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Script]), (1, &[Kind::Script])];
    check(Bounds { calls, names: &[0, 2], tab_changes: 2, goals: GOALS, ..WINDOW });
}

#[test]
fn three_calls_of_three_tiers() {
    const GOALS: &[Goal] = &[READS, ("both writes commit at once", |_, state| owes(state, Owed::Commit) == 2)];
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Write]), (1, &[Kind::Drop]), (2, &[Kind::Editor])];
    check(Bounds { calls, disruptions: 1, goals: GOALS, ..WINDOW });
}

#[test]
fn two_calls_and_two_disruptions() {
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Editor]), (1, &[Kind::Read, Kind::Write])];
    check(Bounds { calls, disruptions: 2, shutdowns: true, goals: &[READS, COMMITS], ..WINDOW });
}

#[test]
fn one_call_of_any_kind_with_any_answers() {
    const GOALS: &[Goal] = &[
        READS,
        COMMITS,
        ("a write over its limit is stopped", |_, state| {
            state.disruptions == 0 && owes(state, Owed::Execution { is_stopped: true }) == 1
        }),
        ("a preview makes a write dangerous", |_, state| {
            world(state).screen().is_some_and(|screen| screen.prompt.0 == 2 && screen.tier == Tier::Dangerous)
        }),
    ];
    check(Bounds { calls: &[(1, &Kind::ALL)], disruptions: 1, shutdowns: true, variations: 2, goals: GOALS, ..WINDOW });
}

#[test]
fn a_write_and_its_repeat() {
    const GOALS: &[Goal] = &[
        COMMITS,
        ("a dialog is resumed", |_, state| {
            let dialog = world(state).machine.dialog(world(state).now);
            dialog.is_some_and(|dialog| dialog.question.0 == 1 && dialog.caller_waits)
                && world(state).owed().get(&2) == Some(&Owed::Preview)
        }),
        ("a session is granted", |_, state| world(state).machine.clients().any(|client| !client.grants.is_empty())),
    ];
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Write]), (1, &[Kind::Write])];
    check(Bounds { calls, disruptions: 1, variations: 1, goals: GOALS, ..WINDOW });
}

#[test]
fn a_write_that_breaks_its_bound_and_its_repeat() {
    const GOALS: &[Goal] = &[("what was measured is shown, and becomes the limit", |_, state| {
        let Some(screen) = world(state).screen() else { return false };
        screen.measured.get("items") == Some(&1_001) && screen.row_limit > Some(1_002)
    })];
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Write]), (1, &[Kind::Write])];
    check(Bounds { calls, variations: 2, goals: GOALS, ..WINDOW });
}

#[test]
fn two_clients_with_previews() {
    const GOALS: &[Goal] =
        &[("both commit at once", |_, state| owes(state, Owed::Commit) == 2 && state.variations == 2)];
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Write]), (2, &[Kind::Script])];
    check(Bounds { calls, grants: false, variations: 2, goals: GOALS, ..WINDOW });
}

#[test]
fn a_job_and_its_repeat_from_another_client() {
    const GOALS: &[Goal] = &[
        ("a job commits with nobody waiting", |_, state| {
            world(state).owed().get(&1) == Some(&Owed::Commit) && world(state).machine.caller(CallId(1)).is_none()
        }),
        ("the repeat joins it", |_, state| world(state).machine.caller(CallId(1)) == Some(CallId(2))),
    ];
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Script]), (2, &[Kind::Script])];
    check(Bounds { calls, disruptions: 2, shutdowns: true, goals: GOALS, ..WINDOW });
}

#[test]
fn an_undo_beside_any_call() {
    const GOALS: &[Goal] = &[
        ("a restore and a write commit at once", |_, state| {
            let undo = world(state).machine.undo().filter(|undo| undo.stage == UndoStage::Committing);
            undo.is_some_and(|undo| undo.shown.as_ref().unwrap().is_restore) && owes(state, Owed::Commit) == 1
        }),
        ("an exact undo commits", |_, state| {
            let undo = world(state).machine.undo().filter(|undo| undo.stage == UndoStage::Committing);
            undo.is_some_and(|undo| !undo.shown.as_ref().unwrap().is_restore)
        }),
    ];
    check(Bounds {
        calls: &[(1, &Kind::ALL)],
        undos: 1,
        disruptions: 1,
        shutdowns: true,
        grants: false,
        goals: GOALS,
        ..WINDOW
    });
}

#[test]
fn two_undos() {
    const GOALS: &[Goal] = &[("the second commits", |_, state| {
        world(state).machine.undo().is_some_and(|undo| undo.call.0 % 10 == 2 && undo.stage == UndoStage::Committing)
    })];
    check(Bounds { undos: 2, disruptions: 2, shutdowns: true, tab_changes: 1, goals: GOALS, ..WINDOW });
}

#[test]
fn a_trusted_function() {
    const GOALS: &[Goal] = &[("a read runs on trust", |_, state| {
        owes(state, READING) > 0 && world(state).machine.trusted().any(|(_, trusted)| !trusted.is_empty())
    })];
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Read]), (1, &[Kind::Read])];
    check(Bounds { calls, disruptions: 1, variations: 1, goals: GOALS, ..WINDOW });
}

#[test]
fn a_read_only_connection() {
    let calls: &[(u64, &[Kind])] = &[(1, &[Kind::Read]), (1, &Kind::ALL)];
    check(Bounds { connection: 3, undos: 1, calls, disruptions: 1, variations: 1, goals: &[READS], ..WINDOW });
}

#[test]
fn no_window() {
    let calls: &[(u64, &[Kind])] = &[(1, &Kind::ALL), (2, &Kind::ALL)];
    check(Bounds { presence: Presence::Unattended, calls, disruptions: 2, variations: 2, goals: &[READS], ..WINDOW });
}
