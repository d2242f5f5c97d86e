//! The SQL that goes before a read: its transaction, its limits, its locks and its check.

use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use ide99_core::guard::{Basis, Situation};
use ide99_core::sql::quote_literal;

use super::gate::{Gate, QuietGate};
use super::{Depth, Proving};
use crate::agent::catalog::Batch;
use crate::agent::ending::UNLOCK;
use crate::agent::fresh::{STALE, lock_clause, lock_statement};
use crate::agent::situation::LIMITS;
use crate::connect::{Session, prepared};

/// The check must see what was committed while it waited, whatever the role's isolation is.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY;";

pub(in crate::agent) struct Prelude {
    pub sql: String,
    /// How many results it has.
    pub results: usize,
    /// Which of them are gates'. With none, the backend may lack [`UNLOCK`].
    pub gates: Range<usize>,
}

impl Prelude {
    /// All that a read needs if no fact bears on it. With `known`, it fails unless the role's own time limits are those.
    pub(in crate::agent) fn unchecked(timeout: Option<Duration>, known: Option<&Situation>) -> Self {
        let mut sql = String::with_capacity(512) + BEGIN;
        if let Some(known) = known.map(|known| quote_literal(&known.limits)) {
            let _ = write!(
                sql,
                "SELECT pg_catalog.set_config('lock_timeout', '{STALE}', true) WHERE {LIMITS} OPERATOR(pg_catalog.<>) {known};"
            );
        }
        if let Some(timeout) = timeout {
            // Zero would mean no timeout at all.
            let _ = write!(sql, "SET LOCAL statement_timeout = {};", timeout.as_millis().clamp(1, i32::MAX as u128));
        }
        Self { sql, results: usize::from(known.is_some()), gates: 0..0 }
    }
}

impl Proving {
    /// Adds the locks and the check to an [unchecked](Prelude::unchecked) prelude.
    pub(in crate::agent) async fn guard(
        &self,
        session: &Session,
        start: Prelude,
    ) -> Result<Prelude, tokio_postgres::Error> {
        let Basis { situation, answers, .. } = &*self.basis;
        let (proof, watch) = (self.proof.as_ref(), self.watch());
        let snapshot = proof.and_then(|proof| proof.snapshot.as_deref()).filter(|_| self.depth == Depth::Snapshot);
        let mark = proof.and_then(|proof| Some(&*proof.stamp.as_ref()?.1)).filter(|_| self.depth == Depth::Stamp);
        let batches = if snapshot.or(mark).is_none() && watch.is_none() { Batch::checks(answers) } else { Vec::new() };
        let parameters = Batch::borrow_parameters(&batches);
        let lookups = Batch::queries(&batches, &parameters);

        let (mut check, mut frequent) = (String::with_capacity(256), vec![&*UNLOCK]);
        if let Some(gate) = &self.new_watch {
            frequent.push(&gate.query);
            gate.push_execution(&mut check, None);
        }
        let unstamped = LazyLock::new(|| Gate::unstamped(&self.basis));
        if let Some(snapshot) = snapshot {
            let gate = QuietGate::of(&self.basis);
            frequent.push(&gate.query);
            gate.push_execution(&mut check, situation, snapshot);
        } else if let Some(watch) = watch {
            frequent.push(&watch.gate.query);
            watch.gate.push_execution(&mut check, Some(&watch.mark));
        } else {
            let gate = self.stamp.as_deref().unwrap_or_else(|| &*unstamped);
            frequent.push(&gate.query);
            gate.push_execution(&mut check, situation, mark);
        }

        let (mut sql, mut results) = session.begin_with((start.sql, start.results), &frequent, &lookups).await?;
        let quick = (self.takes_chances() && self.may_lock).then(|| lock_statement(&self.basis, self.locks)).flatten();
        let locks = quick.or_else(|| lock_clause(&self.basis, self.locks).inspect(|_| results += 1));
        sql.extend(locks.iter().flat_map(|locks| [locks, ";"]).chain([&*check]));
        let gates = results..results + frequent.len() - 1;
        results = gates.end;
        if !lookups.is_empty() {
            sql.extend([&prepared(&lookups), ";"]);
            results += 1 + lookups.len();
        }
        Ok(Prelude { sql, results, gates })
    }
}
