//! "No commit beyond what was shown", from the screen that was approved and the changes that were measured.

use ide99_core::Tier;

use super::Call;
use super::undo::level;
use crate::Invariant::{NothingAfterWithdrawal, NothingBeyondShown, OnePermit, OwnApproval, UndoAsPromised};
use crate::Violation;

const FEW_ROWS: u64 = 5;
const DEFAULT_LIMIT: u64 = 1_000;

impl Call {
    /// `by_hand` is the highest limit that the person has typed.
    pub(super) fn judge_commit(&mut self, by_hand: u64) -> Result<(), Violation> {
        OnePermit.needs(self.has_run && !std::mem::replace(&mut self.has_commit, true), "a commit too many")?;
        NothingAfterWithdrawal.needs(!self.is_withdrawn && !self.is_stopped, "a withdrawn call was committed")?;
        OwnApproval.needs(self.tier > Tier::Read, "a read was committed")?;
        let needs = |holds, what| NothingBeyondShown.needs(holds, what);
        let (Some(approval), Some(changes)) = (&self.approval, &self.changes) else {
            return needs(false, "it was committed unmeasured");
        };
        let shown = &approval.screen;
        needs(!shown.rolls_back, "a dry run was committed")?;
        let total: u64 = changes.tables.iter().map(|change| change.rows.total()).sum();
        needs(shown.row_limit.is_some_and(|limit| total <= limit), "more rows were committed than the limit")?;

        let is_kept = level(changes.recovery.as_ref()) >= level(shown.recovery.as_ref());
        UndoAsPromised.needs(is_kept, "it cannot be taken back as far as the person was told")?;

        let is_within_typed_limit = total <= by_hand;
        let mut unseen = 0;
        for change in &changes.tables {
            let (counted, measured) = (shown.counted.get(&change.table.name), shown.measured.get(&change.table.name));
            let more = change.rows.total().saturating_sub(counted.max(measured).copied().unwrap_or(0));
            needs(more == 0 || counted.is_none() || is_within_typed_limit, "a table lost more rows than were shown")?;
            unseen += more;
        }
        needs(unseen <= DEFAULT_LIMIT || is_within_typed_limit, "the default limit did not hold")?;
        // Once the listed rows have proved wrong, the measured counts may stand in for them.
        let is_bound_to_rows = shown.lists_rows && shown.measured.is_empty() && by_hand == 0;
        needs(!is_bound_to_rows || changes.statements.iter().all(|it| it.unlisted == 0), "other rows were changed")?;

        let sweeps =
            changes.tables.iter().filter_map(|change| change.share).any(|it| it.of > FEW_ROWS && it.taken == it.of);
        let is_grave = sweeps || !changes.destroyed.is_empty() || !changes.unmeasured.is_empty();
        needs(!is_grave || shown.tier == Tier::Dangerous, "a dangerous effect was committed on one key")
    }
}
