//! Which check goes before a read in its message, so that the server runs it only if its facts still hold.
//!
//! The first time, every lookup is asked again. From then on it is enough that nothing has committed since, or else that
//! the facts' [`stamp`] is the same. A cheap check that fails only leads to the next dearer one.

mod gate;
mod prelude;
mod stamp;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ide99_core::guard::{Basis, Situation};

use self::gate::{Gate, WatchingGate};
pub(super) use self::prelude::Prelude;
use super::fresh::Locks;
use super::pool::Lease;

const MAX_PROOFS: usize = 1_000;
/// Only this near is a check worth trying that may fail though the facts hold, at the price of a round trip.
const NEAR: Duration = Duration::from_millis(3);
/// Planning a gate for one set of facts pays only for a read that is repeated this often while others commit.
const WATCH_AFTER: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Depth {
    Snapshot,
    /// The stamp in its cheaper form, which holds on one backend.
    Watch,
    Stamp,
    Lookups,
}

/// What a gate gave.
pub(super) struct Finding {
    pub snapshot: Option<String>,
    pub mark: Option<String>,
}

/// What the last check of some facts has shown.
struct Proof {
    /// One in which they held. `None` where a commit need not change it.
    snapshot: Option<String>,
    stamp: Option<(Arc<Gate>, String)>,
    /// The check before had seen the same snapshot.
    is_quiet: bool,
    busy_checks: u32,
    watch: Option<Watch>,
}

struct Watch {
    gate: Arc<WatchingGate>,
    backend: Option<i32>,
    /// Found just before a dearer check passed.
    mark: String,
    /// `None` once the server has gone quiet or the check has failed. It vouches for nothing, as a backend hears of a change
    /// a moment after the commit is in its snapshot.
    last_snapshot: Mutex<Option<String>>,
}

#[derive(Default)]
pub(super) struct Proofs {
    known: Mutex<HashMap<u64, Arc<Proof>>>,
    is_near: AtomicBool,
    /// The role has been refused a LOCK.
    may_not_lock: AtomicBool,
}

/// One read's check.
pub(super) struct Proving {
    pub basis: Arc<Basis>,
    pub locks: Locks,
    pub depth: Depth,
    is_near: bool,
    may_lock: bool,
    key: u64,
    proof: Option<Arc<Proof>>,
    stamp: Option<Arc<Gate>>,
    /// To run before the stamp's gate, for the checks to come.
    new_watch: Option<Arc<WatchingGate>>,
    /// As in the proof, but a watch that fails has to earn its place again.
    busy_checks: u32,
}

impl Proofs {
    pub(super) fn begin(&self, basis: Arc<Basis>) -> Proving {
        let mut hasher = DefaultHasher::new();
        (&basis.situation.resolution, basis.hides_lock_waits).hash(&mut hasher);
        basis.answers.iter().for_each(|(lookup, facts)| (lookup, facts.hash()).hash(&mut hasher));
        let key = hasher.finish();
        let (proof, is_near) = (self.known().get(&key).cloned(), self.is_near.load(Ordering::Relaxed));
        let depth = match proof.as_deref() {
            Some(Proof { is_quiet: true, .. }) if is_near && basis.situation.version.is_some() => Depth::Snapshot,
            Some(Proof { watch: Some(watch), .. }) if lock(&watch.last_snapshot).is_some() => Depth::Watch,
            Some(Proof { stamp: Some(_), .. }) => Depth::Stamp,
            _ => Depth::Lookups,
        };
        let stamp = match &proof {
            Some(proof) => proof.stamp.as_ref().map(|(gate, _)| gate.clone()),
            None if basis.answers.is_empty() => None,
            None => Gate::stamped(&basis).map(Arc::new),
        };
        let locks = if basis.hides_lock_waits { Locks::All } else { Locks::WithoutChildren };
        let may_lock = !self.may_not_lock.load(Ordering::Relaxed);
        let busy_checks = proof.as_ref().map_or(0, |proof| proof.busy_checks);
        Proving { basis, locks, depth, is_near, may_lock, key, proof, stamp, new_watch: None, busy_checks }
    }

