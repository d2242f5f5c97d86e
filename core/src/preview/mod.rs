//! The rules of a preview: what is looked up for each statement, what may run for it, and what a count is worth.
//!
//! The adapter runs the queries. A preview never runs the call, and tells the agent nothing.

mod excerpt;
mod plan;
mod replaced;
mod summary;

use std::time::Duration;

pub use excerpt::excerpts;
pub use plan::{RowTask, Task, plan};
pub use replaced::{Replaces, replaces};
pub use summary::Summary;

use crate::guard::Findings;
use crate::impact::Count;
use crate::sql::Classification;
use crate::{ErrorCode, Failure, Tier};

/// How long the person is kept waiting for facts.
pub const BUDGET: Duration = Duration::from_secs(2);
/// The most rows that the dialog lists.
pub const SAMPLE_ROWS: u64 = 5;

/// Whether a query that holds the agent's text, or reads a table, may run before anyone has approved anything.
pub fn may_look(query: &Classification, findings: &Findings) -> Result<(), Failure> {
    let mut verdict = query.verdict().clone();
    verdict.merge(&findings.verdict);
    match verdict.tier() {
        Tier::Read => Ok(()),
        Tier::Write | Tier::Dangerous | Tier::Refuse => {
            Err(Failure::new(ErrorCode::Refused, format!("looking is not harmless: {}", verdict.reasons().join("; "))))
        }
    }
}

/// Whether another session's statement may be planned for an agent, who is told what it filters by.
pub fn may_plan(explain: &Classification, findings: &Findings) -> Result<(), Failure> {
    match &findings.hiding.withheld {
        Some(reason) => Err(Failure::new(ErrorCode::Withheld, reason.to_string())),
        None => may_look(explain, findings),
    }
}

/// What stands between the rows that a statement picks and those that it changes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doubts {
    /// A trigger, a policy or ON CONFLICT may leave rows out.
    pub may_skip: bool,
    /// A rule does something else instead.
    pub is_rewritten: bool,
    /// An earlier statement of the script changes a table that this one reads.
    pub is_provisional: bool,
}

impl Doubts {
    pub fn count(self, picked: Result<u64, Failure>) -> Count {
        match picked {
            _ if self.is_rewritten => Count::Unknown("a rule does something else instead".to_owned()),
            Ok(rows) if self.is_provisional => Count::ForNow(rows),
            Ok(rows) if self.may_skip => Count::AtMost(rows),
            Ok(rows) => Count::Exact(rows),
            Err(failure) => Count::Unknown(failure.message),
        }
    }
}

/// The count of the rows that a cascade was found to reach from `parent`.
///
/// `may_skip`: the key may keep its value, or a trigger may spare rows. `is_partial`: rows may be hidden from the role.
pub fn cascade_count(parent: &Count, rows: u64, may_skip: bool, is_partial: bool) -> Count {
    match parent {
        Count::Unknown(_) => parent.clone(),
        _ if is_partial => Count::AtLeast(rows),
        Count::Exact(_) if !may_skip => Count::Exact(rows),
        Count::Exact(_) | Count::AtMost(_) => Count::AtMost(rows),
        Count::AtLeast(_) | Count::ForNow(_) | Count::Estimate(_) => Count::ForNow(rows),
    }
}
