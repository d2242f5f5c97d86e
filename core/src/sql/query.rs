//! Finding the statements that change rows, wherever a query nests them.

use super::Name;
use super::phrase::Phrase;
use crate::reason::Reason;

/// What a statement does to a table's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Insert,
    Update,
    Delete,
    Merge,
}

impl Change {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Insert => "INSERT",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Merge => "MERGE",
        }
    }
}

/// One INSERT, UPDATE, DELETE or MERGE.
#[derive(Clone, Debug)]
pub(super) struct Dml<'a> {
    pub change: Change,
    pub table: Name,
    /// From the table's name on.
    pub body: Phrase<'a>,
}

impl<'a> Dml<'a> {
    /// Goes by shape as well as by verb, because all four verbs are also legal column names.
    pub(super) fn parse(statement: Phrase<'a>) -> Option<Self> {
        let (change, body) = match statement.word(0) {
            "insert" => (Change::Insert, statement.strip("insert into")?),
            "delete" => (Change::Delete, statement.strip("delete from")?),
            "merge" => (Change::Merge, statement.strip("merge into")?),
            "update" if statement.has("set") => (Change::Update, statement.after(1)),
            _ => return None,
        };
        Some(Self { change, table: body.relation()?.0, body })
    }

    pub(super) fn condition(&self) -> Option<Phrase<'a>> {
        self.body.until("returning").following("where")
    }

    /// Why nothing narrows this statement down to some of the rows, if that is so.
    pub(super) fn unbounded(&self) -> Option<Reason> {
        let (verb, table) = (self.change.as_str().to_owned(), self.table.clone());
        match (self.change, self.condition()) {
            (Change::Insert, _) => None,
            (Change::Merge, _) => self.merge_is_unbounded().then_some(Reason::MergesAll { table }),
            (_, None) => Some(Reason::NoWhereOn { verb, table }),
            (_, Some(condition)) => is_always_true(condition).then_some(Reason::AlwaysTrue { verb, table }),
        }
    }

    fn merge_is_unbounded(&self) -> bool {
        let has_bare_action = |when: &str| {
            let mut actions = self.body.outer().filter_map(|at| self.body.after(at).strip(when));
            actions.any(|action| matches!(action.word(0), "update" | "delete"))
        };
        let mut joins = self.body.outer().filter_map(|at| self.body.after(at).strip("on"));
        let joins_everything = joins.any(|join| is_always_true(join.before(64).until("when")));
        has_bare_action("when not matched by source then") || (joins_everything && has_bare_action("when matched then"))
    }
}

/// The placeholders that people write to mean "every row". Anything subtler is for the preview to count.
fn is_always_true(condition: Phrase<'_>) -> bool {
    condition.split("or").any(|alternative| {
        let mut tokens = alternative.items.iter().filter(|item| !matches!(item.word(), "(" | ")"));
        match [tokens.next(), tokens.next(), tokens.next(), tokens.next()] {
            [Some(only), None, ..] => only.word() == "true",
            [Some(left), Some(operator), Some(right), None] => operator.word() == "=" && left.value == right.value,
            _ => false,
        }
    })
}

/// The statement after its WITH clause, or all of it if it has none.
pub(crate) fn main_part(statement: Phrase<'_>) -> Phrase<'_> {
    let Some(mut rest) = statement.strip("with") else { return statement };
    loop {
        // Words after AS count as names, so these two are matched by spelling.
        let mut body = rest.following("as").unwrap_or(rest);
        while matches!(body.name(0), Some("not" | "materialized")) {
            body = body.after(1);
        }
        let Some((_, after)) = body.group() else { return statement };
        rest = after;
        if rest.starts_with("search") {
            rest = after_columns(rest.after(4)).after(2);
        }
        if rest.starts_with("cycle") {
            rest = rest.following("using").map_or(rest, |path| path.after(1));
        }
        match rest.strip(",") {
            Some(next) => rest = next,
            None => return rest,
        }
    }
}

fn after_columns(mut list: Phrase<'_>) -> Phrase<'_> {
    while list.word(1) == "," {
        list = list.after(2);
    }
    list.after(1)
}

/// The statement's own DML and that of every common table expression in it.
pub(super) fn all_dml(statement: Phrase<'_>) -> impl Iterator<Item = Dml<'_>> {
    let opens_body = move |at: &usize| {
        let before = at.checked_sub(1).and_then(|before| statement.name(before));
        matches!(before, Some("as" | "materialized" | "copy")) || statement.word(at + 1) == "with"
    };
    let nested = (0..statement.len()).filter(opens_body).filter_map(move |at| Some(statement.after(at).group()?.0));
    std::iter::once(statement).chain(nested).filter_map(|part| Dml::parse(main_part(part)))
}

/// `SELECT … INTO`, at any depth: an INTO that belongs to no INSERT or MERGE.
pub(crate) fn selects_into(query: Phrase<'_>) -> bool {
    let intos = query.items.iter().filter(|item| item.word() == "into").count();
    intos > 0 && intos > all_dml(query).filter(|dml| matches!(dml.change, Change::Insert | Change::Merge)).count()
}

/// `FOR UPDATE` and its weaker forms, at any depth.
pub(super) fn locks_rows(query: Phrase<'_>) -> bool {
    let clauses = ["for update", "for share", "for no key update", "for key share"];
    (0..query.len()).any(|at| query.word(at) == "for" && clauses.iter().any(|words| query.after(at).starts_with(words)))
}
