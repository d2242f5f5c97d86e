//! Showing the person what their statements would do, and holding the statements to it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use ide99_core::person::{Occasion, PersonPermit, Review};
use ide99_core::sql::{self, Part};
use ide99_core::{ErrorCode, Failure};
use ide99_postgres::console::BoundRun;

use super::aside::cancelled;
use super::{Fault, Session, Work, pointed_at};
use crate::{RunEvent, SessionJob};

pub(super) enum Reviewed {
    /// With the last statement's row count.
    Ran(Option<u64>),
    /// The statements are to run as usual.
    Unbound,
}

impl Session {
    pub(super) async fn review(
        &mut self,
        (mut review, occasion): (Review, Occasion),
        (script, statements): (&str, &[(Part, PersonPermit)]),
        started: &mut Instant,
    ) -> Result<Reviewed, Fault> {
        loop {
            let given_up =
                if review.has_run() { "It did more than was shown, and was rolled back." } else { "Nothing ran." };
            let given_up = || (0..0, Failure::new(ErrorCode::Cancelled, given_up));
            if !self.look(&mut review, occasion).await.ok_or_else(given_up)? {
                return Ok(Reviewed::Unbound);
            }
            self.tell(RunEvent::Review(Arc::new(review.shown())));
            let Some(SessionJob::Approve { rows }) = self.jobs.recv().await else { return Err(given_up()) };
            *started = Instant::now();
            let Some(approval) = review.approve(rows) else { return Ok(Reviewed::Unbound) };
            let (own, database) = (&statements[approval.places.clone()], self.database.clone());
            let permits = own.iter().map(|(_, permit)| permit).collect();
            let mut run = BoundRun {
                permits,
                approval: &approval,
                database: &database,
                done: Vec::new(),
                breach: None,
                is_unmeasured: false,
            };
            let result = self.execute(Work::Bound(&mut run), Some(own.len() - 1)).await;
            match (result, run.breach) {
                (Ok((last, _)), _) => {
                    for ((part, _), done) in own.iter().zip(run.done) {
                        self.tell(RunEvent::Done(sql::summary(&script[part.span.clone()]), done));
                    }
                    return Ok(Reviewed::Ran(last.rows));
                }
                (Err(_), Some(changes)) => review.rolled_back(changes, approval),
                (Err(failure), None) if run.is_unmeasured => {
                    let texts: Vec<_> = statements.iter().map(|(part, _)| &script[part.span.clone()]).collect();
                    let unbound = Review::of(&texts, &self.target, self.console.caveats(), self.row_limit);
                    review = unbound.ok_or((0..0, failure))?;
                }
                (Err(failure), None) => {
                    let failed = own.get(run.done.len()).or(own.last()).map_or(0..0, |(part, _)| part.span.clone());
                    return Err((pointed_at(script, failed, "", &failure), failure));
                }
            }
        }
    }

    /// False for an agent's text that only reads, which is not asked about. `None` if the person cancels.
    async fn look(&mut self, review: &mut Review, occasion: Occasion) -> Option<bool> {
        if !review.can_be_looked_at() {
            review.go_by_text(None);
            return Some(true);
        }
        let may_pass = occasion == Occasion::Proposal && review.only_reads();
        if !may_pass {
            self.tell(RunEvent::Review(Arc::new(review.shown())));
        }
        let database = &self.database;
        let looking = async {
            match database.inspect(review.permit()).await {
                Ok(findings) => review.take_findings(findings),
                Err(failure) => {
                    review.go_by_text(Some(failure.message));
                    return true;
                }
            }
            if may_pass && review.only_reads() {
                return false;
            }
            let latest = Mutex::new(None);
            database
                .preview(review.permit(), |it| *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(it))
                .await;
            latest
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner)
                .into_iter()
                .for_each(|it| review.take_impact(it));
            true
        };
        let asks = tokio::select! {
            asks = Box::pin(looking) => Some(asks),
            () = cancelled(&mut self.jobs) => None,
        };
        self.database.rest();
        asks
    }
}
