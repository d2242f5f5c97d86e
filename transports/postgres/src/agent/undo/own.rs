//! Keeping one of the person's own statements, on their own session and under their own settings.
//!
//! Nothing was promised, so the statement commits whatever could be kept.

use std::time::Duration;

use ide99_core::Failure;
use ide99_core::sql::quote_literal;
use ide99_core::undo::{Obstacle, OwnWrite, Placing, own_write};
use ide99_undo::{Author, Pending};

use super::{Capture, Placed};
use crate::agent::Database;
use crate::agent::catalog::array;
use crate::agent::write::measure::{self, Baseline, MEASURED, Measurement};
use crate::agent::write::{commit, query};
use crate::connect::Session;

/// The person can cancel the wait sooner.
const LONGEST_COMMIT: Duration = Duration::from_secs(600);

pub(crate) struct OwnCapture<'a> {
    capture: Capture<'a>,
    database: &'a Database,
    session: &'a Session,
    sql: &'a str,
    statements: &'a [&'a str],
    baseline: Baseline,
    pub placing: Option<Placing>,
}

impl<'a> OwnCapture<'a> {
    /// `Ok(None)` for a statement that is nothing to undo, and the obstacle for one that is only to be listed.
    pub(crate) async fn is_wanted(session: &Session, sql: &str) -> Result<Option<()>, Obstacle> {
        let exists = async |test: String| {
            let sql = format!("SELECT FROM pg_catalog.pg_proc WHERE oid OPERATOR(pg_catalog.>=) 16384 AND {test}");
            query(session, &sql).await.is_ok_and(|results| results.iter().any(|rows| !rows.is_empty()))
        };
        let is_called = |names: &[String]| {
            format!(
                "proname OPERATOR(pg_catalog.=) ANY ({})",
                quote_literal(&array(names.iter().map(|name| Some(&**name))))
            )
        };
        match own_write(sql) {
            OwnWrite::Ignored => Ok(None),
            OwnWrite::Listed(obstacle) => Err(obstacle),
            OwnWrite::Kept => Ok(Some(())),
            OwnWrite::KeptIfVolatile(names) => {
                Ok(exists(format!("{} AND provolatile OPERATOR(pg_catalog.=) 'v'", is_called(&names)))
                    .await
                    .then_some(()))
            }
            OwnWrite::KeptUnlessItCommits(name) => {
                let ends = quote_literal(r"\m(commit|rollback|call|do)\M");
                let may_commit =
                    exists(format!("{} AND prosrc OPERATOR(pg_catalog.~*) {ends}", is_called(&[name]))).await;
                if may_commit { Err(Obstacle::NoTransaction) } else { Ok(Some(())) }
            }
        }
    }

    /// Opens a transaction, which the caller must roll back after any error. `None` where undo is off.
    ///
    /// `sql` is what the person will see of it, and `statements` lead to its rows.
    pub(crate) async fn begin(
        database: &'a Database,
        session: &'a Session,
        sql: &'a str,
        statements: &'a [&'a str],
    ) -> Result<Option<Self>, Failure> {
        let Some(mut capture) = Capture::new(database, session, None) else { return Ok(None) };
        let (placing, check) = capture.placing(sql).filter(|_| statements == [sql]).unzip();
        let opening = format!("BEGIN{}; {}", super::isolation(statements), measure::opening("false"));
        let Ok(baseline) = query(session, &opening).await.and_then(Baseline::read) else {
            // A server that withholds its statistics must still run the person's statements.
            return query(session, "ROLLBACK").await.map(|_| None);
        };
        let checked = query(session, &check.unwrap_or_default()).await?;
        for statement in statements {
            capture.before(statement).await?;
        }
        Ok(Some(Self {
            capture,
            database,
            session,
            sql,
            statements,
            baseline,
            placing: placing.filter(|_| Capture::may_place(&checked)),
        }))
    }

    pub(crate) fn placed(&mut self) -> &mut Placed {
        &mut self.capture.placed
    }

    /// Runs what was deferred, and keeps the rows. Then the transaction is ready for [`Self::commit`].
    pub(crate) async fn keep(self) -> Result<Option<Pending>, Failure> {
        let closing = format!("SET CONSTRAINTS ALL IMMEDIATE; {}", measure::closing("ide99_before"));
        let measured = Measurement::read(&mut query(self.session, &closing).await?, &self.baseline)?;
        let has_written =
            measured.leaves().next().is_some() || measured.has_written_catalogs() || !measured.unmeasured().is_empty();
        if !has_written {
            return Ok(None);
        }
        let kept = self.capture.keep(Author::Person, self.sql, self.statements, &measured).await;
        self.database.rest();
        Ok(kept.pending)
    }

    pub(crate) async fn commit(session: &Session, pending: Option<Pending>) -> Result<(), Failure> {
        commit(session, &format!("ROLLBACK TO {MEASURED}; COMMIT"), LONGEST_COMMIT, pending.into_iter().collect()).await
    }
}
