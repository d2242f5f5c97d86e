//! Saves a round trip for a quick read whose shape the server has just described.
//!
//! Preparing a statement does two things: it proves that the text is one statement, and it gives the columns' types.
//! A [`Shape`] has the first by having no semicolon, and the second holds until something commits. No rows are kept.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ide99_core::sql::Shape;
use ide99_core::{Column, ErrorCode};

use super::fresh::{self, Prelude};
use super::statement::{Rows, Unaccepted, failure};
use crate::connect::Session;

const MAX_SHAPES: usize = 256;
/// A slower read gains nothing, and a DBA who meets it in `pg_stat_activity` should see its text alone.
const QUICK: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Familiar(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// The guard's version of the database, at which all of `columns` were described.
    version: String,
    columns: HashMap<String, Arc<[Column]>>,
}

impl Familiar {
    pub(super) fn columns(&self, version: &str, shape: &Shape<'_>) -> Option<Arc<[Column]>> {
        self.at(version).columns.get(&shape.key).cloned()
    }

    /// `version` must have been read before the statement was prepared.
    pub(super) fn note(&self, version: &str, shape: Shape<'_>, columns: Arc<[Column]>, took: Duration) {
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

    fn at(&self, version: &str) -> MutexGuard<'_, Known> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.version != version {
            *known = Known { version: version.to_owned(), columns: HashMap::new() };
        }
        known
    }
}

/// Sends one message, in which the statement runs only if the prelude has.
///
/// `None` if it must go the long way after all, which also gives errors their true position.
pub(super) async fn start(
    session: &Session,
    prelude: &Prelude,
    shape: &Shape<'_>,
    columns: &[Column],
) -> Result<Option<Rows>, Unaccepted> {
    let started = async {
        let mut rows = Rows::of(session, &format!("{}; {}", prelude.sql, shape.statement)).await?;
        let is_as_described = rows.has_columns(prelude.results, columns).await?;
        Ok(is_as_described.then_some(rows))
    };
    started.await.or_else(|error| match failure(&error) {
        failure if failure.code == ErrorCode::Timeout || fresh::is_stale(&failure) => Err(Unaccepted::Prelude(error)),
        _ => Ok(None),
    })
}
