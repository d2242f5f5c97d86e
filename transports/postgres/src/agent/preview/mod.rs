//! What a call would do, found with catalog queries and with reads that pass the guard. It never runs the call.

mod cascades;
mod hooks;
mod leads;
mod locks;
mod losses;
mod replaced;
mod rows;
mod sample;
mod table;
mod view;

use std::collections::BTreeSet;
use std::time::Duration;

use ide99_core::guard::{Findings, Terms};
use ide99_core::impact::{Impact, LockImpact, StatementImpact};
use ide99_core::preview::{self, BUDGET, Task};
use ide99_core::sql::{self, Classification};
use ide99_core::tool::Work;
use ide99_core::{ErrorCode, Failure, InspectPermit};
use tokio::time::Instant;
use tokio_postgres::SimpleQueryRow;

use super::Database;
use super::pool::Lease;
use super::reading::Reading;
use super::undo::forecast;

const OUT_OF_TIME: &str = "the preview ran out of time";
/// An early answer cuts the preview short, and the write that follows wants its connection, with all that it has prepared.
const GRACE: Duration = Duration::from_millis(300);
const COUNTS_ARE_OFF: &str = "SELECT WHERE NOT current_setting('track_counts')::bool";

/// The connection and the time that one preview has.
pub(super) struct Probe<'a> {
    database: &'a Database,
    pub lease: Lease,
    deadline: Instant,
    /// The person sees everything, so nothing is hidden.
    terms: Terms,
}

/// The facts so far. Each change is passed on at once.
struct Board<'a> {
    impact: Impact,
    publish: &'a (dyn Fn(Impact) + Send + Sync),
}

impl Board<'_> {
    fn update(&mut self, at: usize, change: impl FnOnce(&mut StatementImpact)) {
        change(&mut self.impact.statements[at]);
        (self.publish)(self.impact.clone());
    }
}

pub(super) async fn preview(database: &Database, permit: &InspectPermit, publish: &(dyn Fn(Impact) + Send + Sync)) {
    let deadline = Instant::now() + BUDGET;
    let (impact, tasks) = preview::plan(permit);
    publish(impact.clone());
    let mut board = Board { impact, publish };
    let mut done = 0;
    let work = async {
        let mut probe = Probe::open(database, permit, deadline).await?;
        if let Work::Terminate { pid } = permit.work() {
            board.impact.backend = locks::backends(&probe, &[*pid]).await?.pop();
        }
        board.impact.counts_are_off = !probe.catalog(COUNTS_ARE_OFF, &[]).await?.is_empty();
        for (at, task) in tasks.iter().enumerate() {
            let found = match task {
                Some(Task::Rows(task)) => rows::preview(&mut probe, task, &mut board, at).await,
                Some(Task::Definition { statement, created, follows_rename }) => {
                    definition(&mut probe, statement, created, *follows_rename, &mut board, at).await
                }
                Some(Task::Replacement(replaces)) => replaced::preview(&mut probe, replaces)
                    .await
                    .map(|replaced| board.update(at, |found| found.replaced = replaced)),
                None => Ok(()),
            };
            board.impact.statements[at].gap =
                found.err().map(|failure| failure.message).or(board.impact.statements[at].gap.take());
            done = at + 1;
        }
        board.impact.recovery = forecast(database, &probe.lease, permit, &board.impact).await;
        probe.lease.release();
        Ok::<(), Failure>(())
    };
    let gap = match tokio::time::timeout_at(deadline, work).await {
        Ok(finished) => finished.err().map(|failure| failure.message),
        Err(_) => Some(OUT_OF_TIME.to_owned()),
    };
    let mut impact = board.impact;
    impact.statements[done..]
        .iter_mut()
        .for_each(|statement| statement.gap = statement.gap.take().or_else(|| gap.clone()));
    publish(impact.completed());
}

async fn definition(
    probe: &mut Probe<'_>,
    statement: &str,
    created: &BTreeSet<String>,
    follows_rename: bool,
    board: &mut Board<'_>,
    at: usize,
) -> Result<(), Failure> {
    // Holders first: a size cannot be read while another session has the table locked.
    let mut locks = locks::with_holders(probe, statement).await?;
    locks.retain(|(lock, table)| table.is_some() || !created.contains(&lock.advice.table.name));
    board.update(at, |found| found.locks = locks.iter().map(|(lock, _)| lock.clone()).collect());
    let losses = losses::preview(probe, statement, follows_rename, board, at).await;
    locks::add_sizes(probe, &mut locks).await?;
    board.update(at, |found| found.locks = locks.into_iter().map(|(lock, _)| lock).collect());
    losses
}

