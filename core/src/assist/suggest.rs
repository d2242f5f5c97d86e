//! What could come next at the caret.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::shortlist::{Offer, Shortlist, Suggestion};
use super::survey::{Scope, Source, Survey};
use crate::catalog::{Kind, Names, Object};
use crate::data::{Definition, Reference};
use crate::sql::{self, Lexemes, Name, Phrase, TokenKind, quote_literal, quote_name};

/// Unasked, the list of all names waits for this many letters, or for a dot or a quote.
const EAGER_LETTERS: usize = 2;
/// How many tokens before a comma its clause is looked for.
const CLAUSE_REACH: usize = 64;
const MOST_SIGNATURES: usize = 6;
const BEFORE_TABLE: [&str; 7] = ["from", "join", "update", "into", "table", "using", "truncate"];
const AFTER_TABLES: [&str; 9] = ["where", "on", "set", "group", "order", "having", "select", "returning", "values"];

/// SQL of the person's own, which its name completes to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snippet {
    pub name: String,
    pub sql: String,
}

#[derive(Debug, Default)]
pub struct Suggestions {
    /// The bytes that a suggestion would replace.
    pub range: Range<usize>,
    /// The best first.
    pub items: Vec<Suggestion>,
    /// Of the function in whose brackets the caret is.
    pub signatures: Vec<String>,
    /// The tables whose definitions may change the answer.
    pub wanted: BTreeSet<u32>,
}

/// The statement with a stand-in for what is being typed, without which the next word would be read in its place.
struct Place<'a> {
    words: Phrase<'a>,
    at: usize,
    survey: &'a Survey<'a>,
    scope: Scope,
}

pub fn suggest(text: &str, caret: usize, (names, snippets): (&Names, &[Snippet]), was_asked: bool) -> Suggestions {
    let Some((start, range)) = typed_at(text, caret) else { return Suggestions::default() };
    let (typed, after) = (&text[range.start..caret], &text[range.end..]);
    let end = sql::lex(after).find(|token| &after[token.start..token.end] == ";").map_or(after.len(), |it| it.start);
    if was_asked && text[..caret].ends_with('*') {
        let survey = Survey::of(&text[start..range.end + end], names);
        let (span, text) = survey.stars.into_iter().find(|(span, _)| start + span.end == caret).unwrap_or_default();
        let items = (!text.is_empty()).then(|| Suggestion { text, kind: Offer::Column, detail: String::new() });
        let (range, items) = (start + span.start..caret, items.into_iter().collect());
        return Suggestions { range, items, signatures: Vec::new(), wanted: survey.wanted };
    }
    let filled = format!("{}_ {}", &text[start..range.start], &after[..end]);
    let (lexemes, survey, offset) = (Lexemes::new(&filled), Survey::of(&filled, names), range.start - start);
    let (words, mut list) = (lexemes.phrase(), Shortlist::new(typed));
    let at = words.items.partition_point(|word| word.span.end <= offset);
    let place = Place { words, at, survey: &survey, scope: survey.scope_at(offset) };
    let is_due = was_asked || typed.starts_with('"') || typed.chars().count() >= EAGER_LETTERS;
    place.labels(&mut list);
    match place.qualifier(at) {
        _ if typed.starts_with('\'') => {}
        Some(qualifier) => place.members(qualifier, &mut list),
        None => {
            place.joins(&mut list);
            place.insert_list(&mut list);
            if is_due && place.expects_table() {
                place.tables(&mut list);
            } else if is_due {
                place.anything(typed, snippets, &mut list);
            }
        }
    }
    Suggestions { range, items: list.finish(was_asked), signatures: place.signatures(), wanted: survey.wanted.clone() }
}

