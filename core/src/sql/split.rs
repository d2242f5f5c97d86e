//! Cutting a script into statements.

use std::ops::Range;

use super::lex;

/// Byte ranges of the statements, without their semicolons or the comments around them.
pub fn split(script: &str) -> Vec<Range<usize>> {
    let mut statements = Vec::new();
    let mut open: Option<OpenStatement> = None;
    for token in lex(script).filter(|token| !token.is_trivia()) {
        let text = &script[token.start..token.end];
        if text == ";" && !open.as_ref().is_some_and(OpenStatement::holds_semicolons) {
            statements.extend(open.take().map(|statement| statement.span));
        } else {
            let start = || OpenStatement { span: token.start..token.end, ..OpenStatement::default() };
            open.get_or_insert_with(start).push(text, token.end);
        }
    }
    statements.extend(open.map(|statement| statement.span));
    statements
}

/// The statement that "run" means with the caret at this byte: the one around it, else the one that ended on
/// its line, else the next, else the last.
pub fn statement_at(script: &str, caret: usize) -> Option<Range<usize>> {
    let statements = split(script);
    let started = statements.partition_point(|statement| statement.start <= caret);
    let previous = statements[..started].last();
    let on_its_line = |statement: &&Range<usize>| !script.get(statement.end..caret).unwrap_or("").contains('\n');
    previous.filter(on_its_line).or(statements.get(started)).or(previous).cloned()
}

#[derive(Default)]
struct OpenStatement<'a> {
    span: Range<usize>,
    /// The first words, less `OR REPLACE`.
    head: Vec<&'a str>,
    previous: &'a str,
    depth: usize,
    in_atomic_body: bool,
}

impl<'a> OpenStatement<'a> {
    fn push(&mut self, text: &'a str, end: usize) {
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        let follows = |word: &str| self.previous.eq_ignore_ascii_case(word);
        if self.head.len() < 2 && !is("or") && !is("replace") {
            self.head.push(text);
        }
        if is("(") {
            self.depth += 1;
        } else if is(")") {
            self.depth = self.depth.saturating_sub(1);
        } else if is("atomic") && follows("begin") && self.depth == 0 {
            self.in_atomic_body = self.creates("function") || self.creates("procedure");
        } else if is("end") && (follows(";") || follows("atomic")) {
            self.in_atomic_body = false;
        }
        (self.previous, self.span.end) = (text, end);
    }

    fn creates(&self, kind: &str) -> bool {
        matches!(self.head[..], [verb, object] if verb.eq_ignore_ascii_case("create") && object.eq_ignore_ascii_case(kind))
    }

    /// Only a rule may have semicolons in brackets, so a stray bracket elsewhere swallows no later statement.
    fn holds_semicolons(&self) -> bool {
        self.in_atomic_body || (self.depth > 0 && self.creates("rule"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn semicolons_inside_a_statement_do_not_end_it() {
        let statements = [
            "SELECT ';', $$;$$ /* ; */, 1",
            "CREATE OR REPLACE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END",
            "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)",
            "SELECT (begin atomic",
            "BEGIN",
        ];
        let script = statements.join(";; -- c;\r\n");
        assert_eq!(split(&script).into_iter().map(|span| &script[span]).collect::<Vec<_>>(), statements);
    }

    #[test]
    fn the_caret_picks_the_nearest_statement() {
        let script = "a 1; b 2; \n\n-- c\nc 3;\n";
        let picked = [0, 4, 5, 10, 11, script.len()].map(|caret| &script[statement_at(script, caret).unwrap()]);
        assert_eq!(picked, ["a 1", "a 1", "b 2", "b 2", "c 3", "c 3"]);
        assert_eq!(statement_at("-- nothing", 3), None);
    }
}
