//! One tab's database session: runs scripts, streams their rows, and stops when told.

mod aside;
mod review;

use std::ops::Range;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant, SystemTime};

use ide99_core::person::{self, Gate, Occasion, PersonPermit, Review};
use ide99_core::reason::Reason;
use ide99_core::sql::{Part, PartKind};
use ide99_core::{Environment, ErrorCode, Failure, Target, sql};
use ide99_postgres::Database;
use ide99_postgres::console::{BoundRun, Console, Output};
use ide99_profile::HistoryEntry;
use tokio::sync::mpsc::error::TryRecvError;
use tokio::sync::mpsc::{self, UnboundedReceiver};

pub use self::aside::{Answer, Aside};
use self::review::Reviewed;
use crate::outbox::LinkOutbox;
use crate::progress::Progress;
use crate::{Done, LinkUpdate, Purpose, RunEvent, SessionJob, StoreJob, TabId, Table, Transaction, plan};

/// How often the window hears of new rows.
const REFRESH: Duration = Duration::from_millis(50);
/// How long the rollback after a measured plan may take. No cancel stops it.
const ROLLBACK_PATIENCE: Duration = Duration::from_secs(10);

/// A longer script is a load or a migration, which keeping each statement would slow down.
const MOST_KEPT_STATEMENTS: usize = 20;

pub(crate) struct Session {
    pub tab: TabId,
    pub target: Target,
    pub console: Console,
    /// What previews statements, and keeps their changed rows for an undo.
    pub database: Database,
    pub keeps_rows: bool,
    pub row_limit: u64,
    pub jobs: UnboundedReceiver<SessionJob>,
    pub outbox: LinkOutbox,
    pub store: Sender<StoreJob>,
    /// Fetching pauses each time a result has grown by this many bytes.
    pub memory: usize,
    pub idle_time: Duration,
    /// The person has cancelled this run. A statement may still have outrun that.
    pub is_cancelled: bool,
}

/// The bytes of the script to point at, and what went wrong there.
type Fault = (Range<usize>, Failure);

enum Work<'a, 'run> {
    /// With the rows of a COPY, and whether what it changes is kept.
    One(PersonPermit, &'a str, bool),
    Bound(&'a mut BoundRun<'run>),
}

/// A script's statements, and the review that must come before them.
type Admitted = (Vec<(Part, PersonPermit)>, Option<(Review, Occasion)>);

impl Session {
    pub(crate) async fn serve(mut self) {
        while let Some(job) = self.next_job().await {
            let mut started = Instant::now();
            let (script, purpose) = match job {
                SessionJob::Run(script, purpose) => (script, purpose),
                SessionJob::Aside(aside) => {
                    let answer = Box::pin(self.aside(aside)).await.unwrap_or_else(Answer::Failed);
                    self.tell(RunEvent::Aside(answer));
                    self.tell(RunEvent::Ended { transaction: self.console.transaction(), elapsed: started.elapsed() });
                    continue;
                }
                _ => continue,
            };
            self.is_cancelled = false;
            let result = self.run(&script, purpose, &mut started).await;
            let elapsed = started.elapsed();
            let _ = self.store.send(StoreJob::Remember(HistoryEntry {
                sql: script,
                connection: self.target.name.clone(),
                time: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
                duration_ms: elapsed.as_millis() as u64,
                rows: *result.as_ref().unwrap_or(&None),
                failed: result.is_err(),
            }));
            if let Err((place, failure)) = result {
                self.tell(RunEvent::Failed(place, failure));
            }
            self.tell(RunEvent::Ended { transaction: self.console.transaction(), elapsed });
        }
    }

    async fn next_job(&mut self) -> Option<SessionJob> {
        tokio::select! {
            job = self.jobs.recv() => job,
            never = self.console.make_way(self.idle_time) => match never {},
        }
    }

