//! A lexer that draws token boundaries where PostgreSQL's does, with `standard_conforming_strings` on.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    Whitespace,
    Comment,
    /// A keyword or an unquoted name.
    Word,
    QuotedName,
    String,
    Number,
    Parameter,
    Operator,
    Punctuation,
    /// A string, quoted name or block comment that runs to the end of the text.
    Unterminated,
}

/// A token's kind and its byte range in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn is_trivia(&self) -> bool {
        matches!(self.kind, TokenKind::Whitespace | TokenKind::Comment)
    }
}

/// Tokens that cover the whole text, in linear time. Never fails.
pub fn lex(text: &str) -> impl Iterator<Item = Token> + Clone + '_ {
    let mut start = 0;
    // Trailing signs that the last operator gave up; scanning them again would be quadratic.
    let mut signs_until = 0;
    std::iter::from_fn(move || {
        let rest = text.as_bytes().get(start..).filter(|rest| !rest.is_empty())?;
        let (kind, mut length) = if start < signs_until { (TokenKind::Operator, 1) } else { scan(rest) };
        if kind == TokenKind::Operator && length > 1 {
            signs_until = start + length;
            length = without_trailing_signs(&rest[..length]);
        }
        let token = Token { kind, start, end: start + length };
        start = token.end;
        Some(token)
    })
}

fn scan(rest: &[u8]) -> (TokenKind, usize) {
    let closed = |kind, end: Option<usize>| end.map_or((TokenKind::Unterminated, rest.len()), |end| (kind, end));
    match rest {
        [byte, ..] if is_space(*byte) => (TokenKind::Whitespace, run(rest, 0, is_space)),
        [b'-', b'-', ..] => (TokenKind::Comment, line_end(rest, 0)),
        [b'/', b'*', ..] => closed(TokenKind::Comment, block_comment_end(rest)),
        [b'\'', ..] => closed(TokenKind::String, string_end(rest, 1, false)),
        [b'e' | b'E', b'\'', ..] => closed(TokenKind::String, string_end(rest, 2, true)),
        [b'b' | b'B' | b'x' | b'X' | b'n' | b'N', b'\'', ..] => closed(TokenKind::String, string_end(rest, 2, false)),
        [b'u' | b'U', b'&', b'\'', ..] => closed(TokenKind::String, string_end(rest, 3, false)),
        [b'u' | b'U', b'&', b'"', ..] => closed(TokenKind::QuotedName, quoted_end(rest, 3, b'"', false)),
        [b'"', ..] => closed(TokenKind::QuotedName, quoted_end(rest, 1, b'"', false)),
        [b'$', b'0'..=b'9', ..] => (TokenKind::Parameter, run(rest, 1, |byte| byte.is_ascii_digit())),
        [b'$', ..] => match dollar_tag(rest) {
            Some(tag) => closed(TokenKind::String, dollar_end(rest, tag)),
            None => (TokenKind::Punctuation, 1),
        },
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_end(rest)),
        [b':', b':' | b'=', ..] | [b'.', b'.', ..] => (TokenKind::Punctuation, 2),
        [byte, ..] if is_letter(*byte) => {
            (TokenKind::Word, run(rest, 0, |byte| is_letter(byte) || byte.is_ascii_digit() || byte == b'$'))
        }
        [byte, ..] if is_operator(*byte) => (TokenKind::Operator, operator_end(rest)),
        _ => (TokenKind::Punctuation, 1),
    }
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | 0x0b | 0x0c)
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || byte >= 0x80
}

fn is_operator(byte: u8) -> bool {
    b"~!@#^&|`?+-*/%<>=".contains(&byte)
}

fn run(text: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text[from..].iter().take_while(|byte| belongs(**byte)).count()
}

fn line_end(text: &[u8], from: usize) -> usize {
    run(text, from, |byte| byte != b'\n' && byte != b'\r')
}

