//! The statements of an approved call, from BEGIN up to the decision on COMMIT.
//!
//! Messages that are joined here travel together, and cost one round trip.

use std::sync::OnceLock;

use ide99_core::bound::{Changes, Listing, StatementChange};
use ide99_core::sql::{counts_returned_rows, line_breaks};
use ide99_core::tool::Transaction;
use ide99_core::undo::{Placing, Recovery};
use ide99_core::{Failure, Permit};
use ide99_undo::{Author, Pending};

use super::super::Database;
use super::super::fresh::{self, Check, Locks};
use super::super::read::Collector;
use super::super::statement::{Accepted, PIN_LEXING, Rows, begin, cells, failure, idle_limit};
use super::super::steps::Part;
use super::super::undo::{self, Capture, Kept};
use super::listed::{self, Listed};
use super::measure::{self, Baseline, Measurement};
use super::{Results, closing, query, sweeps};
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
    database: &'a Database,
    session: &'a Session,
    permit: &'a Permit,
    part: &'a Part<'a>,
    commits: bool,
    check: Check,
    /// The rows that were listed for the statement at hand.
    listed: Listed<'a>,
    /// One for each statement of the whole call.
    statements: Vec<StatementChange>,
    capture: Option<Capture<'a>>,
    /// The statement at hand as it is to run, where that differs from its text.
    placing: Option<Placing>,
}

impl<'a> Execution<'a> {
    pub(super) fn new(database: &'a Database, session: &'a Session, part: &'a Part<'a>) -> Self {
        let (permit, transaction) = (part.permit, part.work.transaction);
        let commits = matches!(transaction, Transaction::Committed | Transaction::Steps);
        // A script in steps cannot be taken back whole, but what each step takes is kept all the same.
        let promised = permit.bound().recovery().filter(|_| transaction != Transaction::Steps);
        let mut capture = Capture::new(database, session, promised).filter(|_| commits);
        if let Some(capture) = capture.as_mut().filter(|_| permit.is_plain_write()) {
            capture.look_ahead(permit.sql(), permit.bound().rows_shown());
        }
        let (check, listed) = (Check::for_approved(part.basis.clone()), Listed::default());
        let statements = vec![StatementChange::default(); part.work.statements.len()];
        Self { database, session, permit, part, commits, check, listed, statements, capture, placing: None }
    }

    /// `pid` is set as soon as the backend is known.
    pub(super) async fn run(mut self, pid: &OnceLock<i32>) -> Result<Executed, Failure> {
        let (session, permit, part) = (self.session, self.permit, self.part);
        let (baseline, mut accepted) = self.open(pid).await?;
        let (last, others) = part.places.split_last().ok_or_else(measure::unreadable)?;
        for (place, next) in others.iter().zip(&part.places[1..]) {
            let ready = self.prepare(*place, accepted).await?;
            let (placing, capture) = (self.placing.take(), self.capture.as_mut());
            let (_, rows) = perform(session, part, *place, ready, placing, capture).await?;
            let ((placing, noting), after) = (self.noting(*next), self.listed.after());
            let (accounted, noted);
            (accounted, noted, accepted) = tokio::join!(
                biased; query(session, &after), query(session, &noting), Accepted::after(session, PIN_LEXING, part.text(*next))
            );
            self.account(*place, rows, &accounted?)?;
            noted
                .and_then(|noted| self.note(*next, placing, &noted))
                .map_err(|failure| locate(part, *next, failure))?;
        }
        let (ready, after) = (self.prepare(*last, accepted).await?, self.listed.after());
        let closing = async {
            match self.commits {
                true => closing::measure(session, &self.check, &baseline, permit.silence_limit()).await.map(Some),
                false => closing::settle(session).await.map(|()| None),
            }
        };
        let performing = perform(session, part, *last, ready, self.placing.take(), self.capture.as_mut());
        let (performed, accounted, measured) = tokio::join!(biased; performing, query(session, &after), closing);
        let (collector, rows) = performed?;
        self.account(*last, rows, &accounted?)?;
        let (changes, pending) = match measured? {
            Some(measured) => self.keep(&measured).await?,
            None => (Changes { statements: self.statements, ..Changes::default() }, None),
        };
        Ok(Executed { collector, changes, pending })
    }

