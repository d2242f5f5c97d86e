//! Reasons that name the way from the statement to what was found.

use crate::{Tier, Verdict};

/// The last step of a way; `None` is the statement itself.
pub(super) type Path = Option<usize>;

#[derive(Default)]
pub(super) struct Trail {
    /// Each named step, with the step before it.
    steps: Vec<(String, Path)>,
    pub verdict: Verdict,
}

impl Trail {
    pub(super) fn step(&mut self, label: Option<&String>, path: Path) -> Path {
        let Some(label) = label else { return path };
        self.steps.push((label.clone(), path));
        Some(self.steps.len() - 1)
    }

    pub(super) fn raise(&mut self, tier: Tier, finding: &str, path: Path) {
        const MAX_STEPS_NAMED: usize = 4;
        let mut labels: Vec<&str> =
            std::iter::successors(path, |at| self.steps[*at].1).map(|at| &*self.steps[at].0).collect();
        labels.reverse();
        let reason = match labels[..] {
            [] => finding.to_owned(),
            [only] => format!("it uses {only}, {finding}"),
            [first, last] => format!("{first} reaches {last}, {finding}"),
            [first, ref between @ .., last] => {
                let more = if between.len() > MAX_STEPS_NAMED { ", …" } else { "" };
                let between = between[..between.len().min(MAX_STEPS_NAMED)].join(", ");
                format!("{first} reaches {last}, {finding} (through {between}{more})")
            }
        };
        self.verdict.raise(tier, reason);
    }
}