    fn was_cancelled(&mut self) -> bool {
        self.is_cancelled |= matches!(self.jobs.try_recv(), Ok(SessionJob::Cancel) | Err(TryRecvError::Disconnected));
        self.is_cancelled
    }

    fn tell(&self, event: RunEvent) {
        self.outbox.send(LinkUpdate::Run(self.tab, event));
    }

    /// Stops at the first failure. Returns the last statement's row count.
    async fn run(&mut self, script: &str, purpose: Purpose, started: &mut Instant) -> Result<Option<u64>, Fault> {
        let prefix = match purpose {
            Purpose::Execute | Purpose::Preview | Purpose::Proposal => "",
            Purpose::Explain => "EXPLAIN (FORMAT JSON) ",
            Purpose::Analyze => "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ",
        };
        let (statements, review) = self.admit(script, prefix, purpose).await?;
        *started = Instant::now();
        if let Some(review) = review
            && let Reviewed::Ran(rows) = Box::pin(self.review(review, (script, &statements), started)).await?
        {
            return Ok(rows);
        }
        let (mut rows, mut progress) = (None, Progress::new(statements.len(), self.console.transaction()));
        let is_kept =
            self.keeps_rows && self.target.environment == Environment::Prod && statements.len() <= MOST_KEPT_STATEMENTS;
        for (number, (Part { span, kind, end }, permit)) in statements.into_iter().enumerate() {
            let fault = |failure: Failure| (pointed_at(script, span.clone(), prefix, &failure), failure);
            if purpose.is_plan() {
                let plan = self.explain(permit, purpose).await.map_err(fault)?;
                self.tell(RunEvent::Plan(plan.into(), script[span].into()));
                continue;
            }
            let input = if let PartKind::Copy(rows) = kind { &script[rows] } else { "" };
            match self.execute(Work::One(permit, input, is_kept), Some(number)).await {
                Ok((done, _)) => {
                    rows = done.rows;
                    progress.succeeded(end, done.fate, self.console.transaction());
                    self.tell(RunEvent::Done(sql::summary(&script[span]), done));
                }
                Err(mut failure) => {
                    if number > 0 {
                        failure.message = failure.message.replace("Nothing ran.", "This statement did not run.");
                    }
                    let stop = progress.stop(span.clone(), self.console.transaction());
                    stop.into_iter().for_each(|stop| self.tell(RunEvent::Stopped(stop)));
                    return Err(fault(failure));
                }
            }
        }
        Ok(rows)
    }

    /// Puts the whole script through the core's gate first, so that a refusal never leaves it half done.
    async fn admit(&mut self, script: &str, prefix: &str, purpose: Purpose) -> Result<Admitted, Fault> {
        let (mut gates, mut dangerous, mut reasons) = (Vec::new(), Vec::new(), Vec::new());
        let cancelled = || (0..0, Failure::new(ErrorCode::Cancelled, "Nothing ran."));
        for part in sql::parts(script) {
            let refused = |why: &str| (part.span.clone(), Failure::new(ErrorCode::Refused, why).nothing_ran());
            if let PartKind::Unusable(why) = &part.kind {
                return Err(refused(why));
            } else if script[part.span.start..part.end].contains('\0') {
                return Err(refused("SQL cannot contain a NUL character."));
            }
            let gate = person::gate(&format!("{prefix}{}", &script[part.span.clone()]), &self.target);
            match &gate {
                Gate::Refuse(why) => return Err(refused(why)),
                Gate::Confirm(confirmation) => {
                    dangerous.push(confirmation.sql().to_owned());
                    reasons.extend_from_slice(confirmation.reasons());
                }
                Gate::Run(_) => {}
            }
            gates.push((part, gate));
            // A dump may take seconds to judge, on the thread that every tab shares.
            tokio::task::coop::consume_budget().await;
            if self.was_cancelled() {
                return Err(cancelled());
            }
        }
        let texts: Vec<_> = gates.iter().map(|(part, _)| &script[part.span.clone()]).collect();
        let occasion = match purpose {
            Purpose::Execute => Some(Occasion::Own),
            Purpose::Preview => Some(Occasion::Asked),
            Purpose::Proposal => Some(Occasion::Proposal),
            Purpose::Explain | Purpose::Analyze => None,
        };
        let occasion = occasion.filter(|occasion| occasion.wants_review(&texts, &self.target));
        let review = occasion
            .and_then(|it| Some((Review::of(&texts, &self.target, self.console.caveats(), self.row_limit)?, it)));
        // A script that is too long to preview is still asked about.
        if review.is_none() && (occasion.is_some() || !dangerous.is_empty()) {
            dangerous.extend(texts.first().filter(|_| dangerous.is_empty()).map(|first| sql::summary(first)));
            reasons.extend(occasion.map(|_| Reason::TooLong { bytes: script.len() }));
            reasons.dedup();
            self.tell(RunEvent::Confirm { sql: dangerous.join(";\n"), reasons });
            if !matches!(self.jobs.recv().await, Some(SessionJob::Confirm)) {
                return Err(cancelled());
            }
        }
        let permit = |(part, gate)| match gate {
            Gate::Run(permit) => Some((part, permit)),
            Gate::Confirm(confirmation) => Some((part, confirmation.confirm())),
            Gate::Refuse(_) => None,
        };
        Ok((gates.into_iter().filter_map(permit).collect(), review))
    }