/// Where the statement starts, and the word or open quote that is being typed. `None` in a number or a comment.
fn typed_at(text: &str, caret: usize) -> Option<(usize, Range<usize>)> {
    let (before, mut start, mut last) = (text.get(..caret)?, 0, None);
    for token in sql::lex(before) {
        start = if &before[token.start..token.end] == ";" { token.end } else { start };
        last = Some(token);
    }
    let Some(token) = last else { return Some((0, caret..caret)) };
    let typed = &before[token.start..];
    match token.kind {
        TokenKind::Word => Some((start, token.start..caret)),
        TokenKind::Whitespace | TokenKind::Operator | TokenKind::Punctuation => Some((start, caret..caret)),
        TokenKind::Unterminated if typed.starts_with(['"', '\'']) && !typed.contains('\n') => {
            let rest = text[caret..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
            let closed = rest.strip_prefix(&typed[..1]).map(|after| text.len() - after.len());
            Some((start, token.start..closed.unwrap_or(caret)))
        }
        _ => None,
    }
}

fn condition(key: &Reference, own: &str, other: &str) -> String {
    let [own, other] = [own, other].map(quote_name);
    let pair = |(a, b): &(String, String)| format!("{other}.{} = {own}.{}", quote_name(b), quote_name(a));
    key.columns.iter().map(pair).collect::<Vec<_>>().join(" AND ")
}

fn columns(source: &Source, list: &mut Shortlist) {
    for column in &source.columns.list {
        let detail = column.origin.as_ref().map_or(&source.alias, |(table, at)| &table.columns[*at].type_name);
        list.name(&column.name, Offer::Column, detail);
    }
}

impl Place<'_> {
    fn qualifier(&self, at: usize) -> Option<&str> {
        self.words.name(at.checked_sub(2)?).filter(|_| self.words.word_before(at, 1) == ".")
    }

    fn definition(&self, source: &Source) -> Option<&Definition> {
        self.survey.names.definition(source.table.as_ref()?.oid).map(|definition| &**definition)
    }

    /// In the order of the text, the innermost query's first.
    fn sources(&self) -> Vec<&Source> {
        let mut sources: Vec<_> = self.survey.tables(self.scope).filter(|it| !matches!(&*it.alias, "" | "_")).collect();
        sources.reverse();
        sources.sort_by_key(|source| std::cmp::Reverse(source.before.level));
        sources
    }

    /// The bracket that the caret is in.
    fn bracket(&self) -> Option<usize> {
        let mut depth = 0;
        (0..self.at).rev().find(|at| {
            depth += i32::from(self.words.word(*at) == ")") - i32::from(self.words.word(*at) == "(");
            depth < 0
        })
    }

    fn expects_table(&self) -> bool {
        let is_clause = |word: &&str| BEFORE_TABLE.contains(word) || AFTER_TABLES.contains(word) || *word == "(";
        let clause = match self.words.word_before(self.at, 1) {
            "," => (2..=CLAUSE_REACH).map(|back| self.words.word_before(self.at, back)).find(is_clause),
            // As in EXTRACT and IS DISTINCT FROM.
            "from" if self.survey.uses.iter().any(|it| it.span == self.words.after(self.at).before(1).span()) => None,
            last => Some(last),
        };
        let is_mention = |(span, _): &(Range<usize>, usize)| *span == self.words.after(self.at).before(1).span();
        clause.is_some_and(|clause| BEFORE_TABLE.contains(&clause)) || self.survey.mentions.iter().any(is_mention)
    }

    fn is_on_path(&self, object: &Object) -> bool {
        self.survey.names.catalog.search_path.contains(&object.schema)
    }

    fn members(&self, qualifier: &str, list: &mut Shortlist) {
        self.survey.tables(self.scope).filter(|it| it.alias == qualifier).take(1).for_each(|it| columns(it, list));
        for object in self.survey.names.catalog.in_schema(qualifier) {
            match object.kind {
                kind if kind.is_routine() => list.name(&object.name, Offer::Function, &object.detail),
                _ => list.name(&object.name, Offer::Table, qualifier),
            }
        }
    }

    fn tables(&self, list: &mut Shortlist) {
        self.survey
            .visible(self.scope)
            .filter(|it| it.is_cte)
            .for_each(|it| list.name(&it.alias, Offer::Table, "WITH"));
        let catalog = &self.survey.names.catalog;
        let (own, built_in): (Vec<_>, Vec<_>) = catalog.search_path.iter().partition(|it| !it.starts_with("pg_"));
        for schema in own.into_iter().chain(built_in) {
            let tables = catalog.in_schema(schema).iter().filter(|object| object.kind.is_relation());
            tables.for_each(|table| list.name(&table.name, Offer::Table, schema));
        }
        let schemas = catalog.in_schema("").iter().filter(|object| object.kind == Kind::Schema);
        schemas.for_each(|schema| list.name(&schema.name, Offer::Schema, ""));
        let is_tabular = |it: &Object| it.detail.contains("→ SETOF") || it.detail.contains("→ TABLE");
        let functions = self.routines().filter(|it| it.kind == Kind::Function && is_tabular(it));
        functions.for_each(|it| list.name(&it.name, Offer::Function, &it.detail));
    }

    fn routines(&self) -> impl Iterator<Item = &Object> {
        self.survey.names.catalog.routines().iter().map(|it| &**it).filter(|it| self.is_on_path(it))
    }

    fn anything(&self, typed: &str, snippets: &[Snippet], list: &mut Shortlist) {
        let sources = self.sources();
        sources.iter().for_each(|source| columns(source, list));
        for source in sources {
            list.name(&source.alias, Offer::Table, source.table.as_ref().map_or("", |table| &table.name));
        }
        if !typed.starts_with('"') {
            snippets.iter().for_each(|it| list.offer(&it.name, Offer::Snippet, &it.name, || it.sql.clone()));
            let is_upper = !typed.chars().any(char::is_lowercase);
            for keyword in sql::keywords() {
                list.offer(
                    keyword,
                    Offer::Keyword,
                    "",
                    || if is_upper { keyword.to_uppercase() } else { keyword.into() },
                );
            }
        }
        self.routines().for_each(|routine| list.name(&routine.name, Offer::Function, &routine.detail));
    }

    /// After JOIN, each table that a key leads to, with its condition. After ON, the condition alone.
    fn joins(&self, list: &mut Shortlist) {
        let (last, mut sources) = (self.words.word_before(self.at, 1), self.sources());
        sources.retain(|source| source.before.level == self.scope.level);
        let joined = match last {
            "on" => sources.pop().and_then(|source| Some((source.table.as_ref()?.full_name(), &source.alias))),
            "join" => None,
            _ => return,
        };
        let keyword = if self.words.after(self.at - 1).before(1).text() == last { "on" } else { "ON" };
        for (source, table) in sources.iter().filter_map(|source| Some((source, self.definition(source)?))) {
            for key in table.references.iter().chain(&table.referrers) {
                if let Some((_, alias)) = joined.as_ref().filter(|(name, _)| *name == key.table) {
                    let text = condition(key, &source.alias, alias);
                    list.offer(&text, Offer::Join, "", || text.clone());
                } else if last == "join" {
                    let name = &key.table.name;
                    let mut aliases = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}{number}")));
                    let alias = aliases.find(|alias| sources.iter().all(|it| it.alias != *alias)).unwrap_or_default();
                    let renaming = if alias == *name { String::new() } else { format!(" {}", quote_name(&alias)) };
                    let (table, test) = (self.shortest(&key.table), condition(key, &source.alias, &alias));
                    list.offer(name, Offer::Join, "", || format!("{table}{renaming} {keyword} {test}"));
                }
            }
        }
    }

    /// Without its schema, if the search path leads there.
    fn shortest(&self, table: &Name) -> Name {
        let bare = Name { schema: None, name: table.name.clone() };
        let first = self.survey.names.catalog.meanings(&bare, Kind::is_relation).into_iter().next();
        if first.is_some_and(|it| self.is_on_path(&it) && it.full_name() == *table) { bare } else { table.clone() }
    }

    /// Right after an INSERT's table, or the bracket that follows it.
    fn insert_list(&self, list: &mut Shortlist) {
        let is_open = self.words.word_before(self.at, 1) == "(";
        let head = self.words.before(self.at - usize::from(is_open));
        let target = (0..head.len()).rev().take(8).find_map(|at| head.after(at).strip("insert into"));
        let is_next = target.and_then(Phrase::relation).is_some_and(|(_, rest)| rest.is_empty());
        let table = self.survey.tables(self.scope).next().filter(|_| is_next).and_then(|it| self.definition(it));
        let Some(table) = table else { return };
        let names = table.columns.iter().filter(|column| !column.is_locked()).map(|column| quote_name(&column.name));
        let names = names.collect::<Vec<_>>().join(", ");
        let is_closed = is_open && self.words.word(self.at + 1) == ")";
        let text = format!("{}{names}{}", if is_open { "" } else { "(" }, if is_closed { "" } else { ")" });
        list.offer("", Offer::Column, "", || text);
    }

    /// After `column =`, and inside `column IN (`.
    fn labels(&self, list: &mut Shortlist) {
        let words = self.words;
        let sign = match words.word_before(self.at, 1) {
            "=" | "<>" | "!=" | "<" | ">" | "<=" | ">=" => Some(self.at - 1),
            "(" | "," => self.bracket().filter(|at| words.word_before(*at, 1) == "in").map(|at| at - 1),
            _ => None,
        };
        let at = sign.and_then(|at| at.checked_sub(if words.word_before(at, 1) == "not" { 2 } else { 1 }));
        let column = at.and_then(|at| self.survey.column(self.scope, self.qualifier(at), words.name(at)?));
        let Some(column) = column.and_then(|it| it.origin.as_ref()).map(|(table, at)| &table.columns[*at]) else {
            return;
        };
        column
            .labels
            .iter()
            .for_each(|label| list.offer(label, Offer::Label, &column.type_name, || quote_literal(label)));
    }

    fn signatures(&self) -> Vec<String> {
        let called = self.bracket().and_then(|at| at.checked_sub(1)).and_then(|at| {
            Some(Name { schema: self.qualifier(at).map(str::to_owned), name: self.words.name(at)?.to_owned() })
        });
        let overloads = called.iter().flat_map(|name| self.survey.names.catalog.meanings(name, Kind::is_routine));
        overloads.take(MOST_SIGNATURES).map(|it| format!("{}{}", it.name, it.detail)).collect()
    }
}
