//! Questions about hidden columns that are not about an agent's statement.

use std::sync::Arc;

use ide99_core::desk::LastResult;
use ide99_core::guard::{Facts, Lookup, Situation};
use ide99_core::hidden::{Catalog, Clearance, Hidden, Mask, Pins, Rules, Screen, Survey};
use ide99_core::{Failure, Permit};

use super::{Database, in_time};
use crate::connect::Session;

impl Database {
    /// For the person.
    pub async fn survey(&self, rules: &Rules) -> Result<Survey, Failure> {
        let survey = self.ask_apart(|_, seen, catalog| Survey::take(Screen::new(rules, seen), catalog)).await?;
        self.guard.pin(&survey.pins);
        Ok(survey)
    }

    /// What an editor tool may tell. Where the database cannot say, that is no value and no constant.
    pub async fn clear(&self, permit: &Permit, last: Option<&LastResult>) -> Clearance {
        let clearing = self.ask_apart(|now, seen, catalog| Clearance::of(last, now, (permit.hidden(), seen), catalog));
        let cleared = tokio::time::timeout(permit.silence_limit(), clearing).await;
        cleared.ok().and_then(Result::ok).unwrap_or_else(Clearance::none)
    }

    pub(super) async fn mask(&self, session: &Session, rules: &Rules) -> Mask {
        let mask = self.ask(session, |_, seen, catalog| Mask::of(Screen::new(rules, seen), catalog)).await;
        mask.unwrap_or(Mask::Everything)
    }

    /// It takes no round trip if the `facts`, which have just been read, are enough.
    pub(super) async fn hidden_in(
        &self,
        session: &Session,
        rules: &Rules,
        oids: &[u32],
        facts: &[(Lookup, Arc<Facts>)],
    ) -> Result<Vec<Arc<Hidden>>, Failure> {
        let screened = |seen: &Pins, catalog: &mut Catalog<'_>| {
            let mut screen = Screen::new(rules, seen);
            (oids.iter().filter_map(|oid| screen.of(*oid, catalog)).collect(), screen.pins)
        };
        let (hidden, pins) = match self.guard.answer_from(facts, screened) {
            Some(found) => found,
            None => self.ask(session, |_, seen, catalog| screened(seen, catalog)).await?,
        };
        self.guard.pin(&pins);
        Ok(hidden)
    }

    async fn ask_apart<T: Sync>(
        &self,
        ask: impl Fn(&Arc<Situation>, &Pins, &mut Catalog<'_>) -> T,
    ) -> Result<T, Failure> {
        in_time(async {
            let mut lease = self.pool.lease().await?;
            let mut answer = self.ask(&lease, &ask).await;
            if lease.replace_if_dead(&answer).await? {
                answer = self.ask(&lease, &ask).await;
            }
            lease.release();
            answer
        })
        .await
    }

    async fn ask<T>(
        &self,
        session: &Session,
        ask: impl Fn(&Arc<Situation>, &Pins, &mut Catalog<'_>) -> T,
    ) -> Result<T, Failure> {
        let now = self.guard.watch.look(session).await?;
        self.guard.consult(&now, session, |seen, catalog| ask(&now, seen, catalog)).await
    }
}
