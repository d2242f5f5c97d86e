//! Following a statement's names to everything that it may run.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::Arc;

use super::facts::Use;
use super::{Escape, Facts, Findings, Lookup, Occasion};
use crate::sql::references::Reference;
use crate::sql::{Classification, Events, Name};
use crate::{Tier, Verdict};

/// Past this many objects the call asks, rather than keep the person waiting.
const MAX_VISITS: usize = 200_000;

/// Judges a statement with the catalog.
///
/// `catalog` returns `None` for what it does not know yet. The findings hold only once it has known everything,
/// so the caller fetches what was missed and walks again.
pub fn walk(statement: &Classification, mut catalog: impl FnMut(&Lookup) -> Option<Arc<Facts>>) -> Findings {
    let mut search_path = BTreeSet::new();
    loop {
        let mut walk = Walk { search_path: search_path.clone(), ..Walk::default() };
        let access = Access { events: Events::NONE, runs: !statement.only_planned, in_routine: false };
        walk.follow(&statement.references, access, None);
        walk.push(Lookup::Ambient, access, None);
        walk.finish(&mut catalog);
        // A function's own search path also governs the functions that it calls, which may be behind us.
        if walk.search_path == search_path {
            return Findings {
                verdict: walk.verdict,
                subjects: walk.subjects.into_iter().collect(),
                escapes: walk.escapes.into_iter().collect(),
                database: String::new(),
            };
        }
        search_path = walk.search_path;
    }
}

/// How an object is reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    events: Events,
    /// False where it is only planned.
    runs: bool,
    in_routine: bool,
}

impl Access {
    fn plain(self) -> Self {
        Self { events: Events::NONE, ..self }
    }
}

/// An index into [`Walk::steps`]; `None` is the statement itself.
type Path = Option<usize>;

#[derive(Default)]
struct Walk {
    queue: VecDeque<(Lookup, Access, Path)>,
    seen: HashSet<(Lookup, Access)>,
    /// Each named step on the way, with the step before it.
    steps: Vec<(String, Path)>,
    /// Comparisons that wait for one of their operand types to be met.
    dormant: Vec<([u32; 2], Lookup, Access, Path)>,
    types: HashSet<u32>,
    search_path: BTreeSet<String>,
    subjects: BTreeSet<super::Subject>,
    escapes: BTreeSet<Escape>,
    verdict: Verdict,
}

impl Walk {
    fn finish(&mut self, catalog: &mut impl FnMut(&Lookup) -> Option<Arc<Facts>>) {
        while !self.queue.is_empty() {
            while let Some((lookup, access, path)) = self.queue.pop_front() {
                if self.seen.len() > MAX_VISITS {
                    return self.verdict.raise(Tier::Write, "it reaches more objects than the guard follows");
                }
                if let Lookup::Type(oid) = lookup {
                    self.types.insert(oid);
                }
                if let Some(facts) = catalog(&lookup) {
                    self.visit(&facts, access, path);
                }
            }
            let (woken, dormant) = std::mem::take(&mut self.dormant)
                .into_iter()
                .partition::<Vec<_>, _>(|(operands, ..)| operands.iter().any(|oid| self.types.contains(oid)));
            self.dormant = dormant;
            woken.into_iter().for_each(|(_, lookup, access, path)| self.push(lookup, access, path));
        }
    }

    fn push(&mut self, lookup: Lookup, access: Access, path: Path) {
        let has_rows = matches!(lookup, Lookup::Relation(_) | Lookup::ObjectsNamed(_));
        let access = if has_rows { access } else { access.plain() };
        if self.seen.insert((lookup.clone(), access)) {
            self.queue.push_back((lookup, access, path));
        }
    }

