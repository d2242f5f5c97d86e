//! Following a statement's names to everything that it may run.

mod hazards;
mod hiding;
mod names;
mod trail;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use self::trail::{Path, Trail};
use super::facts::Use;
use super::node_tree::FIRST_USER_OID;
use super::routine::Code;
use super::scope::Scope;
use super::{
    Basis, Escape, Facts, Findings, Hiding, Lock, Lookup, Occasion, Role, Situation, Subject, Terms, Trustable, Trusted,
};
use crate::hidden::{Catalog, Pins, Screen};
use crate::reason::{Reason, Step};
use crate::sql::references::Reference;
use crate::sql::{Classification, Events};
use crate::{Tier, Verdict};

/// Past this many objects the call asks, rather than keep the person waiting.
const MAX_VISITS: usize = 200_000;

/// Judges a statement with the catalog.
///
/// `catalog` returns `None` for what it does not know yet. The findings hold only once it has known everything,
/// so the caller fetches what was missed and walks again.
/// `seen` are the pins of earlier calls.
pub fn walk(
    statement: &Classification,
    situation: &Arc<Situation>,
    (terms, seen): (&Terms, &Pins),
    catalog: &mut Catalog<'_>,
) -> Findings {
    let is_query = statement.verdict.tier() == Tier::Read;
    let added = statement.references.iter().filter_map(|reference| match reference {
        Reference::SearchPath(schema) => Some(schema.as_str()),
        _ => None,
    });
    let mut scope = Scope::of_session(added);
    if statement.references.contains(&Reference::OtherRole) {
        scope = scope.as_role(Role::Any, situation);
    }
    let reader = scope.role;
    let mut walk = Walk {
        catalog,
        statement,
        situation,
        trusted: is_query.then_some(&terms.trusted),
        screen: terms.hidden.as_deref().map(|rules| Screen::new(rules, seen)),
        scopes: vec![scope],
        state: State::default(),
    };
    let runs = !statement.only_planned;
    let access = Access { events: Events::NONE, runs, scope: 0, reader, is_child: false, is_kept: false, within: None };
    if !statement.is_ping {
        walk.run_in(access, None);
        walk.follow(&statement.references, access, None);
    }
    walk.finish();
    walk.check_script(access);
    let loses_nothing = walk.loses_nothing(access);

    let pins = walk.screen.map(|screen| screen.pins).unwrap_or_default();
    let State {
        answers,
        locks,
        subjects,
        escapes,
        trustable,
        is_beyond_trust,
        hides_lock_waits,
        unnamed_change,
        trail,
        hiding,
        ..
    } = walk.state;
    let mut answers: Vec<_> = answers.into_iter().filter_map(|(lookup, facts)| Some((lookup, facts?))).collect();
    answers.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
    let (situation, terms, locks) = (situation.clone(), terms.clone(), locks.into_values().collect());
    Findings {
        verdict: trail.verdict,
        database: situation.database.clone(),
        subjects: subjects.into_iter().collect(),
        escapes: escapes.into_iter().collect(),
        trustable: trustable.into_iter().filter(|_| is_query && !is_beyond_trust).collect(),
        hiding,
        loses_nothing,
        is_presumed: false,
        meant: None,
        basis: Arc::new(Basis { situation, terms, pins, answers, locks, hides_lock_waits, unnamed_change }),
    }
}

/// How an object is reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    events: Events,
    /// False where it is only planned.
    runs: bool,
    /// An index into [`Walk::scopes`].
    scope: usize,
    /// Whose policies apply, which under a view is not the scope's role.
    reader: Role,
    is_child: bool,
    /// A server process keeps a domain's check or an index's expression with its SQL functions inlined. Their names
    /// then mean what they meant to its first user, on any search path.
    is_kept: bool,
    within: Option<Within>,
}

/// The code that something is reached from, if that is not the statement or a relation that it names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Within {
    /// Directly from this function's body.
    Body(u32),
    /// From an extension's own code, under one of its functions that pass only fixed code of their own.
    Wrapper,
    Deeper,
}

impl Access {
    fn plain(self) -> Self {
        Self { events: Events::NONE, is_child: false, ..self }
    }

    fn runs_fixed_code(self, code: &Code) -> bool {
        code.indirection.is_some() && code.is_in_extension && self.within == Some(Within::Wrapper)
    }

    fn deeper(self) -> Self {
        Self { within: self.within.map(|_| Within::Deeper), ..self }
    }
}

