//! What follows an approved call's last statement, sent right behind it.

use std::time::Duration;

use ide99_core::Failure;

use super::super::fresh::{self, Check};
use super::super::statement::{PIN_LEXING, idle_limit};
use super::measure::{self, Baseline, Measurement};
use super::{TIDY_UP, query};
use crate::connect::Session;

/// Deferred constraints and triggers run now, under the call's own settings, and in a dry run too.
const SETTLE: &str = "SET CONSTRAINTS ALL IMMEDIATE";
/// The reset also undoes how the connection was told to read text, which the queries after it rely on.
const KEEP_ENCODING: &str = "SELECT pg_catalog.set_config('client_encoding', 'SQL_ASCII', true)
    WHERE pg_catalog.getdatabaseencoding() OPERATOR(pg_catalog.=) 'SQL_ASCII'";

/// For a call that is rolled back, and so is not measured.
pub(super) async fn settle(session: &Session) -> Result<(), Failure> {
    query(session, SETTLE).await.map(drop)
}

pub(super) async fn measure(
    session: &Session,
    check: &Check,
    baseline: &Baseline,
    silence_limit: Duration,
) -> Result<Measurement, Failure> {
    let settling = format!(
        "{SETTLE}; {TIDY_UP}; {PIN_LEXING}; {KEEP_ENCODING}; {}; {}; SAVEPOINT ide99_settled",
        idle_limit(silence_limit),
        measure::DEFINITIONS_WRITTEN
    );
    // A statement may also have waited halfway, for a row or for a table that a trigger names.
    let checking = check.lookups(session);
    let closing = format!("ROLLBACK TO ide99_settled; RELEASE ide99_settled; {}", measure::closing("ALL"));
    let (settled, checked, closed) =
        tokio::join!(biased; query(session, &settling), query(session, &checking), query(session, &closing));
    let has_defined = baseline.has_defined_since(settled?)?;
    match checked {
        // The check cannot tell the call's own DDL from that of others.
        Err(failure) if fresh::is_stale(&failure) && has_defined => {}
        Err(failure) if fresh::is_stale(&failure) => return Err(fresh::changed()),
        checked => drop(checked?),
    }
    Measurement::read(&mut closed?, baseline)
}
