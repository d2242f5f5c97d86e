//! Feeds the core's catalog walk, from a cache that is used only while nothing has committed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ide99_core::Failure;
use ide99_core::guard::{Facts, Findings, Lookup, walk};
use ide99_core::sql::Classification;

use super::catalog;
use super::statement::cells;
use crate::connect::Session;

const MAX_CACHED: usize = 20_000;

/// Equal answers show that no transaction has committed in between. A standby's snapshot does not list open
/// transactions, so its replay position is taken too.
const VERSION: &str = "SELECT pg_catalog.current_database(), pg_catalog.pg_current_snapshot(), \
    pg_catalog.pg_last_wal_replay_lsn(), pg_catalog.current_schemas(true), pg_catalog.pg_postmaster_start_time()";

/// Each answer with the version at which it was read.
type Cache = HashMap<Lookup, (Arc<str>, Arc<Facts>)>;

#[derive(Default)]
pub(super) struct Guard {
    cache: Mutex<Cache>,
    last_version: Mutex<Arc<str>>,
}

impl Guard {
    pub(super) async fn judge(&self, session: &Session, statement: &Classification) -> Result<Findings, Failure> {
        let (database, version) = version(session).await?;
        *self.last_version.lock().unwrap_or_else(PoisonError::into_inner) = version.clone();
        let mut fetched: HashMap<Lookup, Arc<Facts>> = HashMap::new();
        loop {
            let mut wanted = BTreeSet::new();
            let findings = {
                let cache = self.cache();
                // An outdated answer still shows what to ask next, so that one round trip rechecks the whole walk.
                walk(statement, |lookup| {
                    fetched.get(lookup).cloned().or_else(|| {
                        let cached = cache.get(lookup);
                        if cached.is_none_or(|(read_at, _)| *read_at != version) {
                            wanted.insert(lookup.clone());
                        }
                        cached.map(|(_, facts)| facts.clone())
                    })
                })
            };
            if wanted.is_empty() {
                return Ok(Findings { database, ..findings });
            }
            let answers = catalog::fetch(session, wanted.into_iter().collect()).await?;
            let mut cache = self.cache();
            if cache.len() + answers.len() > MAX_CACHED {
                cache.clear();
            }
            cache.extend(
                answers
                    .iter()
                    .take(MAX_CACHED)
                    .map(|(lookup, facts)| (lookup.clone(), (version.clone(), facts.clone()))),
            );
            fetched.extend(answers);
        }
    }

    /// The version at which the latest call was judged.
    pub(super) fn last_version(&self) -> Arc<str> {
        self.last_version.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn version(session: &Session) -> Result<(String, Arc<str>), Failure> {
    let rows = session.probe(VERSION).await?;
    let values: Vec<&str> = rows.iter().flat_map(cells).map(Option::unwrap_or_default).collect();
    Ok((values.first().copied().unwrap_or_default().to_owned(), values.join("\n").into()))
}