    async fn keep(self, measured: &Measurement) -> Result<(Changes, Option<Pending>), Failure> {
        let (permit, texts) = (self.permit, self.part.texts());
        let lock_timeout = permit.lock_timeout().ok_or_else(measure::unreadable)?;
        let changes = sweeps::changes(self.session, permit.bound(), measured, lock_timeout).await?;
        let changes = Changes { statements: self.statements, ..changes }.after(&self.part.earlier);
        let (recovery, pending) = match self.capture {
            // It will be rolled back, and the next dialog should promise no more than can be kept.
            Some(capture) if !permit.bound().is_worth_keeping(&changes) => {
                (capture.plain_obstacle(measured).map(Recovery::Lost), None)
            }
            Some(capture) => {
                let author = Author::Agent(permit.client_name().to_owned());
                let sql = if self.part.work.steps.is_empty() { permit.sql().to_owned() } else { texts.join(";\n") };
                let Kept { recovery, pending } = Box::pin(capture.keep(author, &sql, &texts, measured)).await;
                (Some(recovery), pending)
            }
            None => (None, None),
        };
        Ok((Changes { recovery, ..changes }, pending))
    }

    fn listings(&self, place: usize) -> &'a [Listing] {
        if self.commits { self.permit.bound().listings(place) } else { &[] }
    }

    /// The queries to run just before a statement, and what it may be changed to.
    fn noting(&self, place: usize) -> (Option<Placing>, String) {
        let (placing, check) = self.capture.as_ref().and_then(|capture| capture.placing(self.part.text(place))).unzip();
        (placing, listed::before(self.listings(place)) + &check.unwrap_or_default())
    }

    fn note(&mut self, place: usize, placing: Option<Placing>, noted: &Results) -> Result<(), Failure> {
        self.listed = Listed::note(self.listings(place), noted)?;
        self.placing = placing.filter(|_| Capture::may_place(noted));
        Ok(())
    }

    /// Notes whether the statement that has just run kept to the rows that were listed for it.
    fn account(&mut self, place: usize, rows: u64, results: &Results) -> Result<(), Failure> {
        let rows = if counts_returned_rows(self.part.text(place)) { 0 } else { rows };
        self.statements[place] = StatementChange { rows, unlisted: self.listed.unlisted(results, rows)? };
        Ok(())
    }

    /// Begins the transaction. The definitions are checked last, as all before that may wait for a lock. They are also
    /// checked first where the recheck has not asked the server, or the transaction would not see them change.
    async fn open(&mut self, pid: &OnceLock<i32>) -> Result<(Baseline, Parsed<'a>), Failure> {
        let (session, permit, place) = (self.session, self.permit, self.part.places[0]);
        let (sql, settings) = (self.part.text(place), permit.settings());
        let is_read_only = self.part.work.transaction == Transaction::ReadOnly;
        let isolation = if self.capture.is_some() { undo::isolation(&self.part.texts()) } else { "" };
        let mut may_judge_again = permit.is_plain_write();
        loop {
            let situation = self.check.basis.situation.clone();
            let lock_timeout = situation.lock_limit(permit.lock_timeout());
            let begin = begin(is_read_only, situation.limit(permit.statement_timeout()), lock_timeout);
            let begin =
                begin.replacen("BEGIN", &format!("BEGIN{isolation}"), 1) + ";" + &idle_limit(permit.silence_limit());
            let (early, late) = match (situation.keeps_snapshot, permit.is_plain_write()) {
                (true, _) => (self.check.apart(session, lock_timeout), String::new()),
                (false, true) => (
                    Check { basis: self.check.basis.clone(), locks: Locks::None }.apart(session, None),
                    self.check.once(session),
                ),
                (false, false) => (String::new(), self.check.once(session)),
            };
            let (placing, noting) = self.noting(place);
            let baseline = if self.commits { measure::opening(&session.is_direct()) } else { NO_BASELINE.to_owned() };
            let opening = format!("{early}; {begin}; {baseline}");
            let opening = async {
                Baseline::read(query(session, &opening).await?).inspect(|read| _ = pid.get_or_init(|| read.pid))
            };
            // Another role may make something else of the statement, and is set only after the check.
            let accepting = Accepted::after(session, PIN_LEXING, if settings.is_empty() { sql } else { "" });
            let (baseline, noted, accepted, checked) =
                tokio::join!(biased; opening, query(session, &noting), accepting, query(session, &late));
            if accepted.as_ref().is_ok_and(|accepted| accepted.was_resent) {
                query(session, "ROLLBACK").await?;
                continue;
            }
            let (failure, is_early) = match baseline {
                Err(failure) if situation.keeps_snapshot || fresh::is_stale(&failure) => (failure, true),
                baseline => {
                    let baseline = baseline?;
                    self.note(place, placing, &noted?)?;
                    match checked {
                        Err(failure) if accepted.is_ok() => (failure, false),
                        _ if settings.is_empty() => return Ok((baseline, accepted)),
                        _ => return Ok((baseline, Accepted::after(session, &settings, sql).await)),
                    }
                }
            };
            query(session, "ROLLBACK").await?;
            if is_early && fresh::is_stale(&failure) && std::mem::take(&mut may_judge_again) {
                self.judge_again().await?;
            } else {
                self.check.retry_after(failure)?;
            }
        }
    }

    /// A definition has changed since the person was asked. The approval holds if the guard still finds the same.
    async fn judge_again(&mut self) -> Result<(), Failure> {
        let (guard, permit) = (&self.database.guard, self.permit);
        guard.distrust_cache();
        let findings = guard.judge(self.session, permit.classification(), &self.check.basis.terms).await?;
        if !findings.says_as(permit.findings()) {
            return Err(fresh::changed().nothing_ran());
        }
        self.check.basis = findings.basis;
        Ok(())
    }

    /// Copies what the statement is about to drop.
    async fn prepare(&mut self, place: usize, accepted: Parsed<'a>) -> Result<Accepted<'a>, Failure> {
        let located = |failure| locate(self.part, place, failure);
        let accepted = accepted.map_err(|error| located(failure(&error)))?;
        if let Some(capture) = &mut self.capture {
            Box::pin(capture.before(self.part.text(place))).await.map_err(located)?;
        }
        Ok(accepted)
    }
}

