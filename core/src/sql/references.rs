//! Every name in a statement that the server might resolve to something that runs.

pub(super) mod layout;
mod sources;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::layout::{Layout, Position};
use super::phrase::Phrase;
use super::query::{Change, Dml};
use super::usage::{self, Flow, Usage};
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
    Relation(Name),
    Type(Name),
    Changed(Name, Events),
    Call(Call),
    /// `x.name`, which calls `name(x)` if there is no such column.
    Field {
        name: String,
        of: Qualifier,
    },
    Operator(Name),
    Schema(String),
    /// The text may get hold of a value whose type only its row knows, as the statistics catalogs have them.
    UntypedValues,
    /// A schema that unqualified names may also resolve in.
    SearchPath(String),
    /// The statement may run as any role.
    OtherRole,
    /// Those that fire for a command that starts with these words.
    EventTriggers(String),
    /// The names in a DO block, or in a function that a script defines.
    Block {
        references: BTreeSet<Reference>,
        is_unsettled: bool,
    },
    /// The rest matter only to hidden columns.
    Usage(Arc<Usage>),
    Flow(Flow),
    /// It runs SQL or reads data that its text does not show.
    Unreadable,
    /// It defines a function of this name, which may take the place of one that stored code calls.
    Redefines(String),
    /// A script may have given this name to something new before it queries it.
    Created(String),
    /// It tests every value of a domain.
    TestsDomain,
    /// The names in a function that it defines and does not run.
    Defined {
        function: String,
        references: BTreeSet<Reference>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Call {
    pub name: Name,
    /// The number of arguments, where the commas tell it.
    pub arity: Option<usize>,
    /// The leading arguments, each with its text if it is a string constant.
    pub literals: Vec<Option<String>>,
}

/// What the `x` of `x.name` may be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Qualifier {
    /// A row of one of these tables.
    Tables(Vec<Name>),
    Row,
    Anything,
}

/// The casts that a string constant may have and still count as one.
pub(crate) const LITERAL_CASTS: [&str; 2] = ["text", "regclass"];
const MAX_LITERALS: usize = 5;

/// Keywords that stand for operators, which are looked up by name like any other.
const SPELLED_OPERATORS: &[(&[&str], &[&str])] = &[
    (&["in", "case", "nullif", "distinct", "using", "natural", "cycle"], &["=", "<>"]),
    (&["between"], &["<", "<=", ">", ">="]),
    (&["like"], &["~~", "!~~"]),
    (&["ilike"], &["~~*", "!~~*"]),
    (&["similar"], &["~", "!~"]),
];

/// Keywords that the grammar turns into calls of these functions of `pg_catalog`, which a superuser can overload.
const SPELLED_CALLS: &[(&str, &[&str])] = &[
    ("at", &["timezone"]),
    ("collation", &["pg_collation_for"]),
    ("escape", &["like_escape"]),
    ("extract", &["date_part"]),
    ("normalized", &["is_normalized"]),
    ("overlaps", &["overlaps"]),
    ("similar", &["similar_to_escape"]),
    ("trim", &["btrim", "ltrim", "rtrim"]),
];

/// For a statement of any kind, in which a name may be anything.
pub(super) fn collect(statement: Phrase<'_>, references: &mut BTreeSet<Reference>) {
    gather(statement, &Layout::loose(statement), references);
    references.extend(usage::of_definition(statement).into_iter().map(Arc::new).map(Reference::Usage));
}

/// For queries, DML and code made of them, where a name's position tells what it cannot be.
/// `variables` are the names that have a meaning before the text starts.
pub(super) fn collect_in_queries(
    code: Phrase<'_>,
    variables: &[String],
    is_plpgsql: bool,
    references: &mut BTreeSet<Reference>,
) {
    let layout = Layout::of(code, variables);
    gather(code, &layout, references);
    references.extend(usage::of_queries(code, &layout, is_plpgsql).into_iter().map(Arc::new).map(Reference::Usage));
}

/// For declarations, in which any name may be a type.
pub(super) fn collect_types(code: Phrase<'_>, references: &mut BTreeSet<Reference>) {
    references.extend((0..code.len()).flat_map(|at| spellings(code, at)).map(Reference::Type));
}

fn gather(code: Phrase<'_>, layout: &Layout<'_>, references: &mut BTreeSet<Reference>) {
    if layout.sources.has_unnamed_columns || (0..code.len()).any(|at| exposes_untyped_values(code, at)) {
        references.insert(Reference::UntypedValues);
    }
    let mut start = 0;
    for (at, item) in code.items.iter().enumerate() {
        if item.kind == TokenKind::Operator && !means_all_columns(code, at) {
            let name = if item.value == "!=" { "<>" } else { &item.value }.to_owned();
            references.insert(Reference::Operator(Name { schema: qualifier(code, at).map(str::to_owned), name }));
        }
        for (_, operators) in SPELLED_OPERATORS.iter().filter(|(words, _)| words.contains(&item.word())) {
            let bare = |operator: &&str| Reference::Operator(Name { schema: None, name: (*operator).to_owned() });
            references.extend(operators.iter().map(bare));
        }
        references.extend(spelled_calls(code.after(at)).into_iter().map(|name| {
            let name = Name { schema: Some("pg_catalog".to_owned()), name: name.to_owned() };
            Reference::Call(Call { name, arity: None, literals: Vec::new() })
        }));
        if item.name().is_some() && qualifier(code, at).is_none() {
            start = at;
        }
        let position = layout.position(start);
        let is_schema_or_table = code.word(at + 1) == "." && code.name(at + 2).is_some();
        if position == Position::Defined || is_schema_or_table && code.word_before(start, 1) != "." && !layout.is_loose
        {
            continue;
        }
        for name in spellings(code, at) {
            if matches!(position, Position::Relation | Position::Unknown) {
                references.insert(Reference::Relation(name.clone()));
            }
            if position != Position::Relation {
                in_expression(code, (start, at), name, position, layout, references);
            }
        }
    }
}

