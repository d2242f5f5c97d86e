//! What makes a statement dangerous by its text, and yet is harmless if the catalog says so.

use super::Name;
use super::phrase::Phrase;
use crate::guard::Kind;
use crate::reason::Reason;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Hazard {
    /// These three are harmless if there is no such thing.
    DropsObject(Kind, Name),
    DropsColumn {
        table: Name,
        column: String,
    },
    /// A table's trigger, policy, rule or constraint, or else an extension.
    DropsPart {
        table: Option<Name>,
        kind: String,
        name: String,
    },
    /// Harmless if no value of the column can be longer. `None` is no limit.
    MakesText {
        table: Name,
        column: String,
        length: Option<u32>,
    },
}

impl Hazard {
    /// `rest` follows the name in a DROP.
    pub(super) fn of_drop(kind: &str, name: &Name, rest: Phrase<'_>) -> Option<Self> {
        let part = |table| Self::DropsPart { table, kind: kind.to_owned(), name: name.name.clone() };
        let kind = match kind {
            "table" | "view" | "materialized view" | "foreign table" | "index" | "sequence" => Kind::Relation,
            "type" | "domain" => Kind::Type,
            "function" | "procedure" | "routine" | "aggregate" => Kind::Function,
            "schema" => {
                return Some(Self::DropsObject(Kind::Schema, Name { schema: Some(name.name.clone()), ..name.clone() }));
            }
            "extension" => return Some(part(None)),
            "trigger" | "policy" | "rule" => return Some(part(Some(rest.strip("on")?.qualified_name()?.0))),
            _ => return None,
        };
        Some(Self::DropsObject(kind, name.clone()))
    }

    /// `change` starts with the column's name, and gives it another type.
    pub(super) fn of_retype(table: &Name, change: Phrase<'_>) -> Option<Self> {
        let (column, rest) = (change.name(0)?, change.after(1).skip(&["set data", "type"]));
        let length = text_length(rest.until("using"))?;
        // Some tools spell out the conversion that the change makes anyway.
        let is_own = |using: Phrase<'_>| {
            using.name(0) == Some(column)
                && (using.len() == 1 || using.after(1).strip("::").and_then(text_length) == Some(length))
        };
        rest.following("using").is_none_or(is_own).then(|| Self::MakesText {
            table: table.clone(),
            column: column.to_owned(),
            length,
        })
    }

    /// The name that must mean nothing.
    pub(crate) fn dropped(&self) -> Option<&str> {
        match self {
            Self::DropsObject(_, Name { name, .. })
            | Self::DropsPart { name, .. }
            | Self::DropsColumn { column: name, .. } => Some(name),
            Self::MakesText { .. } => None,
        }
    }

    /// What to say of it once it is known to be harmless.
    pub(super) fn relief(&self) -> Reason {
        match self {
            Self::MakesText { table, column, .. } => {
                Reason::WidensColumn { column: super::quote_name(column).into_owned(), table: table.clone() }
            }
            Self::DropsObject(kind, name) if *kind != Kind::Schema => Reason::NothingToDrop { name: name.clone() },
            other => Reason::NothingToDrop {
                name: Name { schema: None, name: other.dropped().unwrap_or_default().to_owned() },
            },
        }
    }
}

/// The longest value of `text` or of a `varchar`, where `None` is no limit. Nothing for any other type.
pub(crate) fn text_length(type_name: Phrase<'_>) -> Option<Option<u32>> {
    let modifier = type_name.strip("varchar").or(type_name.strip("character varying")).or(type_name.strip("text"))?;
    match modifier.group() {
        Some((length, rest)) if rest.is_empty() => length.text().parse().ok().map(Some),
        _ => modifier.is_empty().then_some(None),
    }
}