/// Runs the statement, which is sent at the first poll. With the number in its command tag.
async fn perform(
    session: &Session,
    part: &Part<'_>,
    place: usize,
    accepted: Accepted<'_>,
    placing: Option<Placing>,
    mut capture: Option<&mut Capture<'_>>,
) -> Result<(Collector, u64), Failure> {
    let performing = async {
        let own = Collector::new(part.work.output, &accepted.columns);
        let mut collector = if part.work.transaction == Transaction::ReadOnly { own } else { own.unrepeatable() };
        let mut rows = match &placing {
            Some(placing) => Rows::of(session, &placing.sql).await.map_err(|error| failure(&error))?,
            None => accepted.start(session).await?,
        };
        while let Some(row) = rows.next().await? {
            if let Some(capture) = capture.as_mut().filter(|_| placing.is_some()) {
                capture.placed.note(&row);
            }
            if placing.as_ref().is_none_or(|placing| placing.returns_rows) {
                collector.push(cells(&row).take(accepted.columns.len()));
            }
        }
        Ok((collector, rows.count))
    };
    performing.await.map_err(|failure| locate(part, place, failure))
}

/// Says which statement of a script failed, and counts its position from the script's start.
fn locate(part: &Part<'_>, place: usize, mut failure: Failure) -> Failure {
    let (count, before) = (part.work.statements.len(), &part.permit.sql()[..part.work.statements[place].start]);
    failure.position = failure.position.map(|at| at + u32::try_from(before.chars().count()).unwrap_or_default());
    if count > 1 {
        let line = line_breaks(before) + 1;
        failure.message = format!("Statement {} of {count}, on line {line}: {}", place + 1, failure.message);
    }
    failure
}

type Parsed<'a> = Result<Accepted<'a>, tokio_postgres::Error>;
