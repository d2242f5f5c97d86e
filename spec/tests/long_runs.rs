//! Random walks far past the model checker's bounds, under the same monitor.

use std::cell::Cell;

use ide99_core::Presence;
use ide99_spec::{Action, Kind, Output, World};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, FileFailurePersistence, RngSeed, TestRunner};

use crate::Watched;

const SEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../proptest-regressions/spec.txt");

/// Most steps are ordinary, or few calls would live long enough to commit.
fn choices(world: &World, roll: u8) -> Vec<Action> {
    // One call in three names a connection, which may be closed.
    let connection = if roll.is_multiple_of(3) { world.calls_made() % 2 + 1 } else { 0 };
    let calls =
        || world.clients().flat_map(|client| Kind::ALL.map(|it| Action::CallOn(client, it, connection))).collect();
    let newcomer = Action::Open(world.calls_made() + 3);
    let choices = match roll {
        0..76 => world.ordinary_actions(),
        76..82 => calls(),
        82..92 => world.variations(),
        92 => world.tab_changes(),
        93 => vec![Action::Activate(1), Action::Activate(2), Action::AskUndo(1)],
        94..97 => world.disruptions(),
        97 => world.shutdowns().into_iter().filter(|action| *action != Action::Quit).collect(),
        _ => vec![newcomer, Action::Activate(3), Action::Activate(0), Action::Wait(599), Action::Tick],
    };
    [choices, calls()].into_iter().find(|choices| !choices.is_empty()).unwrap_or(vec![newcomer])
}

#[test]
fn long_traces_keep_every_invariant_and_end_every_call() {
    let failure_persistence = Some(Box::new(FileFailurePersistence::Direct(SEEDS)) as _);
    let config = Config { cases: 1_000, rng_seed: RngSeed::Fixed(99), failure_persistence, ..Config::default() };
    let commits = Cell::new(0);
    let walk = |rolls: Vec<(u8, Index)>| {
        let mut watched = Watched::new(Presence::Window);
        let mut trace = Vec::new();
        let mut act = |watched: &mut Watched, action| {
            trace.push(action);
            let step = watched.apply(action).map_err(|broken| TestCaseError::fail(format!("{broken}: {trace:?}")))?;
            let outputs = step.iter().flat_map(|step| &step.outputs);
            commits.update(|count| count + outputs.filter(|output| matches!(output, Output::Commit { .. })).count());
            Ok::<(), TestCaseError>(())
        };
        for (roll, index) in rolls {
            let action = *index.get(&choices(&watched.world, roll));
            act(&mut watched, action)?;
        }
        act(&mut watched, Action::Quit)?;
        for _ in 0..200 {
            let Some(&action) = watched.world.ordinary_actions().first() else { break };
            act(&mut watched, action)?;
        }
        prop_assert!(watched.monitor.is_at_rest());
        Ok(())
    };
    if let Err(failure) = TestRunner::new(config).run(&prop::collection::vec((0..100u8, any::<Index>()), 0..600), walk)
    {
        panic!("{failure}");
    }
    assert!(commits.get() > 300, "only {} writes were committed", commits.get());
}