    async fn explain(&mut self, permit: PersonPermit, purpose: Purpose) -> Result<plan::Plan, Failure> {
        let (before, after): (_, &[&str]) = match (purpose, self.console.transaction()) {
            (Purpose::Analyze, Transaction::Idle) => (Some("BEGIN"), &["ROLLBACK"]),
            (Purpose::Analyze, _) => (Some("SAVEPOINT ide99_plan"), &["ROLLBACK TO ide99_plan", "RELEASE ide99_plan"]),
            _ => (None, &[]),
        };
        if let Some(before) = before {
            self.execute(Work::One(self.own_statement(before)?, "", false), None).await?;
        }
        let result = self.execute(Work::One(permit, "", false), None).await;
        let Ok(undone) = tokio::time::timeout(ROLLBACK_PATIENCE, self.undo(after)).await else {
            self.console.hang_up();
            let message = "The server did not answer, so the connection was closed and its transaction rolled back.";
            return Err(Failure::new(ErrorCode::NoConnection, message));
        };
        undone?;
        plan::analyze(result?.1.cell(0, 0).unwrap_or_default())
    }

    fn own_statement(&self, statement: &str) -> Result<PersonPermit, Failure> {
        match person::gate(statement, &self.target) {
            Gate::Run(permit) => Ok(permit),
            _ => Err(Failure::new(ErrorCode::Refused, format!("{statement} is not allowed here."))),
        }
    }

    /// Statements of our own, which a cancel must not skip. A lost connection has undone everything by itself.
    async fn undo(&mut self, statements: &[&str]) -> Result<(), Failure> {
        for statement in statements {
            if self.console.transaction() != Transaction::Idle {
                let (permit, (sender, mut output)) = (self.own_statement(statement)?, mpsc::channel(1));
                let drain = async { while output.recv().await.is_some() {} };
                tokio::join!(self.console.run(permit, "", sender), drain).0?;
            }
        }
        Ok(())
    }

