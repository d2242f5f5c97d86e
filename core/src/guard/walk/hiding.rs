//! Whether anything that a statement may run gets at a hidden column.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Access, Path, State, Walk, Within, recall};
use crate::guard::facts::Use;
use crate::guard::routine::Code;
use crate::guard::{Facts, Kind, Lookup, Occasion};
use crate::hidden::{Catalog, Cause, ColumnName, Hidden, Screen};
use crate::reason::{Reason, Step};
use crate::sql::references::Reference;
use crate::sql::usage::{Destination, Extent, Flow, Item, Role, StandIn, Usage, folded};
use crate::sql::{Events, Name};

/// `pg_statistic` and `pg_statistic_ext_data`.
const STATISTICS: [u32; 2] = [2619, 3429];

pub(super) struct Altered {
    hidden: Arc<Hidden>,
    is_hooked: bool,
}

impl<'a> Walk<'a> {
    fn screened<T>(&mut self, ask: impl FnOnce(&mut Screen<'a>, &mut Catalog<'_>) -> Option<T>) -> Option<T> {
        let (answers, catalog) = (&mut self.state.answers, &mut *self.catalog);
        ask(self.screen.as_mut()?, &mut |lookup| recall(answers, catalog, lookup))
    }

    fn hidden_in(&mut self, oid: u32) -> Option<Arc<Hidden>> {
        let hidden = self.screened(|screen, catalog| screen.of(oid, catalog)).filter(|hidden| !hidden.is_empty());
        self.state.hiding.is_near |= hidden.is_some();
        hidden
    }

    /// The objects of that kind which the name may mean.
    pub(super) fn meanings(&mut self, kind: Kind, name: &Name, access: Access) -> Vec<u32> {
        let answers = self.resolve(kind, name, access);
        let oid = |object: &Lookup| match object {
            Lookup::Relation(oid) | Lookup::Function(oid) => Some(*oid),
            _ => None,
        };
        let all =
            answers.iter().flatten().flat_map(|facts| &facts.candidates).filter_map(|it| oid(it.object.as_ref()?));
        Vec::from_iter(all.collect::<BTreeSet<_>>())
    }

    fn withhold(&mut self, reason: fn(String) -> Reason, column: &ColumnName, path: Path) {
        let State { trail, hiding, .. } = &mut self.state;
        hiding.is_near = true;
        // An event trigger gives the agent only errors and notices, and those are dropped.
        let is_event = matches!(trail.steps(path).last(), Some(Step::EventTrigger { .. }));
        if hiding.withheld.is_none() && self.statement.may_read_values && !is_event {
            let reason = reason(column.to_string());
            hiding.withheld = Some(trail.word(if path.is_some() { Reason::in_which(&reason) } else { reason }, path));
        }
    }

    /// For what may read any column.
    pub(super) fn withhold_blind(&mut self, path: Path) {
        if let Some(column) = self.screened(Screen::example) {
            self.withhold(|column| Reason::MayReadHidden { column }, &column, path);
        }
    }

    pub(super) fn check_reads(&mut self, oid: u32, columns: &[i16], path: Path) {
        if let Some(column) = self.hidden_in(oid).and_then(|hidden| hidden.among(columns)) {
            self.withhold(|column| Reason::ReadsHidden { column }, &column, path);
        }
    }

    pub(super) fn check_usage(&mut self, usage: &Usage, access: Access, path: Path) {
        for item in usage.items.iter().filter(|_| self.screen.is_some()).collect::<Vec<_>>() {
            let meanings = self.meanings(Kind::Relation, &item.name, access);
            // Only the agent's own text can be edited, and only where it is certain which table is meant.
            let is_own = path.is_none() && access.within.is_none() && item.is_replaceable && meanings.len() == 1;
            for oid in meanings {
                self.hidden_in(oid).into_iter().for_each(|hidden| self.check_item(usage, item, &hidden, is_own, path));
            }
        }
    }

