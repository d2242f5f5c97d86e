//! The statements of an approved call, from BEGIN up to the decision on COMMIT.
//!
//! Messages that are joined here travel together, and cost one round trip.

use std::sync::OnceLock;
use std::time::Instant;

use ide99_core::bound::{Changes, Listing, StatementChange};
use ide99_core::tool::{SqlWork, Transaction};
use ide99_core::{Failure, Permit};

use super::super::fresh::{self, Check};
use super::super::read::Collector;
use super::super::statement::{Accepted, PIN_LEXING, begin, failure};
use super::listed::{self, Listed};
use super::measure::{self, Baseline};
use super::{TIDY_UP, query};
use crate::connect::Session;

pub(super) struct Executed {
    pub collector: Collector,
    /// All but `statements` is measured only where there is a COMMIT to decide.
    pub changes: Changes,
}

/// A call that is rolled back is not measured, and so needs no view or function that a server may withhold.
const NO_BASELINE: &str = "SELECT 0 WHERE false; SELECT pg_catalog.pg_backend_pid(), 0";

pub(super) struct Execution<'a> {
    session: &'a Session,
    permit: &'a Permit,
    work: &'a SqlWork,
    check: Check,
    /// The rows that were listed for the latest statement.
    listed: Listed<'a>,
    statements: Vec<StatementChange>,
}

impl<'a> Execution<'a> {
    pub(super) fn new(session: &'a Session, permit: &'a Permit, work: &'a SqlWork) -> Self {
        let check = Check::for_approved(permit.findings().basis.clone());
        Self { session, permit, work, check, listed: Listed::default(), statements: Vec::new() }
    }

    /// `opened` is when the connection was. `pid` is set as soon as the backend is known.
    pub(super) async fn run(mut self, opened: Instant, pid: &OnceLock<i32>) -> Result<Executed, Failure> {
        let (baseline, accepted) = self.open(opened, pid).await?;
        let mut collector = self.perform(accepted).await?;
        while self.statements.len() < self.work.statements.len() {
            let index = self.statements.len();
            let (sql, listings) = self.statement(index);
            let (session, noting) = (self.session, listed::before(listings));
            let (accounted, noted, accepted) = tokio::join!(
                biased; self.account_for_last(), query(session, &noting), Accepted::after(session, PIN_LEXING, sql)
            );
            let listed = accounted.and(noted).and_then(|noted| Listed::note(listings, &noted));
            self.listed = listed.map_err(|failure| self.locate(failure))?;
            collector = self.perform(accepted).await?;
        }
        let measured = self.close(&baseline).await?;
        Ok(Executed { collector, changes: Changes { statements: self.statements, ..measured } })
    }

    fn commits(&self) -> bool {
        self.work.transaction == Transaction::Committed
    }

    fn statement(&self, index: usize) -> (&'a str, &'a [Listing]) {
        let sql = self.work.statements.get(index).map_or("", |span| &self.permit.sql()[span.clone()]);
        (sql, if self.commits() { self.permit.bound().listings(index) } else { &[] })
    }

    /// Begins the transaction. The definitions are checked last, as all before that may wait for a lock.
    async fn open(&mut self, opened: Instant, pid: &OnceLock<i32>) -> Result<(Baseline, Parsed<'a>), Failure> {
        let (session, permit) = (self.session, self.permit);
        let (sql, listings) = self.statement(0);
        let is_read_only = self.work.transaction == Transaction::ReadOnly;
        let situation = &permit.findings().basis.situation;
        let lock_timeout = situation.lock_limit(permit.lock_timeout());
        let begin = begin(is_read_only, situation.limit(permit.statement_timeout()), lock_timeout);
        let noting = listed::before(listings);
        loop {
            let is_apart = self.check.basis.situation.keeps_snapshot;
            let (early, late) = match is_apart {
                true => (self.check.apart(lock_timeout) + ";", String::new()),
                false => (String::new(), self.check.once()),
            };
            let baseline = if self.commits() { measure::opening(opened.elapsed()) } else { NO_BASELINE.to_owned() };
            let opening = format!("{early} {begin}; {baseline}");
            let opening = async {
                Baseline::read(query(session, &opening).await?).inspect(|read| _ = pid.get_or_init(|| read.pid))
            };
            let (baseline, noted, accepted, checked) = tokio::join!(
                biased; opening, query(session, &noting), Accepted::after(session, PIN_LEXING, sql), query(session, &late)
            );
            if accepted.as_ref().is_ok_and(|accepted| accepted.was_resent) {
                query(session, "ROLLBACK").await?;
                continue;
            }
            let failure = match baseline {
                Err(failure) if is_apart => failure,
                baseline => {
                    let baseline = baseline?;
                    self.listed = Listed::note(listings, &noted?)?;
                    match checked {
                        Err(failure) if accepted.is_ok() => failure,
                        _ => return Ok((baseline, accepted)),
                    }
                }
            };
            self.check.retry_after(failure)?;
            query(session, "ROLLBACK").await?;
        }
    }