    /// Takes what the gates gave, in their order, once the whole check has passed.
    pub(super) fn note(&self, passed: &Proving, backend: Option<i32>, mut findings: Vec<Finding>) {
        let Some(Finding { snapshot, mark }) = findings.pop().filter(|_| passed.depth != Depth::Snapshot) else {
            return;
        };
        let before = passed.proof.as_deref();
        if let Some(watch) = passed.watch() {
            let mut last = lock(&watch.last_snapshot);
            *last = snapshot.filter(|snapshot| last.as_ref() != Some(snapshot));
            return;
        }
        let snapshot = snapshot.filter(|snapshot| !snapshot.is_empty() && !passed.basis.situation.is_standby);
        let is_quiet = snapshot.is_some() && before.is_none_or(|before| before.snapshot == snapshot);
        let busy_checks = passed.busy_checks.saturating_add(u32::from(!is_quiet));
        let watch = passed.new_watch.clone().zip(findings.pop()).and_then(|(gate, found)| {
            let mark = found.mark.filter(|mark| WatchingGate::can_expect(mark))?;
            Some(Watch { gate, backend, mark, last_snapshot: Mutex::new(found.snapshot) })
        });
        let mut known = self.known();
        if known.len() >= MAX_PROOFS {
            known.clear();
        }
        let stamp = passed.stamp.clone().zip(mark);
        known.insert(passed.key, Arc::new(Proof { snapshot, stamp, is_quiet, busy_checks, watch }));
    }

    pub(super) fn note_missing_privilege(&self) {
        self.may_not_lock.store(true, Ordering::Relaxed);
    }

    pub(super) fn note_round_trip(&self, took: Duration) {
        self.is_near.fetch_or(took < NEAR, Ordering::Relaxed);
    }

    fn known(&self) -> MutexGuard<'_, HashMap<u64, Arc<Proof>>> {
        lock(&self.known)
    }
}

impl Proving {
    /// Whether the check may be one that fails though the facts hold, which costs a round trip.
    pub(super) fn takes_chances(&self) -> bool {
        self.is_near && self.depth != Depth::Lookups
    }

    /// Moves on to the next dearer check. False if there is none.
    pub(super) fn deepen(&mut self) -> bool {
        if let Some(watch) = self.watch() {
            *lock(&watch.last_snapshot) = None;
            self.busy_checks = 0;
        }
        let has_stamp = self.proof.as_ref().is_some_and(|proof| proof.stamp.is_some());
        let next = match self.depth {
            Depth::Snapshot | Depth::Watch if has_stamp => Depth::Stamp,
            _ => Depth::Lookups,
        };
        std::mem::replace(&mut self.depth, next) != Depth::Lookups
    }

    /// Fits the check to the connection that it is about to be sent on.
    pub(super) fn suit(&mut self, lease: &Lease) {
        // A new connection may lead to another server.
        if lease.is_fresh() {
            self.depth = Depth::Lookups;
        }
        if self.watch().is_some_and(|watch| watch.backend != lease.pid() || !lease.can_keep(&watch.gate.query)) {
            self.depth = Depth::Stamp;
        }
        let Situation { version, is_standby, .. } = &*self.basis.situation;
        let is_worthwhile = self.depth == Depth::Stamp && self.is_near && self.busy_checks >= WATCH_AFTER;
        let may_watch = version.is_some() && !is_standby && lease.has_own_backend();
        let proof = self.proof.as_ref().filter(|_| is_worthwhile && may_watch);
        let gate = proof.and_then(|proof| match &proof.watch {
            Some(watch) => Some(watch.gate.clone()),
            None => WatchingGate::of(&self.basis).map(Arc::new),
        });
        self.new_watch = gate.filter(|gate| lease.can_keep(&gate.query));
    }

    fn watch(&self) -> Option<&Watch> {
        self.proof.as_ref()?.watch.as_ref().filter(|_| self.depth == Depth::Watch)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
