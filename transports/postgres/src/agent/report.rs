//! A read that is answered with queries of our own.

use std::sync::Arc;
use std::time::Duration;

use ide99_core::guard::{Lookup, Terms};
use ide99_core::hidden::{Hidden, Mask};
use ide99_core::{Failure, OpenConnection, Permit, Report, Target, preview, sql};
use serde_json::{Map, Value, json};
use tokio_postgres::SimpleQueryRow;

use super::pool::Lease;
use super::reading::Reading;
use super::{Answer, Database, catalog};
use crate::connect::{Query, Session};
use crate::reports::{self, Site};

/// For one of many statements, so that a locked table does not hold up the rest.
const LONGEST_PLANNING: Duration = Duration::from_secs(2);

struct Guarded<'a> {
    database: &'a Database,
    permit: &'a Permit,
    lease: Lease,
    /// Of the agent's SQL, if the report has any.
    reading: Reading<'a>,
}

impl Site for Guarded<'_> {
    fn session(&self) -> &Session {
        &self.lease
    }

    async fn begin_planning(&mut self, explain: &str) -> Result<(), Failure> {
        self.reading.begin(&mut self.lease, explain).await
    }

    async fn begin_planning_other(&mut self, explain: &str) -> Result<(), Failure> {
        let (statement, terms) =
            (sql::classify(explain), Terms { hidden: Some(self.permit.hidden().clone()), ..Terms::default() });
        let findings = self.database.guard.judge(&self.lease, &statement, &terms).await?;
        preview::may_plan(&statement, &findings)?;
        let mut reading = Reading::new(self.database, (explain, &statement), &findings, Some(LONGEST_PLANNING));
        reading.begin(&mut self.lease, explain).await
    }

    async fn mask(&self) -> Mask {
        self.database.mask(&self.lease, self.permit.hidden()).await
    }

    fn columns_query(&self) -> Option<Query<'static>> {
        Some(catalog::columns_ahead())
    }

    async fn hidden_in(
        &self,
        oids: &[u32],
        (read, rows): (&[u32], &[SimpleQueryRow]),
    ) -> Result<Vec<Arc<Hidden>>, Failure> {
        let facts = catalog::read(read.iter().copied().map(Lookup::Columns).collect(), rows)?;
        self.database.hidden_in(&self.lease, self.permit.hidden(), oids, &facts).await
    }
}

pub(super) async fn run(database: &Database, permit: &Permit, report: &Report) -> Result<Answer, Failure> {
    let (pool, patience) = (&database.pool, permit.statement_timeout());
    let lease = match report {
        // These are quick and wait for no lock, and must not queue behind the reads that they explain.
        Report::Activity { .. } | Report::Connection => pool.lease().await?,
        Report::Health { .. } => pool.lease_for_health(patience).await?,
        _ => pool.lease_for_read(permit.client(), patience).await?,
    };
    let reading = Reading::of(database, permit);
    let mut site = Guarded { database, permit, lease, reading };
    let json = loop {
        let silence = site.lease.silence();
        let json = tokio::select! {
            biased;
            json = reports::run(&mut site, report) => json,
            failure = silence => Err(failure),
        };
        if site.lease.replace_if_dead(&json).await? {
            continue;
        }
        match json {
            Err(failure) if !permit.sql().is_empty() => match site.reading.wait(&site.lease, failure).await {
                Ok(()) => {}
                Err(failure) => break Err(failure),
            },
            json => break json,
        }
    };
    site.lease.take_notices();
    if permit.taints_session() {
        site.lease.close();
    } else {
        site.lease.release();
    }
    let json = if *report == Report::Connection { with_connections(&json?, permit) } else { json? };
    let nulled: Vec<_> = permit.findings().hiding.nulled.iter().map(ToString::to_string).collect();
    let json =
        if nulled.is_empty() { json } else { json.replacen('{', &format!(r#"{{"hidden":{},"#, json!(nulled)), 1) };
    Ok(Answer { json, rows_affected: None })
}

/// Puts what the person calls the connection before what the server says of it, and all that are open after.
fn with_connections(server: &str, permit: &Permit) -> String {
    let described = |Target { name, environment, read_only, .. }: &Target| json!({"name": name, "environment": environment, "read_only": read_only});
    let listed = |open: &OpenConnection| {
        let mut listed = described(&open.target);
        listed["active"] = open.is_active.into();
        listed
    };
    let mut whole = described(permit.target());
    let server: Map<String, Value> = serde_json::from_str(server).unwrap_or_default();
    server.into_iter().for_each(|(name, value)| whole[name] = value);
    whole["connections"] = permit.open_connections().iter().map(listed).collect();
    whole.to_string()
}
