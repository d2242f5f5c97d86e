//! What `CREATE OR REPLACE` changes in a function or a view.

use std::collections::BTreeSet;

use similar::{Algorithm, DiffTag};

use crate::impact::DiffLine;
use crate::sql::phrase::{Lexemes, Phrase};
use crate::sql::{Name, TokenKind};

/// Longer definitions are compared up to here, which keeps the comparison quick.
const MAX_LINES: usize = 2_000;
const CONTEXT_LINES: usize = 1;
const CLAUSES: &[&str] = &[
    "select",
    "from",
    "where",
    "and",
    "or",
    "group",
    "having",
    "order",
    "limit",
    "offset",
    "union",
    "intersect",
    "except",
    "window",
    "join",
    "left",
    "right",
    "full",
    "inner",
    "cross",
];
/// Types of several words, whose first is not an argument's name.
const LONG_TYPES: &[&str] =
    &["double", "character", "char", "national", "nchar", "bit", "timestamp", "time", "interval"];

/// A statement that may overwrite a definition.
pub struct Replaces {
    pub name: Name,
    /// For a function or procedure, the types of its input arguments; `None` for a view.
    pub arguments: Option<String>,
    statement: String,
}

pub fn replaces(text: &str) -> Option<Replaces> {
    let lexemes = Lexemes::new(text);
    let rest = lexemes.phrase().strip("create or replace")?.skip(&["recursive"]);
    let (name, after) = rest.after(1).qualified_name()?;
    let arguments = match rest.word(0) {
        "view" => None,
        "function" | "procedure" => Some(argument_types(after.group()?.0)),
        _ => return None,
    };
    Some(Replaces { name, arguments, statement: text.to_owned() })
}

fn argument_types(list: Phrase<'_>) -> String {
    let inputs = list.split(",").filter(|argument| !argument.is_empty() && !argument.before(2).has("out"));
    let types = inputs.map(|argument| {
        let argument = argument.until("default").until("=").skip(&["in", "inout", "variadic"]);
        let is_named = argument.name(1).is_some_and(|next| next != "array")
            && !(LONG_TYPES.contains(&argument.word(0))
                && matches!(argument.word(1), "precision" | "varying" | "character" | "with" | "without"));
        argument.after(usize::from(is_named)).skip(&["in", "inout", "variadic"]).text()
    });
    types.collect::<Vec<_>>().join(", ")
}

/// A line as it is shown, and as it is compared.
type Line = (String, String);

impl Replaces {
    /// `old` is what `pg_get_functiondef` gives, or a `CREATE VIEW` around what `pg_get_viewdef` gives.
    pub fn diff(&self, old: &str) -> Vec<DiffLine> {
        let (old, new) = (Lexemes::new(old), Lexemes::new(&self.statement));
        let (mut old, mut new) = match self.arguments {
            Some(_) => (routine_lines(old.phrase()), routine_lines(new.phrase())),
            None => view_lines(old.phrase(), new.phrase()),
        };
        for lines in [&mut old, &mut new].into_iter().filter(|lines| lines.len() > MAX_LINES) {
            let rest = lines.drain(MAX_LINES..).map(|(_, key)| key).collect();
            lines.push(("…".to_owned(), rest));
        }
        let keys = |lines: &[Line]| lines.iter().map(|(_, key)| key.clone()).collect::<Vec<_>>();
        let (old_keys, new_keys) = (keys(&old), keys(&new));
        let mut lines = Vec::new();
        let steps = similar::capture_diff_slices(Algorithm::Patience, &old_keys, &new_keys);
        for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
            lines.extend((!lines.is_empty()).then_some(DiffLine::Skipped));
            for (tag, before, after) in hunk.iter().map(|step| step.as_tag_tuple()) {
                let (before, after) =
                    (old[before].iter().map(|it| it.0.clone()), new[after].iter().map(|it| it.0.clone()));
                match tag {
                    DiffTag::Equal => lines.extend(after.map(DiffLine::Kept)),
                    _ => lines.extend(before.map(DiffLine::Removed).chain(after.map(DiffLine::Added))),
                }
            }
        }
        lines
    }
}

