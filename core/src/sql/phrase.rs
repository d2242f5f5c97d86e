//! SQL as a run of meaningful tokens, with the small vocabulary that the token rules are written in.

use std::borrow::Cow;
use std::ops::Range;

use super::literal::{name_value, string_value};
use super::{Name, TokenKind, lex};

#[derive(Debug)]
pub struct Lexeme<'a> {
    pub kind: TokenKind,
    pub span: Range<usize>,
    /// A word in lower case, a quoted name decoded, anything else as written.
    pub value: Cow<'a, str>,
    /// A word after `.` or `AS`: `t.where` and `AS into` are names, whatever they spell.
    is_label: bool,
    /// For an opening bracket, the distance to its partner, or to the end if it has none.
    reach: usize,
}

/// Owns the lexemes that a [`Phrase`] borrows.
#[derive(Debug)]
pub struct Lexemes<'a> {
    source: &'a str,
    items: Vec<Lexeme<'a>>,
    pub depth: usize,
}

impl<'a> Lexemes<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut items: Vec<Lexeme<'a>> = Vec::new();
        let (mut open, mut depth) = (Vec::new(), 0);
        let mut tokens = lex(source).filter(|token| !token.is_trivia());
        while let Some(token) = tokens.next() {
            let mut span = token.start..token.end;
            let text = &source[span.clone()];
            let value = match token.kind {
                TokenKind::Word if text.bytes().any(|byte| byte.is_ascii_uppercase()) => {
                    text.to_ascii_lowercase().into()
                }
                TokenKind::QuotedName if text.starts_with('"') => name_value(text, '\\').into(),
                TokenKind::QuotedName => {
                    let (mut ahead, mut escape) = (tokens.clone(), None);
                    if ahead.next().is_some_and(|word| source[word.start..word.end].eq_ignore_ascii_case("uescape"))
                        && let Some(string) = ahead.next().filter(|string| string.kind == TokenKind::String)
                    {
                        escape = string_value(&source[string.start..string.end]).chars().next();
                        (tokens, span.end) = (ahead, string.end);
                    }
                    name_value(text, escape.unwrap_or('\\')).into()
                }
                _ => Cow::Borrowed(text),
            };
            let is_label =
                token.kind == TokenKind::Word && items.last().is_some_and(|last| matches!(last.word(), "." | "as"));
            let at = items.len();
            match text {
                "(" | "[" => open.push(at),
                ")" | "]" => open.pop().into_iter().for_each(|start: usize| items[start].reach = at - start),
                _ => {}
            }
            depth = depth.max(open.len());
            items.push(Lexeme { kind: token.kind, span, value, is_label, reach: 0 });
        }
        for start in open {
            items[start].reach = items.len() - start;
        }
        Self { source, items, depth }
    }

    pub fn phrase(&self) -> Phrase<'_> {
        Phrase { source: self.source, items: &self.items }
    }
}

impl Lexeme<'_> {
    /// The keyword, operator or punctuation that this may be; empty for what is certainly a name or a constant.
    pub fn word(&self) -> &str {
        match self.kind {
            TokenKind::Word if !self.is_label => &self.value,
            TokenKind::Operator | TokenKind::Punctuation => &self.value,
            _ => "",
        }
    }

    pub fn name(&self) -> Option<&str> {
        matches!(self.kind, TokenKind::Word | TokenKind::QuotedName).then_some(&self.value)
    }
}

/// A run of lexemes. Every method is total: a position past the end holds nothing.
#[derive(Clone, Copy, Debug)]
pub struct Phrase<'a> {
    source: &'a str,
    pub items: &'a [Lexeme<'a>],
}

impl<'a> Phrase<'a> {
    pub fn len(self) -> usize {
        self.items.len()
    }

    pub fn is_empty(self) -> bool {
        self.items.is_empty()
    }

