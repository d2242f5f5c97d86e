//! One run of the rules: what they ask, and the locks that they find.

use std::collections::{HashMap, HashSet};

use super::facts::{Answer, Link, LockFacts, Question, Relation, Trait};
use super::{Lock, LockAdvice, Safer, TableWork};
use crate::sql::Name;
use crate::sql::phrase::Phrase;

/// Later tables share an entry with others of the same lock and work.
const SEPARATE_ENTRIES: usize = 12;

pub(super) struct Survey<'a> {
    facts: &'a LockFacts,
    open: HashSet<Question>,
    taken: Vec<Taken>,
    places: HashMap<Name, usize>,
}

struct Taken {
    table: Relation,
    lock: Lock,
    work: TableWork,
    /// With the work that it avoids.
    safer: Option<(TableWork, Safer)>,
}

/// A table as a statement names it.
pub(super) struct Named {
    pub table: Relation,
    pub only: bool,
}

impl<'a> Survey<'a> {
    pub(super) fn new(facts: &'a LockFacts) -> Self {
        Self { facts, open: HashSet::new(), taken: Vec::new(), places: HashMap::new() }
    }

    pub(super) fn since(&self, major_version: u32) -> bool {
        self.facts.major_version >= major_version
    }

    pub(super) fn ask(&mut self, question: Question) -> Option<&'a Answer> {
        let answer = self.facts.answers.get(&question);
        if answer.is_none() {
            self.open.insert(question);
        }
        answer
    }

    pub(super) fn relations(&mut self, question: Question) -> Vec<Relation> {
        match self.ask(question) {
            Some(Answer::Relations(relations)) => relations.clone(),
            _ => Vec::new(),
        }
    }

    pub(super) fn relation(&mut self, name: Name) -> Relation {
        let found = self.relations(Question::Relation(name.clone())).pop();
        found.unwrap_or(Relation { oid: None, name, kind: 'r', parent: None })
    }

    pub(super) fn named(&mut self, at: Phrase<'_>) -> Option<Named> {
        Some(Named { table: self.relation(at.relation()?.0), only: at.starts_with("only") })
    }

    pub(super) fn linked(&mut self, from: &[Relation], link: Link) -> Vec<Relation> {
        oids(from).map(|oids| self.relations(Question::Linked(oids, link))).unwrap_or_default()
    }

    pub(super) fn linked_to(&mut self, from: &Relation, link: Link) -> Vec<Relation> {
        self.linked(std::slice::from_ref(from), link)
    }

    pub(super) fn having(&mut self, tables: &[Relation], wanted: Trait) -> Vec<Relation> {
        oids(tables).map(|oids| self.relations(Question::Having(oids, wanted))).unwrap_or_default()
    }

    pub(super) fn lacking(&mut self, tables: &[Relation], wanted: Trait) -> Vec<Relation> {
        let having: HashSet<_> = self.having(tables, wanted).into_iter().map(|table| table.oid).collect();
        tables.iter().filter(|table| !having.contains(&table.oid)).cloned().collect()
    }

    pub(super) fn has(&mut self, table: &Relation, wanted: Trait) -> bool {
        !self.having(std::slice::from_ref(table), wanted).is_empty()
    }

    pub(super) fn with_partitions(&mut self, mut tables: Vec<Relation>) -> Vec<Relation> {
        if tables.iter().any(Relation::is_partitioned) {
            tables.extend(self.linked(&tables, Link::Partitions));
        }
        tables
    }

    /// Where the link leads, with the partitions there.
    pub(super) fn whole(&mut self, from: &[Relation], link: Link) -> Vec<Relation> {
        let tables = self.linked(from, link);
        self.with_partitions(tables)
    }

    /// The table and, unless it is named with ONLY, its partitions.
    pub(super) fn partitions(&mut self, named: &Named) -> Vec<Relation> {
        let table = vec![named.table.clone()];
        if named.only { table } else { self.with_partitions(table) }
    }

    /// The same with the tables that inherit from it.
    pub(super) fn family(&mut self, named: &Named) -> Vec<Relation> {
        let below = if named.only { Vec::new() } else { self.linked_to(&named.table, Link::Descendants) };
        [vec![named.table.clone()], below].concat()
    }

    /// An index's table. Any other relation stands for itself.
    pub(super) fn table_of(&mut self, relation: &Relation) -> Relation {
        let table = relation.is_index().then(|| self.linked_to(relation, Link::Indexed).pop());
        table.flatten().unwrap_or_else(|| relation.clone())
    }

    pub(super) fn take(&mut self, tables: &[Relation], lock: Lock, work: TableWork) {
        for table in tables {
            let work = if matches!(table.kind, 'r' | 'p' | 'm') { work } else { TableWork::None };
            let place = *self.places.entry(table.name.clone()).or_insert(self.taken.len());
            match self.taken.get_mut(place) {
                Some(known) => (known.lock, known.work) = (known.lock.max(lock), known.work.max(work)),
                None => self.taken.push(Taken { table: table.clone(), lock, work, safer: None }),
            }
        }
    }

    pub(super) fn lock(&mut self, tables: &[Relation], lock: Lock) {
        self.take(tables, lock, TableWork::None);
    }

    pub(super) fn take_one(&mut self, table: &Relation, lock: Lock, work: TableWork) {
        self.take(std::slice::from_ref(table), lock, work);
    }

    /// Of several forms for one locked table, the one that avoids the most work is kept.
    pub(super) fn advise(&mut self, table: &Relation, avoided: TableWork, safer: Safer) {
        if let Some(taken) = self.places.get(&table.name).map(|place| &mut self.taken[*place])
            && taken.work >= avoided
            && taken.safer.is_none_or(|(known, _)| known < avoided)
        {
            taken.safer = Some((avoided, safer));
        }
    }

    pub(super) fn finish(self) -> (Vec<LockAdvice>, Vec<Question>) {
        let by_oid: HashMap<_, _> = self.taken.iter().filter_map(|taken| Some((taken.table.oid?, taken))).collect();
        let alike_parent = |child: &&Taken| {
            let parent = by_oid.get(&child.table.parent?).copied();
            parent.filter(|parent| (parent.lock, parent.work) == (child.lock, child.work))
        };
        let (mut entries, mut places) = (Vec::<LockAdvice>::new(), HashMap::new());
        for taken in &self.taken {
            let head = std::iter::successors(Some(taken), alike_parent).last().unwrap_or(taken);
            let safer = head.safer.map(|(_, safer)| safer);
            let place = *places.entry(&head.table.name).or_insert_with(|| {
                let alike = |entry: &LockAdvice| (entry.lock, entry.work, entry.safer) == (head.lock, head.work, safer);
                let shared = entries.iter().skip(SEPARATE_ENTRIES).position(alike).map(|at| at + SEPARATE_ENTRIES);
                shared.unwrap_or_else(|| {
                    let (table, oids) = (head.table.name.clone(), Vec::from_iter(head.table.oid));
                    entries.push(LockAdvice { table, also: Vec::new(), oids, lock: head.lock, work: head.work, safer });
                    entries.len() - 1
                })
            });
            if entries[place].table != taken.table.name {
                entries[place].also.push(taken.table.name.clone());
                entries[place].oids.extend(taken.table.oid);
            }
        }
        (entries, self.open.into_iter().collect())
    }
}

/// `None` if there is nothing to ask about.
pub(super) fn oids(relations: &[Relation]) -> Option<Vec<u32>> {
    Some(relations.iter().filter_map(|relation| relation.oid).collect::<Vec<_>>()).filter(|oids| !oids.is_empty())
}

pub(super) fn scans_if(scans: bool) -> TableWork {
    if scans { TableWork::Scans } else { TableWork::None }
}
