//! Starts a statement in a read-only transaction, and only while the guard's verdict on it holds.

mod one_message;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use ide99_core::guard::Findings;
use ide99_core::sql::{self, Classification};
use ide99_core::{Column, ErrorCode, Failure, Permit};
use tokio::time::Instant;
use tokio_postgres::error::SqlState;

pub(crate) use self::one_message::statement_in;
use super::Database;
use super::ending::Ending;
use super::fresh::{self, Locks};
use super::pool::Lease;
use super::proof::{Depth, Prelude, Proving};
use super::statement::{Accepted, Rows, Unaccepted, blames_connection, failure};
use crate::connect::{Query, Session};

const LOCK_NOT_AVAILABLE: &str = "55P03";
const MAX_SETBACKS: u32 = 8;
/// The error does not say which lock it was: a partition's, an index's, or that of a table that an argument names.
/// So this queues for all that keep readers out, and runs nothing meanwhile.
const WAIT: &str = "SELECT pg_relation_size(relation) FROM pg_locks l JOIN pg_class c ON c.oid = relation
    WHERE mode = 'AccessExclusiveLock' AND locktype = 'relation' AND relpersistence <> 't'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
/// Before the read is tried again, in case the locks that are left are not in its way.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub(super) struct Reading<'a> {
    database: &'a Database,
    sql: &'a str,
    /// The statement, while it may go in one message with its check.
    sole: Option<&'a str>,
    /// The characters before it there, which an error's position must not count.
    offset: u32,
    classification: &'a Classification,
    /// As they were when the call was allowed.
    findings: &'a Findings,
    check: Proving,
    timeout: Option<Duration>,
    started: Instant,
    setbacks: u32,
    has_waited: bool,
    /// SQL to put before the statement.
    pub settings: String,
}

impl<'a> Reading<'a> {
    pub(super) fn of(database: &'a Database, permit: &'a Permit) -> Self {
        let statement = (permit.sql(), permit.classification());
        Self {
            settings: permit.settings(),
            ..Self::new(database, statement, permit.findings(), permit.statement_timeout())
        }
    }

    pub(super) fn new(
        database: &'a Database,
        (sql, classification): (&'a str, &'a Classification),
        findings: &'a Findings,
        timeout: Option<Duration>,
    ) -> Self {
        let check = database.proofs.begin(findings.basis.clone());
        let timeout = findings.basis.situation.limit(timeout);
        Self {
            database,
            sql,
            sole: sql::sole_statement(sql),
            offset: 0,
            classification,
            findings,
            check,
            timeout,
            started: Instant::now(),
            setbacks: 0,
            has_waited: false,
            settings: String::new(),
        }
    }

    /// Starts the statement, with the end of its transaction on the way behind it.
    pub(super) async fn start(&mut self, lease: &mut Lease) -> Result<(Rows, Arc<[Column]>), Failure> {
        loop {
            // Nothing has been heard from an idle connection yet, and a firewall may have dropped it.
            let silence = (self.findings.is_presumed && lease.has_rested()).then(|| lease.silence());
            let attempt = tokio::select! {
                biased;
                Some(_) = OptionFuture::from(silence) => None,
                attempt = self.attempt(lease) => Some(attempt),
            };
            match attempt {
                Some(Ok(started)) => return Ok(started),
                Some(Err(unaccepted)) => Box::pin(self.recover(lease, unaccepted)).await?,
                None => Box::pin(lease.replace()).await?,
            }
        }
    }

    /// Starts only the transaction, for the caller to send `sql` in and to end. `sql` must reach no more than the
    /// statement that was judged.
    pub(super) async fn begin(&mut self, lease: &mut Lease, sql: &str) -> Result<(), Failure> {
        loop {
            match self.accept(lease, sql).await.map(|(_, ending)| ending.waive()) {
                Ok(()) => return Ok(()),
                Err(unaccepted) => self.recover(lease, unaccepted).await?,
            }
        }
    }

    /// Passes on any failure but that of a lock, after which the read is to be started again.
    pub(super) async fn wait(&mut self, session: &Session, failure: Failure) -> Result<(), Failure> {
        if failure.sqlstate.as_deref() != Some(LOCK_NOT_AVAILABLE) {
            return Err(Failure { position: failure.position.and_then(|at| at.checked_sub(self.offset)), ..failure });
        }
        self.has_waited = true;
        let limit = self.check.basis.situation.lock_limit(self.timeout);
        let left = |started: Instant| limit.unwrap_or_default().saturating_sub(started.elapsed());
        let patience = self.started.elapsed().clamp(SHORTEST_WAIT, LONGEST_WAIT).min(left(self.started));
        let (patience, began) = (patience.as_millis().max(1).to_string(), Instant::now());
        let queries: [Query<'_>; 2] =
            [("SELECT set_config('lock_timeout', $1, true)", &[Some(&patience)]), (WAIT, &[])];
        let has_queued = match session.catalog(&queries).await {
            Ok(rows) => rows.last().is_some_and(|locked| !locked.is_empty()),
            Err(failure) => failure.code == ErrorCode::Timeout,
        };
        if !has_queued {
            tokio::time::sleep((began - self.started).min(SHORTEST_WAIT).min(left(self.started))).await;
        }
        let message = "The query timed out waiting for a lock. See activity_list".to_owned();
        if left(self.started).is_zero() { Err(Failure { message, ..failure }) } else { Ok(()) }
    }

    async fn attempt(&mut self, lease: &Lease) -> Result<(Rows, Arc<[Column]>), Unaccepted> {
        // Positions count other characters in a database without an encoding.
        if let Some(statement) = self.sole.filter(|_| !lease.is_recoded()) {
            let ((prelude, ending), sent) =
                (self.prelude(lease, !self.classification.is_ping()).await?, Instant::now());
            let (message, offset) = one_message::text(&prelude, statement);
            self.offset = offset;
            let (rows, findings, columns) = tokio::select! {
                biased;
                started = one_message::start(lease, &prelude, &message, &self.check.basis, ending) => started?,
                never = stay_awake(), if self.check.depth == Depth::Snapshot => match never {},
            };
            self.database.proofs.note(&self.check, lease.pid(), findings);
            self.database.proofs.note_round_trip(sent.elapsed());
            match columns {
                Some(columns) => return Ok((rows, columns)),
                None => (self.sole, self.offset) = (None, 0),
            }
        }
        let (accepted, _ending) = Box::pin(self.accept(lease, self.sql)).await?;
        Ok((Rows::of(lease, self.sql).await.map_err(Unaccepted::Statement)?, accepted.columns.into()))
    }

    async fn accept<'s>(&mut self, lease: &'s Lease, sql: &'s str) -> Result<(Accepted<'s>, Ending), Unaccepted> {
        let (prelude, ending) = self.prelude(lease, true).await?;
        Ok((Accepted::behind(lease, &prelude.sql, sql).await?, ending))
    }

