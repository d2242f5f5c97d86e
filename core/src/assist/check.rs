//! The tables and columns of a script that certainly do not exist. Where it is unsure it says nothing.

use std::collections::BTreeSet;
use std::ops::Range;

use super::from::LONGEST_NAME;
use super::survey::{Source, Survey, Use};
use crate::catalog::Names;
use crate::person::{Residue, residue};
use crate::sql::{self, Lexemes};

/// Every table has these, and RETURNING the last two.
const UNLISTED: [&str; 8] = ["ctid", "xmin", "xmax", "cmin", "cmax", "tableoid", "old", "new"];
const HARMLESS: [&str; 14] = [
    "select", "with", "values", "table", "(", "insert", "update", "delete", "merge", "begin", "commit", "rollback",
    "set", "show",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    pub span: Range<usize>,
    pub is_table: bool,
}

#[derive(Debug, Default)]
pub struct Checked {
    pub unknown: Vec<Unknown>,
    /// The tables whose definitions would let it say more.
    pub wanted: BTreeSet<u32>,
}

pub fn check(script: &str, names: &Names) -> Checked {
    let (mut checked, mut is_sure) = (Checked::default(), !names.catalog.all().is_empty());
    for part in sql::parts(script) {
        let text = &script[part.span.clone()];
        let survey = Survey::of(text, names);
        if is_sure && !survey.is_unsure {
            let columns = survey.uses.iter().filter(|it| survey.lacks(it)).map(|it| (&it.span, false));
            let found = survey.unknown_tables.iter().map(|span| (span, true)).chain(columns);
            let moved = |span: &Range<usize>| part.span.start + span.start..part.span.start + span.end;
            checked.unknown.extend(found.map(|(span, is_table)| Unknown { span: moved(span), is_table }));
        }
        checked.wanted.extend(survey.wanted);
        is_sure = is_sure && defines_nothing(text);
    }
    checked.unknown.sort_by_key(|unknown| unknown.span.start);
    checked
}

fn defines_nothing(statement: &str) -> bool {
    let lexemes = Lexemes::new(statement);
    HARMLESS.contains(&lexemes.phrase().word(0))
        && !sql::selects_into(lexemes.phrase())
        && matches!(residue(statement), None | Some(Residue::Setting))
}

impl Survey<'_> {
    fn lacks(&self, Use { qualifier, name, scope, is_certain, .. }: &Use) -> bool {
        let is_without = |source: &Source| source.columns.is_whole && source.columns.find(name).is_none();
        if !is_certain || name.len() > LONGEST_NAME || UNLISTED.contains(&name.as_str()) {
            return false;
        }
        let Some(alias) = qualifier else {
            return self.tables(*scope).next().is_some()
                && !self.labels.contains(name)
                && self.tables(*scope).all(|source| is_without(source) && source.alias != *name);
        };
        // It could also be a type in its schema, or a field of a column.
        let is_other = self.names.catalog.has_schema(alias) || self.column(*scope, None, alias).is_some();
        let source = self.tables(*scope).find(|source| source.alias == *alias).filter(|_| !is_other);
        source.is_some_and(|source| is_without(source) && !self.may_take_row(name))
    }

    /// `t.f` calls `f(t)`. Of PostgreSQL's own functions, only those for any type take a row.
    fn may_take_row(&self, name: &str) -> bool {
        let mut functions = self.names.catalog.named(name).iter().filter(|object| object.kind.is_routine());
        functions.any(|it| !it.is_built_in() || it.detail.contains("any") || it.detail.contains("record"))
    }
}
