//! What a name's position in a query says about it. A position that is not recognised rules nothing out.

use std::collections::HashMap;

use super::sources::{Source, Sources, output_of};
use crate::sql::keywords::needs_quotes;
use crate::sql::phrase::Phrase;
use crate::sql::{Name, TokenKind, is_keyword};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sql) enum Position {
    /// An item of FROM.
    Relation,
    /// An alias or a common table expression, which the statement itself defines.
    Defined,
    /// A column or a function. What follows it may still make it a type.
    Value,
    ValueOrType,
    Unknown,
}

pub(in crate::sql) struct Layout<'a> {
    /// By a dotted name's first token.
    positions: Vec<Position>,
    pub(super) sources: Sources<'a>,
    /// The statement is no query, so positions say nothing.
    pub is_loose: bool,
}

/// The inside of one pair of brackets, as far as it has been read.
#[derive(Default)]
struct Level<'a> {
    /// The word before the bracket.
    opener: &'a str,
    has_select: bool,
    takes_using: bool,
    in_from: bool,
    /// A word was passed that may have ended FROM, or may be somebody's name.
    may_have_left_from: bool,
    common_tables: Vec<&'a str>,
}

struct CommonTable {
    visible_from: usize,
    source: Source,
}

struct Reader<'a> {
    code: Phrase<'a>,
    layout: Layout<'a>,
    level: Level<'a>,
    outer: Vec<Level<'a>>,
    common_tables: HashMap<&'a str, Vec<CommonTable>>,
    /// How often each name is followed by what looks like a common table's body.
    definitions: HashMap<&'a str, usize>,
}

impl<'a> Layout<'a> {
    pub(in crate::sql) fn of(code: Phrase<'a>, variables: &[String]) -> Self {
        let mut definitions = HashMap::new();
        for at in (0..code.len()).filter(|at| common_table(code.after(*at)).is_some()) {
            *definitions.entry(code.name(at).unwrap_or_default()).or_default() += 1;
        }
        let layout =
            Self { positions: vec![Position::Value; code.len()], sources: Sources::default(), is_loose: false };
        let (level, outer, common_tables) = Default::default();
        let mut reader = Reader { code, layout, level, outer, common_tables, definitions };
        let mut starts_item = false;
        for at in 0..code.len() {
            starts_item = reader.read(at, starts_item);
        }
        reader.layout.sources.finish(code, &reader.layout.positions, variables);
        reader.layout
    }

    pub(super) fn loose(code: Phrase<'a>) -> Self {
        Self { is_loose: true, ..Self::of(code, &[]) }
    }

    pub(in crate::sql) fn position(&self, at: usize) -> Position {
        if self.is_loose { Position::Unknown } else { self.positions[at] }
    }
}

impl<'a> Reader<'a> {
    /// Returns whether the next token starts an item of FROM.
    fn read(&mut self, at: usize, starts_item: bool) -> bool {
        let (code, word) = (self.code, self.code.word(at));
        let (before, next) = (code.word_before(at, 1), code.word(at + 1));
        let starts_query =
            matches!(word, "select" | "with" | "table") || word == "values" && next == "(" && before == "(";
        if starts_item && matches!(word, "only" | "lateral") {
            return true;
        } else if starts_item && starts_query {
            self.level.in_from = false;
        } else if starts_item {
            self.read_item(at);
        } else if code.name(at).is_some() && self.may_follow_as_type(at) && self.layout.positions[at] == Position::Value
        {
            self.layout.positions[at] = Position::ValueOrType;
        }
        let level = &mut self.level;
        match word {
            "(" | "[" => {
                let may_have_left_from = starts_item && level.may_have_left_from;
                let inner = Level { opener: before, in_from: starts_item, may_have_left_from, ..Level::default() };
                self.outer.push(std::mem::replace(level, inner));
                return starts_item;
            }
            ")" | "]" => {
                self.forget_common_tables();
                self.level = self.outer.pop().unwrap_or_default();
            }
            ";" => {
                self.forget_common_tables();
                self.level = Level::default();
            }
            "with" => self.read_common_tables(at),
            "select" => (level.has_select, level.in_from) = (true, false),
            "delete" | "merge" => level.takes_using = true,
            "from" if before == "distinct" && matches!(code.word_before(at, 2), "is" | "not") => {}
            "from" if !level.has_select && matches!(level.opener, "extract" | "substring" | "trim" | "overlay") => {}
            "from" => {
                (level.in_from, level.may_have_left_from) = (true, false);
                return true;
            }
            "using" if level.takes_using => {
                (level.in_from, level.may_have_left_from) = (true, true);
                return true;
            }
            "table" if code.name(at + 1).is_some() => {
                // It is a legal column label too.
                let name = at + if next == "only" { 2 + usize::from(code.word(at + 2) == "(") } else { 1 };
                let is_common = self.visible_common_table(name).is_some();
                self.mark(name, if is_common { Position::Defined } else { Position::Unknown });
            }
            "join" | "," => return level.in_from,
            "group" | "order" if next == "by" => level.in_from = false,
            "where" | "having" | "window" | "limit" | "offset" | "union" | "intersect" | "except" => {
                level.in_from = false
            }
            "returning" | "conflict" | "loop" => {
                level.may_have_left_from = true;
                self.forget_common_tables();
            }
            "then" | "into" | "set" | "using" | "for" => level.may_have_left_from = true,
            _ => {}
        }
        false
    }

    /// Besides `::`, only brackets without a SELECT of their own hold types: CAST, column definitions, XMLTABLE.
    fn may_follow_as_type(&self, at: usize) -> bool {
        let before = self.code.word_before(at, 1);
        let follows_name = at > 0 && self.code.name(at - 1).is_some();
        let follows_logic = matches!(before, "and" | "or" | "not" | "when" | "then" | "else" | "distinct" | "from");
        matches!(before, "::" | "setof")
            || !self.outer.is_empty()
                && (before == "returning" || !self.level.has_select && follows_name && !follows_logic)
    }

