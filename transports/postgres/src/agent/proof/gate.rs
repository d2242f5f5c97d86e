//! The queries that fail, and so stop the read behind them, unless they find what they are told to expect.
//!
//! They run under the session's own search path, so every name in them is qualified.

use std::sync::LazyLock;

use ide99_core::guard::{Basis, Situation};

use super::stamp::{Form, Stamp};
use crate::agent::fresh::STALE;
use crate::agent::situation::{RESOLUTION, SNAPSHOT};
use crate::connect::Frequent;

/// After the check a read must not wait, or it could run what changed meanwhile. It starts over instead.
const NO_WAIT: &str = "'1ms'";
const CONFORMING: &str = "pg_catalog.current_setting('standard_conforming_strings')";
/// All that decides how the server reads a statement, as arguments for `concat`.
const READING: &str = "pg_catalog.current_setting('standard_conforming_strings'), ' ', current_user, ' ', \
    pg_catalog.current_setting('search_path')";

/// Gives the snapshot and the mark that it found, and has the server read strings as the guard did.
pub(super) struct Gate {
    pub query: Frequent,
    lists: Vec<String>,
}

impl Gate {
    /// Its mark is the facts' stamp, if they have one.
    pub(super) fn stamped(basis: &Basis) -> Option<Self> {
        Stamp::of(basis, Form::Portable(3)).map(|stamp| Self::new(basis, Some(stamp)))
    }

    /// Its mark is the snapshot.
    pub(super) fn unstamped(basis: &Basis) -> Self {
        Self::new(basis, None)
    }

    fn new(basis: &Basis, stamp: Option<Stamp>) -> Self {
        // A server may withhold these functions.
        let (snapshot, server) = match basis.situation.version {
            Some(_) => (format!("pg_catalog.concat({SNAPSHOT})"), "pg_catalog.pg_postmaster_start_time()"),
            None => ("''::pg_catalog.text".to_owned(), "''"),
        };
        let (mark, lists) = match stamp {
            Some(Stamp { expression, parameters, .. }) => {
                (format!("pg_catalog.concat({expression}, {server})"), parameters)
            }
            None => (snapshot.clone(), Vec::new()),
        };
        let condition =
            format!("{RESOLUTION} OPERATOR(pg_catalog.=) $1 AND mark OPERATOR(pg_catalog.=) coalesce($2, mark)");
        let sql = format!(
            "SELECT {snapshot}, mark, {}, pg_catalog.set_config('plan_cache_mode', NULL, true),
                 CASE WHEN {CONFORMING} OPERATOR(pg_catalog.<>) 'on'
                     THEN pg_catalog.set_config('standard_conforming_strings', 'on', true) END
             FROM (SELECT {mark} OFFSET 0) found(mark)",
            passage(&condition, basis.hides_lock_waits)
        );
        Self { query: Frequent::new(sql), lists }
    }

    /// Without a mark, any will pass.
    pub(super) fn push_execution(&self, script: &mut String, situation: &Situation, mark: Option<&str>) {
        // The lookups behind it will have the backend work out its path anew, and the mark must be of that path.
        script.extend(mark.is_none().then_some("SET LOCAL search_path FROM CURRENT;"));
        // The server would otherwise plan it for each call's lists. The query itself puts the setting back.
        script.push_str("SET LOCAL plan_cache_mode = force_generic_plan;");
        let lists = self.lists.iter().map(|list| Some(&**list));
        let given: Vec<_> = [Some(&*situation.resolution), mark].into_iter().chain(lists).collect();
        self.query.push_execution(script, &given);
    }
}

/// A gate for one set of facts on one backend, whose mark is their [`Form::Watching`] stamp. It gives the bare snapshot
/// and the mark that it found.
pub(super) struct WatchingGate {
    pub query: Frequent,
}

impl WatchingGate {
    pub(super) fn of(basis: &Basis) -> Option<Self> {
        let stamp = Stamp::of(basis, Form::Watching)?.expression;
        let passage = passage("mark OPERATOR(pg_catalog.=) coalesce($1, mark)", basis.hides_lock_waits);
        let sql = format!(
            "SELECT pg_catalog.pg_current_snapshot(), mark, {passage}
             FROM (SELECT pg_catalog.concat({READING}, ' ', {stamp}) OFFSET 0) found(mark)"
        );
        Some(Self { query: Frequent::new(sql) })
    }

    /// Without a mark, any will pass.
    pub(super) fn push_execution(&self, script: &mut String, mark: Option<&str>) {
        self.query.push_execution(script, &[mark]);
    }

    /// Unlike a [`Gate`] it sets nothing, so its mark is of use only where strings are read as the guard does.
    pub(super) fn can_expect(mark: &str) -> bool {
        mark.starts_with("on ")
    }
}

/// A gate for the snapshot that gives nothing back, and so takes the server half the time.
pub(super) struct QuietGate {
    pub query: Frequent,
}

impl QuietGate {
    pub(super) fn of(basis: &Basis) -> &'static Self {
        static GATES: LazyLock<[QuietGate; 2]> = LazyLock::new(|| {
            let condition = format!("pg_catalog.concat({SNAPSHOT}, {READING}) OPERATOR(pg_catalog.=) $1");
            [false, true]
                .map(|may_wait| QuietGate { query: Frequent::new(format!("SELECT {}", passage(&condition, may_wait))) })
        });
        &GATES[usize::from(basis.hides_lock_waits)]
    }

    pub(super) fn push_execution(&self, script: &mut String, situation: &Situation, snapshot: &str) {
        self.query.push_execution(script, &[Some(&[snapshot, "on ", &situation.resolution].concat())]);
    }
}

/// A column that fails unless the condition holds, and sets the read's lock timeout.
fn passage(condition: &str, may_wait: bool) -> String {
    let timeout = if may_wait { "pg_catalog.current_setting('lock_timeout')" } else { NO_WAIT };
    format!("pg_catalog.set_config('lock_timeout', CASE WHEN {condition} THEN {timeout} ELSE '{STALE}' END, true)")
}