    pub fn word(self, at: usize) -> &'a str {
        self.items.get(at).map_or("", Lexeme::word)
    }

    /// The word `back` places before `at`.
    pub fn word_before(self, at: usize, back: usize) -> &'a str {
        at.checked_sub(back).map_or("", |at| self.word(at))
    }

    pub fn name(self, at: usize) -> Option<&'a str> {
        self.items.get(at)?.name()
    }

    pub fn names(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.items.iter().filter_map(Lexeme::name)
    }

    pub fn string(self, at: usize) -> Option<String> {
        self.items.get(at).filter(|item| item.kind == TokenKind::String).map(|item| string_value(&item.value))
    }

    /// The source text, with the comments inside it but none around it.
    pub fn text(self) -> &'a str {
        &self.source[self.span()]
    }

    pub fn span(self) -> Range<usize> {
        self.items.first().zip(self.items.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
    }

    pub fn after(self, count: usize) -> Self {
        Self { items: self.items.get(count..).unwrap_or_default(), ..self }
    }

    pub fn before(self, end: usize) -> Self {
        Self { items: &self.items[..end.min(self.len())], ..self }
    }

    /// What follows `words`, which are separated by spaces, if the phrase starts with them.
    pub fn strip(self, words: &str) -> Option<Self> {
        words.split(' ').try_fold(self, |rest, word| (rest.word(0) == word).then(|| rest.after(1)))
    }

    pub fn starts_with(self, words: &str) -> bool {
        self.strip(words).is_some()
    }

    /// The phrase without each of these optional prefixes, tried in order.
    pub fn skip(self, prefixes: &[&str]) -> Self {
        prefixes.iter().fold(self, |rest, words| rest.strip(words).unwrap_or(rest))
    }

    /// The inside of the bracket that opens the phrase, and what follows its partner.
    pub fn group(self) -> Option<(Self, Self)> {
        let reach = self.items.first().filter(|item| item.word() == "(")?.reach;
        Some((self.before(reach).after(1), self.after(reach + 1)))
    }

    /// Positions outside all brackets, and of the outermost opening brackets.
    pub fn outer(self) -> impl Iterator<Item = usize> + 'a {
        let next = move |at: &usize| Some(at + self.items.get(*at)?.reach + 1);
        std::iter::successors(Some(0), next).take_while(move |at| *at < self.len())
    }

    /// Where `words` first stand outside brackets.
    pub fn find(self, words: &str) -> Option<usize> {
        self.outer().find(|at| self.after(*at).starts_with(words))
    }

    pub fn has(self, words: &str) -> bool {
        self.find(words).is_some()
    }

    /// What follows the first `words` outside brackets.
    pub fn following(self, words: &str) -> Option<Self> {
        self.after(self.find(words)?).strip(words)
    }

    /// What precedes the first `words` outside brackets, or all of it.
    pub fn until(self, words: &str) -> Self {
        self.find(words).map_or(self, |end| self.before(end))
    }

    /// The parts between separators outside brackets.
    pub fn split(self, separator: &'a str) -> impl Iterator<Item = Self> {
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let whole = rest?;
            rest = whole.following(separator);
            Some(whole.until(separator))
        })
    }

    /// The dotted name that opens the phrase, and what follows it.
    pub fn qualified_name(self) -> Option<(Name, Self)> {
        let (mut schema, mut name, mut rest) = (None, self.name(0)?, self.after(1));
        while let Some(next) = rest.name(1).filter(|_| rest.word(0) == ".") {
            (schema, name, rest) = (Some(name), next, rest.after(2));
        }
        Some((Name { schema: schema.map(str::to_owned), name: name.to_owned() }, rest))
    }

    /// A table as statements name it: `t`, `t *`, `ONLY t` or `ONLY (t)`.
    pub fn relation(self) -> Option<(Name, Self)> {
        let rest = self.skip(&["only"]);
        match rest.group() {
            Some((inside, after)) => Some((inside.qualified_name()?.0, after)),
            None => rest.qualified_name().map(|(name, after)| (name, after.skip(&["*"]))),
        }
    }
}
