//! Reads the conditions of `EXPLAIN VERBOSE`, which has brackets around each operation and writes `alias.column`.

use ide99_core::sql::{Lexemes, Phrase, TokenKind, quote_name};

use super::table::{Column, Table};

/// What looks like a call and is none, and functions of which only a rare form may change its result.
const IMMUTABLE: [&str; 9] = ["and", "or", "not", "any", "all", "coalesce", "nullif", "length", "to_tsvector"];

/// A column of the scanned table, or an expression of its columns that an index can hold.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Key {
    /// As an index has it.
    pub sql: String,
    /// The name, if it is a plain column.
    pub column: Option<String>,
    /// In bytes, on average.
    pub width: f64,
    /// Such as ` DESC` or ` text_pattern_ops`.
    pub suffix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Equal,
    /// A list, or NULL. An index finds those rows, but not in the order of its later keys.
    OneOf,
    Range,
    /// It leaves out a value, so only a partial index helps.
    Unequal,
    /// LIKE or a regular expression, with no fixed start.
    Pattern,
    /// Containment or text search.
    Contains,
    /// Equal to a column of another table.
    Joined,
    /// Compared through a cast or a truncation, which no index on the column serves.
    Wrapped,
    /// An array under `= ANY`, which no index serves either.
    Member,
}

#[derive(Clone, Debug)]
pub(super) enum Test {
    One {
        key: Key,
        role: Role,
        /// The whole test, if it picks among a few values by a constant, and so can be a partial index's condition.
        predicate: Option<String>,
    },
    /// The branches of an OR.
    Either(Vec<Vec<Test>>),
}

/// Reads text as it concerns one scan.
pub(super) struct Reader<'a> {
    pub alias: &'a str,
    pub table: &'a Table,
}

