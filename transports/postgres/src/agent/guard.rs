//! Feeds the core's catalog walk, from a cache that is used only while nothing has committed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ide99_core::Failure;
use ide99_core::guard::{Facts, Findings, Lookup, Situation, Terms, walk};
use ide99_core::hidden::{Catalog, Pins};
use ide99_core::sql::Classification;

use super::catalog;
use super::situation::Watch;
use crate::connect::Session;

const MAX_CACHED: usize = 20_000;

/// Each answer with the situation in which it was read.
type Cache = HashMap<Lookup, (Arc<Situation>, Arc<Facts>)>;

#[derive(Default)]
pub(super) struct Guard {
    cache: Mutex<Cache>,
    pub watch: Watch,
    /// The columns that have been found hidden, so that they stay so when they are renamed.
    pins: Mutex<Pins>,
}

impl Guard {
    pub(super) async fn judge(
        &self,
        session: &Session,
        statement: &Classification,
        terms: &Terms,
    ) -> Result<Findings, Failure> {
        let now = self.watch.look(session).await?;
        self.consult(&now, session, |seen, catalog| walk(statement, &now, (terms, seen), catalog)).await
    }

    /// Asks the core until the catalog has had every answer that it wants. `now` must be from a look just before.
    pub(super) async fn consult<T>(
        &self,
        now: &Arc<Situation>,
        session: &Session,
        ask: impl Fn(&Pins, &mut Catalog<'_>) -> T,
    ) -> Result<T, Failure> {
        let is_current = |then: &Situation| now.version.is_some() && then.version == now.version;
        let mut fetched: HashMap<Lookup, Arc<Facts>> = HashMap::new();
        loop {
            let mut wanted = BTreeSet::new();
            let found = {
                let (cache, seen) = (self.cache(), self.pins());
                // An outdated answer still shows what to ask next, so that one round trip rechecks the whole walk.
                ask(&seen, &mut |lookup| {
                    fetched.get(lookup).cloned().or_else(|| {
                        let cached = cache.get(lookup);
                        if !cached.is_some_and(|(then, _)| is_current(then)) {
                            wanted.insert(lookup.clone());
                        }
                        cached.map(|(_, facts)| facts.clone())
                    })
                })
            };
            if wanted.is_empty() {
                return Ok(found);
            }
            let answers = catalog::fetch(session, wanted.into_iter().collect()).await?;
            let mut cache = self.cache();
            if cache.len() + answers.len() > MAX_CACHED {
                cache.clear();
            }
            let kept = answers.iter().take(MAX_CACHED);
            cache.extend(kept.map(|(lookup, facts)| (lookup.clone(), (now.clone(), facts.clone()))));
            fetched.extend(answers);
        }
    }

    /// For when the server has shown an answer to be outdated, whatever its version says.
    pub(super) fn distrust_cache(&self) {
        let unknown = Arc::new(Situation::default());
        self.cache().values_mut().for_each(|(then, _)| *then = unknown.clone());
    }

    pub(super) fn pin(&self, pins: &Pins) {
        self.pins().extend(pins.iter().cloned());
    }

    fn pins(&self) -> MutexGuard<'_, Pins> {
        self.pins.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
