//! A script as psql reads it: statements, the rows of `COPY … FROM stdin`, and backslash commands.

use std::ops::Range;

use super::lex;
use super::phrase::Lexemes;
use super::split::OpenStatement;

/// pg_dump writes these for psql's own safety. They mean nothing to the server.
const SKIPPED: [&str; 2] = ["\\restrict", "\\unrestrict"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// Without its semicolon or the comments around it.
    pub span: Range<usize>,
    pub kind: PartKind,
    /// After its semicolon, or the `\.` that ends its rows.
    pub end: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PartKind {
    Statement,
    /// With its rows.
    Copy(Range<usize>),
    /// With why the script cannot be run.
    Unusable(String),
}

pub fn parts(script: &str) -> impl Iterator<Item = Part> + '_ {
    let mut at = 0;
    std::iter::from_fn(move || next_part(script, at).inspect(|part| at = part.end))
}

fn next_part(script: &str, mut from: usize) -> Option<Part> {
    let mut open: Option<OpenStatement> = None;
    'restart: loop {
        for token in lex(&script[from..]).filter(|token| !token.is_trivia()) {
            let (start, end) = (from + token.start, from + token.end);
            match (&script[start..end], &mut open) {
                ("\\", open) => {
                    let line = start..line_end(script, start);
                    let name = script[line.clone()].split_whitespace().next().unwrap_or_default();
                    if SKIPPED.contains(&name) && open.is_none() {
                        from = line.end;
                        continue 'restart;
                    }
                    let name = crate::clip(name, 24);
                    let kind = PartKind::Unusable(format!("{name} is a command of psql's, which ide99 does not run."));
                    let start = open.as_ref().map_or(start, |open| open.span.start);
                    return Some(Part { span: start..line.end, kind, end: line.end });
                }
                (";", None) => {}
                (";", Some(open)) if !open.holds_semicolons() => return Some(ended(script, open.span.clone(), end)),
                (text, open) => open.get_or_insert_with(|| OpenStatement::at(start)).push(text, end),
            }
        }
        return open.map(|open| ended(script, open.span.clone(), open.span.end));
    }
}

fn ended(script: &str, span: Range<usize>, end: usize) -> Part {
    if !reads_stdin(&script[span.clone()]) {
        return Part { span, kind: PartKind::Statement, end };
    }
    let unusable = |why: &str, end| Part { span: span.clone(), kind: PartKind::Unusable(why.to_owned()), end };
    let first = next_line(script, end);
    if lex(&script[end..first]).any(|token| !token.is_trivia()) {
        return unusable("The rows of COPY … FROM stdin must start on the line after it.", first);
    }
    let mut line = first;
    while line < script.len() {
        if script[line..line_end(script, line)] == *"\\." {
            return Part { span, kind: PartKind::Copy(first..line), end: line + 2 };
        }
        line = next_line(script, line);
    }
    unusable("The rows of COPY … FROM stdin must follow it and end with a line \\. Is the file whole?", script.len())
}

fn reads_stdin(statement: &str) -> bool {
    statement.get(..4).is_some_and(|verb| verb.eq_ignore_ascii_case("copy")) && {
        let lexemes = Lexemes::new(statement);
        lexemes.phrase().following("from").is_some_and(|source| matches!(source.word(0), "stdin" | "stdout"))
    }
}

fn line_end(script: &str, from: usize) -> usize {
    script[from..].find(['\n', '\r']).map_or(script.len(), |at| from + at)
}

fn next_line(script: &str, from: usize) -> usize {
    let end = line_end(script, from);
    (end + if script[end..].starts_with("\r\n") { 2 } else { 1 }).min(script.len())
}

/// How many lines end in the text, whether by LF, CRLF or CR.
pub fn line_breaks(text: &str) -> usize {
    text.matches(['\n', '\r']).count() - text.matches("\r\n").count()
}

/// The statement that "run" means with the caret at this byte: the one around it, else the one that ended on its
/// line, else the next, else the last. It reaches to its semicolon, wherever that stands, and a COPY has its rows.
pub fn statement_at(script: &str, caret: usize) -> Option<Range<usize>> {
    let (mut parts, mut previous) = (parts(script).peekable(), None);
    while let Some(started) = parts.next_if(|part| part.span.start <= caret) {
        previous = Some(started);
    }
    let is_at_hand = |part: &Part| {
        let gap = script.get(part.end..caret).unwrap_or_default();
        let spare_semicolon = lex(gap).filter(|token| &gap[token.start..token.end] == ";").last();
        line_breaks(&gap[spare_semicolon.map_or(0, |token| token.end)..]) == 0
    };
    let part = previous.clone().filter(is_at_hand).or(parts.next()).or(previous)?;
    Some(if part.kind == PartKind::Statement { part.span } else { part.span.start..part.end })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caret_picks_the_nearest_statement() {
        for (marked, expected) in [
            ("|a 1; b 2", "a 1"),
            ("a 1;| b 2", "a 1"),
            ("a 1; |b 2", "b 2"),
            ("a 1; -- c|\nb 2", "a 1"),
            ("a 1;\n|\n-- c\nb 2", "b 2"),
            ("a 1\n;|\nb 2", "a 1"),
            ("a 1\n|;\nb 2", "a 1"),
            ("a 1\n-- and| x\n\n ; \nb 2", "a 1"),
            ("a 1\n; /* c */ |\nb 2", "a 1"),
            ("a 1;\n;|\nb 2", "a 1"),
            ("a 1;\nb 2;\n\n|", "b 2"),
            ("COPY t FROM stdin;\nit's|;\n\\.\nb 2", "COPY t FROM stdin;\nit's;\n\\."),
            ("COPY t FROM stdin;\nit's;\n\\.\nb| 2", "b 2"),
        ] {
            for line_end in ["\n", "\r\n", "\r"] {
                let marked = marked.replace('\n', line_end);
                let (script, caret) = (marked.replace('|', ""), marked.find('|').unwrap());
                assert_eq!(
                    script[statement_at(&script, caret).unwrap()],
                    expected.replace('\n', line_end),
                    "{marked:?}"
                );
            }
        }
        assert_eq!(statement_at("-- nothing", 3), None);
    }

    #[test]
    fn what_only_psql_can_run_is_named() {
        let read = |script: &str| -> Vec<String> {
            let show = |part: Part| match part.kind {
                PartKind::Statement => script[part.span].to_owned(),
                PartKind::Copy(rows) => script[rows].to_owned(),
                PartKind::Unusable(why) => why.chars().take(12).collect(),
            };
            parts(script).map(show).collect()
        };
        assert_eq!(
            read("\\restrict k'\nSELECT '\\x';\ncopy t (a) from STDIN; -- c\n\\N\n\\.\n\\unrestrict k"),
            ["SELECT '\\x'", "\\N\n"]
        );
        assert_eq!(read("\\connect a b\nSELECT 1 \\gset\nSELECT 2"), ["\\connect is ", "\\gset is a c", "SELECT 2"]);
        assert_eq!(
            read("COPY (SELECT * FROM stdin) TO stdout; COPY t FROM stdin;\n1\nSELECT 2;")[1..],
            ["The rows of "]
        );
    }
}