struct Walk<'a> {
    catalog: &'a mut dyn FnMut(&Lookup) -> Option<Arc<Facts>>,
    statement: &'a Classification,
    /// `None` where nothing is hidden.
    screen: Option<Screen<'a>>,
    situation: &'a Situation,
    /// Trust is for reads, so a write has none.
    trusted: Option<&'a Trusted>,
    scopes: Vec<Scope>,
    state: State,
}

#[derive(Default)]
struct State {
    answers: Answers,
    queue: VecDeque<(Lookup, Access, Path)>,
    seen: HashSet<(Lookup, Access)>,
    /// Queries that were passed as strings, and are yet to be read.
    queries: Vec<(String, Access, Path)>,
    queries_read: usize,
    /// What waits for its occasion.
    dormant: Vec<(Occasion, Lookup, Access, Path)>,
    /// There is stored code of a user's, or text that does not name each column that it uses.
    exposes_untyped_values: bool,
    types: BTreeMap<u32, Path>,
    kin: HashSet<u32>,
    /// One access for each scope that code runs in.
    running: Vec<Access>,
    locks: BTreeMap<String, Lock>,
    subjects: BTreeSet<Subject>,
    escapes: BTreeSet<Escape>,
    trustable: BTreeSet<Trustable>,
    /// Something was found that no trust covers.
    is_beyond_trust: bool,
    hides_lock_waits: bool,
    unnamed_change: Option<String>,
    trail: Trail,
    hiding: Hiding,
    /// The tables with hidden columns that get a trigger, a rule or a child.
    altered: Vec<hiding::Altered>,
    /// The materialized views whose queries have been followed.
    copies: HashSet<u32>,
}

type Answers = HashMap<Lookup, Option<Arc<Facts>>>;

fn recall(answers: &mut Answers, catalog: &mut Catalog<'_>, lookup: &Lookup) -> Option<Arc<Facts>> {
    if let Some(known) = answers.get(lookup) {
        return known.clone();
    }
    let facts = catalog(lookup);
    answers.insert(lookup.clone(), facts.clone());
    facts
}

