//! Where a trigger's or a rule's code takes the values of the changed row.

use super::folded;
use crate::sql::Name;
use crate::sql::phrase::Phrase;
use crate::sql::query::Dml;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Flow {
    /// `None` for the whole row.
    pub column: Option<String>,
    pub into: Destination,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Destination {
    /// A condition, or the text of an error or a notice.
    Nowhere,
    /// A column of the row itself.
    Column(String),
    Table(Name),
    Elsewhere,
}

pub(crate) fn flows(code: Phrase<'_>) -> Vec<Flow> {
    let mut found = Vec::new();
    if !(0..code.len()).any(|at| is_row(code, at)) {
        return found;
    }
    for part in code.split(";") {
        let statement = without_control(part);
        note(part.before(part.len() - statement.len()), &Destination::Nowhere, &mut found);
        let is_assignment = is_row(statement, 0) && statement.word(1) == "." && matches!(statement.word(3), ":=" | "=");
        let only_picks_row =
            |at: usize| is_row(statement, at) || matches!(statement.word(at), "coalesce" | "(" | ")" | ",");
        let (rest, into) = match (statement.word(0), Dml::parse(statement), statement.name(2)) {
            ("return", ..) if (1..statement.len()).all(only_picks_row) => continue,
            ("raise" | "assert", ..) => (statement, Destination::Nowhere),
            (_, Some(dml), _) if !statement.has("returning") => (statement, Destination::Table(dml.table)),
            (.., Some(column)) if is_assignment => (statement.after(4), Destination::Column(folded(column))),
            _ => (statement, Destination::Elsewhere),
        };
        note(rest, &into, &mut found);
    }
    found
}

fn without_control(mut part: Phrase<'_>) -> Phrase<'_> {
    loop {
        part = match (part.word(0), part.following("then")) {
            ("begin" | "else" | "loop" | "exception", _) => part.after(1),
            ("if" | "elsif" | "elseif" | "case" | "when", Some(rest)) => rest,
            _ => return part,
        };
    }
}

fn note(code: Phrase<'_>, into: &Destination, found: &mut Vec<Flow>) {
    let column = |at: usize| code.name(at + 2).filter(|_| code.word(at + 1) == ".").map(folded);
    found.extend(
        (0..code.len()).filter(|at| is_row(code, *at)).map(|at| Flow { column: column(at), into: into.clone() }),
    );
}

fn is_row(code: Phrase<'_>, at: usize) -> bool {
    matches!(code.name(at), Some("new" | "old"))
}
