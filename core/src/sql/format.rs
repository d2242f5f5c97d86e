//! Laying SQL out. Only the blanks between tokens change, and that is checked before anything is returned.

use std::ops::Range;

use super::{PartKind, TokenKind, lex, parts};

const INDENT: usize = 4;
const DEEPEST_INDENT: usize = 80;
/// A clause that would be wider has one item on each line.
const WIDTH: usize = 80;
/// Past this, a list in brackets goes on in the next line.
const LINE: usize = 110;
const QUERIES: [&str; 7] = ["select", "with", "values", "insert", "update", "delete", "merge"];
const JOINS: [&str; 7] = ["natural", "left", "right", "full", "inner", "cross", "outer"];
const BEFORE_SIGN: [&str; 14] =
    ["(", "[", ",", "select", "when", "then", "else", "and", "or", "by", "between", "where", "default", "return"];

/// The statements, or the parts of them, that lie in `range`: the bytes to replace, and their new text.
pub fn format(script: &str, range: Range<usize>) -> Option<(Range<usize>, String)> {
    let (mut covered, mut formatted) = (None::<Range<usize>>, String::new());
    let touched =
        parts(script).take_while(|part| part.span.start < range.end).filter(|part| part.span.end > range.start);
    for part in touched.filter(|part| part.kind == PartKind::Statement) {
        let base = part.span.start;
        let tokens = lex(&script[part.span]).filter(|token| token.kind != TokenKind::Whitespace);
        let mut inside =
            tokens.map(|it| base + it.start..base + it.end).filter(|it| it.start < range.end && it.end > range.start);
        let Some(first) = inside.next() else { continue };
        let span = first.start..inside.last().map_or(first.end, |last| last.end);
        let covered = covered.get_or_insert(span.start..span.start);
        let gap = &script[covered.end..span.start];
        formatted += if gap.trim() == ";" && !gap.contains('\n') { ";\n" } else { gap };
        formatted += &statement(&script[span.clone()]);
        covered.end = span.end;
    }
    covered.map(|covered| (covered, formatted))
}

fn statement(text: &str) -> String {
    fn tokens(text: &str) -> impl Iterator<Item = &str> {
        lex(text).filter(|token| token.kind != TokenKind::Whitespace).map(|token| &text[token.start..token.end])
    }
    let (pieces, last_comments) = pieces(text);
    let mut page =
        Page { pieces: &pieces, out: String::new(), line: 0, indent: 0, outer: Vec::new(), frame: Frame::top() };
    page.frame.is_long = page.is_wide(0);
    (0..pieces.len()).fold(None, |pending, at| page.write(at, pending));
    page.comments(&last_comments, 0);
    if tokens(text).eq(tokens(&page.out)) { page.out } else { text.to_owned() }
}

/// With whether it starts a line.
type Comment<'a> = (&'a str, bool);

struct Piece<'a> {
    text: &'a str,
    kind: TokenKind,
    /// In lower case. Empty for what cannot be a keyword or a sign.
    word: String,
    /// No blank stands before it.
    is_glued: bool,
    comments: Vec<Comment<'a>>,
}

/// With the comments after the last.
fn pieces(text: &str) -> (Vec<Piece<'_>>, Vec<Comment<'_>>) {
    let (mut pieces, mut comments, mut gap) = (Vec::<Piece>::new(), Vec::new(), "");
    for token in lex(text) {
        let (text, kind) = (&text[token.start..token.end], token.kind);
        match kind {
            TokenKind::Whitespace => {}
            TokenKind::Comment => comments.push((text, gap.contains(['\n', '\r']))),
            _ => {
                let last = pieces.last().map_or("", |last| &last.word);
                let mut word = text.to_ascii_lowercase();
                let is_label = kind == TokenKind::Word && (last == "." || last == "as" && !QUERIES.contains(&&*word));
                if is_label || !matches!(kind, TokenKind::Word | TokenKind::Operator | TokenKind::Punctuation) {
                    word.clear();
                }
                let is_glued = gap.is_empty() && comments.is_empty();
                pieces.push(Piece { text, kind, word, is_glued, comments: std::mem::take(&mut comments) });
            }
        }
        gap = if kind == TokenKind::Whitespace { text } else { "" };
    }
    (pieces, comments)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// Until a query starts in it.
    Command,
    Query,
    /// A table's columns.
    List,
    Inline,
    Case,
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    shape: Shape,
    /// Of the line on which it opened, and of its own lines.
    outer: usize,
    indent: usize,
    verb: &'a str,
    clause: &'a str,
    is_long: bool,
    in_between: bool,
}

