//! The reads that we answer with queries of our own: schema, health, activity, slow queries and index advice.
//!
//! They run unasked under a read grant, so they must never run user-defined code. Their queries go through
//! `Session::catalog`, which resolves names in `pg_catalog` only, and call an extension only through [`extension`].
//! They avoid `pg_relation_size`, which waits for a table's lock just when a report is needed most.

mod activity;
mod advise;
mod connection;
mod describe;
mod document;
mod extension;
mod health;
mod list;
mod near;
mod overview;
pub mod plan;
mod planner;
mod row;
mod slow;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::sync::Arc;

pub use activity::Backend;
pub(crate) use activity::activity;
pub use advise::Advice;
pub(crate) use advise::advice;
pub(crate) use describe::{Restoring, resolve, source};
pub(crate) use health::health;
pub use health::{Evidence, Indicator, Status, Unchecked};
use ide99_core::hidden::{Hidden, Mask};
use ide99_core::{Failure, Report};
pub(crate) use near::{is_unknown_name, near_names};
pub(crate) use plan::explain_result;

use tokio_postgres::SimpleQueryRow;

use crate::connect::{Query, Session};

/// Where a report runs.
pub(crate) trait Site {
    fn session(&self) -> &Session;

    /// Starts a read-only transaction in which the guard's verdict on the agent's SQL still holds, and in which the
    /// server has accepted `explain` as one statement. Only after success is there a transaction to end.
    async fn begin_planning(&mut self, explain: &str) -> Result<(), Failure>;

    /// The same for another session's statement, on which there is no verdict yet. Only an agent's report needs one.
    async fn begin_planning_other(&mut self, explain: &str) -> Result<(), Failure> {
        self.begin_planning(explain).await
    }

    /// For other sessions' statements. By default the report is the person's, from whom nothing is hidden.
    async fn mask(&self) -> Mask {
        Mask::Passwords
    }

    /// Reads what [`Self::hidden_in`] will want to know of the relations in the setting `ide99.relations`.
    fn columns_query(&self) -> Option<Query<'static>> {
        None
    }

    /// `_read` are the relations that the setting held, and that query's rows.
    async fn hidden_in(&self, _oids: &[u32], _read: (&[u32], &[SimpleQueryRow])) -> Result<Vec<Arc<Hidden>>, Failure> {
        Ok(Vec::new())
    }
}

/// The tool's result: compact JSON that fits the report's page, or says how to get the rest.
pub(crate) async fn run(site: &mut impl Site, report: &Report) -> Result<String, Failure> {
    let session = site.session();
    Ok(match report {
        Report::SchemaList { listing, page } => list::list(site, listing, *page).await?,
        Report::SchemaDescribe { name, page } => describe::one(site, name).await?.page(*page),
        Report::SchemaDescribeSeveral { names, page } => describe::several(site, names).await?.page(*page),
        Report::Health { page } => health::document(health(session, &site.mask().await).await?).page(*page),
        Report::Activity { page } => {
            activity::document(activity(session, &site.mask().await).await?, *page).page(*page)
        }
        Report::SlowQueries { order_by, page } => {
            slow::slow_queries(session, order_by, &site.mask().await, *page).await?.page(*page)
        }
        Report::IndexAdvice { sql, written, page } => advise::for_query(site, sql, written).await?.page(*page),
        Report::WorkloadAdvice { budget_bytes, page } => advise::for_workload(site, *budget_bytes).await?.page(*page),
        Report::GenericPlan { sql, as_json, page } => {
            let json = planner::Planner::begin(site, sql).await?.json().await?;
            explain_result(&json, *as_json, *page, &[("generic", true.into())])?
        }
        Report::Connection => connection::current(session).await?.to_string(),
    })
}
