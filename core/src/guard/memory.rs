//! Recent walks, which need not be made again while the catalog gives the same answers.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Facts, Findings, Lookup, Situation, Terms, walk};
use crate::Tier;
use crate::hidden::{Catalog, Pins};
use crate::sql::{Classification, KnownReads};

const MAX_WALKS: usize = 32;
/// A longer walk is not kept, as it would keep its facts in memory.
const MAX_LOOKUPS: usize = 2_000;

/// What the guard keeps between calls only to be quicker.
#[derive(Debug, Default)]
pub struct Memory {
    /// Texts that were given stand-ins.
    pub(crate) edited: KnownReads,
    walks: VecDeque<Walked>,
}

#[derive(Debug)]
struct Walked {
    statement: Classification,
    seen: Pins,
    /// In the order in which they were asked for.
    answers: Vec<(Lookup, Arc<Facts>)>,
    findings: Findings,
}

impl Memory {
    /// Always equal to [`walk`], which depends on nothing but its arguments and the catalog's answers.
    pub(crate) fn walk(
        &mut self,
        statement: &Classification,
        situation: &Arc<Situation>,
        (terms, seen): (&Terms, &Pins),
        catalog: &mut Catalog<'_>,
    ) -> Findings {
        if let Some(at) = self.walks.iter().position(|walked| walked.statement == *statement) {
            let Walked { seen: seen_then, answers, findings, .. } = &self.walks[at];
            let is_same =
                |(lookup, then): &(Lookup, Arc<Facts>)| catalog(lookup).is_some_and(|now| Arc::ptr_eq(&now, then));
            if (&findings.basis.situation, &findings.basis.terms, seen_then) == (situation, terms, seen)
                && answers.iter().all(is_same)
            {
                return findings.clone();
            }
            self.walks.remove(at);
        }
        let mut answers = (statement.verdict.tier() == Tier::Read).then(Vec::new);
        let findings = walk(statement, situation, (terms, seen), &mut |lookup| {
            let facts = catalog(lookup);
            match (&mut answers, &facts) {
                (Some(answers), Some(facts)) if answers.len() < MAX_LOOKUPS => {
                    answers.push((lookup.clone(), facts.clone()))
                }
                _ => answers = None,
            }
            facts
        });
        if let Some(answers) = answers {
            self.walks.truncate(MAX_WALKS - 1);
            let (statement, seen) = (statement.clone(), seen.clone());
            self.walks.push_front(Walked { statement, seen, answers, findings: findings.clone() });
        }
        findings
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hidden::Pin;
    use crate::sql::classify;

    #[derive(Clone, Default)]
    struct Given {
        situation: Arc<Situation>,
        terms: Terms,
        seen: Pins,
        /// For the names, and for all else.
        facts: [Option<Arc<Facts>>; 2],
    }

    fn known() -> Given {
        Given { facts: [Some(Arc::default()), Some(Arc::default())], ..Given::default() }
    }

    fn is_recalled((sql, given): (&str, &Given), (later_sql, later): (&str, &Given)) -> bool {
        let mut memory = Memory::default();
        let mut judge = |sql: &str, given: &Given| {
            let mut catalog = |lookup: &Lookup| given.facts[usize::from(*lookup == Lookup::Ambient)].clone();
            memory.walk(&classify(sql), &given.situation, (&given.terms, &given.seen), &mut catalog)
        };
        Arc::ptr_eq(&judge(sql, given).basis, &judge(later_sql, later).basis)
    }

    #[test]
    fn a_walk_is_recalled_only_while_all_that_it_was_given_is_the_same() {
        let given = known();
        assert!(is_recalled(("TABLE t", &given), ("table T", &given)));
        assert!(!is_recalled(("TABLE t", &given), ("TABLE u", &given)));
        let changes: [fn(&mut Given); 7] = [
            |given| given.facts[0] = Some(Arc::default()),
            |given| given.facts[1] = Some(Arc::default()),
            |given| given.facts[0] = None,
            |given| given.facts[1] = None,
            |given| given.situation = Arc::new(Situation { hides_roles: true, ..Situation::default() }),
            |given| given.terms.hidden = Some(Arc::default()),
            |given| _ = given.seen.insert(Pin { table: 1, column: 1, rule: None }),
        ];
        for (at, change) in changes.into_iter().enumerate() {
            let mut changed = given.clone();
            change(&mut changed);
            assert!(!is_recalled(("TABLE t", &given), ("TABLE t", &changed)), "{at}");
            assert!(!is_recalled(("TABLE t", &changed), ("TABLE t", &given)), "{at}");
        }
    }

    #[test]
    fn a_write_is_always_walked() {
        let given = known();
        assert!(!is_recalled(("DELETE FROM t", &given), ("DELETE FROM t", &given)));
    }
}
