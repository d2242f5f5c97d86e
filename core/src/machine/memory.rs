//! What is remembered of ended writes, for the identical call that may follow.

use std::collections::VecDeque;
use std::time::Duration;

use super::call::Call;
use super::connection::Opening;

const MAX_REMEMBERED: usize = 256;

/// The newest value for each write, for `SECONDS`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Memory<T, const SECONDS: u64>(VecDeque<(Opening, u64, Duration, T)>);

impl<T, const SECONDS: u64> Default for Memory<T, SECONDS> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, const SECONDS: u64> Memory<T, SECONDS> {
    pub(super) fn note(&mut self, call: &Call, now: Duration, value: T) {
        self.0.retain(|(_, _, at, _)| Self::is_fresh(*at, now));
        self.0.drain(..self.0.len().saturating_sub(MAX_REMEMBERED - 1));
        self.0.push_back((call.opening, call.plan.fingerprint, now, value));
    }

    /// With how long ago it was noted.
    pub(super) fn recall(&self, call: &Call, now: Duration) -> Option<(&T, Duration)> {
        let (.., at, value) = self.0.iter().rfind(|(opening, fingerprint, ..)| call.is(*opening, *fingerprint))?;
        Self::is_fresh(*at, now).then_some((value, now.saturating_sub(*at)))
    }

    pub(super) fn forget(&mut self, call: &Call) {
        self.0.retain(|(opening, fingerprint, ..)| !call.is(*opening, *fingerprint));
    }

    pub(super) fn retain(&mut self, keeps: impl Fn(&T) -> bool) {
        self.0.retain(|(.., value)| keeps(value));
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(.., value)| value)
    }

    fn is_fresh(at: Duration, now: Duration) -> bool {
        now.saturating_sub(at) <= Duration::from_secs(SECONDS)
    }
}
