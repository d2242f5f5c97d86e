//! PL/pgSQL's own statements, none of which has an effect, taken away from around the SQL.

use crate::sql::TokenKind;
use crate::sql::phrase::Phrase;
use crate::sql::query;

pub(super) enum Step<'a> {
    /// Whatever is not PL/pgSQL's own goes to the server as SQL. In the function's own statements, INTO names variables.
    Sql {
        statement: Phrase<'a>,
        sets_variables: bool,
    },
    /// What follows EXECUTE.
    Dynamic(Phrase<'a>),
    /// One of a list, where a FROM in the one before could make it pass for a table.
    Expression(Phrase<'a>),
    Declaration(Phrase<'a>),
    OpensCursor,
    CatchesErrors,
}

pub(super) fn steps(code: Phrase<'_>) -> Vec<Step<'_>> {
    let mut reader = Reader { steps: Vec::new(), is_declaring: false };
    for part in code.split(";") {
        let mut rest = Some(part);
        while let Some(part) = rest.filter(|part| !part.is_empty()) {
            let known = reader.steps.len();
            rest = reader.read(part);
            if !reader.steps[known..].iter().any(|step| matches!(step, Step::Sql { .. })) {
                let own = part.before(part.len() - rest.map_or(0, Phrase::len));
                reader.steps.extend(listed_after_from(own).map(Step::Expression));
            }
        }
    }
    reader.steps
}

/// PL/pgSQL puts SELECT before each expression, so one may have a FROM clause, which a comma then ends.
fn listed_after_from(own: Phrase<'_>) -> impl Iterator<Item = Phrase<'_>> {
    own.following("from").into_iter().flat_map(|rest| rest.split(",").skip(1))
}

/// The statement as the server gets it, if that differs: PL/pgSQL cuts `INTO variables` out wherever it stands.
pub(super) fn without_into(statement: Phrase<'_>) -> Option<String> {
    const MAX_TARGET_PARTS: usize = 3;
    let is_part = |at: usize| {
        statement.name(at).is_some() || statement.items.get(at).is_some_and(|item| item.kind == TokenKind::Parameter)
    };
    let spells = |at: usize, word: &str| {
        statement.items.get(at).is_some_and(|it| it.kind == TokenKind::Word && it.value == word)
    };
    let changes_rows = query::all_dml(statement).next().is_some();
    let is_sqls_own = |at: usize| changes_rows && matches!(statement.word_before(at, 1), "insert" | "merge");
    let into = (1..statement.len()).find(|at| spells(*at, "into") && !is_sqls_own(*at))?;
    let mut end = into + usize::from(spells(into + 1, "strict"));
    // `end` is at the token before a target.
    while is_part(end + 1) {
        let is_dotted = |part: &usize| statement.word(end + 2 * part) == "." && is_part(end + 2 * part + 1);
        end += 2 * (1 + (1..MAX_TARGET_PARTS).take_while(is_dotted).count());
        if statement.word(end) != "," {
            break;
        }
    }
    let gap = statement.items[into].span.start - statement.span().start;
    Some(format!("{} {}", &statement.text()[..gap], statement.after(end).text()))
}

/// The code without the types of its variables, where `schema.type` could pass for a call of `type(schema)`.
pub(super) fn without_types(code: &str, steps: &[Step<'_>]) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for step in steps {
        if let Step::Declaration(declared) = step
            && declared.qualified_name().is_some_and(|(_, rest)| rest.is_empty())
        {
            kept += &code[from..declared.span().start];
            from = declared.span().end;
        }
    }
    kept + &code[from..]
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
