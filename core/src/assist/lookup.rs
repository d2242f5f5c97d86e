//! What the name at a place in the text means.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::survey::{Source, Survey};
use crate::catalog::{Kind, Names, Object};
use crate::sql::{self, Lexemes, Name, TokenKind};

#[derive(Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Several for a function with overloads.
    Objects(Vec<Arc<Object>>),
    /// By the statement itself, at these bytes.
    Declared(Range<usize>),
}

#[derive(Debug, Default)]
pub struct Looked {
    pub span: Range<usize>,
    pub meaning: Option<Meaning>,
    /// The tables whose definitions may change the answer.
    pub wanted: BTreeSet<u32>,
}

impl Looked {
    /// For a text that starts so many bytes into another.
    #[must_use]
    pub fn moved(self, by: usize) -> Self {
        let moved = |span: Range<usize>| span.start + by..span.end + by;
        let meaning = match self.meaning {
            Some(Meaning::Declared(span)) => Some(Meaning::Declared(moved(span))),
            other => other,
        };
        Self { span: moved(self.span), meaning, wanted: self.wanted }
    }
}

pub fn look_up(script: &str, offset: usize, names: &Names) -> Looked {
    let statement = sql::statement_at(script, offset).filter(|span| span.start <= offset);
    statement.map_or_else(Looked::default, |span| {
        in_statement(&script[span.clone()], offset - span.start, names).moved(span.start)
    })
}

fn in_statement(text: &str, offset: usize, names: &Names) -> Looked {
    let lexemes = Lexemes::new(text);
    let phrase = lexemes.phrase();
    let holds = |span: &Range<usize>| span.start <= offset && offset <= span.end;
    let string = phrase.items.iter().find(|item| item.kind == TokenKind::String && item.span.contains(&offset));
    if let Some(token) = string
        && let Some(body) = sql::dollar_quoted(&token.value).filter(|body| body.contains(&(offset - token.span.start)))
    {
        let start = token.span.start + body.start;
        // A second body inside is left alone, so that nesting cannot exhaust the stack.
        return look_up(&token.value[body].replace('$', " "), offset - start, names).moved(start);
    }
    let Some(at) = phrase.items.iter().position(|item| item.name().is_some() && holds(&item.span)) else {
        return Looked::default();
    };
    let (span, name) = (phrase.items[at].span.clone(), phrase.items[at].value.to_string());
    let schema = at.checked_sub(2).and_then(|at| phrase.name(at)).filter(|_| phrase.word_before(at, 1) == ".");
    let survey = Survey::of(text, names);
    let (scope, is_qualifier) = (survey.scope_at(span.start), phrase.word(at + 1) == ".");
    let mention = survey.mentions.iter().find(|(mention, _)| mention.end == span.end);
    let column = survey.uses.iter().find(|it| it.span == span).and_then(|it| {
        let (table, at) = survey.column(it.scope, it.qualifier.as_deref(), &it.name)?.origin.as_ref()?;
        Some(Meaning::Objects(vec![Arc::new(table.column_object(*at))]))
    });
    let source = mention.and_then(|(_, at)| survey.sources.get(*at));
    let source = source.or_else(|| survey.tables(scope).find(|source| source.alias == name && schema.is_none()));
    let declaring = survey
        .tables(scope)
        .find(|it| it.columns.find(&name).is_some() && schema.is_none_or(|alias| alias == it.alias));
    let in_catalog = || {
        let is_call = phrase.word(at + 1) == "(";
        let name = Name { schema: schema.map(str::to_owned), name: name.clone() };
        let mut found = names.catalog.meanings(&name, |kind| (kind == Kind::Schema) == is_qualifier);
        found.retain(|it| !it.kind.is_routine() || is_call || !it.is_built_in());
        found.sort_by_key(|it| it.kind.is_routine() != is_call);
        let first = found.first()?.clone();
        found.retain(|it| *it == first || it.kind.is_routine() && first.kind.is_routine() && it.schema == first.schema);
        Some(Meaning::Objects(found))
    };
    let own = source.or(declaring.filter(|_| phrase.word(at + 1) != "(")).and_then(|source| meaning(source, names));
    let meaning = if mention.is_some() { own.or_else(in_catalog) } else { column.or(own).or_else(in_catalog) };
    Looked { span, meaning, wanted: survey.wanted.clone() }
}

fn meaning(source: &Source, names: &Names) -> Option<Meaning> {
    let Some(table) = &source.table else {
        return source.columns.list.first().map(|_| Meaning::Declared(source.declared.clone()));
    };
    let comment = names.definition(table.oid).and_then(|definition| definition.comment.clone());
    Some(Meaning::Objects(vec![Arc::new(Object { comment, ..Object::clone(table) })]))
}
