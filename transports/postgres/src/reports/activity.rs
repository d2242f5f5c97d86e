//! `activity_list`: the backends, and who blocks whom.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use ide99_core::hidden::Mask;
use ide99_core::{Failure, Page};
use serde::Serialize;
use serde_json::json;

use super::document::Document;
use super::row::{Cells, lean, rows};
use crate::agent::statement_in;
use crate::connect::Session;

/// `pg_locks` shows every role who waits, while `wait_event` is hidden from most.
const BACKENDS: &str = "
WITH waiting AS MATERIALIZED (
    SELECT DISTINCT ON (pid) pid, pg_blocking_pids(pid) AS blockers,
           mode || ' on ' || CASE
               WHEN locktype = 'transactionid' THEN 'a row that another transaction holds'
               WHEN relation IS NOT NULL AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                   THEN relation::regclass::text
               ELSE locktype END AS lock
    FROM pg_locks WHERE NOT granted)
SELECT a.pid, a.usename, a.datname, a.application_name, host(a.client_addr) AS address, a.state, a.query,
       nullif(a.backend_type, 'client backend') AS kind, to_json(w.blockers) AS blockers,
       coalesce(w.lock, CASE WHEN a.state = 'active' THEN a.wait_event_type || ': ' || a.wait_event END) AS wait,
       round(extract(epoch FROM clock_timestamp() - a.query_start)::numeric, 1) AS query_seconds,
       round(extract(epoch FROM clock_timestamp() - a.xact_start)::numeric, 1) AS transaction_seconds
FROM pg_stat_activity a LEFT JOIN waiting w USING (pid)
WHERE a.pid <> pg_backend_pid()
  AND (a.datid IS NOT NULL AND a.backend_type IS DISTINCT FROM 'parallel worker'
       OR w.pid IS NOT NULL OR a.pid IN (SELECT unnest(blockers) FROM waiting))";

/// What PostgreSQL shows instead of another role's query.
const HIDDEN: &str = "<insufficient privilege>";
/// What `pg_blocking_pids` gives for a prepared transaction.
const PREPARED_TRANSACTION: i32 = 0;

/// One server process. Text that this role may not see is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Backend {
    pub pid: i32,
    pub user: String,
    pub database: String,
    pub application: String,
    pub address: Option<String>,
    /// For anything but a client's backend, such as `autovacuum worker`.
    pub kind: Option<String>,
    pub state: String,
    pub wait: Option<String>,
    /// Since the current query began, or when idle the last one.
    pub query_seconds: Option<f64>,
    pub transaction_seconds: Option<f64>,
    pub blocked_by: Vec<i32>,
    /// Those at the head of the chain, who wait for nobody. In a deadlock there are none.
    pub root_blockers: Vec<i32>,
    /// How many backends wait for this one as their root blocker.
    #[serde(skip_serializing_if = "is_zero")]
    pub blocks: usize,
    /// With passwords masked.
    pub query: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Root blockers first, then those who wait, then the busy ones by age, then the idle.
pub(crate) async fn activity(session: &Session, mask: &Mask) -> Result<Vec<Backend>, Failure> {
    let backend = |row: &tokio_postgres::SimpleQueryRow| Backend {
        pid: row.number("pid").unwrap_or_default(),
        user: row.text("usename"),
        database: row.text("datname"),
        application: row.text("application_name"),
        address: row.optional("address"),
        kind: row.optional("kind"),
        state: row.text("state"),
        wait: row.optional("wait"),
        query_seconds: row.number("query_seconds"),
        transaction_seconds: row.number("transaction_seconds"),
        blocked_by: BTreeSet::from_iter(row.list("blockers")).into_iter().collect(),
        root_blockers: Vec::new(),
        blocks: 0,
        query: mask.apply(row.cell("query").map(|text| statement_in(text).unwrap_or(text)).unwrap_or_default()),
    };
    let mut backends: Vec<_> = rows(session, BACKENDS, &[]).await?.iter().map(backend).collect();
    trace_roots(&mut backends);
    backends.sort_by_key(|it| {
        let age = it.transaction_seconds.map(|seconds| seconds as u64);
        (Reverse(it.blocks), it.blocked_by.is_empty(), Reverse(age), it.pid)
    });
    Ok(backends)
}

/// Walks down from each root, which stays cheap when hundreds queue behind one lock.
fn trace_roots(backends: &mut [Backend]) {
    let mut waiters: HashMap<i32, Vec<usize>> = HashMap::new();
    for (index, backend) in backends.iter().enumerate() {
        backend.blocked_by.iter().for_each(|blocker| waiters.entry(*blocker).or_default().push(index));
    }
    let blocked: BTreeSet<i32> = backends.iter().filter(|it| !it.blocked_by.is_empty()).map(|it| it.pid).collect();
    for root in waiters.keys().copied().filter(|pid| !blocked.contains(pid)).collect::<BTreeSet<_>>() {
        let (mut pending, mut count) = (vec![root], 0);
        while let Some(pid) = pending.pop() {
            for index in waiters.get(&pid).into_iter().flatten() {
                let waiter = &mut backends[*index];
                if waiter.root_blockers.last() != Some(&root) {
                    waiter.root_blockers.push(root);
                    pending.push(waiter.pid);
                    count += 1;
                }
            }
        }
        backends.iter_mut().filter(|it| it.pid == root).for_each(|it| it.blocks = count);
    }
}

pub(super) fn document(backends: Vec<Backend>, page: Page) -> Document {
    let roots: BTreeSet<i32> = backends.iter().flat_map(|it| it.root_blockers.iter().copied()).collect();
    let hidden = backends.iter().filter(|it| it.query == HIDDEN).count();
    let mut head = lean(json!({
        "total": backends.len(),
        "blocked": backends.iter().filter(|it| !it.blocked_by.is_empty()).count(),
        "root_blockers": roots.iter().take(20).collect::<Vec<_>>(),
        "hint": roots.contains(&PREPARED_TRANSACTION).then_some("PID 0 is a prepared transaction: see pg_prepared_xacts."),
        "hidden": (hidden > 0).then(|| format!("The state and query of {hidden} backends need the pg_read_all_stats role.")),
    }));
    head["backends"] = json!([]);
    Document::new(head).list("backends", backends.iter().map(|it| json!(it))).clipping("query", page.max_chars / 16)
}
