//! Starts a statement in a read-only transaction, and only while the guard's verdict on it holds.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use ide99_core::guard::Findings;
use ide99_core::sql::{self, Classification, Shape};
use ide99_core::{Column, ErrorCode, Failure};
use tokio::time::Instant;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use super::fresh::{self, Check, Locks, Prelude};
use super::pool::Lease;
use super::statement::{Accepted, Rows, Unaccepted, begin_read, blames_connection, failure};
use super::{Database, familiar};
use crate::connect::{Query, Session};

/// After the check a read must not wait, or it could run what changed meanwhile. It starts over instead.
const NO_WAIT: &str = "'1ms'";
const OWN_WAIT: &str = "pg_catalog.current_setting('lock_timeout')";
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
    shape: Option<Shape<'a>>,
    classification: &'a Classification,
    /// As they were when the call was allowed.
    findings: &'a Findings,
    check: Check,
    timeout: Option<Duration>,
    started: Instant,
    setbacks: u32,
    has_waited: bool,
    /// More SQL to follow BEGIN.
    pub settings: &'static str,
}

impl<'a> Reading<'a> {
    pub(super) fn new(
        database: &'a Database,
        (sql, classification): (&'a str, &'a Classification),
        findings: &'a Findings,
        timeout: Option<Duration>,
    ) -> Self {
        let check = Check::new(&database.guard, findings.basis.clone());
        let timeout = findings.basis.situation.limit(timeout);
        let (shape, started) = (sql::shape(sql), Instant::now());
        Self {
            database,
            sql,
            shape,
            classification,
            findings,
            check,
            timeout,
            started,
            setbacks: 0,
            has_waited: false,
            settings: "",
        }
    }

    /// Starts the statement, with the end of its transaction on the way behind it.
    pub(super) async fn start(&mut self, lease: &mut Lease) -> Result<(Rows, Arc<[Column]>), Failure> {
        loop {
            match self.attempt(lease).await {
                Ok(started) => return Ok(started),
                Err(unaccepted) => self.recover(lease, unaccepted).await?,
            }
        }
    }

    /// Starts only the transaction, for the caller to send `sql` in and to end. `sql` must reach no more than the
    /// statement that was judged.
    pub(super) async fn begin(&mut self, lease: &mut Lease, sql: &str) -> Result<(), Failure> {
        loop {
            match self.accept(lease, sql).await.map(|(_, ending)| std::mem::forget(ending)) {
                Ok(()) => return Ok(()),
                Err(unaccepted) => self.recover(lease, unaccepted).await?,
            }
        }
    }

    /// Passes on any failure but that of a lock, after which the read is to be started again.
    pub(super) async fn wait(&mut self, session: &Session, failure: Failure) -> Result<(), Failure> {
        if failure.sqlstate.as_deref() != Some(LOCK_NOT_AVAILABLE) {
            return Err(failure);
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

    /// Remembers the columns of a read that ended soon.
    pub(super) fn note(self, columns: Arc<[Column]>, is_whole: bool) {
        if let Some((shape, version)) = self.shape.zip(self.check.basis.situation.version.as_ref()) {
            let took = if is_whole { self.started.elapsed() } else { Duration::MAX };
            self.database.familiar.note(version, shape, columns, took);
        }
    }

    async fn attempt(&self, lease: &Lease) -> Result<(Rows, Arc<[Column]>), Unaccepted> {
        if let Some((shape, columns)) = self.familiar() {
            let (prelude, _ending) = self.prelude(lease).await?;
            if let Some(rows) = familiar::start(lease, &prelude, shape, &columns).await? {
                return Ok((rows, columns));
            }
        }
        let (accepted, _ending) = self.accept(lease, self.sql).await?;
        Ok((Rows::of(lease, self.sql).await.map_err(Unaccepted::Statement)?, accepted.columns.into()))
    }

    async fn accept<'s>(&self, lease: &'s Lease, sql: &'s str) -> Result<(Accepted<'s>, Ending<'s>), Unaccepted> {
        let (prelude, ending) = self.prelude(lease).await?;
        Ok((Accepted::behind(lease, &prelude.sql, sql).await?, ending))
    }

    async fn prelude<'s>(&self, lease: &'s Lease) -> Result<(Prelude, Ending<'s>), Unaccepted> {
        // The first attempt gets the round figure that the agent asked for.
        let is_first = self.setbacks == 0 && !self.has_waited;
        let spent = if is_first { Duration::ZERO } else { self.started.elapsed() };
        let begin = begin_read(self.timeout.map(|timeout| timeout.saturating_sub(spent))) + self.settings;
        let lock_timeout = if self.check.basis.hides_lock_waits { OWN_WAIT } else { NO_WAIT };
        let ending = Ending(lease.client());
        lease.take_notices();
        Ok((self.check.prelude(lease, &begin, lock_timeout).await.map_err(Unaccepted::Prelude)?, ending))
    }

    fn familiar(&self) -> Option<(&Shape<'a>, Arc<[Column]>)> {
        let (shape, version) = self.shape.as_ref().zip(self.check.basis.situation.version.as_ref())?;
        Some((shape, self.database.familiar.columns(version, shape).filter(|_| self.setbacks == 0)?))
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
            Unaccepted::Statement(error) if !blames_connection(&error) => {
                return self.wait(lease, failure(&error)).await;
            }
            Unaccepted::Statement(error) => (failure(&error), false),
        };
        if failure.code == ErrorCode::Timeout {
            return self.wait(lease, failure).await;
        }
        self.setbacks += 1;
        let is_stale = fresh::is_stale(&failure);
        if self.setbacks > MAX_SETBACKS {
            return Err(if is_stale { fresh::changed() } else { failure });
        }
        if !is_prelude {
            return lease.replace().await;
        }
        if is_stale && !self.check.is_thorough {
            self.check.is_thorough = true;
            return Ok(());
        }
        // A table to lock may be gone. If it is not, the read must do without the locks, and gives its own error.
        let locks = if !is_stale && self.setbacks > 1 { Locks::None } else { self.check.locks };
        self.database.guard.distrust_cache();
        let findings = self.database.guard.judge(lease, self.classification, &self.check.basis.terms).await?;
        if let Some(reasons) = findings.against_reading().filter(|_| !findings.says_as(self.findings)) {
            return Err(Failure { reasons: reasons.into(), ..fresh::changed() });
        }
        self.check = Check { basis: findings.basis, is_thorough: true, locks };
        Ok(())
    }
}

/// Ends the transaction without waiting for the answer.
struct Ending<'a>(&'a Client);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        let _ = self.0.batch_execute(Session::END_OF_READ).now_or_never();
    }
}
