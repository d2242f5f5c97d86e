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
const MAX_REASON_CHARS: usize = 400;

/// A tier with the reasons for it, gravest first. It can only rise.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Verdict {
    reasons: Vec<(Tier, String)>,
}

impl Verdict {
    pub fn tier(&self) -> Tier {
        self.reasons.first().map_or(Tier::Read, |(tier, _)| *tier)
    }

    pub fn reasons(&self) -> Vec<String> {
        self.reasons.iter().map(|(_, reason)| reason.clone()).collect()
    }

    pub fn raise(&mut self, tier: Tier, reason: impl AsRef<str>) {
        let reason = crate::clip(reason.as_ref(), MAX_REASON_CHARS);
        let place = self.reasons.partition_point(|(known, _)| *known >= tier);
        if tier > Tier::Read && !self.reasons[..place].iter().any(|(_, known)| *known == reason) {
            self.reasons.insert(place, (tier, reason.into_owned()));
            self.reasons.truncate(MAX_REASONS);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (tier, reason) in other.entries() {
            self.raise(tier, reason);
        }
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (Tier, &str)> {
        self.reasons.iter().map(|(tier, reason)| (*tier, reason.as_str()))
    }
}
