//! One tab's database session: runs scripts, streams their rows, and stops when told.

use std::ops::Range;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant, SystemTime};

use ide99_core::person::{self, Gate, PersonPermit};
use ide99_core::{ErrorCode, Failure, Target, sql};
use ide99_postgres::console::{Console, Output};
use ide99_profile::HistoryEntry;
use tokio::sync::mpsc::{self, UnboundedReceiver};

use crate::outbox::Outbox;
use crate::{Done, Purpose, RunEvent, SessionJob, StoreJob, TabId, Table, Transaction, Update, plan};

/// How often the window hears of new rows.
const REFRESH: Duration = Duration::from_millis(50);
const MOST_NOTICES: usize = 1000;

pub(crate) struct Session {
    pub tab: TabId,
    pub target: Target,
    pub console: Console,
    pub jobs: UnboundedReceiver<SessionJob>,
    pub outbox: Outbox,
    pub store: Sender<StoreJob>,
    /// Fetching pauses each time a result has grown by this many bytes.
    pub memory: usize,
}

/// The bytes of the script to point at, and what went wrong there.
type Fault = (Range<usize>, Failure);

impl Session {
    pub(crate) async fn serve(mut self) {
        while let Some(job) = self.jobs.recv().await {
            let SessionJob::Run(script, purpose) = job else { continue };
            let mut started = Instant::now();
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

    fn tell(&self, event: RunEvent) {
        self.outbox.send(Update::Run(self.tab, event));
    }

    /// Stops at the first failure. Returns the last statement's row count.
    async fn run(&mut self, script: &str, purpose: Purpose, started: &mut Instant) -> Result<Option<u64>, Fault> {
        let prefix = match purpose {
            Purpose::Execute => "",
            Purpose::Explain => "EXPLAIN (FORMAT JSON) ",
            Purpose::Analyze => "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ",
        };
        let statements = self.admit(script, prefix).await?;
        *started = Instant::now();
        let mut rows = None;
        for (number, (range, permit)) in statements.into_iter().enumerate() {
            let fault = |failure: Failure| (pointed_at(script, range.clone(), prefix, &failure), failure);
            if purpose == Purpose::Execute {
                let (done, _) = self.execute(permit, Some(number)).await.map_err(fault)?;
                rows = done.rows;
                self.tell(RunEvent::Done(sql::summary(&script[range]), done));
            } else {
                let plan = self.explain(permit, purpose).await.map_err(fault)?;
                self.tell(RunEvent::Plan(Box::new(plan)));
            }
        }
        Ok(rows)
    }

    /// Puts the whole script through the core's gate first, so that a refusal never leaves it half done.
    async fn admit(&mut self, script: &str, prefix: &str) -> Result<Vec<(Range<usize>, PersonPermit)>, Fault> {
        let (mut gates, mut dangerous, mut reasons) = (Vec::new(), Vec::new(), Vec::new());
        for range in sql::split(script) {
            let gate = person::gate(&format!("{prefix}{}", &script[range.clone()]), &self.target);
            match &gate {
                Gate::Refuse(why) => return Err((range, Failure::new(ErrorCode::Refused, why))),
                Gate::Confirm(confirmation) => {
                    dangerous.push(confirmation.sql().to_owned());
                    reasons.extend_from_slice(confirmation.reasons());
                }
                Gate::Run(_) => {}
            }
            gates.push((range, gate));
        }
        if !dangerous.is_empty() {
            reasons.dedup();
            self.tell(RunEvent::Confirm { sql: dangerous.join(";\n"), reasons });
            if !matches!(self.jobs.recv().await, Some(SessionJob::Confirm)) {
                return Err((0..0, Failure::new(ErrorCode::Cancelled, "Nothing ran.")));
            }
        }
        let permit = |(range, gate)| match gate {
            Gate::Run(permit) => Some((range, permit)),
            Gate::Confirm(confirmation) => Some((range, confirmation.confirm())),
            Gate::Refuse(_) => None,
        };
        Ok(gates.into_iter().filter_map(permit).collect())
    }

    async fn explain(&mut self, permit: PersonPermit, purpose: Purpose) -> Result<plan::Plan, Failure> {
        let (before, after): (&[&str], &[&str]) = match (purpose, self.console.transaction()) {
            (Purpose::Analyze, Transaction::Idle) => (&["BEGIN"], &["ROLLBACK"]),
            (Purpose::Analyze, _) => (&["SAVEPOINT ide99_plan"], &["ROLLBACK TO ide99_plan", "RELEASE ide99_plan"]),
            _ => (&[], &[]),
        };
        self.control(before).await?;
        let result = self.execute(permit, None).await;
        let undone = self.control(after).await;
        let (_, table) = result?;
        undone?;
        plan::analyze(table.cell(0, 0).unwrap_or_default())
    }

    /// Statements of our own, which a cancel must not skip.
    async fn control(&mut self, statements: &[&str]) -> Result<(), Failure> {
        for statement in statements {
            let Gate::Run(permit) = person::gate(statement, &self.target) else {
                return Err(Failure::new(ErrorCode::Refused, format!("{statement} is not allowed here.")));
            };
            let (sender, mut output) = mpsc::channel(1);
            let drain = async { while output.recv().await.is_some() {} };
            tokio::join!(self.console.run(permit, sender), drain).0?;
        }
        Ok(())
    }

    /// Shows the rows as they come, under `number`, if there is one.
    async fn execute(&mut self, permit: PersonPermit, number: Option<usize>) -> Result<(Done, Table), Failure> {
        let Self { console, jobs, outbox, tab, memory, .. } = self;
        let tell = |event| outbox.send(Update::Run(*tab, event));
        let show = |table: &Option<Table>| {
            number.zip(table.clone()).map(|(number, table)| tell(RunEvent::Rows(number, table)))
        };
        let (sender, mut output) = mpsc::channel(2);
        let (mut table, mut cancelled) = (None::<Table>, false);
        let receive = async {
            let (mut room, mut unseen, mut notices) = (*memory, false, 0);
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
                        Some(SessionJob::Run(..) | SessionJob::Confirm) => {}
                    },
                    _ = refresh.tick(), if unseen => {
                        show(&table);
                        unseen = false;
                    }
                    next = output.recv(), if room > 0 || cancelled => match next {
                        Some(Output::Columns(columns)) => (table, unseen) = (Some(Table::new(columns)), true),
                        Some(Output::Rows(batch)) => {
                            room = room.saturating_sub(batch.bytes());
                            table.get_or_insert_default().push(batch);
                            unseen = true;
                            if room == 0 && !cancelled {
                                show(&table);
                                tell(RunEvent::Paused);
                            }
                        }
                        Some(Output::Notice(notice)) if notices < MOST_NOTICES => {
                            notices += 1;
                            let lines = [Some(format!("{}: {}", notice.severity, notice.message)), notice.detail, notice.hint];
                            tell(RunEvent::Notice(lines.into_iter().flatten().collect::<Vec<_>>().join("\n")));
                        }
                        Some(Output::Notice(_)) => {}
                        None => break,
                    },
                }
            }
        };
        let (result, ()) = tokio::join!(console.run(permit, sender), receive);
        if let (Ok(done), Some(table)) = (&result, &mut table)
            && (!cancelled || done.rows == Some(table.row_count() as u64))
        {
            table.finish();
        }
        if result.is_ok() || table.as_ref().is_some_and(|table| table.row_count() > 0) {
            show(&table);
        }
        // The statement outran the cancel. The rest of the script must still not run.
        if let (Ok(done), true) = (&result, cancelled) {
            let message = format!("The statement had already finished ({}). Nothing after it ran.", done.tag);
            return Err(Failure::new(ErrorCode::Cancelled, message));
        }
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
