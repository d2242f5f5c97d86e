//! A statement of the person's in a transaction of ours, in which what it changes is kept for an undo.

use std::sync::Mutex;
use std::time::Duration;

use ide99_core::{ErrorCode, Failure};
use ide99_undo::{Author, Pending};
use tokio::sync::mpsc::Sender;
use tokio::time::timeout;

use super::statement::{Ended, Run, cancelled};
use super::{Output, Transaction};
use crate::Database;
use crate::agent::OwnCapture;
use crate::connect::Session;

const ROLLBACK_PATIENCE: Duration = Duration::from_secs(5);

/// `Err` once it has been given up and rolled back.
pub(super) async fn finish(run: Run<'_>, database: &Database) -> Result<Ended, Ended> {
    let (session, sql, output) = (run.session, run.permit.sql(), run.output);
    let statements = [sql];
    let opening = async {
        match OwnCapture::is_wanted(session, sql).await {
            Ok(Some(())) => OwnCapture::begin(database, session, sql, &statements).await.map(Ok),
            Ok(None) => Ok(Ok(None)),
            Err(obstacle) => Ok(Err(obstacle)),
        }
    };
    let mut capture = match ours(session, output, opening).await? {
        Ok(Some(capture)) => capture,
        unkept => {
            let ended = run.finish().await;
            if let (Ok(_), Err(obstacle), Some(keeper)) = (&ended.result, unkept, database.keeper()) {
                keeper.list(Author::Person, sql, obstacle).await;
            }
            return Ok(ended);
        }
    };
    let placing = capture.placing.take();
    let placing = placing.as_ref().map(|placing| (placing, Mutex::new(capture.placed())));
    let ended = Run { before: Transaction::Open, placing, ..run }.finish().await;
    let rows = succeeded(session, ended).await?;
    let pending = ours(session, output, capture.keep()).await?;
    Ok(commit(session, pending, output, rows).await)
}

/// The rows of a statement in our transaction, which is rolled back unless the statement has succeeded.
pub(super) async fn succeeded(session: &Session, ended: Ended) -> Result<u64, Ended> {
    match ended.result {
        Ok(rows) if ended.is_reusable => Ok(rows),
        Err(failure) if ended.is_reusable => Err(roll_back(session, failure).await),
        result => {
            Err(Ended { result: result.and(Err(cancelled())), transaction: Transaction::Idle, is_reusable: false })
        }
    }
}

pub(super) async fn commit(session: &Session, pending: Option<Pending>, output: &Sender<Output>, rows: u64) -> Ended {
    let abandoned = async {
        output.closed().await;
        tokio::time::sleep(ROLLBACK_PATIENCE).await;
    };
    let result = tokio::select! {
        committed = OwnCapture::commit(session, pending) => committed.map(|()| rows),
        () = abandoned => Err(Failure::new(ErrorCode::NoConnection, "The server did not answer COMMIT, so the connection was closed.")),
    };
    match result {
        Err(failure) if failure.code == ErrorCode::OutcomeUnknown => {
            Ended { result: Err(failure), transaction: Transaction::Idle, is_reusable: false }
        }
        Err(failure) if failure.code != ErrorCode::NoConnection => roll_back(session, failure).await,
        result => Ended { result, transaction: Transaction::Idle, is_reusable: true },
    }
}

/// One of our own steps, which the person can cancel.
pub(super) async fn ours<T>(
    session: &Session,
    output: &Sender<Output>,
    step: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Ended> {
    tokio::select! {
        biased;
        () = output.closed() => Err(interrupt(session).await),
        done = step => match done {
            Ok(value) => Ok(value),
            Err(failure) => Err(roll_back(session, failure).await),
        },
    }
}

/// Cancels one of our own statements. The rollback queues behind whatever of them is still to run.
async fn interrupt(session: &Session) -> Ended {
    let is_reusable = session.canceller().cancel().await;
    let ended = roll_back(session, cancelled()).await;
    Ended { is_reusable: is_reusable && ended.is_reusable, ..ended }
}

pub(super) async fn roll_back(session: &Session, cause: Failure) -> Ended {
    let rolled_back = timeout(ROLLBACK_PATIENCE, session.client().batch_execute("ROLLBACK")).await;
    let is_reusable = rolled_back.is_ok_and(|answer| answer.is_ok());
    Ended { result: Err(cause), transaction: Transaction::Idle, is_reusable }
}