    fn check_item(&mut self, usage: &Usage, item: &Item, hidden: &Arc<Hidden>, is_own: bool, path: Path) {
        let table = &hidden.table;
        let Some(any) = hidden.among(&[0]) else { return };
        if hidden.depends_on.is_some() && item.role != Role::Subject {
            let path = self.state.trail.step(Some(&Step::View { name: table.name.clone() }), path);
            return self.withhold(|column| Reason::ReadsHidden { column }, &any, path);
        }
        let extent = usage.extent(item, table.columns.iter().map(|column| column.name.as_str()));
        let is_named = |name: &str| usage.names(item, name) || extent > Extent::Named && usage.names_passed_on(name);
        if let Some(column) = hidden.hidden_columns().find(|column| is_named(&column.name)) {
            return self.withhold(|column| Reason::NamesHidden { column }, &table.name_of(column), path);
        }
        let is_view = hidden.columns.values().any(|cause| matches!(cause, Cause::Shows(_)));
        match (item.role, extent) {
            (Role::Moved, _) => self.withhold(|column| Reason::MovesHidden { column }, &any, path),
            (Role::Hooked | Role::Parent, Extent::Named) => {
                self.state.altered.push(Altered { hidden: hidden.clone(), is_hooked: item.role == Role::Hooked });
            }
            (_, Extent::Named) => {}
            (_, Extent::Whole) if is_own && !is_view && !self.is_altered(item) => {
                let column = |column: &crate::hidden::Column| {
                    (column.name.clone(), hidden.columns.contains_key(&column.number).then(|| column.base_type.clone()))
                };
                let hiding = &mut self.state.hiding;
                hiding
                    .stand_ins
                    .entry(item.name.clone())
                    .or_insert_with(|| StandIn(table.own_columns().map(column).collect()));
                hiding.nulled.extend(hidden.hidden_columns().map(|column| table.name_of(column)));
            }
            _ => self.withhold(|column| Reason::UsesHiddenRow { column }, &any, path),
        }
    }

    /// A stand-in has the columns that the table had before the script.
    fn is_altered(&self, item: &Item) -> bool {
        items(&self.statement.references).any(|it| it.role == Role::Subject && it.name.name == item.name.name)
    }

    pub(super) fn check_policies(&mut self, oid: u32, facts: &Facts, access: Access, path: Path) {
        let applies = |used: &&Use| !matches!(used.occasion, Occasion::Change(events) if !access.events.meets(events));
        for used in facts.uses.iter().filter(applies) {
            let path = self.state.trail.step(used.via.as_ref(), path);
            self.check_reads(oid, &used.tree.columns.own, path);
        }
    }

    pub(super) fn check_function(&mut self, code: &Code, access: Access, path: Path) {
        let mut steps = self.state.trail.steps(path);
        // The views on these have the text as a column, which is hidden like any other.
        let gives_texts = matches!(steps.next(), Some(Step::Function { name }) if matches!(&**name, "pg_stat_get_activity" | "pg_stat_statements"))
            && !matches!(steps.next(), Some(Step::View { name }) if name.starts_with("pg_stat_"));
        drop(steps);
        if gives_texts || code.is_opaque || code.indirection.is_some() && !access.runs_fixed_code(code) {
            self.withhold_blind(path);
        }
    }

    pub(super) fn check_relation(&mut self, oid: u32, facts: &Facts, access: Access, path: Path) {
        if self.screen.is_none() {
            return;
        }
        if STATISTICS.contains(&oid) {
            self.withhold_blind(path);
            let sampled = self.facts(&Lookup::SampledSecrets);
            sampled.iter().flat_map(|facts| &facts.relations).for_each(|oid| self.check_reads(*oid, &[0], path));
        }
        let is_copy = |used: &&Use| used.occasion == Occasion::Fire(Events::REBUILD);
        if let Some(query) = facts.uses.iter().find(is_copy).filter(|_| self.state.copies.insert(oid)) {
            let query_access = Access { runs: true, events: Events::REBUILD, ..access };
            self.aside(access, |walk| walk.enter(query, query_access, path));
        }
        let Some(hidden) = (access.runs && access.events != Events::NONE).then(|| self.hidden_in(oid)).flatten() else {
            return;
        };
        // An update can move a row from one partition to another.
        let events = if access.is_child { Events::ROWS } else { access.events };
        let fires =
            |used: &&Use| matches!(used.occasion, Occasion::Fire(on) | Occasion::Change(on) if events.meets(on));
        for used in facts.uses.iter().filter(fires) {
            let path = self.state.trail.step(used.via.as_ref(), path);
            self.check_flows(&used.references, &hidden, false, access, path);
            for function in used.tree.objects.iter().filter(|_| matches!(used.occasion, Occasion::Fire(_))) {
                self.check_trigger(function, &hidden, access, path);
            }
        }
    }

