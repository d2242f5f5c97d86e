//! PL/pgSQL's own statements, none of which has an effect, taken away from around the SQL.

use crate::sql::phrase::Phrase;

pub(super) enum Step<'a> {
    /// Whatever is not PL/pgSQL's own goes to the server as SQL. In the function's own statements, INTO names variables.
    Sql {
        statement: Phrase<'a>,
        sets_variables: bool,
    },
    /// What follows EXECUTE.
    Dynamic(Phrase<'a>),
    Declaration(Phrase<'a>),
    OpensCursor,
    CatchesErrors,
}

pub(super) fn steps(code: Phrase<'_>) -> Vec<Step<'_>> {
    let mut reader = Reader { steps: Vec::new(), is_declaring: false };
    for part in code.split(";") {
        let mut rest = Some(part);
        while let Some(part) = rest.filter(|part| !part.is_empty()) {
            rest = reader.read(part);
        }
    }
    reader.steps
}

struct Reader<'a> {
    steps: Vec<Step<'a>>,
    is_declaring: bool,
}

impl<'a> Reader<'a> {
    /// Reads what opens the text between two semicolons, and returns the rest if another statement starts there.
    fn read(&mut self, part: Phrase<'a>) -> Option<Phrase<'a>> {
        let rest = part.after(1);
        match part.word(0) {
            "<<" if part.word(2) == ">>" => return Some(part.after(3)),
            "#" => return Some(part.after(3)),
            word @ ("declare" | "begin") => {
                self.is_declaring = word == "declare";
                return Some(rest);
            }
            _ if self.is_declaring => self.declaration(part),
            _ if is_assignment(part) => {}
            "else" | "loop" => return Some(rest),
            "exception" => {
                self.steps.push(Step::CatchesErrors);
                return Some(rest);
            }
            "if" | "elsif" | "elseif" | "case" | "when" if part.has("then") => return part.following("then"),
            "while" | "foreach" if part.has("loop") => return part.following("loop"),
            "for" if part.has("loop") => {
                self.loop_source(part.until("loop").following("in").unwrap_or(part));
                return part.following("loop");
            }
            "end" if rest.skip(&["if", "loop", "case"]).len() <= 1 => {}
            "return" => self.query(rest.strip("query")?),
            "open" => {
                self.steps.push(Step::OpensCursor);
                self.query(part.following("for")?);
            }
            "execute" => self.steps.push(Step::Dynamic(rest)),
            "raise" | "assert" | "null" | "exit" | "continue" | "get" | "perform" | "fetch" | "move" | "close" => {}
            _ => self.steps.push(Step::Sql { statement: part, sets_variables: true }),
        }
        None
    }

    fn declaration(&mut self, part: Phrase<'a>) {
        let Some(cursor) = part.after(1).skip(&["no", "scroll"]).strip("cursor") else {
            let end = part.outer().find(|at| matches!(part.word(*at), ":=" | "=" | "default"));
            return self.steps.push(Step::Declaration(part.before(end.unwrap_or(part.len())).after(1)));
        };
        let (parameters, rest) = cursor.group().unwrap_or((cursor.before(0), cursor));
        self.steps.push(Step::Declaration(parameters));
        self.query(rest.after(1));
    }

    fn loop_source(&mut self, source: Phrase<'a>) {
        let after_name = source.qualified_name().map(|(_, rest)| rest.group().map_or(rest, |(_, after)| after));
        let is_cursor = after_name.is_some_and(Phrase::is_empty) && source.word(0) != "execute";
        if !is_cursor && !source.has("..") {
            self.query(source);
        }
    }

    fn query(&mut self, query: Phrase<'a>) {
        match query.strip("execute") {
            Some(text) => self.steps.push(Step::Dynamic(text)),
            // `RETURN query` returns a variable of that name.
            None if query.is_empty() => {}
            None => self.steps.push(Step::Sql { statement: query, sets_variables: false }),
        }
    }
}

/// A variable, with any fields and subscripts, before `:=` or `=`.
fn is_assignment(part: Phrase<'_>) -> bool {
    let is_of_target = |at: &usize| *at == 0 || matches!(part.word(*at), "." | "[") || part.word(at - 1) == ".";
    part.outer().find(|at| !is_of_target(at)).is_some_and(|at| matches!(part.word(at), ":=" | "="))
}
