//! The statements of an approved call, from BEGIN up to the decision on COMMIT.
//!
//! Messages that are joined here travel together, and cost one round trip.

use std::sync::OnceLock;
use std::time::Instant;

use ide99_core::bound::{Changes, Listing, StatementChange};
use ide99_core::tool::{SqlWork, Transaction};
use ide99_core::undo::{Placing, Recovery};
use ide99_core::{Failure, Permit};
use ide99_undo::{Author, Pending};

use super::super::Database;
use super::super::fresh::{self, Check};
use super::super::read::Collector;
use super::super::statement::{Accepted, PIN_LEXING, Rows, begin, cells, failure, idle_limit};
use super::super::undo::{self, Capture, Kept};
use super::listed::{self, Listed};
use super::measure::{self, Baseline, Measurement};
use super::{Results, TIDY_UP, query, sweeps};
use crate::connect::Session;

pub(super) struct Executed {
    pub collector: Collector,
    /// All but `statements` is measured only where there is a COMMIT to decide.
    pub changes: Changes,
    pub pending: Option<Pending>,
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
    capture: Option<Capture<'a>>,
    /// The next statement as it is to run, where that differs from its text.
    placing: Option<Placing>,
}

impl<'a> Execution<'a> {
    pub(super) fn new(database: &'a Database, session: &'a Session, permit: &'a Permit, work: &'a SqlWork) -> Self {
        let check = Check::for_approved(permit.findings().basis.clone());
        let commits = work.transaction == Transaction::Committed;
        let capture = Capture::new(database, session, permit.bound().recovery()).filter(|_| commits);
        Self { session, permit, work, check, listed: Listed::default(), statements: Vec::new(), capture, placing: None }
    }

    /// `opened` is when the connection was. `pid` is set as soon as the backend is known.
    pub(super) async fn run(mut self, opened: Instant, pid: &OnceLock<i32>) -> Result<Executed, Failure> {
        let (baseline, accepted) = self.open(opened, pid).await?;
        let mut collector = self.perform(accepted).await?;
        while self.statements.len() < self.work.statements.len() {
            let index = self.statements.len();
            let (sql, listings) = self.statement(index);
            let (placing, noting) = self.noting(sql, listings);
            let session = self.session;
            let (accounted, noted, accepted) = tokio::join!(
                biased; self.account_for_last(), query(session, &noting), Accepted::after(session, PIN_LEXING, sql)
            );
            accounted
                .and(noted)
                .and_then(|noted| self.note(listings, placing, &noted))
                .map_err(|failure| self.locate(failure))?;
            collector = self.perform(accepted).await?;
        }
        let Some(measured) = self.close(&baseline).await? else {
            return Ok(Executed {
                collector,
                changes: Changes { statements: self.statements, ..Changes::default() },
                pending: None,
            });
        };
        let (permit, texts) = (self.permit, self.texts());
        let lock_timeout = permit.lock_timeout().ok_or_else(measure::unreadable)?;
        let changes = sweeps::changes(self.session, permit.bound(), &measured, lock_timeout).await?;
        let changes = Changes { statements: self.statements, ..changes };
        let (recovery, pending) = match self.capture {
            // It will be rolled back, and the next dialog should promise no more than can be kept.
            Some(capture) if !permit.bound().is_worth_keeping(&changes) => {
                (capture.plain_obstacle(&measured).map(Recovery::Lost), None)
            }
            Some(capture) => {
                let author = Author::Agent(permit.client_name().to_owned());
                let Kept { recovery, pending } = Box::pin(capture.keep(author, permit.sql(), &texts, &measured)).await;
                (Some(recovery), pending)
            }
            None => (None, None),
        };
        Ok(Executed { collector, changes: Changes { recovery, ..changes }, pending })
    }

    fn texts(&self) -> Vec<&'a str> {
        self.work.statements.iter().map(|span| &self.permit.sql()[span.clone()]).collect()
    }

    /// The queries to run just before a statement, and what it may be changed to.
    fn noting(&self, sql: &str, listings: &[Listing]) -> (Option<Placing>, String) {
        let (placing, check) = self.capture.as_ref().and_then(|capture| capture.placing(sql)).unzip();
        (placing, listed::before(listings) + &check.unwrap_or_default())
    }

    fn note(&mut self, listings: &'a [Listing], placing: Option<Placing>, noted: &Results) -> Result<(), Failure> {
        self.listed = Listed::note(listings, noted)?;
        self.placing = placing.filter(|_| Capture::may_place(noted));
        Ok(())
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
        let isolation = if self.capture.is_some() { undo::isolation(&self.texts()) } else { "" };
        let begin =
            begin.replacen("BEGIN", &format!("BEGIN{isolation}"), 1) + ";" + &idle_limit(permit.silence_limit());
        loop {
            let (placing, noting) = self.noting(sql, listings);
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
                    self.note(listings, placing, &noted?)?;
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
            let (sql, _) = self.statement(self.statements.len());
            if let Some(capture) = &mut self.capture {
                Box::pin(capture.before(sql)).await?;
            }
            let mut rows = match &self.placing {
                Some(placing) => Rows::of(self.session, &placing.sql).await.map_err(|error| failure(&error))?,
                None => accepted.start(self.session).await?,
            };
            while let Some(row) = rows.next().await? {
                if let Some(capture) = self.capture.as_mut().filter(|_| self.placing.is_some()) {
                    capture.placed.note(&row);
                }
                if self.placing.as_ref().is_none_or(|placing| placing.returns_rows) {
                    collector.push(cells(&row).take(accepted.columns.len()));
                }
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

    /// Nothing is measured where there is no COMMIT to decide.
    async fn close(&mut self, baseline: &Baseline) -> Result<Option<Measurement>, Failure> {
        // Deferred constraints and triggers run now, under the call's own settings, and in a dry run too.
        const SETTLE: &str = "SET CONSTRAINTS ALL IMMEDIATE";
        // The reset also undoes how the connection was told to read text, which the queries after it rely on.
        const KEEP_ENCODING: &str = "SELECT pg_catalog.set_config('client_encoding', 'SQL_ASCII', true)
            WHERE pg_catalog.getdatabaseencoding() OPERATOR(pg_catalog.=) 'SQL_ASCII'";
        let session = self.session;
        if !self.commits() {
            return query(session, SETTLE).await.map(|_| None);
        }
        let settling = format!(
            "{SETTLE}; {TIDY_UP}; {PIN_LEXING}; {KEEP_ENCODING}; {}; {}; SAVEPOINT ide99_settled",
            idle_limit(self.permit.silence_limit()),
            measure::DEFINITIONS_WRITTEN
        );
        // A statement may also have waited halfway, for a row or for a table that a trigger names.
        let checking = self.check.lookups();
        let closing = format!("ROLLBACK TO ide99_settled; RELEASE ide99_settled; {}", measure::closing("ALL"));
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
        Measurement::read(&mut closed?, baseline).map(Some)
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