    fn follow<'a>(&mut self, references: impl IntoIterator<Item = &'a Reference>, access: Access, path: Path) {
        for reference in references {
            let (lookup, name, events): (fn(Name) -> Lookup, _, _) = match reference {
                Reference::Object(name) => (Lookup::ObjectsNamed, name, Events::NONE),
                Reference::Changed(name, events) => (Lookup::ObjectsNamed, name, *events),
                Reference::Call(name) => (Lookup::FunctionsNamed, name, Events::NONE),
                Reference::Operator(name) => (Lookup::OperatorsNamed, name, Events::NONE),
                Reference::Field { name, scalar } => {
                    self.push(Lookup::FieldsNamed { name: name.clone(), scalar: *scalar }, access, path);
                    self.push_elsewhere(Lookup::FunctionsNamed, name, access, path);
                    continue;
                }
                Reference::Schema(name) => {
                    self.push(Lookup::SchemaNamed(name.clone()), access, path);
                    continue;
                }
                Reference::EventTriggers => {
                    self.push(Lookup::EventTriggers, access, path);
                    continue;
                }
                Reference::SearchPath(schema) => {
                    self.search_path.extend((schema != "pg_catalog").then(|| schema.clone()));
                    continue;
                }
            };
            let access = Access { events, ..access };
            self.push(lookup(name.clone()), access, path);
            if name.schema.is_none() {
                self.push_elsewhere(lookup, &name.name, access, path);
            }
        }
    }

    /// Looks a bare name up in the schemas that a script or a function has put on the search path.
    fn push_elsewhere(&mut self, lookup: fn(Name) -> Lookup, name: &str, access: Access, path: Path) {
        for schema in self.search_path.clone() {
            self.push(lookup(Name { schema: Some(schema), name: name.to_owned() }), access, path);
        }
    }

    fn visit(&mut self, facts: &Facts, access: Access, path: Path) {
        if path.is_none() {
            self.subjects.extend(facts.subjects.iter().cloned());
        }
        let path = self.step(facts.label.as_ref(), path);
        let access = Access { runs: access.runs || facts.is_folded, ..access };
        self.report(&facts.when_planned, access, path);
        if access.runs {
            self.report(&facts.when_run, access, path);
            let applies =
                |escape: &&Escape| !matches!(escape, Escape::ForeignTable(_)) || access.events.meets(Events::ROWS);
            self.escapes.extend(facts.escape.iter().filter(applies).cloned());
            if facts.is_system_catalog && access.events.meets(Events::ROWS) {
                self.raise(Tier::Dangerous, "which is a system catalog, and would be changed", path);
            }
        }
        for used in &facts.uses {
            let is_body = !used.references.is_empty() && used.occasion == Occasion::Use;
            if is_body && facts.is_sealed && !access.runs {
                continue;
            }
            self.enter(used, Access { in_routine: access.in_routine || is_body, ..access }, path);
        }
    }

    fn enter(&mut self, used: &Use, access: Access, path: Path) {
        let changes = access.runs && access.events != Events::NONE;
        let inner = match used.occasion {
            Occasion::Use | Occasion::Operands(_) => access.plain(),
            Occasion::Parse => Access { runs: true, ..access.plain() },
            Occasion::Plan => Access { runs: changes, ..access.plain() },
            Occasion::Shared => access,
            Occasion::Change(events) if access.events.meets(events) => access.plain(),
            Occasion::Fire(events) if changes && access.events.meets(events) => access.plain(),
            Occasion::Cascade { on, does } if changes && access.events.meets(on) => Access { events: does, ..access },
            Occasion::Change(_) | Occasion::Fire(_) | Occasion::Cascade { .. } => return,
        };
        let path = self.step(used.via.as_ref(), path);
        if inner.runs {
            self.report(&used.verdict, inner, path);
        }
        for object in used.objects.iter().cloned() {
            match used.occasion {
                Occasion::Operands(operands) => self.dormant.push((operands, object, inner, path)),
                _ => self.push(object, inner, path),
            }
        }
        self.follow(&used.references, inner, path);
    }

    fn step(&mut self, label: Option<&String>, path: Path) -> Path {
        let Some(label) = label else { return path };
        self.steps.push((label.clone(), path));
        Some(self.steps.len() - 1)
    }

    fn report(&mut self, verdict: &Verdict, access: Access, path: Path) {
        for (tier, finding) in verdict.entries() {
            // Triggers and helpers often call set_config; refusing them would make their tables unusable.
            let tier = if access.in_routine && tier == Tier::Refuse { Tier::Write } else { tier };
            self.raise(tier, finding, path);
        }
    }

    fn raise(&mut self, tier: Tier, finding: &str, path: Path) {
        const MAX_STEPS_NAMED: usize = 4;
        let mut labels: Vec<&str> =
            std::iter::successors(path, |at| self.steps[*at].1).map(|at| &*self.steps[at].0).collect();
        labels.reverse();
        let reason = match labels[..] {
            [] => finding.to_owned(),
            [only] => format!("it uses {only}, {finding}"),
            [first, last] => format!("{first} reaches {last}, {finding}"),
            [first, ref between @ .., last] => {
                let more = if between.len() > MAX_STEPS_NAMED { ", …" } else { "" };
                let between = between[..between.len().min(MAX_STEPS_NAMED)].join(", ");
                format!("{first} reaches {last}, {finding} (through {between}{more})")
            }
        };
        self.verdict.raise(tier, reason);
    }
}
