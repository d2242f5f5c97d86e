//! The rules of taking a write back: what may be promised before it, and which of its rows belong to that.
//!
//! The adapter finds, keeps and replays the rows. What it has kept is reported with the measured changes, so a promise
//! that was not kept breaks the bound like a row too many.

mod facts;
mod forecast;
mod obstacle;
mod reversal;
mod statement;

pub use facts::{Column, KeyPart, Reference, Shape, TableFacts, Trigger, best_recovery, own_tables};
pub use forecast::{Expected, Forecast, SEARCHED_BYTES, foresee};
pub use obstacle::Obstacle;
pub use reversal::{Conflict, Difference, Effects, Refusal, TableEffect};
use serde::{Deserialize, Serialize};
pub use statement::{OwnWrite, Placing, changes_only_rows, own_write, placing};

/// One kept write. Later ones are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChangeId(pub u64);

/// How far a write can be taken back. The obstacle is what rules out the level above.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    /// Every table gets the rows that it had.
    Undo,
    /// The rows of the statement and its cascades go back, and triggers do what they do.
    Restore(Obstacle),
    /// The rows are kept, for a script that the person runs.
    Script(Obstacle),
    Lost(Obstacle),
}

impl Recovery {
    fn level(&self) -> u8 {
        match self {
            Self::Undo => 3,
            Self::Restore(_) => 2,
            Self::Script(_) => 1,
            Self::Lost(_) => 0,
        }
    }

    pub fn obstacle(&self) -> Option<&Obstacle> {
        match self {
            Self::Undo => None,
            Self::Restore(obstacle) | Self::Script(obstacle) | Self::Lost(obstacle) => Some(obstacle),
        }
    }

    /// Whether ide99 itself can put the rows back.
    pub fn can_run(&self) -> bool {
        matches!(self, Self::Undo | Self::Restore(_))
    }

    /// Whether `kept` is at least what was promised. Nothing said, and nothing kept, both count as lost.
    pub fn keeps(promised: Option<&Self>, kept: Option<&Self>) -> bool {
        kept.map_or(0, Self::level) >= promised.map_or(0, Self::level)
    }

    /// Of two at one level, the first.
    #[must_use]
    pub fn or_worse(self, other: Self) -> Self {
        if other.level() < self.level() { other } else { self }
    }
}

/// The most that is kept of one write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Quota {
    pub rows: u64,
    pub mib: u64,
}

impl Quota {
    pub fn too_many_rows(self) -> Obstacle {
        Obstacle::TooManyRows { limit: self.rows }
    }

    pub fn too_many_bytes(self) -> Obstacle {
        Obstacle::TooManyBytes { mib: self.mib }
    }
}