    /// Runs the next statement.
    async fn perform(&mut self, accepted: Parsed<'_>) -> Result<Collector, Failure> {
        let performing = async {
            let accepted = accepted.map_err(|error| failure(&error))?;
            let own = Collector::new(self.work.output, &accepted.columns);
            let mut collector = if self.work.transaction == Transaction::ReadOnly { own } else { own.unrepeatable() };
            let mut rows = accepted.start(self.session).await?;
            while let Some(row) = rows.next().await? {
                collector.push(&row);
            }
            Ok((collector, rows.count))
        };
        let (collector, rows) = performing.await.map_err(|failure| self.locate(failure))?;
        self.statements.push(StatementChange { rows, unlisted: 0 });
        Ok(collector)
    }

    /// Finds out whether the statement that has just run kept to the rows that were listed for it.
    async fn account_for_last(&mut self) -> Result<(), Failure> {
        if let Some(last) = self.statements.last_mut() {
            last.unlisted = self.listed.unlisted(&query(self.session, &self.listed.after()).await?, last.rows)?;
        }
        Ok(())
    }

    async fn close(&mut self, baseline: &Baseline) -> Result<Changes, Failure> {
        // Deferred constraints and triggers run now, under the call's own settings, and in a dry run too.
        const SETTLE: &str = "SET CONSTRAINTS ALL IMMEDIATE";
        // The reset also undoes how the connection was told to read text, which the queries after it rely on.
        const KEEP_ENCODING: &str = "SELECT pg_catalog.set_config('client_encoding', 'SQL_ASCII', true)
            WHERE pg_catalog.getdatabaseencoding() OPERATOR(pg_catalog.=) 'SQL_ASCII'";
        let session = self.session;
        if !self.commits() {
            return query(session, SETTLE).await.map(|_| Changes::default());
        }
        let settling = format!(
            "{SETTLE}; {TIDY_UP}; {PIN_LEXING}; {KEEP_ENCODING}; {}; SAVEPOINT ide99_settled",
            measure::DEFINITIONS_WRITTEN
        );
        // A statement may also have waited halfway, for a row or for a table that a trigger names.
        let checking = self.check.lookups();
        let closing = format!("ROLLBACK TO ide99_settled; RELEASE ide99_settled; {}", measure::closing());
        let (accounted, settled, checked, closed) = tokio::join!(
            biased; self.account_for_last(), query(session, &settling), query(session, &checking), query(session, &closing)
        );
        let has_defined = baseline.has_defined_since(accounted.and(settled)?)?;
        match checked {
            // The check cannot tell the call's own DDL from that of others.
            Err(failure) if fresh::is_stale(&failure) && has_defined => {}
            Err(failure) if fresh::is_stale(&failure) => return Err(fresh::changed()),
            checked => drop(checked?),
        }
        let lock_timeout = self.permit.lock_timeout().ok_or_else(measure::unreadable)?;
        measure::changes(session, self.permit.bound(), baseline, &mut closed?, lock_timeout).await
    }

    /// Says which statement of a script failed, and counts its position from the script's start.
    fn locate(&self, mut failure: Failure) -> Failure {
        let (index, count) = (self.statements.len(), self.work.statements.len());
        let before = &self.permit.sql()[..self.work.statements.get(index).map_or(0, |span| span.start)];
        failure.position = failure.position.map(|at| at + u32::try_from(before.chars().count()).unwrap_or_default());
        if count > 1 {
            let line = before.matches('\n').count() + 1;
            failure.message = format!("Statement {} of {count}, on line {line}: {}", index + 1, failure.message);
        }
        failure
    }
}

type Parsed<'a> = Result<Accepted<'a>, tokio_postgres::Error>;
