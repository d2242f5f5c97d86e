//! What a call would do, found with catalog queries and with reads that pass the guard. It never runs the call.

mod cascades;
mod locks;
mod losses;
mod rows;
mod table;

use std::time::Duration;

use ide99_core::impact::{Impact, LockImpact, StatementImpact};
use ide99_core::sql;
use ide99_core::tool::Work;
use ide99_core::{ErrorCode, Failure, InspectPermit, Tier};
use tokio::time::Instant;
use tokio_postgres::SimpleQueryRow;

use super::Database;
use super::pool::Lease;
use super::statement::{Accepted, begin};
use crate::connect::Rollback;

const BUDGET: Duration = Duration::from_secs(2);
const MAX_STATEMENTS: usize = 200;
const OUT_OF_TIME: &str = "the preview ran out of time";

/// The connection and the time that one preview has.
struct Probe<'a> {
    database: &'a Database,
    lease: Lease,
    deadline: Instant,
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

/// One thing to find out about a statement.
enum Task<'a> {
    Rows(Box<sql::RowChange>),
    Definition(&'a str),
}

pub(super) async fn preview(database: &Database, permit: &InspectPermit, publish: &(dyn Fn(Impact) + Send + Sync)) {
    let deadline = Instant::now() + BUDGET;
    let (statements, tasks) = plan(permit).into_iter().unzip::<_, _, Vec<_>, Vec<_>>();
    let mut board = Board { impact: Impact { statements, ..Impact::default() }, publish };
    let mut done = 0;
    let work = async {
        let mut probe = Probe { database, lease: database.pool.lease().await?, deadline };
        if let Work::Terminate { pid } = permit.work() {
            board.impact.backend = locks::backends(&probe, &[*pid]).await?.pop();
        }
        let is_script = matches!(permit.work(), Work::Sql(work) if work.statements.len() > 1);
        for (at, task) in tasks.iter().enumerate() {
            let found = match task {
                Some(Task::Rows(change)) => rows::preview(&mut probe, change, is_script, &mut board, at).await,
                Some(Task::Definition(statement)) => definition(&mut probe, statement, &mut board, at).await,
                None => Ok(()),
            };
            board.impact.statements[at].gap =
                found.err().map(|failure| failure.message).or(board.impact.statements[at].gap.take());
            done = at + 1;
        }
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
    impact
        .statements
        .retain(|found| *found != StatementImpact { summary: found.summary.clone(), ..StatementImpact::default() });
    publish(Impact { complete: true, ..impact });
}

/// What the text alone says of each statement, and what the database must add.
fn plan(permit: &InspectPermit) -> Vec<(StatementImpact, Option<Task<'_>>)> {
    let Work::Sql(work) = permit.work() else { return Vec::new() };
    let (mut planned, mut path_changed) = (Vec::new(), false);
    for statement in work.statements.iter().map(|span| &permit.sql()[span.clone()]) {
        let blank = StatementImpact { summary: sql::summary(statement), ..StatementImpact::default() };
        if planned.len() >= MAX_STATEMENTS {
            planned.push((
                StatementImpact { gap: Some("this and later statements are not previewed".to_owned()), ..blank },
                None,
            ));
            break;
        }
        path_changed |= sql::sets_search_path(statement);
        let locks: Vec<_> = sql::lock_advice(statement).into_iter().map(LockImpact::from).collect();
        let is_definition = sql::may_lock(statement) || !sql::removals(statement).is_empty();
        let changes = sql::row_changes(statement).into_iter().map(|change| {
            (StatementImpact { rows: Some(rows::unknown(&change)), ..blank.clone() }, Task::Rows(Box::new(change)))
        });
        let definition =
            is_definition.then(|| (StatementImpact { locks, ..blank.clone() }, Task::Definition(statement)));
        planned.extend(changes.chain(definition).map(|(impact, task)| match path_changed {
            true => (StatementImpact { gap: Some("the script changes search_path".to_owned()), ..impact }, None),
            false => (impact, Some(task)),
        }));
    }
    planned
}

async fn definition(probe: &mut Probe<'_>, statement: &str, board: &mut Board<'_>, at: usize) -> Result<(), Failure> {
    // Holders first: a size cannot be read while another session has the table locked.
    let mut locks = locks::with_holders(probe, statement).await?;
    board.update(at, |found| found.locks = locks.iter().map(|(lock, _)| lock.clone()).collect());
    let losses = losses::preview(probe, statement, board, at).await;
    locks::add_sizes(probe, &mut locks).await?;
    board.update(at, |found| found.locks = locks.into_iter().map(|(lock, _)| lock).collect());
    losses
}

pub(super) async fn advise(database: &Database, permit: &InspectPermit) -> Result<Vec<LockImpact>, Failure> {
    let mut probe = Probe { database, lease: database.pool.lease().await?, deadline: Instant::now() + BUDGET };
    let mut locks = locks::with_holders(&mut probe, permit.sql()).await?;
    // The holders say why a size may be missing.
    let _ = locks::add_sizes(&probe, &mut locks).await;
    probe.lease.release();
    Ok(locks.into_iter().map(|(lock, _)| lock).collect())
}

impl Probe<'_> {
    /// One of our own queries.
    async fn catalog(&self, sql: &str, parameters: &[Option<&str>]) -> Result<Vec<SimpleQueryRow>, Failure> {
        Ok(self.lease.catalog(&[(sql, parameters)]).await?.pop().unwrap_or_default())
    }

    /// A query that holds an agent's text or reads a user's table. It runs only if the guard finds it a plain read,
    /// and may take most of the time that is left.
    async fn read(&mut self, query: &str) -> Result<Vec<SimpleQueryRow>, Failure> {
        let classification = sql::classify(query);
        let mut verdict = classification.verdict().clone();
        verdict.merge(&self.database.guard.judge(&self.lease, &classification, &Default::default()).await?.verdict);
        if verdict.tier() > Tier::Read {
            return Err(Failure::new(
                ErrorCode::Refused,
                format!("looking is not harmless: {}", verdict.reasons().join("; ")),
            ));
        }
        let timeout = self.deadline.saturating_duration_since(Instant::now()) * 3 / 5;
        let reading = async {
            let accepted = Accepted::first(&mut self.lease, &begin(true, Some(timeout), None), query).await?;
            let _rollback = Rollback::on_drop(self.lease.client());
            let (mut stream, mut rows) = (accepted.start(&self.lease).await?, Vec::new());
            while let Some(row) = stream.next().await? {
                rows.push(row);
            }
            Ok(rows)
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
