//! What could come next at the caret: columns of the statement's tables and aliases, tables, functions and keywords.

use std::collections::HashSet;
use std::ops::Range;

use ide99_core::sql::{self, Lexemes, Phrase, TokenKind, quote_name};
use ide99_workbench::{Completions, Relation, RelationColumn};

const MOST: usize = 60;
/// Unasked, the list waits for this many letters, or for a dot.
const EAGER_LETTERS: usize = 2;
/// How many tokens before a comma its clause is looked for.
const CLAUSE_REACH: usize = 64;
const BEFORE_TABLE: [&str; 7] = ["from", "join", "update", "into", "table", "using", "truncate"];
const AFTER_TABLES: [&str; 9] = ["where", "on", "set", "group", "order", "having", "select", "returning", "values"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Column,
    Table,
    Schema,
    Function,
    Keyword,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Suggestion {
    /// As SQL must spell it.
    pub text: String,
    pub kind: Kind,
    pub detail: String,
}

/// A table that the statement names.
struct Source<'a> {
    schema: Option<&'a str>,
    name: &'a str,
    alias: Option<&'a str>,
}

/// The bytes that a suggestion would replace, and the suggestions, best first.
pub(crate) fn suggest(text: &str, caret: usize, catalog: &Completions, asked: bool) -> (Range<usize>, Vec<Suggestion>) {
    let Some(statement) = statement_around(text, caret) else { return (caret..caret, Vec::new()) };
    let (text, start) = (&text[statement.clone()], statement.start);
    let caret = caret - start;
    // Without a name after the dot, the FROM that follows would be read as that name.
    let filled = text[..caret].ends_with('.').then(|| format!("{}_{}", &text[..caret], &text[caret..]));
    let lexemes = Lexemes::new(filled.as_deref().unwrap_or(text));
    let words = lexemes.phrase();
    let typed = words.items.iter().find(|it| it.name().is_some() && it.span.start < caret && caret <= it.span.end);
    let range = typed.map_or(caret, |word| word.span.start)..caret;
    let at = words.items.partition_point(|word| word.span.end <= range.start);
    let qualifier = at.checked_sub(2).and_then(|at| words.name(at)).filter(|_| words.word_before(at, 1) == ".");
    let (typed, range) = (&text[range.clone()], start + range.start..start + range.end);
    if !asked && qualifier.is_none() && typed.chars().count() < EAGER_LETTERS {
        return (range, Vec::new());
    }
    let mut list = Shortlist { prefix: typed.trim_start_matches('"').to_lowercase(), ..Shortlist::default() };
    let sources = sources(words);
    match qualifier {
        Some(qualifier) => {
            let named = Source { schema: None, name: qualifier, alias: None };
            let source = sources.iter().find(|source| source.alias.unwrap_or(source.name) == qualifier);
            list.columns(catalog, source.unwrap_or(&named));
            list.tables(catalog, |relation| relation.schema == qualifier);
        }
        None if expects_table(words, at) => {
            list.tables(catalog, |relation| catalog.search_path.contains(&relation.schema));
            catalog.relations.iter().for_each(|(relation, _)| list.name(&relation.schema, Kind::Schema, ""));
        }
        None => {
            sources.iter().for_each(|source| list.columns(catalog, source));
            sources.iter().for_each(|source| list.name(source.alias.unwrap_or(source.name), Kind::Table, source.name));
            let upper = !typed.chars().any(char::is_lowercase);
            for keyword in sql::keywords() {
                list.offer(
                    keyword,
                    Kind::Keyword,
                    "",
                    || if upper { keyword.to_uppercase() } else { keyword.to_owned() },
                );
            }
            for routine in &catalog.routines {
                list.name(&routine.name, Kind::Function, &routine.schema);
            }
        }
    }
    (range, list.finish(asked))
}

/// The bytes between the semicolons around the caret; `None` inside a string, a number or a comment.
fn statement_around(text: &str, caret: usize) -> Option<Range<usize>> {
    let mut start = 0;
    for token in sql::lex(text) {
        match token.kind {
            TokenKind::Punctuation if &text[token.start..token.end] != ";" => {}
            TokenKind::Punctuation if token.start >= caret => return Some(start..token.start),
            TokenKind::Punctuation => start = token.end,
            TokenKind::Word | TokenKind::QuotedName | TokenKind::Operator | TokenKind::Whitespace => {}
            _ if token.start < caret && caret <= token.end => return None,
            _ => {}
        }
    }
    Some(start..text.len())
}

fn expects_table(words: Phrase<'_>, at: usize) -> bool {
    let is_clause = |word: &&str| BEFORE_TABLE.contains(word) || AFTER_TABLES.contains(word) || *word == "(";
    let clause = match words.word_before(at, 1) {
        "," => (2..=CLAUSE_REACH).map(|back| words.word_before(at, back)).find(is_clause),
        last => Some(last),
    };
    clause.is_some_and(|clause| BEFORE_TABLE.contains(&clause))
}