pub(super) async fn advise(database: &Database, permit: &InspectPermit) -> Result<Vec<LockImpact>, Failure> {
    let mut probe = Probe::open(database, permit, Instant::now() + BUDGET).await?;
    let mut locks = locks::with_holders(&mut probe, permit.sql()).await?;
    // The holders say why a size may be missing.
    let _ = locks::add_sizes(&probe, &mut locks).await;
    probe.lease.release();
    Ok(locks.into_iter().map(|(lock, _)| lock).collect())
}

impl<'a> Probe<'a> {
    async fn open(database: &'a Database, permit: &InspectPermit, deadline: Instant) -> Result<Self, Failure> {
        database.admit(permit.connection())?;
        let terms = Terms { trusted: permit.trusted().clone(), hidden: None };
        let mut lease = database.pool.lease().await?;
        lease.grace = Some(GRACE);
        Ok(Self { database, lease, deadline, terms })
    }

    pub(super) fn on(database: &'a Database, lease: Lease, deadline: Instant) -> Self {
        Self { database, lease, deadline, terms: Terms::default() }
    }

    /// One of our own queries.
    async fn catalog(&self, sql: &str, parameters: &[Option<&str>]) -> Result<Vec<SimpleQueryRow>, Failure> {
        Ok(self.lease.catalog(&[(sql, parameters)]).await?.pop().unwrap_or_default())
    }

    /// A query that holds an agent's text or reads a user's table. It runs only if the guard finds it a plain read,
    /// and may take most of the time that is left.
    async fn read(&mut self, query: &str) -> Result<Vec<SimpleQueryRow>, Failure> {
        let (classification, guard) = (sql::classify(query), &self.database.guard);
        let presumed = guard.judge_from_memory(&self.lease, &classification, &self.terms).await?;
        match self.read_as_judged(query, &classification, presumed).await {
            Err(failure) if matches!(failure.code, ErrorCode::Refused | ErrorCode::ImpactChanged) => {
                let findings = guard.judge(&self.lease, &classification, &self.terms).await?;
                self.read_as_judged(query, &classification, findings).await
            }
            rows => rows,
        }
    }

    async fn read_as_judged(
        &mut self,
        query: &str,
        classification: &Classification,
        findings: Findings,
    ) -> Result<Vec<SimpleQueryRow>, Failure> {
        preview::may_look(classification, &findings)?;
        let timeout = self.deadline.saturating_duration_since(Instant::now()) * 3 / 5;
        let mut reading = Reading::new(self.database, (query, classification), &findings, Some(timeout));
        // Compiling a plan can take longer than the whole preview may.
        reading.settings = "SET LOCAL jit = off;".to_owned();
        let reading = async {
            loop {
                let ((mut stream, _), mut rows) = (reading.start(&mut self.lease).await?, Vec::new());
                let failure = loop {
                    match stream.next().await {
                        Ok(Some(row)) => rows.push(row),
                        Ok(None) => return Ok(rows),
                        Err(failure) => break failure,
                    }
                };
                reading.wait(&self.lease, failure).await?;
            }
        };
        reading.await.map_err(|failure: Failure| match failure.code {
            ErrorCode::Timeout => Failure::new(ErrorCode::Timeout, OUT_OF_TIME),
            _ => failure,
        })
    }

    async fn count(&mut self, query: &str) -> Result<u64, Failure> {
        let count = self.read(query).await?.first().and_then(|row| number(row, 0));
        count.ok_or_else(|| Failure::new(ErrorCode::SqlError, "the server gave no count"))
    }
}

fn number<T: std::str::FromStr>(row: &SimpleQueryRow, at: usize) -> Option<T> {
    row.get(at)?.parse().ok()
}

fn text(row: &SimpleQueryRow, at: usize) -> String {
    row.get(at).unwrap_or_default().to_owned()
}

fn is_true(row: &SimpleQueryRow, at: usize) -> bool {
    row.get(at) == Some("t")
}
