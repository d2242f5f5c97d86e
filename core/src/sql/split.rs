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
            open.get_or_insert_with(|| OpenStatement::at(token.start)).push(text, token.end);
        }
    }
    statements.extend(open.map(|statement| statement.span));
    statements
}

#[derive(Default)]
pub(super) struct OpenStatement<'a> {
    pub span: Range<usize>,
    /// The first words, less `OR REPLACE`.
    head: Vec<&'a str>,
    previous: &'a str,
    depth: usize,
    in_atomic_body: bool,
}

impl<'a> OpenStatement<'a> {
    pub(super) fn at(start: usize) -> Self {
        Self { span: start..start, ..Self::default() }
    }

    pub(super) fn push(&mut self, text: &'a str, end: usize) {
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
    pub(super) fn holds_semicolons(&self) -> bool {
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
}
