//! Reasons that name the way from the statement to what was found.

use crate::reason::{Reason, Step, Steps};
use crate::{Tier, Verdict};

/// The last step of a way; `None` is the statement itself.
pub(super) type Path = Option<usize>;

#[derive(Default)]
pub(super) struct Trail {
    /// Each named step, with the step before it.
    steps: Vec<(Step, Path)>,
    pub verdict: Verdict,
}

impl Trail {
    pub(super) fn step(&mut self, label: Option<&Step>, path: Path) -> Path {
        let Some(label) = label else { return path };
        self.steps.push((label.clone(), path));
        Some(self.steps.len() - 1)
    }

    /// From the last step back to the first.
    pub(super) fn steps(&self, path: Path) -> impl Iterator<Item = &Step> {
        std::iter::successors(path, |at| self.steps[*at].1).map(|at| &self.steps[at].0)
    }

    pub(super) fn raise(&mut self, tier: Tier, finding: Reason, path: Path) {
        self.verdict.raise(tier, self.word(finding, path));
    }

    pub(super) fn word(&self, finding: Reason, path: Path) -> Reason {
        const MAX_STEPS_NAMED: usize = 4;
        let mut way: Vec<&Step> = self.steps(path).collect();
        way.reverse();
        let finding = Box::new(finding);
        match way[..] {
            [] => *finding,
            [only] => Reason::Uses { step: only.clone(), finding },
            [first, last] => Reason::Reaches { first: first.clone(), last: last.clone(), finding },
            [first, ref between @ .., last] => {
                let more = (between.len() > MAX_STEPS_NAMED).then_some(Step::More);
                let between = Steps(between.iter().copied().take(MAX_STEPS_NAMED).cloned().chain(more).collect());
                Reason::ReachesThrough { first: first.clone(), between, last: last.clone(), finding }
            }
        }
    }
}