    /// Shows the rows as they come, under `number`, if there is one.
    async fn execute(&mut self, work: Work<'_, '_>, number: Option<usize>) -> Result<(Done, Table), Failure> {
        if self.was_cancelled() {
            return Err(Failure::new(ErrorCode::Cancelled, "Cancelled. Nothing ran."));
        }
        let Self { console, jobs, outbox, tab, memory, database, .. } = self;
        let tell = |event| outbox.send(LinkUpdate::Run(*tab, event));
        let show = |table: &Option<Table>| {
            number.zip(table.clone()).map(|(number, table)| tell(RunEvent::Rows(number, table)))
        };
        let (sender, mut output) = mpsc::channel(2);
        let (mut table, mut cancelled) = (None::<Table>, false);
        let receive = async {
            let (mut room, mut unseen) = (*memory, false);
            let mut refresh = tokio::time::interval(REFRESH);
            refresh.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
            refresh.reset();
            loop {
                tokio::select! {
                    biased;
                    job = jobs.recv(), if !cancelled => match job {
                        Some(SessionJob::FetchMore) => room = *memory,
                        Some(SessionJob::Cancel) | None => {
                            output.close();
                            cancelled = true;
                        }
                        Some(SessionJob::Run(..) | SessionJob::Aside(_) | SessionJob::Confirm | SessionJob::Approve { .. }) => {}
                    },
                    _ = refresh.tick(), if unseen => {
                        show(&table);
                        unseen = false;
                    }
                    next = output.recv(), if room > 0 || cancelled => match next {
                        Some(Output::Columns(columns)) => (table, unseen) = (Some(Table::new(columns)), true),
                        Some(about @ (Output::Origins(_) | Output::Types(_))) => table.get_or_insert_default().take(about),
                        Some(Output::Rows(batch)) => {
                            room = room.saturating_sub(batch.bytes());
                            table.get_or_insert_default().push(batch);
                            unseen = true;
                            if room == 0 && !cancelled {
                                show(&table);
                                tell(RunEvent::Paused);
                            }
                        }
                        Some(Output::Notice(notice)) => {
                            let lines = [Some(format!("{}: {}", notice.severity, notice.message)), notice.detail, notice.hint];
                            tell(RunEvent::Notice(lines.into_iter().flatten().collect::<Vec<_>>().join("\n")));
                        }
                        Some(Output::NoticesLeftOut(count)) => tell(RunEvent::NoticesLeftOut(count)),
                        None => break,
                    },
                }
            }
        };
        let running = async {
            match work {
                Work::One(permit, input, is_kept) => {
                    console.run_kept(permit, input, sender, is_kept.then_some(&*database)).await
                }
                Work::Bound(run) => console.run_bound(run, sender).await,
            }
        };
        let (result, ()) = tokio::join!(running, receive);
        if let (Ok(done), Some(table)) = (&result, &mut table)
            && (!cancelled || done.rows == Some(table.row_count() as u64))
        {
            table.set_complete(true);
        }
        if result.is_ok() || table.as_ref().is_some_and(|table| table.row_count() > 0) {
            show(&table);
        }
        self.is_cancelled = cancelled;
        Ok((result?, table.unwrap_or_default()))
    }
}

/// The token or dotted name that the server points at, or else the whole statement.
fn pointed_at(script: &str, statement: Range<usize>, prefix: &str, failure: &Failure) -> Range<usize> {
    let Some(position) = failure.position.and_then(|position| (position as usize).checked_sub(prefix.len() + 1)) else {
        return statement;
    };
    let text = &script[statement.clone()];
    let offset = text.char_indices().nth(position).map_or(text.len().saturating_sub(1), |(offset, _)| offset);
    let mut tokens = sql::lex(text).skip_while(|token| token.end <= offset);
    let Some(mut name) = tokens.next() else { return statement };
    while let (Some(dot), Some(part)) = (tokens.next(), tokens.next())
        && &text[dot.start..dot.end] == "."
    {
        name.end = part.end;
    }
    statement.start + name.start..statement.start + name.end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_counts_characters_of_the_statement_that_it_was_sent() {
        let script = "SELECT 1; SELECT 'имя', t.no FROM";
        let at = |prefix, position| {
            let failure = Failure { position, ..Failure::new(ErrorCode::SqlError, "") };
            &script[pointed_at(script, 10..script.len(), prefix, &failure)]
        };
        assert_eq!([at("", Some(15)), at("EXPLAIN ", Some(23)), at("", Some(24))], ["t.no", "t.no", "FROM"]);
        assert_eq!(at("", None), &script[10..]);
    }
}
