//! The sources of a FROM list.

use super::survey::{Column, Columns, Scope, Source, Survey, is_query};
use crate::catalog::Kind;
use crate::sql::{Name, Phrase, is_keyword};

/// The server cuts longer names.
pub(super) const LONGEST_NAME: usize = 63;
const BEFORE_JOIN: [&str; 7] = ["natural", "left", "right", "full", "inner", "outer", "cross"];

impl Survey<'_> {
    /// Returns the scope after the list, and what `*` stands for. Only LATERAL sees more than `outer`.
    pub(super) fn from(&mut self, list: Phrase<'_>, outer: Scope, mut scope: Scope) -> (Scope, Columns) {
        let mut all = Columns::none();
        for item in list.split(",") {
            let (mut joined, mut is_natural) = (Columns::none(), false);
            for step in item.split("join") {
                let kind = step.items.iter().rev().take_while(|it| BEFORE_JOIN.contains(&it.word())).count();
                let own = step.before(step.len() - kind);
                let mut conditions = own.outer().filter(|at| matches!(own.word(*at), "on" | "using"));
                let end = conditions.next().unwrap_or(own.len());
                self.regions.push((own.before(end).span(), scope));
                let mut columns;
                (scope, columns) = self.source(own.before(end), outer, scope);
                let condition = own.after(end);
                self.regions.push((condition.span(), scope));
                let using = condition.strip("using").and_then(Phrase::group);
                let merged: Vec<String> = match using {
                    Some((names, _)) => names.split(",").filter_map(|it| it.name(0)).map(str::to_owned).collect(),
                    None => {
                        let shared = joined.list.iter().filter(|it| is_natural && columns.find(&it.name).is_some());
                        shared.map(|column| column.name.clone()).collect()
                    }
                };
                self.is_unsure |= using.is_some_and(|(_, after)| !after.is_empty());
                columns.is_whole &= conditions.next().is_none();
                self.expression(condition.after(1), scope, true);
                joined.append(columns);
                merge(&mut joined, &merged);
                is_natural = step.after(own.len()).starts_with("natural");
            }
            all.append(joined);
        }
        (scope, all)
    }

    /// The table that a statement changes, which no CTE can stand for.
    pub(super) fn target(&mut self, item: Phrase<'_>, scope: Scope) -> Scope {
        let (source, rest) = self.relation(item, Scope::default());
        self.aliased(source, rest, scope).0
    }

    fn source(&mut self, item: Phrase<'_>, outer: Scope, mut scope: Scope) -> (Scope, Columns) {
        let (seen, item) = item.strip("lateral").map_or((outer, item), |rest| (scope, rest));
        let called = item.skip(&["rows"]).qualified_name().filter(|_| item.word(0) != "only");
        let call = called.and_then(|(name, rest)| Some((name, rest.group()?)));
        let (source, rest) = match (item.group(), call) {
            (Some((inside, rest)), _) if is_query(inside) => {
                (Source { columns: self.statement(inside, seen), ..Source::default() }, rest)
            }
            (Some((inside, rest)), _) => {
                let columns;
                (scope, columns) = self.from(inside, outer, scope);
                if rest.is_empty() {
                    return (scope, columns);
                }
                // The alias hides the names inside.
                self.is_unsure = true;
                (Source { columns, ..Source::default() }, rest)
            }
            (None, Some((name, (arguments, rest)))) => {
                self.expression(arguments, scope, !is_keyword(&name.name));
                let numbered = rest.strip("with ordinality");
                let rest = numbered.unwrap_or(rest);
                let own = rest.skip(&["as"]).name(0).unwrap_or(&name.name);
                let mut columns = self.returned(&name, own);
                columns.list.extend(numbered.map(|_| Column::named("ordinality")));
                (Source { alias: name.name, columns, ..Source::default() }, rest)
            }
            (None, None) => self.relation(item, scope),
        };
        self.aliased(source, rest, scope)
    }

    /// A function of one value gives a column with its alias for a name.
    fn returned(&self, function: &Name, alias: &str) -> Columns {
        let overloads = self.names.catalog.meanings(function, Kind::is_routine);
        let outputs = overloads.iter().map(|it| &it.outputs).max_by_key(|outputs| outputs.len());
        let mut list: Vec<_> = outputs.into_iter().flatten().map(|name| Column::named(name)).collect();
        if list.is_empty() || function.name == "unnest" {
            list = vec![Column::named(alias)];
        }
        Columns { list, is_whole: false }
    }

    fn relation<'p>(&mut self, item: Phrase<'p>, scope: Scope) -> (Source, Phrase<'p>) {
        let Some((name, rest)) = item.relation() else { return (Source::default(), item) };
        let span = item.before(item.len() - rest.len()).skip(&["only"]).span();
        let mut source = Source { alias: name.name.clone(), declared: span.clone(), ..Source::default() };
        self.mentions.push((span.clone(), self.sources.len()));
        if let Some(cte) = self.visible(scope).find(|it| it.is_cte && name.schema.is_none() && it.alias == name.name) {
            return (Source { columns: cte.columns.clone(), declared: cte.declared.clone(), ..source }, rest);
        }
        let meanings = self.names.catalog.meanings(&name, |kind| kind.is_relation() || kind == Kind::Sequence);
        let is_special = is_keyword(item.skip(&["only"]).word(0))
            || name.name.len().max(name.schema.as_ref().map_or(0, String::len)) > LONGEST_NAME
            || name.schema.as_ref().is_some_and(|schema| schema.starts_with("pg_t"));
        if meanings.is_empty() && !is_special {
            self.unknown_tables.push(span);
        }
        source.table = meanings.first().filter(|table| table.kind.is_relation()).cloned();
        if let Some(oid) = source.table.as_ref().map(|table| table.oid) {
            let is_current = self.names.is_current(oid);
            self.wanted.extend((!is_current).then_some(oid));
            if let Some(table) = self.names.definition(oid) {
                let column =
                    |at: usize| Column { origin: Some((table.clone(), at)), ..Column::named(&table.columns[at].name) };
                // The tab's own search path may lead to another table of that name.
                let is_whole = is_current && meanings.len() == 1;
                source.columns = Columns { list: (0..table.columns.len()).map(column).collect(), is_whole };
            }
        }
        (source, rest)
    }

    fn aliased(&mut self, mut source: Source, rest: Phrase<'_>, scope: Scope) -> (Scope, Columns) {
        let mut rest = rest.skip(&["as"]);
        if let Some(alias) = rest.name(0).filter(|_| rest.word(0) != "tablesample") {
            alias.clone_into(&mut source.alias);
            if source.declared.is_empty() {
                source.declared = rest.before(1).span();
            }
            rest = rest.after(1);
        }
        rest.group().into_iter().for_each(|(list, _)| source.columns.rename(list));
        let scope = self.add(source, scope);
        (scope, self.visible(scope).next().map(|added| added.columns.clone()).unwrap_or_default())
    }
}

/// The columns that a join is on come first, and once.
fn merge(columns: &mut Columns, names: &[String]) {
    let first = |name: &String| columns.find(name).map(|column| Column { of: String::new(), ..column.clone() });
    let merged: Vec<_> = names.iter().filter_map(first).collect();
    columns.list.retain(|column| !names.contains(&column.name));
    columns.list.splice(0..0, merged);
}
