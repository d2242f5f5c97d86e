//! Feeds the core's catalog walk, from a cache. What is older than the last commit is read again, or else checked by
//! the server when the call runs.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ide99_core::guard::{Facts, Findings, Lookup, Memory, Situation, Terms, walk};
use ide99_core::hidden::{Catalog, Pins};
use ide99_core::sql::Classification;
use ide99_core::{Failure, InspectPermit};

use super::catalog;
use super::situation::Watch;
use crate::connect::Session;

const MAX_CACHED: usize = 20_000;

/// Each answer with the situation in which it was read.
type Cache = HashMap<Lookup, (Arc<Situation>, Arc<Facts>)>;

/// A question to the core, given the pins so far.
pub(super) trait Ask<T>: Fn(&Pins, &mut Catalog<'_>) -> T {}

impl<T, F: Fn(&Pins, &mut Catalog<'_>) -> T> Ask<T> for F {}

#[derive(Default)]
pub(super) struct Guard {
    cache: Mutex<Cache>,
    pub watch: Watch,
    /// The columns that have been found hidden, so that they stay so when they are renamed.
    pins: Mutex<Pins>,
    memory: Mutex<Memory>,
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

    /// The same in one round trip, by asking for every fact again without first looking whether one may have changed.
    pub(super) async fn judge_afresh(
        &self,
        session: &Session,
        statement: &Classification,
    ) -> Result<Findings, Failure> {
        let (then, terms) = (self.situation(session).await?, Terms::default());
        self.settle(
            &Arc::default(),
            session,
            |_| false,
            |seen, catalog| walk(statement, &then, (&terms, seen), catalog),
        )
        .await
    }

    /// For a read that will have the server verify its facts.
    pub(super) async fn judge_from_memory(
        &self,
        session: &Session,
        statement: &Classification,
        terms: &Terms,
    ) -> Result<Findings, Failure> {
        let then = self.situation(session).await?;
        let findings = self.presume(session, |seen, catalog| walk(statement, &then, (terms, seen), catalog)).await?;
        Ok(Findings { is_presumed: true, ..findings })
    }

    async fn situation(&self, session: &Session) -> Result<Arc<Situation>, Failure> {
        match self.watch.remembered() {
            Some(then) => Ok(then),
            None => self.watch.look(session).await,
        }
    }

    /// Asks the core until the catalog has had every answer that it wants. `now` must be from a look just before.
    pub(super) async fn consult<T>(
        &self,
        now: &Arc<Situation>,
        session: &Session,
        ask: impl Ask<T>,
    ) -> Result<T, Failure> {
        self.settle(now, session, |then| now.version.is_some() && then.version == now.version, ask).await
    }

    /// The same with answers of any age, so that only what was never asked costs a round trip.
    pub(super) async fn presume<T>(&self, session: &Session, ask: impl Ask<T>) -> Result<T, Failure> {
        self.settle(&Arc::default(), session, |_| true, ask).await
    }

    /// The same, if there is no such thing.
    pub(super) fn recall<T>(&self, ask: impl Ask<T>) -> Option<T> {
        let (cache, mut is_whole) = (self.cache(), true);
        let found = ask(&self.pins(), &mut |lookup| {
            let facts = cache.get(lookup).map(|(_, facts)| facts.clone());
            is_whole &= facts.is_some();
            facts
        });
        is_whole.then_some(found)
    }

    /// Answers from these facts alone, if they are enough.
    pub(super) fn answer_from<T>(&self, facts: &[(Lookup, Arc<Facts>)], ask: impl Ask<T>) -> Option<T> {
        let (facts, mut is_whole): (HashMap<_, _>, _) =
            (facts.iter().map(|(lookup, facts)| (lookup, facts)).collect(), true);
        let found = ask(&self.pins(), &mut |lookup| {
            is_whole &= facts.contains_key(lookup);
            facts.get(lookup).map(|facts| Arc::clone(facts))
        });
        is_whole.then_some(found)
    }

    async fn settle<T>(
        &self,
        now: &Arc<Situation>,
        session: &Session,
        is_current: impl Fn(&Situation) -> bool,
        ask: impl Ask<T>,
    ) -> Result<T, Failure> {
        let mut fetched: HashMap<Lookup, Arc<Facts>> = HashMap::new();
        loop {
            let (mut wanted, mut has_new_names) = (BTreeSet::new(), false);
            let found = {
                let (cache, seen) = (self.cache(), self.pins());
                // An outdated answer still shows what to ask next, so that one round trip rechecks the whole walk.
                ask(&seen, &mut |lookup| {
                    fetched.get(lookup).cloned().or_else(|| {
                        let cached = cache.get(lookup);
                        if !cached.is_some_and(|(then, _)| is_current(then)) {
                            wanted.insert(lookup.clone());
                        }
                        has_new_names |= cached.is_none() && matches!(lookup, Lookup::Named { .. });
                        cached.map(|(_, facts)| facts.clone())
                    })
                })
            };
            if wanted.is_empty() {
                return Ok(found);
            }
            let answers = catalog::fetch(session, wanted.into_iter().collect(), has_new_names).await?;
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

    /// The question of how a call is judged in that situation.
    pub(super) fn about(&self, permit: &InspectPermit, situation: &Arc<Situation>) -> impl Ask<Findings> {
        move |seen: &Pins, catalog: &mut Catalog<'_>| {
            permit.judge(situation, seen, &mut self.memory.lock().unwrap_or_else(PoisonError::into_inner), catalog)
        }
    }

    fn pins(&self) -> MutexGuard<'_, Pins> {
        self.pins.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
