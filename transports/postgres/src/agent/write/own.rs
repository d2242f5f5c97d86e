//! The person's reviewed statements, measured on their own session as an agent's are on one of ours.

use std::time::Duration;

use ide99_core::Failure;
use ide99_core::bound::{Bound, Changes, StatementChange};
use ide99_core::undo::{Placing, Recovery};
use ide99_undo::{Author, Pending};

use super::listed::{self, Listed};
use super::measure::{self, Baseline, Measurement};
use super::{query, sweeps};
use crate::agent::Database;
use crate::agent::undo::{self, Capture, Kept, Placed};
use crate::connect::Session;

/// For counting a table of which much was taken.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct OwnWrite<'a> {
    session: &'a Session,
    bound: &'a Bound,
    statements: &'a [&'a str],
    baseline: Baseline,
    capture: Option<Capture<'a>>,
    listed: Listed<'a>,
    done: Vec<StatementChange>,
}

impl<'a> OwnWrite<'a> {
    /// Opens a transaction, which the caller must roll back after any error.
    pub(crate) async fn begin(
        database: &'a Database,
        session: &'a Session,
        bound: &'a Bound,
        statements: &'a [&'a str],
    ) -> Result<Self, Failure> {
        let capture = Capture::new(database, session, bound.recovery());
        let isolation = if capture.is_some() { undo::isolation(statements) } else { "" };
        let baseline =
            Baseline::read(query(session, &format!("BEGIN{isolation}; {}", measure::opening("false"))).await?)?;
        Ok(Self { session, bound, statements, baseline, capture, listed: Listed::default(), done: Vec::new() })
    }

    /// Prepares for the next statement, and returns it as it should run, if that differs.
    pub(crate) async fn before(&mut self) -> Result<Option<Placing>, Failure> {
        let (sql, listings) = (self.statements[self.done.len()], self.bound.listings(self.done.len()));
        let (placing, check) = self.capture.as_ref().and_then(|capture| capture.placing(sql)).unzip();
        let noted = query(self.session, &(listed::before(listings) + &check.unwrap_or_default())).await?;
        self.listed = Listed::note(listings, &noted)?;
        if let Some(capture) = &mut self.capture {
            capture.before(sql).await?;
        }
        Ok(placing.filter(|_| Capture::may_place(&noted)))
    }

    pub(crate) fn placed(&mut self) -> Option<&mut Placed> {
        self.capture.as_mut().map(|capture| &mut capture.placed)
    }

    pub(crate) async fn after(&mut self, rows: u64) -> Result<(), Failure> {
        let unlisted = self.listed.unlisted(&query(self.session, &self.listed.after()).await?, rows)?;
        self.done.push(StatementChange { rows, unlisted });
        Ok(())
    }

    /// Runs what was deferred, measures, and keeps the rows if they are within the bound.
    pub(crate) async fn measure(self) -> Result<(Changes, Option<Pending>), Failure> {
        let closing = format!("SET CONSTRAINTS ALL IMMEDIATE; {}", measure::closing("ide99_before"));
        let measured = Measurement::read(&mut query(self.session, &closing).await?, &self.baseline)?;
        let changes = sweeps::changes(self.session, self.bound, &measured, LOCK_PATIENCE).await?;
        let changes = Changes { statements: self.done, ..changes };
        let (recovery, pending) = match self.capture {
            Some(capture) if self.bound.is_worth_keeping(&changes) => {
                let sql = self.statements.join(";\n");
                let Kept { recovery, pending } = capture.keep(Author::Person, &sql, self.statements, &measured).await;
                (Some(recovery), pending)
            }
            capture => (capture.and_then(|it| it.plain_obstacle(&measured)).map(Recovery::Lost), None),
        };
        Ok((Changes { recovery, ..changes }, pending))
    }
}
