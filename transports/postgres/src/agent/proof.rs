//! What goes before a read in its message, so that the server runs it only if its facts still hold.
//!
//! The first time, every lookup is asked again. From then on it is enough that nothing has committed since, or else that
//! the facts' [`Stamp`] is the same. A cheap check that fails only leads to the next dearer one.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ide99_core::guard::Basis;
use ide99_core::sql::quote_literal;

use super::catalog::Batch;
use super::fresh::{Locks, STALE, lock_clause, lock_statement};
use super::situation::{LIMITS, RESOLUTION, SNAPSHOT};
use super::stamp::Stamp;
use crate::connect::Session;

const MAX_PROOFS: usize = 1_000;
/// Only this near is a check worth trying that a commit would make fail, at the price of a round trip.
const NEAR: Duration = Duration::from_millis(3);
/// After the check a read must not wait, or it could run what changed meanwhile. It starts over instead.
const NO_WAIT: &str = "1ms";

/// A [`Gate`] for the snapshot that gives nothing back, and so takes the server half the time.
static QUIET_GATE: LazyLock<String> = LazyLock::new(|| {
    format!("SELECT {}", passage(&format!("pg_catalog.concat({SNAPSHOT}) OPERATOR(pg_catalog.=) $3")))
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    Snapshot,
    Stamp,
    Lookups,
}

/// A query that fails unless its `$3` is what it finds, or is NULL. It gives the snapshot and what it found, and
/// has the server read strings as the guard did.
struct Gate {
    sql: String,
    parameters: Vec<String>,
}

#[derive(Clone)]
struct Proof {
    /// `None` where a commit need not change it.
    snapshot: Option<String>,
    stamp: Option<(Arc<Gate>, String)>,
    /// The check before had seen the same snapshot.
    is_quiet: bool,
}

#[derive(Default)]
pub(super) struct Proofs {
    known: Mutex<HashMap<u64, Proof>>,
    is_near: AtomicBool,
    /// The role has been refused a LOCK.
    may_not_lock: AtomicBool,
}

/// One read's check.
pub(super) struct Proving {
    pub basis: Arc<Basis>,
    pub locks: Locks,
    pub depth: Depth,
    may_lock: bool,
    key: u64,
    proof: Option<Proof>,
    stamp: Option<Arc<Gate>>,
}

pub(super) struct Prelude {
    pub sql: String,
    /// How many results come before the gate's, and after it.
    pub results: (usize, usize),
}

impl Proofs {
    pub(super) fn begin(&self, basis: Arc<Basis>) -> Proving {
        let mut hasher = DefaultHasher::new();
        basis.situation.resolution.hash(&mut hasher);
        basis.answers.iter().for_each(|(lookup, facts)| (lookup, facts.hash()).hash(&mut hasher));
        let key = hasher.finish();
        let proof = self.known().get(&key).cloned();
        let depth = match &proof {
            Some(Proof { is_quiet: true, .. }) if self.is_near() && basis.situation.version.is_some() => {
                Depth::Snapshot
            }
            Some(Proof { stamp: Some(_), .. }) => Depth::Stamp,
            _ => Depth::Lookups,
        };
        let stamp = match &proof {
            Some(proof) => proof.stamp.as_ref().map(|(gate, _)| gate.clone()),
            None => Stamp::of(&basis, 4).map(|stamp| Arc::new(Gate::new(&basis, Some(stamp)))),
        };
        let locks = if basis.hides_lock_waits { Locks::All } else { Locks::WithoutChildren };
        Proving { basis, locks, depth, may_lock: !self.may_not_lock.load(Ordering::Relaxed), key, proof, stamp }
    }

    /// Takes what the gate gave, once the whole check has passed.
    pub(super) fn note(&self, passed: &Proving, [snapshot, mark]: [Option<String>; 2]) {
        if passed.depth == Depth::Snapshot {
            return;
        }
        let snapshot = snapshot.filter(|snapshot| !snapshot.is_empty() && !passed.basis.situation.is_standby);
        let is_quiet = snapshot.is_some() && passed.proof.as_ref().is_none_or(|before| before.snapshot == snapshot);
        let mut known = self.known();
        if known.len() >= MAX_PROOFS {
            known.clear();
        }
        known.insert(passed.key, Proof { snapshot, stamp: passed.stamp.clone().zip(mark), is_quiet });
    }

    pub(super) fn note_missing_privilege(&self) {
        self.may_not_lock.store(true, Ordering::Relaxed);
    }

    fn is_near(&self) -> bool {
        self.is_near.load(Ordering::Relaxed)
    }

    pub(super) fn note_round_trip(&self, took: Duration) {
        self.is_near.fetch_or(took < NEAR, Ordering::Relaxed);
    }

    fn known(&self) -> MutexGuard<'_, HashMap<u64, Proof>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Gate {
    fn new(basis: &Basis, stamp: Option<Stamp>) -> Self {
        // A server may withhold these functions.
        let (snapshot, server) = match basis.situation.version {
            Some(_) => (format!("pg_catalog.concat({SNAPSHOT})"), "pg_catalog.pg_postmaster_start_time()"),
            None => ("''::pg_catalog.text".to_owned(), "''"),
        };
        let (mark, parameters) = match stamp {
            Some(Stamp { expression, parameters, .. }) => {
                (format!("pg_catalog.concat({expression}, pg_catalog.current_schemas(true), {server})"), parameters)
            }
            None => (snapshot.clone(), Vec::new()),
        };
        let passage = passage("mark OPERATOR(pg_catalog.=) coalesce($3, mark)");
        Self {
            sql: format!("SELECT {snapshot}, mark, {passage} FROM (SELECT {mark} OFFSET 0) found(mark)"),
            parameters,
        }
    }
}

/// Two columns that fail unless the condition holds and names resolve as `$1` says. `$2` is the read's lock timeout.
fn passage(condition: &str) -> String {
    format!(
        "pg_catalog.set_config('lock_timeout', CASE WHEN {RESOLUTION} OPERATOR(pg_catalog.=) $1 AND {condition}
             THEN coalesce($2, pg_catalog.current_setting('lock_timeout')) ELSE '{STALE}' END, true),
         CASE WHEN pg_catalog.current_setting('standard_conforming_strings') OPERATOR(pg_catalog.<>) 'on'
             THEN pg_catalog.set_config('standard_conforming_strings', 'on', true) END"
    )
}