/// The attributes that matter for safety, then the body.
fn routine_lines(definition: Phrase<'_>) -> Vec<Line> {
    let standard = definition.find("begin atomic").or(definition.find("return"));
    let head = definition.before(standard.unwrap_or(usize::MAX));
    let value = |at: Phrase<'_>| at.string(0).or(at.name(0).map(str::to_owned)).unwrap_or_default().to_lowercase();
    let mut lines = vec![format!("LANGUAGE {}", head.following("language").map_or("sql".to_owned(), value))];
    let attributes = ["immutable", "stable", "strict", "security definer", "leakproof"].into_iter();
    lines.extend(
        attributes.filter(|words| head.has(words) && !head.has(&format!("not {words}"))).map(str::to_uppercase),
    );
    let settings = head.outer().filter_map(|at| head.after(at).strip("set")).map(|setting| {
        let (name, mut rest) =
            setting.qualified_name().map_or((String::new(), setting), |(name, rest)| (name.to_string(), rest));
        let mut values = Vec::new();
        while values.is_empty() || rest.word(0) == "," {
            values.push(rest.string(1).unwrap_or_else(|| rest.after(1).before(1).text().to_owned()));
            rest = rest.after(2);
        }
        format!("SET {name} = {}", values.join(", "))
    });
    lines.extend(settings.collect::<BTreeSet<_>>());
    let body = match standard {
        Some(at) => definition.after(at).text().to_owned(),
        None => head.following("as").and_then(|body| body.string(0)).unwrap_or_default(),
    };
    let body = body.lines().map(|line| line.trim_end().to_owned()).filter(|line| !line.is_empty());
    lines.into_iter().chain(body).map(|line| (line.clone(), line.trim().to_owned())).collect()
}

/// The server prints a view with casts and table names that its author left out. An old line is compared without
/// them only if it then equals a new one, so that no real change is hidden.
fn view_lines(old: Phrase<'_>, new: Phrase<'_>) -> (Vec<Line>, Vec<Line>) {
    let shown = |line: Phrase<'_>| line.text().split_whitespace().collect::<Vec<_>>().join(" ");
    let new: Vec<Line> = clauses(new).map(|line| (shown(line), key(line, false, false))).collect();
    let known: BTreeSet<&str> = new.iter().map(|(_, key)| key.as_str()).collect();
    let old = clauses(old).map(|line| {
        let mut keys =
            [(false, false), (true, false), (true, true)].into_iter().map(|(casts, tables)| key(line, casts, tables));
        (shown(line), keys.find(|key| known.contains(key.as_str())).unwrap_or_else(|| key(line, false, false)))
    });
    (old.collect(), new.clone())
}

/// The view's options, then one line for each output column and each clause of its query.
fn clauses(view: Phrase<'_>) -> impl Iterator<Item = Phrase<'_>> {
    let query = view.following("as").unwrap_or(view).until(";");
    let head = view.until("as");
    let opens = move |at: &usize| {
        let joins_on = query.word(*at) == "join"
            && matches!(query.word_before(*at, 1), "left" | "right" | "full" | "inner" | "cross" | "outer");
        *at == 0 || query.word_before(*at, 1) == "," || CLAUSES.contains(&query.word(*at)) && !joins_on
    };
    let mut starts = query.outer().filter(opens).peekable();
    let lines = std::iter::from_fn(move || {
        let start = starts.next()?;
        Some(query.before(starts.peek().copied().unwrap_or(usize::MAX)).after(start))
    });
    head.find("with").map(|at| head.after(at)).into_iter().chain(lines)
}

fn key(line: Phrase<'_>, without_casts: bool, without_tables: bool) -> String {
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(item) = line.items.get(at) {
        at += 1;
        match item.word() {
            "," if at == line.len() => {}
            "as" => {}
            "::" if without_casts && at > 1 && line.items[at - 2].kind == TokenKind::String => {
                at = line.len() - line.after(at).qualified_name().map_or(line.after(at), |(_, rest)| rest).len();
            }
            _ if without_tables && line.word(at) == "." => at += 1,
            _ => words.push(&*item.value),
        }
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_functions_signature_has_its_input_types_alone() {
        let sql = "CREATE OR REPLACE FUNCTION s.f(a int, double precision, OUT b text, INOUT c s.t[] DEFAULT '{}', \
            time time with time zone, VARIADIC numeric(5, 2) ARRAY) AS ''";
        let expected = "int, double precision, s.t[], time with time zone, numeric(5, 2) ARRAY";
        assert_eq!(replaces(sql).unwrap().arguments.unwrap(), expected);
        assert!(replaces("CREATE FUNCTION f() AS ''").is_none());
    }
}
