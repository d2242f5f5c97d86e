//! The comparison that stands between a write and its COMMIT.

use super::changes::LARGE_TABLE;
use super::{Blind, Bound, Changes, Danger, Destroyed, Destruction, Tally, may_mean};
use crate::sql::Name;
use crate::undo::Recovery;
use crate::{ErrorCode, Failure};

const MAX_TABLES_NAMED: usize = 20;

impl Bound {
    pub(crate) const SEND_AGAIN: &str =
        "If that is what you meant, send the identical call again: the person will be shown this.";

    /// `Err` is what to tell the agent once the transaction is rolled back.
    pub(crate) fn check(&self, changes: &Changes) -> Result<(), Failure> {
        let Some(breach) = self.excess(changes).or_else(|| self.not_kept(changes)) else { return Ok(()) };
        let mut failure = Failure::new(ErrorCode::ImpactChanged, breach).and("It was rolled back.");
        if !changes.tables.is_empty() {
            let mut counts: Vec<_> = changes.tables.iter().take(MAX_TABLES_NAMED).map(ToString::to_string).collect();
            let more = changes.tables.len() - counts.len();
            counts.extend((more > 0).then(|| format!("changes in {more} more tables")));
            failure = failure.and(&format!("Measured: {}.", counts.join("; ")));
        }
        Err(failure.and(Self::SEND_AGAIN))
    }

    /// False if these changes will be rolled back whatever is kept of them, so that keeping them would only hold locks.
    pub fn is_worth_keeping(&self, changes: &Changes) -> bool {
        self.excess(changes).is_none()
    }

    fn excess(&self, changes: &Changes) -> Option<String> {
        self.too_many(changes).or_else(|| self.unforeseen(changes))
    }

    fn too_many(&self, changes: &Changes) -> Option<String> {
        let over = |rows, limit| format!("affected {rows} rows, but the person approved at most {limit}");
        for (index, own) in &self.statements {
            let Some(measured) = changes.statements.get(*index) else { continue };
            let statement =
                if changes.statements.len() > 1 { format!("Statement {}", index + 1) } else { "The statement".into() };
            if let Some(limit) = own.rows.filter(|limit| measured.rows > *limit) {
                return Some(format!("{statement} {}", over(measured.rows, limit)));
            }
            if measured.unlisted > 0 && !own.listings.is_empty() {
                return Some(format!("{statement} changed other rows than those that the person was shown"));
            }
        }
        let mut unseen = Tally::default();
        for change in &changes.tables {
            let shown = self.tables.get(&change.table).copied().unwrap_or_default();
            let excess = shown.excess(change.rows, change.is_partitioned);
            let mut kinds = [excess.inserted, excess.updated, excess.deleted].into_iter().enumerate();
            if self.chosen.is_none() && kinds.any(|(at, rows)| rows > 0 && shown.is_counted[at] && !shown.is_open[at]) {
                return Some(format!("The call changed more rows of {} than the person was shown", change.table));
            }
            unseen = unseen.with(excess, u64::saturating_add);
        }
        let (limit, shown) = (self.row_limit(), self.rows_shown());
        if unseen.total() > limit - shown && shown == 0 {
            return Some(format!("The call {}", over(changes.total(), limit)));
        }
        let most_taken = if self.chosen.is_some() { limit - shown } else { self.unknown_rows };
        let (rows, limit) = [(unseen.total(), limit - shown), (unseen.taken(), most_taken)]
            .into_iter()
            .find(|(rows, limit)| rows > limit)?;
        Some(format!("Beyond the rows that were shown, the call {}", over(rows, limit)))
    }

    /// What would have needed the typed name, had it been known.
    fn unforeseen(&self, changes: &Changes) -> Option<String> {
        let mut sweeps = changes.tables.iter().filter_map(|change| {
            let share = change.sweep().filter(|_| !self.is_open_ended && !self.names(&change.table))?;
            let is_backfill = self.backfilled.contains(&change.table) && change.rows.deleted == 0;
            let danger =
                Danger::Sweep { table: change.table.clone(), is_all: share.taken >= share.of, is_direct: false };
            (!is_backfill || share.of >= LARGE_TABLE).then_some(danger)
        });
        let destroyed = changes.destroyed.iter().find(|destruction| !self.gives_up(destruction));
        let blind = changes.unmeasured.iter().find(|blind| !self.foresees(blind));
        let danger = destroyed
            .cloned()
            .map(Danger::Destruction)
            .or_else(|| sweeps.next())
            .or(blind.cloned().map(Danger::Blind))?;
        Some(format!("The person was not told that {}", danger.reason()))
    }

    fn not_kept(&self, changes: &Changes) -> Option<String> {
        let is_kept = Recovery::keeps(self.recovery(), changes.recovery.as_ref());
        (!is_kept).then(|| "The person was told that this could be taken back, and it turned out otherwise".to_owned())
    }

    fn names(&self, table: &Name) -> bool {
        self.given_up.contains(table) || self.given_up.contains(&Name { schema: None, name: table.name.clone() })
    }

    pub(super) fn gives_up(&self, destruction: &Destruction) -> bool {
        // Lost rows cannot be counted, so no limit covers them: their table must have been named.
        matches!(destruction.what, Destroyed::Column(_)) && self.is_open_ended
            || destruction.ancestors.iter().chain([&destruction.table]).any(|table| self.names(table))
    }

    pub(super) fn foresees(&self, blind: &Blind) -> bool {
        self.dangers.iter().any(|danger| match (danger, blind) {
            (Danger::Blind(Blind::Table(shown)), Blind::Table(table)) => may_mean(shown, table),
            (Danger::Blind(shown), _) => shown == blind,
            _ => false,
        })
    }
}
