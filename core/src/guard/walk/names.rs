//! From the names in a text to every object that they may mean.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Access, Path, Walk, Within};
use crate::guard::scope::Scope;
use crate::guard::{Facts, Kind, Lookup, Occasion, Place};
use crate::hidden::Table;
use crate::reason::Reason;
use crate::sql::Name;
use crate::sql::body::Body;
use crate::sql::functions::Indirection;
use crate::sql::references::{Call, LITERAL_CASTS, Qualifier, Reference};

impl Walk<'_> {
    pub(super) fn follow(&mut self, references: &BTreeSet<Reference>, access: Access, path: Path) {
        for reference in references {
            match reference {
                Reference::Relation(name) => self.follow_name(Kind::Relation, name, access, path),
                Reference::Changed(name, events) => {
                    self.follow_name(Kind::Relation, name, Access { events: *events, ..access }, path);
                }
                Reference::Type(name) => self.follow_name(Kind::Type, name, access, path),
                Reference::Operator(name) => {
                    let lookups = self.lookups(Kind::Operator, name, access);
                    lookups.into_iter().for_each(|lookup| self.push(lookup, access, path));
                }
                Reference::Call(call) => self.follow_call(call, access, path),
                Reference::Field { name, of } => self.follow_field(name, of, access, path),
                Reference::Schema(name) => {
                    let name = Name { schema: Some(name.clone()), name: name.clone() };
                    self.follow_name(Kind::Schema, &name, access, path);
                }
                Reference::EventTriggers(words) => self.push(Lookup::EventTriggers(words.clone()), access, path),
                Reference::Block { references, is_unsettled } => {
                    let access =
                        if *is_unsettled { self.enter_scope(Scope::unsettled(), access, path) } else { access };
                    self.follow(references, Access { within: Some(Within::Deeper), ..access }, path);
                }
                Reference::Usage(usage) => self.check_usage(usage, access, path),
                Reference::Unreadable => self.withhold_blind(path),
                Reference::Defined { function, references } => self.check_defined(function, references, access, path),
                Reference::Redefines(function) => self.check_callers(function, access, path),
                Reference::TestsDomain => self.check_domain(path),
                // The first counts where its trigger fires, and the second for the script as a whole.
                Reference::Flow(_) | Reference::Created(_) => {}
                Reference::UntypedValues => self.state.exposes_untyped_values = true,
                // The session's scope has these from the start.
                Reference::SearchPath(_) | Reference::OtherRole => {}
            }
        }
    }

    fn lookups(&self, kind: Kind, name: &Name, access: Access) -> Vec<Lookup> {
        let named = |place| Lookup::Named { kind, place, name: name.name.clone() };
        match &name.schema {
            Some(schema) => vec![named(Place::Schema(schema.clone()))],
            // A body that reads a table is never inlined.
            None if access.is_kept && kind != Kind::Relation => vec![named(Place::Anywhere)],
            None => self.scopes[access.scope].places.iter().cloned().map(named).collect(),
        }
    }

    /// The answers for each place that the name is looked for in. `None` for one that has not come yet.
    pub(super) fn resolve(&mut self, kind: Kind, name: &Name, access: Access) -> Vec<Option<Arc<Facts>>> {
        self.lookups(kind, name, access).iter().map(|lookup| self.facts(lookup)).collect()
    }

    /// Every match counts, and not only the first on the path.
    fn candidates(&mut self, kind: Kind, name: &Name, arity: Option<usize>, access: Access, path: Path) -> Vec<Lookup> {
        let answers = self.resolve(kind, name, access);
        let all = answers.iter().flatten().flat_map(|facts| &facts.candidates);
        let fitting = all.filter(|candidate| arity.is_none_or(|arity| candidate.arguments.contains(&arity)));
        if path.is_none() && access.within.is_none() {
            self.state.subjects.extend(fitting.clone().filter_map(|candidate| candidate.subject.clone()));
        }
        fitting.filter_map(|candidate| candidate.object.clone()).collect()
    }

    fn follow_name(&mut self, kind: Kind, name: &Name, access: Access, path: Path) {
        self.candidates(kind, name, None, access, path).into_iter().for_each(|object| self.push(object, access, path));
    }

    fn follow_call(&mut self, call: &Call, access: Access, path: Path) {
        for object in self.candidates(Kind::Function, &call.name, call.arity, access, path) {
            if let Lookup::Function(oid) = object {
                self.call(oid, &call.literals, None, access, path);
            }
        }
    }

    fn follow_field(&mut self, name: &str, of: &Qualifier, access: Access, path: Path) {
        let kind = match of {
            Qualifier::Tables(tables) if tables.iter().all(|table| self.has_column(table, name, access)) => return,
            Qualifier::Tables(_) | Qualifier::Row => Kind::RowField,
            Qualifier::Anything => Kind::Field,
        };
        let name = Name { schema: None, name: name.to_owned() };
        self.follow_name(kind, &name, access, path);
        self.follow_name(Kind::Type, &name, access, path);
    }

    /// True also while an answer is missing, as the walk is repeated with it.
    fn has_column(&mut self, table: &Name, column: &str, access: Access) -> bool {
        let Some(answers) = self.resolve(Kind::Relation, table, access).into_iter().collect::<Option<Vec<_>>>() else {
            return true;
        };
        let mut relations = answers.iter().flat_map(|facts| &facts.candidates).peekable();
        relations.peek().is_some()
            && relations.all(|candidate| match candidate.object {
                Some(Lookup::Relation(oid)) => {
                    let has_it = |table: &Arc<Table>| table.columns.iter().any(|own| own.name == column);
                    self.facts(&Lookup::Columns(oid)).is_none_or(|it| it.table.as_ref().is_some_and(has_it))
                }
                _ => false,
            })
    }

    /// A function that runs its constant argument is judged by that argument.
    pub(super) fn call(
        &mut self,
        oid: u32,
        literals: &[Option<String>],
        relation: Option<u32>,
        access: Access,
        path: Path,
    ) {
        let facts = self.facts(&Lookup::Function(oid));
        let readable = facts.as_ref().and_then(|facts| {
            let code = facts.code.as_ref()?;
            let relation =
                relation.filter(|_| matches!(code.indirection, Some(Indirection::Table | Indirection::Index)));
            let queries = if relation.is_some() { Vec::new() } else { code.indirection?.queries(literals)? };
            Some((facts, code, queries, relation))
        });
        let Some((facts, code, queries, relation)) = readable.filter(|_| !self.shadows_literal_casts(access)) else {
            return self.push(Lookup::Function(oid), access, path);
        };
        let path = self.state.trail.step(facts.label.as_ref(), path);
        let access = Access { runs: access.runs || code.is_folded, ..access };
        if code.is_opaque && access.runs {
            self.withhold_blind(path);
        }
        let beside_body = facts.uses.iter().filter(|used| used.occasion != Occasion::Body);
        beside_body.for_each(|used| self.enter(used, access.deeper(), path));
        if access.runs {
            self.report(&code.effects, access, path);
            let inside = self.inside(code, access, path);
            self.state.queries.extend(queries.into_iter().map(|query| (query, inside, path)));
            if let Some(oid) = relation {
                self.state.exposes_untyped_values = true;
                self.check_reads(oid, &[0], path);
                self.push(Lookup::Relation(oid), inside, path);
            }
        }
    }

    /// `'…'::text` is the constant that it seems only if `text` is PostgreSQL's.
    fn shadows_literal_casts(&mut self, access: Access) -> bool {
        LITERAL_CASTS.iter().any(|name| {
            let answers = self.resolve(Kind::Type, &Name { schema: None, name: (*name).to_owned() }, access);
            answers.iter().flatten().any(|facts| !facts.candidates.is_empty())
        })
    }

    pub(super) fn read_query(&mut self, query: &str, access: Access, path: Path) {
        self.state.queries_read += 1 + query.len() / 64;
        let body = Body::of_sql(query, &[]);
        for (tier, reason) in body.effects.entries().chain(body.doubts.entries()) {
            self.raise(tier, Reason::InWhoseQuery { reason: Box::new(reason.clone()) }, path);
        }
        let access = if body.is_unsettled { self.enter_scope(Scope::unsettled(), access, path) } else { access };
        self.follow(&body.references, access, path);
    }
}