impl Walk<'_> {
    fn finish(&mut self) {
        loop {
            if self.state.seen.len() + self.state.queries_read > MAX_VISITS {
                self.withhold_blind(None);
                return self.raise(Tier::Write, Reason::TooManyObjects, None);
            }
            if let Some((lookup, access, path)) = self.state.queue.pop_front() {
                self.facts(&lookup).into_iter().for_each(|facts| self.visit(&lookup, &facts, access, path));
            } else if let Some((query, access, path)) = self.state.queries.pop() {
                self.read_query(&query, access, path);
            } else if !self.wake() {
                return;
            }
        }
    }

    /// Follows what has waited for something that has been met since. False if there is nothing.
    fn wake(&mut self) -> bool {
        let State { dormant, types, kin, exposes_untyped_values, .. } = &mut self.state;
        let is_met = |oid: &u32| types.contains_key(oid) || kin.contains(oid);
        let has_come = |occasion: &Occasion| match occasion {
            Occasion::Operands(operands) => operands.iter().any(is_met),
            _ => *exposes_untyped_values,
        };
        let woken: Vec<_> = dormant.extract_if(.., |(occasion, ..)| has_come(occasion)).collect();
        let has_woken = !woken.is_empty();
        woken.into_iter().for_each(|(_, lookup, access, path)| self.push(lookup, access, path));
        has_woken
    }

    fn facts(&mut self, lookup: &Lookup) -> Option<Arc<Facts>> {
        recall(&mut self.state.answers, self.catalog, lookup)
    }

    fn push(&mut self, lookup: Lookup, access: Access, path: Path) {
        let access = match lookup {
            Lookup::Relation(_) | Lookup::Policies(..) => Access { is_kept: false, ..access.deeper() },
            Lookup::Type(oid) => return self.meet(oid, path),
            Lookup::Function(_) => self.as_caller(access),
            // To estimate and to prune, the planner calls these however they are labelled.
            Lookup::Operator(_) | Lookup::Family(_) => Access { runs: true, ..self.as_caller(access).deeper() },
            _ => self.as_caller(access).deeper(),
        };
        self.enqueue(lookup, access, path);
    }

    fn enqueue(&mut self, lookup: Lookup, access: Access, path: Path) {
        if self.state.seen.insert((lookup.clone(), access)) {
            self.state.queue.push_back((lookup, access, path));
        }
    }

    /// A function runs as the current role, whoever owns the view that calls it.
    fn as_caller(&self, access: Access) -> Access {
        Access { reader: self.scopes[access.scope].role, ..access.plain() }
    }

    /// A value can be passed anywhere, so its type's checks, casts and orderings may run in every scope.
    fn meet(&mut self, oid: u32, path: Path) {
        if let Entry::Vacant(unmet) = self.state.types.entry(oid) {
            unmet.insert(path);
            for access in self.state.running.clone() {
                self.enqueue(Lookup::Type(oid), Access { runs: true, ..access }, path);
            }
        }
    }

    fn run_in(&mut self, access: Access, path: Path) {
        let within = (access.scope > 0).then_some(Within::Deeper);
        let access = Access { within, is_kept: false, ..self.as_caller(access) };
        if !self.state.running.contains(&access) {
            self.state.running.push(access);
            self.enqueue(Lookup::Ambient, access, path);
            for (oid, path) in self.state.types.clone() {
                self.enqueue(Lookup::Type(oid), Access { runs: true, ..access }, path);
            }
        }
    }

    fn enter_scope(&mut self, scope: Scope, access: Access, path: Path) -> Access {
        let known = self.scopes.iter().position(|known| *known == scope);
        let access = Access { scope: known.unwrap_or(self.scopes.len()), reader: scope.role, ..access };
        self.scopes.extend(known.is_none().then_some(scope));
        self.run_in(access, path);
        access
    }

    /// Foreign keys and maintenance act as the table's owner.
    fn as_owner(&mut self, access: Access, path: Path) -> Access {
        self.enter_scope(self.scopes[access.scope].as_role(Role::Any, self.situation), access, path)
    }

    fn visit(&mut self, lookup: &Lookup, facts: &Facts, access: Access, path: Path) {
        let path = self.state.trail.step(facts.label.as_ref(), path);
        let reads_tables = |used: &Use| used.tree.objects.iter().any(|object| matches!(object, Lookup::Relation(_)));
        let is_built_in = matches!(lookup, Lookup::Relation(oid) if *oid < FIRST_USER_OID);
        self.state.exposes_untyped_values |= !is_built_in && facts.uses.iter().any(reads_tables);
        self.state.kin.extend(&facts.kin);
        match (lookup, &facts.code) {
            (Lookup::Function(oid), Some(code)) => self.visit_function(*oid, facts, code, access, path),
            (Lookup::Relation(oid), _) => self.visit_relation(*oid, facts, access, path),
            (Lookup::Policies(oid, _), _) => {
                facts.uses.iter().for_each(|used| self.enter(used, access, path));
                self.check_policies(*oid, facts, access, path);
            }
            _ => facts.uses.iter().for_each(|used| self.enter(used, access, path)),
        }
    }

    fn visit_relation(&mut self, oid: u32, facts: &Facts, access: Access, path: Path) {
        let changes = access.runs && access.events.meets(Events::ROWS);
        if let Some(foreign) = &facts.escape {
            self.raise(Tier::Write, Reason::WhichIsForeign, path);
            self.state.escapes.extend(changes.then(|| foreign.clone()));
        }
        if facts.is_system_catalog && changes {
            self.raise(Tier::Dangerous, Reason::WhichIsCatalog, path);
        }
        if let Some((name, is_table)) = &facts.lockable {
            let blank = || Lock { relation: name.clone(), is_table: *is_table, changes: Events::NONE, is_child: true };
            let lock = self.state.locks.entry(name.clone()).or_insert_with(blank);
            lock.changes = lock.changes.with(if changes && *is_table { access.events } else { Events::NONE });
            lock.is_child &= access.is_child;
        } else if let Some(Step::Table { name }) = facts.label.as_ref().filter(|_| changes && oid >= FIRST_USER_OID) {
            self.state.unnamed_change.get_or_insert_with(|| name.clone());
        }
        if facts.has_row_security && !access.is_child {
            let reader = if self.situation.hides_roles { Role::Any } else { access.reader };
            self.push(Lookup::Policies(oid, reader), access, path);
        }
        self.check_relation(oid, facts, access, path);
        let access = if access.events.meets(Events::REBUILD) { self.as_owner(access, path) } else { access };
        facts.uses.iter().for_each(|used| self.enter(used, access, path));
    }

    fn visit_function(&mut self, oid: u32, facts: &Facts, code: &Code, caller: Access, path: Path) {
        let caller = Access { runs: caller.runs || code.is_folded, ..caller };
        if caller.runs {
            self.report(&code.effects, caller, path);
            self.doubt(code, caller, path);
            self.check_function(code, caller, path);
            self.state.escapes.extend(facts.escape.clone());
            self.state.hides_lock_waits |= code.hides_lock_waits;
        }
        for used in &facts.uses {
            if used.occasion != Occasion::Body {
                self.enter(used, caller.deeper(), path);
            } else if caller.runs || !code.is_sealed {
                let inside = self.inside(code, caller, path);
                let is_wrapped = code.is_wrapper || code.is_in_extension && caller.within == Some(Within::Wrapper);
                let within = Some(if is_wrapped { Within::Wrapper } else { Within::Body(oid) });
                self.enter(used, Access { within, ..inside }, path);
            }
        }
    }

    fn inside(&mut self, code: &Code, caller: Access, path: Path) -> Access {
        let caller = Access { is_kept: caller.is_kept && code.is_inlined, ..caller };
        match code.scope(&self.scopes[caller.scope], self.situation) {
            Some(scope) => self.enter_scope(scope, caller, path),
            None => {
                self.run_in(caller, path);
                self.as_caller(caller)
            }
        }
    }

    /// Reports what cannot be read, unless the person has vouched for the function that it belongs to.
    fn doubt(&mut self, code: &Code, access: Access, path: Path) {
        if code.doubts.tier() == Tier::Read || access.runs_fixed_code(code) {
            return;
        }
        let trustable = match access.within {
            Some(Within::Body(caller)) if code.is_built_in || code.indirection.is_some() => {
                self.facts(&Lookup::Function(caller)).and_then(|facts| facts.code.as_ref()?.trustable.clone())
            }
            _ => code.trustable.clone(),
        };
        let Some(trustable) = trustable else { return self.report(&code.doubts, access, path) };
        if !self.trusted.is_some_and(|trusted| trusted.contains(&trustable)) {
            self.state.trustable.insert(trustable);
            code.doubts.entries().for_each(|(_, doubt)| self.state.trail.raise(Tier::Write, doubt.clone(), path));
        }
    }

    fn enter(&mut self, used: &Use, access: Access, path: Path) {
        let changes = access.runs && access.events != Events::NONE;
        // An update can move a row from one partition to another.
        let moves = access.is_child && access.events.meets(Events::UPDATE);
        let fired = if moves { access.events.with(Events::INSERT).with(Events::DELETE) } else { access.events };
        let inner = match used.occasion {
            Occasion::Use | Occasion::Body | Occasion::Operands(_) | Occasion::Untyped => access.plain(),
            Occasion::Parse => Access { runs: true, is_kept: true, ..access.plain() },
            Occasion::Plan => Access { runs: changes, is_kept: true, ..access.plain() },
            Occasion::View(owner) => {
                Access { reader: owner.unwrap_or(self.scopes[access.scope].role), is_child: false, ..access }
            }
            Occasion::Child => Access { is_child: true, ..access },
            // A rule acts as its table's owner.
            Occasion::Change(events) if access.events.meets(events) => Access { reader: Role::Any, ..access.plain() },
            Occasion::Fire(events) if changes && fired.meets(events) => access.plain(),
            Occasion::Cascade { on, does } if changes && access.events.meets(on) => {
                self.as_owner(Access { events: does, is_child: false, ..access }, path)
            }
            Occasion::Change(_) | Occasion::Fire(_) | Occasion::Cascade { .. } => return,
        };
        let path = self.state.trail.step(used.via.as_ref(), path);
        if inner.runs {
            self.report(&used.verdict, inner, path);
        }
        // A view's columns are followed one by one.
        if !matches!(used.occasion, Occasion::View(_) | Occasion::Fire(Events::REBUILD)) {
            used.tree.columns.reads.iter().for_each(|(oid, columns)| self.check_reads(*oid, columns, path));
        }
        for object in used.tree.objects.iter().cloned() {
            match used.occasion {
                Occasion::Operands(_) | Occasion::Untyped => {
                    self.state.dormant.push((used.occasion, object, inner, path))
                }
                _ => self.push(object, inner, path),
            }
        }
        used.tree.calls.iter().for_each(|(oid, given)| self.call(*oid, &given.texts, given.relation, inner, path));
        self.follow(&used.references, inner, path);
    }

    fn report(&mut self, verdict: &Verdict, access: Access, path: Path) {
        for (tier, finding) in verdict.entries() {
            // Triggers and helpers often call set_config; refusing them would make their tables unusable.
            let tier = if access.within.is_some() && tier == Tier::Refuse { Tier::Write } else { tier };
            self.raise(tier, finding.clone(), path);
        }
    }

    fn raise(&mut self, tier: Tier, finding: Reason, path: Path) {
        self.state.is_beyond_trust = true;
        self.state.trail.raise(tier, finding, path);
    }
}