impl Proving {
    /// Moves on to the next dearer check. False if there is none.
    pub(super) fn deepen(&mut self) -> bool {
        let has_stamp = self.proof.as_ref().is_some_and(|proof| proof.stamp.is_some());
        let next = if self.depth == Depth::Snapshot && has_stamp { Depth::Stamp } else { Depth::Lookups };
        std::mem::replace(&mut self.depth, next) != Depth::Lookups
    }

    /// `settings` comes last, so that the check does not run under it. With `checks_limits`, the role's own time limits are compared too.
    pub(super) async fn prelude(
        &self,
        session: &Session,
        (timeout, settings): (Option<Duration>, &str),
        checks_limits: bool,
    ) -> Result<Prelude, tokio_postgres::Error> {
        // The check must see what was committed while it waited, whatever the role's isolation is.
        let mut begin = "BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY".to_owned();
        let mut first = String::new();
        if checks_limits {
            let known = quote_literal(&self.basis.situation.limits);
            first += &format!(
                "SELECT pg_catalog.set_config('lock_timeout', '{STALE}', true) WHERE {LIMITS} OPERATOR(pg_catalog.<>) {known};"
            );
        }
        // Zero would mean no timeout at all.
        let limit = timeout
            .map(|timeout| format!("SET LOCAL statement_timeout = {}", timeout.as_millis().clamp(1, i32::MAX as u128)));
        match limit {
            Some(limit) if checks_limits => first += &(limit + ";"),
            Some(limit) => begin = format!("{begin}; {limit}"),
            None => {}
        }
        // A LOCK that is refused costs a round trip, so it is only for the check that may cost one anyway.
        let quick = (self.depth == Depth::Snapshot && self.may_lock).then(|| lock_statement(&self.basis, self.locks));
        let quick = quick.flatten();
        let locks = quick.is_none().then(|| lock_clause(&self.basis, self.locks)).flatten();
        first.extend(quick.iter().chain(&locks).flat_map(|locks| [locks, ";"]));

        let (proof, unstamped) = (self.proof.as_ref(), LazyLock::new(|| Gate::new(&self.basis, None).sql));
        let (gate, lists) = match (self.depth, &self.stamp) {
            (Depth::Snapshot, _) => (&*QUIET_GATE, &[][..]),
            (_, Some(gate)) => (&gate.sql, &gate.parameters[..]),
            (_, None) => (&*unstamped, &[][..]),
        };
        let expected = match self.depth {
            Depth::Snapshot => proof.and_then(|proof| proof.snapshot.as_deref()),
            Depth::Stamp => proof.and_then(|proof| Some(&*proof.stamp.as_ref()?.1)),
            Depth::Lookups => None,
        };
        let given =
            [Some(&*self.basis.situation.resolution), (!self.basis.hides_lock_waits).then_some(NO_WAIT), expected];
        let given: Vec<_> = given.into_iter().chain(lists.iter().map(|list| Some(&**list))).collect();
        let batches = if expected.is_none() { Batch::checks(&self.basis.answers) } else { Vec::new() };
        let parameters = Batch::borrow_parameters(&batches);
        let (sql, before) =
            session.embed((&begin, &first), (gate, &given), &Batch::queries(&batches, &parameters)).await?;
        let before = before + usize::from(checks_limits) + usize::from(locks.is_some());
        Ok(Prelude { sql: sql + settings, results: (before, batches.len() + usize::from(!batches.is_empty())) })
    }
}
