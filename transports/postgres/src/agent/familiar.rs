//! Saves a round trip for a quick read whose shape the server has just described.
//!
//! Preparing a statement does two things: it proves that the text is one statement, and it gives the columns' types.
//! A [`Shape`] has the first by having no semicolon, and the second holds until something commits. No rows are kept.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ide99_core::sql::Shape;
use ide99_core::{Column, ErrorCode, Failure};

use super::statement::{Rows, failure};
use crate::connect::{Rollback, Session};

const MAX_SHAPES: usize = 256;
/// A slower read gains nothing, and a DBA who meets it in `pg_stat_activity` should see its text alone.
const QUICK: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Familiar(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// The guard's version of the database, at which all of `columns` were described.
    version: Arc<str>,
    columns: HashMap<String, Arc<[Column]>>,
}

impl Familiar {
    pub(super) fn columns(&self, version: &Arc<str>, shape: &Shape<'_>) -> Option<Arc<[Column]>> {
        self.at(version).columns.get(&shape.key).cloned()
    }

    /// `version` must have been read before the statement was prepared.
    pub(super) fn note(&self, version: &Arc<str>, shape: Shape<'_>, columns: Arc<[Column]>, took: Duration) {
        let mut known = self.at(version);
        if took > QUICK {
            known.columns.remove(&shape.key);
            return;
        }
        if known.columns.len() >= MAX_SHAPES {
            known.columns.clear();
        }
        known.columns.insert(shape.key, columns);
    }

    fn at(&self, version: &Arc<str>) -> MutexGuard<'_, Known> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.version != *version {
            *known = Known { version: version.clone(), columns: HashMap::new() };
        }
        known
    }
}

/// Sends the whole transaction as one message, in which the statement runs only if `begin` has.
///
/// `None` if it must go the long way after all, which also gives errors their true position.
pub(super) async fn start(
    session: &Session,
    begin: &str,
    shape: &Shape<'_>,
    columns: &[Column],
) -> Result<Option<Rows>, Failure> {
    let started = async {
        let mut rows = Rows::of(session, &format!("{begin}; {}\n; ROLLBACK", shape.statement)).await?;
        let is_as_described = rows.has_columns(columns).await?;
        Ok(is_as_described.then_some(rows))
    };
    started.await.or_else(|error| {
        drop(Rollback::on_drop(session.client()));
        Some(failure(&error)).filter(|failure| failure.code == ErrorCode::Timeout).map_or(Ok(None), Err)
    })
}