impl Frame<'_> {
    fn top() -> Self {
        Self { shape: Shape::Command, outer: 0, indent: 0, verb: "", clause: "", is_long: false, in_between: false }
    }
}

struct Page<'a> {
    pieces: &'a [Piece<'a>],
    out: String,
    /// Where the last line starts, and its indent.
    line: usize,
    indent: usize,
    outer: Vec<Frame<'a>>,
    frame: Frame<'a>,
}

impl<'a> Page<'a> {
    fn word(&self, at: usize) -> &'a str {
        self.pieces.get(at).map_or("", |piece| &piece.word)
    }

    fn starts_clause(&self, at: usize) -> bool {
        let (last, next, verb) = (self.word(at.wrapping_sub(1)), self.word(at + 1), self.frame.verb);
        match self.word(at) {
            "select" | "where" | "having" | "window" | "limit" | "offset" | "fetch" | "returning" => true,
            "union" | "intersect" | "except" => true,
            "insert" | "update" | "delete" | "merge" => matches!(verb, "" | "with") && (last == ")" || verb.is_empty()),
            "with" => verb.is_empty(),
            "from" => !matches!(last, "delete" | "distinct" | "rows"),
            "group" | "order" => next == "by",
            "values" => last != "default" && next == "(",
            "set" => matches!(verb, "update" | "insert" | "merge"),
            "on" => next == "conflict",
            "for" => matches!(next, "update" | "share" | "no" | "key"),
            "using" => matches!(verb, "delete" | "merge") && self.frame.clause == verb,
            "when" => verb == "merge",
            word => (word == "join" || JOINS.contains(&word) && next != "(") && !JOINS.contains(&last),
        }
    }

    /// Whether the clause, bracket or CASE that starts here would not fit a line.
    fn is_wide(&self, start: usize) -> bool {
        let (mut depth, mut width, is_group) = (0, 0, matches!(self.word(start), "(" | "case"));
        for at in start..self.pieces.len() {
            depth += i32::from(matches!(self.word(at), "(" | "case")) - i32::from(matches!(self.word(at), ")" | "end"));
            if width > WIDTH || depth < 0 || depth == 0 && at > start && (is_group || self.starts_clause(at)) {
                break;
            }
            width += self.pieces[at].text.chars().take(WIDTH).count()
                + usize::from(self.pieces[at].kind != TokenKind::Punctuation);
        }
        width > WIDTH
    }

    /// `pending` is the indent of a new line that the last piece asked for. Returns this one's wish.
    fn write(&mut self, at: usize, pending: Option<usize>) -> Option<usize> {
        let (piece, word) = (&self.pieces[at], self.word(at));
        let mut break_at = self.before(at).or(pending);
        let indent = break_at.unwrap_or(self.frame.indent + INDENT);
        if self.comments(&piece.comments, indent) {
            break_at = Some(indent);
        }
        // The server may read `0x1F` or `1_000` as one number.
        let is_number =
            piece.is_glued && at > 0 && matches!(self.pieces[at - 1].kind, TokenKind::Number | TokenKind::Parameter);
        match break_at {
            _ if self.out.is_empty() || is_number && matches!(piece.kind, TokenKind::Word | TokenKind::Number) => {}
            Some(indent) => self.new_line(indent),
            None if !piece.comments.is_empty() || self.is_spaced(at) => self.out.push(' '),
            None => {}
        }
        self.out += piece.text;
        let Frame { shape, indent, is_long, clause, .. } = self.frame;
        match (word, shape) {
            ("(" | "[" | "case", _) => self.open(at),
            (",", Shape::List) => Some(indent),
            (",", Shape::Query) if clause == "with" => Some(indent),
            (",", Shape::Query | Shape::Command) if is_long => Some(indent + INDENT),
            (",", _) if self.out.len() - self.line > LINE => Some(indent + INDENT),
            (";", _) => Some(indent),
            _ => None,
        }
    }

    fn before(&mut self, at: usize) -> Option<usize> {
        let (word, last, frame) = (self.word(at), self.word(at.wrapping_sub(1)), self.frame);
        let is_introduced =
            matches!(last, "" | "as" | "atomic" | ";") && (at == 0 || !last.is_empty()) || self.word(0) == "explain";
        // A selection may start at any clause.
        let starts_query =
            QUERIES.contains(&word) && is_introduced || at == 0 && (word == "(" || self.starts_clause(0));
        if frame.shape == Shape::Command && starts_query {
            self.frame.shape = Shape::Query;
        }
        match (word, self.frame.shape) {
            (")" | "]", _) | ("end", Shape::Case) => {
                self.frame = self.outer.pop().unwrap_or(frame);
                let is_block =
                    matches!(frame.shape, Shape::Query | Shape::List) || frame.shape == Shape::Case && frame.is_long;
                is_block.then_some(frame.outer)
            }
            ("when" | "else", Shape::Case) => frame.is_long.then_some(frame.indent),
            ("between", _) => {
                self.frame.in_between = true;
                None
            }
            ("and", _) if std::mem::take(&mut self.frame.in_between) => None,
            ("and" | "or", Shape::Query) => {
                let breaks = matches!(frame.clause, "where" | "having") || frame.is_long && frame.clause != "select";
                breaks.then_some(frame.indent + INDENT)
            }
            (_, Shape::Query) if self.starts_clause(at) => {
                if matches!(frame.verb, "" | "with") {
                    self.frame.verb = word;
                }
                self.frame.clause = word;
                self.frame.is_long = self.is_wide(at);
                Some(frame.indent)
            }
            _ => None,
        }
    }

    fn open(&mut self, at: usize) -> Option<usize> {
        let is_definition = self.word(0) == "create" && (1..4).any(|at| matches!(self.word(at), "table" | "type"));
        let is_first = self.frame.shape == Shape::Command && std::mem::replace(&mut self.frame.clause, "(").is_empty();
        let shape = match self.word(at) {
            "case" => Shape::Case,
            "(" if QUERIES.contains(&self.word(at + 1)) => Shape::Query,
            "(" if is_definition && is_first && self.word(at + 1) != ")" => Shape::List,
            _ => Shape::Inline,
        };
        let (outer, is_long) = (self.indent, shape == Shape::Case && self.is_wide(at));
        let indent = if shape == Shape::Inline { outer } else { outer + INDENT };
        self.outer.push(std::mem::replace(&mut self.frame, Frame { shape, outer, indent, is_long, ..Frame::top() }));
        matches!(shape, Shape::Query | Shape::List).then_some(indent)
    }

    /// Returns whether what follows them needs a new line.
    fn comments(&mut self, comments: &[Comment<'_>], indent: usize) -> bool {
        for (text, starts_line) in comments {
            match starts_line {
                _ if self.out.is_empty() => {}
                true => self.new_line(indent),
                false => self.out.push(' '),
            }
            self.out += text;
        }
        comments.iter().any(|(text, starts_line)| *starts_line || text.starts_with("--"))
    }

    fn new_line(&mut self, indent: usize) {
        self.out.push('\n');
        (self.line, self.indent) = (self.out.len(), indent.min(DEEPEST_INDENT));
        self.out += &" ".repeat(self.indent);
    }

    fn is_spaced(&self, at: usize) -> bool {
        let (last, piece) = (&self.pieces[at - 1], &self.pieces[at]);
        let before = at.checked_sub(2).map(|at| &self.pieces[at]);
        let is_sign = matches!(&*last.word, "-" | "+")
            && before.is_none_or(|it| it.kind == TokenKind::Operator || BEFORE_SIGN.contains(&&*it.word));
        match (&*last.word, &*piece.word) {
            ("(" | "[", _) | (_, ")" | "]" | "," | ";") => false,
            (",", _) => true,
            (_, ":") if last.kind == TokenKind::Operator => true,
            (":" | "." | ".." | "$", _) | (_, ":" | "." | ".." | "$") => !piece.is_glued,
            ("::", _) | (_, "::") => false,
            _ if last.kind == TokenKind::Operator => !is_sign || piece.kind == TokenKind::Operator,
            (_, "(" | "[") => !piece.is_glued,
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole(script: &str) -> String {
        let mut text = script.to_owned();
        format(script, 0..script.len()).into_iter().for_each(|(range, new)| text.replace_range(range, &new));
        text
    }

    #[test]
    fn clauses_subqueries_and_long_lists_get_lines_of_their_own() {
        for expected in [
            "WITH paid AS (\n    SELECT id, -total::int\n    FROM orders\n    WHERE at BETWEEN $1 AND :until\n        AND id IN (1, 2) -- few\n)\n\
             SELECT c.name, count(*)\nFROM customers c\nLEFT OUTER JOIN paid p ON p.id = c.id\nGROUP BY 1\nORDER BY 2 DESC\nLIMIT 5",
            "select a_rather_long_column_name,\n    another_rather_long_column_name,\n    case when a then 1 else 2 end as third\nfrom t",
            "insert into t (a, b)\nvalues (1, 0x1F)\non conflict (a) do update\nset b = excluded.b\nreturning *",
            "create table t (\n    id int primary key,\n    price numeric(10, 2) check (price > 0)\n)",
            "create view v as\nselect x[1:2]\nfrom t;\ngrant select, update on v to public",
        ] {
            let flat =
                expected.replace("few\n", "few\r").replace('\n', " ").replace("few\r", "few\n").replace(", ", " ,");
            assert_eq!(whole(&flat), expected);
        }
    }

    #[test]
    fn a_selection_takes_whole_tokens_and_leaves_data_alone() {
        assert_eq!(format("select 'a   b',1  from t", 10..16), Some((7..16, "'a   b', 1".to_owned())));
        let dump = "copy t   from stdin;\nselect   1\n\\.\n";
        assert_eq!((whole(dump).as_str(), format("-- only", 0..7)), (dump, None));
    }

    #[test]
    fn no_token_or_comment_changes_and_a_second_pass_changes_nothing() {
        let pieces: Vec<_> = "select¦from¦where¦and¦between¦case¦when¦end¦(¦)¦(¦)¦[¦]¦,¦;¦.¦::¦:¦-¦+¦*¦/¦<¦=¦1¦1.¦.5¦e¦x¦u¦&¦$1¦$¦'a'¦\
            E'\\''¦$q$ a  b $q$¦\"a  b\"¦-- c\n¦/* a /* b */\n */¦ ¦ ¦ ¦\n¦\r\n¦create table¦join¦left¦as¦with¦я¦a_long_name_that_fills_a_line"
            .split('¦')
            .collect();
        let tokens = |text: &str| -> Vec<String> {
            lex(text)
                .filter(|it| it.kind != TokenKind::Whitespace)
                .map(|it| text[it.start..it.end].to_owned())
                .collect()
        };
        let config = proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(99),
            cases: 3000,
            failure_persistence: None,
            ..Default::default()
        };
        let scripts = proptest::collection::vec((proptest::sample::select(pieces), proptest::bool::ANY), 0..40);
        let outcome = proptest::test_runner::TestRunner::new(config).run(&scripts, |pieces| {
            let script: String =
                pieces.iter().flat_map(|(piece, is_spaced)| [*piece, if *is_spaced { " " } else { "" }]).collect();
            let once = whole(&script);
            proptest::prop_assert_eq!(tokens(&once), tokens(&script));
            proptest::prop_assert_eq!(whole(&once), once);
            Ok(())
        });
        outcome.unwrap();
    }
}