fn sources(words: Phrase<'_>) -> Vec<Source<'_>> {
    let source = |at: usize| {
        let table = words.after(at);
        let is_qualified = table.word(1) == "." && table.name(2).is_some();
        let (schema, rest) = if is_qualified { (table.name(0), table.after(2)) } else { (None, table) };
        let alias = rest.after(1).skip(&["as"]);
        Some(Source { schema, name: rest.name(0)?, alias: alias.name(0).filter(|_| !sql::is_keyword(alias.word(0))) })
    };
    (1..words.len()).filter(|at| expects_table(words, *at)).filter_map(source).collect()
}

#[derive(Default)]
struct Shortlist {
    prefix: String,
    /// Those that start with the prefix, and those in which a later word does.
    ranks: [Vec<Suggestion>; 2],
    seen: HashSet<String>,
    is_typed_in_full: bool,
}

impl Shortlist {
    fn offer(&mut self, name: &str, kind: Kind, detail: &str, spelled: impl FnOnce() -> String) {
        let starts = |part: &str| {
            let mut letters = part.chars().flat_map(char::to_lowercase);
            self.prefix.chars().all(|typed| letters.next() == Some(typed))
        };
        let later = || kind != Kind::Function && name.match_indices('_').any(|(at, _)| starts(&name[at + 1..]));
        let Some(rank) = starts(name).then_some(0).or_else(|| later().then_some(1)) else { return };
        self.is_typed_in_full |= name == self.prefix && kind == Kind::Keyword;
        if self.ranks[rank].len() < MOST && self.seen.insert(name.to_owned()) {
            self.ranks[rank].push(Suggestion { text: spelled(), kind, detail: detail.to_owned() });
        }
    }

    fn name(&mut self, name: &str, kind: Kind, detail: &str) {
        self.offer(name, kind, detail, || quote_name(name).into_owned());
    }

    fn tables(&mut self, catalog: &Completions, wanted: impl Fn(&Relation) -> bool) {
        let relations = catalog.relations.iter().map(|(relation, _)| relation).filter(|relation| wanted(relation));
        relations.for_each(|relation| self.name(&relation.name, Kind::Table, &relation.schema));
    }

    fn columns(&mut self, catalog: &Completions, source: &Source<'_>) {
        let in_schema = |schema: &str| -> Option<&Vec<RelationColumn>> {
            let found = catalog.relations.iter().find(|(it, _)| it.name == source.name && it.schema == schema);
            found.map(|(_, columns)| columns)
        };
        let columns = source.schema.map_or_else(|| catalog.search_path.iter().find_map(|it| in_schema(it)), in_schema);
        columns.into_iter().flatten().for_each(|column| self.name(&column.name, Kind::Column, &column.type_name));
    }

    /// Unasked, a word that is already whole gets no list.
    fn finish(self, asked: bool) -> Vec<Suggestion> {
        let all: Vec<_> = self.ranks.into_iter().flatten().take(MOST).collect();
        let is_whole = self.is_typed_in_full || matches!(&all[..], [only] if only.text == self.prefix);
        if is_whole && !asked { Vec::new() } else { all }
    }
}

#[cfg(test)]
mod tests {
    use ide99_workbench::RelationKind;

    use super::*;

    /// The first suggestions at the `|`.
    fn offered(text: &str) -> Vec<String> {
        let table = |schema: &str, name: &str, columns: &[&str]| {
            let column = |name: &&str| RelationColumn {
                name: (*name).into(),
                type_name: "text".into(),
                not_null: false,
                primary_key: false,
            };
            let relation =
                Relation { schema: schema.into(), name: name.into(), kind: RelationKind::Table, estimated_rows: None };
            (relation, columns.iter().map(column).collect())
        };
        let relations = vec![
            table("old", "orders", &["archived"]),
            table("public", "orders", &["id", "customer_id", "Total"]),
            table("public", "customers", &["id", "имя"]),
        ];
        let catalog = Completions { search_path: vec!["public".into()], relations, routines: Vec::new() };
        let (_, found) = suggest(&text.replace('|', ""), text.find('|').unwrap(), &catalog, false);
        found.into_iter().take(3).map(|suggestion| suggestion.text).collect()
    }

    #[test]
    fn an_alias_leads_to_its_table_wherever_it_is_declared() {
        assert_eq!(offered("select o.| from customers c join orders o on true"), ["id", "customer_id", "\"Total\""]);
        assert_eq!(offered("SELECT X.| FROM customers c, old.orders AS x"), ["archived"]);
        assert_eq!(offered("select 1 from orders c; select c.| from customers c"), ["id", "\"имя\""]);
        assert_eq!(offered("update customers set им|"), ["\"имя\""]);
    }

    #[test]
    fn tables_follow_from_and_keywords_keep_the_typed_case() {
        assert_eq!(offered("select * from cu|"), ["customers"]);
        assert_eq!(offered("select * from old.|"), ["orders"]);
        assert_eq!((offered("SELE|"), offered("sele|")), (vec!["SELECT".to_owned()], vec!["select".to_owned()]));
    }

    #[test]
    fn nothing_is_offered_in_strings_comments_or_after_a_whole_word() {
        for text in ["select 'sele|", "-- sele|\n", "select|", "select * from orders|", "select 1.|"] {
            assert_eq!(offered(text), [""; 0], "{text}");
        }
    }
}
