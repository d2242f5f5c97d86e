#![cfg(test)]

mod behaviour;
mod bounds;
mod connections;
mod faults;
mod jobs;
mod long_runs;
mod model;
mod readme;
mod scene;

use ide99_core::{Answer, Presence};
use ide99_spec::Action::{self, *};
use ide99_spec::{APPROVAL_WAIT, Did, Ending, Found, Invariant, Kind, Monitor, Step, Violation, World};

const START: [Action; 6] = [Connect(1), Connect(2), Connect(3), Activate(1), Open(1), Open(2)];
const ARM: [Action; 2] = [Show, Wait(600)];
const ONCE: Action = Action::Answer(Answer::AllowOnce);

/// The life of a write when all goes well.
const WRITE: [Action; 9] = [
    Call(1, Kind::Write),
    Inspected(1, Found::Plain),
    Show,
    Wait(600),
    ONCE,
    Recorded(1),
    Inspected(1, Found::Plain),
    Executed(1, Did::Rows(2)),
    Finished(1, Ending::Success),
];

/// A read asks, and the person trusts the function that made it.
const TRUST: [Action; 6] =
    [Call(1, Kind::Read), Inspected(1, Found::Unreadable), Show, Wait(600), Trust, TrustRecorded(1)];

/// The core under the monitor's eye.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Watched {
    world: World,
    monitor: Monitor,
}

impl Watched {
    fn new(presence: Presence) -> Self {
        let monitor = Monitor::new(APPROVAL_WAIT, presence == Presence::Unattended);
        let mut watched = Self { world: World::new(presence), monitor };
        watched.play(&START);
        watched
    }

    fn apply(&mut self, action: Action) -> Result<Option<Step>, Violation> {
        let Some(step) = self.world.apply(action) else { return Ok(None) };
        self.monitor.observe(&step)?;
        if self.world.is_quiet() && !self.monitor.is_at_rest() {
            return Err(Violation { invariant: Invariant::OneEnding, what: "a call was forgotten" });
        }
        Ok(Some(step))
    }

    #[track_caller]
    fn play(&mut self, actions: &[Action]) -> Vec<Step> {
        actions.iter().filter_map(|action| self.apply(*action).unwrap()).collect()
    }
}
