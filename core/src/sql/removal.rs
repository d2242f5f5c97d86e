//! The objects that a statement destroys.

use super::Name;
use super::commands::{object_kind, truncated_tables};
use super::phrase::Lexemes;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Removal {
    /// The rows of a table, and of those that refer to it.
    Rows(Name),
    Relation(Name),
    Column(Name, String),
    Type(Name),
    /// With the argument list as written, if there is one.
    Function(Name, Option<String>),
    Schema(String),
    Extension(String),
    /// Of a kind whose dependents are not looked up.
    Other,
}

/// What a DROP, a TRUNCATE or an ALTER TABLE that drops columns names.
pub fn removals(statement: &str) -> Vec<Removal> {
    let lexemes = Lexemes::new(statement);
    let statement = lexemes.phrase();
    let (kind, objects) = object_kind(statement.after(1));
    match (statement.word(0), objects.relation()) {
        ("truncate", _) => truncated_tables(statement.after(1)).map(Removal::Rows).collect(),
        ("alter", Some((table, actions))) if kind == "table" => {
            let dropped = actions.split(",").filter_map(|action| action.strip("drop"));
            let columns = dropped
                .filter(|rest| rest.word(0) != "constraint")
                .filter_map(|rest| rest.skip(&["column", "if exists"]).name(0));
            columns.map(|column| Removal::Column(table.clone(), column.to_owned())).collect()
        }
        ("drop", _) => objects
            .split(",")
            .filter_map(|object| object.qualified_name())
            .map(|(name, rest)| match kind {
                "table" | "view" | "materialized view" | "foreign table" | "index" | "sequence" => {
                    Removal::Relation(name)
                }
                "type" | "domain" => Removal::Type(name),
                "function" | "procedure" | "routine" | "aggregate" => {
                    Removal::Function(name, rest.group().map(|(arguments, _)| arguments.text().to_owned()))
                }
                "schema" => Removal::Schema(name.name),
                "extension" => Removal::Extension(name.name),
                _ => Removal::Other,
            })
            .collect(),
        _ => Vec::new(),
    }
}