impl Reader<'_> {
    /// Those that must all hold.
    pub(super) fn tests(&self, condition: &str) -> Vec<Test> {
        let lexemes = Lexemes::new(condition);
        if lexemes.depth > 32 { Vec::new() } else { self.all_of(lexemes.phrase()) }
    }

    pub(super) fn sort_key(&self, text: &str) -> Option<Key> {
        let lexemes = Lexemes::new(text);
        let phrase = lexemes.phrase();
        let end = phrase.find("desc").or(phrase.find("nulls")).unwrap_or(phrase.len());
        let order = phrase.after(end).text();
        Some(Key {
            suffix: if order.is_empty() { String::new() } else { format!(" {order}") },
            ..self.key(phrase.before(end))?
        })
    }

    fn all_of(&self, condition: Phrase<'_>) -> Vec<Test> {
        match unbracketed(condition) {
            whole if whole.has("or") => {
                vec![Test::Either(whole.split("or").map(|branch| self.all_of(branch)).collect())]
            }
            whole if whole.has("and") => whole.split("and").flat_map(|part| self.all_of(part)).collect(),
            whole => self.test(whole).into_iter().collect(),
        }
    }

    fn test(&self, whole: Phrase<'_>) -> Option<Test> {
        let is_operator = |at: &usize| whole.items[*at].kind == TokenKind::Operator && whole.word(*at) != "::";
        let (key, role, is_state) = match (whole.find("is"), whole.outer().find(is_operator)) {
            (Some(at), _) if whole.after(at).starts_with("is null") => (self.key(whole.before(at))?, Role::OneOf, true),
            (Some(at), _) => (self.key(whole.before(at))?, Role::Unequal, true),
            (None, None) => (self.key(whole.skip(&["not"])).filter(|key| key.column.is_some())?, Role::Equal, true),
            (None, Some(at)) => {
                let (left, operator, right) = (whole.before(at), whole.word(at), whole.after(at + 1));
                let (key, role) = match (self.mentions(left), self.mentions(right)) {
                    (true, false) => self.comparison(left, operator, right)?,
                    (false, true) if matches!(operator, "=" | "<" | "<=" | ">" | ">=" | "<>" | "@@") => {
                        self.comparison(right, operator, left)?
                    }
                    _ => return None,
                };
                let has_few_values = self.plain(&key).is_some_and(Column::has_few_values);
                (key, role, has_few_values && matches!(role, Role::Equal | Role::OneOf | Role::Unequal))
            }
        };
        let predicate = is_state.then(|| self.text(whole)).flatten().map(|(text, _)| text);
        Some(Test::One { key, role, predicate })
    }

    fn comparison(&self, own: Phrase<'_>, operator: &str, other: Phrase<'_>) -> Option<(Key, Role)> {
        if matches!(own.word(0), "any" | "all") {
            let array = own.strip("any")?;
            let array = self
                .key(array)
                .or_else(|| self.wrapped(array))
                .filter(|key| key.column.is_some() && operator == "=" && !is_joined(other));
            return array.map(|key| (key, Role::Member));
        }
        let Some(key) = self.key(own) else {
            let is_ordering = matches!(operator, "=" | "<" | "<=" | ">" | ">=") && !is_joined(other);
            return self.wrapped(own).filter(|_| is_ordering).map(|key| (key, Role::Wrapped));
        };
        let pattern = unbracketed(other).string(0);
        let is_text = self.plain(&key).is_none_or(|column| matches!(&*column.type_name, "text" | "character varying"));
        let role = match operator {
            "=" if is_joined(other) => Role::Joined,
            _ if is_joined(other) => return None,
            "=" if other.word(0) == "any" => Role::OneOf,
            "=" => Role::Equal,
            "<>" => Role::Unequal,
            "<" | "<=" | ">" | ">=" => Role::Range,
            "~~" if is_text && pattern.as_ref().is_some_and(|pattern| !pattern.starts_with(['%', '_'])) => {
                return Some((Key { suffix: " text_pattern_ops".to_owned(), ..key }, Role::Range));
            }
            "~~" | "~~*" | "~" | "~*" | "%" if is_text => Role::Pattern,
            "@>" | "&&" | "?" | "?|" | "?&" | "@@" | "@?" => {
                let takes_gin =
                    |column: &Column| column.category == 'A' || matches!(&*column.type_name, "jsonb" | "tsvector");
                self.plain(&key).is_none_or(takes_gin).then_some(Role::Contains)?
            }
            _ => return None,
        };
        Some((key, role))
    }

    fn key(&self, expression: Phrase<'_>) -> Option<Key> {
        let expression = unbracketed(expression);
        let bare =
            expression.group().filter(|(_, rest)| rest.len() == 2 && is_text_cast(*rest)).map(|(inside, _)| inside);
        let plain = self.column(expression).or_else(|| self.column(bare?).filter(|(_, column)| column.category == 'S'));
        if let Some((name, column)) = plain {
            let sql = quote_name(name).into_owned();
            return Some(Key { sql, column: Some(name.to_owned()), width: column.width, suffix: String::new() });
        }
        let (text, width) = self.text(expression).filter(|_| self.wrapped(expression).is_none())?;
        let is_call =
            expression.qualified_name().and_then(|(_, rest)| rest.group()).is_some_and(|(_, rest)| rest.is_empty());
        Some(Key { sql: if is_call { text } else { format!("({text})") }, column: None, width, suffix: String::new() })
    }

    /// The column of `(t.c)::type`, or of any function of a timestamp.
    fn wrapped(&self, expression: Phrase<'_>) -> Option<Key> {
        let expression = unbracketed(expression);
        let cast = expression.group().filter(|(_, rest)| rest.word(0) == "::").map(|(inside, _)| inside);
        let is_timestamp = |part: &Phrase<'_>| self.column(*part).is_some_and(|(_, column)| column.is_timestamp());
        let timestamp = (0..expression.len()).map(|at| expression.after(at).before(3)).find(is_timestamp);
        let cast = cast.filter(|inside| self.column(*inside).is_some_and(|(_, column)| column.category != 'S'));
        self.key(cast.or(timestamp.filter(|_| expression.len() > 3))?)
    }

    /// The text without the alias and needless casts, with its columns' width. `None` unless an index can hold it.
    fn text(&self, phrase: Phrase<'_>) -> Option<(String, f64)> {
        let (mut text, mut width, mut at) = (String::new(), 0.0, 0);
        while let Some(item) = phrase.items.get(at) {
            let rest = phrase.after(at);
            text += if at > 0 && phrase.items[at - 1].span.end < item.span.start { " " } else { "" };
            let cast =
                rest.group().filter(|(_, after)| is_text_cast(*after)).and_then(|(inside, _)| self.column(inside));
            let cast = cast.filter(|(_, column)| column.category == 'S').map(|found| (found, 7));
            if let Some(((name, column), length)) = cast.or_else(|| Some((self.column(rest.before(3))?, 3))) {
                text += &quote_name(name);
                (width, at) = (width + column.width, at + length);
                continue;
            }
            let is_call = item.name().is_some() && rest.word(1) == "(" && phrase.word_before(at, 1) != "::";
            let is_immutable =
                |name: &str| IMMUTABLE.contains(&name) || self.table.immutable.iter().any(|it| it == name);
            let needs_configuration = item.word() == "to_tsvector" && rest.word(4) != "regconfig";
            let is_temporal = phrase.word_before(at, 1) == "::" && matches!(item.word(), "date" | "timestamp" | "time");
            let is_changing = matches!(item.word(), "subplan" | "initplan") || item.word().starts_with("current_");
            let is_foreign = is_reference(phrase, at) || item.kind == TokenKind::Parameter;
            if is_foreign
                || is_changing
                || is_temporal
                || is_call && (!is_immutable(&item.value) || needs_configuration)
            {
                return None;
            }
            text += rest.before(1).text();
            at += if item.kind == TokenKind::String && is_text_cast(rest.after(1)) { 3 } else { 1 };
        }
        (width > 0.0).then_some((text, width))
    }

    fn column<'p>(&self, reference: Phrase<'p>) -> Option<(&'p str, &Column)> {
        let (alias, name) =
            reference.name(0).zip(reference.name(2)).filter(|_| reference.len() == 3 && reference.word(1) == ".")?;
        // A partition's scan has its parent's alias with a number.
        let parent = self.alias.rsplit_once('_').filter(|_| self.table.is_partitioned).map(|(parent, _)| parent);
        (alias == self.alias || Some(alias) == parent).then_some((name, self.table.column(name)?))
    }

    fn plain(&self, key: &Key) -> Option<&Column> {
        self.table.column(key.column.as_ref()?)
    }

    fn mentions(&self, phrase: Phrase<'_>) -> bool {
        (0..phrase.len()).any(|at| self.column(phrase.after(at).before(3)).is_some())
    }
}

fn is_reference(phrase: Phrase<'_>, at: usize) -> bool {
    phrase.name(at).is_some()
        && phrase.word(at + 1) == "."
        && phrase.word(at + 3) != "("
        && phrase.word_before(at, 1) != "::"
}

fn is_joined(operand: Phrase<'_>) -> bool {
    (0..operand.len()).any(|at| is_reference(operand, at))
}

fn is_text_cast(rest: Phrase<'_>) -> bool {
    rest.starts_with(":: text") && rest.word(2) != "["
}

fn unbracketed(mut phrase: Phrase<'_>) -> Phrase<'_> {
    while let Some((inside, _)) = phrase.group().filter(|(_, rest)| rest.is_empty()) {
        phrase = inside;
    }
    phrase
}
