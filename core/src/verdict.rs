use crate::clip;
use crate::reason::{MAX_REASON_CHARS, Reason};

/// How much a call may do, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    #[default]
    Read,
    Write,
    Dangerous,
    /// Never runs for an agent, whatever the person would answer.
    Refuse,
}

impl Tier {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Dangerous => "dangerous",
            Self::Refuse => "refuse",
        }
    }
}

const MAX_REASONS: usize = 6;

/// A tier with the reasons for it, gravest first. It can only rise.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Verdict {
    reasons: Vec<(Tier, Reason)>,
}

impl Verdict {
    pub fn tier(&self) -> Tier {
        self.reasons.first().map_or(Tier::Read, |(tier, _)| *tier)
    }

    /// In English, as agents, the log and `ide99 check` get them.
    pub fn reasons(&self) -> Vec<String> {
        self.reasons.iter().map(|(_, reason)| clip(&reason.to_string(), MAX_REASON_CHARS).into_owned()).collect()
    }

    pub fn raise(&mut self, tier: Tier, reason: Reason) {
        let place = self.reasons.partition_point(|(known, _)| *known >= tier);
        if tier > Tier::Read && !self.reasons[..place].iter().any(|(_, known)| *known == reason) {
            self.reasons.insert(place, (tier, reason));
            self.reasons.truncate(MAX_REASONS);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (tier, reason) in other.entries() {
            self.raise(tier, reason.clone());
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (Tier, &Reason)> {
        self.reasons.iter().map(|(tier, reason)| (*tier, reason))
    }
}