fn block_comment_end(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 {
        match text.get(at..at + 2)? {
            b"/*" => (at, depth) = (at + 2, depth + 1),
            b"*/" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at)
}

pub(super) fn quoted_end(text: &[u8], mut at: usize, quote: u8, backslashes: bool) -> Option<usize> {
    loop {
        match *text.get(at)? {
            b'\\' if backslashes => at += 2,
            byte if byte != quote => at += 1,
            _ if text.get(at + 1) == Some(&quote) => at += 2,
            _ => return Some(at + 1),
        }
    }
}

/// A string goes on, under the same escape rules, where another follows on a later line.
fn string_end(text: &[u8], mut at: usize, backslashes: bool) -> Option<usize> {
    loop {
        let end = quoted_end(text, at, b'\'', backslashes)?;
        match continuation(text, end) {
            Some(next) => at = next,
            None => return Some(end),
        }
    }
}

/// The position after the opening quote of a string's next part.
pub(super) fn continuation(text: &[u8], mut at: usize) -> Option<usize> {
    let mut new_line = false;
    loop {
        match text.get(at..)? {
            [b'\'', ..] if new_line => return Some(at + 1),
            [b'-', b'-', ..] => at = line_end(text, at),
            [byte, ..] if is_space(*byte) => {
                new_line |= matches!(byte, b'\n' | b'\r');
                at += 1;
            }
            _ => return None,
        }
    }
}

pub(super) fn dollar_tag(text: &[u8]) -> Option<&[u8]> {
    let end = run(text, 1, |byte| is_letter(byte) || byte.is_ascii_digit());
    (text.get(end) == Some(&b'$')).then(|| &text[..=end])
}

fn dollar_end(text: &[u8], tag: &[u8]) -> Option<usize> {
    (tag.len()..text.len()).find(|at| text[*at] == b'$' && text[*at..].starts_with(tag)).map(|at| at + tag.len())
}

/// Letters after a number start a word, as up to PostgreSQL 14; later versions reject what that could hide.
fn number_end(text: &[u8]) -> usize {
    let digits = |from| run(text, from, |byte| byte.is_ascii_digit());
    let mut end = digits(0);
    if text.get(end) == Some(&b'.') && text.get(end + 1) != Some(&b'.') {
        end = digits(end + 1);
    }
    match text[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
        _ => end,
    }
}

/// A comment may start in the middle of an operator.
fn operator_end(text: &[u8]) -> usize {
    let ends = |at: &usize| !is_operator(text[*at]) || matches!(text[*at..], [b'-', b'-', ..] | [b'/', b'*', ..]);
    (1..text.len()).find(ends).unwrap_or(text.len())
}

/// `=-` is two operators, but `?-` is one.
fn without_trailing_signs(operator: &[u8]) -> usize {
    if operator.iter().any(|byte| b"~!@#^&|`?%".contains(byte)) {
        return operator.len();
    }
    operator.iter().rposition(|byte| !matches!(byte, b'+' | b'-')).map_or(1, |last| last + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boundaries_are_those_of_postgresql() {
        let cases: &[(&str, &[&str])] = &[
            ("1%/*'*/2", &["1", "%", "2"]),
            ("a&--x\rb", &["a", "&", "b"]),
            ("$€$--$€$,a$b$", &["$€$--$€$", ",", "a$b$"]),
            ("'\\',E'\\''", &["'\\'", ",", "E'\\''"]),
            ("E'a' --c\n'\\'' x", &["E'a' --c\n'\\''", "x"]),
            ("'a' 'b'", &["'a'", "'b'"]),
            ("/* /* */ ' */U&\"a\"\"b\"", &["U&\"a\"\"b\""]),
            ("1=-+2?-3", &["1", "=", "-", "+", "2", "?-", "3"]),
            ("1.e5 1..2 1e'x' $1::t", &["1.e5", "1", "..", "2", "1", "e'x'", "$1", "::", "t"]),
        ];
        for (text, expected) in cases {
            let tokens: Vec<_> = lex(text).filter(|t| !t.is_trivia()).map(|t| &text[t.start..t.end]).collect();
            assert_eq!(tokens, *expected);
        }
    }

    #[test]
    fn an_open_quote_or_comment_takes_the_rest() {
        for text in ["'a", "\"a", "/* /* */", "$a$ $b$", "E'\\", "E'\\'", "'a'\n'"] {
            assert_eq!(
                lex(text).collect::<Vec<_>>(),
                [Token { kind: TokenKind::Unterminated, start: 0, end: text.len() }]
            );
        }
    }
}