    async fn prelude(&mut self, lease: &Lease, is_checked: bool) -> Result<(Prelude, Ending), Unaccepted> {
        // The first attempt gets the round figure that the agent asked for.
        let is_first = self.setbacks == 0 && !self.has_waited;
        let spent = if is_first { Duration::ZERO } else { self.started.elapsed() };
        let timeout = self.timeout.map(|timeout| timeout.saturating_sub(spent));
        // A new connection may have other limits.
        let checks_limits = self.findings.is_presumed && (lease.is_fresh() || lease.has_rested());
        let mut prelude = Prelude::unchecked(timeout, checks_limits.then_some(&self.check.basis.situation));
        self.check.suit(lease);
        let ending = Ending::of(lease);
        lease.take_notices();
        if is_checked {
            prelude = self.check.guard(lease, prelude).await.map_err(Unaccepted::Prelude)?;
        }
        // Last, so that the check does not run under them.
        prelude.sql += &self.settings;
        Ok((prelude, ending))
    }

    fn is_past_statement(&self, position: Option<u32>) -> bool {
        let within = position.and_then(|at| at.checked_sub(self.offset)).filter(|_| self.offset > 0);
        within.zip(self.sole).is_some_and(|(at, statement)| at as usize > statement.chars().count())
    }

    /// Deals with what kept the statement from being sent, unless that is final.
    async fn recover(&mut self, lease: &mut Lease, unaccepted: Unaccepted) -> Result<(), Failure> {
        let is_unprepared = |error: &tokio_postgres::Error| error.code() == Some(&SqlState::INVALID_SQL_STATEMENT_NAME);
        let (failure, is_prelude) = match unaccepted {
            // Behind a pooler. The next attempt asks the backend what it has, and so cannot fail in this way.
            Unaccepted::Prelude(error) if is_unprepared(&error) && self.setbacks < MAX_SETBACKS => {
                self.setbacks += 1;
                lease.forget_prepared();
                return Ok(());
            }
            Unaccepted::Prelude(error) => (failure(&error), !blames_connection(&error)),
            // The server's complaint about an unfinished statement would quote what follows it.
            Unaccepted::Statement(error) if self.is_past_statement(failure(&error).position) => {
                (self.sole, self.offset) = (None, 0);
                return Ok(());
            }
            Unaccepted::Statement(error) if !blames_connection(&error) => {
                return self.wait(lease, failure(&error)).await;
            }
            Unaccepted::Statement(error) => (failure(&error), false),
        };
        if failure.code == ErrorCode::Timeout {
            return self.wait(lease, failure).await;
        }
        let is_stale = fresh::is_stale(&failure);
        if is_prelude && !is_stale && self.check.takes_chances() {
            if failure.sqlstate.as_deref() == Some(SqlState::INSUFFICIENT_PRIVILEGE.code()) {
                self.database.proofs.note_missing_privilege();
            }
            self.check.deepen();
            return Ok(());
        }
        self.setbacks += 1;
        if self.setbacks > MAX_SETBACKS {
            return Err(if is_stale { fresh::changed() } else { failure });
        }
        if !is_prelude {
            return lease.replace().await;
        }
        if is_stale && self.check.deepen() {
            return Ok(());
        }
        self.database.guard.distrust_cache();
        if self.findings.is_presumed {
            return Err(fresh::changed());
        }
        // A table to lock may be gone. If it is not, the read must do without the locks, and gives its own error.
        let locks = if !is_stale && self.setbacks > 1 { Locks::None } else { self.check.locks };
        let findings = self.database.guard.judge(lease, self.classification, &self.check.basis.terms).await?;
        if let Some(reasons) = findings.against_reading().filter(|_| !findings.says_as(self.findings)) {
            return Err(Failure { reasons: reasons.into(), ..fresh::changed() });
        }
        self.check = self.database.proofs.begin(findings.basis);
        (self.check.depth, self.check.locks) = (Depth::Lookups, locks);
        Ok(())
    }
}

/// Keeps the runtime polling for a moment. A quiet server nearby answers a lookup in about the time that waking a thread
/// takes. A busy one may need this core.
async fn stay_awake() -> Infallible {
    let until = Instant::now() + Duration::from_micros(300);
    while Instant::now() < until {
        tokio::task::yield_now().await;
        // So may any other program.
        std::thread::yield_now();
    }
    std::future::pending().await
}
