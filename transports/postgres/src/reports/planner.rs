//! Plans a statement, never running it: for any values of its parameters, and with indexes that do not exist.

use futures_util::FutureExt;
use ide99_core::Failure;
use ide99_core::sql::{parameter_count, quote_literal};
use tokio_postgres::{Client, SimpleQueryMessage};

use super::plan::{Plan, analyze};
use super::{Site, extension};
use crate::connect::{Session, failure};

const EXPLAIN: &str = "EXPLAIN (FORMAT JSON) ";
/// A plan that uses no index shows every condition and order that one could serve.
const BARE: &str = "SET LOCAL enable_indexscan = off; SET LOCAL enable_indexonlyscan = off; SET LOCAL enable_bitmapscan = off; \
    SET LOCAL enable_mergejoin = off; SET LOCAL max_parallel_workers_per_gather = 0;";

/// The qualified names of HypoPG's functions.
pub(super) struct HypoPg {
    create: String,
    reset: String,
}

impl HypoPg {
    pub(super) async fn find(session: &Session) -> Result<Option<Self>, Failure> {
        let usable = async |name, types| {
            let found = extension::function(session, "hypopg", name, types).await?;
            Ok::<_, Failure>(found.filter(|function| function.is_permitted).map(|function| function.name))
        };
        let Some(create) = usable("hypopg_create_index", "text").await? else { return Ok(None) };
        Ok(usable("hypopg_reset", "").await?.map(|reset| Self { create, reset }))
    }
}

/// One read-only transaction, which also keeps a pooler on one backend. Each plan is asked for together with what
/// tidies up after it, so they can be asked for at once, and given up at any point.
pub(super) struct Planner<'a> {
    client: &'a Client,
    sql: &'a str,
    has_generic_plans: bool,
}

impl<'a> Planner<'a> {
    /// For the call's own statement.
    pub(super) async fn begin(site: &'a mut impl Site, sql: &'a str) -> Result<Self, Failure> {
        site.begin_planning(&format!("{EXPLAIN}{sql}")).await.map_err(|failure| Failure {
            position: failure.position.and_then(|at| at.checked_sub(EXPLAIN.len() as u32)),
            ..failure
        })?;
        Ok(Self::on(site.session(), sql))
    }

    /// For one that others have run.
    pub(super) async fn begin_other(site: &'a mut impl Site, sql: &'a str) -> Result<Self, Failure> {
        site.begin_planning_other(&format!("{EXPLAIN}{sql}")).await?;
        Ok(Self::on(site.session(), sql))
    }

    fn on(session: &'a Session, sql: &'a str) -> Self {
        let planner = Self { client: session.client(), sql, has_generic_plans: session.major_version() >= 16 };
        planner.send("SAVEPOINT ide99");
        planner
    }

    pub(super) async fn json(&self) -> Result<String, Failure> {
        self.explain("", "", "").await
    }

    pub(super) async fn plan(&self) -> Result<Plan, Failure> {
        analyze(&self.explain("", "VERBOSE,", "").await?)
    }

    pub(super) async fn bare_plan(&self) -> Result<Plan, Failure> {
        analyze(&self.explain(BARE, "VERBOSE,", "").await?)
    }

    /// Fails for an index that HypoPG cannot imitate, such as a GIN index. Its indexes outlive a rollback.
    pub(super) async fn cost_with(&self, hypopg: &HypoPg, indexes: Vec<String>) -> Result<f64, Failure> {
        let create =
            |index: &String| format!("SELECT FROM {}({}::pg_catalog.text);", hypopg.create, quote_literal(index));
        let (before, after) = (indexes.iter().map(create).collect::<String>(), format!("SELECT {}()", hypopg.reset));
        Ok(analyze(&self.explain(&before, "VERBOSE,", &after).await?)?.root.number("Total Cost"))
    }

    async fn explain(&self, before: &str, options: &str, after: &str) -> Result<String, Failure> {
        let (sql, mut prepared) = (self.sql, None);
        let explain = match parameter_count(sql) {
            0 => format!("EXPLAIN ({options} FORMAT JSON) {sql}"),
            _ if self.has_generic_plans => format!("EXPLAIN ({options} GENERIC_PLAN, FORMAT JSON) {sql}"),
            // The NULLs do not shape the plan, but they would prune every partition from it.
            count => format!(
                "SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_partition_pruning = off;
                 PREPARE {name} AS {sql}\n; EXPLAIN ({options} FORMAT JSON) EXECUTE {name}({})",
                vec!["NULL"; count].join(","),
                name = prepared.insert(format!("ide99_generic_{:x}", fastrand::u64(..))),
            ),
        };
        let message = format!("{before}{explain}");
        let tidying = async {
            prepared.iter().for_each(|name| self.send(&format!("ROLLBACK TO ide99; DEALLOCATE {name}")));
            self.send(&format!("ROLLBACK TO ide99; {after}"));
        };
        let (messages, ()) = tokio::join!(biased; self.client.simple_query(&message), tidying);
        let messages = messages.map_err(|error| Failure { position: None, ..failure(&error) })?;
        let last =
            messages.iter().rev().find_map(|it| if let SimpleQueryMessage::Row(row) = it { row.get(0) } else { None });
        Ok(last.unwrap_or_default().to_owned())
    }

    /// The first poll queues a request ahead of any later one.
    fn send(&self, sql: &str) {
        let _ = self.client.batch_execute(sql).now_or_never();
    }
}

impl Drop for Planner<'_> {
    fn drop(&mut self) {
        self.send(Session::END_OF_READ);
    }
}