    fn check_trigger(&mut self, function: &Lookup, hidden: &Arc<Hidden>, access: Access, path: Path) {
        let Some(facts) = matches!(function, Lookup::Function(_)).then(|| self.facts(function)).flatten() else {
            return;
        };
        let path = self.state.trail.step(facts.label.as_ref(), path);
        facts.uses.iter().for_each(|body| self.check_flows(&body.references, hidden, false, access, path));
    }

    /// Code of the person's may test a hidden value and keep it where it is hidden too. An agent's may not touch it.
    fn check_flows(
        &mut self,
        code: &BTreeSet<Reference>,
        hidden: &Arc<Hidden>,
        is_agents: bool,
        access: Access,
        path: Path,
    ) {
        let named = |name: &str| hidden.hidden_columns().find(|column| folded(&column.name) == name);
        for reference in code {
            let (column, into) = match reference {
                Reference::Flow(Flow { column, into }) => (column, into),
                Reference::Usage(usage) => {
                    let changed_rows =
                        usage.items.iter().filter(|item| hidden.table.transitions.contains(&item.name.name));
                    changed_rows.for_each(|item| self.check_item(usage, item, hidden, false, path));
                    continue;
                }
                _ => continue,
            };
            // A name that is no column calls a function on the whole row.
            let own = column.as_ref().and_then(|name| hidden.table.columns.iter().find(|it| folded(&it.name) == *name));
            let Some(source) = hidden.among(&[own.map_or(0, |column| column.number)]) else { continue };
            let stays_hidden = match into {
                Destination::Nowhere => !is_agents,
                Destination::Column(name) => named(name).is_some() && !is_agents,
                Destination::Table(name) => {
                    let tables = self.meanings(Kind::Relation, name, access);
                    !tables.is_empty()
                        && !is_agents
                        && tables.iter().all(|oid| self.hidden_in(*oid).is_some_and(|it| it.is_whole()))
                }
                Destination::Elsewhere => false,
            };
            if !stays_hidden {
                self.withhold(|column| Reason::CopiesHidden { column }, &source, path);
            }
        }
    }

    /// Others would run it, and it could leave the values where the agent can read them.
    pub(super) fn check_defined(&mut self, function: &str, code: &BTreeSet<Reference>, access: Access, path: Path) {
        if self.screen.is_none() {
            return;
        }
        let path = self.state.trail.step(Some(&Step::Function { name: function.to_owned() }), path);
        self.aside(access, |walk| walk.follow(code, Access { within: Some(Within::Deeper), ..access }, path));
        if code.iter().any(|reference| matches!(reference, Reference::Flow(_) | Reference::Usage(_))) {
            let all = self.all_hidden();
            for hidden in all.iter().filter(|hidden| hidden.table.triggers.iter().any(|name| name == function)) {
                self.check_flows(code, hidden, true, access, path);
            }
        }
    }

    fn all_hidden(&mut self) -> Vec<Arc<Hidden>> {
        self.screened(|screen, catalog| Some(screen.all(catalog))).unwrap_or_default()
    }

    pub(super) fn check_domain(&mut self, path: Path) {
        for hidden in self.all_hidden() {
            let column = hidden.hidden_columns().find(|column| column.has_own_type);
            column.into_iter().for_each(|it| {
                self.withhold(|column| Reason::MayReadHidden { column }, &hidden.table.name_of(it), path)
            });
        }
    }

