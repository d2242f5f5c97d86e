//! Every name in a statement that the server might resolve to something that runs.

use std::collections::BTreeSet;

use super::phrase::Phrase;
use super::query::{Change, Dml};
use super::{Name, TokenKind};

/// The kinds of change made to a relation, as a set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Events(u8);

impl Events {
    pub const NONE: Self = Self(0);
    // These four have the values of pg_trigger.tgtype's bits.
    pub const INSERT: Self = Self(4);
    pub const DELETE: Self = Self(8);
    pub const UPDATE: Self = Self(16);
    pub const TRUNCATE: Self = Self(32);
    /// Any change of rows.
    pub const ROWS: Self = Self(60);
    /// An update that gives a column its default.
    pub const DEFAULTS: Self = Self(64);
    /// DDL and maintenance, which may evaluate any expression stored with the relation.
    pub const REBUILD: Self = Self(128);

    pub fn from_bits(tgtype: u8) -> Self {
        Self(tgtype & Self::ROWS.0)
    }

    #[must_use]
    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Dml<'_> {
    pub(super) fn events(&self) -> Events {
        let with_action =
            |events: Events, (words, event)| if self.body.has(words) { events.with(event) } else { events };
        let events = match self.change {
            Change::Update => Events::UPDATE,
            Change::Delete => Events::DELETE,
            Change::Insert => with_action(Events::INSERT, ("do update", Events::UPDATE)),
            Change::Merge => {
                [("then insert", Events::INSERT), ("then update", Events::UPDATE), ("then delete", Events::DELETE)]
                    .into_iter()
                    .fold(Events::NONE, with_action)
            }
        };
        let sets_default = events.meets(Events::UPDATE) && self.body.items.iter().any(|item| item.word() == "default");
        if sets_default { events.with(Events::DEFAULTS) } else { events }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Reference {
    /// Perhaps a relation or a type.
    Object(Name),
    Changed(Name, Events),
    Call(Name),
    /// `x.name`, which calls `name(x)` if there is no such column. `scalar` is false when `x` can only be a row.
    Field {
        name: String,
        scalar: bool,
    },
    Operator(Name),
    Schema(String),
    /// A schema that unqualified names may also resolve in.
    SearchPath(String),
    EventTriggers,
}

/// Keywords that stand for operators, which are looked up by name like any other.
const SPELLED_OPERATORS: &[(&[&str], &[&str])] = &[
    (&["in", "case", "nullif", "distinct", "using", "natural", "cycle"], &["=", "<>"]),
    (&["between"], &["<", "<=", ">", ">="]),
    (&["like"], &["~~", "!~~"]),
    (&["ilike"], &["~~*", "!~~*"]),
    (&["similar"], &["~", "!~"]),
];

pub(super) fn collect(statement: Phrase<'_>, references: &mut BTreeSet<Reference>) {
    let bare = |name: &str| Name { schema: None, name: name.to_owned() };
    let scalar_sources = has_function_in_from(statement);
    for (at, item) in statement.items.iter().enumerate() {
        let after_dot = statement.word_before(at, 1) == ".";
        let qualifier = at.checked_sub(2).filter(|_| after_dot).and_then(|before| statement.name(before));
        let qualified = |name: &str| Name { schema: qualifier.map(str::to_owned), name: name.to_owned() };
        if item.kind == TokenKind::Operator {
            references.insert(Reference::Operator(qualified(if item.value == "!=" { "<>" } else { &item.value })));
        }
        let Some(spelled) = item.name() else { continue };
        // In single-byte encodings the server also folds letters beyond ASCII.
        let folded = (item.kind == TokenKind::Word && !spelled.is_ascii()).then(|| spelled.to_lowercase());
        for name in std::iter::once(spelled).chain(folded.as_deref()) {
            references.insert(Reference::Object(qualified(name)));
            if statement.word(at + 1) == "(" {
                references.insert(Reference::Call(qualified(name)));
            } else if after_dot {
                let scalar = scalar_sources || qualifier.is_none();
                references.insert(Reference::Field { name: name.to_owned(), scalar });
                references.extend(scalar.then(|| Reference::Object(bare(name))));
            }
        }
        for (_, operators) in SPELLED_OPERATORS.iter().filter(|(words, _)| words.contains(&item.word())) {
            references.extend(operators.iter().map(|operator| Reference::Operator(bare(operator))));
        }
    }
}

/// Whether an alias might stand for a function's scalar result, as in `FROM generate_series(1, 2) g`. Errs towards yes.
fn has_function_in_from(statement: Phrase<'_>) -> bool {
    let first_from = statement.items.iter().position(|item| matches!(item.word(), "from" | "using"));
    (first_from.unwrap_or(statement.len())..statement.len()).any(|at| {
        let item = statement.after(at + 1);
        let word = item.word(0);
        let needs_no_brackets = word.starts_with("current_")
            || matches!(word, "localtime" | "localtimestamp" | "user" | "session_user" | "system_user" | "collation");
        matches!(statement.word(at), "from" | "using" | "join" | "lateral" | "," | "(")
            && (needs_no_brackets || item.qualified_name().is_some_and(|(_, rest)| rest.word(0) == "("))
    })
}