    fn read_item(&mut self, at: usize) {
        let item = self.code.after(at);
        let (source, after) = if let Some((inside, after)) = item.group() {
            (self.output_of(inside), after)
        } else if let Some((name, rest)) = item.qualified_name() {
            let last = self.code.len() - rest.len() - 1;
            let is_keyword_call = name.schema.is_none() && (is_reserved(item) || item.word(0) == "operator");
            if is_keyword_call || item.starts_with("rows from") {
                // `FROM CAST(…)` and `FROM current_date` are scalars, under names that the text need not show.
                self.layout.sources.doubt_all();
                return self.mark(at, Position::Unknown);
            }
            match rest.group() {
                Some((_, after)) => (Source::Anything, after.skip(&["with ordinality"])),
                None => {
                    let source = self.read_relation(at, name);
                    if alias(rest.skip(&["*"])).is_none() && self.layout.positions[at] != Position::Unknown {
                        self.layout.sources.bind(last, self.code.name(last).unwrap_or_default(), source.clone());
                    } else if self.layout.positions[at] != Position::Unknown {
                        self.layout.sources.explain(last);
                    }
                    (source, rest.skip(&["*"]))
                }
            }
        } else {
            return;
        };
        let Some(alias) = alias(after).filter(|_| !self.level.may_have_left_from) else { return };
        let at = self.code.len() - alias.len();
        let columns = alias.after(1).group().map(|(list, _)| Source::listed(list));
        self.layout.sources.has_unnamed_columns |= columns.is_some();
        let source = match (source, columns) {
            (Source::Anything, _) => Source::Anything,
            (_, Some(listed)) => listed,
            (source, None) => source,
        };
        self.mark(at, Position::Defined);
        self.layout.sources.bind(at, alias.name(0).unwrap_or_default(), source);
    }

    fn read_relation(&mut self, at: usize, name: Name) -> Source {
        let spelled = self.code.name(at).filter(|_| name.schema.is_none()).unwrap_or_default();
        let common = self.visible_common_table(at).map(|common| common.source.clone());
        self.layout.positions[at] = match common {
            _ if self.level.may_have_left_from => Position::Unknown,
            Some(_) => Position::Defined,
            None => Position::Relation,
        };
        match (common, self.definitions.get(spelled)) {
            (_, None) => Source::row(Some(name)),
            (Some(common), Some(1)) => common,
            _ => Source::row(None),
        }
    }

    fn visible_common_table(&self, at: usize) -> Option<&CommonTable> {
        // Deeper ones are taken for relations, which errs towards asking and keeps this linear.
        const MAX_SHADOWED: usize = 4;
        let same_name = self.common_tables.get(self.code.name(at)?).filter(|_| self.code.word(at + 1) != ".")?;
        same_name.iter().rev().take(MAX_SHADOWED).find(|table| table.visible_from <= at)
    }

    fn output_of(&self, subquery: Phrase<'_>) -> Source {
        output_of(subquery, |name| self.definitions.contains_key(name))
    }

    fn read_common_tables(&mut self, with: usize) {
        let mut rest = self.code.after(with + 1);
        let is_recursive = rest.word(0) == "recursive" && common_table(rest).is_none();
        rest = rest.after(usize::from(is_recursive));
        // The server may fold a name beyond ASCII into another.
        while let Some((name, (columns, body, after))) =
            rest.name(0).filter(|name| name.is_ascii() && *name != "ordinality").zip(common_table(rest))
        {
            let at = self.code.len() - rest.len();
            let visible_from = if is_recursive { with } else { self.code.len() - after.len() };
            let source = columns.map_or_else(|| self.output_of(body), Source::listed);
            self.mark(at, Position::Defined);
            self.layout.sources.explain(at);
            self.common_tables.entry(name).or_default().push(CommonTable { visible_from, source });
            self.level.common_tables.push(name);
            let Some(next) = after.strip(",") else { break };
            rest = next;
        }
    }

    fn forget_common_tables(&mut self) {
        for name in std::mem::take(&mut self.level.common_tables) {
            self.common_tables.get_mut(name).and_then(Vec::pop);
        }
    }

    fn mark(&mut self, at: usize, position: Position) {
        self.layout.positions.get_mut(at).into_iter().for_each(|known| *known = position);
    }
}

pub(super) fn is_reserved(phrase: Phrase<'_>) -> bool {
    phrase.items.first().is_some_and(|item| item.kind == TokenKind::Word && needs_quotes(&item.value))
}

/// The phrase from the alias that opens it.
fn alias(after_item: Phrase<'_>) -> Option<Phrase<'_>> {
    let is_plain = |rest: &Phrase<'_>| !is_keyword(rest.word(0)) && rest.word(0) != "operator";
    after_item.strip("as").or(Some(after_item).filter(is_plain)).filter(|rest| rest.name(0).is_some())
}

/// For `name [(columns)] AS [[NOT] MATERIALIZED] (body) rest`: the columns, the body and the rest.
fn common_table(phrase: Phrase<'_>) -> Option<(Option<Phrase<'_>>, Phrase<'_>, Phrase<'_>)> {
    phrase.name(0)?;
    let (columns, rest) = phrase.after(1).group().unzip();
    let mut rest = rest.unwrap_or(phrase.after(1)).strip("as")?;
    // Words after AS count as names, so these two are matched by spelling.
    for word in ["not", "materialized"] {
        rest = rest.after(usize::from(rest.name(0) == Some(word)));
    }
    let (body, after) = rest.group()?;
    Some((columns, body, after))
}