    /// A check, an index, a generated column or a domain hands its function the values on every later write.
    pub(super) fn check_callers(&mut self, function: &str, access: Access, path: Path) {
        for hidden in self.all_hidden().into_iter().filter(|hidden| !hidden.table.is_built_in()) {
            let typed = hidden.hidden_columns().find(|column| column.has_own_type).map(|it| hidden.table.name_of(it));
            let Some(facts) = self.facts(&Lookup::Relation(hidden.table.oid)) else { continue };
            for used in &facts.uses {
                let is_type = used.occasion == Occasion::Parse;
                let Some(column) = hidden.among(&used.tree.columns.own).or(typed.clone().filter(|_| is_type)) else {
                    continue;
                };
                let mut is_called = false;
                self.aside(access, |walk| {
                    // What that code reads is not this statement's doing.
                    let hiding = walk.state.hiding.clone();
                    used.tree
                        .objects
                        .iter()
                        .for_each(|object| walk.push(object.clone(), Access { runs: true, ..access }, path));
                    used.tree
                        .calls
                        .iter()
                        .for_each(|(oid, _)| walk.push(Lookup::Function(*oid), Access { runs: true, ..access }, path));
                    walk.finish();
                    (is_called, walk.state.hiding) = (walk.has_met(function), hiding);
                });
                if is_called {
                    self.withhold(|column| Reason::CopiesHidden { column }, &column, path);
                }
            }
        }
    }

    /// Whether the walk has come to a function of this name, or to code that calls one.
    fn has_met(&self, function: &str) -> bool {
        let functions = self.state.seen.iter().filter(|(lookup, _)| matches!(lookup, Lookup::Function(_)));
        functions.filter_map(|(lookup, _)| self.state.answers.get(lookup)?.as_ref()).any(|facts| {
            let mut references = facts.uses.iter().flat_map(|used| &used.references);
            matches!(&facts.label, Some(Step::Function { name }) if name == function)
                || references.any(|it| matches!(it, Reference::Call(call) if call.name.name == function))
        })
    }

    /// The catalog does not know yet what a script defines, so its later statements must not rely on that.
    pub(super) fn check_script(&mut self, access: Access) {
        let references = &self.statement.references;
        let is_query = |item: &&Item| matches!(item.role, Role::Source { .. } | Role::Table | Role::Target);
        let is_moved = |name: &Name| items(references).any(|it| !is_query(&it) && it.name.name == name.name);
        // A table that exists, and that no DDL of the script is about, is as the catalog has it.
        let runs_queries = !self.state.altered.is_empty()
            && (references.iter().any(|reference| matches!(reference, Reference::Block { .. }))
                || items(references).filter(is_query).any(|item| {
                    let is_created = references.contains(&Reference::Created(item.name.name.clone()));
                    is_created || is_moved(&item.name) || self.meanings(Kind::Relation, &item.name, access).is_empty()
                }));
        for Altered { hidden, is_hooked } in std::mem::take(&mut self.state.altered) {
            if let Some(column) = hidden.among(&[0]).filter(|_| runs_queries && !is_hooked) {
                self.withhold(|column| Reason::MovesHidden { column }, &column, None);
            }
            for reference in references.iter().filter(|_| is_hooked) {
                match reference {
                    Reference::Defined { references, .. } => self.check_flows(references, &hidden, true, access, None),
                    Reference::Call(call) => {
                        for oid in self.meanings(Kind::Function, &call.name, access) {
                            self.check_trigger(&Lookup::Function(oid), &hidden, access, None);
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    /// Follows code that does not run now, or has run before, for what it reads alone.
    fn aside(&mut self, access: Access, start: impl FnOnce(&mut Self)) {
        let exchange = |one: &mut State, other: &mut State| {
            std::mem::swap(&mut one.answers, &mut other.answers);
            std::mem::swap(&mut one.hiding, &mut other.hiding);
            std::mem::swap(&mut one.copies, &mut other.copies);
            std::mem::swap(&mut one.trail, &mut other.trail);
        };
        let mut own = std::mem::take(&mut self.state);
        let verdict = own.trail.verdict.clone();
        exchange(&mut own, &mut self.state);
        self.run_in(Access { runs: true, ..access }, None);
        start(self);
        self.finish();
        exchange(&mut own, &mut self.state);
        own.trail.verdict = verdict;
        self.state = own;
    }
}

fn items(references: &BTreeSet<Reference>) -> impl Iterator<Item = &Item> {
    references.iter().flat_map(|reference| if let Reference::Usage(usage) = reference { &usage.items[..] } else { &[] })
}