/// The functions that the keyword which opens the phrase calls. `TREAT(x AS name)` calls `name(x)`, whatever that is.
fn spelled_calls<'a>(phrase: Phrase<'a>) -> Vec<&'a str> {
    if let Some((inside, _)) = phrase.strip("treat").and_then(Phrase::group) {
        let named = inside.following("as").unwrap_or(inside);
        return named.outer().filter_map(|at| named.name(at)).collect();
    }
    SPELLED_CALLS.iter().find(|(word, _)| *word == phrase.word(0)).map_or_else(Vec::new, |(_, names)| names.to_vec())
}

fn means_all_columns(code: Phrase<'_>, at: usize) -> bool {
    let starts_item = |back| matches!(code.word_before(at, back), "select" | "distinct" | "returning" | ",");
    let is_counted = code.word_before(at, 1) == "(" && code.word_before(at, 2) != "operator";
    code.word(at) == "*" && (starts_item(1) || is_counted || code.word_before(at, 1) == "." && starts_item(3))
}

/// The text of a string, unless it has an escape that the server's version or encoding may read otherwise.
pub(super) fn constant(phrase: Phrase<'_>) -> Option<String> {
    let spelled = &phrase.items.first()?.value;
    let is_certain = |after: &str| after.starts_with(['n', 'r', 't', '\'']);
    let has_no_escapes = spelled.starts_with(['\'', '$']);
    phrase.string(0).filter(|_| has_no_escapes || spelled.replace("\\\\", "").split('\\').skip(1).all(is_certain))
}

fn exposes_untyped_values(code: Phrase<'_>, at: usize) -> bool {
    const COLUMNS: &[&str] = &["stavalues", "stxdexpr", "most_common_", "histogram_bounds", "range_", "attmissingval"];
    let is_untyped = code.name(at).is_some_and(|name| COLUMNS.iter().any(|start| name.starts_with(start)));
    is_untyped && !code.after(at + 1).starts_with(":: text")
        || matches!(code.word(at), "natural" | "table")
        || code.word(at) == "*" && code.word_before(at, 1) != "("
}

/// The dotted name from `start` to `at`, as a call, a field or a type.
fn in_expression(
    code: Phrase<'_>,
    (start, at): (usize, usize),
    name: Name,
    position: Position,
    layout: &Layout<'_>,
    references: &mut BTreeSet<Reference>,
) {
    let before = code.word_before(start, 1);
    let mut may_be_type = position != Position::Value || code.string(at + 1).is_some();
    if let Some((arguments, after)) = code.after(at + 1).group() {
        if layout.is_loose || !matches!(before, "::" | "as" | "into") {
            // In a definition the brackets may list OUT parameters too.
            let call = Call::of(name.clone(), arguments, !layout.is_loose && after.word(0) != "within");
            may_be_type |= call.arity.is_none_or(|arity| arity == 1) || after.string(0).is_some();
            references.insert(Reference::Call(call));
        }
    } else if code.word_before(at, 1) == "." && (!matches!(before, "::" | "as") || layout.is_loose) {
        let of = match qualifier(code, at).filter(|_| before != ".") {
            Some(qualifier) => layout.sources.qualify(qualifier, &name.name),
            None => Some(Qualifier::Anything),
        };
        references.extend(of.map(|of| Reference::Field { name: name.name.clone(), of }));
    }
    if may_be_type {
        references.insert(Reference::Type(name));
    }
}

impl Call {
    fn of(name: Name, arguments: Phrase<'_>, commas_count: bool) -> Self {
        let arguments = arguments.until("order by");
        let is_empty = arguments.is_empty() || arguments.len() == 1 && arguments.word(0) == "*";
        // `substring(a FROM b)` and its kin part their arguments with keywords.
        let has_keywords =
            ["substring", "overlay", "position", "extract", "trim", "xmlexists"].contains(&name.name.as_str());
        let arity = (commas_count && !has_keywords).then(|| if is_empty { 0 } else { arguments.split(",").count() });
        let is_constant = |argument: &Phrase<'_>| match argument.len() {
            3 => argument.word(1) == "::" && LITERAL_CASTS.contains(&argument.word(2)),
            length => length == 1,
        };
        let literal = |argument: Phrase<'_>| Some(argument).filter(is_constant).and_then(constant);
        Self { name, arity, literals: arguments.split(",").take(MAX_LITERALS).map(literal).collect() }
    }
}

fn qualifier<'a>(code: Phrase<'a>, at: usize) -> Option<&'a str> {
    code.name(at.checked_sub(2).filter(|_| code.word_before(at, 1) == ".")?)
}

/// The names that the token may stand for. In single-byte encodings the server also folds letters beyond ASCII.
fn spellings(code: Phrase<'_>, at: usize) -> Vec<Name> {
    let forms = |at: usize| {
        let (item, spelled) = (&code.items[at], code.name(at).unwrap_or_default());
        let folded = (item.kind == TokenKind::Word && !spelled.is_ascii()).then(|| spelled.to_lowercase());
        std::iter::once(spelled.to_owned()).chain(folded)
    };
    if code.name(at).is_none() {
        return Vec::new();
    }
    let schemas: Vec<_> = qualifier(code, at).map_or_else(|| vec![None], |_| forms(at - 2).map(Some).collect());
    schemas.iter().flat_map(|schema| forms(at).map(|name| Name { schema: schema.clone(), name })).collect()
}
